//! One thread's part in a round: take a batch, expand it, insert its successors, queue the new.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use crossbeam::deque;

use super::frontier::{Batch, Frontier};
use super::numbering::ArcLog;
use super::origins::{Origin, OriginLog};
use crate::engine::{BindingId, Engine, Successors, Tally, Word};
use crate::explore::Task;
use crate::explore::cluster::Outbox;
use crate::explore::expansion::BatchExpander;
use crate::explore::visited::Pause;
use crate::limits::{Limits, Stop};
use crate::store::{BLOCK, Cursor, Folding, Id, Targets, TreeStore, Unfolded, Unstored};

/// Batches are sized to take about this long: enough to hide the cost of a queue, and so little
/// that a few markings of a slow engine are still shared out.
const BATCH_TIME: Duration = Duration::from_micros(200);
const MAX_BATCH: usize = 512;

/// A long queue is kept in batches of up to this size, however slow they are, since each costs memory.
const QUEUED_BATCH: usize = 128;

const SPARE_LISTS: usize = 64;

const POLL_TIME: Duration = Duration::from_millis(4);

/// What the workers of one round share. `'t` is the life of the task.
pub(super) struct Round<'a, 't> {
    pub engine: &'a Arc<dyn Engine>,
    pub store: &'a TreeStore,
    pub frontier: Frontier,
    pub task: Task<'t>,
    /// Whether new markings wait for the next level.
    pub by_levels: bool,
    /// The markings found by all workers. It is kept up to date only if there is a limit on
    /// markings or a `turn_at`.
    pub found: AtomicU64,
    /// The rival's turn comes after so many markings.
    pub turn_at: Option<u64>,
    /// Present if other processes share the search.
    pub turn: Option<Turn<'a>>,
}

/// A round that ends at a time, or when a worker has posted so many words.
#[derive(Clone, Copy)]
pub(super) struct Turn<'a> {
    pub until: Instant,
    pub most_words: usize,
    pub outbox: &'a (dyn Fn() -> Outbox + Sync),
}

/// What has happened since the worker last told the meter.
#[derive(Default)]
struct Unreported {
    found: u64,
    expanded: u64,
    probes: u64,
    steals: u64,
    idle: Duration,
}

/// Aligned so that no two workers write to one pair of cache lines.
#[repr(align(128))]
pub(super) struct Worker<'t> {
    pub cursor: Cursor,
    pub queue: deque::Worker<Batch>,
    pub next_level: Vec<Batch>,
    pub expander: Option<BatchExpander<'t>>,
    pub outbox: Option<Outbox>,
    pub tally: Tally,
    pub found: u64,
    pub log: ArcLog,
    /// Kept only if the task traces a deadlock.
    pub origins: OriginLog,
    /// Collects new markings until there are `batch_size`.
    open: Batch,
    batch_size: usize,
    /// What is left of a batch that was too large to expand at once.
    rest: Option<Batch>,
    /// Emptied lists, so that a batch seldom needs the allocator.
    spare: Vec<Vec<BindingId>>,
    markings: Unfolded,
    folding: Folding,
    successors: Successors,
    taken: Vec<u32>,
    unreported: Unreported,
    polled: Instant,
}

impl<'t> Worker<'t> {
    pub fn new() -> Self {
        Self {
            cursor: Cursor::default(),
            queue: deque::Worker::new_fifo(),
            next_level: Vec::new(),
            expander: None,
            outbox: None,
            tally: Tally::default(),
            found: 0,
            log: ArcLog::default(),
            origins: OriginLog::default(),
            open: Batch::default(),
            batch_size: 1,
            rest: None,
            spare: Vec::new(),
            markings: Unfolded::default(),
            folding: Folding::default(),
            successors: Successors::default(),
            taken: Vec::new(),
            unreported: Unreported::default(),
            polled: Instant::now(),
        }
    }

    /// Makes the initial marking this worker's first batch, and returns the ids of that.
    pub fn seed(&mut self, store: &TreeStore, initial: &[Word]) -> Range<Id> {
        let initial = Targets::Unrelated(initial);
        store.insert(&mut self.cursor, &mut self.folding, initial).expect("a new store has room");
        let batch = Batch { first: self.cursor.ids[0], reached_by: vec![BindingId::NONE] };
        let ids = batch.ids();
        self.queue.push(batch);
        self.found = 1;
        self.unreported.found = 1;
        ids
    }

