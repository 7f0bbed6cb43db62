//! `occurra simulate`.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

use super::Status;
use super::options::ModelOptions;
use super::session::Session;
use super::suites::SuiteOutput;
use crate::engine::Interpreter;
use crate::error::Result;
use crate::limits::Limits;
use crate::ml::Context;
use crate::net::Net;
use crate::report::generation::Simulation;
use crate::report::suite::SuiteWriter;

/// Write random tests, with no graph built
#[derive(Args)]
#[command(after_help = "Examples:
  occurra simulate tickets.cpnl --seed 7 --tests 20 --steps 500 -o random.jsonl
  occurra simulate protocol.cpn -o log.xes")]
pub(super) struct Simulate {
    /// A PNML, .cpn or .cpnl file, plain or gzip; `-` is standard input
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
    pub output: SuiteOutput,
    #[command(flatten)]
    options: ModelOptions,
}

impl Simulate {
    pub fn run(&self, session: &Session) -> Result<Status> {
        let job = session.job();
        let net = Arc::new(job.load_closed(&self.model, &self.options)?);
        let mut done = None;
        self.output.write(&net, "", &job.limits, |writer| {
            done = Some(self.simulate(&net, writer, &job.limits)?);
            Ok(())
        })?;
        // There is nothing to add for a reader that has closed the pipe.
        let Some(done) = done else { return Ok(Status::Done) };
        let model = self.model.to_string_lossy();
        self.output.announce(session, &done.text(&model))?;
        self.output.confirm(done.json(&model))?;
        Ok(Status::Done)
    }

    /// Each test has seeds of its own, so more tests or steps only add to a suite.
    fn simulate(
        &self,
        net: &Arc<Net>,
        writer: &mut SuiteWriter<'_>,
        limits: &Limits,
    ) -> io::Result<Simulation> {
        let (mut seeds, mut pacer) = (Pcg64::seed_from_u64(self.seed), limits.pacer());
        let mut done = Simulation { tests: self.tests, steps: 0, dead: 0 };
        for number in 1..=self.tests {
            let (mut rng, draws) =
                (Pcg64::seed_from_u64(seeds.next_u64()), Context::seeded(seeds.next_u64()));
            let mut run = Interpreter::new(net, draws, limits).map_err(io::Error::other)?;
            writer.begin(&format!("seed {} test {number}", self.seed), || run.marking())?;
            for step in 1..=self.steps {
                let fired = pacer.spend(64).map_err(Into::into).and_then(|()| run.step(&mut rng));
                let at = || format!("in test {number}, step {step}");
                let Some((binding, time)) =
                    fired.map_err(|error| io::Error::other(error.note(at())))?
                else {
                    done.dead += 1;
                    break;
                };
                writer.step(&binding, time, || run.marking())?;
                done.steps += 1;
            }
            writer.end()?;
        }
        Ok(done)
    }
}
