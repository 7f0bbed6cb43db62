//! The graph as paths see it.

use rayon::prelude::*;

use crate::graph::{Graph, Node};

/// The steps between markings: parallel arcs make one step, and on an orbit quotient one arc stands
/// for as many steps as its weight says.
#[derive(Clone, Copy)]
pub(super) struct Steps<'a> {
    pub graph: &'a Graph,
    pub weights: Option<&'a [u64]>,
}

impl<'a> Steps<'a> {
    pub fn of(graph: &'a Graph) -> Self {
        Self { graph, weights: None }
    }

    /// Visits the successors of `node` with the number of steps to each, which is never 0.
    #[inline]
    pub fn each(&self, node: Node, mut visit: impl FnMut(Node, u64)) {
        match self.weights {
            None => self.graph.for_each_distinct(node, |next| visit(next, 1)),
            Some(weights) => {
                let arcs = self.graph.arcs(node).filter(|&arc| weights[arc] > 0);
                arcs.for_each(|arc| visit(self.graph.target(arc), weights[arc]));
            }
        }
    }

    /// The greatest number of steps that leave one marking, or more where arcs are parallel.
    pub fn max_degree(&self) -> u64 {
        let degree = |node| match self.weights {
            None => self.graph.arcs(node).len() as u64,
            Some(weights) => weights[self.graph.arcs(node)].iter().sum(),
        };
        self.graph.nodes().into_par_iter().map(degree).max().unwrap_or(0)
    }
}
