//! What a search found.

use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashMap;
use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::cluster::Courier;
use super::memory::Numbered;
use super::trace::{Way, continued, way_through};
use crate::diagnostic::Diagnostic;
use crate::engine::{BindingId, Cell, Engine, Expander, Fault, Successors, Tally, Word};
use crate::error::{Error, ErrorKind, Result};
use crate::graph::{Graph, Node};
use crate::limits::{Limits, Stop};
use crate::ml::Bag;
use crate::net::{PlaceId, ShownMarking, TokenBounds};
use crate::reduce::Reductions;
use crate::results::EngineKind;
use crate::results::{Ending, GraphSize, Trace};
use crate::store::{Id, MarkingId, Runs, TreeStore, Unfolded};

/// The nodes that are fired again in one job.
const NODES_PER_JOB: usize = 256;

pub(crate) struct StateSpace {
    /// The engine as last widened: the one that the packed markings belong to.
    pub engine: Arc<dyn Engine>,
    pub ending: Ending,
    /// Unless the search is complete, this and the tally are of what it had found.
    pub markings: u64,
    pub tally: Tally,
    /// Present if it was asked for, the search is complete and the arcs fitted.
    pub graph: Option<Graph>,
    /// Whether every marking that was found has been expanded, or lies at the task's depth. A limit
    /// that is met after that, while the graph is numbered, changes `ending` but not this.
    pub(super) is_exhaustive: bool,
    /// If the task asked for it. It need not be a shortest one.
    pub(super) way_to_deadlock: Option<Way>,
    /// True if the graph is known to have a cycle, although its arcs were not kept.
    pub(super) has_cycle: bool,
    /// The message for an ending by [`Stop::Disk`].
    pub(super) disk_failure: Option<Error>,
    /// Worked out by a search on disk, which leaves no markings in the store.
    pub(super) spilled_bounds: Option<TokenBounds>,
    /// Present if other processes have their part of the markings, which the counts include.
    pub(super) courier: Option<Courier>,
    pub(super) store: TreeStore,
    /// The ids that are in use.
    pub(super) id_runs: Vec<Range<Id>>,
    /// The id of each node of the graph, and the node of each id.
    ids: Vec<MarkingId>,
    nodes: Vec<Node>,
}

impl StateSpace {
    pub(super) fn new(
        engine: Arc<dyn Engine>,
        (store, id_runs): (TreeStore, Vec<Range<Id>>),
        ending: Ending,
        markings: u64,
        tally: Tally,
    ) -> Self {
        Self {
            engine,
            is_exhaustive: ending == Ending::Complete,
            ending,
            markings,
            tally,
            graph: None,
            way_to_deadlock: None,
            has_cycle: false,
            disk_failure: None,
            spilled_bounds: None,
            courier: None,
            store,
            id_runs,
            ids: Vec::new(),
            nodes: Vec::new(),
        }
    }

    pub(super) fn set_graph(&mut self, numbered: Numbered) {
        self.graph = Some(numbered.graph);
        self.ids = numbered.ids;
        self.nodes = numbered.nodes;
    }

    pub fn unless_disk_failed(mut self) -> Result<Self> {
        self.disk_failure.take().map_or(Ok(self), Err)
    }

