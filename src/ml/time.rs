//! Model time in decimal fixed point. Sums and differences are exact, so a delay means the same
//! at any clock, which relative time relies on.

use std::fmt;

use super::Value;

const DECIMALS: u32 = 9;
const TICKS_PER_UNIT: i128 = 10_i128.pow(DECIMALS);
/// 2^53. A float holds every whole number up to this.
const UNITS: i128 = 1 << f64::MANTISSA_DIGITS;

/// A model time or a delay, for integer and real time alike: a multiple of 10^-9 below 2^53.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    serde::Serialize,
    serde::Deserialize,
)]
pub(crate) struct Time(i128);

impl Time {
    fn of_ticks(ticks: i128) -> Option<Self> {
        (ticks.abs() < UNITS * TICKS_PER_UNIT).then_some(Self(ticks))
    }

    /// Rounds the fraction, to no more digits than a float is sure of, so that a decimal stays
    /// as it was written. `None` for what is too large, or not a number.
    pub fn new(time: f64) -> Option<Self> {
        let whole = (time.abs() < UNITS as f64).then_some(time as i64)?;
        let digits = whole.unsigned_abs().checked_ilog10().map_or(0, |log| log + 1);
        let scale = 10_i64.pow(f64::DIGITS.saturating_sub(digits).min(DECIMALS));
        let fraction =
            (time.fract() * scale as f64).round() as i64 * (TICKS_PER_UNIT as i64 / scale);
        Self::of_ticks(i128::from(whole) * TICKS_PER_UNIT + i128::from(fraction))
    }

    /// From an ML integer or real.
    pub fn of(value: &Value) -> Option<Self> {
        match value {
            Value::Int(time) => Self::of_ticks(i128::from(*time) * TICKS_PER_UNIT),
            Value::Real(time) => Self::new(time.get()),
            _ => None,
        }
    }

    /// The nearest float.
    pub fn get(self) -> f64 {
        if self.0.abs() < UNITS {
            return self.0 as f64 / TICKS_PER_UNIT as f64;
        }
        // More ticks than a float holds would be rounded twice. So divide exactly, to 40 binary
        // places, and let the lowest bit say whether anything was left over.
        let scaled = self.0.abs() << 40;
        let quotient = (scaled / TICKS_PER_UNIT) | i128::from(scaled % TICKS_PER_UNIT != 0);
        (self.0.signum() * quotient) as f64 / (1_u64 << 40) as f64
    }

    pub fn checked_add(self, other: Self) -> Option<Self> {
        Self::of_ticks(self.0 + other.0)
    }

    /// The difference, or the nearest time to it.
    pub fn saturating_sub(self, other: Self) -> Self {
        let most = UNITS * TICKS_PER_UNIT - 1;
        Self((self.0 - other.0).clamp(-most, most))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.0 < 0 { "-" } else { "" };
        let ticks = self.0.abs();
        let (whole, fraction) = (ticks / TICKS_PER_UNIT, ticks % TICKS_PER_UNIT);
        let text = format!("{sign}{whole}.{fraction:0width$}", width = DECIMALS as usize);
        f.pad(text.trim_end_matches('0').trim_end_matches('.'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimals_are_exact_at_any_size() {
        let time = |time| Time::new(time).unwrap();
        assert_eq!(time(0.4).saturating_sub(time(0.1)), time(0.3));
        assert_eq!(time(0.1 + 0.2), time(0.3));
        assert_eq!(time(1e12 + 0.1).checked_add(time(0.2)), Some(time(1e12 + 0.3)));
        for text in ["0", "100", "-0.5", "0.000000001", "1234567890.1", "9007199254740991"] {
            let float = text.parse().unwrap();
            assert_eq!((&*time(float).to_string(), time(float).get()), (text, float));
        }
        assert_eq!(time(2.0 / 3.0).to_string(), "0.666666667");
        assert_eq!([f64::NAN, f64::INFINITY, UNITS as f64].map(Time::new), [None; 3]);
    }
}
