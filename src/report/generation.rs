//! What `generate` and `simulate` say of the suite that they write.

use serde_json::json;

use super::json::{self, Object, put};
use super::printable;
use super::size::{self, plural};
use crate::count::Criterion;
use crate::net::TransitionId;
use crate::results::{GraphSize, UnseenTransitions};
use crate::suite::{Chart, Explored, GenerateOptions, Summary};

/// Such as `9 tests, 57 steps`.
pub(super) fn size(tests: u64, steps: u64) -> String {
    format!("{tests} test{}, {steps} step{}", plural(tests), plural(steps))
}

pub(super) fn put_size(object: &mut Object, tests: u64, steps: u64) {
    put(object, "tests", tests.to_string());
    put(object, "steps", steps.to_string());
}

/// A suite for a criterion.
pub(crate) struct Generation {
    size: GraphSize,
    criterion: Criterion,
    options: GenerateOptions,
    summary: Summary,
    /// How many tests the suite that it extends has.
    extended: Option<u64>,
    /// How many steps deep the graph was explored, unless it is whole.
    depth: Option<u64>,
    infeasible: Result<Vec<TransitionId>, UnseenTransitions>,
    /// If the graph is not whole, the transitions that do not occur in it.
    unreached: Vec<TransitionId>,
}

impl Generation {
    pub fn new(
        chart: &Chart<'_>,
        explored: &Explored,
        criterion: Criterion,
        options: &GenerateOptions,
        summary: Summary,
        extended: Option<u64>,
    ) -> Self {
        Self {
            size: explored.size.clone(),
            criterion,
            options: options.clone(),
            summary,
            extended,
            depth: explored.depth,
            infeasible: chart.space.infeasible(&explored.size.reductions, chart.is_whole),
            unreached: if chart.is_whole { Vec::new() } else { chart.absent() },
        }
    }

    pub fn text(&self, model: &str) -> String {
        let (summary, net) = (&self.summary, &self.size.net);
        let added = self.extended.map(|tests| format!(", added to {tests} test{}", plural(tests)));
        let mut lines = vec![format!(
            "{}: {}{}",
            self.criterion,
            size(summary.tests, summary.steps),
            added.unwrap_or_default()
        )];
        if let Some(sampling) = summary.sampling {
            let how =
                if sampling.uniform { "uniformly" } else { "by random walks, not uniformly," };
            let from = sampling
                .max_length
                .map_or("all".to_owned(), |steps| format!("the paths of at most {steps} steps"));
            lines.push(format!(
                "A sample: {} requirement{} drawn {how} from {from}.",
                sampling.drawn,
                plural(sampling.drawn)
            ));
        }
        match &self.infeasible {
            Ok(infeasible) if !infeasible.is_empty() => {
                lines.push(format!("Infeasible transitions: {}", size::names(net, infeasible)));
            }
            Err(unseen) if self.depth.is_none() => lines.push(size::unseen(net, unseen)),
            _ => {}
        }
        let (longest, (left_out, named)) =
            (self.options.paths.max_length.unwrap_or_default(), &summary.left_out);
        if *left_out > 0 {
            lines.push(format!(
                "Left out, as no test of {longest} step{} gets there: {left_out}",
                plural(longest)
            ));
            lines.extend(named.iter().map(|name| format!("  {name}")));
            lines.extend(
                (*left_out > named.len() as u64)
                    .then(|| format!("  and {} more", left_out - named.len() as u64)),
            );
        }
        if summary.cut_short > 0 {
            lines.push(format!(
                "Left out: the longer paths that go on from {} of the tests.",
                summary.cut_short
            ));
        }
        if let (Some(depth), None) = (self.depth, self.options.paths.max_length) {
            lines.push(format!(
                "Every transition occurs within {depth} step{}. The graph is explored and counted no deeper.",
                plural(depth)
            ));
        } else if self.depth.is_some() {
            lines.push(format!("Left out: all that lies beyond {longest} step{}, which is not explored or counted.", plural(longest)));
            lines.extend((!self.unreached.is_empty()).then(|| {
                format!("Transitions not reached: {}", size::names(net, &self.unreached))
            }));
        }
        let lines = lines.iter().map(|line| format!("{}\n", printable(line)));
        size::text(model, &self.size) + &lines.collect::<String>()
    }

    pub fn json(&self, model: &str) -> Object {
        let (mut object, summary, net) =
            (size::json(model, &self.size), &self.summary, &self.size.net);
        put(&mut object, "criterion", self.criterion.name());
        if self.criterion == Criterion::KMarkingPaths {
            put(&mut object, "k", self.options.paths.k);
        }
        put_size(&mut object, summary.tests, summary.steps);
        if let Some(tests) = self.extended {
            put(&mut object, "extended", tests.to_string());
        }
        if let Some(sampling) = summary.sampling {
            let mut sample =
                json!({"drawn": sampling.drawn.to_string(), "uniform": sampling.uniform});
            sampling
                .max_length
                .into_iter()
                .for_each(|steps| sample["max_length"] = steps.to_string().into());
            put(&mut object, "sample", sample);
        }
        if let Ok(infeasible) = &self.infeasible {
            put(&mut object, "infeasible", json::names(net, infeasible));
        }
        if let Some(depth) = self.depth {
            put(&mut object, "explored_depth", depth.to_string());
        }
        if let Some(longest) = self.options.paths.max_length {
            put(&mut object, "max_length", longest.to_string());
            let left_out = json!({
                "count": summary.left_out.0.to_string(),
                "first": summary.left_out.1,
                "tests_cut_short": summary.cut_short.to_string(),
                "unexplored": self.depth.is_some(),
                "transitions_not_reached": json::names(net, &self.unreached),
            });
            put(&mut object, "left_out", left_out);
        }
        object
    }
}

/// A test to a marking where a condition holds.
pub(crate) struct Reached {
    pub steps: u64,
}

impl Reached {
    pub fn text(&self, model: &str) -> String {
        format!("{}: {}\n", printable(model), size(1, self.steps))
    }

    pub fn json(&self, model: &str) -> Object {
        let mut object = json::head(model, None);
        put_size(&mut object, 1, self.steps);
        object
    }
}

/// Random tests.
pub(crate) struct Simulation {
    pub tests: u64,
    pub steps: u64,
    /// How many tests a dead marking ended early.
    pub dead: u64,
}

impl Simulation {
    pub fn text(&self, model: &str) -> String {
        let dead = (self.dead > 0).then(|| format!("; {} ended in a dead marking", self.dead));
        format!(
            "{}: {}{}\n",
            printable(model),
            size(self.tests, self.steps),
            dead.unwrap_or_default()
        )
    }

    pub fn json(&self, model: &str) -> Object {
        let mut object = json::head(model, None);
        put_size(&mut object, self.tests, self.steps);
        put(&mut object, "ended_dead", self.dead.to_string());
        object
    }
}
