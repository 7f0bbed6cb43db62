//! Which methods are tried, in what order, and with what share of the budget.
//!
//! 1. If the initial marking lies on every cycle, one pass gives all counts: [`closed_form`].
//! 2. Else the exact methods [`search`] for the loop-free paths, then for those with k visits.
//! 3. What is still not exact gets bounds, and an estimate if one is wanted: [`bounding`].
//! 4. Under a bound on the length, [`all_paths`] comes last. No budget holds it back, and there a
//!    limit of the run costs no other count.

mod all_paths;
mod bounding;
mod closed_form;
mod search;

use num_bigint::BigUint;

use super::condensed::Condensed;
use super::findings::{Findings, Visits};
use super::steps::Steps;
use super::weight::{Exact, Natural, Series};
use super::{Criterion, PathCounts, PathOptions, Size, bounds, feedback};
use crate::budget::Budget;
use crate::graph::{Components, Graph, Node, ShortestPaths};
use crate::limits::{Limits, Stop};

/// The budget at effort 1.
const WORK: u64 = 1_400_000_000;
/// The budget is this much for each arc, if that is more: such a graph took longer to explore.
const WORK_PER_ARC: u64 = 20;
/// What arithmetic on huge numbers may cost for one count, at effort 0 or 1. It is outside the
/// budget, and is needed only when k or the length is huge.
const WORK_ON_DIGITS: u64 = 20_000_000_000;

/// What a method may spend, in percent of the budget.
///
/// The shares add up to more than 100: some methods exclude each other, and others run in parallel.
#[derive(Clone, Copy)]
struct Share {
    normal: u64,
    /// Under [`PathOptions::bounds_only`].
    bounds_only: u64,
    /// The method is near-linear, so it gets as much at effort 0 as at effort 1.
    at_effort_zero: bool,
}

#[rustfmt::skip]
impl Share {
    // Exact counts.
    const FEEDBACK_VERTEX: Self       = Self { normal: 60, bounds_only: 60, at_effort_zero: true };
    /// Memoisation, the frontier method and the horizon method, for 1 and for k visits together.
    const EXACT_SEARCH: Self          = Self { normal: 60, bounds_only:  0, at_effort_zero: false };
    // Bounds from a horizon that did not reach the full length.
    const HORIZON_CONTINUED: Self     = Self { normal: 10, bounds_only: 10, at_effort_zero: true };
    const NEARER_HORIZONS: Self       = Self { normal: 20, bounds_only:  0, at_effort_zero: false };
    // Other bounds. "Components" stands for the permanent, few returns and the frontier beam.
    const ACYCLIC_SUBGRAPH: Self      = Self { normal: 30, bounds_only: 30, at_effort_zero: true };
    const COMPONENTS_LOOP_FREE: Self  = Self { normal: 10, bounds_only: 80, at_effort_zero: false };
    const COMPONENTS_K_VISITS: Self   = Self { normal: 10, bounds_only: 15, at_effort_zero: false };
    const WINDOW_LOOP_FREE: Self      = Self { normal: 10, bounds_only: 10, at_effort_zero: false };
    const WINDOW_K_VISITS: Self       = Self { normal: 10, bounds_only: 15, at_effort_zero: false };
    // Each sampled lower bound.
    const ESTIMATE: Self              = Self { normal: 50, bounds_only: 50, at_effort_zero: true };
}

