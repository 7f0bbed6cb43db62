//! Runs the rounds of a search on any visited set, and does what each pause asks for.

use std::ops::ControlFlow;
use std::time::Instant;

use super::pump::PumpFinder;
use super::visited::{Pause, VisitedSet};
use super::{Ending, StateSpace, Task, Way};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::system::processor_time;
use crate::limits::{Stop, stoppable};
use crate::meter::Gauge;

/// The steps that the [`PumpFinder`] may take: some to start with, one for every so many arcs of
/// the search, and a last share before a limit or a fault is reported.
const FIRST_PUMP_STEPS: u64 = 100_000;
const ARCS_PER_PUMP_STEP: u64 = 64;
const LAST_PUMP_STEPS: u64 = 50_000_000;

/// Under a reduction, a fault is looked for among this many more real markings than were found.
const MARKINGS_PAST_FAULT: u64 = 200_000;

pub(super) struct Driver<'a> {
    pub visited: Box<dyn VisitedSet + 'a>,
    task: Task<'a>,
    /// The distance of the frontier from the initial marking, in a search by levels.
    level: u64,
    /// Present while the net might be proved unbounded.
    pump_finder: Option<PumpFinder>,
    widenings: u64,
    way_to_deadlock: Option<Way>,
}

/// What the pauses of one round ask for.
#[derive(Default)]
struct Requests {
    grow: bool,
    widen: bool,
    end: bool,
}

fn timed<T>(gauge: &Gauge, work: impl FnOnce() -> T) -> T {
    let started = Instant::now();
    let outcome = work();
    gauge.add(started.elapsed().as_nanos() as u64);
    outcome
}

impl<'a> Driver<'a> {
    pub fn new(visited: Box<dyn VisitedSet + 'a>, task: Task<'a>) -> Self {
        let engine = visited.engine();
        let wants_whole_graph = task.depth.is_none() && !task.keeps_levels;
        let pump_finder = (wants_whole_graph && engine.pumping_proves_infinity())
            .then(|| PumpFinder::new(engine));
        Self { visited, task, level: 0, pump_finder, widenings: 0, way_to_deadlock: None }
    }

    /// Runs the search, and gives what it found.
    pub fn explore(mut self) -> Result<StateSpace> {
        let (ending, disk_failure) = match self.run() {
            // The observer or the rival has cancelled the rest of the search.
            Ok(None) => (Ending::Stopped(Stop::Signal), None),
            Ok(Some(ending)) => (ending, None),
            Err(error) => (Ending::Stopped(error.clone().into_stop()?), Some(error)),
        };
        let mut space = self.visited.finish(ending)?;
        space.disk_failure = disk_failure;
        space.way_to_deadlock = self.way_to_deadlock;
        match (&space.ending, self.pump_finder) {
            // How far the threads had come depends on the schedule. The pump finder does not.
            (Ending::Unbounded(_), Some(finder)) => finder.report(&mut space, self.task),
            (Ending::Stopped(_), _) => {
                let most = self.task.limits.max_markings.unwrap_or(u64::MAX);
                space.markings = space.markings.min(most);
            }
            _ => {}
        }
        Ok(space)
    }

    /// `None` if the observer or the rival ended the search. The only limit that is an error is a full disk,
    /// whose message says what to do.
    pub fn run(&mut self) -> Result<Option<Ending>> {
        let meter = &self.task.limits.meter;
        [&meter.found, &meter.expanded, &meter.probes, &meter.trees]
            .into_iter()
            .for_each(|gauge| gauge.set(0));
        let search = || {
            self.rounds().or_else(|error| match error.kind() {
                ErrorKind::Stopped(stop) if stop != Stop::Disk => self.at_limit(stop).map(Some),
                _ => Err(error),
            })
        };
        let before = processor_time();
        let ending = timed(&meter.search_nanos, search);
        meter.search_cpu_nanos.add((processor_time() - before).as_nanos() as u64);
        // Notes the peak of a search too short for the monitor to have seen.
        self.task.limits.spare();
        meter.width.set(self.visited.engine().width() as u64);
        ending
    }

