//! `occurra requirements`.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;

use clap::Args;
use serde_json::Value;

use super::options::{ModelOptions, ReductionOptions};
use super::session::Session;
use super::{Status, output};
use crate::count::{Criterion, PathOptions};
use crate::diagnostic::Diagnostic;
use crate::error::Result;
use crate::report::{extent, requirement};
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
    #[arg(long, value_name = "C", ignore_case = true)]
    criterion: Criterion,
    /// List at most this many
    #[arg(long, value_name = "N")]
    limit: Option<u64>,
    /// How often a path of all-paths-k-markings may hold a marking
    #[arg(short, default_value_t = 2, value_parser = clap::value_parser!(u32).range(1..))]
    k: u32,
    /// List only what a test of at most this many steps can cover
    #[arg(long, value_name = "N")]
    max_length: Option<u64>,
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
        let explored = Explored::new(&reduced, self.max_length, &job.limits)?;
        let (chart, criterion) = (explored.chart(&job.limits)?, self.criterion);
        let infeasible = chart.infeasible(&reduced.reductions).unwrap_or_default();
        if criterion == Criterion::Transitions && !infeasible.is_empty() && !session.is_quiet() {
            let names = extent::names(chart.net(), &infeasible);
            output::complain(&[Diagnostic::warning(format!(
                "infeasible, and not listed: {names}"
            ))]);
        }
        let options =
            PathOptions { k: self.k, max_length: self.max_length, ..PathOptions::default() };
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
