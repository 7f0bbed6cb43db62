//! What a search under symmetry says of the group and of the full graph.

use super::StateSpace;
use crate::engine::Tally;
use crate::error::Result;
use crate::reduce::{Reduced, UnreducedFigures};
use crate::results::{Ending, GraphSize, SymmetryFigures, UnreducedSize};

/// Fills `size.symmetry` if symmetry was asked for, with a pass over the markings. Returns the
/// sums over the orbits that gave the size of the full graph, if there are any.
pub(super) fn add_symmetry_figures(
    size: &mut GraphSize,
    space: &StateSpace,
    reduced: &Reduced,
) -> Result<Option<UnreducedFigures>> {
    let Some(symmetry) = &reduced.symmetry else { return Ok(None) };
    let sums = if space.ending != Ending::Complete || !size.preserved().full_size {
        None
    } else if symmetry.is_trivial() {
        let Tally { arcs, dead_markings, .. } = space.tally;
        Some(UnreducedFigures {
            markings: space.markings.into(),
            arcs: arcs.into(),
            dead_markings: dead_markings.into(),
            max_out_degree: None,
            representatives_arcs: arcs,
        })
    } else {
        let own = symmetry.unreduced_figures(&space.real_engine(), &space.runs());
        let all = size.unless_stopped(own.and_then(|own| space.of_all(own)))?;
        all.into_iter().flatten().reduce(UnreducedFigures::merged)
    };
    size.symmetry = Some(SymmetryFigures {
        group_order: symmetry.order().clone(),
        is_whole_group: symmetry.is_whole(),
        unreduced: sums.as_ref().map(unreduced_size),
    });
    Ok(sums)
}

pub(super) fn unreduced_size(sums: &UnreducedFigures) -> UnreducedSize {
    UnreducedSize {
        markings: sums.markings.clone(),
        arcs: sums.arcs.clone(),
        dead_markings: sums.dead_markings.clone(),
    }
}
