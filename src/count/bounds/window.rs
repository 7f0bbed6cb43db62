//! A lower bound from the paths that never fall far behind in an order of the nodes.
//!
//! A path may roam among the last few nodes before the furthest that it has reached. The visits
//! that remain in this window fit a word, so such paths are counted exactly. To take a visit away
//! only loses paths, so the window can narrow at any time, and it does so to keep to the budget.

use std::mem::take;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::lower::{Guide, Nearest, depth_first};
use crate::budget::{Budget, Halt};
use crate::count::condensed::Totals;
use crate::count::memo::members;
use crate::count::steps::Steps;
use crate::count::weight::{Weight, WideFloat};
use crate::graph::{Graph, Node};

/// The work of one state or one move.
const UNIT: u64 = 36;
/// What it costs, for each arc, to find one order and slide the narrowest window along it.
pub(super) const LEAST_WORK_PER_ARC: u64 = 300;

/// Prefers the nodes with the most arcs to and from those entered last, which keeps windows dense.
struct Cohesive<'a> {
    neighbours: &'a Graph,
    /// For each node, its heat and the `time` when that was set. Entering a neighbour adds 1.
    heat: Vec<(f32, u32)>,
    time: u32,
    /// The fraction of heat that is left after 0, 1, 2, … steps. The last entry holds from then on.
    cooling: Vec<f32>,
    noise: f32,
    random: Pcg64Mcg,
}

impl Cohesive<'_> {
    fn heat(&self, node: Node) -> f32 {
        let (heat, then) = self.heat[node as usize];
        heat * self.cooling[((self.time - then) as usize).min(self.cooling.len() - 1)]
    }
}

impl Guide for Cohesive<'_> {
    fn score(&mut self, node: Node) -> i64 {
        let degree = self.neighbours.arcs(node).len() as f32;
        let score = (self.heat(node) + self.noise * self.random.random::<f32>()) / degree.sqrt();
        ((score * 1024.0) as i64) << 32 | i64::from(!node)
    }

    fn enter(&mut self, node: Node) {
        self.time += 1;
        for &other in self.neighbours.successors(node) {
            self.heat[other as usize] = (self.heat(other) + 1.0, self.time);
        }
    }
}

/// Tries orders with a narrow window, and spends the rest of the budget on the best.
pub(super) fn by_window(
    steps: Steps<'_>,
    k: u32,
    budget: &mut Budget<'_>,
) -> Result<Totals<WideFloat>, Halt> {
    let graph = steps.graph;
    let limits = budget.limits;
    let least = LEAST_WORK_PER_ARC * (graph.arc_count() as u64 + 1);
    budget.spend(least / 8)?;
    let both_ways = graph.pairs().flat_map(|(tail, head)| [(tail, head), (head, tail)]);
    let neighbours = Graph::from_arcs(graph.node_count(), both_ways);
    let order = |trial: u64| {
        if trial == 1 {
            return depth_first(graph, &mut Nearest, usize::MAX, limits);
        }
        let rate = [0.9, 0.97, 0.75, 1.0][trial as usize % 4];
        let mut guide = Cohesive {
            neighbours: &neighbours,
            heat: vec![(0.0, 0); graph.node_count()],
            time: 0,
            cooling: std::iter::successors(Some(1.0), |left| Some(left * rate)).take(64).collect(),
            noise: if trial < 5 { 0.0 } else { 0.5 },
            random: Pcg64Mcg::seed_from_u64(trial),
        };
        depth_first(graph, &mut guide, usize::MAX, limits)
    };
    let trials = (budget.left() / least / 4).min((budget.left() / least).isqrt()).min(64);
    let mut best = (WideFloat::ZERO, 0);
    for trial in (0..trials).filter(|_| trials > 1) {
        budget.spend(least / 2)?;
        let order = order(trial)?;
        let work = budget.left() / 3 / trials;
        let found = budget.lend(work, |budget| slide(steps, &order, k, budget))?.paths;
        best = if found > best.0 { (found, trial) } else { best };
    }
    budget.spend(least / 2)?;
    let totals = slide(steps, &order(best.1)?, k, budget)?;
    Ok(Totals { paths: totals.paths.max(best.0), ..totals })
}

/// The paths that end at the same node and have the same visits left in the window.
///
/// Lane 0 is the furthest node that they have reached, lane 1 the node before it in the order, and
/// so on.
#[derive(Clone, Copy)]
struct WindowState {
    /// The visits that remain to each lane, a few bits for each.
    remaining: u64,
    /// Where the paths end.
    lane: u8,
    paths: WideFloat,
}

impl WindowState {
    /// Paths that step to a new furthest node, which uses one of its visits.
    fn arriving(remaining: u64, paths: WideFloat) -> Self {
        Self { remaining: remaining - 1, lane: 0, paths }
    }
}

/// Sorts the states and adds up the equal ones.
fn merge(states: &mut Vec<WindowState>) {
    states.sort_by_key(|state| (state.lane, state.remaining));
    states.dedup_by(|next, kept| {
        let same = (next.lane, next.remaining) == (kept.lane, kept.remaining);
        if same {
            kept.paths.add(&next.paths);
        }
        same
    });
}

