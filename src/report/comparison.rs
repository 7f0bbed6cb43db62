//! The result of `compare`: the same count under each reduction.

use std::sync::Arc;
use std::time::Duration;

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
    /// The most memory that counted against the limit.
    pub peak_bytes: u64,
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
            .value("seconds", self.seconds())
            .figure("peak_bytes", self.peak_bytes)
    }

    fn seconds(&self) -> String {
        format!("{:.3}", self.time.as_secs_f64())
    }

    /// A cell for each of the [`Comparison::headings`] but `model`.
    fn cells(&self, criteria: usize, digits: Digits) -> Vec<String> {
        let names = self.reductions.names();
        let name = match self.engine {
            EngineKind::Symbolic => "diagrams".to_owned(),
            _ if names.is_empty() => "none".to_owned(),
            _ => names.join("+"),
        };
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
        cells.resize(4 + criteria, if digits == Digits::All { "" } else { "-" }.to_owned());
        cells.extend([self.seconds(), format!("{:.1}", self.peak_bytes as f64 / MIB)]);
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
        headings.extend(asked.map(|criterion| criterion.name()).chain(["seconds", "peak_mib"]));
        headings
    }

    fn cells(&self, digits: Digits) -> impl Iterator<Item = Vec<String>> {
        self.trials.iter().map(move |trial| trial.cells(self.criteria.len(), digits))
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
        for (row, &heading) in Self::headings(&self.criteria)[1..].iter().enumerate() {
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
        let mut table = Table::new(&Self::headings(&self.criteria)[1..]);
        self.cells(Digits::Few).for_each(|cells| table.row(cells));
        let sizes = self.trials.iter().map(Trial::log_markings);
        let largest = sizes.clone().filter(|size| size.is_finite()).fold(1.0, f64::max);
        page.bars(&table, &Vec::from_iter(sizes.map(|size| (size / largest).min(1.0))));
        page.text("The bars show the markings found, on a logarithmic scale.");
        page.append(&self.pictures);
        page
    }
}
