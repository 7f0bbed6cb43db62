//! `occurra graph`.

use std::path::PathBuf;

use clap::Args;

use super::options::{ModelOptions, ReductionOptions};
use super::session::Session;
use super::{Status, output};
use crate::error::Result;
use crate::report::graph::Labelled;
use crate::report::picture::Figure;
use crate::strategy::{GraphQuestion, ListedGraph};

/// Write the occurrence graph
#[derive(Args)]
#[command(after_help = "Examples:
  occurra graph database.pnml -o graph.svg
  occurra graph database.pnml --symmetry -o quotient.aut")]
pub(super) struct Graph {
    /// A PNML, .cpn or .cpnl file, plain or gzip; `-` is standard input
    model: PathBuf,
    /// The file to write, in the format that its name gives [default: dot on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write JSON to standard output
    #[arg(long, conflicts_with = "output")]
    json: bool,
    #[command(flatten)]
    options: ModelOptions,
    #[command(flatten)]
    reductions: ReductionOptions,
}

#[derive(Clone, Copy)]
enum Format {
    Svg,
    Dot,
    Aut,
    Json,
}

const FORMATS: &[(&str, Format)] =
    &[("svg", Format::Svg), ("dot", Format::Dot), ("aut", Format::Aut), ("json", Format::Json)];

impl Graph {
    pub fn run(&self, session: &Session) -> Result<Status> {
        let format = match self.output.as_ref().filter(|&path| path != "-") {
            Some(path) => output::format_of(path, FORMATS)?,
            None if self.json => Format::Json,
            None => Format::Dot,
        };
        let job = session.job();
        let strategy = job.prepare(&self.model, &self.options, &self.reductions)?;
        if let (Format::Svg, Some(path)) = (format, &self.output) {
            output::save(path, &Figure::sketch(strategy.reduced()?, None, &job.limits)?.svg()?)?;
            return Ok(Status::Done);
        }
        let ListedGraph { space, size } = strategy.answer(&GraphQuestion { depth: None })?;
        let graph = Labelled::new(&space, &job.limits)?;
        output::write_to(self.output.as_deref(), &job.limits, |out| match format {
            Format::Dot | Format::Svg => graph.write_dot(&size.reductions, out),
            Format::Aut => graph.write_aut(out),
            Format::Json => graph.write_json(&self.model.to_string_lossy(), &size, out),
        })?;
        Ok(Status::Done)
    }
}
