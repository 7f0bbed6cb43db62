//! A net's clock and timed multisets.
//!
//! `ModelTime.f` is for integer time and `RealTime.f` for real time. A model reaches the one for its
//! kind of time as `ModelTime.f`, or as plain `f`.

use super::numbers::real;
use super::{Entry, meaning, ml, pair, unary};
use crate::ml::machine::{Cause, Machine, Refusal, Run, ill_typed};
use crate::ml::names::Meaning;
use crate::ml::term::{Constructor, DELAYED, STAMPED};
use crate::ml::{EffectKind, Value};

#[rustfmt::skip]
pub(super) const ENTRIES: &[Entry] = &[
    meaning("@", "'a * 'num -> 'a timed", || Meaning::Constructor(Constructor::Union(STAMPED)))
        .with(EffectKind::AbsoluteStamp),
    meaning("@+", "'a * 'num -> 'a timed", || Meaning::Constructor(Constructor::Union(DELAYED))),
    pair("@++", "'a ms * 'num -> 'a tms", delay_all),

    unary("ModelTime.time", "unit -> int", int_clock).with(EffectKind::ReadsClock),
    unary("RealTime.time", "unit -> real", real_clock).with(EffectKind::ReadsClock),
    // `!` calls a reference that is a function.
    unary("ModelTime.model_time", "int ref", int_clock).with(EffectKind::ReadsClock),
    unary("RealTime.model_time", "real ref", real_clock).with(EffectKind::ReadsClock),
    ml("ModelTime.ready", "fun f t = t <= time ()"),
    ml("RealTime.ready", "fun f t = t <= RealTime.time ()"),
    ml("ModelTime.name", r#"val s = "intinf""#),
    ml("RealTime.name", r#"val s = "real""#),
    ml("ModelTime.null", "val t = 0"),
    ml("RealTime.null", "val t = 0.0"),
    ml("ModelTime.null_str", r#"val s = "0""#),
    ml("RealTime.null_str", r#"val s = "0.0""#),
    ml("ModelTime.start_time", "val t = SOME 0"),
    ml("RealTime.start_time", "val t = SOME 0.0"),
    ml("ModelTime.toString ModelTime.mkstr", "val f = Int.toString"),
    ml("RealTime.toString RealTime.mkstr", "val f = Real.toString"),
    ml("ModelTime.fromString", "val f = Int.fromString"),
    ml("RealTime.fromString", "val f = Real.fromString"),
    ml("ModelTime.maketime", r#"fun f s = valOf (Int.fromString s)
        handle Option => raise CPN'Error ("this is no time: " ^ s)"#),
    ml("RealTime.maketime", r#"fun f s = valOf (Real.fromString s)
        handle Option => raise CPN'Error ("this is no time: " ^ s)"#),
    ml("ModelTime.fromInt ModelTime.fromIntInf", "fun f (t : int) = t"),
    ml("RealTime.fromInt RealTime.fromIntInf ModelTime.toReal", "val f = real"),
    ml("RealTime.toReal", "fun f (t : real) = t"),
    ml("ModelTime.add", "val f = Int.+"),
    ml("RealTime.add", "val f = Real.+"),
    ml("ModelTime.sub", "val f = Int.-"),
    ml("RealTime.sub", "val f = Real.-"),
    ml("ModelTime.mult", "val f = Int.*"),
    ml("RealTime.mult", "val f = Real.*"),
    ml("ModelTime.lt", "val f = Int.<"),
    ml("RealTime.lt", "val f = Real.<"),
    ml("ModelTime.leq", "val f = Int.<="),
    ml("RealTime.leq", "val f = Real.<="),
    ml("ModelTime.cmp", "val f = Int.compare"),
    ml("RealTime.cmp", "val f = Real.compare"),
    unary("ModelTime.col RealTime.col", "'a timed -> 'a", |_, token| Ok(untie(token)?.1[0].clone())),
    ml("ModelTime.mkstr_tms", "fun f x = CPN'mkstr_tms (Int.toString o round) x"),
    ml("RealTime.mkstr_tms", "fun f x = CPN'mkstr_tms Real.toString x"),

    ml("RealToIntInf", r#"fun f digits x = if digits < 0 then raise RealToIntInfExn else
        valOf (Int.fromString (concat (String.tokens (fn c => c = #".") (Real.fmt (StringCvt.FIX (SOME digits)) x))))"#),
    ml("IntInfToReal", r#"fun f digits n = if digits < 0 then raise IntInfToRealExn else
        valOf (Real.fromString (Int.toString n ^ "E~" ^ Int.toString digits))"#),

    unary("CPN'stamp", "'a timed -> real", stamp).with(EffectKind::ReadsClock),
    ml("CPN'mkstr_tms", r#"fun f time (show, less) =
        gen_mkstr_ms "+++" (fn x => show (col x) ^ "@" ^ time (CPN'stamp x), tlt less)"#),
    pair("delay", "'a tms * 'num -> 'a tms", postpone),
    ml("ms", "fun f tokens = list_to_ms (map col tokens)"),
    ml("tcf", "fun f (x, tokens) = cf (x, ms tokens)"),
    ml("tlegal", "fun f legal tokens = List.all legal (ms tokens)"),
    ml("tlt", "fun f less (a, b) =
        less (col a, col b) orelse not (less (col b, col a)) andalso CPN'stamp a < CPN'stamp b"),
    ml("sort_tms", "fun f less (tokens : 'a tms) = sort less tokens"),
    // Each token takes away the latest one of its colour that is no later than itself.
    ml("tsub", "fun f (held, asked) =
        let fun remove (wanted, held) =
              let fun fits x = col x = col wanted andalso CPN'stamp x <= CPN'stamp wanted
                  fun visit (x, (NONE, others)) = if fits x then (SOME x, others) else (NONE, x :: others)
                    | visit (x, (SOME best, others)) =
                        if fits x andalso CPN'stamp best < CPN'stamp x then (SOME x, best :: others)
                        else (SOME best, x :: others)
              in case foldl visit (NONE, []) held of (NONE, _) => raise Subtract | (_, others) => others end
        in list_to_ms (foldl remove held asked) end"),
    ml("tleq", "fun f (asked, held) = (tsub (held, asked); true) handle Subtract => false"),
];

fn now(machine: &Machine<'_>) -> Run<f64> {
    let refuse = || Cause::Refused("time".into(), Refusal::Clock).fail();
    machine.context.time.map_or_else(refuse, |time| Ok(time.get()))
}

fn int_clock(machine: &mut Machine<'_>, _: &Value) -> Run<Value> {
    Ok(Value::Int(now(machine)? as i64))
}

fn real_clock(machine: &mut Machine<'_>, _: &Value) -> Run<Value> {
    real(now(machine)?)
}

/// [`STAMPED`] or [`DELAYED`], and the colour with its stamp or delay.
fn untie(token: &Value) -> Run<(u32, &[Value; 2])> {
    let Value::Union(tag, Some(pair)) = token else { return ill_typed() };
    Ok((*tag, pair.parts()?))
}

fn tie(tag: u32, colour: &Value, time: Value) -> Value {
    Value::union(tag, Some(Value::tuple([colour.clone(), time])))
}

fn as_float(time: &Value) -> Run<f64> {
    time.float().or_else(|_| Ok(time.int()? as f64))
}

fn stamp(machine: &mut Machine<'_>, token: &Value) -> Run<Value> {
    let (tag, [_, time]) = untie(token)?;
    real(as_float(time)? + if tag == DELAYED { now(machine)? } else { 0.0 })
}

fn delay_all(machine: &mut Machine<'_>, tokens: &Value, delay: &Value) -> Run<Value> {
    let runs = tokens.items()?.runs();
    machine.list(runs.map(|(token, count)| (tie(DELAYED, token, delay.clone()), count)).collect())
}

/// Adds to the stamp or the delay of each token.
fn postpone(machine: &mut Machine<'_>, tokens: &Value, delay: &Value) -> Run<Value> {
    let runs = tokens.items()?.runs().map(|(token, count)| {
        let (tag, [colour, time]) = untie(token)?;
        let later = match (time, delay) {
            (Value::Int(time), Value::Int(delay)) => {
                super::int(i128::from(*time) + i128::from(*delay))?
            }
            _ => real(as_float(time)? + as_float(delay)?)?,
        };
        Ok((tie(tag, colour, later), count))
    });
    machine.list(runs.collect::<Run<_>>()?)
}
