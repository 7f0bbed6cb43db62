//! The quotient and the consistency check, against the definitions on random nets.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;

use super::*;
use crate::engine::ground_engine;
use crate::error::ErrorKind;
use crate::explore::tests::{naive_graph, random_nets};
use crate::explore::{Record, explore};
use crate::formats::net_from;
use crate::graph::Node;
use crate::graph::testing::cases;
use crate::net::expand;

/// Checks the equivalence that looks only at the places picked by the bits of `kept`. Returns
/// whether it is consistent, if the net is small and some markings are equivalent.
fn check(text: &str, kept: u16) -> Option<bool> {
    let limits = Limits::default();
    let ground = Arc::new(expand(&net_from(text), &limits).unwrap());
    let (markings, graph, labels) = naive_graph(&ground, 100)?;
    let places = || (0..ground.places.len()).filter(|place| kept >> place & 1 == 1);
    let class = |node: Node| Vec::from_iter(places().map(|place| markings[node as usize][place]));
    let (mut quotient, mut consistent) = (BTreeMap::new(), true);
    for node in graph.nodes() {
        let moves = graph.arcs(node).map(|arc| (labels[arc].0, class(graph.target(arc))));
        let moves: BTreeSet<_> = moves.collect();
        consistent &= *quotient.entry(class(node)).or_insert_with(|| moves.clone()) == moves;
    }

    let size =
        |place: usize| format!(", size {}", ground.net.place(ground.places[place].place).name);
    let key = format!("equivalence markings by (0{});", places().map(size).collect::<String>());
    let real = ground_engine(Arc::clone(&ground), &limits).unwrap();
    let engine = reduce(real, &Source::whole("key", key), &limits);
    match engine.and_then(|engine| explore(engine, Record::Graph, &limits)) {
        Ok(space) => {
            let arcs = quotient.values().map(BTreeSet::len).sum();
            let found = (true, space.markings as usize, space.tally.arcs as usize);
            assert_eq!(found, (consistent, quotient.len(), arcs));
        }
        Err(error) => assert_eq!((error.kind(), consistent), (ErrorKind::Check, false), "{error}"),
    }
    (quotient.len() < markings.len()).then_some(consistent)
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn a_projection_gives_its_quotient_or_a_violation(text in random_nets(), dropped: [u16; 2]) {
        check(&text, !(dropped[0] & dropped[1]));
    }
}

#[test]
fn a_place_may_be_dropped_only_if_nothing_depends_on_it() {
    let net = "place a = 2; place b, c; transition s { in a; out b; } transition t { in a; out c; }
        transition u { in b; }";
    assert_eq!([0b011, 0b101].map(|kept| check(net, kept)), [Some(true), Some(false)]);
}
