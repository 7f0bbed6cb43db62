//! A test as a closed net: the testers, composed with the component on its ports.
//!
//! Each tester is a state machine that ends in its place `pass`, `inconclusive` or `fail`. It has
//! priority over the component, so it reads outputs in their order. A timeout has the least
//! priority, so it occurs only when nothing else can. A `quiet` step ends just before that.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::component::Component;
use super::intern::Interner;
use super::plain::{PlainNet, arc};
use super::tester::{Action, Departure, Message, Progress, Test, Tester};
use crate::diagnostic::Diagnostic;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::Limits;
use crate::net::{ArcKind, Direction, NORMAL_PRIORITY, Net, PlaceId, Priority};

const TESTER_PRIORITY: Priority = NORMAL_PRIORITY / 10;
const QUIET_PRIORITY: Priority = NORMAL_PRIORITY * 5;
const TIMEOUT_PRIORITY: Priority = NORMAL_PRIORITY * 10;

/// A tester has a state for each subset of its concurrent receives.
const MAX_STATES: u64 = 1 << 16;

impl Component {
    /// The first places of the net are the component's ground places.
    pub fn test_system(&self, test: &Test, limits: &Limits) -> Result<Net> {
        let ground = &self.ground;
        let mut net = PlainNet::new(self.net(), &test.name);
        let (mut ports, mut outputs) = (HashMap::new(), BTreeMap::<&str, Vec<_>>::new());
        for (id, place) in (0..).zip(&ground.places) {
            let message = self.message(id);
            let place = net.place(&message.to_string(), place.initial);
            if let Some(port) = &self.place(id).port {
                if port.direction == Direction::Output {
                    outputs.entry(&port.pco).or_default().push((message.clone(), place));
                }
                ports.insert(message, place);
            }
        }
        for transition in 0..ground.transition_count() {
            let arcs = ground.arcs(transition);
            let made = self.show_binding(transition);
            let made = &mut net.transition(&made, &[], &[]).arcs;
            for (kind, arcs) in [
                (ArcKind::Input, arcs.inputs),
                (ArcKind::Output, arcs.outputs),
                (ArcKind::Inhibitor, arcs.inhibitors),
            ] {
                made.extend(arcs.iter().map(|each| arc(kind, PlaceId(each.place), each.weight)));
            }
            made.extend(arcs.resets.iter().map(|&place| arc(ArcKind::Reset, PlaceId(place), 1)));
        }
        let signals =
            (1..=test.coordinations()).map(|number| net.place(&format!("signal {number}"), 0));
        let signals: Vec<_> = signals.collect();
        let endless = self.whole().endless(|_| true).contains(&true);
        for tester in &test.testers {
            let outputs = &outputs.remove(&*tester.pco).unwrap_or_default();
            let mut end = |verdict: &str, marked: bool| {
                net.place(&format!("{}.{verdict}", tester.name), u64::from(marked))
            };
            let pass = end("pass", tester.steps.is_empty());
            let inconclusive = end("inconclusive", false);
            let fail = end("fail", false);
            let ends = VerdictPlaces { pass, inconclusive, fail };
            let mut machine = TesterMachine {
                net: &mut net,
                tester,
                ends,
                states: Interner::default(),
                places: Vec::new(),
            };
            machine.build(test, &ports, outputs, &signals, limits)?;
            // Otherwise a component that never falls silent would fill the port without bound.
            for (message, port) in outputs.iter().filter(|_| endless) {
                for end in [pass, inconclusive, fail] {
                    machine.edge(
                        &format!("discard {message}"),
                        &[end, *port],
                        &[end],
                        TESTER_PRIORITY,
                    );
                }
            }
        }
        for (message, port) in outputs.values().flatten().filter(|_| endless) {
            net.transition(&format!("discard {message}"), &[*port], &[]).priority = TESTER_PRIORITY;
        }
        Ok(net.finish())
    }
}

struct VerdictPlaces {
    pass: PlaceId,
    inconclusive: PlaceId,
    fail: PlaceId,
}

/// Adds one tester to the net, with a place for each [`Progress`] that it can have.
struct TesterMachine<'a> {
    net: &'a mut PlainNet,
    tester: &'a Tester,
    ends: VerdictPlaces,
    states: Interner<Progress>,
    places: Vec<PlaceId>,
}

impl TesterMachine<'_> {
    fn place(&mut self, progress: Progress) -> PlaceId {
        if progress.passed() {
            return self.ends.pass;
        }
        let state = self.states.id(progress) as usize;
        if state == self.places.len() {
            let name = format!("{}.{state}", self.tester.name);
            self.places.push(self.net.place(&name, u64::from(state == 0)));
        }
        self.places[state]
    }

    fn end(&self, departure: Departure) -> PlaceId {
        match departure {
            Departure::Inconclusive => self.ends.inconclusive,
            Departure::Fail => self.ends.fail,
        }
    }

    /// A transition is named after the state that it leaves, which is the first of `takes`.
    fn edge(&mut self, label: &str, takes: &[PlaceId], gives: &[PlaceId], priority: Priority) {
        let name = format!("{} {label}", self.net.name(takes[0]));
        self.net.transition(&name, takes, gives).priority = priority;
    }

    fn build(
        &mut self,
        test: &Test,
        ports: &HashMap<Message, PlaceId>,
        outputs: &[(Message, PlaceId)],
        signals: &[PlaceId],
        limits: &Limits,
    ) -> Result<()> {
        let tester = self.tester;
        self.place(Progress::start(tester));
        let mut state = 0;
        while state < self.states.count() {
            limits.check()?;
            if state == MAX_STATES {
                let text = format!("as a net, tester {} has over {MAX_STATES} states", tester.name);
                return Err(Error::new(ErrorKind::TooLarge, Diagnostic::error(text)));
            }
            let progress = self.states.get(state).clone();
            let from = self.places[state as usize];
            state += 1;
            let next = progress.ready(tester).next();
            let awaits = progress.awaited(tester).filter(|_| next.is_none());
            for at in next.into_iter().chain(awaits) {
                let mut takes = vec![from];
                let mut gives = Vec::new();
                match &tester.steps[at].action {
                    Action::Send(message) => gives.extend(ports.get(message)),
                    Action::Signal { number, .. } => gives.push(signals[number - 1]),
                    Action::Await { number, .. } => takes.push(signals[number - 1]),
                    Action::Receive(_) if next.is_none() => continue,
                    Action::Receive(_) | Action::Quiet(_) => {}
                }
                let mut after = progress.clone();
                after.finish(at);
                gives.push(self.place(after));
                let priority =
                    tester.steps[at].quiet_seconds().map_or(TESTER_PRIORITY, |_| QUIET_PRIORITY);
                self.edge(&test.describe(&tester.steps[at]), &takes, &gives, priority);
            }
            if next.is_some() {
                continue;
            }
            for (message, port) in outputs {
                let (verb, to) = match progress.expects(tester, message) {
                    Err(departure) => ("unexpected", self.end(departure)),
                    Ok(at) => {
                        let mut after = progress.clone();
                        after.arrive(at);
                        let due = after.ready(tester).next() == Some(at);
                        if due {
                            after.finish(at);
                        }
                        (if due { "receive" } else { "hold" }, self.place(after))
                    }
                };
                self.edge(&format!("{verb} {message}"), &[from, *port], &[to], TESTER_PRIORITY);
            }
            self.edge(
                "timeout",
                &[from],
                &[self.end(progress.on_silence(tester))],
                TIMEOUT_PRIORITY,
            );
        }
        Ok(())
    }
}
