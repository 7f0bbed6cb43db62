//! A step as JSON, for suites, adapters and results alike.

use serde_json::{Map, Value as Json};

use crate::ml::Time;
use crate::net::{Binding, Net};

/// Leaves out the fields that would be empty.
pub(crate) fn step_json(net: &Net, binding: &Binding, time: Option<Time>) -> Map<String, Json> {
    let values: Map<_, _> =
        net.assignments(binding).map(|(name, value)| (name.to_owned(), value.into())).collect();
    let draws: Vec<_> = binding.draws.iter().map(|draw| Json::from(&*draw.text)).collect();
    let fields = [
        ("transition", Some(Json::from(&*net.transition(binding.transition).name))),
        ("binding", (!values.is_empty()).then(|| values.into())),
        ("draws", (!draws.is_empty()).then(|| draws.into())),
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
