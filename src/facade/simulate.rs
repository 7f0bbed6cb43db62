//! Random tests, with no graph.

use std::io::{self, Write};

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

use super::{Model, Options};
use crate::engine::Interpreter;
use crate::error::Result;
use crate::limits::Limits;
use crate::ml::Context;
use crate::report::Simulation;
use crate::report::suite::SuiteWriter;
use crate::suite::SuiteOutput;

/// What [`Model::simulate`] writes. The default is one test of 100 steps.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SimulateOptions {
    /// The same seed gives the same tests. More tests or steps only add to them.
    pub seed: u64,
    /// How many tests to write.
    pub tests: u64,
    /// A test ends after this many steps, or in a dead marking.
    pub steps: u64,
    /// How the suite is written.
    pub output: SuiteOutput,
}

impl Default for SimulateOptions {
    fn default() -> Self {
        Self { seed: 0, tests: 1, steps: 100, output: SuiteOutput::default() }
    }
}

impl Model {
    /// Writes random tests. It builds no graph, so it runs any net. Reductions do not apply.
    ///
    /// ```
    /// use occurra::{Model, Options, SimulateOptions};
    ///
    /// let (model, mut suite) = (Model::load("datasets/database.cpnl")?, Vec::new());
    /// let done = model.simulate(&SimulateOptions::default(), &Options::default(), &mut suite)?;
    /// assert_eq!((done.steps, done.ended_dead), (100, 0));
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn simulate(
        &self,
        how: &SimulateOptions,
        options: &Options,
        mut out: impl Write + Send,
    ) -> Result<Simulation> {
        options.warn_if_open(&self.net)?;
        options.run(|job| job.write(&mut out, |out| self.write_random_tests(how, job.limits, out)))
    }

    fn write_random_tests(
        &self,
        how: &SimulateOptions,
        limits: &Limits,
        out: &mut dyn Write,
    ) -> io::Result<Simulation> {
        let mut writer = SuiteWriter::new(out, &self.net, how.output.format, how.output.oracles)?;
        let mut seeds = Pcg64::seed_from_u64(how.seed);
        let mut pacer = limits.pacer();
        let mut done = Simulation::of(&self.net);
        for number in 1..=how.tests {
            let mut choices = Pcg64::seed_from_u64(seeds.next_u64());
            let draws = Context::seeded(seeds.next_u64());
            let mut run = Interpreter::new(&self.net, draws, limits).map_err(io::Error::other)?;
            writer.begin(&format!("seed {} test {number}", how.seed), || {
                run.marking().into_marked_bags()
            })?;
            for step in 1..=how.steps {
                let fired =
                    pacer.spend(64).map_err(Into::into).and_then(|()| run.step(&mut choices));
                let at = || format!("in test {number}, step {step}");
                let Some((binding, time)) =
                    fired.map_err(|error| io::Error::other(error.note(at())))?
                else {
                    done.ended_dead += 1;
                    break;
                };
                writer.step(&binding, time, || run.marking().into_marked_bags())?;
                done.steps += 1;
            }
            writer.end()?;
            done.tests += 1;
        }
        writer.finish().map(|()| done)
    }
}
