//! `occurra cover`.

use std::path::PathBuf;

use clap::Args;
use occurra::{CoverOptions, Coverage, Criterion, Diagnostic, Report};

use super::count::{PathArgs, criterion, or_all};
use super::options::{ModelOptions, ReductionOptions};
use super::session::Session;
use super::suites::{complain_of, percent};
use super::{Result, Status, output};

const MISSING_ON_A_PAGE: u64 = 50;

/// Measure what a suite covers of each criterion
#[derive(Args)]
#[command(after_help = "Examples:
  occurra cover database.cpnl suite.jsonl
  occurra cover database.cpnl suite.jsonl --criterion all-bindings --missing
  occurra cover process.pnml log.xes --criterion all-arcs --fail-under 90")]
pub(super) struct Cover {
    /// A model in any format, plain or gzip
    model: PathBuf,
    /// Tests in JSON Lines, a log in XES or CSV, or a path of GraphWalker or AltWalker, plain or
    /// gzip; `-` is standard input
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
    /// Do not fail for tests that the model cannot follow, up to this share of all
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    max_misfits: Option<f64>,
    /// The column of a CSV log that names the case
    #[arg(long, value_name = "COLUMN")]
    case: Option<String>,
    /// The column that names the transition, or the attribute or classifier of an XES log
    #[arg(long, value_name = "NAME")]
    activity: Option<String>,
    /// The column of a CSV log that orders the events of a case
    #[arg(long, value_name = "COLUMN")]
    timestamp: Option<String>,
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
    fn judge_misfits(&self, coverage: &Coverage) -> Status {
        let Some(most) = self.max_misfits.filter(|_| !coverage.misfits.is_empty()) else {
            return complain_of(&coverage.misfits, &self.suite);
        };
        let share = coverage.misfit_percent();
        let message = format!("the model cannot follow {share:.2}% of the tests");
        if share <= most {
            output::complain(&[Diagnostic::warning(message).note("--json lists them")]);
            return Status::Done;
        }
        let status = complain_of(&coverage.misfits, &self.suite);
        output::complain(&[Diagnostic::error(format!("{message}, which is over {most}%"))]);
        status
    }

    pub fn run(&self, session: &Session) -> Result<Status> {
        let job = session.job();
        let mut options = job.under(&self.reductions);
        options.pictures = self.html.is_some();
        let mut what = CoverOptions::default();
        what.criteria = or_all(&self.criterion).to_vec();
        what.paths = self.paths.options();
        what.missing = self.missing || self.html.is_some();
        what.limit = if self.missing { self.limit } else { Some(MISSING_ON_A_PAGE) };
        what.log.case = self.case.clone();
        what.log.activity = self.activity.clone();
        what.log.timestamp = self.timestamp.clone();
        let model = job.load(&self.model, &self.options)?;
        let mut coverage = model.cover_with(&self.suite, &what, &options)?;

        let mut status = self.judge_misfits(&coverage);
        let page = self.html.as_ref().map(|path| (path, coverage.page()));
        if !self.missing {
            coverage.criteria.iter_mut().for_each(|each| each.missing = None);
        }
        output::show(&coverage, self.json)?;
        if self.missing && coverage.criteria.iter().any(|each| each.missing.is_none()) {
            let message = "what is missing cannot be listed without the whole graph";
            let advice = "--max-length N lists what is within N steps";
            output::complain(&[Diagnostic::warning(message).note(advice)]);
        }
        if let Some((path, page)) = page {
            output::save(path, &page.to_string())?;
        }
        // The share of an unknown whole proves nothing, so no threshold is judged by it.
        if coverage.stopped_by.is_some() {
            return Ok(Status::Incomplete);
        }
        for each in &coverage.criteria {
            if let Some(least) = self.fail_under.filter(|&least| each.percent < least) {
                output::complain(&[Diagnostic::error(format!(
                    "{}: {:.2}% is covered, which is under {least}%",
                    each.criterion, each.percent
                ))]);
                status = Status::CheckFailed;
            }
        }
        Ok(status)
    }
}
