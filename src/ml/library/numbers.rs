//! Integers, which have 64 bits and raise `Overflow`, and reals.

use super::real_text::{FIXED, GENERAL, SCIENTIFIC, format};
use super::words::word;
use super::{Entry, Exception, curried, extra, meaning, ml, option, pair, unary};
use crate::ml::machine::Run;
use crate::ml::names::Meaning;
use crate::ml::term::Constructor;
use crate::ml::{Real, Value};

const BINARY: &str = "'num * 'num -> 'num";
const INTEGRAL: &str = "'whole * 'whole -> 'whole";
const REAL: &str = "real -> real";
const REALS: &str = "real * real -> real";
const RADIX: &str = "StringCvt.radix";
const ROUNDING: &str = "IEEEReal.rounding_mode";

#[rustfmt::skip]
pub(super) const ENTRIES: &[Entry] = &[
    pair("+ Int.+ Real.+ Word.+", BINARY, |_, a, b| either(a, b, i64::checked_add, |a, b| a + b)),
    pair("- Int.- Real.- Word.-", BINARY, |_, a, b| either(a, b, i64::checked_sub, |a, b| a - b)),
    pair("* Int.* Real.* Word.*", BINARY, |_, a, b| either(a, b, i64::checked_mul, |a, b| a * b)),
    pair("Int.min Real.min Word.min", BINARY, |_, a, b| either(a, b, |a, b| Some(a.min(b)), f64::min)),
    pair("Int.max Real.max Word.max", BINARY, |_, a, b| either(a, b, |a, b| Some(a.max(b)), f64::max)),
    unary("~ Int.~ Real.~ Word.~", "'num -> 'num", |_, a| either(a, a, |a, _| a.checked_neg(), |a, _| -a)),
    unary("abs Int.abs Real.abs", "'num -> 'num", |_, a| either(a, a, |a, _| a.checked_abs(), |a, _| a.abs())),
    pair("div Int.div Word.div", INTEGRAL, |_, a, b| divide(a, b, num_integer::div_floor)),
    pair("mod Int.mod Word.mod", INTEGRAL, |_, a, b| remainder(a, b, num_integer::mod_floor)),
    pair("Int.quot", INTEGRAL, |_, a, b| divide(a, b, |a, b| a / b)),
    pair("Int.rem", INTEGRAL, |_, a, b| remainder(a, b, |a, b| a % b)),
    pair("Int.pow", INTEGRAL, |_, a, b| power(a.int()?, b.int()?)),
    extra("Int.divMod", "fun f (a : int, b) = (a div b, a mod b)"),
    extra("Int.quotRem", "fun f pair = (Int.quot pair, Int.rem pair)"),
    extra("Int.precision", "val n = SOME 64"),
    extra("Int.scan", "fun f radix = CPN'Scan.int radix"),
    ml("Int.sign", "fun f n = if n < 0 then ~1 else if n > 0 then 1 else 0"),
    ml("Int.sameSign", "fun f (a, b) = Int.sign a = Int.sign b"),
    ml("Int.toInt Int.fromInt Int.toLarge Int.fromLarge", "fun f (n : int) = n"),
    ml("Int.maxInt", "val n = SOME 9223372036854775807"),
    ml("Int.minInt", "val n = SOME ~9223372036854775808"),
    unary("Int.toString", "int -> string", |m, n| m.string(&n.int()?.to_string().replace('-', "~"))),
    meaning("StringCvt.BIN", RADIX, || Meaning::Constant(Value::Enum(0))),
    meaning("StringCvt.OCT", RADIX, || Meaning::Constant(Value::Enum(1))),
    meaning("StringCvt.DEC", RADIX, || Meaning::Constant(Value::Enum(2))),
    meaning("StringCvt.HEX", RADIX, || Meaning::Constant(Value::Enum(3))),
    curried("Int.fmt", "StringCvt.radix -> int -> string", |m, radix, n| m.string(&in_radix(radix, n.int()?))),
    unary("Int.fromString", "string -> int option", |m, text| scan_int(m.read_text(text)?)),

    pair("/ Real./", REALS, |_, a, b| real(a.float()? / b.float()?)),
    pair("Real.rem", REALS, |_, a, b| real(a.float()? % b.float()?)),
    unary("real Real.fromInt Real.fromLargeInt", "int -> real", |_, n| real(n.int()? as f64)),
    unary("floor Real.floor", "real -> int", |_, x| whole(x.float()?.floor())),
    unary("ceil Real.ceil", "real -> int", |_, x| whole(x.float()?.ceil())),
    unary("round Real.round", "real -> int", |_, x| whole(x.float()?.round_ties_even())),
    unary("trunc Real.trunc", "real -> int", |_, x| whole(x.float()?.trunc())),
    unary("Real.realFloor", REAL, |_, x| real(x.float()?.floor())),
    unary("Real.realCeil", REAL, |_, x| real(x.float()?.ceil())),
    unary("Real.realRound", REAL, |_, x| real(x.float()?.round_ties_even())),
    unary("Real.realTrunc", REAL, |_, x| real(x.float()?.trunc())),
    unary("Real.realMod", REAL, |_, x| real(if x.float()?.is_infinite() { 0.0 } else { x.float()?.fract() })),
    unary("Real.isNan", "real -> bool", |_, x| Ok(Value::Bool(x.float()?.is_nan()))),
    unary("Real.isFinite", "real -> bool", |_, x| Ok(Value::Bool(x.float()?.is_finite()))),
    ml("Real.sign", "fun f x = if x < 0.0 then ~1 else if x > 0.0 then 1 else if Real.isNan x then raise Domain else 0"),
    pair("Real.nextAfter", REALS, |_, x, towards| real(match (x.float()?, towards.float()?) {
        (x, towards) if x < towards => x.next_up(),
        (x, towards) if x > towards => x.next_down(),
        (x, towards) => if x.is_nan() { x } else { towards },
    })),
    ml("Real.posInf", "val x = 1.0 / 0.0"),
    ml("Real.negInf", "val x = ~1.0 / 0.0"),
    ml("Real.nan", "val x = 0.0 / 0.0"),
    ml("Real.maxFinite", "val x = 1.7976931348623157E308"),
    meaning("IEEEReal.TO_NEAREST", ROUNDING, || Meaning::Constant(Value::Enum(0))),
    meaning("IEEEReal.TO_NEGINF", ROUNDING, || Meaning::Constant(Value::Enum(1))),
    meaning("IEEEReal.TO_POSINF", ROUNDING, || Meaning::Constant(Value::Enum(2))),
    meaning("IEEEReal.TO_ZERO", ROUNDING, || Meaning::Constant(Value::Enum(3))),
    ml("Real.toInt Real.toLargeInt", "fun f IEEEReal.TO_NEAREST = round | f IEEEReal.TO_NEGINF = floor
        | f IEEEReal.TO_POSINF = ceil | f _ = trunc"),
    meaning("StringCvt.FIX", FORMAT, || Meaning::Constructor(Constructor::Union(FIXED))),
    meaning("StringCvt.SCI", FORMAT, || Meaning::Constructor(Constructor::Union(SCIENTIFIC))),
    meaning("StringCvt.GEN", FORMAT, || Meaning::Constructor(Constructor::Union(GENERAL))),
    curried("Real.fmt", "StringCvt.realfmt -> real -> string", |m, f, x| m.string(&format(f, x.float()?)?)),
    ml("Real.toString", "val f = Real.fmt (StringCvt.GEN NONE)"),
    unary("Real.fromString", "string -> real option", |m, text| scan_real(m.read_text(text)?)),

    ml("Math.pi", "val x = 3.141592653589793"),
    ml("Math.e", "val x = 2.718281828459045"),
    unary("Math.sqrt", REAL, |_, x| real(x.float()?.sqrt())),
    unary("Math.exp", REAL, |_, x| real(x.float()?.exp())),
    unary("Math.ln", REAL, |_, x| real(x.float()?.ln())),
    unary("Math.log10", REAL, |_, x| real(x.float()?.log10())),
    unary("Math.sin", REAL, |_, x| real(x.float()?.sin())),
    unary("Math.cos", REAL, |_, x| real(x.float()?.cos())),
    unary("Math.tan", REAL, |_, x| real(x.float()?.tan())),
    unary("Math.asin", REAL, |_, x| real(x.float()?.asin())),
    unary("Math.acos", REAL, |_, x| real(x.float()?.acos())),
    unary("Math.atan", REAL, |_, x| real(x.float()?.atan())),
    unary("Math.sinh", REAL, |_, x| real(x.float()?.sinh())),
    unary("Math.cosh", REAL, |_, x| real(x.float()?.cosh())),
    unary("Math.tanh", REAL, |_, x| real(x.float()?.tanh())),
    pair("Math.atan2", REALS, |_, y, x| real(y.float()?.atan2(x.float()?))),
    pair("Math.pow", REALS, |_, x, y| real(x.float()?.powf(y.float()?))),
];

const FORMAT: &str = "int option -> StringCvt.realfmt";

pub(super) fn real(number: f64) -> Run<Value> {
    Ok(Value::Real(Real::new(number)))
}

#[inline]
fn either(
    a: &Value,
    b: &Value,
    ints: impl Fn(i64, i64) -> Option<i64>,
    reals: impl Fn(f64, f64) -> f64,
) -> Run<Value> {
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => {
            ints(*a, *b).map_or_else(|| Exception::Overflow.raise(), |n| Ok(Value::Int(n)))
        }
        (Value::Index(a), Value::Index(b)) => Ok(word(ints(*a, *b).unwrap_or(0))),
        _ => real(reals(a.float()?, b.float()?)),
    }
}

