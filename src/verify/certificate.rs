//! Checks in integers what a solver has proposed in floating point.
//!
//! Rows that hold of some firing counts still hold when they are multiplied by numbers that are not
//! negative, and added up. A sum in which no count has a positive coefficient bounds its constant.

use std::collections::BTreeMap;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, ToPrimitive};

/// `Σ coefficient · count >= least`, on how often each transition occurs.
#[derive(Clone, Debug, Default)]
pub(super) struct Row {
    pub terms: Vec<(u32, i128)>,
    pub least: i128,
}

/// A multiplier is taken for a fraction that is this near to it, in proportion. Each is tried.
const TOLERANCES: [f64; 3] = [1e-7, 1e-10, 1e-13];

impl Row {
    /// The same row for whole counts, divided by the common divisor of its coefficients.
    pub fn tightened(mut self) -> Self {
        let divisor = self.terms.iter().fold(0, |all, term| term.1.gcd(&all)).max(1);
        self.terms.iter_mut().for_each(|term| term.1 /= divisor);
        Self { least: Integer::div_ceil(&self.least, &divisor), ..self }
    }
}

/// The first convergent of a number's continued fraction that is near enough.
fn fraction(number: f64, tolerance: f64) -> (u128, u128) {
    let (mut last, mut this, mut rest) = ((0, 1), (1_u128, 0_u128), number);
    loop {
        let whole = rest.floor();
        let next =
            |this: u128, last: u128| (whole as u128).saturating_mul(this).saturating_add(last);
        (last, this) = (this, (next(this.0, last.0), next(this.1, last.1)));
        rest = (rest - whole).recip();
        let error = (this.0 as f64 / this.1 as f64 - number).abs();
        if error <= tolerance * number.max(1.0) || this.1 > 1 << 48 || !rest.is_finite() {
            return this;
        }
    }
}

/// The greatest whole value that `objective` can have where the rows hold, if the `multipliers`
/// prove one. Also the positions of the rows that the proof uses.
pub(super) fn maximum(
    objective: &[(u32, i128)],
    rows: &[&Row],
    multipliers: &[f64],
) -> Option<(i128, Vec<usize>)> {
    TOLERANCES.into_iter().find_map(|tolerance| {
        let (sum, used) = Sum::new(objective, rows, multipliers, tolerance)?;
        Some(((-sum.least).div_floor(&sum.scale).to_i128()?, used))
    })
}

/// The positions of rows that cannot all hold, if the `multipliers` prove that.
pub(super) fn contradiction(rows: &[&Row], multipliers: &[f64]) -> Option<Vec<usize>> {
    TOLERANCES.into_iter().find_map(|tolerance| {
        let (sum, used) = Sum::new(&[], rows, multipliers, tolerance)?;
        sum.least.is_positive().then_some(used)
    })
}

/// Proves `scale · objective <= -least`.
struct Sum {
    scale: BigInt,
    least: BigInt,
}

impl Sum {
    fn new(
        objective: &[(u32, i128)],
        rows: &[&Row],
        multipliers: &[f64],
        tolerance: f64,
    ) -> Option<(Self, Vec<usize>)> {
        let sizes = multipliers
            .iter()
            .map(|it| it.abs())
            .enumerate()
            .filter(|it| it.1.is_finite() && it.1 > 0.0);
        let fractions = sizes.map(|(at, size)| (at, fraction(size, tolerance)));
        let fractions: Vec<_> = fractions.filter(|(_, (above, _))| *above > 0).collect();
        let mut scale = BigInt::from(1);
        for (_, (_, below)) in &fractions {
            // So many unrelated denominators mean that the rounding has failed.
            scale = Some(scale.lcm(&BigInt::from(*below))).filter(|scale| scale.bits() < 512)?;
        }
        let mut coefficients: BTreeMap<_, _> =
            objective.iter().map(|&(at, it)| (at, &scale * it)).collect();
        let mut least = BigInt::ZERO;
        for &(at, (above, below)) in &fractions {
            let factor = &scale / below * above;
            least += &factor * rows[at].least;
            for &(count, coefficient) in &rows[at].terms {
                *coefficients.entry(count).or_default() += &factor * coefficient;
            }
        }
        let is_proof = !coefficients.values().any(Signed::is_positive);
        is_proof.then(|| (Self { scale, least }, fractions.into_iter().map(|it| it.0).collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_multipliers_that_add_up_to_a_contradiction_are_accepted() {
        let rows = [
            Row { terms: vec![(0, 3), (1, -3)], least: 1 },
            Row { terms: vec![(0, -1), (1, 1)], least: 0 },
        ];
        let rows: Vec<_> = rows.iter().collect();
        assert_eq!(contradiction(&rows, &[0.333_333_333_31, 1.0]), Some(vec![0, 1]));
        assert_eq!(contradiction(&rows, &[0.34, 1.0]), None);
        assert_eq!(contradiction(&rows, &[0.0, 0.0]), None);
        assert_eq!(contradiction(&rows, &[f64::NAN, 1e300]), None);
    }

    #[test]
    fn a_maximum_is_rounded_down() {
        let row = Row { terms: vec![(0, -2)], least: -7 };
        assert_eq!(maximum(&[(0, 1)], &[&row], &[0.5]), Some((3, vec![0])));
        assert_eq!(maximum(&[(0, 1)], &[&row], &[0.4]), None);
    }
}
