//! A step as JSON, for suites, adapters and results alike.

use serde_json::{Map, Value as Json};

use crate::ml::Time;
use crate::net::{Binding, Net};

pub(crate) fn step_json(net: &Net, binding: &Binding, time: Option<Time>) -> Map<String, Json> {
    let draws = || binding.draws.iter().map(|draw| &*draw.text).collect();
    let fields = [
        ("transition", Some(Json::from(&*net.transition(binding.transition).name))),
        ("binding", Some(net.assignments(binding).collect())),
        ("draws", (!binding.draws.is_empty()).then(draws)),
        ("time", time.map(time_json)),
    ];
    fields.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect()
}

/// Whole times are written as integers.
pub(crate) fn time_json(time: Time) -> Json {
    match time.get() {
        whole if whole.fract() == 0.0 => (whole as i64).into(),
        real => real.into(),
    }
}
