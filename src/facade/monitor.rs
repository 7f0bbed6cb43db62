//! Cancelling a call and watching it.

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use crate::diagnostic::Diagnostic;
use crate::error::{Error, Result};
use crate::meter::{Gauge, Meter};
use crate::report::Generated;

/// Stops the calls whose [`Options`](crate::Options) hold it, from any thread. They end as at a
/// limit, with [`Stop::Signal`](crate::Stop::Signal). Clones share one flag.
///
/// ```
/// use occurra::{Cancel, ErrorKind, Model, Options, Stop};
///
/// let model = Model::load("datasets/database.cpnl")?;
/// let cancel = Cancel::default();
/// let mut options = Options::default();
/// options.cancel = Some(cancel.clone());
/// cancel.cancel();
/// assert_eq!(model.explore(&options).unwrap_err().kind(), ErrorKind::Stopped(Stop::Signal));
/// # Ok::<(), occurra::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Cancel(pub(super) Arc<AtomicBool>);

impl Cancel {
    /// Stops the calls that are running, and every later one.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// Setting the flag cancels, so a signal handler can own it.
impl From<Arc<AtomicBool>> for Cancel {
    fn from(flag: Arc<AtomicBool>) -> Self {
        Self(flag)
    }
}

/// Something that a call tells its [`Monitor`] while it runs.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// How far it has come. This is told many times a second, on the thread that made the call.
    Progress(&'a Progress),
    /// Warnings about the model, a suite or what is written.
    Warnings(&'a [Diagnostic]),
    /// A stage has ended, for a log. Neither text is promised.
    Stage {
        /// Such as `read` or `engine`.
        name: &'a str,
        /// Such as `9 places, 4 transitions`.
        facts: &'a str,
    },
    /// A model or an equivalence has read this file by `use`.
    FileUsed(&'a Path),
    /// `generate` knows its suite, and is about to write it.
    Planned(&'a Generated),
}

type Listener = dyn Fn(Event<'_>) -> Result<()> + Send + Sync;

/// Watches the calls whose [`Options`](crate::Options) hold it, one at a time. Clones share it.
///
/// ```
/// use occurra::{Event, Model, Monitor, Options};
///
/// let monitor = Monitor::new(|event| {
///     if let Event::Progress(progress) = event {
///         eprintln!("{} markings", progress.markings);
///     }
///     Ok(())
/// });
/// let mut options = Options::default();
/// options.monitor = Some(monitor.clone());
/// Model::load("datasets/database.cpnl")?.explore(&options)?;
/// assert_eq!(monitor.progress().markings, 28);
/// # Ok::<(), occurra::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Monitor {
    meter: Arc<Meter>,
    /// A panic in it ends the call, after which nothing of the call is used again.
    listener: Option<Arc<AssertUnwindSafe<Box<Listener>>>>,
}

impl Monitor {
    /// Calls `listener` for each event. An error that it returns ends the call with that error.
    /// It must return soon from [`Event::Progress`], since the limits are checked in between.
    pub fn new(listener: impl Fn(Event<'_>) -> Result<()> + Send + Sync + 'static) -> Self {
        let listener: Box<Listener> = Box::new(listener);
        Self { meter: Arc::default(), listener: Some(Arc::new(AssertUnwindSafe(listener))) }
    }

    /// How far the call has come, or where the last one ended. Any thread may ask at any time.
    pub fn progress(&self) -> Progress {
        let meter = &self.meter;
        let time = |nanos: &Gauge| Duration::from_nanos(nanos.get());
        Progress {
            markings: meter.found.get(),
            expanded: meter.expanded.get(),
            probes: meter.probes.get(),
            diagram_nodes: meter.diagram_nodes.get(),
            diagram_markings_log10: meter.diagram_digits.get(),
            peak_bytes: meter.peak_bytes.get(),
            threads: meter.threads.get(),
            kernels: crate::store::vector::kernels(),
            marking_bytes: meter.width.get() * 8,
            stores_trees: meter.trees.get() > 0,
            rounds: meter.rounds.get(),
            sent_markings: meter.sent_markings.get(),
            sent_bytes: meter.sent_bytes.get(),
            growths: meter.growths.get(),
            widenings: meter.widenings.get(),
            lost_races: meter.lost_races.get(),
            steals: meter.steals.get(),
            search_time: time(&meter.search_nanos),
            serial_time: time(&meter.serial_nanos),
            rebuild_time: time(&meter.rebuild_nanos),
            idle_time: time(&meter.idle_nanos),
        }
    }

    /// This monitor, which also keeps in `failure` the first error that its listener returns.
    pub(super) fn noting(&self, failure: &Arc<OnceLock<Error>>) -> Self {
        let (inner, failure) = (self.clone(), Arc::clone(failure));
        let note = move |error: &Error| _ = failure.set(error.clone());
        Self { meter: self.meter(), ..Self::new(move |event| inner.tell(event).inspect_err(&note)) }
    }

    pub(super) fn meter(&self) -> Arc<Meter> {
        Arc::clone(&self.meter)
    }

    pub(super) fn tell(&self, event: Event<'_>) -> Result<()> {
        self.listener.as_ref().map_or(Ok(()), |listener| (listener.0)(event))
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Monitor").field("progress", &self.progress()).finish_non_exhaustive()
    }
}

/// The counters of a search. They depend on the schedule, so they are no result.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The markings found.
    pub markings: u64,
    /// Those of them whose successors have been found.
    pub expanded: u64,
    /// The successors that were looked up among the markings found.
    pub probes: u64,
    /// The nodes of the decision diagram that was last worked on, or 0 if there has been none.
    pub diagram_nodes: u64,
    /// Diagrams have found at least ten to this power of markings.
    pub diagram_markings_log10: u64,
    /// The most memory that has counted against the limit.
    pub peak_bytes: u64,
    /// The threads that the call has.
    pub threads: u64,
    /// The instruction set of the inner loops, such as `AVX2`.
    pub kernels: &'static str,
    /// The size of a stored marking.
    pub marking_bytes: u64,
    /// Whether markings are stored as trees of shared parts, and so take less than that.
    pub stores_trees: bool,
    /// The rounds of exchange with other processes.
    pub rounds: u64,
    /// The markings that this process has sent to others.
    pub sent_markings: u64,
    /// The bytes that it has sent.
    pub sent_bytes: u64,
    /// How often the table of markings grew.
    pub growths: u64,
    /// How often the markings were packed again with wider counters.
    pub widenings: u64,
    /// The compare-and-swaps that another thread won.
    pub lost_races: u64,
    /// The batches of markings that one thread took from another.
    pub steals: u64,
    /// The wall time of the search, once it has ended.
    pub search_time: Duration,
    /// The part of it in which only one thread could work.
    pub serial_time: Duration,
    /// The part of it that went into growths and widenings.
    pub rebuild_time: Duration,
    /// The time that threads spent looking for work, summed over them.
    pub idle_time: Duration,
}
