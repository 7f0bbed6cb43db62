//! Words, which have 31 bits as in CPN Tools, and the bits of integers.

use super::{Entry, Exception, int, ml, pair, unary};
use crate::ml::Value;
use crate::ml::machine::Run;

pub(in crate::ml) const WORD_BITS: u32 = 31;

const WORDS: &str = "word * word -> word";
const INTS: &str = "int * int -> int";

#[rustfmt::skip]
pub(super) const ENTRIES: &[Entry] = &[
    ml("Word.wordSize", "val n = 31"),
    unary("Word.fromInt Word.fromLargeInt", "int -> word", |_, n| Ok(word(n.int()?))),
    unary("Word.toInt Word.toLargeInt", "word -> int", |_, w| bits(w).map(Value::Int)),
    unary("Word.toIntX Word.toLargeIntX", "word -> int", |_, w| Ok(Value::Int(signed(bits(w)?)))),
    ml("Word.toLarge Word.toLargeX Word.fromLarge Word.toLargeWord Word.toLargeWordX Word.fromLargeWord",
        "fun f (w : word) = w"),
    pair("Word.andb", WORDS, |_, a, b| Ok(word(bits(a)? & bits(b)?))),
    pair("Word.orb", WORDS, |_, a, b| Ok(word(bits(a)? | bits(b)?))),
    pair("Word.xorb", WORDS, |_, a, b| Ok(word(bits(a)? ^ bits(b)?))),
    unary("Word.notb", "word -> word", |_, w| Ok(word(!bits(w)?))),
    pair("Word.<<", WORDS, |_, w, by| Ok(word(bits(w)? << bits(by)?.min(32)))),
    pair("Word.>>", WORDS, |_, w, by| Ok(word(bits(w)? >> bits(by)?.min(32)))),
    pair("Word.~>>", WORDS, |_, w, by| Ok(word(signed(bits(w)?) >> bits(by)?.min(32)))),
    ml("Word.fmt", "fun f radix w = Int.fmt radix (Word.toInt w)"),
    ml("Word.toString", "val f = Word.fmt StringCvt.HEX"),
    ml("Word.scan", "fun f radix = CPN'Scan.word radix"),
    ml("Word.fromString", "fun f s = StringCvt.scanString (Word.scan StringCvt.HEX) s"),

    pair("Int.andb", INTS, |_, a, b| Ok(Value::Int(a.int()? & b.int()?))),
    pair("Int.orb", INTS, |_, a, b| Ok(Value::Int(a.int()? | b.int()?))),
    pair("Int.xorb", INTS, |_, a, b| Ok(Value::Int(a.int()? ^ b.int()?))),
    unary("Int.notb", "int -> int", |_, n| Ok(Value::Int(!n.int()?))),
    pair("Int.<<", "int * word -> int", |_, n, by| int(i128::from(n.int()?) << bits(by)?.min(64))),
    pair("Int.~>>", "int * word -> int", |_, n, by| Ok(Value::Int(n.int()? >> bits(by)?.min(63)))),
    unary("Int.log2", "int -> int", |_, n| n.int()?.checked_ilog2().map_or_else(|| Exception::Domain.raise(), int)),
];

/// The word with the lowest bits of a number.
pub(in crate::ml) fn word(number: i64) -> Value {
    Value::Index(number & ((1 << WORD_BITS) - 1))
}

fn bits(word: &Value) -> Run<i64> {
    if let Value::Index(bits) = word { Ok(*bits) } else { word.wrong_form() }
}

/// Reads the highest bit of a word as its sign.
pub(super) fn signed(bits: i64) -> i64 {
    bits << (64 - WORD_BITS) >> (64 - WORD_BITS)
}
