//! The visited set over several processes.
//!
//! Each process keeps the markings that it [owns](owners) in memory, and works on them with all its
//! threads for a short turn. Successors that others own go into the [post](post), which is exchanged
//! after the turn. A turn ends early when the post is full, which bounds what is ever under way.
//! With the post each tells its status, so all take the same decisions, and each has its own
//! [driver](super::driver) that does as the others do.

mod checkpoint;
mod owners;
mod passes;
mod post;
mod status;

use std::sync::Arc;
use std::time::{Duration, Instant};

use hashbrown::HashSet;

use self::checkpoint::Checkpoints;
pub(super) use self::checkpoint::has_checkpoint;
use self::owners::Owners;
pub(super) use self::passes::{Courier, ParallelArcs, Pass};
use self::post::Dictionary;
pub(super) use self::post::Outbox;
use self::status::{Findings, Status};
use super::memory::{Arrival, MemorySet};
use super::visited::{Pause, RunVisitor, VisitedSet, initial_node};
use super::{Ending, Record, StateSpace, Task, Way};
use crate::cluster::{Link, Parcel};
use crate::engine::{BindingId, Cell, Engine, Fault, Successors, Tally, Word};
use crate::error::{Error, Result};
use crate::net::PortableMarking;

/// The longest turn. While some process has no work, turns are shorter, so that it soon gets some.
const TURN: Duration = Duration::from_millis(20);
const SHORT_TURN: Duration = Duration::from_millis(2);

/// The most bytes that the threads of a process post in one turn, and their most share of its memory.
const POST_BYTES: u64 = 8 << 20;
const POST_SHARE: u64 = 128;

/// When a whole round has posted no more markings than the first, the graph is thin, and a process
/// runs ahead through at most the second.
const THIN: u64 = 32;
const AHEAD: usize = 1 << 13;

/// The driver first looks for a pump after so many markings, and again each time they have grown
/// eightfold.
const FIRST_LOOK: u64 = 1 << 13;

pub(super) struct ClusterSet<'a> {
    own: MemorySet<'a>,
    link: &'a Link,
    task: Task<'a>,
    owners: Arc<Owners>,
    dictionary: Dictionary,
    /// What all processes together had at the last exchange.
    all: Status,
    /// A pause that this process has still to tell of.
    pending: Vec<Pause>,
    next_look: u64,
    checkpoints: Option<Checkpoints>,
}

impl<'a> ClusterSet<'a> {
    pub fn new(engine: Arc<dyn Engine>, task: Task<'a>, link: &'a Link) -> Result<Self> {
        let task = Task { record: Record::Size, checks: &[], ..task };
        let owners = Arc::new(Owners::choose(
            &engine.unreduced().unwrap_or_else(|| Arc::clone(&engine)),
            link.size(),
        ));
        let spill = task.limits.spill.as_ref().filter(|_| !task.goes_by_levels(&*engine));
        let mut checkpoints = spill.map(|spill| Checkpoints::open(spill, link)).transpose()?;
        let saved = checkpoints.as_mut().map(|it| it.last_of_all(link)).transpose()?.flatten();
        let engine = match saved.as_ref().and_then(|it| it.packing.as_ref()) {
            Some(bits) => engine
                .with_field_widths(bits)
                .ok_or_else(|| Error::input("the checkpoint is damaged"))?,
            None => agreed(initial_node(engine)?.0, link)?,
        };
        let (engine, initial) = initial_node(engine)?;
        let owns_initial = owners.router(&engine).owners(&initial).eq([link.rank()]);
        let mut own = MemorySet::new(engine, task)?;
        own.share(owns_initial, saved.is_none());
        let mut all = Status::default();
        all.markings = 1;
        let (dictionary, pending) = Default::default();
        let mut set = Self {
            own,
            link,
            task,
            owners,
            dictionary,
            all,
            pending,
            next_look: FIRST_LOOK,
            checkpoints,
        };
        saved.into_iter().try_for_each(|saved| set.restore(saved))?;
        Ok(set)
    }

    fn outbox(&self) -> Outbox {
        Outbox::new(self.own.engine(), &self.owners, (self.link.rank(), self.link.size()))
    }

