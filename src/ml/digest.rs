//! A hash of a value that a list keeps, so that a list which has grown by a few elements is hashed
//! in a few steps.

use super::Value;

/// What lies under more constructors than this is left out, which bounds the recursion.
const MOST_UNIONS: usize = 16;

/// An odd number. The digest of `x :: rest` is that of `x` plus this times that of `rest`.
const BASE: u64 = 0x9e37_79b9_7f4a_7c15;

/// The lowest bit is set if the value holds a function or a reference, or has parts left out.
#[derive(Clone, Copy)]
pub(super) struct Digest(pub u64);

impl Digest {
    pub const EMPTY_LIST: Self = Self(2);
    const OPAQUE: Self = Self(1);

    /// The hash, if the value is all plain data.
    #[inline]
    pub fn plain(self) -> Option<u64> {
        (self.0 & 1 == 0).then_some(self.0)
    }

    #[inline]
    fn then(self, next: Self) -> Self {
        Self(mixed(self.0, next.0) & !1 | (self.0 | next.0) & 1)
    }

    /// Of a list with `count` more elements in front. It does not depend on how runs are cut.
    pub fn prepended(self, element: Self, mut count: u64) -> Self {
        let (mut sum, mut term, mut power) = (self.0 & !1, mixed(1, element.0) & !1, BASE);
        while count > 0 {
            if count & 1 == 1 {
                sum = term.wrapping_add(sum.wrapping_mul(power));
            }
            (term, power, count) =
                (term.wrapping_mul(power.wrapping_add(1)), power.wrapping_mul(power), count >> 1);
        }
        Self(sum | (self.0 | element.0) & 1)
    }
}

#[inline]
pub(super) fn mixed(a: u64, b: u64) -> u64 {
    let product = u128::from(a.rotate_left(23) ^ b ^ 0x243f_6a88_85a3_08d3) * u128::from(BASE);
    (product >> 64) as u64 ^ product as u64
}

#[inline]
pub(super) fn digest(value: &Value) -> Digest {
    match *value {
        Value::Int(number) | Value::Index(number) => Digest(mixed(0, number as u64) & !1),
        Value::Enum(position) => Digest(u64::from(position) << 1),
        Value::List(ref list) => list.digest(),
        _ => within(value, MOST_UNIONS),
    }
}

fn within(value: &Value, unions: usize) -> Digest {
    let of_text = |text: &str| ahash::RandomState::with_seeds(1, 2, 3, 4).hash_one(text);
    let leaf = |hash: u64| Digest(mixed(0, hash) & !1);
    match value {
        Value::Unit => leaf(0),
        Value::Bool(truth) => leaf((*truth).into()),
        Value::Int(_) | Value::Index(_) | Value::Enum(_) => digest(value),
        Value::Real(real) => leaf(real.get().to_bits()),
        Value::String(text) => leaf(of_text(text)),
        Value::Tuple(items) => {
            items.iter().fold(leaf(1), |all, item| all.then(within(item, unions)))
        }
        Value::List(list) if unions == MOST_UNIONS => list.digest(),
        Value::List(list) => {
            let runs =
                list.maximal_runs().map(|(item, count)| leaf(count).then(within(item, unions)));
            runs.fold(leaf(2), Digest::then)
        }
        Value::Union(tag, None) => leaf((*tag).into()),
        Value::Union(tag, Some(argument)) if unions > 0 => {
            leaf((*tag).into()).then(within(argument, unions - 1))
        }
        Value::Union(..) | Value::Opaque(_) => Digest::OPAQUE,
    }
}
