//! What the arcs that are still to be decided say of a state: Bregman's bound on the ways to finish
//! it, and a cheaper guess.

use hashbrown::HashMap;

use super::order::Arc;
use super::state::{PASSED, SLOTS, Step, TIP, parts};
use crate::count::bounds::{node_factor, source_factor};
use crate::count::weight::Interval;

/// What a state takes from a node.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Taken {
    /// The fragments that end here, and all visits.
    ends: u8,
    visits: u8,
    /// The copies of its successors that have their arc in.
    places: u16,
}

/// The arcs that are still to be decided.
pub(super) struct Rest {
    k: u32,
    /// For each node, the tails of its arcs in, and the number of its arcs out.
    sources: Vec<Vec<usize>>,
    degrees: Vec<u32>,
    looped: Vec<bool>,
    /// The node in each slot.
    nodes: [usize; SLOTS],
    /// The logarithms of the virtual source's factor, and of those of all other nodes.
    source: f64,
    untouched: f64,
    factors: HashMap<u64, f64>,
    /// Scratch space: what the state in hand takes, and from which nodes.
    taken: Vec<Taken>,
    touched: Vec<usize>,
}

impl Rest {
    pub fn new(arcs: &[Arc], inflow: &[Interval], k: u32) -> Self {
        let count = inflow.len() + 1;
        let mut rest = Self {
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
            rest.sources[head as usize].push(tail as usize);
            rest.degrees[tail as usize] += 1;
            rest.looped[head as usize] |= tail == head;
        }
        rest.untouched = (0..count).map(|node| rest.factor(node, Taken::default())).sum();
        rest
    }

    fn factor(&mut self, node: usize, taken: Taken) -> f64 {
        let places = self.k * self.degrees[node] - u32::from(taken.places);
        let free = if self.sources[node].is_empty() { 0 } else { self.k - u32::from(taken.visits) };
        let (ends, looped) = (u32::from(taken.ends), self.looped[node]);
        let key = u64::from(places) << 32 | u64::from(ends << 16 | free << 1 | u32::from(looped));
        *self.factors.entry(key).or_insert_with(|| node_factor(places.into(), ends, free, looped))
    }

    pub fn remove(&mut self, (tail, head): Arc, step: &Step) {
        let (tail, head, none) = (tail as usize, head as usize, Taken::default());
        self.nodes[usize::from(step.tail.slot)] = tail;
        self.nodes[usize::from(step.head.slot)] = head;
        self.untouched -= self.factor(tail, none);
        self.degrees[tail] -= 1;
        self.untouched += self.factor(tail, none) - self.factor(head, none);
        self.sources[head].retain(|&source| source != tail);
        self.untouched += self.factor(head, none);
    }

    /// A guess at the logarithm of what each item of a state does to the ways to finish it: for each
    /// slot as a fragment's start, as its end, and as passed. It takes each arc ahead to be as
    /// likely as any other.
    pub fn guesses(&self) -> [[f64; 3]; 256] {
        let odds = 0.5;
        std::array::from_fn(|slot| {
            let Some(&node) = self.nodes.get(slot) else { return [0.0; 3] };
            let ways_in = odds * self.sources[node].len() as f64;
            let ways_out = odds * f64::from(self.degrees[node]);
            [ways_in, ways_out, 1.0]
                .map(|ways| (ways.max(odds) / (1.0 + ways_in * ways_out)).log10())
        })
    }

    /// The logarithm of a bound on the ways to finish a state, for one last visit.
    pub fn ways_to_finish(&mut self, key: &[u16]) -> f64 {
        let Self { sources, nodes, taken, touched, .. } = self;
        let mut take = |node: usize, ends: u8, visits: u8, places: u16| {
            let taken = &mut taken[node];
            touched.extend((*taken == Taken::default()).then_some(node));
            taken.ends += ends;
            taken.visits += visits;
            taken.places += places;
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
                && u32::from(taken.places) + u32::from(taken.ends) > self.k * self.degrees[node]
            {
                ways = f64::NEG_INFINITY;
            } else {
                ways += self.factor(node, taken) - self.factor(node, Taken::default());
            }
        }
        ways
    }
}
