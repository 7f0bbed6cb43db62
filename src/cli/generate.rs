//! `occurra generate`.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use clap::{ArgGroup, Args};
use occurra::{Criterion, Document, GenerateOptions, ReachOptions};

use super::count::{PathArgs, criterion};
use super::options::{ModelOptions, ReductionOptions, positive};
use super::session::Session;
use super::suites::{OutputOptions, complain_of};
use super::{Result, Status};

/// Write a short suite that covers every requirement of a criterion
#[derive(Args)]
#[command(group = ArgGroup::new("goal").required(true), after_help = "Examples:
  occurra generate database.cpnl --criterion all-arcs -o suite.jsonl
  occurra generate database.cpnl --criterion all-paths-k-markings --sample 50 -o sample.xes
  occurra generate database.cpnl --criterion all-markings --extend suite.jsonl -o suite.jsonl
  occurra generate database.cpnl --reach 'size Acknowledged = 2'")]
pub(super) struct Generate {
    /// A model in any format, plain or gzip; `-` is standard input
    model: PathBuf,
    /// The criterion to satisfy
    #[arg(long, value_name = "C", group = "goal", value_parser = criterion(), ignore_case = true)]
    criterion: Option<Criterion>,
    /// Write a shortest test to a marking where this condition on the places holds
    #[arg(long, value_name = "EXPR", group = "goal", conflicts_with_all = ["sample", "extend"])]
    reach: Option<String>,
    #[command(flatten)]
    paths: PathArgs,
    /// Refuse a suite of more steps than this in all
    #[arg(long, value_name = "N", default_value_t = GenerateOptions::default().max_steps)]
    max_steps: u64,
    /// Cover only this many requirements, drawn at random
    #[arg(long, value_name = "N", value_parser = positive::<u64>)]
    sample: Option<u64>,
    /// The same seed gives the same sample
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Write this suite, and after it the tests that it lacks
    #[arg(long, value_name = "SUITE")]
    extend: Option<PathBuf>,
    /// With --extend, write only the tests that are added
    #[arg(long, requires = "extend")]
    only_new: bool,
    /// With --extend, leave out the tests that the model can no longer follow
    #[arg(long, requires = "extend")]
    drop_stale: bool,
    /// End each test in a marking where this condition on the places holds
    #[arg(long, value_name = "EXPR", conflicts_with_all = ["reach", "max_length"])]
    until: Option<String>,
    #[command(flatten)]
    pub output: OutputOptions,
    #[command(flatten)]
    options: ModelOptions,
    #[command(flatten)]
    reductions: ReductionOptions,
}

impl Generate {
    pub fn run(&self, session: &Session) -> Result<Status> {
        let job = session.job();
        let model = job.load(&self.model, &self.options)?;
        let options = job.under(&self.reductions);
        let Some(criterion) = self.criterion else {
            let mut how = ReachOptions::default();
            how.max_length = self.paths.options().max_length;
            how.output = self.output.suite_output();
            let condition = self.reach.as_deref().unwrap_or_default();
            return self.output.deliver(session, |out| model.reach(condition, &how, &options, out));
        };
        let mut how = GenerateOptions::default();
        how.paths = self.paths.options();
        how.sample = self.sample;
        how.seed = self.seed;
        how.max_steps = self.max_steps;
        how.extend = self.extend.as_ref().map(Document::file);
        how.drop_stale = self.drop_stale;
        how.until = self.until.clone();
        how.only_new = self.only_new;
        how.in_place = self.extend.as_ref().is_some_and(|old| self.output.replaces(old));
        how.output = self.output.suite_output();

        // A long suite is announced before it is written.
        let status = Arc::new(OnceLock::new());
        job.on_plan({
            let (status, output, old) = (status.clone(), self.output.clone(), self.extend.clone());
            let is_quiet = session.is_quiet();
            move |planned| {
                status.get_or_init(|| {
                    complain_of(&planned.misfits, &old.clone().unwrap_or_default())
                });
                output.announce(planned, is_quiet)
            }
        });
        self.output.write(|out| model.generate(criterion, &how, &options, out))?;
        Ok(status.get().copied().unwrap_or(Status::Done))
    }
}
