//! Markings and bindings in the model's own terms.

use super::{Net, PlaceId, TransitionId};
use crate::ml::{Bag, Kind, Value};

/// A multiset for each place.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Marking {
    pub bags: Vec<Bag>,
}

/// A transition with a value for each of its variables. Its `Ord` is the binding order.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Binding {
    pub transition: TransitionId,
    pub values: Box<[Value]>,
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
        marked.map(|(place, bag)| (&*self.place(place).name, self.show_tokens(place, bag)))
    }

    pub fn show_marking(&self, marking: &Marking) -> String {
        let places: Vec<_> =
            self.marked(marking).map(|(name, bag)| format!("{name}: {bag}")).collect();
        if places.is_empty() { "no tokens".to_owned() } else { places.join("; ") }
    }

    /// The name of each variable of a binding, and its value as CPN ML.
    pub fn assignments<'a>(
        &'a self,
        binding: &'a Binding,
    ) -> impl Iterator<Item = (&'a str, String)> {
        let variables = self.transition(binding.transition).variables.iter();
        variables
            .zip(&binding.values)
            .map(|(variable, value)| (&*variable.name, variable.colours.show(value)))
    }

    /// Such as `RM {s = d(1), r = d(2)}`.
    pub fn show_binding(&self, binding: &Binding) -> String {
        let name = &self.transition(binding.transition).name;
        let values: Vec<_> =
            self.assignments(binding).map(|(name, value)| format!("{name} = {value}")).collect();
        if values.is_empty() {
            name.to_string()
        } else {
            format!("{name} {{{}}}", values.join(", "))
        }
    }
}
