//! `occurra requirements`.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;

use clap::Args;
use serde_json::Value;

use super::count::{PathArgs, criterion};
use super::options::{ModelOptions, ReductionOptions};
use super::session::Session;
use super::{Status, output};
use crate::count::Criterion;
use crate::diagnostic::Diagnostic;
use crate::error::Result;
use crate::report::{requirement, size};
use crate::suite::{Covered, Explored, Listing, list};

/// List the requirements of a criterion, as a stream
#[derive(Args)]
#[command(after_help = "Examples:
  occurra requirements database.cpnl --criterion all-bindings
  occurra requirements database.cpnl --criterion all-paths --limit 20
  occurra requirements database.cpnl --criterion all-simple-paths --json | head")]
pub(super) struct Requirements {
    /// A PNML, .cpn or .cpnl file, plain or gzip; `-` is standard input
    model: PathBuf,
    /// The criterion whose requirements to list
    #[arg(long, value_name = "C", value_parser = criterion(), ignore_case = true)]
    criterion: Criterion,
    /// List at most this many
    #[arg(long, value_name = "N")]
    limit: Option<u64>,
    #[command(flatten)]
    paths: PathArgs,
    /// Print each as a line of a suite, with a shortest test that covers it
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: ModelOptions,
    #[command(flatten)]
    reductions: ReductionOptions,
}

impl Requirements {
    pub fn run(&self, session: &Session) -> Result<Status> {
        let job = session.job();
        let reduced = job.open(&self.model, &self.options, &self.reductions)?;
        let options = self.paths.options();
        let explored =
            Explored::for_criterion(&reduced, self.criterion, options.max_length, &job.limits)?;
        let (chart, criterion) = (explored.chart(&job.limits)?, self.criterion);
        let infeasible = chart.infeasible(&reduced.reductions).unwrap_or_default();
        if criterion == Criterion::Transitions && !infeasible.is_empty() && !session.is_quiet() {
            let names = size::names(chart.net(), &infeasible);
            output::complain(&[Diagnostic::warning(format!(
                "infeasible, and not listed: {names}"
            ))]);
        }
        let listing = Listing {
            criterion,
            options: &options,
            covered: &Covered::default(),
            ways: self.json,
            limit: self.limit,
        };
        output::write_to(None, &job.limits, |out: &mut dyn Write| {
            let mut written = Ok(());
            let listed = list(&chart, &listing, &job.limits, |each| {
                written = match self.json {
                    true => writeln!(
                        out,
                        "{}",
                        Value::from(requirement::json(chart.net(), criterion, &each))
                    ),
                    false => writeln!(out, "{}", requirement::line(chart.net(), criterion, &each)),
                };
                if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            });
            written.and(listed.map_err(io::Error::other))
        })?;
        Ok(Status::Done)
    }
}
