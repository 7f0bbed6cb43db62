//! Runs the rounds of a search, and does what each pause asks for.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Instant;

use rayon::prelude::*;

use super::frontier::Frontier;
use super::numbering::{self, ArcLog};
use super::scout::Scout;
use super::worker::{Pause, Round, Worker};
use super::{Ending, Record, StateSpace};
use crate::engine::{Engine, Fault, Tally, Word};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::{Limits, Stop, stoppable};
use crate::meter::Gauge;
use crate::store::{Id, Store};

/// The scout's steps: some to start with, one for every so many arcs of the search, and a last
/// share before a limit is reported.
const FIRST_SCOUTING: u64 = 100_000;
const ARCS_PER_SCOUT_STEP: u64 = 64;
const LAST_SCOUTING: u64 = 50_000_000;

pub(super) struct Search<'a> {
    engine: Arc<dyn Engine>,
    store: Store,
    workers: Vec<Worker>,
    record: Record,
    /// How many more levels may be expanded.
    depth: Option<u64>,
    /// Present while the net might be proved unbounded.
    scout: Option<Scout>,
    widenings: u64,
    /// A repacking that was cut short leaves no markings to show.
    store_is_whole: bool,
    limits: &'a Limits,
}

fn timed<T>(gauge: &Gauge, work: impl FnOnce() -> T) -> T {
    let started = Instant::now();
    let outcome = work();
    gauge.add(started.elapsed().as_nanos() as u64);
    outcome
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

fn end_level(engine: &dyn Engine) -> Result<()> {
    engine.equivalence().map_or(Ok(()), |equivalence| equivalence.end_level())
}

impl<'a> Search<'a> {
    pub fn new(
        engine: Arc<dyn Engine>,
        record: Record,
        depth: Option<u64>,
        limits: &'a Limits,
    ) -> Result<Self> {
        let (engine, initial) = initial_node(engine)?;
        end_level(&*engine)?;
        let mut workers: Vec<_> =
            (0..rayon::current_num_threads()).map(|_| Worker::new()).collect();
        let store = Store::new(engine.width(), workers.len())?;
        workers[0].seed(&store, &initial);
        let scout =
            (depth.is_none() && engine.pumping_proves_infinity()).then(|| Scout::new(&engine));
        Ok(Self {
            engine,
            store,
            workers,
            record,
            depth,
            scout,
            widenings: 0,
            store_is_whole: true,
            limits,
        })
    }

    pub fn run(mut self) -> Result<StateSpace> {
        let meter = &self.limits.meter;
        [&meter.found, &meter.expanded, &meter.probes].iter().for_each(|gauge| gauge.set(0));
        let search = || self.rounds().or_else(|error| self.last_look(error.into_stop()?));
        let ending = timed(&meter.search_nanos, search)?;
        meter.width.set(self.engine.width() as u64);
        Ok(self.finish(ending))
    }

    fn rounds(&mut self) -> Result<Ending> {
        while self.depth != Some(0) {
            let pauses = self.round();
            if pauses.is_empty() {
                if self.start_level()? {
                    continue;
                }
                break;
            }
            let (full, overflow) = match self.triage(pauses) {
                Err(error) if error.kind() == ErrorKind::Input => return self.first_finding(error),
                triage => triage?,
            };
            self.widenings += u64::from(overflow);
            if let Some(witness) = self.scout(0)? {
                return Ok(witness);
            }
            timed(&self.limits.meter.rebuild_nanos, || self.rebuild(full, overflow))?;
        }
        Ok(Ending::Complete)
    }

    fn round(&mut self) -> Vec<Pause> {
        let round = Round {
            engine: &*self.engine,
            store: &self.store,
            frontier: Frontier::new(self.workers.iter().map(|worker| &worker.queue)),
            record: self.record,
            by_levels: self.depth.is_some() || self.engine.by_levels(),
            limits: self.limits,
            found: AtomicU64::new(self.found()),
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

    /// False if the level that has ended found nothing.
    fn start_level(&mut self) -> Result<bool> {
        end_level(&*self.engine)?;
        self.depth = self.depth.map(|depth| depth - 1);
        for Worker { queue, next_level, .. } in &mut self.workers {
            next_level.drain(..).for_each(|batch| queue.push(batch));
        }
        Ok(self.workers.iter().any(|worker| !worker.queue.is_empty()))
    }

    /// Whether the store is full and whether a cell overflowed, unless the search must end.
    fn triage(&mut self, pauses: Vec<Pause>) -> Result<(bool, bool)> {
        let (mut full, mut overflow, mut stopped) = (false, false, None);
        for pause in pauses {
            match pause {
                Pause::Full => full = true,
                Pause::Overflow => overflow = true,
                Pause::Stopped(stop) => {
                    stopped = stopped.filter(|&s| s != Stop::Memory).or(Some(stop))
                }
                Pause::Failed(error) => return Err(error),
            }
        }
        match stopped {
            Some(Stop::Memory) if self.record.keeps_arcs() => self.drop_arcs(),
            Some(stop) => return Err(stop.into()),
            None => {}
        }
        Ok((full, overflow))
    }

    /// Workers meet a model's faults in any order, and before or after the scout has a witness. So
    /// whichever of these comes first breadth-first is found again.
    fn first_finding(&mut self, fault: Error) -> Result<Ending> {
        if let Some(witness) = self.scout(LAST_SCOUTING)? {
            return Ok(witness);
        }
        // Under a reduction the real net may be infinite, and the fault may be the reduction's own.
        let most = self.engine.unreduced().map_or(u64::MAX, |_| self.found() + 200_000);
        let scout = self.scout.take().unwrap_or_else(|| Scout::new(&self.engine));
        Err(scout.first_fault(most, self.limits).unwrap_or(fault))
    }

    fn drop_arcs(&mut self) {
        self.record = Record::Size;
        self.workers.iter_mut().for_each(|worker| worker.log = ArcLog::default());
    }

    fn rebuild(&mut self, full: bool, overflow: bool) -> Result<()> {
        let (runs, meter) = (self.runs(), &self.limits.meter);
        if overflow {
            meter.widenings.add(1);
            self.widen(&runs)?;
        }
        if full {
            meter.growths.add(1);
            if self.record.keeps_arcs() && !self.store.has_room_to_grow(self.limits) {
                self.drop_arcs();
            }
            self.store.grow(&self.runs(), self.limits)?;
        }
        Ok(())
    }

    fn widen(&mut self, runs: &[Range<Id>]) -> Result<()> {
        let old = Arc::clone(&self.engine);
        let new = timed(&self.limits.meter.serial_nanos, || old.widened())?;
        let more = self.found() * 8 * new.width().saturating_sub(old.width()) as u64;
        if self.limits.reserve(more) == Err(Stop::Memory) {
            self.drop_arcs();
            self.limits.reserve(more)?;
        }
        self.store_is_whole = false;
        self.store.repack(
            new.width(),
            runs,
            new.packing().converter(old.packing()),
            self.limits,
        )?;
        self.store_is_whole = true;
        self.engine = new;
        self.workers.iter_mut().for_each(|worker| worker.expander = None);
        Ok(())
    }

    /// Lets the scout catch up with the search. Overflows hint at an unbounded net, and speed it up.
    fn scout(&mut self, extra: u64) -> Result<Option<Ending>> {
        let Some(scout) = &mut self.scout else { return Ok(None) };
        let arcs: u64 = self.workers.iter().map(|worker| worker.tally.arcs).sum();
        let allowance =
            (FIRST_SCOUTING + arcs / ARCS_PER_SCOUT_STEP) * (1 + self.widenings.min(15));
        let meter = &self.limits.meter;
        let find_pump = || stoppable(|| scout.find_pump(allowance + extra, self.limits));
        let witness =
            timed(&meter.serial_nanos, find_pump).inspect_err(|_| self.scout = None)??;
        Ok(witness.map(Ending::Unbounded))
    }

    /// A limit on size is most often met by an unbounded net, so the scout gets one more chance.
    fn last_look(&mut self, stop: Stop) -> Result<Ending> {
        let steps = match stop {
            Stop::Memory => LAST_SCOUTING,
            // The user has asked for a short run.
            Stop::MaxMarkings => LAST_SCOUTING / 8,
            _ => return Ok(Ending::Stopped(stop)),
        };
        match self.scout(steps) {
            Err(error) if !matches!(error.kind(), ErrorKind::Stopped(_)) => Err(error),
            ending => Ok(ending.ok().flatten().unwrap_or(Ending::Stopped(stop))),
        }
    }

    fn found(&self) -> u64 {
        self.workers.iter().map(|worker| worker.found).sum()
    }

    fn runs(&self) -> Vec<Range<Id>> {
        self.store.runs(self.workers.iter().map(|worker| &worker.cursor))
    }

    fn finish(self, mut ending: Ending) -> StateSpace {
        let runs = if self.store_is_whole { self.runs() } else { Vec::new() };
        let (mut markings, mut tally) = (self.found(), Tally::default());
        self.workers.iter().for_each(|worker| tally.merge(&worker.tally));
        let mut numbered = None;
        match (&ending, self.scout) {
            // How far the workers had come depends on the schedule, and how far the scout had does not.
            (Ending::Unbounded(_), Some(scout)) => (markings, tally) = scout.findings(),
            (Ending::Stopped(_), _) => {
                markings = markings.min(self.limits.max_markings.unwrap_or(u64::MAX))
            }
            (Ending::Complete, _) if self.record.keeps_arcs() => {
                let logs: Vec<_> = self.workers.into_iter().map(|worker| worker.log).collect();
                let graph = if self.record == Record::Shape && tally.dead_markings == 0 {
                    numbering::as_found(&logs, self.store.id_bound(), self.limits)
                } else {
                    numbering::number(&logs, self.store.id_bound(), self.limits)
                };
                match graph {
                    Ok(graph) => numbered = Some(graph),
                    Err(Stop::Memory) => {}
                    Err(stop) => ending = Ending::Stopped(stop),
                }
            }
            _ => {}
        }
        StateSpace::new(self.engine, self.store.freeze(runs), ending, markings, tally, numbered)
    }
}
