//! Plans a suite that is adequate for a criterion. Its size is known before any of it is written.

use super::chart::Chart;
use super::covered::Covered;
use super::output::SuiteOutput;
use super::player::Sequence;
use super::realise::Realiser;
use super::sequences::Sequences;
use super::walks::{
    Goals, PathRule, PathSet, Paths, Postman, SampleRequest, StepLimits, Walk, sample_goals,
    sample_paths, total_steps, tour,
};
use crate::count::{Count, Criterion, PathOptions, count_paths};
use crate::diagnostic::Diagnostic;
use crate::error::{Error, ErrorKind, Result};
use crate::formats::Document;
use crate::graph::{Components, Graph, ShortestPaths};
use crate::limits::{Limits, Stop};
use crate::setting::Sentence;

/// A report names at most this many of the requirements that `max_length` leaves out.
const NAMED: usize = 20;

/// How a suite is generated.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GenerateOptions {
    /// Gives `k`, and the most steps that one test may have.
    pub paths: PathOptions,
    /// Covers only this many requirements, drawn at random.
    pub sample: Option<u64>,
    /// The seed of the sample.
    pub seed: u64,
    /// A suite with more steps in all is refused.
    pub max_steps: u64,
    /// Writes this suite first, and after it only the tests that it lacks.
    pub extend: Option<Document>,
    /// With `extend`, leaves out the tests that the model can no longer follow.
    pub drop_stale: bool,
    /// Ends each test in a marking where this condition holds.
    pub until: Option<String>,
    /// With `extend`, writes only the tests that are added.
    pub only_new: bool,
    /// With `extend`, the output will replace that suite. The call is then refused unless the
    /// suite's text can be copied as it is.
    pub in_place: bool,
    /// How the suite is written.
    pub output: SuiteOutput,
}

impl Default for GenerateOptions {
    fn default() -> Self {
        Self {
            paths: PathOptions::default(),
            sample: None,
            seed: 0,
            max_steps: 100_000_000,
            extend: None,
            drop_stale: false,
            until: None,
            only_new: false,
            in_place: false,
            output: SuiteOutput::default(),
        }
    }
}

/// What is known of a suite before it is written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Summary {
    pub tests: u64,
    pub steps: u64,
    pub sampling: Option<Sampling>,
    pub left_out: OutOfReach,
    /// How many tests end at `max_length` though their path goes on.
    pub cut_short: u64,
}

/// The requirements that no test within `max_length` meets.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct OutOfReach {
    pub count: u64,
    /// The first [`NAMED`] of them, for a person.
    pub first: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Sampling {
    pub drawn: u64,
    pub uniform: bool,
    /// Infinitely many paths are drawn from those of at most this many steps.
    pub max_length: Option<u64>,
}

pub(crate) struct Plan<'a> {
    pub summary: Summary,
    tests: Tests<'a>,
}

enum Tests<'a> {
    Listed(Vec<Sequence>),
    /// The maximal paths that are not covered, which are listed again as they are written.
    Maximal {
        chart: &'a Chart<'a>,
        rule: PathRule,
        covered: &'a PathSet,
    },
}

impl<'a> Plan<'a> {
    /// A suite for what `covered` lacks.
    pub fn new(
        chart: &'a Chart<'a>,
        criterion: Criterion,
        options: &GenerateOptions,
        covered: &'a Covered,
        limits: &Limits,
    ) -> Result<Self> {
        let planner = Planner { chart, criterion, options, covered, limits };
        match (chart.goals(criterion), options.sample) {
            _ if criterion.is_by_name() => planner.sequences(),
            (Some(goals), _) => planner.elements(goals),
            (None, Some(size)) => planner.sampled_paths(size),
            (None, None) => planner.maximal_paths(),
        }
    }

    pub(super) fn of(sequences: Vec<Sequence>) -> Self {
        let steps = sequences.iter().map(|sequence| sequence.len() as u64).sum();
        let summary = Summary { tests: sequences.len() as u64, steps, ..Summary::default() };
        Self { summary, tests: Tests::Listed(sequences) }
    }