    /// The head of a result on this graph, which was explored under `reductions`.
    pub fn size(&self, reductions: &Reductions) -> GraphSize {
        GraphSize {
            engine: EngineKind::Explicit,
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
    pub fn bounds(&self, limits: &Limits) -> Result<TokenBounds> {
        let own = || match self.id_runs.is_empty() {
            true => Ok(TokenBounds::new(self.engine.net().places.len())),
            false => self.engine.bounds(&self.runs(), limits),
        };
        let all = self.of_all(self.spilled_bounds.clone().map_or_else(own, Ok)?)?;
        Ok(all.into_iter().reduce(TokenBounds::merged).unwrap_or_default())
    }

    /// What each process that shares the search has found of its own markings.
    pub(super) fn of_all<T: Serialize + DeserializeOwned>(&self, own: T) -> Result<Vec<T>> {
        match &self.courier {
            Some(courier) => courier.link.gather(&own),
            None => Ok(vec![own]),
        }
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
    pub fn packed(&self, node: Node) -> Vec<Word> {
        let MarkingId(id) = self.ids[node as usize];
        self.store.markings(id..id + 1)
    }

    /// The markings of several nodes, end to end.
    pub fn read<'b>(
        &self,
        nodes: impl Iterator<Item = Node>,
        batch: &'b mut Unfolded,
    ) -> &'b [Word] {
        self.store.read_each(nodes.map(|node| self.ids[node as usize].0), batch);
        batch.markings()
    }

    pub fn cells(&self, node: Node) -> Vec<Cell> {
        self.engine.unpacked(&self.packed(node))
    }

    pub fn marked_bags(&self, node: Node) -> Vec<(PlaceId, Bag)> {
        self.engine.marked_bags(&self.packed(node))
    }

    pub fn shown(&self, node: Node) -> ShownMarking {
        let net = self.engine.net();
        if self.engine.semantics().clock().is_some() {
            return net.shown(&self.engine.marking(&self.cells(node)));
        }
        let show = |(place, bag)| (net.place(place).name.to_string(), net.show_tokens(place, &bag));
        ShownMarking { places: self.marked_bags(node).into_iter().map(show).collect(), clock: None }
    }

    /// Every marking found, in runs of packed markings in no order, with or without a graph.
    pub fn runs(&self) -> Runs<'_> {
        self.store.all(&self.id_runs)
    }

    /// The node of the graph with these cells, which [`Engine::represent`] has given.
    pub fn find(&self, cells: &[Cell]) -> Option<Node> {
        self.graph.as_ref()?;
        let mut packed = vec![0; self.engine.width()];
        self.engine.pack(cells, &mut packed).ok()?;
        self.store.find(&packed).map(|id| self.nodes[id.0 as usize])
    }

    /// The binding of each arc of the graph, by firing every marking again in parallel.
    pub fn labels(&self, limits: &Limits) -> Result<Vec<BindingId>> {
        let graph = self.require_graph()?;
        limits.reserve((graph.arc_count() * size_of::<BindingId>()) as u64)?;
        let mut labels = vec![BindingId::NONE; graph.arc_count()];
        let (mut rest, mut jobs) = (&mut labels[..], Vec::new());
        for first in graph.nodes().step_by(NODES_PER_JOB) {
            let nodes = first..first.saturating_add(NODES_PER_JOB as Node).min(graph.nodes().end);
            let arcs = graph.arcs(nodes.end - 1).end - graph.arcs(first).start;
            jobs.push((nodes, rest.split_off_mut(..arcs).unwrap_or_default()));
        }
        let scratch = || (self.engine.expander(), Successors::default());
        jobs.into_par_iter().try_for_each_init(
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
        expand_stored(expander, self.read(nodes, &mut Unfolded::default()), out)
    }

    /// The run of the real net that goes from node 0 through `prefix`, and round `cycle` if that is
    /// not empty. A cycle of classes is repeated until the real marking comes back too.
    pub fn trace_along(&self, prefix: &[Node], cycle: &[Node]) -> Result<Trace> {
        let cells = |&node: &Node| self.cells(node);
        let packed = [0].iter().chain(prefix).map(|&node| self.packed(node));
        let mut way = way_through(&self.engine, packed, |_| None)?;
        let mut lengths = HashMap::new();
        while !lengths.contains_key(&way.cells) {
            lengths.insert(way.cells.clone(), way.steps.len());
            way = continued(way, &self.engine, cycle.iter().map(cells), |_| None)?;
        }
        let mut prefix: Vec<_> = way.steps.iter().map(|&id| self.engine.binding(id)).collect();
        Ok(Trace { cycle: prefix.split_off(lengths[&way.cells]), prefix })
    }

    /// Steps of the real net that follow a path from node 0.
    pub fn way_along(&self, path: &[Node]) -> Result<Way> {
        way_through(&self.engine, path.iter().map(|&node| self.packed(node)), |at| {
            Some(path[at + 1])
        })
    }
}

/// Replaces `out` with the arcs of markings that a search has expanded.
pub(super) fn expand_stored(
    expander: &mut dyn Expander,
    markings: &[Word],
    out: &mut Successors,
) -> Result<()> {
    expander.expand(markings, out).map_err(fault_of_stored)
}

pub(super) fn fault_of_stored(fault: Fault) -> Error {
    match fault {
        Fault::Model(error) => error,
        Fault::Overflow => unreachable!("every successor was stored at this width"),
    }
}