    /// Takes turns until all have nothing left to do, or one of them calls a pause.
    fn turns(&mut self) -> Result<Vec<Pause>> {
        let limits = self.task.limits;
        let most_words =
            POST_BYTES.min(limits.memory / POST_SHARE) as usize / 8 / rayon::current_num_threads();
        let mut ahead = Vec::new();
        loop {
            let (engine, owners) = (Arc::clone(self.own.engine()), Arc::clone(&self.owners));
            let place = (self.link.rank(), self.link.size());
            let mut pauses = std::mem::take(&mut self.pending);
            if pauses.is_empty() {
                let until = Instant::now() + if self.all.has_idle { SHORT_TURN } else { TURN };
                pauses = self.own.turn(until, most_words, &|| Outbox::new(&engine, &owners, place));
            }
            let mut status = Status::default();
            let mut parcels = std::mem::take(&mut ahead);
            parcels.extend(self.own.outboxes().flat_map(Outbox::take));
            self.attend_to(pauses, &mut status);
            status.posted = parcels.iter().map(|parcel| parcel.bindings.len() as u64).sum();
            limits.meter.sent_markings.add(status.posted);
            status.describe(&self.own, self.checkpoints.as_ref().is_some_and(Checkpoints::is_due));
            let (statuses, parcels) = self.link.exchange(&status, parcels)?;
            self.all = Status::of_all(statuses);
            limits.meter.found.set(self.all.markings);
            let runs_ahead = self.all.posted <= THIN && !self.task.goes_by_levels(&*engine);
            match self.receive(parcels, Arrival::Fresh) {
                Ok(fresh) if runs_ahead && !self.all.overflows => ahead = self.run_ahead(fresh),
                Ok(_) => {}
                Err(error) => self
                    .pending
                    .push(error.stopped_by().map_or(Pause::Failed(error), Pause::Stopped)),
            }
            let mut pauses = self.all.pauses(limits.max_markings);
            if self.all.markings > self.next_look {
                self.next_look = 8 * self.all.markings;
                pauses.push(Pause::Turn);
            }
            if self.all.wants_checkpoint && self.all.pauses(None).is_empty() {
                self.checkpoint()?;
            }
            if !pauses.is_empty() || !(self.all.has_work || self.all.posted > 0) {
                return Ok(pauses);
            }
        }
    }

    /// Does what concerns this process alone, and notes the rest in its status.
    fn attend_to(&mut self, pauses: Vec<Pause>, status: &mut Status) {
        let is_local = self.own.engine().ground().is_none();
        let grows = pauses.iter().any(|pause| matches!(pause, Pause::Full));
        let widens = is_local && pauses.iter().any(|pause| matches!(pause, Pause::Overflow));
        pauses
            .into_iter()
            .filter(|it| !(is_local && matches!(it, Pause::Overflow)))
            .for_each(|it| status.note(it));
        let grown = if grows { self.own.grow() } else { Ok(()) };
        if let Err(error) = grown.and_then(|()| if widens { self.widen_alone() } else { Ok(()) }) {
            status.note(error.stopped_by().map_or(Pause::Failed(error), Pause::Stopped));
        }
    }

    /// The lazy engine's packing is its process's own affair.
    fn widen_alone(&mut self) -> Result<()> {
        let wider = self.own.engine().widened()?;
        self.own.repack(wider)
    }

    /// Gives some of the markings that were new.
    fn receive(&mut self, parcels: Vec<Parcel>, arrival: Arrival) -> Result<Vec<Word>> {
        let engine = Arc::clone(self.own.engine());
        let opened = parcels.into_iter().map(|parcel| self.dictionary.open(parcel, &*engine));
        let opened = opened.collect::<Result<Vec<_>>>()?;
        loop {
            match opened.iter().map(|it| it.packed(&**self.own.engine())).collect() {
                Ok(markings) => return self.own.receive(markings, arrival),
                Err(Fault::Overflow) => self.widen_alone()?,
                Err(Fault::Model(error)) => return Err(error),
            }
        }
    }

    /// Follows a thin graph from some new markings, whoever owns what it meets, and posts all of that.
    /// The owners then expand a long stretch in one round. They count it and meet its faults.
    fn run_ahead(&self, mut markings: Vec<Word>) -> Vec<Parcel> {
        let (engine, started) = (self.own.engine(), Instant::now());
        let Some(width) = (!markings.is_empty()).then(|| engine.width()) else { return Vec::new() };
        let (mut expander, mut successors) = (engine.expander(), Successors::default());
        let mut seen: HashSet<_> = markings.chunks_exact(width).map(<[_]>::to_vec).collect();
        let (first, mut done) = (markings.len(), 0);
        while (1..=THIN as usize * width).contains(&(markings.len() - done))
            && seen.len() < AHEAD
            && started.elapsed() < TURN
            && expander.expand(&markings[done..], &mut successors).is_ok()
        {
            done = markings.len();
            markings.extend(
                successors
                    .words
                    .chunks_exact(width)
                    .filter(|it| seen.insert(it.to_vec()))
                    .flatten(),
            );
        }
        let mut outbox = self.outbox();
        for (marking, owner) in
            markings[first..].chunks_exact(width).zip(outbox.owners(&markings[first..]))
        {
            outbox.post(owner, marking, BindingId::NONE, &[]);
        }
        outbox.take()
    }
}

