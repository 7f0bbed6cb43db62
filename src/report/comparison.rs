//! The result of `compare`: the same count under each reduction.

use std::sync::Arc;
use std::time::Duration;

use num_traits::ToPrimitive;

use super::json::{self, Keys};
use super::words::{self, printable};
use super::{Counts, Digits, Page, Report, Row, Table};
use crate::count::{Count, Criterion, log10};
use crate::diagnostic::Diagnostic;
use crate::error::{Error, ErrorKind};
use crate::limits::Stop;
use crate::reduce::Reductions;
use crate::results::EngineKind;
use crate::setting::Spelling;

const MIB: f64 = (1 << 20) as f64;

/// The columns after the criteria. A ratio is the figure without reduction over the row's own.
const COSTS: [&str; 9] = [
    "seconds",
    "peak_mib",
    "set_up_cpu_seconds",
    "search_cpu_seconds",
    "counting_cpu_seconds",
    "group_order",
    "markings_ratio",
    "arcs_ratio",
    "seconds_ratio",
];

/// The last columns.
const BOUNDS: [(Criterion, [&str; 2]); 4] = [
    (Criterion::LoopFreePaths, ["loop_free_paths_lower_log10", "loop_free_paths_upper_log10"]),
    (Criterion::SimplePaths, ["simple_paths_lower_log10", "simple_paths_upper_log10"]),
    (Criterion::KMarkingPaths, ["paths_k_markings_lower_log10", "paths_k_markings_upper_log10"]),
    (Criterion::Paths, ["paths_lower_log10", "paths_upper_log10"]),
];

fn seconds(time: Duration) -> String {
    format!("{:.3}", time.as_secs_f64())
}

/// One model, counted under each reduction.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Comparison {
    /// The first limit that left one of the counts by listing incomplete.
    pub stopped_by: Option<Stop>,
    /// No reduction, stubborn sets, symmetry, both, the equivalence if one was given, and diagrams.
    pub trials: Vec<Trial>,
    criteria: Vec<Criterion>,
    model: Arc<str>,
    pub(crate) pictures: Page,
}

/// One count of a [`Comparison`], with what it cost.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trial {
    /// The engine that counted.
    pub engine: EngineKind,
    /// The reductions under which it counted.
    pub reductions: Reductions,
    /// What came of it.
    pub outcome: TrialOutcome,
    /// From choosing the engine to the last criterion.
    pub time: Duration,
    /// The most memory that it took, on top of what the process had before.
    pub peak_bytes: u64,
    /// The processor time of choosing the engine and preparing the reductions.
    pub set_up_cpu: Duration,
    /// The processor time of listing the markings.
    pub search_cpu: Duration,
    /// The rest of the processor time, which has all the work on diagrams.
    pub counting_cpu: Duration,
}

/// What came of a [`Trial`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum TrialOutcome {
    /// The counts, which may be incomplete.
    Counted(Box<Counts>),
    /// The reduction or the engine does not apply to this kind of net, for this reason.
    Inapplicable(Diagnostic),
    /// There are no counts.
    Failed(Error),
}

impl Trial {
    /// Its counts, if it gave any.
    pub fn counts(&self) -> Option<&Counts> {
        if let TrialOutcome::Counted(counts) = &self.outcome { Some(counts) } else { None }
    }

    /// The limit that left it incomplete.
    pub fn stopped_by(&self) -> Option<Stop> {
        match &self.outcome {
            TrialOutcome::Counted(counts) => counts.stopped_by,
            TrialOutcome::Inapplicable(_) => None,
            TrialOutcome::Failed(error) => error.stopped_by(),
        }
    }

