//! Lists the bindings of a net.

mod assemble;
mod closure;
mod counters;
mod prune;

use std::sync::Arc;

use assemble::Assembler;
use counters::Shared;

use super::{Binding, GroundNet, GroundPlace, Label, MAX_TOKENS, Net};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::Limits;
use crate::ml::{ColourSet, Context, Kind, Value};
use crate::setting::Sentence;

/// How much grounding may do before it gives up. It is work and not time, so that the outcome is
/// the same on every machine.
#[derive(Clone, Copy, Debug)]
struct Effort {
    /// Tokens tried, conditions tested and arcs listed.
    steps: u64,
    /// New colours of places, by their size.
    colours: u64,
    /// For each evaluation.
    fuel: u64,
}

impl Effort {
    fn most() -> Self {
        Self { steps: 1 << 28, colours: 1 << 22, fuel: Context::new().fuel }
    }
}

/// The net as a P/T net, or the reason why its bindings cannot be listed.
///
/// An input place of an open component can hold every colour of its set, in any number.
pub(crate) fn expand(net: &Arc<Net>, limits: &Limits) -> Result<GroundNet> {
    expand_within(net, Effort::most(), limits)
}

/// The net as a P/T net for another tool. It has a further place for each capacity that several
/// colours share, so it has the net's graph but not its markings.
///
/// If the bindings that can occur are given, it has only those.
pub(crate) fn expand_for_export(
    net: &Arc<Net>,
    occurring: Option<Vec<Binding>>,
    limits: &Limits,
) -> Result<GroundNet> {
    if net.keeps_time() || net.is_plain() {
        return expand(net, limits);
    }
    let found = match occurring {
        Some(bindings) => closure::of_bindings(net, bindings, Effort::most(), limits),
        None => closure::close(net, Effort::most(), limits),
    };
    prune::ground(net, found.map_err(|error| error.or_in(&net.file))?, Shared::Count, limits)
}

/// The net as a P/T net, if that takes little work. A P/T net always does.
pub(crate) fn expand_if_cheap(net: &Arc<Net>, limits: &Limits) -> Result<Option<GroundNet>> {
    // With infinite colour sets the listing seldom ends unless it ends soon. Ranges of numbers are
    // often far wider than what is reached, while every constant of an enumeration is meant.
    let mut sets = net.places.iter().map(|place| &place.colours);
    let (steps, colours) = if !is_finite(net) {
        (1 << 16, 1 << 15)
    } else if sets.any(has_numbers) {
        (1 << 22, 1 << 16)
    } else {
        (1 << 26, 1 << 18)
    };
    match expand_within(net, Effort { steps, colours, fuel: 1 << 20 }, limits) {
        Err(error) if error.kind() == ErrorKind::Input && !net.is_plain() => Ok(None),
        ground => ground.map(Some),
    }
}

/// Whether each place has few enough colours to list, so that grounding is sure to end.
pub(crate) fn is_finite(net: &Net) -> bool {
    net.places.iter().all(|place| closure::is_listable(&place.colours))
}

fn has_numbers(colours: &ColourSet) -> bool {
    match colours.kind() {
        Kind::Unit(_) | Kind::Bool(_) | Kind::Enum(_) | Kind::Index { .. } => false,
        Kind::Int(_) | Kind::Real(_) | Kind::String { .. } | Kind::List { .. } => true,
        Kind::Product(parts) => parts.iter().any(has_numbers),
        Kind::Record(fields) => fields.iter().any(|field| has_numbers(&field.colours)),
        Kind::Union(cases) => cases.iter().filter_map(|case| case.1.as_ref()).any(has_numbers),
        Kind::Subset(whole) => has_numbers(whole),
    }
}

fn expand_within(net: &Arc<Net>, effort: Effort, limits: &Limits) -> Result<GroundNet> {
    if net.keeps_time() {
        let error = Error::input("a timed net has no place/transition form");
        return Err(error
            .advice(Sentence::new("`{}` drops its time", [("time", "ignore")]))
            .or_in(&net.file));
    }
    if net.is_plain() {
        return expand_plain(net, limits);
    }
    let found = closure::close(net, effort, limits).map_err(|error| error.or_in(&net.file))?;
    prune::ground(net, found, Shared::Refuse, limits)
}

/// Keeps every place and every transition, under its own number.
fn expand_plain(net: &Arc<Net>, limits: &Limits) -> Result<GroundNet> {
    let places = net.place_ids().map(|place| {
        let initial = net.place(place).initial.count(&Value::Unit);
        let fits =
            (initial <= MAX_TOKENS).then_some(GroundPlace { place, colour: Value::Unit, initial });
        fits.ok_or_else(|| net.overflow(place))
    });
    let mut ground = GroundNet::new(Arc::clone(net), places.collect::<Result<_>>()?);
    let (mut arcs, mut pacer) = (Assembler::default(), limits.pacer());
    for (id, transition) in net.transition_ids().zip(&net.transitions) {
        pacer.spend(1 + transition.arcs.len() as u64 / 8)?;
        for arc in &transition.arcs {
            if let Label::Weight(weight) = arc.label {
                arcs.add(arc.kind, arc.place.0, weight);
            }
        }
        arcs.finish(&mut ground, id, &[])?;
    }
    Ok(ground)
}
