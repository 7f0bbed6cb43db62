//! What stubborn sets keep, against the full graph of random nets.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::*;
use crate::engine::{choose, lazy_engine};
use crate::explore::{Record, explore_within};
use crate::formats::net_from;
use crate::graph::testing::cases;
use crate::net::Marking;
use crate::testing::{RandomNets, check_nets};

/// The number of markings, the dead ones, and the bindings that occur, as `quotient` has them.
type Facts = (u64, BTreeSet<Marking>, BTreeSet<u32>);

fn facts(engine: Arc<dyn Engine>, quotient: &dyn Engine) -> Option<Facts> {
    let limits = Limits { max_markings: Some(300), ..Limits::default() };
    // With a depth, no time goes into proving a net unbounded.
    let space = explore_within(engine, Record::Graph, Some(u64::MAX), &limits).unwrap();
    let graph = space.graph.as_ref()?;
    let dead = graph.nodes().filter(|&node| graph.arcs(node).is_empty()).map(|node| {
        let mut cells = space.cells(node);
        quotient.represent(&mut cells).unwrap();
        quotient.marking(&cells)
    });
    let occurred = space.tally.occurred.iter().map(|id| quotient.binding_class(id).unwrap());
    Some((space.markings, dead.collect(), occurred.collect()))
}

/// Returns whether the reduction left markings out. A small budget leaves targets, and a large one
/// detours.
fn check(real: &Arc<dyn Engine>, symmetric: bool) -> bool {
    let limits = Limits::default();
    let symmetry = symmetric.then(|| Symmetry::find(real, &limits).unwrap());
    let around = |inner| symmetry.iter().fold(inner, |inner, symmetry| symmetry.reduce(inner));
    let quotient = around(real.clone());
    let Some((_, dead, occurred)) = facts(real.clone(), &*quotient) else { return false };
    let reduced = |keeps, budget| {
        let engine = reduce_within(real.clone(), keeps, symmetry.as_ref(), budget, &limits);
        facts(around(engine.unwrap()), &*quotient).unwrap()
    };
    let (kept_markings, kept_dead, _) = reduced(Stubborn::Deadlocks, 0);
    assert_eq!(kept_dead, dead);
    for &budget in &[planner::BUDGET, 0, 300][..if real.ground().is_some() { 3 } else { 1 }] {
        let (_, kept_dead, kept) = reduced(Stubborn::Occurrences, budget);
        assert_eq!((&kept_dead, &kept), (&dead, &occurred), "budget {budget}");
    }
    facts(quotient.clone(), &*quotient).is_some_and(|(markings, ..)| kept_markings < markings)
}

fn check_both_engines(text: &str, symmetric: bool) -> bool {
    let net = net_from(text);
    let limits = Limits::default();
    check(&lazy_engine(net.clone(), &limits).unwrap(), false);
    check(&choose(net, &limits).unwrap(), symmetric)
}

/// Loosely coupled processes of two colours, which leave much to reduce and to ignore.
fn loose_nets() -> impl Strategy<Value = String> {
    let extra = prop::sample::select(vec![
        "in c#: x;",
        "out c#: x;",
        "in c#: x; out c#: x;",
        "in c#: x; out c#: other x;",
        "inhibitor c#: x;",
        "reset c#;",
        "reset c#; out c#: x;",
        "in p#;",
        "out p#;",
        "in p#; out p#;",
        "inhibitor p#;",
        "reset p#; out p#;",
    ]);
    let priority = prop_oneof![8 => Just(1000), 1 => Just(1), 1 => Just(2000)];
    let extras = prop::collection::vec((extra, 0..2_u32), 0..2);
    let transition = (0..3_u32, 0..3_u32, 0..3_u32, priority, extras);
    prop::collection::vec(transition, 3..10).prop_map(|transitions| {
        let mut text = "colset C = with a | b; var x : C; fun other a = b | other b = a;
            place c0 : C = C.all (); place c1 : C; place p0 = 1; place p1 capacity 2;
            place m0s0 : C = C.all (); place m0s1, m0s2 : C;
            place m1s0, m2s0 = 1; place m1s1, m1s2, m2s1, m2s2;\n"
            .to_owned();
        for (t, (m, from, to, priority, extras)) in transitions.into_iter().enumerate() {
            let token = if m == 0 { ": x" } else { "" };
            let extras = extras.iter().map(|(arcs, place)| arcs.replace('#', &place.to_string()));
            text += &format!(
                "transition t{t} priority {priority} {{ in m{m}s{}{token}; out m{m}s{to}{token}; {} }}\n",
                if t < 3 { 0 } else { from },
                extras.collect::<String>()
            );
        }
        text
    })
}

