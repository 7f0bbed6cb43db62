//! A P/T net cannot bound the sum of several places. So where several colours share a capacity, a
//! further place counts their tokens and has the capacity.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::ml::{Bag, ColourSet, Value};
use crate::net::{GroundPlace, MAX_TOKENS, Net, Place, PlaceId, Tokens};

/// What to do about a shared capacity.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shared {
    Refuse,
    Count,
}

/// Appends the counters to the sorted ground `places`. Returns the net that has them too, and the
/// position of each place's counter.
pub(super) fn add(
    net: &Arc<Net>,
    places: &mut Vec<GroundPlace>,
    shared: Shared,
) -> Result<(Arc<Net>, Vec<Option<u32>>)> {
    let (mut net, mut positions) = (Arc::clone(net), vec![None; net.places.len()]);
    let mut counters = Vec::new();
    for colours in places.chunk_by(|a, b| a.place == b.place) {
        let id = colours[0].place;
        let name = &net.place(colours[0].place).name;
        if colours.len() == 1 || net.place(id).capacity.is_none() {
            continue;
        }
        if shared == Shared::Refuse {
            let message = format!("several colours share the capacity of place {name}");
            return Err(Error::input(message).or_in(&net.file));
        }
        let initial = colours.iter().map(|each| each.initial).fold(0, Tokens::saturating_add);
        if initial > MAX_TOKENS {
            return Err(net.overflow(id));
        }
        let name = format!("tokens in {name}");
        let tokens = Bag::of(Value::Unit, initial);
        let all = &mut Arc::make_mut(&mut net).places;
        let capacity = all[id.index()].capacity.take();
        positions[id.index()] = Some((places.len() + counters.len()) as u32);
        counters.push(GroundPlace {
            place: PlaceId(all.len() as u32),
            colour: Value::Unit,
            initial,
        });
        all.push(Place { capacity, ..Place::new(name, ColourSet::unit(), tokens) });
    }
    places.append(&mut counters);
    Ok((net, positions))
}
