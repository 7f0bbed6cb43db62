//! The threads on which jobs run and models are evaluated.

use std::cell::Cell;
use std::num::NonZeroUsize;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{Scope, ScopedJoinHandle};

use crossbeam::utils::CachePadded;
use rayon::{ThreadBuilder, ThreadPool, ThreadPoolBuilder};

use crate::diagnostic::Diagnostic;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::{Alarm, Limits, Stop, system};
use crate::meter::Meter;

/// The stack of a thread that may evaluate a model. It is address space only: pages are touched as
/// recursion reaches them.
pub(crate) const STACK_BYTES: usize = 256 << 20;

/// What is left of that in a small address space. It holds the deepest nesting that readers accept.
const LEAST_STACK_BYTES: usize = 16 << 20;

thread_local! {
    /// The size of this thread's stack. One that was started elsewhere has Rust's default.
    static OWN_STACK_BYTES: Cell<usize> = const { Cell::new(2 << 20) };
}

/// The size of the calling thread's stack.
#[inline]
pub(crate) fn own_stack_bytes() -> usize {
    OWN_STACK_BYTES.get()
}

/// The address space for all the stacks of a pool: a quarter, if it is limited.
fn room_for_stacks() -> usize {
    system::address_space().and_then(|all| usize::try_from(all / 4).ok()).unwrap_or(usize::MAX)
}

/// The stack for each of so many threads, in whole MiB.
fn stack_bytes(threads: usize) -> usize {
    const MIB: usize = 1 << 20;
    (room_for_stacks() / threads.max(1) / MIB * MIB).clamp(LEAST_STACK_BYTES, STACK_BYTES)
}

/// Runs a job under its limits, on `threads` threads or one per core. All have ended on return.
///
/// The calling thread is the job's monitor, and calls `on_sample` every 20 ms or sooner.
pub(crate) fn run_job<T: Send>(
    threads: Option<NonZeroUsize>,
    limits: &Limits,
    mut on_sample: impl FnMut(&Meter),
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    let mut work = Some(work);
    let mut outcome = None;
    monitored(threads, limits, &mut on_sample, &mut || outcome = work.take().map(|work| work()))?;
    outcome.expect("work that was not stopped has an outcome")
}

/// The part of [`run_job`] that is compiled once for all jobs.
fn monitored(
    threads: Option<NonZeroUsize>,
    limits: &Limits,
    on_sample: &mut dyn FnMut(&Meter),
    work: &mut (dyn FnMut() + Send),
) -> Result<()> {
    let alarm = Alarm::new(limits);
    let mut ending = Ok(());
    with_pool(threads, &alarm, &mut |pool| {
        // Nothing is sent: the channel closes when the work ends, even by a panic.
        let (running, ended) = mpsc::channel::<()>();
        let mut interval = alarm.sample(pool.current_num_threads());
        pool.in_place_scope(|scope| {
            scope.spawn(|_| {
                let _running = running;
                ending = Alarm::catch(&mut *work);
            });
            while ended.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
                interval = alarm.sample(pool.current_num_threads());
                on_sample(&limits.meter);
            }
        });
    })?;
    Ok(ending?)
}

/// Runs `work` on `threads` threads or one per core, under the default limits.
#[cfg(test)]
#[cfg(test)]
pub(crate) fn on_threads<T: Send>(
    threads: Option<NonZeroUsize>,
    work: impl FnOnce() -> T + Send,
) -> Result<T> {
    run_job(threads, &Limits::default(), |_| (), || Ok(work()))
}

fn with_pool(
    threads: Option<NonZeroUsize>,
    alarm: &Arc<Alarm>,
    use_pool: &mut dyn FnMut(&ThreadPool),
) -> Result<()> {
    let (count, stack) = match (threads, system::address_space()) {
        (Some(count), _) => (count.get(), stack_bytes(count.get())),
        // With 0, rayon chooses.
        (None, None) => (0, STACK_BYTES),
        (None, Some(_)) => {
            let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
            let count = (room_for_stacks() / LEAST_STACK_BYTES).clamp(1, cores);
            (count, stack_bytes(count))
        }
    };
    let start = |thread: ThreadBuilder| {
        OWN_STACK_BYTES.set(stack);
        alarm.enlist();
        thread.run();
    };
    let builder = ThreadPoolBuilder::new().num_threads(count).stack_size(stack);
    builder.build_scoped(start, use_pool).map_err(|cause| cannot_start(&cause))
}

