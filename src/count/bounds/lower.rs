//! Lower bounds from an order of the nodes.
//!
//! A path that only moves forwards in an order is loop-free, and one that moves backwards fewer
//! than k times holds each node at most k times. A depth-first order makes such paths long.

use crate::count::steps::Steps;
use crate::count::weight::{Weight, WideFloat};
use crate::graph::{Graph, Node, NodeSet};
use crate::limits::{Limits, Stop};

/// Beyond this many arcs a node's successors are taken as they come, which keeps the search linear.
const CHOOSY_DEGREE: usize = 64;

/// Chooses which successor a depth-first search enters next.
pub(super) trait Guide {
    /// The search goes on to the successor with the highest score.
    fn score(&mut self, node: Node) -> i64;

    /// Is told of each node that the search enters.
    fn enter(&mut self, _node: Node) {}
}

/// Prefers the nodes that are nearest to the start, and so sweeps the graph level by level.
pub(super) struct Nearest;

impl Guide for Nearest {
    fn score(&mut self, node: Node) -> i64 {
        -i64::from(node)
    }
}

/// The first `most` nodes that a depth-first search from node 0 enters, in reverse postorder.
pub(super) fn depth_first(
    graph: &Graph,
    guide: &mut impl Guide,
    most: usize,
    limits: &Limits,
) -> Result<Vec<Node>, Stop> {
    let mut seen = NodeSet::new(graph.node_count());
    let mut order = Vec::new();
    let mut stack = Vec::new();
    let mut next = Some(0);
    let mut pacer = limits.pacer();
    while order.len() + stack.len() < most {
        if let Some(node) = next {
            pacer.tick()?;
            seen.insert(node);
            guide.enter(node);
            stack.push((node, 0u32));
        } else {
            order.extend(stack.pop().map(|(node, _)| node));
        }
        let Some((node, passed)) = stack.last_mut() else { break };
        let is_new = |node: &Node| !seen.contains(*node);
        let row = &graph.successors(*node)[*passed as usize..];
        let known = row.iter().take_while(|next| !is_new(next)).count();
        *passed += known as u32;
        let candidates = row[known..].iter().copied().take(CHOOSY_DEGREE).filter(is_new);
        next = candidates.max_by_key(|&next| guide.score(next));
    }
    Ok(stack.into_iter().map(|(node, _)| node).chain(order.into_iter().rev()).collect())
}

/// The paths from node 0 that move backwards in `order` at most 0, 1, … `rounds - 1` times.
pub(super) fn by_rounds(
    steps: Steps<'_>,
    order: &[Node],
    rounds: u32,
    limits: &Limits,
) -> Result<Vec<WideFloat>, Stop> {
    limits.reserve(40 * steps.graph.node_count() as u64)?;
    // The subgraph is copied with its nodes by position, so that each round reads memory in order.
    let mut positions = vec![Node::MAX; steps.graph.node_count()];
    order.iter().zip(0..).for_each(|(&node, position)| positions[node as usize] = position);
    let mut arcs = Vec::new();
    let mut rows = vec![0..0; order.len()];
    let mut pacer = limits.pacer();
    for (&position, node) in
        positions.iter().zip(0..).filter(|(position, _)| **position != Node::MAX)
    {
        pacer.tick()?;
        let start = arcs.len();
        steps.each(node, |next, ways| {
            if positions[next as usize] != Node::MAX {
                arcs.push((positions[next as usize], u32::try_from(ways).unwrap_or(u32::MAX)));
            }
        });
        rows[position as usize] = start..arcs.len();
    }
    let lengths: Vec<_> = rows.iter().map(ExactSizeIterator::len).collect();
    let arcs: Vec<_> = rows.into_iter().flat_map(|row| &arcs[row]).copied().collect();
    // Updated in place, so that an arc backwards reads the figure of the round before.
    let mut paths = vec![WideFloat::ZERO; order.len()];
    let round = |_| {
        let mut end = arcs.len();
        for (position, &length) in lengths.iter().enumerate().rev() {
            pacer.tick()?;
            let mut sum = WideFloat::ONE;
            for &(next, ways) in &arcs[end - length..end] {
                sum.add_scaled(&paths[next as usize], ways.into());
            }
            (paths[position], end) = (sum, end - length);
        }
        Ok(paths[0])
    };
    (0..rounds).map(round).collect()
}
