//! The calls whose question the [strategy](crate::strategy) answers: `explore`, `count`, `compare`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::job::{Job, checked};
use super::{Model, Options};
use crate::count::{Criterion, PathOptions};
use crate::diagnostic::Diagnostic;
use crate::error::{ErrorKind, Result};
use crate::explore;
use crate::limits::Limits;
use crate::reduce::{Reductions, Stubborn, stubborn_obstacle};
use crate::report::picture::{Figure, Picture};
use crate::report::{Comparison, Counts, Exploration, Trial, TrialOutcome};
use crate::results::{Check, Detail, EngineKind};
use crate::setting::Sentence;
use crate::strategy::{CountQuestion, ReportQuestion, Strategy};

/// Diagrams may never end on a net that is quickly listed. So without a timeout, their trial in a
/// comparison gets this long, or so many times as long as the slowest of the others.
const DIAGRAMS_AT_LEAST: Duration = Duration::from_secs(10);
const DIAGRAMS_TIMES_SLOWEST: u32 = 10;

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
        self.options.warn(spill.as_ref().and_then(explore::nothing_to_resume).as_slice())?;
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
        options.run(|job| {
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
        options.run(|job| self.count_in(job, &question))
    }

    fn count_in(&self, job: &Job<'_>, question: &CountQuestion<'_>) -> Result<Counts> {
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
            counts.pictures.graph(reduced.and_then(|it| Figure::sketch(it, None, job.limits)));
        }
        Ok(counts)
    }

    /// Counts with no reduction, stubborn sets, symmetry, both, and the equivalence of `options` if
    /// it has one; then with diagrams. The stubborn sets are of the kind that `options` names, if it does. Each count has
    /// the `timeout` and the `memory` to itself.
    ///
    /// ```
    /// use occurra::{Criterion, Model, Options, PathOptions};
    ///
    /// let model = Model::load("datasets/database.cpnl")?;
    /// let all = model.compare(&[Criterion::Arcs], &PathOptions::default(), &Options::default())?;
    /// let sizes = all.trials.iter().map(|trial| trial.counts().unwrap().graph.markings.to_string());
    /// assert!(sizes.step_by(2).eq(["28", "7", "28"]));
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn compare(
        &self,
        criteria: &[Criterion],
        paths: &PathOptions,
        options: &Options,
    ) -> Result<Comparison> {
        let question = CountQuestion { criteria, options: checked(paths)? };
        options.warn_if_open(&self.net)?;
        let trial = |reductions| self.trial(&question, EngineKind::Explicit, reductions, options);
        // The user's file goes first, so that a mistake in it does not show only at the end.
        let own = (options.reductions.equivalence.clone())
            .map(|file| trial(Reductions { equivalence: Some(file), ..Reductions::default() }))
            .transpose()?;
        if let Some(Trial { outcome: TrialOutcome::Failed(error), .. }) = &own
            && error.kind() == ErrorKind::Input
        {
            return Err(error.clone());
        }
        let stubborn = options.reductions.stubborn.or(Some(Stubborn::Occurrences));
        let mut trials = Vec::new();
        for (symmetry, stubborn) in
            [(false, None), (false, stubborn), (true, None), (true, stubborn)]
        {
            trials.push(trial(Reductions { symmetry, stubborn, equivalence: None })?);
        }
        trials.extend(own);
        let slowest = trials.iter().map(|trial| trial.time).max().unwrap_or_default();
        let timeout =
            options.timeout.or(Some(DIAGRAMS_AT_LEAST.max(DIAGRAMS_TIMES_SLOWEST * slowest)));
        let symbolic = Options { timeout, max_markings: None, ..options.clone() };
        trials.push(self.trial(
            &question,
            EngineKind::Symbolic,
            Reductions::default(),
            &symbolic,
        )?);
        let mut comparison = Comparison::of(&self.net.file, criteria, trials);
        if options.pictures {
            comparison.pictures.net(Picture::of(&self.net), "");
        }
        Ok(comparison)
    }

    /// A count that fails is an outcome. Only the error of the caller's listener is an error here.
    fn trial(
        &self,
        question: &CountQuestion<'_>,
        engine: EngineKind,
        reductions: Reductions,
        all: &Options,
    ) -> Result<Trial> {
        let refusal = Arc::default();
        let monitor = all.monitor.clone().unwrap_or_default().noting(&refusal);
        monitor.meter().peak_bytes.set(0);
        let options = Options {
            engine,
            reductions: reductions.clone(),
            monitor: Some(monitor.clone()),
            spill: None,
            pictures: false,
            ..all.clone()
        };
        let started = Instant::now();
        let max_length = question.options.max_length;
        let outcome = match reductions.stubborn.and(stubborn_obstacle(&self.net, max_length)) {
            Some(obstacle) => TrialOutcome::Inapplicable(obstacle),
            None => {
                // A graph that is there already would make its own trial look free.
                let fresh = Self { graph: None, ..self.clone() };
                let counted = options.run(|job| {
                    job.limits.check_time()?;
                    fresh.count_in(job, question)
                });
                match counted {
                    Ok(counts) => TrialOutcome::Counted(counts.into()),
                    Err(error)
                        if engine == EngineKind::Symbolic && error.kind() == ErrorKind::Input =>
                    {
                        TrialOutcome::Inapplicable(error.diagnostics()[0].clone())
                    }
                    Err(error) => TrialOutcome::Failed(error.or_in(&self.net.file)),
                }
            }
        };
        let peak_bytes = monitor.progress().peak_bytes;
        let trial = Trial { engine, reductions, outcome, time: started.elapsed(), peak_bytes };
        refusal.get().cloned().map_or(Ok(trial), Err)
    }
}
