//! The parallel search against a naive explorer.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU32, Ordering};

use super::*;
use crate::engine::{
    self, BindingId, Equivalence, Expander, Fault, ReducedEngine, Reduction, Successors, Word,
};
use crate::formats::net_from;
use crate::graph::Graph;
use crate::limits::Stop;
use crate::net::{Binding, GroundNet, expand};
use crate::testing::{RandomNets, check_nets};

/// Each enabled transition with its target, by the definition.
pub(crate) fn naive_step(net: &GroundNet, tokens: &[u64]) -> Vec<(BindingId, Vec<u64>)> {
    let enabled = || (0..net.transition_count()).filter(|&t| net.arcs(t).enabled(tokens));
    let urgent = enabled().map(|t| net.priority(t)).min();
    let fire = |t: usize| {
        let (arcs, mut next) = (net.arcs(t), tokens.to_vec());
        arcs.inputs.iter().for_each(|arc| next[arc.place as usize] -= arc.weight);
        arcs.resets.iter().for_each(|&place| next[place as usize] = 0);
        arcs.outputs.iter().for_each(|arc| next[arc.place as usize] += arc.weight);
        (BindingId(t as u32), next)
    };
    enabled().filter(|&t| Some(net.priority(t)) == urgent).map(fire).collect()
}

/// The markings, the graph and its labels, unless there are more than `most` markings.
pub(crate) fn naive_graph(
    net: &GroundNet,
    most: usize,
) -> Option<(Vec<Vec<u64>>, Graph, Vec<BindingId>)> {
    let (mut markings, mut rows, mut labels) = (vec![net.initial()], Vec::new(), Vec::new());
    let mut nodes = HashMap::from([(net.initial(), 0)]);
    while rows.len() < markings.len() && markings.len() <= most {
        let mut row = Vec::new();
        for (binding, next) in naive_step(net, &markings[rows.len()]) {
            labels.push(binding);
            row.push(*nodes.entry(next.clone()).or_insert_with(|| {
                markings.push(next);
                markings.len() as u32 - 1
            }));
        }
        rows.push(row);
    }
    (markings.len() <= most).then(|| (markings, Graph::from_rows(rows), labels))
}

/// Checks both kinds of search on `engine` against the naive one, if the net is small enough.
pub(crate) fn agrees_with_naive(engine: &Arc<dyn Engine>, most: usize) -> bool {
    let Some((markings, graph, labels)) = naive_graph(engine.ground().unwrap(), most) else {
        return false;
    };
    let limits = Limits::default();
    let space = explore(Arc::clone(engine), Record::Graph, &limits).unwrap();
    assert_eq!(space.graph.as_ref(), Some(&graph));
    assert_eq!(space.labels(&limits).unwrap(), labels);
    for (node, cells) in (0..).zip(&markings) {
        assert_eq!((&space.cells(node), space.find(cells)), (cells, Some(node)));
    }
    let (runs, engine) = (space.runs(), &space.engine);
    assert_eq!(engine.bounds(&runs, &limits), engine::bounds_by_cells(&**engine, &runs, &limits));
    let shape = explore(Arc::clone(engine), Record::Shape, &limits).unwrap();
    let (found, numbered) = (shape.graph.as_ref().unwrap(), |node| space.find(&shape.cells(node)));
    assert_eq!((found.node_count(), numbered(0)), (graph.node_count(), Some(0)));
    for node in found.nodes() {
        let successors = graph.successors(numbered(node).unwrap()).iter().copied().map(Some);
        assert!(found.successors(node).iter().map(|&next| numbered(next)).eq(successors));
        assert_eq!(shape.find(&shape.cells(node)), Some(node));
    }
    let lean = explore(Arc::clone(engine), Record::Size, &limits).unwrap();
    let dead = graph.nodes().filter(|&node| graph.successors(node).is_empty()).count();
    let figures =
        (lean.markings as usize, lean.tally.arcs as usize, lean.tally.dead_markings as usize);
    assert_eq!(figures, (markings.len(), labels.len(), dead));
    assert!(lean.tally.occurred.iter().eq(space.tally.occurred.iter()));
    true
}

pub(super) fn engine_of(text: &str) -> Arc<dyn Engine> {
    let limits = Limits::default();
    engine::ground_engine(Arc::new(expand(&net_from(text), &limits).unwrap()), &limits).unwrap()
}

fn ending_of(text: &str) -> Ending {
    let limits = Limits { max_markings: Some(300), ..Limits::default() };
    explore(engine_of(text), Record::Size, &limits).unwrap().ending
}

#[test]
fn the_search_agrees_with_a_naive_one() {
    check_nets(RandomNets::ALL_FEATURES.take(100), 100, |text| {
        agrees_with_naive(&engine_of(text), 400)
    });
}

#[test]
fn some_random_nets_have_dead_markings_and_most_have_none() {
    let has_dead_marking = |text: &String| {
        explore(engine_of(text), Record::Size, &Limits::default()).unwrap().tally.dead_markings > 0
    };
    let with_dead = RandomNets::ALL_FEATURES.take(100).filter(has_dead_marking).count();
    assert!((20..50).contains(&with_dead), "{with_dead} nets have a dead marking");
}

