//! The result of `count`.

use std::sync::Arc;

use serde_json::Value;

use super::json::Keys;
use super::words::{self, counted};
use super::{Digits, GraphSummary, Page, Report, Row, Table, Unseen};
use crate::count::{Answer, Count, Criterion, Estimate, Obstacle, PathOptions, scientific};
use crate::limits::Stop;
use crate::results::RequirementCounts;
use crate::setting::Spelling;

const WITHOUT_ARCS: &str = "several processes keep no arcs, so paths through cycles, under a reduction or \
                            within a length, and sequences of transitions or calls, are only bounded";

/// No suite covers more requirements than so many bits can number.
const MOST_TESTABLE_BITS: u64 = 30;

/// The number of requirements of each criterion that was asked for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Counts {
    /// The limit that left this result incomplete.
    pub stopped_by: Option<Stop>,
    /// Which graph was counted.
    pub graph: GraphSummary,
    /// The counts of the graph that was built, in the order of [`Criterion::ALL`].
    pub criteria: Vec<(Criterion, Count)>,
    /// The same counts, each with how it was found.
    pub details: Vec<CriterionCount>,
    /// The counts of the full graph, where symmetry is the only reduction.
    pub unreduced: Option<Vec<(Criterion, Count)>>,
    /// The names of the transitions that can never occur, if that is proved.
    pub infeasible: Option<Vec<String>>,
    /// Present in place of `infeasible`, if the graph lacks some that may still occur.
    pub unseen: Option<Unseen>,
    /// Whether paths were wanted, but the arcs did not fit in memory.
    pub arcs_dropped: bool,
    is_shared: bool,
    pub(super) paths: PathOptions,
    pub(super) model: Arc<str>,
    pub(crate) pictures: Page,
}

/// The number of requirements of one criterion, and how it was found.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CriterionCount {
    /// The criterion.
    pub criterion: Criterion,
    /// How many requirements it sets.
    pub count: Count,
    /// The methods that gave a count of paths, or its two bounds.
    pub method: Option<String>,
    /// What kept the count from being exact.
    pub obstacle: Option<Obstacle>,
    /// A sampled lower bound, if one was asked for and the count is not exact.
    pub estimate: Option<Estimate>,
    /// These four repeat the options and the result, for the keys of the same names.
    k: Option<u32>,
    length: Option<u32>,
    seed: u64,
    infeasible: Option<Vec<String>>,
}

impl CriterionCount {
    /// The criterion's name for a person.
    pub(super) fn label(&self) -> String {
        let k = self.k.map(|k| format!(" (k = {k})"));
        let length = self.length.map(|length| format!(" (length {length})"));
        format!("{}{}", self.criterion, k.or(length).unwrap_or_default())
    }

    pub(super) fn keys(&self) -> Keys {
        let keys = Keys::default().value("kind", self.count.kind());
        let keys = match &self.count {
            Count::Exact(count) | Count::AtLeast(count) => keys.figure("count", count),
            Count::Bounded { lower_log10, upper_log10 } => {
                keys.value("lower_log10", *lower_log10).value("upper_log10", *upper_log10)
            }
            Count::Infinite => keys,
        };
        let obstacle = self.obstacle.map(|obstacle| {
            Keys::default()
                .figure("scc_markings", obstacle.markings)
                .figure("first_marking", obstacle.first_marking)
                .value("more_effort_may_help", obstacle.more_effort_may_help)
        });
        let estimate = self.estimate.map(|estimate| {
            Keys::default()
                .value("lower_log10", estimate.lower_log10)
                .value("confidence_percent", (100.0 * estimate.confidence).round())
                .figure("seed", self.seed)
        });
        keys.value("k", self.k)
            .value("length", self.length)
            .value("infeasible", self.infeasible.as_deref())
            .value("method", self.method.as_deref().filter(|_| self.count != Count::Infinite))
            .value("obstacle", obstacle)
            .value("estimate", estimate)
    }

    /// The value of the key `criteria`.
    pub(super) fn map(counts: &[Self]) -> Value {
        counts.iter().map(|each| (each.criterion.name(), each.keys())).collect()
    }

    fn table(counts: &[Self]) -> Table {
        let has_methods = counts.iter().any(|each| each.method.is_some());
        let mut table =
            Table::new(&["criterion", "requirements", "method"][..2 + usize::from(has_methods)]);
        for each in counts {
            table.row([
                each.label(),
                each.count.to_string(),
                each.method.clone().unwrap_or_default(),
            ]);
        }
        table
    }
}

super::result!(Counts);
super::equal_by!(Counts: stopped_by, criteria, unreduced, infeasible);

impl Counts {
    pub(crate) fn of(found: &RequirementCounts) -> Self {
        let net = &found.size.net;
        let infeasible = found.infeasible.as_ref().map(|ids| words::names(net, ids));
        let detail = |answer: &Answer| CriterionCount {
            criterion: answer.criterion,
            count: answer.count.clone(),
            method: answer.method.as_ref().map(ToString::to_string),
            obstacle: answer.obstacle,
            estimate: answer.estimate,
            k: (answer.criterion == Criterion::KMarkingPaths).then_some(found.options.k),
            length: answer.criterion.is_about_sequences().then_some(found.options.length),
            seed: found.options.estimate.unwrap_or_default(),
            infeasible: infeasible.clone().filter(|_| answer.criterion == Criterion::Transitions),
        };
        let pairs = |answers: &[Answer]| {
            answers.iter().map(|answer| (answer.criterion, answer.count.clone())).collect()
        };
        let mut graph = GraphSummary::of(&found.size);
        if let Some(full) = &mut graph.unreduced {
            full.criteria = found.unreduced.as_ref().map(|all| all.iter().map(detail).collect());
        }
        Self {
            stopped_by: found.size.stopped_by(),
            graph,
            criteria: pairs(&found.answers),
            details: found.answers.iter().map(detail).collect(),
            unreduced: found.unreduced.as_deref().map(pairs),
            infeasible,
            unseen: found.unseen.as_ref().map(|unseen| Unseen::of(net, unseen)),
            arcs_dropped: found.arcs_dropped,
            is_shared: found.is_shared,
            paths: found.options.clone(),
            model: Arc::clone(&net.file),
            pictures: Page::default(),
        }
    }

