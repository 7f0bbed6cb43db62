//! Tests that cover every transition of a component.
//!
//! A transition is best tested by the smallest event that gives an output and has the transition in
//! its local configuration, since only an output shows that it occurred. Larger tests are taken
//! first, and a transition that they cover gets none of its own.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hashbrown::{HashMap, HashSet};

use super::component::Component;
use super::derive::{Assembly, Derived, Gaps};
use super::embed::Occurrence;
use super::part::Part;
use super::prefix::{Budget, Ending, EventId, Prefix};
use crate::error::Result;
use crate::limits::{Limits, Stop};
use crate::net::TransitionId;

/// If the last transition first occurred as event `n`, the search for outputs that show the
/// transitions goes on up to event `FURTHER_FACTOR · n + FURTHER_EVENTS`.
const FURTHER_FACTOR: usize = 4;
const FURTHER_EVENTS: usize = 1000;

/// How long a run that was interrupted may go on, to make tests of the events that it has found.
const GRACE: Duration = Duration::from_millis(300);

/// Adds tests for all transitions to `derived`. On an error it keeps those that were made before.
pub(super) fn all(
    component: &Component,
    budget: Budget,
    limits: &Limits,
    derived: &mut Derived,
) -> Result<()> {
    let net = component.net();
    let parts = component.parts(&[]);
    let mut unsettled = HashMap::<_, usize>::new();
    for transition in parts.iter().flat_map(|part| transitions(component, part)) {
        *unsettled.entry(transition).or_default() += 1;
    }
    let mut cover =
        Cover { component, derived, covered: HashSet::new(), occurring: HashSet::new(), unsettled };
    let done = parts.into_iter().try_for_each(|mut part| cover.add(&mut part, budget, limits));
    let mut gaps = Gaps::default();
    for (id, transition) in net.transition_ids().zip(&net.transitions) {
        let gap = match cover.unsettled.get(&id) {
            _ if cover.covered.contains(&id) => continue,
            _ if done.is_ok() && cover.occurring.contains(&id) => &mut gaps.unobservable,
            None | Some(0) if !cover.occurring.contains(&id) => &mut gaps.infeasible,
            _ => &mut gaps.unknown,
        };
        gap.push(transition.name.clone());
    }
    derived.stopped = (!gaps.unknown.is_empty()).then_some(Stop::MaxEvents);
    derived.gaps = Some(gaps);
    done
}

struct Cover<'a> {
    component: &'a Component,
    derived: &'a mut Derived,
    covered: HashSet<TransitionId>,
    occurring: HashSet<TransitionId>,
    /// For each transition, how many parts have a binding of it and are not yet searched to the end.
    unsettled: HashMap<TransitionId, usize>,
}

