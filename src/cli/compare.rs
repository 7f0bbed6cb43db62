//! `occurra compare`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use clap::Args;

use super::count::CountOptions;
use super::options::{ModelOptions, ReductionOptions};
use super::session::Session;
use super::{Status, output};
use crate::count::Criterion;
use crate::error::Result;
use crate::limits::Stop;
use crate::net::Net;
use crate::reduce::{Reductions, Stubborn, stubborn_obstacle};
use crate::report::Page;
use crate::report::compare::{Comparison, Outcome, Trial};
use crate::strategy::CountQuestion;

/// Count under each reduction, side by side
///
/// The model is counted with no reduction, stubborn sets, symmetry, both, and the equivalence if
/// one is given. Each count has the limits to itself.
#[derive(Args)]
#[command(after_help = "Examples:
  occurra compare database.cpnl --equivalence database-classes.cpnl
  occurra compare nets/*.pnml --criterion all-arcs --timeout 60 --csv
  occurra compare kanban.pnml --stubborn=deadlocks --json")]
pub(super) struct Compare {
    /// PNML, .cpn or .cpnl files, plain or gzip; `-` is standard input
    #[arg(required = true, value_name = "MODEL")]
    models: Vec<PathBuf>,
    /// Print a JSON object per model, each on one line
    #[arg(long)]
    json: bool,
    /// Print a CSV row per model and reduction
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// Also write the result, with pictures, as one HTML page
    #[arg(long, value_name = "FILE", value_parser = super::options::not_a_model)]
    html: Option<PathBuf>,
    #[command(flatten)]
    counting: CountOptions,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    reductions: ReductionOptions,
}

impl Compare {
    pub fn run(&self, session: &Session) -> Result<Status> {
        let wanted = |criterion: &Criterion| self.counting.criteria().contains(criterion);
        let criteria: Vec<_> = Criterion::ALL.iter().copied().filter(wanted).collect();
        let (mut comparisons, mut worst) = (Vec::new(), Status::Done);
        for path in &self.models {
            // After a signal each model fails at once, and its row says so.
            let is_skipped = !comparisons.is_empty() && session.is_interrupted();
            let comparison = self.compare(session, path);
            worst = worst.max(if is_skipped { Status::Incomplete } else { complain(&comparison) });
            if self.json {
                output::print_json(comparison.json())?;
            }
            comparisons.push(comparison);
        }
        match &comparisons[..] {
            _ if self.json => {}
            all if self.csv => output::print(Comparison::table(all, &criteria, true).csv())?,
            [only] => output::print(only.text(&criteria))?,
            all => output::print(Comparison::table(all, &criteria, false))?,
        }
        if let Some(path) = &self.html
            && comparisons.iter().any(|comparison| comparison.trials.is_ok())
        {
            let mut page = Page::default();
            comparisons.iter().for_each(|comparison| comparison.page(&criteria, &mut page));
            // A batch goes on past the model that was refused for this.
            session.keep_used_files()?;
            output::save(path, &page.finish())?;
        }
        Ok(worst)
    }

    fn compare(&self, session: &Session, path: &Path) -> Comparison {
        let model = path.to_string_lossy().into_owned();
        let net = session.job().load_closed(path, &self.model);
        let trials = net.and_then(|net| self.trials(session, &Arc::new(net)));
        Comparison { trials: trials.map_err(|error| error.about(&model)), model }
    }

    fn trials(&self, session: &Session, net: &Arc<Net>) -> Result<Vec<Trial>> {
        let Reductions { equivalence, stubborn, .. } = self.reductions.reductions();
        let stubborn = stubborn.or(Some(Stubborn::Occurrences));
        // The user's file goes first, so that a mistake in it does not show only at the end.
        let own =
            equivalence.is_some().then(|| Reductions { equivalence, ..Reductions::default() });
        let own = own.map(|reductions| self.trial(session, net, reductions));
        if let Some(Trial { outcome: Outcome::Failed(error), .. }) = &own
            && Status::of(error) == Status::BadInput
        {
            return Err(error.clone());
        }
        let automatic = [(false, None), (false, stubborn), (true, None), (true, stubborn)];
        let automatic = automatic.into_iter().map(|(symmetry, stubborn)| {
            self.trial(session, net, Reductions { symmetry, stubborn, equivalence: None })
        });
        Ok(automatic.chain(own).collect())
    }

    fn trial(&self, session: &Session, net: &Arc<Net>, reductions: Reductions) -> Trial {
        let (job, started) = (session.job(), Instant::now());
        let (criteria, options) = (self.counting.criteria(), self.counting.options());
        let obstacle = reductions.stubborn.and_then(|_| stubborn_obstacle(net, options.max_length));
        let outcome = match obstacle {
            Some(obstacle) => Outcome::Inapplicable(obstacle.message),
            None if session.is_interrupted() => Outcome::Failed(Stop::Signal.into()),
            None => (job.strategy(net.clone(), &reductions))
                .and_then(|strategy| {
                    strategy.answer(&CountQuestion { criteria, options: &options })
                })
                .map_or_else(
                    |error| Outcome::Failed(error.or_in(&net.file)),
                    |counted| Outcome::Counted(counted.into()),
                ),
        };
        let (time, peak_bytes) = (started.elapsed(), job.limits.meter.peak_bytes.get());
        Trial { reductions, outcome, time, peak_bytes }
    }
}

/// Prints each error once, and gives the model's status.
fn complain(comparison: &Comparison) -> Status {
    let trials = comparison.trials.iter().flatten();
    let failures = trials.clone().filter_map(|trial| match &trial.outcome {
        Outcome::Failed(error) if trial.stopped_by().is_none() => Some(error),
        _ => None,
    });
    let mut errors: Vec<_> = failures.chain(comparison.trials.as_ref().err()).collect();
    errors.dedup_by_key(|error| error.to_string());
    errors.iter().for_each(|error| output::complain(error.diagnostics()));
    let stops = trials.filter_map(Trial::stopped_by).map(|_| Status::Incomplete);
    errors.into_iter().map(Status::of).chain(stops).max().unwrap_or(Status::Done)
}
