//! What every command starts from: the options of its calls, and the printing of their events.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use occurra::program::default_memory;
use occurra::{Cancel, Event, Generated, Model, Monitor, Options};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::options::{ModelOptions, ReductionOptions, RunOptions};
use super::progress::{self, ProgressLine};
use super::restart::{self, Found};
use super::watchdog::{self, Terms, Watch};
use super::{Result, files, output, signals};

pub(super) struct Session {
    options: RunOptions,
    files: Arc<Files>,
    cancel: Cancel,
    /// So many processes of this command share the machine.
    sharers: usize,
}

/// The files that the command will write, and those that its models have read by `use`.
struct Files {
    outputs: Vec<PathBuf>,
    used: boxcar::Vec<PathBuf>,
}

impl Files {
    fn keep(&self, used: &Path) -> Result<()> {
        self.outputs.iter().try_for_each(|output| files::keep(used, output))
    }
}

type PlanHandler = Box<dyn Fn(&Generated) -> Result<()> + Send + Sync>;

/// Prints the events of one job.
struct Listener {
    is_quiet: bool,
    has_stats: bool,
    started: Instant,
    files: Arc<Files>,
    on_plan: OnceLock<PlanHandler>,
}

impl Listener {
    fn hear(&self, event: Event<'_>) -> Result<()> {
        match event {
            Event::Warnings(warnings) if !self.is_quiet => output::complain(warnings),
            Event::Stage { name, facts } => {
                // What one count of a comparison has freed must not hide the memory of the next.
                (name == "trial").then(super::allocator::release_free_memory);
                self.stat(name, facts);
            }
            Event::FileUsed(path) => {
                self.files.used.push(path.to_owned());
                self.files.keep(path)?;
            }
            Event::Planned(suite) => self.on_plan.get().map_or(Ok(()), |handle| handle(suite))?,
            _ => {}
        }
        Ok(())
    }

    /// Under `--stats`, says what has been done by this time.
    fn stat(&self, stage: &str, facts: &str) {
        if self.has_stats {
            let seconds = self.started.elapsed().as_secs_f64();
            output::remark(&format!("{seconds:8.3} s  {stage}: {facts}"));
        }
    }
}

/// The work on one model, with limits of its own. While it lives, a terminal shows its progress.
pub(super) struct Job {
    /// For each of its calls.
    pub options: Options,
    /// The position of its model in the batch.
    pub position: usize,
    monitor: Monitor,
    listener: Arc<Listener>,
    _progress: Option<ProgressLine>,
    _watch: Watch,
}

impl Session {
    pub fn start(
        options: RunOptions,
        outputs: Vec<PathBuf>,
        has_adapters: bool,
        sharers: usize,
    ) -> Result<Self> {
        let interrupt: Arc<AtomicBool> = signals::listen(has_adapters)?;
        watchdog::start(Arc::clone(&interrupt))?;
        let files = Arc::new(Files { outputs, used: boxcar::Vec::new() });
        Ok(Self { options, files, cancel: interrupt.into(), sharers })
    }

    pub fn is_quiet(&self) -> bool {
        self.options.quiet
    }

    pub fn is_interrupted(&self) -> bool {
        self.cancel.is_cancelled()
    }

    /// Refuses an output that is a file which some model or equivalence has used.
    pub fn keep_used_files(&self) -> Result<()> {
        self.files.used.iter().try_for_each(|(_, used)| self.files.keep(used))
    }

    /// Does the `work` on the next model of a batch. What it gives survives a [`restart`], and so
    /// do the files that it has used. Its job must begin and end within it.
    pub fn remembered<T: Serialize + DeserializeOwned>(&self, work: impl FnOnce() -> T) -> T {
        let used = &self.files.used;
        let known = used.count();
        let (outcome, paths): (T, Vec<OsString>) = restart::remembered(|| {
            let outcome = work();
            (outcome, used.iter().skip(known).map(|(_, path)| path.into()).collect())
        });
        if used.count() == known {
            paths.into_iter().for_each(|path| _ = used.push(path.into()));
        }
        outcome
    }

    pub fn used_files(&self) -> Vec<OsString> {
        self.files.used.iter().map(|(_, path)| path.into()).collect()
    }

    /// Notes the files that a copy of this process has used.
    pub fn note_used(&self, paths: Vec<OsString>) {
        paths.into_iter().for_each(|path| _ = self.files.used.push(path.into()));
    }

    /// The job of a command that takes one model.
    pub fn job(&self) -> Job {
        self.job_among(1, 1)
    }

    /// The job for one of so many `models`. In all it may take the timeout so many `times`.
    pub fn job_among(&self, models: usize, times: u32) -> Job {
        let &RunOptions { threads, max_markings, memory, timeout, stats, quiet } = &self.options;
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let is_shared = self.sharers > 1;
        let threads =
            threads.or(NonZeroUsize::new((cores / self.sharers).max(1)).filter(|_| is_shared));
        let memory = memory.or_else(|| is_shared.then(|| default_memory() / self.sharers as u64));
        let started = Instant::now();
        let listener = Arc::new(Listener {
            is_quiet: quiet,
            has_stats: stats,
            started,
            files: Arc::clone(&self.files),
            on_plan: OnceLock::new(),
        });
        let monitor = Monitor::new({
            let listener = Arc::clone(&listener);
            move |event| listener.hear(event)
        });
        let mut options = Options::default();
        options.threads = threads;
        options.max_markings = max_markings;
        options.memory = memory;
        options.whole_process = true;
        options.timeout = timeout;
        options.deadline = timeout.and_then(|each| started.checked_add(each.saturating_mul(times)));
        options.cancel = Some(self.cancel.clone());
        options.monitor = Some(monitor.clone());
        let watched = monitor.clone();
        let watch = Watch::new(Terms {
            deadline: options.deadline,
            memory: memory.unwrap_or_else(default_memory),
            in_batch: models > 1,
            found: Box::new(move || Found::by(&watched)),
        });
        let progress = (!quiet).then(|| ProgressLine::start(&monitor)).flatten();
        Job { options, position: 0, monitor, listener, _progress: progress, _watch: watch }
    }
}

impl Job {
    pub fn load(&self, model: &Path, changes: &ModelOptions) -> Result<Model> {
        match watchdog::stopped_already() {
            Some(stop) => Err(stop.into()),
            None => Model::read(model, &changes.load_options(), &self.options),
        }
    }

    /// What its search has found so far, in this process or in the one that was cut short.
    pub fn found(&self) -> Found {
        restart::cut_short().map_or_else(|| Found::by(&self.monitor), |model| model.found)
    }

    /// Its options, with reductions.
    pub fn under(&self, reductions: &ReductionOptions) -> Options {
        let mut options = self.options.clone();
        options.engine = reductions.engine;
        options.reductions = reductions.reductions();
        options
    }

    /// Has `handle` called when `generate` knows its suite, before any of that is written.
    pub fn on_plan(&self, handle: impl Fn(&Generated) -> Result<()> + Send + Sync + 'static) {
        self.listener.on_plan.get_or_init(|| Box::new(handle));
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.listener.stat("done", &progress::statistics(&self.monitor.progress()));
    }
}
