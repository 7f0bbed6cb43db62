//! Exact counts on any graph: the methods race on each component.
//!
//! The race goes in rounds of growing work, in which each method resumes where it stopped. Who wins
//! depends on work alone, so it is the same on any number of threads.

use std::collections::BTreeSet;

use hashbrown::HashMap;

use super::Obstacle;
use super::automorphisms::Symmetries;
use super::condensed::{Condensed, Scc, Totals};
use super::feedback;
use super::flow::Crossing;
use super::frontier::{Frontier, MAX_K, Planner};
use super::memo::Memo;
use super::method::Method;
use super::weight::Weight;
use crate::budget::{Budget, Halt};
use crate::graph::{Graph, Node};
use crate::limits::Stop;

/// The work that memoisation gets before the race starts. It is enough for most components.
const HEAD_START: u64 = 2_000_000;

/// Up to this [`FrontierRunner::hardness`], minutes of work may be enough for the frontier method.
const HARDNESS_IN_REACH: f64 = 13.0;

/// Crosses the components of one graph, for one k. To *cross* a component is to find the paths that
/// end at each of its members from those that enter at each.
pub(super) struct Race<W> {
    one: W,
    /// Components of the same shape, which concurrency makes by the thousand, share a memo.
    memos: HashMap<Graph, Memo<W>>,
    winners: BTreeSet<Method>,
    /// The component that was being crossed when the budget ran out.
    pub obstacle: Option<Obstacle>,
}

impl<W: Weight> Race<W> {
    pub fn new(one: &W) -> Self {
        Self { one: one.clone(), memos: HashMap::new(), winners: BTreeSet::new(), obstacle: None }
    }

    pub fn count(
        &mut self,
        condensed: &Condensed<'_>,
        k: u32,
        budget: &mut Budget<'_>,
    ) -> Result<Totals<W>, Halt> {
        // A component that cannot be crossed would waste all the work before it.
        let giant = condensed.sccs(k).max_by_key(Scc::len).filter(|scc| scc.len() > 1 << 16);
        if let Some(scc) = giant
            && !frontier_suits(&scc, budget)
            && feedback::has_disjoint_cycles(&scc)
        {
            self.obstacle = Some(obstacle(&scc, false));
            return Err(Halt::Effort);
        }
        condensed.flow(k, &self.one.clone(), budget, self)
    }

    /// The methods that won some component. Condensation alone serves where none has a cycle.
    pub fn winners(&self) -> Vec<Method> {
        match self.winners.is_empty() {
            true => vec![Method::Condensation],
            false => self.winners.iter().copied().collect(),
        }
    }

    /// Crosses a component by the memo alone.
    pub fn cross_by_memo(
        &mut self,
        scc: &Scc<'_>,
        inflow: &[W],
        budget: &mut Budget<'_>,
    ) -> Result<Vec<W>, Halt> {
        budget.spend(shape_cost(scc))?;
        let entry = self.memos.entry(scc.shape());
        entry.or_insert_with_key(|shape| Memo::new(shape, scc.k, &self.one)).cross(inflow, budget)
    }

    /// Returns the method that finished first, and the paths that end at each member.
    fn first_to_cross(
        &mut self,
        scc: &Scc<'_>,
        inflow: &[W],
        budget: &mut Budget<'_>,
    ) -> Result<(Method, Vec<W>), Halt> {
        let small = Memo::<W>::suits(scc.len(), scc.k);
        // There are up to 2^bits states of the visits that remain.
        let bits = scc.len() as f64 * (f64::from(scc.k) + 1.0).log2();
        // With no work left to measure the width, the size is all there is to go by.
        let untried = budget.left() < HEAD_START && bits <= 256.0;
        let has_method = small || scc.k <= MAX_K;
        self.obstacle = Some(obstacle(scc, has_method && (bits <= 48.0 || untried)));
        if (!small || scc.k > 3)
            && let Some(ends) = feedback::cross(scc, inflow, &self.one, budget)?
        {
            return Ok((Method::FeedbackVertex, ends));
        }
        if small {
            match budget.lend(HEAD_START, |budget| self.cross_by_memo(scc, inflow, budget)) {
                Err(Halt::Effort) => {}
                result => return result.map(|ends| (Method::Memoisation, ends)),
            }
        } else if !frontier_suits(scc, budget) {
            return Err(Halt::Effort);
        }
        budget.spend(Planner::setup_cost(scc.arc_count()))?;
        let shape = scc.shape();
        let mut memo = self.memos.remove(&shape);
        let mut frontier = FrontierRunner::new(&shape, scc, inflow, &self.one);
        let result = rounds(&mut memo, &mut frontier, budget);
        if let Some(obstacle) = &mut self.obstacle {
            obstacle.more_effort_may_help |= frontier.hardness() <= HARDNESS_IN_REACH;
        }
        self.memos.extend(
            memo.filter(|_| matches!(result, Ok((Method::Memoisation, _))))
                .map(|memo| (shape, memo)),
        );
        result
    }
}

impl<W: Weight> Crossing<W> for Race<W> {
    fn cross(
        &mut self,
        scc: &Scc<'_>,
        inflow: &[W],
        budget: &mut Budget<'_>,
    ) -> Result<Vec<W>, Halt> {
        let (winner, ends) = self.first_to_cross(scc, inflow, budget)?;
        self.winners.insert(winner);
        self.obstacle = None;
        Ok(ends)
    }

