//! What every command starts from: the limits, the model and its engine.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use super::options::{ModelOptions, ReductionOptions, RunOptions};
use super::progress::{self, Progress};
use super::{Status, output};
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::net::Net;
use crate::reduce::{self, Reduced, Reductions};
use crate::{engine, formats};

pub(super) struct Session {
    options: RunOptions,
    interrupt: Arc<AtomicBool>,
}

/// The work on one model, with limits of its own. While it lives, a terminal shows its progress.
pub(super) struct Job<'a> {
    pub limits: Limits,
    session: &'a Session,
    started: Instant,
    _progress: Option<Progress>,
}

impl Session {
    pub fn start(options: RunOptions) -> Result<Self> {
        let interrupt = Arc::default();
        // A second interrupt ends a run that cannot answer, such as one waiting for its input.
        flag::register_conditional_shutdown(
            SIGINT,
            Status::Incomplete.code().into(),
            Arc::clone(&interrupt),
        )
        .and_then(|_| flag::register(SIGINT, Arc::clone(&interrupt)))
        .and_then(|_| flag::register(SIGTERM, Arc::clone(&interrupt)))
        .map_err(|error| Error::input(format!("cannot handle signals: {error}")))?;
        Ok(Self { options, interrupt })
    }

    pub fn is_quiet(&self) -> bool {
        self.options.quiet
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupt.load(Ordering::Relaxed)
    }

    pub fn job(&self) -> Job<'_> {
        let (options, started, mut limits) = (&self.options, Instant::now(), Limits::default());
        limits.max_markings = options.max_markings;
        limits.memory = options.memory.unwrap_or(limits.memory);
        limits.deadline = options.timeout.and_then(|timeout| started.checked_add(timeout));
        limits.interrupt = Arc::clone(&self.interrupt);
        let progress = (!options.quiet).then(|| Progress::start(&limits.meter)).flatten();
        Job { limits, session: self, started, _progress: progress }
    }
}

impl Job<'_> {
    /// Reads a model and prints its warnings.
    pub fn load(&self, model: &Path, options: &ModelOptions) -> Result<Net> {
        let net = formats::load(model, &options.overrides(), &self.limits)?;
        if !self.session.is_quiet() {
            output::complain(&net.warnings);
        }
        self.stat("read", || {
            format!("{} places, {} transitions", net.places.len(), net.transitions.len())
        });
        Ok(net)
    }

    /// Chooses the engine and stacks the reductions on it.
    pub fn reduce(&self, net: Arc<Net>, options: &ReductionOptions) -> Result<Reduced> {
        self.stack(net, &options.reductions())
    }

    /// [`reduce`](Self::reduce), with reductions that are not those on the command line.
    pub fn stack(&self, net: Arc<Net>, reductions: &Reductions) -> Result<Reduced> {
        let engine = engine::choose(net, &self.limits)?;
        self.stat("engine", || match engine.ground() {
            Some(net) => {
                format!("ground, {} places, {} bindings", net.places.len(), net.transition_count())
            }
            None => "lazy".to_owned(),
        });
        reduce::stack(engine, reductions, &self.limits)
    }

    /// [`load`](Self::load) and then [`reduce`](Self::reduce).
    pub fn open(
        &self,
        model: &Path,
        options: &ModelOptions,
        reductions: &ReductionOptions,
    ) -> Result<Reduced> {
        self.reduce(Arc::new(self.load(model, options)?), reductions)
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