impl Cover<'_> {
    fn add(&mut self, part: &mut Part, budget: Budget, limits: &Limits) -> Result<()> {
        let component = self.component;
        let wanted = transitions(component, part);
        let stop = || {
            let mut witnesses = Witnesses::default();
            let wanted = wanted.len();
            move |part: &Part, prefix: &Prefix, event| {
                witnesses.note(component, part, prefix, event);
                witnesses.suffice(wanted, event)
            }
        };
        let (prefix, ending) = part.unfold(budget, limits, stop)?;
        match ending {
            Ending::Stopped(Stop::MaxEvents) => {}
            Ending::Stopped(stop) => {
                let deadline = Some(Instant::now() + GRACE);
                let grace = Limits { deadline, interrupt: Arc::default(), ..limits.clone() };
                // The first limit is the one to report, however far the tests get.
                _ = self.add_tests(part, &prefix, &grace);
                return Err(stop.into());
            }
            _ => wanted.iter().for_each(|&t| *self.unsettled.entry(t).or_insert(1) -= 1),
        }
        self.add_tests(part, &prefix, limits)
    }

    /// A transition that a larger test takes but does not show gets its own test in a later round.
    fn add_tests(&mut self, part: &mut Part, prefix: &Prefix, limits: &Limits) -> Result<()> {
        let mut witnesses = Witnesses::default();
        (0..prefix.events.len() as EventId)
            .for_each(|e| witnesses.note(self.component, part, prefix, e));
        self.occurring.extend(witnesses.first.keys().copied());
        let mut untried = witnesses.largest_first(prefix);
        loop {
            let chosen = self.choose(part, prefix, &untried);
            if chosen.is_empty() {
                return Ok(());
            }
            untried.retain(|(transition, _)| !chosen.contains_key(transition));
            self.assemble(part, chosen, limits)?;
        }
    }

    /// The events of a test for each transition that needs one, in the order of the transitions.
    fn choose(
        &self,
        part: &Part,
        prefix: &Prefix,
        witnesses: &[(TransitionId, EventId)],
    ) -> BTreeMap<TransitionId, Vec<Occurrence>> {
        let component = self.component;
        let mut chosen = BTreeMap::new();
        let mut planned = HashSet::new();
        for &(transition, event) in witnesses {
            if self.covered.contains(&transition) || planned.contains(&transition) {
                continue;
            }
            let rules = prefix.configuration(event).into_iter().map(|e| prefix.event(e).rule);
            let events: Vec<_> = rules.map(|rule| Occurrence::plain(part, rule)).collect();
            let mut moves = events.iter().map(|event| &part.moves[event.rule]);
            if moves.any(|step| !step.inputs.is_empty() || !step.outputs.is_empty()) {
                planned.extend(events.iter().map(|event| origin(component, part, event.rule)));
                chosen.insert(transition, events);
            }
        }
        chosen
    }

    fn assemble(
        &mut self,
        part: &mut Part,
        chosen: BTreeMap<TransitionId, Vec<Occurrence>>,
        limits: &Limits,
    ) -> Result<()> {
        let component = self.component;
        for (transition, events) in chosen {
            limits.check_time()?;
            let name = &component.net().transition(transition).name;
            let mut assembly = Assembly::new(component, name, &[], part.pcos.iter().copied());
            assembly.add(part, &events, None, limits)?;
            self.covered.extend(&assembly.covered);
            let test = assembly.finish();
            // The same testers show the same, whichever run they were made from.
            if self.derived.tests.iter().all(|other| !other.acts_like(&test)) {
                self.derived.tests.push(test);
            }
        }
        Ok(())
    }
}

fn transitions(component: &Component, part: &Part) -> HashSet<TransitionId> {
    (0..part.moves.len()).map(|rule| origin(component, part, rule)).collect()
}

fn origin(component: &Component, part: &Part, rule: usize) -> TransitionId {
    component.ground.origin(part.moves[rule].transition)
}

/// The best event for each transition, among the events noted so far in their order.
#[derive(Default)]
struct Witnesses {
    /// The first event of each transition.
    first: BTreeMap<TransitionId, EventId>,
    /// The first event that gives an output and has the transition in its local configuration.
    shown: HashMap<TransitionId, EventId>,
    /// Whether each event precedes or is one with an output.
    followed: Vec<bool>,
    /// The last event that was the first of its transition.
    last_new: EventId,
}

impl Witnesses {
    fn note(&mut self, component: &Component, part: &Part, prefix: &Prefix, event: EventId) {
        let transition = |event| origin(component, part, prefix.event(event).rule);
        if *self.first.entry(transition(event)).or_insert(event) == event {
            self.last_new = event;
        }
        self.followed.push(false);
        let has_output = !part.moves[prefix.event(event).rule].outputs.is_empty();
        let mut pending = Vec::from_iter(has_output.then_some(event));
        while let Some(cause) = pending.pop() {
            if !std::mem::replace(&mut self.followed[cause as usize], true) {
                self.shown.entry(transition(cause)).or_insert(event);
                pending.extend(prefix.causes(&prefix.event(cause).preset));
            }
        }
    }

    /// Whether to stop at `event`, in a part that has `wanted` transitions.
    fn suffice(&self, wanted: usize, event: EventId) -> bool {
        let last_allowed = self.last_new as usize * FURTHER_FACTOR + FURTHER_EVENTS;
        self.shown.len() == wanted || self.first.len() == wanted && event as usize > last_allowed
    }

    /// The best event of each transition, the largest local configuration first. Events with an
    /// output precede all others, so that a test without one covers nothing that an output can show.
    fn largest_first(&self, prefix: &Prefix) -> Vec<(TransitionId, EventId)> {
        let best = |(&t, &first): (_, &EventId)| (t, self.shown.get(&t).copied().unwrap_or(first));
        let mut best: Vec<_> = self.first.iter().map(best).collect();
        best.sort_by_key(|&(transition, event)| {
            let own = self.first[&transition] == event;
            Reverse((self.shown.contains_key(&transition), prefix.event(event).size, event, own))
        });
        best
    }
}
