//! Upper bounds, component by component.
//!
//! Give each node k copies. A path through the copies, closed by an arc from its end to its start,
//! and with the unused copies of each node permuted among themselves, is a permutation. Each path
//! of the graph gives k! of these for every node, and Bregman's theorem bounds their number by the
//! product of (r!)^(1/r) over the copies, where r is the number of places that a copy can go to.

use std::f64::consts::{LN_10, TAU};

use rayon::prelude::*;

use crate::count::budget::{Budget, Halt, affordable};
use crate::count::condensed::{Condensed, Part, Totals};
use crate::count::frontier::{Frontier, Planner};
use crate::count::memo::Memo;
use crate::count::race::Race;
use crate::count::weight::{Interval, Weight, Wide};
use crate::limits::Stop;

fn log_factorial(n: f64) -> f64 {
    if n < 64.0 {
        return (2..=n as u32).map(f64::from).product::<f64>().log10();
    }
    // Stirling's series, whose next term is below 1e-12 here.
    (n * n.ln() - n + (TAU * n).ln() / 2.0 + 1.0 / (12.0 * n) - 1.0 / (360.0 * n.powi(3))) / LN_10
}

/// The logarithm of Bregman's factor for a row with this many entries.
fn row(entries: f64) -> f64 {
    if entries < 2.0 { 0.0 } else { log_factorial(entries) / entries }
}

/// The rows of the copies of one node. All factors are given as decimal logarithms.
#[derive(Clone, Copy)]
pub(in crate::count) struct Rows {
    pub k: u32,
    /// The number of successors, with the node itself if it is `looped`.
    pub degree: u64,
    pub looped: bool,
}

impl Rows {
    /// The node's factor by Bregman's theorem. A self-loop spreads up to k visits over the m times
    /// that a path comes to the node, in one of k choose m ways.
    pub fn permanent(self) -> f64 {
        let k = f64::from(self.k);
        let half = (k / 2.0).floor();
        let stays = log_factorial(k) - log_factorial(half) - log_factorial(k - half);
        let others = Self { degree: self.degree - u64::from(self.looped), looped: false, ..self };
        others.partial(0, self.k) + if self.looped { stays } else { 0.0 }
    }

    /// The node's factor if a path is told by the successor that it takes at each visit. This is
    /// the smaller one where most nodes leave no choice.
    pub fn choices(self) -> f64 {
        f64::from(self.k) * (self.degree.max(1) as f64).log10()
    }

    /// The factor of a node at which `ends` fragments must go on, and `free` copies are unused.
    pub fn partial(self, ends: u32, free: u32) -> f64 {
        let (places, free) = (f64::from(self.k) * self.degree as f64, f64::from(free));
        // With a self-loop, an unused copy that moved would look like a used one.
        let unused = match self.looped {
            true => free * row(places + 1.0),
            false => free * row(places + free) - log_factorial(free),
        };
        f64::from(ends) * row(places) + unused
    }
}

