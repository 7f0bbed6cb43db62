//! Partitions of vertices: the coarsest equitable one, and orbits as they are merged.

use std::ops::Range;

use super::{Edge, Vertex, mix};
use crate::limits::{Limits, Stop};
use crate::net::Rows;

/// Cells are numbered in the order of their least members.
pub(crate) struct Partition {
    cell: Vec<u32>,
    position: Vec<u32>,
    members: Rows<Vertex>,
    count: u32,
}

impl Partition {
    /// The coarsest partition that respects `labels`, and in which the vertices of a cell have
    /// equally many edges of each label to each cell. Takes O(E log² V), by Hopcroft's rule.
    pub fn equitable<L: Ord>(
        labels: &[L],
        edges: &Rows<Edge>,
        limits: &Limits,
    ) -> Result<Self, Stop> {
        let mut splitting = Splitting::new(labels);
        let mut sums = vec![None; labels.len()];
        let mut touched = Vec::new();
        let mut pacer = limits.pacer();
        while let Some(splitter) = splitting.pending.pop() {
            splitting.is_pending[splitter] = false;
            for &vertex in &splitting.order[splitting.ranges[splitter].clone()] {
                let row = edges.row(vertex as usize);
                pacer.spend(row.len() as u64 / 8 + 1)?;
                for edge in row {
                    let sum: &mut u64 = sums[edge.to as usize].get_or_insert_with(|| {
                        touched.push((splitting.cell[edge.to as usize], 0, edge.to));
                        0
                    });
                    *sum = sum.wrapping_add(mix(edge.label.into(), 0));
                }
            }
            for (_, sum, vertex) in &mut touched {
                *sum = sums[*vertex as usize].take().unwrap_or(0);
            }
            touched.sort_unstable();
            touched.chunk_by(|a, b| a.0 == b.0).for_each(|hit| splitting.split(hit));
            touched.clear();
        }
        Ok(Self::new(splitting.cell))
    }

    /// Vertices share a cell if they have the same number, which is below the number of vertices.
    fn new(mut cell: Vec<u32>) -> Self {
        let mut numbers = vec![None; cell.len()];
        let mut sizes = Vec::<u32>::new();
        let mut position = Vec::with_capacity(cell.len());
        for each in &mut cell {
            *each = *numbers[*each as usize].get_or_insert_with(|| {
                sizes.push(0);
                sizes.len() as u32 - 1
            });
            position.push(sizes[*each as usize]);
            sizes[*each as usize] += 1;
        }
        let members = Rows::grouped(sizes.len(), || cell.iter().map(|&c| c as usize).zip(0..));
        Self { cell, position, members, count: sizes.len() as u32 }
    }

    pub fn ids(&self) -> Range<u32> {
        0..self.count
    }

    #[inline]
    pub fn of(&self, vertex: Vertex) -> u32 {
        self.cell[vertex as usize]
    }

    /// In ascending order.
    pub fn members(&self, cell: u32) -> &[Vertex] {
        self.members.row(cell as usize)
    }

    /// Where a vertex is among the members of its cell.
    pub fn position(&self, vertex: Vertex) -> usize {
        self.position[vertex as usize] as usize
    }

    pub fn is_alone(&self, vertex: Vertex) -> bool {
        self.members(self.of(vertex)).len() == 1
    }
}

/// A partition under refinement. Each cell is a range of `order`.
struct Splitting {
    order: Vec<Vertex>,
    place: Vec<usize>,
    cell: Vec<u32>,
    ranges: Vec<Range<usize>>,
    pending: Vec<usize>,
    is_pending: Vec<bool>,
}

impl Splitting {
    fn new<L: Ord>(labels: &[L]) -> Self {
        let mut order: Vec<Vertex> = (0..labels.len() as Vertex).collect();
        order.sort_by_key(|&vertex| &labels[vertex as usize]);
        let mut place = vec![0; order.len()];
        let mut cell = vec![0; order.len()];
        let mut ranges = Vec::new();
        let mut start = 0;
        for members in order.chunk_by(|&a, &b| labels[a as usize] == labels[b as usize]) {
            for (at, &vertex) in (start..).zip(members) {
                (place[vertex as usize], cell[vertex as usize]) = (at, ranges.len() as u32);
            }
            ranges.push(start..start + members.len());
            start += members.len();
        }
        let pending = (0..ranges.len()).collect();
        let is_pending = vec![true; ranges.len()];
        Self { order, place, cell, ranges, pending, is_pending }
    }

    /// Splits one cell. `hit` has the cell, the sum of the edges' hashes and the vertex for each
    /// member with an edge into the splitter, sorted. Members with equal sums stay together.
    fn split(&mut self, hit: &[(u32, u64, Vertex)]) {
        let old = hit[0].0 as usize;
        let first_new = self.ranges.len();
        for part in hit.chunk_by(|a, b| a.1 == b.1) {
            if part.len() == self.ranges[old].len() {
                break;
            }
            let end = self.ranges[old].end;
            for &(_, _, vertex) in part {
                self.ranges[old].end -= 1;
                let from = self.place[vertex as usize];
                let to = self.ranges[old].end;
                self.order.swap(from, to);
                self.place[self.order[from] as usize] = from;
                self.place[vertex as usize] = to;
                self.cell[vertex as usize] = self.ranges.len() as u32;
            }
            self.ranges.push(end - part.len()..end);
            self.is_pending.push(false);
        }
        // What the largest part would split, the others and the whole have split already.
        let parts = (first_new..self.ranges.len()).chain([old]);
        let largest = parts.clone().max_by_key(|&part| self.ranges[part].len());
        let skipped = if self.is_pending[old] { Some(old) } else { largest };
        for part in parts.filter(|&part| Some(part) != skipped) {
            self.is_pending[part] = true;
            self.pending.push(part);
        }
    }
}

/// Disjoint sets, each led by its least member.
pub(crate) struct Orbits {
    parent: Vec<u32>,
}

impl Orbits {
    pub fn new(size: usize) -> Self {
        Self { parent: (0..size as u32).collect() }
    }

    pub fn leader(&mut self, mut item: u32) -> u32 {
        while self.parent[item as usize] != item {
            let above = self.parent[self.parent[item as usize] as usize];
            self.parent[item as usize] = above;
            item = above;
        }
        item
    }

    /// Returns whether the two were apart.
    pub fn merge(&mut self, a: u32, b: u32) -> bool {
        let a = self.leader(a);
        let b = self.leader(b);
        self.parent[a.max(b) as usize] = a.min(b);
        a != b
    }

    /// Merges each item with its image.
    pub fn follow(&mut self, permutation: &[u32]) {
        for (item, &image) in (0..).zip(permutation) {
            self.merge(item, image);
        }
    }

    /// The leader of each item.
    pub fn leaders(mut self) -> Vec<u32> {
        (0..self.parent.len() as u32).map(|item| self.leader(item)).collect()
    }
}
