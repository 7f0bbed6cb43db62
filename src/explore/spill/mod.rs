//! The visited set on disk.
//!
//! Markings are appended to [`files`] by their hash, and a cursor in each file is the frontier. A
//! Bloom [`filter`] in memory proves most new markings new, and those go straight to their file.
//! The others are set aside as candidates, and [settled](files::Files::settle) in one sequential pass when the
//! frontier runs dry or a [`checkpoint`] is due. The filter never decides that a marking is old, so
//! the search is exact; as it fills up, this becomes plain delayed duplicate detection.

mod candidates;
mod checkpoint;
mod files;
mod filter;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rayon::prelude::*;

pub(super) use self::checkpoint::failure;
pub(crate) use self::checkpoint::nothing_to_resume;
use self::checkpoint::{Folder, Progress};
use self::files::{Files, Kind, Outbox, PARTS, Records};
use self::filter::Filter;
use super::driver::Driver;
use super::expansion::BatchExpander;
use super::visited::{Pause, RunVisitor, VisitedSet, initial_node};
use super::{Ending, StateSpace, Task, Way};
use crate::engine::{BindingId, Engine, Successors, Tally};
use crate::error::{Error, Result};
use crate::limits::{Spill, Stop};
use crate::net::TokenBounds;
use crate::store::{Runs, TreeStore, hash};

/// The words of a file that are read at once, and the markings of them that are expanded at once.
const READ_WORDS: usize = 1 << 15;
const BATCH: usize = 256;

/// A pass takes at most this many reads from each file, so that checkpoints are not far apart.
const READS_PER_PASS: u64 = 2;

/// The search runs at least this long between checkpoints, and this many times as long as one takes.
const CHECKPOINT_TIME: Duration = Duration::from_secs(2);
const CHECKPOINT_SPACING: u32 = 6;

/// Tries memory first, since that is faster and can keep the arcs.
pub(super) fn explore(
    engine: Arc<dyn Engine>,
    task: Task<'_>,
    spill: &Spill,
) -> Result<StateSpace> {
    if engine.unreduced().is_some() {
        return Err(Error::input("a search on disk cannot be combined with a reduction"));
    }
    let (folder, progress) = Folder::open(spill, &*engine)?;
    // The search on disk starts afresh, and a limit may end it before it has seen these again.
    let (mut way_to_deadlock, mut seen) = (None, Tally::default());
    if progress.is_none() {
        let space = task.run_in_memory(Arc::clone(&engine))?;
        if space.ending != Ending::Stopped(Stop::Memory) {
            return Ok(space);
        }
        way_to_deadlock = space.way_to_deadlock;
        seen.occurred = space.tally.occurred;
    }
    let set = DiskSet::new(engine, folder, progress, task.limits.spare() / 2, task)?;
    let mut space = Driver::new(Box::new(set), task).explore()?;
    if !matches!(space.ending, Ending::Unbounded(_)) {
        space.way_to_deadlock = way_to_deadlock;
        space.tally.merge(&seen);
    }
    Ok(space)
}

/// Gives `work` a set in a temporary folder, which leaves the checkpoint of `spill` as it is.
pub(super) fn with_scratch_set<'a, T>(
    engine: &Arc<dyn Engine>,
    task: Task<'a>,
    spill: &Spill,
    filter_bytes: u64,
    work: impl FnOnce(DiskSet<'a>) -> Result<T>,
) -> Result<T> {
    let scratch = tempfile::tempdir_in(&spill.folder);
    let scratch = scratch.map_err(|error| checkpoint::failure(&spill.folder, &error))?;
    let spill = Spill { folder: scratch.path().into(), resume: false };
    let (folder, _) = Folder::open(&spill, &**engine)?;
    work(DiskSet::new(Arc::clone(engine), folder, None, filter_bytes, task)?)
}

/// A number of records for each file.
type Positions = Vec<u64>;

/// Some records of one file, few enough to be read at once.
struct Read {
    part: usize,
    records: Range<u64>,
}

