//! A shortest way to a marking of some kind, the same at any number of threads.
//!
//! The search goes by levels and stops in the first one that holds a match. It keeps no arcs and no
//! parents, so a search that finds nothing costs about as much as counting. Only after a match are
//! the levels fired again, from the last to the first, to collect the markings that lead to it.

#[cfg(test)]
mod tests;
mod tracer;

use std::ops::ControlFlow;
use std::sync::Arc;

pub(super) use self::tracer::{Keep, Tracer};
use super::driver::Driver;
use super::visited::VisitedSet;
use super::{Ending, Observer, Record, Task, Watcher, Way, spill};
use crate::condition::{self, Condition, Evaluator, Formula, MAX_ROWS, rows_of};
use crate::engine::{Engine, Word};
use crate::error::{ErrorKind, Result};
use crate::limits::{Limits, Stop};

/// The kind of marking that is sought.
pub(crate) trait Target: Sync {
    /// A matcher for one thread, for markings as `engine` packs them.
    fn matcher(&self, engine: &Arc<dyn Engine>) -> Matcher<'_>;
}

/// A marking in which the condition cannot be evaluated matches too.
impl Target for Condition {
    fn matcher(&self, engine: &Arc<dyn Engine>) -> Matcher<'_> {
        let mut matcher = condition::Matcher::new(self, engine);
        Box::new(move |markings, positions| matcher.find(markings, positions))
    }
}

/// A marking in which the formula cannot be evaluated matches too.
impl Target for Formula {
    fn matcher(&self, engine: &Arc<dyn Engine>) -> Matcher<'_> {
        let mut evaluator = Evaluator::new(std::slice::from_ref(self), engine);
        let words = MAX_ROWS * engine.width();
        Box::new(move |markings, positions| {
            for (first, markings) in (0..).step_by(MAX_ROWS).zip(markings.chunks(words)) {
                evaluator.load(markings);
                let truths = evaluator.truths(0)?;
                positions.extend(rows_of(truths.holds | truths.fails).map(|row| first + row));
            }
            Ok(())
        })
    }
}

/// Gets a batch of packed markings, and appends the positions of those that match.
pub(crate) type Matcher<'a> = Box<dyn FnMut(&[Word], &mut Vec<usize>) -> Result<()> + Send + 'a>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Sought {
    Found(Way),
    /// None of these `markings` matches. Unless `is_whole`, there may be more, further away.
    Absent {
        markings: u64,
        is_whole: bool,
    },
}

/// Seeks a marking within `max_length` steps. It serves infinite nets too, if there is a match.
///
/// Of the shortest ways in `engine`'s graph it gives the first in binding order. If there is no
/// memory to tell which that is, or the search is shared, it gives the one through the least markings.
pub(crate) fn shortest_way(
    engine: &Arc<dyn Engine>,
    target: &dyn Target,
    max_length: Option<u64>,
    limits: &Limits,
) -> Result<Sought> {
    // The limit on markings is applied to whole levels, or the outcome would depend on the schedule.
    let observer = FirstMatch { target, max_markings: limits.max_markings };
    let limits = &Limits { max_markings: None, ..limits.clone() };
    let task = Task {
        depth: max_length,
        observer: Some(&observer),
        keeps_levels: true,
        ..Task::new(Record::Size, limits)
    };
    let is_alone = limits.cluster.is_none();
    let keep = if is_alone { Keep::All } else { Keep::Least };
    let in_memory = seek(task.visited_set(Arc::clone(engine))?, task, target, keep);
    match (in_memory, limits.spill.as_ref().filter(|_| is_alone)) {
        (Err(error), Some(spill)) if error.kind() == ErrorKind::Stopped(Stop::Memory) => {
            let filter_bytes = limits.spare() / 2;
            spill::with_scratch_set(engine, task, spill, filter_bytes, |set| {
                seek(Box::new(set), task, target, Keep::Least)
            })
        }
        (sought, _) => sought,
    }
}

/// Ends the search at a match, or at the level that passes the limit on markings.
struct FirstMatch<'a> {
    target: &'a dyn Target,
    max_markings: Option<u64>,
}

fn break_if(condition: bool) -> ControlFlow<()> {
    if condition { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

impl Observer for FirstMatch<'_> {
    fn watcher(&self, engine: &Arc<dyn Engine>) -> Watcher<'_> {
        let mut matcher = self.target.matcher(engine);
        let mut matches = Vec::new();
        Box::new(move |markings| {
            matcher(markings, &mut matches)?;
            Ok(break_if(!matches.is_empty()))
        })
    }

    fn start_level(&self, found: u64) -> ControlFlow<()> {
        break_if(self.max_markings.is_some_and(|most| found > most))
    }
}

fn seek<'a>(
    set: Box<dyn VisitedSet + 'a>,
    task: Task<'a>,
    target: &dyn Target,
    keep: Keep,
) -> Result<Sought> {
    let mut driver = Driver::new(set, task);
    let ending = driver.run();
    let visited = &*driver.visited;
    let last_level = visited.levels().checked_sub(1);
    // A match in the last level counts whatever ended the search there, since another schedule
    // could have met the match first. After a complete search that level has been watched.
    let is_whole = matches!(ending, Ok(Some(Ending::Complete)))
        && task.depth.is_none_or(|depth| visited.levels() as u64 <= depth);
    if let Some(level) = last_level.filter(|_| !is_whole) {
        let trace = |keep| Tracer { visited, keep, limits: task.limits }.ways(&[(target, level)]);
        let way = trace(keep).or_else(|error| match error.kind() {
            ErrorKind::Stopped(Stop::Memory) if keep == Keep::All => trace(Keep::Least),
            _ => Err(error),
        });
        if let Some(way) = way?.pop().flatten() {
            return Ok(Sought::Found(way));
        }
    }
    match ending? {
        None => Err(Stop::MaxMarkings.into()),
        Some(Ending::Stopped(stop)) => Err(stop.into()),
        Some(_) => Ok(Sought::Absent { markings: visited.markings(), is_whole }),
    }
}
