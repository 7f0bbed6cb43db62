//! Exact counts on any graph: the methods race on each component.
//!
//! The race goes in rounds of growing work, in which each method resumes where it stopped. Who wins
//! depends on work alone, so it is the same on any number of threads.

use std::collections::BTreeSet;

use hashbrown::HashMap;

use super::Obstacle;
use super::automorphisms::Symmetries;
use super::budget::{Budget, Halt};
use super::condensed::{Condensed, Part, Totals};
use super::feedback;
use super::frontier::{Frontier, MAX_K, Planner};
use super::memo::Memo;
use super::weight::Weight;
use crate::graph::{Graph, Node};
use crate::limits::Stop;

/// The work that the memo has to itself, which is enough for most components.
const HEAD_START: u64 = 2_000_000;

/// Up to this hardness, minutes of work may be enough for the frontier method.
const NEAR: f64 = 13.0;

/// A way to count exactly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Method {
    Condensation,
    Feedback,
    Memo,
    Frontier,
}

impl Method {
    pub fn name(self) -> &'static str {
        match self {
            Self::Condensation => "condensation",
            Self::Feedback => "feedback vertex",
            Self::Memo => "memoisation",
            Self::Frontier => "frontier",
        }
    }
}

/// Crosses the components of one graph, for one k.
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
        let giant = condensed.parts(k).max_by_key(Part::len).filter(|part| part.len() > 1 << 16);
        if let Some(part) = giant
            && !frontier_suits(&part, budget)
            && feedback::has_disjoint_cycles(&part)
        {
            self.obstacle = Some(obstacle(&part, false));
            return Err(Halt::Effort);
        }
        condensed.flow(k, &self.one.clone(), budget, |part, inflow, budget| {
            let (winner, ends) = self.cross(part, &inflow, budget)?;
            self.winners.insert(winner);
            self.obstacle = None;
            Ok(ends)
        })
    }

    /// The names of the methods that won.
    pub fn methods(&self) -> String {
        let names: Vec<_> = self.winners.iter().map(|method| method.name()).collect();
        if names.is_empty() { Method::Condensation.name().to_owned() } else { names.join(" and ") }
    }

    /// Crosses a component by the memo alone.
    pub fn recall(
        &mut self,
        part: &Part<'_>,
        inflow: &[W],
        budget: &mut Budget<'_>,
    ) -> Result<Vec<W>, Halt> {
        budget.spend(150 + 15 * part.arc_count())?;
        let entry = self.memos.entry(part.shape());
        entry.or_insert_with_key(|shape| Memo::new(shape, part.k, &self.one)).cross(inflow, budget)
    }

    fn cross(
        &mut self,
        part: &Part<'_>,
        inflow: &[W],
        budget: &mut Budget<'_>,
    ) -> Result<(Method, Vec<W>), Halt> {
        let small = Memo::<W>::suits(part.len(), part.k);
        let bits = part.len() as f64 * (f64::from(part.k) + 1.0).log2();
        // With no work left to measure the width, the size is all there is to go by.
        let untried = budget.left() < HEAD_START && bits <= 256.0;
        let has_method = small || part.k <= MAX_K;
        self.obstacle = Some(obstacle(part, has_method && (bits <= 48.0 || untried)));
        if (!small || part.k > 3)
            && let Some(ends) = feedback::cross(part, inflow, &self.one, budget)?
        {
            return Ok((Method::Feedback, ends));
        }
        if small {
            match budget.lend(HEAD_START, |budget| self.recall(part, inflow, budget)) {
                Err(Halt::Effort) => {}
                result => return result.map(|ends| (Method::Memo, ends)),
            }
        } else if !frontier_suits(part, budget) {
            return Err(Halt::Effort);
        }
        budget.spend(Planner::setup_cost(part.arc_count()))?;
        let shape = part.shape();
        let mut memo = self.memos.remove(&shape);
        let mut sweep = Sweep::new(&shape, part, inflow, &self.one);
        let result = rounds(&mut memo, &mut sweep, budget);
        if let Some(obstacle) = &mut self.obstacle {
            obstacle.more_effort_may_help |= sweep.hardness() <= NEAR;
        }
        self.memos.extend(
            memo.filter(|_| matches!(result, Ok((Method::Memo, _)))).map(|memo| (shape, memo)),
        );
        result
    }
}

fn obstacle(part: &Part<'_>, more_effort_may_help: bool) -> Obstacle {
    let (markings, first_marking) = (part.len() as u64, part.members[0].into());
    Obstacle { markings, first_marking, more_effort_may_help }
}

/// Whether the budget would allow even a few states for each arc.
fn frontier_suits(part: &Part<'_>, budget: &Budget<'_>) -> bool {
    part.k <= MAX_K && 2000 * part.arc_count() <= budget.left()
}

fn rounds<W: Weight>(
    memo: &mut Option<Memo<W>>,
    sweep: &mut Sweep<'_, W>,
    budget: &mut Budget<'_>,
) -> Result<(Method, Vec<W>), Halt> {
    let (mut share, mut symmetric, mut failure) = (HEAD_START, false, Halt::Effort);
    while memo.is_some() || sweep.alive {
        share = share.saturating_mul(2);
        if let Some(memo) = memo
            && !symmetric
            && share >= Symmetries::COST
            && budget.spend(Symmetries::COST).is_ok()
        {
            memo.use_symmetries();
            symmetric = true;
        }
        let (total, runners) = (budget.left(), u64::from(memo.is_some()) + u64::from(sweep.alive));
        let last = share.saturating_mul(2) >= total / runners;
        let work = if last { total / runners } else { share };
        let mut first = budget.split(if memo.is_some() { work } else { 0 });
        let (mut second, inflow) = (budget.split(work), sweep.inflow);
        let (recalled, swept) = rayon::join(
            || memo.as_mut().map_or(Err(Halt::Effort), |memo| memo.cross(inflow, &mut first)),
            || sweep.resume(total, &mut second),
        );
        budget.merge(first);
        budget.merge(second);
        // A method that runs out of memory leaves it to the other. The memo has the first turn to
        // yield, since it never frees any.
        match (recalled, swept) {
            (Ok(ends), _) => return Ok((Method::Memo, ends)),
            (_, Ok(ends)) => return Ok((Method::Frontier, ends)),
            (Err(halt @ Halt::Limit(Stop::Memory)), _)
            | (_, Err(halt @ Halt::Limit(Stop::Memory))) => {
                sweep.alive &= memo.take().is_some();
                failure = halt;
            }
            (Err(Halt::Limit(stop)), _) | (_, Err(Halt::Limit(stop))) => return Err(stop.into()),
            _ if last => break,
            _ => {}
        }
    }
    Err(failure)
}

/// The frontier method as a runner: it looks for a better order in each round.
struct Sweep<'a, W> {
    planner: Planner,
    run: Option<Frontier<W>>,
    classes: Vec<Node>,
    inflow: &'a [W],
    one: &'a W,
    k: u32,
    /// The least width of any order found, and how many searches were made.
    width: usize,
    searches: u32,
    alive: bool,
}

impl<'a, W: Weight> Sweep<'a, W> {
    fn new(shape: &Graph, part: &Part<'_>, inflow: &'a [W], one: &'a W) -> Self {
        let entries = shape.nodes().filter(|&node| !inflow[node as usize].is_zero());
        let (planner, classes, k) = (Planner::new(shape, entries), part.classes(), part.k);
        let (width, alive) = (usize::MAX, k <= MAX_K);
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