/// The engine with the widest fields that any process has, if packed words travel.
fn agreed(engine: Arc<dyn Engine>, link: &Link) -> Result<Arc<dyn Engine>> {
    let Some(own) = engine.packing().field_widths() else { return Ok(engine) };
    let widest = |a: Vec<u32>, b: Vec<u32>| a.into_iter().zip(b).map(|(a, b)| a.max(b)).collect();
    let bits = link.gather(&own)?.into_iter().reduce(widest).unwrap_or(own);
    engine.with_field_widths(&bits).ok_or_else(|| Error::input("the processes are out of step"))
}

impl VisitedSet for ClusterSet<'_> {
    fn engine(&self) -> &Arc<dyn Engine> {
        self.own.engine()
    }

    fn markings(&self) -> u64 {
        self.all.markings
    }

    fn tally(&self) -> Tally {
        Tally { arcs: self.all.arcs, dead_markings: self.all.dead_markings, ..self.own.tally() }
    }

    fn round(&mut self) -> Vec<Pause> {
        self.turns().unwrap_or_else(|error| {
            vec![error.stopped_by().map_or(Pause::Failed(error), Pause::Stopped)]
        })
    }

    fn start_level(&mut self) -> bool {
        self.all.has_next_level && self.own.start_shared_level()
    }

    fn free_memory(&mut self) -> bool {
        false
    }

    /// Each process has grown in its own turn.
    fn grow(&mut self) -> Result<()> {
        Ok(())
    }

    fn repack(&mut self, wider: Arc<dyn Engine>) -> Result<()> {
        self.own.repack(agreed(wider, self.link)?)
    }

    fn levels(&self) -> usize {
        self.own.levels()
    }

    fn scan_level(&self, level: usize, visit: &RunVisitor<'_>) -> Result<()> {
        self.own.scan_level(level, visit)
    }

    fn least_of_all(&self, own: Vec<Option<Vec<Cell>>>) -> Result<Vec<Option<Vec<Cell>>>> {
        let engine = self.engine();
        let export = |cells: &Option<Vec<Cell>>| {
            cells.as_ref().map(|it| PortableMarking::from(&engine.marking(it)))
        };
        let all = self.link.gather(&Vec::from_iter(own.iter().map(export)))?;
        let least = |at: usize| {
            let markings = all.iter().filter_map(|each| each[at].clone()).map(Into::into);
            match engine.ground() {
                Some(_) => markings.filter_map(|it| engine.cells(&it)).min(),
                None => markings.min().and_then(|it| engine.cells(&it)),
            }
        };
        Ok((0..own.len()).map(least).collect())
    }

    /// No process knows the way to its markings.
    fn way_to_deadlock(&self) -> Result<Option<Way>> {
        Ok(None)
    }

    fn finish(self: Box<Self>, ending: Ending) -> Result<StateSpace> {
        let (markings, mut tally) = (self.markings(), self.tally());
        let mut ending = ending;
        match self.link.gather(&Findings::of(&**self.engine(), &tally)) {
            Ok(all) => all.into_iter().for_each(|it| it.add_to(&**self.own.engine(), &mut tally)),
            Err(error) if matches!(ending, Ending::Stopped(_)) => _ = error.into_stop()?,
            Err(error) => ending = Ending::Stopped(error.into_stop()?),
        }
        if let Some(checkpoints) =
            self.checkpoints.filter(|_| !matches!(ending, Ending::Stopped(_)))
        {
            checkpoints.remove_all_but(None)?;
        }
        let owners = self.owners;
        let mut space = Box::new(self.own).finish(ending)?;
        (space.markings, space.tally) = (markings, tally);
        space.courier = self.task.limits.cluster.clone().map(|link| Courier::new(link, owners));
        Ok(space)
    }
}
