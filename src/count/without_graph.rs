//! The path criteria of a graph whose arcs are not at hand, from what has been found out about it.

use num_bigint::BigUint;

use super::condensed::Totals;
use super::findings::Findings;
use super::method::Method;
use super::strategy::digits_budget;
use super::weight::Natural;
use super::{Criterion, PathCounts, PathOptions, Size};
use crate::limits::Limits;

/// What walks from the initial marking came to.
pub(crate) enum WalkCounts {
    /// Every cycle passes the initial marking: the loop-free paths, and those that close on it.
    Laps { loop_free: BigUint, laps: BigUint },
    /// The same, from markings that were listed.
    ListedLaps { loop_free: BigUint, laps: BigUint },
    /// The paths of at most the length that was asked for.
    Short(BigUint),
}

#[derive(Default)]
pub(crate) struct PathFacts {
    pub has_cycle: Option<bool>,
    /// No path has more steps.
    pub longest: Option<f64>,
    pub counts: Option<WalkCounts>,
}

/// Counts the path criteria among `wanted` where `facts` allow, and bounds the others.
pub(crate) fn paths_without_graph(
    size: &Size,
    facts: PathFacts,
    wanted: &[Criterion],
    options: &PathOptions,
    limits: &Limits,
) -> PathCounts {
    let mut found = Findings::of_size(size, options.k.max(1), options.max_length);
    let mut stopped = None;
    if let Some(longest) = facts.longest {
        found.all.bounds.cap(size.walks_log10(longest), Method::LongestPath);
    }
    let has_laps =
        matches!(facts.counts, Some(WalkCounts::Laps { .. } | WalkCounts::ListedLaps { .. }));
    let method = match &facts.counts {
        Some(WalkCounts::ListedLaps { laps, .. }) if laps.bits() == 0 => Method::Condensation,
        Some(WalkCounts::ListedLaps { .. }) => Method::FeedbackVertex,
        _ => Method::SymbolicWalks,
    };
    match facts.counts {
        Some(WalkCounts::Short(paths)) => found.all.settle(paths, &[method]),
        Some(WalkCounts::Laps { loop_free, laps } | WalkCounts::ListedLaps { loop_free, laps }) => {
            let totals = Totals { paths: Natural::from(loop_free), laps: Natural::from(laps) };
            let budget = &mut digits_budget(options, limits);
            stopped = found.settle_by_laps(&totals, &Natural::ONE, method, budget).err();
        }
        None => {}
    }
    if facts.has_cycle == Some(false) && !has_laps {
        found.all.bounds.meet(found.loop_free.bounds);
        found.note_acyclic();
    }
    PathCounts { counts: found.answers(wanted), stopped }
}
