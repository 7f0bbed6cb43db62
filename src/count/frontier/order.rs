//! The search for an order of the arcs that keeps the frontier small.
//!
//! At a cut, a fragment can start only at a node that has an arc out behind it and an arc in ahead,
//! and end only at one that has an arc in behind it and an arc out ahead. Each fragment needs one of
//! each, so the smaller of the two numbers, the width, matters most. Simulated annealing orders the
//! nodes first, and then moves single arcs.

use std::sync::LazyLock;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::budget::{Budget, Halt};
use crate::graph::{Graph, Node};

/// An arc, as `(tail, head)`.
pub(super) type NodePair = (Node, Node);

/// [`STATES`] is tabulated below this many starts and ends.
const TABLE: usize = 64;

/// A guess at the number of states, by the number of possible starts and ends.
static STATES: LazyLock<Vec<[f64; TABLE]>> = LazyLock::new(|| {
    let states = |starts: usize, ends: usize| {
        let mut term = ends.max(1) as f64;
        let mut sum = 0.0;
        for fragments in 0..=starts.min(ends) {
            sum += term;
            let choices = (starts - fragments) * (ends - fragments);
            term *= choices as f64 / ((fragments + 2) as f64 * ((fragments + 1) as f64).sqrt());
        }
        sum
    };
    (0..TABLE).map(|starts| std::array::from_fn(|ends| states(starts, ends))).collect()
});

fn states(starts: usize, ends: usize) -> f64 {
    let beyond = starts.saturating_sub(TABLE - 1) + ends.saturating_sub(TABLE - 1);
    STATES[starts.min(TABLE - 1)][ends.min(TABLE - 1)] * (1 + beyond) as f64
}

/// The arcs in order, with a guess at the number of states after each.
#[derive(Clone)]
pub(in crate::count) struct Order {
    pub(super) arcs: Vec<NodePair>,
    pub(super) states: Vec<f64>,
    pub width: usize,
}

impl Order {
    pub fn cost(&self) -> f64 {
        self.states.iter().sum()
    }
}

/// Measures the cuts of an order.
struct Cuts {
    /// For each node, the moments `[first arc in, last arc in, first arc out, last arc out]`.
    spans: Vec<[u32; 4]>,
    /// For each moment, how the numbers of possible starts and of possible ends change.
    changes: Vec<(i32, i32)>,
}

impl Cuts {
    /// The possible starts and ends after each of `times` moments, given each arc's moment.
    fn measure(
        &mut self,
        arcs: impl Iterator<Item = (NodePair, u32)>,
        times: usize,
    ) -> impl Iterator<Item = (usize, usize)> {
        self.spans.fill([u32::MAX, 0, u32::MAX, 0]);
        for ((tail, head), time) in arcs {
            let [first_in, last_in, ..] = &mut self.spans[head as usize];
            (*first_in, *last_in) = (time.min(*first_in), time.max(*last_in));
            let [.., first_out, last_out] = &mut self.spans[tail as usize];
            (*first_out, *last_out) = (time.min(*first_out), time.max(*last_out));
        }
        self.changes.clear();
        self.changes.resize(times, (0, 0));
        for &[first_in, last_in, first_out, last_out] in &self.spans {
            if first_out < last_in {
                self.changes[first_out as usize].0 += 1;
                self.changes[last_in as usize].0 -= 1;
            }
            if first_in < last_out {
                self.changes[first_in as usize].1 += 1;
                self.changes[last_out as usize].1 -= 1;
            }
        }
        self.changes.iter().scan((0, 0), |open, change| {
            *open = (open.0 + change.0, open.1 + change.1);
            Some((open.0 as usize, open.1 as usize))
        })
    }

    fn cost(&mut self, arcs: impl Iterator<Item = (NodePair, u32)>, times: usize) -> f64 {
        self.measure(arcs, times).map(|(starts, ends)| states(starts, ends)).sum()
    }
}

/// Searches for orders of the arcs of one component, and of those from a source to its entries.
pub(in crate::count) struct Planner {
    arcs: Vec<NodePair>,
    /// The best order of the nodes so far.
    nodes: Vec<Node>,
    positions: Vec<u32>,
    cuts: Cuts,
    random: Pcg64Mcg,
}

