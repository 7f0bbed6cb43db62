//! Stubborn sets (Valmari): in each marking, only some of the enabled bindings are fired.
//!
//! A set is stubborn if no sequence of bindings outside it can enable a member, or disable an
//! enabled one, and each enabled member can be moved to the front of such a sequence. That keeps
//! every dead marking. [`Dependencies`] says what such a set must hold, and [`deletion`] finds one.
//!
//! The arcs of a marking depend on that marking alone, the [`Proviso`] included. So the graph does
//! not depend on the schedule, and a quotient may be taken of it.

mod bit_sets;
mod choice;
mod deletion;
mod planner;
mod singleton;

#[cfg(test)]
mod tests;

use std::sync::Arc;

use self::choice::{StubbornExpander, flow_order};
use self::deletion::Deletion;
use self::planner::Plan;
use super::{Stubborn, Symmetry};
use crate::diagnostic::Diagnostic;
use crate::engine::{Cell, Engine, Equivalence, Expander, ReducedEngine, Reduction};
use crate::error::Result;
use crate::limits::Limits;
use crate::net::Net;
use crate::setting::Sentence;
use crate::structure::{Dependencies, surely_dead};

/// What keeps a binding from being ignored for ever.
enum Proviso {
    None,
    /// Where the bindings are listed, the [`planner`] sees to each.
    Planned(Plan),
    /// Elsewhere, a marking is fully expanded unless one of its arcs lowers the numbers of tokens
    /// in these places, compared in this order. That cannot go on for ever, and no symmetry of
    /// colours changes it, so each marking leads to one that is fully expanded.
    Descent(Vec<usize>),
}

/// All that decides the stubborn set of a marking. It stays the same when the engine is widened.
struct SetRules {
    /// Each worker takes a copy.
    deletion: Deletion,
    proviso: Proviso,
    initial: Vec<Cell>,
}

/// Why stubborn sets do not apply to a net, or to tests of a bounded length.
pub(crate) fn obstacle(net: &Net, max_length: Option<u64>) -> Option<Diagnostic> {
    let timed = net.keeps_time().then(|| {
        Diagnostic::error("stubborn sets do not apply to a timed net")
            .advice(Sentence::new(
                "any step can change when the others occur; `{}` drops the time",
                [("time", "ignore")],
            ))
            .or_in(&net.file)
    });
    timed.or_else(|| max_length.map(|_| bounded_length()))
}

pub(super) fn bounded_length() -> Diagnostic {
    Diagnostic::error_on(Sentence::new("stubborn sets do not apply under {}", ["max_length"]))
        .note("they put steps off, so what a short test covers may lie deeper in their graph")
}

/// The engine that fires stubborn sets of `real`. The caller puts `symmetry` around it.
pub(super) fn reduce(
    real: Arc<dyn Engine>,
    keeps: Stubborn,
    symmetry: Option<&Symmetry>,
    limits: &Limits,
) -> Result<Arc<dyn Engine>> {
    reduce_within(real, keeps, symmetry, planner::BUDGET, limits)
}

fn reduce_within(
    real: Arc<dyn Engine>,
    keeps: Stubborn,
    symmetry: Option<&Symmetry>,
    budget: u64,
    limits: &Limits,
) -> Result<Arc<dyn Engine>> {
    obstacle(real.net(), None).map_or(Ok(()), Err)?;
    let is_dead = real.ground().map_or(Vec::new(), |ground| surely_dead(ground));
    let graph = Arc::new(match real.ground() {
        Some(ground) => Dependencies::of_bindings(ground, &is_dead),
        None => Dependencies::of_transitions(real.net())?,
    });
    let deletion = Deletion::new(&graph);
    let proviso = match (keeps, real.ground()) {
        (Stubborn::Deadlocks, _) => Proviso::None,
        (Stubborn::Occurrences, None) => Proviso::Descent(flow_order(real.net())),
        (Stubborn::Occurrences, Some(_)) => {
            let quotient = symmetry.iter().fold(real.clone(), |real, each| each.reduce(real));
            Proviso::Planned(planner::plan(
                &quotient,
                deletion.for_another_worker(),
                &is_dead,
                budget,
                limits,
            )?)
        }
    };
    let initial = real.initial();
    Ok(ReducedEngine::around(real, Arc::new(SetRules { deletion, proviso, initial })))
}

impl Reduction for SetRules {
    fn expander(self: Arc<Self>, real: &Arc<dyn Engine>) -> Box<dyn Expander> {
        Box::new(StubbornExpander::new(real, &self))
    }

    fn equivalence(&self) -> Option<&dyn Equivalence> {
        None
    }
}
