//! `occurra simulate`.

use std::path::PathBuf;

use clap::Args;
use occurra::SimulateOptions;

use super::options::ModelOptions;
use super::session::Session;
use super::suites::OutputOptions;
use super::{Result, Status};

/// Write random tests, with no graph built
#[derive(Args)]
#[command(after_help = "Examples:
  occurra simulate tickets.cpnl --seed 7 --tests 20 --steps 500 -o random.jsonl
  occurra simulate protocol.cpn -o log.xes")]
pub(super) struct Simulate {
    /// A model in any format, plain or gzip; `-` is standard input
    model: PathBuf,
    /// The same seed gives the same tests
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many tests to write
    #[arg(long, value_name = "N", default_value_t = 1)]
    tests: u64,
    /// A test ends after this many steps, or in a dead marking
    #[arg(long, value_name = "N", default_value_t = 100)]
    steps: u64,
    #[command(flatten)]
    pub output: OutputOptions,
    #[command(flatten)]
    options: ModelOptions,
}

impl Simulate {
    pub fn run(&self, session: &Session) -> Result<Status> {
        let job = session.job();
        let model = job.load(&self.model, &self.options)?;
        let mut how = SimulateOptions::default();
        how.seed = self.seed;
        how.tests = self.tests;
        how.steps = self.steps;
        how.output = self.output.suite_output();
        self.output.deliver(session, |out| model.simulate(&how, &job.options, out))
    }
}
