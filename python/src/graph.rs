//! An occurrence graph that is kept.

use std::sync::Arc;

use occurra::{Error, GraphFormat, Model, OccurrenceGraph, Options, Reductions};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::{Value, json};

use crate::background::call;
use crate::game::{marking_json, step_json, steps_json};
use crate::keywords::Keywords;
use crate::options;
use crate::outcome::written;

#[pyclass(frozen, module = "occurra._native")]
pub struct Graph {
    graph: Arc<OccurrenceGraph>,
    reductions: Reductions,
}

impl Graph {
    pub fn of(model: &Model, options: &Options) -> Result<Self, Error> {
        Ok(Self { graph: Arc::new(model.graph(options)?), reductions: options.reductions.clone() })
    }

    /// The library panics at a node that it lacks.
    fn checked(&self, node: i64) -> PyResult<u64> {
        let known = u64::try_from(node).ok().filter(|node| self.graph.nodes().contains(node));
        known.ok_or_else(|| PyIndexError::new_err(format!("the graph has no node {node}")))
    }
}

#[pymethods]
impl Graph {
    fn markings(&self) -> u64 {
        self.graph.nodes().end
    }

    fn arc_count(&self) -> String {
        self.graph.summary().arcs.to_string()
    }

    fn marking(&self, node: i64) -> PyResult<String> {
        Ok(marking_json(&self.graph.marking(self.checked(node)?)).to_string())
    }

    fn arcs(&self, node: i64) -> PyResult<String> {
        let arcs = self.graph.arcs(self.checked(node)?);
        let arcs = arcs.iter().map(|arc| json!([step_json(&arc.step), arc.target]));
        Ok(Value::from_iter(arcs).to_string())
    }

    fn way_to(&self, keywords: &Bound<'_, PyDict>) -> PyResult<String> {
        let (graph, mut given) = (Arc::clone(&self.graph), Keywords::new(keywords)?);
        let node = self.checked(given.require("node")?)?;
        call(given, Options::default(), move |_| Ok(steps_json(&graph.way_to(node)?).to_string()))
    }

    fn write(&self, keywords: &Bound<'_, PyDict>) -> PyResult<Option<String>> {
        let formats = [
            ("dot", Some(GraphFormat::Dot)),
            ("aut", Some(GraphFormat::Aut)),
            ("json", Some(GraphFormat::Json)),
            ("svg", None),
        ];
        let (graph, mut given) = (Arc::clone(&self.graph), Keywords::new(keywords)?);
        let format = given.choice("format", &formats)?.unwrap_or(Some(GraphFormat::Dot));
        let (path, mut options) = (given.get("output")?, options::limits(&mut given)?);
        options.reductions = self.reductions.clone();
        call(given, options, move |options| {
            let (_, text) = written(path, |out| match format {
                Some(format) => graph.write(format, options, out),
                None => Ok(out.write_all(graph.model().draw_graph(options)?.as_bytes())?),
            })?;
            Ok(text)
        })
    }

    /// The picture of a view, as dot or else as SVG.
    fn view(&self, keywords: &Bound<'_, PyDict>) -> PyResult<String> {
        let (graph, mut given) = (Arc::clone(&self.graph), Keywords::new(keywords)?);
        let expression: String = given.require("view")?;
        let is_dot = given.choice("format", &[("svg", false), ("dot", true)])?.unwrap_or(false);
        let options = options::limits(&mut given)?;
        call(given, options, move |options| {
            let view = graph.view(&expression, options)?;
            if is_dot { Ok(view.to_dot()) } else { view.to_svg() }
        })
    }
}
