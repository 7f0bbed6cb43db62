//! What every call starts from: its threads and limits, the model's engine, suites and output.

use std::io::{self, BufWriter, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::model::BuiltGraph;
use super::{Event, Model, Options};
use crate::count::PathOptions;
use crate::diagnostic::Diagnostic;
use crate::error::{Error, Result};
use crate::formats::Input;
use crate::limits::Limits;
use crate::limits::system::processor_time;
use crate::net::{Direction, Net, Place};
use crate::reduce::Reduced;
use crate::strategy::Strategy;
use crate::suite::{Basis, BasisQuestion, LogOptions, Suite};
use crate::threads::run_job;

/// One call, on its own threads.
pub(super) struct Job<'a> {
    pub options: &'a Options,
    pub limits: &'a Limits,
}

/// What a call about tests works with: an engine to fire them, and a way to their requirements.
pub(super) struct Testing<'m> {
    pub reduced: Reduced,
    source: Source<'m>,
}

enum Source<'m> {
    Built(&'m BuiltGraph),
    Asked(Box<Strategy>),
}

impl Testing<'_> {
    pub fn basis(&self, question: BasisQuestion) -> Result<Basis<'_>> {
        self.reduced.reductions.check_length(question.max_length)?;
        match &self.source {
            Source::Built(built) => Ok(Basis::Listed(Arc::clone(&built.explored))),
            Source::Asked(strategy) => strategy.answer(&question),
        }
    }
}

impl Options {
    /// Does the `work` of a call under these options.
    pub(super) fn run<T: Send>(
        &self,
        work: impl FnOnce(&Job<'_>) -> Result<T> + Send,
    ) -> Result<T> {
        let mut limits = self.limits();
        // A listener that fails stops this call alone, so the caller's flag is only copied.
        let cancelled = Arc::clone(&limits.interrupt);
        if self.monitor.is_some() {
            limits.interrupt = Arc::new(cancelled.load(Ordering::Relaxed).into());
        }
        let mut failure = None;
        let on_sample = |_: &_| {
            let Some(monitor) = self.monitor.as_ref().filter(|_| failure.is_none()) else { return };
            failure = monitor.tell(Event::Progress(&monitor.progress())).err();
            let must_stop = failure.is_some() || cancelled.load(Ordering::Relaxed);
            limits.interrupt.store(must_stop, Ordering::Relaxed);
        };
        let outcome = run_job(self.threads, &limits, on_sample, || {
            limits.meter.threads.set(rayon::current_num_threads() as u64);
            work(&Job { options: self, limits: &limits })
        });
        failure.map_or(outcome, Err)
    }

    /// The options of a small piece of work, which needs one thread for its large stack.
    pub(super) fn one_thread() -> Self {
        Self { threads: Some(NonZeroUsize::MIN), ..Self::default() }
    }

    pub(super) fn tell(&self, event: Event<'_>) -> Result<()> {
        self.monitor.as_ref().map_or(Ok(()), |monitor| monitor.tell(event))
    }

    pub(super) fn warn(&self, warnings: &[Diagnostic]) -> Result<()> {
        if warnings.is_empty() { Ok(()) } else { self.tell(Event::Warnings(warnings)) }
    }

    /// Warns of an open component, for a call that runs the net with no testers around it.
    pub(super) fn warn_if_open(&self, net: &Net) -> Result<()> {
        let is_starved = |place: &Place| {
            let is_input = place.port.as_ref().is_some_and(|it| it.direction == Direction::Input);
            is_input && place.initial.is_empty()
        };
        let warning = net.places.iter().any(is_starved).then(|| {
            Diagnostic::warning("this is an open component, and its inputs get no tokens here")
                .located(&net.file)
                .note("`occurra derive` makes the testers that send to them")
        });
        self.warn(warning.as_slice())
    }
}

impl Job<'_> {
    pub fn stage(&self, name: &str, facts: std::fmt::Arguments<'_>) -> Result<()> {
        self.options.tell(Event::Stage { name, facts: &facts.to_string() })
    }

    /// Does `work`, and tells of the files that `use` has added to `used` by then, even if it fails.
    pub fn telling_files<T>(
        &self,
        used: &boxcar::Vec<PathBuf>,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let known = used.count();
        let outcome = work();
        let told =
            used.iter().skip(known).map(|(_, path)| self.options.tell(Event::FileUsed(path)));
        let told = told.fold(Ok(()), Result::and);
        outcome.and_then(|done| told.map(|()| done))
    }

