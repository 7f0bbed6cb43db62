//! A complete occurrence graph with the binding of each arc, and its requirements by number.
//!
//! Markings and arcs go by their numbers in the graph. Transitions and bindings, or their classes
//! under a reduction, are numbered in binding order, so no number depends on the schedule.

use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;

use super::walks::Goals;
use crate::count::Criterion;
use crate::engine::{BindingId, Cell, Engine};
use crate::error::Result;
use crate::explore::StateSpace;
use crate::graph::{Graph, Node, ShortestPaths};
use crate::limits::Limits;
use crate::net::{Binding, Marking, Net, TransitionId};
use crate::reduce::Reductions;

pub(crate) struct Chart<'a> {
    /// False if the search ended at some depth, where markings have no arcs.
    pub is_whole: bool,
    pub space: &'a StateSpace,
    pub graph: &'a Graph,
    pub shortest: ShortestPaths,
    /// The binding of each arc.
    pub labels: Vec<BindingId>,
    transitions: Classes,
    bindings: Classes,
    merged: OnceLock<Graph>,
    /// By id, the bindings that have been asked for.
    known: Vec<OnceLock<Box<Binding>>>,
}

/// Numbers the classes of transitions, or of bindings, that label some arc. Without a reduction,
/// each transition or binding is a class of its own.
#[derive(Default)]
struct Classes {
    /// From the engine's id of a class to its number.
    numbers: HashMap<u32, u32>,
    /// The number of each binding's class, by binding id. A binding that labels no arc has 0 here.
    of_label: Vec<u32>,
    /// The least label in each class.
    least: Vec<BindingId>,
}

impl Classes {
    fn add(&mut self, label: BindingId, class: u32) {
        let number = *self.numbers.entry(class).or_insert_with(|| {
            self.least.push(label);
            self.least.len() as u32 - 1
        });
        self.of_label.resize(self.of_label.len().max(label.index() + 1), 0);
        self.of_label[label.index()] = number;
    }
}

/// The engine of the real net, on which tests are fired.
pub(crate) fn real(engine: &Arc<dyn Engine>) -> Arc<dyn Engine> {
    engine.unreduced().map_or_else(|| Arc::clone(engine), |inner| real(&inner))
}

/// For each requirement of `all-transitions`, the numbers of the tags of the transitions that meet it.
pub(super) fn tags_by(net: &Net, goal: impl Fn(TransitionId) -> Option<usize>) -> Vec<Vec<u32>> {
    let numbers: HashMap<_, u32> = net.tags().into_iter().zip(0..).collect();
    let mut tags = vec![Vec::new(); net.transitions.len()];
    for (id, goal) in net.transition_ids().filter_map(|id| Some((id, goal(id)?))) {
        tags[goal].extend(net.transition(id).tags.iter().map(|tag| numbers[tag]));
    }
    tags
}

impl<'a> Chart<'a> {
    pub fn new(space: &'a StateSpace, is_whole: bool, limits: &Limits) -> Result<Self> {
        let graph = space.require_graph()?;
        let engine = &space.engine;
        let mut occurred: Vec<_> =
            space.tally.occurred.iter().map(|id| (engine.binding(id), id)).collect();
        occurred.sort_unstable();
        let (mut transitions, mut bindings) = (Classes::default(), Classes::default());
        for (binding, id) in occurred {
            transitions.add(id, engine.transition_class(binding.transition).0);
            bindings.add(id, engine.binding_class(id)?);
        }
        let shortest = ShortestPaths::new(graph);
        let labels = space.labels(limits)?;
        Ok(Self {
            is_whole,
            space,
            graph,
            shortest,
            labels,
            known: bindings.of_label.iter().map(|_| OnceLock::new()).collect(),
            transitions,
            bindings,
            merged: OnceLock::new(),
        })
    }

    pub fn net(&self) -> &Arc<Net> {
        self.space.engine.net()
    }

    /// A binding that labels some arc.
    pub fn binding(&self, id: BindingId) -> &Binding {
        self.known[id.index()].get_or_init(|| self.space.engine.binding(id).into())
    }

    pub fn is_reduced(&self) -> bool {
        self.space.engine.unreduced().is_some()
    }

