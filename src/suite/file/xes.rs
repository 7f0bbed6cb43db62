//! Reads an XES event log: a trace is a test, and an event names a transition by `concept:name`.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::{Builder, Step, Written};
use crate::diagnostic::Diagnostic;
use crate::error::Result;
use crate::formats::Input;
use crate::formats::xml::{Element, Xml};
use crate::limits::Limits;
use crate::net::Net;

/// The keys of the attributes that say more of a step than its transition.
pub(crate) const BINDING_KEY: &str = "binding.";
pub(crate) const DRAW_KEY: &str = "draw.";
pub(crate) const EXPECT_KEY: &str = "expect.";
pub(crate) const TIME_KEY: &str = "model.time";
/// Says which transition it was, where several share the label in `concept:name`.
pub(crate) const TRANSITION_KEY: &str = "model.transition";

const NAME_KEY: &str = "concept:name";
const LIFECYCLE_KEY: &str = "lifecycle:transition";

/// A message names at most this many of the lifecycle values that were skipped.
const NAMED_LIFECYCLES: usize = 6;

struct Log<'a, 'b> {
    builder: &'b mut Builder<'a>,
    /// The attributes of each `<global>`, which hold where a trace or an event has none of its own.
    trace_defaults: Vec<Element>,
    event_defaults: Vec<Element>,
    /// The names like `pay+Start`, by their spelling with the lifecycle in lower case: `pay+start`.
    lifecycle_names: HashMap<String, &'a str>,
    skipped: Skipped,
}

/// The events that are no step of any test.
#[derive(Default)]
struct Skipped {
    /// How many there are of each lifecycle value, in lower case.
    by_lifecycle: BTreeMap<String, u64>,
    outside_traces: u64,
}

pub(super) fn read(input: Input<'_>, builder: &mut Builder<'_>, limits: &Limits) -> Result<()> {
    let mut xml = Xml::new(input, limits);
    let root = xml.root()?;
    if root.name() != "log" {
        let message = format!("<{}> does not start an XES log", root.name());
        return Err(xml
            .error(root.position, message)
            .note("the model comes first, then the suite"));
    }
    let mut log = Log {
        lifecycle_names: lifecycle_names(builder.net),
        builder,
        trace_defaults: Vec::new(),
        event_defaults: Vec::new(),
        skipped: Skipped::default(),
    };
    while let Some(child) = xml.child()? {
        match child.name() {
            "trace" => log.trace(&mut xml, &child)?,
            "global" => log.global(xml.tree(child, &[])?),
            other => {
                log.skipped.outside_traces += u64::from(other == "event");
                xml.skip()?;
            }
        }
    }
    xml.finish()?;
    log.finish()
}

fn lifecycle_names(net: &Net) -> HashMap<String, &str> {
    let names = net.transitions.iter().flat_map(|each| each.aliases.iter().chain([&each.name]));
    let entries = names.filter_map(|name| {
        let (activity, lifecycle) = name.rsplit_once('+')?;
        Some((format!("{activity}+{}", lifecycle.to_lowercase()), &**name))
    });
    entries.collect()
}

fn key_and_value(attribute: &Element) -> Option<(&str, &str)> {
    Some((attribute.attribute("key")?, attribute.attribute("value")?))
}

impl<'a> Log<'a, '_> {
    fn global(&mut self, mut global: Element) {
        // Without a scope, the standard means events.
        let defaults = match global.attribute("scope") {
            Some(scope) if scope.eq_ignore_ascii_case("trace") => &mut self.trace_defaults,
            _ => &mut self.event_defaults,
        };
        defaults.append(&mut global.children);
    }

    /// Reads the trace that has just been entered.
    fn trace(&mut self, xml: &mut Xml<'_>, trace: &Element) -> Result<()> {
        let name_in = |attribute: &Element| match key_and_value(attribute)? {
            (NAME_KEY, name) => Some(name.to_owned()),
            _ => None,
        };
        let mut name = self.trace_defaults.iter().find_map(name_in);
        let mut steps = Vec::new();
        while let Some(child) = xml.child()? {
            let child = xml.tree(child, &[])?;
            if child.name() == "event" {
                steps.extend(self.step(&child).map_err(|why| xml.error(child.position, why))?);
            } else {
                name = name_in(&child).or(name);
            }
        }
        self.builder.add_test(name, trace.position.line.into(), steps);
        Ok(())
    }

    /// `None` for an event that does not complete its activity, unless the net has a transition
    /// for it, named `activity+start` as ProM does.
    fn step(&mut self, event: &Element) -> Result<Option<Step>, String> {
        let own = || event.children.iter().filter_map(key_and_value);
        let defaults = self.event_defaults.iter().filter_map(key_and_value);
        let defaults = defaults.filter(|(key, _)| own().all(|(own, _)| own != *key));
        let mut written = Written::default();
        let (mut activity, mut unique_name) = (None, None);
        let mut lifecycle = "complete";
        for (key, value) in own().chain(defaults) {
            match key {
                NAME_KEY => activity = Some(value),
                LIFECYCLE_KEY => lifecycle = value.trim(),
                TRANSITION_KEY => unique_name = Some(value),
                _ if key.starts_with(EXPECT_KEY) => {
                    let place = key[EXPECT_KEY.len()..].to_owned();
                    written.expect.get_or_insert_default().insert(place, value.into());
                }
                TIME_KEY => {
                    written.time =
                        Some(value.parse().map_err(|_| format!("`{value}` is no model time"))?)
                }
                _ if key.starts_with(DRAW_KEY) => {
                    written.draws.get_or_insert_default().push(value.to_owned())
                }
                _ => written
                    .binding
                    .extend(key.strip_prefix(BINDING_KEY).map(|name| (name.into(), value.into()))),
            }
        }
        let activity = activity.ok_or("this event has no `concept:name`")?;
        let name = match self.lifecycle_name(activity, lifecycle) {
            Some(name) => name,
            None if lifecycle.eq_ignore_ascii_case("complete") => activity.to_owned(),
            None => {
                *self.skipped.by_lifecycle.entry(lifecycle.to_lowercase()).or_default() += 1;
                return Ok(None);
            }
        };
        written.transition = unique_name.map_or(name.into(), Into::into);
        Ok(Some(self.builder.step(&written)))
    }

    /// The net's name `activity+lifecycle`, in the log's letter case or else in any other.
    fn lifecycle_name(&self, activity: &str, lifecycle: &str) -> Option<String> {
        let exact = format!("{activity}+{lifecycle}");
        if self.builder.names.has_transition(&exact) {
            return Some(exact);
        }
        let name = self.lifecycle_names.get(&format!("{activity}+{}", lifecycle.to_lowercase()))?;
        Some((*name).to_owned())
    }

    /// Warns of the events that were skipped, and refuses the log if all were.
    fn finish(self) -> Result<()> {
        let suite = &mut self.builder.suite;
        let skipped = self.skipped.outside_traces + self.skipped.by_lifecycle.values().sum::<u64>();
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
        let message = self.skipped.explain(message.located(&suite.file));
        if kept == 0 {
            return Err(message.into());
        }
        suite.warnings.push(message);
        Ok(())
    }
}

impl Skipped {
    /// Adds the reasons to a message, as notes.
    fn explain(&self, mut message: Diagnostic) -> Diagnostic {
        if !self.by_lifecycle.is_empty() {
            let named = self.by_lifecycle.iter().take(NAMED_LIFECYCLES);
            let named = named.map(|(lifecycle, events)| format!("`{lifecycle:.40}` ({events})"));
            let more = (self.by_lifecycle.len() > NAMED_LIFECYCLES).then(|| "others".to_owned());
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
