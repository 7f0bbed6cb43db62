//! Writing a net in another format.

use std::io::Write;
use std::sync::Arc;

use super::job::Job;
use super::{Model, Options};
use crate::engine::{ground_engine, lazy_engine};
use crate::error::{ErrorKind, Result};
use crate::explore::{Record, explore};
use crate::formats::{Pnml, Promela, TextNet, Tool, cpnl};
use crate::limits::{Limits, Stop};
use crate::net::{Binding, Direction, GroundNet, Net, Tokens, expand_for_export};
use crate::report::picture::Picture;
use crate::results::Ending;

/// How many markings are explored to size Promela's variables: a second or two of work.
const MARKINGS_FOR_BOUNDS: u64 = 5_000_000;

/// How many markings are explored to learn which bindings occur.
const MARKINGS_FOR_BINDINGS: u64 = 1_000_000;
/// The same where a place has endlessly many colours, whose values may grow with each step.
const MARKINGS_OF_ENDLESS_COLOURS: u64 = 10_000;

/// The format of a net that is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NetFormat {
    /// PNML, expanded to a place/transition net.
    Pnml,
    /// Text, with its colours.
    Cpnl,
    /// Promela for SPIN, expanded to a place/transition net.
    Promela,
    /// A picture.
    Svg,
    /// A picture for Graphviz to lay out.
    Dot,
    /// TINA's `.net`, expanded to a place/transition net.
    Tina,
    /// LoLA's format, expanded to a place/transition net.
    Lola,
}

impl Model {
    /// Writes the net. A net that the format cannot hold is refused before anything is written.
    ///
    /// ```
    /// use occurra::{Model, NetFormat, Options};
    ///
    /// let mut pnml = Vec::new();
    /// Model::load("datasets/database.cpnl")?.convert(NetFormat::Pnml, &Options::default(), &mut pnml)?;
    /// assert_eq!(Model::parse(str::from_utf8(&pnml)?)?.transitions().len(), 18);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn convert(
        &self,
        format: NetFormat,
        options: &Options,
        mut out: impl Write + Send,
    ) -> Result<()> {
        options.run(|job| self.convert_in(job, format, &mut out))
    }

    fn convert_in(&self, job: &Job<'_>, format: NetFormat, out: &mut dyn Write) -> Result<()> {
        let picture = || Picture::of(&self.net).shaded(self.shaded.iter().copied());
        // A picture is finished before it is written, so no limit need cut it short.
        let mut finished =
            |text: String| Ok(out.write_all(text.as_bytes()).and_then(|()| out.flush())?);
        match format {
            NetFormat::Svg => finished(picture().svg()?),
            NetFormat::Dot => finished(picture().dot()),
            NetFormat::Cpnl => job.write(out, |out| cpnl::write(&self.net, out)),
            NetFormat::Pnml => {
                let ground = flatten(&self.net, job.limits)?;
                let pnml = Pnml::new(&ground);
                job.options.warn(&pnml.warnings())?;
                job.write(out, |out| pnml.write(out))
            }
            NetFormat::Tina | NetFormat::Lola => {
                let ground = flatten(&self.net, job.limits)?;
                let tool = if format == NetFormat::Tina { Tool::Tina } else { Tool::Lola };
                let text = TextNet::new(&ground, tool)?;
                job.options.warn(text.warning().as_slice())?;
                job.write(out, |out| text.write(out))
            }
            NetFormat::Promela => {
                let ground = Arc::new(flatten(&self.net, job.limits)?);
                let promela = Promela::new(&ground, place_bounds(&ground, job.limits)?.as_deref())?;
                job.write(out, |out| promela.write(out))
            }
        }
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
