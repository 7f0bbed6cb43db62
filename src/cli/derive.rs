//! `occurra derive`.

use std::path::PathBuf;

use clap::Args;
use occurra::{DeriveOptions, Diagnostic, NetFormat, Report};

use super::options::{ModelOptions, flag};
use super::session::Session;
use super::unfold::InterfaceOptions;
use super::{Result, Status, output};

/// Derive concurrent testers for an open component
#[derive(Args)]
#[command(after_help = "Formats:
  .txt                the listing
  .json               the tests, for `occurra run --adapter`
  .svg                a message sequence chart
  .ttcn, .ttcn3       a TTCN-3 module
  .cpnl, .pnml, .dot  the testers and the component as one net

Examples:
  occurra derive relay.cpnl relay-retry.cpnl
  occurra derive relay.cpnl -o tests.json -o tests.ttcn")]
pub(super) struct Derive {
    /// A model in any format, plain or gzip; `-` is standard input
    model: PathBuf,
    /// A test purpose [default: cover every transition]
    purpose: Option<PathBuf>,
    /// Write a file, in the format that its name gives (repeatable)
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// Give up a search when its unfolding has more events than this [default: 100000, or fewer
    /// where they take much work]
    #[arg(long, value_name = "N")]
    max_events: Option<usize>,
    /// Print the result as a JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: ModelOptions,
    #[command(flatten)]
    interface: InterfaceOptions,
}

#[derive(Clone, Copy)]
enum Format {
    Listing,
    Json,
    Chart,
    Ttcn3,
    Net(NetFormat),
}

const FORMATS: &[(&str, Format)] = &[
    ("txt", Format::Listing),
    ("json", Format::Json),
    ("svg", Format::Chart),
    ("ttcn", Format::Ttcn3),
    ("ttcn3", Format::Ttcn3),
    ("cpnl", Format::Net(NetFormat::Cpnl)),
    ("pnml", Format::Net(NetFormat::Pnml)),
    ("dot", Format::Net(NetFormat::Dot)),
];

impl Derive {
    pub fn run(&self, session: &Session) -> Result<Status> {
        let formats = self.output.iter().map(|path| output::format_of(path, FORMATS));
        let formats = formats.collect::<Result<Vec<_>>>()?;
        if self.purpose.is_none() && formats.iter().any(|format| matches!(format, Format::Net(_))) {
            let message = "a net holds one test, so writing one needs a purpose";
            return Err(Diagnostic::error(message).into());
        }
        let job = session.job();
        let mut wanted = DeriveOptions::default();
        wanted.purpose = self.purpose.clone();
        wanted.max_events = self.max_events;
        let component = self.interface.open(&job, &self.model, &self.options)?;
        let derived = component.derive(&wanted, &job.options)?;
        output::show(&derived, self.json)?;
        if derived.tests.is_empty() {
            return Ok(Status::of_report(&derived).max(Status::CheckFailed));
        }
        for (path, format) in self.output.iter().zip(formats) {
            let text = match format {
                Format::Listing => derived.text(flag),
                Format::Json => derived.to_json(),
                Format::Chart => derived.to_svg(),
                Format::Ttcn3 => {
                    derived.to_ttcn3(&path.file_stem().unwrap_or_default().to_string_lossy())
                }
                Format::Net(format) => {
                    let system = component.test_system(&derived, 0, &job.options)?;
                    output::write_to(Some(path), |out| system.convert(format, &job.options, out))?;
                    continue;
                }
            };
            output::save(path, &text)?;
        }
        Ok(Status::of_report(&derived))
    }
}