/// Counts the path criteria among `wanted`. With `orbit_sizes`, the graph is an orbit quotient and
/// the counts are those of the full graph.
pub(super) fn count(
    steps: Steps<'_>,
    orbit_sizes: Option<&[BigUint]>,
    wanted: &[Criterion],
    options: &PathOptions,
    limits: &Limits,
) -> PathCounts {
    let depths = options.max_length.map(|_| ShortestPaths::new(steps.graph));
    let length = options.max_length.zip(depths.as_ref());
    let length = length.map(|(steps, depths)| MaxLength { steps, depths });
    let near = length.and_then(|length| length.part_within(steps.graph));
    let steps = Steps { graph: near.as_ref().unwrap_or(steps.graph), ..steps };
    let orbit_sizes = orbit_sizes.map(|sizes| &sizes[..steps.graph.node_count()]);
    let size = size_of_full_graph(steps, orbit_sizes);
    let k = options.k.max(1);
    let work = WORK.max(WORK_PER_ARC * steps.graph.arc_count() as u64);
    let limits_visits = |each: &Criterion| each.is_about_paths() && *each != Criterion::Paths;
    let mut counting = Counting {
        steps,
        orbit_sizes,
        k: if wanted.contains(&Criterion::KMarkingPaths) { k } else { 1 },
        wants_limited_visits: wanted.iter().any(limits_visits),
        wants_all_paths: wanted.contains(&Criterion::Paths),
        work: work.saturating_mul(options.effort),
        options,
        limits,
        found: Findings::of_size(&size, k, options.max_length),
    };
    let result = match length {
        _ if !counting.wants_limited_visits && !counting.wants_all_paths => Ok(()),
        None => counting.count(&Natural::ONE, None),
        Some(length) => counting.count_within(length, &size.markings),
    };
    PathCounts { stopped: result.err(), counts: counting.found.answers(wanted) }
}

/// Of a quotient, the arcs are an upper bound.
fn size_of_full_graph(steps: Steps<'_>, orbit_sizes: Option<&[BigUint]>) -> Size {
    let degree = steps.max_degree();
    let markings: BigUint =
        orbit_sizes.map_or_else(|| steps.graph.node_count().into(), |sizes| sizes.iter().sum());
    let arcs = orbit_sizes.map_or_else(|| steps.graph.arc_count().into(), |_| &markings * degree);
    Size { markings, arcs, max_out_degree: Some(degree), cyclic: false }
}

/// A bound on the length of paths.
///
/// The methods take `None` in its place where the limit on visits already implies it, because
/// counting by length costs far more.
#[derive(Clone, Copy)]
struct MaxLength<'a> {
    steps: u64,
    /// Each node's distance from the initial marking.
    depths: &'a ShortestPaths,
}

impl MaxLength<'_> {
    /// What tests of this length can cover, if that is not the whole graph.
    fn part_within(self, graph: &Graph) -> Option<Graph> {
        let expanded = self.steps.checked_sub(1).map_or(0, |steps| self.depths.nodes_within(steps));
        let row = |node| if node < expanded { graph.successors(node as Node) } else { &[] };
        let rows = (0..self.depths.nodes_within(self.steps)).map(|node| row(node).iter().copied());
        (expanded < graph.node_count()).then(|| Graph::from_rows(rows))
    }
}

/// The components of the graph, as paths with 1 and with k visits see them.
#[derive(Clone, Copy)]
struct Condensations<'a> {
    /// Without the arcs into the initial marking, which a loop-free path cannot take.
    loop_free: &'a Condensed<'a>,
    k_visits: &'a Condensed<'a>,
}

impl<'a> Condensations<'a> {
    fn of(self, visits: Visits) -> &'a Condensed<'a> {
        match visits {
            Visits::One => self.loop_free,
            Visits::K => self.k_visits,
        }
    }
}

/// One run of the strategy on one graph.
struct Counting<'a> {
    steps: Steps<'a>,
    orbit_sizes: Option<&'a [BigUint]>,
    /// 1 if the paths with k visits are not wanted.
    k: u32,
    /// Whether a path criterion other than `all-paths` is wanted.
    wants_limited_visits: bool,
    wants_all_paths: bool,
    /// The whole budget, at the effort that was asked for.
    work: u64,
    options: &'a PathOptions,
    limits: &'a Limits,
    found: Findings,
}

