//! `occurra unfold`, and what it shares with the other commands on open components.

use std::path::{Path, PathBuf};

use clap::Args;
use occurra::{Document, Interface, NetFormat, OpenComponent, UnfoldOptions};

use super::options::ModelOptions;
use super::session::{Job, Session};
use super::{Result, Status, output};

/// Build a complete finite prefix of the net's unfolding
#[derive(Args)]
#[command(after_help = "Formats: .pnml, .cpnl, .dot and .svg.

Examples:
  occurra unfold database.pnml
  occurra unfold relay.cpnl -o prefix.svg")]
pub(super) struct Unfold {
    /// A model in any format, plain or gzip; `-` is standard input
    model: PathBuf,
    /// Write the prefix as an occurrence net, in the format that the name gives
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Stop when there are more events than this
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

#[derive(Args)]
#[command(next_help_heading = "Open component")]
pub(super) struct InterfaceOptions {
    /// Compose the model with this net, on the ports that they share
    #[arg(long, value_name = "MODEL")]
    with: Vec<PathBuf>,
    /// A file of lines such as `input A, B at user;`, which make places ports
    #[arg(long, value_name = "FILE")]
    ports: Option<PathBuf>,
    /// Make a place an input at a PCO
    #[arg(long, value_name = "PLACE=PCO", value_parser = port)]
    input_port: Vec<(String, String)>,
    /// Make a place an output at a PCO
    #[arg(long, value_name = "PLACE=PCO", value_parser = port)]
    output_port: Vec<(String, String)>,
}

fn port(text: &str) -> Result<(String, String), &'static str> {
    let (place, pco) = text.rsplit_once('=').unwrap_or_default();
    match (place.trim(), pco.trim()) {
        ("", _) | (_, "") => Err("expected a place, `=` and a PCO"),
        (place, pco) => Ok((place.to_owned(), pco.to_owned())),
    }
}

impl InterfaceOptions {
    /// The model's options apply to the model alone, and not to the nets composed with it.
    pub fn open(&self, job: &Job, model: &Path, options: &ModelOptions) -> Result<OpenComponent> {
        let model = job.load(model, options)?;
        let mut interface = Interface::default();
        for other in &self.with {
            interface.with.push(job.load(other, &ModelOptions::default())?);
        }
        interface.ports = self.ports.as_ref().map(Document::file);
        interface.inputs = self.input_port.clone();
        interface.outputs = self.output_port.clone();
        model.component(&interface, &job.options)
    }
}

const FORMATS: &[(&str, NetFormat)] = &[
    ("pnml", NetFormat::Pnml),
    ("cpnl", NetFormat::Cpnl),
    ("dot", NetFormat::Dot),
    ("svg", NetFormat::Svg),
];

impl Unfold {
    pub fn run(&self, session: &Session) -> Result<Status> {
        let path = self.output.as_deref();
        let format = path.map(|path| output::format_of(path, FORMATS)).transpose()?;
        let job = session.job();
        let mut how = UnfoldOptions::default();
        how.max_events = self.max_events;
        how.keep_net = format.is_some();
        let component = self.interface.open(&job, &self.model, &self.options)?;
        let prefix = component.unfold(&how, &job.options)?;
        output::show(&prefix, self.json)?;
        if let Some((net, format)) = prefix.occurrence_net().zip(format) {
            output::write_to(path, |out| net.convert(format, &job.options, out))?;
        }
        Ok(Status::of_report(&prefix))
    }
}
