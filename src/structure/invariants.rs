//! Sums of tokens that linear invariants express by other places.
//!
//! The rows of the incidence matrix go through Gaussian elimination, group after group. A sum whose row
//! is a combination of earlier rows changes as that combination of places does, in every step.

use hashbrown::HashMap;
use num_integer::Integer;

use super::Incidence;

/// The entries that may be added up, since an invariant that is missed costs only bits.
const BUDGET: usize = 200_000;

/// Places or transitions with their coefficients, in order, none of which is 0.
type Combination = Vec<(u32, i64)>;

/// What each transition adds to a weighted sum of `places`, plus `own` times the sum that is asked about.
#[derive(Clone, Default)]
struct Row {
    changes: Combination,
    places: Combination,
    own: i64,
}

/// `a·left + b·right`, unless that overflows.
fn combined(
    (a, left): (i64, &[(u32, i64)]),
    (b, right): (i64, &[(u32, i64)]),
) -> Option<Combination> {
    let scaled = |factor: i64| move |&(at, it): &(u32, i64)| Some((at, it.checked_mul(factor)?));
    let terms = left.iter().map(scaled(a)).chain(right.iter().map(scaled(b)));
    let mut terms: Combination = terms.collect::<Option<_>>()?;
    terms.sort_by_key(|term| term.0);
    let sum = |like: &[(u32, i64)]| {
        let sum = like.iter().try_fold(0_i64, |sum, term| sum.checked_add(term.1));
        Some((like[0].0, sum.filter(|&sum| sum != i64::MIN)?))
    };
    let sums = terms.chunk_by(|a, b| a.0 == b.0).map(sum);
    sums.filter(|sum| sum.is_none_or(|it| it.1 != 0)).collect()
}

/// The places whose tokens are known, in echelon form.
pub(crate) struct Basis<'a> {
    incidence: &'a Incidence,
    /// By the first transition that changes the row.
    rows: HashMap<u32, Row>,
    budget: usize,
}

impl<'a> Basis<'a> {
    pub fn new(incidence: &'a Incidence) -> Self {
        Self { incidence, rows: HashMap::new(), budget: BUDGET }
    }

    /// Makes a place's tokens known.
    pub fn add(&mut self, place: u32) {
        if self.budget == 0 || self.incidence.is_reset(place) {
            return;
        }
        let changes = self.incidence.of_place(place).to_vec();
        if let Some(row) = self.reduced(Row { changes, places: vec![(place, 1)], own: 0 })
            && let Some(&(first, _)) = row.changes.first()
        {
            self.rows.insert(first, row);
        }
    }

    /// Whole weights for known places, whose sum differs from this one by a constant.
    pub fn express(&mut self, sum: &[(u32, i64)]) -> Option<Combination> {
        let mut changes = Vec::new();
        for &(place, weight) in sum {
            self.budget = self.budget.saturating_sub(changes.len());
            if self.budget == 0 || self.incidence.is_reset(place) {
                return None;
            }
            changes = combined((1, &changes), (weight, self.incidence.of_place(place)))?;
        }
        let Row { changes, places, own } =
            self.reduced(Row { changes, places: Vec::new(), own: 1 })?;
        (changes.is_empty() && own.abs() == 1).then(|| combined((-own, &places), (0, &[])))?
    }

    fn reduced(&mut self, mut row: Row) -> Option<Row> {
        while let Some(&(first, change)) = row.changes.first()
            && let Some(pivot) = self.rows.get(&first)
        {
            let work = [&row.changes, &row.places, &pivot.changes, &pivot.places].map(Vec::len);
            self.budget = self.budget.saturating_sub(work.iter().sum());
            if self.budget == 0 {
                return None;
            }
            let (a, b) = (pivot.changes[0].1, change.checked_neg()?);
            row.changes = combined((a, &row.changes), (b, &pivot.changes))?;
            row.places = combined((a, &row.places), (b, &pivot.places))?;
            row.own = row.own.checked_mul(a).filter(|&own| own != i64::MIN)?;
            let terms = row.changes.iter().chain(&row.places);
            let divisor = terms.fold(row.own, |divisor, term| divisor.gcd(&term.1)).abs().max(1);
            row.changes.iter_mut().chain(&mut row.places).for_each(|term| term.1 /= divisor);
            row.own /= divisor;
        }
        Some(row)
    }
}