    fn rounds(&mut self) -> Result<Option<Ending>> {
        self.end_level()?;
        while self.task.depth != Some(self.level) {
            let pauses = self.visited.round();
            // Now, because a limit that interrupts the repacking below leaves no markings.
            if self.task.traces_deadlock() && self.way_to_deadlock.is_none() {
                self.way_to_deadlock = self.visited.way_to_deadlock()?;
            }
            if pauses.is_empty() {
                self.end_level()?;
                if !self.visited.start_level() {
                    break;
                }
                self.level += 1;
                let found = self.visited.markings();
                if self.task.observer.is_some_and(|it| it.start_level(found).is_break()) {
                    return Ok(None);
                }
                continue;
            }
            let requests = match self.requests(pauses) {
                Err(error) if error.kind() == ErrorKind::Input => {
                    return self.at_fault(error).map(Some);
                }
                requests => requests?,
            };
            if requests.end {
                return Ok(None);
            }
            self.widenings += u64::from(requests.widen);
            if let Some(unbounded) = self.find_pump(0)? {
                return Ok(Some(unbounded));
            }
            if self.give_turns().is_break() {
                return Ok(None);
            }
            timed(&self.task.limits.meter.rebuild_nanos, || self.rebuild(&requests))?;
        }
        Ok(Some(Ending::Complete))
    }

    fn give_turns(&self) -> ControlFlow<()> {
        while let Some(rival) = self.task.rival
            && rival.turn_at().is_some_and(|markings| self.visited.markings() > markings)
        {
            rival.take_turn()?;
        }
        ControlFlow::Continue(())
    }

    fn end_level(&self) -> Result<()> {
        self.visited.engine().equivalence().map_or(Ok(()), |equivalence| equivalence.end_level())
    }

    /// Sums up the pauses of a round. A fault, or a limit that cannot be evaded, is the error.
    fn requests(&mut self, pauses: Vec<Pause>) -> Result<Requests> {
        let mut requests = Requests::default();
        let mut stopped = None;
        for pause in pauses {
            match pause {
                Pause::Full => requests.grow = true,
                Pause::Overflow => requests.widen = true,
                Pause::Observed => requests.end = true,
                Pause::Turn => {}
                // Any other limit counts for more than memory, which may yet be freed.
                Pause::Stopped(stop) => {
                    stopped = stopped.filter(|&other| other != Stop::Memory).or(Some(stop));
                }
                Pause::Failed(error) => return Err(error),
            }
        }
        match stopped {
            Some(Stop::Memory) if self.visited.free_memory() => Ok(requests),
            Some(stop) if !requests.end => Err(stop.into()),
            _ => Ok(requests),
        }
    }

    fn rebuild(&mut self, requests: &Requests) -> Result<()> {
        let meter = &self.task.limits.meter;
        if requests.widen {
            meter.widenings.add(1);
            let wider = timed(&meter.serial_nanos, || self.visited.engine().widened())?;
            self.visited.repack(wider)?;
        }
        if requests.grow {
            meter.growths.add(1);
            self.visited.grow()?;
        }
        Ok(())
    }

    /// Lets the pump finder catch up with the search, and take `extra` steps more. Overflows hint
    /// at an unbounded net, so each of the first few raises its share.
    fn find_pump(&mut self, extra: u64) -> Result<Option<Ending>> {
        let Some(finder) = &mut self.pump_finder else { return Ok(None) };
        let share = FIRST_PUMP_STEPS + self.visited.tally().arcs / ARCS_PER_PUMP_STEP;
        let allowance = share * (1 + self.widenings.min(15)) + extra;
        let limits = self.task.limits;
        let find = || stoppable(|| finder.find_pump(allowance, limits));
        // A finder that a limit has interrupted cannot go on.
        let witness =
            timed(&limits.meter.serial_nanos, find).inspect_err(|_| self.pump_finder = None)??;
        Ok(witness.map(Ending::Unbounded))
    }

    /// Threads meet a model's faults in any order, and before or after a pump is found. So
    /// whichever of these comes first breadth-first is found again, sequentially.
    fn at_fault(&mut self, fault: Error) -> Result<Ending> {
        if let Some(unbounded) = self.find_pump(LAST_PUMP_STEPS)? {
            return Ok(unbounded);
        }
        // Under a reduction the real net may be infinite, and the fault may be the reduction's own.
        let engine = self.visited.engine();
        let most = match engine.as_reduced() {
            Some(_) => self.visited.markings() + MARKINGS_PAST_FAULT,
            None => u64::MAX,
        };
        let finder = self.pump_finder.take().unwrap_or_else(|| PumpFinder::new(engine));
        Err(finder.first_fault(most, self.task.limits).unwrap_or(fault))
    }

    /// A limit on size is most often met by an unbounded net, so a pump is sought once more.
    fn at_limit(&mut self, stop: Stop) -> Result<Ending> {
        let steps = match stop {
            Stop::Memory => LAST_PUMP_STEPS,
            // The user has asked for a short run.
            Stop::MaxMarkings => LAST_PUMP_STEPS / 8,
            _ => return Ok(Ending::Stopped(stop)),
        };
        match self.find_pump(steps) {
            Err(error) if !matches!(error.kind(), ErrorKind::Stopped(_)) => Err(error),
            ending => Ok(ending.ok().flatten().unwrap_or(Ending::Stopped(stop))),
        }
    }
}
