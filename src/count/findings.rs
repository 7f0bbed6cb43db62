//! What has been proved of the counts so far, and the answers that follow from it.
//!
//! The criteria subsume each other in the order markings, loop-free paths, simple paths, paths with
//! k visits, all paths. So a lower bound on one holds for those after it, and an upper bound for
//! those before.

use num_bigint::BigUint;

use super::bounds::{Bounds, log_sum};
use super::condensed::Totals;
use super::method::{Method, Provenance};
use super::weight::{Exact, geometric};
use super::{Answer, Count, Criterion, Estimate, Obstacle, Size, log10};
use crate::budget::{Budget, affordable};
use crate::limits::Stop;

/// How often a path may hold one marking.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Visits {
    /// The loop-free paths.
    One,
    /// The paths of `all-paths-k-markings`.
    K,
}

#[derive(Clone)]
struct ExactCount {
    count: BigUint,
    methods: Vec<Method>,
}

/// What is known of one number.
#[derive(Clone)]
pub(super) struct Finding {
    exact: Option<ExactCount>,
    pub bounds: Bounds,
    pub obstacle: Option<Obstacle>,
    pub estimate: Option<Estimate>,
}

impl Finding {
    const NONE: Self = Self { exact: None, bounds: Bounds::NONE, obstacle: None, estimate: None };

    /// Records the exact count, in place of all that was known.
    pub fn settle(&mut self, count: BigUint, methods: &[Method]) {
        let bounds = Bounds::exactly(&count);
        *self = Self {
            exact: Some(ExactCount { count, methods: methods.to_vec() }),
            bounds,
            ..Self::NONE
        };
    }

    pub fn is_exact(&self) -> bool {
        self.exact.is_some()
    }
}

#[derive(Clone)]
pub(super) struct Findings {
    /// The loop-free paths.
    pub loop_free: Finding,
    /// The ways to close a loop-free path on the initial marking.
    pub laps: Finding,
    /// The paths that hold each marking at most k times.
    pub k_visits: Finding,
    /// The paths with no limit on visits.
    pub all: Finding,
    /// Whether `all` is proved infinite.
    pub infinite: bool,
    /// The number of markings: each ends a loop-free path.
    at_least: BigUint,
    k: u32,
    has_max_length: bool,
}

impl Findings {
    /// What the numbers of markings and arcs alone tell.
    pub fn of_size(size: &Size, k: u32, max_length: Option<u64>) -> Self {
        let at_least = size.markings.clone();
        let mut loop_free = Finding::NONE;
        let mut k_visits = Finding::NONE;
        let mut all = Finding::NONE;
        loop_free.bounds.raise(log10(&at_least), Method::GraphSize);
        // A path is determined by its choice at each visit: a successor, or to stop. The product of
        // the choices is greatest where all markings have equally many.
        let markings = 10f64.powf(log10(&size.markings));
        let choices = log10(&(&size.arcs + &size.markings)) - log10(&size.markings) + 1e-12;
        let walks = |length: f64| size.walks_log10(length);
        for (finding, k) in [(&mut loop_free, 1.0), (&mut k_visits, f64::from(k))] {
            finding
                .bounds
                .cap((k * markings * choices).min(walks(k * markings - 1.0)), Method::GraphSize);
        }
        if let Some(length) = max_length {
            all.bounds.cap(walks(length as f64), Method::GraphSize);
        }
        let infinite = size.cyclic && max_length.is_none();
        let has_max_length = max_length.is_some();
        Self {
            loop_free,
            laps: Finding::NONE,
            k_visits,
            all,
            infinite,
            at_least,
            k,
            has_max_length,
        }
    }

    pub fn paths(&mut self, visits: Visits) -> &mut Finding {
        match visits {
            Visits::One => &mut self.loop_free,
            Visits::K => &mut self.k_visits,
        }
    }

    /// Records what an exact method has counted. Its laps are complete only with one visit.
    pub fn settle<W: Exact>(&mut self, visits: Visits, totals: &Totals<W>, methods: &[Method]) {
        self.paths(visits).settle(totals.paths.total(), methods);
        if visits == Visits::One {
            self.laps.settle(totals.laps.total(), methods);
        }
    }

