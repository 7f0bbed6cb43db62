//! All paths of a bounded length, where no visit is limited.

use std::mem::take;

use rayon::prelude::*;

use super::steps::Steps;
use super::weight::Weight;
use crate::budget::{Budget, Halt};
use crate::graph::Node;

/// Paths grown a step at a time. Only the markings at which some path ends hold a weight.
pub(super) struct Walks<W> {
    ends: Vec<(Node, W)>,
    /// The paths of every length so far. Those given to [`new`](Self::new) are not in it.
    pub total: W,
}

impl<W: Weight> Walks<W> {
    pub fn new(ends: Vec<(Node, W)>) -> Self {
        Self { ends, total: W::default() }
    }

    /// Starts at node 0, and counts the path of no steps too.
    pub fn from_start(one: &W) -> Self {
        Self { ends: vec![(0, one.clone())], total: one.clone() }
    }

    /// Adds the paths that are up to `length` steps longer. If the budget runs out, `total` holds
    /// some of them.
    pub fn extend(
        &mut self,
        steps: Steps<'_>,
        length: u64,
        budget: &mut Budget<'_>,
    ) -> Result<(), Halt> {
        budget.limits.reserve((2 * size_of::<W>() * steps.graph.node_count()) as u64)?;
        let mut sums = vec![W::default(); steps.graph.node_count()];
        let mut reached = Vec::new();
        for _ in 0..length {
            for (node, weight) in self.ends.drain(..) {
                budget.spend(8 + (3 + weight.cost()) * steps.graph.arcs(node).len() as u64)?;
                steps.each(node, |next, ways| {
                    let sum = &mut sums[next as usize];
                    reached.extend(sum.is_zero().then_some(next));
                    sum.add_scaled(&weight, ways);
                });
            }
            if reached.is_empty() {
                break;
            }
            self.ends.extend(reached.drain(..).map(|node| (node, take(&mut sums[node as usize]))));
            self.ends.iter().for_each(|(_, weight)| self.total.add(weight));
        }
        Ok(())
    }
}

/// The paths of at most `length` steps, by squaring the matrix of a small graph.
pub(super) fn by_squaring<W: Weight>(
    steps: Steps<'_>,
    length: u64,
    one: &W,
    budget: &mut Budget<'_>,
) -> Result<W, Halt> {
    // An extra node, which every node leads to, keeps the paths that have ended.
    let size = steps.graph.node_count() + 1;
    let mut matrix = vec![vec![W::default(); size]; size];
    matrix.iter_mut().for_each(|row| row[size - 1] = one.clone());
    for node in steps.graph.nodes() {
        steps.each(node, |next, ways| matrix[node as usize][next as usize].add_scaled(one, ways));
    }
    let times = |row: &[W], matrix: &[Vec<W>]| {
        let mut product = vec![W::default(); size];
        for (factor, terms) in row.iter().zip(matrix).filter(|(factor, _)| !factor.is_zero()) {
            product.iter_mut().zip(terms).for_each(|(sum, term)| sum.add_product(factor, term));
        }
        product
    };
    let mut row = matrix[0].clone();
    let mut left = length;
    while left > 0 {
        let entries = matrix.iter().flatten().filter(|entry| !entry.is_zero());
        let work = entries.map(|entry| entry.product_cost(entry)).fold(0, u64::saturating_add);
        budget.spend(work.saturating_mul(size as u64))?;
        if left & 1 == 1 {
            row = times(&row, &matrix);
        }
        left >>= 1;
        if left > 0 {
            matrix = matrix.par_iter().map(|row| times(row, &matrix)).collect();
        }
    }
    Ok(take(&mut row[size - 1]))
}
