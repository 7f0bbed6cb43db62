//! Whether a condition of a complete prefix can stay marked for ever.
//!
//! This is McMillan's search for a deadlock, with one condition held. If the condition stays, some
//! marking follows after which it is never taken and only endless moves occur. That marking has a
//! configuration without cut-offs. It is in conflict with each event that takes the condition, and
//! with each cut-off that is not an endless move. The search adds events until it has such a one.

use hashbrown::HashSet;

use crate::limits::{Limits, Pacer, Stop};
use crate::net::Rows;
use crate::unfold::prefix::{ConditionId, EventId, Prefix};

/// The steps that all the searches in one prefix may take.
const BUDGET: u64 = 5_000_000;

/// Builds a configuration by backtracking. A *target* is an event that it must be in conflict with,
/// and a *spoiler* an event that, once added, makes it so.
pub(super) struct SilenceSearch<'a> {
    prefix: &'a Prefix,
    consumers: Rows<EventId>,
    cutoffs: Vec<EventId>,
    /// The event of the configuration that takes each condition.
    takers: Vec<Option<EventId>>,
    /// The configuration, in the order in which it grew.
    trail: Vec<EventId>,
    /// The spoilers that led nowhere from this configuration or from a part of it.
    barred: HashSet<EventId>,
    budget: u64,
    pacer: Pacer<'a>,
}

/// A target that needs a spoiler.
struct Choice {
    target: usize,
    /// The length of the trail before any of its spoilers was added.
    trail: usize,
    spoilers: Vec<EventId>,
    /// How many of them have been tried.
    tried: usize,
}

impl<'a> SilenceSearch<'a> {
    /// `ends(rule)` is true if the rule occurs only finitely often in any run.
    pub fn new(prefix: &'a Prefix, ends: impl Fn(usize) -> bool, limits: &'a Limits) -> Self {
        let cutoffs = (0..).zip(&prefix.events).filter(|(_, each)| each.cutoff && ends(each.rule));
        Self {
            prefix,
            consumers: prefix.consumers(),
            cutoffs: cutoffs.map(|(id, _)| id).collect(),
            takers: vec![None; prefix.conditions.len()],
            trail: Vec::new(),
            barred: HashSet::new(),
            budget: BUDGET,
            pacer: limits.pacer(),
        }
    }

    /// Whether some run marks `held` and never takes it. `None` if the budget is spent.
    pub fn may_stay(&mut self, held: ConditionId) -> Result<Option<bool>, Stop> {
        self.undo(0);
        self.barred.clear();
        if let Some(producer) = self.prefix.condition(held).producer {
            self.add(producer, held)?;
        }
        let mut targets = self.consumers.row(held as usize).to_vec();
        targets.extend(&self.cutoffs);
        let mut choices = Vec::<Choice>::new();
        let mut next = 0;
        while self.budget > 0 {
            let Some(&target) = targets.get(next) else { return Ok(Some(true)) };
            let Some(open) = self.outside(target)? else {
                next += 1;
                continue;
            };
            let spoilers = self.spoilers(&open, held)?;
            choices.push(Choice { target: next, trail: self.trail.len(), spoilers, tried: 0 });
            loop {
                let Some(choice) = choices.last_mut() else { return Ok(Some(false)) };
                self.undo(choice.trail);
                self.barred.extend(choice.spoilers[..choice.tried].last());
                choice.tried += 1;
                match choice.spoilers.get(choice.tried - 1) {
                    Some(&spoiler) if self.add(spoiler, held)? => break next = choice.target + 1,
                    Some(_) => {}
                    None => {
                        choice.spoilers.iter().for_each(|spoiler| _ = self.barred.remove(spoiler));
                        choices.pop();
                    }
                }
            }
        }
        Ok(None)
    }

    fn spend(&mut self, steps: usize) -> Result<(), Stop> {
        self.budget = self.budget.saturating_sub(steps as u64);
        self.pacer.spend(steps as u64)
    }

    /// The events of a local configuration that are not in ours, or `None` if they conflict with it.
    fn outside(&mut self, event: EventId) -> Result<Option<Vec<EventId>>, Stop> {
        let mut found = Vec::new();
        let mut seen = HashSet::new();
        let mut pending = vec![event];
        while let Some(event) = pending.pop() {
            let preset = &self.prefix.event(event).preset;
            self.spend(preset.len())?;
            match preset.iter().find_map(|&condition| self.takers[condition as usize]) {
                Some(taker) if taker == event => {}
                Some(_) => return Ok(None),
                None => {
                    found.push(event);
                    pending.extend(self.prefix.causes(preset).filter(|&cause| seen.insert(cause)));
                }
            }
        }
        Ok(Some(found))
    }

    /// The events that are in direct conflict with some of these, and are not barred.
    fn spoilers(&mut self, events: &[EventId], held: ConditionId) -> Result<Vec<EventId>, Stop> {
        let mut spoilers = Vec::new();
        for &event in events {
            for &condition in self.prefix.event(event).preset.iter().filter(|&&each| each != held) {
                let rivals = self.consumers.row(condition as usize).iter();
                spoilers.extend(rivals.filter(|&&r| r != event && !self.prefix.event(r).cutoff));
            }
        }
        self.spend(spoilers.len())?;
        spoilers.retain(|spoiler| !self.barred.contains(spoiler));
        spoilers.sort_unstable();
        spoilers.dedup();
        Ok(spoilers)
    }

    /// Adds a local configuration, unless it is barred, conflicts, or takes the held condition.
    fn add(&mut self, event: EventId, held: ConditionId) -> Result<bool, Stop> {
        let Some(events) = self.outside(event)? else { return Ok(false) };
        let takes_held = |event: &EventId| self.prefix.event(*event).preset.contains(&held);
        if events.iter().any(|event| takes_held(event) || self.barred.contains(event)) {
            return Ok(false);
        }
        for event in events {
            self.set_taker(event, Some(event));
            self.trail.push(event);
        }
        Ok(true)
    }

    fn undo(&mut self, length: usize) {
        self.trail.split_off(length).into_iter().for_each(|event| self.set_taker(event, None));
    }

    fn set_taker(&mut self, event: EventId, taker: Option<EventId>) {
        let preset = self.prefix.event(event).preset.iter();
        preset.for_each(|&condition| self.takers[condition as usize] = taker);
    }
}
