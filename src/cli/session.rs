//! What every command starts from: the limits, the model and its engine.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::options::{ModelOptions, ReductionOptions, RunOptions};
use super::progress::{self, Progress};
use super::restart::{self, Found};
use super::watchdog::{self, Terms, Watch};
use super::{files, output, signals};
use crate::diagnostic::Diagnostic;
use crate::error::Result;
use crate::formats::{self, Input, Overrides};
use crate::limits::Limits;
use crate::net::{Direction, Net, Place};
use crate::reduce::{Reduced, Reductions};
use crate::strategy::Strategy;
use crate::suite::Suite;

pub(super) struct Session {
    options: RunOptions,
    outputs: Vec<PathBuf>,
    used_files: Arc<boxcar::Vec<PathBuf>>,
    interrupt: Arc<AtomicBool>,
}

/// The work on one model, with limits of its own. While it lives, a terminal shows its progress.
pub(super) struct Job<'a> {
    pub limits: Limits,
    session: &'a Session,
    started: Instant,
    _progress: Option<Progress>,
    _watch: Watch,
}

impl Session {
    pub fn start(options: RunOptions, outputs: Vec<PathBuf>, has_adapters: bool) -> Result<Self> {
        let interrupt = signals::listen(has_adapters)?;
        watchdog::start(Arc::clone(&interrupt))?;
        Ok(Self { options, outputs, used_files: Arc::default(), interrupt })
    }

    pub fn is_quiet(&self) -> bool {
        self.options.quiet
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupt.load(Ordering::Relaxed)
    }

    /// Refuses an output that is a file which a model or an equivalence has used.
    pub fn keep_used_files(&self) -> Result<()> {
        let keep = |used| self.outputs.iter().try_for_each(|output| files::keep(used, output));
        self.used_files.iter().map(|(_, used)| used.as_path()).try_for_each(keep)
    }

    /// Does the `work` on the next model of a batch. What it gives survives a [`restart`], and so
    /// do the files that it has used. Its job must begin and end within it.
    pub fn remembered<T: Serialize + DeserializeOwned>(&self, work: impl FnOnce() -> T) -> T {
        let known = self.used_files.count();
        let (outcome, used_files): (T, Vec<OsString>) = restart::remembered(|| {
            let outcome = work();
            (outcome, self.used_files.iter().skip(known).map(|(_, path)| path.into()).collect())
        });
        if self.used_files.count() == known {
            used_files.into_iter().for_each(|path| _ = self.used_files.push(path.into()));
        }
        outcome
    }

    pub fn job(&self) -> Job<'_> {
        self.job_among(1)
    }

    /// The job for one of so many models.
    pub fn job_among(&self, models: usize) -> Job<'_> {
        let (options, started, mut limits) = (&self.options, Instant::now(), Limits::default());
        limits.max_markings = options.max_markings;
        limits.memory = options.memory.unwrap_or(limits.memory);
        limits.deadline = options.timeout.and_then(|timeout| started.checked_add(timeout));
        limits.interrupt = Arc::clone(&self.interrupt);
        let progress = (!options.quiet).then(|| Progress::start(&limits.meter)).flatten();
        let meter = Arc::clone(&limits.meter);
        let watch = Watch::new(Terms {
            deadline: limits.deadline,
            memory: limits.memory,
            in_batch: models > 1,
            found: Box::new(move || Found {
                markings: meter.found.get(),
                arcs: meter.probes.get(),
            }),
        });
        Job { limits, session: self, started, _progress: progress, _watch: watch }
    }
}

impl Job<'_> {
    /// Reads a model and prints its warnings.
    pub fn load(&self, model: &Path, options: &ModelOptions) -> Result<Net> {
        if let Some(stop) = watchdog::stopped_already() {
            return Err(stop.into());
        }
        let used_files = Arc::clone(&self.session.used_files);
        let overrides = Overrides { used_files, ..options.overrides() };
        let net = formats::load(model, &overrides, &self.limits)?;
        self.session.keep_used_files()?;
        self.warn(&net.warnings);
        self.stat("read", || {
            format!("{} places, {} transitions", net.places.len(), net.transitions.len())
        });
        Ok(net)
    }

    /// Reads a suite and prints its warnings.
    pub fn read_suite(&self, input: Input<'_>, net: &Net) -> Result<Suite> {
        let suite = Suite::read(input, net, &self.limits)?;
        self.warn(&suite.warnings);
        Ok(suite)
    }

    pub fn warn(&self, warnings: &[Diagnostic]) {
        if !self.session.is_quiet() {
            output::complain(warnings);
        }
    }

    /// [`load`](Self::load), for a command that runs the net with no testers around it.
    pub fn load_closed(&self, model: &Path, options: &ModelOptions) -> Result<Net> {
        let net = self.load(model, options)?;
        let is_starved = |place: &Place| {
            let is_input =
                place.port.as_ref().is_some_and(|port| port.direction == Direction::Input);
            is_input && place.initial.is_empty()
        };
        if !self.session.is_quiet() && net.places.iter().any(is_starved) {
            let message = "this is an open component, and its inputs get no tokens here";
            let advice = "`occurra derive` makes the testers that send to them";
            output::complain(&[Diagnostic::warning(message).located(&net.file).note(advice)]);
        }
        Ok(net)
    }

    /// Chooses the engine and stacks the reductions on it.
    pub fn reduce(&self, net: Arc<Net>, options: &ReductionOptions) -> Result<Reduced> {
        self.stack(net, &options.reductions())
    }

    /// [`reduce`](Self::reduce), with reductions that are not those on the command line.
    pub fn stack(&self, net: Arc<Net>, reductions: &Reductions) -> Result<Reduced> {
        self.strategy(net, reductions)?.reduced().cloned()
    }

    /// What answers the questions about a net under these reductions.
    pub fn strategy(&self, net: Arc<Net>, reductions: &Reductions) -> Result<Strategy> {
        let strategy = Strategy::new(net, reductions, &self.limits);
        let engine = &strategy.reduced()?.engine;
        self.stat("engine", || match engine.ground() {
            Some(net) => {
                format!("ground, {} places, {} bindings", net.places.len(), net.transition_count())
            }
            None => "lazy".to_owned(),
        });
        self.session.keep_used_files()?;
        Ok(strategy)
    }

    /// [`load_closed`](Self::load_closed) and then [`strategy`](Self::strategy).
    pub fn prepare(
        &self,
        model: &Path,
        options: &ModelOptions,
        reductions: &ReductionOptions,
    ) -> Result<Strategy> {
        self.strategy(Arc::new(self.load_closed(model, options)?), &reductions.reductions())
    }

    /// [`load_closed`](Self::load_closed) and then [`reduce`](Self::reduce).
    pub fn open(
        &self,
        model: &Path,
        options: &ModelOptions,
        reductions: &ReductionOptions,
    ) -> Result<Reduced> {
        self.reduce(Arc::new(self.load_closed(model, options)?), reductions)
    }

    /// Under `--stats`, says what has been done by this time.
    pub fn stat(&self, step: &str, facts: impl FnOnce() -> String) {
        if self.session.options.stats {
            output::remark(&format!(
                "{:8.3} s  {step}: {}",
                self.started.elapsed().as_secs_f64(),
                facts()
            ));
        }
    }
}

impl Drop for Job<'_> {
    fn drop(&mut self) {
        self.stat("done", || progress::statistics(&self.limits.meter));
    }
}
