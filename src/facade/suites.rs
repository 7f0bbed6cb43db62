//! Measuring and generating test suites.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use super::{Model, Options, checked};
use crate::count::{Answer, Count, Criterion, PathOptions};
use crate::error::{Error, Result};
use crate::formats::Input;
use crate::limits::Stop;
use crate::report::suite::{SuiteFormat, SuiteWriter};
use crate::suite::{
    self, Covered, Explored, GenerateOptions, Misfit, Missing, Plan, Player, Share, Suite,
};

/// What a suite covers.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Coverage {
    /// The limit that left this result incomplete.
    pub stopped_by: Option<Stop>,
    /// One for each criterion that was asked for, in the order of [`Criterion::ALL`].
    pub criteria: Vec<CriterionCoverage>,
    /// The tests that the model cannot follow. They cover nothing.
    pub misfits: Vec<Misfit>,
}

/// What a suite covers of one criterion.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CriterionCoverage {
    /// The criterion.
    pub criterion: Criterion,
    /// How many requirements it sets.
    pub required: Count,
    /// How many of them the suite covers.
    pub covered: u64,
    /// Rounded down to two decimals, and of the most that the requirements can be.
    pub percent: f64,
}

/// The size of a suite that was written.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Generated {
    /// The number of tests.
    pub tests: u64,
    /// The number of steps in all of them.
    pub steps: u64,
}

impl Model {
    /// Measures a suite in JSON Lines, or an XES log, by each of the `criteria`.
    ///
    /// ```
    /// use occurra::{Criterion, Model, Options, PathOptions};
    ///
    /// let model = Model::load("datasets/database.cpnl")?;
    /// let (suite, paths) = ("datasets/database-suite.jsonl", PathOptions::default());
    /// let coverage = model.cover(suite, &[Criterion::Bindings], &paths, &Options::default())?;
    /// assert_eq!((coverage.criteria[0].covered, coverage.criteria[0].percent), (9, 50.0));
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn cover(
        &self,
        suite: impl AsRef<Path>,
        criteria: &[Criterion],
        paths: &PathOptions,
        options: &Options,
    ) -> Result<Coverage> {
        let (path, paths) = (suite.as_ref(), checked(paths)?);
        self.run(options, |reduced, limits| {
            let suite = Suite::read(Input::open(path)?, &self.net, limits)?;
            let coverage =
                suite::Coverage::new(reduced, &suite, criteria, (paths, Missing::Omit), limits)?;
            let criterion =
                |(answer, &Share { covered, percent, .. }): (&Answer, _)| CriterionCoverage {
                    criterion: answer.criterion,
                    required: answer.count.clone(),
                    covered,
                    percent,
                };
            Ok(Coverage {
                stopped_by: coverage.requirements.size.stopped_by(),
                criteria: coverage.criteria().map(criterion).collect(),
                misfits: coverage.misfits,
            })
        })
    }

    /// Writes a suite that is adequate for a criterion, in JSON Lines. One that is too large is
    /// refused before anything is written.
    ///
    /// ```
    /// use occurra::{Criterion, GenerateOptions, Model, Options};
    ///
    /// let (model, mut suite) = (Model::load("datasets/database.cpnl")?, Vec::new());
    /// let how = GenerateOptions::default();
    /// let size = model.generate(Criterion::Arcs, &how, &Options::default(), &mut suite)?;
    /// assert_eq!((size.tests, size.steps), (9, 57));
    /// assert_eq!(suite.iter().filter(|&&byte| byte == b'\n').count(), 9);
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn generate(
        &self,
        criterion: Criterion,
        how: &GenerateOptions,
        options: &Options,
        out: impl Write + Send,
    ) -> Result<Generated> {
        let max_length = checked(&how.paths)?.max_length;
        self.run(options, |reduced, limits| {
            let (explored, nothing) = (
                Explored::for_criterion(reduced, criterion, max_length, limits)?,
                Covered::default(),
            );
            let chart = explored.chart(limits)?;
            let (plan, mut player) =
                (Plan::new(&chart, criterion, how, &nothing, limits)?, Player::on(&chart)?);
            let size = Generated { tests: plan.summary.tests, steps: plan.summary.steps };
            let (mut out, tests) = (BufWriter::new(out), plan.tests(limits)?);
            let written = SuiteWriter::new(&mut out, &self.net, SuiteFormat::Jsonl, None)
                .and_then(|mut writer| writer.numbered(criterion, 1, tests, &mut player));
            let failure = |error: io::Error| {
                error
                    .downcast()
                    .unwrap_or_else(|error| Error::input(format!("cannot write: {error}")))
            };
            written.and_then(|()| out.flush()).map_err(failure)?;
            Ok(size)
        })
    }
}
