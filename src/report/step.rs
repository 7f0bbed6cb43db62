//! Steps and markings in the model's own words.

use std::fmt;

use serde_json::Value;

use super::json::{self, Keys, serialize_by_keys};
use crate::ml::Time;
use crate::net::{self, Binding, Call, Net};

/// A time on the model's clock. It displays with every decimal that it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModelTime(pub(crate) Time);

impl ModelTime {
    /// The nearest float.
    pub fn get(self) -> f64 {
        self.0.get()
    }
}

impl fmt::Display for ModelTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A transition with values for its variables. It serialises as a step of a suite.
///
/// ```
/// let step = occurra::Step::new("RM").with("s", "d(1)").with("r", "d(2)");
/// assert_eq!(step.to_string(), "RM {s = d(1), r = d(2)}");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Step {
    /// The name of the transition.
    pub transition: String,
    /// The name of each variable, and its value as CPN ML.
    pub binding: Vec<(String, String)>,
    /// The outcomes of its random draws as CPN ML, in the order of evaluation.
    pub draws: Vec<String>,
    /// When it occurs, in a test of a net that keeps time.
    pub time: Option<ModelTime>,
    /// What a tester does and sees of it, if its transition has a call.
    pub call: Option<Call>,
}

impl Step {
    /// A step of this transition, with no variable bound yet.
    pub fn new(transition: impl Into<String>) -> Self {
        Self {
            transition: transition.into(),
            binding: Vec::new(),
            draws: Vec::new(),
            time: None,
            call: None,
        }
    }

    /// Binds a variable to a value in CPN ML.
    pub fn with(mut self, variable: impl Into<String>, value: impl Into<String>) -> Self {
        self.binding.push((variable.into(), value.into()));
        self
    }

    pub(crate) fn of(net: &Net, binding: &Binding, time: Option<Time>) -> Self {
        Self {
            transition: net.transition(binding.transition).name.to_string(),
            binding: net.assignments(binding).map(|(name, value)| (name.into(), value)).collect(),
            draws: binding.draws.iter().map(|draw| draw.text.to_string()).collect(),
            time: time.map(ModelTime),
            call: net.call(binding).ok().flatten(),
        }
    }

    pub(crate) fn all_of(net: &Net, bindings: &[Binding]) -> Vec<Self> {
        bindings.iter().map(|binding| Self::of(net, binding, None)).collect()
    }

    pub(crate) fn timed(net: &Net, way: &[(Binding, Option<Time>)]) -> Vec<Self> {
        way.iter().map(|(binding, time)| Self::of(net, binding, *time)).collect()
    }

    pub(super) fn keys(&self) -> Keys {
        Keys::default()
            .value("transition", &*self.transition)
            .value("binding", Value::from_iter(self.binding.iter().cloned()))
            .value("draws", (!self.draws.is_empty()).then_some(&self.draws[..]))
            .value("time", self.time.map(|time| crate::suite::time_json(time.0)))
            .and(self.call.as_ref().map(|call| Keys(call.keys())))
    }

    pub(super) fn list(steps: &[Self]) -> Value {
        json::list(steps, Self::keys)
    }

    /// A firing sequence on one line.
    pub(super) fn line(steps: &[Self]) -> String {
        let steps: Vec<_> = steps.iter().map(ToString::to_string).collect();
        if steps.is_empty() { "no steps".to_owned() } else { steps.join(", ") }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(call) = &self.call {
            return call.fmt(f);
        }
        let values = self.binding.iter().map(|(name, value)| format!("{name} = {value}"));
        let draws = self.draws.iter().map(|draw| format!("draws {draw}"));
        match &values.chain(draws).collect::<Vec<_>>()[..] {
            [] => f.write_str(&self.transition),
            values => write!(f, "{} {{{}}}", self.transition, values.join(", ")),
        }
    }
}

/// The tokens on each place. It displays as ``Active: 1`e; Waiting: 1`d(1)``.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Marking {
    /// The places that hold tokens, in the order of the model.
    pub places: Vec<Tokens>,
    /// The time at which it was reached, unless that is 0 or is not kept.
    pub clock: Option<ModelTime>,
}

/// The tokens on one place.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Tokens {
    /// The name of the place.
    pub place: String,
    /// The multiset as CPN ML, with any time stamps. It is a number if the place has no colours.
    pub text: String,
    /// Each colour as CPN ML, and how many tokens have it.
    pub colours: Vec<(String, u64)>,
}

impl Marking {
    /// The tokens on a place, unless it has none.
    pub fn get(&self, place: &str) -> Option<&Tokens> {
        self.places.iter().find(|tokens| tokens.place == place)
    }

    /// How many tokens a place holds, of all colours together.
    pub fn count(&self, place: &str) -> u128 {
        let colours = self.get(place).into_iter().flat_map(|tokens| &tokens.colours);
        colours.map(|&(_, count)| u128::from(count)).sum()
    }

    pub(crate) fn of(net: &Net, marking: &net::Marking) -> Self {
        let held = net.places.iter().zip(&marking.bags).filter(|(_, bag)| !bag.is_empty());
        let places = held.zip(net.marked(marking)).map(|((place, bag), (name, text))| Tokens {
            place: name.to_owned(),
            text,
            colours: bag
                .iter()
                .map(|(colour, count)| (place.colours.show(colour), count))
                .collect(),
        });
        Self { places: places.collect(), clock: marking.clock().map(ModelTime) }
    }

    pub(super) fn keys(&self) -> Keys {
        let places = self.places.iter().map(|tokens| (&*tokens.place, &*tokens.text));
        Keys::default().value("marking", Value::from_iter(places)).some_figure("clock", self.clock)
    }
}

impl fmt::Display for Marking {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.clock.iter().try_for_each(|clock| write!(f, "at time {clock}, "))?;
        let places = self.places.iter().map(|tokens| format!("{}: {}", tokens.place, tokens.text));
        match &places.collect::<Vec<_>>()[..] {
            [] => f.write_str("no tokens"),
            places => f.write_str(&places.join("; ")),
        }
    }
}

serialize_by_keys!(Step, Marking);
