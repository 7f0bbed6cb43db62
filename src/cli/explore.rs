//! `occurra explore`.

use std::path::Path;

use clap::{Args, ValueEnum};

use super::batch::{self, Batch};
use super::options::{ModelOptions, ReductionOptions};
use super::session::{Job, Session};
use super::{Status, output};
use crate::diagnostic::Diagnostic;
use crate::error::{ErrorKind, Result};
use crate::explore::{Detail, Properties, Survey, survey};
use crate::report::extent;

/// Give the size of the occurrence graph and the standard report
#[derive(Args)]
#[command(after_help = "Examples:
  occurra explore database.pnml
  occurra explore --size-only --csv nets/*.pnml
  occurra explore protocol.cpn --fail-on deadlock")]
pub(super) struct Explore {
    #[command(flatten)]
    batch: Batch,
    /// Count only markings and arcs, which is fastest and needs the least memory
    #[arg(long)]
    size_only: bool,
    /// Exit with 1 if the net has this
    #[arg(long, value_name = "FAULT", value_delimiter = ',')]
    fail_on: Vec<Flaw>,
    /// Print the lines of the Model Checking Contest's StateSpace examination
    #[arg(long, conflicts_with_all = ["json", "csv", "size_only", "symmetry", "equivalence", "stubborn"])]
    mcc: bool,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    reductions: ReductionOptions,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Flaw {
    /// A reachable marking in which nothing is enabled
    Deadlock,
    /// A transition that can never occur
    DeadTransition,
}

impl Explore {
    pub fn run(&self, session: &Session) -> Result<Status> {
        if !self.mcc {
            return self.batch.run(session, |job, model| self.survey(job, model));
        }
        Ok(self.batch.each(session, |job, model, _| {
            let outcome = self.survey(job, model);
            match &outcome {
                Ok((survey, _)) => output::print(survey.contest_lines())?,
                Err(error) if error.kind() != ErrorKind::Input => {
                    output::print("CANNOT_COMPUTE\n")?
                }
                Err(_) => {}
            }
            outcome.map(|(survey, status)| status.max(batch::completeness(&survey)))
        }))
    }

    fn survey(&self, job: &Job<'_>, model: &Path) -> Result<(Survey, Status)> {
        let detail = match self.size_only {
            true if !self.fail_on.contains(&Flaw::DeadTransition) => Detail::Size,
            false if !self.mcc => Detail::Full,
            _ => Detail::Markings,
        };
        let mut survey =
            survey(&job.open(model, &self.model, &self.reductions)?, detail, &job.limits)?;
        let status = self.fail_on.iter().map(|flaw| flaw.check(&survey)).max();
        if self.size_only {
            survey.properties = Properties::default();
        }
        Ok((survey, status.unwrap_or(Status::Done)))
    }
}

impl Flaw {
    /// A check that could not be decided must not pass, so it is incomplete.
    fn check(self, survey: &Survey) -> Status {
        let net = &survey.extent.net;
        let (status, message) = match (self, &survey.properties.dead_transitions) {
            (Self::Deadlock, _) if survey.deadlock == Some(true) => {
                (Status::CheckFailed, "the net can deadlock".to_owned())
            }
            (Self::Deadlock, _) if survey.deadlock == Some(false) => return Status::Done,
            (Self::Deadlock, _) => {
                (Status::Incomplete, "cannot tell whether the net can deadlock".to_owned())
            }
            (Self::DeadTransition, Some(dead)) if dead.is_empty() => return Status::Done,
            (Self::DeadTransition, Some(dead)) => {
                (Status::CheckFailed, format!("dead transitions: {}", extent::names(net, dead)))
            }
            (Self::DeadTransition, None) => {
                (Status::Incomplete, "cannot tell whether every transition can occur".to_owned())
            }
        };
        output::complain(&[Diagnostic::error(message).located(&net.file)]);
        status
    }
}
