//! Generation, coverage and mutation against each other, on random nets.

use std::sync::Arc;

use rand::{RngExt, SeedableRng};

use super::*;
use crate::count::{Criterion, PathOptions};
use crate::engine::{choose, lazy_engine};
use crate::error::ErrorKind;
use crate::formats::{Input, net_from};
use crate::limits::Limits;
use crate::reduce::{Reduced, Reductions, Stubborn, stack};
use crate::results::RequirementCounts;
use crate::testing::{RandomNets, check_nets};

/// Nets whose graphs are small enough for suites that cover their paths.
fn small_nets(count: u64) -> impl Iterator<Item = String> {
    RandomNets { markings: 5..=16, ..RandomNets::ALL_FEATURES }.take(count)
}

/// Random nets twice over, side by side, so that they have a symmetry and independent parts.
fn doubled_nets(count: u64) -> impl Iterator<Item = String> {
    (0..count).map(|seed| {
        let mut random = rand_pcg::Pcg64::seed_from_u64(seed);
        let mut side = "place #0 = 1; place #1, #2;".to_owned();
        for t in 0..random.random_range(1..5) {
            // The first move leaves the initial state, so the graph is never a single marking.
            let from = if t == 0 { 0 } else { random.random_range(0..3) };
            let to = random.random_range(u32::from(t == 0)..3);
            let lock = if random.random() { "read lock;" } else { "" };
            side += &format!("transition #t{t} {{ in #{from}; out #{to}; {lock} }}");
        }
        format!("place lock = 1; {} {}", side.replace('#', "a"), side.replace('#', "b"))
    })
}

fn limits() -> Limits {
    Limits { max_markings: Some(40), ..Limits::default() }
}

fn reduced(text: &str, lazy: bool, reductions: &Reductions) -> Reduced {
    let engine = if lazy { lazy_engine } else { choose }(net_from(text), &limits()).unwrap();
    stack(engine, reductions, &limits()).unwrap()
}

/// `None` if the suite is too large for a quick test.
fn generate(chart: &Chart<'_>, criterion: Criterion, covered: &Covered) -> Option<Vec<Sequence>> {
    let (options, limits) = (GenerateOptions { max_steps: 2000, ..options() }, limits());
    match Plan::new(chart, criterion, &options, covered, &limits) {
        Ok(plan) => {
            let summary = plan.summary.clone();
            let tests: Vec<_> = plan.tests(&limits).unwrap().map(Result::unwrap).collect();
            assert_eq!(
                (summary.tests, summary.steps),
                (tests.len() as u64, tests.concat().len() as u64)
            );
            Some(tests)
        }
        Err(error) if error.kind() == ErrorKind::TooLarge => None,
        Err(error) => panic!("{error}"),
    }
}

fn options() -> GenerateOptions {
    GenerateOptions {
        paths: PathOptions { effort: 0, ..PathOptions::default() },
        ..GenerateOptions::default()
    }
}

fn covered(chart: &Chart<'_>, tests: &[Sequence]) -> Covered {
    Covered::by(tests, Some(chart), &mut Player::on(chart).unwrap(), &limits()).unwrap()
}

