//! `occurra check`.

use std::path::Path;

use clap::Args;

use super::batch::Batch;
use super::options::ModelOptions;
use super::session::{Job, Session};
use super::{Status, output};
use crate::diagnostic::Diagnostic;
use crate::error::Result;
use crate::ml::distinct;
use crate::net::binding_errors;
use crate::report::{Table, json, printable};

/// Read and type-check models, and warn of what may go wrong in a run
#[derive(Args)]
#[command(after_help = "Examples:
  occurra check protocol.cpn
  occurra check --json models/*.cpnl")]
pub(super) struct Check {
    #[command(flatten)]
    batch: Batch,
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
        let mut table = Table::new(&["model", "status", "places", "transitions", "warnings"]);
        let status = self.batch.each(session, |job, path, model| {
            let outcome = self.check(session, job, path);
            match &outcome {
                Ok(checked) if self.batch.csv => {
                    let counts = [checked.places, checked.transitions, checked.warnings.len()];
                    let counts = counts.map(|count| count.to_string());
                    table.row([model, "ok"].into_iter().chain(counts.iter().map(String::as_str)));
                }
                Ok(checked) if self.batch.json => output::print_json(checked.json(model))?,
                Ok(checked) => output::print(checked.text(model))?,
                Err(_) if self.batch.csv => table.row([model, "error", "", "", ""]),
                Err(error) if self.batch.json => output::print_json(json::failure(model, error))?,
                Err(_) => {}
            }
            outcome.map(|_| Status::Done)
        });
        if self.batch.csv {
            output::print(table.csv())?;
        }
        Ok(status)
    }

    fn check(&self, session: &Session, job: &Job<'_>, path: &Path) -> Result<Checked> {
        let net = job.load(path, &self.model)?;
        let doubts = net.doubts();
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
        let warnings: Vec<_> = self.warnings.iter().map(ToString::to_string).collect();
        json::put(&mut object, "warnings", warnings);
        object
    }
}
