//! `occurra convert`.

use std::path::PathBuf;

use clap::Args;
use occurra::NetFormat;

use super::options::ModelOptions;
use super::session::Session;
use super::{Result, Status, output};

/// Write the net in another format
#[derive(Args)]
#[command(after_help = "Formats:
  .pnml  PNML, expanded to a place/transition net
  .cpnl  text, with its colours
  .pml   Promela for SPIN, expanded likewise
  .net   a net for TINA, expanded likewise
  .lola  a net for LoLA, expanded likewise
  .svg   a picture
  .dot   a picture for Graphviz to lay out

Examples:
  occurra convert protocol.cpn -o protocol.cpnl
  occurra convert database.cpnl --set n=5 -o database-5.pnml")]
pub(super) struct Convert {
    /// A model in any format, plain or gzip; `-` is standard input
    model: PathBuf,
    /// The file to write, in the format that its name gives [default: cpnl on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    options: ModelOptions,
}

const FORMATS: &[(&str, NetFormat)] = &[
    ("pnml", NetFormat::Pnml),
    ("cpnl", NetFormat::Cpnl),
    ("pml", NetFormat::Promela),
    ("net", NetFormat::Tina),
    ("lola", NetFormat::Lola),
    ("svg", NetFormat::Svg),
    ("dot", NetFormat::Dot),
];

impl Convert {
    pub fn run(&self, session: &Session) -> Result<Status> {
        let path = self.output.as_deref().filter(|&path| path != "-");
        let format = path.map_or(Ok(NetFormat::Cpnl), |path| output::format_of(path, FORMATS))?;
        let job = session.job();
        let model = job.load(&self.model, &self.options)?;
        output::write_to(path, |out| model.convert(format, &job.options, out))?;
        Ok(Status::Done)
    }
}
