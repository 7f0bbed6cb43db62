//! The one call of `canonaut`, a port of nauty, which proposes automorphisms of a graph.
//!
//! The library has no way to be interrupted. It runs on the caller's thread, so that nothing is
//! left computing after a run, and is stopped by unwinding when it next reports a generator. Long
//! stretches without one are kept rare by [`LibraryGraph::split_by_distances`].

use std::ops::ControlFlow;
use std::panic::{self, AssertUnwindSafe};

use canonaut::structs::{SparseCanonautManager, SparseGraph};

use super::{Numbering, Order, Structure, mix};
use crate::limits::{Limits, Stop};

/// How far [`LibraryGraph::split_by_distances`] looks from one vertex, in distance and in edges.
const MAX_DISTANCE: usize = 12;
const MAX_EDGES: usize = 1 << 14;

/// What we and the library allocate for a vertex and for an edge, rounded up.
const VERTEX_BYTES: u64 = 200;
const EDGE_BYTES: u64 = 80;

/// Passes generators of a graph's automorphism group to a callback, and returns the order of the
/// group, or `None` if the callback broke off. Neither generators nor order are taken on trust.
pub(crate) type Library<'a> = &'a dyn Fn(&LibraryGraph, OnGenerator<'_>) -> Option<Order>;

/// Is given the image of each vertex.
pub(crate) type OnGenerator<'a> = &'a mut dyn FnMut(&[u32]) -> ControlFlow<()>;

/// The [`Library`] that every run uses. Tests put faulty ones in its place.
pub(crate) fn canonaut(graph: &LibraryGraph, on_generator: OnGenerator<'_>) -> Option<Order> {
    struct BrokenOff;
    let mut manager = SparseCanonautManager::new(graph.len());
    let mut is_broken_off = false;
    let search = || {
        manager.canonize_graph_with_generators(&graph.edges, Some(&graph.colours), |images| {
            is_broken_off = is_broken_off || on_generator(images).is_break();
            // Under `panic = "abort"` the library can only run to its end.
            if is_broken_off && cfg!(panic = "unwind") {
                // Unlike `panic!`, this prints nothing.
                panic::resume_unwind(Box::new(BrokenOff));
            }
        });
    };
    if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(search))
        && !payload.is::<BrokenOff>()
    {
        panic::resume_unwind(payload);
    }
    let factors = manager.group_order_factors().into();
    (!is_broken_off).then_some(Order { factors, ..Order::default() })
}

/// The vertices of a [`Structure`] that may move, in the library's form: colours on the vertices,
/// and no labels on the edges.
pub(crate) struct LibraryGraph {
    /// For each vertex of the structure its number here, unless it is alone in its cell.
    pub(super) numbers: Vec<Option<u32>>,
    colours: Vec<u32>,
    edges: SparseGraph,
}

impl LibraryGraph {
    /// Of the edges between two cells, those with the commonest label stay plain edges. Any other
    /// gets a vertex in its middle, whose colour stands for the label.
    pub(super) fn new(structure: &Structure, limits: &Limits) -> Result<Self, Stop> {
        let cells = &structure.cells;
        let mut colours = Vec::new();
        let number = |vertex| {
            (!cells.is_alone(vertex)).then(|| {
                colours.push(cells.of(vertex));
                colours.len() as u32 - 1
            })
        };
        let numbers: Vec<_> = structure.vertices().map(number).collect();
        let mut edges = Vec::new();
        let mut pacer = limits.pacer();
        for (vertex, from) in structure.vertices().zip(&numbers) {
            let Some(from) = *from else { continue };
            pacer.spend(structure.edges(vertex).len() as u64)?;
            let towards = structure.edges(vertex).chunk_by(|a, b| cells.of(a.to) == cells.of(b.to));
            for bundle in towards.filter(|bundle| cells.of(bundle[0].to) > cells.of(vertex)) {
                let alike = bundle.chunk_by(|a, b| a.label == b.label);
                let commonest = alike.max_by_key(|alike| alike.len()).map(|alike| alike[0].label);
                for edge in bundle {
                    let Some(to) = numbers[edge.to as usize] else { continue };
                    if Some(edge.label) == commonest {
                        edges.push((from as usize, to as usize));
                    } else {
                        edges.extend([from, to].map(|end| (end as usize, colours.len())));
                        colours.push(cells.ids().end + edge.label);
                    }
                }
            }
        }
        limits.reserve(colours.len() as u64 * VERTEX_BYTES + edges.len() as u64 * EDGE_BYTES)?;
        Ok(Self { numbers, edges: SparseGraph::from_edges(colours.len(), &edges), colours })
    }

    pub fn len(&self) -> usize {
        self.colours.len()
    }

    /// Gives different colours to those of `vertices` that have different numbers of vertices at
    /// some small distance. Every automorphism must keep the set `vertices`; then none is lost.
    ///
    /// In a regular graph without symmetries, refinement tells no two vertices apart, and the
    /// library would try each in turn without finding a generator. Such a graph nearly always has
    /// short cycles in some places and not in others, and these show in the numbers.
    pub(super) fn split_by_distances(
        &mut self,
        vertices: impl Iterator<Item = u32>,
        limits: &Limits,
    ) -> Result<(), Stop> {
        let neighbours = |vertex: &u32| self.edges.neighbors(*vertex as usize);
        let mut profiles = vec![0; self.len()];
        let mut seen_from = vec![None; self.len()];
        let mut pacer = limits.pacer();
        for start in vertices {
            seen_from[start as usize] = Some(start);
            let mut layer = vec![start];
            let mut edges = 0;
            for _ in 0..MAX_DISTANCE {
                // A layer is taken whole or not at all, so the order of the vertices plays no part.
                edges += layer.iter().map(|vertex| neighbours(vertex).len()).sum::<usize>();
                if edges > MAX_EDGES {
                    break;
                }
                let is_new = |next: &u32| seen_from[*next as usize].replace(start) != Some(start);
                layer = layer.iter().flat_map(neighbours).copied().filter(is_new).collect();
                profiles[start as usize] = mix(profiles[start as usize], layer.len() as u64);
            }
            pacer.spend(edges as u64 / 8 + 1)?;
        }
        let mut numbering = Numbering::default();
        for (colour, profile) in self.colours.iter_mut().zip(profiles) {
            *colour = numbering.of((*colour, profile));
        }
        Ok(())
    }
}
