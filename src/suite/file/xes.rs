//! Reads an XES event log: a trace is a test, and an event names a transition by `concept:name`.

use super::{Builder, Step, Written};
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

pub(super) fn read(input: Input<'_>, builder: &mut Builder<'_>, limits: &Limits) -> Result<()> {
    let mut xml = Xml::new(input, limits);
    let root = xml.root()?;
    if root.name() != "log" {
        let message = format!("<{}> does not start an XES log", root.name());
        return Err(xml
            .error(root.position, message)
            .note("the model comes first, then the suite"));
    }
    while let Some(trace) = xml.child()? {
        if trace.name() != "trace" {
            xml.skip()?;
            continue;
        }
        let (mut name, mut steps) = (None, Vec::new());
        while let Some(child) = xml.child()? {
            let child = xml.tree(child, &[])?;
            if child.name() == "event" {
                steps.extend(step(&child, builder).map_err(|why| xml.error(child.position, why))?);
            } else if let Some(("concept:name", value)) = attribute(&child) {
                name = Some(value.to_owned());
            }
        }
        builder.add_test(name, trace.position.line.into(), steps);
    }
    xml.finish()
}

fn attribute(element: &Element) -> Option<(&str, &str)> {
    Some((element.attribute("key")?, element.attribute("value")?))
}

/// `None` for an event that does not complete its activity, unless the net has a transition for
/// it, named `activity+start` as ProM does.
fn step(event: &Element, builder: &mut Builder<'_>) -> Result<Option<Step>, String> {
    let (mut written, mut activity, mut lifecycle) = (Written::default(), None, "complete");
    let mut unique = None;
    for (key, value) in event.children.iter().filter_map(attribute) {
        match key {
            "concept:name" => activity = Some(value),
            "lifecycle:transition" => lifecycle = value,
            TRANSITION_KEY => unique = Some(value),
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
    written.transition = match format!("{activity}+{lifecycle}") {
        staged if builder.names.has_transition(&staged) => staged.into(),
        _ if lifecycle.eq_ignore_ascii_case("complete") => activity.into(),
        _ => return Ok(None),
    };
    written.transition = unique.map_or(written.transition, Into::into);
    Ok(Some(builder.step(&written)))
}
