//! Tests that cover every transition of a component.
//!
//! A transition is best tested by the smallest event that gives an output and has the transition in
//! its local configuration, since only an output shows that it occurred. Larger tests are taken
//! first, and a transition that they cover gets none of its own.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};

use super::component::Component;
use super::derive::{Assembly, Derived, Gaps};
use super::embed::Occurrence;
use super::part::Part;
use super::prefix::{Ending, EventId, Prefix};
use crate::error::Result;
use crate::limits::{Limits, Stop};
use crate::net::TransitionId;

/// Once every transition has occurred, the prefix may grow by this factor and this many events in
/// search of outputs that show them.
const FURTHER: (usize, usize) = (4, 1000);

pub(super) fn all(
    component: &Component,
    max_events: usize,
    limits: &Limits,
    derived: &mut Derived,
) -> Result<()> {
    let net = component.net();
    let (mut covered, mut occurring) = (HashSet::new(), HashSet::new());
    let done = (|| {
        let mut open = HashSet::new();
        for (pcos, mut part) in component.parts(&[]) {
            let wanted: HashSet<_> =
                (0..part.moves.len()).map(|r| origin(component, &part, r)).collect();
            let stop = || {
                let (mut witnesses, wanted) = (Witnesses::default(), wanted.len());
                move |part: &Part, prefix: &Prefix, event| {
                    witnesses.note(component, part, prefix, event);
                    witnesses.suffice(wanted, event)
                }
            };
            let (prefix, ending) = part.unfold(max_events, limits, stop)?;
            let mut witnesses = Witnesses::default();
            (0..prefix.events.len() as EventId)
                .for_each(|e| witnesses.note(component, &part, &prefix, e));
            occurring.extend(witnesses.first.keys().copied());
            match ending {
                Ending::Stopped(Stop::MaxEvents) => open.extend(wanted),
                Ending::Stopped(stop) => return Err(stop.into()),
                _ => {}
            }
            let mut chosen = Vec::new();
            for (transition, event) in witnesses.largest_first(&prefix) {
                if covered.contains(&transition) {
                    continue;
                }
                let rules = prefix.configuration(event).into_iter().map(|e| prefix.event(e).rule);
                let events: Vec<_> = rules.map(|rule| Occurrence::plain(&part, rule)).collect();
                let mut moves = events.iter().map(|event| &part.moves[event.rule]);
                if moves.any(|step| !step.inputs.is_empty() || !step.outputs.is_empty()) {
                    covered.extend(events.iter().map(|event| origin(component, &part, event.rule)));
                    chosen.push((transition, events));
                }
            }
            chosen.sort_by_key(|each| each.0);
            for (transition, events) in chosen {
                let name = &net.transition(transition).name;
                let mut assembly = Assembly::new(component, name, &[], pcos.iter().copied());
                assembly.add((&pcos, &mut part), &events, None, limits)?;
                derived.tests.push(assembly.finish());
            }
        }
        Ok(open)
    })();
    let tested: HashSet<_> = derived.tests.iter().flat_map(|test| &test.covers).collect();
    let mut gaps = Gaps::default();
    for (id, transition) in net.transition_ids().zip(&net.transitions) {
        let gap = match &done {
            _ if tested.contains(&transition.name) => continue,
            Ok(_) if occurring.contains(&id) => &mut gaps.unobservable,
            Ok(open) if !open.contains(&id) => &mut gaps.infeasible,
            _ => &mut gaps.unknown,
        };
        gap.push(transition.name.clone());
    }
    derived.stopped = (!gaps.unknown.is_empty()).then_some(Stop::MaxEvents);
    derived.gaps = Some(gaps);
    done.map(drop)
}

fn origin(component: &Component, part: &Part, rule: usize) -> TransitionId {
    component.ground.origin(part.moves[rule].transition)
}

/// The best event for each transition, among the events noted so far in their order.
#[derive(Default)]
struct Witnesses {
    first: BTreeMap<TransitionId, EventId>,
    shown: HashMap<TransitionId, EventId>,
    /// Whether each event precedes or is one with an output.
    followed: Vec<bool>,
    /// The last event that was the first of its transition.
    novel: EventId,
}

impl Witnesses {
    fn note(&mut self, component: &Component, part: &Part, prefix: &Prefix, event: EventId) {
        let transition = |event| origin(component, part, prefix.event(event).rule);
        if *self.first.entry(transition(event)).or_insert(event) == event {
            self.novel = event;
        }
        self.followed.push(false);
        let speaks = !part.moves[prefix.event(event).rule].outputs.is_empty();
        let mut pending = Vec::from_iter(speaks.then_some(event));
        while let Some(cause) = pending.pop() {
            if !std::mem::replace(&mut self.followed[cause as usize], true) {
                self.shown.entry(transition(cause)).or_insert(event);
                pending.extend(prefix.causes(&prefix.event(cause).preset));
            }
        }
    }

    fn suffice(&self, wanted: usize, event: EventId) -> bool {
        let patience = self.novel as usize * FURTHER.0 + FURTHER.1;
        self.shown.len() == wanted || self.first.len() == wanted && event as usize > patience
    }

    /// Those with an output come first, so that none of them counts as covered by one without.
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
