//! The library's public face. It is promised for good, so it is small and holds plain data.

mod derive;
mod options;
mod results;
mod suites;

use std::path::Path;
use std::sync::Arc;

pub use self::derive::{Derivation, DeriveOptions, DerivedTest, DerivedTester};
pub use self::options::{LoadOptions, Options};
pub use self::results::{Counts, Exploration};
pub use self::suites::{Coverage, CriterionCoverage, Generated};
use crate::count::{Criterion, PathOptions};
use crate::error::{Error, Result};
use crate::formats;
use crate::limits::Limits;
use crate::net::Net;
use crate::reduce::Reduced;
use crate::results::Detail;
use crate::strategy::{CountQuestion, ReportQuestion, Strategy};
use crate::threads::on_threads;

/// A Petri net, read and type-checked. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Model {
    net: Arc<Net>,
}

impl Model {
    /// Reads a PNML, `.cpn` or `.cpnl` file, plain or gzip.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path, &LoadOptions::default())
    }

    /// Reads a file and changes the model as it does.
    ///
    /// ```
    /// use occurra::{LoadOptions, Model, Options};
    ///
    /// let mut changes = LoadOptions::default();
    /// changes.values.push(("n".into(), "4".into()));
    /// let model = Model::load_with("datasets/database.cpnl", &changes)?;
    /// assert_eq!(model.explore(&Options::default())?.markings.to_string(), "109");
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn load_with(path: impl AsRef<Path>, options: &LoadOptions) -> Result<Self> {
        let path = path.as_ref();
        // Declarations are evaluated as they are read, which needs a large stack.
        on_threads(None, || {
            let net = formats::load(path, &options.overrides()?, &Limits::default())?;
            Ok(Self { net: Arc::new(net) })
        })?
    }

    /// Builds the occurrence graph and gives the standard report.
    ///
    /// ```
    /// use occurra::{Model, Options};
    ///
    /// let report = Model::load("datasets/database.pnml")?.explore(&Options::default())?;
    /// assert_eq!((report.sccs, report.dead_markings), (Some(1), Some(0)));
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn explore(&self, options: &Options) -> Result<Exploration> {
        let question = ReportQuestion { detail: Detail::Full, checks: &[] };
        self.ask(options, |strategy, _| Ok(Exploration::of(&strategy.answer(&question)?)))
    }

    /// Counts the requirements of each of the `criteria`.
    pub fn count(
        &self,
        criteria: &[Criterion],
        paths: &PathOptions,
        options: &Options,
    ) -> Result<Counts> {
        let question = CountQuestion { criteria, options: checked(paths)? };
        self.ask(options, |strategy, _| Ok(Counts::of(&strategy.answer(&question)?)))
    }

    /// Runs a job on this model's engine, with the threads, limits and reductions asked for.
    fn run<T: Send>(
        &self,
        options: &Options,
        job: impl FnOnce(&Reduced, &Limits) -> Result<T> + Send,
    ) -> Result<T> {
        self.ask(options, |strategy, limits| job(strategy.reduced()?, limits))
    }

    /// Runs a job on this model's strategy, with the threads, limits and reductions asked for.
    fn ask<T: Send>(
        &self,
        options: &Options,
        job: impl FnOnce(&Strategy, &Limits) -> Result<T> + Send,
    ) -> Result<T> {
        let limits = options.limits();
        on_threads(options.threads, || {
            job(&Strategy::new(Arc::clone(&self.net), &options.reductions, &limits), &limits)
        })?
    }
}

fn checked(paths: &PathOptions) -> Result<&PathOptions> {
    if paths.k == 0 { Err(Error::input("k must be at least 1")) } else { Ok(paths) }
}
