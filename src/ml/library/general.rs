//! Truth, comparison, options, references, exceptions and vectors.

use std::cmp::Ordering;

use super::{Entry, Exception, extra, int, meaning, ml, order, pair, unary};
use crate::ml::machine::{Machine, Run};
use crate::ml::names::Meaning;
use crate::ml::term::Constructor;
use crate::ml::{EffectKind, Value};

#[rustfmt::skip]
pub(super) const ENTRIES: &[Entry] = &[
    meaning("true", "bool", || Meaning::Constant(Value::Bool(true))),
    meaning("false", "bool", || Meaning::Constant(Value::Bool(false))),
    unary("not Bool.not", "bool -> bool", |_, v| Ok(Value::Bool(!v.truth()?))),
    ml("Bool.toString", r#"fun f b = if b then "true" else "false""#),
    extra("Bool.scan", "fun f next = CPN'Scan.bool next"),
    ml("Bool.fromString", "fun f s = StringCvt.scanString Bool.scan s"),

    pair("=", "''a * ''a -> bool", |m, a, b| m.equal(a, b).map(Value::Bool)),
    pair("<>", "''a * ''a -> bool", |m, a, b| m.equal(a, b).map(|equal| Value::Bool(!equal))),
    pair("< Int.< Real.< String.< Char.< Word.<", TEST, |m, a, b| test(m, a, b, Ordering::is_lt)),
    pair("<= Int.<= Real.<= String.<= Char.<= Word.<=", TEST, |m, a, b| test(m, a, b, Ordering::is_le)),
    pair("> Int.> Real.> String.> Char.> Word.>", TEST, |m, a, b| test(m, a, b, Ordering::is_gt)),
    pair(">= Int.>= Real.>= String.>= Char.>= Word.>=", TEST, |m, a, b| test(m, a, b, Ordering::is_ge)),
    pair("Real.==", TEST, |m, a, b| test(m, a, b, Ordering::is_eq)),
    ml("Real.!=", "fun f pair = not (Real.== pair)"),
    pair("Int.compare Real.compare String.compare Char.compare Word.compare", "'ord * 'ord -> order", compare),
    meaning("LESS", "order", || Meaning::Constant(order(Ordering::Less))),
    meaning("EQUAL", "order", || Meaning::Constant(order(Ordering::Equal))),
    meaning("GREATER", "order", || Meaning::Constant(order(Ordering::Greater))),

    ml("o", "fun f (g, h) x = g (h x)"),
    ml("before", "fun f (x, ()) = x"),
    ml("ignore", "fun f _ = ()"),
    unary("exnName", "exn -> string", |m, e| m.string(Exception::name_of(e)?)),
    unary("exnMessage", "exn -> string", |m, e| m.string(&Exception::message(e)?)),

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
    extra("Option.compose", "fun f (g, h) x = Option.map g (h x)"),
    extra("Option.composePartial", "fun f (g, h) x = Option.mapPartial g (h x)"),
    extra("Option.isNone", "fun f x = not (isSome x)"),
    extra("Option.fold", "fun f g a (SOME x) = g (x, a) | f _ a NONE = a"),

    meaning("ref", "'a -> 'a ref", || Meaning::Constructor(Constructor::Reference)),
    unary("!", "'a ref -> 'a", contents),
    pair(":=", "'a ref * 'a -> unit", |m, r, v| m.write(r, v.clone()))
        .with(EffectKind::WritesReference),
    ml("inc CPN'inc", "fun f r = r := !r + 1"),
    ml("dec CPN'dec", "fun f r = r := !r - 1"),

    unary("Vector.fromList vector", "'a list -> 'a vector", |m, l| {
        m.spend(u64::try_from(4 * l.items()?.length()).unwrap_or(u64::MAX))?;
        Ok(Value::tuple(l.items()?.iter().cloned()))
    }),
    unary("Vector.toList", "'a vector -> 'a list", |m, v| m.list(v.fields()?.iter().map(|x| (x.clone(), 1)).collect())),
    unary("Vector.length", "'a vector -> int", |_, v| int(v.fields()?.len())),
    pair("Vector.sub", "'a vector * int -> 'a", |_, v, i| {
        let item = v.fields()?.get(usize::try_from(i.int()?).unwrap_or(usize::MAX));
        item.cloned().map_or_else(|| Exception::Subscript.raise(), Ok)
    }),

    // The rest of `Misc` in CPN Tools. Its folds go from `low` up to `high`, without `high`.
    ml("a_cmp", "fun f less (a, b) = if less (a, b) then LESS else if less (b, a) then GREATER else EQUAL"),
    ml("::=", "fun f (r, x) = r := x :: !r"),
    ml("I.+=", "fun f (r, x : int) = r := !r + x"),
    ml("I.-=", "fun f (r, x : int) = r := !r - x"),
    ml("I.*=", "fun f (r, x : int) = r := !r * x"),
    ml("R.+=", "fun f (r, x : real) = r := !r + x"),
    ml("R.-=", "fun f (r, x : real) = r := !r - x"),
    ml("R.*=", "fun f (r, x : real) = r := !r * x"),
    ml("I.fold", "fun f g (low, high) a = if low < high then f g (low, high - 1) (g (high - 1, a)) else a"),
    ml("I.revfold", "fun f g (low, high) a = if low < high then f g (low + 1, high) (g (low, a)) else a"),
    ml("I.app", "fun f g range = I.revfold (fn (i, ()) => ignore (g i)) range ()"),
    ml("I.revapp", "fun f g range = I.fold (fn (i, ()) => ignore (g i)) range ()"),
    ml("A.map", "fun f g a = Array.modify g a"),
    ml("A.fold", "fun f g a b = Array.foldr g b a"),
    ml("A.revfold", "fun f g a b = Array.foldl g b a"),
    ml("A.app", "fun f g a = Array.app g a"),
    ml("A.revapp", "fun f g a = Array.foldr (fn (x, ()) => ignore (g x)) () a"),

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

fn compare(machine: &mut Machine<'_>, a: &Value, b: &Value) -> Run<Value> {
    let is_nan = |value: &Value| matches!(value, Value::Real(real) if real.get().is_nan());
    if is_nan(a) || is_nan(b) {
        Exception::Unordered.raise()
    } else {
        machine.compare(a, b).map(order)
    }
}

/// `!`. The reference `model_time` is a function that reads the clock.
fn contents(machine: &mut Machine<'_>, reference: &Value) -> Run<Value> {
    match reference {
        Value::Opaque(clock) if clock.primitive().is_some() => machine.call(reference, Value::Unit),
        _ => machine.read(reference),
    }
}
