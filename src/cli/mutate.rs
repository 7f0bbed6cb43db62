//! `occurra mutate`.

use std::path::PathBuf;

use clap::Args;
use occurra::{Criterion, Diagnostic, Document, MutateOptions, Report};

use super::count::{PathArgs, criterion, or_all};
use super::options::{ModelOptions, ReductionOptions, positive};
use super::session::Session;
use super::suites::{complain_of, percent};
use super::{Result, Status, output};

/// Score a suite by the faults that it reveals, or compare the criteria that way
#[derive(Args)]
#[command(after_help = "Examples:
  occurra mutate database.cpnl suite.jsonl
  occurra mutate database.cpnl --observe Performing --equivalence database-classes.cpnl")]
pub(super) struct Mutate {
    /// A model in any format, plain or gzip; `-` is standard input
    model: PathBuf,
    /// The tests to score [default: a generated suite for each criterion, with and without reductions]
    suite: Option<PathBuf>,
    /// A place whose tokens the tests can see; repeat it for more [default: every place]
    #[arg(long, value_name = "PLACE")]
    observe: Vec<String>,
    /// The tests see no place, but only whether each step is accepted
    #[arg(long, conflicts_with = "observe")]
    blind: bool,
    /// Of more mutants than this, draw so many at random
    #[arg(long, value_name = "N", default_value_t = MutateOptions::default().mutants, value_parser = positive::<u64>)]
    mutants: u64,
    /// The same seed draws the same mutants
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Exit with 1 if the suite's score is below this
    #[arg(long, value_name = "PERCENT", requires = "suite", value_parser = percent)]
    fail_under: Option<f64>,
    /// Compare only this criterion; repeat it for more
    #[arg(
        long,
        value_name = "C",
        conflicts_with = "suite",
        value_delimiter = ',', value_parser = criterion(), ignore_case = true
    )]
    criterion: Vec<Criterion>,
    #[command(flatten)]
    paths: PathArgs,
    /// Leave out a criterion whose suite has more steps than this
    #[arg(long, value_name = "N", default_value_t = MutateOptions::default().max_steps)]
    max_steps: u64,
    /// Print the result as a JSON object
    #[arg(long)]
    json: bool,
    /// Also write the result, with pictures, as one HTML page
    #[arg(long, value_name = "FILE", value_parser = super::options::not_a_model)]
    html: Option<PathBuf>,
    #[command(flatten)]
    options: ModelOptions,
    #[command(flatten)]
    reductions: ReductionOptions,
}

impl Mutate {
    pub fn run(&self, session: &Session) -> Result<Status> {
        let job = session.job();
        let mut options = job.under(&self.reductions);
        options.pictures = self.html.is_some();
        let mut how = MutateOptions::default();
        how.suite = self.suite.as_ref().map(Document::file);
        how.observed = (self.blind || !self.observe.is_empty()).then(|| self.observe.clone());
        how.mutants = self.mutants;
        how.seed = self.seed;
        how.criteria = or_all(&self.criterion).to_vec();
        how.paths = self.paths.options();
        how.max_steps = self.max_steps;
        let scores = job.load(&self.model, &self.options)?.mutate(&how, &options)?;

        let mut status = complain_of(&scores.misfits, &self.suite.clone().unwrap_or_default());
        output::show(&scores, self.json)?;
        if scores.stopped_by.is_some() {
            status = Status::Incomplete;
        } else if let Some(least) = self.fail_under.filter(|&it| scores.suites[0].percent < it) {
            output::complain(&[Diagnostic::error(format!("the mutation score is under {least}%"))]);
            status = Status::CheckFailed;
        }
        if let Some(path) = &self.html {
            output::save(path, &scores.page().to_string())?;
        }
        Ok(status)
    }
}
