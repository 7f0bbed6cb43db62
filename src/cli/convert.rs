//! `occurra convert`.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;

use super::options::ModelOptions;
use super::session::Session;
use super::{Status, output};
use crate::engine::{ground_engine, lazy_engine};
use crate::error::{ErrorKind, Result};
use crate::explore::{Ending, Record, explore};
use crate::formats::{Pnml, Promela, cpnl};
use crate::limits::{Limits, Stop};
use crate::net::{Binding, Direction, GroundNet, Net, Tokens, expand_for_export};
use crate::report::picture::Picture;

/// How many markings are explored to size Promela's variables: a second or two of work.
const MARKINGS_FOR_BOUNDS: u64 = 5_000_000;

/// How many markings are explored to learn which bindings occur.
const MARKINGS_FOR_BINDINGS: u64 = 1_000_000;
/// The same where a place has endlessly many colours, whose values may grow with each step.
const MARKINGS_OF_ENDLESS_COLOURS: u64 = 10_000;

/// Write the net in another format
#[derive(Args)]
#[command(after_help = "Formats:
  .pnml  PNML, expanded to a place/transition net
  .cpnl  text, with its colours
  .pml   Promela for SPIN, expanded likewise
  .svg   a picture
  .dot   a picture for Graphviz to lay out

Examples:
  occurra convert protocol.cpn -o protocol.cpnl
  occurra convert database.cpnl --set n=5 -o database-5.pnml")]
pub(super) struct Convert {
    /// A PNML, .cpn or .cpnl file, plain or gzip; `-` is standard input
    model: PathBuf,
    /// The file to write, in the format that its name gives [default: cpnl on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    options: ModelOptions,
}

#[derive(Clone, Copy)]
enum Format {
    Pnml,
    Cpnl,
    Promela,
    Svg,
    Dot,
}

const FORMATS: &[(&str, Format)] = &[
    ("pnml", Format::Pnml),
    ("cpnl", Format::Cpnl),
    ("pml", Format::Promela),
    ("svg", Format::Svg),
    ("dot", Format::Dot),
];

impl Convert {
    pub fn run(&self, session: &Session) -> Result<Status> {
        let path = self.output.as_deref().filter(|&path| path != "-");
        let format = path.map_or(Ok(Format::Cpnl), |path| output::format_of(path, FORMATS))?;
        let job = session.job();
        let (net, limits) = (Arc::new(job.load(&self.model, &self.options)?), &job.limits);
        match format {
            Format::Cpnl => output::write_to(path, limits, |out| cpnl::write(&net, out)),
            Format::Svg => output::save(path.unwrap_or("-".as_ref()), &Picture::of(&net).svg()?),
            Format::Dot => output::save(path.unwrap_or("-".as_ref()), &Picture::of(&net).dot()),
            Format::Pnml => {
                let ground = flatten(&net, limits)?;
                let pnml = Pnml::new(&ground);
                job.warn(&pnml.warnings());
                output::write_to(path, limits, |out| pnml.write(out))
            }
            Format::Promela => {
                let ground = Arc::new(flatten(&net, limits)?);
                let promela = Promela::new(&ground, place_bounds(&ground, limits)?.as_deref())?;
                output::write_to(path, limits, |out| promela.write(out))
            }
        }?;
        Ok(Status::Done)
    }
}

/// The P/T net. Listing the bindings disregards how many tokens there are, so it may fail on one
/// that never occurs. Then a short search may tell which do.
fn flatten(net: &Arc<Net>, limits: &Limits) -> Result<GroundNet> {
    let mut ports = net.places.iter().filter_map(|place| place.port.as_ref());
    let can_search = !net.keeps_time() && ports.all(|port| port.direction != Direction::Input);
    match expand_for_export(net, None, limits) {
        Err(error) if error.kind() == ErrorKind::Input && can_search => {
            let Some(bindings) = occurring(net, limits)? else { return Err(error) };
            expand_for_export(net, Some(bindings), limits)
        }
        ground => ground,
    }
}

/// The bindings that can occur, if a short search meets every marking and no fault.
fn occurring(net: &Arc<Net>, limits: &Limits) -> Result<Option<Vec<Binding>>> {
    let finite = net.places.iter().all(|place| place.colours.size().is_some());
    let most = if finite { MARKINGS_FOR_BINDINGS } else { MARKINGS_OF_ENDLESS_COLOURS };
    let limits = Limits { max_markings: limits.max_markings.or(Some(most)), ..limits.clone() };
    let engine = lazy_engine(Arc::clone(net), &limits);
    let space = match engine.and_then(|engine| explore(engine, Record::Size, &limits)) {
        Err(error) if error.kind() == ErrorKind::Input => return Ok(None),
        space => space?,
    };
    let bindings = || space.tally.occurred.iter().map(|id| space.engine.binding(id)).collect();
    match space.ending {
        Ending::Complete => Ok(Some(bindings())),
        Ending::Stopped(Stop::MaxMarkings) | Ending::Unbounded(_) => Ok(None),
        Ending::Stopped(stop) => Err(stop.into()),
    }
}

/// A bound on each ground place, if a short search meets every marking.
fn place_bounds(ground: &Arc<GroundNet>, limits: &Limits) -> Result<Option<Vec<Tokens>>> {
    let max_markings = limits.max_markings.or(Some(MARKINGS_FOR_BOUNDS));
    let limits = Limits { max_markings, ..limits.clone() };
    let space = explore(ground_engine(Arc::clone(ground), &limits)?, Record::Size, &limits)?;
    match space.ending {
        Ending::Complete => {}
        Ending::Stopped(stop @ (Stop::Signal | Stop::Timeout)) => return Err(stop.into()),
        Ending::Stopped(_) | Ending::Unbounded(_) => return Ok(None),
    }
    let bounds = space.bounds(&limits)?;
    let of_one_colour = u128::from(bounds.max_tokens_in_place);
    let of_all_colours = ground.places.iter().map(|each| bounds.places[each.place.index()].most);
    Ok(Some(of_all_colours.map(|most| most.min(of_one_colour) as Tokens).collect()))
}
