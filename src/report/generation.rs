//! What `generate` and `simulate` say of the suite that they write.

use std::sync::Arc;

use super::json::Keys;
use super::words::{self, counted, some_of, suite_size};
use super::{GraphSummary, Report, Step, Unseen};
use crate::count::{Criterion, PathOptions};
use crate::limits::Stop;
use crate::net::{Net, TransitionId};
use crate::results::{GraphSize, UnseenTransitions};
use crate::setting::Spelling;
use crate::suite::{Chart, Explored, Misfit, Summary};

/// A suite that was written for a criterion.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Generated {
    /// The number of tests, not counting those of a suite that is extended.
    pub tests: u64,
    /// The number of steps in all of them.
    pub steps: u64,
    /// The criterion.
    pub criterion: Criterion,
    /// The graph that gave its requirements.
    pub graph: GraphSummary,
    /// How many steps deep the graph was explored, unless it is whole.
    pub explored_depth: Option<u64>,
    /// How the requirements were drawn, if the suite covers only a sample.
    pub sample: Option<Sample>,
    /// The names of the transitions that can never occur, if that is proved.
    pub infeasible: Option<Vec<String>>,
    /// Present in place of `infeasible`, if the graph lacks some that may still occur.
    pub unseen: Option<Unseen>,
    /// What lies beyond the longest length of a test, if one was given.
    pub left_out: Option<LeftOut>,
    /// How many tests the suite that is extended has.
    pub extended: Option<u64>,
    /// Those of them that the model cannot follow.
    pub misfits: Vec<Misfit>,
    /// If that suite is a log, how many of its events are no step of any test.
    pub skipped_events: Option<u64>,
    paths: PathOptions,
    model: Arc<str>,
    stopped_by: Option<Stop>,
}

/// Requirements that were drawn at random.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sample {
    /// How many.
    pub drawn: u64,
    /// Whether each was as likely as any other. Otherwise they come from random walks.
    pub uniform: bool,
    /// Infinitely many paths are drawn from those of at most this many steps.
    pub max_length: Option<u64>,
}

/// What no test within the longest length covers.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LeftOut {
    /// How many such requirements the explored graph has.
    pub count: u64,
    /// The first of them, in the model's own words.
    pub first: Vec<String>,
    /// How many tests end at that length though their path goes on.
    pub tests_cut_short: u64,
    /// If the graph is not whole, the names of the transitions that do not occur in it.
    pub transitions_not_reached: Vec<String>,
}

super::result!(Generated);
super::equal_by!(Generated: tests, steps);
impl Eq for Generated {}

impl Generated {
    pub(crate) fn listed(
        explored: &Explored,
        chart: &Chart<'_>,
        criterion: Criterion,
        paths: &PathOptions,
        plan: &Summary,
    ) -> Self {
        let absent = chart.space.infeasible(&explored.size.reductions, chart.is_whole);
        let mut generated = Self::of(&explored.size, &absent, criterion, paths, plan);
        generated.explored_depth = explored.depth;
        if let Some(left_out) = generated.left_out.as_mut().filter(|_| !chart.is_whole) {
            left_out.transitions_not_reached = words::names(chart.net(), &chart.absent());
        }
        generated
    }

    /// For a whole graph, in which the `absent` transitions label no arc.
    pub(crate) fn of(
        size: &GraphSize,
        absent: &Result<Vec<TransitionId>, UnseenTransitions>,
        criterion: Criterion,
        paths: &PathOptions,
        plan: &Summary,
    ) -> Self {
        let net = &size.net;
        Self {
            tests: plan.tests,
            steps: plan.steps,
            criterion,
            graph: GraphSummary::of(size),
            explored_depth: None,
            sample: plan.sampling.map(|drawn| Sample {
                drawn: drawn.drawn,
                uniform: drawn.uniform,
                max_length: drawn.max_length,
            }),
            infeasible: absent.as_ref().ok().map(|ids| words::names(net, ids)),
            unseen: absent.as_ref().err().map(|unseen| Unseen::of(net, unseen)),
            left_out: paths.max_length.map(|_| LeftOut {
                count: plan.left_out.count,
                first: plan.left_out.first.clone(),
                tests_cut_short: plan.cut_short,
                transitions_not_reached: Vec::new(),
            }),
            extended: None,
            misfits: Vec::new(),
            skipped_events: None,
            paths: paths.clone(),
            model: Arc::clone(&net.file),
            stopped_by: size.stopped_by(),
        }
    }

    fn left_out_lines(&self, left_out: &LeftOut, longest: u64) -> Vec<String> {
        let LeftOut { count, first, tests_cut_short, transitions_not_reached } = left_out;
        let steps = counted(longest, "step");
        let mut lines = Vec::new();
        if *count > 0 {
            lines.push(format!("Left out, as no test of {steps} gets there: {count}"));
            lines.extend(first.iter().map(|name| format!("  {name}")));
            let more = count.saturating_sub(first.len() as u64);
            lines.extend((more > 0).then(|| format!("  and {more} more")));
        }
        if *tests_cut_short > 0 {
            lines.push(format!(
                "Left out: the longer paths that go on from {tests_cut_short} of the tests."
            ));
        }
        if self.explored_depth.is_some() {
            lines.push(format!(
                "Left out: all that lies beyond {steps}, which is not explored or counted."
            ));
        }
        if !transitions_not_reached.is_empty() {
            lines.push(format!("Transitions not reached: {}", some_of(transitions_not_reached)));
        }
        lines
    }

