//! The automorphisms that keep the order within every class, from the library `canonaut`.
//!
//! They only permute whole trees, and with the forest they generate the whole group. With the
//! classes in order, refinement alone usually shows that there is none.

use std::cell::RefCell;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use canonaut::structs::{CanonautManager, DenseGraph};
use hashbrown::HashMap;

use super::{Forest, Numbering, Role, Sketch, Structure, Vertex};
use crate::limits::{Limits, Stop};
use crate::threads::STACK_BYTES;

/// The library keeps two bit matrices, of 200 MB each at this size.
pub(crate) const MAX_VERTICES: usize = 40_000;

#[derive(Default)]
pub(super) struct Residue {
    /// As permutations of the positions in [`Forest::roots`].
    pub generators: Vec<Vec<u32>>,
    pub log10_order: f64,
}

impl Residue {
    /// `None` if the graph is too large for the library.
    pub fn find(
        structure: &Structure,
        forest: &Forest,
        limits: &Limits,
    ) -> Result<Option<Self>, Stop> {
        let mut kinds = Numbering::default();
        for root in 0..forest.roots.len() {
            let first = forest.tree(root).find_map(|point| forest.vertices[point as usize]);
            kinds.of((first.map(|vertex| structure.cells.of(vertex)), forest.tree(root).len()));
        }
        if kinds.len() == forest.roots.len() {
            return Ok(Some(Self::default()));
        }
        let (sketch, roots) = ordered(structure, forest);
        let ordered = Structure::new(sketch, limits)?;
        if roots.iter().all(|&root| ordered.cells.is_alone(root)) {
            return Ok(Some(Self::default()));
        }
        let plain = Plain::new(&ordered);
        if plain.colours.len() > MAX_VERTICES {
            return Ok(None);
        }
        limits.reserve(plain.colours.len().pow(2) as u64 / 4)?;
        let roots: Vec<_> = roots.iter().map(|&root| plain.numbers[root as usize]).collect();
        let positions: HashMap<_, u32> = roots.iter().copied().zip(0..).collect();
        let (generators, log10_order) = plain.automorphisms(limits)?;
        let on_roots = |generator: Vec<u32>| {
            let image = |root: u32| positions[&Some(generator[root as usize])];
            (0..).zip(&roots).map(|(position, root)| root.map_or(position, image)).collect()
        };
        Ok(Some(Self { generators: generators.into_iter().map(on_roots).collect(), log10_order }))
    }
}

/// The structure with each point labelled by its rank in its class, and a vertex for each root.
fn ordered(structure: &Structure, forest: &Forest) -> (Sketch, Vec<Vertex>) {
    let mut ranks = vec![0; structure.roles.len()];
    for (rank, member) in forest.classes.iter().flat_map(|class| (0..).zip(class.members())) {
        if let Some(vertex) = forest.vertices[member as usize] {
            ranks[vertex as usize] = rank;
        }
    }
    let (mut sketch, mut labels) = (Sketch::default(), Numbering::default());
    for (vertex, rank) in structure.vertices().zip(ranks) {
        sketch.vertex(Role::Object, labels.of((structure.cells.of(vertex), rank)));
        let onward = structure.edges(vertex).iter().filter(|edge| edge.to > vertex);
        sketch.edges.extend(onward.map(|&edge| (vertex, edge)));
    }
    let root = |root| {
        let vertex = sketch.vertex(Role::Atom, 0);
        for member in forest.tree(root).filter_map(|point| forest.vertices[point as usize]) {
            sketch.edge(vertex, member, 0);
        }
        vertex
    };
    let roots = (0..forest.roots.len()).map(root).collect();
    (sketch, roots)
}

/// The vertices that may move, as a graph without labels on its edges.
struct Plain {
    numbers: Vec<Option<u32>>,
    colours: Vec<u32>,
    edges: Vec<(u32, u32)>,
}

impl Plain {
    /// Between two cells the commonest label needs no mark. Any other gets a vertex in the middle.
    fn new(structure: &Structure) -> Self {
        let (cells, mut colours) = (&structure.cells, Vec::new());
        let number = |vertex| {
            (!cells.is_alone(vertex)).then(|| {
                colours.push(cells.of(vertex));
                colours.len() as u32 - 1
            })
        };
        let numbers: Vec<_> = structure.vertices().map(number).collect();
        let mut edges = Vec::new();
        for (vertex, from) in structure.vertices().zip(&numbers) {
            let Some(from) = *from else { continue };
            let towards = structure.edges(vertex).chunk_by(|a, b| cells.of(a.to) == cells.of(b.to));
            for bundle in towards.filter(|bundle| cells.of(bundle[0].to) > cells.of(vertex)) {
                let alike = bundle.chunk_by(|a, b| a.label == b.label);
                let commonest = alike.max_by_key(|alike| alike.len()).map(|alike| alike[0].label);
                for edge in bundle {
                    let Some(to) = numbers[edge.to as usize] else { continue };
                    if Some(edge.label) == commonest {
                        edges.push((from, to));
                    } else {
                        edges.extend([from, to].map(|end| (end, colours.len() as u32)));
                        colours.push(cells.ids().end + edge.label);
                    }
                }
            }
        }
        Self { numbers, colours, edges }
    }

    /// Generators, and the logarithm of the order. The library cannot be interrupted, so it runs
    /// on a thread that is left behind if a limit is hit.
    fn automorphisms(self, limits: &Limits) -> Result<(Vec<Vec<u32>>, f64), Stop> {
        thread_local! {
            static FOUND: RefCell<Vec<Vec<u32>>> = const { RefCell::new(Vec::new()) };
        }
        let (sender, receiver) = mpsc::channel();
        let search = move || {
            let mut graph = DenseGraph::new(self.colours.len());
            self.edges.iter().for_each(|&(a, b)| graph.add_edge(a as usize, b as usize));
            // Unless it is asked for a canonical form, the library stops at its first generator.
            let library = CanonautManager::new(self.colours.len()).with_canonization();
            let mut library = library.with_automorphism_callback(|_, images, _, _, _, _| {
                FOUND.with_borrow_mut(|found| found.push(images.to_vec()))
            });
            library.canonize_graph_with_colors(&graph, &self.colours);
            let found = library.statistics();
            let log10_order = found.group_size1.log10() + f64::from(found.group_size2);
            sender.send((FOUND.take(), log10_order)).is_ok()
        };
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(search);
        let thread = thread.map_err(|_| Stop::Memory)?;
        loop {
            match receiver.recv_timeout(Duration::from_millis(20)) {
                Ok(found) => return Ok(found),
                Err(RecvTimeoutError::Timeout) => limits.check()?,
                Err(RecvTimeoutError::Disconnected) => {
                    std::panic::resume_unwind(thread.join().expect_err("it ended without a result"))
                }
            }
        }
    }
}
