//! `occurra run`.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::options::{self, ModelOptions, ReductionOptions};
use super::session::{Job, Session};
use super::unfold::Interface;
use super::{Status, output};
use crate::error::{Error, Result};
use crate::formats::{Input, read_text};
use crate::report::json::put_skipped;
use crate::report::verdicts;
use crate::suite::{self, Verdicts};
use crate::unfold::Conduct;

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
    interface: Interface,
}

fn adapter(text: &str) -> Result<(String, Vec<String>), &'static str> {
    let (pco, command) = text.split_once('=').ok_or("expected a PCO, `=` and a command")?;
    let words = shlex::split(command).ok_or("the command has a quote that is never closed")?;
    if words.is_empty() { Err("the command is empty") } else { Ok((pco.trim().to_owned(), words)) }
}

/// No deadline is further off, so that the clock can hold it.
const LONGEST_WAIT: Duration = Duration::from_secs(1 << 30);

impl Run {
    pub fn run(&self, session: &Session) -> Result<Status> {
        let job = session.job();
        let run = match self.adapter.is_empty() {
            true => self.conform(&job, Input::open(&self.suite)?)?,
            false => self.distribute(&job)?,
        };
        let Verdicts { outcomes, stopped_by, skipped_events, warnings } = run;
        job.warn(&warnings);
        let model = self.model.to_string_lossy();
        match self.json {
            true => {
                let mut object = verdicts::json(&model, &outcomes, stopped_by);
                put_skipped(&mut object, skipped_events);
                output::print_json(object)?
            }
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

    fn distribute(&self, job: &Job<'_>) -> Result<Verdicts> {
        let component = self.interface.open(job, &self.model, &self.options)?;
        let tests = component.read_tests(&read_text(&self.suite)?)?;
        let mut adapters = BTreeMap::new();
        for (pco, command) in &self.adapter {
            if adapters.insert(pco.clone(), command.clone()).is_some() {
                return Err(Error::input(format!("--adapter is given twice for {pco}")));
            }
        }
        let conduct = Conduct { adapters, patience: self.step_timeout, time_unit: self.time_unit };
        let (outcomes, stopped_by) = component.run(&tests, &conduct, &job.limits)?;
        Ok(Verdicts { outcomes, stopped_by, ..Verdicts::default() })
    }

    fn conform(&self, job: &Job<'_>, input: Input<'_>) -> Result<Verdicts> {
        let engine = job.open(&self.model, &self.options, &self.reductions)?.engine;
        let suite = job.read_suite(input, engine.net())?;
        let (adapter, patience) = (self.command.clone(), self.step_timeout.min(LONGEST_WAIT));
        suite::run(
            &suite,
            &engine,
            &suite::RunOptions { adapter, jobs: self.jobs.into(), patience },
            &job.limits,
        )
    }
}