pub(super) struct DiskSet<'a> {
    engine: Arc<dyn Engine>,
    folder: Folder,
    files: Files,
    filter: Filter,
    /// False until the filter holds every marking in the files.
    filter_is_filled: bool,
    /// The records that have been expanded. `tally` is what they add up to.
    cursors: Positions,
    tally: Tally,
    /// In a search by levels, where each level that has been started ends. Otherwise empty.
    level_ends: Vec<Positions>,
    checkpoint_due: Instant,
    task: Task<'a>,
}

/// One thread's scratch space for a pass.
struct DiskWorker<'a> {
    expander: BatchExpander<'a>,
    records: Records,
    successors: Successors,
    hashes: Vec<u64>,
    outbox: Outbox,
    tally: Tally,
    /// Whether a batch was skipped because a cell overflowed.
    overflow: bool,
}

impl<'a> DiskSet<'a> {
    fn new(
        engine: Arc<dyn Engine>,
        folder: Folder,
        progress: Option<Progress>,
        filter_bytes: u64,
        task: Task<'a>,
    ) -> Result<Self> {
        let (engine, files, cursors, tally) = match progress {
            Some(progress) => {
                let engine =
                    engine.with_field_widths(&progress.packing).ok_or_else(|| folder.damaged())?;
                let files =
                    Files::open(&folder, progress.generation, engine.width(), &progress.lengths)?;
                (engine, files, progress.cursors, progress.tally)
            }
            None => {
                let (engine, initial) = initial_node(engine)?;
                let files = Files::open(&folder, 0, engine.width(), &[0; PARTS])?;
                let mut outbox = Outbox::new();
                outbox.push(&files, Kind::Found, hash(&initial), &initial, BindingId::NONE)?;
                outbox.flush(&files)?;
                (engine, files, vec![0; PARTS], Tally::default())
            }
        };
        Ok(Self {
            level_ends: Vec::from_iter(task.goes_by_levels(&*engine).then(|| files.lengths())),
            engine,
            folder,
            files,
            filter: Filter::new(filter_bytes)?,
            filter_is_filled: false,
            cursors,
            tally,
            checkpoint_due: Instant::now() + CHECKPOINT_TIME,
            task,
        })
    }

    /// Makes passes until the frontier, or the level, has no marking left and no candidate.
    fn expand_frontier(&mut self) -> Result<(), Pause> {
        self.fill_filter()?;
        loop {
            let ends = self.level_ends.last().cloned().unwrap_or_else(|| self.files.lengths());
            let most = READS_PER_PASS * self.records_per_read();
            let next = |(&cursor, end): (&u64, u64)| end.min(cursor + most);
            let until: Positions = self.cursors.iter().zip(ends).map(next).collect();
            let is_dry = until == self.cursors;
            if is_dry && self.files.total(Kind::Candidate) == 0 {
                return Ok(());
            }
            if !is_dry {
                self.pass(until)?;
            }
            self.report()?;
            let is_due = Instant::now() >= self.checkpoint_due;
            if is_dry || is_due {
                let started = Instant::now();
                self.files.settle(self.task.limits)?;
                if is_due {
                    self.checkpoint()?;
                    let pause = CHECKPOINT_TIME.max(started.elapsed() * CHECKPOINT_SPACING);
                    self.checkpoint_due = Instant::now() + pause;
                }
            }
        }
    }

    fn report(&self) -> Result<(), Stop> {
        let limits = self.task.limits;
        let found = self.markings();
        limits.meter.found.set(found);
        limits.meter.expanded.set(self.cursors.iter().sum());
        if limits.max_markings.is_some_and(|most| found > most) {
            Err(Stop::MaxMarkings)
        } else {
            limits.check()
        }
    }

    fn records_per_read(&self) -> u64 {
        READ_WORDS.div_ceil(self.engine.width()) as u64
    }

    /// The found markings between two positions, cut into reads.
    fn reads(&self, from: &[u64], until: &[u64]) -> Vec<Read> {
        let step = self.records_per_read();
        let reads = |part: usize| {
            let end = until[part];
            let read = move |start| Read { part, records: start..end.min(start + step) };
            (from[part]..end).step_by(step as usize).map(read)
        };
        (0..PARTS).flat_map(reads).collect()
    }

