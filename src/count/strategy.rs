//! Which methods are tried, in what order, and with what share of the budget.

use num_bigint::BigUint;

use super::bounds::{self, Bounds, Enclosure, log_sum};
use super::budget::{Budget, affordable};
use super::condensed::{Condensed, Totals};
use super::estimate::estimate;
use super::findings::Findings;
use super::horizon::Horizon;
use super::race::{Method, Race};
use super::steps::Steps;
use super::sweep::Sweep;
use super::walks::{Walks, by_squaring};
use super::weight::{Exact, Series, Tally, Wide, geometric};
use super::{Criterion, PathCounts, PathOptions, Size, feedback, log10};
use crate::graph::{Components, Graph, Node, ShortestPaths};
use crate::limits::{Limits, Stop};

/// The budget at effort 1.
const WORK: u64 = 1_400_000_000;
/// It grows with a graph that took longer than that to explore.
const WORK_PER_ARC: u64 = 20;
/// What the digits of one count may cost, at any effort, when k or the length is huge.
const WORK_ON_DIGITS: u64 = 20_000_000_000;
/// Graphs up to this size have their long paths counted by squaring.
const SQUARING_NODES: usize = 100;
/// With cycles, no more steps than this are taken one by one.
const MAX_STEPS: u64 = 1 << 20;
/// Up to this many digits, counting all paths exactly is as quick as bounding them.
const SHORT_DIGITS: f64 = 60.0;

pub(super) fn count(
    steps: Steps<'_>,
    orbit_sizes: Option<&[BigUint]>,
    wanted: &[Criterion],
    options: &PathOptions,
    limits: &Limits,
) -> PathCounts {
    let depths = options.max_length.map(|length| (length, ShortestPaths::new(steps.graph)));
    let near = depths.as_ref().and_then(|(length, depths)| within(steps.graph, depths, *length));
    let steps = Steps { graph: near.as_ref().unwrap_or(steps.graph), ..steps };
    let (nodes, degree) = (steps.graph.node_count(), steps.max_degree());
    let orbit_sizes = orbit_sizes.map(|sizes| &sizes[..nodes]);
    let markings = orbit_sizes.map_or_else(|| nodes.into(), |sizes| sizes.iter().sum::<BigUint>());
    let arcs = orbit_sizes.map_or_else(|| steps.graph.arc_count().into(), |_| &markings * degree);
    let size = Size { markings, arcs, max_out_degree: Some(degree), cyclic: false };
    let k = options.k.max(1);
    let found = Findings::of_size(&size, k, options.max_length);
    let work = WORK.max(WORK_PER_ARC * steps.graph.arc_count() as u64);
    let mut job = Job {
        steps,
        orbit_sizes,
        k: if wanted.contains(&Criterion::KMarkingPaths) { k } else { 1 },
        limited: wanted.iter().any(|each| each.is_about_paths() && *each != Criterion::Paths),
        all: wanted.contains(&Criterion::Paths),
        work: work.saturating_mul(options.effort),
        options,
        limits,
        found,
    };
    let result = match &depths {
        _ if !job.limited && !job.all => Ok(()),
        None => job.count(&Tally::ONE, None),
        Some((length, depths)) => job.count_short(*length, depths, &size.markings),
    };
    PathCounts { stopped: result.err(), counts: job.found.answers(wanted) }
}

/// What tests of at most `length` steps can cover, if that is not the whole graph.
fn within(graph: &Graph, depths: &ShortestPaths, length: u64) -> Option<Graph> {
    let expanded = length.checked_sub(1).map_or(0, |steps| depths.nodes_within(steps));
    let row = |node| if node < expanded { graph.successors(node as Node) } else { &[] };
    let rows = (0..depths.nodes_within(length)).map(|node| row(node).iter().copied());
    (expanded < graph.node_count()).then(|| Graph::from_rows(rows))
}

struct Job<'a> {
    steps: Steps<'a>,
    orbit_sizes: Option<&'a [BigUint]>,
    /// 1 if the paths with k visits are not wanted.
    k: u32,
    /// Whether any criterion that limits visits is wanted.
    limited: bool,
    /// Whether `all-paths` is.
    all: bool,
    work: u64,
    options: &'a PathOptions,
    limits: &'a Limits,
    found: Findings,
}

/// A bound on the length that the limit on visits does not already imply.
type Length<'a> = Option<(u64, &'a ShortestPaths)>;

