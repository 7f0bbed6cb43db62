//! How far an unfolding may grow. It is counted and not timed, so it ends alike on every machine.

use crate::limits::{Limits, Pacer, Stop};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    pub events: usize,
    /// An event costs a step for each condition that is concurrent with it and, if it must be ranked,
    /// for each event in its past. Both grow with the prefix, so `events` alone would allow minutes.
    pub steps: u64,
}

impl Budget {
    /// For a search on which the user sets no limit. The steps take about a second.
    pub const DEFAULT: Self = Self { events: 100_000, steps: 60_000_000 };

    /// So many events, whatever they cost.
    pub const fn events(events: usize) -> Self {
        Self { events, steps: u64::MAX }
    }

    /// What the user asks for, or the default.
    pub fn of(max_events: Option<usize>) -> Self {
        max_events.map_or(Self::DEFAULT, Self::events)
    }
}

/// Counts steps against a budget, and polls the limits.
pub(super) struct Effort<'a> {
    left: u64,
    pacer: Pacer<'a>,
}

impl<'a> Effort<'a> {
    pub fn new(budget: Budget, limits: &'a Limits) -> Self {
        Self { left: budget.steps, pacer: limits.pacer() }
    }

    #[inline]
    pub fn spend(&mut self, steps: u64) -> Result<(), Stop> {
        self.left = self.left.checked_sub(steps).ok_or(Stop::MaxEvents)?;
        self.pacer.spend(steps)
    }
}
