//! Bounds component by component, each crossed by the best method that its budget allows.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use super::permanent::by_degrees;
use super::returns::by_returns;
use crate::budget::{Budget, Halt, affordable};
use crate::count::condensed::{Condensed, Scc, Totals};
use crate::count::flow::Crossing;
use crate::count::frontier::{Aim, Frontier, Planner};
use crate::count::memo::Memo;
use crate::count::method::Method;
use crate::count::race::{Race, shape_cost};
use crate::count::weight::{Interval, Weight};
use crate::limits::{Limits, Stop};

/// The beam is tried on a component only if each arc and visit can have this much work.
const BEAM_WORK_PER_ARC: u64 = 100_000;
const BEAM_MAX_K: u32 = 4;

/// Narrows `ends` by the frontier beam, and sums those of each [class](Scc::classes) at its first
/// member. False if the frontier is too wide to run.
fn by_beam(
    scc: &Scc<'_>,
    inflow: &[Interval],
    ends: &mut [Interval],
    budget: &mut Budget<'_>,
) -> Result<bool, Halt> {
    budget.spend(Planner::setup_cost(scc.arc_count()))?;
    let shape = scc.shape();
    let classes = scc.classes();
    let entries = shape.nodes().filter(|&node| !inflow[node as usize].is_zero());
    let search = (budget.left() / 8).min(1_000_000 * scc.arc_count());
    let order = budget.lend(search, |budget| Planner::new(&shape, entries).search(budget))?;
    for (member, &class) in classes.iter().enumerate() {
        let here = std::mem::take(&mut ends[member]);
        ends[class as usize].add(&here);
    }
    for (aim, divisor) in [(Aim::Upper, 4), (Aim::Lower, 1)] {
        let run = Frontier::new(order.clone(), &classes, inflow, scc.k, &Interval::ONE);
        let Some(run) = run else { return Ok(false) };
        let found =
            budget.lend(budget.left() / divisor, |budget| run.run_beam(&classes, aim, budget));
        for (ends, found) in ends.iter_mut().zip(affordable(found)?.unwrap_or_default()) {
            ends.meet(if aim == Aim::Lower {
                Interval { upper: ends.upper, ..found }
            } else {
                found
            });
        }
    }
    Ok(true)
}

/// Bounds on the paths of a graph, and the method that crossed its largest component.
pub(super) fn by_components(
    condensed: &Condensed<'_>,
    k: u32,
    budget: &mut Budget<'_>,
) -> Result<(Totals<Interval>, Method), Stop> {
    let mut best = BestMethod {
        race: Race::new(&Interval::ONE),
        arcs_ahead: AtomicU64::new(condensed.sccs(k).map(|scc| scc.arc_count()).sum()),
        largest: Mutex::new((0, Method::Condensation)),
    };
    let totals = condensed.flow(k, &Interval::ONE, budget, &mut best);
    let totals = affordable(totals)?.expect("the degrees cross a component at no cost");
    Ok((totals, best.largest.into_inner().unwrap_or_else(PoisonError::into_inner).1))
}

struct BestMethod {
    race: Race<Interval>,
    /// The arcs of the components that are still to be crossed.
    arcs_ahead: AtomicU64,
    /// The size of the largest component that was not crossed exactly, and its method.
    largest: Mutex<(usize, Method)>,
}

/// The memo of a shape serves its copies too, so it may take more than its share.
fn work_for_memo(budget: &Budget<'_>) -> u64 {
    (budget.left() / 16).min(20_000_000)
}

/// The bounds that take no budget, and their method.
fn at_no_cost(
    scc: &Scc<'_>,
    inflow: &[Interval],
    limits: &Limits,
) -> Result<(Vec<Interval>, Method), Stop> {
    let mut ends = by_degrees(scc, inflow);
    let has_few_returns = by_returns(scc, inflow, &mut ends, limits)?;
    Ok((ends, if has_few_returns { Method::FewReturns } else { Method::Permanent }))
}

impl BestMethod {
    /// Counts a component's arcs as passed, and gives those that were ahead.
    fn pass(&self, scc: &Scc<'_>) -> u64 {
        let arcs = scc.arc_count();
        self.arcs_ahead.update(Relaxed, Relaxed, |ahead| ahead.saturating_sub(arcs)).max(arcs)
    }

    fn note(&self, scc: &Scc<'_>, method: Method) {
        let mut largest = self.largest.lock().unwrap_or_else(PoisonError::into_inner);
        *largest = (*largest).max((scc.len(), method));
    }
}

impl Crossing<Interval> for BestMethod {
    fn cross(
        &mut self,
        scc: &Scc<'_>,
        inflow: &[Interval],
        budget: &mut Budget<'_>,
    ) -> Result<Vec<Interval>, Halt> {
        let (work_per_arc, k) = (budget.left() / self.pass(scc), scc.k);
        if Memo::<Interval>::suits(scc.len(), k) {
            let by_memo = |budget: &mut Budget<'_>| self.race.cross_by_memo(scc, inflow, budget);
            if let Some(ends) = affordable(budget.lend(work_for_memo(budget), by_memo))? {
                return Ok(ends);
            }
        }
        let scc = &scc.gathered();
        let (mut ends, mut method) = at_no_cost(scc, inflow, budget.limits)?;
        if k <= BEAM_MAX_K && work_per_arc >= BEAM_WORK_PER_ARC * u64::from(k) {
            let beam = |budget: &mut Budget<'_>| by_beam(scc, inflow, &mut ends, budget);
            if affordable(budget.lend(work_per_arc * scc.arc_count(), beam))? == Some(true) {
                method = Method::FrontierBeam;
            }
        }
        self.note(scc, method);
        Ok(ends)
    }

    fn recall(
        &self,
        scc: &Scc<'_>,
        inflow: &[Interval],
        budget: &Budget<'_>,
    ) -> Option<(Vec<Interval>, u64)> {
        // With too little left to find the memo, there is too little for the beam as well.
        let recalled = if work_for_memo(budget) >= shape_cost(scc) {
            self.race.recall(scc, inflow, budget)?
        } else {
            let (ends, method) = at_no_cost(&scc.gathered(), inflow, budget.limits).ok()?;
            self.note(scc, method);
            (ends, 0)
        };
        self.pass(scc);
        Some(recalled)
    }
}
