//! The bounds that remain when only the size of the graph is known.

use num_bigint::BigUint;

use super::{Count, Criterion, PathCount, PathCounts, PathOptions, log10};
use crate::graph::Graph;

/// What is known of a complete occurrence graph whose arcs were not kept.
pub(crate) struct Size {
    pub markings: BigUint,
    pub arcs: BigUint,
    pub max_out_degree: Option<u64>,
    /// True only if it is known that every marking has a successor.
    pub deadlock_free: bool,
}

impl Size {
    pub(super) fn of(graph: &Graph) -> Self {
        let degrees = graph.nodes().map(|node| graph.arcs(node).len() as u64);
        Self {
            markings: graph.node_count().into(),
            arcs: graph.arc_count().into(),
            max_out_degree: degrees.clone().max(),
            deadlock_free: degrees.min() != Some(0),
        }
    }
}

/// Bounds the path criteria among `wanted` by the size of the graph alone.
pub(crate) fn bound_paths(size: &Size, wanted: &[Criterion], options: &PathOptions) -> PathCounts {
    let markings = log10(&size.markings);
    let degree = log10(&(&size.arcs + &size.markings)) - markings;
    let lower = if options.max_length.is_some() { 0.0 } else { markings };
    let upper = |k: u32| f64::from(k) * 10f64.powf(markings) * degree;
    let count = |criterion| match criterion {
        Criterion::Paths if options.max_length.is_some() => Count::AtLeast(1u8.into()),
        Criterion::Paths if size.deadlock_free => Count::Infinite,
        Criterion::Paths => Count::AtLeast(size.markings.clone()),
        Criterion::KMarkingPaths => Count::between(lower, upper(options.k)),
        _ => Count::between(lower, upper(1)),
    };
    let answer = |&criterion| PathCount {
        criterion,
        count: count(criterion),
        method: "size of the graph".to_owned(),
        obstacle: None,
        estimate: None,
    };
    let asked = Criterion::ALL.iter().filter(|c| c.is_about_paths() && wanted.contains(c));
    PathCounts { counts: asked.map(answer).collect(), stopped: None }
}
