//! Multi-valued decision diagrams that share their nodes.
//!
//! A node is a set of markings of the places at and below its level. It has an edge for each local
//! state of its level that occurs, to the set of what occurs with it below. Diagrams are
//! *quasi-reduced*: equal sets are one node, and no edge skips a level. So a node's children tell
//! its level, which is not stored.

use hashbrown::HashTable;

use super::cache::{Cache, make_room, mix};
use crate::budget::{Budget, Halt};
use crate::limits::Stop;

/// Work, in the units of a [`Budget`], of looking something up in a table and of passing an edge.
pub(super) const LOOKUP: u64 = 25;
pub(super) const EDGE: u64 = 3;

/// The position of a node in the arena. Children come before their parents.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct NodeId(pub u32);

impl NodeId {
    pub const EMPTY: Self = Self(0);
    /// What lies below level 0.
    pub const TERMINAL: Self = Self(1);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Edge {
    pub local: u32,
    pub child: NodeId,
}

/// In a node's header, this bit says that no transition at or below its level adds to the set.
const SATURATED: u32 = 1 << 31;

pub(super) struct Forest<'a> {
    /// Each node is a header and then its edges, sorted by local state. The header has the shape of
    /// an edge, so that one read from memory brings both: `local` is the number of edges, with the
    /// [`SATURATED`] bit, and `child` is the node's hash.
    arena: Vec<Edge>,
    unique: HashTable<NodeId>,
    pub(super) unions: Cache,
    /// The edges of the nodes that are being built by recursion, the innermost last.
    pub(super) scratch: Vec<Edge>,
    pub budget: Budget<'a>,
}

impl<'a> Forest<'a> {
    pub fn new(budget: Budget<'a>) -> Self {
        let leaf = Edge { local: SATURATED, child: NodeId::EMPTY };
        let (unique, unions, scratch) = Default::default();
        Self { arena: vec![leaf; 2], unique, unions, scratch, budget }
    }

    pub fn node_count(&self) -> usize {
        self.unique.len()
    }

    /// The nodes and edges that are stored, in use or not.
    pub fn size(&self) -> usize {
        self.arena.len()
    }

    #[inline]
    pub fn edges(&self, node: NodeId) -> &[Edge] {
        edges_in(&self.arena, node)
    }

    /// The edge at a position, for a loop that cannot keep [`edges`](Self::edges) borrowed.
    #[inline]
    pub fn edge(&self, node: NodeId, at: usize) -> Edge {
        self.arena[node.0 as usize + 1 + at]
    }

    pub fn child(&self, node: NodeId, local: u32) -> NodeId {
        let edges = self.edges(node);
        edges.binary_search_by_key(&local, |e| e.local).map_or(NodeId::EMPTY, |at| edges[at].child)
    }

    #[inline]
    pub fn is_saturated(&self, node: NodeId) -> bool {
        self.arena[node.0 as usize].local & SATURATED != 0
    }

    #[inline]
    pub fn mark_saturated(&mut self, node: NodeId) {
        self.arena[node.0 as usize].local |= SATURATED;
    }

    /// The node with the edges in `scratch[start..]`, if it is stored.
    #[inline]
    pub fn find(&self, start: usize) -> Option<NodeId> {
        let edges = &self.scratch[start..];
        self.unique.find(spread(hash(edges)), |&node| self.edges(node) == edges).copied()
    }

    /// The node with the edges in `scratch[start..]`, which are sorted and are then taken off.
    pub fn finish(&mut self, start: usize) -> Result<NodeId, Halt> {
        let Self { arena, unique, scratch, budget, .. } = self;
        let edges = &scratch[start..];
        if edges.is_empty() {
            return Ok(NodeId::EMPTY);
        }
        budget.spend(LOOKUP + EDGE * edges.len() as u64)?;
        let hash = hash(edges);
        let found = unique.find(spread(hash), |&node| edges_in(arena, node) == edges).copied();
        let node = if let Some(node) = found {
            node
        } else {
            let node = NodeId(u32::try_from(arena.len()).map_err(|_| Stop::Memory)?);
            let stored_hash = |node: &NodeId| spread(arena[node.0 as usize].child.0);
            make_room(unique, stored_hash, budget)?;
            unique.insert_unique(spread(hash), node, stored_hash);
            arena.try_reserve(1 + edges.len()).map_err(|_| Stop::Memory)?;
            arena.push(Edge { local: edges.len() as u32, child: NodeId(hash) });
            arena.extend_from_slice(edges);
            node
        };
        scratch.truncate(start);
        Ok(node)
    }

