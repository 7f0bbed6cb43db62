//! Partial orders, given by the direct causes of each node.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::net::Rows;

/// Sorts the nodes: each after its causes, else by key. Any on or after a cycle is left out.
pub(super) fn topological<K: Ord>(causes: &[Vec<usize>], key: impl Fn(usize) -> K) -> Vec<usize> {
    let effects = Rows::grouped(causes.len(), || {
        let nodes = causes.iter().enumerate();
        nodes.flat_map(|(node, causes)| causes.iter().map(move |&cause| (cause, node)))
    });
    let mut missing: Vec<_> = causes.iter().map(Vec::len).collect();
    let entry = |node| Reverse((key(node), node));
    let mut ready: BinaryHeap<_> =
        (0..causes.len()).filter(|&n| missing[n] == 0).map(entry).collect();
    let mut order = Vec::with_capacity(causes.len());
    while let Some(Reverse((_, node))) = ready.pop() {
        order.push(node);
        for &effect in effects.row(node) {
            missing[effect] -= 1;
            ready.extend((missing[effect] == 0).then(|| entry(effect)));
        }
    }
    order
}

/// Which nodes are among `nodes` or precede one of them.
pub(super) fn past(causes: &[Vec<usize>], nodes: &[usize]) -> Vec<bool> {
    let mut seen = vec![false; causes.len()];
    let mut pending = nodes.to_vec();
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut seen[node], true) {
            pending.extend(&causes[node]);
        }
    }
    seen
}

/// Drops from `direct` the nodes that precede another of them, and sorts it. A cause must have a
/// lower number than its effect.
pub(super) fn reduce<'a>(direct: &mut Vec<usize>, causes: impl Fn(usize) -> &'a [usize]) {
    direct.sort_unstable();
    direct.dedup();
    let Some(&least) = direct.first().filter(|_| direct.len() > 1) else { return };
    let mut implied = hashbrown::HashSet::new();
    let mut pending = direct.clone();
    while let Some(node) = pending.pop() {
        pending
            .extend(causes(node).iter().filter(|&&cause| cause >= least && implied.insert(cause)));
    }
    direct.retain(|node| !implied.contains(node));
}
