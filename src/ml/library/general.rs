//! Truth, comparison, options, references, exceptions and time.

use std::cmp::Ordering;

use super::{Entry, Exception, meaning, ml, order, pair, unary};
use crate::ml::machine::{Cause, Machine, Run};
use crate::ml::names::Meaning;
use crate::ml::term::{Constructor, DELAYED, STAMPED};
use crate::ml::{EffectKind, Real, Value};

#[rustfmt::skip]
pub(super) const ENTRIES: &[Entry] = &[
    meaning("true", "bool", || Meaning::Constant(Value::Bool(true))),
    meaning("false", "bool", || Meaning::Constant(Value::Bool(false))),
    unary("not Bool.not", "bool -> bool", |_, v| Ok(Value::Bool(!v.truth()?))),
    ml("Bool.toString", r#"fun f b = if b then "true" else "false""#),
    ml("Bool.fromString", r#"fun f "true" = SOME true | f "false" = SOME false | f _ = NONE"#),

    pair("=", "''a * ''a -> bool", |m, a, b| m.equal(a, b).map(Value::Bool)),
    pair("<>", "''a * ''a -> bool", |m, a, b| m.equal(a, b).map(|equal| Value::Bool(!equal))),
    pair("< Int.< Real.< String.< Char.<", TEST, |m, a, b| test(m, a, b, Ordering::is_lt)),
    pair("<= Int.<= Real.<= String.<= Char.<=", TEST, |m, a, b| test(m, a, b, Ordering::is_le)),
    pair("> Int.> Real.> String.> Char.>", TEST, |m, a, b| test(m, a, b, Ordering::is_gt)),
    pair(">= Int.>= Real.>= String.>= Char.>=", TEST, |m, a, b| test(m, a, b, Ordering::is_ge)),
    pair("Real.==", TEST, |m, a, b| test(m, a, b, Ordering::is_eq)),
    ml("Real.!=", "fun f pair = not (Real.== pair)"),
    pair("Int.compare Real.compare String.compare Char.compare", "'ord * 'ord -> order",
        |m, a, b| m.compare(a, b).map(order)),
    meaning("LESS", "order", || Meaning::Constant(order(Ordering::Less))),
    meaning("EQUAL", "order", || Meaning::Constant(order(Ordering::Equal))),
    meaning("GREATER", "order", || Meaning::Constant(order(Ordering::Greater))),

    ml("o", "fun f (g, h) x = g (h x)"),
    ml("before", "fun f (x, ()) = x"),
    ml("ignore", "fun f _ = ()"),
    unary("exnName", "exn -> string", |_, e| Ok(Exception::name_and_argument(e)?[0].clone())),
    unary("exnMessage", "exn -> string", |m, e| m.string(&Exception::describe(e))),

    meaning("NONE Option.NONE", "'a option", || Meaning::Constant(Value::Union(0, None))),
    meaning("SOME Option.SOME", "'a -> 'a option", || Meaning::Constructor(Constructor::Union(1))),
    ml("valOf Option.valOf", "fun f (SOME x) = x | f NONE = raise Option"),
    ml("isSome Option.isSome", "fun f (SOME _) = true | f NONE = false"),
    ml("getOpt Option.getOpt", "fun f (SOME x, _) = x | f (NONE, x) = x"),
    ml("Option.map", "fun f g (SOME x) = SOME (g x) | f _ NONE = NONE"),
    ml("Option.mapPartial", "fun f g (SOME x) = g x | f _ NONE = NONE"),
    ml("Option.app", "fun f g (SOME x) = g x | f _ NONE = ()"),
    ml("Option.filter", "fun f p x = if p x then SOME x else NONE"),
    ml("Option.join", "fun f (SOME x) = x | f NONE = NONE"),

    meaning("ref", "'a -> 'a ref", || Meaning::Constructor(Constructor::Reference)),
    unary("!", "'a ref -> 'a", |m, r| m.read(r)),
    pair(":=", "'a ref * 'a -> unit", |m, r, v| m.write(r, v.clone()))
        .with(EffectKind::WritesReference),
    ml("inc", "fun f r = r := !r + 1"),
    ml("dec", "fun f r = r := !r - 1"),

    meaning("@", "'a * 'num -> 'a timed", || Meaning::Constructor(Constructor::Union(STAMPED)))
        .with(EffectKind::AbsoluteStamp),
    meaning("@+", "'a * 'num -> 'a timed", || Meaning::Constructor(Constructor::Union(DELAYED))),
    pair("@++", "'a ms * 'num -> 'a tms", delay_all),
    unary("time", "unit -> int", |m, _| Ok(Value::Int(now(m)? as i64))).with(EffectKind::ReadsClock),
    unary("RealTime.time", "unit -> real", |m, _| Ok(Value::Real(Real::new(now(m)?))))
        .with(EffectKind::ReadsClock),
    ml("ModelTime.toString", "val f = Int.toString"),
    ml("ModelTime.fromInt", "fun f (t : int) = t"),
    ml("ModelTime.add", "val f = Int.+"),
    ml("ModelTime.sub", "val f = Int.-"),
    ml("ModelTime.lt", "val f = Int.<"),
    ml("ModelTime.leq", "val f = Int.<="),
    ml("RealTime.toString", "val f = Real.toString"),
    ml("RealTime.fromInt", "val f = real"),
    ml("RealTime.add", "val f = Real.+"),
    ml("RealTime.sub", "val f = Real.-"),
    ml("RealTime.lt", "val f = Real.<"),
    ml("RealTime.leq", "val f = Real.<="),

    meaning("P_HIGH", "int", || Meaning::Value(Value::Int(100))),
    meaning("P_NORMAL", "int", || Meaning::Value(Value::Int(1000))),
    meaning("P_LOW", "int", || Meaning::Value(Value::Int(10000))),
];

const TEST: &str = "'ord * 'ord -> bool";

#[inline]
fn test(
    machine: &mut Machine<'_>,
    a: &Value,
    b: &Value,
    wanted: fn(Ordering) -> bool,
) -> Run<Value> {
    Ok(Value::Bool(match (a, b) {
        (Value::Real(a), Value::Real(b)) => a.get().partial_cmp(&b.get()).is_some_and(wanted),
        _ => wanted(machine.compare(a, b)?),
    }))
}

fn now(machine: &Machine<'_>) -> Run<f64> {
    let reason = "reads the clock, which has no value in this treatment of time";
    machine
        .context
        .time
        .map_or_else(|| Cause::Refused("time".into(), reason).fail(), |t| Ok(t.get()))
}

fn delay_all(machine: &mut Machine<'_>, tokens: &Value, delay: &Value) -> Run<Value> {
    let delayed =
        |token: &Value| Value::union(DELAYED, Some(Value::tuple([token.clone(), delay.clone()])));
    let runs: Vec<_> =
        tokens.items()?.runs().map(|(token, count)| (delayed(token), count)).collect();
    machine.list(runs)
}
