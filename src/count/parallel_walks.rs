//! All paths of a bounded length on a large graph: a parallel pass for each step.
//!
//! Only the markings at which a path of the present length ends hold a number. Each adds up those
//! of its predecessors, so no two threads write to the same one.

use num_bigint::BigUint;
use rayon::prelude::*;

use super::bounds::{Bounds, log_sum};
use super::method::Method;
use super::steps::Steps;
use super::weight::{Weight, WideFloat};
use crate::budget::Halt;
use crate::graph::Node;
use crate::limits::{Limits, Stop};

/// About how many words of a layer one parallel job writes.
const WORDS_PER_JOB: usize = 1 << 14;
/// This many numbers can be summed digit by digit before a digit overflows its word.
const GROUP: usize = 16;
/// In [`Layer::positions`], a marking that is not in the layer.
const ABSENT: u32 = u32::MAX;

/// The markings at which the paths of one length end.
struct Layer {
    nodes: Vec<Node>,
    /// The position of each marking in `nodes`.
    positions: Vec<u32>,
}

impl Layer {
    /// Becomes the layer of the successors of `before`.
    fn follow(&mut self, before: &[Node], steps: Steps<'_>) {
        self.nodes.drain(..).for_each(|node| self.positions[node as usize] = ABSENT);
        for &next in before.iter().flat_map(|&node| steps.graph.successors(node)) {
            if self.positions[next as usize] == ABSENT {
                self.positions[next as usize] = self.nodes.len() as u32;
                self.nodes.push(next);
            }
        }
    }
}

/// The steps of a graph, by the marking to which they lead.
pub(super) struct ParallelWalks<'a> {
    steps: Steps<'a>,
    limits: &'a Limits,
    /// The predecessors of node `n` are `sources[starts[n]..starts[n + 1]]`.
    starts: Vec<usize>,
    sources: Vec<Node>,
    /// How many steps each entry of `sources` stands for. Empty if that is always 1.
    ways: Vec<u64>,
    /// The most steps that lead to one marking.
    fan_in: u64,
}

impl<'a> ParallelWalks<'a> {
    pub fn new(steps: Steps<'a>, limits: &'a Limits) -> Result<Self, Stop> {
        let graph = steps.graph;
        let weighted = steps.weights.is_some();
        let arc_bytes = if weighted { 12 } else { 4 };
        limits.reserve((48 * graph.node_count() + arc_bytes * graph.arc_count()) as u64)?;
        // A counting sort. Each row's cursor is kept one entry to the right of its start.
        let mut starts = vec![0; graph.node_count() + 2];
        graph.nodes().for_each(|node| steps.each(node, |next, _| starts[next as usize + 2] += 1));
        (2..starts.len()).for_each(|row| starts[row] += starts[row - 1]);
        let count = starts[graph.node_count() + 1];
        let mut sources = vec![0; count];
        let mut ways = vec![0; if weighted { count } else { 0 }];
        let mut fans = vec![0_u64; graph.node_count()];
        for node in graph.nodes() {
            steps.each(node, |next, weight| {
                let cursor = &mut starts[next as usize + 1];
                let fan = &mut fans[next as usize];
                sources[*cursor] = node;
                ways.get_mut(*cursor).into_iter().for_each(|ways| *ways = weight);
                (*cursor, *fan) = (*cursor + 1, fan.saturating_add(weight));
            });
        }
        let fan_in = fans.into_iter().fold(1, u64::max);
        Ok(Self { steps, limits, starts, sources, ways, fan_in })
    }

    /// The position in `before` of each predecessor that it has, with the number of steps from it.
    #[inline]
    fn terms(&self, node: Node, before: &Layer) -> impl Iterator<Item = (usize, u64)> {
        (self.starts[node as usize]..self.starts[node as usize + 1]).filter_map(|at| {
            let position = before.positions[self.sources[at] as usize];
            (position != ABSENT).then(|| (position as usize, self.ways.get(at).map_or(1, |&w| w)))
        })
    }

    /// Calls `add(layer before, markings after)` for each step. `add` returns the work that it did.
    fn run(
        &self,
        length: u64,
        mut add: impl FnMut(&Layer, &[Node]) -> Result<usize, Stop> + Send,
    ) -> Result<(), Stop> {
        let positions = || vec![ABSENT; self.steps.graph.node_count()];
        let mut layers = [(); 3].map(|()| Layer { nodes: Vec::new(), positions: positions() });
        let [first, second, _] = &mut layers;
        (first.nodes, first.positions[0]) = (vec![0], 0);
        second.follow(&[0], self.steps);
        let mut pacer = self.limits.pacer();
        for _ in 0..length {
            let [before, now, next] = &mut layers;
            let mut look_ahead = || next.follow(&now.nodes, self.steps);
            let (work, ()) = match now.nodes.len() {
                0 => break,
                1..WORDS_PER_JOB => (add(before, &now.nodes), look_ahead()),
                _ => rayon::join(|| add(before, &now.nodes), look_ahead),
            };
            pacer.spend(1 + work? as u64 / 16)?;
            layers.rotate_left(1);
        }
        Ok(())
    }

