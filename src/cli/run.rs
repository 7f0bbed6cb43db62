//! `occurra run`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::options::{self, ModelOptions, ReductionOptions};
use super::session::{Job, Session};
use super::{Status, output};
use crate::error::{Error, Result};
use crate::formats::Input;
use crate::limits::Stop;
use crate::report::verdicts;
use crate::suite::{self, Outcome, Suite};

/// Run a suite against an implementation, through its adapter
#[derive(Args)]
#[command(
    after_help = "The adapter reads a JSON request on each line of its input, and answers each with a line.

Examples:
  occurra run database.cpnl suite.jsonl -- python3 adapter.py
  occurra run database.cpnl suite.jsonl --jobs 4 --junit report.xml -- ./adapter"
)]
pub(super) struct Run {
    /// A PNML, .cpn or .cpnl file, plain or gzip
    model: PathBuf,
    /// Tests in JSON Lines, or an XES log; `-` is standard input
    suite: PathBuf,
    /// The adapter's program and its arguments
    #[arg(last = true, required = true, value_name = "ADAPTER")]
    command: Vec<OsString>,
    /// Write the verdicts as JUnit XML too
    #[arg(long, value_name = "FILE")]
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
}

/// No deadline is further off, so that the clock can hold it.
const LONGEST_WAIT: Duration = Duration::from_secs(1 << 30);

impl Run {
    pub fn run(&self, session: &Session) -> Result<Status> {
        let job = session.job();
        let (outcomes, stopped_by) = self.conform(&job, Input::open(&self.suite)?)?;
        let model = self.model.to_string_lossy();
        match self.json {
            true => output::print_json(verdicts::json(&model, &outcomes, stopped_by))?,
            false => output::print(verdicts::text(&outcomes, stopped_by))?,
        }
        if let Some(path) = &self.junit {
            output::save(path, &verdicts::junit(&self.suite.to_string_lossy(), &outcomes))?;
        }
        Ok(match stopped_by {
            Some(_) => Status::Incomplete,
            None if outcomes.iter().any(|outcome| outcome.verdict.is_bad()) => Status::CheckFailed,
            None => Status::Done,
        })
    }

    fn conform(&self, job: &Job<'_>, input: Input<'_>) -> Result<(Vec<Outcome>, Option<Stop>)> {
        let engine = job.open(&self.model, &self.options, &self.reductions)?.engine;
        let suite = Suite::read(input, engine.net(), &job.limits)?;
        if suite.tests.is_empty() {
            // A job that tests nothing must not be green.
            return Err(Error::input("the suite holds no tests").or_in(&suite.file));
        }
        let (adapter, patience) = (self.command.clone(), self.step_timeout.min(LONGEST_WAIT));
        suite::run(
            &suite,
            &engine,
            &suite::RunOptions { adapter, jobs: self.jobs.into(), patience },
            &job.limits,
        )
    }
}