impl<'a> Counting<'a> {
    fn budget(&self, share: Share) -> Budget<'a> {
        let work = if share.at_effort_zero { self.work.max(WORK) } else { self.work };
        let percent = if self.options.bounds_only { share.bounds_only } else { share.normal };
        Budget::new(work / 100 * percent, self.limits)
    }

    fn digits_budget(&self) -> Budget<'a> {
        digits_budget(self.options, self.limits)
    }

    /// How often a path may hold one marking.
    fn most(&self, visits: Visits) -> u32 {
        match visits {
            Visits::One => 1,
            Visits::K => self.k,
        }
    }

    /// Whether this count is wanted and not yet exact.
    fn is_open(&self, visits: Visits) -> bool {
        match visits {
            Visits::One => !self.found.loop_free.is_exact(),
            Visits::K => self.k > 1 && !self.found.k_visits.is_exact(),
        }
    }

    fn is_any_open(&self) -> bool {
        self.is_open(Visits::One) || self.is_open(Visits::K)
    }

    fn is_cyclic(&self) -> Result<bool, Stop> {
        let graph = self.steps.graph;
        Ok(graph.pairs().any(|(source, target)| source == target)
            || Components::new(graph, self.limits)?.count() < graph.node_count())
    }

    /// Steps 1 to 4, under a bound on the length. The full graph has so many `markings`.
    fn count_within(&mut self, length: MaxLength<'_>, markings: &BigUint) -> Result<(), Stop> {
        if self.wants_limited_visits && markings * self.k <= length.steps.into() {
            self.count(&Natural::ONE, None)?;
        } else if self.wants_limited_visits {
            self.count(&Series::one(length.steps), Some(length))?;
        }
        if !self.wants_all_paths {
            return Ok(());
        }
        let settles_the_others =
            self.wants_limited_visits && self.is_any_open() && !self.is_cyclic()?;
        let result = self.count_all_paths(length.steps);
        if settles_the_others {
            self.found.note_acyclic();
        }
        result
    }

    /// Steps 1 to 3. `one` is the weight of the path of no steps: a series if there is a `length`.
    fn count<W: Exact>(&mut self, one: &W, length: Option<MaxLength<'_>>) -> Result<(), Stop> {
        let graph = self.steps.graph;
        if !self.wants_limited_visits && self.is_cyclic()? {
            self.found.infinite = true;
            return Ok(());
        }
        // The closed form counts returns to one marking, so its orbit must hold no other.
        let initial_is_alone = self.orbit_sizes.is_none_or(|sizes| sizes[0].bits() == 1);
        if initial_is_alone && feedback::is_graded(graph) {
            return self.by_closed_form(&graph.nodes().collect::<Vec<_>>(), one, length);
        }
        // With no arc into the initial marking, both condensations are the same.
        let needs_both = self.k > 1 && self.orbit_sizes.is_none() && graph.has_arc_to(0);
        let condense_whole = || {
            Ok::<_, Stop>(Condensed::new(
                graph,
                Components::in_parallel(graph, false, self.limits)?,
            ))
        };
        let (opened, whole) = rayon::join(
            || Components::in_parallel(graph, true, self.limits),
            || needs_both.then(condense_whole).transpose(),
        );
        let opened = opened?;
        if initial_is_alone && let Some(order) = feedback::order(graph, &opened) {
            drop(whole);
            return self.by_closed_form(&order, one, length);
        }
        self.found.infinite = self.options.max_length.is_none();
        if let Some(sizes) = self.orbit_sizes {
            // A quotient with other cycles does not determine the counts.
            bounds::by_orbits(self.steps, sizes, 1, &mut self.found.loop_free.bounds);
            if self.k > 1 {
                bounds::by_orbits(self.steps, sizes, self.k, &mut self.found.k_visits.bounds);
            }
            return self.bound(None, length);
        }
        let opened = Condensed::new(graph, opened);
        let whole = whole?;
        let condensations =
            Condensations { loop_free: &opened, k_visits: whole.as_ref().unwrap_or(&opened) };
        self.search(condensations, one, length)?;
        if self.is_any_open() { self.bound(Some(condensations), length) } else { Ok(()) }
    }
}

/// The budget for powers of a count, whose cost is in their digits.
pub(super) fn digits_budget<'a>(options: &PathOptions, limits: &'a Limits) -> Budget<'a> {
    Budget::new(WORK_ON_DIGITS.saturating_mul(options.effort.max(1)), limits)
}
