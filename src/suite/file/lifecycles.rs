//! Which events of a log are steps, by their lifecycle.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::{Builder, Suite};
use crate::diagnostic::Diagnostic;
use crate::error::Result;
use crate::net::Net;

pub(super) const LIFECYCLE_KEY: &str = "lifecycle:transition";

/// A message names at most this many of the lifecycle values that were skipped.
const NAMED_LIFECYCLES: usize = 6;

pub(super) struct Lifecycles<'a> {
    /// The names like `pay+Start`, by their spelling with the lifecycle in lower case: `pay+start`.
    names: HashMap<String, &'a str>,
    /// How many events of each lifecycle value, in lower case, are no step of any test.
    skipped: BTreeMap<String, u64>,
    pub outside_traces: u64,
}

impl<'a> Lifecycles<'a> {
    pub fn new(net: &'a Net) -> Self {
        let names = net.transitions.iter().flat_map(|each| each.aliases.iter().chain([&each.name]));
        let entries = names.filter_map(|name| {
            let (activity, lifecycle) = name.rsplit_once('+')?;
            Some((format!("{activity}+{}", lifecycle.to_lowercase()), &**name))
        });
        Self { names: entries.collect(), skipped: BTreeMap::new(), outside_traces: 0 }
    }

    /// The transition that an event names. `None` for one that does not complete its activity,
    /// unless the net has a transition for it, named `activity+start` as ProM does.
    pub fn name(
        &mut self,
        builder: &Builder<'_>,
        activity: &str,
        lifecycle: &str,
    ) -> Option<String> {
        let exact = format!("{activity}+{lifecycle}");
        if builder.names.has_transition(&exact) {
            return Some(exact);
        }
        let lifecycle = lifecycle.to_lowercase();
        match self.names.get(&format!("{activity}+{lifecycle}")) {
            Some(&name) => Some(name.to_owned()),
            None if lifecycle == "complete" => Some(activity.to_owned()),
            None => {
                *self.skipped.entry(lifecycle).or_default() += 1;
                None
            }
        }
    }

    /// Warns of the events that were skipped, and refuses the log if all were.
    pub fn finish(self, suite: &mut Suite) -> Result<()> {
        let skipped = self.outside_traces + self.skipped.values().sum::<u64>();
        suite.skipped_events = Some(skipped);
        if skipped == 0 {
            return Ok(());
        }
        let kept: u64 = suite.tests.iter().map(|test| test.steps.len() as u64).sum();
        let message = match (kept, skipped) {
            (0, _) => Diagnostic::error(format!(
                "every event of the log was skipped ({skipped} in all), so it tests nothing"
            )),
            (_, 1) => Diagnostic::warning(format!("1 of {} events was skipped", kept + 1)),
            _ => {
                Diagnostic::warning(format!("{skipped} of {} events were skipped", kept + skipped))
            }
        };
        let message = self.explain(message.located(&suite.file));
        if kept == 0 {
            return Err(message.into());
        }
        suite.warnings.push(message);
        Ok(())
    }

    /// Adds the reasons to a message, as notes.
    fn explain(&self, mut message: Diagnostic) -> Diagnostic {
        if !self.skipped.is_empty() {
            let named = self.skipped.iter().take(NAMED_LIFECYCLES);
            let named = named.map(|(lifecycle, events)| format!("`{lifecycle:.40}` ({events})"));
            let more = (self.skipped.len() > NAMED_LIFECYCLES).then(|| "others".to_owned());
            let values = named.chain(more).collect::<Vec<_>>().join(", ");
            message = message.note(format!("skipped for their `{LIFECYCLE_KEY}`: {values}")).note(
                "an event counts if its lifecycle is `complete`, or the net has a transition \
                 named ACTIVITY+LIFECYCLE",
            );
        }
        match self.outside_traces {
            0 => message,
            events => message.note(format!("skipped for being in no trace: {events}")),
        }
    }
}
