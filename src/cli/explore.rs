//! `occurra explore`.

use std::path::Path;

use clap::{Args, ValueEnum};

use super::batch::{self, Batch};
use super::options::{ModelOptions, ReductionOptions};
use super::session::{Job, Session};
use super::{Status, output};
use crate::diagnostic::Diagnostic;
use crate::error::{ErrorKind, Result};
use crate::report::size;
use crate::results::{Check, Detail, StandardReport};
use crate::strategy::ReportQuestion;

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
            return self.batch.run(session, |job, model| self.report(job, model));
        }
        let (status, _) = self.batch.each(session, |job, model, _, (): &mut ()| {
            let outcome = self.report(job, model);
            match &outcome {
                Ok((report, _)) => output::print(report.contest_lines())?,
                Err(error) if error.kind() != ErrorKind::Input => {
                    output::print("CANNOT_COMPUTE\n")?
                }
                Err(_) => {}
            }
            outcome.map(|(_, status)| status)
        });
        Ok(status)
    }

    fn report(&self, job: &Job<'_>, model: &Path) -> Result<(StandardReport, Status)> {
        let detail = match (self.size_only, self.mcc) {
            (true, _) => Detail::Size,
            (_, true) => Detail::Markings,
            _ => Detail::Full,
        };
        let checks: Vec<_> = self.fail_on.iter().map(|flaw| flaw.check()).collect();
        let strategy = job.prepare(model, &self.model, &self.reductions)?;
        let report = strategy.answer(&ReportQuestion { detail, checks: &checks })?;
        checks.iter().for_each(|&check| complain(&report, check));
        // A check that is decided stays so, whatever limit comes later. One that is not must not pass.
        let has = |verdict| checks.iter().any(|&check| report.verdict(check) == verdict);
        let status = if checks.is_empty() {
            batch::completeness(&report)
        } else if has(Some(true)) {
            Status::CheckFailed
        } else if has(None) {
            Status::Incomplete
        } else {
            Status::Done
        };
        Ok((report, status))
    }
}

impl Flaw {
    fn check(self) -> Check {
        match self {
            Self::Deadlock => Check::Deadlock,
            Self::DeadTransition => Check::DeadTransition,
        }
    }
}

/// Says why a check does not pass, if it does not.
fn complain(report: &StandardReport, check: Check) {
    let net = &report.size.net;
    let message = match (check, report.verdict(check)) {
        (_, Some(false)) => return,
        (Check::Deadlock, Some(true)) => "the net can deadlock".to_owned(),
        (Check::Deadlock, None) => "cannot tell whether the net can deadlock".to_owned(),
        (Check::DeadTransition, Some(true)) => {
            let dead = report.verdicts.dead_transitions.as_deref().unwrap_or_default();
            format!("dead transitions: {}", size::names(net, dead))
        }
        (Check::DeadTransition, None) => {
            "cannot tell whether every transition can occur".to_owned()
        }
    };
    output::complain(&[Diagnostic::error(message).located(&net.file)]);
}
