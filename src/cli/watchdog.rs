//! Ends a run that cannot answer a signal or its deadline, such as one blocked on a pipe.
//!
//! Past its deadline a job is left alone while it still polls its limits, since it then stops by
//! itself, and while a reader takes its time over a result that was finished in time.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use super::Status;
use crate::error::{Error, Result};
use crate::limits::{Limits, Stop};
use crate::meter::Meter;
use crate::suite::Process;

const TICK: Duration = Duration::from_millis(50);
/// With a tick and the message, under a second.
const AFTER_SIGNAL: Duration = Duration::from_millis(800);
const AFTER_DEADLINE: Duration = Duration::from_secs(5);
/// Standard error may be blocked too.
const FOR_MESSAGE: Duration = Duration::from_millis(100);

static TIMED: Mutex<Option<Timed>> = Mutex::new(None);
static DRAFT: Mutex<Option<PathBuf>> = Mutex::new(None);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The job that is running, if it has a deadline.
struct Timed {
    deadline: Instant,
    meter: Arc<Meter>,
    /// The models after it must not be lost to a slow reader of its partial result.
    in_batch: bool,
    delivering: bool,
    /// The polls of its limits so far, and when it last gave a sign of life.
    polls: u64,
    alive: Instant,
}

impl Timed {
    fn is_stuck(&mut self, now: Instant) -> bool {
        let polls = self.meter.polls.get();
        if self.delivering || polls != self.polls {
            (self.polls, self.alive) = (polls, now);
        }
        now.saturating_duration_since(self.deadline.max(self.alive)) > AFTER_DEADLINE
    }
}

/// Watches a job's deadline until it is dropped. Jobs run one at a time.
pub(super) struct Watch(());

impl Watch {
    pub fn new(limits: &Limits, in_batch: bool) -> Self {
        *lock(&TIMED) = limits.deadline.map(|deadline| {
            let meter = Arc::clone(&limits.meter);
            Timed { deadline, meter, in_batch, delivering: false, polls: 0, alive: deadline }
        });
        Self(())
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        *lock(&TIMED) = None;
    }
}

/// Runs `write`, which only hands over what is finished, and so may wait for its reader.
pub(super) fn delivering<T>(write: impl FnOnce() -> T) -> T {
    let before = lock(&TIMED).as_mut().map(|job| {
        let excused = job.delivering || job.in_batch || Instant::now() < job.deadline;
        std::mem::replace(&mut job.delivering, excused)
    });
    let written = write();
    if let Some((job, before)) = lock(&TIMED).as_mut().zip(before) {
        job.delivering = before;
    }
    written
}

/// Creates a temporary file that is not to outlive the program. There is one at a time.
pub(super) fn draft(path: &Path) -> io::Result<std::fs::File> {
    let mut draft = lock(&DRAFT);
    let file = std::fs::File::create_new(path)?;
    *draft = Some(path.to_owned());
    Ok(file)
}

pub(super) fn start(interrupt: Arc<AtomicBool>) -> Result<()> {
    let watch = move || {
        while !interrupt.load(Ordering::Relaxed) {
            thread::sleep(TICK);
            if lock(&TIMED).as_mut().is_some_and(|job| job.is_stuck(Instant::now())) {
                abort(Stop::Timeout);
            }
        }
        thread::sleep(AFTER_SIGNAL);
        abort(Stop::Signal)
    };
    let started = thread::Builder::new().spawn(watch);
    started.map(drop).map_err(|error| Error::input(format!("cannot start a thread: {error}")))
}

fn abort(stop: Stop) -> ! {
    Process::kill_all();
    // The lock is held to the end, so that no other draft is made.
    let draft = lock(&DRAFT);
    let _ = draft.as_ref().map(std::fs::remove_file);
    let (said, heard) = mpsc::channel();
    let _ = thread::Builder::new().spawn(move || {
        let note =
            "the run did not end in time to give a result; its input or output may be blocked";
        said.send(writeln!(io::stderr(), "error: stopped by {stop}\n  {note}"))
    });
    let _ = heard.recv_timeout(FOR_MESSAGE);
    // An ordinary exit would flush standard output.
    signal_hook::low_level::exit(Status::Incomplete.code().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_job_that_is_silent_long_after_its_deadline_is_stuck() {
        let (deadline, meter) = (Instant::now(), Arc::default());
        let mut job = Timed {
            deadline,
            meter,
            in_batch: false,
            delivering: false,
            polls: 0,
            alive: deadline,
        };
        let after = |seconds| deadline + Duration::from_secs(seconds);
        assert!(!job.is_stuck(after(4)));
        job.meter.polls.add(1);
        assert!(!job.is_stuck(after(10)));
        job.delivering = true;
        assert!(!job.is_stuck(after(100)));
        job.delivering = false;
        assert!(!job.is_stuck(after(104)) && job.is_stuck(after(106)));
    }
}