impl<'a> Job<'a> {
    /// This many twentieths of the budget.
    fn share(&self, twentieths: u64) -> Budget<'a> {
        Budget::new(self.work / 20 * twentieths, self.limits)
    }

    /// A share that is as large at effort 0 as at effort 1.
    fn assured(&self, twentieths: u64) -> Budget<'a> {
        Budget::new(self.work.max(WORK) / 20 * twentieths, self.limits)
    }

    fn digits_budget(&self) -> Budget<'a> {
        Budget::new(WORK_ON_DIGITS.saturating_mul(self.options.effort.max(1)), self.limits)
    }

    fn is_done(&self) -> bool {
        self.found.once.is_exact() && (self.k == 1 || self.found.often.is_exact())
    }

    fn count_short(
        &mut self,
        length: u64,
        depths: &ShortestPaths,
        markings: &BigUint,
    ) -> Result<(), Stop> {
        if self.limited && markings * self.k <= length.into() {
            self.count(&Tally::ONE, None)?;
        } else if self.limited {
            self.count(&Series::one(length), Some((length, depths)))?;
        }
        // No budget holds this back, so it comes last, where a limit costs no other count.
        if !self.all {
            return Ok(());
        }
        let lacks_acyclic_counts = self.limited && !self.is_done() && !self.is_cyclic()?;
        let result = self.count_walks(length);
        if lacks_acyclic_counts {
            self.found.share_all_paths();
        }
        result
    }

    fn count_walks(&mut self, length: u64) -> Result<(), Stop> {
        let (steps, nodes) = (self.steps, self.steps.graph.node_count());
        if nodes <= SQUARING_NODES && length > 64 * nodes as u64 {
            let mut free = Budget::unlimited(self.limits);
            // Each squaring doubles the relative error, and longer paths overflow the exponent.
            let rough = by_squaring(steps, length.min(1 << 30), &Wide::ONE, &mut free);
            let rough = affordable(rough)?.unwrap_or_default().log10();
            self.found.all.bounds.raise(rough, "matrix power");
            if length <= 1 << 30 {
                self.found.all.bounds.cap(rough, "matrix power");
            }
            if rough < 1e6 {
                let exact = by_squaring(steps, length, &Tally::ONE, &mut self.digits_budget());
                if let Some(paths) = affordable(exact)? {
                    self.found.all.settle(paths.total(), "matrix power");
                }
            }
        } else if length <= MAX_STEPS || !self.is_cyclic()? {
            let sweep = Sweep::new(steps, self.limits)?;
            if self.found.all.bounds.upper.0 > SHORT_DIGITS {
                sweep.enclose(length, &mut self.found.all.bounds)?;
            }
            if let Some(paths) = affordable(sweep.count(length))? {
                self.found.all.settle(paths, "walks");
            }
        }
        Ok(())
    }

    fn is_cyclic(&self) -> Result<bool, Stop> {
        let graph = self.steps.graph;
        Ok(graph.pairs().any(|(source, target)| source == target)
            || Components::new(graph, self.limits)?.count() < graph.node_count())
    }

    fn count<W: Exact>(&mut self, one: &W, length: Length<'_>) -> Result<(), Stop> {
        let graph = self.steps.graph;
        let unbounded = self.options.max_length.is_none();
        if !self.limited && self.is_cyclic()? {
            self.found.infinite = true;
            return Ok(());
        }
        let alone = self.orbit_sizes.is_none_or(|sizes| sizes[0].bits() == 1);
        if alone && feedback::is_graded(graph) {
            return self.close(&graph.nodes().collect::<Vec<_>>(), one, length);
        }
        // With no arc into the initial marking, opening it changes no component.
        let both = self.k > 1 && self.orbit_sizes.is_none() && graph.has_arc_to(0);
        let condense_whole =
            || Ok::<_, Stop>(Condensed::new(graph, Components::new(graph, self.limits)?));
        let (opened, whole) = rayon::join(
            || Components::opened(graph, self.limits),
            || both.then(condense_whole).transpose(),
        );
        let opened = opened?;
        if alone && let Some(order) = feedback::order(graph, &opened) {
            drop(whole);
            return self.close(&order, one, length);
        }
        self.found.infinite = unbounded;
        if let Some(sizes) = self.orbit_sizes {
            bounds::by_orbits(self.steps, sizes, 1, &mut self.found.once.bounds);
            if self.k > 1 {
                bounds::by_orbits(self.steps, sizes, self.k, &mut self.found.often.bounds);
            }
            return self.bound(None, length);
        }
        let (opened, whole) = (Condensed::new(graph, opened), whole?);
        let condensed = [&opened, whole.as_ref().unwrap_or(&opened)];
        let mut budget = self.share(if self.options.bounds_only { 0 } else { 12 });
        for (k, condensed) in self.limits_on_visits().zip(condensed) {
            // Without a bound on the length, more visits are never easier.
            if k > 1 && length.is_none() && !self.found.once.is_exact() {
                self.found.often.obstacle = self.found.once.obstacle;
            } else {
                let work = budget.left() / if k < self.k && length.is_some() { 2 } else { 1 };
                // The length may bind k visits and not one, and counting by length costs far more.
                let longest = graph.node_count() as u64 * u64::from(k);
                budget.lend(work, |budget| match length {
                    Some((length, _)) if longest <= length => {
                        self.search(condensed, k, &Tally::ONE, None, budget)
                    }
                    _ => self.search(condensed, k, one, length, budget),
                })?;
            }
        }
        if self.is_done() { Ok(()) } else { self.bound(Some(condensed), length) }
    }

    fn limits_on_visits(&self) -> impl Iterator<Item = u32> + use<> {
        [1, self.k].into_iter().take(self.k.min(2) as usize)
    }

    /// Counts everything on a graph in which the initial marking lies on every cycle.
    fn close<W: Exact>(&mut self, order: &[Node], one: &W, length: Length<'_>) -> Result<(), Stop> {
        if length
            .is_some_and(|(most, _)| feedback::longest(self.steps.graph, order, self.k) <= most)
        {
            return self.close(order, &Tally::ONE, None);
        }
        let totals = feedback::laps(self.steps, order, one, &mut self.assured(12));
        let Some(Totals { paths, laps }) = affordable(totals)? else {
            let any_length = feedback::laps(self.steps, order, &Wide::ONE, &mut self.share(0));
            if let Some(Totals { paths, laps }) = affordable(any_length)? {
                self.found.once.bounds.cap(paths.log10(), Method::Feedback.name());
                self.found.laps.bounds.cap(laps.log10(), Method::Feedback.name());
                let rounds = f64::from(self.k - 1) * log_sum(0.0, laps.log10());
                self.found.often.bounds.cap(paths.log10() + rounds, Method::Feedback.name());
            }
            return self.bound(None, length);
        };
        let method = match self.orbit_sizes {
            Some(_) => "lifting",
            None if laps.is_zero() => Method::Condensation.name(),
            None => Method::Feedback.name(),
        };
        self.found.once.settle(paths.total(), method);
        self.found.laps.settle(laps.total(), method);
        if self.options.max_length.is_none() {
            self.found.infinite = !laps.is_zero();
            if laps.is_zero() {
                self.found.all.settle(paths.total(), method);
            }
        }
        if self.k == 1 {
            return Ok(());
        }
        if let Some(rounds) = affordable(geometric(&laps, self.k, one, &mut self.digits_budget()))?
        {
            self.found.often.settle(paths.times(&rounds).total(), method);
        } else {
            // The sum is less than twice its last term, which subsumption gives as the lower bound.
            let last = log10(&paths.total()) + f64::from(self.k - 1) * log10(&laps.total());
            let terms = if laps.total().bits() > 1 { 2 } else { self.k };
            self.found.often.bounds.cap(last + f64::from(terms).log10(), method);
        }
        Ok(())
    }

    /// Looks for the exact counts for `k` visits.
    fn search<W: Exact>(
        &mut self,
        condensed: &Condensed<'_>,
        k: u32,
        one: &W,
        length: Length<'_>,
        budget: &mut Budget<'_>,
    ) -> Result<(), Stop> {
        const HORIZON: &str = "horizon";
        let (graph, mut last_pass) = (self.steps.graph, self.assured(2));
        let mut nearer_runs = self.share(if self.options.bounds_only { 0 } else { 4 });
        let mut horizon = length.map(|(length, depths)| Horizon::new(graph, depths, k, length));
        if let Some(horizon) = &mut horizon
            && affordable(budget.lend(budget.left() / 8, |budget| horizon.run(budget)))?.is_some()
        {
            self.settle(k, &horizon.totals, HORIZON);
            return Ok(());
        }
        let (mut race, work) = (Race::new(one), budget.left() / (1 + u64::from(horizon.is_some())));
        if let Some(totals) = affordable(budget.lend(work, |b| race.count(condensed, k, b)))? {
            self.settle(k, &totals, &race.methods());
            return Ok(());
        }
        let finding = if k == 1 { &mut self.found.once } else { &mut self.found.often };
        finding.obstacle = race.obstacle;
        drop(race);
        let Some((mut horizon, (length, depths))) = horizon.zip(length) else { return Ok(()) };
        if affordable(horizon.run(budget))?.is_some() {
            self.settle(k, &horizon.totals, HORIZON);
            return Ok(());
        }
        if let Some(obstacle) = &mut finding.obstacle {
            obstacle.more_effort_may_help |= length - horizon.length <= 4;
        }
        // The longer paths continue those that were counted, with no limit on their visits.
        let counted = log10(&horizon.totals.paths.total());
        finding.bounds.raise(counted, HORIZON);
        let rough = |(node, paths): (Node, Tally)| (node, Wide::from_log10(log10(&paths.total())));
        let mut walks = Walks::new(horizon.ends().into_iter().map(rough).collect());
        if affordable(walks.extend(self.steps, length - horizon.length, &mut last_pass))?.is_some()
        {
            finding.bounds.cap(log_sum(counted, walks.total.log10()), HORIZON);
        }
        // With a nearer horizon there is less to remember, so the same work gets further.
        for nearer in horizon.length + 1..length {
            horizon = Horizon::new(graph, depths, k, nearer);
            if affordable(horizon.run(&mut nearer_runs))?.is_none() {
                break;
            }
            finding.bounds.raise(log10(&horizon.totals.paths.total()), HORIZON);
        }
        Ok(())
    }

    fn settle<W: Exact>(&mut self, k: u32, totals: &Totals<W>, method: &str) {
        if k == 1 {
            self.found.once.settle(totals.paths.total(), method);
            self.found.laps.settle(totals.laps.total(), method);
        } else {
            self.found.often.settle(totals.paths.total(), method);
        }
    }

    /// Bounds what is not exact. `condensed` is for 1 and for k visits, where the graph is real.
    fn bound(
        &mut self,
        condensed: Option<[&Condensed<'_>; 2]>,
        length: Length<'_>,
    ) -> Result<(), Stop> {
        let steps = self.steps;
        // The shares of the components and of the window, for 1 and for k visits.
        let shares = if self.options.bounds_only { [(16, 2), (3, 3)] } else { [(2, 2); 2] };
        // A length that one visit to each marking cannot exceed binds only the paths with more.
        let binds_once = length.is_some_and(|(most, _)| {
            self.orbit_sizes.is_some() || most < steps.graph.node_count() as u64
        });
        let enclose = |which: usize, open: bool| {
            let (k, mut enclosure) = ([1, self.k][which], Enclosure::NONE);
            let (mut upper, mut lower) = (self.share(shares[which].0), self.share(shares[which].1));
            if open && let Some(condensed) = condensed {
                enclosure.by_components(condensed[which], k, &mut upper)?;
            }
            if [binds_once, length.is_some()][which] {
                // What was found on paths of any length holds from above only.
                enclosure.paths.lower = Bounds::NONE.lower;
                enclosure.laps.lower = Bounds::NONE.lower;
            } else if open {
                enclosure.by_window(steps, k, &mut lower)?;
            }
            Ok::<_, Stop>(enclosure)
        };
        let by_order = || {
            let (mut lower, mut budget) = ([Bounds::NONE; 2], self.assured(6));
            match length {
                None => bounds::by_order(steps, self.k, lower.each_mut(), &budget)?,
                Some((length, _)) => {
                    if !binds_once {
                        bounds::by_order(steps, 1, lower.each_mut(), &budget)?;
                    }
                    bounds::by_short_paths(steps, length, &mut lower[0], &mut budget)?
                }
            }
            Ok::<_, Stop>(lower)
        };
        let open = [!self.found.once.is_exact(), self.k > 1 && !self.found.often.is_exact()];
        let (lower, (once, often)) =
            rayon::join(by_order, || rayon::join(|| enclose(0, open[0]), || enclose(1, open[1])));
        let lower = lower?;
        self.found.once.bounds.meet(lower[0]);
        self.found.often.bounds.meet(lower[1]);
        self.found.enclose(true, &once?);
        self.found.enclose(false, &often?);
        let Some(seed) = self.options.estimate else { return Ok(()) };
        let sample = |k, open: bool| {
            let budget = &mut self.assured(10);
            let length = self.options.max_length.unwrap_or(u64::MAX);
            open.then(|| estimate(steps, (k, length), seed, budget)).transpose()
        };
        let (once, often) = rayon::join(|| sample(1, open[0]), || sample(self.k, open[1]));
        (self.found.once.estimate, self.found.often.estimate) = (once?, often?);
        Ok(())
    }
}