    /// The set of one marking, given its local states from level 0 up.
    pub fn singleton(&mut self, locals: &[u32]) -> Result<NodeId, Halt> {
        locals.iter().try_fold(NodeId::TERMINAL, |child, &local| {
            self.scratch.push(Edge { local, child });
            self.finish(self.scratch.len() - 1)
        })
    }

    /// Whether a node has the marking with these local states, which end at the node's level.
    pub fn contains(&self, node: NodeId, locals: &[u32]) -> bool {
        let step = |node, &local| Some(self.child(node, local)).filter(|&c| c != NodeId::EMPTY);
        node != NodeId::EMPTY && locals.iter().rev().try_fold(node, step).is_some()
    }

    /// The local states, from level 0 up, of the marking that takes each node's first edge.
    pub fn first_marking(&self, mut node: NodeId) -> Vec<u32> {
        let mut locals = Vec::new();
        while let Some(edge) = self.edges(node).first() {
            locals.push(edge.local);
            node = edge.child;
        }
        locals.reverse();
        locals
    }

    /// Marks a node and all below it as in use.
    pub fn mark(&self, root: NodeId, marks: &mut Marks) {
        let mut open = vec![root];
        while let Some(node) = open.pop() {
            if !marks.has(node) {
                marks.words[node.0 as usize / 64] |= 1 << (node.0 % 64);
                open.extend(self.edges(node).iter().map(|e| e.child).filter(|&c| !marks.has(c)));
            }
        }
    }

    pub fn no_marks(&self) -> Marks {
        let mut words = vec![0; self.arena.len().div_ceil(64)];
        words[0] = 0b11;
        Marks { words, before: Vec::new(), moved: Vec::new() }
    }

    /// Drops the nodes that are not marked, and moves the rest together. Every id that is kept
    /// elsewhere must then go through [`Marks::moved`].
    pub fn sweep(&mut self, marks: &mut Marks) {
        let mut count = 0;
        let running = |word: &u64| {
            count += word.count_ones();
            count - word.count_ones()
        };
        marks.before = marks.words.iter().map(running).collect();
        marks.moved = vec![NodeId::EMPTY, NodeId::TERMINAL];
        self.unions = Cache::default();
        self.unique = HashTable::new();
        self.unique = HashTable::with_capacity(count as usize);
        let (mut from, mut to) = (2, 2);
        while from < self.arena.len() {
            let header = self.arena[from];
            let length = (header.local & !SATURATED) as usize;
            if marks.has(NodeId(from as u32)) {
                for at in 1..=length {
                    let Edge { local, child } = self.arena[from + at];
                    self.arena[to + at] = Edge { local, child: marks.moved(child) };
                }
                let hash = hash(&self.arena[to + 1..=to + length]);
                self.arena[to] = Edge { local: header.local, child: NodeId(hash) };
                let stored_hash = |node: &NodeId| spread(self.arena[node.0 as usize].child.0);
                self.unique.insert_unique(spread(hash), NodeId(to as u32), stored_hash);
                marks.moved.push(NodeId(to as u32));
                to += 1 + length;
            }
            from += 1 + length;
        }
        self.arena.truncate(to);
        self.arena.shrink_to(2 * to);
    }
}

/// The nodes that a collection keeps, and after it, where they are.
pub(super) struct Marks {
    /// A bit for each position of the arena.
    words: Vec<u64>,
    /// How many nodes are marked in the words before each.
    before: Vec<u32>,
    moved: Vec<NodeId>,
}

impl Marks {
    pub fn has(&self, node: NodeId) -> bool {
        self.words[node.0 as usize / 64] >> (node.0 % 64) & 1 != 0
    }

    /// The new id of a marked node.
    pub fn moved(&self, node: NodeId) -> NodeId {
        let (word, bit) = (node.0 as usize / 64, node.0 % 64);
        let earlier = self.before[word] + (self.words[word] & ((1 << bit) - 1)).count_ones();
        self.moved[earlier as usize]
    }
}

#[inline]
fn edges_in(arena: &[Edge], node: NodeId) -> &[Edge] {
    let at = node.0 as usize;
    &arena[at + 1..][..(arena[at].local & !SATURATED) as usize]
}

/// A sum, so that the processor can work on several edges at once. Local states differ within a
/// node, so their order holds no information.
#[inline]
fn hash(edges: &[Edge]) -> u32 {
    let sum = edges.iter().map(|edge| mix(edge.local, edge.child.0)).fold(0, u64::wrapping_add);
    (sum >> 32) as u32 ^ sum as u32
}

/// The table wants good bits at both ends of a word.
#[inline]
fn spread(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}
