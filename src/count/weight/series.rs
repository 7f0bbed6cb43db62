//! Numbers of paths by length: polynomials cut off at the greatest length allowed.

use num_bigint::BigUint;

use super::{Exact, Natural, Weight};

/// `terms[i]` paths have `first + i` steps. Only the range in use is stored, which is one term
/// where all paths to a marking are equally long.
#[derive(Clone, Debug, Default)]
pub(in crate::count) struct Series {
    first: u64,
    max_length: u64,
    terms: Vec<Natural>,
}

impl Series {
    pub fn one(max_length: u64) -> Self {
        Self { first: 0, max_length, terms: vec![Natural::ONE] }
    }

    /// The terms for the lengths `first..first + count`, made if need be and cut off at `max_length`.
    fn range(&mut self, first: u64, count: usize, max_length: u64) -> &mut [Natural] {
        if count == 0 || first > max_length {
            return &mut [];
        }
        let count = ((max_length - first).min(count as u64 - 1) + 1) as usize;
        if self.terms.is_empty() {
            (self.first, self.max_length) = (first, max_length);
        } else if first < self.first {
            let missing = (self.first - first) as usize;
            self.terms.splice(..0, std::iter::repeat_n(Natural::default(), missing));
            self.first = first;
        }
        let start = (first - self.first) as usize;
        if self.terms.len() < start + count {
            self.terms.reserve_exact(start + count - self.terms.len());
            self.terms.resize(start + count, Natural::default());
        }
        &mut self.terms[start..start + count]
    }
}

impl Exact for Series {
    fn total(&self) -> BigUint {
        self.terms.iter().map(Natural::total).sum()
    }
}

impl Weight for Series {
    fn is_zero(&self) -> bool {
        self.terms.is_empty()
    }

    fn add_scaled(&mut self, other: &Self, factor: u64) {
        let sums = self.range(other.first, other.terms.len(), other.max_length);
        sums.iter_mut().zip(&other.terms).for_each(|(sum, term)| sum.add_scaled(term, factor));
    }

    fn add_product(&mut self, left: &Self, right: &Self) {
        for (length, factor) in (left.first..).zip(&left.terms).filter(|(_, term)| !term.is_zero())
        {
            let sums = self.range(length + right.first, right.terms.len(), right.max_length);
            sums.iter_mut().zip(&right.terms).for_each(|(sum, term)| sum.add_product(factor, term));
        }
    }

    fn divide(&mut self, divisor: u64) {
        self.terms.iter_mut().for_each(|term| term.divide(divisor));
    }

    fn step(&mut self) {
        self.first += 1;
        if self.first + self.terms.len() as u64 - 1 > self.max_length {
            self.terms.pop();
        }
    }

    fn cost(&self) -> u64 {
        20 + self.terms.iter().map(Natural::cost).sum::<u64>()
    }

    fn surplus(&self) -> u64 {
        self.terms.iter().skip(1).map(Natural::cost).sum()
    }

    fn product_cost(&self, other: &Self) -> u64 {
        self.cost().saturating_mul(other.cost()) / 6
    }
}
