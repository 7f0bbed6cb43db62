//! A model, with a way to each of its commands.

use occurra::{AdapterKind, NetFormat, Operation};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::background::call;
use crate::game::Game;
use crate::graph::Graph;
use crate::keywords::{Keywords, Source, chosen};
use crate::outcome::{Outcome, written};
use crate::{nodes, options, questions, suites};

type Command = fn(occurra::Model, Keywords<'_>) -> PyResult<Outcome>;

const COMMANDS: &[(&str, Command)] = &[
    ("check", questions::check),
    ("explore", questions::explore),
    ("count", questions::count),
    ("compare", questions::compare),
    ("verify", questions::verify),
    ("unfold", questions::unfold),
    ("derive", questions::derive),
    ("cover", suites::cover),
    ("generate", suites::generate),
    ("simulate", suites::simulate),
    ("mutate", suites::mutate),
    ("run", suites::run),
    ("test", suites::test),
];

/// By the extensions of their files.
const FORMATS: &[(&str, NetFormat)] = &[
    ("cpnl", NetFormat::Cpnl),
    ("pnml", NetFormat::Pnml),
    ("pml", NetFormat::Promela),
    ("net", NetFormat::Tina),
    ("lola", NetFormat::Lola),
    ("svg", NetFormat::Svg),
    ("dot", NetFormat::Dot),
];

#[pyclass(frozen, module = "occurra._native")]
pub struct Model(pub occurra::Model);

#[pymethods]
impl Model {
    #[staticmethod]
    fn read(keywords: &Bound<'_, PyDict>) -> PyResult<Self> {
        let mut given = Keywords::new(keywords)?;
        let source: Source = given.require("source")?;
        let (changes, options) = (options::load(&mut given)?, options::limits(&mut given)?);
        call(given, options, move |it| occurra::Model::read(source, &changes, it).map(Self))
    }

    #[staticmethod]
    fn build(keywords: &Bound<'_, PyDict>) -> PyResult<Self> {
        let mut given = Keywords::new(keywords)?;
        let (name, declarations): (String, String) =
            (given.require("name")?, given.require("declarations")?);
        let (places, transitions) = nodes::read(&mut given)?;
        call(given, Default::default(), move |_| {
            occurra::Model::build(&name, &declarations, &places, &transitions).map(Self)
        })
    }

    fn file(&self) -> &str {
        self.0.file()
    }

    fn name(&self) -> &str {
        self.0.name()
    }

    fn declarations(&self) -> String {
        self.0.declarations()
    }

    fn places(&self) -> String {
        nodes::places(&self.0)
    }

    fn transitions(&self) -> String {
        nodes::transitions(&self.0)
    }

    /// A JSON list, with the fields of `occurra._system.Operation` for each.
    fn operations(&self) -> String {
        let fields = |Operation { name, identifier, parameters, returns, silent, .. }| {
            serde_json::json!([name, identifier, parameters, returns, silent])
        };
        serde_json::Value::from_iter(self.0.operations().into_iter().map(fields)).to_string()
    }

    fn adapter(&self, standalone: bool) -> String {
        self.0.adapter(if standalone { AdapterKind::Standalone } else { AdapterKind::Class })
    }

    /// Runs one of the commands that give a report.
    fn report(&self, command: &str, keywords: &Bound<'_, PyDict>) -> PyResult<Outcome> {
        chosen("command", command, COMMANDS)?(self.0.clone(), Keywords::new(keywords)?)
    }

    fn requirements(&self, keywords: &Bound<'_, PyDict>) -> PyResult<Vec<String>> {
        suites::requirements(self.0.clone(), Keywords::new(keywords)?)
    }

    fn convert(&self, keywords: &Bound<'_, PyDict>) -> PyResult<Option<String>> {
        let (model, mut given) = (self.0.clone(), Keywords::new(keywords)?);
        let format = given.choice("format", FORMATS)?.unwrap_or(NetFormat::Cpnl);
        let (path, options) = (given.get("output")?, options::limits(&mut given)?);
        call(given, options, move |it| Ok(written(path, |out| model.convert(format, it, out))?.1))
    }

    fn graph(&self, keywords: &Bound<'_, PyDict>) -> PyResult<Graph> {
        let (model, mut given) = (self.0.clone(), Keywords::new(keywords)?);
        let options = options::search(&mut given)?;
        call(given, options, move |options| Graph::of(&model, options))
    }

    fn draw_graph(&self, keywords: &Bound<'_, PyDict>) -> PyResult<String> {
        let (model, mut given) = (self.0.clone(), Keywords::new(keywords)?);
        let options = options::search(&mut given)?;
        call(given, options, move |options| model.draw_graph(options))
    }

    fn play(&self, keywords: &Bound<'_, PyDict>) -> PyResult<Game> {
        let model = self.0.clone();
        call(Keywords::new(keywords)?, Default::default(), move |_| model.play().map(Game::of))
    }
}
