//! An occurrence graph that is kept: to walk it, to write it, and to ask it again.

use std::fmt;
use std::io::Write;
use std::sync::{Arc, OnceLock};

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::model::BuiltGraph;
use super::{Model, Options};
use crate::condition::View;
use crate::engine::BindingId;
use crate::error::Result;
use crate::graph::{Graph, Node, ShortestPaths};
use crate::report::graph::Labelled;
use crate::report::picture::Figure;
use crate::report::{GraphSummary, GraphView, Marking, Step};
use crate::strategy;
use crate::suite::Explored;

/// The complete occurrence graph of a model, or its reduction.
///
/// Its nodes are numbered breadth-first from 0, the initial marking, and the numbers are the same
/// at any number of threads. It serialises with all its `nodes` and `edges`.
///
/// ```
/// use occurra::{Criterion, Model, Options, PathOptions};
///
/// let options = Options::default();
/// let graph = Model::load("datasets/database.cpnl")?.graph(&options)?;
/// let first = &graph.arcs(0)[0];
/// assert_eq!((first.step.to_string(), first.target), ("SM {s = d(1)}".into(), 1));
/// assert_eq!(graph.marking(first.target).count("Active"), 1);
/// assert_eq!(graph.way_to(graph.nodes().end - 1)?.len(), 5);
///
/// // This counts on the graph that is there, with no second search.
/// let counts = graph.model().count(&[Criterion::Arcs], &PathOptions::default(), &options)?;
/// assert_eq!(counts.get(Criterion::Arcs).unwrap().to_string(), "42");
/// # Ok::<(), occurra::Error>(())
/// ```
pub struct OccurrenceGraph {
    model: Model,
    explored: Arc<Explored>,
    summary: GraphSummary,
    /// The binding of each arc.
    labels: Vec<BindingId>,
    shortest: OnceLock<ShortestPaths>,
}

/// An arc of an [`OccurrenceGraph`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GraphArc {
    /// The binding that occurs.
    pub step: Step,
    /// The node that it leads to.
    pub target: u64,
}

/// The format of a graph that is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GraphFormat {
    /// For Graphviz.
    Dot,
    /// Aldebaran, for CADP and mCRL2.
    Aut,
    /// What the graph serialises to, with `model`.
    Json,
}

impl Model {
    /// Builds the whole occurrence graph and keeps it. An infinite one is an error of the kind
    /// [`TooLarge`](crate::ErrorKind::TooLarge). See [`OccurrenceGraph`].
    pub fn graph(&self, options: &Options) -> Result<OccurrenceGraph> {
        options.run(|job| {
            options.warn_if_open(&self.net)?;
            strategy::refuse_diagrams(options.engine, "pictures and exports of the graph")?;
            let reduced = job.strategy(self, &job.lasting_limits())?.reduced()?.clone();
            let explored = Arc::new(Explored::new(&reduced, None, job.limits)?);
            let labels = explored.space.labels(job.limits)?;
            let built = BuiltGraph { reduced, explored: Arc::clone(&explored) };
            Ok(OccurrenceGraph {
                model: Self { graph: Some(Arc::new(built)), ..self.clone() },
                summary: GraphSummary::of(&explored.size),
                explored,
                labels,
                shortest: OnceLock::new(),
            })
        })
    }

    /// A picture of the occurrence graph as SVG: all of a small one, else its strongly connected
    /// components or its start. It explores only what it needs, so it serves infinite graphs too.
    ///
    /// ```
    /// use occurra::{Model, Options};
    ///
    /// let picture = Model::load("datasets/database.cpnl")?.draw_graph(&Options::default())?;
    /// assert!(picture.contains("<svg"));
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn draw_graph(&self, options: &Options) -> Result<String> {
        options.run(|job| Figure::sketch(&job.reduced(self, None)?, None, job.limits)?.svg())
    }
}

impl OccurrenceGraph {
    /// Which graph this is, and its size.
    pub fn summary(&self) -> &GraphSummary {
        &self.summary
    }

    /// The model, holding this graph. Its `explore`, `count`, `requirements`, `cover` and
    /// `generate` use the graph in place of a search, whenever their options have the graph's
    /// reductions and no `max_length`.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The numbers of its nodes.
    pub fn nodes(&self) -> std::ops::Range<u64> {
        0..self.explored.space.markings
    }

