//! A search whose markings are on disk.
//!
//! Markings are appended to [`files`] by their hash, and a cursor in each file is the frontier. A
//! Bloom [`filter`] in memory proves most new markings new, and those go straight to their file.
//! The others are set aside, and [settled](files::Files::settle) in one sequential pass when the
//! frontier runs dry or a [`checkpoint`] is due. The filter never decides that a marking is old, so
//! the search is exact; as it fills up, this becomes plain delayed duplicate detection.

mod checkpoint;
mod doubts;
mod files;
mod filter;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use self::checkpoint::{Folder, Progress};
use self::files::{Files, Kind, Outbox, PARTS, Records};
use self::filter::Filter;
use super::search::{self, initial_node};
use super::{Ending, Record, StateSpace};
use crate::engine::{BindingId, Engine, Expander, Fault, Successors, Tally};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::{Limits, Spill, Stop};
use crate::net::TokenBounds;
use crate::store::hash;

/// The words of a file that are read at once, and the markings of them that are expanded at once.
const READ_WORDS: usize = 1 << 15;
const BATCH: usize = 256;

/// A round takes at most this many reads from each file, so that checkpoints are not far apart.
const READS_PER_ROUND: u64 = 2;

/// The search runs at least this long between checkpoints, and this many times as long as one takes.
const CHECKPOINT_TIME: Duration = Duration::from_secs(2);
const CHECKPOINT_SPACING: u32 = 6;

/// Tries memory first, since that is faster and can keep the arcs.
pub(super) fn explore(
    engine: Arc<dyn Engine>,
    record: Record,
    spill: &Spill,
    limits: &Limits,
) -> Result<StateSpace> {
    if engine.unreduced().is_some() {
        return Err(Error::input("a search on disk cannot be combined with a reduction"));
    }
    let (folder, progress) = Folder::open(spill, &*engine)?;
    if progress.is_none() {
        let space = search::Search::new(Arc::clone(&engine), record, None, limits)?.run()?;
        if space.ending != Ending::Stopped(Stop::Memory) {
            return Ok(space);
        }
    }
    let filter_bytes = limits.spare() / 2;
    let mut search = Search::start(engine, folder, progress, filter_bytes, limits)?;
    let ending = match search.run() {
        Ok(()) => Ending::Complete,
        Err(error) if error.kind() == ErrorKind::Stopped(Stop::Disk) => return Err(error),
        Err(error) => Ending::Stopped(error.into_stop()?),
    };
    search.finish(ending)
}

struct Search<'a> {
    engine: Arc<dyn Engine>,
    folder: Folder,
    files: Files,
    filter: Filter,
    /// The records of each file that have been expanded, and what they add up to.
    cursors: Vec<u64>,
    tally: Tally,
    limits: &'a Limits,
}

/// One thread's scratch space for a round.
struct Hand {
    expander: Box<dyn Expander>,
    records: Records,
    successors: Successors,
    hashes: Vec<u64>,
    outbox: Outbox,
    tally: Tally,
    overflow: bool,
}

impl<'a> Search<'a> {
    fn start(
        engine: Arc<dyn Engine>,
        folder: Folder,
        progress: Option<Progress>,
        filter_bytes: u64,
        limits: &'a Limits,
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
        let filter = Filter::new(filter_bytes)?;
        Ok(Self { engine, folder, files, filter, cursors, tally, limits })
    }

    fn run(&mut self) -> Result<()> {
        self.fill_filter()?;
        let mut due = Instant::now() + CHECKPOINT_TIME;
        loop {
            let reads = self.reads(|part, length| {
                self.cursors[part]
                    ..length.min(self.cursors[part] + READS_PER_ROUND * self.read_records())
            });
            let dry = reads.is_empty();
            if dry && self.files.total(Kind::Doubtful) == 0 {
                return Ok(());
            }
            if !dry && !self.round(&reads)? {
                self.widen()?;
            }
            self.report()?;
            let save = Instant::now() >= due;
            if dry || save {
                let started = Instant::now();
                self.files.settle(self.limits)?;
                if save {
                    self.checkpoint()?;
                    due = Instant::now()
                        + CHECKPOINT_TIME.max(started.elapsed() * CHECKPOINT_SPACING);
                }
            }
        }
    }

    fn report(&self) -> Result<(), Stop> {
        let (found, meter) = (self.files.total(Kind::Found), &self.limits.meter);
        meter.found.set(found);
        meter.expanded.set(self.cursors.iter().sum());
        if self.limits.max_markings.is_some_and(|most| found > most) {
            Err(Stop::MaxMarkings)
        } else {
            self.limits.check()
        }
    }

    fn read_records(&self) -> u64 {
        READ_WORDS.div_ceil(self.engine.width()) as u64
    }

    /// Cuts into reads the records that `wanted` picks, given each file's number and length.
    fn reads(&self, wanted: impl Fn(usize, u64) -> Range<u64>) -> Vec<(usize, Range<u64>)> {
        let step = self.read_records();
        let reads = |part| {
            let Range { start, end } = wanted(part, self.files.length(Kind::Found, part));
            (start..end).step_by(step as usize).map(move |from| (part, from..end.min(from + step)))
        };
        (0..PARTS).flat_map(reads).collect()
    }

    /// Maps every read of the markings found, in parallel.
    fn scan<T: Send>(
        &self,
        map: impl Fn(&Records) -> Result<T> + Send + Sync,
    ) -> impl ParallelIterator<Item = Result<T>> {
        let (files, limits) = (&self.files, self.limits);
        let reads = self.reads(|_, length| 0..length).into_par_iter();
        reads.map_init(Records::default, move |records, (part, range)| {
            limits.check_time()?;
            files.read(Kind::Found, part, range, records)?;
            map(records)
        })
    }

