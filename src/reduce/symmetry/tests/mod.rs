//! The quotient against the full graph, and against groups that are listed by brute force.

mod regular;

use std::collections::{BTreeSet, HashMap, HashSet};

use proptest::prelude::*;

use super::*;
use crate::engine::{self, Stepper};
use crate::explore::{Ending, Record, StateSpace, explore};
use crate::formats::net_from;
use crate::graph::testing::cases;
use crate::graph::{Graph, Node};
use crate::testing::{RandomNets, check_nets};

fn engine_of(text: &str) -> Arc<dyn Engine> {
    engine::choose(net_from(text), &Limits::default()).unwrap()
}

fn space_of(engine: Arc<dyn Engine>) -> StateSpace {
    let limits = Limits { max_markings: Some(70_000), ..Limits::default() };
    explore(engine, Record::Graph, &limits).unwrap()
}

/// The nodes that each node reaches.
fn reachable(graph: &Graph, start: Node) -> BTreeSet<Node> {
    let mut seen = BTreeSet::from([start]);
    let mut pending = vec![start];
    while let Some(node) = pending.pop() {
        pending.extend(graph.successors(node).iter().filter(|&&next| seen.insert(next)));
    }
    seen
}

/// A node of each terminal component, and the transitions whose classes occur in all of them.
fn live_classes(space: &StateSpace) -> (Vec<Node>, Vec<TransitionId>) {
    let graph = space.require_graph().unwrap();
    let engine = &space.engine;
    let labels = space.labels(&Limits::default()).unwrap();
    let after: Vec<_> = graph.nodes().map(|node| reachable(graph, node)).collect();
    let is_terminal = |&node: &Node| {
        let own = &after[node as usize];
        own.first() == Some(&node) && own.iter().all(|&next| after[next as usize].contains(&node))
    };
    let terminals: Vec<_> = graph.nodes().filter(is_terminal).collect();
    let class = |arc: usize| engine.transition_class(engine.binding(labels[arc]).transition);
    let is_live = |&transition: &TransitionId| {
        terminals.iter().all(|&node| {
            let mut arcs = after[node as usize].iter().flat_map(|&node| graph.arcs(node));
            arcs.any(|arc| class(arc) == engine.transition_class(transition))
        })
    };
    let live = engine.net().transition_ids().filter(is_live).collect();
    (terminals, live)
}

/// Checks all that the quotient says of the full graph. Returns the group's order and the numbers
/// of orbits and of arcs.
pub(super) fn check(engine: &Arc<dyn Engine>) -> (String, u64, u64) {
    check_quotient(engine, &Symmetry::find(engine, &Limits::default()).unwrap())
}

fn check_quotient(engine: &Arc<dyn Engine>, symmetry: &Symmetry) -> (String, u64, u64) {
    let full = space_of(engine.clone());
    let quotient = space_of(symmetry.reduce(engine.clone()));
    assert_eq!((&full.ending, &quotient.ending), (&Ending::Complete, &Ending::Complete));
    let reduced = &quotient.engine;
    let graph = quotient.require_graph().unwrap();
    let real = reduced.unreduced().unwrap_or(reduced.clone());

    let unreduced = symmetry.unreduced_figures(&real, &quotient.runs()).unwrap();
    let figures = [full.markings, full.tally.arcs, full.tally.dead_markings].map(BigUint::from);
    assert_eq!([unreduced.markings, unreduced.arcs, unreduced.dead_markings], figures);
    let bindings = symmetry.binding_count(&quotient.tally.occurred).unwrap();
    assert_eq!(bindings, full.tally.occurred.iter().count().into());

    let orbit = |mut cells: Vec<Cell>| {
        reduced.represent(&mut cells).unwrap();
        quotient.find(&cells).unwrap()
    };
    let packed: Vec<_> = graph.nodes().flat_map(|node| quotient.packed(node)).collect();
    let (sizes, weights) = symmetry.weights(&real, &packed).unwrap();
    let mut members = vec![BigUint::ZERO; sizes.len()];
    for node in full.require_graph().unwrap().nodes() {
        members[orbit(full.cells(node)) as usize] += 1u8;
    }
    assert_eq!(sizes, members);

    let labels = quotient.labels(&Limits::default()).unwrap();
    let mut stepper = Stepper::new(real.clone());
    let class = |id| reduced.binding_class(id).unwrap();
    for node in graph.nodes() {
        let mut cells = quotient.cells(node);
        let mut arcs = BTreeSet::new();
        let mut successors = HashSet::new();
        let mut expected = HashMap::new();
        for (position, id) in stepper.enabled(&cells).unwrap().to_vec().into_iter().enumerate() {
            stepper.target(position, &mut cells);
            let target = orbit(cells.clone());
            arcs.insert((class(id), target));
            *expected.entry(target).or_insert(0) += u64::from(successors.insert(cells.clone()));
        }
        let mut found: Vec<_> =
            graph.arcs(node).map(|arc| (class(labels[arc]), graph.target(arc))).collect();
        found.sort_unstable();
        assert_eq!(found, Vec::from_iter(arcs));
        for arc in graph.arcs(node) {
            assert_eq!(weights[arc], expected.remove(&graph.target(arc)).unwrap_or(0));
        }
    }

    if full.markings < 300 {
        let (terminals, mut live) = live_classes(&quotient);
        let terminals = terminals.iter().map(|&node| quotient.cells(node));
        symmetry.keep_live(&real, terminals, &mut live).unwrap();
        assert_eq!(live, live_classes(&full).1);
    }
    (symmetry.order().to_string(), quotient.markings, quotient.tally.arcs)
}

