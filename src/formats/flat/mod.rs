//! Writes a net whose colours have been expanded, for tools that know no colours.

mod pnml;
mod promela;
#[cfg(test)]
mod tests;
mod text;

pub(crate) use pnml::Pnml;
pub(crate) use promela::Promela;
pub(crate) use text::{TextNet, Tool};

use crate::ml::Kind;
use crate::net::{GroundNet, Priority};

/// Such as `Sent {(d(1), d(2))}`, or the bare name of a place without colours.
fn place_name(ground: &GroundNet, place: usize) -> String {
    let ground_place = &ground.places[place];
    let place = ground.net.place(ground_place.place);
    match place.colours.kind() {
        Kind::Unit(_) => place.name.to_string(),
        _ => format!("{} {{{}}}", place.name, place.colours.show_bare(&ground_place.colour)),
    }
}

fn transition_name(ground: &GroundNet, transition: usize) -> String {
    ground.net.show_binding(&ground.binding(transition))
}

/// The priorities in use, the winning one first.
fn levels(ground: &GroundNet) -> Vec<Priority> {
    let mut levels: Vec<_> = (0..ground.transition_count()).map(|t| ground.priority(t)).collect();
    levels.sort_unstable();
    levels.dedup();
    levels
}

/// The position of a transition's priority in [`levels`].
fn level(ground: &GroundNet, levels: &[Priority], transition: usize) -> usize {
    levels.partition_point(|&level| level < ground.priority(transition))
}
