//! What the [driver](super::driver) needs of the place where markings are kept.

use std::sync::Arc;

use super::{Ending, StateSpace, Way};
use crate::engine::{Cell, Engine, Fault, Tally, Word};
use crate::error::{Error, Result};
use crate::limits::Stop;

/// Why a thread ended a round before the frontier was empty.
#[derive(Debug)]
pub(super) enum Pause {
    /// The set must [grow](VisitedSet::grow).
    Full,
    /// A cell outgrew its bits, so the set must be [repacked](VisitedSet::repack).
    Overflow,
    /// The observer has seen enough.
    Observed,
    /// The rival's turn has come.
    Turn,
    Stopped(Stop),
    Failed(Error),
}

impl From<Stop> for Pause {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop)
    }
}

impl From<Error> for Pause {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<Fault> for Pause {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Overflow => Self::Overflow,
            Fault::Model(error) => Self::Failed(error),
        }
    }
}

/// Is given runs of packed markings, on several threads at once.
pub(crate) type RunVisitor<'a> = dyn Fn(&[Word]) -> Result<()> + Sync + 'a;

/// The markings found so far, each once, and the frontier of those that are not expanded yet.
///
/// A set starts with the initial marking as its frontier. It owns the loop in which threads take
/// batches and insert their successors, since that loop is where the time goes.
pub(super) trait VisitedSet {
    /// The engine as last widened, whose packing the stored markings have.
    fn engine(&self) -> &Arc<dyn Engine>;

    fn markings(&self) -> u64;

    /// What the expanded markings add up to.
    fn tally(&self) -> Tally;

    /// Expands markings on all threads until a thread calls a pause. With no pause, the frontier
    /// is empty or, in a search by levels, the current level is finished.
    fn round(&mut self) -> Vec<Pause>;

    /// Makes the markings that the last level found the frontier. False if there are none.
    fn start_level(&mut self) -> bool;

    /// Gives up what the search can do without, to stay in memory. False if there is nothing.
    fn free_memory(&mut self) -> bool;

    /// Makes room after [`Pause::Full`].
    fn grow(&mut self) -> Result<()>;

    /// Rewrites every marking for `wider`, which becomes the [`engine`](Self::engine).
    fn repack(&mut self, wider: Arc<dyn Engine>) -> Result<()>;

    /// If the task keeps levels: how many levels have been started. All of
    /// them are whole, and level 0 is the initial marking.
    fn levels(&self) -> usize;

    /// Visits the markings of one of the [`levels`](Self::levels), in no order.
    fn scan_level(&self, level: usize, visit: &RunVisitor<'_>) -> Result<()>;

    /// For each of some kinds of marking, the least that any process has, given this one's least.
    fn least_of_all(&self, own: Vec<Option<Vec<Cell>>>) -> Result<Vec<Option<Vec<Cell>>>> {
        Ok(own)
    }

    /// Some way to a deadlock among the expanded markings, if the set has noted one. It must be
    /// quick, since it is also asked for after a limit has been met.
    fn way_to_deadlock(&self) -> Result<Option<Way>>;

    fn finish(self: Box<Self>, ending: Ending) -> Result<StateSpace>;
}

/// The packed node of the initial marking, with an engine that is wide enough for it.
pub(super) fn initial_node(mut engine: Arc<dyn Engine>) -> Result<(Arc<dyn Engine>, Vec<Word>)> {
    let mut cells = engine.initial();
    engine.represent(&mut cells)?;
    loop {
        let mut packed = vec![0; engine.width()];
        match engine.pack(&cells, &mut packed) {
            Ok(()) => return Ok((engine, packed)),
            Err(Fault::Overflow) => engine = engine.widened()?,
            Err(Fault::Model(error)) => return Err(error),
        }
    }
}