    /// Whether it is the whole graph of the real net, so that every real step is an arc.
    pub fn is_real(&self) -> bool {
        self.is_whole && !self.is_reduced()
    }

    /// The graph without parallel arcs, on which paths are listed.
    pub fn merged(&self) -> &Graph {
        self.merged.get_or_init(|| self.graph.merged())
    }

    /// The transitions of the real net whose class labels no arc.
    pub fn absent(&self) -> Vec<TransitionId> {
        self.net()
            .transition_ids()
            .filter(|&transition| self.transition_goal(transition).is_none())
            .collect()
    }

    /// The transitions that can never occur, if the graph proves that.
    pub fn infeasible(&self, reductions: &Reductions) -> Option<Vec<TransitionId>> {
        self.space.infeasible(reductions, self.is_whole).ok()
    }

    /// The requirements of a criterion, unless they are paths.
    pub fn goals(&self, criterion: Criterion) -> Option<Goals<'_>> {
        let classes = match criterion {
            Criterion::Markings => return Some(Goals::Nodes),
            Criterion::Arcs => return Some(Goals::Arcs),
            Criterion::Transitions => &self.transitions,
            Criterion::Bindings => &self.bindings,
            _ => return None,
        };
        Some(Goals::Labels {
            labels: &self.labels,
            of_label: &classes.of_label,
            count: classes.least.len(),
        })
    }

    /// The number of the requirement that a real transition meets, if it meets one.
    pub fn transition_goal(&self, transition: TransitionId) -> Option<usize> {
        let class = self.space.engine.transition_class(transition).0;
        self.transitions.numbers.get(&class).map(|&goal| goal as usize)
    }

    /// The number of the requirement that a real binding meets, if it meets one.
    pub fn binding_goal(&self, binding: BindingId) -> Result<Option<usize>> {
        let class = self.space.engine.binding_class(binding)?;
        Ok(self.bindings.numbers.get(&class).map(|&goal| goal as usize))
    }

    /// The requirement of `all-bindings` that an arc meets.
    pub fn binding_goal_of(&self, arc: usize) -> usize {
        self.bindings.of_label[self.labels[arc].index()] as usize
    }

    /// The requirement of `all-transitions` that an arc meets.
    pub fn transition_goal_of(&self, arc: usize) -> usize {
        self.transitions.of_label[self.labels[arc].index()] as usize
    }

    /// See [`tags_by`].
    pub(super) fn tags(&self) -> Vec<Vec<u32>> {
        tags_by(self.net(), |id| self.transition_goal(id))
    }

    /// For each requirement of `all-bindings`, its [letter](StateSpace::letters) in a criterion.
    pub(super) fn letters_by_binding(&self, criterion: Criterion) -> Result<Vec<Option<u32>>> {
        let letters = self.space.letters(criterion)?.of_binding;
        Ok(self.bindings.least.iter().map(|id| letters[id.index()]).collect())
    }

    /// The node that stands for a real marking. Stubborn sets leave some without one.
    pub fn locate(&self, mut cells: Vec<Cell>) -> Result<Option<Node>> {
        self.space.engine.represent(&mut cells)?;
        Ok(self.space.find(&cells))
    }

    pub fn marking(&self, node: Node) -> Marking {
        self.space.engine.marking(&self.space.cells(node))
    }

    /// A requirement for a person, such as `m0 [send {x = 1}> m1, from …`. `source` is the
    /// requirement's entry in [`Goals::sources`].
    pub fn describe(&self, criterion: Criterion, goal: usize, source: Node) -> String {
        let net = self.net();
        let engine = &self.space.engine;
        let marking = |node| self.space.shown(node);
        match criterion {
            Criterion::Transitions => net
                .transition(engine.binding(self.transitions.least[goal]).transition)
                .name
                .to_string(),
            Criterion::Bindings => net.show_binding(&engine.binding(self.bindings.least[goal])),
            Criterion::Arcs => {
                let binding = net.show_step(&engine.binding(self.labels[goal]));
                format!(
                    "m{source} [{binding}> m{}, from {}",
                    self.graph.target(goal),
                    marking(source)
                )
            }
            _ => format!("m{goal} = {}", marking(goal as Node)),
        }
    }
}