    /// Each test in turn.
    pub fn tests(
        self,
        limits: &'a Limits,
    ) -> Result<Box<dyn Iterator<Item = Result<Sequence>> + 'a>> {
        Ok(match self.tests {
            Tests::Listed(sequences) => Box::new(sequences.into_iter().map(Ok)),
            Tests::Maximal { chart, rule, covered } => {
                let mut paths = Paths::new(chart.merged(), rule);
                let mut realiser = Realiser::new(chart, limits)?;
                Box::new(std::iter::from_fn(move || {
                    while paths.advance() {
                        if paths.is_maximal() && !covered.contains(paths.path()) {
                            return Some(realiser.path(paths.path()));
                        }
                    }
                    None
                }))
            }
        })
    }
}

struct Planner<'a, 'o> {
    chart: &'a Chart<'a>,
    criterion: Criterion,
    options: &'o GenerateOptions,
    covered: &'a Covered,
    limits: &'o Limits,
}

impl<'a> Planner<'a, '_> {
    fn elements(&self, goals: Goals<'_>) -> Result<Plan<'a>> {
        let Self { chart, criterion, options, limits, .. } = *self;
        let mut wanted = goals.within(chart.graph, &chart.shortest, options.paths.max_length);
        let mut left_out =
            (0..wanted.len()).filter(|&goal| !wanted[goal] && !self.covered.meets(criterion, goal));
        let sources =
            options.paths.max_length.map(|_| goals.sources(chart.graph)).unwrap_or_default();
        let name = |goal| chart.describe(criterion, goal, sources[goal]);
        let named: Vec<_> = left_out.by_ref().take(NAMED).map(name).collect();
        let left_out = OutOfReach { count: (named.len() + left_out.count()) as u64, first: named };
        self.covered.strike(criterion, &mut wanted);
        let sampling = self.sample(&mut wanted);
        let walks = self
            .walks(chart.graph, &chart.shortest, goals, &wanted)?
            .ok_or_else(|| self.too_large(None))?;
        let wanted = (0..wanted.len()).filter(|&goal| wanted[goal]);
        let plan = Plan::of(Realiser::new(chart, limits)?.walks(walks, criterion, wanted)?);
        Ok(Plan { summary: Summary { sampling, left_out, ..plan.summary }, ..plan })
    }

    fn sequences(&self) -> Result<Plan<'a>> {
        let Self { chart, criterion, options, covered, limits } = *self;
        let sequences = Sequences::new(chart, criterion, &options.paths, limits)?;
        let mut wanted: Vec<_> =
            sequences.requirements.iter().map(|&it| !sequences.is_covered(it, covered)).collect();
        let sampling = self.sample(&mut wanted);
        let (goals, wanted) = sequences.goals(&wanted);
        let walks = self.walks(&sequences.graph, &sequences.shortest, goals, &wanted)?;
        let walks =
            walks.ok_or_else(|| self.too_large(None))?.into_iter().map(|it| sequences.project(it));
        let plan = Plan::of(Realiser::new(chart, limits)?.walks(
            walks.collect(),
            criterion,
            std::iter::empty(),
        )?);
        Ok(Plan { summary: Summary { sampling, ..plan.summary }, ..plan })
    }

    /// Leaves only a sample of the goals wanted, if one is asked for.
    fn sample(&self, wanted: &mut [bool]) -> Option<Sampling> {
        sample_goals(wanted, self.options.sample?, self.options.seed);
        let drawn = wanted.iter().filter(|&&wanted| wanted).count() as u64;
        Some(Sampling { drawn, uniform: true, max_length: None })
    }

    /// Short walks that meet the `wanted` goals, or `None` if they have more than `max_steps`
    /// steps.
    fn walks(
        &self,
        graph: &Graph,
        shortest: &ShortestPaths,
        goals: Goals<'_>,
        wanted: &[bool],
    ) -> Result<Option<Vec<Walk>>, Stop> {
        let limits = self.limits;
        let max_length = self.options.paths.max_length.unwrap_or(u64::MAX);
        let max_steps = self.options.max_steps;
        let greedy =
            || tour(graph, shortest, goals, wanted, StepLimits { max_length, max_steps }, limits);
        if !matches!(goals, Goals::Arcs) {
            return greedy();
        }
        if wanted.iter().filter(|&&wanted| wanted).count() as u64 > max_steps {
            return Ok(None);
        }
        let postman = Postman::new(graph, wanted, limits)?;
        if postman.steps() > max_steps {
            return Ok(None);
        }
        let walks = postman.walks(shortest, limits)?;
        let fits = total_steps(&walks) <= max_steps
            && walks.iter().all(|walk| walk.len() as u64 <= max_length);
        if fits && !wanted.contains(&false) {
            return Ok(Some(walks));
        }
        let both = fits.then_some(walks).into_iter().chain(greedy()?);
        Ok(both.min_by_key(|walks| (total_steps(walks), walks.len())))
    }

    fn rule(&self) -> PathRule {
        PathRule::new(self.criterion, &self.options.paths)
    }

    fn is_infinite(&self) -> Result<bool, Stop> {
        let graph = self.chart.graph;
        Ok(self.rule().is_unlimited()
            && (graph.pairs().any(|(source, target)| source == target)
                || Components::new(graph, self.limits)?.count() < graph.node_count()))
    }

    /// Plans a test for each maximal path, listing the paths once to learn the suite's size. Each
    /// adds its length to the steps, so the listing ends at `max_steps` at the latest.
    fn maximal_paths(&self) -> Result<Plan<'a>> {
        if self.is_infinite()? {
            return Err(self.too_large(Some(Count::Infinite)));
        }
        let graph = self.chart.merged();
        let rule = self.rule();
        let covered = &self.covered.paths;
        let mut paths = Paths::new(graph, rule);
        let mut summary = Summary::default();
        let mut pacer = self.limits.pacer();
        while paths.advance() {
            pacer.tick()?;
            let steps = paths.path().len() as u64 - 1;
            if summary.steps + steps > self.options.max_steps && !covered.contains(paths.path()) {
                let counts = count_paths(
                    self.chart.graph,
                    &[self.criterion],
                    &self.options.paths,
                    self.limits,
                );
                return Err(
                    self.too_large(counts.get(self.criterion).map(|each| each.count.clone()))
                );
            }
            if paths.is_maximal() && !covered.contains(paths.path()) {
                summary.tests += 1;
                summary.steps += steps;
                summary.cut_short += u64::from(paths.is_cut_short());
            }
        }
        Ok(Plan { summary, tests: Tests::Maximal { chart: self.chart, rule, covered } })
    }

    fn sampled_paths(&self, size: u64) -> Result<Plan<'a>> {
        let graph = self.chart.merged();
        let mut rule = self.rule();
        let options = self.options;
        // Infinitely many paths are drawn from those up to twice the graph's depth. That length
        // doubles until there are `size` paths to draw.
        let depth = self.chart.shortest.depth(graph.nodes().end - 1) as u64;
        let mut max_length = self.is_infinite()?.then_some(2 * depth + 2);
        loop {
            rule.max_length = max_length.unwrap_or(rule.max_length);
            let sample = sample_paths(
                graph,
                rule,
                &self.covered.paths,
                SampleRequest { size, seed: options.seed, max_steps: options.max_steps },
                self.limits,
            )?;
            let sample = sample.ok_or_else(|| self.too_large(None))?;
            let drawn = sample.paths.len() as u64;
            if let Some(length) = max_length.as_mut().filter(|_| drawn < size) {
                *length *= 2;
                continue;
            }
            let mut realiser = Realiser::new(self.chart, self.limits)?;
            let mut plan = Plan::of(
                sample.paths.iter().map(|path| realiser.path(path)).collect::<Result<_>>()?,
            );
            plan.summary.sampling = Some(Sampling { drawn, uniform: sample.uniform, max_length });
            return Ok(plan);
        }
    }

    fn too_large(&self, requirements: Option<Count>) -> Error {
        too_large(self.criterion, self.options.max_steps, requirements)
    }
}

pub(super) fn too_large(
    criterion: Criterion,
    max_steps: u64,
    requirements: Option<Count>,
) -> Error {
    let message = match &requirements {
        Some(Count::Infinite) => {
            format!("{criterion} sets infinitely many requirements, so no suite is adequate")
        }
        Some(count) => format!(
            "{criterion} sets {count} requirements, and the suite would have more than {max_steps} steps"
        ),
        None => format!("the suite for {criterion} would have more than {max_steps} steps"),
    };
    let advice = Diagnostic::error(message)
        .advice(Sentence::new(
            "draw some of the requirements with {}, or bound each test with {}",
            ["sample", "max_length"],
        ))
        .advice(Sentence::new(
            "a weaker criterion, {}, {} or {} sets fewer",
            ["symmetry", "equivalence", "stubborn"],
        ));
    let error = Error::new(ErrorKind::TooLarge, advice);
    if requirements == Some(Count::Infinite) {
        error
    } else {
        error.advice(Sentence::new("{} raises the limit", ["max_steps"]))
    }
}
