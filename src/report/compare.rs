//! The result of `compare`: the same count under each reduction.

use std::f64::consts::LN_10;
use std::time::Duration;

use super::json::{self, Object, put};
use super::picture::Picture;
use super::{Page, Report, Table, printable, size};
use crate::count::{Criterion, log10};
use crate::error::{Error, ErrorKind};
use crate::limits::Stop;
use crate::reduce::Reductions;
use crate::results::{Ending, RequirementCounts};

const MIB: f64 = (1 << 20) as f64;

/// One model under each reduction.
pub(crate) struct Comparison {
    /// The argument as typed.
    pub model: String,
    /// The error is that of a model which could not be read.
    pub trials: Result<Vec<Trial>, Error>,
}

/// One count, from choosing the engine to the last criterion.
pub(crate) struct Trial {
    pub reductions: Reductions,
    pub outcome: Outcome,
    pub time: Duration,
    /// Of the whole process.
    pub peak_bytes: u64,
}

pub(crate) enum Outcome {
    Counted(Box<RequirementCounts>),
    /// The reduction does not apply to this kind of net, for this reason.
    Inapplicable(String),
    Failed(Error),
}

fn stop_of(error: &Error) -> Option<Stop> {
    error.clone().into_stop().ok()
}

fn status_of(error: &Error) -> String {
    match error.kind() {
        ErrorKind::Stopped(stop) => format!("incomplete: {}", stop.name()),
        ErrorKind::Check => "inconsistent".to_owned(),
        _ => "error".to_owned(),
    }
}

impl Trial {
    /// Such as `none` or `symmetry+stubborn`.
    pub fn name(&self) -> String {
        let names = self.reductions.names();
        if names.is_empty() { "none".to_owned() } else { names.join("+") }
    }

    pub fn requirements(&self) -> Option<&RequirementCounts> {
        match &self.outcome {
            Outcome::Counted(requirements) => Some(requirements),
            _ => None,
        }
    }

    pub fn stopped_by(&self) -> Option<Stop> {
        match &self.outcome {
            Outcome::Counted(requirements) => requirements.size.stopped_by(),
            Outcome::Inapplicable(_) => None,
            Outcome::Failed(error) => stop_of(error),
        }
    }

    pub fn status(&self) -> String {
        match (&self.outcome, self.stopped_by()) {
            (Outcome::Inapplicable(_), _) => "not applicable".to_owned(),
            (Outcome::Failed(error), _) => status_of(error),
            (_, Some(stop)) => status_of(&stop.into()),
            (_, None) => "complete".to_owned(),
        }
    }

    /// What `count` would print, with the cost.
    fn json(&self, model: &str) -> Object {
        let mut object = match &self.outcome {
            Outcome::Counted(requirements) => {
                let mut object = size::json(model, &requirements.size);
                requirements.json(&mut object);
                object
            }
            Outcome::Inapplicable(reason) => {
                Object::from_iter([("not_applicable".to_owned(), reason.as_str().into())])
            }
            Outcome::Failed(error) => json::failure(model, error),
        };
        object.retain(|key, _| key != "format" && key != "model");
        put(&mut object, "reductions", self.reductions.names());
        put(&mut object, "seconds", self.seconds());
        put(&mut object, "peak_bytes", self.peak_bytes.to_string());
        object
    }

    fn seconds(&self) -> String {
        format!("{:.3}", self.time.as_secs_f64())
    }

    /// A cell for each of the [`headings`].
    fn cells(&self, criteria: &[Criterion], every_digit: bool) -> Vec<String> {
        let mut cells = vec![self.name(), self.status()];
        if let Some(requirements) = self.requirements() {
            let size = &requirements.size;
            cells.extend([&size.markings, &size.arcs].map(|found| size::figure(size, found)));
            cells.extend(requirements.row(every_digit).into_iter().map(|(_, cell)| cell));
        }
        cells.resize(4 + criteria.len(), if every_digit { "" } else { "-" }.to_owned());
        cells.extend([self.seconds(), format!("{:.1}", self.peak_bytes as f64 / MIB)]);
        cells
    }
}

fn headings(criteria: &[Criterion]) -> impl Iterator<Item = &'static str> {
    let asked = Criterion::ALL.iter().filter(|criterion| criteria.contains(criterion));
    let names = asked.map(|criterion| criterion.name());
    ["reduction", "status", "markings", "arcs"]
        .into_iter()
        .chain(names)
        .chain(["seconds", "peak_mib"])
}

impl Comparison {
    pub fn json(&self) -> Object {
        match &self.trials {
            Ok(trials) => {
                let mut object = json::head(&self.model, trials.iter().find_map(Trial::stopped_by));
                let rows: Vec<_> = trials.iter().map(|trial| trial.json(&self.model)).collect();
                put(&mut object, "rows", rows);
                object
            }
            Err(error) => json::failure(&self.model, error),
        }
    }

    /// For a person. Reductions are the columns, since counts can be wide and are many.
    /// `criteria` are the ones counted, each once.
    pub fn text(&self, criteria: &[Criterion]) -> String {
        let Ok(trials) = &self.trials else { return String::new() };
        let columns: Vec<_> = trials.iter().map(|trial| trial.cells(criteria, false)).collect();
        let mut table = Table::default();
        for (row, heading) in headings(criteria).enumerate() {
            table.row(std::iter::once(heading).chain(columns.iter().map(|cells| &*cells[row])));
        }
        let mut text = format!("{}\n\n{table}", printable(&self.model));
        let reason = trials.iter().find_map(|trial| match &trial.outcome {
            Outcome::Inapplicable(reason) => Some(reason),
            _ => None,
        });
        text.extend(reason.map(|reason| format!("\nNote: {reason}.\n")));
        text
    }

    pub fn page(&self, criteria: &[Criterion], page: &mut Page) {
        page.part(&format!("Reductions of {}", self.model));
        let trials = match &self.trials {
            Ok(trials) => trials,
            Err(error) => return page.text(&error.to_string()),
        };
        let mut table = Table::new(headings(criteria));
        trials.iter().for_each(|trial| table.row(trial.cells(criteria, false)));
        let log_size = |trial: &Trial| match trial.requirements().map(|counted| &counted.size) {
            Some(size) if matches!(size.ending, Ending::Unbounded(_)) => f64::INFINITY,
            size => size.map_or(0.0, |size| log10(&(&size.markings + 1u8)) * LN_10),
        };
        let largest =
            trials.iter().map(log_size).filter(|size| size.is_finite()).fold(1.0, f64::max);
        let lengths: Vec<_> =
            trials.iter().map(|each| (log_size(each) / largest).min(1.0)).collect();
        page.bars(&table, &lengths);
        page.text("The bars show the markings found, on a logarithmic scale.");
        if let Some(counted) = trials.iter().find_map(Trial::requirements) {
            page.net(Picture::of(&counted.size.net), "");
        }
    }

    /// A row for each model and reduction.
    pub fn table(comparisons: &[Self], criteria: &[Criterion], every_digit: bool) -> Table {
        let mut table = Table::new(std::iter::once("model").chain(headings(criteria)));
        for Self { model, trials } in comparisons {
            let rows = match trials {
                Ok(trials) => trials.iter().map(|each| each.cells(criteria, every_digit)).collect(),
                Err(error) => vec![vec![String::new(), status_of(error)]],
            };
            rows.iter().for_each(|cells| table.row(std::iter::once(model).chain(cells)));
        }
        table
    }
}
