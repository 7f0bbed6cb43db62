//! The limits of a job, and the three ways in which they stop it.
//!
//! 1. Code that has something to show when it is stopped asks: [`Limits::check`],
//!    [`Limits::reserve`] or a [`Pacer`]. It gets a [`Stop`] as soon as a limit is reached.
//! 2. All other code is stopped by the job's [`Alarm`], which unwinds it from a
//!    [`cancellation_point`]. Those sit in the few primitives through which growth and long work
//!    pass, such as the ML machine, so their callers need to know nothing of limits.
//! 3. The program ends a job that has got past both: see `cli/watchdog.rs`.
//!
//! Each way acts a little later than the one before it: see [`Margin`].

mod alarm;
pub(crate) mod system;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

#[cfg(feature = "cli")]
pub use self::alarm::sampling_interval;
pub(crate) use self::alarm::{Alarm, cancellation_point, reserve_or_unwind, stoppable};
pub(crate) use self::system::resident_bytes;
use crate::meter::Meter;

/// What ended a run before it was complete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// The limit on markings.
    MaxMarkings,
    /// The limit on memory.
    Memory,
    /// The limit on time.
    Timeout,
    /// An interrupt from the user.
    Signal,
    /// A full or failing disk.
    Disk,
    /// The limit on the events of an unfolding.
    MaxEvents,
    /// Another process of the search was lost, or never came.
    Peer,
}

impl Stop {
    /// The value of `stopped_by` in results.
    pub fn name(self) -> &'static str {
        match self {
            Self::MaxMarkings => "max-markings",
            Self::Memory => "memory",
            Self::Timeout => "timeout",
            Self::Signal => "signal",
            Self::Disk => "disk",
            Self::MaxEvents => "max-events",
            Self::Peer => "peer",
        }
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        use Stop::{Disk, MaxEvents, MaxMarkings, Memory, Peer, Signal, Timeout};
        [MaxMarkings, Memory, Timeout, Signal, Disk, MaxEvents, Peer]
            .into_iter()
            .find(|it| it.name() == name)
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::MaxMarkings => "the limit on markings",
            Self::Memory => "the memory limit",
            Self::Timeout => "the timeout",
            Self::Signal => "a signal",
            Self::Disk => "a full disk",
            Self::MaxEvents => "the limit on events",
            Self::Peer => "the loss of a peer",
        })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Limits {
    pub max_markings: Option<u64>,
    /// The most resident bytes that the process may have on top of `baseline`.
    pub memory: u64,
    /// Resident bytes that do not count. The program has 0 here. A library call has what its host
    /// had when the call began.
    pub baseline: u64,
    pub deadline: Option<Instant>,
    /// Set by a signal handler, or by a caller who cancels the job.
    pub interrupt: Arc<AtomicBool>,
    /// Where a search that meets the memory limit may go on.
    pub spill: Option<Spill>,
    /// The other processes, if they share the search.
    pub cluster: Option<Arc<crate::cluster::Link>>,
    /// Where the run tells how far it has come.
    pub meter: Arc<Meter>,
}

#[derive(Clone, Debug)]
pub(crate) struct Spill {
    pub folder: std::path::PathBuf,
    /// Goes on from the folder's checkpoint.
    pub resume: bool,
}

impl Default for Limits {
    /// No limit but the memory that the system gives this process.
    fn default() -> Self {
        Self {
            max_markings: None,
            memory: system::default_memory(),
            baseline: 0,
            deadline: None,
            interrupt: Arc::default(),
            spill: None,
            cluster: None,
            meter: Arc::default(),
        }
    }
}

/// How far past its limits a job may go while it puts together what it has found.
#[derive(Clone, Copy, Debug)]
pub struct Margin {
    /// Past the deadline.
    pub time: Duration,
    /// Over the memory limit.
    pub bytes: u64,
}

impl Margin {
    /// All that a job has after an interrupt, since someone is waiting for it.
    const LEAST_TIME: Duration = Duration::from_millis(400);

    /// The margin after which the alarm unwinds a job that may take `timeout` and `memory`:
    /// 0.6 s and 12 MiB for 2 s and 200 MiB. A longer search leaves more to put together.
    pub fn of(timeout: Duration, memory: u64) -> Self {
        let time = (Self::LEAST_TIME + timeout / 10).min(Duration::from_secs(4));
        Self { time, bytes: (memory / 50 * 3).max(8 << 20) }
    }
}

impl Limits {
    /// Checks the signal and the clock: some tens of nanoseconds.
    pub fn check_time(&self) -> Result<(), Stop> {
        if self.interrupt.load(Ordering::Relaxed) {
            Err(Stop::Signal)
        } else if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(Stop::Timeout)
        } else {
            Ok(())
        }
    }

    /// Checks memory too. That costs no more while the monitor's last sample is within the limit.
    pub fn check(&self) -> Result<(), Stop> {
        match self.meter.resident_bytes.get() {
            sample @ 1.. if sample.saturating_sub(self.baseline) <= self.memory => {
                self.check_time()
            }
            _ => self.reserve(0),
        }
    }

    /// Checks every limit as if `bytes` more were resident. Call it before a large allocation.
    /// It takes a system call: some microseconds.
    pub fn reserve(&self, bytes: u64) -> Result<(), Stop> {
        self.check_time()?;
        let fits = self.used().saturating_add(bytes) <= self.memory
            && (bytes == 0 || bytes <= system::spare_address_space());
        if fits { Ok(()) } else { Err(Stop::Memory) }
    }

    /// The bytes that the job may still take.
    pub fn spare(&self) -> u64 {
        self.memory.saturating_sub(self.used()).min(system::spare_address_space())
    }

    /// The resident bytes that count against the limit now.
    fn used(&self) -> u64 {
        let used = resident_bytes().saturating_sub(self.baseline);
        self.meter.peak_bytes.raise(used);
        used
    }

    pub fn pacer(&self) -> Pacer<'_> {
        Pacer { limits: self, credit: Pacer::PERIOD }
    }
}

/// Polls the limits from an inner loop, at the cost of a subtraction and a load per step.
///
/// It polls after every [`PERIOD`](Self::PERIOD) steps, and at once when an alarm is raised, so a
/// step may be far dearer than its caller thinks.
pub(crate) struct Pacer<'a> {
    limits: &'a Limits,
    credit: u64,
}

impl Pacer<'_> {
    const PERIOD: u64 = 1 << 14;

    #[inline]
    pub fn tick(&mut self) -> Result<(), Stop> {
        self.spend(1)
    }

    /// Counts `steps` small steps at once.
    #[inline]
    pub fn spend(&mut self, steps: u64) -> Result<(), Stop> {
        if steps < self.credit && !alarm::is_any_raised() {
            self.credit -= steps;
            return Ok(());
        }
        self.poll()
    }

    /// Limits that a caller has relaxed still end with the job's margin.
    #[cold]
    fn poll(&mut self) -> Result<(), Stop> {
        self.credit = Self::PERIOD;
        self.limits.check().map(|()| cancellation_point())
    }
}
