//! `occurra mutate`.

use std::path::PathBuf;

use clap::Args;

use super::count::{PathArgs, criterion};
use super::options::{ModelOptions, ReductionOptions, positive};
use super::session::Session;
use super::suites::{complain_of, percent};
use super::{Status, output};
use crate::count::Criterion;
use crate::diagnostic::Diagnostic;
use crate::error::Result;
use crate::formats::Input;
use crate::report::json::put_skipped;
use crate::suite::{GenerateOptions, MutateOptions, Player, Replayed, Study};

/// Score a suite by the faults that it reveals, or compare the criteria that way
#[derive(Args)]
#[command(after_help = "Examples:
  occurra mutate database.cpnl suite.jsonl
  occurra mutate database.cpnl --observe Performing --equivalence database-classes.cpnl")]
pub(super) struct Mutate {
    /// A PNML, .cpn or .cpnl file, plain or gzip; `-` is standard input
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
    #[arg(long, value_name = "N", default_value_t = 2000, value_parser = positive::<u64>)]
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
    #[arg(long, value_name = "N", default_value_t = 1_000_000)]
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
        let (reduced, limits) =
            (job.open(&self.model, &self.options, &self.reductions)?, &job.limits);
        let observed = (self.blind || !self.observe.is_empty()).then(|| self.observe.clone());
        let options = MutateOptions { observed, most: self.mutants, seed: self.seed };
        let mut status = Status::Done;
        let mut skipped_events = None;
        let study = if let Some(path) = &self.suite {
            let suite = job.read_suite(Input::open(path)?, reduced.engine.net())?;
            skipped_events = suite.skipped_events;
            let replayed = Replayed::new(&suite, &Player::new(&reduced.engine)?, limits)?;
            status = complain_of(&replayed.misfits, &suite.file);
            Study::of_suite(&reduced.engine, replayed.sequences, &options, limits)?
        } else {
            let criteria = Criterion::ALL
                .iter()
                .filter(|each| self.criterion.is_empty() || self.criterion.contains(each));
            let paths = self.paths.options();
            let generate =
                GenerateOptions { paths, max_steps: self.max_steps, ..GenerateOptions::default() };
            Study::of_criteria(
                &reduced,
                &criteria.copied().collect::<Vec<_>>(),
                &generate,
                &options,
                limits,
            )?
        };
        let model = self.model.to_string_lossy();
        match self.json {
            true => {
                let mut object = study.json(&model);
                put_skipped(&mut object, skipped_events);
                output::print_json(object)?
            }
            false => output::print(study.text(&model))?,
        }
        if study.stopped_by.is_some() {
            status = Status::Incomplete;
        } else if let Some(least) = self.fail_under.filter(|&least| study.percent(0) < least) {
            output::complain(&[Diagnostic::error(format!("the mutation score is under {least}%"))]);
            status = Status::CheckFailed;
        }
        if let Some(path) = &self.html {
            output::save(path, &study.page(&model).finish())?;
        }
        Ok(status)
    }
}
