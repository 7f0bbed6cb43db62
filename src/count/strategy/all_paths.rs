//! `all-paths` under a bound on the length: first in floating point, so that a run that is stopped
//! has bounds, and then exactly.

use super::Counting;
use crate::budget::{Budget, affordable};
use crate::count::method::Method;
use crate::count::parallel_walks::ParallelWalks;
use crate::count::walks::by_squaring;
use crate::count::weight::{Exact, Natural, WideFloat};
use crate::limits::Stop;

/// The matrix of a graph is squared if it has at most so many nodes, and paths may have more than
/// so many steps for each.
const SQUARING_NODES: usize = 100;
const SQUARING_STEPS_PER_NODE: u64 = 64;
/// Each squaring of floats doubles their relative error, and longer paths overflow the exponent.
const MAX_FLOAT_LENGTH: u64 = 1 << 30;
/// A count of more digits than this is not found exactly by squaring.
const MAX_SQUARING_DIGITS: f64 = 1e6;
/// On a graph with cycles, no more steps than this are taken one by one.
const MAX_STEPS: u64 = 1 << 20;
/// Up to this many digits, the exact count is as quick as the one in floating point.
const SHORT_DIGITS: f64 = 60.0;

impl Counting<'_> {
    pub(super) fn count_all_paths(&mut self, length: u64) -> Result<(), Stop> {
        let nodes = self.steps.graph.node_count();
        if nodes <= SQUARING_NODES && length > SQUARING_STEPS_PER_NODE * nodes as u64 {
            self.by_matrix_power(length)
        } else if length <= MAX_STEPS || !self.is_cyclic()? {
            self.by_walks(length)
        } else {
            Ok(())
        }
    }

    fn by_matrix_power(&mut self, length: u64) -> Result<(), Stop> {
        let mut unlimited = Budget::unlimited(self.limits);
        let rough =
            by_squaring(self.steps, length.min(MAX_FLOAT_LENGTH), &WideFloat::ONE, &mut unlimited);
        let digits = affordable(rough)?.unwrap_or_default().log10();
        self.found.all.bounds.raise(digits, Method::MatrixPower);
        if length <= MAX_FLOAT_LENGTH {
            self.found.all.bounds.cap(digits, Method::MatrixPower);
        }
        if digits < MAX_SQUARING_DIGITS {
            let exact = by_squaring(self.steps, length, &Natural::ONE, &mut self.digits_budget());
            if let Some(paths) = affordable(exact)? {
                self.found.all.settle(paths.total(), &[Method::MatrixPower]);
            }
        }
        Ok(())
    }

    fn by_walks(&mut self, length: u64) -> Result<(), Stop> {
        let walks = ParallelWalks::new(self.steps, self.limits)?;
        if self.found.all.bounds.upper.log10 > SHORT_DIGITS {
            walks.enclose(length, &mut self.found.all.bounds)?;
        }
        if let Some(paths) = affordable(walks.count(length))? {
            self.found.all.settle(paths, &[Method::Walks]);
        }
        Ok(())
    }
}
