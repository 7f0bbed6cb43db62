//! Ways and observers, against a naive search.

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::sync::Mutex;

use super::*;
use crate::engine::{BindingId, Cell};
use crate::explore::deadlock::Deadlock;
use crate::explore::tests::{engine_of, growing_counters, naive_graph, naive_step};
use crate::graph::ShortestPaths;
use crate::limits::Spill;
use crate::results::Check;
use crate::testing::{RandomNets, check_nets};
use crate::threads::on_threads;

/// The markings whose cells pass a test.
struct Where<F>(F);

impl<F: Fn(&[Cell]) -> bool + Sync> Target for Where<F> {
    fn matcher(&self, engine: &Arc<dyn Engine>) -> Matcher<'_> {
        let engine = Arc::clone(engine);
        Box::new(move |markings, matches| {
            let markings = markings.chunks_exact(engine.width()).enumerate();
            let matching = markings.filter(|(_, packed)| self.0(&engine.unpacked(packed)));
            matches.extend(matching.map(|(at, _)| at));
            Ok(())
        })
    }
}

/// The first shortest way in binding order, by the definition.
fn naive_way(engine: &Arc<dyn Engine>, is_sought: impl Fn(&[Cell]) -> bool) -> Option<Way> {
    let (markings, graph, labels) = naive_graph(engine.ground().unwrap(), 30_000).unwrap();
    let node = markings.iter().position(|cells| is_sought(cells))?;
    let label = |pair: &[u32]| {
        labels[graph.arcs(pair[0]).find(|&arc| graph.target(arc) == pair[1]).unwrap()]
    };
    let steps = ShortestPaths::new(&graph).path_to(node as u32).windows(2).map(label).collect();
    Some(Way { steps, cells: markings[node].clone() })
}

/// Checks that the way can be fired, and ends where it says.
fn replay(engine: &Arc<dyn Engine>, way: &Way) {
    let net = engine.ground().unwrap();
    let fire = |cells: Vec<Cell>, step: &BindingId| {
        naive_step(net, &cells).into_iter().find(|(id, _)| id == step).expect("it is enabled").1
    };
    assert_eq!(way.steps.iter().fold(net.initial(), fire), way.cells);
}

fn found(sought: Result<Sought>) -> Option<Way> {
    match sought.unwrap() {
        Sought::Found(way) => Some(way),
        Sought::Absent { .. } => None,
    }
}

fn on_disk(engine: &Arc<dyn Engine>, target: &dyn Target, keep: Keep) -> Option<Way> {
    let folder = tempfile::tempdir().unwrap();
    let limits = Limits { memory: 1 << 40, ..Limits::default() };
    let observer = FirstMatch { target, max_markings: None };
    let task =
        Task { observer: Some(&observer), keeps_levels: true, ..Task::new(Record::Size, &limits) };
    let spill = Spill { folder: folder.path().into(), resume: false };
    let way = spill::with_scratch_set(engine, task, &spill, 256, |set| {
        seek(Box::new(set), task, target, keep)
    });
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
    found(way)
}

/// Picks about one marking in 40, all over the graph.
fn is_picked(cells: &[Cell]) -> bool {
    cells.iter().fold(7_u64, |hash, cell| (hash ^ cell).wrapping_mul(0x9e37_79b9_7f4a_7c15)) >> 32
        < (1 << 32) / 40
}

#[test]
fn the_way_is_the_first_shortest_one_and_respects_a_longest_length() {
    check_nets(RandomNets::ALL_FEATURES.take(80), 40, |text| {
        let engine = engine_of(text);
        let seek = |length| shortest_way(&engine, &Where(is_picked), length, &Limits::default());
        let expected = naive_way(&engine, is_picked);
        assert_eq!(found(seek(None)), expected);
        let Some(steps) = expected.as_ref().map(|way| way.steps.len() as u64).filter(|&n| n > 1)
        else {
            return false;
        };
        assert_eq!(found(seek(Some(steps))), expected);
        assert!(matches!(seek(Some(steps - 1)), Ok(Sought::Absent { is_whole: false, .. })));
        true
    });
}

