//! The trace that goes with a failed check for deadlock.

use std::sync::Arc;

use super::trace::is_deadlock;
use super::{Ending, Matcher, Sought, StateSpace, Target, shortest_way};
use crate::engine::{Engine, Stepper};
use crate::error::Result;
use crate::limits::{Limits, Stop};
use crate::results::StandardReport;

/// Adds a way to a deadlock to the report of a search that has met one, unless it shows one.
///
/// The way is a shortest one, and the same at any number of threads, if the limits allow a second
/// search. Otherwise it is the one that the first search came by.
pub(super) fn show_deadlock(
    report: &mut StandardReport,
    mut space: StateSpace,
    limits: &Limits,
) -> Result<()> {
    let engine = Arc::clone(&space.engine);
    for shown in &report.first_dead_markings {
        if engine.cells(&shown.marking).map_or(Ok(true), |cells| is_deadlock(&*engine, &cells))? {
            return Ok(());
        }
    }
    let mut way = space.way_to_deadlock.take();
    let searches_again = match space.ending {
        Ending::Complete => true,
        // The pump finder's way is a shortest one already.
        Ending::Unbounded(_) => false,
        Ending::Stopped(Stop::Timeout | Stop::Signal | Stop::Disk | Stop::Peer) => false,
        // An engine that chooses representatives by levels cannot go on from half a level.
        Ending::Stopped(_) => !engine.by_levels(),
    };
    // The second search needs the memory of the first.
    drop(space);
    if searches_again {
        match shortest_way(&engine, &Deadlock, None, limits) {
            Ok(Sought::Found(shortest)) => way = Some(shortest),
            Ok(Sought::Absent { .. }) => {}
            // Only a search that had ended early can have missed a fault. The verdict stands.
            Err(error) => {
                report.size.stopped_later = report.size.stopped_later.or(error.into_stop().ok());
            }
        }
    }
    match way {
        Some(way) => report.first_dead_markings.push(way.to_dead_marking(&*engine, None)),
        // The markings without arcs are dead only at the horizon.
        None if report.size.stopped_by().is_none() => {}
        None => {
            let note = "a limit was met before the way to the dead marking was found";
            report.notes.push(note.into());
        }
    }
    Ok(())
}

/// The markings in which nothing can ever occur.
pub(super) struct Deadlock;

impl Target for Deadlock {
    fn matcher(&self, engine: &Arc<dyn Engine>) -> Matcher<'_> {
        let engine = Arc::clone(engine);
        let mut expander = engine.expander();
        let mut successors = Default::default();
        let mut stepper = Stepper::new(Arc::clone(&engine));
        Box::new(move |markings, matches| {
            // A batch that overflows is fired again marking by marking, by a stepper that widens.
            let is_expanded = expander.expand(markings, &mut successors).is_ok();
            for (at, packed) in markings.chunks_exact(engine.width()).enumerate() {
                if is_expanded && !successors.arcs(at).is_empty() {
                    continue;
                }
                // A marking with a fault is not dead. The search reports it when it gets there.
                let cells = engine.unpacked(packed);
                let is_dead = match stepper.enabled(&cells) {
                    Ok(enabled) => enabled.is_empty(),
                    Err(error) => error.into_stop().map_or(Ok(false), Err)?,
                };
                if is_dead && is_deadlock(&*engine, &cells)? {
                    matches.push(at);
                }
            }
            Ok(())
        })
    }
}
