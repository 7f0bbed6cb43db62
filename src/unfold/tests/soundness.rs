//! Derived tests pass the component that they come from, and never fail it.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use hashbrown::HashSet;

use super::*;
use crate::explore::{Record, explore};
use crate::unfold::tester::{Action, Departure, Message, Progress, Test};

/// Follows a run, and does each action of the purpose as soon as it can.
struct Monitor<'a> {
    /// By PCO.
    wishes: Vec<Vec<Wanted<'a>>>,
    testers: Vec<usize>,
}

impl<'a> Monitor<'a> {
    fn new(component: &Component, purpose: Option<&'a Purpose>, test: &Test) -> Self {
        let mut wishes = vec![Vec::new(); component.pcos.len()];
        for (pco, own) in purpose.iter().flat_map(|purpose| purpose.actions.iter().enumerate()) {
            wishes[pco].extend(own.iter().map(|wish| {
                let verb =
                    if wish.direction == crate::net::Direction::Input { "send" } else { "receive" };
                let messages = wish.candidates.messages(&Default::default()).into_iter();
                (
                    messages.map(|m| format!("{verb} {}", component.message(m))).collect(),
                    &wish.after[..],
                )
            }));
        }
        let pco = |name| component.pcos.iter().position(|pco| pco == name).unwrap();
        Self { wishes, testers: test.testers.iter().map(|tester| pco(&tester.pco)).collect() }
    }

    fn see(&self, done: &mut [usize], tester: usize, words: &str) {
        let pco = self.testers[tester];
        if let Some((fitting, after)) = self.wishes[pco].get(done[pco])
            && fitting.iter().any(|each| each == words)
            && after.iter().all(|id| done[id.pco] > id.position)
        {
            done[pco] += 1;
        }
    }

    fn is_met(&self, done: &[usize]) -> bool {
        self.wishes.iter().zip(done).all(|(wishes, &done)| wishes.len() == done)
    }
}

/// Checks the test system's net with the ordinary explorer.
pub(super) fn check_net(component: &Component, purpose: Option<&Purpose>, test: &Test, case: &str) {
    let limits = Limits { max_markings: Some(100_000), ..Limits::default() };
    let monitor = Monitor::new(component, purpose, test);
    let net = Arc::new(component.test_system(test, &limits).unwrap());
    let engine = crate::engine::choose(Arc::clone(&net), &limits).unwrap();
    let space = explore(engine, Record::Graph, &limits).unwrap();
    assert_eq!(space.ending, crate::explore::Ending::Complete, "{case}");
    let (graph, labels) = (space.require_graph().unwrap(), space.labels(&limits).unwrap());
    let (mut seen, mut pending) = (HashSet::new(), vec![(0, vec![0; component.pcos.len()])]);
    let mut passes = false;
    while let Some((node, done)) = pending.pop() {
        if !seen.insert((node, done.clone())) {
            continue;
        }
        let marking = space.engine.marking(&space.cells(node));
        let verdicts = |end| net.marked(&marking).filter(|(name, _)| name.ends_with(end)).count();
        assert_eq!(verdicts(".fail"), 0, "fail is reachable\n{case}");
        if verdicts(".pass") == test.testers.len() {
            assert!(monitor.is_met(&done), "a run passes without the purpose\n{case}");
            passes = true;
        }
        for (arc, &target) in graph.arcs(node).zip(graph.successors(node)) {
            let name = &net.transition(space.engine.binding(labels[arc]).transition).name;
            let mut done = done.clone();
            if let Some((tester, rest)) = name.split_once('.') {
                let tester = test.testers.iter().position(|each| *each.name == *tester).unwrap();
                monitor.see(&mut done, tester, rest.split_once(' ').unwrap().1);
            }
            pending.push((target, done));
        }
    }
    assert!(passes, "pass is not reachable\n{case}");
}

