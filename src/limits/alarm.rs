//! Stops a job from within code that is handed no limits and returns no [`Stop`].
//!
//! While a job runs, the thread that started it is its monitor: it calls [`Alarm::sample`], which
//! raises the alarm when a limit is reached. The job's threads see that at their next
//! [`cancellation_point`], and unwind to the nearest [`stoppable`] or to the end of the job.
//!
//! They unwind, as in salsa, because an error could be taken for a fault of the model. Grounding
//! and mutation, for instance, go on after an evaluation that fails, and would give a wrong result.
//! Unwinding also frees what the work had built. Under `panic = "abort"` nothing unwinds, and only
//! the code that checks its limits stops.

use std::cell::{Cell, OnceCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::{Limits, Margin, Stop, resident_bytes};

/// The number of raised alarms in the process. While it is 0, no thread needs to look for its own.
static RAISED: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// The alarm of the job that this thread works for.
    static ALARM: OnceCell<Arc<Alarm>> = const { OnceCell::new() };
    /// Whether this thread is inside [`stoppable`].
    static IS_STOPPABLE: Cell<bool> = const { Cell::new(false) };
}

/// The payload of an unwinding that a limit has caused.
struct Stopping(Stop);

/// What a job's monitor tells the job's threads.
pub(crate) struct Alarm {
    limits: Limits,
    margin: Margin,
    started: Instant,
    /// When the monitor first saw the interrupt.
    interrupted: OnceLock<Instant>,
    /// A limit was reached at the last sample.
    is_raised: AtomicBool,
    /// So was the end of the margin.
    is_overrun: AtomicBool,
}

impl Alarm {
    pub fn new(limits: &Limits) -> Arc<Self> {
        let started = Instant::now();
        let timeout = limits.deadline.unwrap_or(started).saturating_duration_since(started);
        Arc::new(Self {
            limits: limits.clone(),
            margin: Margin::of(timeout, limits.memory),
            started,
            interrupted: OnceLock::new(),
            is_raised: AtomicBool::new(false),
            is_overrun: AtomicBool::new(false),
        })
    }

    /// Makes the calling thread one of the job's, for the rest of its life.
    pub fn enlist(self: &Arc<Self>) {
        ALARM.with(|alarm| drop(alarm.set(Arc::clone(self))));
    }

    /// Raises or lowers the alarm. Returns how long the monitor may sleep before the next sample.
    pub fn sample(&self, threads: usize) -> Duration {
        let (limits, now) = (&self.limits, Instant::now());
        let resident = resident_bytes();
        let used = resident.saturating_sub(limits.baseline);
        limits.meter.resident_bytes.set(resident);
        limits.meter.peak_bytes.raise(used);
        if limits.interrupt.load(Relaxed) {
            self.interrupted.get_or_init(|| now);
        }
        self.is_overrun.store(self.overrun(used).is_some(), Relaxed);
        self.set_raised(used > limits.memory || limits.check_time().is_err());
        // A short job is sampled more often, or its peak would be missed.
        let soon = ((now - self.started) / 8).max(SHORTEST_INTERVAL);
        sampling_interval(limits.memory.saturating_sub(used), threads).min(soon)
    }

    fn set_raised(&self, is_raised: bool) {
        match (self.is_raised.swap(is_raised, Relaxed), is_raised) {
            (false, true) => _ = RAISED.fetch_add(1, Relaxed),
            (true, false) => _ = RAISED.fetch_sub(1, Relaxed),
            _ => {}
        }
    }

    /// The limit whose margin is used up, if `used` bytes count against the job.
    fn overrun(&self, used: u64) -> Option<Stop> {
        if self.interrupted.get().is_some_and(|at| at.elapsed() > Margin::LEAST_TIME) {
            Some(Stop::Signal)
        } else if self.limits.deadline.is_some_and(|at| at.elapsed() > self.margin.time) {
            Some(Stop::Timeout)
        } else {
            (used > self.limits.memory.saturating_add(self.margin.bytes)).then_some(Stop::Memory)
        }
    }

    /// Why the calling thread must unwind. Memory is measured again, since the job may have freed
    /// some since the last sample in order to go on.
    fn cause(&self) -> Option<Stop> {
        if IS_STOPPABLE.get() && self.is_raised.load(Relaxed) {
            self.limits.check().err()
        } else if self.is_overrun.load(Relaxed) {
            self.overrun(self.limits.used())
        } else {
            None
        }
    }

    /// Runs the whole of a job. It is unwound only once it has used up its [`Margin`].
    pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Stop> {
        catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
            match payload.downcast::<Stopping>() {
                Ok(stopping) => stopping.0,
                Err(panic) => resume_unwind(panic),
            }
        })
    }
}

impl Drop for Alarm {
    fn drop(&mut self) {
        self.set_raised(false);
        self.limits.meter.resident_bytes.set(0);
    }
}

const SHORTEST_INTERVAL: Duration = Duration::from_millis(1);
const LONGEST_INTERVAL: Duration = Duration::from_millis(20);

/// How often to sample memory when `spare` bytes are left: before `threads` threads can fill them.
/// A job that is far from its limit is thus hardly disturbed.
pub fn sampling_interval(spare: u64, threads: usize) -> Duration {
    /// What one thread can touch on huge pages.
    const BYTES_PER_MILLISECOND: u64 = 10 << 20;
    let to_fill = Duration::from_millis(spare / BYTES_PER_MILLISECOND / threads.max(1) as u64);
    to_fill.clamp(SHORTEST_INTERVAL, LONGEST_INTERVAL)
}

#[inline(always)]
pub(super) fn is_any_raised() -> bool {
    RAISED.load(Relaxed) != 0
}

/// Unwinds if this thread's job must stop. Otherwise it costs one load.
///
/// Shared state must be as consistent here as it would have to be for an early return.
#[inline(always)]
pub(crate) fn cancellation_point() {
    if is_any_raised() {
        unwind_if_due();
    }
}

#[cold]
#[inline(never)]
fn unwind_if_due() {
    unwind_for(Alarm::cause);
}

fn unwind_for(cause: impl FnOnce(&Alarm) -> Option<Stop>) {
    if cfg!(panic = "unwind")
        && !std::thread::panicking()
        && let Some(stop) = ALARM.with(|alarm| cause(alarm.get()?))
    {
        // Unlike `panic!`, this calls no hook and so prints nothing.
        resume_unwind(Box::new(Stopping(stop)));
    }
}

/// A [`cancellation_point`] before `bytes` are touched in one go. It unwinds if they do not fit.
#[inline]
pub(crate) fn reserve_or_unwind(bytes: usize) {
    /// Less than this is within every margin, and not worth a system call.
    const LARGE: usize = 2 << 20;
    if bytes >= LARGE {
        unwind_unless_fitting(bytes as u64);
    }
}

#[cold]
fn unwind_unless_fitting(bytes: u64) {
    unwind_for(|alarm| match IS_STOPPABLE.get() {
        true => alarm.limits.reserve(bytes).err(),
        false => alarm.overrun(alarm.limits.used().saturating_add(bytes)),
    });
}

/// Runs `work`, and ends it at its first [`cancellation_point`] after a limit is reached.
///
/// It is for a caller that has something to show without the result of `work`.
pub(crate) fn stoppable<T>(work: impl FnOnce() -> T) -> Result<T, Stop> {
    struct Restore(bool);

    impl Drop for Restore {
        fn drop(&mut self) {
            IS_STOPPABLE.set(self.0);
        }
    }

    let _restore = Restore(IS_STOPPABLE.replace(true));
    Alarm::catch(work)
}
