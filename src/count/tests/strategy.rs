//! The answers as callers get them, on random graphs.

use num_bigint::BigUint;
use proptest::prelude::*;

use super::enumerate;
use super::methods::graphs_and_ks;
use crate::count::{
    Count, Criterion, PathCounts, PathOptions, Quotient, Size, bound_paths, count_paths, lift_paths,
};
use crate::graph::testing::{cases, explored, occurrence_graphs};
use crate::graph::{Components, Graph, Node, ShortestPaths};
use crate::limits::Limits;

/// Checks every answer against enumeration, and says whether all were exact or infinite.
fn check(graph: &Graph, options: &PathOptions, found: &PathCounts) -> bool {
    let count = |k| enumerate(graph, k, options.max_length);
    let components = Components::new(graph, &Limits::default()).unwrap();
    let acyclic =
        graph.pairs().all(|(source, target)| components.of(source) < components.of(target));
    let finite = acyclic || options.max_length.is_some();
    let expected = [
        count(1).map(|(paths, _)| paths),
        count(1).map(|(paths, laps)| paths + laps),
        count(options.k).map(|(paths, _)| paths),
        finite.then(|| count(u32::MAX)).flatten().map(|(paths, _)| paths),
    ];
    assert_eq!(found.counts.len(), 4);
    for (answer, expected) in found.counts.iter().zip(expected) {
        let Some(expected) = expected else { continue };
        let holds = match &answer.count {
            Count::Exact(count) => *count == expected.into(),
            Count::Infinite => false,
            Count::AtLeast(count) => *count <= expected.into(),
            Count::Bounded { lower_log10, upper_log10 } => {
                (*lower_log10..=*upper_log10).contains(&(expected as f64).log10())
            }
        };
        assert!(holds, "{answer:?} against {expected}");
    }
    assert!(finite || found.counts[3].count.exact().is_none());
    found.counts.iter().all(|answer| matches!(answer.count, Count::Exact(_) | Count::Infinite))
}

fn options(k: u32, max_length: Option<u64>, effort: u64) -> PathOptions {
    PathOptions { k, max_length, effort, ..PathOptions::default() }
}

fn lengths() -> impl Strategy<Value = Option<u64>> {
    prop::option::of(0..14u64)
}

/// Two copies of `graph` side by side, and their quotient by the swap with its weights and sizes.
fn square_and_quotient(graph: &Graph) -> (Graph, Graph, Vec<u64>, Vec<BigUint>) {
    let step = |&(left, right): &(Node, Node)| {
        let lefts = graph.successors(left).iter().map(|&next| (next, right));
        let mut all: Vec<_> =
            lefts.chain(graph.successors(right).iter().map(|&n| (left, n))).collect();
        all.sort_unstable();
        all.dedup();
        all
    };
    let sizes = std::cell::RefCell::new(Vec::new());
    let quotient = explored((0, 0), |pair| {
        sizes.borrow_mut().push(BigUint::from(if pair.0 == pair.1 { 1u8 } else { 2 }));
        step(pair).into_iter().map(|(left, right)| (left.min(right), left.max(right))).collect()
    });
    let weights = vec![1; quotient.arc_count()];
    (explored((0, 0), step), quotient, weights, sizes.into_inner())
}

#[test]
fn wide_layers_are_counted_in_pieces() {
    // Each step doubles the paths, and every marking soon ends some.
    let size = 20_000;
    let graph = explored(0, |&node: &u32| vec![2 * node % size, (2 * node + 1) % size]);
    let found =
        count_paths(&graph, &[Criterion::Paths], &options(1, Some(50), 1), &Limits::default());
    assert_eq!(found.counts[0].count, Count::Exact(((1_u64 << 51) - 1).into()));
}

#[test]
fn a_limit_on_all_paths_leaves_the_other_counts() {
    let graph = explored(0, |&node: &u32| vec![node.saturating_sub(1), 999.min(node + 1)]);
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(1);
    let limits = Limits { deadline: Some(deadline), ..Limits::default() };
    let wanted = [Criterion::LoopFreePaths, Criterion::Paths];
    let found = count_paths(&graph, &wanted, &options(1, Some(1 << 20), 1), &limits);
    assert!(found.stopped.is_some());
    assert_eq!(found.counts[0].count, Count::Exact(1000_u32.into()));
    let expected = f64::from((1 << 20) + 1) * 2_f64.log10();
    let Count::Bounded { lower_log10, upper_log10 } = found.counts[1].count else { panic!() };
    assert!((lower_log10..expected + 7.0).contains(&expected) && expected <= upper_log10);
}

