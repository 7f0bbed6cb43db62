//! The quotient and the consistency check, against the definitions on random nets.

use std::collections::{BTreeMap, BTreeSet};

use rand::{RngExt, SeedableRng};

use super::*;
use crate::engine::ground_engine;
use crate::error::ErrorKind;
use crate::explore::tests::naive_graph;
use crate::explore::{Record, explore};
use crate::formats::net_from;
use crate::graph::Node;
use crate::net::expand;
use crate::testing::{RandomNets, check_nets};

/// Checks the equivalence that looks only at the places picked by the bits of `kept`. Returns
/// whether it is consistent, if the net is small and some markings are equivalent.
fn check(text: &str, kept: u64) -> Option<bool> {
    let limits = Limits::default();
    let ground = Arc::new(expand(&net_from(text), &limits).unwrap());
    let (markings, graph, labels) = naive_graph(&ground, 100)?;
    let places = || (0..ground.places.len()).filter(|place| kept >> place & 1 == 1);
    let class = |node: Node| Vec::from_iter(places().map(|place| markings[node as usize][place]));
    let mut quotient = BTreeMap::new();
    let mut consistent = true;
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

#[test]
fn a_projection_gives_its_quotient_or_a_violation() {
    let mut random = rand_pcg::Pcg64::seed_from_u64(1);
    let nets = RandomNets { markings: 10..=100, ..RandomNets::ALL_FEATURES };
    check_nets(nets.take(100), 50, |text| check(text, random.random()) == Some(false));
}

#[test]
fn dropping_a_place_that_nothing_reads_gives_a_quotient() {
    let nets = RandomNets { markings: 10..=50, ..RandomNets::ALL_FEATURES };
    check_nets(nets.take(40), 30, |text| {
        // The new first place tells whether `t0` has occurred.
        let (before, after) = text.split_once('{').unwrap();
        check(&format!("place seen; {before} {{ reset seen; out seen; {after}"), !1) == Some(true)
    });
}

#[test]
fn a_place_may_be_dropped_only_if_nothing_depends_on_it() {
    let net = "place a = 2; place b, c; transition s { in a; out b; } transition t { in a; out c; }
        transition u { in b; }";
    assert_eq!([0b011, 0b101].map(|kept| check(net, kept)), [Some(true), Some(false)]);
}
