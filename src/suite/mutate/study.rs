//! Cost against mutation score: of one suite, or of the suite that each criterion gives.

use std::sync::Arc;

use super::{Mutant, MutateOptions, Trials, mutate};
use crate::count::Criterion;
use crate::engine::Engine;
use crate::error::{ErrorKind, Result};
use crate::limits::{Limits, Stop};
use crate::net::Net;
use crate::reduce::{Reduced, Reductions, Stubborn, stack};
use crate::suite::chart::real;
use crate::suite::{Chart, Covered, Explored, GenerateOptions, Plan, Sequence, percent};

pub(crate) struct Study {
    pub net: Arc<Net>,
    /// The names of the places that tests observe, unless they observe all.
    pub observed: Option<Vec<String>>,
    pub scored_suites: Vec<ScoredSuite>,
    /// How many mutants there are, tried or not.
    pub possible: usize,
    pub mutants: Vec<Mutant>,
    /// The limit that left some of the drawn mutants untried.
    pub stopped_by: Option<Stop>,
}

/// One of the suites that a study compares.
pub(crate) struct ScoredSuite {
    /// The criterion for which it was generated, or `None` for the user's own suite.
    pub criterion: Option<Criterion>,
    pub reductions: Reductions,
    /// `None` if the suite would have too many steps.
    pub tests: Option<Vec<Sequence>>,
}

impl Study {
    pub fn of_suite(
        engine: &Arc<dyn Engine>,
        tests: Vec<Sequence>,
        options: &MutateOptions,
        limits: &Limits,
    ) -> Result<Self> {
        let suite =
            ScoredSuite { criterion: None, reductions: Reductions::default(), tests: Some(tests) };
        Self::new(engine, None, vec![suite], options, limits)
    }

    /// Compares the suites of the full graph with those under the given reductions. If none is
    /// given, symmetry and stubborn sets are each tried, and kept where they shrink the graph.
    pub fn of_criteria(
        reduced: &Reduced,
        criteria: &[Criterion],
        generate: &GenerateOptions,
        options: &MutateOptions,
        limits: &Limits,
    ) -> Result<Self> {
        let engine = real(&reduced.engine);
        let is_given = reduced.reductions != Reductions::default();
        let explore = |reduced: &Reduced| Explored::new(reduced, generate.paths.max_length, limits);
        let generate_all = |chart: Option<&Chart<'_>>, reductions: &Reductions| {
            let suite = |&criterion| {
                let covered = Covered::default();
                let plan = chart.map(|chart| {
                    unless_too_large(Plan::new(chart, criterion, generate, &covered, limits))
                });
                let tests = plan
                    .transpose()?
                    .flatten()
                    .map(|plan| plan.tests(limits)?.collect())
                    .transpose()?;
                Ok(ScoredSuite {
                    criterion: Some(criterion),
                    reductions: reductions.clone(),
                    tests,
                })
            };
            criteria.iter().map(suite).collect::<Result<Vec<_>>>()
        };
        // An equivalence may be what makes the graph finite, so the full one gets a limit.
        let most = limits.max_markings.or(is_given.then_some(generate.max_steps));
        let full = stack(Arc::clone(&engine), &Reductions::default(), limits)?;
        let full = Explored::new(
            &full,
            generate.paths.max_length,
            &Limits { max_markings: most, ..limits.clone() },
        )?;
        let chart =
            (!is_given || full.space.graph.is_some()).then(|| full.chart(limits)).transpose()?;
        let mut scored_suites = generate_all(chart.as_ref(), &Reductions::default())?;
        if is_given {
            scored_suites.extend(generate_all(
                Some(&explore(reduced)?.chart(limits)?),
                &reduced.reductions,
            )?);
        }
        let symmetry = Reductions { symmetry: true, ..Reductions::default() };
        let stubborn =
            Reductions { stubborn: Some(Stubborn::Occurrences), ..Reductions::default() };
        let applies = |each: &&Reductions| each.check_length(generate.paths.max_length).is_ok();
        for reductions in [symmetry, stubborn].iter().filter(|_| !is_given).filter(applies) {
            let explored = match stack(Arc::clone(&engine), reductions, limits) {
                Err(error) if error.kind() == ErrorKind::Input => continue,
                reduced => explore(&reduced?)?,
            };
            if explored.space.tally.arcs < full.space.tally.arcs {
                scored_suites.extend(generate_all(Some(&explored.chart(limits)?), reductions)?);
            }
        }
        Self::new(&engine, chart.as_ref(), scored_suites, options, limits)
    }

    fn new(
        engine: &Arc<dyn Engine>,
        chart: Option<&Chart<'_>>,
        scored_suites: Vec<ScoredSuite>,
        options: &MutateOptions,
        limits: &Limits,
    ) -> Result<Self> {
        let suites: Vec<_> =
            scored_suites.iter().map(|suite| suite.tests.as_deref().unwrap_or_default()).collect();
        let Trials { mutants, possible, stopped_by } =
            mutate(engine, chart, &suites, options, limits)?;
        Ok(Self {
            net: Arc::clone(engine.net()),
            observed: options.observed.clone(),
            scored_suites,
            possible,
            mutants,
            stopped_by,
        })
    }

    /// How many mutants count in a score.
    pub fn scored(&self) -> usize {
        self.mutants.iter().filter(|mutant| mutant.killability.counts()).count()
    }

    pub fn killed(&self, suite: usize) -> usize {
        self.mutants.iter().filter(|mutant| mutant.killed[suite]).count()
    }

    pub fn percent(&self, suite: usize) -> f64 {
        percent(self.killed(suite) as u64, &self.scored().into())
    }
}

fn unless_too_large<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::TooLarge => Ok(None),
        result => result.map(Some),
    }
}
