//! What a set of paths weighs: their number, their number by length, or bounds on their number.
//!
//! Each method is written once over [`Weight`], and so serves all three.

mod interval;
mod natural;
mod series;

use num_bigint::BigUint;

pub(super) use interval::{Interval, WideFloat};
pub(super) use natural::Natural;
pub(super) use series::Series;

use crate::budget::{Budget, Halt};

/// A commutative semiring, whose default is zero. A sum is a union of sets of paths, and a product
/// their concatenation. The weight of a path of no steps is passed around as `one`.
pub(super) trait Weight: Clone + Default + Send + Sync {
    fn is_zero(&self) -> bool;

    /// `self += factor · other`
    fn add_scaled(&mut self, other: &Self, factor: u64);

    /// `self += left · right`
    fn add_product(&mut self, left: &Self, right: &Self);

    /// Divides by a number that divides the weight.
    fn divide(&mut self, divisor: u64);

    /// Makes every path one step longer.
    fn step(&mut self) {}

    /// The work of adding this weight to another, in the units of a [`Budget`].
    fn cost(&self) -> u64;

    /// The part of [`cost`](Self::cost) that is charged even in a linear pass: 0 for a single number,
    /// and all terms but the first for a [`Series`].
    fn surplus(&self) -> u64 {
        0
    }

    #[inline]
    fn add(&mut self, other: &Self) {
        self.add_scaled(other, 1);
    }

    fn stepped(mut self) -> Self {
        self.step();
        self
    }

    fn scaled(&self, factor: u64) -> Self {
        let mut scaled = Self::default();
        scaled.add_scaled(self, factor);
        scaled
    }

    fn times(&self, other: &Self) -> Self {
        let mut product = Self::default();
        product.add_product(self, other);
        product
    }

    /// The work of multiplying by `other`.
    fn product_cost(&self, other: &Self) -> u64 {
        let (left, right) = (self.cost(), other.cost());
        left + right + left.saturating_mul(right) / 16
    }
}

/// A weight that is not rounded.
pub(super) trait Exact: Weight {
    /// The number of paths.
    fn total(&self) -> BigUint;
}

/// `1 + ratio + … + ratio^(terms - 1)`, by doubling.
pub(super) fn geometric<W: Weight>(
    ratio: &W,
    terms: u32,
    one: &W,
    budget: &mut Budget<'_>,
) -> Result<W, Halt> {
    // `sum` has as many terms as the bits read so far say, and `power` is the next term.
    let mut sum = one.clone();
    let mut power = ratio.clone();
    for bit in (0..terms.ilog2()).rev() {
        budget.spend(power.product_cost(&power).saturating_mul(2))?;
        sum.add(&sum.times(&power));
        power = power.times(&power);
        if terms >> bit & 1 == 1 {
            sum.add(&power);
            power = power.times(ratio);
        }
    }
    Ok(sum)
}