#[inline]
fn divide(a: &Value, b: &Value, quotient: impl Fn(i64, i64) -> i64) -> Run<Value> {
    if let (Value::Index(a), Value::Index(b)) = (a, b) {
        return if *b == 0 { Exception::Div.raise() } else { Ok(word(quotient(*a, *b))) };
    }
    match (a.int()?, b.int()?) {
        (_, 0) => Exception::Div.raise(),
        (i64::MIN, -1) => Exception::Overflow.raise(),
        (a, b) => Ok(Value::Int(quotient(a, b))),
    }
}

#[inline]
fn remainder(a: &Value, b: &Value, rest: impl Fn(i64, i64) -> i64) -> Run<Value> {
    if matches!(b, Value::Int(-1)) { Ok(Value::Int(0)) } else { divide(a, b, rest) }
}

/// `IntInf.pow`. A negative exponent gives the whole part of the fraction.
fn power(base: i64, exponent: i64) -> Run<Value> {
    let power = match base {
        0 if exponent < 0 => return Exception::Div.raise(),
        0 => Some(i64::from(exponent == 0)),
        1 | -1 => Some(if exponent % 2 == 0 { 1 } else { base }),
        _ if exponent < 0 => Some(0),
        _ => exponent.try_into().ok().and_then(|exponent| base.checked_pow(exponent)),
    };
    power.map_or_else(|| Exception::Overflow.raise(), |power| Ok(Value::Int(power)))
}

