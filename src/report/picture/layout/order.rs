//! Orders each layer so that few edges cross, by barycentres and swaps of neighbours, after
//! Gansner, Koutsofios, North and Vo (1993).

use std::ops::RangeInclusive;

use super::layers::{Item, Layers};

/// Each of the two starting orders gets `VISITS / items` sweeps, but a number within [`SWEEPS`].
const VISITS: usize = 200_000;
const SWEEPS: RangeInclusive<usize> = 2..=24;
const SWAP_PASSES: usize = 4;

pub(super) fn untangle(layers: &mut Layers) {
    let sweeps = (VISITS / (layers.items.len() + layers.chains.len() + 1))
        .clamp(*SWEEPS.start(), *SWEEPS.end());
    let mut best = (usize::MAX, Vec::new());
    for from_top in [true, false] {
        fill(layers, from_top);
        let mut positions = layers.positions();
        for round in 0..=sweeps {
            let crossings = crossings(layers, &positions);
            if crossings < best.0 {
                best = (crossings, layers.rows.clone());
            }
            if best.0 == 0 || round == sweeps {
                break;
            }
            sweep(layers, &mut positions, (round % 2 == 0) == from_top);
            // One pass also makes swaps that remove no crossing, since they may open the way to
            // some that do.
            (0..SWAP_PASSES).for_each(|pass| swap(layers, &mut positions, pass == round % 4));
        }
    }
    layers.rows = best.1;
}

/// Fills the rows depth first, which draws a tree without crossings.
fn fill(Layers { items, nodes, rows, .. }: &mut Layers, from_top: bool) {
    rows.iter_mut().for_each(Vec::clear);
    let mut stack: Vec<_> = (0..*nodes).rev().collect();
    stack.sort_by_key(
        |&node| if from_top { rows.len() - items[node].layer } else { items[node].layer },
    );
    let mut seen = vec![false; items.len()];
    while let Some(item) = stack.pop() {
        if !std::mem::replace(&mut seen[item], true) {
            let Item { layer, above, below, .. } = &items[item];
            rows[*layer].push(item);
            stack.extend(if from_top { below } else { above }.iter().rev());
        }
    }
}

/// Sorts each row by the mean position of its items' neighbours in the row before.
fn sweep(Layers { items, rows, .. }: &mut Layers, positions: &mut [usize], down: bool) {
    let before = |item: usize| if down { &items[item].above } else { &items[item].below };
    for step in 0..rows.len() {
        let layer = if down { step } else { rows.len() - 1 - step };
        let row = &mut rows[layer];
        // An item without such neighbours stays where it is.
        let free: Vec<_> = (0..row.len()).filter(|&at| !before(row[at]).is_empty()).collect();
        let mean = |item| {
            let sum: usize = before(item).iter().map(|&other| positions[other]).sum();
            sum as f64 / before(item).len() as f64
        };
        let mut sorted: Vec<_> = free.iter().map(|&at| (mean(row[at]), row[at])).collect();
        sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (at, (_, item)) in free.into_iter().zip(sorted) {
            (row[at], positions[item]) = (item, at);
        }
    }
}

fn swap(Layers { items, rows, .. }: &mut Layers, positions: &mut [usize], on_ties: bool) {
    for row in rows {
        for at in 1..row.len() {
            let (left, right) = (&items[row[at - 1]], &items[row[at]]);
            let (mut now, mut swapped) = (0, 0);
            for (ours, theirs) in [(&left.above, &right.above), (&left.below, &right.below)] {
                for (&a, &b) in ours.iter().flat_map(|a| theirs.iter().map(move |b| (a, b))) {
                    now += usize::from(positions[a] > positions[b]);
                    swapped += usize::from(positions[a] < positions[b]);
                }
            }
            if swapped < now || on_ties && swapped == now && now > 0 {
                positions.swap(row[at - 1], row[at]);
                row.swap(at - 1, at);
            }
        }
    }
}

/// Counts inversions with a Fenwick tree, after Barth, Jünger and Mutzel (2002).
fn crossings(Layers { items, rows, .. }: &Layers, positions: &[usize]) -> usize {
    let mut crossings = 0;
    for pair in rows.windows(2) {
        let mut tree = vec![0; pair[1].len() + 1];
        for &item in pair[0].iter().rev() {
            for &end in &items[item].below {
                let mut at = positions[end];
                while at > 0 {
                    crossings += tree[at];
                    at &= at - 1;
                }
            }
            for &end in &items[item].below {
                let mut at = positions[end] + 1;
                while at < tree.len() {
                    tree[at] += 1;
                    at += 1 << at.trailing_zeros();
                }
            }
        }
    }
    crossings
}
