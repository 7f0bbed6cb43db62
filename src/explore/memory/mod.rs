//! The visited set in memory.
//!
//! In a round every [`worker`] expands batches and inserts their successors, with no lock, until
//! the [`frontier`] is empty or a worker calls a pause. Between rounds the store grows or is
//! repacked, in parallel too. Ids depend on the schedule, so a recorded graph gets its breadth-first
//! [`numbering`] afterwards.

mod frontier;
mod numbering;
mod origins;
mod shared;
mod worker;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use rayon::prelude::*;

use self::frontier::{Batch, Frontier};
use self::numbering::ArcLog;
pub(super) use self::numbering::Numbered;
pub(super) use self::shared::Arrival;
use self::worker::{Round, Turn, Worker};
use super::visited::{Pause, RunVisitor, VisitedSet, initial_node};
use super::{Ending, Record, StateSpace, Task, Way};
use crate::engine::{Engine, Tally};
use crate::error::Result;
use crate::limits::Stop;
use crate::store::{Id, TreeStore, Unfolded};

pub(super) struct MemorySet<'a> {
    engine: Arc<dyn Engine>,
    store: TreeStore,
    workers: Vec<Worker<'a>>,
    task: Task<'a>,
    /// The batches of each level, if the task keeps them.
    levels: Vec<Vec<Range<Id>>>,
    /// False after a limit has cut a repacking short, which leaves no markings to read.
    store_is_whole: bool,
    /// False if another process counts the initial marking.
    owns_initial: bool,
}

impl<'a> MemorySet<'a> {
    pub fn new(engine: Arc<dyn Engine>, task: Task<'a>) -> Result<Self> {
        let (engine, initial) = initial_node(engine)?;
        let mut workers: Vec<_> =
            (0..rayon::current_num_threads()).map(|_| Worker::new()).collect();
        let store = TreeStore::new(engine.width(), workers.len())?;
        let levels = vec![vec![workers[0].seed(&store, &initial)]];
        Ok(Self { engine, store, workers, task, levels, store_is_whole: true, owns_initial: true })
    }

    fn runs(&self) -> Vec<Range<Id>> {
        self.store.runs(self.workers.iter().map(|worker| &worker.cursor))
    }

    fn own_runs(&self) -> Vec<Range<Id>> {
        let mut runs = self.runs();
        runs[0].start += Id::from(!self.owns_initial);
        runs.retain(|run| !run.is_empty());
        runs
    }

    fn work(&mut self, turn: Option<Turn<'_>>) -> Vec<Pause> {
        let round = Round {
            engine: &self.engine,
            store: &self.store,
            frontier: Frontier::new(self.workers.iter().map(|worker| &worker.queue)),
            task: self.task,
            turn,
            by_levels: self.task.goes_by_levels(&*self.engine),
            found: AtomicU64::new(self.markings()),
            turn_at: self.task.rival.and_then(|rival| rival.turn_at()),
        };
        // A level of one batch is not worth waking the other threads for.
        if round.by_levels
            && self.workers.iter().map(|worker| worker.queue.len()).sum::<usize>() < 2
        {
            return Vec::from_iter(self.workers[0].run(0, &round));
        }
        let workers = self.workers.par_iter_mut().enumerate().with_max_len(1);
        workers.filter_map(|(index, worker)| worker.run(index, &round)).collect()
    }

    /// The graph of a complete search, if it was asked for and fits.
    fn graph(&mut self, has_dead_markings: bool) -> Result<Option<Numbered>, Stop> {
        let logs: Vec<_> = self.workers.drain(..).map(|worker| worker.log).collect();
        let number = match self.task.record {
            Record::Size => return Ok(None),
            Record::Shape if !has_dead_markings => numbering::as_found,
            Record::Shape | Record::Graph => numbering::number,
        };
        match number(&logs, self.store.id_bound(), self.task.limits) {
            Err(Stop::Memory) => Ok(None),
            numbered => numbered.map(Some),
        }
    }
}

