//! What the arcs that are still to be decided say of a state: Bregman's bound on the ways to finish
//! it, and a cheaper guess.

use hashbrown::HashMap;

use super::order::NodePair;
use super::state::{PASSED, SLOTS, Step, TIP, parts};
use crate::count::bounds::{node_factor, source_factor};
use crate::count::weight::Interval;

/// The `log10` of the factor by which a visit to a node is guessed to change the ways to finish a
/// state: where a fragment starts there, where one ends there, and where the path has passed.
#[derive(Clone, Copy, Default)]
pub(super) struct Guess {
    pub start: f64,
    pub end: f64,
    pub passed: f64,
}

/// What a state has already used of one node.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Taken {
    /// The fragments that end here.
    ends: u8,
    visits: u8,
    /// The copies of its successors that already have an arc in, and so can take none from here.
    targets: u16,
}

/// The arcs that are still to be decided.
pub(super) struct UndecidedArcs {
    k: u32,
    /// For each node, the tails of its arcs in, and the number of its arcs out.
    sources: Vec<Vec<usize>>,
    degrees: Vec<u32>,
    looped: Vec<bool>,
    /// The node in each slot.
    nodes: [usize; SLOTS],
    /// The `log10` of the virtual source's factor.
    source: f64,
    /// The `log10` of the product of the nodes' factors, in a state that has used nothing.
    untouched: f64,
    /// Remembers [`node_factor`], by its packed arguments.
    factors: HashMap<u64, f64>,
    /// Scratch space: what the state in hand takes, and from which nodes.
    taken: Vec<Taken>,
    touched: Vec<usize>,
}

impl UndecidedArcs {
    pub fn new(arcs: &[NodePair], inflow: &[Interval], k: u32) -> Self {
        let count = inflow.len() + 1;
        let mut undecided = Self {
            k,
            sources: vec![Vec::new(); count],
            degrees: vec![0; count],
            looped: vec![false; count],
            nodes: [count - 1; SLOTS],
            source: source_factor(inflow, k).log10(),
            untouched: 0.0,
            factors: HashMap::new(),
            taken: vec![Taken::default(); count],
            touched: Vec::new(),
        };
        for &(tail, head) in arcs {
            undecided.sources[head as usize].push(tail as usize);
            undecided.degrees[tail as usize] += 1;
            undecided.looped[head as usize] |= tail == head;
        }
        undecided.untouched = (0..count).map(|node| undecided.factor(node, Taken::default())).sum();
        undecided
    }

    fn factor(&mut self, node: usize, taken: Taken) -> f64 {
        let targets = self.k * self.degrees[node] - u32::from(taken.targets);
        let free = if self.sources[node].is_empty() { 0 } else { self.k - u32::from(taken.visits) };
        let ends = u32::from(taken.ends);
        let looped = self.looped[node];
        let key = u64::from(targets) << 32 | u64::from(ends << 16 | free << 1 | u32::from(looped));
        *self.factors.entry(key).or_insert_with(|| node_factor(targets.into(), ends, free, looped))
    }

    /// Notes that an arc has been decided.
    pub fn remove(&mut self, (tail, head): NodePair, step: &Step) {
        let tail = tail as usize;
        let head = head as usize;
        let none = Taken::default();
        self.nodes[usize::from(step.tail.slot)] = tail;
        self.nodes[usize::from(step.head.slot)] = head;
        self.untouched -= self.factor(tail, none);
        self.degrees[tail] -= 1;
        self.untouched += self.factor(tail, none) - self.factor(head, none);
        self.sources[head].retain(|&source| source != tail);
        self.untouched += self.factor(head, none);
    }

    /// The guess for each slot, which takes each undecided arc to be as likely as any other.
    pub fn guesses(&self) -> [Guess; 256] {
        let odds = 0.5;
        std::array::from_fn(|slot| {
            let Some(&node) = self.nodes.get(slot) else { return Guess::default() };
            let ways_in = odds * self.sources[node].len() as f64;
            let ways_out = odds * f64::from(self.degrees[node]);
            let factor = |ways: f64| (ways.max(odds) / (1.0 + ways_in * ways_out)).log10();
            Guess { start: factor(ways_in), end: factor(ways_out), passed: factor(1.0) }
        })
    }

    /// The `log10` of a bound on the ways to finish a state, once the path's last visit is chosen.
    pub fn ways_to_finish(&mut self, key: &[u16]) -> f64 {
        let Self { sources, nodes, taken, touched, .. } = self;
        let mut take = |node: usize, ends: u8, visits: u8, targets: u16| {
            let taken = &mut taken[node];
            touched.extend((*taken == Taken::default()).then_some(node));
            taken.ends += ends;
            taken.visits += visits;
            taken.targets += targets;
        };
        for (first, last) in key[1..].iter().map(|&item| parts(item)) {
            if first != TIP {
                take(nodes[usize::from(first)], 0, 1, 0);
            }
            if last != TIP {
                let node = nodes[usize::from(if last == PASSED { first } else { last })];
                if last != PASSED {
                    take(node, 1, 1, 0);
                }
                sources[node].iter().for_each(|&source| take(source, 0, 0, 1));
            }
        }
        let mut ways = self.untouched;
        while let Some(node) = self.touched.pop() {
            let taken = std::mem::take(&mut self.taken[node]);
            if node + 1 == self.taken.len() {
                ways += if taken.ends > 0 { self.source } else { 0.0 };
            } else if key[0] != 0
                && u32::from(taken.targets) + u32::from(taken.ends) > self.k * self.degrees[node]
            {
                ways = f64::NEG_INFINITY;
            } else {
                ways += self.factor(node, taken) - self.factor(node, Taken::default());
            }
        }
        ways
    }
}
