//! The calls whose question the [strategy](crate::strategy) answers: `explore` and `count`.

use super::job::{Job, checked};
use super::{Model, Options};
use crate::count::{Criterion, PathOptions};
use crate::diagnostic::Diagnostic;
use crate::error::Result;
use crate::explore;
use crate::limits::Limits;
use crate::reduce::Reductions;
use crate::report::picture::{Figure, Picture};
use crate::report::{Counts, Exploration};
use crate::results::{Check, Detail};
use crate::setting::Sentence;
use crate::strategy::{CountQuestion, ReportQuestion, Strategy};

/// What [`Model::explore_with`] is to find out. The default is the full report and no check.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ExploreOptions {
    /// How much of the standard report is wanted. Less takes less time and memory.
    pub detail: Detail,
    /// The faults that [`Exploration::has`] is to tell of.
    pub checks: Vec<Check>,
    /// Asks for [`Exploration::extended`], with at most so many markings in each of its lists. It
    /// needs the full graph to be listed.
    pub extended: Option<usize>,
}

impl Default for ExploreOptions {
    fn default() -> Self {
        Self { detail: Detail::Full, checks: Vec::new(), extended: None }
    }
}

impl Job<'_> {
    /// The strategy of a call that needs no markings afterwards, so that they may go to disk.
    fn spilling_strategy(&self, model: &Model) -> Result<Strategy> {
        let spill = self.options.spill();
        let warning = spill.as_ref().and_then(|it| explore::nothing_to_resume(it, self.limits));
        self.options.warn(warning.as_slice())?;
        self.strategy(model, &Limits { spill, ..self.limits.clone() })
    }
}

impl Model {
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
        self.explore_with(&ExploreOptions::default(), options)
    }

    /// Gives a part of the standard report, and checks for faults.
    ///
    /// ```
    /// use occurra::{Check, Detail, ExploreOptions, Model, Options};
    ///
    /// let mut wanted = ExploreOptions::default();
    /// wanted.detail = Detail::Size;
    /// wanted.checks.push(Check::Deadlock);
    /// let report = Model::load("datasets/database.pnml")?.explore_with(&wanted, &Options::default())?;
    /// assert_eq!((report.has(Check::Deadlock), report.sccs), (Some(false), None));
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn explore_with(&self, wanted: &ExploreOptions, options: &Options) -> Result<Exploration> {
        let &ExploreOptions { detail, ref checks, extended } = wanted;
        let question = ReportQuestion { detail, checks, extended };
        if extended.is_some() && options.reductions != Reductions::default() {
            let conflict = Sentence::new("{} cannot be combined with a reduction", ["extended"]);
            return Err(Diagnostic::error_on(conflict).note("it speaks of the full graph").into());
        }
        options.warn_if_open(&self.net)?;
        if extended.is_some() && options.cluster.is_some() {
            let conflict = Sentence::new("{} cannot be combined with {}", ["extended", "cluster"]);
            return Err(Diagnostic::error_on(conflict).note("it needs the arcs").into());
        }
        options.run_shared(self, wanted, |job| {
            let report = match job.built(self, None) {
                Some(built) => {
                    let space = &built.explored.space;
                    explore::report_on(space, &built.reduced, question, job.limits)
                }
                None => job.spilling_strategy(self)?.report(&question),
            };
            report.map(Exploration::of)
        })
    }

    /// Counts the requirements of each of the `criteria`.
    ///
    /// ```
    /// use occurra::{Criterion, Model, Options, PathOptions};
    ///
    /// let model = Model::load("datasets/database.pnml")?;
    /// let counts = model.count(&[Criterion::Paths], &PathOptions::default(), &Options::default())?;
    /// assert_eq!(counts.get(Criterion::Paths), Some(&occurra::Count::Infinite));
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn count(
        &self,
        criteria: &[Criterion],
        paths: &PathOptions,
        options: &Options,
    ) -> Result<Counts> {
        let question = CountQuestion { criteria, options: checked(paths)? };
        options.warn_if_open(&self.net)?;
        options.run_shared(self, &(criteria, paths), |job| self.count_in(job, &question))
    }

    pub(super) fn count_in(&self, job: &Job<'_>, question: &CountQuestion<'_>) -> Result<Counts> {
        let &CountQuestion { criteria, options: paths } = question;
        let strategy;
        let (found, reduced) = if let Some(built) = job.built(self, paths.max_length) {
            let space = &built.explored.space;
            let found = explore::count_on(space, &built.reduced, criteria, paths, job.limits)?;
            (found, job.options.pictures.then_some(Ok(&built.reduced)))
        } else {
            strategy = job.spilling_strategy(self)?;
            (strategy.answer(question)?, job.options.pictures.then(|| strategy.reduced()))
        };
        let mut counts = Counts::of(&found);
        if let Some(reduced) = reduced {
            let infeasible = found.infeasible.unwrap_or_default();
            let picture = Picture::of(&self.net).shaded(infeasible.iter().map(|id| id.index()));
            let caption =
                if infeasible.is_empty() { "" } else { "Grey transitions can never occur." };
            counts.pictures.net(picture, caption);
            counts.pictures.graph(reduced.and_then(|it| {
                Figure::sketch(it, None, &Limits { cluster: None, ..job.limits.clone() })
            }));
        }
        Ok(counts)
    }
}