impl VisitedSet for MemorySet<'_> {
    fn engine(&self) -> &Arc<dyn Engine> {
        &self.engine
    }

    fn markings(&self) -> u64 {
        self.workers.iter().map(|worker| worker.found).sum()
    }

    fn tally(&self) -> Tally {
        let mut tally = Tally::default();
        self.workers.iter().for_each(|worker| tally.merge(&worker.tally));
        tally
    }

    fn round(&mut self) -> Vec<Pause> {
        self.work(None)
    }

    fn start_level(&mut self) -> bool {
        if self.workers.iter().all(|worker| worker.next_level.is_empty()) {
            return false;
        }
        if self.task.keeps_levels {
            let batches = self.workers.iter().flat_map(|worker| &worker.next_level);
            self.levels.push(batches.map(Batch::ids).collect());
        }
        for Worker { queue, next_level, .. } in &mut self.workers {
            next_level.drain(..).for_each(|batch| queue.push(batch));
        }
        true
    }

    /// Drops the arcs.
    fn free_memory(&mut self) -> bool {
        let has_arcs = self.task.record.keeps_arcs();
        if has_arcs {
            self.task.record = Record::Size;
            self.workers.iter_mut().for_each(|worker| worker.log = ArcLog::default());
        }
        has_arcs
    }

    fn grow(&mut self) -> Result<()> {
        let (runs, limits) = (self.runs(), self.task.limits);
        if self.store.would_shrink(&runs, limits)? {
            self.store_is_whole = false;
            let copy = |from: &[_], to: &mut [_]| to.copy_from_slice(from);
            self.store.repack((self.engine.width(), true), &runs, copy, limits)?;
            self.store_is_whole = true;
            limits.meter.trees.set(1);
        }
        if self.task.record.keeps_arcs() && !self.store.has_room_to_grow(self.task.limits) {
            self.free_memory();
        }
        Ok(self.store.grow(&runs, limits)?)
    }

    fn repack(&mut self, wider: Arc<dyn Engine>) -> Result<()> {
        let limits = self.task.limits;
        let more = self.store.cost_of_widening(wider.width(), self.markings());
        if limits.reserve(more) == Err(Stop::Memory) {
            self.free_memory();
            limits.reserve(more)?;
        }
        let runs = self.runs();
        self.store_is_whole = false;
        let convert = wider.packing().converter(self.engine.packing());
        self.store.repack((wider.width(), !self.store.is_flat()), &runs, convert, limits)?;
        self.store_is_whole = true;
        limits.meter.trees.set(u64::from(!self.store.is_flat()));
        self.engine = wider;
        self.workers.iter_mut().for_each(|worker| (worker.expander, worker.outbox) = (None, None));
        Ok(())
    }

    fn levels(&self) -> usize {
        if self.store_is_whole { self.levels.len() } else { 0 }
    }

    fn scan_level(&self, level: usize, visit: &RunVisitor<'_>) -> Result<()> {
        let (store, limits) = (&self.store, self.task.limits);
        self.levels[level].par_iter().try_for_each_init(Unfolded::default, |batch, ids| {
            limits.check_time()?;
            store.read(ids.clone(), batch);
            visit(batch.markings())
        })
    }

    fn way_to_deadlock(&self) -> Result<Option<Way>> {
        let logs: Vec<_> = self.workers.iter().map(|worker| &worker.origins).collect();
        origins::way_to_deadlock(&self.engine, &self.store, &logs)
    }

    fn finish(mut self: Box<Self>, ending: Ending) -> Result<StateSpace> {
        let runs = if self.store_is_whole { self.own_runs() } else { Vec::new() };
        let markings = self.markings();
        let tally = self.tally();
        let graph = match ending {
            Ending::Complete => self.graph(tally.dead_markings > 0),
            _ => Ok(None),
        };
        let mut space = StateSpace::new(self.engine, (self.store, runs), ending, markings, tally);
        match graph {
            Ok(graph) => graph.into_iter().for_each(|graph| space.set_graph(graph)),
            Err(stop) => space.ending = Ending::Stopped(stop),
        }
        Ok(space)
    }
}
