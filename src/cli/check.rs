//! `occurra check`.

use clap::Args;
use occurra::Checked;

use super::batch::{Batch, Layout};
use super::options::ModelOptions;
use super::session::Session;
use super::{Result, Status};

/// Read and type-check models, and warn of what may go wrong in a run
#[derive(Args)]
#[command(after_help = "Examples:
  occurra check protocol.cpn
  occurra check --json models/*.cpnl")]
pub(super) struct Check {
    #[command(flatten)]
    batch: Batch,
    #[command(flatten)]
    model: ModelOptions,
}

impl Check {
    pub fn run(&self, session: &Session) -> Result<Status> {
        let layout = Layout { headings: Checked::HEADINGS, has_table: false, ..Layout::default() };
        self.batch.run(session, layout, |job, path| {
            Ok((job.load(path, &self.model)?.check(&job.options)?, Status::Done))
        })
    }
}
