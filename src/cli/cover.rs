//! `occurra cover`.

use std::path::PathBuf;

use clap::Args;

use super::count::{PathArgs, criterion};
use super::options::{ModelOptions, ReductionOptions};
use super::session::Session;
use super::suites::{complain_of, percent};
use super::{Status, output};
use crate::count::Criterion;
use crate::diagnostic::Diagnostic;
use crate::error::Result;
use crate::formats::Input;
use crate::suite::{Coverage, Missing};

const MISSING_ON_A_PAGE: u64 = 50;

/// Measure what a suite covers of each criterion
#[derive(Args)]
#[command(after_help = "Examples:
  occurra cover database.cpnl suite.jsonl
  occurra cover database.cpnl suite.jsonl --criterion all-bindings --missing
  occurra cover process.pnml log.xes --criterion all-arcs --fail-under 90")]
pub(super) struct Cover {
    /// A PNML, .cpn or .cpnl file, plain or gzip
    model: PathBuf,
    /// Tests in JSON Lines, or an XES log, plain or gzip; `-` is standard input
    suite: PathBuf,
    /// A criterion to measure; repeat it for more [default: all]
    #[arg(long, value_name = "C", value_delimiter = ',', value_parser = criterion(), ignore_case = true)]
    criterion: Vec<Criterion>,
    /// List what is not covered, each with a way to reach it
    #[arg(long)]
    missing: bool,
    /// List at most this many of each criterion [default: all of up to 10000, else 20]
    #[arg(long, value_name = "N", requires = "missing")]
    limit: Option<u64>,
    /// Exit with 1 if less than this is covered of a criterion
    #[arg(long, value_name = "PERCENT", requires = "criterion", value_parser = percent)]
    fail_under: Option<f64>,
    /// Print the result as a JSON object
    #[arg(long)]
    json: bool,
    /// Also write the result, with pictures, as one HTML page
    #[arg(long, value_name = "FILE", value_parser = super::options::not_a_model)]
    html: Option<PathBuf>,
    #[command(flatten)]
    paths: PathArgs,
    #[command(flatten)]
    options: ModelOptions,
    #[command(flatten)]
    reductions: ReductionOptions,
}

impl Cover {
    pub fn run(&self, session: &Session) -> Result<Status> {
        let job = session.job();
        let reduced = job.open(&self.model, &self.options, &self.reductions)?;
        let suite = job.read_suite(Input::open(&self.suite)?, reduced.engine.net())?;
        job.stat("suite", || format!("{} tests", suite.tests.len()));
        let wanted = if self.criterion.is_empty() { Criterion::ALL } else { &self.criterion };
        let missing = match self.html {
            _ if self.missing => Missing::List(self.limit),
            Some(_) => Missing::List(Some(MISSING_ON_A_PAGE)),
            None => Missing::Omit,
        };
        let mut coverage =
            Coverage::new(&reduced, &suite, wanted, (&self.paths.options(), missing), &job.limits)?;

        let mut status = complain_of(&coverage.misfits, &suite.file);
        let model = self.model.to_string_lossy();
        let page = (self.html.as_ref())
            .map(|path| (path, coverage.page(&model, &suite.file, &reduced, &job.limits)));
        if !self.missing {
            coverage.shares.iter_mut().for_each(|share| share.missing = None);
        }
        match self.json {
            true => output::print_json(coverage.json(&model, &suite.file))?,
            false => output::print(coverage.text(&model, &suite.file))?,
        }
        if self.missing && coverage.shares.iter().any(|share| share.missing.is_none()) {
            let message = "what is missing cannot be listed without the whole graph";
            output::complain(&[
                Diagnostic::warning(message).note("--max-length N lists what is within N steps")
            ]);
        }
        if let Some((path, page)) = page {
            output::save(path, &page.finish())?;
        }
        // The share of an unknown whole proves nothing, so no threshold is judged by it.
        if coverage.requirements.size.stopped_by().is_some() {
            return Ok(Status::Incomplete);
        }
        for (answer, share) in coverage.criteria() {
            if let Some(least) = self.fail_under.filter(|&least| share.percent < least) {
                let message = format!(
                    "{}: {:.2}% is covered, which is under {least}%",
                    answer.criterion, share.percent
                );
                output::complain(&[Diagnostic::error(message)]);
                status = Status::CheckFailed;
            }
        }
        Ok(status)
    }
}
