//! Pictures of occurrence graphs: the whole of a small one, else its condensation or its start.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::labels::{StepLabel, first_lines};
use super::{Edge, Head, LINE_CHARS, MARKED, PLAIN, Picture, Shape, Vertex, paint};
use crate::count::Criterion;
use crate::engine::{Engine, Successors};
use crate::error::Result;
use crate::explore::{Record, StateSpace, explore_within};
use crate::graph::{self, Components, Graph};
use crate::limits::Limits;
use crate::net::{Marking, Net};
use crate::reduce::Reduced;
use crate::report::graph::reduction_mark;
use crate::report::words::plural;
use crate::suite::Covered;

/// A graph is drawn whole up to this many nodes and edges. A larger picture cannot be read.
const MAX_NODES: usize = 120;
const MAX_EDGES: usize = 300;

/// Of a graph that is too large, the first so many markings are drawn.
const NEIGHBOURHOOD: usize = 40;

/// A marking with more marked places than this is told by what the step to it changed.
const SHORT_MARKING: usize = 4;

/// Lines are wrapped at `ROW_CHARS / n` characters, where `n` is the most markings at one depth,
/// but never at fewer than `LEAST_CHARS`.
const ROW_CHARS: usize = 150;
const LEAST_CHARS: usize = 20;

/// A graph with more markings is not built for the sake of a picture.
const SKETCHED_MARKINGS: u64 = 200_000;

/// A picture of a graph, and the sentence that says what it shows.
pub(crate) struct Figure {
    pub picture: Picture,
    pub caption: String,
}

impl Figure {
    /// Explores as much as a picture needs, so that it serves huge and infinite graphs too.
    pub fn sketch(reduced: &Reduced, covered: Option<&Covered>, limits: &Limits) -> Result<Self> {
        let mut figure = Self::explore(&reduced.engine, covered, limits)?;
        figure.caption.extend(reduction_mark(&reduced.reductions).map(|mark| format!(" {mark}")));
        Ok(figure)
    }

    fn explore(
        engine: &Arc<dyn Engine>,
        covered: Option<&Covered>,
        limits: &Limits,
    ) -> Result<Self> {
        let limits =
            Limits { max_markings: Some(SKETCHED_MARKINGS), spill: None, ..limits.clone() };
        let explore = |depth| explore_within(Arc::clone(engine), Record::Graph, depth, &limits);
        let mut space = explore(None)?;
        if space.graph.is_some() {
            return Self::of(&space, covered, &limits);
        }
        for depth in 1..=NEIGHBOURHOOD as u64 {
            space = explore(Some(depth))?;
            if space.markings > NEIGHBOURHOOD as u64 {
                break;
            }
        }
        Self::start(&space, covered)
    }

    /// The picture of a complete graph. Markings and arcs are coloured by what is `covered`.
    fn of(space: &StateSpace, covered: Option<&Covered>, limits: &Limits) -> Result<Self> {
        let graph = space.require_graph()?;
        if graph.node_count() <= MAX_NODES && graph.arc_count() <= MAX_EDGES {
            return Self::markings(
                space,
                graph.node_count(),
                covered,
                "The occurrence graph.".to_owned(),
            );
        }
        let components = Components::new(graph, limits)?;
        if covered.is_none() && (2..=MAX_NODES).contains(&components.count()) {
            let condensation = components.condensation(graph);
            if condensation.arc_count() <= MAX_EDGES {
                return Ok(Self::condensed(&components, &condensation));
            }
        }
        Self::start(space, covered)
    }

    fn start(space: &StateSpace, covered: Option<&Covered>) -> Result<Self> {
        let graph = space.require_graph()?;
        let edges_among = |shown: usize| {
            let targets = (0..shown as graph::Node).flat_map(|node| graph.successors(node));
            targets.filter(|&&target| (target as usize) < shown).count()
        };
        let most = NEIGHBOURHOOD.min(graph.node_count());
        let shown =
            (2..=most).rev().find(|&shown| edges_among(shown) <= MAX_EDGES / 2).unwrap_or(1);
        let caption = format!("The first {shown} markings of a graph that is too large to draw.");
        Self::markings(space, shown, covered, caption)
    }

