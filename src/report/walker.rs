//! Writes steps as the paths that GraphWalker and AltWalker give and take offline.

use std::path::Path;

use hashbrown::HashSet;
use unicode_ident::{is_xid_continue, is_xid_start};

use crate::net::{Net, WalkerElement, WalkerModel, WalkerStart};

/// The elements that the walkers visit for the steps of a net.
pub(super) enum Walk<'a> {
    /// The net is one of their models, whose test code knows its own names.
    Own { model: &'a WalkerModel, at: Option<usize> },
    /// Any other net is one vertex, with an edge for each transition and one that resets. The
    /// walkers call a method for the model and for each edge, so these are identifiers.
    Loops { model: String, edges: Vec<String> },
}

/// An element, and whether it gets the step's data. If not, it gets the expected marking.
pub(super) type Visit = (WalkerElement, bool);

impl<'a> Walk<'a> {
    pub fn new(net: &'a Net) -> Self {
        if let Some(model) = &net.walker {
            return Self::Own { model, at: None };
        }
        let stem = Path::new(&*net.file).file_prefix().unwrap_or_default().to_string_lossy();
        let model = identifier(if stem.starts_with(is_xid_start) { "" } else { "Model" }, &stem);
        Self::Loops { model, edges: edges(net) }
    }

    /// The visits for a transition or, without one, for the start of a test.
    pub fn visits(&mut self, transition: Option<usize>) -> Vec<Visit> {
        let (model, at) = match self {
            Self::Own { model, at } => (model, at),
            Self::Loops { model, edges } => {
                let element = |id, name: &str| WalkerElement {
                    model: model.clone(),
                    id,
                    name: name.to_owned(),
                };
                let id = format!("e{}", transition.map_or(0, |index| index + 1));
                let edge = element(id, transition.map_or("reset", |index| &edges[index]));
                return vec![(edge, true), (element("v0".into(), "v_marking"), false)];
            }
        };
        let vertex = |number: usize| model.vertices[number].element.clone();
        let mut visits = Vec::new();
        match (transition.map(|index| &model.edges[index]), model.start) {
            (None, WalkerStart::Edge(_)) => *at = None,
            (None, WalkerStart::Vertex(start)) => *at = Some(start),
            (Some(edge), _) => {
                // The walk goes on from another vertex with the same shared state.
                let jump = edge.source.filter(|&source| at.is_some_and(|at| at != source));
                visits.extend(jump.map(|source| (vertex(source), true)));
                visits.push((edge.element.clone(), true));
                *at = Some(edge.target);
            }
        }
        visits.extend(at.map(|at| (vertex(at), false)));
        visits.retain(|(element, _)| !element.name.is_empty());
        visits
    }
}

/// Python, Java and C#, in which the walkers' tests are written, take the letters of any script.
fn identifier(prefix: &str, name: &str) -> String {
    format!("{prefix}{}", name.replace(|c| !is_xid_continue(c), "_"))
}

/// A distinct identifier for each transition.
fn edges(net: &Net) -> Vec<String> {
    let mut taken = HashSet::new();
    let edge = |(number, name): (usize, &str)| {
        let mut edge = identifier("e_", name);
        while !taken.insert(edge.clone()) {
            edge += &format!("_{number}");
        }
        edge
    };
    (1..).zip(net.transitions.iter().map(|transition| &*transition.name)).map(edge).collect()
}
