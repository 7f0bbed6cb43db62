//! Cuts short a job that has not stopped by itself: one that is blocked on a pipe, works or grows
//! where it meets no cancellation point, or is refused memory.
//!
//! It ends the adapters, removes the temporary output file and [restarts](super::restart) the
//! program, which gives the model's row and goes on with the batch. A reader may take its time over
//! a result that was finished in time.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, mpsc};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use occurra::program::{Margin, kill_adapters, resident_bytes, sampling_interval};
use occurra::{Diagnostic, Stop};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate};

use super::restart::{self, CutShort, Found};
use super::{Result, Status, allocator};

/// The time that a job has after a signal, and then the fresh process: under a second in all.
const AFTER_SIGNAL: Duration = Duration::from_millis(700);
const AFTER_RESTART: Duration = Duration::from_millis(200);
/// The time that a job has to unwind after its [`Margin`].
const FOR_UNWINDING: Duration = Duration::from_millis(150);
/// A job that has had less of the processor than this since its deadline is waiting, perhaps for
/// a disk or for its turn on a busy machine. It is given `FOR_WAITING` instead of its margin.
const LEAST_WORK: Duration = Duration::from_millis(250);
const FOR_WAITING: Duration = Duration::from_secs(5);
/// Standard error may be blocked too.
const FOR_MESSAGE: Duration = Duration::from_millis(100);

static INTERRUPT: OnceLock<Arc<AtomicBool>> = OnceLock::new();
static WATCHDOG: OnceLock<Thread> = OnceLock::new();
/// A thread that is refused memory needs these locks, so nothing is allocated under them.
static JOB: Mutex<Option<Watched>> = Mutex::new(None);
static DRAFT: Mutex<Option<PathBuf>> = Mutex::new(None);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What the watchdog must know of a job.
pub(super) struct Terms {
    pub deadline: Option<Instant>,
    /// The limit on the resident size of the process.
    pub memory: u64,
    /// The models after this one must not be lost to a slow reader of its partial result.
    pub in_batch: bool,
    /// Reads the job's counters.
    pub found: Box<dyn Fn() -> Found + Send>,
}

/// The job that is running.
struct Watched {
    terms: Terms,
    margin: Margin,
    /// The resident size at which it is cut short.
    most_resident: u64,
    is_delivering: bool,
    /// When it started, or last waited for its reader with the right to do so.
    excused_until: Instant,
    /// The processor time of the process when the job was first seen to be late.
    work_when_late: Option<Duration>,
}

impl Watched {
    fn new(terms: Terms, now: Instant, resident: u64) -> Self {
        let timeout = terms.deadline.unwrap_or(now).saturating_duration_since(now);
        let margin = Margin::of(timeout, terms.memory);
        // A tenth over the limit, of which the first six hundredths are the margin.
        let most_resident = terms.memory.max(resident).saturating_add(margin.bytes / 3 * 5);
        Self {
            terms,
            margin,
            most_resident,
            is_delivering: false,
            excused_until: now,
            work_when_late: None,
        }
    }

    /// How long the job has gone on past its deadline with no excuse, if at all.
    fn lateness(&mut self, now: Instant) -> Option<Duration> {
        if self.is_delivering {
            self.excused_until = now;
            self.work_when_late = None;
            return None;
        }
        now.checked_duration_since(self.terms.deadline?.max(self.excused_until))
    }

    /// Whether a job that is `late` must be cut short. The process has done so much `work` by now.
    fn is_too_late(&mut self, late: Duration, work: Duration) -> bool {
        let work_since = work.saturating_sub(*self.work_when_late.get_or_insert(work));
        late > FOR_WAITING || (late > self.margin.time + FOR_UNWINDING && work_since >= LEAST_WORK)
    }
}

/// Watches a job until it is dropped. Jobs run one at a time.
pub(super) struct Watch(());

impl Watch {
    pub fn new(mut terms: Terms) -> Self {
        let now = Instant::now();
        // A model that was cut short has had its time.
        if restart::cut_short().is_some() {
            terms.deadline = terms.deadline.map(|_| now);
        }
        restart::note_memory_limit(terms.memory);
        let job = Watched::new(terms, now, resident_bytes());
        *lock(&JOB) = Some(job);
        WATCHDOG.get().into_iter().for_each(Thread::unpark);
        Self(())
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        *lock(&JOB) = None;
    }
}

pub(super) fn is_interrupted() -> bool {
    INTERRUPT.get().is_some_and(|interrupt| interrupt.load(Relaxed))
}

/// The reason why the current model must fail at once, without its file being opened.
pub(super) fn stopped_already() -> Option<Stop> {
    restart::cut_short().map(CutShort::stop).or_else(|| is_interrupted().then_some(Stop::Signal))
}

/// Runs `write`, which only hands over what is finished, and so may wait for its reader.
pub(super) fn delivering<T>(write: impl FnOnce() -> T) -> T {
    let before = lock(&JOB).as_mut().map(|job| {
        let is_in_time = job.terms.deadline.is_none_or(|deadline| Instant::now() < deadline);
        let is_excused = job.is_delivering || job.terms.in_batch || is_in_time;
        std::mem::replace(&mut job.is_delivering, is_excused)
    });
    let written = write();
    if let Some((job, before)) = lock(&JOB).as_mut().zip(before) {
        job.is_delivering = before;
    }
    written
}

