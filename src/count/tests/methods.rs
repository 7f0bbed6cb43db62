//! Each method alone, on random graphs with self-loops and parallel arcs.

use proptest::prelude::*;

use super::enumerate;
use crate::budget::{Budget, Halt};
use crate::count::bounds::{Bounds, PathAndLapBounds};
use crate::count::condensed::{Condensed, Scc, Totals};
use crate::count::feedback;
use crate::count::frontier::{Aim, Frontier, Planner};
use crate::count::horizon::Horizon;
use crate::count::log10;
use crate::count::memo::Memo;
use crate::count::parallel_walks::ParallelWalks;
use crate::count::steps::Steps;
use crate::count::walks::{Walks, by_squaring};
use crate::count::weight::{Exact, Interval, Natural, Series, Weight};
use crate::graph::testing::{cases, explored, occurrence_graphs};
use crate::graph::{Components, Graph, ShortestPaths};
use crate::limits::Limits;

/// Crosses every component with one function.
struct By<F>(F);

impl<W: Clone, F> crate::count::flow::Crossing<W> for By<F>
where
    F: FnMut(&Scc<'_>, Vec<W>, &mut Budget<'_>) -> Result<Vec<W>, Halt> + Sync,
{
    fn cross(
        &mut self,
        scc: &Scc<'_>,
        inflow: &[W],
        budget: &mut Budget<'_>,
    ) -> Result<Vec<W>, Halt> {
        self.0(scc, inflow.to_vec(), budget)
    }
}

#[derive(Clone, Copy, Debug)]
enum Crossing {
    Feedback,
    Memo,
    SymmetricMemo,
    Frontier,
}

fn frontier<W: Weight>(scc: &Scc<'_>, inflow: &[W], one: &W, limits: &Limits) -> Frontier<W> {
    let shape = scc.shape();
    let entries = shape.nodes().filter(|&node| !inflow[node as usize].is_zero());
    let order = Planner::new(&shape, entries).search(&mut Budget::new(10_000, limits)).unwrap();
    Frontier::new(order, &scc.classes(), inflow, scc.k, one).unwrap()
}

fn condense(graph: &Graph, k: u32) -> Condensed<'_> {
    let find = if k == 1 { Components::opened } else { Components::new };
    Condensed::new(graph, find(graph, &Limits::default()).unwrap())
}

/// `None` if the method does not apply.
fn cross_by<W: Exact>(method: Crossing, graph: &Graph, k: u32, one: &W) -> Option<Totals<W>> {
    let limits = Limits::default();
    let totals = condense(graph, k).flow(
        k,
        one,
        &mut Budget::unlimited(&limits),
        &mut By(|scc: &Scc<'_>, inflow: Vec<W>, budget: &mut Budget<'_>| match method {
            Crossing::Feedback => feedback::cross(scc, &inflow, one, budget)?.ok_or(Halt::Effort),
            Crossing::Memo | Crossing::SymmetricMemo => {
                let mut memo = Memo::new(&scc.shape(), k, one);
                if matches!(method, Crossing::SymmetricMemo) {
                    memo.use_symmetries();
                }
                memo.cross(&inflow, budget)
            }
            Crossing::Frontier => frontier(scc, &inflow, one, &limits).run(budget),
        }),
    );
    totals.ok()
}

fn assert_totals<W: Exact>(totals: &Totals<W>, k: u32, (paths, laps): (u64, u64)) {
    assert_eq!(totals.paths.total(), paths.into());
    assert!(k > 1 || totals.laps.total() == laps.into());
}

fn check(method: Crossing, graph: &Graph, k: u32, length: u64) {
    if let Some(expected) = enumerate(graph, k, None)
        && let Some(totals) = cross_by(method, graph, k, &Natural::ONE)
    {
        assert_totals(&totals, k, expected);
    }
    if let Some(expected) = enumerate(graph, k, Some(length))
        && let Some(totals) = cross_by(method, graph, k, &Series::one(length))
    {
        assert_totals(&totals, k, expected);
    }
}

/// A graph small enough to enumerate for its k.
pub(super) fn graphs_and_ks() -> impl Strategy<Value = (Graph, u32)> {
    let graphs = |(nodes, degree, k)| (occurrence_graphs(nodes, degree), Just(k));
    prop::sample::select(vec![(12, 5, 1), (7, 4, 2), (5, 3, 3), (3, 3, 5)]).prop_flat_map(graphs)
}

/// Two copies of a random graph side by side, which can be swapped.
fn squares() -> impl Strategy<Value = Graph> {
    occurrence_graphs(3, 3).prop_map(|graph| {
        explored((0, 0), |&(left, right)| {
            let lefts = graph.successors(left).iter().map(|&next| (next, right));
            lefts.chain(graph.successors(right).iter().map(|&next| (left, next))).collect()
        })
    })
}

