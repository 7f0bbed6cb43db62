//! Each method against a naive one, on random small graphs.

use std::collections::{BTreeSet, BinaryHeap, HashSet};

use proptest::prelude::*;

use super::sample::PathSampler;
use super::*;
use crate::count::{Criterion, PathOptions};
use crate::graph::testing::{cases, explored, occurrence_graphs};
use crate::limits::Limits;

/// The goals that the walks meet, after a check that they are walks.
fn met(graph: &Graph, goals: Goals<'_>, walks: &[Walk]) -> BTreeSet<usize> {
    for walk in walks {
        walk.iter().fold(0, |node, arc| {
            assert!(graph.arcs(node).contains(arc));
            graph.target(*arc)
        });
    }
    let home = (matches!(goals, Goals::Nodes) && !walks.is_empty()).then_some(0);
    walks.iter().flatten().map(|&arc| goals.of(graph, arc)).chain(home).collect()
}

fn postman(graph: &Graph, wanted: &[bool]) -> Vec<Walk> {
    let limits = Limits::default();
    Postman::new(graph, wanted, &limits)
        .unwrap()
        .walks(&ShortestPaths::new(graph), &limits)
        .unwrap()
}

/// The fewest steps and then tests that take every arc, by a search over the sets of arcs.
fn optimum(graph: &Graph) -> (u64, usize) {
    let all = (1_u32 << graph.arc_count()) - 1;
    let (mut heap, mut done) = (BinaryHeap::from([(0_i64, -1_i64, 0, 0)]), HashSet::new());
    loop {
        let (steps, tests, node, taken) = heap.pop().unwrap();
        if taken == all {
            return (-steps as u64, if all == 0 { 0 } else { -tests as usize });
        }
        if done.insert((node, taken)) {
            heap.push((steps, tests - 1, 0, taken));
            heap.extend(
                graph.arcs(node).map(|arc| (steps - 1, tests, graph.target(arc), taken | 1 << arc)),
            );
        }
    }
}

fn rules() -> impl Strategy<Value = PathRule> {
    (4..8_usize, proptest::option::of(0..6_u64)).prop_map(|(criterion, max_length)| {
        let criterion = Criterion::ALL[criterion];
        let max_length = max_length.or((criterion == Criterion::Paths).then_some(4));
        PathRule::new(criterion, &PathOptions { max_length, ..PathOptions::default() })
    })
}

/// The requirements, straight from their definition.
fn required(graph: &Graph, rule: PathRule) -> BTreeSet<Vec<Node>> {
    let within = |path: &[Node]| {
        path.iter().all(|a| path.iter().filter(|&b| a == b).count() as u64 <= rule.repeats)
    };
    let holds = |path: &Vec<Node>| {
        let closed = rule.closes && path.ends_with(&[0]) && within(&path[..path.len() - 1]);
        path.len() as u64 - 1 <= rule.max_length && (within(path) || closed)
    };
    let (mut open, mut found) = (vec![vec![0]], BTreeSet::new());
    while let Some(path) = open.pop() {
        let longer = graph
            .successors(path[path.len() - 1])
            .iter()
            .map(|&next| [&path[..], &[next]].concat());
        open.extend(longer.filter(holds));
        found.insert(path);
    }
    found
}

