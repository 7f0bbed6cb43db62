//! Facts that follow from a net's arcs alone, without visiting a marking.
//!
//! They hold in every reachable marking, so any engine or reduction may rely on them. Places and
//! transitions are those of a [`GroundNet`](crate::net::GroundNet), by their numbers.

mod dependencies;
mod incidence;
mod units;

pub(crate) use dependencies::{Dependencies, DependencyNode};
pub(crate) use incidence::Incidence;
pub(crate) use units::disjoint_units;
