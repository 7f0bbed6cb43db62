//! `occurra requirements`.

use std::io;
use std::ops::ControlFlow;
use std::path::PathBuf;

use clap::Args;
use occurra::{Criterion, ListOptions};

use super::count::{PathArgs, criterion};
use super::options::{ModelOptions, ReductionOptions};
use super::session::Session;
use super::{Result, Status, output};

/// List the requirements of a criterion, as a stream
#[derive(Args)]
#[command(after_help = "Examples:
  occurra requirements database.cpnl --criterion all-bindings
  occurra requirements database.cpnl --criterion all-paths --limit 20
  occurra requirements database.cpnl --criterion all-simple-paths --json | head")]
pub(super) struct Requirements {
    /// A model in any format, plain or gzip; `-` is standard input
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
        let model = job.load(&self.model, &self.options)?;
        let mut which = ListOptions::default();
        which.paths = self.paths.options();
        which.limit = self.limit;
        which.ways = self.json;
        output::write_to(None, |out| {
            let mut written: io::Result<()> = Ok(());
            model.requirements(self.criterion, &which, &job.under(&self.reductions), |each| {
                written = match self.json {
                    true => writeln!(out, "{}", serde_json::json!(each)),
                    false => writeln!(out, "{each}"),
                };
                if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            })?;
            Ok(written.and_then(|()| out.flush())?)
        })?;
        Ok(Status::Done)
    }
}