#[test]
fn the_quotients_of_random_nets_give_their_full_graphs() {
    let nets = RandomNets { markings: 10..=100, ..RandomNets::ALL_FEATURES };
    check_nets(nets.take(60), 18, |text| check(&engine_of(text)).0 != "1");
}

const KINDS: [&str; 4] = ["in", "out", "inhibitor", "reset"];

/// The arcs of a transition, each a kind and a place.
type Arcs = BTreeSet<(usize, usize)>;

fn moved(arcs: &Arcs, permutation: &[usize]) -> Arcs {
    arcs.iter().map(|&(kind, place)| (kind, permutation[place])).collect()
}

fn permutations(size: usize) -> Vec<Vec<usize>> {
    let Some(last) = size.checked_sub(1) else { return vec![Vec::new()] };
    let spread = |shorter: Vec<usize>| {
        (0..size).map(move |at| [&shorter[..at], &[last], &shorter[at..]].concat())
    };
    permutations(last).into_iter().flat_map(spread).collect()
}

const PLACES: usize = 6;

/// The tokens and the transitions of a bounded net that some random permutations keep.
fn symmetric_nets() -> impl Strategy<Value = (Vec<u8>, BTreeSet<Arcs>)> {
    let shuffled = Just((0..PLACES).collect::<Vec<_>>()).prop_shuffle();
    let generators = prop::collection::vec((shuffled, 1..4_usize), 1..3);
    let extra = prop::option::weighted(0.3, (2..4_usize, 0..PLACES));
    let seed = (prop::collection::vec((0..PLACES, 0..PLACES), 1..3), extra);
    let tokens = prop::collection::vec(0..3_u8, PLACES);
    (generators, prop::collection::vec(seed, 1..4), tokens).prop_map(
        |(powers, seeds, mut tokens)| {
            let power = |(base, exponent): &(Vec<usize>, usize)| -> Vec<usize> {
                (0..PLACES)
                    .map(|place| (0..*exponent).fold(place, |place, _| base[place]))
                    .collect()
            };
            let generators: Vec<_> = powers.iter().map(power).collect();
            let mut pending: Vec<Arcs> = Vec::new();
            for (mut flows, extra) in seeds {
                flows.dedup_by_key(|flow| flow.0);
                pending
                    .push(flows.iter().flat_map(|&(a, b)| [(0, a), (1, b)]).chain(extra).collect());
            }
            let mut transitions = BTreeSet::new();
            while let Some(arcs) = pending.pop() {
                if transitions.insert(arcs.clone()) {
                    pending.extend(generators.iter().map(|generator| moved(&arcs, generator)));
                }
            }
            for generator in generators.iter().cycle().take(4 * PLACES) {
                (0..PLACES)
                    .for_each(|at| tokens[at] = tokens[at].min(tokens[generator[at]]).max(1));
            }
            (tokens, transitions)
        },
    )
}

fn text_of<'a>(tokens: &[u8], transitions: impl Iterator<Item = &'a Arcs>) -> String {
    let places = tokens.iter().enumerate().map(|(place, n)| format!("place p{place} = {n};"));
    let transitions = transitions.enumerate().map(|(number, arcs)| {
        let arcs = arcs.iter().map(|&(kind, place)| format!("{} p{place};", KINDS[kind]));
        format!("transition t{number} {{ {} }}", arcs.collect::<String>())
    });
    places.chain(transitions).collect()
}

proptest! {
    #![proptest_config(cases(50))]

    #[test]
    fn the_orbits_are_those_of_the_listed_group((tokens, transitions) in symmetric_nets()) {
        prop_assume!(transitions.len() <= 60);
        let engine = engine_of(&text_of(&tokens, transitions.iter()));
        let keeps = |permutation: &Vec<usize>| {
            (0..PLACES).all(|place| tokens[place] == tokens[permutation[place]])
                && transitions.iter().all(|arcs| transitions.contains(&moved(arcs, permutation)))
        };
        let group: Vec<_> = permutations(PLACES).into_iter().filter(keeps).collect();
        let full = space_of(engine.clone());
        prop_assume!(full.markings < 1000);
        let least = |node| {
            let cells = full.cells(node);
            group.iter().map(|each| each.iter().map(|&at| cells[at]).collect::<Vec<_>>()).min()
        };
        let orbits: HashSet<_> = full.require_graph().unwrap().nodes().map(least).collect();
        let (order, markings, _) = check(&engine);
        prop_assert_eq!((order, markings), (group.len().to_string(), orbits.len() as u64));
    }
}

