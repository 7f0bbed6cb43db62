//! One requirement, as `requirements` and `cover --missing` show it.

use serde_json::Value;

use super::json::{Object, put};
use super::printable;
use crate::count::Criterion;
use crate::net::Net;
use crate::suite::{Requirement, Way, step_json};

/// A path shows each step between its markings, as in `m0 [SM {s = d(1)}> m1`.
pub(crate) fn line(net: &Net, criterion: Criterion, requirement: &Requirement) -> String {
    if !criterion.is_about_paths() {
        return printable(&requirement.text).into_owned();
    }
    let steps =
        requirement.way.iter().map(|(binding, _)| format!(" [{}> ", net.show_binding(binding)));
    let parts = requirement.text.split(' ').zip(steps.chain([String::new()]));
    printable(&parts.map(|(marking, step)| marking.to_owned() + &step).collect::<String>())
        .into_owned()
}

/// It is a test too, which covers the requirement.
pub(crate) fn json(net: &Net, criterion: Criterion, requirement: &Requirement) -> Object {
    let mut object = Object::new();
    put(&mut object, "name", &*requirement.text);
    put(&mut object, "criterion", criterion.name());
    put(&mut object, "steps", way_json(net, &requirement.way));
    object
}

pub(super) fn way_json(net: &Net, way: &Way) -> Value {
    way.iter().map(|(binding, time)| step_json(net, binding, *time)).collect()
}

pub(super) fn way_text(net: &Net, way: &Way) -> String {
    let steps: Vec<_> = way.iter().map(|(binding, _)| binding.clone()).collect();
    printable(&net.show_steps(&steps)).into_owned()
}
