//! The automorphisms that keep the order within every class of the [`Forest`].
//!
//! They only permute whole trees, and with the classes they generate the whole group. With the
//! classes in order, refinement alone usually shows that there is none. Otherwise a [`Library`]
//! proposes generators. Each is checked against the edges, and the chain is built from those that
//! pass. So a library that misses a generator, or gives a wrong one, only makes the group smaller.

use std::ops::ControlFlow;

use hashbrown::HashMap;

use super::chain::{self, Level, Permutation};
use super::library::{Library, LibraryGraph};
use super::{
    Extender, Forest, LabelledGraph, Names, Numbering, Orbits, Point, Role, Structure, Vertex,
};
use crate::limits::{Limits, Stop};

/// The most that the number of trees that may move, times the vertices, may be. The library fixes
/// one tree after another, with a pass over the vertices and a bit for each, and cannot be stopped
/// until it has fixed them all.
const MAX_TREES_TIMES_VERTICES: u64 = 1 << 31;

/// The most entries that the permutations of a chain may have in all, at 4 bytes each. Making one
/// marking canonical may read every one.
const MAX_CHAIN_ENTRIES: u64 = 1 << 28;

/// A group that permutes the trees of a forest.
#[derive(Default)]
pub(super) struct TreeGroup {
    /// Acts on the positions in [`Forest::roots`].
    pub chain: Vec<Level>,
    /// Whether it is known or likely to lack some automorphisms.
    pub is_partial: bool,
}

impl TreeGroup {
    /// Also merges in `orbits` each vertex with its images.
    pub fn find(
        structure: &Structure,
        names: &Names,
        forest: &Forest,
        orbits: &mut Orbits,
        library: Library<'_>,
        limits: &Limits,
    ) -> Result<Self, Stop> {
        let Some(mut trees) = MovableTrees::find(structure, forest, limits)? else {
            return Ok(Self::default());
        };
        let too_large = Self { chain: Vec::new(), is_partial: true };
        let trees_times_vertices = trees.positions.len() as u64 * trees.graph.len() as u64;
        if trees_times_vertices > MAX_TREES_TIMES_VERTICES {
            return Ok(too_large);
        }
        limits.reserve(trees_times_vertices / 16)?;
        trees.graph.split_by_distances(trees.roots.iter().flatten().copied(), limits)?;

        let fits = |permutations: u64| permutations * trees.roots.len() as u64 <= MAX_CHAIN_ENTRIES;
        let mut proposed = Vec::new();
        let mut checked = Ok(());
        let claimed = library(&trees.graph, &mut |images| {
            proposed.push(trees.permutation(images));
            checked = limits.check();
            if checked.is_ok() && fits(proposed.len() as u64) {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        });
        checked?;
        // The factors are the lengths of the orbits in the library's chain, and so about ours.
        let claimed =
            claimed.filter(|order| fits(order.factors.iter().map(|&n| u64::from(n)).sum()));
        let Some(claimed) = claimed else { return Ok(too_large) };
        drop(trees);

        let mut extender = Extender::new(structure, names);
        let mut generators = Vec::new();
        for generator in proposed.into_iter().flatten() {
            limits.check()?;
            let moved_points = moved_points(structure, forest, &generator);
            let Some(moves) = moved_points.and_then(|points| extender.extend(&points)) else {
                continue;
            };
            moves.iter().for_each(|&(vertex, image)| _ = orbits.merge(vertex, image));
            generators.push(generator);
        }
        let chain = chain::build(generators, limits)?;
        Ok(Self { is_partial: chain::order(&chain).value() != claimed.value(), chain })
    }
}

/// The points that a permutation of the trees moves, each with its image. `None` unless every tree
/// goes to one of the same shape, and every point to one of the same cell.
fn moved_points(
    structure: &Structure,
    forest: &Forest,
    permutation: &[u32],
) -> Option<Vec<(Point, Point)>> {
    let shape = |root: usize| {
        forest.tree(root).map(move |point| {
            let cell = forest.vertices[point as usize].map(|vertex| structure.cells.of(vertex));
            (point - forest.parents[point as usize], cell)
        })
    };
    let mut moved = Vec::new();
    for (from, to) in permutation.iter().map(|&to| to as usize).enumerate() {
        if from != to {
            shape(from).eq(shape(to)).then_some(())?;
            moved.extend(forest.tree(from).zip(forest.tree(to)));
        }
    }
    Some(moved)
}

/// The graph for the library, with a vertex for each tree that refinement cannot fix.
struct MovableTrees {
    graph: LibraryGraph,
    /// For each position in [`Forest::roots`], the tree's vertex in `graph` if it has one.
    roots: Vec<Option<u32>>,
    /// The inverse of `roots`.
    positions: HashMap<u32, u32>,
}

impl MovableTrees {
    /// `None` if no tree can move.
    fn find(structure: &Structure, forest: &Forest, limits: &Limits) -> Result<Option<Self>, Stop> {
        let mut kinds = Numbering::default();
        for root in 0..forest.roots.len() {
            let first = forest.tree(root).find_map(|point| forest.vertices[point as usize]);
            kinds.of((first.map(|vertex| structure.cells.of(vertex)), forest.tree(root).len()));
        }
        if kinds.len() == forest.roots.len() {
            return Ok(None);
        }
        let (labelled, roots) = with_classes_in_order(structure, forest, limits)?;
        let ordered = Structure::new(labelled, limits)?;
        if roots.iter().all(|&root| ordered.cells.is_alone(root)) {
            return Ok(None);
        }
        let graph = LibraryGraph::new(&ordered, limits)?;
        let roots: Vec<_> = roots.iter().map(|&root| graph.numbers[root as usize]).collect();
        let positions = roots.iter().zip(0..).filter_map(|(&root, at)| Some((root?, at))).collect();
        Ok(Some(Self { graph, roots, positions }))
    }