/// Calls `check` with the chart of a net, and with whether tests are adequate on it. False if the
/// net is too large to have a chart.
fn with_chart(
    reduced: &Reduced,
    check: impl FnOnce(&Chart<'_>, &dyn Fn(&[Sequence], Criterion) -> bool),
) -> bool {
    let explored = Explored::new(reduced, None, &limits()).unwrap();
    let Ok(chart) = explored.chart(&limits()) else { return false };
    check(&chart, &|tests, criterion| {
        let options = PathOptions::default();
        let required =
            RequirementCounts::of(reduced, &explored.space, &[criterion], &options, &limits())
                .unwrap();
        required.answers[0].count.exact()
            == Some(&covered(&chart, tests).count(criterion, &options).into())
    });
    true
}

fn generated_suites_are_adequate(reduced: &Reduced) -> bool {
    with_chart(reduced, |chart, adequate| {
        for &criterion in Criterion::ALL {
            let Some(tests) = generate(chart, criterion, &Covered::default()) else { continue };
            assert!(adequate(&tests, criterion), "{criterion}");
            assert_eq!(generate(chart, criterion, &covered(chart, &tests)), Some(Vec::new()));
            let start: Vec<_> =
                tests.iter().step_by(2).map(|test| test[..test.len() / 2].to_vec()).collect();
            let added = generate(chart, criterion, &covered(chart, &start)).unwrap();
            assert!(adequate(&[start, added].concat(), criterion), "{criterion}, extended");
        }
    })
}

#[test]
fn generated_suites_are_adequate_on_both_engines() {
    let mut lazy = false;
    check_nets(small_nets(12), 12, |net| {
        lazy = !lazy;
        generated_suites_are_adequate(&reduced(net, lazy, &Reductions::default()))
    });
}

#[test]
fn generated_suites_are_adequate_under_reductions() {
    let stubborn = Some(Stubborn::Occurrences);
    let mut choices = [(true, None), (false, stubborn), (true, stubborn)].into_iter().cycle();
    check_nets(doubled_nets(18).chain(small_nets(9)), 27, |net| {
        let (symmetry, stubborn) = choices.next().unwrap();
        let reductions = Reductions { symmetry, stubborn, equivalence: None };
        generated_suites_are_adequate(&reduced(net, false, &reductions))
    });
}

/// Theorem 1 of the coverage paper, and what follows for markings and arcs.
#[test]
fn a_stronger_criterion_subsumes_a_weaker() {
    use Criterion::*;
    let chains = [
        &[Paths, KMarkingPaths, SimplePaths, LoopFreePaths, Markings][..],
        &[Arcs, Bindings, Transitions],
    ];
    // A net counts if a suite for at least one kind of path was small enough.
    check_nets(small_nets(12).chain(doubled_nets(12)), 20, |net| {
        let mut compared = 0;
        with_chart(&reduced(net, false, &Reductions::default()), |chart, adequate| {
            for pair in chains.iter().flat_map(|chain| chain.windows(2)) {
                let Some(tests) = generate(chart, pair[0], &Covered::default()) else { continue };
                assert!(adequate(&tests, pair[1]), "{pair:?}");
                compared += 1;
            }
        });
        compared > 2
    });
}

#[test]
fn coverage_is_the_same_with_and_without_a_graph() {
    check_nets(small_nets(24), 24, |net| {
        let reduced = reduced(net, false, &Reductions::default());
        with_chart(&reduced, |chart, _| {
            let mut tests = generate(chart, Criterion::Arcs, &Covered::default()).unwrap();
            tests.iter_mut().for_each(|test| test.truncate(test.len() / 2));
            let alone =
                Covered::by(&tests, None, &mut Player::new(&reduced.engine).unwrap(), &limits())
                    .unwrap();
            for &criterion in Criterion::ALL {
                let count = |covered: &Covered| covered.count(criterion, &PathOptions::default());
                assert_eq!(count(&alone), count(&covered(chart, &tests)), "{criterion}");
            }
        })
    });
}

/// With every place observed, a mutant that passes on every arc is in step with the model.
#[test]
fn all_arcs_kills_every_mutant_that_can_be_killed() {
    check_nets(doubled_nets(24), 24, |net| {
        let reduced = reduced(net, false, &Reductions::default());
        with_chart(&reduced, |chart, _| {
            let options = MutateOptions { observed: None, most: 20, seed: 0 };
            let study =
                |tests| Study::of_suite(&reduced.engine, tests, &options, &limits()).unwrap();
            let tests = generate(chart, Criterion::Arcs, &Covered::default()).unwrap();
            let (full, none) = (study([tests, vec![Vec::new()]].concat()), study(Vec::new()));
            assert_eq!((full.killed(0), none.killed(0)), (full.scored(), 0));
            assert_eq!(none.scored(), full.scored());
        })
    });
}

#[test]
fn each_subsumption_is_strict() {
    use Criterion::*;
    let net = "colset C = with a | b; var x : C; place P = 1; place Q;
        transition there [x = x] { in P; out Q; } transition back { in Q; out P; }";
    let mut checked = false;
    with_chart(&reduced(net, false, &Reductions::default()), |chart, adequate| {
        for [strong, weak] in [
            [Paths, KMarkingPaths],
            [KMarkingPaths, SimplePaths],
            [SimplePaths, LoopFreePaths],
            [Bindings, Transitions],
        ] {
            let tests = generate(chart, weak, &Covered::default()).unwrap();
            assert!(adequate(&tests, weak) && !adequate(&tests, strong), "{strong} and {weak}");
        }
        checked = true;
    });
    assert!(checked);
}

/// The steps of each test that fits, and the message for each that does not.
fn replayed(net: &str, suite: &str) -> Vec<String> {
    let net = net_from(net);
    let suite = Suite::read(
        Input::new("suite", suite.as_bytes()).unwrap(),
        &Default::default(),
        &net,
        &limits(),
    )
    .unwrap();
    let mut player = Player::new(&choose(Arc::clone(&net), &limits()).unwrap()).unwrap();
    let replayed = Replayed::new(&suite, &player, &limits()).unwrap();
    let steps = |sequence: &Sequence| {
        net.show_steps(
            &player.way(sequence).unwrap().into_iter().map(|step| step.0).collect::<Vec<_>>(),
        )
    };
    replayed
        .sequences
        .iter()
        .map(steps)
        .chain(replayed.misfits.into_iter().map(|misfit| misfit.message))
        .collect()
}

#[test]
fn a_step_may_leave_out_only_what_the_marking_determines() {
    let net = "colset N = int; var n : N; place P : N = 1`~1 ++ 1`2; transition take { in P: n; }";
    let suite = r#"{"steps": [{"transition": "take", "binding": {"n": -1}}, {"transition": "take", "expect": {"P": []}}]}
        {"steps": [{"transition": "take"}]}
        {"steps": [{"transition": "take", "binding": {"n": "2"}, "expect": {"P": "1`2"}}]}
        {"steps": [{"transition": "take", "binding": {"m": "2"}}]}
        {"steps": [{"transition": "tale"}]}"#;
    let expected = [
        "take {n = ~1}, take {n = 2}",
        "take is ambiguous: it may be take {n = ~1} or take {n = 2}",
        "take {n = 2} leaves 1`~1 on `P`, but the test expects 1`2",
        "`take` has no variable `m`",
        "the model has no transition `tale`; did you mean `take`?",
    ];
    assert_eq!(replayed(net, suite), expected);
}

#[test]
fn a_trace_takes_the_fewest_silent_steps_that_let_it_finish() {
    // `spawn` makes the net infinite, and `wrong` leads to an `a` after which there is no `b`.
    let net = "place S = 1; place A, R, B, X;
        transition spawn silent { read S; out X; } transition wrong silent { in S; out A; }
        transition right silent { in S; out A; out R; } transition a { in A; out B; } transition b { in B; in R; }";
    let event = |name: &str, stage: &str| {
        format!(
            r#"<event><string key="concept:name" value="{name}"/><string key="lifecycle:transition" value="{stage}"/></event>"#
        )
    };
    let events = [event("a", "start"), event("a", "COMPLETE"), event("b", "complete")].concat();
    assert_eq!(
        replayed(net, &format!("<log><trace>{events}</trace><trace/></log>")),
        ["right, a, b", "no steps"]
    );
}
