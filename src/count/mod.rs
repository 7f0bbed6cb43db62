//! The coverage criteria, and the methods that count paths.
//!
//! A path is a sequence of markings from the initial one: parallel arcs make one path, and every
//! prefix counts. A *lap* is a path that returns to the initial marking and repeats no other.
//!
//! Each count is exact, or lies between two proved bounds. The work spent is counted in a
//! [`budget`](crate::budget), never timed. `docs/internals.md` says why each method is right.

mod answers;
mod automorphisms;
mod bounds;
mod condensed;
mod criterion;
mod estimate;
mod feedback;
mod figure;
mod findings;
mod flow;
mod frontier;
mod horizon;
mod memo;
mod method;
mod parallel_walks;
mod race;
mod sequences;
mod steps;
mod strategy;
#[cfg(test)]
mod tests;
mod walks;
mod weight;
mod without_graph;

use num_bigint::BigUint;

pub(crate) use answers::{exact_answers, partial_answers};
pub use criterion::Criterion;
pub(crate) use feedback::applies as has_few_feedback_nodes;
pub use figure::Count;
pub(crate) use figure::{log10, scientific};
use method::Provenance;
pub(crate) use sequences::{count_walks, count_words};
pub(crate) use without_graph::{PathFacts, WalkCounts, paths_without_graph};

use crate::graph::Graph;
use crate::limits::{Limits, Stop};
use findings::Findings;
use steps::Steps;

/// How paths are counted.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PathOptions {
    /// How often a marking may occur on a path of `all-paths-k-markings`: at least 1.
    pub k: u32,
    /// The most steps of a sequence, for the criteria of sequences: from 1 to 1,000.
    pub length: u32,
    /// Counts only what a test of at most this many steps can cover.
    pub max_length: Option<u64>,
    /// The budget of work, as a multiple of the default. At 0 only linear passes are made.
    pub effort: u64,
    /// Spends the budget on bounds, and none on the search for an exact count.
    pub bounds_only: bool,
    /// The seed of a sampled lower bound for each count that is not exact.
    pub estimate: Option<u64>,
}

impl Default for PathOptions {
    fn default() -> Self {
        Self { k: 2, length: 2, max_length: None, effort: 1, bounds_only: false, estimate: None }
    }
}

/// The answer for one criterion.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Answer {
    pub criterion: Criterion,
    pub count: Count,
    /// The methods that gave a count of paths, or its two bounds. `None` for any other.
    pub method: Option<Provenance>,
    pub obstacle: Option<Obstacle>,
    pub estimate: Option<Estimate>,
}

/// The strongly connected component that kept a count from being exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Obstacle {
    /// The number of its markings.
    pub markings: u64,
    /// The breadth-first number of its first marking.
    pub first_marking: u64,
    /// Whether a higher effort may give the exact count.
    pub more_effort_may_help: bool,
}

/// A sampled lower bound, which is not proved.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The count is at least 10 to this power.
    pub lower_log10: f64,
    /// The least probability, over the seeds, that the bound holds.
    pub confidence: f64,
}

/// An answer for each path criterion that was wanted, in the order of [`Criterion::ALL`].
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PathCounts {
    pub counts: Vec<Answer>,
    /// The limit that cut the work short. The counts still hold, but may be looser.
    pub stopped: Option<Stop>,
}

impl PathCounts {
    pub fn get(&self, criterion: Criterion) -> Option<&Answer> {
        self.counts.iter().find(|each| each.criterion == criterion)
    }
}

/// An orbit quotient of an occurrence graph, from which the full graph's paths are counted.
pub(crate) struct Quotient<'a> {
    /// A node per orbit, numbered breadth-first.
    pub graph: &'a Graph,
    /// For each arc, how many distinct markings of the target orbit follow the representative.
    /// The weights of parallel arcs add up, so an arc to a marking already counted has weight 0.
    pub weights: &'a [u64],
    /// The number of markings in each orbit.
    pub orbit_sizes: &'a [BigUint],
}

/// What is known of a complete occurrence graph whose arcs were not kept. With a bound on the
/// length, it is the part of the graph within that many steps.
pub(crate) struct Size {
    pub markings: BigUint,
    pub arcs: BigUint,
    pub max_out_degree: Option<u64>,
    /// True only if the graph is known to have a cycle, as it does when no marking is dead.
    pub cyclic: bool,
}

impl Size {
    /// The decimal logarithm of a bound on the paths of at most `length` steps.
    fn walks_log10(&self, length: f64) -> f64 {
        let degree = self.max_out_degree.map_or_else(|| log10(&self.arcs), |d| (d as f64).log10());
        (length + 1.0).log10() + length * degree.max(0.0)
    }
}

/// Counts the path criteria among `wanted` on a complete occurrence graph.
pub(crate) fn count_paths(
    graph: &Graph,
    wanted: &[Criterion],
    options: &PathOptions,
    limits: &Limits,
) -> PathCounts {
    strategy::count(Steps::of(graph), None, wanted, options, limits)
}

/// Counts the path criteria among `wanted` on the full graph of which `quotient` is given.
pub(crate) fn lift_paths(
    quotient: &Quotient<'_>,
    wanted: &[Criterion],
    options: &PathOptions,
    limits: &Limits,
) -> PathCounts {
    if quotient.orbit_sizes.iter().all(|size| size.bits() == 1) {
        return count_paths(quotient.graph, wanted, options, limits);
    }
    let steps = Steps { graph: quotient.graph, weights: Some(quotient.weights) };
    strategy::count(steps, Some(quotient.orbit_sizes), wanted, options, limits)
}

/// Bounds the path criteria among `wanted` by the size of the graph alone.
pub(crate) fn bound_paths(size: &Size, wanted: &[Criterion], options: &PathOptions) -> PathCounts {
    let findings = Findings::of_size(size, options.k.max(1), options.max_length);
    PathCounts { counts: findings.answers(wanted), stopped: None }
}
