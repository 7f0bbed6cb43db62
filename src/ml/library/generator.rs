//! SML/NJ's `Random`: the subtract-with-borrow generator of Marsaglia and Zaman, with lags 48 and
//! 8, mixed with the congruential generator `48271 x mod (2^31 - 1)`.
//!
//! A generator gives SML/NJ's numbers within the evaluation or the declarations that made it. The
//! state of a declared one would make a net's graph depend on the run, so to a transition each of
//! its numbers is a draw, like that of `discrete`.

use super::numbers::real;
use super::words::{WORD_BITS, signed};
use super::{Entry, Exception, int, ml, named, unary};
use crate::ml::machine::{CELL, Machine, Purpose, Run, ill_typed};
use crate::ml::object::Object;
use crate::ml::term::Constructor;
use crate::ml::{ColourSet, EffectKind, Value};

#[rustfmt::skip]
pub(super) const ENTRIES: &[Entry] = &[
    unary("Random.rand", "int * int -> Random.rand", |m, seeds| {
        let [a, b] = seeds.parts()?;
        m.construct(&Constructor::Reference, State::seeded(a.int()?, b.int()?).to_value())
    }),
    named("Random.randInt", "Random.rand -> int", |m, name, generator| match next(m, generator)? {
        Some(bits) => Ok(Value::Int(signed(bits))),
        None => m.draw(name, 1 << WORD_BITS, &ColourSet::int(), |bits| int(signed(bits as i64))),
    }).with(EffectKind::FiniteDraw),
    named("Random.randNat", "Random.rand -> int", |m, name, generator| match next(m, generator)? {
        Some(bits) => Ok(Value::Int(bits % NATURALS)),
        None => m.draw(name, NATURALS as u128, &ColourSet::int(), int),
    }).with(EffectKind::FiniteDraw),
    named("Random.randReal", "Random.rand -> real", |m, name, generator| {
        match next(m, generator)?.zip(next(m, generator)?) {
            Some((high, low)) => real(share(high) + share(low) / NATURALS as f64),
            None => m.fraction(name, real),
        }
    }).with(EffectKind::ContinuousDraw),
    ml("Random.randRange", r#"fun f (low, high) = if high < low then raise Fail "Random.randRange: hi < lo"
        else fn generator => low + CPN'randBelow (high - low + 1, generator)"#),
    named("CPN'randBelow", "int * Random.rand -> int", |m, _, arguments| {
        let [count, generator] = arguments.parts()?;
        match next(m, generator)? {
            Some(bits) => Ok(Value::Int((share(bits) * count.int()? as f64) as i64)),
            None => m.draw("Random.randRange", count.int()? as u128, &ColourSet::int(), int),
        }
    }).with(EffectKind::FiniteDraw),
    unary("Random.toString", "Random.rand -> string", |m, generator| {
        let words = State::of(&m.read(generator)?)?.0.map(|word| (word as u32).to_be_bytes());
        m.string(&words.as_flattened().iter().map(|byte| char::from(*byte)).collect::<String>())
    }),
    unary("Random.fromString", "string -> Random.rand", |m, text| match State::parse(text.text()?) {
        Some(state) => m.construct(&Constructor::Reference, state.to_value()),
        None => Exception::Fail.raise_with("Random.fromString: invalid state string"),
    }),
];

const NATURALS: i64 = 1 << (WORD_BITS - 1);
const MASK: i64 = (1 << WORD_BITS) - 1;
const LONG_LAG: usize = 48;
const SHORT_LAG: usize = 8;

/// The first word of a state, without the borrow in its lowest bit.
const MARK: i64 = 0x7264_6e64;

/// The words of `Random.toString`: [`MARK`] with the borrow, the position of the next number, the
/// state of the congruential generator, and the last 48 numbers.
struct State([i64; 3 + LONG_LAG]);

/// One step of the congruential generator, by Schrage's method.
fn congruential(x: i64) -> i64 {
    let factor = 48271;
    let modulus = MASK;
    let y = factor * (x % (modulus / factor)) - modulus % factor * (x / (modulus / factor));
    if y > 0 { y } else { y + modulus }
}

impl State {
    /// Each bit of the first numbers mixes the congruential generator with a shift register.
    fn seeded(first: i64, second: i64) -> Self {
        let mut mixer = (first << 1 | 1) & MASK;
        let mut register = second & MASK;
        let mut words = [0; 3 + LONG_LAG];
        for number in words[3..].iter_mut().rev() {
            for bit in 0..WORD_BITS {
                mixer = congruential(mixer);
                register ^= register << 18 & MASK;
                register ^= register >> 13;
                *number |= (mixer ^ register) >> (WORD_BITS - 1) << bit;
            }
        }
        words[..3].copy_from_slice(&[MARK, 0, mixer]);
        Self(words)
    }

    fn of(value: &Value) -> Run<Self> {
        Ok(Self(value.parts()?.each_ref().map(|word| word.int().unwrap_or(0))))
    }

    fn parse(text: &str) -> Option<Self> {
        let bytes: Vec<u8> = text.chars().map(|c| c.try_into().ok()).collect::<Option<_>>()?;
        let (words, []) = bytes.as_chunks() else { return None };
        let words = words.iter().map(|word| i64::from(u32::from_be_bytes(*word)) & MASK);
        let state = Self(words.collect::<Vec<_>>().try_into().ok()?);
        (state.0[0] & !1 == MARK && state.0[1] <= LONG_LAG as i64).then_some(state)
    }

    fn to_value(&self) -> Value {
        Value::tuple(self.0.map(Value::Int))
    }

    fn next(&mut self) -> i64 {
        let [mark, position, mixer, numbers @ ..] = &mut self.0;
        if *position == LONG_LAG as i64 {
            for at in 0..LONG_LAG {
                let earlier = numbers[(at + LONG_LAG - SHORT_LAG) % LONG_LAG];
                let difference = earlier - numbers[at] - (*mark & 1);
                numbers[at] = difference & MASK;
                *mark = MARK | i64::from(difference < 0);
            }
            *position = 0;
        }
        *mixer = congruential(*mixer);
        *position += 1;
        numbers[*position as usize - 1] ^ *mixer
    }
}

/// The low 30 bits as a fraction below 1.
fn share(bits: i64) -> f64 {
    (bits % NATURALS) as f64 / NATURALS as f64
}

/// The next 31 bits, or `None` where the number is to be a draw.
fn next(machine: &mut Machine<'_>, generator: &Value) -> Run<Option<i64>> {
    let Value::Opaque(opaque) = generator else { return ill_typed() };
    let Object::Reference(cell) = &*opaque.object else { return ill_typed() };
    if cell.declared && machine.purpose != Purpose::Declaration {
        return Ok(None);
    }
    machine.spend(4 * CELL)?;
    let mut state = State::of(&cell.get())?;
    let bits = state.next();
    cell.set(state.to_value());
    Ok(Some(bits))
}