    /// Counts in floating point, which makes both bounds the count. If a limit stops it, the upper
    /// bound lets each unfinished path go on in the most ways that any marking allows.
    pub fn enclose(&self, length: u64, bounds: &mut Bounds) -> Result<(), Stop> {
        let (mut old, mut new) = (vec![WideFloat::ONE], Vec::new());
        let mut total = WideFloat::ONE;
        let mut last = WideFloat::ONE;
        let mut left = length;
        let outcome = self.run(length, |before, nodes| {
            new.resize(nodes.len(), WideFloat::ZERO);
            let jobs =
                new.par_chunks_mut(WORDS_PER_JOB / 8).zip(nodes.par_chunks(WORDS_PER_JOB / 8));
            let sums = jobs.map(|(numbers, nodes)| {
                let mut sum = WideFloat::ZERO;
                for (number, &node) in numbers.iter_mut().zip(nodes) {
                    *number = WideFloat::ZERO;
                    self.terms(node, before)
                        .for_each(|(at, ways)| number.add_scaled(&old[at], ways));
                    sum.add(number);
                }
                sum
            });
            // The order of the sum is fixed, so that it rounds alike on any number of threads.
            last = WideFloat::ZERO;
            sums.collect::<Vec<_>>().iter().for_each(|sum| last.add(sum));
            total.add(&last);
            left -= 1;
            std::mem::swap(&mut old, &mut new);
            Ok(nodes.len())
        });
        let left = if outcome.is_ok() { 0.0 } else { left as f64 };
        let degree = self.steps.max_degree().max(1) as f64;
        let longer = last.log10() + left.log10() + left * degree.log10();
        bounds.raise(total.log10(), Method::Walks);
        bounds.cap(log_sum(total.log10(), longer), Method::Walks);
        outcome
    }

    /// Counts exactly. A digit leaves some bits of its word spare, so additions are plain vector
    /// work, and carries are passed on only every few steps.
    pub fn count(&self, length: u64) -> Result<BigUint, Halt> {
        let spare = (u64::BITS - self.fan_in.leading_zeros()).max(12);
        let bits = (u64::BITS - GROUP.ilog2()).checked_sub(spare).filter(|&bits| bits > 0);
        let bits = bits.ok_or(Halt::Effort)?;
        let mut old = vec![1];
        let mut new = Vec::new();
        let mut total = vec![1];
        // The numbers in `old` are `stride` apart and have `used` digits, each under `growth << bits`.
        let mut stride = 1;
        let mut used = 1;
        let mut growth = 1_u128;
        self.run(length, |before, nodes| {
            growth *= u128::from(self.fan_in);
            let carries = growth * u128::from(self.fan_in) > 1 << spare;
            let width = used + if carries { (spare + 1).div_ceil(bits) as usize } else { 0 };
            let words = nodes.len() * width;
            if words > new.capacity() {
                new = Vec::new();
                self.limits.reserve(10 * words as u64)?;
                new.reserve_exact(words + words / 4);
            }
            new.resize(new.len().max(words), 0);
            let rows = (WORDS_PER_JOB / width).max(GROUP);
            let jobs = new[..words].par_chunks_mut(rows * width).zip(nodes.par_chunks(rows));
            let sums = jobs.map(|(numbers, nodes)| {
                let mut sum = vec![0; width];
                let mut group = vec![0; width];
                for (numbers, nodes) in numbers.chunks_mut(GROUP * width).zip(nodes.chunks(GROUP)) {
                    for (number, &node) in numbers.chunks_exact_mut(width).zip(nodes) {
                        let term = |(at, ways): (usize, _)| (&old[at * stride..][..used], ways);
                        set_to_sum(&mut number[..used], self.terms(node, before).map(term));
                        if carries {
                            carry(number, used, bits);
                        }
                        add_scaled(&mut group, number, 1);
                    }
                    let digits = group.iter_mut().map(std::mem::take);
                    sum.iter_mut().zip(digits).for_each(|(sum, digit)| *sum += u128::from(digit));
                }
                sum
            });
            let sum = sums.reduce_with(merged).unwrap_or_default();
            used = sum.iter().rposition(|&digit| digit > 0).map_or(1, |last| last + 1);
            total = merged(std::mem::take(&mut total), sum);
            (stride, growth) = (width, if carries { 1 } else { growth });
            std::mem::swap(&mut old, &mut new);
            Ok(words)
        })?;
        Ok(total.iter().rev().fold(BigUint::ZERO, |high, &digit| (high << bits) + digit))
    }
}

#[inline]
fn set_to_sum<'a>(number: &mut [u64], mut terms: impl Iterator<Item = (&'a [u64], u64)>) {
    match (terms.next(), terms.next()) {
        (Some((first, 1)), Some((second, 1))) => {
            let sums = first.iter().zip(second).map(|(first, second)| first + second);
            number.iter_mut().zip(sums).for_each(|(digit, sum)| *digit = sum);
        }
        (Some((only, 1)), None) => number.copy_from_slice(only),
        (first, second) => {
            number.fill(0);
            first.into_iter().chain(second).for_each(|(term, ways)| add_scaled(number, term, ways));
        }
    }
    terms.for_each(|(term, ways)| add_scaled(number, term, ways));
}

#[inline]
fn add_scaled(number: &mut [u64], term: &[u64], ways: u64) {
    let pairs = number.iter_mut().zip(term);
    match ways {
        1 => pairs.for_each(|(digit, term)| *digit += term),
        _ => pairs.for_each(|(digit, term)| *digit += term * ways),
    }
}

/// Brings a number of `used` digits to digits of `bits` bits.
#[inline]
fn carry(number: &mut [u64], used: usize, bits: u32) {
    number[used..].fill(0);
    let mut rest = 0;
    for digit in number {
        rest += *digit;
        (*digit, rest) = (rest & ((1 << bits) - 1), rest >> bits);
    }
}

/// The sum, digit by digit.
fn merged(mut sum: Vec<u128>, term: Vec<u128>) -> Vec<u128> {
    sum.resize(sum.len().max(term.len()), 0);
    sum.iter_mut().zip(term).for_each(|(digit, term)| *digit += term);
    sum
}
