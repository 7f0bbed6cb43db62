//! `occurra unfold`, and what it shares with the other commands on open components.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;

use super::options::ModelOptions;
use super::session::{Job, Session};
use super::{Status, output};
use crate::error::Result;
use crate::formats::{Pnml, cpnl, read_text};
use crate::limits::Limits;
use crate::net::{Direction, Net, expand};
use crate::report::distributed::{prefix_json, prefix_text};
use crate::report::picture::Picture;
use crate::unfold::{Component, Opening};

/// Build a complete finite prefix of the net's unfolding
#[derive(Args)]
#[command(after_help = "Formats: .pnml, .cpnl, .dot and .svg.

Examples:
  occurra unfold database.pnml
  occurra unfold relay.cpnl -o prefix.svg")]
pub(super) struct Unfold {
    /// A PNML, .cpn or .cpnl file, plain or gzip; `-` is standard input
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
    interface: Interface,
}

#[derive(Args)]
#[command(next_help_heading = "Open component")]
pub(super) struct Interface {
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

impl Interface {
    /// The model's options apply to the model alone, and not to the nets composed with it.
    pub fn open(&self, job: &Job<'_>, model: &Path, options: &ModelOptions) -> Result<Component> {
        let mut nets = vec![job.load(model, options)?];
        for other in &self.with {
            nets.push(job.load(other, &ModelOptions::default())?);
        }
        let mut openings = match &self.ports {
            Some(path) => Opening::parse(&read_text(path)?)?,
            None => Vec::new(),
        };
        for (option, direction, ports) in [
            ("inputs", Direction::Input, &self.input_port),
            ("outputs", Direction::Output, &self.output_port),
        ] {
            openings.extend(
                ports.iter().map(|(place, pco)| Opening::named(option, place, direction, pco)),
            );
        }
        Component::compose(nets, &openings, &job.limits)
    }
}

#[derive(Clone, Copy)]
pub(super) enum NetFormat {
    Pnml,
    Cpnl,
    Dot,
    Svg,
}

impl NetFormat {
    const ALL: &[(&str, Self)] =
        &[("pnml", Self::Pnml), ("cpnl", Self::Cpnl), ("dot", Self::Dot), ("svg", Self::Svg)];

    /// In a picture, the transitions with the numbers in `shaded` are grey.
    pub fn write(
        self,
        net: Net,
        shaded: impl Iterator<Item = usize>,
        path: &Path,
        limits: &Limits,
    ) -> Result<()> {
        match self {
            Self::Pnml => {
                let ground = expand(&Arc::new(net), limits)?;
                output::write_to(Some(path), limits, |out| Pnml::new(&ground).write(out))
            }
            Self::Cpnl => output::write_to(Some(path), limits, |out| cpnl::write(&net, out)),
            Self::Dot => output::save(path, &Picture::of(&net).shaded(shaded).dot()),
            Self::Svg => output::save(path, &Picture::of(&net).shaded(shaded).svg()?),
        }
    }
}

impl Unfold {
    pub fn run(&self, session: &Session) -> Result<Status> {
        let format = self
            .output
            .as_deref()
            .map(|path| output::format_of(path, NetFormat::ALL))
            .transpose()?;
        let (job, model) = (session.job(), self.model.to_string_lossy());
        let component = self.interface.open(&job, &self.model, &self.options)?;
        let prefix = component.unfold(self.max_events, &job.limits)?;
        match self.json {
            true => output::print_json(prefix_json(&model, &prefix))?,
            false => output::print(prefix_text(&model, &prefix))?,
        }
        // The start of an unfolding is worth having if the user asked for just so much.
        let wanted = matches!(prefix.stopped, None | Some(crate::Stop::MaxEvents));
        if let Some((format, path)) = format.zip(self.output.as_deref()).filter(|_| wanted) {
            format.write(prefix.to_net(), prefix.cutoffs(), path, &job.limits)?;
        }
        Ok(if prefix.stopped.is_some() { Status::Incomplete } else { Status::Done })
    }
}
