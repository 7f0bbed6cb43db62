//! Proved bounds on the counts that no exact method reaches.

mod crossing;
mod lower;
mod permanent;
mod returns;
mod window;

use num_bigint::BigUint;

pub(super) use permanent::{node_factor, source_factor};

use super::budget::{Budget, affordable};
use super::condensed::Condensed;
use super::steps::Steps;
use super::walks::Walks;
use super::weight::{Interval, Weight, Wide};
use super::{Count, log10};
use crate::graph::{Graph, Node};
use crate::limits::Stop;
use permanent::Rows;

/// Two bounds, as decimal logarithms, each with the name of the method that gave it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bounds {
    pub lower: (f64, &'static str),
    pub upper: (f64, &'static str),
}

impl Bounds {
    pub const NONE: Self = Self { lower: (f64::NEG_INFINITY, ""), upper: (f64::INFINITY, "") };

    pub fn exactly(count: &BigUint) -> Self {
        let bound = (log10(count), "subsumption");
        Self { lower: bound, upper: bound }
    }

    pub fn raise(&mut self, log10: f64, method: &'static str) {
        if log10 > self.lower.0 {
            self.lower = (log10, method);
        }
    }

    pub fn cap(&mut self, log10: f64, method: &'static str) {
        if log10 < self.upper.0 {
            self.upper = (log10, method);
        }
    }

    pub fn meet(&mut self, other: Self) {
        self.raise(other.lower.0, other.lower.1);
        self.cap(other.upper.0, other.upper.1);
    }

    pub fn narrow(&mut self, interval: Interval, method: &'static str) {
        self.raise(interval.lower.log10(), method);
        self.cap(interval.upper.log10(), method);
    }

    pub fn count(&self) -> Count {
        Count::between(self.lower.0, self.upper.0)
    }

    pub fn method(&self) -> String {
        match (self.lower.1, self.upper.1) {
            (lower, upper) if lower == upper => lower.to_owned(),
            (lower, upper) => format!("{lower} below, {upper} above"),
        }
    }
}

/// Bounds on the paths for one k, and for k = 1 on the laps.
#[derive(Clone, Copy, Debug)]
pub(super) struct Enclosure {
    pub paths: Bounds,
    pub laps: Bounds,
}

const ACYCLIC: &str = "acyclic subgraph";

impl Enclosure {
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
            self.paths.raise(totals.paths.log10(), "sliding window");
            self.laps.raise(totals.laps.log10(), "sliding window");
        }
        Ok(())
    }
}

/// Raises the lower bounds for 1 and for `k` visits, on as much of the graph as the budget allows.
pub(super) fn by_order(
    steps: Steps<'_>,
    k: u32,
    [once, often]: [&mut Bounds; 2],
    budget: &Budget<'_>,
) -> Result<(), Stop> {
    let (nodes, arcs) = (steps.graph.node_count() as u64, steps.graph.arc_count() as u64);
    let most = budget.left() / (500 + 40 * arcs / nodes);
    let order = lower::depth_first(steps.graph, &mut lower::Nearest, most as usize, budget.limits)?;
    let rounds = (budget.left() / 30 / (arcs + 100)).max(2).min(k.into()) as u32;
    let rounds = lower::by_rounds(steps, &order, rounds, budget.limits)?;
    once.raise(rounds[0].log10(), ACYCLIC);
    often.raise(rounds[rounds.len() - 1].log10(), ACYCLIC);
    Ok(())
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
    for (order, share) in [(graph.nodes().collect(), 2), (deep, 1)] {
        let mut places: Vec<Node> = vec![Node::MAX; graph.node_count()];
        order.iter().zip(0..).for_each(|(&node, place): (&Node, _)| places[node as usize] = place);
        let (mut offsets, mut targets, mut weights) = (vec![0], Vec::new(), Vec::new());
        for node in graph.nodes() {
            steps.each(node, |next, ways| {
                if places[next as usize] > places[node as usize] {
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
        let mut walks = Walks::from_start(&Wide::ONE);
        affordable(budget.lend(budget.left() / share, |b| walks.extend(forwards, length, b)))?;
        bounds.raise(walks.total.log10(), ACYCLIC);
    }
    Ok(())
}

/// Caps the paths of the full graph by the permanent, from the degrees in its quotient.
pub(super) fn by_orbits(steps: Steps<'_>, sizes: &[BigUint], k: u32, bounds: &mut Bounds) {
    let factor = |(node, size)| {
        // An arc within an orbit may be a self-loop or not, so it counts as both.
        let (mut degree, mut looped) = (0, false);
        steps.each(node, |next, ways| (degree, looped) = (degree + ways, looped || next == node));
        10f64.powf(log10(size)) * Rows { k, degree: degree + u64::from(looped), looped }.permanent()
    };
    let product: f64 = steps.graph.nodes().zip(sizes).map(factor).sum();
    bounds.cap(product + log10(&sizes.iter().sum()) + 2.0 * f64::from(k).log10(), "permanent");
}

/// The logarithm of the sum of two numbers that are given by theirs.
pub(super) fn log_sum(left: f64, right: f64) -> f64 {
    if left.max(right) > 1e15 {
        return left.max(right) + 1.0;
    }
    let mut sum = Wide::from_log10(left);
    sum.add(&Wide::from_log10(right));
    sum.log10()
}