    fn recall(&self, scc: &Scc<'_>, inflow: &[W], _: &Budget<'_>) -> Option<(Vec<W>, u64)> {
        let memo = Memo::<W>::suits(scc.len(), scc.k).then(|| self.memos.get(&scc.shape()))??;
        memo.recall(inflow).map(|(ends, work)| (ends, work + shape_cost(scc)))
    }
}

/// The work of finding the memo of a component.
pub(super) fn shape_cost(scc: &Scc<'_>) -> u64 {
    150 + 15 * scc.arc_count()
}

fn obstacle(scc: &Scc<'_>, more_effort_may_help: bool) -> Obstacle {
    let markings = scc.len() as u64;
    let first_marking = scc.members[0].into();
    Obstacle { markings, first_marking, more_effort_may_help }
}

/// Whether the budget would allow even a few states for each arc.
fn frontier_suits(scc: &Scc<'_>, budget: &Budget<'_>) -> bool {
    scc.k <= MAX_K && 2000 * scc.arc_count() <= budget.left()
}

/// Runs both methods side by side, with twice the work in each round, until one finishes.
fn rounds<W: Weight>(
    memo: &mut Option<Memo<W>>,
    frontier: &mut FrontierRunner<'_, W>,
    budget: &mut Budget<'_>,
) -> Result<(Method, Vec<W>), Halt> {
    let mut share = HEAD_START;
    let mut symmetric = false;
    let mut failure = Halt::Effort;
    while memo.is_some() || frontier.alive {
        share = share.saturating_mul(2);
        if let Some(memo) = memo
            && !symmetric
            && share >= Symmetries::COST
            && budget.spend(Symmetries::COST).is_ok()
        {
            memo.use_symmetries();
            symmetric = true;
        }
        let total = budget.left();
        let runners = u64::from(memo.is_some()) + u64::from(frontier.alive);
        let last = share.saturating_mul(2) >= total / runners;
        let work = if last { total / runners } else { share };
        let mut first = budget.split(if memo.is_some() { work } else { 0 });
        let mut second = budget.split(work);
        let inflow = frontier.inflow;
        let (by_memo, by_frontier) = rayon::join(
            || memo.as_mut().map_or(Err(Halt::Effort), |memo| memo.cross(inflow, &mut first)),
            || frontier.resume(total, &mut second),
        );
        budget.merge(first);
        budget.merge(second);
        // A method that runs out of memory drops out, and the other goes on. Whichever of them ran
        // out, the memo is dropped first, since its table only grows.
        match (by_memo, by_frontier) {
            (Ok(ends), _) => return Ok((Method::Memoisation, ends)),
            (_, Ok(ends)) => return Ok((Method::Frontier, ends)),
            (Err(halt @ Halt::Limit(Stop::Memory)), _)
            | (_, Err(halt @ Halt::Limit(Stop::Memory))) => {
                frontier.alive &= memo.take().is_some();
                failure = halt;
            }
            (Err(Halt::Limit(stop)), _) | (_, Err(Halt::Limit(stop))) => return Err(stop.into()),
            _ if last => break,
            _ => {}
        }
    }
    Err(failure)
}

/// The frontier method in the race. In each round it looks for a better order of the arcs, and
/// starts again if that saves enough.
struct FrontierRunner<'a, W> {
    planner: Planner,
    run: Option<Frontier<W>>,
    classes: Vec<Node>,
    inflow: &'a [W],
    one: &'a W,
    k: u32,
    /// The least width of any order found.
    width: usize,
    /// How often an order has been searched for.
    searches: u32,
    /// False once it has dropped out of the race.
    alive: bool,
}

impl<'a, W: Weight> FrontierRunner<'a, W> {
    fn new(shape: &Graph, scc: &Scc<'_>, inflow: &'a [W], one: &'a W) -> Self {
        let entries = shape.nodes().filter(|&node| !inflow[node as usize].is_zero());
        let planner = Planner::new(shape, entries);
        let classes = scc.classes();
        let k = scc.k;
        let width = usize::MAX;
        let alive = k <= MAX_K;
        Self { planner, run: None, classes, inflow, one, k, width, searches: 0, alive }
    }

    /// The width, weighed by k so that about 10 is the reach of a second's work.
    fn hardness(&self) -> f64 {
        self.width as f64 * (f64::from(self.k) + 1.0).log2().powf(1.5)
    }

    /// `total` is all the work that the race has left.
    fn resume(&mut self, total: u64, budget: &mut Budget<'_>) -> Result<Vec<W>, Halt> {
        if !self.alive {
            return Err(Halt::Effort);
        }
        // Beyond some seconds of search, orders get no better.
        let search = (budget.left() / 4).min(4_000_000_000);
        let order = budget.lend(search, |budget| self.planner.search(budget))?;
        (self.width, self.searches) = (self.width.min(order.width), self.searches + 1);
        if self.run.as_ref().is_none_or(|run| order.cost() < 0.7 * run.cost_ahead()) {
            self.run = Frontier::new(order, &self.classes, self.inflow, self.k, self.one);
        }
        let hopeless = self.width > 32 || (self.width > 3 && self.hardness() > 40.0);
        self.alive = self.searches < 4 || !(hopeless || self.run.is_none());
        match &mut self.run {
            Some(run) if run.least_work_ahead() <= total => run.run(budget),
            _ => Err(Halt::Effort),
        }
    }
}
