//! Both engines and the interpreter, against the definitions.

mod cases;
mod naive;
mod random;

use std::collections::BTreeSet;
use std::sync::Arc;

use naive::{State, time};
use rand::SeedableRng;
use rand_pcg::Pcg32;
use random::Features;

use crate::engine::{Cell, Engine, Interpreter, Stepper, ground_engine, lazy_engine};
use crate::error::Result;
use crate::formats::{Overrides, net_from, try_net_from};
use crate::limits::Limits;
use crate::ml::Context;
use crate::net::{Binding, Marking, Net, TimeMode, TimeOptions, expand};

fn try_timed_net(text: &str, mode: Option<TimeMode>, horizon: Option<i64>) -> Result<Net> {
    let time = TimeOptions { mode, horizon: horizon.map(time) };
    try_net_from(text, &Overrides { time, ..Overrides::default() })
}

fn timed_net(text: &str, mode: Option<TimeMode>, horizon: Option<i64>) -> Arc<Net> {
    try_timed_net(text, mode, horizon).unwrap_or_else(|error| panic!("{text}\n{error}")).into()
}

fn lazy(net: &Arc<Net>) -> Arc<dyn Engine> {
    lazy_engine(Arc::clone(net), &Limits::default()).unwrap()
}

fn arcs(stepper: &mut Stepper, cells: &[Cell]) -> Result<Vec<(Binding, Marking)>> {
    let (enabled, mut target) = (stepper.enabled(cells)?.to_vec(), Vec::new());
    let arc = |(position, id)| {
        stepper.target(position, &mut target);
        (stepper.engine().binding(id), stepper.engine().marking(&target))
    };
    Ok(enabled.into_iter().enumerate().map(arc).collect())
}

/// Compares engines with the definitions on the first markings of a net, which are those of exact
/// time. Returns the number of arcs.
fn compare(text: &str, net: &Net, engines: &[Arc<dyn Engine>]) -> usize {
    let mut steppers: Vec<_> = engines.iter().cloned().map(Stepper::new).collect();
    let (mut states, mut count) = (vec![State::initial(net)], 0);
    let mut seen = BTreeSet::from_iter(states.clone());
    for at in 0..12 {
        // Going deep meets more than staying near the start.
        let Some(state) = states.pop() else { break };
        let successors = state.successors(net);
        for stepper in &mut steppers {
            let engine = Arc::clone(stepper.engine());
            let shown = |state: &State| match engine.net().time_mode() {
                Some(TimeMode::Relative) => state.relative().marking(true),
                _ => state.marking(net.keeps_time()),
            };
            let cells = engine.cells(&shown(&state)).expect(text);
            assert!(at > 0 || cells == engine.initial(), "{text}");
            let expected: Vec<_> =
                successors.iter().map(|(b, to)| (b.clone(), shown(to))).collect();
            let show = |arcs: &[(Binding, Marking)]| {
                let arc = |(b, to): &(_, _)| {
                    format!("{} -> {}\n", net.show_binding(b), net.show_marking(to))
                };
                arcs.iter().map(arc).collect::<String>()
            };
            let found = arcs(stepper, &cells).unwrap_or_else(|error| panic!("{text}\n{error}"));
            let from = net.show_marking(&shown(&state));
            assert!(found == expected, "{text}\n{from}\n\n{}\n{}", show(&found), show(&expected));
            let clock =
                successors.first().filter(|_| net.keeps_time()).map(|arc| time(arc.1.clock));
            assert_eq!(engine.step_time(&cells, time(state.clock)).unwrap(), clock, "{text}");
        }
        count += successors.len();
        states.extend(successors.into_iter().map(|arc| arc.1).filter(|to| seen.insert(to.clone())));
    }
    count
}

#[test]
fn both_engines_follow_the_definitions() {
    let arcs = (0..80).map(|seed| {
        let text = random::net(seed, Features { time: seed % 4 == 0, ..Features::default() });
        let (net, limits) = (timed_net(&text, Some(TimeMode::Ignore), None), Limits::default());
        let ground = ground_engine(Arc::new(expand(&net, &limits).expect(&text)), &limits).unwrap();
        compare(&text, &net, &[ground, lazy(&net)])
    });
    assert!(arcs.sum::<usize>() > 2000);
}

#[test]
fn each_outcome_of_a_draw_is_an_arc() {
    let arcs = (100..140).map(|seed| {
        let text = random::net(seed, Features { lazy_only: true, ..Features::default() });
        let net = net_from(&text);
        compare(&text, &net, &[lazy(&net)])
    });
    assert!(arcs.sum::<usize>() > 1000);
}

#[test]
fn exact_time_follows_the_definitions_and_relative_time_is_its_quotient() {
    let arcs = (200..260).map(|seed| {
        let text =
            random::net(seed, Features { time: true, clock: false, lazy_only: seed % 2 == 0 });
        let [exact, relative] =
            [TimeMode::Exact, TimeMode::Relative].map(|m| timed_net(&text, Some(m), None));
        compare(&text, &exact, &[lazy(&exact), lazy(&relative)])
    });
    assert!(arcs.sum::<usize>() > 1000);
}

#[test]
fn the_clock_can_be_read_up_to_a_horizon() {
    let arcs = (300..330).map(|seed| {
        let text = random::net(seed, Features { time: true, clock: true, lazy_only: false });
        let net = timed_net(&text, None, Some(seed as i64 % 6));
        compare(&text, &net, &[lazy(&net)])
    });
    assert!(arcs.sum::<usize>() > 400);
}

#[test]
fn the_interpreter_takes_arcs_of_the_graph() {
    let mut steps = 0;
    for seed in 400..470 {
        let text =
            random::net(seed, Features { time: seed % 2 == 0, clock: true, lazy_only: true });
        let (net, rng) =
            (timed_net(&text, Some(TimeMode::Exact), None), &mut Pcg32::seed_from_u64(seed));
        let mut interpreter =
            Interpreter::new(&net, Context::seeded(seed), &Limits::default()).unwrap();
        let mut state = State::initial(&net);
        for _ in 0..12 {
            let Some((binding, clock)) = interpreter.step(rng).unwrap() else { break };
            state = state.successors(&net).into_iter().find(|arc| arc.0 == binding).expect(&text).1;
            assert_eq!(interpreter.marking(), state.marking(net.keeps_time()), "{text}");
            assert_eq!(clock, net.keeps_time().then(|| time(state.clock)));
            steps += 1;
        }
    }
    assert!(steps > 100, "{steps}");
}
