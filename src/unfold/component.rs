//! An open component: a ground net whose port places are messages.
//!
//! A message is a port with one colour, and goes by the number of that ground place. The component
//! only takes from its inputs and only gives to its outputs, and none is marked at first.

use std::sync::Arc;

use hashbrown::HashMap;

use super::part::{Move, Part, PlaceArcs};
use super::tester::Message;
use crate::diagnostic::Diagnostic;
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::ml::{Environment, Kind, Value};
use crate::net::{self, ArcKind, Direction, GroundNet, Net, Place, PlaceId};

/// Each copy of a message is an action of a tester, so an arc may carry only so many.
const MAX_COPIES: u64 = 1000;

pub(super) type MessageId = u32;
/// A point of control and observation, by its position in [`Component::pcos`].
pub(super) type Pco = usize;

pub(crate) struct Component {
    pub(super) ground: GroundNet,
    /// In the order of their first ports.
    pub(super) pcos: Vec<Box<str>>,
    /// The PCO of each place of the net that is a port.
    ports: Vec<Option<Pco>>,
    /// The nets that it is composed of, in the order of their places.
    pub(super) origins: Vec<Origin>,
}

/// One of the nets that a component is composed of.
pub(super) struct Origin {
    pub first_place: PlaceId,
    /// The declarations that its places use.
    pub environment: Environment,
}

impl Component {
    pub fn new(net: Arc<Net>, limits: &Limits) -> Result<Self> {
        check(&net).map_err(|error| error.or_in(&net.file))?;
        let mut pcos = Vec::new();
        let mut numbers = HashMap::new();
        let ports = net.places.iter().map(|place| {
            let pco = &place.port.as_ref()?.pco;
            Some(*numbers.entry(pco).or_insert_with(|| {
                pcos.push(pco.clone());
                pcos.len() - 1
            }))
        });
        let ports = ports.collect();
        let origins =
            vec![Origin { first_place: PlaceId(0), environment: net.environment.clone() }];
        let component = Self { ground: net::expand(&net, limits)?, pcos, ports, origins };
        component.check_copies()?;
        Ok(component)
    }

    fn check_copies(&self) -> Result<()> {
        for transition in 0..self.ground.transition_count() {
            let arcs = self.ground.arcs(transition);
            let mut arcs = arcs.inputs.iter().chain(arcs.outputs);
            if let Some(arc) = arcs.find(|arc| arc.weight > MAX_COPIES && self.is_port(arc.place)) {
                let step = self.show_binding(transition);
                let message = self.message(arc.place);
                let text = format!("{step} moves more than {MAX_COPIES} copies of {message}");
                return Err(Error::input(text).or_in(&self.net().file));
            }
        }
        Ok(())
    }

    pub fn net(&self) -> &Arc<Net> {
        &self.ground.net
    }

    /// Which of the composed nets a place comes from.
    pub(super) fn origin(&self, place: PlaceId) -> usize {
        self.origins.partition_point(|each| each.first_place <= place) - 1
    }

    /// The place of which a ground place is one colour.
    pub(super) fn place(&self, ground: u32) -> &Place {
        self.net().place(self.ground.places[ground as usize].place)
    }

    fn is_port(&self, ground: u32) -> bool {
        self.place(ground).port.is_some()
    }

    pub(super) fn pco_of_place(&self, place: PlaceId) -> Option<Pco> {
        self.ports[place.index()]
    }

    pub(super) fn pco(&self, message: MessageId) -> Pco {
        self.pco_of_place(self.ground.places[message as usize].place).expect("a message's port")
    }

    /// Every message of a port, with its value.
    pub(super) fn messages(&self, port: PlaceId) -> impl Iterator<Item = (MessageId, &Value)> {
        let first = self.ground.places.partition_point(|each| each.place < port);
        let places = (first as MessageId..).zip(&self.ground.places[first..]);
        places.take_while(move |(_, each)| each.place == port).map(|(id, each)| (id, &each.colour))
    }

    /// The name and the colour of a ground place, as text. It need not be a port.
    pub(super) fn message(&self, ground: u32) -> Message {
        Message::at(self.place(ground), &self.ground.places[ground as usize].colour)
    }

    pub(super) fn show_binding(&self, transition: usize) -> String {
        self.net().show_binding(&self.ground.binding(transition))
    }

    /// The whole component as one part.
    pub(super) fn whole(&self) -> Part {
        self.part(
            (0..self.pcos.len()).collect(),
            0..self.ground.places.len() as u32,
            0..self.ground.transition_count(),
        )
    }

