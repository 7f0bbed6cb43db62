//! Puts groups in a row so that few transitions cross any cut.
//!
//! The diagram's width at a cut grows with what the two sides must know of each other, which
//! the transitions that cross it carry. The row is found as in multilevel graph layout: merge the
//! most tightly tied groups in pairs, arrange that smaller graph, split the pairs again, and move
//! each group to its best position.

use hashbrown::HashMap;
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;

use crate::net::Rows;

/// A vertex looks this far to either side for a better position.
const WINDOW: usize = 200;
const MAX_PASSES: usize = 6;

/// An edge with more vertices than this ties no two of them in particular.
const MAX_TIE: usize = 24;

/// Vertices are groups, and an edge is the set of groups that some transitions touch.
pub(super) struct Hypergraph {
    pub vertices: usize,
    pub edges: Vec<(Vec<u32>, f64)>,
    pub incident: Rows<u32>,
}

impl Hypergraph {
    /// Equal edges become one, whose weight `join` gives from the sum of theirs.
    pub fn new(vertices: usize, mut edges: Vec<(Vec<u32>, f64)>, join: fn(f64) -> f64) -> Self {
        for (members, _) in &mut edges {
            members.sort_unstable();
            members.dedup();
        }
        edges.retain(|(members, _)| members.len() > 1);
        edges.sort_by(|a, b| a.0.cmp(&b.0));
        edges.dedup_by(|next, kept| {
            kept.1 += if next.0 == kept.0 { next.1 } else { 0.0 };
            next.0 == kept.0
        });
        edges.iter_mut().for_each(|edge| edge.1 = join(edge.1));
        let incident = Rows::grouped(vertices, || {
            (0..).zip(&edges).flat_map(|(e, edge)| edge.0.iter().map(move |&v| (v as usize, e)))
        });
        Self { vertices, edges, incident }
    }

    /// A measure of the work of arranging it.
    pub fn cost(&self) -> u64 {
        let pins =
            self.edges.iter().map(|(members, _)| members.len().pow(2).min(MAX_TIE * members.len()));
        (60 * pins.sum::<usize>() + 16 * self.vertices * self.vertices.min(2 * WINDOW)) as u64
    }

    pub fn multilevel(&self, random: &mut Pcg64Mcg) -> Vec<u32> {
        self.arrange(&vec![1.0; self.vertices], random)
    }

    /// `sizes` are how many groups each vertex stands for.
    fn arrange(&self, sizes: &[f64], random: &mut Pcg64Mcg) -> Vec<u32> {
        let clusters = self.pair_up(sizes, random);
        if clusters.len() == self.vertices {
            return self.refine((0..self.vertices as u32).collect());
        }
        let mut cluster_of = vec![0; self.vertices];
        for (cluster, members) in (0..).zip(&clusters) {
            members.iter().for_each(|&vertex| cluster_of[vertex as usize] = cluster);
        }
        let coarsen = |(members, weight): &(Vec<u32>, f64)| {
            (members.iter().map(|&vertex| cluster_of[vertex as usize]).collect(), *weight)
        };
        let coarse = Self::new(clusters.len(), self.edges.iter().map(coarsen).collect(), |sum| sum);
        let size = |members: &Vec<u32>| members.iter().map(|&v| sizes[v as usize]).sum();
        let row = coarse.arrange(&clusters.iter().map(size).collect::<Vec<_>>(), random);
        self.refine(row.iter().flat_map(|&cluster| &clusters[cluster as usize]).copied().collect())
    }

    /// Pairs vertices by their ties, the strongest first. A vertex whose neighbours are all taken
    /// joins one's pair, since a star would else shrink by one vertex at a time.
    fn pair_up(&self, sizes: &[f64], random: &mut Pcg64Mcg) -> Vec<Vec<u32>> {
        let mut ties: HashMap<(u32, u32), f64> = HashMap::new();
        for (members, weight) in self.edges.iter().filter(|edge| edge.0.len() <= MAX_TIE) {
            for (at, &second) in members.iter().enumerate() {
                for &first in &members[..at] {
                    *ties.entry((first, second)).or_default() +=
                        weight / (members.len() - 1) as f64;
                }
            }
        }
        let mut ties: Vec<_> = ties.into_iter().collect();
        ties.sort_unstable_by_key(|tie| tie.0);
        let mut totals = vec![0.0; self.vertices];
        for &((first, second), weight) in &ties {
            totals[first as usize] += weight;
            totals[second as usize] += weight;
        }
        for ((first, second), weight) in &mut ties {
            let [first, second] = [*first, *second].map(|v| totals[v as usize] * sizes[v as usize]);
            *weight *= random.random_range(1.0..1.2) / (first * second).sqrt();
        }
        ties.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut strongest = vec![0.0_f64; self.vertices];
        let mut cluster_of = vec![None; self.vertices];
        let mut clusters: Vec<Vec<u32>> = Vec::new();
        for &((first, second), weight) in &ties {
            let ends = [first as usize, second as usize];
            ends.iter().for_each(|&end| strongest[end] = strongest[end].max(weight));
            if ends.iter().all(|&end| cluster_of[end].is_none() && 2.0 * weight >= strongest[end]) {
                ends.iter().for_each(|&end| cluster_of[end] = Some(clusters.len()));
                clusters.push(vec![first, second]);
            }
        }
        if 8 * clusters.len() < self.vertices {
            for &((first, second), _) in &ties {
                for (vertex, neighbour) in [(first, second), (second, first)] {
                    if let (None, Some(cluster)) =
                        (cluster_of[vertex as usize], cluster_of[neighbour as usize])
                    {
                        cluster_of[vertex as usize] = Some(cluster);
                        clusters[cluster].push(vertex);
                    }
                }
            }
        }
        let alone = (0..self.vertices as u32).filter(|&v| cluster_of[v as usize].is_none());
        clusters.extend(alone.map(|vertex| vec![vertex]));
        clusters.shuffle(random);
        clusters
    }

