//! `occurra compare`.

use std::path::PathBuf;

use clap::Args;
use occurra::{CompareOptions, Comparison, TrialOutcome};

use super::batch::{Batch, Layout};
use super::count::CountOptions;
use super::options::{ModelOptions, ReductionOptions};
use super::session::Session;
use super::{Result, Status, output};

/// Count under each reduction, side by side
///
/// The model is counted with no reduction, stubborn sets, symmetry, both, the equivalence if one
/// is given, and decision diagrams. Each count has the limits to itself.
#[derive(Args)]
#[command(after_help = "Examples:
  occurra compare database.cpnl --equivalence database-classes.cpnl
  occurra compare nets/*.pnml --criterion all-arcs --timeout 60 --csv
  occurra compare kanban.pnml --stubborn=deadlocks --json")]
pub(super) struct Compare {
    #[command(flatten)]
    batch: Batch,
    /// Also write the result, with pictures, as one HTML page
    #[arg(long, value_name = "FILE", value_parser = super::options::not_a_model)]
    html: Option<PathBuf>,
    /// The counts to make [default: none, stubborn, symmetry, both, the equivalence, diagrams]
    #[arg(long, value_name = "ROW", value_delimiter = ',', value_parser = clap::builder::PossibleValuesParser::new(CompareOptions::ROWS), ignore_case = true)]
    rows: Vec<String>,
    /// Make each count N times, and give the one of median time
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1000))]
    repeat: u32,
    #[command(flatten)]
    counting: CountOptions,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    reductions: ReductionOptions,
}

impl Compare {
    pub fn run(&self, session: &Session) -> Result<Status> {
        let criteria = self.counting.criteria();
        let headings = &Comparison::headings(criteria);
        let html = self.html.as_deref();
        let mut how = CompareOptions::default();
        (how.rows, how.repeat) =
            (self.rows.iter().map(|row| row.to_lowercase()).collect(), self.repeat);
        // Reading the model and each count may take the whole timeout, and a little longer.
        let timeouts = 3 + self.rows.len().max(6) as u32 * self.repeat;
        let layout = Layout { headings, html, timeouts, ..Layout::default() };
        self.batch.run(session, layout, |job, path| {
            let mut options = job.under(&self.reductions);
            options.pictures = html.is_some();
            let model = job.load(path, &self.model)?;
            let comparison =
                model.compare_with(criteria, &self.counting.options(), &how, &options)?;
            let status = complain(&comparison);
            Ok((comparison, status))
        })
    }
}

/// Prints each error once, and gives the model's status.
fn complain(comparison: &Comparison) -> Status {
    let failures = comparison.trials.iter().filter_map(|trial| match &trial.outcome {
        TrialOutcome::Failed(error) if trial.stopped_by().is_none() => Some(error),
        _ => None,
    });
    let mut errors: Vec<_> = failures.collect();
    errors.dedup_by_key(|error| error.to_string());
    errors.iter().for_each(|error| output::complain(error.diagnostics()));
    errors.into_iter().map(Status::of).fold(Status::of_report(comparison), Status::max)
}
