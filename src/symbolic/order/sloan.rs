//! Sloan's order, on the graph whose points are both the groups and the transitions between them.
//!
//! The row grows from one end of the graph towards the other. The *front* is what touches the row
//! so far, and the next point is one that widens the front little and is far from the other end.
//! Such a row tends to follow the flow of tokens, which spares saturation many rounds.

use std::collections::BinaryHeap;

use hashbrown::HashSet;
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_pcg::Pcg64Mcg;

use super::arrange::Hypergraph;
use crate::net::Rows;

/// How much a point more in the front counts against a step towards the other end.
const FRONT_WEIGHTS: [i64; 4] = [1, 2, 4, 16];

/// If it `is_varied`, the row may start anywhere, and not only at an end.
pub(super) fn order(graph: &Hypergraph, is_varied: bool, random: &mut Pcg64Mcg) -> Vec<u32> {
    let (groups, points) = (graph.vertices, graph.vertices + graph.edges.len());
    let mut neighbours = Rows::default();
    for group in 0..groups {
        neighbours.push(graph.incident.row(group).iter().map(|&edge| groups + edge as usize));
    }
    for (members, _) in &graph.edges {
        neighbours.push(members.iter().map(|&group| group as usize));
    }
    let weight = FRONT_WEIGHTS.choose(random).copied().unwrap_or(1);
    let mut priority = vec![0; points];
    let mut is_placed = vec![false; points];
    let mut is_in_front = vec![false; points];
    let mut row = Vec::new();
    let start = random.random_range(0..groups.max(1));
    for root in (start..groups).chain(0..start) {
        if is_placed[root] {
            continue;
        }
        let furthest = |from| distances(&neighbours, from).pop().map_or(from, |last| last.0);
        let first = if is_varied && random.random() { root } else { furthest(root) };
        for (point, distance) in distances(&neighbours, furthest(first)) {
            priority[point] = distance - weight * (neighbours.row(point).len() as i64 + 1);
        }
        let mut heap = BinaryHeap::from([(priority[first], first)]);
        while let Some((rank, point)) = heap.pop() {
            if rank != priority[point] || std::mem::replace(&mut is_placed[point], true) {
                continue;
            }
            row.extend((point < groups).then_some(point as u32));
            for &entering in [point].iter().chain(neighbours.row(point)) {
                if std::mem::replace(&mut is_in_front[entering], true) {
                    continue;
                }
                for &near in [entering].iter().chain(neighbours.row(entering)) {
                    priority[near] += weight;
                    heap.push((priority[near], near));
                }
            }
        }
    }
    row
}

/// The points that can be reached from one, each with its distance, the nearest first.
fn distances(neighbours: &Rows<usize>, from: usize) -> Vec<(usize, i64)> {
    let (mut found, mut seen) = (vec![(from, 0)], HashSet::<usize>::from([from]));
    let mut next = 0;
    while let Some(&(point, distance)) = found.get(next) {
        let unseen = neighbours.row(point).iter().filter(|&&near| seen.insert(near));
        found.extend(unseen.map(|&near| (near, distance + 1)));
        next += 1;
    }
    found
}