pub(super) fn whole(number: f64) -> Run<Value> {
    if number.is_nan() { Exception::Domain.raise() } else { super::int(number as i128) }
}

/// Splits off a sign and what follows it.
fn signed(text: &str) -> (&str, &str) {
    match text.strip_prefix(['~', '-']) {
        Some(rest) => ("-", rest),
        None => ("", text.strip_prefix('+').unwrap_or(text)),
    }
}

fn digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// Like the Basis, this reads a prefix and ignores the rest.
fn scan_int(text: &str) -> Run<Value> {
    let (sign, rest) = signed(text.trim_start());
    match digits(rest).0 {
        "" => Ok(option(None)),
        digits => match format!("{sign}{digits}").parse() {
            Ok(number) => Ok(option(Some(Value::Int(number)))),
            Err(_) => Exception::Overflow.raise(),
        },
    }
}

fn scan_real(text: &str) -> Run<Value> {
    let (sign, rest) = signed(text.trim_start());
    let (whole, rest) = digits(rest);
    let (fraction, rest) =
        rest.strip_prefix('.').map(digits).filter(|part| !part.0.is_empty()).unwrap_or(("", rest));
    let (exponent_sign, exponent) = rest.strip_prefix(['e', 'E']).map_or(("", ""), signed);
    let number = format!("{sign}{whole}.{fraction}e{exponent_sign}0{}", digits(exponent).0);
    Ok(option(number.parse().ok().map(|number| Value::Real(Real::new(number)))))
}

/// `Int.fmt`.
fn in_radix(radix: &Value, number: i64) -> String {
    let sign = if number < 0 { "~" } else { "" };
    let size = number.unsigned_abs();
    match radix {
        Value::Enum(0) => format!("{sign}{size:b}"),
        Value::Enum(1) => format!("{sign}{size:o}"),
        Value::Enum(2) => format!("{sign}{size}"),
        _ => format!("{sign}{size:X}"),
    }
}