    /// Settles every criterion of a graph in which the initial marking lies on every cycle.
    pub fn settle_by_laps<W: Exact>(
        &mut self,
        Totals { paths, laps }: &Totals<W>,
        one: &W,
        method: Method,
        budget: &mut Budget<'_>,
    ) -> Result<(), Stop> {
        self.loop_free.settle(paths.total(), &[method]);
        self.laps.settle(laps.total(), &[method]);
        if !self.has_max_length {
            self.infinite = !laps.is_zero();
            if laps.is_zero() {
                self.all.settle(paths.total(), &[method]);
            }
        }
        if self.k == 1 {
            return Ok(());
        }
        // `paths · (1 + laps + … + laps^(k-1))`
        let repeated = geometric(laps, self.k, one, budget);
        if let Some(repeated) = affordable(repeated)? {
            self.k_visits.settle(paths.times(&repeated).total(), &[method]);
        } else {
            // With two laps or more, the sum is less than twice its last term. That term is the
            // lower bound, which `Findings::answers` adds.
            let last = log10(&paths.total()) + f64::from(self.k - 1) * log10(&laps.total());
            let terms = if laps.total().bits() > 1 { 2 } else { self.k };
            self.k_visits.bounds.cap(last + f64::from(terms).log10(), method);
        }
        Ok(())
    }

    /// The graph has no cycle, so what is known of `all` holds of the other path criteria too.
    pub fn note_acyclic(&mut self) {
        self.laps.settle(BigUint::ZERO, &[Method::Subsumption]);
        for finding in [&mut self.loop_free, &mut self.k_visits] {
            match &self.all.exact {
                Some(all) => finding.settle(all.count.clone(), &all.methods),
                None => finding.bounds.meet(self.all.bounds),
            }
        }
    }

    pub fn answers(self, wanted: &[Criterion]) -> Vec<Answer> {
        let Self { loop_free, laps, k_visits, all, infinite, at_least, k, has_max_length } = self;
        let mut simple = loop_free.clone();
        if let (Some(paths), Some(laps)) = (&loop_free.exact, &laps.exact) {
            simple.settle(&paths.count + &laps.count, &paths.methods);
        } else {
            // A loop-free path closes in at most one way.
            let most = laps.bounds.upper.log10.min(loop_free.bounds.upper.log10);
            simple.bounds.lower.log10 =
                log_sum(loop_free.bounds.lower.log10, laps.bounds.lower.log10);
            simple.bounds.upper.log10 = log_sum(loop_free.bounds.upper.log10, most);
        }
        let mut k_visits = if k == 1 { loop_free.clone() } else { k_visits };
        if !has_max_length && laps.bounds.lower.log10 >= 0.0 {
            // Any k - 1 laps may come before any loop-free path.
            let laps = f64::from(k - 1) * laps.bounds.lower.log10;
            k_visits.bounds.raise(loop_free.bounds.lower.log10 + laps, Method::RepeatedLaps);
        }
        let mut chain = [loop_free, simple, k_visits, all];
        // Each count is at most the next. With k = 1, the paths with k visits are the loop-free ones.
        let order = if k == 1 { [0, 2, 1, 3] } else { [0, 1, 2, 3] };
        for &[less, more] in order.array_windows() {
            let lower = chain[less].bounds.lower.log10;
            chain[more].bounds.raise(lower, Method::Subsumption);
        }
        for &[less, more] in order.array_windows().rev() {
            let upper = chain[more].bounds.upper.log10;
            chain[less].bounds.cap(upper, Method::Subsumption);
        }
        let answer = |(&criterion, finding): (&Criterion, Finding)| {
            let Finding { exact, bounds, obstacle, estimate } = finding;
            let (count, method) = match exact {
                Some(exact) => (Count::Exact(exact.count), Provenance::Count(exact.methods)),
                None if criterion == Criterion::Paths && infinite => {
                    (Count::Infinite, Provenance::Count(vec![Method::Cycle]))
                }
                None if bounds.upper.log10 < 1e300 => (bounds.count(), bounds.provenance()),
                None => {
                    (Count::AtLeast(at_least.clone()), Provenance::Count(vec![Method::GraphSize]))
                }
            };
            Answer { criterion, count, method: Some(method), obstacle, estimate }
        };
        let criteria = Criterion::ALL.iter().filter(|criterion| criterion.is_about_paths());
        criteria
            .zip(chain)
            .filter(|(criterion, _)| wanted.contains(criterion))
            .map(answer)
            .collect()
    }
}
