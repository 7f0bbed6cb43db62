//! Tests from diagrams, measured on the listed graph.

use std::collections::HashMap;

use super::*;
use crate::count::PathOptions;
use crate::formats::net_from;
use crate::limits::Limits;
use crate::reduce::Reductions;
use crate::results::EngineKind;
use crate::strategy::Strategy;
use crate::suite::{Basis, BasisQuestion, Covered, Explored};
use crate::testing::{RandomNets, check_nets};

const ELEMENTS: [Criterion; 4] =
    [Criterion::Markings, Criterion::Transitions, Criterion::Bindings, Criterion::Arcs];

/// Makes a suite for a criterion, with a sample's size and seed, beside some tests that exist.
type Generate<'a> = dyn FnMut(Criterion, Option<(u64, u64)>, &[Sequence]) -> Vec<Sequence> + 'a;

/// False if diagrams cannot take the net.
fn with_diagrams(text: &str, check: impl FnOnce(&Explored, &mut Generate<'_>)) -> bool {
    let limits = Limits::default();
    let strategy =
        Strategy::new(net_from(text), EngineKind::Symbolic, &Reductions::default(), &limits)
            .unwrap();
    let question = BasisQuestion { criterion: None, max_length: None, prefers_listing: false };
    let Ok(Basis::Diagrams(mut diagrams)) = strategy.answer(&question) else { return false };
    let reduced = strategy.reduced().unwrap();
    let mut player = Player::new(&reduced.engine).unwrap();
    check(&Explored::new(reduced, None, &limits).unwrap(), &mut |criterion, sample, existing| {
        let seed = sample.map_or(0, |(_, seed)| seed);
        let options =
            GenerateOptions { sample: sample.map(|(size, _)| size), seed, ..Default::default() };
        let plan =
            Unlisted::new(&mut diagrams, &mut player, existing).unwrap().plan(criterion, &options);
        plan.unwrap().tests(&limits).unwrap().map(Result::unwrap).collect()
    });
    true
}

#[test]
fn suites_are_adequate_and_extend_others() {
    let nets = RandomNets { markings: 10..=60, ..RandomNets::ALL_FEATURES };
    check_nets(nets.take(120), 60, |text| {
        with_diagrams(text, |explored, generate| {
            let limits = Limits::default();
            let chart = explored.chart(&limits).unwrap();
            let covers = |tests: &[Sequence], criterion| {
                let covered =
                    Covered::by(tests, Some(&chart), &mut Player::on(&chart).unwrap(), &limits);
                covered.unwrap().count(criterion, &PathOptions::default()) as usize
            };
            for criterion in ELEMENTS {
                let all = chart.goals(criterion).unwrap().count(chart.graph);
                let sample = (!Unlisted::lists(criterion)).then_some((u64::MAX, 0));
                let tests = generate(criterion, sample, &[]);
                assert_eq!(covers(&tests, criterion), all, "{criterion}");
                assert_eq!(generate(criterion, sample, &tests), Vec::<Sequence>::new());
                let start: Vec<_> =
                    tests.iter().step_by(2).map(|test| test[..test.len() / 2].to_vec()).collect();
                let added = generate(criterion, sample, &start);
                assert_eq!(
                    covers(&[start, added].concat(), criterion),
                    all,
                    "{criterion}, extended"
                );
            }
        })
    });
}

#[test]
fn what_no_walk_finds_gets_a_way_from_the_diagrams() {
    // One wrong step of forty ends a walk.
    let step = |at| {
        format!(
            "place p{}; transition t{at} {{ in p{at}; out p{}; }} transition u{at} {{ in p{at}; }}",
            at + 1,
            at + 1
        )
    };
    let text = format!("place p0 = 1; {}", String::from_iter((0..40).map(step)));
    assert!(with_diagrams(&text, |_, generate| {
        let tests = generate(Criterion::Transitions, None, &[]);
        assert_eq!(tests.len(), 41);
        assert_eq!(tests.iter().map(Vec::len).max(), Some(40));
    }));
}

#[test]
fn each_marking_and_each_arc_is_drawn_equally_often() {
    let text =
        "place a = 3; place b, c; transition ab { in a; out b; } transition bc { in b; out c; }
        transition ca { in c: 2; out a: 2; }";
    assert!(with_diagrams(text, |explored, generate| {
        let limits = Limits::default();
        let chart = explored.chart(&limits).unwrap();
        let graph = chart.graph;
        let end =
            |steps: &[u32]| steps.iter().fold(0, |node, &at| graph.successors(node)[at as usize]);
        for (criterion, all) in
            [(Criterion::Markings, graph.node_count()), (Criterion::Arcs, graph.arc_count())]
        {
            let mut times = HashMap::new();
            for seed in 0..200 * all as u64 {
                let mut test = generate(criterion, Some((1, seed)), &[]).remove(0);
                let last = if criterion == Criterion::Arcs { test.pop() } else { None };
                *times.entry((end(&test), last)).or_insert(0) += 1;
            }
            assert_eq!(times.len(), all);
            assert!(
                times.values().all(|times| (150..250).contains(times)),
                "{criterion}: {times:?}"
            );
        }
    }));
}
