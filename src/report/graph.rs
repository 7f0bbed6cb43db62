//! The occurrence graph as text: Graphviz dot, Aldebaran aut and JSON. Each is written as a stream.

use std::io::{self, Write};

use hashbrown::HashMap;
use serde_json::Value;

use super::json::Keys;
use super::{GraphSummary, Step, printable};
use crate::engine::BindingId;
use crate::explore::StateSpace;
use crate::graph::{Graph, Node};
use crate::net::{Binding, Marking, Net};
use crate::reduce::Reductions;

/// A graph with the binding of each arc.
pub(crate) struct Labelled<'a> {
    pub space: &'a StateSpace,
    pub graph: &'a Graph,
    pub labels: &'a [BindingId],
}

/// Text as a dot string, with its quotes.
pub(crate) fn dot_string(text: &str) -> String {
    let line =
        |line| printable(line).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("\"{}\"", text.split('\n').map(line).collect::<Vec<_>>().join("\\n"))
}

/// The sentence that keeps the picture of a reduced graph from being taken for the whole graph.
pub(super) fn reduction_mark(reductions: &Reductions) -> Option<String> {
    let names = reductions.names();
    (!names.is_empty()).then(|| format!("This graph is reduced by: {}.", names.join(", ")))
}

/// A silent or internal step is `i`, the internal action of the Aldebaran format.
fn aut_label(net: &Net, binding: &Binding) -> String {
    let transition = net.transition(binding.transition);
    if transition.call.is_none() && (transition.silent || net.has_calls()) {
        return "i".to_owned();
    }
    // The format has no escapes, and some of its readers end a label at any double quote.
    let label = printable(&net.show_step(binding)).replace('"', "'");
    // Readers would hide a visible step of either name, so it is written with its empty binding.
    if matches!(label.trim(), "i" | "tau") { label + " {}" } else { label }
}

impl Labelled<'_> {
    pub fn net(&self) -> &Net {
        self.space.engine.net()
    }

    pub fn marking(&self, node: Node) -> Marking {
        self.space.engine.marking(&self.space.cells(node))
    }

    /// Calls `write` for each arc in order, with its binding as `show` gives it once.
    fn each_arc(
        &self,
        show: impl Fn(&Binding) -> String,
        mut write: impl FnMut(Node, &str, Node) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut shown = HashMap::new();
        self.graph.pairs().zip(self.labels).try_for_each(|((source, target), &id)| {
            write(
                source,
                shown.entry(id).or_insert_with(|| show(&self.space.engine.binding(id))),
                target,
            )
        })
    }

    /// A graph that the `reductions` have made gets a title that says so.
    pub fn write_dot(&self, reductions: &Reductions, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "digraph occurrences {{\n  node [shape=box, style=rounded];")?;
        if let Some(mark) = reduction_mark(reductions) {
            writeln!(out, "  label={};\n  labelloc=t;", dot_string(&mark))?;
        }
        for node in self.graph.nodes() {
            let marking = self.space.shown(node);
            let places = marking.places.iter().map(|(name, bag)| format!("\n{name}: {bag}"));
            let clock = marking.clock.map(|clock| format!(" at time {clock}")).unwrap_or_default();
            let label = dot_string(&format!("{node}{clock}{}", places.collect::<String>()));
            writeln!(
                out,
                "  {node} [label={label}{}];",
                if node == 0 { ", penwidth=2" } else { "" }
            )?;
        }
        self.each_arc(
            |binding| dot_string(&self.net().show_step(binding)),
            |source, label, target| writeln!(out, "  {source} -> {target} [label={label}];"),
        )?;
        writeln!(out, "}}")
    }

    pub fn write_aut(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "des (0, {}, {})", self.graph.arc_count(), self.graph.node_count())?;
        self.each_arc(
            |binding| aut_label(self.net(), binding),
            |source, label, target| writeln!(out, "({source}, \"{label}\", {target})"),
        )
    }

    /// The keys before `nodes` and `edges`.
    pub fn head(summary: &GraphSummary) -> Keys {
        Keys::head(None).and(summary.keys())
    }

    pub fn nodes(&self) -> impl Iterator<Item = Value> {
        self.graph.nodes().map(|node| {
            let marking = self.space.shown(node);
            let keys = Keys::default().figure("id", node);
            let keys = keys.value("marking", Value::from_iter(marking.places));
            keys.some_figure("clock", marking.clock).into()
        })
    }

    pub fn edges(&self) -> impl Iterator<Item = Value> {
        self.graph.pairs().zip(self.labels).map(|((source, target), &id)| {
            let step = Step::of(self.net(), &self.space.engine.binding(id), None);
            Keys::default().figure("from", source).figure("to", target).and(step.keys()).into()
        })
    }

    /// Writes what [`head`](Self::head), [`nodes`](Self::nodes) and [`edges`](Self::edges) give, with
    /// `model`. For speed, the text of each binding is made only once.
    pub fn write_json(&self, summary: &GraphSummary, out: &mut dyn Write) -> io::Result<()> {
        let head = Value::from(Self::head(summary).with_model(&self.net().file)).to_string();
        write!(out, "{},\"nodes\":[", &head[..head.len() - 1])?;
        for (at, node) in self.nodes().enumerate() {
            write!(out, "{}{node}", if at == 0 { "" } else { "," })?;
        }
        write!(out, "],\"edges\":[")?;
        let mut separator = "";
        self.each_arc(
            |binding| Value::from(Step::of(self.net(), binding, None).keys()).to_string(),
            |source, step, target| {
                let separator = std::mem::replace(&mut separator, ",");
                write!(out, "{separator}{{\"from\":\"{source}\",\"to\":\"{target}\",{}", &step[1..])
            },
        )?;
        writeln!(out, "]}}")
    }
}
