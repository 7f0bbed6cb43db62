//! The least node that each node reaches, which sorts a graph into classes (Orzan 2004).
//!
//! The nodes of a component share it, and no arc leads to a class with a lower one. So the components
//! of each class can be found on their own. It takes a few parallel sweeps, if cycles are short.

use rayon::prelude::*;

use super::{Graph, Node};
use crate::limits::{Pacer, Stop};

/// The nodes that are swept in parallel, and those of one job. The result does not depend on how
/// the jobs are scheduled, since each reads of the others only what they had before the wave.
const WAVE: usize = if cfg!(test) { 4 } else { 1 << 15 };
const JOB: usize = if cfg!(test) { 2 } else { 1 << 9 };

const MOST_SWEEPS: usize = 6;

/// `None` if the sweeps do not settle soon. With `opened`, the arcs into node 0 do not count.
pub(super) fn least_reached(
    graph: &Graph,
    opened: bool,
    pacer: &mut Pacer<'_>,
) -> Result<Option<Vec<Node>>, Stop> {
    let (mut least, mut wave) = (Vec::from_iter(graph.nodes()), Vec::new());
    least[0] = if opened { Node::MAX } else { 0 };
    for _ in 0..MOST_SWEEPS {
        let mut has_changed = false;
        // From the last node down, because most arcs of a breadth-first numbering lead upwards.
        for first in (1..least.len()).step_by(WAVE).rev() {
            let nodes = first..least.len().min(first + WAVE);
            least[nodes.clone()].clone_into(&mut wave);
            wave.par_chunks_mut(JOB).enumerate().for_each(|(job, own)| {
                let start = first + job * JOB;
                for at in (0..own.len()).rev() {
                    let of = |node: Node| match own.get((node as usize).wrapping_sub(start)) {
                        Some(&known) => known,
                        None => least[node as usize],
                    };
                    let successors = graph.successors((start + at) as Node).iter();
                    let reached = successors.fold(own[at], |so_far, &next| so_far.min(of(next)));
                    own[at] = reached.min(of(reached));
                }
            });
            has_changed |= least[nodes.clone()] != wave;
            least[nodes].copy_from_slice(&wave);
            pacer.spend(wave.len() as u64)?;
        }
        if !has_changed {
            least[0] = 0;
            return Ok(Some(least));
        }
    }
    Ok(None)
}
