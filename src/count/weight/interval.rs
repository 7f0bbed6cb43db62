//! Approximate weights, for bounds.
//!
//! Nothing is ever subtracted, so each operation adds a relative error of at most 2^-53. The margin
//! with which a [`Count`](crate::count::Count) is rounded outwards covers their sum.

use std::f64::consts::LOG10_2;

use super::Weight;

/// A float with an exponent that does not overflow: `mantissa × BASE^exponent`.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(in crate::count) struct WideFloat {
    exponent: i64,
    /// From 1 up to `BASE`, or 0.
    mantissa: f64,
}

const BITS: f64 = 256.0;
const BASE: f64 = f64::from_bits((1023 + BITS as u64) << 52);

impl WideFloat {
    pub const ZERO: Self = Self { exponent: i64::MIN / 4, mantissa: 0.0 };
    pub const ONE: Self = Self { exponent: 0, mantissa: 1.0 };

    #[inline]
    fn new(mantissa: f64, exponent: i64) -> Self {
        if mantissa >= BASE {
            Self { exponent: exponent + 1, mantissa: mantissa / BASE }
        } else if mantissa >= 1.0 {
            Self { exponent, mantissa }
        } else if mantissa > 0.0 {
            Self { exponent: exponent - 1, mantissa: mantissa * BASE }
        } else {
            Self::ZERO
        }
    }

    pub fn of(value: f64) -> Self {
        Self::new(value, 0)
    }

    /// The ratio to `other`, which is not zero.
    pub fn over(self, other: Self) -> f64 {
        self.mantissa / other.mantissa
            * BASE.powi((self.exponent - other.exponent).clamp(-3, 3) as i32)
    }

    pub fn from_log10(log10: f64) -> Self {
        if log10 == f64::NEG_INFINITY {
            return Self::ZERO;
        }
        let exponent = log10 / (LOG10_2 * BITS);
        Self::new(((exponent - exponent.floor()) * BITS).exp2(), exponent.floor() as i64)
    }

    pub fn log10(self) -> f64 {
        self.mantissa.log10() + self.exponent as f64 * BITS * LOG10_2
    }

    pub fn max(self, other: Self) -> Self {
        if self < other { other } else { self }
    }

    pub fn min(self, other: Self) -> Self {
        if self < other { self } else { other }
    }
}

impl Default for WideFloat {
    fn default() -> Self {
        Self::ZERO
    }
}

impl Weight for WideFloat {
    #[inline]
    fn is_zero(&self) -> bool {
        self.mantissa == 0.0
    }

    #[inline]
    fn add(&mut self, other: &Self) {
        let (high, low) =
            if self.exponent < other.exponent { (*other, *self) } else { (*self, *other) };
        let scale = match high.exponent - low.exponent {
            0 => 1.0,
            1 => 1.0 / BASE,
            _ => 0.0,
        };
        *self = Self::new(high.mantissa + low.mantissa * scale, high.exponent);
    }

    #[inline]
    fn add_scaled(&mut self, other: &Self, factor: u64) {
        match factor {
            1 => self.add(other),
            _ => self.add(&Self::new(other.mantissa * factor as f64, other.exponent)),
        }
    }

    #[inline]
    fn add_product(&mut self, left: &Self, right: &Self) {
        self.add(&Self::new(left.mantissa * right.mantissa, left.exponent + right.exponent));
    }

    fn divide(&mut self, divisor: u64) {
        *self = Self::new(self.mantissa / divisor as f64, self.exponent);
    }

    fn cost(&self) -> u64 {
        3
    }
}

/// A number of paths that lies between two bounds.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::count) struct Interval {
    pub lower: WideFloat,
    pub upper: WideFloat,
}

impl Interval {
    pub const ONE: Self = Self::point(WideFloat::ONE);

    pub const fn point(value: WideFloat) -> Self {
        Self { lower: value, upper: value }
    }

    /// Intersects two intervals that hold the same number.
    pub fn meet(&mut self, other: Self) {
        *self = Self { lower: self.lower.max(other.lower), upper: self.upper.min(other.upper) };
    }
}

impl Weight for Interval {
    #[inline]
    fn is_zero(&self) -> bool {
        self.upper.is_zero()
    }

    #[inline]
    fn add_scaled(&mut self, other: &Self, factor: u64) {
        self.lower.add_scaled(&other.lower, factor);
        self.upper.add_scaled(&other.upper, factor);
    }

    #[inline]
    fn add_product(&mut self, left: &Self, right: &Self) {
        self.lower.add_product(&left.lower, &right.lower);
        self.upper.add_product(&left.upper, &right.upper);
    }

    fn divide(&mut self, divisor: u64) {
        self.lower.divide(divisor);
        self.upper.divide(divisor);
    }

    fn cost(&self) -> u64 {
        6
    }
}
