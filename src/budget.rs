//! Budgets of work.
//!
//! Work is counted from the sizes of what is computed, never from a clock, so a result is the same
//! on any machine and any number of threads. A unit is meant to take about a nanosecond.

use crate::diagnostic::Diagnostic;
use crate::error::{Error, ErrorKind};
use crate::limits::{Limits, Stop};

/// Why a method gave no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Halt {
    /// The budget is spent.
    Effort,
    Limit(Stop),
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        Self::Limit(stop)
    }
}

impl From<Halt> for Error {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Effort => {
                Self::new(ErrorKind::TooLarge, Diagnostic::error("this takes too much work"))
            }
            Halt::Limit(stop) => stop.into(),
        }
    }
}

/// Work that may still be done. Spending it also polls the limits of the run.
pub(crate) struct Budget<'a> {
    left: u64,
    until_poll: u64,
    pub limits: &'a Limits,
}

impl<'a> Budget<'a> {
    /// The work between two checks of the limits.
    const POLL: u64 = 1 << 20;

    pub fn new(work: u64, limits: &'a Limits) -> Self {
        Self { left: work, until_poll: Self::POLL, limits }
    }

    /// For passes that are made whatever the effort.
    pub fn unlimited(limits: &'a Limits) -> Self {
        Self::new(u64::MAX, limits)
    }

    pub fn left(&self) -> u64 {
        self.left
    }

    /// Pays for `work` before it is done. If less is left, it fails and takes nothing.
    #[inline]
    pub fn spend(&mut self, work: u64) -> Result<(), Halt> {
        self.left = self.left.checked_sub(work).ok_or(Halt::Effort)?;
        if work < self.until_poll {
            self.until_poll -= work;
            return Ok(());
        }
        self.until_poll = Self::POLL;
        Ok(self.limits.check()?)
    }

    /// Pays for `work` that is already done, as far as the budget goes. Only a limit makes it fail.
    pub fn charge(&mut self, work: u64) -> Result<(), Halt> {
        self.spend(work.min(self.left))
    }

    /// Moves up to `work` into a budget of its own.
    pub fn split(&mut self, work: u64) -> Self {
        let work = work.min(self.left);
        self.left -= work;
        Self::new(work, self.limits)
    }

    /// Takes back what `part` has left.
    pub fn merge(&mut self, part: Self) {
        self.left = self.left.saturating_add(part.left);
    }

    /// Runs `job` with at most `work` of this budget.
    pub fn lend<T>(&mut self, work: u64, job: impl FnOnce(&mut Self) -> T) -> T {
        let mut part = self.split(work);
        let result = job(&mut part);
        self.merge(part);
        result
    }
}

/// `Halt::Effort` becomes `Ok(None)`, so that `?` passes on only the limits of the run.
pub(crate) fn affordable<T>(result: Result<T, Halt>) -> Result<Option<T>, Stop> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(Halt::Effort) => Ok(None),
        Err(Halt::Limit(stop)) => Err(stop),
    }
}
