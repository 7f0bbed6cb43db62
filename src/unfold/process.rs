//! The complete finite prefix of a component, as the user sees it.
//!
//! Each input that an event takes is a condition of its own, which is there from the start, and
//! each output is one that nothing takes. Neither is part of the marking that decides cut-offs.

use std::collections::BTreeMap;

use super::component::Component;
use super::part::Part;
use super::plain::PlainNet;
use super::prefix::{Budget, Ending, EventId, Prefix};
use crate::diagnostic::Diagnostic;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::{Limits, Stop};
use crate::net::{Direction, Net};
use crate::setting::Sentence;

/// [`pumped`] looks at no more than this many of the last events.
const PUMP_WINDOW: usize = 256;

pub(crate) struct Unfolding<'a> {
    component: &'a Component,
    pub(super) part: Part,
    pub(super) prefix: Prefix,
    pub stopped: Option<Stop>,
}

impl Component {
    /// Without `max_events`, a net that is proved unbounded is an error.
    pub fn unfold(&self, max_events: Option<usize>, limits: &Limits) -> Result<Unfolding<'_>> {
        let mut part = self.whole();
        let watch = max_events.is_none() && !part.ordered().contains(&true);
        let stop = || {
            move |part: &Part, prefix: &Prefix, event| {
                watch && pumped(part, prefix, event).is_some()
            }
        };
        let (prefix, ending) =
            part.unfold(Budget::events(max_events.unwrap_or(usize::MAX)), limits, stop)?;
        let stopped = match ending {
            Ending::Stopped(stop) => Some(stop),
            Ending::Reached(event) => {
                let place = pumped(&part, &prefix, event).map(|place| self.message(place));
                let place = place.map_or(String::new(), |place| format!(" in {place}"));
                let error = Diagnostic::error(format!("the net is unbounded{place}"))
                    .located(&self.net().file)
                    .advice(Sentence::new(
                        "it has no complete finite prefix; {} gives its start",
                        ["max_events"],
                    ));
                return Err(Error::new(ErrorKind::TooLarge, error));
            }
            Ending::Complete | Ending::Unsafe(_) => None,
        };
        Ok(Unfolding { component: self, part, prefix, stopped })
    }
}

/// A place that is proved unbounded: the last few events of this local configuration together add
/// tokens to it and lower no place, so they can be repeated for ever.
fn pumped(part: &Part, prefix: &Prefix, event: EventId) -> Option<u32> {
    let newest = prefix.event(event);
    // Growth shows in a count, and looking only when one doubles costs next to nothing.
    let counts = newest.postset.clone().map(|condition| prefix.condition(condition).token.value);
    let most = part.moves[newest.rule].touches.iter().map(|touch| touch.give).max().unwrap_or(0);
    let doubled = |count: u64| count > 1 && count - (1 << count.ilog2()) < most;
    if !counts.into_iter().any(doubled) {
        return None;
    }
    let mut changes = BTreeMap::<u32, i128>::new();
    for &event in prefix.configuration(event).iter().rev().take(PUMP_WINDOW) {
        for touch in &part.moves[prefix.event(event).rule].touches {
            *changes.entry(touch.slot).or_default() +=
                i128::from(touch.give) - i128::from(touch.take);
        }
        if changes.values().all(|&change| change >= 0)
            && let Some((&slot, _)) = changes.iter().find(|(_, change)| **change > 0)
        {
            return Some(part.places[slot as usize]);
        }
    }
    None
}

impl Unfolding<'_> {
    pub fn events(&self) -> usize {
        self.prefix.events.len()
    }

    pub fn conditions(&self) -> usize {
        let conditions = self.prefix.conditions.iter();
        let inner = conditions.filter(|each| (each.token.slot as usize) < self.part.places.len());
        let moves = self.prefix.events.iter().map(|event| &self.part.moves[event.rule]);
        inner.count() + moves.map(|step| step.inputs.len() + step.outputs.len()).sum::<usize>()
    }

    /// The numbers of the cut-offs among the transitions of [`Self::to_net`].
    pub fn cutoffs(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.events()).filter(|&event| self.prefix.events[event].cutoff)
    }

    /// The places whose conditions stand for a number of tokens.
    pub fn counted(&self) -> Vec<String> {
        let places = self.part.places.iter().zip(&self.part.counted).filter(|each| *each.1);
        let mut names: Vec<_> =
            places.map(|(&place, _)| self.component.place(place).name.to_string()).collect();
        names.dedup();
        names
    }

    /// The occurrence net. A node is named by its number and by what it is an occurrence of.
    pub fn to_net(&self) -> Net {
        let Self { component, part, prefix, .. } = self;
        let mut net = PlainNet::new(component.net(), "prefix");
        let condition = |net: &mut PlainNet, label: &str, marked: bool| {
            net.place(&format!("c{} {label}", net.places() + 1), u64::from(marked))
        };
        let mut places = Vec::with_capacity(prefix.conditions.len());
        for each in &prefix.conditions {
            let slot = each.token.slot as usize;
            places.push(part.places.get(slot).map(|&place| {
                let mut label = component.message(place).to_string();
                if part.counted[slot] {
                    label = format!("{label} = {}", each.token.value);
                }
                condition(&mut net, &label, each.producer.is_none())
            }));
        }
        for (number, event) in (1..).zip(&prefix.events) {
            let step = &part.moves[event.rule];
            let mut takes: Vec<_> = event.preset.iter().flat_map(|&c| places[c as usize]).collect();
            let mut gives: Vec<_> =
                event.postset.clone().flat_map(|c| places[c as usize]).collect();
            for (messages, direction, nodes) in [
                (&step.inputs, Direction::Input, &mut takes),
                (&step.outputs, Direction::Output, &mut gives),
            ] {
                for &message in messages {
                    let (sign, input) = match direction {
                        Direction::Input => ('?', true),
                        Direction::Output => ('!', false),
                    };
                    let pco = &component.pcos[component.pco(message)];
                    let label = format!("{pco}{sign}{}", component.message(message));
                    nodes.push(condition(&mut net, &label, input));
                }
            }
            let mark = if event.cutoff { " (cut-off)" } else { "" };
            let name = format!("e{number} {}{mark}", component.show_binding(step.transition));
            net.transition(&name, &takes, &gives);
        }
        net.finish()
    }
}
