//! The closed form for a graph in which one marking lies on every cycle.
//!
//! Between two visits to such a feedback vertex no marking repeats. So a path that starts there
//! holds each marking at most k times exactly when it makes fewer than k laps before a last,
//! loop-free stretch. With L loop-free paths and C laps, that is L (1 + C + … + C^(k-1)) paths.

use std::mem::take;

use hashbrown::HashSet;
use rayon::prelude::*;

use super::condensed::{Scc, Totals};
use super::steps::Steps;
use super::weight::{Weight, geometric};
use crate::budget::{Budget, Halt};
use crate::graph::{Components, Graph, Node};
use crate::limits::{Limits, Stop};

/// Whether every arc leads to a higher node or to node 0. This is so wherever all paths to a
/// marking are equally long, and it spares the search for components.
pub(super) fn is_graded(graph: &Graph) -> bool {
    let upwards = |node| graph.successors(node).iter().all(|&next| next > node || next == 0);
    graph.nodes().into_par_iter().all(upwards)
}

/// The nodes in topological order, if node 0 lies on every cycle.
pub(super) fn order(graph: &Graph, opened: &Components) -> Option<Vec<Node>> {
    let loops = |node| node != 0 && graph.successors(node).contains(&node);
    (opened.count() == graph.node_count() && !graph.nodes().into_par_iter().any(loops)).then(|| {
        let mut order = vec![0; graph.node_count()];
        graph.nodes().for_each(|node| order[opened.of(node) as usize] = node);
        order
    })
}

/// Whether node 0 lies on every cycle.
pub(crate) fn applies(graph: &Graph, limits: &Limits) -> Result<bool, Stop> {
    Ok(is_graded(graph) || order(graph, &Components::opened(graph, limits)?).is_some())
}

/// The most steps of a path that holds each node at most `k` times, given the same order as [`laps`].
pub(super) fn longest(graph: &Graph, order: &[Node], k: u32) -> u64 {
    let mut steps = vec![0u32; order.len()];
    let mut last = 0;
    for &node in order {
        let here = if node == 0 { 0 } else { steps[node as usize] };
        last = last.max(here);
        for &next in graph.successors(node) {
            steps[next as usize] = steps[next as usize].max(here + 1);
        }
    }
    // A simple path may be a whole lap.
    let lap = u64::from(steps[0]);
    (u64::from(k - 1) * lap + u64::from(last)).max(lap)
}

/// The loop-free paths and the laps, given an order in which only the arcs to node 0 lead back.
///
/// A node's weight is dropped once it is passed on, so only those of one cut are alive. With plain
/// numbers this is a linear pass and costs no budget: only [`Weight::surplus`] is charged.
pub(super) fn laps<W: Weight>(
    steps: Steps<'_>,
    order: &[Node],
    one: &W,
    budget: &mut Budget<'_>,
) -> Result<Totals<W>, Halt> {
    budget.limits.reserve((size_of::<W>() * order.len()) as u64)?;
    let mut ends: Vec<W> = order.par_iter().map(|_| W::default()).collect();
    ends[0] = one.clone();
    let mut paths = W::default();
    let mut linear = Budget::unlimited(budget.limits);
    for &node in order {
        let mut here = take(&mut ends[node as usize]);
        let additions = 1 + steps.graph.arcs(node).len() as u64;
        budget.spend(here.surplus() * additions)?;
        linear.spend(here.cost() * additions)?;
        paths.add(&here);
        here.step();
        steps.each(node, |next, ways| ends[next as usize].add_scaled(&here, ways));
    }
    Ok(Totals { paths, laps: take(&mut ends[0]) })
}

/// The paths that end at each member, given the `inflow` that enters at each. `None` unless every
/// member with inflow lies on all the cycles of the component.
pub(super) fn cross<W: Weight>(
    scc: &Scc<'_>,
    inflow: &[W],
    one: &W,
    budget: &mut Budget<'_>,
) -> Result<Option<Vec<W>>, Halt> {
    let mut sums = Vec::new();
    for (entry, weight) in inflow.iter().enumerate().filter(|(_, weight)| !weight.is_zero()) {
        budget.spend(50 + scc.len() as u64 / 8)?;
        let order = scc.postorder(entry, |member, back| match back {
            None => budget.spend(15 * scc.degree(member)).map(|()| true),
            Some(target) => Ok(target == entry),
        })?;
        let Some(order) = order else { return Ok(None) };
        let mut ends = vec![W::default(); scc.len()];
        ends[entry] = one.clone();
        let mut laps = W::default();
        for &member in order.iter().rev() {
            let here = ends[member].clone().stepped();
            budget.spend((10 + here.cost()) * scc.degree(member))?;
            scc.each_inside(member, |next| {
                if next == entry { laps.add(&here) } else { ends[next].add(&here) }
            });
        }
        let before = weight.times(&geometric(&laps, scc.k, one, budget)?);
        sums.resize(scc.len(), W::default());
        for (sum, last) in sums.iter_mut().zip(ends) {
            budget.spend(before.product_cost(&last))?;
            sum.add_product(&before, &last);
        }
    }
    Ok(Some(sums))
}

/// Whether a few short walks find two cycles that share no member. Then none lies on every cycle.
pub(super) fn has_disjoint_cycles(scc: &Scc<'_>) -> bool {
    // Walks by the lowest successors that are not in `avoided`, until a member repeats.
    let cycle = |mut member: usize, avoided: &HashSet<usize>| {
        let mut walk = Vec::new();
        let mut seen = HashSet::new();
        while seen.insert(member) {
            walk.push(member);
            let mut lowest = None::<usize>;
            scc.each_inside(member, |next| {
                if !avoided.contains(&next) && lowest.is_none_or(|lowest| next < lowest) {
                    lowest = Some(next);
                }
            });
            member = lowest.filter(|_| walk.len() < 1 << 12)?;
        }
        Some(walk.into_iter().skip_while(|&each| each != member).collect::<HashSet<_>>())
    };
    let mut starts = (1..16).map(|sixteenth| scc.len() * sixteenth / 16);
    let first = starts.find_map(|start| cycle(start, &HashSet::new()));
    first.is_some_and(|first| starts.any(|start| cycle(start, &first).is_some()))
}
