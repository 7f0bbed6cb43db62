//! Lower bounds from an order of the nodes.
//!
//! A path that only moves forwards in an order is loop-free, and one that moves backwards fewer
//! than k times holds each node at most k times. A depth-first order makes such paths long.

use crate::count::steps::Steps;
use crate::count::weight::{Weight, Wide};
use crate::graph::{Graph, Node};
use crate::limits::{Limits, Stop};

/// Beyond this many arcs a node's successors are taken as they come, which keeps the search linear.
const CHOOSY_DEGREE: usize = 64;

/// Chooses the way of a depth-first search.
pub(super) trait Guide {
    /// The search goes on to the successor with the highest score.
    fn score(&mut self, node: Node) -> i64;

    fn enter(&mut self, _node: Node) {}
}

/// Prefers the nodes that are nearest to the start, and so sweeps the graph level by level.
pub(super) struct Nearest;

impl Guide for Nearest {
    fn score(&mut self, node: Node) -> i64 {
        -i64::from(node)
    }
}

/// The nodes in reverse depth-first postorder from node 0.
pub(super) fn depth_first(
    graph: &Graph,
    guide: &mut impl Guide,
    limits: &Limits,
) -> Result<Vec<Node>, Stop> {
    let mut seen = vec![0u64; graph.node_count().div_ceil(64)];
    let (mut order, mut stack) = (Vec::with_capacity(graph.node_count()), Vec::new());
    let (mut next, mut pacer) = (Some(0), limits.pacer());
    loop {
        if let Some(node) = next {
            pacer.tick()?;
            seen[node as usize / 64] |= 1 << (node % 64);
            guide.enter(node);
            stack.push((node, 0u32));
        } else {
            order.extend(stack.pop().map(|(node, _)| node));
        }
        let Some((node, passed)) = stack.last_mut() else { break };
        let is_new = |node: &Node| seen[*node as usize / 64] >> (node % 64) & 1 == 0;
        let row = &graph.successors(*node)[*passed as usize..];
        let known = row.iter().take_while(|next| !is_new(next)).count();
        *passed += known as u32;
        let candidates = row[known..].iter().copied().take(CHOOSY_DEGREE).filter(is_new);
        next = candidates.max_by_key(|&next| guide.score(next));
    }
    order.reverse();
    Ok(order)
}

/// The paths from node 0 that move backwards in `order` at most 0, 1, … `rounds - 1` times.
pub(super) fn by_rounds(
    steps: Steps<'_>,
    order: &[Node],
    rounds: u32,
    limits: &Limits,
) -> Result<Vec<Wide>, Stop> {
    limits.reserve((size_of::<Wide>() * order.len()) as u64)?;
    // Updated in place, so that an arc backwards reads the figure of the round before.
    let (mut paths, mut pacer) = (vec![Wide::ZERO; order.len()], limits.pacer());
    let round = |_| {
        for &node in order.iter().rev() {
            pacer.tick()?;
            let mut sum = Wide::ONE;
            steps.each(node, |next, ways| sum.add_scaled(&paths[next as usize], ways));
            paths[node as usize] = sum;
        }
        Ok(paths[0])
    };
    (0..rounds).map(round).collect()
}