    fn fill_filter(&self) -> Result<()> {
        self.scan(|records| {
            let hashes: Vec<_> =
                records.words.chunks_exact(self.engine.width()).map(hash).collect();
            for (at, &hash) in hashes.iter().enumerate() {
                self.filter.fetch_ahead(&hashes, at);
                self.filter.add(hash);
            }
            Ok(())
        })
        .collect()
    }

    /// False if a cell overflowed. The round is then done again, which only adds doubtful records.
    fn round(&mut self, reads: &[(usize, Range<u64>)]) -> Result<bool> {
        let threads = rayon::current_num_threads().min(reads.len());
        let hands = (0..threads).into_par_iter().map(|thread| {
            let mut hand = Hand::new(&*self.engine);
            for (part, range) in reads.iter().skip(thread).step_by(threads) {
                self.files.read(Kind::Found, *part, range.clone(), &mut hand.records)?;
                hand.expand(self)?;
            }
            hand.outbox.flush(&self.files)?;
            Ok((hand.tally, hand.overflow))
        });
        let outcomes = hands.collect::<Result<Vec<_>>>()?;
        if outcomes.iter().any(|&(_, overflow)| overflow) {
            return Ok(false);
        }
        outcomes.iter().for_each(|(tally, _)| self.tally.merge(tally));
        reads.iter().for_each(|(part, range)| self.cursors[*part] = range.end);
        Ok(true)
    }

    /// Copies every record to a new generation of files. Hashes change, so records change files:
    /// the expanded ones are copied first, which gives the new cursors.
    fn widen(&mut self) -> Result<()> {
        self.files.settle(self.limits)?;
        let wider = self.engine.widened()?;
        let files =
            Files::open(&self.folder, self.files.generation() + 1, wider.width(), &[0; PARTS])?;
        let convert = wider.packing().converter(self.engine.packing());
        let copy = |reads: Vec<(usize, Range<u64>)>| {
            reads.into_par_iter().try_for_each(|(part, range)| {
                self.limits.check_time()?;
                let (mut records, mut outbox) = (Records::default(), Outbox::new());
                self.files.read(Kind::Found, part, range, &mut records)?;
                let mut words = vec![0; records.reached_by.len() * wider.width()];
                convert(&records.words, &mut words);
                for (marking, &binding) in
                    words.chunks_exact(wider.width()).zip(&records.reached_by)
                {
                    outbox.push(&files, Kind::Found, hash(marking), marking, binding)?;
                }
                outbox.flush(&files)
            })
        };
        copy(self.reads(|part, _| 0..self.cursors[part]))?;
        let cursors = files.lengths();
        copy(self.reads(|part, length| self.cursors[part]..length))?;
        drop(convert);
        (self.engine, self.files, self.cursors) = (wider, files, cursors);
        self.checkpoint()?;
        self.filter.clear();
        self.fill_filter()
    }

    /// Call it only when nothing is doubtful.
    fn checkpoint(&self) -> Result<()> {
        let generation = self.files.generation();
        if let Some(packing) = self.engine.packing().field_widths() {
            self.files.sync()?;
            let (lengths, cursors, tally) =
                (self.files.lengths(), self.cursors.clone(), self.tally.clone());
            self.folder.save(Some(Progress { packing, generation, lengths, cursors, tally }))?;
        }
        self.folder.remove_files(Some(generation))
    }

    fn finish(self, ending: Ending) -> Result<StateSpace> {
        let (mut bounds, mut markings) = (None, self.files.total(Kind::Found));
        if ending == Ending::Complete {
            let each =
                self.scan(|records| Ok(self.engine.bounds(&[&records.words], self.limits)?));
            bounds = each.try_reduce_with(|a, b| Ok(TokenBounds::merged(a, b))).transpose()?;
            self.folder.save(None)?;
            self.folder.remove_files(None)?;
        } else {
            markings = markings.min(self.limits.max_markings.unwrap_or(u64::MAX));
        }
        StateSpace::spilled(self.engine, ending, markings, self.tally, bounds)
    }
}

impl Hand {
    fn new(engine: &dyn Engine) -> Self {
        Self {
            expander: engine.expander(),
            records: Records::default(),
            successors: Successors::default(),
            hashes: Vec::new(),
            outbox: Outbox::new(),
            tally: Tally::default(),
            overflow: false,
        }
    }

    fn expand(&mut self, search: &Search<'_>) -> Result<()> {
        let Self { expander, records, successors, hashes, outbox, tally, overflow } = self;
        let width = search.engine.width();
        for (markings, reached_by) in
            records.words.chunks(BATCH * width).zip(records.reached_by.chunks(BATCH))
        {
            search.limits.check_time()?;
            match expander.reach(markings, Some(reached_by), successors, tally) {
                Ok(()) => {}
                Err(Fault::Model(error)) => return Err(error),
                Err(Fault::Overflow) => {
                    *overflow = true;
                    continue;
                }
            }
            let targets = successors.words.chunks_exact(width);
            hashes.clear();
            hashes.extend(targets.clone().map(hash));
            for (at, (target, &binding)) in targets.zip(&successors.bindings).enumerate() {
                search.filter.fetch_ahead(hashes, at);
                let kind = if search.filter.add(hashes[at]) { Kind::Found } else { Kind::Doubtful };
                outbox.push(&search.files, kind, hashes[at], target, binding)?;
            }
        }
        Ok(())
    }
}
