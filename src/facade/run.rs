//! Running tests against an implementation, through its adapters.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::{Model, OpenComponent, Options};
use crate::error::{Error, Result};
use crate::formats::Document;
use crate::report::RunReport;
use crate::suite::{self, Adapter, Implementation, MadeUp, Source, Verdicts};
use crate::unfold::RunSettings;

/// No deadline is further off, so that the clock can hold it.
const LONGEST_WAIT: Duration = Duration::from_secs(1 << 30);

pub(super) const STEP_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) fn adapter_of(command: &[impl AsRef<OsStr>], step_timeout: Duration) -> Result<Adapter> {
    if command.is_empty() {
        return Err(Error::input("the adapter's command is empty"));
    }
    Ok(Adapter {
        source: Source::Command(command.iter().map(Into::into).collect()),
        patience: step_timeout.min(LONGEST_WAIT),
    })
}

pub(super) fn in_process(implementation: impl Implementation + 'static) -> Adapter {
    let source = Source::InProcess(Arc::new(Mutex::new(implementation)));
    Adapter { source, patience: LONGEST_WAIT }
}

/// How tests are run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RunOptions {
    /// How long an adapter has for each answer. The default is 10 seconds.
    pub step_timeout: Duration,
    /// For a suite, how many adapters run at once. The default is one.
    pub jobs: NonZeroUsize,
    /// For derived tests, the length of one unit of the model's time. The default is a second.
    pub time_unit: Duration,
    /// For a suite, runs only the tests with these names or, where none has a name, with it in theirs.
    pub only: Vec<String>,
    /// For a suite, starts no test after one has failed.
    pub fail_fast: bool,
    /// For a suite, seeks a shorter test for the first failure of each cause.
    pub shrink: bool,
}

impl Default for RunOptions {
    fn default() -> Self {
        Self {
            step_timeout: STEP_TIMEOUT,
            jobs: NonZeroUsize::MIN,
            time_unit: Duration::from_secs(1),
            only: Vec::new(),
            fail_fast: false,
            shrink: false,
        }
    }
}

impl Model {
    /// Runs a suite against an implementation. `adapter` is a program and its arguments, which
    /// reads a JSON request on each line of its input and answers each with a line.
    ///
    /// ```no_run
    /// use occurra::{Model, Options, RunOptions};
    ///
    /// let (model, how) = (Model::load("datasets/database.cpnl")?, RunOptions::default());
    /// let report = model.run("suite.jsonl", &["python3", "adapter.py"], &how, &Options::default())?;
    /// assert!(!report.has_failures(), "{report}");
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn run(
        &self,
        suite: impl Into<Document>,
        adapter: &[impl AsRef<OsStr>],
        how: &RunOptions,
        options: &Options,
    ) -> Result<RunReport> {
        self.run_through(&suite.into(), adapter_of(adapter, how.step_timeout)?, how, options)
    }

    /// As [`run`](Self::run), against an implementation in this process. `jobs` and `step_timeout`
    /// do not apply.
    ///
    /// ```
    /// use occurra::{Implementation, Model, Options, RunOptions};
    /// use serde_json::{Value, json};
    ///
    /// struct Unwilling;
    ///
    /// impl Implementation for Unwilling {
    ///     fn answer(&mut self, request: &Value) -> Result<Value, String> {
    ///         Ok(json!({"ok": request["action"] == "reset"}))
    ///     }
    /// }
    ///
    /// let (model, how) = (Model::load("datasets/database.cpnl")?, RunOptions::default());
    /// let report = model.run_in_process("datasets/database-suite.jsonl", Unwilling, &how, &Options::default())?;
    /// assert!(report.has_failures());
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn run_in_process(
        &self,
        suite: impl Into<Document>,
        implementation: impl Implementation + 'static,
        how: &RunOptions,
        options: &Options,
    ) -> Result<RunReport> {
        let how = RunOptions { jobs: NonZeroUsize::MIN, ..how.clone() };
        self.run_through(&suite.into(), in_process(implementation), &how, options)
    }

    fn run_through(
        &self,
        document: &Document,
        adapter: Adapter,
        how: &RunOptions,
        options: &Options,
    ) -> Result<RunReport> {
        let settings = suite::RunOptions {
            adapter,
            jobs: how.jobs.get(),
            shrinks: how.shrink,
            fails_fast: how.fail_fast,
        };
        options.run(|job| {
            let input = document.open()?;
            let made_up = MadeUp::of(&self.net, job.limits)?;
            let engine = match &made_up {
                Some(made_up) => made_up.engine.clone(),
                None => job.reduced(self, None)?.engine,
            };
            let mut suite = job.read_suite(input, &self.net)?;
            suite.keep_only(&how.only)?;
            let verdicts = suite::run(&suite, &engine, made_up.as_ref(), &settings, job.limits)?;
            options.warn(&verdicts.warnings)?;
            Ok(RunReport::of(&self.net, &suite.file, verdicts))
        })
    }
}

impl OpenComponent {
    /// Runs the tests of [`Derivation::to_json`](crate::Derivation::to_json). `adapters` has the
    /// name of each PCO, with the program and the arguments of the adapter there.
    ///
    /// ```no_run
    /// use occurra::{Interface, Model, Options, RunOptions};
    ///
    /// let options = Options::default();
    /// let relay = Model::load("datasets/relay.cpnl")?.component(&Interface::default(), &options)?;
    /// let adapters = ["user", "peer"].map(|pco| (pco.into(), vec!["./relay".into(), pco.into()]));
    /// let report = relay.run("tests.json", &adapters, &RunOptions::default(), &options)?;
    /// assert!(!report.has_failures(), "{report}");
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn run(
        &self,
        tests: impl Into<Document>,
        adapters: &[(String, Vec<String>)],
        how: &RunOptions,
        options: &Options,
    ) -> Result<RunReport> {
        let document = tests.into();
        options.run(|job| {
            let source = document.open()?.into_text()?;
            let tests = self.component.read_tests(&source)?;
            let mut commands = BTreeMap::new();
            for (pco, command) in adapters {
                if command.is_empty() {
                    return Err(Error::input(format!(
                        "the command of the adapter at {pco} is empty"
                    )));
                }
                if commands.insert(pco.clone(), command.clone()).is_some() {
                    return Err(Error::input(format!("an adapter is given twice for {pco}")));
                }
            }
            let how = RunSettings {
                adapters: commands,
                patience: how.step_timeout,
                time_unit: how.time_unit,
            };
            let (outcomes, stopped_by) = self.component.run(&tests, &how, job.limits)?;
            let verdicts = Verdicts { outcomes, stopped_by, ..Verdicts::default() };
            Ok(RunReport::of(self.component.net(), &source.file, verdicts))
        })
    }
}
