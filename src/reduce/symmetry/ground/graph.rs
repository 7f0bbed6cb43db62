//! The graph of an expanded net.

use super::super::atoms::{ColourGraph, Link};
use super::super::group::{LabelledGraph, Numbering, Order, Role, Vertex};
use crate::limits::{Limits, Stop, cancellation_point};
use crate::net::{GroundArcs, GroundNet, Rows, Weighted};

pub(super) struct NetGraph {
    pub labelled: LabelledGraph,
    /// The vertex of each ground place and of each ground transition.
    pub places: Vec<Vertex>,
    pub transitions: Vec<Vertex>,
    /// The number of ways to permute the places, and the transitions, that share a vertex.
    pub copies_order: Order,
}

/// The place, the kind and the weight of each arc. The kinds 0 to 3 are input, output, inhibitor
/// and reset.
fn links(arcs: GroundArcs<'_>) -> impl Iterator<Item = (u32, u8, u64)> {
    cancellation_point();
    let weighted = (0..).zip([arcs.inputs, arcs.outputs, arcs.inhibitors]);
    let weighted = weighted.flat_map(|(kind, arcs)| {
        arcs.iter().map(move |&Weighted { place, weight }| (place, kind, weight))
    });
    weighted.chain(arcs.resets.iter().map(|&place| (place, 3, 0)))
}

impl NetGraph {
    /// Its automorphisms are the permutations of colours that keep the initial marking and the
    /// arcs of every binding.
    pub fn coloured(ground: &GroundNet, limits: &Limits) -> Result<Self, Stop> {
        let net = &ground.net;
        let mut colour_graph = ColourGraph::new(|_| true);
        let mut pacer = limits.pacer();
        let mut places = Vec::new();
        let mut transitions = Vec::new();
        for place in &ground.places {
            pacer.tick()?;
            let colour = [(&net.place(place.place).colours, &place.colour)];
            let owner = (place.place.index(), place.initial);
            places.push(colour_graph.vertex(Role::Object, owner, colour));
        }
        for transition in 0..ground.transition_count() {
            let origin = ground.origin(transition);
            let sets = net.transition(origin).variables.iter().map(|variable| &variable.colours);
            let values = sets.zip(ground.values(transition));
            let rule = colour_graph.vertex(Role::Rule, (origin.index(), 0), values);
            for (place, kind, weight) in links(ground.arcs(transition)) {
                pacer.tick()?;
                colour_graph.edge(rule, places[place as usize], Link::Arc(kind, weight));
            }
            transitions.push(rule);
        }
        Ok(Self {
            labelled: colour_graph.labelled,
            places,
            transitions,
            copies_order: Order::default(),
        })
    }

    /// Its automorphisms are those of a P/T net. Places that have the same arcs and start alike
    /// stay alike, so they share a vertex, and so do transitions that have the same arcs.
    pub fn plain(ground: &GroundNet) -> Self {
        let net = &ground.net;
        let by_place = Rows::grouped(ground.places.len(), || {
            (0..ground.transition_count()).flat_map(|transition| {
                let seen_from_place =
                    move |(place, kind, weight)| (place as usize, (transition, kind, weight));
                links(ground.arcs(transition)).map(seen_from_place)
            })
        });
        let mut labelled = LabelledGraph::default();
        let mut copies_order = Order::default();
        let places = ground.places.iter().enumerate().map(|(number, place)| {
            let port = net.place(place.place).port.as_ref().map(|port| (port.direction, &port.pco));
            ((place.initial, port), by_place.row(number))
        });
        let places = share(&mut labelled, &mut copies_order, Role::Object, places);
        let transitions = (0..ground.transition_count()).map(|transition| {
            let label =
                (ground.priority(transition), net.transition(ground.origin(transition)).silent);
            (label, links(ground.arcs(transition)).collect::<Vec<_>>())
        });
        let transitions = share(&mut labelled, &mut copies_order, Role::Rule, transitions);
        let mut labels = Numbering::default();
        for (transition, &rule) in transitions.iter().enumerate() {
            for (place, kind, weight) in links(ground.arcs(transition)) {
                labelled.edge(rule, places[place as usize], labels.of((kind, weight)));
            }
        }
        labelled.edges.sort_unstable();
        labelled.edges.dedup();
        Self { labelled, places, transitions, copies_order }
    }
}

/// Adds a vertex for each distinct pair of a label and arcs, and returns the vertex of each pair.
fn share<L: Copy + Eq + std::hash::Hash, A: Eq + std::hash::Hash>(
    labelled: &mut LabelledGraph,
    copies_order: &mut Order,
    role: Role,
    nodes: impl Iterator<Item = (L, A)>,
) -> Vec<Vertex> {
    let first = labelled.vertices.len() as Vertex;
    let mut distinct = Numbering::default();
    let mut sharers: Vec<(L, u32)> = Vec::new();
    let vertices = nodes.map(|(label, arcs)| {
        let number = distinct.of((label, arcs));
        sharers.resize(distinct.len(), (label, 0));
        sharers[number as usize].1 += 1;
        first + number
    });
    let vertices = vertices.collect();
    let mut labels = Numbering::default();
    for (label, count) in sharers {
        labelled.vertex(role, labels.of((label, count)));
        copies_order.factorials.extend((count > 1).then_some(count));
    }
    vertices
}
