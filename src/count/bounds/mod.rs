//! Proved bounds on the counts that no exact method reaches.

mod crossing;
mod lower;
mod permanent;
mod returns;
mod window;

use num_bigint::BigUint;

pub(super) use permanent::{node_factor, source_factor};

use super::condensed::Condensed;
use super::method::{Method, Provenance};
use super::steps::Steps;
use super::walks::Walks;
use super::weight::{Interval, Weight, WideFloat};
use super::{Count, log10};
use crate::budget::{Budget, affordable};
use crate::graph::{Graph, Node};
use crate::limits::Stop;
use permanent::NodeCopies;

/// A bound on a count, from one side.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bound {
    pub log10: f64,
    pub method: Method,
}

/// The best bounds that are known on one count.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bounds {
    pub lower: Bound,
    pub upper: Bound,
}

impl Bounds {
    /// From 0 to infinity, which holds of any graph.
    pub const NONE: Self = Self {
        lower: Bound { log10: f64::NEG_INFINITY, method: Method::GraphSize },
        upper: Bound { log10: f64::INFINITY, method: Method::GraphSize },
    };

    /// An exact count, as it bounds the counts of other criteria.
    pub fn exactly(count: &BigUint) -> Self {
        let bound = Bound { log10: log10(count), method: Method::Subsumption };
        Self { lower: bound, upper: bound }
    }

    /// Takes a lower bound, if it is better.
    pub fn raise(&mut self, log10: f64, method: Method) {
        if log10 > self.lower.log10 {
            self.lower = Bound { log10, method };
        }
    }

    /// Takes an upper bound, if it is better.
    pub fn cap(&mut self, log10: f64, method: Method) {
        if log10 < self.upper.log10 {
            self.upper = Bound { log10, method };
        }
    }

    /// Takes the better bound on each side.
    pub fn meet(&mut self, other: Self) {
        self.raise(other.lower.log10, other.lower.method);
        self.cap(other.upper.log10, other.upper.method);
    }

    pub fn narrow(&mut self, interval: Interval, method: Method) {
        self.raise(interval.lower.log10(), method);
        self.cap(interval.upper.log10(), method);
    }

    pub fn count(&self) -> Count {
        Count::between(self.lower.log10, self.upper.log10)
    }

    pub fn provenance(&self) -> Provenance {
        Provenance::Bounds { lower: self.lower.method, upper: self.upper.method }
    }
}

/// Bounds on the paths for one k, and for k = 1 on the laps.
#[derive(Clone, Copy, Debug)]
pub(super) struct PathAndLapBounds {
    pub paths: Bounds,
    pub laps: Bounds,
}

impl PathAndLapBounds {
    pub const NONE: Self = Self { paths: Bounds::NONE, laps: Bounds::NONE };

    /// Narrows by crossing each component as well as the budget allows.
    pub fn by_components(
        &mut self,
        condensed: &Condensed<'_>,
        k: u32,
        budget: &mut Budget<'_>,
    ) -> Result<(), Stop> {
        let (totals, method) = crossing::by_components(condensed, k, budget)?;
        self.paths.narrow(totals.paths, method);
        self.laps.narrow(totals.laps, method);
        Ok(())
    }

    /// Raises the lower bounds by a sliding window, if the budget allows one.
    pub fn by_window(
        &mut self,
        steps: Steps<'_>,
        k: u32,
        budget: &mut Budget<'_>,
    ) -> Result<(), Stop> {
        if budget.left() / window::LEAST_WORK_PER_ARC > steps.graph.arc_count() as u64
            && let Some(totals) = affordable(window::by_window(steps, k, budget))?
        {
            self.paths.raise(totals.paths.log10(), Method::SlidingWindow);
            self.laps.raise(totals.laps.log10(), Method::SlidingWindow);
        }
        Ok(())
    }
}

/// Bounds on the loop-free paths and on those with k visits.
pub(super) struct ByVisits {
    pub loop_free: Bounds,
    pub k_visits: Bounds,
}

