//! Graphs for tests.

use std::collections::HashMap;
use std::hash::Hash;

use proptest::collection::vec;
use proptest::prelude::*;

use super::{Graph, Node};

/// The occurrence graph of the system with this initial state and these successors.
pub(crate) fn explored<S: Clone + Eq + Hash>(start: S, step: impl Fn(&S) -> Vec<S>) -> Graph {
    let mut numbers = HashMap::from([(start.clone(), 0)]);
    let (mut states, mut rows) = (vec![start], Vec::<Vec<Node>>::new());
    while rows.len() < states.len() {
        let successors = step(&states[rows.len()]).into_iter();
        let row = successors.map(|next| {
            *numbers.entry(next.clone()).or_insert_with(|| {
                states.push(next);
                states.len() as Node - 1
            })
        });
        rows.push(row.collect());
    }
    Graph::from_rows(rows)
}

/// Occurrence graphs with self-loops and parallel arcs.
pub(crate) fn occurrence_graphs(nodes: usize, degree: usize) -> impl Strategy<Value = Graph> {
    // A row is seldom empty, or most graphs would end after a node or two.
    let row = move |nodes| prop_oneof![1 => Just(Vec::new()), 11 => vec(0..nodes, 1..=degree)];
    prop_oneof![1 => 1..=nodes, 2 => Just(nodes)]
        .prop_flat_map(move |nodes| vec(row(nodes), nodes))
        .prop_map(|rows| explored(0, |&node| rows[node].clone()))
}

/// A configuration that draws the same cases on every run.
pub(crate) fn cases(cases: u32) -> ProptestConfig {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}