    /// Visits the found markings between two positions, in parallel.
    fn scan(
        &self,
        from: &[u64],
        until: &[u64],
        visit: &(dyn Fn(&Records) -> Result<()> + Sync),
    ) -> Result<()> {
        let (files, limits) = (&self.files, self.task.limits);
        self.reads(from, until).into_par_iter().try_for_each_init(
            Records::default,
            |records, read| {
                limits.check_time()?;
                files.read(Kind::Found, read.part, read.records, records)?;
                visit(records)
            },
        )
    }

    fn fill_filter(&mut self) -> Result<()> {
        if self.filter_is_filled {
            return Ok(());
        }
        self.scan(&[0; PARTS], &self.files.lengths(), &|records| {
            let hashes: Vec<_> =
                records.words.chunks_exact(self.engine.width()).map(hash).collect();
            for (at, &hash) in hashes.iter().enumerate() {
                self.filter.fetch_ahead(&hashes, at);
                self.filter.add(hash);
            }
            Ok(())
        })?;
        self.filter_is_filled = true;
        Ok(())
    }

    /// Expands the markings from the cursors to `until`. After an overflow the cursors stay, so the
    /// pass is made again, which only adds candidates.
    fn pass(&mut self, until: Positions) -> Result<(), Pause> {
        let reads = self.reads(&self.cursors, &until);
        let threads = rayon::current_num_threads().min(reads.len());
        let workers = (0..threads).into_par_iter().map(|thread| {
            let mut worker = DiskWorker::new(self);
            for Read { part, records } in reads.iter().skip(thread).step_by(threads) {
                self.files.read(Kind::Found, *part, records.clone(), &mut worker.records)?;
                worker.expand(self)?;
            }
            worker.outbox.flush(&self.files)?;
            Ok((!worker.overflow).then_some(worker.tally))
        });
        let tallies = workers.collect::<Result<Vec<_>, Pause>>()?;
        let tallies: Option<Vec<_>> = tallies.into_iter().collect();
        tallies.ok_or(Pause::Overflow)?.iter().for_each(|tally| self.tally.merge(tally));
        self.cursors = until;
        Ok(())
    }

    /// Call it only when no candidate is left.
    fn checkpoint(&self) -> Result<()> {
        let generation = self.files.generation();
        if let Some(packing) = self.engine.packing().field_widths() {
            self.files.sync()?;
            self.folder.save(Some(Progress {
                packing,
                generation,
                lengths: self.files.lengths(),
                cursors: self.cursors.clone(),
                tally: self.tally.clone(),
            }))?;
        }
        self.folder.remove_files(Some(generation))
    }

    fn bounds(&self) -> Result<TokenBounds> {
        let all = Mutex::new(TokenBounds::new(self.engine.net().places.len()));
        self.scan(&[0; PARTS], &self.files.lengths(), &|records| {
            let own = self
                .engine
                .bounds(&Runs::of(&records.words, self.engine.width()), self.task.limits)?;
            let mut all = all.lock().unwrap_or_else(PoisonError::into_inner);
            *all = std::mem::take(&mut *all).merged(own);
            Ok(())
        })?;
        Ok(all.into_inner().unwrap_or_else(PoisonError::into_inner))
    }
}

