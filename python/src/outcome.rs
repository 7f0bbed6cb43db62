//! What a command gives: its report in each form, and what it has written.

use std::any::Any;
use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use occurra::{Derivation, Digits, Error, Report, Row};
use pyo3::prelude::*;

use crate::errors::keyword;
use crate::model::Model;

/// The forms of a [`Report`], which cannot be a trait object itself.
trait Forms: Any + Send + Sync {
    fn as_json(&self) -> String;
    fn as_text(&self) -> String;
    fn as_page(&self) -> String;
    fn as_rows(&self) -> Vec<Row>;
}

impl<R: Report + Send + Sync + 'static> Forms for R {
    fn as_json(&self) -> String {
        self.json()
    }

    fn as_text(&self) -> String {
        self.text(keyword)
    }

    fn as_page(&self) -> String {
        self.page().to_string()
    }

    fn as_rows(&self) -> Vec<Row> {
        self.rows(Digits::All)
    }
}

#[pyclass(frozen, module = "occurra._native")]
pub struct Outcome {
    report: Box<dyn Forms>,
    /// The texts that come with it, such as `suite` or `junit`.
    texts: HashMap<&'static str, String>,
    net: Option<occurra::Model>,
}

impl Outcome {
    pub fn of(report: impl Report + Send + Sync + 'static) -> Self {
        Self { report: Box::new(report), texts: HashMap::new(), net: None }
    }

    pub fn with(mut self, name: &'static str, text: impl Into<Option<String>>) -> Self {
        self.texts.extend(text.into().map(|text| (name, text)));
        self
    }

    pub fn with_net(self, net: Option<occurra::Model>) -> Self {
        Self { net, ..self }
    }
}

#[pymethods]
impl Outcome {
    fn json(&self) -> String {
        self.report.as_json()
    }

    fn text(&self) -> String {
        self.report.as_text()
    }

    fn page(&self) -> String {
        self.report.as_page()
    }

    fn rows(&self) -> Vec<Row> {
        self.report.as_rows()
    }

    fn attached(&self, name: &str) -> Option<&str> {
        self.texts.get(name).map(String::as_str)
    }

    fn net(&self) -> Option<Model> {
        self.net.clone().map(Model)
    }

    fn ttcn3(&self, module: &str) -> Option<String> {
        let report: &dyn Any = &*self.report;
        report.downcast_ref::<Derivation>().map(|derived| derived.to_ttcn3(module))
    }
}

/// Lets `write` stream to the file at `path`. With no path, it gives the text too.
pub fn written<T>(
    path: Option<PathBuf>,
    write: impl FnOnce(&mut (dyn Write + Send)) -> Result<T, Error>,
) -> Result<(T, Option<String>), Error> {
    if let Some(path) = path {
        return Ok((write(&mut File::create(path)?)?, None));
    }
    let mut bytes = Vec::new();
    let outcome = write(&mut bytes)?;
    Ok((outcome, Some(String::from_utf8_lossy(&bytes).into_owned())))
}
