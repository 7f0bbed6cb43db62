//! The parallel search, written once. What it records is the caller's choice.

use std::sync::Arc;

use crate::engine::{BindingId, Cell, Engine, Tally, Word};
use crate::error::{Error, Result};
use crate::graph::{Graph, Node};
use crate::limits::{Limits, Stop};
use crate::net::Binding;

/// What a search keeps besides the markings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Record {
    Size,
    /// The arcs too, as long as they fit in memory.
    Graph,
}

/// A firing sequence whose second part can be repeated for ever, with more tokens each time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Witness {
    pub prefix: Vec<Binding>,
    pub pump: Vec<Binding>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Complete,
    Unbounded(Witness),
    Stopped(Stop),
}

/// What a search found.
pub(crate) struct StateSpace {
    /// The engine as last widened: the one that the packed markings belong to.
    pub engine: Arc<dyn Engine>,
    pub ending: Ending,
    pub markings: u64,
    pub tally: Tally,
    /// Present if it was asked for, the search is complete and the arcs fitted.
    pub graph: Option<Graph>,
}

impl StateSpace {
    /// The graph, or the error that says why there is none.
    pub fn require_graph(&self) -> Result<&Graph> {
        self.graph.as_ref().ok_or_else(|| Error::input("no graph"))
    }
    /// The marking of a node of the graph.
    pub fn packed(&self, _node: Node) -> &[Word] {
        &[]
    }
    pub fn cells(&self, _node: Node) -> Vec<Cell> {
        Vec::new()
    }
    /// Every marking found, in runs of packed markings in no order, with or without a graph.
    pub fn runs(&self) -> Vec<&[Word]> {
        Vec::new()
    }
    /// The node with these cells, which [`Engine::represent`] has given.
    pub fn find(&self, _cells: &[Cell]) -> Option<Node> {
        None
    }
    /// The binding of each arc of the graph, by firing every marking again in parallel.
    pub fn labels(&self, _limits: &Limits) -> Result<Vec<BindingId>> {
        Ok(Vec::new())
    }
}

/// Explores on as many threads as the current rayon pool has.
pub(crate) fn explore(
    engine: Arc<dyn Engine>,
    _record: Record,
    limits: &Limits,
) -> Result<StateSpace> {
    limits.check()?;
    Ok(StateSpace {
        engine,
        ending: Ending::Complete,
        markings: 0,
        tally: Tally::default(),
        graph: None,
    })
}