    /// The marking of a node. Under a reduction it is one of those that the node stands for.
    ///
    /// # Panics
    ///
    /// If the graph has no such node. So do [`arcs`](Self::arcs) and [`way_to`](Self::way_to).
    pub fn marking(&self, node: u64) -> Marking {
        Marking::of(&self.model.net, &self.labelled().marking(self.checked(node)))
    }

    /// The arcs that leave a node, by transition and then by the values of its variables.
    pub fn arcs(&self, node: u64) -> Vec<GraphArc> {
        let engine = &self.explored.space.engine;
        let arcs = self.shape().arcs(self.checked(node)).map(|arc| GraphArc {
            step: Step::of(&self.model.net, &engine.binding(self.labels[arc]), None),
            target: self.shape().target(arc).into(),
        });
        arcs.collect()
    }

    /// A firing sequence of the real net that follows a shortest path to a node.
    pub fn way_to(&self, node: u64) -> Result<Vec<Step>> {
        let shortest = self.shortest.get_or_init(|| ShortestPaths::new(self.shape()));
        let path = shortest.path_to(self.checked(node));
        let space = &self.explored.space;
        let way = Options::one_thread().run(|_| space.way_along(&path))?;
        let steps: Vec<_> = way.steps.iter().map(|&id| space.engine.binding(id)).collect();
        Ok(Step::all_of(&self.model.net, &steps))
    }

    /// The graph by the values of an expression, in which a place stands for its multiset as in a
    /// condition. Markings with one value are one node.
    ///
    /// ```
    /// use occurra::{Model, Options};
    ///
    /// let options = Options::default();
    /// let view = Model::load("datasets/sqlite.cpnl")?.graph(&options)?.view("ms_to_col Disk", &options)?;
    /// assert_eq!(view.values(), [("0".to_owned(), 41), ("1".to_owned(), 41)]);
    /// assert!(view.to_svg()?.contains("commit(1)"));
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn view(&self, view: &str, options: &Options) -> Result<GraphView> {
        options.run(|job| {
            let view = View::new(&self.model.net, view)?;
            GraphView::of(&self.labelled(), &view, &self.summary.reductions, job.limits)
        })
    }

    /// Writes the graph as a stream.
    ///
    /// ```
    /// use occurra::{GraphFormat, Model, Options};
    ///
    /// let (options, mut file) = (Options::default(), Vec::new());
    /// let graph = Model::load("datasets/database.cpnl")?.graph(&options)?;
    /// graph.write(GraphFormat::Aut, &options, &mut file)?;
    /// assert!(file.starts_with(b"des (0, 42, 28)"));
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn write(
        &self,
        format: GraphFormat,
        options: &Options,
        mut out: impl Write + Send,
    ) -> Result<()> {
        let out: &mut (dyn Write + Send) = &mut out;
        options.run(|job| {
            job.write(out, |out| match format {
                GraphFormat::Dot => self.labelled().write_dot(&self.summary.reductions, out),
                GraphFormat::Aut => self.labelled().write_aut(out),
                GraphFormat::Json => self.labelled().write_json(&self.summary, out),
            })
        })
    }

    fn shape(&self) -> &Graph {
        self.explored.space.graph.as_ref().expect("only a complete graph has labels")
    }

    fn labelled(&self) -> Labelled<'_> {
        Labelled { space: &self.explored.space, graph: self.shape(), labels: &self.labels }
    }

    fn checked(&self, node: u64) -> Node {
        assert!(self.nodes().contains(&node), "the graph has no node {node}");
        node as Node
    }
}

/// A list that is serialised as its items are made.
struct Stream<F>(F);

impl<F: Fn() -> I, I: Iterator<Item: Serialize>> Serialize for Stream<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

impl Serialize for OccurrenceGraph {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let labelled = self.labelled();
        let mut map = serializer.serialize_map(None)?;
        for (key, value) in &Labelled::head(&self.summary).0 {
            map.serialize_entry(key, value)?;
        }
        map.serialize_entry("nodes", &Stream(|| labelled.nodes()))?;
        map.serialize_entry("edges", &Stream(|| labelled.edges()))?;
        map.end()
    }
}

impl fmt::Debug for OccurrenceGraph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OccurrenceGraph").field("summary", &self.summary).finish_non_exhaustive()
    }
}
