//! Graphs whose counts are known, beyond the reach of enumeration.

use num_bigint::BigUint;

use crate::count::{Answer, Count, Criterion, PathOptions, count_paths};
use crate::graph::Graph;
use crate::graph::testing::explored;
use crate::limits::{Limits, Stop};

fn grid(side: i32) -> Graph {
    explored((0, 0), |&(x, y)| {
        let around = [(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)].into_iter();
        around.filter(|(x, y)| (0..side).contains(x) && (0..side).contains(y)).collect()
    })
}

fn answer(graph: &Graph, criterion: Criterion, options: PathOptions) -> Answer {
    count_paths(graph, &[criterion], &options, &Limits::default()).counts.remove(0)
}

fn exact(digits: &str) -> Count {
    Count::Exact(digits.parse().unwrap())
}

#[test]
fn a_long_buffer_goes_to_the_frontier() {
    let buffer =
        explored(0u8, |&n| [n + 1, n.wrapping_sub(1)].into_iter().filter(|&n| n <= 100).collect());
    let options = PathOptions { k: 3, ..PathOptions::default() };
    let found = answer(&buffer, Criterion::KMarkingPaths, options);
    assert_eq!(found.count, exact("215422077727583529630886373049860028728956279"));
    assert_eq!(found.method.as_ref().unwrap().to_string(), "frontier");
}

#[test]
fn a_deep_acyclic_graph_has_all_its_digits() {
    let ladder = explored((0u32, 0), |&(n, _)| {
        (0..2).filter(|_| n < 5000).map(|side| (n + 1, side)).collect()
    });
    let expected = Count::Exact((BigUint::from(1u8) << 5001) - 1u8);
    assert_eq!(answer(&ladder, Criterion::Paths, PathOptions::default()).count, expected);
}

#[test]
fn a_huge_k_or_length_is_answered_at_once() {
    let cycle = Graph::from_rows([vec![1], vec![2], vec![1]]);
    let options = PathOptions { k: u32::MAX, ..PathOptions::default() };
    assert_eq!(answer(&cycle, Criterion::KMarkingPaths, options).count, exact("8589934591"));
    let options = PathOptions { max_length: Some(u64::MAX), ..PathOptions::default() };
    let count = answer(&cycle, Criterion::Paths, options.clone()).count;
    assert_eq!(count, exact("18446744073709551616"));
    assert_eq!(answer(&grid(2), Criterion::Paths, options).count.kind(), "bounded");
}

#[test]
fn a_bound_names_the_component_in_the_way() {
    let options = PathOptions { effort: 0, ..PathOptions::default() };
    let found = answer(&grid(7), Criterion::LoopFreePaths, options);
    let obstacle = found.obstacle.unwrap();
    assert_eq!((obstacle.markings, obstacle.first_marking), (48, 1));
    assert!(obstacle.more_effort_may_help);
}

#[test]
fn a_limit_leaves_bounds() {
    let limits = Limits { deadline: Some(std::time::Instant::now()), ..Limits::default() };
    let found = count_paths(&grid(9), Criterion::ALL, &PathOptions::default(), &limits);
    assert_eq!(found.stopped, Some(Stop::Timeout));
    assert_eq!(found.counts[0].count.kind(), "bounded");
}

#[test]
fn the_estimate_is_a_close_lower_bound() {
    let (graph, limits) = (grid(7), Limits::default());
    let budget = &mut crate::budget::Budget::new(20_000_000, &limits);
    let steps = crate::count::steps::Steps::of(&graph);
    let estimate = crate::count::estimate::estimate(steps, 1, u64::MAX, 1, budget).unwrap();
    let truth = 19_012_099_005f64.log10();
    assert!((truth - 2.2..truth - 1.0).contains(&estimate.lower_log10), "{estimate:?}");
}