/// The state of testers that may be as slow as they like, behind queues.
#[derive(Clone, PartialEq, Eq, Hash)]
struct World {
    tokens: Vec<Tokens>,
    /// `None` after a departure.
    testers: Vec<Option<Progress>>,
    queues: Vec<VecDeque<Message>>,
    signals: BTreeSet<usize>,
    done: Vec<usize>,
}

/// A step, and an unexpected output or silence.
type Departures = BTreeSet<(usize, usize, Option<Message>)>;

struct Simulation<'a> {
    component: &'a Component,
    test: &'a Test,
    monitor: Monitor<'a>,
    departures: Departures,
    case: &'a str,
}

impl Simulation<'_> {
    fn depart(
        &mut self,
        at: usize,
        progress: &Progress,
        verdict: Departure,
        what: Option<&Message>,
    ) {
        assert_eq!(
            verdict,
            Departure::Inconclusive,
            "tester {at} fails on {what:?}\n{}",
            self.case
        );
        let awaited = progress.awaited(&self.test.testers[at]);
        self.departures.extend(awaited.map(|step| (at, step, what.cloned())));
    }

    fn component_moves(&self, world: &World) -> Vec<World> {
        let (ground, mut worlds) = (&self.component.ground, Vec::new());
        for arcs in (0..ground.transition_count())
            .map(|t| ground.arcs(t))
            .filter(|a| a.enabled(&world.tokens))
        {
            let (mut next, mut outputs) =
                (World { tokens: fire(arcs, &world.tokens), ..world.clone() }, vec![]);
            for arc in
                arcs.outputs.iter().filter(|arc| self.component.place(arc.place).port.is_some())
            {
                outputs.extend(
                    (0..std::mem::take(&mut next.tokens[arc.place as usize])).map(|_| arc.place),
                );
            }
            // An event has at most two outputs here, so these are all their orders.
            for _ in 0..2 {
                let mut next = next.clone();
                for &output in &outputs {
                    let at = self
                        .monitor
                        .testers
                        .iter()
                        .position(|&pco| pco == self.component.pco(output));
                    let (at, room) =
                        at.map(|at| (at, self.test.testers[at].steps.len())).unwrap_or((0, 0));
                    if room > 0 && next.queues[at].len() <= room {
                        next.queues[at].push_back(self.component.message(output));
                    }
                }
                worlds.push(next);
                outputs.reverse();
            }
        }
        worlds
    }

    fn tester_moves(&mut self, world: &World, at: usize) -> Vec<World> {
        let (tester, mut worlds) = (&self.test.testers[at], Vec::new());
        let Some(progress) = world.testers[at].as_ref().filter(|each| !each.passed()) else {
            return worlds;
        };
        let ready = progress.ready(tester).next();
        let signalled = progress.awaited(tester).filter(|&step| {
            matches!(tester.steps[step].action, Action::Await { number, .. } if world.signals.contains(&number))
        });
        for step in ready.into_iter().chain(signalled.filter(|_| ready.is_none())) {
            let mut next = world.clone();
            match &tester.steps[step].action {
                Action::Send(sent) => {
                    next.tokens
                        [(0..).find(|&m| self.component.message(m) == *sent).unwrap() as usize] +=
                        1;
                }
                Action::Signal { number, .. } => _ = next.signals.insert(*number),
                _ => {}
            }
            self.monitor.see(&mut next.done, at, &self.test.describe(&tester.steps[step]));
            next.testers[at].as_mut().unwrap().finish(step);
            worlds.push(next);
        }
        let mut next = world.clone();
        if let Some(output) = next.queues[at].pop_front().filter(|_| ready.is_none()) {
            match progress.expects(tester, &output) {
                Ok(step) => next.testers[at].as_mut().unwrap().arrive(step),
                Err(verdict) => {
                    self.depart(at, progress, verdict, Some(&output));
                    next.testers[at] = None;
                }
            }
            worlds.push(next);
        }
        worlds
    }

    /// False if there are too many worlds to try them all.
    fn run(&mut self) -> bool {
        let testers = &self.test.testers;
        let mut pending = vec![World {
            tokens: self.component.ground.initial(),
            testers: testers.iter().map(|tester| Some(Progress::start(tester))).collect(),
            queues: vec![VecDeque::new(); testers.len()],
            signals: BTreeSet::new(),
            done: vec![0; self.component.pcos.len()],
        }];
        let mut seen = HashSet::new();
        while let Some(world) = pending.pop().filter(|_| seen.len() < 500) {
            if !seen.insert(world.clone()) {
                continue;
            }
            let mut worlds = self.component_moves(&world);
            (0..testers.len()).for_each(|at| worlds.extend(self.tester_moves(&world, at)));
            if world.testers.iter().all(|each| each.as_ref().is_some_and(Progress::passed)) {
                assert!(
                    self.monitor.is_met(&world.done),
                    "slow testers pass out of order\n{}",
                    self.case
                );
            }
            for (at, progress) in world.testers.iter().enumerate().filter(|_| worlds.is_empty()) {
                if let Some(progress) = progress {
                    self.depart(at, progress, progress.on_silence(&testers[at]), None);
                }
            }
            pending.extend(worlds);
        }
        seen.len() < 500
    }
}

