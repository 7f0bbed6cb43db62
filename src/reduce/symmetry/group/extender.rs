//! Extends a permutation of the points to all vertices, and checks that it keeps every edge.

use hashbrown::HashTable;

use super::{Edge, Names, Point, Structure, Vertex, mix};
use crate::limits::cancellation_point;
use crate::net::Rows;

/// Scratch space, so that trying a permutation costs only as much as it moves.
pub(crate) struct Extender<'a> {
    structure: &'a Structure,
    names: &'a Names,
    /// The vertices whose tuples hold each point.
    holders: Rows<Vertex>,
    /// The rules without a name, by their edges.
    unnamed: HashTable<Vertex>,
    permutation: Vec<Point>,
    /// The image of each vertex that is in `moves`.
    images: Vec<Option<Vertex>>,
    moves: Vec<(Vertex, Vertex)>,
}

fn hash(edges: &[Edge]) -> u64 {
    edges.iter().fold(0, |hash, edge| mix(hash, u64::from(edge.to) << 32 | u64::from(edge.label)))
}

impl<'a> Extender<'a> {
    pub fn new(structure: &'a Structure, names: &'a Names) -> Self {
        let holders = Rows::grouped(names.point_count(), || {
            cancellation_point();
            let held =
                |vertex| names.tuple(vertex).iter().map(move |&point| (point as usize, vertex));
            structure.vertices().flat_map(held)
        });
        let mut unnamed = HashTable::new();
        let hash = |rule: &Vertex| hash(structure.edges(*rule));
        for rule in structure.vertices().filter(|&each| !names.is_named(structure.cells.of(each))) {
            cancellation_point();
            unnamed.insert_unique(hash(&rule), rule, hash);
        }
        let permutation = (0..names.point_count() as Point).collect();
        let images = vec![None; structure.roles.len()];
        Self { structure, names, holders, unnamed, permutation, images, moves: Vec::new() }
    }

    /// Given the points that move and their images, returns the same for the vertices, perhaps
    /// with some that stay. `None` if no automorphism moves the points so.
    pub fn extend(&mut self, moved: &[(Point, Point)]) -> Option<&[(Vertex, Vertex)]> {
        self.moves.drain(..).for_each(|(vertex, _)| self.images[vertex as usize] = None);
        moved.iter().for_each(|&(point, image)| self.permutation[point as usize] = image);
        let kept = moved.iter().try_for_each(|&(point, _)| self.check_holders(point as usize));
        moved.iter().for_each(|&(point, _)| self.permutation[point as usize] = point);
        kept.map(|()| &self.moves[..])
    }

    fn check_holders(&mut self, point: usize) -> Option<()> {
        let structure = self.structure;
        for position in 0..self.holders.row(point).len() {
            cancellation_point();
            let vertex = self.holders.row(point)[position];
            let image = self.image(vertex)?;
            for edge in structure.edges(vertex) {
                let moved = Edge { to: self.image(edge.to)?, ..*edge };
                structure.has_edge(image, moved).then_some(())?;
            }
        }
        Some(())
    }

    fn image(&mut self, vertex: Vertex) -> Option<Vertex> {
        if let known @ Some(_) = self.images[vertex as usize] {
            return known;
        }
        let structure = self.structure;
        let cell = self.structure.cells.of(vertex);
        let image = if self.names.is_named(cell) {
            let tuple = self.names.tuple(vertex).iter();
            self.names.find(cell, tuple.map(|&point| self.permutation[point as usize]))?
        } else {
            let moved = |edge: &Edge| Some(Edge { to: self.image(edge.to)?, ..*edge });
            let mut edges: Vec<_> =
                structure.edges(vertex).iter().map(moved).collect::<Option<_>>()?;
            structure.sort(&mut edges);
            let same =
                |&rule: &Vertex| structure.cells.of(rule) == cell && structure.edges(rule) == edges;
            *self.unnamed.find(hash(&edges), same)?
        };
        self.images[vertex as usize] = Some(image);
        self.moves.push((vertex, image));
        Some(image)
    }
}
