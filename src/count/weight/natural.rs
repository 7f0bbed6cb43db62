//! Natural numbers that are machine words until they overflow.

use num_bigint::BigUint;

use super::{Exact, Weight};

/// An exact number of paths.
#[derive(Clone, Debug)]
pub(in crate::count) enum Natural {
    /// The low and the high half of a `u128`, whose alignment would make this 32 bytes and not 24.
    Small(u64, u64),
    /// Never zero.
    Big(Box<BigUint>),
}

impl Natural {
    pub const ONE: Self = Self::Small(1, 0);

    #[inline]
    fn of(value: u128) -> Self {
        Self::Small(value as u64, (value >> 64) as u64)
    }

    #[inline]
    fn small(&self) -> Option<u128> {
        match *self {
            Self::Small(low, high) => Some(u128::from(high) << 64 | u128::from(low)),
            Self::Big(_) => None,
        }
    }

    fn add_big(&mut self, term: BigUint) {
        match self {
            Self::Big(big) => **big += term,
            small => *small = Self::Big(Box::new(term + small.small().unwrap_or_default())),
        }
    }

    fn add_overflowing(&mut self, other: &Self, factor: u64) {
        match (&mut *self, other, factor) {
            (_, _, 0) => {}
            (Self::Big(big), Self::Big(term), 1) => **big += &**term,
            (_, _, 1) => self.add_big(other.total()),
            _ => self.add_big(other.total() * factor),
        }
    }
}

impl From<BigUint> for Natural {
    fn from(count: BigUint) -> Self {
        u128::try_from(&count).map_or_else(|_| Self::Big(Box::new(count)), Self::of)
    }
}

impl Default for Natural {
    fn default() -> Self {
        Self::Small(0, 0)
    }
}

impl Exact for Natural {
    fn total(&self) -> BigUint {
        match self {
            Self::Big(big) => (**big).clone(),
            small => small.small().unwrap_or_default().into(),
        }
    }
}

impl Weight for Natural {
    #[inline]
    fn is_zero(&self) -> bool {
        matches!(self, Self::Small(0, 0))
    }

    #[inline]
    fn add_scaled(&mut self, other: &Self, factor: u64) {
        let term = other.small().and_then(|term| term.checked_mul(factor.into()));
        match self.small().zip(term).and_then(|(sum, term)| sum.checked_add(term)) {
            Some(sum) => *self = Self::of(sum),
            None => self.add_overflowing(other, factor),
        }
    }

    #[inline]
    fn add_product(&mut self, left: &Self, right: &Self) {
        match (left, right) {
            (&Self::Small(factor, 0), other) | (other, &Self::Small(factor, 0)) => {
                self.add_scaled(other, factor);
            }
            _ => self.add_big(left.total() * right.total()),
        }
    }

    fn divide(&mut self, divisor: u64) {
        match self {
            Self::Big(big) => **big /= divisor,
            small => *small = Self::of(small.small().unwrap_or_default() / u128::from(divisor)),
        }
    }

    #[inline]
    fn cost(&self) -> u64 {
        match self {
            Self::Small(..) => 3,
            Self::Big(big) => 24 + big.bits() / 64,
        }
    }
}