impl Planner {
    pub fn new(shape: &Graph, entries: impl Iterator<Item = Node>) -> Self {
        let source = shape.node_count() as Node;
        let arcs: Vec<NodePair> =
            entries.map(|entry| (source, entry)).chain(shape.pairs()).collect();
        let count = shape.node_count() + 1;
        let mut planner = Self {
            arcs,
            nodes: [source].into_iter().chain(shape.nodes()).collect(),
            positions: vec![0; count],
            cuts: Cuts { spans: vec![[0; 4]; count], changes: Vec::new() },
            random: Pcg64Mcg::seed_from_u64(0),
        };
        // On a long graph, which annealing cannot straighten, a sweep from one end is the order.
        let both_ways = shape.pairs().flat_map(|(tail, head)| [(tail, head), (head, tail)]);
        let neighbours = Graph::from_arcs(shape.node_count(), both_ways);
        let mut start = 0;
        for _ in 0..2 {
            let mut sweep = breadth_first(&neighbours, start);
            start = sweep[sweep.len() - 1];
            sweep.insert(0, source);
            if planner.node_cost(&sweep) < planner.node_cost(&planner.nodes.clone()) {
                planner.nodes = sweep;
            }
        }
        planner
    }

    /// The work of setting up, and of the first order.
    pub fn setup_cost(arcs: u64) -> u64 {
        400 * arcs
    }

    /// The cost of an order of the nodes, if each arc is decided with the later of its two.
    fn node_cost(&mut self, nodes: &[Node]) -> f64 {
        nodes
            .iter()
            .zip(0..)
            .for_each(|(&node, position)| self.positions[node as usize] = position);
        let time = |(tail, head): NodePair| {
            self.positions[tail as usize].max(self.positions[head as usize])
        };
        self.cuts.cost(self.arcs.iter().map(|&arc| (arc, time(arc))), nodes.len())
    }

    /// Spends all of `budget` on an order.
    pub fn search(&mut self, budget: &mut Budget<'_>) -> Result<Order, Halt> {
        let work = 60 + 6 * self.arcs.len() as u64 + 6 * self.nodes.len() as u64;
        let trials = budget.left() / work / 2;
        let mut random = Pcg64Mcg::seed_from_u64(self.random.random());
        let mut nodes = self.nodes.clone();
        anneal(&mut nodes, trials, 0.15, &mut random, |nodes| {
            budget.spend(work).map(|()| self.node_cost(nodes))
        })?;
        self.node_cost(&nodes);
        self.nodes = nodes;
        let mut arcs = self.arcs.clone();
        arcs.sort_by_key(|&(tail, head)| {
            let (tail, head) = (self.positions[tail as usize], self.positions[head as usize]);
            (tail.max(head), tail.min(head), tail)
        });
        anneal(&mut arcs, trials, 0.01, &mut random, |arcs| {
            budget.spend(work).map(|()| self.cuts.cost(arcs.iter().copied().zip(0..), arcs.len()))
        })?;
        let cuts: Vec<_> = self.cuts.measure(arcs.iter().copied().zip(0..), arcs.len()).collect();
        Ok(Order {
            states: cuts.iter().map(|&(starts, ends)| states(starts, ends)).collect(),
            width: cuts.iter().map(|&(starts, ends)| starts.min(ends)).max().unwrap_or(0),
            arcs,
        })
    }
}

fn breadth_first(graph: &Graph, start: Node) -> Vec<Node> {
    let mut order = vec![start];
    let mut seen = vec![false; graph.node_count()];
    let mut done = 0;
    seen[start as usize] = true;
    while let Some(&node) = order.get(done) {
        let fresh = |next: &&Node| !std::mem::replace(&mut seen[**next as usize], true);
        order.extend(graph.successors(node).iter().filter(fresh));
        done += 1;
    }
    order
}

/// Leaves the best order found in `trials` calls of `cost`. `heat` is the relative rise in cost that
/// is at first accepted in about a third of the trials.
fn anneal<T: Copy>(
    best: &mut [T],
    trials: u64,
    heat: f64,
    random: &mut Pcg64Mcg,
    mut cost: impl FnMut(&[T]) -> Result<f64, Halt>,
) -> Result<(), Halt> {
    if trials == 0 {
        return Ok(());
    }
    let mut current = best.to_vec();
    let mut trial = best.to_vec();
    let mut least = cost(best)?;
    let mut now = least;
    for left in (1..trials).rev() {
        let reach = if random.random() { 8 } else { best.len() as u32 };
        let from = random.random_range(0..best.len() as u32);
        let to = (from + 1 + random.random_range(0..reach)) % best.len() as u32;
        trial.copy_from_slice(&current);
        let stretch = &mut trial[from.min(to) as usize..=from.max(to) as usize];
        match random.random_range(0..8u32) {
            0 => stretch.reverse(),
            1 => stretch.rotate_left(random.random_range(0..stretch.len() as u32) as usize),
            2..5 => stretch.rotate_left(1),
            _ => stretch.rotate_right(1),
        }
        let found = cost(&trial)?;
        let warmth = left as f64 / trials as f64;
        let chance = random.random::<f64>();
        if found <= now * (1.0 + 4.0 * heat * warmth * chance * chance * chance) {
            std::mem::swap(&mut current, &mut trial);
            now = found;
            if now < least {
                least = now;
                best.copy_from_slice(&current);
            }
        }
    }
    Ok(())
}
