//! Searches for the firing sequence that a trace of a log means, through silent steps.

use std::collections::VecDeque;

use hashbrown::HashSet;

use super::silent::SilentSteps;
use super::{Fit, Replay, is_final};
use crate::error::Result;
use crate::suite::player::{State, Trail};

/// The search for one trace gives up after this many markings beyond one for each event.
const MAX_SEARCH: usize = 1_000_000;

/// The furthest event of a trace that could occur, but not with the tokens that it expects.
struct UnmetExpectation {
    /// Its index in the trace.
    event: usize,
    /// The marking before it.
    state: State,
    why: String,
}

impl Replay<'_, '_> {
    /// Breadth-first in the number of silent steps, over pairs of a marking and the events done.
    /// After the last event it goes on to a final marking, if one can be reached.
    pub(super) fn search(&mut self, silent: Option<&SilentSteps>) -> Result<Fit> {
        let net = std::sync::Arc::clone(self.player.net());
        // The order of steps matters to the tokens that an event expects.
        let silent = silent.filter(|_| self.test.steps.iter().all(|step| step.checks.is_none()));
        let mut unfinished = None;
        let steps = &self.test.steps;
        let mut furthest = (0, self.player.state().clone());
        let mut queue = VecDeque::from([(furthest.clone(), 0)]);
        let mut seen = HashSet::new();
        let mut trail = Trail::default();
        let mut unmet: Option<UnmetExpectation> = None;
        while let Some(((done, state), entry)) = queue.pop_front() {
            let step = steps.get(done);
            if step.is_none() {
                let finals = &net.final_markings;
                if finals.is_empty() || is_final(&net, &self.player.marking_of(state.clone())) {
                    return Ok(Ok(trail.sequence(entry)));
                }
                unfinished.get_or_insert(entry);
            }
            if !seen.insert((done, state.clone())) {
                continue;
            }
            if done > furthest.0 {
                furthest = (done, state.clone());
            }
            if seen.len() > MAX_SEARCH + steps.len() {
                break;
            }
            self.pacer.spend(16)?;
            self.player.jump(state)?;
            let tried = silent.map(|silent| match step {
                Some(step) => {
                    silent.towards(self.suite.named(step).transitions(), &self.player.marking())
                }
                None => silent.towards_end(&net.final_markings, &self.player.marking()),
            });
            let mut events = 0;
            for (position, binding) in self.player.choices() {
                if let Some(step) = step.filter(|step| self.fits(step, binding)) {
                    let target = self.player.target(position);
                    let after = || self.player.marking_of(target.clone());
                    if let Some(Err(why)) = step.checks.as_ref().map(|it| self.compare(it, after)) {
                        if unmet.as_ref().is_none_or(|unmet| done > unmet.event) {
                            let state = self.player.state().clone();
                            unmet = Some(UnmetExpectation { event: done, state, why });
                        }
                        continue;
                    }
                    queue.push_front(((done + 1, target), trail.push(entry, position)));
                    events += 1;
                } else if net.transition(binding.transition).silent
                    && tried.as_ref().is_none_or(|tried| tried[binding.transition.index()])
                {
                    queue.push_back((
                        (done, self.player.target(position)),
                        trail.push(entry, position),
                    ));
                }
            }
            // Pushing to the front reversed these. Of equally good ways, the first in binding order
            // wins.
            (0..events / 2).for_each(|at| queue.swap(at, events - 1 - at));
        }
        if let Some(entry) = unfinished {
            return Ok(Ok(trail.sequence(entry)));
        }
        let (done, state) = furthest;
        let (state, mut message) = match unmet.filter(|unmet| unmet.event == done) {
            Some(UnmetExpectation { state, why, .. }) => {
                (state, format!("{} {why}", self.suite.named(&steps[done]).text))
            }
            None => (state, self.why_not(&steps[done])),
        };
        self.player.jump(state)?;
        if seen.len() > MAX_SEARCH + steps.len() {
            message +=
                &format!(", and the search for another way gave up after {MAX_SEARCH} markings");
        }
        Ok(Err(self.misfit(done, message)))
    }
}