/// A P/T net with a switch for each list of anchors, which is thrown once and reads them in order,
/// or in no order. Its orbits are the unlabelled sets of such lists.
fn switches(anchors: &[&str], lists: impl Iterator<Item = Vec<usize>>, ordered: bool) -> String {
    let places = anchors.iter().enumerate().map(|(at, tokens)| format!("place a{at} = {tokens};"));
    let switches = lists.enumerate().map(|(number, list)| {
        let read = |(at, anchor): (usize, &usize)| {
            let weight = if ordered { at + 1 } else { 1 };
            format!("in a{anchor}: {weight}; out a{anchor}: {weight};")
        };
        let reads: String = list.iter().enumerate().map(read).collect();
        format!("place s{number} = 1; transition t{number} {{ in s{number}; {reads} }}")
    });
    places.chain(switches).collect()
}

fn orbits_of(text: &str) -> (String, u64) {
    let (order, orbits, _) = check(&engine_of(text));
    (order, orbits)
}

fn pairs(size: usize) -> impl Iterator<Item = Vec<usize>> {
    (0..size * size).map(move |both| vec![both / size, both % size])
}

#[test]
fn unlabelled_graphs_are_counted() {
    let digraphs = switches(&["2"; 4], pairs(4).filter(|pair| pair[0] != pair[1]), true);
    assert_eq!(orbits_of(&digraphs), ("24".into(), 218));
    let graphs = switches(&["1"; 5], pairs(5).filter(|pair| pair[0] < pair[1]), false);
    assert_eq!(orbits_of(&graphs), ("120".into(), 34));
}

#[test]
fn necklaces_and_bracelets_are_counted() {
    let ring = || (0..8).map(|at| vec![at, (at + 1) % 8]);
    assert_eq!(orbits_of(&switches(&["2"; 8], ring(), true)), ("8".into(), 36));
    assert_eq!(orbits_of(&switches(&["2"; 8], ring(), false)), ("16".into(), 30));
}

#[test]
fn matrices_are_counted_with_and_without_transposition() {
    let cells = || pairs(6).filter(|pair| pair[0] < 3 && pair[1] >= 3);
    assert_eq!(orbits_of(&switches(&["2"; 6], cells(), true)), ("36".into(), 36));
    assert_eq!(orbits_of(&switches(&["2"; 6], cells(), false)), ("72".into(), 26));
}

fn voters(count: usize, extra: &str) -> String {
    let voter = "module Voter () { place asked = 1; place yes, no;
        transition Yes { in asked; out yes; } transition No { in asked; out no; }";
    let names: Vec<_> = (0..count).map(|voter| format!("v{voter}")).collect();
    format!("{voter} {extra} }} instance {} = Voter ();", names.join(", "))
}

#[test]
fn parts_with_a_symmetry_of_their_own_give_a_wreath_product() {
    assert_eq!(check(&engine_of(&voters(5, ""))), ("3840".into(), 6, 5));
}

#[test]
fn a_choice_between_two_loops_leaves_neither_live() {
    let loops = "transition Y { read yes; } transition N { read no; }";
    assert_eq!(check(&engine_of(&voters(2, loops))), ("8".into(), 3, 4));
}

#[test]
fn a_huge_group_is_never_listed() {
    let engine = engine_of(&voters(150, ""));
    let symmetry = Symmetry::find(&engine, &Limits::default()).unwrap();
    assert_eq!(*symmetry.order(), (1..=150_u32).map(|n| 2 * n).product());
    let quotient = space_of(symmetry.reduce(engine.clone()));
    let unreduced = symmetry.unreduced_figures(&engine, &quotient.runs()).unwrap();
    assert_eq!((quotient.markings, unreduced.markings), (151, BigUint::from(3u8).pow(150)));
}

#[test]
fn copies_of_a_place_or_a_transition_are_symmetric() {
    let text = "place a, b = 2; place c;
        transition s { in a; in b; out c; } transition t { in a; in b; out c; }";
    assert_eq!(check(&engine_of(text)), ("4".into(), 3, 2));
}

#[test]
fn a_priority_breaks_a_symmetry() {
    let text = "place a, b = 1; transition s priority 1 { in a; } transition t { in b; }";
    assert_eq!(check(&engine_of(text)), ("1".into(), 3, 2));
}

#[test]
fn representatives_survive_the_widening_of_counters() {
    let part = "module Part () { place fuel = 2; place mid, far;
        transition Burn { in fuel; out mid: 70000; } transition Send { in mid: 70000; out far: 5000000000; } }";
    assert_eq!(orbits_of(&format!("{part} instance a, b, c = Part ();")), ("6".into(), 56));
}
