//! What a search found.

use std::sync::Arc;

use rayon::prelude::*;

use super::numbering::Numbered;
use crate::diagnostic::Diagnostic;
use crate::engine::{BindingId, Cell, Engine, Expander, Fault, Stepper, Successors, Tally, Word};
use crate::error::{Error, ErrorKind, Result};
use crate::graph::{Graph, Node};
use crate::limits::{Limits, Stop};
use crate::net::{Binding, TokenBounds};
use crate::reduce::Reductions;
use crate::results::{Ending, GraphSize};
use crate::store::{Frozen, Id, Store};

/// The nodes that are fired again in one job.
const PIECE: usize = 256;

pub(crate) struct StateSpace {
    /// The engine as last widened: the one that the packed markings belong to.
    pub engine: Arc<dyn Engine>,
    pub ending: Ending,
    /// Unless the search is complete, this and the tally are of what it had found.
    pub markings: u64,
    pub tally: Tally,
    /// Present if it was asked for, the search is complete and the arcs fitted.
    pub graph: Option<Graph>,
    store: Frozen,
    ids: Vec<Id>,
    nodes: Vec<Node>,
    /// Worked out by a search on disk, which leaves no markings in the store.
    bounds: Option<TokenBounds>,
}

impl StateSpace {
    pub(super) fn new(
        engine: Arc<dyn Engine>,
        store: Frozen,
        ending: Ending,
        markings: u64,
        tally: Tally,
        numbered: Option<Numbered>,
    ) -> Self {
        let (graph, ids, nodes) =
            numbered.map(|n| (Some(n.graph), n.ids, n.nodes)).unwrap_or_default();
        Self { engine, ending, markings, tally, graph, store, ids, nodes, bounds: None }
    }

    pub(super) fn spilled(
        engine: Arc<dyn Engine>,
        ending: Ending,
        markings: u64,
        tally: Tally,
        bounds: Option<TokenBounds>,
    ) -> Result<Self> {
        let store = Store::new(engine.width(), 1)?.freeze(Vec::new());
        Ok(Self { bounds, ..Self::new(engine, store, ending, markings, tally, None) })
    }

    /// The head of a result on this graph, which was explored under `reductions`.
    pub fn size(&self, reductions: &Reductions) -> GraphSize {
        GraphSize {
            net: Arc::clone(self.engine.net()),
            reductions: reductions.clone(),
            ending: self.ending.clone(),
            markings: self.markings.into(),
            arcs: self.tally.arcs.into(),
            stopped_later: None,
            symmetry: None,
        }
    }

    /// The engine without reductions, which packs as this one does.
    pub fn real_engine(&self) -> Arc<dyn Engine> {
        self.engine.unreduced().unwrap_or_else(|| Arc::clone(&self.engine))
    }

    /// The token bounds of a complete search.
    pub fn bounds(&self, limits: &Limits) -> Result<TokenBounds, Stop> {
        self.bounds.clone().map_or_else(|| self.engine.bounds(&self.runs(), limits), Ok)
    }

    /// The graph, or the error that says why there is none.
    pub fn require_graph(&self) -> Result<&Graph> {
        self.graph.as_ref().ok_or_else(|| match &self.ending {
            Ending::Complete => Error::from(Stop::Memory)
                .note(format!("the {} arcs of the graph do not fit", self.tally.arcs)),
            Ending::Stopped(stop) => {
                Error::from(*stop).note(format!("markings found by then: {}", self.markings))
            }
            Ending::Unbounded(witness) => {
                let net = self.engine.net();
                let message = Diagnostic::error("the net is unbounded, so its graph is infinite")
                    .located(&net.file)
                    .note(format!("after: {}", net.show_steps(&witness.prefix)))
                    .note(format!("repeat: {}", net.show_steps(&witness.pump)));
                Error::new(ErrorKind::TooLarge, message)
            }
        })
    }

    /// The marking of a node of the graph.
    pub fn packed(&self, node: Node) -> &[Word] {
        self.store.marking(self.ids[node as usize])
    }

    pub fn cells(&self, node: Node) -> Vec<Cell> {
        let mut cells = Vec::new();
        self.engine.unpack(self.packed(node), &mut cells);
        cells
    }

    /// Every marking found, in runs of packed markings in no order, with or without a graph.
    pub fn runs(&self) -> Vec<&[Word]> {
        self.store.runs().collect()
    }

    /// The node of the graph with these cells, which [`Engine::represent`] has given.
    pub fn find(&self, cells: &[Cell]) -> Option<Node> {
        self.graph.as_ref()?;
        let mut packed = vec![0; self.engine.width()];
        self.engine.pack(cells, &mut packed).ok()?;
        self.store.find(&packed).map(|id| self.nodes[id as usize])
    }

    /// The binding of each arc of the graph, by firing every marking again in parallel.
    pub fn labels(&self, limits: &Limits) -> Result<Vec<BindingId>> {
        let graph = self.require_graph()?;
        limits.reserve((graph.arc_count() * size_of::<BindingId>()) as u64)?;
        let mut labels = vec![BindingId::NONE; graph.arc_count()];
        let (mut rest, mut pieces) = (&mut labels[..], Vec::new());
        for first in graph.nodes().step_by(PIECE) {
            let nodes = first..first.saturating_add(PIECE as Node).min(graph.nodes().end);
            let arcs = graph.arcs(nodes.end - 1).end - graph.arcs(first).start;
            pieces.push((nodes, rest.split_off_mut(..arcs).unwrap_or_default()));
        }
        let scratch = || (self.engine.expander(), Successors::default());
        pieces.into_par_iter().try_for_each_init(
            scratch,
            |(expander, successors), (nodes, labels)| {
                limits.check_time()?;
                // A node without arcs may lie at the depth where the search ended.
                let expanded = nodes.filter(|&node| !graph.arcs(node).is_empty());
                self.fire_again(expanded, &mut **expander, successors)?;
                labels.copy_from_slice(&successors.bindings);
                Ok::<_, Error>(())
            },
        )?;
        Ok(labels)
    }

    /// Replaces `out` with the arcs of nodes that the search expanded.
    pub fn fire_again(
        &self,
        nodes: impl Iterator<Item = Node>,
        expander: &mut dyn Expander,
        out: &mut Successors,
    ) -> Result<()> {
        let markings: Vec<_> = nodes.flat_map(|node| self.packed(node)).copied().collect();
        expander.expand(&markings, out).map_err(|fault| match fault {
            Fault::Model(error) => error,
            Fault::Overflow => unreachable!("every successor was stored at this width"),
        })
    }

    /// Steps of the real net that follow a path from node 0, and the real marking at their end.
    pub fn firing_sequence(&self, path: &[Node]) -> Result<(Vec<Binding>, Vec<Cell>)> {
        let real = self.real_engine();
        let (mut cells, mut stepper, mut steps) = (real.initial(), Stepper::new(real), Vec::new());
        'path: for &node in &path[1..] {
            for (position, binding) in stepper.enabled(&cells)?.to_vec().into_iter().enumerate() {
                stepper.target(position, &mut cells);
                let mut representative = cells.clone();
                self.engine.represent(&mut representative)?;
                if self.find(&representative) == Some(node) {
                    steps.push(stepper.engine().binding(binding));
                    continue 'path;
                }
            }
            let message =
                format!("the equivalence is inconsistent: no real step leads to class {node}");
            let message = Diagnostic::error(message)
                .note(format!("after: {}", self.engine.net().show_steps(&steps)));
            return Err(Error::new(ErrorKind::Check, message));
        }
        Ok((steps, cells))
    }
}
