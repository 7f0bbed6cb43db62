//! `occurra adapter`.

use std::path::PathBuf;

use clap::Args;
use occurra::AdapterKind;

use super::options::{ModelOptions, not_a_model};
use super::session::Session;
use super::{Result, Status, output};

/// Write a Python class with a method to fill in for each call
#[derive(Args)]
#[command(after_help = "A net without calls gets a method for each transition.

Examples:
  occurra adapter sqlite.cpnl -o system.py
  occurra adapter sqlite.cpnl --standalone -o adapter.py")]
pub(super) struct Adapter {
    /// A PNML, .cpn or .cpnl file, plain or gzip; `-` is standard input
    model: PathBuf,
    /// Write a whole adapter for `run` and `test`, which needs only Python
    #[arg(long)]
    standalone: bool,
    /// The file to write, which must not exist yet [default: standard output]
    #[arg(short, long, value_name = "FILE", value_parser = not_a_model)]
    output: Option<PathBuf>,
    #[command(flatten)]
    options: ModelOptions,
}

impl Adapter {
    pub fn run(&self, session: &Session) -> Result<Status> {
        let path = self.output.as_deref().filter(|&path| path != "-");
        // Unlike other outputs, this one is edited by hand, and could not be made again.
        if let Some(path) = path.filter(|path| path.is_file()) {
            let refusal = occurra::Diagnostic::error("this file exists, and may hold your code");
            return Err(refusal.located(path.display()).into());
        }
        let job = session.job();
        let kind = if self.standalone { AdapterKind::Standalone } else { AdapterKind::Class };
        let source = job.load(&self.model, &self.options)?.adapter(kind);
        match path {
            Some(path) => output::save(path, &source)?,
            None => {
                output::write_to(None, |out| Ok(out.write_all(source.as_bytes())?)).map(drop)?
            }
        }
        Ok(Status::Done)
    }
}
