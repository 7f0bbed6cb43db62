//! The labelled graph whose automorphisms are the symmetries of a net.

use std::hash::Hash;

use hashbrown::HashMap;

use super::Partition;
use crate::limits::{Limits, Stop, cancellation_point};
use crate::net::Rows;

pub(crate) type Vertex = u32;

/// What a vertex stands for. An edge joins two vertices of different roles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Role {
    /// A simple colour.
    Atom,
    /// A place with a colour.
    Object,
    /// A binding. No two of one label have the same edges.
    Rule,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Edge {
    pub to: Vertex,
    pub label: u32,
}

/// Numbers keys from 0 in the order of their first use.
pub(crate) struct Numbering<K>(HashMap<K, u32>);

impl<K> Default for Numbering<K> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<K: Hash + Eq> Numbering<K> {
    pub fn of(&mut self, key: K) -> u32 {
        let next = self.0.len() as u32;
        *self.0.entry(key).or_insert(next)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}

/// An undirected graph with labels, from which a [`Structure`] is made.
#[derive(Clone, Default)]
pub(crate) struct LabelledGraph {
    pub vertices: Vec<(Role, u32)>,
    pub edges: Vec<(Vertex, Edge)>,
}

impl LabelledGraph {
    pub fn vertex(&mut self, role: Role, label: u32) -> Vertex {
        cancellation_point();
        self.vertices.push((role, label));
        self.vertices.len() as Vertex - 1
    }

    pub fn edge(&mut self, from: Vertex, to: Vertex, label: u32) {
        cancellation_point();
        self.edges.push((from, Edge { to, label }));
    }
}

/// A graph with its coarsest equitable partition, whose cells every automorphism keeps.
///
/// A vertex's edges are sorted by cell, label and end. So the edges at one position have the same
/// label, and end in the same cell, for all the vertices of a cell.
pub(crate) struct Structure {
    pub roles: Vec<Role>,
    pub cells: Partition,
    edges: Rows<Edge>,
}

impl Structure {
    pub fn new(labelled: LabelledGraph, limits: &Limits) -> Result<Self, Stop> {
        limits.reserve(labelled.edges.len() as u64 * 4 * size_of::<Edge>() as u64)?;
        let unsorted = Rows::grouped(labelled.vertices.len(), || {
            labelled.edges.iter().flat_map(|&(from, edge)| {
                cancellation_point();
                [(from as usize, edge), (edge.to as usize, Edge { to: from, ..edge })]
            })
        });
        drop(labelled.edges);
        let cells = Partition::equitable(&labelled.vertices, &unsorted, limits)?;
        let roles = labelled.vertices.iter().map(|vertex| vertex.0).collect();
        let mut structure = Self { roles, cells, edges: Rows::default() };
        let mut row = Vec::new();
        for vertex in 0..labelled.vertices.len() {
            cancellation_point();
            unsorted.row(vertex).clone_into(&mut row);
            structure.sort(&mut row);
            structure.edges.push(row.iter().copied());
        }
        Ok(structure)
    }

    pub fn vertices(&self) -> std::ops::Range<Vertex> {
        0..self.roles.len() as Vertex
    }

    pub fn edges(&self, vertex: Vertex) -> &[Edge] {
        self.edges.row(vertex as usize)
    }

    /// The cell in which an edge ends, and its label.
    pub fn kind(&self, edge: Edge) -> (u32, u32) {
        (self.cells.of(edge.to), edge.label)
    }

    /// Puts edges in the order that those of a vertex have.
    pub fn sort(&self, edges: &mut [Edge]) {
        edges.sort_unstable_by_key(|&edge| (self.kind(edge), edge.to));
    }

    pub fn has_edge(&self, from: Vertex, edge: Edge) -> bool {
        let key = |edge: &Edge| (self.kind(*edge), edge.to);
        self.edges(from).binary_search_by_key(&key(&edge), key).is_ok()
    }
}
