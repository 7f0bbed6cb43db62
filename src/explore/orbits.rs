//! What a search under symmetry says of the group and of the full graph.

use std::sync::Arc;

use num_bigint::BigUint;

use super::{Ending, Extent, StateSpace};
use crate::engine::{Engine, Tally};
use crate::error::{ErrorKind, Result};
use crate::reduce::{Census, Reduced, Reductions};

#[derive(Clone, Debug)]
pub(crate) struct Orbits {
    pub group_order: BigUint,
    /// False if the net may have more symmetries than were found.
    pub is_whole_group: bool,
    /// Present if symmetry is the only reduction and the search is complete.
    pub unreduced: Option<Census>,
}

impl Reductions {
    /// Whether the reduced graph determines figures of the full one.
    pub(crate) fn is_symmetry_alone(&self) -> bool {
        self.names() == ["symmetry"]
    }
}

impl StateSpace {
    /// The engine without reductions, which packs as this one does.
    pub fn real_engine(&self) -> Arc<dyn Engine> {
        self.engine.unreduced().unwrap_or_else(|| Arc::clone(&self.engine))
    }
}

impl Extent {
    /// Fills [`Self::orbits`] if symmetry was asked for, with a pass over the markings.
    pub fn add_orbits(&mut self, space: &StateSpace, reduced: &Reduced) -> Result<()> {
        let Some(symmetry) = &reduced.symmetry else { return Ok(()) };
        let (group_order, is_whole_group) = (symmetry.order().clone(), symmetry.is_whole());
        let orbits = self.orbits.insert(Orbits { group_order, is_whole_group, unreduced: None });
        if space.ending != Ending::Complete || !reduced.reductions.is_symmetry_alone() {
            return Ok(());
        }
        if symmetry.is_trivial() {
            let Tally { arcs, dead_markings, .. } = space.tally;
            orbits.unreduced = Some(Census {
                markings: space.markings.into(),
                arcs: arcs.into(),
                dead_markings: dead_markings.into(),
                max_out_degree: None,
                representatives_arcs: arcs,
            });
        } else {
            match symmetry.census(&space.real_engine(), &space.runs()) {
                Ok(census) => orbits.unreduced = Some(census),
                Err(error) => {
                    let ErrorKind::Stopped(stop) = error.kind() else { return Err(error) };
                    self.stopped_later = Some(stop);
                }
            }
        }
        Ok(())
    }
}
