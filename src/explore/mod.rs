//! The parallel search, and the answers that it gives.
//!
//! One [`driver`] runs every search, in rounds. It keeps the markings in a [`visited`] set, in
//! [`memory`], on disk if they [`spill`], or over a [`cluster`]. An [`observer`] can watch the markings and end the
//! search, and [`way`] finds the steps to one of them.

mod cluster;
mod deadlock;
mod driver;
mod expansion;
mod extended;
mod fairness;
mod inflow;
mod laps;
mod levels;
mod memory;
mod observer;
mod orbits;
mod pump;
mod requirements;
mod sequences;
mod space;
mod spill;
mod standard;
mod trace;
mod verdicts;
mod visited;
mod way;

#[cfg(test)]
pub(crate) mod tests;

use std::sync::Arc;

use self::cluster::ClusterSet;
use self::driver::Driver;
pub(crate) use self::levels::Levels;
use self::memory::MemorySet;
pub(crate) use self::observer::{Observer, Rival, Watcher};
pub(crate) use self::pump::find_pump;
pub(crate) use self::requirements::{count_on, count_requirements};
pub(crate) use self::sequences::Letters;
pub(crate) use self::space::StateSpace;
pub(crate) use self::spill::nothing_to_resume;
pub(crate) use self::standard::{ReportQuestion, report_on, standard_report};
pub(crate) use self::trace::{Way, is_deadlock};
pub(crate) use self::verdicts::lost_to_time;
use self::visited::VisitedSet;
pub(crate) use self::way::{Matcher, Sought, Target, shortest_way};
use crate::engine::Engine;
use crate::error::Result;
use crate::limits::Limits;
use crate::results::Check;
pub(crate) use crate::results::Ending;

/// What a search keeps besides the markings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Record {
    Size,
    /// The arcs too, as long as they fit in memory.
    Graph,
    /// As `Graph`, but the nodes stay in the order in which they were found, which depends on the
    /// schedule, unless there are dead markings to name.
    Shape,
}

impl Record {
    fn keeps_arcs(self) -> bool {
        matches!(self, Self::Graph | Self::Shape)
    }
}

/// What a search is asked to do.
#[derive(Clone, Copy)]
pub(crate) struct Task<'a> {
    pub record: Record,
    /// Also keeps which markings lie at each distance from the initial one.
    pub keeps_levels: bool,
    /// The markings that are this many steps away are found but not expanded, so they have no arcs.
    pub depth: Option<u64>,
    /// The checks that the search should decide if it can, although it does not end for them.
    pub checks: &'a [Check],
    pub observer: Option<&'a dyn Observer>,
    pub rival: Option<&'a dyn Rival>,
    pub limits: &'a Limits,
}

impl<'a> Task<'a> {
    /// A search of the whole graph.
    pub fn new(record: Record, limits: &'a Limits) -> Self {
        Self {
            record,
            keeps_levels: false,
            depth: None,
            checks: &[],
            observer: None,
            rival: None,
            limits,
        }
    }

    /// Whether to keep a way to a deadlock as soon as one is met, so that no limit can lose it.
    fn traces_deadlock(&self) -> bool {
        self.checks.contains(&Check::Deadlock)
    }

    /// Whether each breadth-first level must be finished before the next one starts.
    fn goes_by_levels(&self, engine: &dyn Engine) -> bool {
        self.depth.is_some() || self.keeps_levels || engine.by_levels()
    }

    /// Explores on as many threads as the current rayon pool has.
    pub fn run(self, engine: Arc<dyn Engine>) -> Result<StateSpace> {
        match &self.limits.spill {
            Some(spill) if self.depth.is_none() && self.limits.cluster.is_none() => {
                spill::explore(engine, self, spill)
            }
            _ => self.run_in_memory(engine),
        }
    }

    fn run_in_memory(self, engine: Arc<dyn Engine>) -> Result<StateSpace> {
        Driver::new(self.visited_set(engine)?, self).explore()
    }

    /// In the memory of this process, or of all that share the search.
    fn visited_set(self, engine: Arc<dyn Engine>) -> Result<Box<dyn VisitedSet + 'a>> {
        Ok(match &self.limits.cluster {
            Some(link) => Box::new(ClusterSet::new(engine, self, link)?),
            None => Box::new(MemorySet::new(engine, self)?),
        })
    }
}

/// Explores the whole graph.
pub(crate) fn explore(
    engine: Arc<dyn Engine>,
    record: Record,
    limits: &Limits,
) -> Result<StateSpace> {
    explore_within(engine, record, None, limits)
}

/// Explores what lies within `depth` steps, if that is given.
pub(crate) fn explore_within(
    engine: Arc<dyn Engine>,
    record: Record,
    depth: Option<u64>,
    limits: &Limits,
) -> Result<StateSpace> {
    Task { depth, ..Task::new(record, limits) }.run(engine)?.unless_disk_failed()
}