impl ByVisits {
    pub const NONE: Self = Self { loop_free: Bounds::NONE, k_visits: Bounds::NONE };
}

/// Lower bounds from a depth-first order, on as much of the graph as the budget allows.
pub(super) fn by_order(steps: Steps<'_>, k: u32, budget: &Budget<'_>) -> Result<ByVisits, Stop> {
    let nodes = steps.graph.node_count() as u64;
    let arcs = steps.graph.arc_count() as u64;
    let most = budget.left() / (500 + 40 * arcs / nodes);
    let order = lower::depth_first(steps.graph, &mut lower::Nearest, most as usize, budget.limits)?;
    let rounds = (budget.left() / 30 / (arcs + 100)).max(2).min(k.into()) as u32;
    let rounds = lower::by_rounds(steps, &order, rounds, budget.limits)?;
    let mut found = ByVisits::NONE;
    found.loop_free.raise(rounds[0].log10(), Method::AcyclicSubgraph);
    found.k_visits.raise(rounds[rounds.len() - 1].log10(), Method::AcyclicSubgraph);
    Ok(found)
}

/// Raises a lower bound by the paths of at most `length` steps that only move forwards, in the
/// breadth-first order and in a depth-first one.
pub(super) fn by_short_paths(
    steps: Steps<'_>,
    length: u64,
    bounds: &mut Bounds,
    budget: &mut Budget<'_>,
) -> Result<(), Stop> {
    let graph = steps.graph;
    // Short paths gain nothing from a long search, which on a large graph is slow.
    let deep = lower::depth_first(graph, &mut lower::Nearest, 1 << 18, budget.limits)?;
    for (order, divisor) in [(graph.nodes().collect(), 2), (deep, 1)] {
        let mut positions: Vec<Node> = vec![Node::MAX; graph.node_count()];
        order
            .iter()
            .zip(0..)
            .for_each(|(&node, position): (&Node, _)| positions[node as usize] = position);
        let mut offsets = vec![0];
        let mut targets = Vec::new();
        let mut weights = Vec::new();
        for node in graph.nodes() {
            steps.each(node, |next, ways| {
                if positions[next as usize] > positions[node as usize] {
                    targets.push(next);
                    weights.extend(steps.weights.map(|_| ways));
                }
            });
            offsets.push(targets.len());
        }
        let forwards = Steps {
            graph: &Graph::new(offsets, targets),
            weights: steps.weights.map(|_| &weights[..]),
        };
        let mut walks = Walks::from_start(&WideFloat::ONE);
        affordable(budget.lend(budget.left() / divisor, |b| walks.extend(forwards, length, b)))?;
        bounds.raise(walks.total.log10(), Method::AcyclicSubgraph);
    }
    Ok(())
}

/// Caps the paths of the full graph by the permanent, from the degrees in its quotient.
pub(super) fn by_orbits(steps: Steps<'_>, sizes: &[BigUint], k: u32, bounds: &mut Bounds) {
    let factor = |(node, size)| {
        // An arc within an orbit may be a self-loop or not, so it counts as both.
        let mut degree = 0;
        let mut looped = false;
        steps.each(node, |next, ways| (degree, looped) = (degree + ways, looped || next == node));
        10f64.powf(log10(size))
            * NodeCopies { k, degree: degree + u64::from(looped), looped }.permanent()
    };
    let product: f64 = steps.graph.nodes().zip(sizes).map(factor).sum();
    bounds
        .cap(product + log10(&sizes.iter().sum()) + 2.0 * f64::from(k).log10(), Method::Permanent);
}

/// `log10(10^left + 10^right)`, or a little more where the exponents are too large to tell.
pub(super) fn log_sum(left: f64, right: f64) -> f64 {
    if left.max(right) > 1e15 {
        return left.max(right) + 1.0;
    }
    let mut sum = WideFloat::from_log10(left);
    sum.add(&WideFloat::from_log10(right));
    sum.log10()
}
