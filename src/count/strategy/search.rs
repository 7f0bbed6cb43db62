//! The search for exact counts where no closed form applies.
//!
//! Without a bound on the length it is one [`Race`] across the components. With one, the
//! [`Horizon`] method gets an eighth of the work first, the race half of what is left, and the
//! horizon the rest.

use super::{Condensations, Counting, MaxLength, Share};
use crate::budget::{Budget, affordable};
use crate::count::bounds::log_sum;
use crate::count::condensed::Condensed;
use crate::count::findings::Visits;
use crate::count::horizon::Horizon;
use crate::count::log10;
use crate::count::method::Method;
use crate::count::race::Race;
use crate::count::walks::Walks;
use crate::count::weight::{Exact, Natural, WideFloat};
use crate::graph::Node;
use crate::limits::Stop;

/// A horizon that stops within this many steps of the length may get there with more effort.
const NEARLY_THERE: u64 = 4;

impl Counting<'_> {
    /// Looks for the loop-free paths, then for the paths with k visits if they are wanted.
    pub(super) fn search<W: Exact>(
        &mut self,
        condensations: Condensations<'_>,
        one: &W,
        length: Option<MaxLength<'_>>,
    ) -> Result<(), Stop> {
        let mut budget = self.budget(Share::EXACT_SEARCH);
        let wanted = [Some(Visits::One), (self.k > 1).then_some(Visits::K)];
        for visits in wanted.into_iter().flatten() {
            // Without a bound on the length, more visits are never easier.
            if visits == Visits::K && length.is_none() && self.is_open(Visits::One) {
                self.found.k_visits.obstacle = self.found.loop_free.obstacle;
                break;
            }
            let leaves_half = self.most(visits) < self.k && length.is_some();
            let work = budget.left() / if leaves_half { 2 } else { 1 };
            // The length may cut paths with k visits short and yet no loop-free one.
            let longest = self.steps.graph.node_count() as u64 * u64::from(self.most(visits));
            let condensed = condensations.of(visits);
            budget.lend(work, |budget| match length {
                Some(length) if length.steps < longest => {
                    self.search_within(length, condensed, visits, one, budget)
                }
                _ => self.race(condensed, visits, &Natural::ONE, budget).map(drop),
            })?;
        }
        Ok(())
    }

    /// True if the race gave the count. Else its obstacle is noted.
    fn race<W: Exact>(
        &mut self,
        condensed: &Condensed<'_>,
        visits: Visits,
        one: &W,
        budget: &mut Budget<'_>,
    ) -> Result<bool, Stop> {
        let mut race = Race::new(one);
        let totals = affordable(race.count(condensed, self.most(visits), budget))?;
        match &totals {
            Some(totals) => self.found.settle(visits, totals, &race.winners()),
            None => self.found.paths(visits).obstacle = race.obstacle,
        }
        Ok(totals.is_some())
    }

    /// Resumes the horizon method. True if it got to the full length, and so gave the count.
    fn advance_horizon(
        &mut self,
        horizon: &mut Horizon<'_>,
        visits: Visits,
        budget: &mut Budget<'_>,
    ) -> Result<bool, Stop> {
        let is_done = affordable(horizon.run(budget))?.is_some();
        if is_done {
            self.found.settle(visits, &horizon.totals, &[Method::Horizon]);
        }
        Ok(is_done)
    }

    fn search_within<W: Exact>(
        &mut self,
        length: MaxLength<'_>,
        condensed: &Condensed<'_>,
        visits: Visits,
        one: &W,
        budget: &mut Budget<'_>,
    ) -> Result<(), Stop> {
        let mut horizon =
            Horizon::new(self.steps.graph, length.depths, self.most(visits), length.steps);
        let is_exact = budget
            .lend(budget.left() / 8, |eighth| self.advance_horizon(&mut horizon, visits, eighth))?
            || budget.lend(budget.left() / 2, |half| self.race(condensed, visits, one, half))?
            || self.advance_horizon(&mut horizon, visits, budget)?;
        if is_exact { Ok(()) } else { self.bound_by_horizon(horizon, visits, length) }
    }

    /// Makes bounds of what a horizon had counted when its budget ran out.
    fn bound_by_horizon(
        &mut self,
        horizon: Horizon<'_>,
        visits: Visits,
        length: MaxLength<'_>,
    ) -> Result<(), Stop> {
        let k = self.most(visits);
        let mut continued_budget = self.budget(Share::HORIZON_CONTINUED);
        let mut nearer_budget = self.budget(Share::NEARER_HORIZONS);
        let reached = horizon.length;
        let finding = self.found.paths(visits);
        if let Some(obstacle) = &mut finding.obstacle {
            obstacle.more_effort_may_help |= length.steps - reached <= NEARLY_THERE;
        }
        let counted = log10(&horizon.totals.paths.total());
        finding.bounds.raise(counted, Method::Horizon);

        // Each longer path continues one that was counted. Count those with no limit on visits.
        let rounded =
            |(node, paths): (Node, Natural)| (node, WideFloat::from_log10(log10(&paths.total())));
        let mut walks = Walks::new(horizon.ends().into_iter().map(rounded).collect());
        drop(horizon);
        let continued = walks.extend(self.steps, length.steps - reached, &mut continued_budget);
        if affordable(continued)?.is_some() {
            finding.bounds.cap(log_sum(counted, walks.total.log10()), Method::Horizon);
        }

        // With a nearer horizon there is less to remember, so the same work gets further.
        for nearer in reached + 1..length.steps {
            let mut horizon = Horizon::new(self.steps.graph, length.depths, k, nearer);
            if affordable(horizon.run(&mut nearer_budget))?.is_none() {
                break;
            }
            finding.bounds.raise(log10(&horizon.totals.paths.total()), Method::Horizon);
        }
        Ok(())
    }
}