    /// Splits the component into parts that share no place and no PCO, and that none of the
    /// `links` between PCOs joins. A part may have no PCO at all.
    pub(super) fn parts(&self, links: &[(Pco, Pco)]) -> Vec<Part> {
        let pcos = self.pcos.len();
        let places = self.ground.places.len();
        let transitions = self.ground.transition_count();
        // The members are numbered: the PCOs, then the places, then the transitions.
        let mut sets = DisjointSets((0..pcos + places + transitions).collect());
        links.iter().for_each(|&(a, b)| sets.join(a, b));
        let node = |place: u32| match self.is_port(place) {
            true => self.pco(place),
            false => pcos + place as usize,
        };
        for transition in 0..transitions {
            let arcs = self.ground.arcs(transition);
            let weighted = arcs.inputs.iter().chain(arcs.outputs).chain(arcs.inhibitors);
            for place in weighted.map(|arc| arc.place).chain(arcs.resets.iter().copied()) {
                sets.join(node(place), pcos + places + transition);
            }
        }
        let mut members = vec![Vec::new(); sets.0.len()];
        (0..members.len()).for_each(|each| members[sets.root(each)].push(each));
        let parts = members.iter().filter_map(|members| {
            let (own, rest) = members.split_at(members.partition_point(|&each| each < pcos));
            let (inner, moves) = rest.split_at(rest.partition_point(|&each| each < pcos + places));
            let inner = inner.iter().map(|each| (each - pcos) as u32);
            let needed = !own.is_empty() || !moves.is_empty();
            needed.then(|| self.part(own.to_vec(), inner, moves.iter().map(|t| t - pcos - places)))
        });
        parts.collect()
    }

    fn part(
        &self,
        pcos: Vec<Pco>,
        places: impl Iterator<Item = u32>,
        transitions: impl Iterator<Item = usize>,
    ) -> Part {
        let places: Vec<_> = places.filter(|&place| !self.is_port(place)).collect();
        let moves = transitions.map(|transition| self.as_move(transition, &places)).collect();
        let initial = places.iter().map(|&place| self.ground.places[place as usize].initial);
        Part::new(pcos, initial.collect(), places, moves)
    }

    fn as_move(&self, transition: usize, places: &[u32]) -> Move {
        let arcs = self.ground.arcs(transition);
        let mut touches = std::collections::BTreeMap::<u32, PlaceArcs>::new();
        let mut touch = |place: u32, change: &dyn Fn(&mut PlaceArcs)| {
            if let Ok(slot) = places.binary_search(&place).map(|slot| slot as u32) {
                change(touches.entry(slot).or_insert(PlaceArcs { slot, ..PlaceArcs::default() }));
            }
        };
        arcs.inputs.iter().for_each(|arc| touch(arc.place, &|each| each.take = arc.weight));
        arcs.outputs.iter().for_each(|arc| touch(arc.place, &|each| each.give = arc.weight));
        arcs.inhibitors.iter().for_each(|a| touch(a.place, &|each| each.below = Some(a.weight)));
        arcs.resets.iter().for_each(|&place| touch(place, &|each| each.reset = true));
        let copies = |arcs: &[net::Weighted]| {
            let ports = arcs.iter().filter(|arc| self.is_port(arc.place));
            ports.flat_map(|arc| std::iter::repeat_n(arc.place, arc.weight as usize)).collect()
        };
        let touches = touches.into_values().collect();
        Move { transition, touches, inputs: copies(arcs.inputs), outputs: copies(arcs.outputs) }
    }
}

impl Message {
    /// Whether the messages of a port have no value.
    pub(super) fn is_bare(place: &Place) -> bool {
        matches!(place.colours.kind(), Kind::Unit(_))
    }

    pub(super) fn at(place: &Place, colour: &Value) -> Self {
        let value = (!Self::is_bare(place)).then(|| place.colours.show(colour).into());
        Self { name: place.name.clone(), value }
    }
}

fn check(net: &Net) -> Result<()> {
    if net.has_priorities() {
        return Err(Error::input("a net with priorities cannot be unfolded")
            .note("a priority lets any transition disable any other, so none is concurrent"));
    }
    let mut errors = Vec::new();
    for place in net.places.iter().filter(|place| place.port.is_some()) {
        if !place.initial.is_empty() || place.capacity.is_some() {
            let text = format!("the port {} has initial tokens or a capacity", place.name);
            errors.push(Diagnostic::error(text));
        }
    }
    for transition in &net.transitions {
        for arc in &transition.arcs {
            let place = net.place(arc.place);
            let rule = match (place.port.as_ref().map(|port| port.direction), arc.kind) {
                (None, _)
                | (Some(Direction::Input), ArcKind::Input)
                | (Some(Direction::Output), ArcKind::Output) => continue,
                (Some(Direction::Input), _) => "take from the input",
                (Some(Direction::Output), _) => "give to the output",
            };
            let text = format!("{} may only {rule} {}", transition.name, place.name);
            errors.push(Diagnostic::error(text));
        }
    }
    if errors.is_empty() { Ok(()) } else { Err(errors.into()) }
}

/// A union-find forest: the parent of each member. The root of a set is its least member.
struct DisjointSets(Vec<usize>);

impl DisjointSets {
    fn root(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b)] = a.min(b);
    }
}
