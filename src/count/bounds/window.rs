//! A lower bound from the paths that never fall far behind in an order of the nodes.
//!
//! A path may roam among the last few nodes before the furthest that it has reached. The visits
//! that remain in this window fit a word, so such paths are counted exactly. To take a visit away
//! only loses paths, so the window can narrow at any time, and it does so to keep to the budget.

use std::mem::take;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::lower::{Guide, Nearest, depth_first};
use crate::count::budget::{Budget, Halt};
use crate::count::condensed::Totals;
use crate::count::memo::members;
use crate::count::steps::Steps;
use crate::count::weight::{Weight, Wide};
use crate::graph::{Graph, Node};

/// The work of one state or one move.
const UNIT: u64 = 36;
/// The work, for each arc, of an order and of the narrowest window on it.
pub(super) const LEAST_WORK_PER_ARC: u64 = 300;

/// Prefers the nodes with the most arcs to and from those entered last, which keeps windows dense.
struct Cohesive<'a> {
    neighbours: &'a Graph,
    /// For each node, its score at the time that it last changed.
    heat: Vec<(f32, u32)>,
    time: u32,
    /// How much of a node's heat is left after each number of steps, and at last for good.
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
) -> Result<Totals<Wide>, Halt> {
    let (graph, limits) = (steps.graph, budget.limits);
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
    let mut best = (Wide::ZERO, 0);
    for trial in (0..trials).filter(|_| trials > 1) {
        budget.spend(least / 2)?;
        let (order, work) = (order(trial)?, budget.left() / 3 / trials);
        let found = budget.lend(work, |budget| sweep(steps, &order, k, budget))?.paths;
        best = if found > best.0 { (found, trial) } else { best };
    }
    budget.spend(least / 2)?;
    let totals = sweep(steps, &order(best.1)?, k, budget)?;
    Ok(Totals { paths: totals.paths.max(best.0), ..totals })
}

/// The visits that remain in a window, a lane for each node from the furthest backwards, then the
/// lane of the node at which the paths end, and their number.
type State = (u64, u8, Wide);

/// Sorts the states and adds up the equal ones.
fn merge(states: &mut Vec<State>) {
    states.sort_by_key(|&(visits, lane, _)| (lane, visits));
    states.dedup_by(|next, kept| {
        let same = (next.0, next.1) == (kept.0, kept.1);
        if same {
            kept.2.add(&next.2);
        }
        same
    });
}

fn sweep(
    steps: Steps<'_>,
    order: &[Node],
    k: u32,
    budget: &mut Budget<'_>,
) -> Result<Totals<Wide>, Halt> {
    let visits = u64::from(k.min(15));
    let bits = visits.ilog2() as usize + 1;
    let (lanes, lane_mask) = (63 / bits, (1u64 << bits) - 1);
    let unvisited: u64 = (0..lanes).map(|lane| visits << (lane * bits)).sum();
    let first_lanes = |count: usize| (1u64 << (count * bits)) - 1;
    let mut places = vec![0; order.len()];
    order.iter().enumerate().for_each(|(place, &node)| places[node as usize] = place);
    // The arcs by place, and the last place from which a window can step to each.
    let (mut offsets, mut arcs, mut last_source) = (vec![0], Vec::new(), vec![0; order.len()]);
    for (place, &node) in order.iter().enumerate() {
        steps.each(node, |next, ways| {
            let next = places[next as usize];
            arcs.push((next, ways));
            if place < next + lanes {
                last_source[next] = place;
            }
        });
        offsets.push(arcs.len());
    }
    let row = |place: usize| &arcs[offsets[place]..offsets[place + 1]];
    let mut pending: Vec<Vec<State>> = vec![Vec::new(); order.len()];
    // The paths that come to each place from too far behind to have visited its window.
    let mut arriving = vec![Wide::ZERO; order.len()];
    arriving[0] = Wide::ONE;
    let (mut totals, mut width, mut next) = (Totals::<Wide>::default(), 4, Vec::new());
    for top in 0..order.len() {
        let allowance = budget.left() / (order.len() - top + 2) as u64 / UNIT;
        // Lanes that no path can step to any more are cleared, so that states merge.
        let span = width.min(top + 1);
        let seeds = (0..span).filter(|&lane| lane == 0 || last_source[top - lane] >= top);
        let (mut open, mut fresh) = (0u64, seeds.map(|lane| 1 << lane).sum::<u64>());
        while fresh != 0 {
            open |= fresh;
            let targets = members(fresh).flat_map(|lane| row(top - lane));
            let lanes = targets.map(|arc| top.wrapping_sub(arc.0)).filter(|&lane| lane < span);
            fresh = lanes.fold(0, |set, lane| set | 1 << lane) & !open;
        }
        let kept: u64 = members(open).map(|lane| lane_mask << (lane * bits)).sum();
        let mut level = take(&mut pending[top]);
        level.push((unvisited - 1, 0, arriving[top]));
        let (mut work, mut ends) = (span as u64 / 2, [Wide::ZERO; 64]);
        // Where more states arrive than the allowance can take, the window narrows at once.
        for lanes in
            std::iter::successors(Some(span), |lanes| (*lanes > 1).then_some(lanes * 3 / 4))
        {
            level.iter_mut().for_each(|state| state.0 &= kept & first_lanes(lanes));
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
            for (remaining, lane, paths) in level.drain(..).filter(|state| !state.2.is_zero()) {
                ends[usize::from(lane)].add(&paths);
                work += row(top - usize::from(lane)).len() as u64 / 16;
                for &(place, ways) in row(top - usize::from(lane)) {
                    if place > top + width {
                        continue;
                    } else if place > top {
                        work += 1;
                        let ahead = place - top;
                        let shifted = remaining << (ahead * bits) | unvisited & first_lanes(ahead);
                        pending[place].push((shifted - 1, 0, paths.scaled(ways)));
                    } else if top - place < span
                        && remaining >> ((top - place) * bits) & lane_mask != 0
                        && work + (next.len() as u64) < 4 * allowance
                    {
                        let lane = top - place;
                        next.push((
                            remaining - (1 << (lane * bits)),
                            lane as u8,
                            paths.scaled(ways),
                        ));
                    }
                }
            }
            std::mem::swap(&mut level, &mut next);
        }
        for lane in members(open) {
            totals.paths.add(&ends[lane]);
            for &(place, ways) in row(top - lane) {
                if place == 0 {
                    totals.laps.add_scaled(&ends[lane], ways);
                } else if place > top + width {
                    let state =
                        ((unvisited & first_lanes(width + 1)) - 1, 0, ends[lane].scaled(ways));
                    match place - top >= lanes {
                        true => arriving[place].add(&state.2),
                        false => pending[place].push(state),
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
