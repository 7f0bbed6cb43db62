//! `occurra explore`.

use std::path::Path;

use clap::{Args, ValueEnum};
use occurra::{Check, Detail, ErrorKind, Exploration, ExploreOptions};

use super::batch::{Batch, Layout, SpillOptions};
use super::cluster::ClusterOptions;
use super::options::{ModelOptions, ReductionOptions};
use super::session::{Job, Session};
use super::{Result, Status, output};

/// Give the size of the occurrence graph and the standard report
#[derive(Args)]
#[command(after_help = "Examples:
  occurra explore database.pnml
  occurra explore --size-only --csv nets/*.pnml
  occurra explore protocol.cpn --fail-on deadlock")]
pub(super) struct Explore {
    #[command(flatten)]
    batch: Batch,
    #[command(flatten)]
    spill: SpillOptions,
    /// Count only markings and arcs, which is fastest and needs the least memory
    #[arg(long)]
    size_only: bool,
    /// How much to report
    #[arg(long, value_enum, default_value_t, ignore_case = true, conflicts_with_all = ["size_only", "mcc"])]
    report: Extent,
    /// With --report full, list at most this many dead markings, and as many home markings
    #[arg(long, value_name = "N", default_value_t = 10, requires = "report")]
    limit: usize,
    /// Exit with 1 if the net has this
    #[arg(long, value_name = "FAULT", value_delimiter = ',')]
    fail_on: Vec<Flaw>,
    /// Print the lines of the Model Checking Contest's StateSpace examination
    #[arg(long, conflicts_with_all = ["json", "csv", "size_only", "equivalence", "stubborn"])]
    mcc: bool,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    reductions: ReductionOptions,
    #[command(flatten)]
    cluster: ClusterOptions,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Extent {
    /// Components, token bounds, home and dead markings, dead and live transitions
    #[default]
    Standard,
    /// Also multiset bounds, fairness, the arcs between components, and lists of markings
    Full,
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
            let layout = Layout { has_size: true, ..Layout::default() };
            return self.batch.run(session, layout, |job, path| self.report(job, path));
        }
        let (status, _) = self.batch.each(session, 1, |job, path, (): &mut ()| {
            let outcome = self.report(job, path);
            match &outcome {
                Ok((report, _)) => output::print(report.contest_lines())?,
                Err(error) if error.kind() == ErrorKind::Input => {}
                Err(_) => output::print("CANNOT_COMPUTE\n")?,
            }
            outcome.map(|(_, status)| status)
        });
        Ok(status)
    }

    fn report(&self, job: &Job, path: &Path) -> Result<(Exploration, Status)> {
        let mut wanted = ExploreOptions::default();
        wanted.detail = match (self.size_only, self.mcc) {
            (true, _) => Detail::Size,
            (_, true) => Detail::Bounds,
            _ => Detail::Full,
        };
        wanted.extended = (self.report == Extent::Full).then_some(self.limit);
        wanted.checks.extend(self.fail_on.iter().map(|flaw| match flaw {
            Flaw::Deadlock => Check::Deadlock,
            Flaw::DeadTransition => Check::DeadTransition,
        }));
        let mut options = self.spill.added_to(job.under(&self.reductions));
        let _copies = self.cluster.join(&mut options, (job.position, path))?;
        let report = job.load(path, &self.model)?.explore_with(&wanted, &options)?;
        let checks = || wanted.checks.iter().copied();
        output::complain(&Vec::from_iter(checks().filter_map(|check| report.failure(check))));
        // A check that is decided stays so, whatever limit comes later. One that is not must not pass.
        let some_is = |verdict| checks().any(|check| report.has(check) == verdict);
        let status = if wanted.checks.is_empty() {
            Status::of_report(&report)
        } else if some_is(Some(true)) {
            Status::CheckFailed
        } else if some_is(None) {
            Status::Incomplete
        } else {
            Status::Done
        };
        Ok((report, status))
    }
}
