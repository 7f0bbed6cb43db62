//! Reads the paths that GraphWalker and AltWalker print, against the model that they walked.
//!
//! A path has no mark between its tests, so a new one begins where the start element comes again
//! and could not have been reached by a step.

use hashbrown::HashMap;
use serde::Deserialize;

use super::{Builder, Step};
use crate::diagnostic::{Diagnostic, Source};
use crate::error::Result;
use crate::limits::Limits;
use crate::net::{TransitionId, WalkerElement, WalkerModel, WalkerStart};

/// A vertex or an edge on a path. GraphWalker gives the id and the model only if it is verbose.
#[derive(Deserialize)]
struct Visit {
    #[serde(alias = "currentElementID")]
    id: Option<String>,
    #[serde(alias = "currentElementName")]
    name: Option<String>,
    #[serde(rename = "modelName")]
    model: Option<String>,
}

/// Elements by their name, or by their id if they have no name.
struct Index<'a>(HashMap<&'a str, Vec<(usize, &'a WalkerElement)>>);

impl<'a> Index<'a> {
    fn new(elements: impl Iterator<Item = &'a WalkerElement>) -> Self {
        let mut index = HashMap::<_, Vec<_>>::new();
        for (number, element) in elements.enumerate() {
            let key = if element.name.is_empty() { &element.id } else { &element.name };
            index.entry(&**key).or_default().push((number, element));
        }
        Self(index)
    }

    /// The elements that a visit may mean. Ids and the names of models only choose among them,
    /// since GraphWalker makes up its own for a drawing.
    fn find(&self, visit: &Visit) -> Vec<usize> {
        let mut found = self.0.get(visit.key()).cloned().unwrap_or_default();
        narrow(&mut found, |(_, element)| Some(&element.model) == visit.model.as_ref());
        narrow(&mut found, |(_, element)| Some(&element.id) == visit.id.as_ref());
        found.into_iter().map(|(number, _)| number).collect()
    }
}

impl Visit {
    fn key(&self) -> &str {
        self.name.as_deref().filter(|name| !name.is_empty()).or(self.id.as_deref()).unwrap_or("")
    }
}

/// Keeps those that fit, if any does.
fn narrow<T>(all: &mut Vec<T>, fits: impl Fn(&T) -> bool) {
    if all.iter().any(&fits) {
        all.retain(fits);
    }
}

/// Each visit with its line: the objects of an array, or one object after another.
fn visits(source: &Source) -> Result<Vec<(usize, Visit)>> {
    let (text, mut visits, mut line, mut at) = (&*source.text, Vec::new(), 1, 0);
    while let Some(gap) = text[at..].find(|c: char| !c.is_whitespace() && !"[],\x1a".contains(c)) {
        line += text[at..at + gap].matches('\n').count();
        at += gap;
        let mut objects = serde_json::Deserializer::from_str(&text[at..]).into_iter();
        let visit = objects.next().transpose().map_err(|cause| {
            let error = Diagnostic::error("this is no step of a path of GraphWalker or AltWalker");
            error.at_line(&source.file, line + cause.line().max(1) - 1, None)
        })?;
        visits.extend(visit.map(|visit| (line, visit)));
        line += text[at..at + objects.byte_offset()].matches('\n').count();
        at += objects.byte_offset();
    }
    Ok(visits)
}

pub(super) fn read(source: &Source, builder: &mut Builder<'_>, limits: &Limits) -> Result<()> {
    let model: &WalkerModel = builder.net.walker.as_ref().ok_or_else(|| {
        let message = "this is a path of GraphWalker or AltWalker, and the model is none of theirs";
        Diagnostic::error(message).located(&source.file)
    })?;
    let vertices = Index::new(model.vertices.iter().map(|vertex| &vertex.element));
    let edges = Index::new(model.edges.iter().map(|edge| &edge.element));
    let unnamed = Vec::from_iter(
        (0..model.edges.len()).filter(|&it| model.edges[it].element.name.is_empty()),
    );
    let state = |vertex: usize| model.vertices[vertex].state;
    let (mut tests, mut pacer) = (Vec::<(usize, Vec<Step>)>::new(), limits.pacer());
    // The vertices at which the walk may be.
    let mut here = Vec::new();
    let mut visits = visits(source)?.into_iter().peekable();
    while let Some((line, visit)) = visits.next() {
        pacer.spend(4)?;
        let is_here = |vertex| here.iter().any(|&at| state(at) == state(vertex));
        let leaves_here = |&edge: &usize| model.edges[edge].source.is_some_and(is_here);
        let is_start = |&edge: &usize| model.start == WalkerStart::Edge(edge);
        let (mut taken, mut reached) = (edges.find(&visit), vertices.find(&visit));
        let mut name = visit.key().to_owned();
        if taken.is_empty() {
            // A vertex with no edge before it follows an unnamed one, a shared state, or a restart.
            taken.extend(unnamed.iter().filter(|&edge| {
                (leaves_here(edge) || is_start(edge))
                    && reached.contains(&model.edges[*edge].target)
            }));
            let is_jump = reached.iter().any(|&it| is_here(it) && !here.contains(&it));
            let restarts =
                matches!(model.start, WalkerStart::Vertex(start) if reached.contains(&start));
            if is_jump || (taken.is_empty() && restarts) {
                tests.extend((!is_jump).then(|| (line, Vec::new())));
                here = reached;
                continue;
            }
            if taken.is_empty() && reached.iter().any(|it| here.contains(it)) {
                continue;
            }
        } else if let Some((_, next)) = visits.next_if(|(_, next)| {
            // After an edge into a vertex with no name comes no visit of that vertex.
            let is_named = taken
                .iter()
                .any(|&it| !model.vertices[model.edges[it].target].element.name.is_empty());
            is_named && !vertices.find(next).is_empty()
        }) {
            reached = vertices.find(&next);
            taken.retain(|&edge| reached.contains(&model.edges[edge].target));
            name += &format!(" to {}", next.key());
        }
        if tests.is_empty() || (!taken.iter().any(leaves_here) && taken.iter().any(is_start)) {
            tests.push((line, Vec::new()));
        }
        narrow(&mut taken, leaves_here);
        here = taken.iter().map(|&edge| model.edges[edge].target).collect();
        let transitions = Vec::from_iter(taken.iter().map(|&edge| TransitionId(edge as u32)));
        let step = builder.step_among(&name, &transitions);
        tests.last_mut().expect("a test has begun").1.push(step);
    }
    tests.into_iter().for_each(|(line, steps)| builder.add_test(None, line as u64, steps));
    Ok(())
}