    /// What `count` would print, with the cost.
    fn keys(&self) -> Keys {
        let mut keys = match &self.outcome {
            TrialOutcome::Counted(counts) => counts.keys(),
            TrialOutcome::Inapplicable(why) => {
                Keys::default().value("not_applicable", &*why.message)
            }
            TrialOutcome::Failed(error) => error.keys(),
        };
        keys.0.shift_remove("format");
        keys.value("engine", self.engine.name())
            .value("reductions", self.reductions.names())
            .value("seconds", seconds(self.time))
            .figure("peak_bytes", self.peak_bytes)
            .value("set_up_cpu_seconds", seconds(self.set_up_cpu))
            .value("search_cpu_seconds", seconds(self.search_cpu))
            .value("counting_cpu_seconds", seconds(self.counting_cpu))
    }

    pub(crate) fn name_of(engine: EngineKind, reductions: &Reductions) -> String {
        match (engine, reductions.names()) {
            (EngineKind::Symbolic, _) => "diagrams".to_owned(),
            (_, names) if names.is_empty() => "none".to_owned(),
            (_, names) => names.join("+"),
        }
    }

    /// Its markings, arcs and seconds, if it is complete.
    fn sizes(&self) -> Option<[f64; 3]> {
        let graph = &self.counts().filter(|counts| counts.stopped_by.is_none())?.graph;
        let exact = |count: &Count| if let Count::Exact(it) = count { it.to_f64() } else { None };
        Some([exact(&graph.markings)?, exact(&graph.arcs)?, self.time.as_secs_f64()])
    }

    /// The decimal logarithms of the bounds on a criterion, which are equal if its count is exact.
    fn bounds(&self, criterion: Criterion) -> [Option<f64>; 2] {
        match self.counts().and_then(|counts| counts.get(criterion)) {
            Some(Count::Exact(count)) => [Some(log10(count)); 2],
            Some(&Count::Bounded { lower_log10, upper_log10 }) => {
                [Some(lower_log10), Some(upper_log10)]
            }
            Some(Count::AtLeast(count)) => [Some(log10(count)), None],
            Some(_) => [Some(f64::INFINITY); 2],
            None => [None; 2],
        }
    }

    /// A cell for each of the [`Comparison::headings`] but `model`.
    fn cells(&self, criteria: &[Criterion], plain: Option<&Self>, digits: Digits) -> Vec<String> {
        let name = Self::name_of(self.engine, &self.reductions);
        let blank = || if digits == Digits::All { "" } else { "-" }.to_owned();
        let status = match &self.outcome {
            TrialOutcome::Inapplicable(_) => "not applicable".to_owned(),
            TrialOutcome::Failed(error) if error.kind() == ErrorKind::Check => {
                "inconsistent".into()
            }
            TrialOutcome::Failed(error) if error.stopped_by().is_none() => "error".to_owned(),
            _ => words::status(self.stopped_by()),
        };
        let mut cells = vec![name, status];
        if let Some(Counts { graph, criteria, .. }) = self.counts() {
            cells.extend([&graph.markings, &graph.arcs].map(|count| Digits::All.show(count)));
            cells.extend(criteria.iter().map(|(_, count)| digits.show(count)));
        }
        cells.resize_with(4 + criteria.len(), blank);
        cells.extend([seconds(self.time), format!("{:.1}", self.peak_bytes as f64 / MIB)]);
        cells.extend([self.set_up_cpu, self.search_cpu, self.counting_cpu].map(seconds));
        let order = self.counts().and_then(|counts| counts.graph.group_order.clone());
        cells.push(order.map_or_else(blank, |order| digits.show(&Count::Exact(order))));
        let sizes = plain.and_then(Self::sizes).zip(self.sizes());
        let ratio =
            |at: usize| sizes.map(|(plain, own)| plain[at] / own[at]).filter(|it| it.is_finite());
        cells.extend((0..3).map(|at| ratio(at).map_or_else(blank, |it| format!("{it:.2}"))));
        let bounds =
            BOUNDS.iter().filter(|it| criteria.contains(&it.0)).flat_map(|it| self.bounds(it.0));
        cells.extend(bounds.map(|bound| bound.map_or_else(blank, |it| format!("{it:.6}"))));
        cells
    }