/// Starts one of `count` threads that may evaluate a model, outside any pool.
pub(crate) fn spawn_scoped<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    count: usize,
    work: impl FnOnce() -> T + Send + 'scope,
) -> Result<ScopedJoinHandle<'scope, T>> {
    let stack = stack_bytes(count);
    let started = std::thread::Builder::new().stack_size(stack).spawn_scoped(scope, move || {
        OWN_STACK_BYTES.set(stack);
        work()
    });
    started.map_err(|cause| cannot_start(&cause))
}

fn cannot_start(cause: &dyn std::fmt::Display) -> Error {
    let message = Diagnostic::error(format!("cannot start the threads: {cause}"));
    match system::address_space() {
        Some(_) => Error::new(
            ErrorKind::Stopped(Stop::Memory),
            message.note("their stacks do not fit in the address space"),
        ),
        None => message.into(),
    }
}

/// Scratch space for each thread of the current pool. No parallel work may start while it is held.
pub(crate) struct PerThread<T>(Vec<CachePadded<Mutex<T>>>);

impl<T: Default> Default for PerThread<T> {
    fn default() -> Self {
        Self((0..rayon::current_num_threads()).map(|_| CachePadded::default()).collect())
    }
}

impl<T> PerThread<T> {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn own(&self) -> MutexGuard<'_, T> {
        let index = rayon::current_thread_index().unwrap_or(0) % self.0.len();
        self.0[index].lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut().map(|it| it.get_mut().unwrap_or_else(PoisonError::into_inner))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::Ordering;
    use std::time::Instant;

    use rayon::prelude::*;

    use super::*;
    use crate::limits::{cancellation_point, resident_bytes, stoppable};

    fn endless() -> ! {
        loop {
            cancellation_point();
            std::thread::yield_now();
        }
    }

    fn expired() -> Limits {
        Limits { deadline: Some(Instant::now()), ..Limits::default() }
    }

    #[test]
    fn a_job_that_checks_nothing_is_unwound_on_all_its_threads() {
        let work = || (0..8).into_par_iter().try_for_each(|_| -> Result<()> { endless() });
        let error = run_job(NonZeroUsize::new(3), &expired(), |_| (), work).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Stopped(Stop::Timeout));
    }

    #[test]
    fn a_stoppable_part_leaves_the_job_its_result() {
        let limits = Limits::default();
        let cancel = |_: &Meter| limits.interrupt.store(true, Ordering::Relaxed);
        let outcome = run_job(None, &limits, cancel, || Ok(stoppable(|| endless()).err()));
        assert_eq!(outcome.unwrap(), Some(Stop::Signal));
    }

    #[test]
    fn one_job_s_alarm_does_not_stop_another() {
        let bystander =
            || run_job(None, &Limits::default(), |_| (), || Ok(stoppable(cancellation_point)));
        let work = || {
            assert!(stoppable(|| endless()).is_err());
            bystander()
        };
        assert_eq!(run_job(None, &expired(), |_| (), work).unwrap(), Ok(()));
    }

    #[test]
    fn memory_below_the_baseline_does_not_count() {
        let whole = Limits { memory: 1, ..Limits::default() };
        let growth = Limits { baseline: resident_bytes() + (1 << 40), ..whole.clone() };
        assert_eq!((whole.check(), growth.check()), (Err(Stop::Memory), Ok(())));
        assert_eq!((whole.spare(), growth.spare()), (0, 1));
    }

    #[test]
    #[should_panic(expected = "a bug")]
    fn a_panic_is_no_stop() {
        _ = run_job(None, &expired(), |_| (), || Ok(stoppable(|| panic!("a bug")).is_ok()));
    }
}
