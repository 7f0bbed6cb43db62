//! Pictures of nets and graphs, as dot for Graphviz or as SVG that needs nothing else.
//!
//! Places are ellipses and transitions are boxes, each with its inscriptions under its name.

mod canvas;
mod draw;
mod labels;
mod layout;
mod occurrences;
mod view;

use std::fmt::Write;

pub(crate) use canvas::{Canvas, text_width};
pub(crate) use occurrences::Figure;
pub use view::GraphView;

use super::graph::dot_string;
use super::printable;
use crate::ml::Kind;
use crate::net::{ArcKind, Direction, Label, Net, NetArc, PlaceId, Transition};

/// A line of a label is cut after this many characters.
const LINE_CHARS: usize = 48;

/// Guards, calls and the expressions of arcs are wrapped at this many characters.
const INSCRIPTION_CHARS: usize = 32;

const PLAIN: &str = "#ffffff";
const MARKED: &str = "#e3efff";
const PORT: &str = "#fff4d6";
const SHADED: &str = "#d9d9d9";

struct Paint {
    fill: &'static str,
    stroke: &'static str,
}

/// Green for what is covered and red for what is not. The red is darker, for those who see no hue.
fn paint(covered: bool) -> Paint {
    match covered {
        true => Paint { fill: "#d8f5d8", stroke: "#2fa043" },
        false => Paint { fill: "#f5b5b0", stroke: "#a3201a" },
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    Ellipse,
    Box,
    /// A rounded box with a heading over a list.
    Card,
}

/// A place, a transition, a marking or a component, as it is drawn.
struct Vertex {
    lines: Vec<String>,
    shape: Shape,
    fill: &'static str,
    /// Whether it belongs at the top of the picture: a marked place, or the initial marking.
    start: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Head {
    Arrow,
    /// Of an inhibitor arc.
    Dot,
    /// Of a reset arc.
    Double,
}

struct Edge {
    from: usize,
    to: usize,
    label: String,
    head: Head,
    stroke: Option<&'static str>,
}

pub(crate) struct Picture {
    /// The places, and then the transitions.
    nodes: Vec<Vertex>,
    edges: Vec<Edge>,
    /// How many of the nodes are places. It is 0 in the picture of a graph.
    places: usize,
}

fn one_line(text: &str) -> String {
    printable(&text.split_whitespace().collect::<Vec<_>>().join(" ")).into_owned()
}

fn cut(text: &str, chars: usize) -> String {
    text.char_indices()
        .nth(chars)
        .map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

/// Users' text on one line of limited length.
fn line(text: &str) -> String {
    cut(&one_line(text), LINE_CHARS)
}

/// An inscription in lines of limited length.
fn wrapped(text: &str) -> Vec<String> {
    labels::first_lines(&[text.to_owned()], INSCRIPTION_CHARS)
}

fn place(net: &Net, id: PlaceId) -> Vertex {
    let place = net.place(id);
    let mut fill = PLAIN;
    let mut lines = vec![place.name.to_string()];
    let coloured = !matches!(place.colours.kind(), Kind::Unit(_));
    lines.extend(coloured.then(|| format!(": {}", place.colours.name())));
    if !place.initial.is_empty() {
        let dots = Some(place.initial.size()).filter(|&tokens| !coloured && tokens <= 3);
        lines.push(
            dots.map_or_else(|| net.show_tokens(id, &place.initial), |n| "●".repeat(n as usize)),
        );
        fill = MARKED;
    }
    lines.extend(place.capacity.map(|capacity| format!("capacity {capacity}")));
    if let Some(port) = &place.port {
        let way = if port.direction == Direction::Input { "input" } else { "output" };
        lines.push(format!("{way} at {}", port.pco));
        fill = PORT;
    }
    let lines = lines.iter().map(|text| line(text)).collect();
    Vertex { lines, shape: Shape::Ellipse, fill, start: !place.initial.is_empty() }
}

fn transition(transition: &Transition, has_calls: bool) -> Vertex {
    let mut lines = vec![line(&transition.name)];
    match &transition.call {
        Some(call) => {
            let arguments = Vec::from_iter(
                call.arguments.iter().map(|&slot| &*transition.variables[slot].name),
            );
            let result = call.result.as_ref().map(|it| format!(" → {}", it.0.span().text()));
            lines.extend(wrapped(&format!(
                "{}({}){}",
                call.name,
                arguments.join(", "),
                result.unwrap_or_default()
            )));
        }
        None => lines.extend((has_calls || transition.silent).then(|| "τ".to_owned())),
    }
    lines.extend(transition.guard.iter().flat_map(|guard| wrapped(guard.span().text())));
    lines.extend(
        transition.window.map(|(low, high)| format!("delay {}..{}", low.get(), high.get())),
    );
    Vertex { lines, shape: Shape::Box, fill: PLAIN, start: false }
}

fn edge(arc: &NetArc, transition: usize) -> Edge {
    let label = match (&arc.label, arc.kind) {
        (Label::Weight(1), _)
        | (_, ArcKind::Empty | ArcKind::Unready | ArcKind::Reset | ArcKind::Drain) => String::new(),
        (Label::Weight(weight), _) => weight.to_string(),
        (Label::Term(term), _) => wrapped(term.span().text()).join("\n"),
    };
    let place = arc.place.index();
    let (from, to, head) = match arc.kind {
        ArcKind::Input => (place, transition, Head::Arrow),
        ArcKind::Output => (transition, place, Head::Arrow),
        ArcKind::Inhibitor | ArcKind::Empty | ArcKind::Unready => (place, transition, Head::Dot),
        ArcKind::Reset | ArcKind::Drain => (place, transition, Head::Double),
    };
    Edge { from, to, label, head, stroke: None }
}

impl Picture {
    pub fn of(net: &Net) -> Self {
        let places = net.place_ids().map(|id| place(net, id));
        let has_calls = net.has_calls();
        let nodes =
            places.chain(net.transitions.iter().map(|it| transition(it, has_calls))).collect();
        let transitions = (net.places.len()..).zip(&net.transitions);
        let edges =
            transitions.flat_map(|(at, each)| each.arcs.iter().map(move |arc| edge(arc, at)));
        Self { nodes, edges: edges.collect(), places: net.places.len() }
    }

    /// Greys the transitions with these numbers.
    pub fn shaded(mut self, transitions: impl Iterator<Item = usize>) -> Self {
        transitions.for_each(|transition| self.nodes[self.places + transition].fill = SHADED);
        self
    }

    /// Colours each transition by whether it is covered.
    pub fn painted(mut self, covered: &[bool]) -> Self {
        let transitions = self.nodes[self.places..].iter_mut().zip(covered);
        transitions.for_each(|(node, &covered)| node.fill = paint(covered).fill);
        self
    }

    pub fn dot(&self) -> String {
        let mut dot =
            String::from("digraph net {\n  node [style=filled, fontname=\"sans-serif\"];\n");
        for (at, Vertex { lines, shape, fill, .. }) in self.nodes.iter().enumerate() {
            let label = dot_string(&lines.join("\n"));
            let shape = if *shape == Shape::Ellipse { "ellipse" } else { "box" };
            _ = writeln!(dot, "  n{at} [label={label}, shape={shape}, fillcolor=\"{fill}\"];");
        }
        for Edge { from, to, label, head, .. } in &self.edges {
            let mut attributes =
                Vec::from_iter((!label.is_empty()).then(|| format!("label={}", dot_string(label))));
            match head {
                Head::Arrow => {}
                Head::Dot => attributes.push("arrowhead=odot".to_owned()),
                Head::Double => attributes.push("arrowhead=normalnormal".to_owned()),
            }
            _ = match attributes.is_empty() {
                true => writeln!(dot, "  n{from} -> n{to};"),
                false => writeln!(dot, "  n{from} -> n{to} [{}];", attributes.join(", ")),
            };
        }
        dot + "}\n"
    }
}
