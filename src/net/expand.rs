//! Lists the bindings of a net.

use std::sync::Arc;

use super::assemble::Assembler;
use super::{GroundNet, GroundPlace, Label, MAX_TOKENS, Net, PlaceId, Tokens};
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::ml::Value;

/// The net as a P/T net, or the reason why its bindings cannot be listed.
pub(crate) fn expand(net: &Arc<Net>, limits: &Limits) -> Result<GroundNet> {
    if net.is_plain() {
        return expand_plain(net, limits);
    }
    Err(Error::input("the bindings cannot be listed").or_in(&net.file))
}

/// Keeps every place and every transition, under its own number.
fn expand_plain(net: &Arc<Net>, limits: &Limits) -> Result<GroundNet> {
    let places = net.place_ids().map(|place| {
        ground_place(net, place, Value::Unit, net.place(place).initial.count(&Value::Unit))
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

fn ground_place(net: &Net, place: PlaceId, colour: Value, initial: Tokens) -> Result<GroundPlace> {
    if initial > MAX_TOKENS {
        let name = &net.place(place).name;
        let message = format!("{name} starts with more than {MAX_TOKENS} tokens of one colour");
        return Err(Error::input(message).or_in(&net.file));
    }
    Ok(GroundPlace { place, colour, initial })
}
