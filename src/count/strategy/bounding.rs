//! Bounds and estimates for the counts that are not exact. The methods run in parallel.

use super::{Condensations, Counting, MaxLength, Share};
use crate::count::bounds::{self, Bounds, PathAndLapBounds};
use crate::count::estimate::estimate;
use crate::count::findings::Visits;
use crate::limits::Stop;

impl Counting<'_> {
    /// Without `condensations`, as on a quotient, the bounds by components are left out.
    pub(super) fn bound(
        &mut self,
        condensations: Option<Condensations<'_>>,
        length: Option<MaxLength<'_>>,
    ) -> Result<(), Stop> {
        let by_components = |visits| self.by_components_and_window(condensations, visits, length);
        let (by_order, (loop_free, k_visits)) = rayon::join(
            || self.by_acyclic_subgraph(length),
            || rayon::join(|| by_components(Visits::One), || by_components(Visits::K)),
        );
        let by_order = by_order?;
        self.found.loop_free.bounds.meet(by_order.loop_free);
        self.found.k_visits.bounds.meet(by_order.k_visits);
        let loop_free = loop_free?;
        self.found.loop_free.bounds.meet(loop_free.paths);
        self.found.laps.bounds.meet(loop_free.laps);
        self.found.k_visits.bounds.meet(k_visits?.paths);
        self.options.estimate.map_or(Ok(()), |seed| self.estimate(seed))
    }

    /// Whether the length may cut such paths short. A loop-free path has fewer steps than the
    /// graph has markings, but a quotient stands for more markings than it has.
    fn is_cut_short(&self, visits: Visits, length: Option<MaxLength<'_>>) -> bool {
        length.is_some_and(|length| {
            visits == Visits::K
                || self.orbit_sizes.is_some()
                || length.steps < self.steps.graph.node_count() as u64
        })
    }

    fn by_components_and_window(
        &self,
        condensations: Option<Condensations<'_>>,
        visits: Visits,
        length: Option<MaxLength<'_>>,
    ) -> Result<PathAndLapBounds, Stop> {
        let mut found = PathAndLapBounds::NONE;
        if !self.is_open(visits) {
            return Ok(found);
        }
        let (components, window) = match visits {
            Visits::One => (Share::COMPONENTS_LOOP_FREE, Share::WINDOW_LOOP_FREE),
            Visits::K => (Share::COMPONENTS_K_VISITS, Share::WINDOW_K_VISITS),
        };
        let k = self.most(visits);
        if let Some(condensations) = condensations {
            found.by_components(condensations.of(visits), k, &mut self.budget(components))?;
        }
        if self.is_cut_short(visits, length) {
            // These methods count paths of any length, which bound short ones from above only.
            found.paths.lower = Bounds::NONE.lower;
            found.laps.lower = Bounds::NONE.lower;
        } else {
            found.by_window(self.steps, k, &mut self.budget(window))?;
        }
        Ok(found)
    }

    fn by_acyclic_subgraph(&self, length: Option<MaxLength<'_>>) -> Result<bounds::ByVisits, Stop> {
        let mut budget = self.budget(Share::ACYCLIC_SUBGRAPH);
        let Some(max_length) = length else { return bounds::by_order(self.steps, self.k, &budget) };
        let mut found = match self.is_cut_short(Visits::One, length) {
            true => bounds::ByVisits::NONE,
            false => bounds::by_order(self.steps, 1, &budget)?,
        };
        bounds::by_short_paths(self.steps, max_length.steps, &mut found.loop_free, &mut budget)?;
        Ok(found)
    }

    fn estimate(&mut self, seed: u64) -> Result<(), Stop> {
        let length = self.options.max_length.unwrap_or(u64::MAX);
        let sample = |visits| {
            let budget = &mut self.budget(Share::ESTIMATE);
            let sample = || estimate(self.steps, self.most(visits), length, seed, budget);
            self.is_open(visits).then(sample).transpose()
        };
        let (loop_free, k_visits) = rayon::join(|| sample(Visits::One), || sample(Visits::K));
        (self.found.loop_free.estimate, self.found.k_visits.estimate) = (loop_free?, k_visits?);
        Ok(())
    }
}
