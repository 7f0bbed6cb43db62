//! The occurrence graph by the values of an expression: markings with one value are one node.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::{HashMap, HashSet};

use super::labels::{StepLabel, first_lines};
use super::{Edge, Figure, Head, MARKED, PLAIN, Picture, Shape, Vertex};
use crate::condition::View;
use crate::error::Result;
use crate::limits::Limits;
use crate::reduce::Reductions;
use crate::report::graph::{Labelled, reduction_mark};
use crate::report::words::counted;

const NODE_CHARS: usize = 28;
const EDGE_CHARS: usize = 24;

/// A graph in which all markings that give an expression one value are one node. See
/// [`OccurrenceGraph::view`](crate::OccurrenceGraph::view).
pub struct GraphView {
    figure: Figure,
    values: Vec<(String, u64)>,
}

impl GraphView {
    pub(crate) fn of(
        labelled: &Labelled<'_>,
        view: &View,
        reductions: &Reductions,
        limits: &Limits,
    ) -> Result<Self> {
        let (Labelled { space, graph, labels }, mut pacer) = (labelled, limits.pacer());
        let (mut values, mut numbers, mut classes) = (Vec::new(), HashMap::new(), Vec::new());
        for node in graph.nodes() {
            pacer.spend(256)?;
            let class = *numbers
                .entry(view.show(&space.engine, &space.cells(node))?)
                .or_insert_with_key(|value| {
                    values.push((value.clone(), 0));
                    values.len() - 1
                });
            values[class].1 += 1;
            classes.push(class);
        }
        let (mut bundles, mut seen) = (BTreeMap::<_, BTreeSet<_>>::new(), HashSet::new());
        for ((source, target), &id) in graph.pairs().zip(*labels) {
            pacer.spend(1)?;
            let ends = (classes[source as usize], classes[target as usize]);
            if seen.insert((ends, id)) {
                bundles
                    .entry(ends)
                    .or_default()
                    .insert(StepLabel::brief(labelled.net(), &space.engine.binding(id)));
            }
        }
        let node = |(at, (value, markings)): (usize, &(String, u64))| {
            let mut lines = first_lines(std::slice::from_ref(value), NODE_CHARS);
            lines.push(counted(*markings, "marking"));
            Vertex {
                lines,
                shape: Shape::Card,
                fill: if at == 0 { MARKED } else { PLAIN },
                start: at == 0,
            }
        };
        let edges = bundles.into_iter().map(|((from, to), steps)| {
            let label = StepLabel::bundle(steps.into_iter().collect(), EDGE_CHARS);
            Edge { from, to, label, head: Head::Arrow, stroke: None }
        });
        let picture = Picture {
            nodes: values.iter().enumerate().map(node).collect(),
            edges: edges.collect(),
            places: 0,
        };
        let mut caption =
            "The occurrence graph, with a node for each value of the view.".to_owned();
        caption.extend(reduction_mark(reductions).map(|mark| format!(" {mark}")));
        Ok(Self { figure: Figure { picture, caption }, values })
    }

    /// Each value as CPN ML, with the number of markings that have it. The first is the initial one's.
    pub fn values(&self) -> &[(String, u64)] {
        &self.values
    }

    /// The picture as SVG. One of over 1,500 nodes and arcs is an error.
    pub fn to_svg(&self) -> Result<String> {
        self.figure.svg()
    }

    /// The picture for Graphviz.
    pub fn to_dot(&self) -> String {
        self.figure.picture.dot()
    }
}

impl std::fmt::Debug for GraphView {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("GraphView").field("values", &self.values).finish_non_exhaustive()
    }
}