    /// FORCE (Aloul, Markov and Sakallah): each vertex moves to the mean centre of its edges.
    pub fn force(&self, mut row: Vec<u32>) -> Vec<u32> {
        for _ in 0..40 {
            let position = positions(&row);
            let centre = |(members, _): &(Vec<u32>, f64)| {
                members.iter().map(|&v| position[v as usize] as f64).sum::<f64>()
                    / members.len() as f64
            };
            let centres: Vec<_> = self.edges.iter().map(centre).collect();
            let pull = |vertex: usize| {
                let (mut sum, mut total) = (1e-9 * position[vertex] as f64, 1e-9);
                for &edge in self.incident.row(vertex) {
                    sum += self.edges[edge as usize].1 * centres[edge as usize];
                    total += self.edges[edge as usize].1;
                }
                sum / total
            };
            let pulls: Vec<_> = (0..self.vertices).map(pull).collect();
            row.sort_by(|&a, &b| pulls[a as usize].total_cmp(&pulls[b as usize]));
        }
        row
    }

    /// Moves each vertex in turn to where the sum of the squared weights across the cuts is least.
    pub fn refine(&self, mut row: Vec<u32>) -> Vec<u32> {
        let mut position = positions(&row);
        // `crossing[i]` is the weight of the edges across the cut just before position i.
        let mut crossing = vec![0.0; row.len() + 1];
        for (members, weight) in &self.edges {
            let (first, last) = span(members.iter().map(|&v| position[v as usize]));
            crossing[first + 1] += weight;
            crossing[last + 1] -= weight;
        }
        (1..crossing.len()).for_each(|at| crossing[at] += crossing[at - 1]);
        for _ in 0..MAX_PASSES {
            let mut has_moved = false;
            for vertex in row.clone() {
                has_moved |= self.reinsert(vertex, &mut row, &mut position, &mut crossing);
            }
            if !has_moved {
                break;
            }
        }
        row
    }

    fn reinsert(
        &self,
        vertex: u32,
        row: &mut [u32],
        position: &mut [usize],
        crossing: &mut [f64],
    ) -> bool {
        let here = position[vertex as usize];
        let (low, high) = (here.saturating_sub(WINDOW), (here + WINDOW).min(row.len() - 1));
        // Gap g is where the vertex would be at position g. `shift[g - low]` is how much more
        // crosses that gap with the vertex before it than with the vertex after it.
        let mut shift = vec![0.0; high - low + 2];
        for &edge in self.incident.row(vertex as usize) {
            let (members, weight) = &self.edges[edge as usize];
            if members.len() > 4 * MAX_TIE {
                continue;
            }
            let others = members.iter().filter(|&&other| other != vertex);
            let without = |&other: &u32| {
                position[other as usize] - usize::from(position[other as usize] > here)
            };
            let (first, last) = span(others.map(without));
            shift[0] += weight;
            for end in [first, last] {
                shift[(end + 1).clamp(low, high + 1) - low] -= weight;
            }
        }
        (1..shift.len()).for_each(|at| shift[at] += shift[at - 1]);
        // Passing a vertex turns one cut of the row into another.
        let leftwards = |gap: usize| crossing[gap] + shift[gap - low];
        let rightwards = |gap: usize| crossing[gap + 1] - shift[gap - low];
        let (mut best, mut least) = (here, -1e-6);
        let mut change = 0.0;
        for gap in (low..here).rev() {
            change += leftwards(gap).powi(2) - crossing[gap + 1].powi(2);
            if change < least {
                (best, least) = (gap, change);
            }
        }
        change = 0.0;
        for (gap, crossed) in crossing.iter().enumerate().take(high + 1).skip(here + 1) {
            change += rightwards(gap).powi(2) - crossed.powi(2);
            if change < least {
                (best, least) = (gap, change);
            }
        }
        let moved = best.min(here)..=best.max(here);
        if best < here {
            (best..here).rev().for_each(|gap| crossing[gap + 1] = crossing[gap] + shift[gap - low]);
            row[moved.clone()].rotate_right(1);
        } else {
            (here + 1..=best).for_each(|gap| crossing[gap] = crossing[gap + 1] - shift[gap - low]);
            row[moved.clone()].rotate_left(1);
        }
        moved.for_each(|at| position[row[at] as usize] = at);
        best != here
    }
}

fn positions(row: &[u32]) -> Vec<usize> {
    let mut position = vec![0; row.len()];
    row.iter().enumerate().for_each(|(at, &vertex)| position[vertex as usize] = at);
    position
}

fn span(positions: impl Iterator<Item = usize>) -> (usize, usize) {
    positions.fold((usize::MAX, 0), |(first, last), at| (first.min(at), last.max(at)))
}