#[test]
fn widening_threads_and_the_disk_do_not_change_the_way() {
    let net = growing_counters();
    let is_deep = |cells: &[Cell]| cells.iter().filter(|&&tokens| tokens >= 36).count() == 2;
    let expected = naive_way(&engine_of(&net), is_deep);
    assert_eq!(expected.as_ref().unwrap().steps.len(), 24);
    let mut through_least = HashSet::new();
    for threads in [1, 4] {
        let check = || {
            let sought = shortest_way(&engine_of(&net), &Where(is_deep), None, &Limits::default());
            assert_eq!(found(sought), expected);
            assert_eq!(on_disk(&engine_of(&net), &Where(is_deep), Keep::All), expected);
            on_disk(&engine_of(&net), &Where(is_deep), Keep::Least).unwrap()
        };
        let way = on_threads(NonZeroUsize::new(threads), check).unwrap();
        replay(&engine_of(&net), &way);
        assert!(is_deep(&way.cells) && way.steps.len() == 24);
        through_least.insert(way.steps);
    }
    assert_eq!(through_least.len(), 1);
}

#[test]
fn a_match_is_found_in_an_infinite_graph_and_a_limit_is_an_error() {
    let engine = engine_of("place a; place b; transition s { out a; } transition t { out b; }");
    let limits = Limits { max_markings: Some(20), ..Limits::default() };
    let seek = |tokens| shortest_way(&engine, &Where(|c: &[Cell]| c[1] == tokens), None, &limits);
    // Levels 0 to 4 hold 15 markings, so level 5 is the last that is looked at.
    assert_eq!(found(seek(5)).unwrap().steps, [BindingId(1); 5]);
    assert_eq!(seek(6).unwrap_err().kind(), ErrorKind::Stopped(Stop::MaxMarkings));
}

#[test]
fn both_ways_to_a_deadlock_lead_to_one() {
    check_nets(RandomNets::ALL_FEATURES.take(80), 15, |text| {
        let (engine, limits) = (engine_of(text), Limits::default());
        let is_dead = |cells: &[Cell]| naive_step(engine.ground().unwrap(), cells).is_empty();
        let expected = naive_way(&engine, is_dead);
        assert_eq!(found(shortest_way(&engine, &Deadlock, None, &limits)), expected);
        let task = Task { checks: &[Check::Deadlock], ..Task::new(Record::Size, &limits) };
        let noted = task.run(Arc::clone(&engine)).unwrap().way_to_deadlock;
        assert_eq!(noted.is_some(), expected.is_some());
        noted.inspect(|way| replay(&engine, way)).is_some_and(|way| is_dead(&way.cells))
    });
}

#[test]
fn the_noted_way_to_a_deadlock_outlives_growth_and_widening() {
    let (engine, limits) = (engine_of(&growing_counters()), Limits::default());
    let task = Task { checks: &[Check::Deadlock], ..Task::new(Record::Size, &limits) };
    let space = on_threads(NonZeroUsize::new(4), || task.run(Arc::clone(&engine))).unwrap();
    let way = space.unwrap().way_to_deadlock.unwrap();
    replay(&engine, &way);
    assert_eq!(way.steps.len(), 90);
}

/// Collects the markings, and ends the search when it has `most`.
struct Collector {
    seen: Mutex<HashSet<Vec<Cell>>>,
    most: usize,
}

impl Observer for Collector {
    fn watcher(&self, engine: &Arc<dyn Engine>) -> Watcher<'_> {
        let engine = Arc::clone(engine);
        Box::new(move |markings| {
            let mut seen = self.seen.lock().unwrap();
            seen.extend(markings.chunks_exact(engine.width()).map(|it| engine.unpacked(it)));
            Ok(break_if(seen.len() >= self.most))
        })
    }
}

#[test]
fn an_observer_sees_every_marking_and_can_end_the_search() {
    let watch = |most| {
        let (collector, limits) = (Collector { seen: Mutex::default(), most }, Limits::default());
        let task = Task { observer: Some(&collector), ..Task::new(Record::Size, &limits) };
        let run = || task.run(engine_of(&growing_counters())).unwrap();
        let ending = on_threads(NonZeroUsize::new(4), run).unwrap().ending;
        (ending == Ending::Complete, collector.seen.into_inner().unwrap().len())
    };
    assert_eq!(watch(usize::MAX), (true, 31 * 31 * 31));
    assert!(matches!(watch(100), (false, 100..3000)));
}
