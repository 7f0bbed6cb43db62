//! Lists one binding of each orbit under a marking's twins, without looking at the others.

use super::super::canon::Twins;
use super::super::group::Point;
use crate::limits::cancellation_point;
use crate::net::Rows;

/// A node of a trie in preorder: a point of a tuple, or the end of a ground transition's tuple.
#[derive(Clone, Copy)]
enum TrieNode {
    /// `after` is the index of the first node that is not below this one.
    Point {
        point: Point,
        depth: u32,
        after: u32,
    },
    End {
        transition: u32,
        depth: u32,
    },
}

/// The tuples of all ground transitions.
pub(super) struct Trie {
    nodes: Vec<TrieNode>,
}

/// The points on the way to a node, and how many tuples each prefix stands for.
#[derive(Default)]
pub(super) struct TriePath {
    points: Vec<Point>,
    copies: Vec<u64>,
}

impl Trie {
    pub fn new(tuples: &Rows<Point>, count: usize) -> Self {
        let mut order: Vec<u32> = (0..count as u32).collect();
        order.sort_by_key(|&transition| tuples.row(transition as usize));
        let mut nodes = Vec::new();
        let mut open = Vec::new();
        let mut last = &[][..];
        let close = |nodes: &mut Vec<TrieNode>, closed: std::vec::Drain<'_, usize>| {
            let end = nodes.len() as u32;
            for node in closed {
                if let TrieNode::Point { after, .. } = &mut nodes[node] {
                    *after = end;
                }
            }
        };
        for transition in order {
            cancellation_point();
            let tuple = tuples.row(transition as usize);
            let shared = tuple.iter().zip(last).take_while(|(a, b)| a == b).count();
            close(&mut nodes, open.drain(shared..));
            for (depth, &point) in (0..).zip(tuple).skip(shared) {
                open.push(nodes.len());
                nodes.push(TrieNode::Point { point, depth, after: 0 });
            }
            nodes.push(TrieNode::End { transition, depth: tuple.len() as u32 });
            last = tuple;
        }
        close(&mut nodes, open.drain(..));
        Self { nodes }
    }

    /// Calls `visit` with each ground transition that leads its orbit, and the size of that.
    pub fn leaders(&self, twins: &Twins, path: &mut TriePath, mut visit: impl FnMut(u32, u64)) {
        let TriePath { points, copies } = path;
        let mut next = 0;
        copies.clear();
        copies.push(1);
        while let Some(&node) = self.nodes.get(next) {
            next += 1;
            match node {
                TrieNode::End { transition, depth } => visit(transition, copies[depth as usize]),
                TrieNode::Point { point, depth, after } => {
                    let depth = depth as usize;
                    let Some(choices) = twins.choices(&points[..depth], point) else {
                        next = after as usize;
                        continue;
                    };
                    points.truncate(depth);
                    points.push(point);
                    copies.truncate(depth + 1);
                    copies.push(copies[depth].saturating_mul(choices.into()));
                }
            }
        }
    }
}
