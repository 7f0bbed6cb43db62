//! `occurra graph`.

use std::path::PathBuf;

use clap::Args;
use occurra::{Diagnostic, GraphFormat};

use super::options::{ModelOptions, ReductionOptions};
use super::session::Session;
use super::{Result, Status, output};

/// Write the occurrence graph
#[derive(Args)]
#[command(after_help = "Examples:
  occurra graph database.pnml -o graph.svg
  occurra graph sqlite.cpnl --view 'map #2 (ms_to_col Conns)' -o locks.svg
  occurra graph database.pnml --symmetry -o quotient.aut")]
pub(super) struct Graph {
    /// A model in any format, plain or gzip; `-` is standard input
    model: PathBuf,
    /// The file to write, in the format that its name gives [default: dot on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write JSON to standard output
    #[arg(long, conflicts_with = "output")]
    json: bool,
    /// Draw a node for each value of this expression, as SVG or dot
    #[arg(long, value_name = "EXPR", conflicts_with = "json")]
    view: Option<String>,
    #[command(flatten)]
    options: ModelOptions,
    #[command(flatten)]
    reductions: ReductionOptions,
}

#[derive(Clone, Copy)]
enum Format {
    Picture,
    Whole(GraphFormat),
}

const FORMATS: &[(&str, Format)] = &[
    ("svg", Format::Picture),
    ("dot", Format::Whole(GraphFormat::Dot)),
    ("aut", Format::Whole(GraphFormat::Aut)),
    ("json", Format::Whole(GraphFormat::Json)),
];

impl Graph {
    pub fn run(&self, session: &Session) -> Result<Status> {
        let path = self.output.as_deref().unwrap_or("-".as_ref());
        let format = match (path == "-", self.json) {
            (false, _) => output::format_of(path, FORMATS)?,
            (true, true) => Format::Whole(GraphFormat::Json),
            (true, false) => Format::Whole(GraphFormat::Dot),
        };
        let job = session.job();
        let model = job.load(&self.model, &self.options)?;
        let options = job.under(&self.reductions);
        let view = |text| model.graph(&options)?.view(text, &options);
        match (format, &self.view) {
            (Format::Picture, Some(text)) => output::save(path, &view(text)?.to_svg()?)?,
            (Format::Whole(GraphFormat::Dot), Some(text)) => {
                output::save(path, &view(text)?.to_dot())?
            }
            (Format::Whole(_), Some(_)) => {
                return Err(Diagnostic::error("a view is drawn as .svg or .dot").into());
            }
            (Format::Picture, None) => output::save(path, &model.draw_graph(&options)?)?,
            (Format::Whole(format), None) => {
                let graph = model.graph(&options)?;
                output::write_to(Some(path), |out| graph.write(format, &options, out))?;
            }
        }
        Ok(Status::Done)
    }
}
