//! Walks that cover an occurrence graph. Nothing here knows of nets.
//!
//! Every walk starts at node 0, and graphs are numbered breadth-first, so the first arc that meets
//! a requirement ends a shortest walk to it.

mod flow;
mod paths;
mod postman;
mod sample;
#[cfg(test)]
mod tests;
mod tour;

pub(crate) use paths::{PathRule, PathSet, Paths};
pub(crate) use postman::Postman;
pub(crate) use sample::{SampleRequest, sample_goals, sample_paths};
pub(crate) use tour::{StepLimits, tour};

use crate::engine::BindingId;
use crate::graph::{Graph, Node, ShortestPaths};

/// Arcs of a graph, each leaving the target of the one before.
pub(crate) type Walk = Vec<usize>;

/// The requirements of a criterion that single arcs meet, numbered from 0.
#[derive(Clone, Copy)]
pub(crate) enum Goals<'a> {
    /// An arc meets its target. Every walk meets node 0, even the empty one.
    Nodes,
    Arcs,
    /// An arc meets the goal that `of_label` gives for its label.
    Labels {
        labels: &'a [BindingId],
        of_label: &'a [u32],
        count: usize,
    },
    /// An arc meets the goal that `of_arc` gives for it.
    Numbered {
        of_arc: &'a [u32],
        count: usize,
    },
}

impl Goals<'_> {
    pub fn count(self, graph: &Graph) -> usize {
        match self {
            Self::Nodes => graph.node_count(),
            Self::Arcs => graph.arc_count(),
            Self::Labels { count, .. } | Self::Numbered { count, .. } => count,
        }
    }

    #[inline]
    pub fn of(self, graph: &Graph, arc: usize) -> usize {
        match self {
            Self::Nodes => graph.target(arc) as usize,
            Self::Arcs => arc,
            Self::Labels { labels, of_label, .. } => of_label[labels[arc].index()] as usize,
            Self::Numbered { of_arc, .. } => of_arc[arc] as usize,
        }
    }

    /// For each goal, the first node with an arc that meets it. Where the goal is node 0, which
    /// needs no arc, the entry is 0.
    pub fn sources(self, graph: &Graph) -> Vec<Node> {
        let mut sources = vec![0; self.count(graph)];
        for node in graph.nodes().rev() {
            graph.arcs(node).for_each(|arc| sources[self.of(graph, arc)] = node);
        }
        if let Self::Nodes = self {
            sources[0] = 0;
        }
        sources
    }

    /// Whether each goal is met by some walk of at most `max_length` steps.
    pub fn within(
        self,
        graph: &Graph,
        shortest: &ShortestPaths,
        max_length: Option<u64>,
    ) -> Vec<bool> {
        let Some(max_length) = max_length else { return vec![true; self.count(graph)] };
        let sources = max_length.checked_sub(1).map_or(0, |steps| shortest.nodes_within(steps));
        let mut within: Vec<_> =
            self.sources(graph).iter().map(|&node| (node as usize) < sources).collect();
        if let Self::Nodes = self {
            within[0] = true;
        }
        within
    }

    /// A shortest walk to a goal, given its entry in [`Self::sources`].
    pub fn shortest_walk(
        self,
        graph: &Graph,
        shortest: &ShortestPaths,
        goal: usize,
        source: Node,
    ) -> Walk {
        let mut walk = along(graph, &shortest.path_to(source));
        if !matches!((self, goal), (Self::Nodes, 0)) {
            walk.extend(graph.arcs(source).find(|&arc| self.of(graph, arc) == goal));
        }
        walk
    }
}

/// The walk that takes the first arc between each two nodes of a path.
pub(crate) fn along(graph: &Graph, path: &[Node]) -> Walk {
    let arc = |pair: &[Node]| graph.arcs(pair[0]).find(|&arc| graph.target(arc) == pair[1]);
    path.windows(2).filter_map(arc).collect()
}

pub(crate) fn total_steps(walks: &[Walk]) -> u64 {
    walks.iter().map(|walk| walk.len() as u64).sum()
}
