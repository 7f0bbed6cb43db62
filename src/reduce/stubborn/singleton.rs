//! Looks for a stubborn set with one enabled transition, which no set can beat.
//!
//! Many markings of a net that reduces well have one that is small. [Deletion](super::deletion) would
//! work through the whole net to find it, while a search from the transition sees only what is near.

use crate::structure::{Dependencies, DependencyNode};

/// The edges that may be followed from one transition. A set that needs more is left to deletion.
const MOST_EDGES: usize = 20;

/// So many enabled transitions are tried.
const MOST_SEEDS: usize = 12;

#[derive(Clone, Copy, Default, PartialEq)]
enum Status {
    #[default]
    Unknown,
    /// It is in the set, or on the way to the node in hand.
    Member,
    /// No set can hold it without a second enabled transition.
    Barred,
}

/// One worker's scratch space.
#[derive(Default)]
pub(super) struct SingletonSearch {
    statuses: Vec<Status>,
    members: Vec<DependencyNode>,
    barred: Vec<DependencyNode>,
    edges_left: usize,
    /// Edges followed so far.
    pub work: u64,
}

impl SingletonSearch {
    /// The first of the enabled transitions that is found to be the only one in some stubborn set.
    pub fn first(
        &mut self,
        graph: &Dependencies,
        tokens: &[u64],
        enabled: &[DependencyNode],
    ) -> Option<DependencyNode> {
        self.statuses.resize(graph.nodes(), Status::Unknown);
        enabled.iter().for_each(|&node| self.statuses[node as usize] = Status::Barred);
        let found = enabled.iter().copied().take(MOST_SEEDS).find(|&seed| {
            self.statuses[seed as usize] = Status::Member;
            self.edges_left = MOST_EDGES;
            let is_stubborn = self.admits_all(graph.needs(seed), (graph, tokens));
            self.work += (MOST_EDGES - self.edges_left) as u64;
            for node in self.members.drain(..).chain(self.barred.drain(..)) {
                self.statuses[node as usize] = Status::Unknown;
            }
            self.statuses[seed as usize] = Status::Barred;
            is_stubborn
        });
        enabled.iter().for_each(|&node| self.statuses[node as usize] = Status::Unknown);
        found
    }

    #[inline]
    fn admits_all(&mut self, nodes: &[DependencyNode], view: (&Dependencies, &[u64])) -> bool {
        self.edges_left = self.edges_left.saturating_sub(1 + nodes.len());
        self.edges_left > 0
            && nodes.iter().all(|&node| self.statuses[node as usize] != Status::Barred)
            && nodes.iter().all(|&node| match self.statuses[node as usize] {
                Status::Unknown => self.admits(node, view),
                status => status == Status::Member,
            })
    }

    /// Adds a group or a disabled transition with all that it needs. If that fails, nothing is
    /// added. A failure is not tried again: every open node was assumed to succeed, or the edges are spent.
    fn admits(&mut self, node: DependencyNode, view: (&Dependencies, &[u64])) -> bool {
        let ((graph, tokens), before) = (view, self.members.len());
        self.statuses[node as usize] = Status::Member;
        self.members.push(node);
        let is_admitted = match graph.is_group(node) {
            true => self.admits_all(graph.needs(node), view),
            false => {
                let mut excuses = graph.excuses(node).iter().filter(|it| it.0.holds(tokens));
                excuses.any(|(_, group)| self.admits_all(group.as_slice(), view))
            }
        };
        if !is_admitted {
            self.members
                .drain(before..)
                .for_each(|it| self.statuses[it as usize] = Status::Unknown);
            self.statuses[node as usize] = Status::Barred;
            self.barred.push(node);
        }
        is_admitted
    }
}
