//! Each method alone, and the whole strategy, against enumeration.

mod known;
mod methods;
mod strategy;

use crate::graph::{Graph, Node};

/// The paths that hold each node at most `k` times and the laps among their extensions, found by
/// enumeration. `None` if they are too many to list.
fn enumerate(graph: &Graph, k: u32, max_length: Option<u64>) -> Option<(u64, u64)> {
    fn visit(graph: &Graph, node: Node, left: u64, room: &mut [u32], found: &mut (u64, u64)) {
        found.0 += 1;
        if left == 0 || found.0 > MOST {
            return;
        }
        room[node as usize] -= 1;
        for &next in graph.successors(node) {
            found.1 += u64::from(next == 0);
            if room[next as usize] > 0 {
                visit(graph, next, left - 1, room, found);
            }
        }
        room[node as usize] += 1;
    }
    const MOST: u64 = 30_000;
    let (mut room, mut found) = (vec![k; graph.node_count()], (0, 0));
    visit(&graph.merged(), 0, max_length.unwrap_or(u64::MAX), &mut room, &mut found);
    (found.0 <= MOST).then_some(found)
}
