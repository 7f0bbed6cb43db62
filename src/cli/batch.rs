//! Runs a command on many models. Each has limits of its own, and a bad one does not stop the rest.

use std::path::{Path, PathBuf};

use clap::Args;
use occurra::{Digits, Error, Options, Page, Report, Row, Table};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::copies::{self, Part, Role};
use super::options::flag;
use super::session::{Job, Session};
use super::{Result, Status, jobs, output, ulimit};

#[derive(Args)]
pub(super) struct Batch {
    /// Models in any format, plain or gzip; `-` is standard input
    #[arg(required = true, value_name = "MODEL")]
    models: Vec<PathBuf>,
    /// Print a JSON object per model, each on one line
    #[arg(long)]
    json: bool,
    /// Print the results as CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// Work on this many models at once, each with its share of the threads and the memory
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    jobs: u16,
}

#[derive(Args)]
pub(super) struct SpillOptions {
    /// Go on in this folder if the markings do not fit in memory; with several processes, write checkpoints there
    #[arg(long, value_name = "DIR", conflicts_with_all = ["symmetry", "equivalence", "stubborn"])]
    spill: Option<PathBuf>,
    /// Go on from the checkpoint in the spill folder
    #[arg(long, requires = "spill")]
    resume: bool,
}

impl SpillOptions {
    pub fn added_to(&self, mut options: Options) -> Options {
        options.spill = self.spill.clone();
        options.resume = self.resume;
        options
    }
}

/// What differs between the commands that take a batch.
pub(super) struct Layout<'a> {
    /// The columns that the table has even if every model fails.
    pub headings: &'a [&'a str],
    /// Whether several models are shown as a table, and not each by its text.
    pub has_table: bool,
    /// Whether a result has the keys `markings` and `arcs`.
    pub has_size: bool,
    /// Where the page of all models goes.
    pub html: Option<&'a Path>,
    /// How many times a model may take the timeout.
    pub timeouts: u32,
}

impl Default for Layout<'_> {
    fn default() -> Self {
        Self { headings: &[], has_table: true, has_size: false, html: None, timeouts: 1 }
    }
}

/// What is kept of a model until the batch ends.
#[derive(Default, Serialize, Deserialize)]
struct Kept {
    rows: Vec<Row>,
    page: Page,
    has_result: bool,
}

impl Batch {
    /// Prints what `work` gives for each model, and passes on the worst status.
    pub fn run<R: Report>(
        &self,
        session: &Session,
        layout: Layout<'_>,
        mut work: impl FnMut(&Job, &Path) -> Result<(R, Status)>,
    ) -> Result<Status> {
        let tabulate = self.csv || (layout.has_table && self.models.len() > 1 && !self.json);
        let digits = if self.csv { Digits::All } else { Digits::Few };
        let (status, kept) = self.each(session, layout.timeouts, |job, path, kept: &mut Kept| {
            let model = path.to_string_lossy();
            let outcome = work(job, path).map_err(|error| error.spelled(flag));
            // A search that was cut short leaves nothing but its counters.
            let found = |error: &Error| {
                let is_known = layout.has_size && error.stopped_by().is_some();
                job.found().figures().filter(move |_| is_known)
            };
            match &outcome {
                Ok((report, _)) if tabulate => kept.rows = report.rows(digits),
                Ok((report, _)) if self.json => output::print_json(&report.json())?,
                Ok((report, _)) => output::print(report.text(flag))?,
                Err(error) if tabulate => {
                    let cells = found(error).map(|(key, n)| (key.into(), format!("at least {n}")));
                    kept.rows.push(error.row(&model).into_iter().chain(cells).collect());
                }
                Err(error) if self.json => {
                    output::print_json(&with_figures(&error.json(&model), found(error)))?
                }
                Err(error) => {
                    let figures: Vec<_> =
                        found(error).map(|(key, n)| format!("{key} at least {n}")).collect();
                    if !figures.is_empty() {
                        output::print(format!("{model}: INCOMPLETE, {}\n", figures.join(", ")))?;
                    }
                }
            }
            if layout.html.is_some() {
                kept.has_result = outcome.is_ok();
                kept.page = outcome.as_ref().map_or_else(|it| it.page(&model), |it| it.0.page());
            }
            outcome
                .inspect(|(report, _)| ulimit::explain(report.stopped_by()))
                .map(|(_, status)| status)
        });
        if tabulate {
            let rows: Vec<_> = kept.iter().flat_map(|model| model.rows.clone()).collect();
            let table = Table::of_rows(layout.headings, &rows);
            output::print(if self.csv { table.csv() } else { table.to_string() })?;
        }
        if let Some(path) = layout.html.filter(|_| kept.iter().any(|model| model.has_result)) {
            // A batch goes on past the model that was refused for this.
            session.keep_used_files()?;
            output::save(path, &Page::from_iter(kept.into_iter().map(|it| it.page)).to_string())?;
        }
        Ok(status)
    }

    /// Calls `work` with each model's job and path, and prints its errors. Gives the worst status,
    /// and what `work` has put into its last argument for each model.
    pub fn each<T: Default + Serialize + DeserializeOwned>(
        &self,
        session: &Session,
        timeouts: u32,
        mut work: impl FnMut(&Job, &Path, &mut T) -> Result<Status>,
    ) -> (Status, Vec<T>) {
        let mut run = |at, path: &Path| {
            let mut job = session.job_among(self.models.len(), timeouts);
            job.position = at;
            // After a signal each model fails at once, and its row says so.
            let is_skipped = at > 0 && session.is_interrupted();
            let mut kept = T::default();
            let status = work(&job, path, &mut kept).unwrap_or_else(|error| {
                let error = error.about(&path.to_string_lossy());
                if !is_skipped {
                    output::complain(error.diagnostics());
                }
                ulimit::explain(error.stopped_by());
                Status::of(&error)
            });
            (status, kept)
        };
        let models = self.models.iter().enumerate();
        let outcomes: Vec<_> = match copies::part() {
            Some(Part { model, role }) => {
                let outcome = session.remembered(|| run(model, &self.models[model]));
                if let Role::Job(file) = role {
                    jobs::deliver(&(outcome, session.used_files()), &file);
                }
                vec![outcome]
            }
            None if self.jobs > 1 && self.models.len() > 1 => {
                let done = jobs::run(self.models.len(), self.jobs.into(), session).unwrap_or_else(
                    |error| {
                        output::complain(error.diagnostics());
                        Vec::new()
                    },
                );
                let mut done = done.into_iter();
                // A model whose process has left nothing is run here, where a signal fails it at once.
                let outcome = |(at, path): (usize, &PathBuf)| match done.next().flatten() {
                    Some((outcome, used)) => {
                        session.note_used(used);
                        outcome
                    }
                    None => run(at, path),
                };
                models.map(outcome).collect()
            }
            None => models.map(|(at, path)| session.remembered(|| run(at, path))).collect(),
        };
        let (statuses, kept): (Vec<_>, _) = outcomes.into_iter().unzip();
        (statuses.into_iter().max().unwrap_or(Status::Done), kept)
    }
}

/// A JSON object with further figures at its end.
fn with_figures(object: &str, figures: impl Iterator<Item = (&'static str, u64)>) -> String {
    let mut object: serde_json::Map<_, _> = serde_json::from_str(object).unwrap_or_default();
    object.extend(figures.map(|(key, figure)| (key.to_owned(), figure.to_string().into())));
    serde_json::Value::from(object).to_string()
}
