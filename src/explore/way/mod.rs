//! A shortest way to a marking of some kind, the same at any number of threads.
//!
//! The search goes by levels and stops in the first one that holds a match. It keeps no arcs and no
//! parents, so a search that finds nothing costs about as much as counting. Only after a match are
//! the levels fired again, from the last to the first, to collect the markings that lead to it.

#[cfg(test)]
mod tests;

use std::hash::BuildHasher;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, PoisonError};

use crossbeam::queue::SegQueue;
use hashbrown::HashTable;

use super::driver::Driver;
use super::memory::MemorySet;
use super::trace::real_way;
use super::visited::VisitedSet;
use super::{Ending, Observer, Record, Task, Watcher, Way, spill};
use crate::condition::{self, Condition};
use crate::engine::{Engine, Expander, Fault, Successors, Word};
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
/// memory to tell which that is, it gives the one through the least markings.
pub(crate) fn shortest_way(
    engine: &Arc<dyn Engine>,
    target: &dyn Target,
    max_length: Option<u64>,
    limits: &Limits,
) -> Result<Sought> {
    // The limit on markings is applied to whole levels, or the outcome would depend on the schedule.
    let observer = FirstMatch { target, max_markings: limits.max_markings };
    let limits = &Limits { max_markings: None, ..limits.clone() };
    let task =
        Task { depth: max_length, observer: Some(&observer), ..Task::new(Record::Levels, limits) };
    let in_memory = seek(MemorySet::new(Arc::clone(engine), task)?, task, target, Keep::All);
    match (in_memory, &limits.spill) {
        (Err(error), Some(spill)) if error.kind() == ErrorKind::Stopped(Stop::Memory) => {
            let filter_bytes = limits.spare() / 2;
            spill::with_scratch_set(engine, task, spill, filter_bytes, |set| {
                seek(set, task, target, Keep::Least)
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

/// Which of a level's markings that lead to a match are kept.
#[derive(Clone, Copy, PartialEq)]
enum Keep {
    All,
    /// Only the least, which takes no memory.
    Least,
}

fn seek(set: impl VisitedSet, task: Task<'_>, target: &dyn Target, keep: Keep) -> Result<Sought> {
    let mut driver = Driver::new(set, task);
    let ending = driver.run();
    let visited = &driver.visited;
    let last_level = visited.levels().checked_sub(1);
    // A match in the last level counts whatever ended the search there, since another schedule
    // could have met the match first. After a complete search that level has been watched.
    let is_whole = matches!(ending, Ok(Some(Ending::Complete)))
        && task.depth.is_none_or(|depth| visited.levels() as u64 <= depth);
    if let Some(level) = last_level.filter(|_| !is_whole) {
        let trace = |keep| Tracer { visited, keep, limits: task.limits }.way(target, level);
        let way = trace(keep).or_else(|error| match error.kind() {
            ErrorKind::Stopped(Stop::Memory) if keep == Keep::All => trace(Keep::Least),
            _ => Err(error),
        });
        if let Some(way) = way? {
            return Ok(Sought::Found(way));
        }
    }
    match ending? {
        None => Err(Stop::MaxMarkings.into()),
        Some(Ending::Stopped(stop)) => Err(stop.into()),
        Some(_) => Ok(Sought::Absent { markings: visited.markings(), is_whole }),
    }
}

/// Works out a way from the levels of a search that has ended.
struct Tracer<'a, V> {
    visited: &'a V,
    keep: Keep,
    limits: &'a Limits,
}

impl<V: VisitedSet> Tracer<'_, V> {
    /// The way to a match in level `last`, if it holds one.
    fn way(&self, target: &dyn Target, last: usize) -> Result<Option<Way>> {
        let engine = self.visited.engine();
        let width = engine.width();
        let matchers = SegQueue::new();
        let matches = self.select(last, &|markings, positions| {
            let mut matcher = matchers.pop().unwrap_or_else(|| target.matcher(engine));
            matcher(markings, positions)?;
            matchers.push(matcher);
            Ok(())
        })?;
        if matches.is_empty() {
            return Ok(None);
        }
        // For each level from the last to the first, the markings that lead to a match.
        let mut leading = vec![matches];
        let refirers = SegQueue::new();
        for level in (0..last).rev() {
            let next = PackedSet::new(&leading[leading.len() - 1], width, self.limits)?;
            let sources = self.select(level, &|markings, positions| {
                let mut refirer = refirers.pop().unwrap_or_else(|| Refirer::new(&**engine));
                let arcs = refirer.fire(markings)?;
                let leads_on =
                    |&at: &usize| arcs.arcs(at).any(|arc| next.contains(arcs.target(arc, width)));
                positions.extend((0..markings.len() / width).filter(leads_on));
                refirers.push(refirer);
                Ok(())
            })?;
            drop(next);
            leading.push(sources);
        }
        let mut path = leading.pop().unwrap_or_default();
        let mut refirer = Refirer::new(&**engine);
        while let Some(next) = leading.pop() {
            let next = PackedSet::new(&next, width, self.limits)?;
            let mut targets = refirer.fire(&path[path.len() - width..])?.words.chunks_exact(width);
            let first = targets.find(|target| next.contains(target));
            path.extend_from_slice(first.expect("a marking was kept because it leads on"));
        }
        let path = path.chunks_exact(width).skip(1).map(|packed| engine.unpacked(packed));
        real_way(engine, path, |_| None).map(Some)
    }

    /// The packed markings of a level whose positions `pick` appends, as far as they are kept.
    fn select(&self, level: usize, pick: &Picker<'_>) -> Result<Vec<Word>> {
        let engine = self.visited.engine();
        let width = engine.width();
        let keep = self.keep;
        let selected = Mutex::new(Vec::new());
        self.visited.scan_level(level, &|markings| {
            let mut positions = Vec::new();
            pick(markings, &mut positions)?;
            if positions.is_empty() {
                return Ok(());
            }
            let mut selected = selected.lock().unwrap_or_else(PoisonError::into_inner);
            selected.extend(positions.iter().flat_map(|at| &markings[at * width..][..width]));
            if keep == Keep::Least {
                // Packed words depend on the schedule, so the markings themselves are compared.
                let marking = |packed: &&[Word]| engine.marking(&engine.unpacked(packed));
                let least = selected.chunks_exact(width).min_by_key(marking);
                *selected = least.unwrap_or_default().to_vec();
            }
            Ok(())
        })?;
        Ok(selected.into_inner().unwrap_or_else(PoisonError::into_inner))
    }
}

type Picker<'a> = dyn Fn(&[Word], &mut Vec<usize>) -> Result<()> + Sync + 'a;

/// Gives all the arcs of markings whose successors are in the visited set.
struct Refirer {
    expander: Box<dyn Expander>,
    successors: Successors,
}

impl Refirer {
    fn new(engine: &dyn Engine) -> Self {
        Self { expander: engine.expander(), successors: Successors::default() }
    }

    fn fire(&mut self, markings: &[Word]) -> Result<&Successors> {
        match self.expander.expand(markings, &mut self.successors) {
            Ok(()) => Ok(&self.successors),
            Err(Fault::Model(error)) => Err(error),
            Err(Fault::Overflow) => unreachable!("every successor was stored at this width"),
        }
    }
}

/// An index on a run of distinct packed markings.
struct PackedSet<'a> {
    markings: HashTable<&'a [Word]>,
    hasher: ahash::RandomState,
}

impl<'a> PackedSet<'a> {
    /// Up to this many markings need no check of memory, so a way is found even at the limit.
    const FEW: usize = 1024;

    fn new(words: &'a [Word], width: usize, limits: &Limits) -> Result<Self> {
        let count = words.len() / width;
        if count > Self::FEW {
            limits.reserve((2 * count * size_of::<&[Word]>()) as u64)?;
        }
        let hasher = ahash::RandomState::new();
        let hash = |marking: &&[Word]| BuildHasher::hash_one(&hasher, marking);
        let mut markings = HashTable::with_capacity(count);
        for marking in words.chunks_exact(width) {
            markings.insert_unique(hash(&marking), marking, hash);
        }
        Ok(Self { markings, hasher })
    }

    fn contains(&self, marking: &[Word]) -> bool {
        let hash = BuildHasher::hash_one(&self.hasher, marking);
        self.markings.find(hash, |&member| member == marking).is_some()
    }
}