    pub fn run(&mut self, index: usize, round: &Round<'_, 't>) -> Option<Pause> {
        let pause = round.frontier.take_part(|| self.work(index, round)).err();
        self.rest.take().into_iter().for_each(|rest| self.queue.push(rest));
        self.close(round.by_levels);
        self.report(round.task.limits);
        pause
    }

    fn work(&mut self, index: usize, round: &Round<'_, 't>) -> Result<(), Pause> {
        let mut now = Instant::now();
        while !round.frontier.is_paused() {
            let Some(mut batch) = self.take(index, round, &mut now) else { break };
            if batch.len() > 2 * self.batch_size {
                let reached_by = batch.reached_by.split_off(self.batch_size);
                self.rest = Some(Batch { first: batch.ids().end, reached_by });
            }
            let found = self.found;
            let expanded = self.expand(&batch, round);
            let size = batch.len();
            let started = std::mem::replace(&mut now, Instant::now());
            if expanded.is_ok() {
                batch.reached_by.clear();
                self.spare.truncate(SPARE_LISTS);
                self.spare.push(batch.reached_by);
            } else {
                self.queue.push(batch);
            }
            self.resize_batches(size, now - started);
            self.poll(self.found - found, now, round)?;
            expanded?;
            if round.turn_at.is_some_and(|most| round.found.load(Ordering::Relaxed) > most) {
                return Err(Pause::Turn);
            }
            if let Some((turn, outbox)) = round.turn.zip(self.outbox.as_ref())
                && (now >= turn.until || outbox.words >= turn.most_words)
            {
                return Err(Pause::Turn);
            }
        }
        Ok(())
    }

    fn take(&mut self, index: usize, round: &Round<'_, 't>, now: &mut Instant) -> Option<Batch> {
        if let Some(batch) = self.rest.take().or_else(|| self.queue.pop()) {
            return Some(batch);
        }
        // A long thin graph stays here, on one thread, and touches nothing shared.
        if !round.by_levels && self.open.len() > 0 {
            return Some(self.take_open());
        }
        let stolen = round.frontier.steal(index, &self.queue);
        self.unreported.steals += u64::from(stolen.is_some());
        self.unreported.idle += now.elapsed();
        *now = Instant::now();
        stolen
    }

    /// After a pause the batch is expanded again. That finds nothing twice, so only the tally has
    /// to be put back.
    fn expand(&mut self, batch: &Batch, round: &Round<'_, 't>) -> Result<(), Pause> {
        let Tally { arcs: arcs_before, dead_markings: dead_before, .. } = self.tally;
        // A tree takes the steps itself, unless the targets are needed to tell their owners.
        let steps = round.engine.steps().filter(|_| !round.store.is_flat() && round.turn.is_none());
        let outcome = self.fire(batch, round, steps.is_none()).and_then(|()| {
            if let Some(turn) = round.turn {
                self.unreported.probes += self.successors.bindings.len() as u64;
                self.outbox.get_or_insert_with(turn.outbox).keep_own(&mut self.successors);
            }
            let targets = self.successors.targets(&self.markings, steps, &mut self.taken);
            let inserted = round.store.insert(&mut self.cursor, &mut self.folding, targets);
            self.queue_fresh(round.task.traces_deadlock().then_some(batch), round.by_levels);
            match inserted {
                Ok(()) => Ok(()),
                Err(Unstored::Full) => Err(Pause::Full),
                // Firing tells the engine which field it was.
                Err(Unstored::Overflow) => self.fire(batch, round, true).and(Err(Pause::Overflow)),
            }
        });
        if outcome.is_err() {
            self.tally.arcs = arcs_before;
            self.tally.dead_markings = dead_before;
            return outcome;
        }
        if round.task.traces_deadlock() && self.tally.dead_markings > dead_before {
            self.origins.dead_batches.push(batch.ids());
        }
        if round.task.record.keeps_arcs() {
            self.log.push(batch.first, &self.successors.ends, &self.cursor.ids);
        }
        self.unreported.expanded += batch.len() as u64;
        self.unreported.probes += round.turn.map_or(self.successors.bindings.len() as u64, |_| 0);
        Ok(())
    }