/// Slides the window along `order`. Its width follows what the budget allows for each node.
fn slide(
    steps: Steps<'_>,
    order: &[Node],
    k: u32,
    budget: &mut Budget<'_>,
) -> Result<Totals<WideFloat>, Halt> {
    let visits = u64::from(k.min(15));
    let bits = visits.ilog2() as usize + 1;
    let lanes = 63 / bits;
    let lane_mask = (1u64 << bits) - 1;
    let unvisited: u64 = (0..lanes).map(|lane| visits << (lane * bits)).sum();
    let first_lanes = |count: usize| (1u64 << (count * bits)) - 1;
    let mut positions = vec![0; order.len()];
    order.iter().enumerate().for_each(|(position, &node)| positions[node as usize] = position);
    // The arcs by position, and the last position from which a window can step to each.
    let mut offsets = vec![0];
    let mut arcs = Vec::new();
    let mut last_source = vec![0; order.len()];
    for (position, &node) in order.iter().enumerate() {
        steps.each(node, |next, ways| {
            let next = positions[next as usize];
            arcs.push((next, ways));
            if position < next + lanes {
                last_source[next] = position;
            }
        });
        offsets.push(arcs.len());
    }
    let row = |position: usize| &arcs[offsets[position]..offsets[position + 1]];
    let mut pending: Vec<Vec<WindowState>> = vec![Vec::new(); order.len()];
    // The paths that come to each position from too far behind to have visited its window.
    let mut arriving = vec![WideFloat::ZERO; order.len()];
    arriving[0] = WideFloat::ONE;
    let mut totals = Totals::<WideFloat>::default();
    let mut width = 4;
    let mut next = Vec::new();
    for top in 0..order.len() {
        let allowance = budget.left() / (order.len() - top + 2) as u64 / UNIT;
        // Lanes that no path can step to any more are cleared, so that states merge.
        let span = width.min(top + 1);
        let seeds = (0..span).filter(|&lane| lane == 0 || last_source[top - lane] >= top);
        let mut open = 0u64;
        let mut fresh = seeds.map(|lane| 1 << lane).sum::<u64>();
        while fresh != 0 {
            open |= fresh;
            let targets = members(fresh).flat_map(|lane| row(top - lane));
            let lanes = targets.map(|arc| top.wrapping_sub(arc.0)).filter(|&lane| lane < span);
            fresh = lanes.fold(0, |set, lane| set | 1 << lane) & !open;
        }
        let kept: u64 = members(open).map(|lane| lane_mask << (lane * bits)).sum();
        let mut level = take(&mut pending[top]);
        level.push(WindowState::arriving(unvisited, arriving[top]));
        let mut work = span as u64 / 2;
        let mut ends = [WideFloat::ZERO; 64];
        // Where more states arrive than the allowance can take, the window narrows at once.
        for lanes in
            std::iter::successors(Some(span), |lanes| (*lanes > 1).then_some(lanes * 3 / 4))
        {
            level.iter_mut().for_each(|state| state.remaining &= kept & first_lanes(lanes));
            if level.len() as u64 <= 2 * allowance {
                break;
            }
            work += level.len() as u64;
            merge(&mut level);
            width = width.min(lanes);
        }
        while !level.is_empty() {
            work += level.len() as u64;
            merge(&mut level);
            for WindowState { remaining, lane, paths } in
                level.drain(..).filter(|state| !state.paths.is_zero())
            {
                ends[usize::from(lane)].add(&paths);
                work += row(top - usize::from(lane)).len() as u64 / 16;
                for &(position, ways) in row(top - usize::from(lane)) {
                    if position > top + width {
                        continue;
                    } else if position > top {
                        work += 1;
                        let ahead = position - top;
                        let shifted = remaining << (ahead * bits) | unvisited & first_lanes(ahead);
                        pending[position].push(WindowState::arriving(shifted, paths.scaled(ways)));
                    } else if top - position < span
                        && remaining >> ((top - position) * bits) & lane_mask != 0
                        && work + (next.len() as u64) < 4 * allowance
                    {
                        let lane = top - position;
                        next.push(WindowState {
                            remaining: remaining - (1 << (lane * bits)),
                            lane: lane as u8,
                            paths: paths.scaled(ways),
                        });
                    }
                }
            }
            std::mem::swap(&mut level, &mut next);
        }
        for lane in members(open) {
            totals.paths.add(&ends[lane]);
            for &(position, ways) in row(top - lane) {
                if position == 0 {
                    totals.laps.add_scaled(&ends[lane], ways);
                } else if position > top + width {
                    let state = WindowState::arriving(
                        unvisited & first_lanes(width + 1),
                        ends[lane].scaled(ways),
                    );
                    match position - top >= lanes {
                        true => arriving[position].add(&state.paths),
                        false => pending[position].push(state),
                    }
                }
            }
        }
        budget.charge(work * UNIT)?;
        if work > allowance {
            width = if work > 3 * allowance { width * 3 / 4 } else { width - 1 }.max(1);
        } else if 2 * work < allowance {
            width = (width + 1).min(lanes - 1);
        }
    }
    Ok(totals)
}