    /// The first markings, with the arcs between them.
    fn markings(
        space: &StateSpace,
        shown: usize,
        covered: Option<&Covered>,
        mut caption: String,
    ) -> Result<Self> {
        let graph = space.require_graph()?;
        let engine = &space.engine;
        let net = space.engine.net();
        let mut expander = engine.expander();
        let mut successors = Successors::default();
        let mut parents = vec![None; shown];
        // Parallel arcs that are covered alike share an edge.
        let mut bundles = BTreeMap::<_, Vec<_>>::new();
        for source in (0..shown as graph::Node).filter(|&node| !graph.arcs(node).is_empty()) {
            space.fire_again([source].into_iter(), &mut *expander, &mut successors)?;
            for (arc, &binding) in graph.arcs(source).zip(&successors.bindings) {
                let from = source as usize;
                let to = graph.target(arc) as usize;
                if to < shown {
                    parents[to] = parents[to].or(Some(from).filter(|_| to > 0));
                    let met = covered.map(|covered| covered.meets(Criterion::Arcs, arc));
                    bundles
                        .entry((from, to, met))
                        .or_default()
                        .push(StepLabel::of(net, &engine.binding(binding)));
                }
            }
        }
        let markings: Vec<_> =
            (0..shown).map(|node| engine.marking(&space.cells(node as graph::Node))).collect();
        let is_long = markings.iter().any(|marking| net.marked(marking).count() > SHORT_MARKING);
        if is_long {
            caption += " Each marking after 0 shows what changed from the one that it names.";
        }
        let chars = (ROW_CHARS / breadth(&parents)).clamp(LEAST_CHARS, LINE_CHARS);
        let node = |(at, parent): (usize, Option<usize>)| {
            let lines = match parent.filter(|_| is_long) {
                Some(parent) => [
                    vec![format!("{at}, from {parent}")],
                    changes(net, &markings[parent], &markings[at]),
                ],
                None => [
                    vec![at.to_string()],
                    net.marked(&markings[at]).map(|(name, bag)| format!("{name}: {bag}")).collect(),
                ],
            };
            let plain = if at == 0 { MARKED } else { PLAIN };
            let fill =
                covered.map_or(plain, |covered| paint(covered.meets(Criterion::Markings, at)).fill);
            let [mut lines, tokens] = lines;
            lines[0].extend(markings[at].clock().map(|clock| format!(" at time {clock}")));
            lines.extend(first_lines(&tokens, chars));
            Vertex { lines, shape: Shape::Card, fill, start: at == 0 }
        };
        let nodes = parents.into_iter().enumerate().map(node).collect();
        let edges = bundles.into_iter().map(|((from, to, met), steps)| Edge {
            from,
            to,
            // Most markings have several arcs, which share its width.
            label: StepLabel::bundle(steps, chars / 2),
            head: Head::Arrow,
            stroke: met.map(|met| paint(met).stroke),
        });
        Ok(Self { picture: Picture { nodes, edges: edges.collect(), places: 0 }, caption })
    }

    fn condensed(components: &Components, condensation: &Graph) -> Self {
        let members = components.members();
        let node = |component| {
            let markings = members.successors(component);
            let fill = if component == 0 { MARKED } else { PLAIN };
            let size = format!("{} marking{}", markings.len(), plural(markings.len() as u64));
            let lines = vec![size, format!("the first is {}", markings[0])];
            Vertex { lines, shape: Shape::Ellipse, fill, start: component == 0 }
        };
        let edge = |(from, to): (graph::Node, graph::Node)| Edge {
            from: from as usize,
            to: to as usize,
            label: String::new(),
            head: Head::Arrow,
            stroke: None,
        };
        let (nodes, edges) =
            (condensation.nodes().map(node).collect(), condensation.pairs().map(edge).collect());
        let caption =
            "The strongly connected components of a graph that is too large to draw.".to_owned();
        Self { picture: Picture { nodes, edges, places: 0 }, caption }
    }
}

/// A line for the tokens that each place lost, and one for those that it gained.
fn changes(net: &Net, before: &Marking, after: &Marking) -> Vec<String> {
    let places = net.place_ids().zip(before.bags.iter().zip(&after.bags));
    let moves = places.flat_map(|(place, (before, after))| {
        [(place, '−', before.saturating_sub(after)), (place, '+', after.saturating_sub(before))]
    });
    let moves = moves.filter(|(.., tokens)| !tokens.is_empty());
    moves
        .map(|(place, sign, tokens)| {
            format!("{} {sign} {}", net.place(place).name, net.show_tokens(place, &tokens))
        })
        .collect()
}

/// The most markings at one depth of the tree that `parents` gives. A parent comes before its
/// child.
fn breadth(parents: &[Option<usize>]) -> usize {
    let mut depths = Vec::<usize>::new();
    let mut counts = vec![0; parents.len() + 1];
    for parent in parents {
        let depth = parent.and_then(|parent| depths.get(parent)).map_or(0, |depth| depth + 1);
        depths.push(depth);
        counts[depth] += 1;
    }
    counts.into_iter().fold(1, usize::max)
}