    fn fire(
        &mut self,
        batch: &Batch,
        round: &Round<'_, 't>,
        writes_targets: bool,
    ) -> Result<(), Pause> {
        let Self { markings, successors, tally, .. } = self;
        round.store.read(batch.ids(), markings);
        let markings = markings.markings();
        let new = || BatchExpander::new(round.engine, round.task.observer);
        let reached_by = (!round.task.record.keeps_arcs()).then_some(&batch.reached_by[..]);
        let expander = self.expander.get_or_insert_with(new);
        let fired = match writes_targets {
            true => expander.expand(markings, reached_by, successors, tally),
            false => expander.expand_by_steps(markings, reached_by, successors, tally),
        };
        if matches!(fired, Err(Pause::Stopped(_))) {
            self.expander = None;
        }
        fired
    }

    /// Inserts markings from outside, each with the binding that led to it. With `by_levels`, which
    /// tells where, the new ones are queued.
    pub fn receive(
        &mut self,
        store: &TreeStore,
        (words, bindings): (&[Word], &[BindingId]),
        by_levels: Option<bool>,
    ) -> Result<(), Unstored> {
        let inserted = store.insert(&mut self.cursor, &mut self.folding, Targets::Unrelated(words));
        bindings.clone_into(&mut self.successors.bindings);
        match by_levels {
            Some(by_levels) => {
                self.queue_fresh(None, by_levels);
                self.close(by_levels);
            }
            None => self.found += self.cursor.fresh.len() as u64,
        }
        inserted
    }

    /// Adds the markings that the last insert found new to the open batch. Their `sources` are noted.
    fn queue_fresh(&mut self, sources: Option<&Batch>, by_levels: bool) {
        let fresh = std::mem::take(&mut self.cursor.fresh);
        let mut rest = &fresh[..];
        let size =
            self.batch_size.max(QUEUED_BATCH.min((self.queue.len() + self.next_level.len()) / 16));
        while let Some(&position) = rest.first() {
            let id = self.cursor.ids[position as usize];
            // Ids are consecutive within a block.
            let in_block = BLOCK as usize - id as usize % BLOCK as usize;
            if in_block == BLOCK as usize || self.open.len() >= size {
                self.close(by_levels);
            }
            if let Some(sources) = sources {
                self.origins.origins.push(Origin { first: id, sources: sources.ids() });
            }
            self.open.first = id - self.open.len() as Id;
            let taken;
            (taken, rest) = rest.split_at(rest.len().min(in_block).min(size - self.open.len()));
            self.open.reached_by.reserve_exact(size - self.open.len());
            self.open
                .reached_by
                .extend(taken.iter().map(|&at| self.successors.bindings[at as usize]));
        }
        self.found += fresh.len() as u64;
        self.unreported.found += fresh.len() as u64;
        self.cursor.fresh = fresh;
    }

    fn take_open(&mut self) -> Batch {
        let reached_by = self.spare.pop().unwrap_or_default();
        std::mem::replace(&mut self.open, Batch { first: 0, reached_by })
    }

    fn close(&mut self, by_levels: bool) {
        if self.open.len() > 0 {
            let batch = self.take_open();
            if by_levels { self.next_level.push(batch) } else { self.queue.push(batch) }
        }
    }

    /// Goes by the time for one marking, since the queue still holds batches of earlier sizes.
    fn resize_batches(&mut self, size: usize, took: Duration) {
        let ideal = size as f64 * BATCH_TIME.div_duration_f64(took);
        let most = (self.batch_size * 2).min(MAX_BATCH);
        self.batch_size = (ideal as usize).clamp(self.batch_size.div_ceil(2), most);
    }

    fn poll(&mut self, fresh: u64, now: Instant, round: &Round<'_, 't>) -> Result<(), Stop> {
        if let Some(most) = round.task.limits.max_markings.or(round.turn_at.map(|_| u64::MAX))
            && round.found.fetch_add(fresh, Ordering::Relaxed) + fresh > most
        {
            return Err(Stop::MaxMarkings);
        }
        if now - self.polled < POLL_TIME {
            return Ok(());
        }
        self.polled = now;
        self.report(round.task.limits);
        round.task.limits.check()
    }

    fn report(&mut self, limits: &Limits) {
        let meter = &limits.meter;
        let news = std::mem::take(&mut self.unreported);
        meter.found.add(news.found);
        meter.expanded.add(news.expanded);
        meter.probes.add(news.probes);
        meter.steals.add(news.steals);
        meter.idle_nanos.add(news.idle.as_nanos() as u64);
        meter.lost_races.add(std::mem::take(&mut self.cursor.lost_races));
    }
}