/// Creates a temporary file that is not to outlive the program. There is one at a time.
pub(super) fn draft(path: &Path) -> io::Result<std::fs::File> {
    let owned = path.to_owned();
    let mut draft = lock(&DRAFT);
    let file = std::fs::File::create_new(path)?;
    *draft = Some(owned);
    Ok(file)
}

/// Call it before any other thread is started.
pub(super) fn start(interrupt: Arc<AtomicBool>) -> Result<()> {
    allocator::prepare();
    interrupt.fetch_or(restart::was_interrupted(), Relaxed);
    INTERRUPT.get_or_init(|| interrupt);
    let started = thread::Builder::new().spawn(|| cut_short(watch()));
    let started =
        started.map_err(|cause| Diagnostic::error(format!("cannot start a thread: {cause}")))?;
    WATCHDOG.get_or_init(|| started.thread().clone());
    Ok(())
}

/// Returns when the job must be cut short.
fn watch() -> Stop {
    let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let after_signal = if restart::was_interrupted() { AFTER_RESTART } else { AFTER_SIGNAL };
    let mut interrupted_at = None;
    loop {
        let now = Instant::now();
        if is_interrupted() && now - *interrupted_at.get_or_insert(now) > after_signal {
            return Stop::Signal;
        }
        let late = lock(&JOB).as_mut().and_then(|job| job.lateness(now));
        if let Some(late) = late {
            let work = processor_time();
            let is_too_late =
                |job: &mut Watched| job.lateness(now).is_some() && job.is_too_late(late, work);
            if lock(&JOB).as_mut().is_some_and(is_too_late) {
                return Stop::Timeout;
            }
        }
        let most_resident = lock(&JOB).as_ref().map_or(u64::MAX, |job| job.most_resident);
        match most_resident.checked_sub(resident_bytes()) {
            Some(spare) => thread::park_timeout(sampling_interval(spare, cores)),
            None => return Stop::Memory,
        }
    }
}

/// The processor time that this process has used, or 0 where the system does not tell.
fn processor_time() -> Duration {
    let milliseconds = || {
        let (mut system, id) = (sysinfo::System::new().ok()?, sysinfo::get_current_pid().ok()?);
        let wanted = ProcessRefreshKind::nothing().with_cpu().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, wanted);
        Some(system.process(id)?.accumulated_cpu_time())
    };
    Duration::from_millis(milliseconds().unwrap_or(0))
}

/// Ends this process. Any thread may call it, at any point, and several at once.
pub(super) fn cut_short(stop: Stop) -> ! {
    static IS_ENDING: AtomicBool = AtomicBool::new(false);
    if IS_ENDING.swap(true, Relaxed) {
        // The first caller ends this thread too, unless it is stuck or this is the same thread.
        thread::sleep(FOR_WAITING);
        _ = io::stderr().write_all(b"error: stopped by the memory limit\n");
        exit();
    }
    allocator::release_reserve();
    kill_adapters();
    // The locks are held to the end, so that no other draft is made and no other job starts.
    let draft = lock(&DRAFT);
    _ = draft.as_ref().map(std::fs::remove_file);
    let job = lock(&JOB);
    // A second try would end as the first did.
    let is_repeated = restart::cut_short().is_some() || restart::was_interrupted();
    if let Some(job) = job.as_ref().filter(|_| !is_repeated) {
        restart::restart(Some(CutShort::new(stop, (job.terms.found)())), is_interrupted());
    }
    let (said, heard) = mpsc::channel();
    _ = thread::Builder::new().spawn(move || {
        said.send(writeln!(io::stderr(), "error: stopped by {stop}, before a result was written"))
    });
    _ = heard.recv_timeout(FOR_MESSAGE);
    exit()
}

/// An ordinary exit would flush standard output, which may be blocked.
fn exit() -> ! {
    signal_hook::low_level::exit(Status::Incomplete.code().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: u64 = 1 << 20;

    /// A job with `--timeout 2 --memory 200M`.
    fn job(started: Instant) -> Watched {
        let deadline = Some(started + Duration::from_secs(2));
        let found = Box::new(Found::default);
        Watched::new(Terms { deadline, memory: 200 * MIB, in_batch: false, found }, started, MIB)
    }

    /// Whether the job is cut short at a time since its start, with so much processor time used.
    fn is_cut(job: &mut Watched, started: Instant, seconds: f64, work: f64) -> bool {
        let late = job.lateness(started + Duration::from_secs_f64(seconds));
        late.is_some_and(|late| job.is_too_late(late, Duration::from_secs_f64(work)))
    }

    #[test]
    fn a_job_that_works_on_is_cut_short_within_a_second() {
        let started = Instant::now();
        let mut job = job(started);
        let cuts = [1.9, 2.0, 2.6, 2.8].map(|seconds| is_cut(&mut job, started, seconds, seconds));
        assert_eq!(cuts, [false, false, false, true]);
        assert_eq!(job.most_resident, 220 * MIB);
    }

    #[test]
    fn a_job_that_waits_has_longer_and_one_that_delivers_has_for_ever() {
        let started = Instant::now();
        let mut job = job(started);
        assert!(!is_cut(&mut job, started, 2.0, 1.0) && !is_cut(&mut job, started, 6.0, 1.1));
        job.is_delivering = true;
        assert!(!is_cut(&mut job, started, 100.0, 1.1));
        job.is_delivering = false;
        assert!(!is_cut(&mut job, started, 104.0, 1.1) && is_cut(&mut job, started, 106.0, 1.1));
    }
}
