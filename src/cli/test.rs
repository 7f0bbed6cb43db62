//! `occurra test`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use occurra::{Criterion, Report, TestOptions};

use super::count::{criterion, length};
use super::options::{self, ModelOptions, positive};
use super::run::VerdictOptions;
use super::session::Session;
use super::suites::percent;
use super::{Result, Status, output};

/// Test an implementation on the fly, and shrink what fails
#[derive(Args)]
#[command(
    after_help = "Each step is chosen after the last answer, until the criterion is covered or a bound is met.

Examples:
  occurra test sqlite.cpnl -- python3 adapter.py
  occurra test sqlite.cpnl --criterion all-call-sequences --length 3 --failures bad.jsonl -- ./adapter
  occurra test queue.cpnl --duration 60 --weight push=3 --seed 7 -- ./adapter"
)]
pub(super) struct Test {
    /// A model in any format, plain or gzip
    model: PathBuf,
    /// The adapter's program and its arguments
    #[arg(last = true, required = true, value_name = "ADAPTER")]
    command: Vec<OsString>,
    /// The criterion to cover
    #[arg(long, value_name = "C", default_value = "all-arcs", value_parser = criterion(), ignore_case = true)]
    criterion: Criterion,
    /// The most steps of a sequence, for the criteria of sequences
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = length())]
    length: u32,
    /// End after this many steps in all [default: none, or 10000 if the graph is not listed]
    #[arg(long, value_name = "N")]
    steps: Option<u64>,
    /// End after this long
    #[arg(long, value_name = "SECONDS", value_parser = options::seconds)]
    duration: Option<Duration>,
    /// Reset the implementation after at most this many steps [default: 10000]
    #[arg(long, value_name = "N", value_parser = positive::<u64>)]
    max_length: Option<u64>,
    /// The same seed gives the same steps, as long as the answers are the same
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Choose this call or transition so many times as often; 0 is never
    #[arg(long, value_name = "NAME=WEIGHT", value_parser = weight)]
    weight: Vec<(String, f64)>,
    /// Exit with 1 if less than this is covered
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    fail_under: Option<f64>,
    /// Write what ran as a suite
    #[arg(long, value_name = "FILE", value_parser = options::not_a_model)]
    record: Option<PathBuf>,
    #[command(flatten)]
    verdicts: VerdictOptions,
    #[command(flatten)]
    options: ModelOptions,
}

fn weight(text: &str) -> Result<(String, f64), &'static str> {
    let (name, weight) = options::assignment(text)?;
    Ok((name, weight.trim().parse().map_err(|_| "expected a number after `=`")?))
}

impl Test {
    pub fn run(&self, session: &Session) -> Result<Status> {
        let job = session.job();
        let mut how = TestOptions::default();
        how.criterion = self.criterion;
        how.paths.length = self.length;
        how.paths.max_length = self.max_length;
        how.steps = self.steps;
        how.duration = self.duration;
        how.seed = self.seed;
        how.weights = self.weight.clone();
        how.fail_fast = self.verdicts.fail_fast;
        how.step_timeout = self.verdicts.step_timeout;
        let report =
            job.load(&self.model, &self.options)?.test(&self.command, &how, &job.options)?;
        self.verdicts.deliver(&report, &report.run)?;
        if let Some(path) = &self.record {
            output::save(path, report.record())?;
        }
        let lacking = self.fail_under.filter(|&least| report.coverage.percent < least);
        if let Some(least) = lacking {
            let message = format!(
                "{}% of {} is covered, which is under {least}%",
                report.coverage.percent, self.criterion
            );
            output::complain(&[occurra::Diagnostic::error(message)]);
        }
        Ok(match (report.run.has_failures(), report.stopped_by()) {
            (true, _) => Status::CheckFailed,
            (_, Some(_)) => Status::Incomplete,
            _ if lacking.is_some() => Status::CheckFailed,
            _ => Status::Done,
        })
    }
}
