//! GraphWalker's JSON format. Generators, weights and the editor's keys say nothing of the graph.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Element, Graph, name_of_file, translate};
use crate::diagnostic::{Diagnostic, Source, Span};
use crate::error::Result;
use crate::formats::Overrides;
use crate::limits::Limits;
use crate::net::Net;

#[derive(Deserialize)]
struct File<'a> {
    #[serde(borrow)]
    models: Option<Vec<Model<'a>>>,
}

/// A script or an element is kept raw, since that tells where in the file it is.
type RawList<'a> = Option<Vec<&'a RawValue>>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Model<'a> {
    name: Option<String>,
    start_element_id: Option<String>,
    #[serde(borrow)]
    actions: RawList<'a>,
    vertices: RawList<'a>,
    edges: RawList<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Item<'a> {
    id: Option<String>,
    name: Option<String>,
    #[serde(borrow)]
    actions: RawList<'a>,
    guard: Option<&'a RawValue>,
    requirements: Option<Vec<String>>,
    #[serde(default)]
    properties: Value,
    shared_state: Option<String>,
    source_vertex_id: Option<String>,
    target_vertex_id: Option<String>,
}

struct Reader<'a> {
    source: &'a Source,
    line_starts: Vec<usize>,
}

/// The text after the comments with which GraphWalker lets a file start.
fn body(text: &str) -> &str {
    let mut rest = text.trim_start();
    while let Some((_, after)) = [("/*", "*/"), ("//", "\n")]
        .iter()
        .find_map(|(open, close)| rest.strip_prefix(open)?.split_once(close))
    {
        rest = after.trim_start();
    }
    rest
}

pub(in crate::formats) fn is_json(text: &str) -> bool {
    body(text).strip_prefix('{').is_some_and(|it| it.trim_start().starts_with('"'))
}

pub(in crate::formats) fn read(
    source: &Arc<Source>,
    overrides: &Overrides,
    limits: &Limits,
) -> Result<Net> {
    let ends = source.text.match_indices('\n').map(|(at, _)| at + 1);
    let reader = Reader { source, line_starts: [0].into_iter().chain(ends).collect() };
    let body = body(&source.text);
    let mut files = serde_json::Deserializer::from_str(body).into_iter::<File<'_>>();
    let file =
        files.next().transpose().map_err(|cause| reader.malformed(reader.line(body), &cause))?;
    let Some(models) = file.and_then(|file| file.models) else {
        let error = Diagnostic::error("this JSON is no GraphWalker model: it has no `models`");
        return Err(error.located(&source.file).note("the model comes first, then a suite").into());
    };
    let graphs = models.into_iter().map(|model| reader.graph(model)).collect::<Result<Vec<_>>>()?;
    translate::net(&source.file, &graphs, overrides, limits)
}

impl<'a> Reader<'a> {
    fn line(&self, part: &str) -> usize {
        let offset = part.as_ptr().addr() - self.source.text.as_ptr().addr();
        self.line_starts.partition_point(|&start| start <= offset)
    }

    fn malformed(&self, first_line: usize, cause: &serde_json::Error) -> Diagnostic {
        let message = cause.to_string();
        let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
        let column = (first_line == 1 || cause.line() > 1).then(|| cause.column().max(1));
        Diagnostic::error(message).at_line(
            &self.source.file,
            first_line + cause.line().max(1) - 1,
            column,
        )
    }

    fn parse<T: Deserialize<'a>>(&self, raw: &'a RawValue) -> Result<T> {
        Ok(serde_json::from_str(raw.get())
            .map_err(|cause| self.malformed(self.line(raw.get()), &cause))?)
    }

    fn script(&self, raw: &'a RawValue, origin: String) -> Result<Span> {
        let text = self.parse::<Option<String>>(raw)?.unwrap_or_default();
        Ok(Source::embedded(self.source.file.clone(), origin, self.line(raw.get()), text).all())
    }

    fn actions(&self, list: RawList<'a>, owner: &str) -> Result<Vec<Span>> {
        let script = |raw| self.script(raw, format!("action of {owner}"));
        list.into_iter().flatten().map(script).collect()
    }

    fn graph(&self, model: Model<'a>) -> Result<Graph> {
        let elements = |list: RawList<'a>| {
            list.into_iter().flatten().map(|raw| self.element(raw)).collect::<Result<_>>()
        };
        let name = model.name.unwrap_or_else(|| name_of_file(&self.source.file));
        Ok(Graph {
            start: model.start_element_id,
            actions: self.actions(model.actions, &name)?,
            vertices: elements(model.vertices)?,
            edges: elements(model.edges)?,
            name,
        })
    }

    fn element(&self, raw: &'a RawValue) -> Result<Element> {
        let item: Item<'a> = self.parse(raw)?;
        let (id, name) = (item.id.unwrap_or_default(), item.name.unwrap_or_default());
        let owner = if name.is_empty() { &id } else { &name };
        let blocked = &item.properties["blocked"];
        let given = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        Ok(Element {
            line: self.line(raw.get()),
            actions: self.actions(item.actions, owner)?,
            guard: item
                .guard
                .map(|raw| self.script(raw, format!("guard of {owner}")))
                .transpose()?,
            requirements: item.requirements.unwrap_or_default(),
            is_blocked: *blocked == true || *blocked == "true",
            shared_state: given(item.shared_state),
            source: given(item.source_vertex_id),
            target: given(item.target_vertex_id),
            id,
            name,
        })
    }
}
