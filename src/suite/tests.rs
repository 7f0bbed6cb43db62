//! Generation, coverage and mutation against each other, on random nets.

use std::sync::Arc;

use proptest::prelude::*;

use super::*;
use crate::count::{Criterion, PathOptions, Requirements};
use crate::engine::{choose, lazy_engine};
use crate::error::ErrorKind;
use crate::explore::tests::random_nets;
use crate::formats::{Input, net_from};
use crate::graph::testing::cases;
use crate::limits::Limits;
use crate::reduce::{Reduced, Reductions, Stubborn, stack};

/// A random net twice over, side by side, so that it has a symmetry and independent parts.
fn doubled_nets() -> impl Strategy<Value = String> {
    proptest::collection::vec((0..3, 0..3, any::<bool>()), 1..5).prop_map(|moves| {
        let mut text = "place lock = 1;".to_owned();
        for side in ["a", "b"] {
            text += &format!("place {side}0 = 1; place {side}1, {side}2;");
            for (t, &(from, to, locks)) in moves.iter().enumerate() {
                let lock = if locks { "read lock;" } else { "" };
                text +=
                    &format!("transition {side}t{t} {{ in {side}{from}; out {side}{to}; {lock} }}");
            }
        }
        text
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

/// Calls `check` with the chart of a small net, and with whether tests are adequate on it.
fn with_chart(
    reduced: &Reduced,
    check: impl FnOnce(&Chart<'_>, &dyn Fn(&[Sequence], Criterion) -> bool),
) {
    let explored = Explored::new(reduced, None, &limits()).unwrap();
    let Ok(chart) = explored.chart(&limits()) else { return };
    check(&chart, &|tests, criterion| {
        let options = PathOptions::default();
        let required =
            Requirements::of(reduced, &explored.space, &[criterion], &options, &limits()).unwrap();
        required.answers[0].count.exact()
            == Some(&covered(&chart, tests).count(criterion, &options).into())
    });
}

fn generated_suites_are_adequate(reduced: &Reduced) {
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
    });
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn generated_suites_are_adequate_on_both_engines(net in random_nets(), lazy: bool) {
        generated_suites_are_adequate(&reduced(&net, lazy, &Reductions::default()));
    }

    #[test]
    fn generated_suites_are_adequate_under_reductions(net in doubled_nets(), symmetry: bool, both: bool) {
        let stubborn = (both || !symmetry).then_some(Stubborn::Occurrences);
        generated_suites_are_adequate(&reduced(&net, false, &Reductions { symmetry, stubborn, equivalence: None }));
    }

    /// Theorem 1 of the coverage paper, and what follows for markings and arcs.
    #[test]
    fn a_stronger_criterion_subsumes_a_weaker(net in prop_oneof![random_nets(), doubled_nets()]) {
        use Criterion::*;
        let chains = [&[Paths, KMarkingPaths, SimplePaths, LoopFreePaths, Markings][..], &[Arcs, Bindings, Transitions]];
        with_chart(&reduced(&net, false, &Reductions::default()), |chart, adequate| {
            for pair in chains.iter().flat_map(|chain| chain.windows(2)) {
                let tests = generate(chart, pair[0], &Covered::default());
                assert!(tests.is_none_or(|tests| adequate(&tests, pair[1])), "{pair:?}");
            }
        });
    }

    #[test]
    fn coverage_is_the_same_with_and_without_a_graph(net in random_nets()) {
        let reduced = reduced(&net, false, &Reductions::default());
        with_chart(&reduced, |chart, _| {
            let mut tests = generate(chart, Criterion::Arcs, &Covered::default()).unwrap();
            tests.iter_mut().for_each(|test| test.truncate(test.len() / 2));
            let alone = Covered::by(&tests, None, &mut Player::new(&reduced.engine).unwrap(), &limits()).unwrap();
            for &criterion in Criterion::ALL {
                let count = |covered: &Covered| covered.count(criterion, &PathOptions::default());
                assert_eq!(count(&alone), count(&covered(chart, &tests)), "{criterion}");
            }
        });
    }

    /// With every place observed, a mutant that passes on every arc is in step with the model.
    #[test]
    fn all_arcs_kills_every_mutant_that_can_be_killed(net in doubled_nets()) {
        let reduced = reduced(&net, false, &Reductions::default());
        with_chart(&reduced, |chart, _| {
            let options = MutateOptions { observed: None, most: 20, seed: 0 };
            let study = |tests| Study::of_suite(&reduced.engine, tests, &options, &limits()).unwrap();
            let tests = generate(chart, Criterion::Arcs, &Covered::default()).unwrap();
            let (full, none) = (study([tests, vec![Vec::new()]].concat()), study(Vec::new()));
            assert_eq!((full.killed(0), none.killed(0)), (full.scored(), 0));
            assert_eq!(none.scored(), full.scored());
        });
    }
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
    let suite =
        Suite::read(Input::new("suite", suite.as_bytes()).unwrap(), &net, &limits()).unwrap();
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
