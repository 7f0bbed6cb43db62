//! `occurra run`.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use occurra::{Report, RunOptions, RunReport};

use super::options::{self, ModelOptions, ReductionOptions};
use super::session::Session;
use super::unfold::InterfaceOptions;
use super::{Result, Status, output};

/// Run a suite against an implementation, through its adapter
#[derive(Args)]
#[command(
    after_help = "The adapter reads a JSON request on each line of its input, and answers each with a line.

Examples:
  occurra run database.cpnl suite.jsonl -- python3 adapter.py
  occurra run database.cpnl suite.jsonl --jobs 4 --junit report.xml -- ./adapter
  occurra run relay.cpnl tests.json --adapter user='./relay user' --adapter peer='./relay peer'"
)]
pub(super) struct Run {
    /// A model in any format, plain or gzip
    model: PathBuf,
    /// Tests in JSON Lines, a log, or derived tests; `-` is standard input
    suite: PathBuf,
    /// The adapter's program and its arguments
    #[arg(last = true, required_unless_present = "adapter", conflicts_with_all = ["with", "ports", "input_port", "output_port"], value_name = "ADAPTER")]
    command: Vec<OsString>,
    /// For derived tests, the adapter at a PCO; its words are split as by a shell
    #[arg(long, value_name = "PCO=COMMAND", value_parser = adapter, conflicts_with_all = ["command", "jobs", "only", "shrink", "fail_fast", "failures", "symmetry", "equivalence", "stubborn"])]
    adapter: Vec<(String, Vec<String>)>,
    /// For derived tests, the length of one unit of the model's time
    #[arg(long, value_name = "SECONDS", default_value = "1", value_parser = options::seconds, conflicts_with = "command")]
    time_unit: Duration,
    /// Run this many adapters at once
    #[arg(short, long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: u16,
    /// Run only the test with this name, or else those that have it in theirs
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Seek a shorter test for the first failure of each cause
    #[arg(long)]
    shrink: bool,
    /// Exit with 1 for this verdict too
    #[arg(long, value_name = "VERDICT", value_parser = ["inconclusive"], ignore_case = true)]
    fail_on: Option<String>,
    #[command(flatten)]
    verdicts: VerdictOptions,
    #[command(flatten)]
    options: ModelOptions,
    #[command(flatten)]
    reductions: ReductionOptions,
    #[command(flatten)]
    interface: InterfaceOptions,
}

/// What `run` and `test` share.
#[derive(Args)]
pub(super) struct VerdictOptions {
    /// How long the adapter has for each answer
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = options::seconds)]
    pub step_timeout: Duration,
    /// End at the first failure
    #[arg(long)]
    pub fail_fast: bool,
    /// Write the tests that fail as a suite
    #[arg(long, value_name = "FILE", value_parser = options::not_a_model)]
    failures: Option<PathBuf>,
    /// Write the verdicts as JUnit XML too
    #[arg(long, value_name = "FILE", value_parser = options::not_a_model)]
    junit: Option<PathBuf>,
    /// Also write the result as one HTML page
    #[arg(long, value_name = "FILE", value_parser = options::not_a_model)]
    html: Option<PathBuf>,
    /// Print the result as a JSON object
    #[arg(long)]
    json: bool,
}

impl VerdictOptions {
    /// Prints a result, and saves the files that were asked for.
    pub fn deliver(&self, report: &impl Report, run: &RunReport) -> Result<()> {
        output::show(report, self.json)?;
        self.junit.iter().try_for_each(|path| output::save(path, &run.junit()))?;
        self.failures.iter().try_for_each(|path| output::save(path, run.failures()))?;
        self.html.iter().try_for_each(|path| output::save(path, &report.page().to_string()))
    }
}

fn adapter(text: &str) -> Result<(String, Vec<String>), &'static str> {
    let (pco, command) = text.split_once('=').ok_or("expected a PCO, `=` and a command")?;
    let words = shlex::split(command).ok_or("the command has a quote that is never closed")?;
    if words.is_empty() { Err("the command is empty") } else { Ok((pco.trim().to_owned(), words)) }
}

impl Run {
    pub fn run(&self, session: &Session) -> Result<Status> {
        let job = session.job();
        let mut how = RunOptions::default();
        how.step_timeout = self.verdicts.step_timeout;
        how.fail_fast = self.verdicts.fail_fast;
        how.only = self.only.clone();
        how.shrink = self.shrink;
        how.jobs = NonZeroUsize::new(self.jobs.into()).unwrap_or(how.jobs);
        how.time_unit = self.time_unit;
        let report = if self.adapter.is_empty() {
            let model = job.load(&self.model, &self.options)?;
            model.run(&self.suite, &self.command, &how, &job.under(&self.reductions))?
        } else {
            let component = self.interface.open(&job, &self.model, &self.options)?;
            component.run(&self.suite, &self.adapter, &how, &job.options)?
        };
        self.verdicts.deliver(&report, &report)?;
        let is_red = report.has_failures() || (self.fail_on.is_some() && report.has_inconclusive());
        let verdict = if is_red { Status::CheckFailed } else { Status::Done };
        Ok(Status::of_report(&report).max(verdict))
    }
}
