//! Markings and bindings in the model's own terms.

use super::{Net, PlaceId, Timing, TransitionId};
use crate::ml::{Bag, Kind, Time, Value};

/// A multiset for each place.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Marking {
    pub bags: Vec<Bag>,
    /// Present if the net keeps time.
    pub timing: Option<Box<Timing>>,
}

impl Marking {
    /// The places with tokens, without their stamps.
    pub fn into_marked_bags(self) -> Vec<(PlaceId, Bag)> {
        (0..).map(PlaceId).zip(self.bags).filter(|(_, bag)| !bag.is_empty()).collect()
    }

    /// The time at which it was reached, unless that is 0 or is not kept.
    pub fn clock(&self) -> Option<Time> {
        self.timing.as_ref().map(|timing| timing.clock).filter(|&clock| clock != Time::default())
    }
}

impl From<Vec<Bag>> for Marking {
    fn from(bags: Vec<Bag>) -> Self {
        Self { bags, timing: None }
    }
}

/// A transition with a value for each of its variables. Its `Ord` is the binding order.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Binding {
    pub transition: TransitionId,
    pub values: Box<[Value]>,
    /// The outcomes of its random draws, in the order of evaluation.
    pub draws: Box<[Drawn]>,
}

impl Binding {
    /// A binding that draws nothing.
    pub fn new(transition: TransitionId, values: impl Into<Box<[Value]>>) -> Self {
        Self { transition, values: values.into(), draws: Box::default() }
    }
}

/// The outcome of a random draw.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Drawn {
    /// Its position among the possible outcomes.
    pub choice: u64,
    /// Its value as CPN ML.
    pub text: Box<str>,
}

/// A marking as text: the name and the tokens of each marked place, and its [clock](Marking::clock).
pub(crate) struct ShownMarking {
    pub places: Vec<(String, String)>,
    pub clock: Option<Time>,
}

impl std::fmt::Display for ShownMarking {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.clock.iter().try_for_each(|clock| write!(f, "at time {clock}, "))?;
        let places = Vec::from_iter(self.places.iter().map(|(name, bag)| format!("{name}: {bag}")));
        if places.is_empty() { f.write_str("no tokens") } else { f.write_str(&places.join("; ")) }
    }
}

impl Net {
    /// A place's tokens as CPN ML, or as a number where the place has no colours.
    pub fn show_tokens(&self, place: PlaceId, bag: &Bag) -> String {
        let colours = &self.place(place).colours;
        match colours.kind() {
            Kind::Unit { .. } => bag.size().to_string(),
            _ => colours.show_bag(bag),
        }
    }

    /// The name and the tokens of each marked place.
    pub fn marked<'a>(&'a self, marking: &'a Marking) -> impl Iterator<Item = (&'a str, String)> {
        let marked = self.place_ids().zip(&marking.bags).filter(|(_, bag)| !bag.is_empty());
        marked.map(|(id, bag)| {
            let place = self.place(id);
            let Some(timing) = marking.timing.as_ref().filter(|_| place.colours.is_timed()) else {
                return (&*place.name, self.show_tokens(id, bag));
            };
            let tokens = timing.tokens[id.index()].iter().map(|each| {
                let token = place.colours.show_bag(&Bag::of(each.colour.clone(), each.count));
                format!("{token}@{}", each.stamp)
            });
            (&*place.name, tokens.collect::<Vec<_>>().join(" +++ "))
        })
    }

    pub fn show_marking(&self, marking: &Marking) -> String {
        self.shown(marking).to_string()
    }

    pub fn shown(&self, marking: &Marking) -> ShownMarking {
        ShownMarking {
            places: self.marked(marking).map(|(name, bag)| (name.to_owned(), bag)).collect(),
            clock: marking.clock(),
        }
    }

    /// The name of each variable of a binding, and its value as CPN ML or as a constant's name.
    pub fn assignments<'a>(
        &'a self,
        binding: &'a Binding,
    ) -> impl Iterator<Item = (&'a str, String)> {
        let variables = self.transition(binding.transition).variables.iter();
        variables
            .zip(&binding.values)
            .map(|(variable, value)| (&*variable.name, variable.colours.show_bare(value)))
    }

    /// A firing sequence on one line.
    pub fn show_steps(&self, steps: &[Binding]) -> String {
        let steps: Vec<_> = steps.iter().map(|step| self.show_step(step)).collect();
        if steps.is_empty() { "no steps".to_owned() } else { steps.join(", ") }
    }

    /// Such as `RM {s = d(1), r = d(2)}`.
    pub fn show_binding(&self, binding: &Binding) -> String {
        let name = &self.transition(binding.transition).name;
        let values = self.assignments(binding).map(|(name, value)| format!("{name} = {value}"));
        let draws = binding.draws.iter().map(|draw| format!("draws {}", draw.text));
        let values: Vec<_> = values.chain(draws).collect();
        if values.is_empty() {
            name.to_string()
        } else {
            format!("{name} {{{}}}", values.join(", "))
        }
    }
}
