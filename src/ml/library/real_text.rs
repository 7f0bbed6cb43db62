//! `Real.fmt`, digit for digit as SML/NJ writes it.
//!
//! SML/NJ finds digits by floating-point arithmetic and stops after 15, so near a tie its text can
//! differ from the correctly rounded one. Models compare and store these texts.

use super::Exception;
use crate::ml::Value;
use crate::ml::machine::{Run, ill_typed};

/// The tags of `StringCvt.FIX`, `SCI` and `GEN`.
pub(super) const FIXED: u32 = 0;
pub(super) const SCIENTIFIC: u32 = 1;
pub(super) const GENERAL: u32 = 2;

const MOST_DIGITS: i64 = 15;

/// The number `d.ddd` times ten to the `exponent`.
struct Decimal {
    /// Without trailing zeros.
    digits: String,
    exponent: i64,
}

impl Decimal {
    /// Rounds to as many digits as `wanted` gives for the exponent. A tie goes to the even digit.
    fn of(mut number: f64, wanted: impl Fn(i64) -> i64) -> Self {
        let mut exponent = 0;
        while number >= 10.0 {
            (number, exponent) = (number * 0.1, exponent + 1);
        }
        while number > 0.0 && number < 1.0 {
            (number, exponent) = (number * 10.0, exponent - 1);
        }
        let count = wanted(exponent).min(MOST_DIGITS);
        let mut kept = 0_u64;
        for _ in 0..count {
            kept = 10 * kept + number as u64;
            number = 10.0 * number.fract();
        }
        kept += u64::from(count >= 0 && (number > 5.0 || number == 5.0 && kept % 2 == 1));
        let digits = kept.to_string();
        let carried = kept > 0 && digits.len() as i64 > count;
        Self {
            digits: digits.trim_end_matches('0').into(),
            exponent: exponent + i64::from(carried),
        }
    }

    /// The digits for the powers of ten from `highest` down to `-decimals`, with a point after 0.
    fn spell(&self, highest: i64, decimals: i64, exponent: i64) -> String {
        let mut text = String::new();
        for power in (-decimals..=highest).rev() {
            let digit =
                usize::try_from(exponent - power).ok().and_then(|at| self.digits.get(at..=at));
            text.extend([if power == -1 { "." } else { "" }, digit.unwrap_or("0")]);
        }
        text
    }

    fn fixed(&self, decimals: i64) -> String {
        self.spell(self.exponent.max(0), decimals, self.exponent)
    }
}

pub(super) fn format(style: &Value, number: f64) -> Run<String> {
    let Value::Union(style, Some(digits)) = style else { return ill_typed() };
    let digits = match &**digits {
        Value::Union(_, Some(digits)) => digits.int()?,
        _ if *style == GENERAL => 12,
        _ => 6,
    };
    if !(i64::from(*style == GENERAL)..=400).contains(&digits) {
        return Exception::Size.raise();
    }
    let size = number.abs();
    let text = match *style {
        _ if number.is_nan() => "nan".into(),
        _ if number.is_infinite() => "inf".into(),
        FIXED => Decimal::of(size, |exponent| exponent + digits + 1).fixed(digits),
        SCIENTIFIC => {
            let decimal = Decimal::of(size, |_| digits + 1);
            format!("{}E{}", decimal.spell(0, digits, 0), decimal.exponent)
        }
        _ => general(size, digits),
    };
    Ok(format!("{}{text}", if number < 0.0 { "-" } else { "" }).replace('-', "~"))
}

/// `Real.toString`.
pub(in crate::ml) fn real_to_string(number: f64) -> Run<String> {
    format(&Value::union(GENERAL, Some(super::option(None))), number)
}

fn general(size: f64, digits: i64) -> String {
    let decimal = Decimal::of(size, |_| digits);
    let decimals = decimal.digits.len() as i64 - 1;
    let exponent = decimal.exponent;
    if (-4..digits).contains(&exponent) {
        return decimal.fixed((decimals - exponent).max(1));
    }
    let sign = if exponent < 0 { "-" } else { "" };
    format!("{}E{sign}{:02}", decimal.spell(0, decimals, 0), exponent.abs())
}
