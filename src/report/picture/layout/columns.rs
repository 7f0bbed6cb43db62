//! Gives each item its horizontal position.
//!
//! The items of a long edge move as one block, after Sander (1995), so that it stays straight.
//! Edges pull on blocks like springs, and blocks push their neighbours aside.

use std::ops::RangeInclusive;

use super::layers::Layers;

const NODE_GAP: f64 = 24.0;
const EDGE_GAP: f64 = 14.0;

/// A layout of `size` blocks and neighbours gets `VISITS / size` rounds, but a number within
/// [`ROUNDS`].
const VISITS: usize = 2_000_000;
const ROUNDS: RangeInclusive<usize> = 8..=200;
/// Each round multiplies every position by this. Otherwise parts that push each other drift apart.
const SHRINK: f64 = 0.97;
const STRAIGHTENING_ROUNDS: usize = 4;

#[derive(Clone, Default)]
struct Block {
    /// The blocks beside it, each with the least distance.
    left: Vec<(usize, f64)>,
    right: Vec<(usize, f64)>,
    /// The blocks to which it has edges.
    linked: Vec<usize>,
    /// How far from its column an edge may end on it. It is 0 for the block of an edge.
    reach: f64,
}

impl Block {
    fn least(&self, x: &[f64]) -> f64 {
        self.left.iter().map(|&(other, gap)| x[other] + gap).fold(f64::MIN, f64::max)
    }

    fn most(&self, x: &[f64]) -> f64 {
        self.right.iter().map(|&(other, gap)| x[other] - gap).fold(f64::MAX, f64::min)
    }
}

pub(super) fn assign(layers: &Layers) -> Vec<f64> {
    let (block_of, blocks) = blocks(layers);
    let order = left_to_right(&blocks);
    let size: usize = blocks.iter().map(|block| 1 + block.left.len() + block.linked.len()).sum();
    let mut x = spread(&blocks, &order, vec![0.0; blocks.len()]);
    for _ in 0..(VISITS / (size + 1)).clamp(*ROUNDS.start(), *ROUNDS.end()) {
        let pulled = blocks.iter().zip(&x).map(|(Block { linked, .. }, &own)| {
            let pull: f64 = linked.iter().map(|&other| x[other] - own).sum();
            own * SHRINK + pull / (2 * linked.len()).max(1) as f64
        });
        x = spread(&blocks, &order, pulled.collect());
        relax(&blocks, &order, &mut x);
    }
    (0..STRAIGHTENING_ROUNDS).for_each(|_| straighten(&blocks, &order, &mut x));
    block_of.into_iter().map(|block| x[block]).collect()
}

/// The block of each item, and the blocks. No two of them cross.
fn blocks(layers: &Layers) -> (Vec<usize>, Vec<Block>) {
    let Layers { items, rows, .. } = layers;
    let positions = layers.positions();
    let mut block_of = vec![0; items.len()];
    let mut blocks = Vec::<Block>::new();
    for row in rows {
        let inner = |&item: &usize| !layers.is_node(item) && !layers.is_node(items[item].above[0]);
        let inner: Vec<_> = row.iter().copied().filter(inner).collect();
        let mut straight = longest_rise(&inner, |item| positions[items[item].above[0]]);
        for &item in row {
            if straight.pop_if(|next| *next == item).is_some() {
                block_of[item] = block_of[items[item].above[0]];
                continue;
            }
            let block = blocks.len();
            block_of[item] = block;
            let linked: Vec<_> = items[item].above.iter().map(|&other| block_of[other]).collect();
            linked.iter().for_each(|&other| blocks[other].linked.push(block));
            blocks.push(Block { linked, reach: items[item].reach, ..Block::default() });
        }
        for pair in row.windows(2) {
            let gap =
                if pair.iter().all(|&item| layers.is_node(item)) { NODE_GAP } else { EDGE_GAP };
            let gap = items[pair[0]].right + gap + items[pair[1]].left;
            let (left, right) = (block_of[pair[0]], block_of[pair[1]]);
            if blocks[left].right.last() != Some(&(right, gap)) {
                blocks[left].right.push((right, gap));
                blocks[right].left.push((left, gap));
            }
        }
    }
    (block_of, blocks)
}

/// A longest subsequence in which the key rises, from its end to its start.
fn longest_rise(items: &[usize], key: impl Fn(usize) -> usize) -> Vec<usize> {
    let mut ends = Vec::<usize>::new();
    let mut before = Vec::new();
    for (at, &item) in items.iter().enumerate() {
        let length = ends.partition_point(|&end| key(items[end]) < key(item));
        before.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = at,
            None => ends.push(at),
        }
    }
    std::iter::successors(ends.pop(), |&at| before[at]).map(|at| items[at]).collect()
}

/// The blocks in an order in which each comes after all that are on its left.
fn left_to_right(blocks: &[Block]) -> Vec<usize> {
    let mut waits: Vec<_> = blocks.iter().map(|block| block.left.len()).collect();
    let mut order: Vec<_> = (0..blocks.len()).filter(|&block| waits[block] == 0).collect();
    for done in 0..blocks.len() {
        for &(next, _) in &blocks[order[done]].right {
            waits[next] -= 1;
            order.extend((waits[next] == 0).then_some(next));
        }
    }
    order
}

/// Positions near the `wanted` ones without overlaps: the mean of pushing all blocks right and of
/// pushing all left. Each keeps every least distance, so their mean does too.
fn spread(blocks: &[Block], order: &[usize], wanted: Vec<f64>) -> Vec<f64> {
    let mut right = wanted.clone();
    let mut left = wanted;
    order.iter().for_each(|&at| right[at] = right[at].max(blocks[at].least(&right)));
    order.iter().rev().for_each(|&at| left[at] = left[at].min(blocks[at].most(&left)));
    left.iter().zip(right).map(|(left, right)| left.midpoint(right)).collect()
}

/// Moves each block towards its `goal`, as far as it can go without pushing.
fn slide(blocks: &[Block], order: &[usize], x: &mut [f64], goal: impl Fn(usize, &[f64]) -> f64) {
    for &at in order.iter().chain(order.iter().rev()) {
        x[at] = goal(at, x).max(blocks[at].least(x)).min(blocks[at].most(x));
    }
}

/// Closes the gaps that pushing has left. A block without edges goes to the middle.
fn relax(blocks: &[Block], order: &[usize], x: &mut [f64]) {
    slide(blocks, order, x, |at, x| {
        let linked = &blocks[at].linked;
        linked.iter().map(|&other| x[other]).sum::<f64>() / linked.len().max(1) as f64
    });
}

/// Lines an edge up with the nearest of its ends that it can reach, which saves a bend. A node with
/// one or two edges is lined up too, if it need not move as far as [`NODE_GAP`].
fn straighten(blocks: &[Block], order: &[usize], x: &mut [f64]) {
    slide(blocks, order, x, |at, x| {
        let (block, own) = (&blocks[at], x[at]);
        let (free, is_edge) = (block.least(x)..=block.most(x), block.reach == 0.0);
        let ends = block.linked.iter().map(|&other| {
            let slack = if is_edge { blocks[other].reach } else { 0.0 };
            own.clamp(x[other] - slack, x[other] + slack)
        });
        let near = |end: &f64| is_edge || block.linked.len() <= 2 && (end - own).abs() < NODE_GAP;
        let ends = ends.filter(|end| free.contains(end) && near(end));
        ends.min_by(|a, b| (a - own).abs().total_cmp(&(b - own).abs())).unwrap_or(own)
    });
}
