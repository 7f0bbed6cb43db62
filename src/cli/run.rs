//! `occurra run`.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use occurra::RunOptions;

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
    /// A PNML, .cpn or .cpnl file, plain or gzip
    model: PathBuf,
    /// Tests in JSON Lines, or an XES log, or derived tests; `-` is standard input
    suite: PathBuf,
    /// The adapter's program and its arguments
    #[arg(last = true, required_unless_present = "adapter", conflicts_with_all = ["with", "ports", "input_port", "output_port"], value_name = "ADAPTER")]
    command: Vec<OsString>,
    /// For derived tests, the adapter at a PCO; its words are split as by a shell
    #[arg(long, value_name = "PCO=COMMAND", value_parser = adapter, conflicts_with_all = ["command", "jobs", "symmetry", "equivalence", "stubborn"])]
    adapter: Vec<(String, Vec<String>)>,
    /// For derived tests, the length of one unit of the model's time
    #[arg(long, value_name = "SECONDS", default_value = "1", value_parser = options::seconds, conflicts_with = "command")]
    time_unit: Duration,
    /// Write the verdicts as JUnit XML too
    #[arg(long, value_name = "FILE", value_parser = options::not_a_model)]
    junit: Option<PathBuf>,
    /// Run this many adapters at once
    #[arg(short, long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: u16,
    /// How long the adapter has for each answer
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = options::seconds)]
    step_timeout: Duration,
    /// Print the verdicts as a JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: ModelOptions,
    #[command(flatten)]
    reductions: ReductionOptions,
    #[command(flatten)]
    interface: InterfaceOptions,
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
        how.step_timeout = self.step_timeout;
        how.jobs = NonZeroUsize::new(self.jobs.into()).unwrap_or(how.jobs);
        how.time_unit = self.time_unit;
        let report = if self.adapter.is_empty() {
            let model = job.load(&self.model, &self.options)?;
            model.run(&self.suite, &self.command, &how, &job.under(&self.reductions))?
        } else {
            let component = self.interface.open(&job, &self.model, &self.options)?;
            component.run(&self.suite, &self.adapter, &how, &job.options)?
        };
        output::show(&report, self.json)?;
        if let Some(path) = &self.junit {
            output::save(path, &report.junit())?;
        }
        let verdict = if report.has_failures() { Status::CheckFailed } else { Status::Done };
        Ok(Status::of_report(&report).max(verdict))
    }
}
