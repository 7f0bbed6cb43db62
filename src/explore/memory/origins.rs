//! Which batch each marking was found from, so that a way to it can be had at once.
//!
//! An entry for each batch costs next to nothing, where a parent for each marking would slow the
//! search and fill its memory. The parent is found by firing that one batch again. The way is as
//! the threads happened to come, so it need not be a shortest one.

use std::ops::Range;
use std::sync::Arc;

use crate::engine::{Engine, Stepper};
use crate::error::Result;
use crate::explore::Way;
use crate::explore::trace::{is_deadlock, real_way};
use crate::store::{Id, TreeStore};

/// What one worker has noted.
#[derive(Default)]
pub(super) struct OriginLog {
    pub origins: Vec<Origin>,
    /// The expanded batches that hold a marking without arcs.
    pub dead_batches: Vec<Range<Id>>,
}

/// The markings from id `first` up to the next entry's are successors of the batch `sources`.
#[derive(Clone)]
pub(super) struct Origin {
    pub first: Id,
    pub sources: Range<Id>,
}

pub(super) fn way_to_deadlock(
    engine: &Arc<dyn Engine>,
    store: &TreeStore,
    logs: &[&OriginLog],
) -> Result<Option<Way>> {
    let cells_of = |id: Id| engine.unpacked(&store.markings(id..id + 1));
    let mut stepper = Stepper::new(Arc::clone(engine));
    let mut path = Vec::new();
    for id in logs.iter().flat_map(|log| &log.dead_batches).flat_map(Clone::clone) {
        let cells = cells_of(id);
        if stepper.enabled(&cells)?.is_empty() && is_deadlock(&**engine, &cells)? {
            path.push(id);
            break;
        }
    }
    let Some(mut id) = path.first().copied() else { return Ok(None) };
    let mut origins: Vec<_> = logs.iter().flat_map(|log| &log.origins).collect();
    origins.sort_by_key(|origin| origin.first);
    // Only the initial marking comes before every entry.
    while let Some(entry) = origins.partition_point(|origin| origin.first <= id).checked_sub(1) {
        let target = cells_of(id);
        let mut sources = origins[entry].sources.clone();
        id = loop {
            let source = sources.next().expect("a marking is a successor of its origin");
            stepper.enabled(&cells_of(source))?;
            if stepper.leads_to(&target) {
                break source;
            }
        };
        path.push(id);
    }
    real_way(engine, path.into_iter().rev().skip(1).map(cells_of), |_| None).map(Some)
}