    /// What answers the questions about a model. This is the one place where a call's options
    /// reach the choice of a back end.
    pub fn strategy(&self, model: &Model, limits: &Limits) -> Result<Strategy> {
        let before = processor_time();
        let strategy = Strategy::new(
            Arc::clone(&model.net),
            self.options.engine,
            &self.options.reductions,
            limits,
        )?;
        let reduced = self.telling_files(&model.used_files, || strategy.reduced())?;
        limits.meter.set_up_cpu_nanos.add((processor_time() - before).as_nanos() as u64);
        match reduced.engine.ground() {
            Some(net) => {
                let (places, bindings) = (net.places.len(), net.transition_count());
                self.stage("engine", format_args!("ground, {places} places, {bindings} bindings"))
            }
            None => self.stage("engine", format_args!("lazy")),
        }?;
        Ok(strategy)
    }

    /// The limits for an engine that outlives this call. They never stop it, since the calls that
    /// use it have their own; within this call, the job's alarm still does.
    pub fn lasting_limits(&self) -> Limits {
        // With this baseline no growth counts, while `memory` still sizes the engine's caches.
        let baseline = if self.options.whole_process { 0 } else { u64::MAX };
        Limits { deadline: None, interrupt: Arc::default(), baseline, ..self.limits.clone() }
    }

    /// The graph that the model has already, if it is the one that this call would build.
    pub fn built<'m>(&self, model: &'m Model, max_length: Option<u64>) -> Option<&'m BuiltGraph> {
        let fits = |built: &&BuiltGraph| built.reduced.reductions == self.options.reductions;
        model
            .graph
            .as_deref()
            .filter(fits)
            .filter(|_| max_length.is_none() && self.limits.cluster.is_none())
    }

    /// The model's engine under the reductions, for a call that fires tests.
    pub fn reduced(&self, model: &Model, max_length: Option<u64>) -> Result<Reduced> {
        Ok(self.testing(model, max_length)?.reduced)
    }

    pub fn testing<'m>(&self, model: &'m Model, max_length: Option<u64>) -> Result<Testing<'m>> {
        self.options.warn_if_open(&model.net)?;
        Ok(match self.built(model, max_length) {
            Some(built) => Testing { reduced: built.reduced.clone(), source: Source::Built(built) },
            None => {
                let strategy = self.strategy(model, self.limits)?;
                Testing {
                    reduced: strategy.reduced()?.clone(),
                    source: Source::Asked(strategy.into()),
                }
            }
        })
    }

    pub fn read_suite(&self, input: Input<'_>, net: &Net) -> Result<Suite> {
        self.read_log(input, &LogOptions::default(), net)
    }

    pub fn read_log(&self, input: Input<'_>, log: &LogOptions, net: &Net) -> Result<Suite> {
        let suite = Suite::read(input, log, net, self.limits)?;
        self.options.warn(&suite.warnings)?;
        self.stage("suite", format_args!("{} tests", suite.tests.len()))?;
        Ok(suite)
    }

    /// Streams to `out` through a buffer, and polls the limits as it goes. To fail with an
    /// [`Error`], `write` wraps it in [`io::Error::other`].
    pub fn write<T>(
        &self,
        out: &mut dyn Write,
        write: impl FnOnce(&mut dyn Write) -> io::Result<T>,
    ) -> Result<T> {
        let mut out = BufWriter::new(Polled { out, limits: self.limits });
        let written = write(&mut out)?;
        out.flush()?;
        Ok(written)
    }
}

/// Refuses what the type of the options cannot.
pub(super) fn checked(paths: &PathOptions) -> Result<&PathOptions> {
    match paths {
        PathOptions { k: 0, .. } => Err(Error::input("k must be at least 1")),
        PathOptions { length: 0 | 1001.., .. } => {
            Err(Error::input("a length must be from 1 to 1000"))
        }
        _ => Ok(paths),
    }
}

struct Polled<'a> {
    out: &'a mut dyn Write,
    limits: &'a Limits,
}

impl Write for Polled<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.limits.check_time().map_err(|stop| io::Error::other(Error::from(stop)))?;
        // All at once, so that the last piece is not timed again after a wait for its reader.
        self.out.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
