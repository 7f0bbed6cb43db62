//! Regular graphs, and nets made from them.
//!
//! All vertices of a regular graph look alike at first sight, whether or not a symmetry maps one to
//! another. That makes them the hard case for a search for symmetries.

use std::collections::BTreeSet;

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::Random;
use super::plain::{PlainNet, Transition};

/// A simple graph in which all vertices have the same number of neighbours, at least 2.
pub(crate) struct RegularGraph {
    vertices: usize,
    edges: Vec<[usize; 2]>,
}

impl RegularGraph {
    /// A graph of 4 to `most_vertices` vertices, with its vertices and edges in a random order.
    pub fn new(seed: u64, most_vertices: usize) -> Self {
        Self::draw(&mut Random::seed_from_u64(seed), most_vertices)
    }

    /// The net in which each edge can take the tokens of its two ends, as `.cpnl` text.
    pub fn net(&self) -> String {
        self.pairing_net(false).to_string()
    }

    /// The order of the automorphism group, by plain backtracking: the product, over the vertices,
    /// of the number of images that one can have while all before it stay fixed.
    pub fn automorphism_count(&self) -> u64 {
        let neighbours = self.neighbours();
        // Breadth-first, so that most vertices have a neighbour whose image is known.
        let mut order = Vec::new();
        for done in 0..self.vertices {
            if done == order.len() {
                order.extend((0..).find(|vertex| !order.contains(vertex)));
            }
            let new: Vec<_> =
                neighbours[order[done]].iter().filter(|n| !order.contains(*n)).collect();
            order.extend(new);
        }
        let images_of = |at: usize| {
            let is_image = |&image: &usize| extends(&neighbours, &order, &order[..at], image);
            (0..self.vertices).filter(is_image).count() as u64
        };
        (0..self.vertices).map(images_of).product()
    }

    pub(super) fn draw(random: &mut Random, most_vertices: usize) -> Self {
        // Drawn once, since a higher degree is rejected far more often.
        let degree = [2, 3, 3, 3, 4, 4][random.random_range(0..6)];
        loop {
            let vertices = random.random_range(4..=most_vertices);
            let edges = if vertices >= 8 && random.random_ratio(1, 3) {
                // Two parts, which are often alike.
                let half = vertices / 2;
                let first = if random.random() { half } else { random.random_range(3..=half) };
                let mut edges = draw_edges(random, first, degree);
                let second = draw_edges(random, vertices - first, degree);
                edges.extend(second.iter().map(|edge| edge.map(|end| first + end)));
                edges
            } else {
                draw_edges(random, vertices, degree)
            };
            let mut graph = Self { vertices, edges };
            if graph.is_regular() {
                graph.relabel(random);
                return graph;
            }
        }
    }

    fn neighbours(&self) -> Vec<BTreeSet<usize>> {
        let mut neighbours = vec![BTreeSet::new(); self.vertices];
        for &[a, b] in &self.edges {
            neighbours[a].insert(b);
            neighbours[b].insert(a);
        }
        neighbours
    }

    /// A loop or a repeated edge leaves some vertex with too few neighbours.
    fn is_regular(&self) -> bool {
        let has_degree = |row: &BTreeSet<_>| row.len() * self.vertices == 2 * self.edges.len();
        self.edges.len() >= self.vertices && self.neighbours().iter().all(has_degree)
    }

    fn relabel(&mut self, random: &mut Random) {
        let mut labels: Vec<_> = (0..self.vertices).collect();
        labels.shuffle(random);
        self.edges.iter_mut().for_each(|edge| *edge = edge.map(|end| labels[end]));
        self.edges.shuffle(random);
    }

    /// A token on each vertex, and for each edge a transition that takes the tokens of both ends.
    /// If `reversible`, another gives them back. The net has the symmetries of the graph.
    pub(super) fn pairing_net(&self, reversible: bool) -> PlainNet {
        let mut net = PlainNet::default();
        (0..self.vertices).for_each(|_| _ = net.place(1));
        for edge in &self.edges {
            let ends = Vec::from(edge.map(|end| (end, 1)));
            let mut pair = Transition { inputs: ends.clone(), ..Transition::default() };
            if reversible {
                pair.outputs.push((net.place(0), 1));
                let inputs = pair.outputs.clone();
                net.transitions.push(Transition { inputs, outputs: ends, ..Transition::default() });
            }
            net.transitions.push(pair);
        }
        net
    }
}

/// Whether an automorphism takes the first vertices of `order` to `images`, and the next to
/// `image`.
fn extends(
    neighbours: &[BTreeSet<usize>],
    order: &[usize],
    images: &[usize],
    image: usize,
) -> bool {
    let vertex = order[images.len()];
    let agrees = |(earlier, its_image): (&usize, &usize)| {
        *its_image != image
            && neighbours[vertex].contains(earlier) == neighbours[image].contains(its_image)
    };
    if !order.iter().zip(images).all(agrees) {
        return false;
    }
    let images = [images, &[image]].concat();
    images.len() == order.len()
        || (0..order.len()).any(|next| extends(neighbours, order, &images, next))
}

/// The edges of a graph that is often regular. The caller draws again if it is not.
fn draw_edges(random: &mut Random, vertices: usize, degree: usize) -> Vec<[usize; 2]> {
    let half = vertices / 2;
    match random.random_range(0..8) {
        // A circulant graph: each vertex is joined to those at fixed distances round a circle.
        0 => {
            let jumps: Vec<_> = (0..degree / 2).map(|_| random.random_range(1..=half)).collect();
            let around = |&jump| (0..vertices).map(move |at| [at, (at + jump) % vertices]);
            let across = (0..half * (degree % 2)).map(|at| [at, at + half]);
            jumps.iter().flat_map(around).chain(across).collect()
        }
        // A generalised Petersen graph: a ring, a star polygon, and spokes between them.
        1 if degree == 3 => {
            let jump = random.random_range(1..=half);
            let edges_at = |at| {
                [[at, (at + 1) % half], [at, half + at], [half + at, half + (at + jump) % half]]
            };
            (0..half).flat_map(edges_at).collect()
        }
        // Any regular graph: `degree` half edges at each vertex, paired at random.
        _ => {
            let mut ends: Vec<_> = (0..vertices * degree).map(|end| end / degree).collect();
            ends.shuffle(random);
            ends.as_chunks().0.to_vec()
        }
    }
}
