//! `occurra count`, and the options of every command that counts.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use occurra::{Criterion, PathOptions};

use super::batch::{Batch, Layout, SpillOptions};
use super::cluster::ClusterOptions;
use super::options::{ModelOptions, ReductionOptions, positive};
use super::session::Session;
use super::{Result, Status};

/// Count the requirements that each coverage criterion sets
#[derive(Args)]
#[command(after_help = "Examples:
  occurra count database.pnml
  occurra count database.cpnl --set n=100 --symmetry --json
  occurra count grid.pnml --criterion all-loop-free-paths --effort 20
  occurra count protocol.cpn --max-length 12")]
pub(super) struct Count {
    #[command(flatten)]
    batch: Batch,
    #[command(flatten)]
    spill: SpillOptions,
    /// Also write the result, with pictures, as one HTML page
    #[arg(long, value_name = "FILE", value_parser = super::options::not_a_model)]
    html: Option<PathBuf>,
    #[command(flatten)]
    counting: CountOptions,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    reductions: ReductionOptions,
    #[command(flatten)]
    cluster: ClusterOptions,
}

/// What to count, and how.
#[derive(Args, Clone)]
#[command(next_help_heading = "Counting")]
pub(super) struct CountOptions {
    /// A criterion to count; repeat it for more [default: all]
    #[arg(long, value_name = "C", value_delimiter = ',', value_parser = criterion(), ignore_case = true)]
    criterion: Vec<Criterion>,
    #[command(flatten)]
    paths: PathArgs,
    /// Spend the effort on tight bounds, and none on a search for exact counts
    #[arg(long)]
    bounds_only: bool,
    /// Add a sampled lower bound, with its confidence, to each count that is not exact
    #[arg(long)]
    estimate: bool,
    /// The seed of the estimate
    #[arg(long, value_name = "N", default_value_t = 0, requires = "estimate")]
    seed: u64,
}

/// What the path criteria mean, and the work that counting them may take.
#[derive(Args, Clone)]
pub(super) struct PathArgs {
    /// How often a marking may occur on a path of all-paths-k-markings
    #[arg(short, value_name = "K", default_value_t = 2, value_parser = positive::<u32>)]
    k: u32,
    /// The most steps of a sequence, for the criteria of sequences
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = length())]
    length: u32,
    /// Only what a test of at most N steps can cover
    #[arg(long, value_name = "N")]
    max_length: Option<u64>,
    /// The work to spend on paths, as a multiple of the default: about a second or two
    #[arg(long, value_name = "N", default_value_t = 1)]
    effort: u64,
}

/// Parses the name of a criterion, and lists the names in the help.
pub(super) fn criterion() -> impl TypedValueParser<Value = Criterion> {
    let names = Criterion::KNOWN.iter().map(|criterion| criterion.name());
    PossibleValuesParser::new(names).try_map(|name| name.parse::<Criterion>())
}

pub(super) fn length() -> impl TypedValueParser<Value = u32> {
    clap::value_parser!(u32).range(1..=1000)
}

/// The criteria that were named, or all if none was.
pub(super) fn or_all(criteria: &[Criterion]) -> &[Criterion] {
    if criteria.is_empty() { Criterion::ALL } else { criteria }
}

impl PathArgs {
    pub fn options(&self) -> PathOptions {
        let mut options = PathOptions::default();
        options.k = self.k;
        options.length = self.length;
        options.max_length = self.max_length;
        options.effort = self.effort;
        options
    }
}

impl CountOptions {
    pub fn criteria(&self) -> &[Criterion] {
        or_all(&self.criterion)
    }

    pub fn options(&self) -> PathOptions {
        let mut options = self.paths.options();
        options.bounds_only = self.bounds_only;
        options.estimate = self.estimate.then_some(self.seed);
        options
    }
}

impl Count {
    pub fn run(&self, session: &Session) -> Result<Status> {
        let layout = Layout { has_size: true, html: self.html.as_deref(), ..Layout::default() };
        self.batch.run(session, layout, |job, path| {
            let mut options = self.spill.added_to(job.under(&self.reductions));
            options.pictures = self.html.is_some();
            let _copies = self.cluster.join(&mut options, (job.position, path))?;
            let model = job.load(path, &self.model)?;
            let counts =
                model.count(self.counting.criteria(), &self.counting.options(), &options)?;
            let status = Status::of_report(&counts);
            Ok((counts, status))
        })
    }
}
