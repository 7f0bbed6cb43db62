//! A GraphWalker model drawn in yEd, where the labels hold all but the graph itself.

use std::ops::Range;
use std::sync::Arc;

use super::{Element, Graph, name_of_file, translate};
use crate::diagnostic::{Diagnostic, Source};
use crate::error::Result;
use crate::formats::Overrides;
use crate::formats::xml::{self, Xml};
use crate::limits::Limits;
use crate::net::Net;

/// What starts a field of a label, in any letter case, with the signs that may follow it.
const KEYWORDS: [(&str, &[char]); 6] = [
    ("BLOCKED", &[]),
    ("SHARED", &[':']),
    ("INIT", &[':']),
    ("REQTAG", &[':', '=']),
    ("weight", &['=']),
    ("dependency", &['=']),
];

pub(in crate::formats) fn read(
    mut xml: Xml<'_>,
    root: xml::Element,
    overrides: &Overrides,
    limits: &Limits,
) -> Result<Net> {
    let root = xml.tree(root, &["Resources"])?;
    xml.finish()?;
    let file = xml.file();
    let mut graph = Graph { name: name_of_file(file), ..Graph::default() };
    let mut stack = Vec::from_iter(root.children_named("graph"));
    while let Some(next) = stack.pop() {
        // A group is a node with a graph in it, and no vertex itself.
        let is_vertex = next.name() == "node" && next.child("graph").is_none();
        match next.name() {
            "edge" => graph.edges.push(element(file, next, "EdgeLabel")?),
            _ if is_vertex => graph.vertices.push(element(file, next, "NodeLabel")?),
            "graph" | "node" => stack.extend(next.children.iter().rev()),
            _ => {}
        }
    }
    if graph.vertices.iter().all(|vertex| vertex.name.is_empty()) {
        let error =
            Diagnostic::error("this GraphML is no GraphWalker model: no node has a label of yEd");
        return Err(error.located(file).into());
    }
    graph.vertices.iter_mut().for_each(|vertex| graph.actions.append(&mut vertex.actions));
    let starts = graph.vertices.extract_if(.., |it| it.name.eq_ignore_ascii_case("start"));
    for start in starts {
        for edge in graph.edges.iter_mut().filter(|edge| edge.source.as_ref() == Some(&start.id)) {
            edge.source = None;
            graph.start.get_or_insert_with(|| edge.id.clone());
        }
    }
    translate::net(file, &[graph], overrides, limits)
}

/// Reads a node or an edge. The actions of a node are those after `INIT:`.
fn element(file: &Arc<str>, node: &xml::Element, label_name: &str) -> Result<Element> {
    let attribute = |name| node.attribute(name).map(str::to_owned);
    let mut element = Element {
        id: attribute("id").unwrap_or_default(),
        line: node.position.line as usize,
        source: attribute("source"),
        target: attribute("target"),
        ..Element::default()
    };
    let shapes = node.children_named("data").flat_map(|data| &data.children);
    for label in shapes.flat_map(|shape| shape.children_named(label_name)) {
        let origin = format!("label of {}", element.id);
        read_label(
            &Source::embedded(file.clone(), origin, label.text_line as usize, &*label.text),
            &mut element,
        )?;
    }
    Ok(element)
}

fn read_label(label: &Arc<Source>, element: &mut Element) -> Result<()> {
    let text = &*label.text;
    let mut at = 0;
    while let Some(blanks) = text[at..].find(|c: char| !c.is_whitespace() && c != ';') {
        at += blanks;
        let until = |start: usize, ends: &dyn Fn(char) -> bool| {
            start..text[start..].find(ends).map_or(text.len(), |length| start + length)
        };
        let word = |start| until(start, &|c| c.is_whitespace() || matches!(c, '[' | '/' | ';'));
        let field = match keyword(text, at) {
            Some(("BLOCKED", end)) => {
                element.is_blocked = true;
                end..end
            }
            Some(("SHARED", start)) => {
                element.shared_state = Some(text[word(start)].to_owned());
                word(start)
            }
            Some(("REQTAG", start)) => {
                let line = until(start, &|c| c == '\n');
                element.requirements.extend(text[line.clone()].split(',').map(str::to_owned));
                line
            }
            Some(("INIT", start)) => {
                element.actions.push(label.span(actions(text, start)));
                actions(text, start)
            }
            Some((_, start)) => word(start),
            None if text[at..].starts_with('/') => {
                element.actions.push(label.span(actions(text, at + 1)));
                actions(text, at + 1)
            }
            None if text[at..].starts_with('[') => {
                let guard = until(at + 1, &|c| c == ']');
                if guard.end == text.len() {
                    Err(Diagnostic::error("this `[` is never closed").at(label.span(at..at + 1)))?;
                }
                element.guard = Some(label.span(guard.clone()));
                at..guard.end + 1
            }
            None if element.name.is_empty() => {
                element.name = text[word(at)].to_owned();
                word(at)
            }
            None => {
                let error = Diagnostic::error("a label has one name, with no blank in it");
                return Err(error.at(label.span(word(at))).into());
            }
        };
        at = field.end;
    }
    Ok(())
}

/// The keyword that starts at `at`, and where its value starts.
fn keyword(text: &str, at: usize) -> Option<(&'static str, usize)> {
    KEYWORDS.into_iter().find_map(|(word, signs)| {
        let (start, rest) = text[at..].split_at_checked(word.len())?;
        let value = match signs {
            _ if !start.eq_ignore_ascii_case(word) => None,
            [] => (start == word && !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_'))
                .then_some(rest),
            _ => rest.trim_start().strip_prefix(signs).map(|it| it.trim_start_matches([' ', '\t'])),
        };
        Some((word, text.len() - value?.len()))
    })
}

/// Actions end at the next keyword. But `weight = 3;`, with its semicolon, is an assignment.
fn actions(text: &str, start: usize) -> Range<usize> {
    let after_breaks = text[start..].match_indices([';', '\n', ' ']).map(|(at, _)| start + at + 1);
    let is_end = |&at: &usize| match keyword(text, at) {
        Some(("weight" | "dependency", value)) => {
            !text[value..].lines().next().unwrap_or_default().contains(';')
        }
        other => other.is_some(),
    };
    start..{ after_breaks }.find(is_end).unwrap_or(text.len())
}
