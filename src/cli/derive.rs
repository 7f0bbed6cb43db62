//! `occurra derive`.

use std::path::{Path, PathBuf};

use clap::Args;

use super::options::ModelOptions;
use super::session::{Job, Session};
use super::unfold::{Interface, NetFormat};
use super::{Status, output};
use crate::error::{Error, Result};
use crate::formats::read_text;
use crate::limits::Limits;
use crate::report::distributed::{chart, derived_json, executable, listing, ttcn3};
use crate::unfold::{Budget, Component, Derived};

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
    /// A PNML, .cpn or .cpnl file, plain or gzip; `-` is standard input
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
    interface: Interface,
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
            return Err(Error::input("a net holds one test, so writing one needs a purpose"));
        }
        let (job, model) = (session.job(), self.model.to_string_lossy());
        let (component, derived) = output::or_failure(self.derive(&job), self.json, &model)?;
        match self.json {
            true => output::print_json(derived_json(&model, &derived))?,
            false => output::print(listing(&model, &derived))?,
        }
        if !derived.tests.is_empty() {
            for (path, format) in self.output.iter().zip(formats) {
                self.write(format, path, (&component, &derived), &job.limits)?;
            }
        }
        Ok(match derived.stopped {
            Some(_) => Status::Incomplete,
            None if derived.tests.is_empty() => Status::CheckFailed,
            None => Status::Done,
        })
    }

    fn derive(&self, job: &Job<'_>) -> Result<(Component, Derived)> {
        let component = self.interface.open(job, &self.model, &self.options)?;
        let purpose = self.purpose.as_deref().map(read_text).transpose()?;
        let derived =
            component.derive(purpose.as_ref(), Budget::of(self.max_events), &job.limits)?;
        Ok((component, derived))
    }

    fn write(
        &self,
        format: Format,
        path: &Path,
        (component, derived): (&Component, &Derived),
        limits: &Limits,
    ) -> Result<()> {
        let model = self.model.to_string_lossy();
        let text = match format {
            Format::Listing => listing(&model, derived),
            Format::Json => executable(&model, derived),
            Format::Chart => chart(&derived.tests),
            Format::Ttcn3 => {
                ttcn3(&path.file_stem().unwrap_or_default().to_string_lossy(), &derived.tests)
            }
            Format::Net(format) => {
                let net = component.test_system(&derived.tests[0], limits)?;
                return format.write(net, std::iter::empty(), path, limits);
            }
        };
        output::save(path, &text)
    }
}
