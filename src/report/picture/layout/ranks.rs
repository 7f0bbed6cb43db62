//! Gives each node a rank, such that edges are short and most of them point down.
//!
//! Any order of the nodes directs the edges without cycles. Three orders are tried. In the last,
//! each arc of a net spans one rank, which bounds the cost of the best, and so the size of a
//! layout.

use super::{Link, Outline};

/// An edge that points up is as bad as one that is this many ranks longer.
const UPWARD: usize = 4;

/// The ends of a link that is no loop get different ranks.
pub(super) fn assign(nodes: &[Outline], links: &[Link]) -> Vec<usize> {
    let pairs: Vec<_> = links.iter().map(|l| (l.from, l.to)).filter(|(a, b)| a != b).collect();
    let forward = adjacency(nodes.len(), pairs.iter().copied());
    let either = adjacency(nodes.len(), pairs.iter().flat_map(|&(a, b)| [(a, b), (b, a)]));
    let mut roots: Vec<_> = (0..nodes.len()).collect();
    roots.sort_by_key(|&node| (!nodes[node].start, either[node].len() > forward[node].len()));
    let starts = nodes.iter().filter(|node| node.start).count();
    let orders = [
        depth_first(&forward, &roots),
        breadth_first(&forward, &roots, starts),
        breadth_first(&either, &roots, 0),
    ];
    let cost = |ranks: &Vec<usize>| -> usize {
        let cost = |a: usize, b: usize| a.abs_diff(b) + if a > b { UPWARD } else { 0 };
        pairs.iter().map(|&(from, to)| cost(ranks[from], ranks[to])).sum()
    };
    orders.iter().map(|order| along(order, &pairs)).min_by_key(cost).unwrap_or_default()
}

fn adjacency(nodes: usize, pairs: impl Iterator<Item = (usize, usize)>) -> Vec<Vec<usize>> {
    let mut next = vec![Vec::new(); nodes];
    pairs.for_each(|(from, to)| next[from].push(to));
    next
}

/// Reverse postorder, in which only the edges that close a cycle point backwards.
fn depth_first(next: &[Vec<usize>], roots: &[usize]) -> Vec<usize> {
    let mut seen = vec![false; next.len()];
    let mut order = Vec::new();
    let mut stack = vec![(None, roots.iter())];
    while let Some((node, rest)) = stack.last_mut() {
        if let Some(&child) = rest.find(|&&child| !seen[child]) {
            seen[child] = true;
            stack.push((Some(child), next[child].iter()));
        } else {
            order.extend(*node);
            stack.pop();
        }
    }
    order.reverse();
    order
}

/// Breadth-first order from all of `roots[..together]` at once, and then from each later root.
fn breadth_first(next: &[Vec<usize>], roots: &[usize], together: usize) -> Vec<usize> {
    let mut seen = vec![false; next.len()];
    let mut order = Vec::new();
    let mut done = 0;
    let mut unseen = |node: &&usize| !std::mem::replace(&mut seen[**node], true);
    let (first, later) = roots.split_at(together);
    for group in std::iter::once(first).chain(later.chunks(1)) {
        order.extend(group.iter().filter(&mut unseen));
        while let Some(&node) = order.get(done) {
            let children: &Vec<usize> = &next[node];
            order.extend(children.iter().filter(&mut unseen));
            done += 1;
        }
    }
    order
}

/// Ranks in which each edge's end that is earlier in `order` lies above its other end.
fn along(order: &[usize], pairs: &[(usize, usize)]) -> Vec<usize> {
    let mut position = vec![0; order.len()];
    order.iter().enumerate().for_each(|(at, &node)| position[node] = at);
    let down =
        || pairs.iter().map(|&(a, b)| if position[a] < position[b] { (a, b) } else { (b, a) });
    let below = adjacency(order.len(), down());
    let above = adjacency(order.len(), down().map(|(a, b)| (b, a)));
    let highest = |ranks: &[usize], node: usize| above[node].iter().map(|&n| ranks[n] + 1).max();
    let mut ranks = vec![0; order.len()];
    order.iter().for_each(|&node| ranks[node] = highest(&ranks, node).unwrap_or(0));
    // A node with more edges below than above shortens them all by sinking.
    for &node in order.iter().rev().filter(|&&node| below[node].len() > above[node].len()) {
        ranks[node] = below[node].iter().map(|&next| ranks[next] - 1).min().unwrap_or(0);
    }
    ranks
}
