//! The symmetries of an expanded net, as they act on token counts.
//!
//! The initial marking is fixed by the group, so a marking is given by where it differs from that.
//! Comparing and permuting touch only those places, however large the net is.

mod graph;
mod leaders;
mod listed;
mod liveness;
mod worker;

use std::sync::Arc;

use num_bigint::BigUint;

use super::group::{Group, Library, Point, Vertex, mix};
use super::{Action, Worker};
use crate::condition::{BindingPattern, TokenSum};
use crate::engine::{BindingId, Cell, Engine};
use crate::error::Result;
use crate::limits::{Limits, cancellation_point};
use crate::net::{GroundNet, PlaceId, Rows, TransitionId};
use graph::NetGraph;
use leaders::Trie;
use listed::{Elements, ListedWorker};
use worker::GroundWorker;

pub(super) struct GroundAction {
    net: Arc<GroundNet>,
    group: Group,
    order: BigUint,
    initial: Vec<Cell>,
    /// The vertex of each ground place. Identical places share one, and all but the first have
    /// `None` here.
    objects: Vec<Option<Vertex>>,
    /// The ground places of each vertex.
    places: Rows<u32>,
    /// A hash of each vertex's cell.
    kinds: Vec<u64>,
    /// The vertex of each ground transition.
    rules: Vec<Vertex>,
    /// The tuple of each ground transition, as `Forest::close` gives it.
    tuples: Rows<Point>,
    trie: Trie,
    /// The least member of each ground place's orbit, and of each ground transition's.
    place_classes: Vec<u32>,
    classes: Vec<u32>,
    /// The size of each orbit of ground transitions, at its least member.
    class_sizes: Vec<u32>,
    /// Present if the group is small.
    elements: Option<Arc<Elements>>,
}

impl GroundAction {
    pub fn new(net: Arc<GroundNet>, library: Library<'_>, limits: &Limits) -> Result<Self> {
        let NetGraph { labelled, places, transitions: rules, copies_order } = if net.net.is_plain()
        {
            NetGraph::plain(&net)
        } else {
            NetGraph::coloured(&net, limits)?
        };
        let group = Group::of(labelled, library, limits)?;
        let least_in_orbit = |vertices: &[Vertex]| -> Vec<u32> {
            let mut least = vec![None; group.leaders.len()];
            let leaders = vertices.iter().map(|&vertex| group.leaders[vertex as usize] as usize);
            (0..)
                .zip(leaders)
                .map(|(number, leader)| *least[leader].get_or_insert(number))
                .collect()
        };
        let place_classes = least_in_orbit(&places);
        let classes = least_in_orbit(&rules);
        let mut class_sizes = vec![0; classes.len()];
        classes.iter().for_each(|&class| class_sizes[class as usize] += 1);

        let mut tuples = Rows::default();
        let mut closed = Vec::new();
        for &rule in &rules {
            cancellation_point();
            group.forest.close(group.names.tuple(rule), &mut closed);
            tuples.push(closed.drain(..));
        }
        let sharers =
            Rows::grouped(group.leaders.len(), || places.iter().map(|&v| v as usize).zip(0..));
        let first = |(place, &vertex): (u32, &Vertex)| {
            (sharers.row(vertex as usize)[0] == place).then_some(vertex)
        };
        let kind = |vertex| mix(mix(group.structure.cells.of(vertex).into(), 0), 0);
        let action = Self {
            elements: None,
            order: &group.order * copies_order.value(),
            initial: net.initial(),
            objects: (0..).zip(&places).map(first).collect(),
            places: sharers,
            kinds: group.structure.vertices().map(kind).collect(),
            trie: Trie::new(&tuples, rules.len()),
            net,
            group,
            rules,
            tuples,
            place_classes,
            classes,
            class_sizes,
        };
        Ok(Self { elements: Elements::of(&action).map(Arc::new), ..action })
    }

    /// Whether some transition has the same arcs as another.
    pub fn has_copies(&self) -> bool {
        self.class_sizes.iter().any(|&size| size > 1)
    }

    /// Whether the places of each orbit have the same weight in a sum.
    pub fn keeps_sum(&self, sum: &TokenSum) -> bool {
        let mut weights = vec![0; self.place_classes.len()];
        sum.on_ground(&self.net).into_iter().for_each(|(at, weight)| weights[at as usize] = weight);
        is_constant_on(&self.place_classes, &weights)
    }

    /// Whether the bindings that fit a pattern are whole orbits.
    pub fn keeps_bindings(&self, pattern: &BindingPattern) -> bool {
        let mut fits = vec![false; self.classes.len()];
        pattern.on_ground(&self.net).for_each(|at| fits[at as usize] = true);
        is_constant_on(&self.classes, &fits)
    }

    /// The least place in the orbit of this one. Only a P/T net's places move.
    pub fn place_class(&self, place: PlaceId) -> PlaceId {
        let found = self.net.find_place(place, &crate::ml::Value::Unit);
        found.map_or(place, |ground| self.net.places[self.place_classes[ground] as usize].place)
    }
}

fn is_constant_on<T: PartialEq>(classes: &[u32], values: &[T]) -> bool {
    classes.iter().zip(values).all(|(&least, value)| values[least as usize] == *value)
}

impl Action for GroundAction {
    fn group(&self) -> &Group {
        &self.group
    }

    fn order(&self) -> &BigUint {
        &self.order
    }

    fn worker(self: Arc<Self>, real: Arc<dyn Engine>, limits: &Limits) -> Box<dyn Worker> {
        match self.elements.clone() {
            Some(elements) => Box::new(ListedWorker::new(self, elements, real)),
            None => Box::new(GroundWorker::new(self, real, limits)),
        }
    }

    fn binding_class(&self, id: BindingId) -> Result<u32> {
        Ok(self.classes[id.index()])
    }

    fn class_size(&self, id: BindingId) -> Result<BigUint> {
        Ok(self.class_sizes[self.classes[id.index()] as usize].into())
    }

    fn transition_class(&self, transition: TransitionId) -> TransitionId {
        let found = self.net.find_binding(transition, &[]);
        found.map_or(transition, |ground| self.net.origin(self.classes[ground] as usize))
    }
}
