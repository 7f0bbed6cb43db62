//! Complete finite prefixes, after Esparza, Römer and Vogler (2002).
//!
//! What is unfolded is a [`System`]: a safe net whose tokens carry a number. Safety makes the
//! adequate order total. Configurations are compared by size, then by Parikh vector, then by Foata
//! normal form, and an event is a cut-off if a smaller local configuration has its marking.
//!
//! Events are numbered in order of size, so each comes after its causes.

mod budget;
mod builder;
mod concurrency;
mod cut;

use std::ops::Range;

pub(crate) use budget::Budget;
pub(super) use builder::build;

use crate::error::Result;
use crate::limits::Stop;
use crate::net::Rows;

/// A place of a [`System`], which holds at most one token.
pub(super) type Slot = u32;
pub(super) type EventId = u32;
pub(super) type ConditionId = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Token {
    pub slot: Slot,
    pub value: u64,
}

/// The transitions of a [`System`] are *rules*. A rule takes a token from each slot of its preset,
/// which is never empty, and has any number of outcomes, depending on their values.
pub(super) trait System {
    fn slots(&self) -> usize;

    fn initial(&self) -> Vec<Token>;

    /// The preset of each rule.
    fn presets(&self) -> Vec<Vec<Slot>>;

    /// False if the rule has no outcome with this value at this position of its preset.
    fn admits(&self, rule: usize, position: usize, value: u64) -> bool;

    /// The tokens that each outcome gives. They may depend on nothing but the arguments.
    fn fire(&mut self, rule: usize, values: &[u64]) -> Result<Vec<Vec<Token>>>;

    /// Whether to stop at this event, which is the newest of the prefix.
    fn stops_at(&mut self, _prefix: &Prefix, _event: EventId) -> bool {
        false
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Condition {
    pub token: Token,
    pub producer: Option<EventId>,
}

#[derive(Clone, Debug)]
pub(super) struct Event {
    pub rule: usize,
    pub outcome: u32,
    /// In the order of the rule's preset.
    pub preset: Box<[ConditionId]>,
    pub postset: Range<ConditionId>,
    /// The number of events in its local configuration.
    pub size: u32,
    /// Its level in the Foata normal form.
    pub depth: u32,
    pub cutoff: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Ending {
    Complete,
    /// The system asked to stop at this event.
    Reached(EventId),
    Stopped(Stop),
    /// These slots can hold two tokens at once, so the prefix is void.
    Unsafe(Vec<Slot>),
}

#[derive(Debug, Default)]
pub(super) struct Prefix {
    pub events: Vec<Event>,
    /// The initial ones come first.
    pub conditions: Vec<Condition>,
}

impl Prefix {
    pub fn event(&self, event: EventId) -> &Event {
        &self.events[event as usize]
    }

    pub fn condition(&self, condition: ConditionId) -> Condition {
        self.conditions[condition as usize]
    }

    /// The events that directly precede one with this preset, perhaps with repeats.
    pub fn causes<'a>(&'a self, preset: &'a [ConditionId]) -> impl Iterator<Item = EventId> + 'a {
        preset.iter().filter_map(|&condition| self.condition(condition).producer)
    }

    /// The events that precede one with this preset, in an order in which they can occur.
    pub fn past(&self, preset: &[ConditionId]) -> Vec<EventId> {
        let mut seen = hashbrown::HashSet::new();
        let mut past: Vec<_> = self.causes(preset).filter(|&cause| seen.insert(cause)).collect();
        let mut next = 0;
        while let Some(&event) = past.get(next) {
            past.extend(self.causes(&self.event(event).preset).filter(|&cause| seen.insert(cause)));
            next += 1;
        }
        past.sort_unstable();
        past
    }

    /// The local configuration of an event: its past, and then the event itself.
    pub fn configuration(&self, event: EventId) -> Vec<EventId> {
        let mut events = self.past(&self.event(event).preset);
        events.push(event);
        events
    }

    /// The events that take each condition.
    pub fn consumers(&self) -> Rows<EventId> {
        Rows::grouped(self.conditions.len(), || {
            (0..).zip(&self.events).flat_map(|(id, event): (EventId, _)| {
                event.preset.iter().map(move |&condition| (condition as usize, id))
            })
        })
    }
}