    fn keys(&self) -> Keys {
        let sample = self.sample.map(|sample| {
            Keys::default()
                .figure("drawn", sample.drawn)
                .value("uniform", sample.uniform)
                .some_figure("max_length", sample.max_length)
        });
        let left_out = self.left_out.as_ref().map(|left_out| {
            Keys::default()
                .figure("count", left_out.count)
                .value("first", &left_out.first[..])
                .figure("tests_cut_short", left_out.tests_cut_short)
                .value("unexplored", self.explored_depth.is_some())
                .value("transitions_not_reached", &left_out.transitions_not_reached[..])
        });
        Keys::head(self.stopped_by)
            .and(self.graph.keys())
            .value("criterion", self.criterion.name())
            .value("k", (self.criterion == Criterion::KMarkingPaths).then_some(self.paths.k))
            .figure("tests", self.tests)
            .figure("steps", self.steps)
            .some_figure("extended", self.extended)
            .value("sample", sample)
            .value("infeasible", self.infeasible.as_deref())
            .some_figure("explored_depth", self.explored_depth)
            .some_figure("max_length", self.paths.max_length)
            .value("left_out", left_out)
            .some_figure("skipped_events", self.skipped_events)
    }
}

impl Report for Generated {
    fn text(&self, spelling: Spelling) -> String {
        let size = suite_size(self.tests, self.steps);
        let added = self.extended.map(|tests| format!(", added to {}", counted(tests, "test")));
        let mut lines = vec![format!("{}: {size}{}", self.criterion, added.unwrap_or_default())];
        if let Some(Sample { drawn, uniform, max_length }) = self.sample {
            let how = if uniform { "uniformly" } else { "by random walks, not uniformly," };
            let from = max_length
                .map_or("all".to_owned(), |steps| format!("the paths of at most {steps} steps"));
            lines.push(format!(
                "A sample: {} drawn {how} from {from}.",
                counted(drawn, "requirement")
            ));
        }
        if let Some(names @ [_, ..]) = self.infeasible.as_deref() {
            lines.push(format!("Infeasible transitions: {}", some_of(names)));
        }
        lines
            .extend(self.unseen.iter().filter(|_| self.explored_depth.is_none()).map(Unseen::line));
        if let Some((left_out, longest)) = self.left_out.as_ref().zip(self.paths.max_length) {
            lines.extend(self.left_out_lines(left_out, longest));
        } else if let Some(depth) = self.explored_depth {
            lines.push(format!(
                "Every transition occurs within {}. The graph is explored and counted no deeper.",
                counted(depth, "step")
            ));
        }
        self.graph.text(&self.model, self.stopped_by, spelling) + &words::lines(lines)
    }
}

/// A shortest test to a marking where a condition holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reached {
    /// The steps of the test.
    pub steps: Vec<Step>,
    model: Arc<str>,
    stopped_by: Option<Stop>,
}

super::result!(Reached);

impl Reached {
    pub(crate) fn of(net: &Net, steps: Vec<Step>) -> Self {
        Self { steps, model: Arc::clone(&net.file), stopped_by: None }
    }

    fn keys(&self) -> Keys {
        Keys::head(self.stopped_by).figure("tests", 1).figure("steps", self.steps.len())
    }
}

impl Report for Reached {
    fn text(&self, _: Spelling) -> String {
        words::lines([format!("{}: {}", self.model, suite_size(1, self.steps.len() as u64))])
    }
}

/// Random tests that were written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Simulation {
    /// The number of tests.
    pub tests: u64,
    /// The number of steps in all of them.
    pub steps: u64,
    /// How many tests a dead marking ended early.
    pub ended_dead: u64,
    model: Arc<str>,
    stopped_by: Option<Stop>,
}

super::result!(Simulation);

impl Simulation {
    /// Before the first test.
    pub(crate) fn of(net: &Net) -> Self {
        Self { tests: 0, steps: 0, ended_dead: 0, model: Arc::clone(&net.file), stopped_by: None }
    }

    fn keys(&self) -> Keys {
        Keys::head(self.stopped_by)
            .figure("tests", self.tests)
            .figure("steps", self.steps)
            .figure("ended_dead", self.ended_dead)
    }
}

impl Report for Simulation {
    fn text(&self, _: Spelling) -> String {
        let mut line = format!("{}: {}", self.model, suite_size(self.tests, self.steps));
        if self.ended_dead > 0 {
            line += &format!("; {} ended in a dead marking", self.ended_dead);
        }
        words::lines([line])
    }
}
