//! Upper bounds from the degrees of the nodes.
//!
//! Give each node k copies. A path through the copies, closed by an arc from its end to its start,
//! and with the unused copies of each node permuted among themselves, is a permutation. Each path
//! of the graph gives k! of these for every node, and Bregman's theorem bounds their number by the
//! product of (r!)^(1/r) over the copies, where r is the number of copies that a copy can go to.

use std::f64::consts::{LN_10, TAU};

use rayon::prelude::*;

use crate::count::condensed::Scc;
use crate::count::weight::{Interval, Weight, WideFloat};

fn log_factorial(n: f64) -> f64 {
    if n < 64.0 {
        return (2..=n as u32).map(f64::from).product::<f64>().log10();
    }
    // Stirling's series, whose next term is below 1e-12 here.
    (n * n.ln() - n + (TAU * n).ln() / 2.0 + 1.0 / (12.0 * n) - 1.0 / (360.0 * n.powi(3))) / LN_10
}

/// `log10((r!)^(1/r))`: Bregman's factor for a row with `r` entries.
fn row(entries: f64) -> f64 {
    if entries < 2.0 { 0.0 } else { log_factorial(entries) / entries }
}

/// The k copies of one node, each a row of the matrix. All factors are given as decimal logarithms.
#[derive(Clone, Copy)]
pub(super) struct NodeCopies {
    pub k: u32,
    /// The number of successors, with the node itself if it is `looped`.
    pub degree: u64,
    pub looped: bool,
}

impl NodeCopies {
    /// The node's factor by Bregman's theorem. A self-loop spreads up to k visits over the m times
    /// that a path comes to the node, in one of k choose m ways.
    pub fn permanent(self) -> f64 {
        let k = f64::from(self.k);
        let half = (k / 2.0).floor();
        let stays = log_factorial(k) - log_factorial(half) - log_factorial(k - half);
        let targets = k * (self.degree - u64::from(self.looped)) as f64;
        node_factor(targets, 0, self.k, false) + if self.looped { stays } else { 0.0 }
    }

    /// `degree^k`: a path is determined by the successor that it takes at each visit. This beats
    /// Bregman's factor where most nodes have one successor.
    pub fn choices(self) -> f64 {
        f64::from(self.k) * (self.degree.max(1) as f64).log10()
    }
}

/// The factor of a node at which `ends` fragments must go on and `free` copies are unused, where
/// each of these can go to `targets` copies over an arc.
pub(in crate::count) fn node_factor(targets: f64, ends: u32, free: u32, looped: bool) -> f64 {
    let free = f64::from(free);
    // With a self-loop, an unused copy that moved would look like a used one.
    let unused = match looped {
        true => free * row(targets + 1.0),
        false => free * row(targets + free) - log_factorial(free),
    };
    f64::from(ends) * row(targets) + unused
}

/// The factor of a source with an arc to each copy of each entry. Its row of weights is a sum of
/// rows of zeros and ones, one for each weight and those above it.
pub(in crate::count) fn source_factor(inflow: &[Interval], k: u32) -> WideFloat {
    let mut weights: Vec<_> =
        inflow.iter().map(|each| each.upper).filter(|w| !w.is_zero()).collect();
    weights.sort_by(|a, b| b.log10().total_cmp(&a.log10()));
    let mut sum = WideFloat::ZERO;
    let mut below = 0.0;
    for (weight, count) in weights.iter().zip(1..) {
        let factor = 10f64.powf(row(f64::from(k) * f64::from(count)));
        sum.add_product(weight, &WideFloat::of(factor - below));
        below = factor;
    }
    sum
}

/// Bounds on the paths that end at each member of a component, in one pass.
pub(super) fn by_degrees(scc: &Scc<'_>, inflow: &[Interval]) -> Vec<Interval> {
    // Members with the same degree and self-loop have the same factor: `kind = 2 · degree + looped`.
    let kind = |member| {
        let mut degree = 0;
        let mut looped = 0;
        scc.each_inside(member, |next| {
            degree += 1;
            looped |= u32::from(next == member);
        });
        2 * degree + looped
    };
    let kinds: Vec<u32> = (0..scc.len()).into_par_iter().with_min_len(1 << 12).map(kind).collect();
    let mut counts = vec![0.0; kinds.iter().max().map_or(0, |&most| most as usize + 1)];
    kinds.iter().for_each(|&kind| counts[kind as usize] += 1.0);
    let rows =
        |kind: usize| NodeCopies { k: scc.k, degree: kind as u64 / 2, looped: kind % 2 == 1 };
    let product = |factor: fn(NodeCopies) -> f64| {
        let present = counts.iter().enumerate().filter(|(_, count)| **count > 0.0);
        present.map(|(kind, count)| count * factor(rows(kind))).sum::<f64>()
    };
    let permanent = product(NodeCopies::permanent);
    let choices = product(NodeCopies::choices);
    let mut entering = Interval::default();
    inflow.iter().for_each(|each| entering.add(each));
    // The last visit goes nowhere, which saves its row, and any copy may be the last.
    let k = f64::from(scc.k);
    let source = source_factor(inflow, scc.k);
    let bound = |kind: usize| {
        let NodeCopies { degree, looped, .. } = rows(kind);
        let last = row(k * (degree + 1 - u64::from(looped)) as f64);
        let by_choices = choices + k.log10() - (degree.max(1) as f64).log10();
        let upper = source.times(&WideFloat::from_log10(permanent + k.log10() - last));
        let upper = upper.min(entering.upper.times(&WideFloat::from_log10(by_choices)));
        Interval { lower: entering.lower, upper }
    };
    let present = |kind| if counts[kind] > 0.0 { bound(kind) } else { Interval::default() };
    let bounds: Vec<_> = (0..counts.len()).map(present).collect();
    kinds.into_iter().map(|kind| bounds[kind as usize]).collect()
}