impl VisitedSet for DiskSet<'_> {
    fn engine(&self) -> &Arc<dyn Engine> {
        &self.engine
    }

    fn markings(&self) -> u64 {
        self.files.total(Kind::Found)
    }

    fn tally(&self) -> Tally {
        self.tally.clone()
    }

    fn round(&mut self) -> Vec<Pause> {
        Vec::from_iter(self.expand_frontier().err())
    }

    fn start_level(&mut self) -> bool {
        let ends = self.files.lengths();
        let has_more = ends != self.cursors;
        self.level_ends.extend(has_more.then_some(ends));
        has_more
    }

    fn free_memory(&mut self) -> bool {
        false
    }

    /// Files grow as they are written.
    fn grow(&mut self) -> Result<()> {
        Ok(())
    }

    /// Copies every record to a new generation of files. Hashes change, so records change files.
    /// They are copied in stages that end at the levels and the cursors, which moves those along.
    fn repack(&mut self, wider: Arc<dyn Engine>) -> Result<()> {
        self.files.settle(self.task.limits)?;
        let width = wider.width();
        let files = Files::open(&self.folder, self.files.generation() + 1, width, &[0; PARTS])?;
        let convert = wider.packing().converter(self.engine.packing());
        let mut copied = vec![0; PARTS];
        let mut copy_until = |until: &Positions| {
            self.scan(&copied, until, &|records| {
                let mut words = vec![0; records.reached_by.len() * width];
                convert(&records.words, &mut words);
                let mut outbox = Outbox::new();
                for (marking, &binding) in words.chunks_exact(width).zip(&records.reached_by) {
                    outbox.push(&files, Kind::Found, hash(marking), marking, binding)?;
                }
                outbox.flush(&files)
            })?;
            copied.clone_from(until);
            Ok(files.lengths())
        };
        // The cursors lie within the last level.
        let (earlier, last) = self.level_ends.split_at(self.level_ends.len().saturating_sub(1));
        let mut level_ends = earlier.iter().map(&mut copy_until).collect::<Result<Vec<_>>>()?;
        let cursors = copy_until(&self.cursors)?;
        level_ends.extend(last.first().map(&mut copy_until).transpose()?);
        copy_until(&self.files.lengths())?;
        drop(convert);
        self.engine = wider;
        self.files = files;
        self.cursors = cursors;
        self.level_ends = level_ends;
        self.filter.clear();
        self.filter_is_filled = false;
        self.checkpoint()
    }

    fn levels(&self) -> usize {
        self.level_ends.len()
    }

    fn scan_level(&self, level: usize, visit: &RunVisitor<'_>) -> Result<()> {
        let from = level.checked_sub(1).map_or(&[0; PARTS][..], |before| &self.level_ends[before]);
        self.scan(from, &self.level_ends[level], &|records| visit(&records.words))
    }

    /// Finding a parent would take a pass over the files.
    fn way_to_deadlock(&self) -> Result<Option<Way>> {
        Ok(None)
    }

    fn finish(self: Box<Self>, ending: Ending) -> Result<StateSpace> {
        let bounds = (ending == Ending::Complete).then(|| self.bounds());
        let no_markings = (TreeStore::new(self.engine.width(), 1)?, Vec::new());
        let markings = self.markings();
        let mut space = StateSpace::new(self.engine, no_markings, ending, markings, self.tally);
        match bounds.transpose() {
            Ok(bounds) => space.spilled_bounds = bounds,
            Err(error) => space.ending = Ending::Stopped(error.into_stop()?),
        }
        if !matches!(space.ending, Ending::Stopped(_)) {
            self.folder.save(None)?;
            self.folder.remove_files(None)?;
        }
        Ok(space)
    }
}

impl<'a> DiskWorker<'a> {
    fn new(set: &DiskSet<'a>) -> Self {
        Self {
            expander: BatchExpander::new(&set.engine, set.task.observer),
            records: Records::default(),
            successors: Successors::default(),
            hashes: Vec::new(),
            outbox: Outbox::new(),
            tally: Tally::default(),
            overflow: false,
        }
    }

    /// Expands the markings in `records`. It goes on after an overflow, so that one widening
    /// serves all the cells that overflow in this pass.
    fn expand(&mut self, set: &DiskSet<'_>) -> Result<(), Pause> {
        let Self { expander, records, successors, hashes, outbox, tally, overflow } = self;
        let width = set.engine.width();
        for (markings, reached_by) in
            records.words.chunks(BATCH * width).zip(records.reached_by.chunks(BATCH))
        {
            set.task.limits.check_time()?;
            match expander.expand(markings, Some(reached_by), successors, tally) {
                Err(Pause::Overflow) => {
                    *overflow = true;
                    continue;
                }
                expanded => expanded?,
            }
            let targets = successors.words.chunks_exact(width);
            hashes.clear();
            hashes.extend(targets.clone().map(hash));
            for (at, (target, &binding)) in targets.zip(&successors.bindings).enumerate() {
                set.filter.fetch_ahead(hashes, at);
                let kind = if set.filter.add(hashes[at]) { Kind::Found } else { Kind::Candidate };
                outbox.push(&set.files, kind, hashes[at], target, binding)?;
            }
        }
        Ok(())
    }
}