#[test]
fn a_witness_can_be_pumped() {
    let nets = RandomNets { unbounded: true, markings: 5..=60, ..RandomNets::ALL_FEATURES };
    check_nets(nets.take(60), 25, |text| {
        let engine = engine_of(text);
        let net = engine.ground().unwrap();
        let witness = pump::PumpFinder::new(&engine).find_pump(50_000, &Limits::default());
        let Some(witness) = witness.unwrap() else { return false };
        let fire = |tokens: Vec<u64>, step: &Binding| {
            let mut arcs = naive_step(net, &tokens).into_iter();
            arcs.find(|(id, _)| engine.binding(*id) == *step).expect("the step is enabled").1
        };
        let mut tokens = witness.prefix.iter().fold(net.initial(), fire);
        for _ in 0..5 {
            let more = witness.pump.iter().fold(tokens.clone(), fire);
            assert!(more.iter().sum::<u64>() > tokens.iter().sum());
            tokens = more;
        }
        true
    });
}

/// An engine with a bug: one worker panics, some batches into the search.
pub(super) struct Panicking {
    batches: Arc<AtomicU32>,
}

impl Panicking {
    /// Runs `search` on such an engine with four threads. It must end in the engine's panic.
    pub fn reaches_the_caller_of(search: impl FnOnce(Arc<dyn Engine>) + Send) {
        let ring = |n| {
            format!(
                "place a{n} = 1; place b{n};
                transition s{n} {{ in a{n}; out b{n}; }} transition t{n} {{ in b{n}; out a{n}; }}"
            )
        };
        let inner = engine_of(&(0..16).map(ring).collect::<String>());
        let engine = ReducedEngine::around(inner, Arc::new(Self { batches: Arc::default() }));
        let run = || crate::threads::on_threads(NonZeroUsize::new(4), || search(engine));
        let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&"a bug in the engine"));
    }
}

impl Reduction for Panicking {
    fn expander(self: Arc<Self>, inner: &Arc<dyn Engine>) -> Box<dyn Expander> {
        Box::new(PanickingExpander { inner: inner.expander(), batches: Arc::clone(&self.batches) })
    }

    fn equivalence(&self) -> Option<&dyn Equivalence> {
        None
    }
}

struct PanickingExpander {
    inner: Box<dyn Expander>,
    batches: Arc<AtomicU32>,
}

impl Expander for PanickingExpander {
    fn expand(&mut self, markings: &[Word], out: &mut Successors) -> Result<(), Fault> {
        assert!(self.batches.fetch_add(1, Ordering::Relaxed) != 50, "a bug in the engine");
        self.inner.expand(markings, out)
    }
}

#[test]
fn a_panic_in_a_worker_reaches_the_caller() {
    Panicking::reaches_the_caller_of(|engine| {
        _ = explore(engine, Record::Size, &Limits::default())
    });
}

/// Counters that pass many powers of two, behind enough places that the words have few spare bits.
pub(super) fn growing_counters() -> String {
    let padding = (0..27).map(|n| format!("place x{n}; transition y{n} {{ in x{n}; }}\n"));
    let counters = (0..3).map(|n| {
        format!("place a{n} = 30; place b{n}; transition t{n} {{ in a{n}; out b{n}: 3; }}\n")
    });
    padding.chain(counters).collect()
}

#[test]
fn growth_and_widening_give_the_same_graph_on_any_number_of_threads() {
    for threads in [1, 2, 16] {
        let agrees = || agrees_with_naive(&engine_of(&growing_counters()), 30_000);
        assert!(crate::threads::on_threads(NonZeroUsize::new(threads), agrees).unwrap());
    }
}

#[test]
fn a_graph_without_dead_markings_keeps_its_shape_on_any_number_of_threads() {
    let net = growing_counters() + "place x = 1; transition idle { in x; out x; }";
    let agrees = || agrees_with_naive(&engine_of(&net), 30_000);
    assert!(crate::threads::on_threads(NonZeroUsize::new(4), agrees).unwrap());
}

#[test]
fn a_witness_comes_before_a_deeper_fault() {
    let net = "place clock; place heap; transition tick { out clock; }
        transition flood { in clock: 40; out heap: 4000000000000000000; }";
    assert!(matches!(ending_of(net), Ending::Unbounded(_)));
}

#[test]
fn the_pump_finder_looks_a_little_past_its_witness() {
    let net = "place a = 1; place b, c; transition pump { read a; out b; }
        transition stop { in a; out c; } transition end { in c; }";
    let space = explore(engine_of(net), Record::Size, &Limits::default()).unwrap();
    assert!(matches!(space.ending, Ending::Unbounded(_)) && space.tally.dead_markings > 0);
    assert_eq!(space.tally.occurred.iter().count(), 3);
}

#[test]
fn a_depth_limit_leaves_the_last_markings_unexpanded() {
    let engine = engine_of("place a; place b; transition s { out a; } transition t { out b; }");
    let space = explore_within(engine, Record::Graph, Some(3), &Limits::default()).unwrap();
    assert_eq!((space.markings, space.tally.arcs, space.ending), (10, 12, Ending::Complete));
}

#[test]
fn pumping_proves_nothing_across_an_inhibitor_or_a_capacity() {
    assert!(matches!(ending_of("place a; transition t { out a; }"), Ending::Unbounded(_)));
    let stopped = Ending::Stopped(Stop::MaxMarkings);
    assert_eq!(ending_of("place a; transition t { inhibitor a: 500; out a; }"), stopped);
    assert_eq!(ending_of("place a capacity 500; transition t { out a; }"), stopped);
    assert_eq!(ending_of("place a capacity 299; transition t { out a; }"), Ending::Complete);
}

#[test]
fn token_overflow_names_the_place_and_the_way_there() {
    let text =
        "place fuel = 3; place heap; transition t { in fuel; out heap: 4000000000000000000; }";
    let error =
        explore(engine_of(text), Record::Size, &Limits::default()).err().unwrap().to_string();
    assert!(error.contains("tokens on heap") && error.contains("reached by: t, t"), "{error}");
}
