//! From a path in a graph, which may be reduced, to the steps of the real net.

use std::sync::Arc;

use super::space::expand_stored;
use crate::diagnostic::Diagnostic;
use crate::engine::{BindingId, Cell, Engine, Stepper, Successors, Word};
use crate::error::{Error, ErrorKind, Result};
use crate::graph::Node;
use crate::limits::cancellation_point;
use crate::results::DeadMarking;

/// A firing sequence of the real net from its initial marking, and the marking at its end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Way {
    pub steps: Vec<BindingId>,
    pub cells: Vec<Cell>,
}

impl Way {
    /// This way to a dead marking, as a result shows it.
    pub(super) fn to_dead_marking(&self, engine: &dyn Engine, node: Option<Node>) -> DeadMarking {
        DeadMarking {
            node: node.map(u64::from),
            marking: engine.marking(&self.cells),
            steps: self.steps.iter().map(|&id| engine.binding(id)).collect(),
        }
    }
}

/// Follows a path of `engine`'s graph in the real net, each time by the first binding that fits.
///
/// `path` has the cells of each node after the initial one. `node_at` gives the number of the node
/// at a position of `path`, if it has one, for the message about an inconsistent equivalence.
pub(super) fn real_way(
    engine: &Arc<dyn Engine>,
    path: impl Iterator<Item = Vec<Cell>>,
    node_at: impl Fn(usize) -> Option<Node>,
) -> Result<Way> {
    continued(Way { steps: Vec::new(), cells: engine.initial() }, engine, path, node_at)
}

/// As [`real_way`], for the packed markings of a search. Without an equivalence, a step costs
/// nothing for the cells that it leaves alone.
pub(super) fn way_through(
    engine: &Arc<dyn Engine>,
    mut path: impl Iterator<Item = Vec<Word>>,
    node_at: impl Fn(usize) -> Option<Node>,
) -> Result<Way> {
    let mut here = path.next().expect("a path starts at the initial marking");
    if engine.equivalence().is_some() {
        return real_way(engine, path.map(|packed| engine.unpacked(&packed)), node_at);
    }
    let real = engine.unreduced().unwrap_or_else(|| Arc::clone(engine));
    let (mut expander, mut arcs, mut steps) = (real.expander(), Successors::default(), Vec::new());
    for next in path {
        cancellation_point();
        expand_stored(&mut *expander, &here, &mut arcs)?;
        let arc = arcs.words.chunks_exact(next.len()).position(|target| target == next);
        steps.push(arcs.bindings[arc.expect("each marking of a path follows the one before")]);
        here = next;
    }
    Ok(Way { steps, cells: engine.unpacked(&here) })
}

/// A way with more steps, which follow `path` as in [`real_way`].
pub(super) fn continued(
    mut way: Way,
    engine: &Arc<dyn Engine>,
    path: impl Iterator<Item = Vec<Cell>>,
    node_at: impl Fn(usize) -> Option<Node>,
) -> Result<Way> {
    let mut stepper = Stepper::new(engine.unreduced().unwrap_or_else(|| Arc::clone(engine)));
    'path: for next in path {
        for (position, binding) in stepper.enabled(&way.cells)?.to_vec().into_iter().enumerate() {
            stepper.target(position, &mut way.cells);
            let mut representative = way.cells.clone();
            engine.represent(&mut representative)?;
            if representative == next {
                way.steps.push(binding);
                continue 'path;
            }
        }
        let class = node_at(way.steps.len());
        let class = class.map_or("the next class".to_owned(), |node| format!("class {node}"));
        let steps: Vec<_> = way.steps.iter().map(|&id| engine.binding(id)).collect();
        let message = format!("the equivalence is inconsistent: no real step leads to {class}");
        let after = format!("after: {}", engine.net().show_steps(&steps));
        return Err(Error::new(ErrorKind::Check, Diagnostic::error(message).note(after)));
    }
    Ok(way)
}

/// Whether a marking without arcs is a deadlock of the net. It is not if only the horizon keeps
/// time from passing in it.
pub(crate) fn is_deadlock(engine: &dyn Engine, cells: &[Cell]) -> Result<bool> {
    engine.semantics().clock().map_or(Ok(true), |clock| clock.is_dead_for_ever(cells))
}