fn encloses(lower: f64, count: u64, upper: f64) -> bool {
    let count = (count as f64).log10();
    lower <= count + 1e-9 && count <= upper + 1e-9
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn the_feedback_form_crosses_components((graph, k) in graphs_and_ks(), length in 0..10u64) {
        check(Crossing::Feedback, &graph, k, length);
    }

    #[test]
    fn the_memo_crosses_components((graph, k) in graphs_and_ks(), length in 0..10u64) {
        check(Crossing::Memo, &graph, k, length);
    }

    #[test]
    fn symmetries_keep_the_memo_right(graph in squares(), k in 1..3u32, length in 0..8u64) {
        check(Crossing::SymmetricMemo, &graph, k, length);
    }

    #[test]
    fn the_frontier_crosses_components((graph, k) in graphs_and_ks(), length in 0..10u64) {
        check(Crossing::Frontier, &graph, k, length);
    }

    #[test]
    fn the_horizon_counts_short_paths((graph, k) in graphs_and_ks(), length in 0..12u64) {
        let (depths, limits) = (ShortestPaths::new(&graph), Limits::default());
        if let Some(expected) = enumerate(&graph, k, Some(length)) {
            // In small instalments, since a run must resume where it stopped.
            let (mut horizon, mut work) = (Horizon::new(&graph, &depths, k, length), 100);
            while horizon.run(&mut Budget::new(work, &limits)).is_err() {
                work *= 2;
            }
            assert_totals(&horizon.totals, k, expected);
        }
    }

    #[test]
    fn walks_are_paths_with_no_limit_on_visits(graph in occurrence_graphs(6, 3), length in 0..9u64) {
        let (limits, steps) = (Limits::default(), Steps::of(&graph));
        let expected = enumerate(&graph, u32::MAX, Some(length)).unwrap().0.into();
        let (mut walks, budget) = (Walks::from_start(&Natural::ONE), &mut Budget::unlimited(&limits));
        walks.extend(steps, length, budget).unwrap();
        prop_assert_eq!(&walks.total.total(), &expected);
        prop_assert_eq!(&ParallelWalks::new(steps, &limits).unwrap().count(length).unwrap(), &expected);
        prop_assert_eq!(by_squaring(steps, length, &Natural::ONE, budget).unwrap().total(), expected);
    }

    #[test]
    fn the_sweep_carries_under_any_weights(graph in occurrence_graphs(6, 3), length in 0..120u64, shift in 0..50u32) {
        let weights: Vec<_> = (0..graph.arc_count() as u64).map(|arc| (arc % 3) << shift).collect();
        let steps = Steps { graph: &graph, weights: (shift % 4 > 0).then_some(&weights) };
        let (limits, mut walks, mut bounds) = (Limits::default(), Walks::from_start(&Natural::ONE), Bounds::NONE);
        walks.extend(steps, length, &mut Budget::unlimited(&limits)).unwrap();
        let (sweep, expected) = (ParallelWalks::new(steps, &limits).unwrap(), walks.total.total());
        sweep.enclose(length, &mut bounds).unwrap();
        prop_assert!([bounds.lower.log10, bounds.upper.log10].iter().all(|log| (log - log10(&expected)).abs() < 1e-9));
        prop_assert_eq!(sweep.count(length).unwrap(), expected);
    }

    #[test]
    fn the_beam_encloses_the_count((graph, k) in graphs_and_ks(), work in 1..30u64) {
        let (limits, one) = (Limits::default(), Interval::ONE);
        let aim = if work % 2 == 0 { Aim::Lower } else { Aim::Upper };
        let beam = |scc: &Scc<'_>, inflow: Vec<Interval>, _: &mut Budget<'_>| {
            let budget = &mut Budget::new(500 * work * scc.arc_count() * u64::from(k * k), &limits);
            frontier(scc, &inflow, &one, &limits).run_beam(&scc.classes(), aim, budget)
        };
        let totals = condense(&graph, k).flow(k, &one, &mut Budget::unlimited(&limits), &mut By(beam));
        if let (Ok(Totals { paths, .. }), Some((count, _))) = (totals, enumerate(&graph, k, None)) {
            let upper = if aim == Aim::Upper { paths.upper.log10() } else { f64::INFINITY };
            prop_assert!(encloses(paths.lower.log10(), count, upper));
        }
    }

    #[test]
    fn the_window_and_the_permanent_enclose_the_count((graph, k) in graphs_and_ks(), work in 2..40u64) {
        let (limits, mut found) = (Limits::default(), PathAndLapBounds::NONE);
        let budget = &mut Budget::new(200 * work * (graph.arc_count() as u64 + 1), &limits);
        found.by_window(Steps::of(&graph), k, budget).unwrap();
        found.by_components(&condense(&graph, k), k, &mut Budget::new(0, &limits)).unwrap();
        if let Some((paths, laps)) = enumerate(&graph, k, None) {
            prop_assert!(encloses(found.paths.lower.log10, paths, found.paths.upper.log10));
            prop_assert!(k > 1 || encloses(found.laps.lower.log10, laps, found.laps.upper.log10));
        }
    }
}
