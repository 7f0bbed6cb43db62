//! Goes on with the same command in a fresh process, which takes this one's place.
//!
//! That ends every thread and frees all memory at once, whatever the threads were doing. The fresh
//! process is handed what each finished model of a batch gave, and does not run those again. The
//! model that was cut short fails at once with its [`Stop`], so each command prints for it what it
//! prints for any model that is stopped while it is read.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{LazyLock, OnceLock};

use occurra::program::resident_bytes;
use occurra::{Monitor, Stop};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::allocator;

/// What a search had found when it was cut short. Both figures are lower bounds.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Found {
    markings: u64,
    arcs: u64,
}

impl Found {
    pub fn by(monitor: &Monitor) -> Self {
        let progress = monitor.progress();
        // Each successor that was looked up stands for an arc.
        Self { markings: progress.markings, arcs: progress.probes }
    }

    /// Each figure after its key, or nothing if no search had begun.
    pub fn figures(self) -> impl Iterator<Item = (&'static str, u64)> {
        let figures = [("markings", self.markings), ("arcs", self.arcs)];
        figures.into_iter().filter(move |_| self.markings > 0)
    }
}

/// The work on a model that the watchdog has cut short.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct CutShort {
    /// The name of a [`Stop`].
    stopped_by: String,
    pub found: Found,
    /// The model's result had been printed by then, and must not be followed by another.
    was_printed: bool,
}

impl CutShort {
    pub fn new(stop: Stop, found: Found) -> Self {
        Self { stopped_by: stop.name().to_owned(), found, was_printed: IS_PRINTED.load(Relaxed) }
    }

    pub fn stop(&self) -> Stop {
        let mut others = [Stop::Timeout, Stop::Signal].into_iter();
        others.find(|stop| stop.name() == self.stopped_by).unwrap_or(Stop::Memory)
    }
}

/// What one process tells the next.
#[derive(Default, Serialize, Deserialize)]
struct Handover {
    /// What each finished model gave, in JSON.
    finished: Vec<String>,
    /// The model after those.
    cut_short: Option<CutShort>,
    is_interrupted: bool,
}

static RECEIVED: LazyLock<Handover> = LazyLock::new(|| process::receive().unwrap_or_default());

/// What each model has given so far, in JSON. It takes no lock, since any thread may be stuck.
static FINISHED: boxcar::Vec<String> = boxcar::Vec::new();

/// Whether the current model's result has been printed.
static IS_PRINTED: AtomicBool = AtomicBool::new(false);

/// The memory limit of the last job, or 0 if this process has run none.
static LAST_MEMORY_LIMIT: AtomicU64 = AtomicU64::new(0);

/// Whether a signal had come before this process took over.
pub(super) fn was_interrupted() -> bool {
    RECEIVED.is_interrupted
}

/// What became of the current model in the process before this one.
pub(super) fn cut_short() -> Option<&'static CutShort> {
    RECEIVED.cut_short.as_ref().filter(|_| FINISHED.count() == RECEIVED.finished.len())
}

/// Notes that the current model's result is about to be printed. False if that was done already,
/// by the process before this one.
pub(super) fn may_print() -> bool {
    IS_PRINTED.store(true, Relaxed);
    !cut_short().is_some_and(|model| model.was_printed)
}

pub(super) fn note_memory_limit(bytes: u64) {
    LAST_MEMORY_LIMIT.store(bytes, Relaxed);
}

/// Does the `work` on the next model of a batch, unless an earlier process has done it.
pub(super) fn remembered<T: Serialize + DeserializeOwned>(work: impl FnOnce() -> T) -> T {
    let earlier = RECEIVED.finished.get(FINISHED.count());
    let outcome = earlier.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_else(|| {
        start_model();
        work()
    });
    FINISHED.push(serde_json::to_string(&outcome).unwrap_or_default());
    IS_PRINTED.store(false, Relaxed);
    outcome
}

/// Sees to it that what the models before have left resident does not count against this one.
fn start_model() {
    /// A fresh process would page this in again.
    const PAGED_IN_CODE: u64 = 12 << 20;
    static AT_FIRST_MODEL: OnceLock<u64> = OnceLock::new();
    let Some(&at_first) = AT_FIRST_MODEL.get() else {
        AT_FIRST_MODEL.get_or_init(resident_bytes);
        return;
    };
    let left_over = || resident_bytes().saturating_sub(at_first);
    let tolerated = LAST_MEMORY_LIMIT.load(Relaxed) / 32;
    if left_over() > tolerated {
        allocator::release_free_memory();
        if left_over() > tolerated.max(PAGED_IN_CODE) && !super::watchdog::is_interrupted() {
            restart(None, false);
        }
    }
}

/// Returns only if no fresh process can be started.
pub(super) fn restart(cut_short: Option<CutShort>, is_interrupted: bool) {
    let finished = FINISHED.iter().map(|(_, json)| json.clone()).collect();
    process::replace(&Handover { finished, cut_short, is_interrupted });
}

/// The handover travels in a file that has no name, so nothing can be left behind.
#[cfg(target_os = "linux")]
mod process {
    use std::fs::File;
    use std::os::fd::AsRawFd;
    use std::os::unix::process::CommandExt;
    use std::process::Command;

    use rustix::fs::{MemfdFlags, memfd_create};

    use super::Handover;

    /// Holds the file's path, `/proc/PID/fd/N`. The id tells it from a variable that was inherited.
    const VARIABLE: &str = "OCCURRA_HANDOVER";

    fn folder() -> String {
        format!("/proc/{}/fd/", std::process::id())
    }

    fn received_path() -> Option<String> {
        std::env::var(VARIABLE).ok().filter(|path| path.starts_with(&folder()))
    }

    pub(super) fn receive() -> Option<Handover> {
        serde_json::from_slice(&std::fs::read(received_path()?).ok()?).ok()
    }

    pub(super) fn replace(handover: &Handover) -> Option<()> {
        // A file that was received is still open, and serves again.
        let file;
        let path = match received_path() {
            Some(path) => path,
            None => {
                file = File::from(memfd_create("handover", MemfdFlags::empty()).ok()?);
                format!("{}{}", folder(), file.as_raw_fd())
            }
        };
        std::fs::write(&path, serde_json::to_vec(handover).ok()?).ok()?;
        let mut arguments = std::env::args_os();
        let mut command = Command::new(std::env::current_exe().ok()?);
        _ = command.arg0(arguments.next()?).args(arguments).env(VARIABLE, path).exec();
        None
    }
}

#[cfg(not(target_os = "linux"))]
mod process {
    use super::Handover;

    pub(super) fn receive() -> Option<Handover> {
        None
    }

    pub(super) fn replace(_: &Handover) -> Option<()> {
        None
    }
}