#[test]
fn a_length_that_binds_only_k_visits_leaves_loop_free_paths_easy() {
    let graph = explored(0, |&node: &u32| {
        vec![node + 1, node + 2, node].into_iter().filter(|&next| next < 40).collect()
    });
    let found = count_paths(&graph, Criterion::ALL, &options(2, Some(50), 0), &Limits::default());
    // The sum of the first 40 Fibonacci numbers.
    assert_eq!(found.counts[0].count, Count::Exact(267_914_295_u32.into()));
    // Counting by length is no linear pass, so it needs a budget.
    assert!(found.counts[2].count.exact().is_none());
    let found = count_paths(&graph, Criterion::ALL, &options(2, Some(50), 1), &Limits::default());
    assert!(found.counts[2].count.exact().is_some());
}

proptest! {
    #![proptest_config(cases(150))]

    #[test]
    fn small_graphs_are_exact((graph, k) in graphs_and_ks(), length in lengths()) {
        let options = options(k, length, 1);
        let found = count_paths(&graph, Criterion::ALL, &options, &Limits::default());
        prop_assert!(check(&graph, &options, &found));
    }

    #[test]
    fn bounds_hold_at_no_effort((graph, k) in graphs_and_ks(), length in lengths()) {
        let options = options(k, length, 0);
        check(&graph, &options, &count_paths(&graph, Criterion::ALL, &options, &Limits::default()));
    }

    #[test]
    fn bounds_hold_without_arcs((graph, k) in graphs_and_ks(), length in lengths()) {
        let degrees = graph.nodes().map(|node| graph.arcs(node).len() as u64);
        let size = Size {
            markings: ShortestPaths::new(&graph).nodes_within(length.unwrap_or(u64::MAX)).into(),
            arcs: graph.arc_count().into(),
            max_out_degree: degrees.clone().max().filter(|_| k != 2),
            cyclic: degrees.min() != Some(0),
        };
        let options = options(k, length, 1);
        check(&graph, &options, &bound_paths(&size, Criterion::ALL, &options));
    }

    #[test]
    fn lifting_is_exact_or_encloses(graph in occurrence_graphs(4, 2), k in 1..4u32, length in lengths()) {
        let (full, graph, weights, sizes) = square_and_quotient(&graph);
        let quotient = Quotient { graph: &graph, weights: &weights, orbit_sizes: &sizes };
        let options = options(k, length, 0);
        check(&full, &options, &lift_paths(&quotient, Criterion::ALL, &options, &Limits::default()));
    }

    #[test]
    fn lifting_and_the_closed_form_are_exact_where_every_cycle_is_a_lap(
        rows in prop::collection::vec(prop::collection::vec(1..4u32, 0..3), 1..5),
        k in 1..4u32,
        length in lengths(),
    ) {
        // A fan from the start into two copies of an acyclic graph, each of which may lead back.
        let step = |&(copy, node): &(u32, u32)| match node {
            0 => vec![(0, 1), (1, 1)],
            _ => {
                let onward = rows[node as usize - 1].iter().map(|skip| node + skip);
                onward.map(|next| if next as usize > rows.len() { (0, 0) } else { (copy, next) }).collect()
            }
        };
        let full = explored((0, 0), step);
        let graph = explored((0, 0), |at| step(at).iter().map(|next| (0, next.1)).collect()).merged();
        let weights: Vec<_> = graph.pairs().map(|(source, _)| 1 + u64::from(source == 0)).collect();
        let sizes: Vec<_> = graph.nodes().map(|node| BigUint::from(node.min(1) + 1)).collect();
        let quotient = Quotient { graph: &graph, weights: &weights, orbit_sizes: &sizes };
        let (options, limits) = (options(k, length, 0), Limits::default());
        prop_assert!(check(&full, &options, &count_paths(&full, Criterion::ALL, &options, &limits)));
        prop_assert!(check(&full, &options, &lift_paths(&quotient, Criterion::ALL, &options, &limits)));
    }
}
