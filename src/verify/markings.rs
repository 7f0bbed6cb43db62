//! Numbers markings that differ little from one another, in memory that follows the differences.
//!
//! A marking is a tree with its cells in the leaves, and equal subtrees are stored once (tree
//! compression; Laarman, van de Pol and Weber, 2011). So a step costs about the same in a net of any
//! size, which packing does not give.

use std::hash::BuildHasher;

use hashbrown::HashTable;

use super::game::Changes;
use crate::budget::Halt;
use crate::engine::Cell;
use crate::graph::Node;
use crate::limits::{Limits, reserve_or_unwind};

const BRANCH_BITS: u32 = 3;
const BRANCHES: usize = 1 << BRANCH_BITS;

/// The work of looking up one tree, which mostly misses the cache.
const LOOKUP: u64 = 120;

/// About the bytes of a tree, with its slot and what a search keeps for a marking.
const TREE_BYTES: u64 = 128;

/// Several searches run at once, so one takes at most this part of the memory.
const MEMORY_PARTS: u64 = 8;

pub(super) struct Markings {
    /// The cells of a leaf, or the numbers of the subtrees.
    trees: Vec<[u64; BRANCHES]>,
    table: HashTable<u32>,
    hasher: ahash::RandomState,
    /// The bits of a cell's position that lie below the root.
    shift: u32,
    roots: Vec<u32>,
    /// For each tree, the marking whose root it is.
    nodes: Vec<Option<Node>>,
    most_trees: usize,
    pub work: u64,
}

impl Markings {
    /// Holds one marking, as node 0.
    pub fn new(cells: &[Cell], limits: &Limits) -> Self {
        let (trees, table, hasher, roots, nodes) = Default::default();
        let most_trees = (limits.memory / MEMORY_PARTS / TREE_BYTES).min(1 << 31) as usize;
        let mut this = Self { trees, table, hasher, shift: 0, roots, nodes, most_trees, work: 0 };
        let mut level = [cells, &[0]].concat();
        loop {
            let padded =
                |part: &[u64]| std::array::from_fn(|at| part.get(at).copied().unwrap_or(0));
            level = level.chunks(BRANCHES).map(|part| this.number(padded(part)).into()).collect();
            if let [root] = level[..] {
                this.node(root as u32);
                return this;
            }
            this.shift += BRANCH_BITS;
        }
    }

    pub fn count(&self) -> usize {
        self.roots.len()
    }

    fn number(&mut self, tree: [u64; BRANCHES]) -> u32 {
        let Self { trees, table, hasher, .. } = self;
        self.work += LOOKUP;
        let hash = BuildHasher::hash_one(hasher, tree);
        if let Some(&known) = table.find(hash, |&old| trees[old as usize] == tree) {
            return known;
        } else if table.len() == table.capacity() {
            reserve_or_unwind(16 * table.len());
        }
        let new = trees.len() as u32;
        table.insert_unique(hash, new, |&old| BuildHasher::hash_one(hasher, trees[old as usize]));
        trees.push(tree);
        new
    }

    fn node(&mut self, root: u32) -> Node {
        self.nodes.resize(self.trees.len(), None);
        *self.nodes[root as usize].get_or_insert_with(|| {
            self.roots.push(root);
            self.roots.len() as Node - 1
        })
    }

    /// The marking after some changes, which are sorted. New markings are numbered in order.
    pub fn changed(&mut self, node: Node, changes: &[(u32, Cell)]) -> Result<Node, Halt> {
        if self.trees.len() > self.most_trees {
            return Err(Halt::Effort);
        }
        let root = self.changed_tree(self.roots[node as usize], self.shift, changes);
        Ok(self.node(root))
    }

    fn changed_tree(&mut self, number: u32, shift: u32, changes: &[(u32, Cell)]) -> u32 {
        let mut tree = self.trees[number as usize];
        for part in changes.chunk_by(|a, b| a.0 >> shift == b.0 >> shift) {
            let branch = &mut tree[(part[0].0 >> shift) as usize % BRANCHES];
            *branch = match shift.checked_sub(BRANCH_BITS) {
                Some(below) => self.changed_tree(*branch as u32, below, part).into(),
                None => part[0].1,
            };
        }
        self.number(tree)
    }

    /// Replaces `out` with the changes that lead from one marking to another.
    pub fn changes(&mut self, from: Node, to: Node, out: &mut Changes) {
        out.clear();
        self.compare([from, to].map(|node| self.roots[node as usize]), self.shift, 0, out);
    }

    fn compare(&mut self, numbers: [u32; 2], shift: u32, first: u32, out: &mut Changes) {
        self.work += LOOKUP / 4;
        let [old, new] = numbers.map(|number| self.trees[number as usize]);
        for branch in (0..BRANCHES).filter(|&branch| old[branch] != new[branch]) {
            let at = first + ((branch as u32) << shift);
            match shift.checked_sub(BRANCH_BITS) {
                Some(below) => {
                    self.compare([old[branch] as u32, new[branch] as u32], below, at, out)
                }
                None => out.push((at, new[branch])),
            }
        }
    }
}
