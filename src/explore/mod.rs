//! The parallel search, written once. What it records is the caller's choice.
//!
//! The search goes in rounds. In a round every [`worker`] expands batches and inserts their
//! successors, with no lock. A round ends when the [`frontier`] is empty or a worker calls a pause,
//! and between rounds the [`search`] grows or repacks the store, in parallel too. Ids depend on the
//! schedule, so a recorded graph gets its breadth-first [`numbering`] afterwards.

mod frontier;
mod numbering;
mod orbits;
mod requirements;
mod scout;
mod search;
mod space;
mod spill;
mod standard;
mod verdicts;
mod worker;

#[cfg(test)]
pub(crate) mod tests;

use std::sync::Arc;

pub(crate) use self::requirements::{count_on, count_requirements};
pub(crate) use self::space::StateSpace;
pub(crate) use self::standard::{report_on, standard_report};
use crate::engine::Engine;
use crate::error::Result;
use crate::limits::Limits;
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
        self != Self::Size
    }
}

/// Explores on as many threads as the current rayon pool has.
pub(crate) fn explore(
    engine: Arc<dyn Engine>,
    record: Record,
    limits: &Limits,
) -> Result<StateSpace> {
    explore_within(engine, record, None, limits)
}

/// Explores what lies within `depth` steps, if that is given. The markings that are so far away
/// are found but not expanded, so they have no arcs.
pub(crate) fn explore_within(
    engine: Arc<dyn Engine>,
    record: Record,
    depth: Option<u64>,
    limits: &Limits,
) -> Result<StateSpace> {
    match &limits.spill {
        Some(spill) if depth.is_none() => spill::explore(engine, record, spill, limits),
        _ => search::Search::new(engine, record, depth, limits)?.run(),
    }
}
