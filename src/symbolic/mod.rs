//! Answers for nets that have too many markings to list, by decision diagrams.
//!
//! The net is first [reduced](crate::structure::Reduction). Its places are put in groups and the
//! groups in a row, one for each level ([`order`]), and several such orders [`race`] through
//! [`saturation`]. The winner's diagram, with the equations of the reduction, is a [`Reachable`],
//! which is then asked for figures. Places, transitions and markings at this boundary are those of
//! the real net.

mod answers;
mod behaviour;
mod breadth_first;
mod cache;
mod counting;
mod diagram;
mod forest;
mod frame;
mod images;
mod levels;
mod liveness;
mod logic;
mod order;
mod race;
mod reachable;
mod relation;
mod saturation;
mod selection;
mod sequences;
mod sets;
mod space;
#[cfg(test)]
mod tests;
mod walks;
mod ways;

pub(crate) use self::answers::{Diagrams, obstacle};
pub(crate) use self::logic::{MarkingSet, SetAlgebra};
pub(crate) use self::race::Race;
pub(crate) use self::reachable::Reachable;
