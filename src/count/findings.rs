//! What has been proved of the counts so far, and the answers that follow from it.
//!
//! The criteria subsume each other in the order markings, loop-free paths, simple paths, paths with
//! k visits, all paths. So a lower bound on one holds for those after it, and an upper bound for
//! those before.

use num_bigint::BigUint;

use super::bounds::{Bounds, Enclosure, log_sum};
use super::{Answer, Count, Criterion, Estimate, Obstacle, Size, log10};

const SUBSUMPTION: &str = "subsumption";

/// What is known of one number.
#[derive(Clone)]
pub(super) struct Finding {
    exact: Option<(BigUint, String)>,
    pub bounds: Bounds,
    pub obstacle: Option<Obstacle>,
    pub estimate: Option<Estimate>,
}

impl Finding {
    const NONE: Self = Self { exact: None, bounds: Bounds::NONE, obstacle: None, estimate: None };

    pub fn settle(&mut self, count: BigUint, method: &str) {
        let bounds = Bounds::exactly(&count);
        *self = Self { exact: Some((count, method.to_owned())), bounds, ..Self::NONE };
    }

    pub fn is_exact(&self) -> bool {
        self.exact.is_some()
    }
}

#[derive(Clone)]
pub(super) struct Findings {
    /// The loop-free paths.
    pub once: Finding,
    /// The ways to close a loop-free path on the initial marking.
    pub laps: Finding,
    /// The paths that hold each marking at most k times.
    pub often: Finding,
    pub all: Finding,
    pub infinite: bool,
    /// A number of loop-free paths that there are for certain.
    at_least: BigUint,
    k: u32,
    /// Whether the length of paths is bounded.
    short: bool,
}

impl Findings {
    pub fn of_size(size: &Size, k: u32, max_length: Option<u64>) -> Self {
        const METHOD: &str = "size of the graph";
        let at_least = size.markings.clone();
        let (mut once, mut often, mut all) = (Finding::NONE, Finding::NONE, Finding::NONE);
        once.bounds.raise(log10(&at_least), METHOD);
        // A path is told by its choice at each visit: a successor, or to stop. The product of the
        // choices is greatest where all markings have equally many.
        let markings = 10f64.powf(log10(&size.markings));
        let choices = log10(&(&size.arcs + &size.markings)) - log10(&size.markings) + 1e-12;
        let degree = size.max_out_degree.map_or_else(|| log10(&size.arcs), |d| (d as f64).log10());
        let walks = |length: f64| (length + 1.0).log10() + length * degree.max(0.0);
        for (finding, k) in [(&mut once, 1.0), (&mut often, f64::from(k))] {
            finding.bounds.cap((k * markings * choices).min(walks(k * markings - 1.0)), METHOD);
        }
        if let Some(length) = max_length {
            all.bounds.cap(walks(length as f64), METHOD);
        }
        let (infinite, short) = (size.cyclic && max_length.is_none(), max_length.is_some());
        Self { once, laps: Finding::NONE, often, all, infinite, at_least, k, short }
    }

    /// Takes in the bounds for one visit to each marking, or else for k.
    pub fn enclose(&mut self, once: bool, enclosure: &Enclosure) {
        if once {
            self.once.bounds.meet(enclosure.paths);
            self.laps.bounds.meet(enclosure.laps);
        } else {
            self.often.bounds.meet(enclosure.paths);
        }
    }

    /// Takes in that the graph has no cycle, so that every path is loop-free.
    pub fn share_all_paths(&mut self) {
        self.laps.settle(BigUint::ZERO, SUBSUMPTION);
        for finding in [&mut self.once, &mut self.often] {
            match &self.all.exact {
                Some((count, method)) => finding.settle(count.clone(), method),
                None => finding.bounds.meet(self.all.bounds),
            }
        }
    }

    pub fn answers(self, wanted: &[Criterion]) -> Vec<Answer> {
        let Self { once, laps, often, all, infinite, at_least, k, short } = self;
        let mut simple = once.clone();
        if let (Some((paths, method)), Some((laps, _))) = (&once.exact, &laps.exact) {
            simple.settle(paths + laps, method);
        } else {
            // A loop-free path closes in at most one way.
            let most = laps.bounds.upper.0.min(once.bounds.upper.0);
            simple.bounds.lower.0 = log_sum(once.bounds.lower.0, laps.bounds.lower.0);
            simple.bounds.upper.0 = log_sum(once.bounds.upper.0, most);
        }
        let mut often = if k == 1 { once.clone() } else { often };
        if !short && laps.bounds.lower.0 >= 0.0 {
            // Any k - 1 laps may come before any loop-free path.
            let laps = f64::from(k - 1) * laps.bounds.lower.0;
            often.bounds.raise(once.bounds.lower.0 + laps, "repeated laps");
        }
        let mut chain = [once, simple, often, all];
        let order = if k == 1 { [0, 2, 1, 3] } else { [0, 1, 2, 3] };
        for &[less, more] in order.array_windows() {
            let lower = chain[less].bounds.lower.0;
            chain[more].bounds.raise(lower, SUBSUMPTION);
        }
        for &[less, more] in order.array_windows().rev() {
            let upper = chain[more].bounds.upper.0;
            chain[less].bounds.cap(upper, SUBSUMPTION);
        }
        let answer = |(&criterion, finding): (&Criterion, Finding)| {
            let Finding { exact, bounds, obstacle, estimate } = finding;
            let (count, method) = match exact {
                Some((count, method)) => (Count::Exact(count), method),
                None if criterion == Criterion::Paths && infinite => {
                    (Count::Infinite, "cycle".into())
                }
                None if bounds.upper.0 < 1e300 => (bounds.count(), bounds.method()),
                None => (Count::AtLeast(at_least.clone()), "size of the graph".into()),
            };
            Answer { criterion, count, method, obstacle, estimate }
        };
        let criteria = Criterion::ALL.iter().filter(|criterion| criterion.is_about_paths());
        criteria
            .zip(chain)
            .filter(|(criterion, _)| wanted.contains(criterion))
            .map(answer)
            .collect()
    }
}
