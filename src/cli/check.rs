//! `occurra check`.

use std::path::{Path, PathBuf};

use clap::Args;

use super::batch::{Batch, failure_cell};
use super::options::ModelOptions;
use super::session::{Job, Session};
use super::{Status, output};
use crate::diagnostic::Diagnostic;
use crate::error::Result;
use crate::ml::distinct;
use crate::net::binding_errors;
use crate::report::{Table, json, printable};

/// Finding the line of a warning takes a pass over the file.
const WARNINGS_LISTED: usize = 200;

/// Read and type-check models, and warn of what may go wrong in a run
#[derive(Args)]
#[command(after_help = "Examples:
  occurra check protocol.cpn
  occurra check --json models/*.cpnl")]
pub(super) struct Check {
    /// PNML, .cpn or .cpnl files, plain or gzip; `-` is standard input
    #[arg(required = true, value_name = "MODEL")]
    models: Vec<PathBuf>,
    /// Print a JSON object per model, each on one line
    #[arg(long)]
    json: bool,
    /// Print a CSV row per model
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    #[command(flatten)]
    model: ModelOptions,
}

struct Checked {
    places: usize,
    transitions: usize,
    warnings: Vec<Diagnostic>,
}

impl Check {
    pub fn run(&self, session: &Session) -> Result<Status> {
        let mut table = Table::new(["model", "status", "places", "transitions", "warnings"]);
        let batch = Batch::of(self.models.clone());
        let (status, rows) = batch.each(session, |job, path, model, row: &mut Vec<String>| {
            let outcome = self.check(session, job, path);
            match &outcome {
                Ok(checked) if self.csv => {
                    let counts = [checked.places, checked.transitions, checked.warnings.len()];
                    let counts = counts.map(|count| count.to_string());
                    *row = [model, "ok"].map(String::from).into_iter().chain(counts).collect();
                }
                Ok(checked) if self.json => output::print_json(checked.json(model))?,
                Ok(checked) => output::print(checked.text(model))?,
                Err(error) if self.csv => {
                    *row = [model, &failure_cell(error), "", "", ""].map(String::from).into()
                }
                Err(error) if self.json => output::print_json(json::failure(model, error))?,
                Err(_) => {}
            }
            outcome.map(|_| Status::Done)
        });
        if self.csv {
            rows.iter().for_each(|row| table.row(row));
            output::print(table.csv())?;
        }
        Ok(status)
    }

    fn check(&self, session: &Session, job: &Job<'_>, path: &Path) -> Result<Checked> {
        let net = job.load(path, &self.model)?;
        let doubts = net.check_warnings();
        if !session.is_quiet() {
            output::complain(&doubts);
        }
        let mut errors = binding_errors(&net);
        if !errors.is_empty() {
            distinct(&mut errors);
            return Err(errors.into());
        }
        let warnings = [net.warnings, doubts].concat();
        Ok(Checked { places: net.places.len(), transitions: net.transitions.len(), warnings })
    }
}

impl Checked {
    fn text(&self, model: &str) -> String {
        let counted = |n: usize, noun: &str| format!("{n} {noun}{}", if n == 1 { "" } else { "s" });
        format!(
            "{}: ok, {}, {}, {}\n",
            printable(model),
            counted(self.places, "place"),
            counted(self.transitions, "transition"),
            counted(self.warnings.len(), "warning"),
        )
    }

    fn json(&self, model: &str) -> json::Object {
        let mut object = json::head(model, None);
        json::put(&mut object, "places", self.places.to_string());
        json::put(&mut object, "transitions", self.transitions.to_string());
        let (listed, rest) = self.warnings.split_at(self.warnings.len().min(WARNINGS_LISTED));
        let mut warnings: Vec<_> = listed.iter().map(ToString::to_string).collect();
        warnings.extend((!rest.is_empty()).then(|| format!("and {} more", rest.len())));
        json::put(&mut object, "warnings", warnings);
        object
    }
}