    /// What a map of the graph's vertices does to the trees. `None` if it does not permute them.
    fn permutation(&self, images: &[u32]) -> Option<Permutation> {
        let mut is_taken = vec![false; self.roots.len()];
        let image = |(position, root): (u32, &Option<u32>)| {
            let Some(root) = *root else { return Some(position) };
            let image = *self.positions.get(images.get(root as usize)?)?;
            (!std::mem::replace(&mut is_taken[image as usize], true)).then_some(image)
        };
        (0..).zip(&self.roots).map(image).collect()
    }
}

/// The structure with each point labelled by its rank in its class, and with a new vertex for each
/// tree that is joined to the tree's points. Also returns those vertices.
fn with_classes_in_order(
    structure: &Structure,
    forest: &Forest,
    limits: &Limits,
) -> Result<(LabelledGraph, Vec<Vertex>), Stop> {
    let mut ranks = vec![0; structure.roles.len()];
    for (rank, member) in forest.classes.iter().flat_map(|class| (0..).zip(class.members())) {
        if let Some(vertex) = forest.vertices[member as usize] {
            ranks[vertex as usize] = rank;
        }
    }
    let mut labelled = LabelledGraph::default();
    let mut labels = Numbering::default();
    let mut pacer = limits.pacer();
    for (vertex, rank) in structure.vertices().zip(ranks) {
        pacer.spend(structure.edges(vertex).len() as u64 + 1)?;
        labelled.vertex(Role::Object, labels.of((structure.cells.of(vertex), rank)));
        let onward = structure.edges(vertex).iter().filter(|edge| edge.to > vertex);
        labelled.edges.extend(onward.map(|&edge| (vertex, edge)));
    }
    let root = |root| {
        let vertex = labelled.vertex(Role::Atom, 0);
        for member in forest.tree(root).filter_map(|point| forest.vertices[point as usize]) {
            labelled.edge(vertex, member, 0);
        }
        vertex
    };
    let roots = (0..forest.roots.len()).map(root).collect();
    Ok((labelled, roots))
}
