//! The symmetries of a net whose bindings are not listed, as they act on multisets of values.
//!
//! The constants of enumerations and indices are permuted wherever they sit in a token. Numbers of
//! multisets and of bindings depend on the schedule, so only values decide a representative.

mod constraints;
mod worker;

#[cfg(test)]
mod tests;

use std::sync::{Arc, PoisonError, RwLock};

use hashbrown::HashMap;
use num_bigint::BigUint;

use super::atoms::{Atoms, replace_atoms};
use super::canon::{Canoniser, Subject};
use super::group::{Group, Library, Point};
use super::{Action, Worker};
use crate::engine::{BindingId, Engine};
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::ml::{ColourSet, Value};
use crate::net::{Binding, Marking, PlaceId, Stamped, Timing, colours};
use worker::LazyWorker;

pub(super) struct LazyAction {
    /// Used only for what does not change when it is widened.
    engine: Arc<dyn Engine>,
    group: Group,
    atoms: Atoms,
    classes: RwLock<HashMap<BindingId, u32>>,
    limits: Limits,
}

/// The tokens of a place, with a stamp of 0 where there is no time.
fn tokens(marking: &Marking, place: PlaceId) -> Vec<Stamped> {
    match &marking.timing {
        Some(timing) => timing.tokens[place.index()].clone(),
        None => marking.bags[place.index()].entries().iter().cloned().map(Stamped::from).collect(),
    }
}

/// A binding, as the one fact of a subject.
struct Tuple(Vec<Point>);

impl Subject for Tuple {
    type Image = Vec<Point>;

    fn facts(&self) -> impl Iterator<Item = (u64, &[Point])> {
        std::iter::once((0, &self.0[..]))
    }

    fn holds(&self, _: usize, tuple: impl Iterator<Item = Point>) -> bool {
        tuple.eq(self.0.iter().copied())
    }

    fn image(&self, images: &[Point]) -> Self::Image {
        self.0.iter().map(|&point| images[point as usize]).collect()
    }
}

fn too_many() -> Error {
    Error::input("there are too many distinct multisets or bindings to number")
}

impl LazyAction {
    pub fn new(engine: Arc<dyn Engine>, library: Library<'_>, limits: &Limits) -> Result<Self> {
        let colour_graph = constraints::draw(&engine, limits)?;
        let group = Group::of(colour_graph.labelled, library, limits)?;
        let classes = RwLock::default();
        Ok(Self { engine, group, atoms: colour_graph.atoms, classes, limits: limits.clone() })
    }

    /// Appends the points of a value to `tuple`, and returns what symmetries keep of the value.
    fn split(&self, colours: &ColourSet, value: &Value, tuple: &mut Vec<Point>) -> Value {
        replace_atoms(colours, value, &mut |colours, value| {
            let Some(atom) = self.atoms.vertex(colours, value) else { return value.clone() };
            tuple.extend(self.group.names.tuple(atom));
            Value::Int(self.group.structure.cells.of(atom).into())
        })
    }

    fn split_binding(&self, binding: &Binding) -> (Binding, Tuple) {
        let mut tuple = Vec::new();
        let shape =
            self.map_binding(binding, |colours, value| self.split(colours, value, &mut tuple));
        (shape, Tuple(tuple))
    }

    fn map_binding(
        &self,
        binding: &Binding,
        mut map: impl FnMut(&ColourSet, &Value) -> Value,
    ) -> Binding {
        let variables = self.engine.net().transition(binding.transition).variables.iter();
        let values = variables.zip(&binding.values).map(|(each, value)| map(&each.colours, value));
        Binding { values: values.collect(), ..binding.clone() }
    }

    fn permute(&self, colours: &ColourSet, value: &Value, images: &[Point]) -> Value {
        replace_atoms(colours, value, &mut |colours, value| {
            let image =
                self.atoms.vertex(colours, value).map(|atom| self.group.image(atom, images));
            image.map_or(value, |atom| self.atoms.value(atom)).clone()
        })
    }

    fn permute_marking(&self, marking: &Marking, images: &[Point]) -> Marking {
        let net = self.engine.net();
        let permuted = |place| {
            let colours = &net.place(place).colours;
            let mut tokens = tokens(marking, place);
            tokens
                .iter_mut()
                .for_each(|each| each.colour = self.permute(colours, &each.colour, images));
            tokens.sort_unstable();
            tokens
        };
        let places = net.place_ids().map(permuted);
        match &marking.timing {
            Some(timing) => Timing { clock: timing.clock, tokens: places.collect() }.into(),
            None => Vec::from_iter(places.map(|tokens| colours(tokens.into_iter()))).into(),
        }
    }
}

impl Action for LazyAction {
    fn group(&self) -> &Group {
        &self.group
    }

    fn order(&self) -> &BigUint {
        &self.group.order
    }

    fn worker(self: Arc<Self>, real: Arc<dyn Engine>, limits: &Limits) -> Box<dyn Worker> {
        Box::new(LazyWorker::new(self, real, limits))
    }

    /// The id of the canonical binding of the orbit.
    fn binding_class(&self, id: BindingId) -> Result<u32> {
        if let Some(&class) = self.classes.read().unwrap_or_else(PoisonError::into_inner).get(&id) {
            return Ok(class);
        }
        let binding = self.engine.binding(id);
        let mut canoniser = Canoniser::new(&self.limits);
        let images = canoniser.labelling(&self.group, &self.split_binding(&binding).1)?;
        let canonical =
            self.map_binding(&binding, |colours, value| self.permute(colours, value, images));
        let class = self.engine.binding_id(&canonical).ok_or_else(too_many)?.0;
        self.classes.write().unwrap_or_else(PoisonError::into_inner).insert(id, class);
        Ok(class)
    }

    fn class_size(&self, id: BindingId) -> Result<BigUint> {
        let tuple = self.split_binding(&self.engine.binding(id)).1;
        let stabiliser = Canoniser::new(&self.limits).stabiliser(&self.group, &tuple)?;
        Ok(&self.group.order / stabiliser.value())
    }
}
