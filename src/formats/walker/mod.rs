//! The models of GraphWalker and AltWalker, in JSON or drawn in yEd. Each is translated to `.cpnl`.

mod graphml;
mod json;
mod script;
mod translate;

pub(super) use graphml::read as read_graphml;
pub(super) use json::{is_json, read as read_json};
pub(crate) use translate::BOUND;

use crate::diagnostic::Span;

/// One model of a file, which has variables of its own.
#[derive(Default)]
struct Graph {
    name: String,
    /// The id of its start element.
    start: Option<String>,
    actions: Vec<Span>,
    vertices: Vec<Element>,
    edges: Vec<Element>,
}

/// A vertex or an edge.
#[derive(Default)]
struct Element {
    id: String,
    name: String,
    line: usize,
    actions: Vec<Span>,
    requirements: Vec<String>,
    is_blocked: bool,
    /// Of a vertex.
    shared_state: Option<String>,
    /// Of an edge.
    guard: Option<Span>,
    source: Option<String>,
    target: Option<String>,
}

/// What a model without a name is called.
fn name_of_file(file: &str) -> String {
    std::path::Path::new(file).file_prefix().unwrap_or_default().to_string_lossy().into_owned()
}