/// Bounds on the paths that end at each member of a component, in one pass.
fn by_degrees(part: &Part<'_>, inflow: &[Interval]) -> Vec<Interval> {
    let kind = |member| {
        let (mut degree, mut looped) = (0, 0);
        part.each_inside(member, |next| {
            degree += 1;
            looped |= u32::from(next == member);
        });
        2 * degree + looped
    };
    let kinds: Vec<u32> = (0..part.len()).into_par_iter().with_min_len(1 << 12).map(kind).collect();
    let mut counts = vec![0.0; kinds.iter().max().map_or(0, |&most| most as usize + 1)];
    kinds.iter().for_each(|&kind| counts[kind as usize] += 1.0);
    let rows = |kind: usize| Rows { k: part.k, degree: kind as u64 / 2, looped: kind % 2 == 1 };
    let product = |factor: fn(Rows) -> f64| {
        let present = counts.iter().enumerate().filter(|(_, count)| **count > 0.0);
        present.map(|(kind, count)| count * factor(rows(kind))).sum::<f64>()
    };
    let (permanent, choices) = (product(Rows::permanent), product(Rows::choices));
    let mut entering = Interval::default();
    inflow.iter().for_each(|each| entering.add(each));
    // The last visit goes nowhere, which saves its row, and any copy may be the first or the last.
    let k = f64::from(part.k);
    let bound = |kind: usize| {
        let Rows { degree, looped, .. } = rows(kind);
        let last = row(k * (degree + 1 - u64::from(looped)) as f64);
        let by_choices = choices + k.log10() - (degree.max(1) as f64).log10();
        let paths = Wide::from_log10((permanent + 2.0 * k.log10() - last).min(by_choices));
        Interval { lower: entering.lower, upper: entering.upper.times(&paths) }
    };
    let present = |kind| if counts[kind] > 0.0 { bound(kind) } else { Interval::default() };
    let bounds: Vec<_> = (0..counts.len()).map(present).collect();
    kinds.into_iter().map(|kind| bounds[kind as usize]).collect()
}

/// The beam is tried on a component only if each arc can have this much work.
const BEAM_WORK_PER_ARC: u64 = 100_000;
const BEAM_MAX_K: u32 = 8;

fn by_beam(
    part: &Part<'_>,
    inflow: &[Interval],
    budget: &mut Budget<'_>,
) -> Result<Option<Vec<Interval>>, Halt> {
    budget.spend(Planner::setup_cost(part.arc_count()))?;
    let (shape, classes) = (part.shape(), part.classes());
    let entries = shape.nodes().filter(|&node| !inflow[node as usize].is_zero());
    let search = (budget.left() / 8).min(200_000 * part.arc_count());
    let order = budget.lend(search, |budget| Planner::new(&shape, entries, 0).search(budget))?;
    let Some(run) = Frontier::new(order, &classes, inflow, part.k, &Interval::ONE) else {
        return Ok(None);
    };
    let mut ends = vec![Interval::default(); part.len()];
    for (&class, each) in classes.iter().zip(by_degrees(part, inflow)) {
        ends[class as usize].add(&each);
    }
    ends.iter_mut().zip(run.run_beam(&classes, budget)?).for_each(|(ends, beam)| ends.meet(beam));
    Ok(Some(ends))
}

/// Bounds on the paths of a graph, and whether the beam had a part in them.
///
/// Each component has a share of the budget, by its arcs. Within that it is crossed exactly, or
/// else by the beam, or else by its degrees.
pub(super) fn by_components(
    condensed: &Condensed<'_>,
    k: u32,
    budget: &mut Budget<'_>,
) -> Result<(Totals<Interval>, bool), Stop> {
    let mut arcs_ahead: u64 = condensed.parts(k).map(|part| part.arc_count()).sum();
    let (mut race, mut beamed) = (Race::new(&Interval::ONE), false);
    let totals = condensed.flow(k, &Interval::ONE, budget, |part, inflow, budget| {
        let arcs = part.arc_count();
        let share = budget.left() / arcs_ahead * arcs;
        arcs_ahead -= arcs;
        if Memo::<Interval>::suits(part.len(), k) {
            // The memo of a shape serves its copies too, so it may take more than its share.
            let work = (budget.left() / 16).min(20_000_000);
            let recalled = budget.lend(work, |budget| race.recall(part, &inflow, budget));
            if let Some(ends) = affordable(recalled)? {
                return Ok(ends);
            }
        }
        if k <= BEAM_MAX_K && share / arcs >= BEAM_WORK_PER_ARC {
            let ends = budget.lend(share, |budget| by_beam(part, &inflow, budget));
            if let Some(ends) = affordable(ends)?.flatten() {
                beamed = true;
                return Ok(ends);
            }
        }
        Ok(by_degrees(part, &inflow))
    });
    let totals = affordable(totals)?.expect("the degrees cross a component at no cost");
    Ok((totals, beamed))
}
