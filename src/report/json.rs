//! The pieces that JSON results share. Figures are decimal strings, since counts outgrow numbers.

use serde_json::Value;

use crate::error::{Error, ErrorKind};
use crate::limits::Stop;
use crate::net::{Binding, Marking, Net, TransitionId};

pub(crate) type Object = serde_json::Map<String, Value>;

const FORMAT: u32 = 1;

pub(crate) fn put(object: &mut Object, key: &str, value: impl Into<Value>) {
    object.insert(key.to_owned(), value.into());
}

/// The keys with which every result starts.
pub(crate) fn head(model: &str, stopped_by: Option<Stop>) -> Object {
    let mut object = Object::new();
    put(&mut object, "format", FORMAT);
    put(&mut object, "model", model);
    put(&mut object, "complete", stopped_by.is_none());
    if let Some(stop) = stopped_by {
        put(&mut object, "stopped_by", stop.name());
    }
    object
}

/// What stands for the result of a model that gave none.
pub(crate) fn failure(model: &str, error: &Error) -> Object {
    if let ErrorKind::Stopped(stop) = error.kind() {
        return head(model, Some(stop));
    }
    let mut object = head(model, None);
    object.shift_remove("complete");
    put(&mut object, "error", error.to_string());
    object
}

/// Adds `skipped_events`, if the suite was a log.
pub(crate) fn put_skipped(object: &mut Object, skipped_events: Option<u64>) {
    skipped_events.iter().for_each(|events| put(object, "skipped_events", events.to_string()));
}

/// A step as a suite has it.
pub(crate) fn step(net: &Net, binding: &Binding) -> Value {
    crate::suite::step_json(net, binding, None).into()
}

pub(crate) fn steps(net: &Net, steps: &[Binding]) -> Value {
    steps.iter().map(|binding| step(net, binding)).collect()
}

/// Gives an object the tokens of each marked place as `marking`, and the `clock` if that is past 0.
pub(super) fn put_marking(object: &mut Value, net: &Net, marking: &Marking) {
    object["marking"] = net.marked(marking).collect();
    if let Some(clock) = marking.clock() {
        object["clock"] = clock.to_string().into();
    }
}

pub(crate) fn names(net: &Net, transitions: &[TransitionId]) -> Value {
    transitions.iter().map(|&transition| &*net.transition(transition).name).collect()
}
