//! What a search proves of the real net: whether it can deadlock, and which transitions are dead.

use std::collections::BTreeSet;

use super::StateSpace;
use crate::engine::{Clock, Engine};
use crate::net::TransitionId;
use crate::reduce::Reductions;
use crate::results::{Check, UnseenTransitions, Verdicts};

/// Why the treatment of time may have kept steps of the net out of what an engine has explored.
pub(crate) fn lost_to_time(engine: &dyn Engine) -> Option<&'static str> {
    let is_cut = engine.semantics().clock().is_some_and(Clock::has_met_horizon);
    is_cut
        .then_some("the horizon cuts off later steps")
        .or_else(|| engine.net().lost_by_ignoring_time())
}

impl StateSpace {
    /// Decides as many of `checks` as this search can, whether or not it is complete.
    pub(super) fn verdicts(&self, checks: &[Check], reductions: &Reductions) -> Verdicts {
        let mut verdicts = Verdicts::default();
        if checks.contains(&Check::Deadlock) {
            verdicts.can_deadlock = self.can_deadlock();
        }
        if checks.contains(&Check::DeadTransition) {
            verdicts.dead_transitions = self.infeasible(reductions, self.is_exhaustive).ok();
        }
        verdicts
    }

    /// The engine's clock, if the horizon has stopped it in some marking.
    pub(super) fn clock_at_horizon(&self) -> Option<&dyn Clock> {
        self.engine.semantics().clock().filter(|clock| clock.has_met_horizon())
    }

    /// A marking that is dead only because of the horizon proves nothing.
    fn can_deadlock(&self) -> Option<bool> {
        if self.way_to_deadlock.is_some() {
            return Some(true);
        }
        if let Some(clock) = self.clock_at_horizon() {
            return clock.has_met_deadlock().then_some(true);
        }
        let found = self.tally.dead_markings > 0;
        let is_whole = self.is_exhaustive && super::lost_to_time(&*self.engine).is_none();
        (found || is_whole).then_some(found)
    }

    /// The transitions that label no arc, if that proves that they can never occur. `is_whole` is
    /// false if the search left markings unexpanded, as one that ends at some depth does.
    pub fn infeasible(
        &self,
        reductions: &Reductions,
        is_whole: bool,
    ) -> Result<Vec<TransitionId>, UnseenTransitions> {
        let occurring = self.occurring_transitions();
        let absent = |id: &TransitionId| !occurring.contains(&self.engine.transition_class(*id));
        let transitions: Vec<_> = self.engine.net().transition_ids().filter(absent).collect();
        let reason = if !is_whole {
            Some(UnseenTransitions::TOO_FAR)
        } else if !reductions.preserved().occurrences {
            Some("these stubborn sets keep only the dead markings")
        } else {
            super::lost_to_time(&*self.engine)
        };
        match reason.filter(|_| !transitions.is_empty()) {
            Some(reason) => Err(UnseenTransitions { transitions, reason }),
            None => Ok(transitions),
        }
    }

    /// The class of each transition that has occurred.
    pub fn occurring_transitions(&self) -> BTreeSet<TransitionId> {
        let class = |id| self.engine.transition_class(self.engine.binding(id).transition);
        self.tally.occurred.iter().map(class).collect()
    }
}