    /// The count of a criterion, if it was asked for.
    pub fn get(&self, criterion: Criterion) -> Option<&Count> {
        self.criteria.iter().find(|(each, _)| *each == criterion).map(|(_, count)| count)
    }

    pub(super) fn head(&self, spelling: Spelling) -> String {
        self.graph.text(&self.model, self.stopped_by, spelling)
    }

    /// The line on what a longest length of tests leaves out.
    pub(super) fn length_line(&self) -> Option<String> {
        let steps = counted(self.paths.max_length?, "step");
        Some(format!("The figures are of what a test of at most {steps} can cover."))
    }

    /// The line on the transitions that `all-transitions` leaves out.
    pub(super) fn uncounted_line(&self) -> Option<String> {
        self.get(Criterion::Transitions)?;
        match self.infeasible.as_deref() {
            None => self.unseen.as_ref().map(Unseen::line),
            Some([]) => None,
            Some(names) => {
                Some(format!("Infeasible, since they can never occur: {}.", words::some_of(names)))
            }
        }
    }

    fn of_full_graph(&self) -> Option<&[CriterionCount]> {
        self.graph.unreduced.as_ref()?.criteria.as_deref()
    }

    /// The table of some counts, the `notes`, and what is to be said of those that are not exact.
    fn section(
        &self,
        counts: &[CriterionCount],
        mut notes: Vec<String>,
        spelling: Spelling,
    ) -> String {
        let mut obstacles: Vec<_> = counts.iter().filter_map(|each| each.obstacle).collect();
        obstacles.dedup();
        for obstacle in obstacles.into_iter().filter(|_| !self.paths.bounds_only) {
            let blocked = counts.iter().filter(|each| each.obstacle == Some(obstacle));
            let names: Vec<_> = blocked.map(|each| each.criterion.name()).collect();
            let prospect = match obstacle.more_effort_may_help {
                true => "may give the exact count",
                false => "is unlikely to give more than tighter bounds",
            };
            notes.push(format!("In the way of {}:", names.join(", ")));
            notes.push(format!(
                "  the SCC of marking {}, with {} markings. A higher {} {prospect}.",
                obstacle.first_marking,
                obstacle.markings,
                spelling(&"effort".into())
            ));
        }
        for CriterionCount { criterion, estimate, .. } in counts {
            notes.extend(estimate.map(|estimate| {
                let least = scientific(estimate.lower_log10, f64::floor);
                let percent = 100.0 * estimate.confidence;
                format!("Sampled, not proved: {criterion} is at least {least}, with {percent:.0}% confidence.")
            }));
        }
        let gap = if notes.is_empty() { "" } else { "\n" };
        format!("\n{}{gap}{}", CriterionCount::table(counts), words::lines(notes))
    }

    pub(super) fn keys(&self) -> Keys {
        Keys::head(self.stopped_by)
            .and(self.graph.keys())
            .some_figure("max_length", self.paths.max_length)
            .value("criteria", CriterionCount::map(&self.details))
            .value("notes", (self.arcs_dropped && self.is_shared).then(|| vec![WITHOUT_ARCS]))
    }
}

impl Report for Counts {
    fn text(&self, spelling: Spelling) -> String {
        let mut notes = Vec::from_iter(self.uncounted_line());
        if self.arcs_dropped && self.is_shared {
            notes.push(format!("Note: {WITHOUT_ARCS}."));
        } else if self.arcs_dropped {
            notes
                .push("The arcs did not fit in memory, so paths are bounded by size alone.".into());
        }
        let is_out_of_reach = |(criterion, count): &(Criterion, Count)| {
            criterion.is_about_paths()
                && match count {
                    Count::Exact(count) => count.bits() > MOST_TESTABLE_BITS,
                    count => matches!(count, Count::Bounded { .. }),
                }
        };
        if self.criteria.iter().any(is_out_of_reach) {
            let setting = spelling(&("criterion", "all-arc-sequences").into());
            notes.push(format!(
                "Between arcs and paths lie sequences of a few steps: try {setting}."
            ));
        }
        let mut text = self.head(spelling) + &words::lines(self.length_line());
        text += &self.section(&self.details, notes, spelling);
        if let Some(full) = self.of_full_graph() {
            text += "\nThe full graph, unreduced:\n";
            text += &self.section(full, Vec::new(), spelling);
        }
        text
    }

    fn rows(&self, digits: Digits) -> Vec<Row> {
        let mut row = self.graph.row(&self.model, self.stopped_by, digits);
        row.extend(
            self.criteria.iter().map(|(each, count)| (each.name().into(), digits.show(count))),
        );
        vec![row]
    }

    fn page(&self) -> Page {
        let mut page = Page::titled(&format!("Requirements of {}", self.model));
        page.text(&self.head(ToString::to_string));
        page.table(&CriterionCount::table(&self.details));
        if let Some(full) = self.of_full_graph() {
            page.heading("The full graph, unreduced");
            page.table(&CriterionCount::table(full));
        }
        page.append(&self.pictures);
        page
    }
}