#[test]
fn plain_nets_keep_dead_markings_and_occurrences() {
    check_nets(RandomNets::ALL_FEATURES.take(100), 40, |text| check_both_engines(text, false));
}

#[test]
fn plain_nets_keep_them_under_symmetry() {
    check_nets(RandomNets::ALL_FEATURES.take(60), 20, |text| {
        check(&choose(net_from(text), &Limits::default()).unwrap(), true)
    });
}

#[test]
fn coloured_nets_keep_them_with_and_without_symmetry() {
    let mut runner = TestRunner::new(cases(150));
    let nets = (0..150).map(|_| loose_nets().new_tree(&mut runner).unwrap().current());
    let mut symmetric = false;
    check_nets(nets, 40, |text| {
        symmetric = !symmetric;
        check_both_engines(text, symmetric)
    });
}

#[test]
fn independent_cycles_are_neither_ignored_nor_interleaved() {
    let text = "colset P = int with 1..12; colset S = int with 0..2; colset T = product P * S;
        var p : P; var s : S; place At : T = T.mult (P.all (), 1`0);
        transition step { in At: (p, s); out At: (p, (s + 1) mod 3); }";
    let limits = Limits::default();
    let real = choose(net_from(text), &limits).unwrap();
    let size = |keeps| {
        let engine = reduce(real.clone(), keeps, None, &limits).unwrap();
        facts(engine, &*real).map(|(markings, _, occurred)| (markings, occurred.len()))
    };
    assert_eq!(size(Stubborn::Deadlocks), Some((3, 3)));
    assert_eq!(size(Stubborn::Occurrences), Some((69, 36)));
}

#[test]
fn bit_sets_choose_what_the_walk_along_the_edges_does() {
    use crate::engine::{Stepper, ground_engine};
    use crate::testing::{RandomNets, check_nets};

    check_nets(RandomNets::ALL_FEATURES.take(150), 20, |text| {
        let limits = Limits::default();
        let ground =
            Arc::new(crate::net::expand(&crate::formats::net_from(text), &limits).unwrap());
        let graph = Arc::new(Dependencies::of_bindings(&ground, &surely_dead(&ground)));
        let mut both = [Deletion::new(&graph), Deletion::with(&graph, None)];
        let (mut cells, mut has_reduced) = (ground.initial(), false);
        let mut stepper = Stepper::new(ground_engine(ground, &limits).unwrap());
        for step in 0..40 {
            let enabled: Vec<_> = stepper.enabled(&cells).unwrap().iter().map(|id| id.0).collect();
            let Some(position) = (step * 7_usize).checked_rem(enabled.len()) else { break };
            let [fast, slow] = both.each_mut().map(|deletion| {
                let (mut smallest, mut towards) = (Vec::new(), Vec::new());
                deletion.smallest(&cells, &enabled, &mut smallest);
                deletion.towards(
                    &cells,
                    &enabled,
                    &[(step % graph.transitions()) as u32],
                    &mut towards,
                );
                (smallest, towards)
            });
            assert_eq!(fast, slow);
            has_reduced |= fast.0.len() < enabled.len();
            stepper.target(position, &mut cells);
        }
        has_reduced
    });
}

#[test]
fn steps_that_become_independent_only_deep_in_the_graph_are_not_interleaved() {
    let branch = |at| format!("place x{at}; transition t{at} {{ in x{at}; }}");
    let outputs: String = (0..20).map(|at| format!("out x{at};")).collect();
    let text = format!(
        "place left = 200; place done; transition count {{ in left; out done; }} {}
        transition fork {{ in done: 200; {outputs} }}",
        (0..20).map(branch).collect::<String>()
    );
    let limits = Limits::default();
    let real = choose(net_from(&text), &limits).unwrap();
    let engine = reduce(real.clone(), Stubborn::Occurrences, None, &limits).unwrap();
    assert_eq!(facts(engine, &*real).map(|it| it.0), Some(222));
}
