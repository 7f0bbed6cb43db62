//! The limits of a run, which every long phase polls.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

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
        }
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
        })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Limits {
    pub max_markings: Option<u64>,
    /// Resident bytes of the whole process.
    pub memory: u64,
    pub deadline: Option<Instant>,
    /// Set by a signal handler.
    pub interrupt: Arc<AtomicBool>,
    /// Where a search that meets the memory limit may go on.
    pub spill: Option<Spill>,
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
    /// No limit but what the machine or the container has.
    fn default() -> Self {
        let (interrupt, meter) = Default::default();
        Self {
            max_markings: None,
            memory: *DEFAULT_MEMORY,
            deadline: None,
            spill: None,
            interrupt,
            meter,
        }
    }
}

/// Nine tenths of what is available at the start, which leaves the system room to live.
static DEFAULT_MEMORY: LazyLock<u64> = LazyLock::new(|| {
    let Ok(mut system) = sysinfo::System::new() else { return u64::MAX };
    system.refresh_memory();
    let container = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory);
    match system.available_memory().min(container) {
        0 => u64::MAX,
        available => available / 10 * 9,
    }
});

/// The resident size of this process in bytes, or 0 where the system does not tell.
pub(crate) fn resident_bytes() -> u64 {
    memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem as u64)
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

    /// Checks memory too, which takes a system call: some microseconds.
    pub fn check(&self) -> Result<(), Stop> {
        self.reserve(0)
    }

    /// Checks every limit as if `bytes` more were resident. Call it before a large allocation.
    pub fn reserve(&self, bytes: u64) -> Result<(), Stop> {
        self.check_time()?;
        let resident = resident_bytes();
        self.meter.peak_bytes.raise(resident);
        self.meter.polls.add(1);
        if resident.saturating_add(bytes) > self.memory { Err(Stop::Memory) } else { Ok(()) }
    }

    pub fn pacer(&self) -> Pacer<'_> {
        Pacer { limits: self, credit: Pacer::PERIOD }
    }
}

/// Polls the limits from an inner loop, at the cost of a subtraction per step.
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
        if steps < self.credit {
            self.credit -= steps;
            return Ok(());
        }
        self.credit = Self::PERIOD;
        self.limits.check()
    }
}