/// Checks the testers with queues, and that they tolerate nothing that cannot happen.
fn check_queues(component: &Component, purpose: Option<&Purpose>, test: &Test, case: &str) {
    let monitor = Monitor::new(component, purpose, test);
    let mut simulation =
        Simulation { component, test, monitor, departures: Departures::new(), case };
    let endless = component.whole().endless(|_| true).contains(&true);
    if simulation.run() && !test.lenient && !endless && test.coordinations() == 0 {
        let mut tolerated = Departures::new();
        for (at, tester) in test.testers.iter().enumerate() {
            for (index, step) in tester.steps.iter().enumerate() {
                let outputs = step.tolerates.iter().cloned().map(Some);
                let all = outputs.chain(step.tolerates_silence.then_some(None));
                tolerated.extend(all.map(|what| (at, index, what)));
            }
        }
        assert_eq!(tolerated, simulation.departures, "{case}");
    }
}

#[test]
fn tests_for_purposes_are_sound_and_strict() {
    let (mut tests, mut coordinated, mut tolerant) = (0, 0, 0);
    for seed in cases(100) {
        let case = Case::random(seed + (1 << 32));
        let component = component(&case.net);
        let purpose = purpose(&component, &case.purpose).unwrap();
        for test in derive(&component, &case.purpose).tests {
            check_net(&component, Some(&purpose), &test, &case.to_string());
            check_queues(&component, Some(&purpose), &test, &case.to_string());
            let mut steps = test.testers.iter().flat_map(|tester| &tester.steps);
            tolerant += usize::from(steps.any(|step| !step.tolerates.is_empty()));
            (tests, coordinated) = (tests + 1, coordinated + test.coordinations().min(1));
        }
    }
    assert!(tests > 40 && coordinated > 2 && tolerant > 5, "{tests} {coordinated} {tolerant}");
}

#[test]
fn tests_without_a_purpose_are_sound_and_cover_what_can_occur() {
    for seed in cases(50) {
        let case = Case::random(seed + (2 << 32));
        let component = component(&case.net);
        let derived =
            component.derive(None, super::Budget::events(5000), &Limits::default()).unwrap();
        let (gaps, mut accounted) = (derived.gaps.unwrap(), BTreeSet::new());
        for test in &derived.tests {
            check_net(&component, None, test, &case.net);
            check_queues(&component, None, test, &case.net);
            accounted.extend(test.covers.iter().cloned());
        }
        accounted.extend(gaps.unobservable);
        let unfolding = component.unfold(None, &Limits::default()).unwrap();
        let occur =
            unfolding.prefix.events.iter().map(|event| component.show_binding(event.rule).into());
        assert_eq!(accounted, occur.collect(), "{}", case.net);
        assert_eq!(accounted.len() + gaps.infeasible.len(), component.net().transitions.len());
    }
}

/// The words for an action, and the actions before it.
type Wanted<'a> = (Vec<String>, &'a [crate::unfold::purpose::ActionId]);
