//! What a tester asks of an implementation, and what it is told.

use std::sync::Arc;

use serde_json::{Map, Value as Json};

use super::player::State;
use super::step::step_json;
use crate::ml::{Bag, ColourSet, Time};
use crate::net::{Binding, Call, Net, PlaceId};

/// What a tester chooses.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Action {
    /// It has no result.
    Call(Call),
    /// In a net without calls.
    Step(Binding),
}

/// One step of a test, as it is written or as it went.
#[derive(Clone, Debug)]
pub(crate) struct Exchange {
    pub action: Arc<Action>,
    /// `None` where any will do.
    pub result: Option<Json>,
    /// Tokens that a suite expects after it.
    pub places: Vec<(PlaceId, Bag)>,
    /// The rest is filled in as the step is taken: the values that the implementation made up, the
    /// model time, and a marking in which it may have occurred.
    pub made_up: Vec<(ColourSet, Json)>,
    pub time: Option<Time>,
    pub before: Option<State>,
}

impl Exchange {
    pub fn new(action: Arc<Action>, result: Option<Json>) -> Self {
        Self { action, result, places: Vec::new(), made_up: Vec::new(), time: None, before: None }
    }

    pub fn of_call(mut call: Call) -> Self {
        let result = call.result.take();
        Self::new(Action::Call(call).into(), result)
    }

    /// The name of its call, or of its transition.
    pub fn name<'a>(&'a self, net: &'a Net) -> &'a str {
        self.action.name(net)
    }

    /// The step as a suite has it.
    pub fn keys(&self, net: &Net) -> Map<String, Json> {
        match &*self.action {
            Action::Call(call) => Call { result: self.result.clone(), ..call.clone() }.keys(),
            Action::Step(binding) => step_json(net, binding, self.time),
        }
    }

    /// What the adapter is sent.
    pub fn request(&self, net: &Net) -> Json {
        match &*self.action {
            Action::Call(call) => {
                serde_json::json!({"action": "call", "name": call.name, "args": call.args})
            }
            Action::Step(binding) => {
                let silent = net
                    .transition(binding.transition)
                    .silent
                    .then(|| ("silent".into(), true.into()));
                [("action".into(), "step".into())]
                    .into_iter()
                    .chain(self.keys(net))
                    .chain(silent)
                    .collect()
            }
        }
    }

    pub fn text(&self, net: &Net) -> String {
        let result = self.result.as_ref().map(|result| format!(" -> {result}"));
        self.action.text(net) + &result.unwrap_or_default()
    }
}

impl Action {
    pub fn name<'a>(&'a self, net: &'a Net) -> &'a str {
        match self {
            Self::Call(call) => &call.name,
            Self::Step(binding) => &net.transition(binding.transition).name,
        }
    }

    pub fn text(&self, net: &Net) -> String {
        match self {
            Self::Call(call) => call.to_string(),
            Self::Step(binding) => net.show_binding(binding),
        }
    }
}

/// Equality, except that `1` is `1.0`, as many languages write it.
pub(super) fn is_same(left: &Json, right: &Json) -> bool {
    match (left, right) {
        (Json::Number(a), Json::Number(b)) if a.is_f64() || b.is_f64() => a.as_f64() == b.as_f64(),
        (Json::Array(a), Json::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b))
        }
        (Json::Object(a), Json::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| is_same(a, b)))
        }
        _ => left == right,
    }
}

/// The values that an implementation has made up now, in place of those that a test was written with.
#[derive(Default)]
pub(super) struct Renaming(Vec<(ColourSet, Json, Json)>);

impl Renaming {
    pub fn learn(&mut self, written: &Exchange, taken: &Exchange) {
        let pairs = written.made_up.iter().zip(&taken.made_up);
        self.0.extend(
            pairs.map(|((colours, old), (_, new))| (colours.clone(), old.clone(), new.clone())),
        );
    }

    /// Renames the arguments that have the colour set of a value that was made up.
    pub fn action(&self, net: &Net, action: &Arc<Action>) -> Arc<Action> {
        let (Action::Call(call), false) = (&**action, self.0.is_empty()) else {
            return Arc::clone(action);
        };
        let mut call = call.clone();
        for (name, value) in &mut call.args {
            let colours = net.environment.find_variable(name);
            let is_old =
                |it: &&(ColourSet, Json, Json)| Some(&it.0) == colours.as_ref() && it.1 == *value;
            *value = self.0.iter().rfind(is_old).map_or(&*value, |it| &it.2).clone();
        }
        Action::Call(call).into()
    }

    /// Whether a result is the one that was written, but for such values.
    pub fn foresees(&self, written: &Json, result: &Json) -> bool {
        match (written, result) {
            _ if self.0.iter().any(|it| (&it.1, &it.2) == (written, result)) => true,
            (Json::Array(a), Json::Array(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| self.foresees(a, b))
            }
            (Json::Object(a), Json::Object(b)) => {
                a.len() == b.len()
                    && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| self.foresees(a, b)))
            }
            _ => is_same(written, result),
        }
    }
}