proptest! {
    #![proptest_config(cases(150))]

    #[test]
    fn the_postman_has_the_fewest_steps_and_then_tests(graph in occurrence_graphs(6, 3)) {
        prop_assume!(graph.arc_count() <= 10);
        let walks = postman(&graph, &vec![true; graph.arc_count()]);
        prop_assert_eq!(met(&graph, Goals::Arcs, &walks).len(), graph.arc_count());
        prop_assert_eq!((total_steps(&walks), walks.len()), optimum(&graph));
    }

    #[test]
    fn the_postman_takes_any_set_of_arcs(graph in occurrence_graphs(20, 3), set: u64) {
        let wanted: Vec<_> = (0..graph.arc_count()).map(|arc| set >> arc & 1 == 1).collect();
        let met = met(&graph, Goals::Arcs, &postman(&graph, &wanted));
        prop_assert!((0..wanted.len()).all(|arc| !wanted[arc] || met.contains(&arc)));
    }

    #[test]
    fn a_tour_meets_every_goal_within_its_length(
        graph in occurrence_graphs(12, 3),
        max_length in proptest::option::of(0..5_u64),
    ) {
        let labels: Vec<_> = (0..graph.arc_count() as u32).map(|arc| BindingId(arc % 4)).collect();
        let count = graph.arc_count().min(4);
        let shortest = ShortestPaths::new(&graph);
        let longest = max_length.unwrap_or(u64::MAX);
        for goals in [Goals::Nodes, Goals::Arcs, Goals::Labels { labels: &labels, of_label: &[0, 1, 2, 3], count }] {
            let wanted = goals.within(&graph, &shortest, max_length);
            for (goal, source) in goals.sources(&graph).into_iter().enumerate() {
                let walk = goals.shortest_walk(&graph, &shortest, goal, source);
                prop_assert_eq!(wanted[goal], walk.len() as u64 <= longest);
                prop_assert!(met(&graph, goals, &[walk]).contains(&goal));
            }
            let most = StepLimits { max_length: longest, max_steps: u64::MAX };
            let walks = tour(&graph, &shortest, goals, &wanted, most, &Limits::default());
            let walks = walks.unwrap().unwrap();
            prop_assert!(walks.iter().all(|walk| walk.len() as u64 <= longest));
            let expected: BTreeSet<_> = (0..wanted.len()).filter(|&goal| wanted[goal]).collect();
            prop_assert_eq!(met(&graph, goals, &walks), expected);
        }
    }

    #[test]
    fn paths_are_listed_counted_and_drawn_as_defined(graph in occurrence_graphs(5, 2), rule in rules()) {
        let graph = graph.merged();
        let required = required(&graph, rule);
        let (mut paths, mut listed) = (Paths::new(&graph, rule), Vec::new());
        while paths.advance() {
            let extensions = required.iter().filter(|other| other.starts_with(paths.path())).count();
            prop_assert_eq!(paths.is_maximal(), extensions == 1);
            listed.push(paths.path().to_vec());
        }
        prop_assert!(listed.iter().eq(&required));
        for budget in [0, u64::MAX] {
            let mut source = PathSampler::new(&graph, rule, 1, budget, &Limits::default()).unwrap();
            let mut drawn: Vec<_> = std::iter::from_fn(|| source.draw().map(<[_]>::to_vec)).collect();
            drawn.sort();
            prop_assert_eq!(&drawn, &listed);
        }
        let longer = PathRule { repeats: u64::MAX, closes: false, max_length: 6 };
        let suite: Vec<_> = self::required(&graph, longer).into_iter().step_by(5).collect();
        let held = |path: &Vec<Node>| suite.iter().any(|test| test.starts_with(path));
        let set = PathSet::new(suite.clone());
        prop_assert_eq!(set.count(rule), listed.iter().filter(|path| held(path)).count() as u64);
        prop_assert!(listed.iter().all(|path| set.contains(path) == held(path)));
    }
}

#[test]
fn a_sample_is_uniform_where_a_random_walk_is_not() {
    // A comb: a walk leaves the spine early, yet most paths are long.
    let graph = explored((0, false), |&(at, left)| match left || at == 9 {
        true => Vec::new(),
        false => vec![(at, true), (at + 1, false)],
    });
    let rule = PathRule::new(Criterion::LoopFreePaths, &PathOptions::default());
    let mut ends = vec![0; graph.node_count()];
    for seed in 0..1900 {
        let sample = sample_paths(
            &graph,
            rule,
            &PathSet::default(),
            SampleRequest { size: 1, seed, max_steps: 99 },
            &Limits::default(),
        );
        let sample = sample.unwrap().unwrap();
        assert!(sample.uniform);
        ends[*sample.paths[0].last().unwrap() as usize] += 1;
    }
    assert!(ends.len() == 19 && ends.iter().all(|times| (60..140).contains(times)), "{ends:?}");
}
