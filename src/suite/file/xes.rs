//! Reads an XES event log: a trace is a test, and an event names a transition by `concept:name`.

use super::lifecycles::{LIFECYCLE_KEY, Lifecycles};
use super::{Builder, LogOptions, Step, Written};
use crate::error::Result;
use crate::formats::Input;
use crate::formats::xml::{Element, Xml};
use crate::limits::Limits;

/// The keys of the attributes that say more of a step than its transition.
pub(crate) const BINDING_KEY: &str = "binding.";
pub(crate) const DRAW_KEY: &str = "draw.";
pub(crate) const EXPECT_KEY: &str = "expect.";
pub(crate) const TIME_KEY: &str = "model.time";
/// Says which transition it was, where several share the label in `concept:name`.
pub(crate) const TRANSITION_KEY: &str = "model.transition";

const NAME_KEY: &str = "concept:name";

struct Log<'a, 'b> {
    builder: &'b mut Builder<'a>,
    /// The attributes of each `<global>`, which hold where a trace or an event has none of its own.
    trace_defaults: Vec<Element>,
    event_defaults: Vec<Element>,
    /// The attributes that name the activity, joined by `+`.
    activity_keys: Vec<String>,
    lifecycles: Lifecycles<'a>,
}

pub(super) fn read(
    input: Input<'_>,
    options: &LogOptions,
    builder: &mut Builder<'_>,
    limits: &Limits,
) -> Result<()> {
    let mut xml = Xml::new(input, limits);
    let root = xml.root()?;
    if root.name() != "log" {
        let message = format!("<{}> does not start an XES log", root.name());
        return Err(xml
            .error(root.position, message)
            .note("the model comes first, then the suite"));
    }
    let mut log = Log {
        lifecycles: Lifecycles::new(builder.net),
        activity_keys: vec![options.activity.as_deref().unwrap_or(NAME_KEY).to_owned()],
        builder,
        trace_defaults: Vec::new(),
        event_defaults: Vec::new(),
    };
    while let Some(child) = xml.child()? {
        match child.name() {
            "trace" => log.trace(&mut xml, &child)?,
            "global" => log.global(xml.tree(child, &[])?),
            "classifier"
                if child
                    .attribute("name")
                    .is_some_and(|it| Some(it) == options.activity.as_deref()) =>
            {
                log.activity_keys = classifier_keys(child.attribute("keys").unwrap_or(NAME_KEY));
                xml.skip()?;
            }
            other => {
                log.lifecycles.outside_traces += u64::from(other == "event");
                xml.skip()?;
            }
        }
    }
    xml.finish()?;
    log.lifecycles.finish(&mut log.builder.suite)
}

/// The keys of a classifier have blanks between them, and quotes around those with a blank.
fn classifier_keys(keys: &str) -> Vec<String> {
    let parts = keys
        .split('\'')
        .enumerate()
        .flat_map(|(number, part)| part.split(move |c: char| number % 2 == 0 && c.is_whitespace()));
    parts.filter(|key| !key.is_empty()).map(str::to_owned).collect()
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

    /// `None` for an event that is skipped for its lifecycle.
    fn step(&mut self, event: &Element) -> Result<Option<Step>, String> {
        let own = || event.children.iter().filter_map(key_and_value);
        let defaults = self.event_defaults.iter().filter_map(key_and_value);
        let defaults = defaults.filter(|(key, _)| own().all(|(own, _)| own != *key));
        let mut written = Written::default();
        let mut unique_name = None;
        let mut lifecycle = "complete";
        for (key, value) in own().chain(defaults) {
            match key {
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
        let value = |wanted: &String| {
            let mut all = own().chain(self.event_defaults.iter().filter_map(key_and_value));
            let found = all.find(|(key, _)| key == wanted).map(|(_, value)| value);
            found.ok_or_else(|| format!("this event has no `{wanted}`"))
        };
        // The lifecycle is looked at apart, whether or not a classifier names it.
        let keys = self.activity_keys.iter().filter(|key| *key != LIFECYCLE_KEY);
        let activity = keys.map(value).collect::<Result<Vec<_>, _>>()?.join("+");
        let Some(name) = self.lifecycles.name(self.builder, &activity, lifecycle) else {
            return Ok(None);
        };
        written.transition = unique_name.map_or(name.into(), Into::into);
        Ok(Some(self.builder.step(&written)))
    }
}
