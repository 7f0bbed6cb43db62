//! How large a graph is and how its search ended: the head of every result.

use std::sync::Arc;

use super::{Ending, Orbits, StateSpace};
use crate::limits::Stop;
use crate::net::Net;
use crate::reduce::Reductions;

#[derive(Clone, Debug)]
pub(crate) struct Extent {
    pub net: Arc<Net>,
    pub reductions: Reductions,
    pub ending: Ending,
    /// Unless the search is complete, these are what it had found.
    pub markings: u64,
    pub arcs: u64,
    /// A limit that was met after the search, which leaves the two figures above exact.
    pub stopped_later: Option<Stop>,
    /// Under symmetry, once [`Self::add_orbits`] has been called.
    pub orbits: Option<Orbits>,
}

impl Extent {
    pub fn of(space: &StateSpace, reductions: &Reductions) -> Self {
        Self {
            net: Arc::clone(space.engine.net()),
            reductions: reductions.clone(),
            ending: space.ending.clone(),
            markings: space.markings,
            arcs: space.tally.arcs,
            stopped_later: None,
            orbits: None,
        }
    }

    /// The limit that makes the result incomplete.
    pub fn stopped_by(&self) -> Option<Stop> {
        match self.ending {
            Ending::Stopped(stop) => Some(stop),
            _ => self.stopped_later,
        }
    }
}
