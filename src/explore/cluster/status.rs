//! What the processes of a search tell each other besides markings.

use serde::{Deserialize, Serialize};

use crate::engine::{BindingId, Engine, Tally};
use crate::error::Error;
use crate::explore::memory::MemorySet;
use crate::explore::visited::{Pause, VisitedSet};
use crate::limits::Stop;
use crate::net::PortableBinding;

/// Of one process after a turn, or of all together.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Status {
    pub markings: u64,
    pub arcs: u64,
    pub dead_markings: u64,
    /// The markings that go with this status.
    pub posted: u64,
    pub has_work: bool,
    pub has_idle: bool,
    pub has_next_level: bool,
    pub wants_checkpoint: bool,
    pub overflows: bool,
    has_seen_enough: bool,
    /// The name of a limit, and the message of a fault.
    stopped_by: Option<String>,
    fault: Option<String>,
}

impl Status {
    pub fn note(&mut self, pause: Pause) {
        match pause {
            Pause::Full | Pause::Turn => {}
            Pause::Overflow => self.overflows = true,
            Pause::Observed => self.has_seen_enough = true,
            Pause::Stopped(stop) => self.stopped_by = Some(stop.name().to_owned()),
            Pause::Failed(error) => self.fault = Some(error.diagnostics()[0].message.clone()),
        }
    }

    pub fn describe(&mut self, set: &MemorySet<'_>, wants_checkpoint: bool) {
        (self.markings, (self.arcs, self.dead_markings)) =
            (set.markings(), set.arcs_and_dead_markings());
        (self.has_work, self.has_next_level) = (set.has_work(), set.has_next_level());
        (self.has_idle, self.wants_checkpoint) = (!self.has_work, wants_checkpoint);
    }

    pub fn of_all(statuses: Vec<Self>) -> Self {
        statuses.into_iter().fold(Self::default(), |all, one| Self {
            markings: all.markings + one.markings,
            arcs: all.arcs + one.arcs,
            dead_markings: all.dead_markings + one.dead_markings,
            posted: all.posted + one.posted,
            has_work: all.has_work || one.has_work,
            has_idle: all.has_idle || one.has_idle,
            has_next_level: all.has_next_level || one.has_next_level,
            wants_checkpoint: all.wants_checkpoint || one.wants_checkpoint,
            overflows: all.overflows || one.overflows,
            has_seen_enough: all.has_seen_enough || one.has_seen_enough,
            stopped_by: all.stopped_by.or(one.stopped_by),
            fault: all.fault.or(one.fault),
        })
    }

    /// What every driver is told.
    pub fn pauses(&self, max_markings: Option<u64>) -> Vec<Pause> {
        let too_many =
            max_markings.is_some_and(|most| self.markings > most).then_some(Stop::MaxMarkings);
        let stop = self.stopped_by.as_deref().and_then(Stop::named).or(too_many);
        let pauses = [
            self.fault.clone().map(|message| Pause::Failed(Error::input(message))),
            self.overflows.then_some(Pause::Overflow),
            self.has_seen_enough.then_some(Pause::Observed),
            stop.map(Pause::Stopped),
        ];
        pauses.into_iter().flatten().collect()
    }
}

/// What one process has seen occur.
#[derive(Serialize, Deserialize)]
pub(super) struct Findings {
    /// By id where those are the same everywhere, and else in full.
    ids: Vec<u32>,
    bindings: Vec<PortableBinding>,
    /// Whether it has met the horizon, and a marking that is dead for ever.
    clock: (bool, bool),
}

impl Findings {
    pub fn of(engine: &dyn Engine, tally: &Tally) -> Self {
        let (mut ids, mut bindings) = (Vec::new(), Vec::new());
        match engine.ground() {
            Some(_) => ids.extend(tally.occurred.iter().map(|id| id.0)),
            None => bindings.extend(tally.occurred.iter().map(|id| (&engine.binding(id)).into())),
        }
        let clock =
            engine.semantics().clock().map(|it| (it.has_met_horizon(), it.has_met_deadlock()));
        Self { ids, bindings, clock: clock.unwrap_or_default() }
    }

    pub fn add_to(self, engine: &dyn Engine, tally: &mut Tally) {
        let bindings = self.bindings.into_iter().filter_map(|it| engine.binding_id(&it.into()));
        self.ids
            .into_iter()
            .map(BindingId)
            .chain(bindings)
            .for_each(|id| tally.occurred.insert(id));
        engine.semantics().clock().into_iter().for_each(|clock| clock.note_met(self.clock));
    }
}
