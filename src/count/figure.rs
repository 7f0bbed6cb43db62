//! What is known of a number of requirements, and how it reads.

use std::fmt;

use num_bigint::BigUint;
use num_traits::ToPrimitive;

/// A number of requirements: exact, or saying what it is.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Count {
    /// Exactly this many.
    Exact(BigUint),
    /// Proved infinite.
    Infinite,
    /// Finite, between two proved bounds that are rounded outwards.
    Bounded {
        /// The count is at least 10 to this power.
        lower_log10: f64,
        /// The count is at most 10 to this power.
        upper_log10: f64,
    },
    /// This many or more, perhaps infinitely many.
    AtLeast(BigUint),
}

impl Count {
    /// The value of `kind` in results.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Exact(_) => "exact",
            Self::Infinite => "infinite",
            Self::Bounded { .. } => "bounded",
            Self::AtLeast(_) => "at-least",
        }
    }

    /// The count, if it is exact and finite.
    pub fn exact(&self) -> Option<&BigUint> {
        match self {
            Self::Exact(count) => Some(count),
            _ => None,
        }
    }

    /// Rounds outwards to three decimals, with a margin for the errors of floating point.
    pub(crate) fn between(lower_log10: f64, upper_log10: f64) -> Self {
        let margin = |log: f64| 1e-5 + 1e-9 * log.abs();
        Self::Bounded {
            lower_log10: ((lower_log10 - margin(lower_log10)) * 1e3).floor().max(0.0) / 1e3,
            upper_log10: ((upper_log10 + margin(upper_log10)) * 1e3).ceil() / 1e3,
        }
    }
}

/// Counts of more digits than this are shown with an exponent.
const PLAIN_DIGITS: usize = 15;

/// Shows a huge count to three digits, as `1.21e35`. The alternate form, `{:#}`, has every digit.
impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let every_digit = f.alternate();
        let number = |count: &BigUint, round: fn(f64) -> f64| {
            if every_digit || log10(count) < PLAIN_DIGITS as f64 {
                count.to_string()
            } else {
                scientific(log10(count), round)
            }
        };
        f.pad(&match self {
            Self::Exact(count) => number(count, f64::round),
            Self::Infinite => "infinite".to_owned(),
            Self::Bounded { lower_log10, upper_log10 } => {
                let lower = scientific(*lower_log10, f64::floor);
                format!("{lower} to {}", scientific(*upper_log10, f64::ceil))
            }
            Self::AtLeast(count) => format!("at least {}", number(count, f64::floor)),
        })
    }
}

/// Ten to the power `log10`, rounded by `round` to three digits.
pub(crate) fn scientific(log10: f64, round: fn(f64) -> f64) -> String {
    if log10 < 3.0 {
        return round(10f64.powf(log10)).to_string();
    }
    let digits = round(10f64.powf(log10.fract() + 2.0));
    let (digits, carry) = if digits < 1000.0 { (digits, 0.0) } else { (100.0, 1.0) };
    format!("{:.2}e{}", digits / 100.0, log10.trunc() + carry)
}

/// The decimal logarithm, to the precision of a float.
pub(crate) fn log10(count: &BigUint) -> f64 {
    let dropped = count.bits().saturating_sub(64);
    let leading = (count >> dropped).to_f64().unwrap_or(f64::NAN);
    leading.log10() + dropped as f64 * std::f64::consts::LOG10_2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn huge_counts_read_well() {
        let exact = |digits: &str| Count::Exact(digits.parse().unwrap());
        assert_eq!(exact("1102").to_string(), "1102");
        let huge = exact("120749017461661230479392249980596208757");
        assert_eq!(huge.to_string(), "1.21e38");
        assert_eq!(format!("{huge:#}"), "120749017461661230479392249980596208757");
        assert_eq!(exact("9999000000000000000").to_string(), "1.00e19");
    }

    #[test]
    fn bounds_are_rounded_outwards() {
        assert_eq!(Count::between(1.5, 17.2349).to_string(), "31 to 1.72e17");
        let rounded = Count::Bounded { lower_log10: 0.0, upper_log10: 2.001 };
        assert_eq!(Count::between(0.0, 2.0), rounded);
    }
}
