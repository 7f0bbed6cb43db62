//! Runs a command on many models. Each has limits of its own, and a bad one does not stop the rest.

use std::path::{Path, PathBuf};

use clap::Args;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::session::{Job, Session};
use super::{Status, output};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::{Spill, Stop};
use crate::report::{Report, Table, json, orbits, size};

#[derive(Args)]
pub(super) struct Batch {
    /// PNML, .cpn or .cpnl files, plain or gzip; `-` is standard input
    #[arg(required = true, value_name = "MODEL")]
    pub models: Vec<PathBuf>,
    /// Print a JSON object per model, each on one line
    #[arg(long)]
    pub json: bool,
    /// Print a CSV row per model
    #[arg(long, conflicts_with = "json")]
    pub csv: bool,
    /// Go on in this folder if the markings do not fit in memory
    #[arg(long, value_name = "DIR", conflicts_with_all = ["symmetry", "equivalence", "stubborn"])]
    spill: Option<PathBuf>,
    /// Go on from the checkpoint in the spill folder
    #[arg(long, requires = "spill")]
    resume: bool,
}

/// Cells, each with its heading.
type Row = Vec<(String, String)>;

impl Batch {
    /// For a command that explores nothing, and so has options of its own.
    pub fn of(models: Vec<PathBuf>) -> Self {
        Self { models, json: false, csv: false, spill: None, resume: false }
    }

    /// Prints what `work` gives for each model, and passes on the worst status.
    pub fn run<R: Report>(
        &self,
        session: &Session,
        mut work: impl FnMut(&Job<'_>, &Path) -> Result<(R, Status)>,
    ) -> Result<Status> {
        let tabulate = self.csv || (self.models.len() > 1 && !self.json);
        let (status, rows) = self.each(session, |job, path, model, row| {
            let outcome = work(job, path);
            match &outcome {
                Ok((report, _)) if tabulate => *row = self.row(model, report),
                Ok((report, _)) if self.json => output::print_json(object(model, report))?,
                Ok((report, _)) => output::print(report.text(model))?,
                Err(error) if tabulate => *row = failed_row(model, error),
                Err(error) if self.json => output::print_json(json::failure(model, error))?,
                Err(_) => {}
            }
            outcome.map(|(_, status)| status)
        });
        if tabulate {
            let table = table(&rows);
            output::print(if self.csv { table.csv() } else { table.to_string() })?;
        }
        Ok(status)
    }

    /// Calls `work` with each model's job, path and name, and prints its errors. Gives the worst
    /// status, and what `work` has put into its last argument for each model.
    pub fn each<T: Default + Serialize + DeserializeOwned>(
        &self,
        session: &Session,
        mut work: impl FnMut(&Job<'_>, &Path, &str, &mut T) -> Result<Status>,
    ) -> (Status, Vec<T>) {
        let mut run = |at, path: &Path| {
            let (mut job, model) = (session.job_among(self.models.len()), path.to_string_lossy());
            job.limits.spill =
                self.spill.clone().map(|folder| Spill { folder, resume: self.resume });
            // After a signal each model fails at once, and its row says so.
            let is_skipped = at > 0 && session.is_interrupted();
            let mut kept = T::default();
            let status = work(&job, path, &model, &mut kept).unwrap_or_else(|error| {
                let error = error.about(&model);
                if !is_skipped {
                    output::complain(error.diagnostics());
                }
                Status::of(&error)
            });
            (status, kept)
        };
        let models = self.models.iter().enumerate();
        let (statuses, kept): (Vec<_>, _) =
            models.map(|(at, path)| session.remembered(|| run(at, path))).unzip();
        (statuses.into_iter().max().unwrap_or(Status::Done), kept)
    }

    fn row(&self, model: &str, report: &impl Report) -> Row {
        let size = report.size();
        let figure = |found| size::figure(size, found);
        let mut row = vec![("model", model.to_owned()), ("status", status_cell(size.stopped_by()))];
        row.extend([("markings", figure(&size.markings)), ("arcs", figure(&size.arcs))]);
        row.extend(orbits::row(size, self.csv));
        row.extend(report.row(self.csv));
        row.into_iter().map(|(heading, cell)| (heading.to_owned(), cell)).collect()
    }
}

pub(super) fn completeness(report: &impl Report) -> Status {
    if report.size().stopped_by().is_some() { Status::Incomplete } else { Status::Done }
}

fn object(model: &str, report: &impl Report) -> json::Object {
    let mut object = size::json(model, report.size());
    report.json(&mut object);
    object
}

fn status_cell(stopped_by: Option<Stop>) -> String {
    stopped_by.map_or("complete".to_owned(), |stop| format!("incomplete: {}", stop.name()))
}

pub(super) fn failure_cell(error: &Error) -> String {
    match error.kind() {
        ErrorKind::Stopped(stop) => status_cell(Some(stop)),
        _ => "error".to_owned(),
    }
}

fn failed_row(model: &str, error: &Error) -> Row {
    vec![("model".into(), model.to_owned()), ("status".into(), failure_cell(error))]
}

/// A column for each heading that some row has, in the order of the fullest row.
fn table(rows: &[Row]) -> Table {
    let mut headings = Vec::new();
    for (heading, _) in rows.iter().max_by_key(|row| row.len()).into_iter().chain(rows).flatten() {
        if !headings.contains(&heading.as_str()) {
            headings.push(heading.as_str());
        }
    }
    let mut table = Table::new(&headings);
    for row in rows {
        let cell = |heading| row.iter().find(|cell| cell.0 == heading).map_or("", |cell| &cell.1);
        table.row(headings.iter().copied().map(cell));
    }
    table
}