    /// The length of its bar, before the bars are scaled.
    fn log_markings(&self) -> f64 {
        match self.counts().map(|counts| &counts.graph.markings) {
            Some(Count::Exact(found) | Count::AtLeast(found)) => {
                log10(&(found + 1_u8)) * std::f64::consts::LN_10
            }
            Some(_) => f64::INFINITY,
            None => 0.0,
        }
    }
}

super::result!(Comparison);

impl Comparison {
    pub(crate) fn of(model: &Arc<str>, criteria: &[Criterion], trials: Vec<Trial>) -> Self {
        // Diagrams that do not end are a finding, and leave the comparison of reductions whole.
        let counted_stop = |trial: &Trial| {
            trial
                .stopped_by()
                .filter(|&stop| trial.engine == EngineKind::Explicit || stop == Stop::Signal)
        };
        Self {
            stopped_by: trials.iter().find_map(counted_stop),
            trials,
            criteria: Criterion::KNOWN.iter().copied().filter(|it| criteria.contains(it)).collect(),
            model: Arc::clone(model),
            pictures: Page::default(),
        }
    }

    /// The columns of its rows, when these criteria are counted.
    pub fn headings(criteria: &[Criterion]) -> Vec<&'static str> {
        let asked = Criterion::KNOWN.iter().filter(|criterion| criteria.contains(criterion));
        let mut headings = vec!["model", "reduction", "status", "markings", "arcs"];
        headings.extend(asked.map(|criterion| criterion.name()).chain(COSTS));
        headings.extend(BOUNDS.iter().filter(|it| criteria.contains(&it.0)).flat_map(|it| it.1));
        headings
    }

    fn cells(&self, digits: Digits) -> impl Iterator<Item = Vec<String>> {
        let is_plain = |it: &&Trial| {
            it.engine == EngineKind::Explicit && it.reductions == Reductions::default()
        };
        let plain = self.trials.iter().find(is_plain);
        self.trials.iter().map(move |trial| trial.cells(&self.criteria, plain, digits))
    }

    /// The headings that people are shown: the counts say all that the logarithms do.
    fn shown(&self) -> Vec<&'static str> {
        Self::headings(&self.criteria)[1..5 + self.criteria.len() + COSTS.len()].to_vec()
    }

    fn keys(&self) -> Keys {
        Keys::head(self.stopped_by).value("rows", json::list(&self.trials, Trial::keys))
    }
}

impl Report for Comparison {
    /// Reductions are the columns, since counts can be wide and are many.
    fn text(&self, spelling: Spelling) -> String {
        let columns: Vec<_> = self.cells(Digits::Few).collect();
        let mut table = Table::default();
        for (row, &heading) in self.shown().iter().enumerate() {
            table.row(std::iter::once(heading).chain(columns.iter().map(|cells| &*cells[row])));
        }
        let mut notes =
            Vec::from_iter(self.trials.iter().filter_map(|trial| match &trial.outcome {
                TrialOutcome::Inapplicable(why) => {
                    Some(format!("\nNote: {}.\n", printable(&why.spelled(spelling).message)))
                }
                _ => None,
            }));
        notes.dedup();
        format!("{}\n\n{table}{}", printable(&self.model), notes.concat())
    }

    fn rows(&self, digits: Digits) -> Vec<Row> {
        let headings = Self::headings(&self.criteria);
        let row = |cells| {
            let cells = std::iter::once(self.model.to_string()).chain(cells);
            headings.iter().map(ToString::to_string).zip(cells).collect()
        };
        self.cells(digits).map(row).collect()
    }

    fn page(&self) -> Page {
        let mut page = Page::titled(&format!("Reductions of {}", self.model));
        let mut table = Table::new(self.shown());
        self.cells(Digits::Few).for_each(|cells| table.row(&cells[..self.shown().len()]));
        let sizes = self.trials.iter().map(Trial::log_markings);
        let largest = sizes.clone().filter(|size| size.is_finite()).fold(1.0, f64::max);
        page.bars(&table, &Vec::from_iter(sizes.map(|size| (size / largest).min(1.0))));
        page.text("The bars show the markings found, on a logarithmic scale.");
        page.append(&self.pictures);
        page
    }
}
