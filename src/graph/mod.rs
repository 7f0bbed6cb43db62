//! The compact graph, its strongly connected components and their condensation.

mod components;
mod least;
mod shortest;
#[cfg(test)]
pub(crate) mod testing;

pub(crate) use components::Components;
pub(crate) use shortest::ShortestPaths;

use rayon::prelude::*;

use crate::store::vector::prefetch;

/// A node of a [`Graph`].
pub(crate) type Node = u32;

/// A set of nodes, at a bit each, which keeps that of a large graph in the cache.
#[derive(Clone)]
pub(crate) struct NodeSet(Vec<u64>);

/// From the bits of 64 nodes at a time.
impl FromIterator<u64> for NodeSet {
    fn from_iter<I: IntoIterator<Item = u64>>(words: I) -> Self {
        Self(words.into_iter().collect())
    }
}

impl NodeSet {
    pub fn new(node_count: usize) -> Self {
        Self(vec![0; node_count.div_ceil(64)])
    }

    #[inline]
    pub fn contains(&self, node: Node) -> bool {
        self.0[node as usize / 64] >> (node % 64) & 1 == 1
    }

    #[inline]
    pub fn add(&mut self, node: Node) {
        self.0[node as usize / 64] |= 1 << (node % 64);
    }

    /// False if it was there.
    #[inline]
    pub fn insert(&mut self, node: Node) -> bool {
        let is_new = !self.contains(node);
        self.add(node);
        is_new
    }
}

/// A directed multigraph in compressed rows.
///
/// In an occurrence graph node 0 is the initial marking, every node is reachable from it, nodes
/// are numbered breadth-first, and a node's arcs are in binding order, with parallel arcs and
/// self-loops kept. Arcs carry no labels: firing the marking again gives them in the same order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Graph {
    offsets: Vec<usize>,
    targets: Vec<Node>,
}

impl Graph {
    /// Node `n` leads to `targets[offsets[n]..offsets[n + 1]]`.
    pub fn new(offsets: Vec<usize>, targets: Vec<Node>) -> Self {
        debug_assert_eq!(offsets.last(), Some(&targets.len()));
        Self { offsets, targets }
    }

    pub fn from_rows<R: IntoIterator<Item = Node>>(rows: impl IntoIterator<Item = R>) -> Self {
        let (mut offsets, mut targets) = (vec![0], Vec::new());
        for row in rows {
            targets.extend(row);
            offsets.push(targets.len());
        }
        Self { offsets, targets }
    }

    pub fn node_count(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn arc_count(&self) -> usize {
        self.targets.len()
    }

    pub fn nodes(&self) -> std::ops::Range<Node> {
        0..self.node_count() as Node
    }

    /// The numbers of the arcs that leave `node`, among all arcs.
    #[inline]
    pub fn arcs(&self, node: Node) -> std::ops::Range<usize> {
        self.offsets[node as usize]..self.offsets[node as usize + 1]
    }

    pub fn source(&self, arc: usize) -> Node {
        self.offsets.partition_point(|&first| first <= arc) as Node - 1
    }

    #[inline]
    pub fn target(&self, arc: usize) -> Node {
        self.targets[arc]
    }

    #[inline]
    pub fn successors(&self, node: Node) -> &[Node] {
        &self.targets[self.arcs(node)]
    }

    /// The successors of consecutive nodes, end to end.
    #[inline]
    pub fn rows(&self, nodes: std::ops::Range<Node>) -> &[Node] {
        &self.targets[self.offsets[nodes.start as usize]..self.offsets[nodes.end as usize]]
    }

    /// Asks for what [`arcs`](Self::arcs) will read.
    #[inline]
    pub fn fetch_row(&self, node: Node) {
        prefetch(&self.offsets, node as usize);
    }

    /// Asks for what [`successors`](Self::successors) will read, once the row is at hand.
    #[inline]
    pub fn fetch_successors(&self, node: Node) {
        prefetch(&self.targets, self.offsets[node as usize]);
    }

    /// The graph of `node_count` nodes with these arcs, which keep their order within a row.
    pub fn from_arcs(node_count: usize, arcs: impl Iterator<Item = (Node, Node)> + Clone) -> Self {
        // A counting sort. Each row's cursor is kept one place to the right of its offset.
        let mut offsets = vec![0; node_count + 2];
        arcs.clone().for_each(|(source, _)| offsets[source as usize + 2] += 1);
        for row in 2..offsets.len() {
            offsets[row] += offsets[row - 1];
        }
        let mut targets = vec![0; offsets[node_count + 1]];
        arcs.for_each(|(source, target)| {
            let cursor = &mut offsets[source as usize + 1];
            targets[*cursor] = target;
            *cursor += 1;
        });
        offsets.pop();
        Self { offsets, targets }
    }

    /// The source and target of every arc, in order.
    pub fn pairs(&self) -> impl Iterator<Item = (Node, Node)> + Clone {
        self.nodes().flat_map(|node| self.successors(node).iter().map(move |&next| (node, next)))
    }

    pub fn has_arc_to(&self, node: Node) -> bool {
        self.targets.par_chunks(1 << 16).any(|targets| targets.contains(&node))
    }

    pub fn reversed(&self) -> Self {
        Self::from_arcs(self.node_count(), self.pairs().map(|(source, target)| (target, source)))
    }

    /// The graph with its parallel arcs merged, and each row in ascending order.
    pub fn merged(&self) -> Self {
        let (mut offsets, mut targets, mut row) = (vec![0], Vec::new(), Vec::new());
        for node in self.nodes() {
            self.distinct_successors(node, &mut row);
            targets.extend_from_slice(&row);
            offsets.push(targets.len());
        }
        Self { offsets, targets }
    }

    /// Fills `row` with the successors of `node`, each once and in ascending order.
    #[inline]
    pub fn distinct_successors(&self, node: Node, row: &mut Vec<Node>) {
        row.clear();
        row.extend_from_slice(self.successors(node));
        if !row.is_sorted_by(|a, b| a < b) {
            row.sort_unstable();
            row.dedup();
        }
    }

    /// Visits each successor of `node` once, in no promised order.
    #[inline]
    pub fn for_each_distinct(&self, node: Node, mut visit: impl FnMut(Node)) {
        let row = self.successors(node);
        if row.len() > 48 {
            let mut distinct = Vec::new();
            self.distinct_successors(node, &mut distinct);
            return distinct.into_iter().for_each(visit);
        }
        // A filter of one word spares most successors the search.
        let mut filter = 0u64;
        for (at, &next) in row.iter().enumerate() {
            let bit = 1 << (next.wrapping_mul(0x9e37_79b9) >> 26);
            if filter & bit == 0 || !row[..at].contains(&next) {
                visit(next);
            }
            filter |= bit;
        }
    }
}
