//! Whether what a graph lacks, a transition or a marking's steps, can never occur in the net.

use super::{Ending, StateSpace};
use crate::net::TransitionId;
use crate::reduce::{Reductions, Stubborn};

/// Transitions that a graph lacks, and that may occur all the same.
#[derive(Clone, Debug)]
pub(crate) struct Unproved {
    pub transitions: Vec<TransitionId>,
    /// Why, as a clause for a person.
    pub reason: &'static str,
}

impl StateSpace {
    /// Why the treatment of time may have kept steps of the net out of the graph.
    pub(super) fn lost_to_time(&self) -> Option<&'static str> {
        let cut = self.engine.has_met_horizon().then_some("the horizon cuts off later steps");
        cut.or_else(|| self.engine.net().lost_by_ignoring_time())
    }

    /// Whether the net can deadlock. A marking that is dead only by the horizon proves nothing.
    pub(super) fn deadlock(&self) -> Option<bool> {
        if self.engine.has_met_horizon() {
            return self.engine.has_met_deadlock().then_some(true);
        }
        let found = self.tally.dead_markings > 0;
        let is_whole = self.ending == Ending::Complete && self.lost_to_time().is_none();
        (found || is_whole).then_some(found)
    }

    /// The transitions that a complete graph lacks, if that proves that they can never occur.
    /// Unless it `is_whole`, the graph ends at some depth.
    pub fn infeasible(
        &self,
        reductions: &Reductions,
        is_whole: bool,
    ) -> Result<Vec<TransitionId>, Unproved> {
        let occurring = self.occurring_transitions();
        let absent = |id: &TransitionId| !occurring.contains(&self.engine.transition_class(*id));
        let transitions: Vec<_> = self.engine.net().transition_ids().filter(absent).collect();
        let reason = if !is_whole {
            Some("longer tests are not explored")
        } else if reductions.stubborn == Some(Stubborn::Deadlocks) {
            Some("these stubborn sets keep only the dead markings")
        } else {
            self.lost_to_time()
        };
        match reason.filter(|_| !transitions.is_empty()) {
            Some(reason) => Err(Unproved { transitions, reason }),
            None => Ok(transitions),
        }
    }
}
