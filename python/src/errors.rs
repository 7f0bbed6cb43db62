//! The library's errors and warnings as the package's exceptions.

use occurra::{Diagnostic, Error, ErrorKind, Setting};
use pyo3::prelude::*;
use serde_json::{Value, json};

/// The keyword that stands for an option of the library.
pub fn keyword(setting: &Setting) -> String {
    let name = match setting.name {
        "extended" => return r#"report="full""#.to_owned(),
        "values" => "set",
        "markings" => "marking",
        "observed" => "observe",
        "condition" => "reach",
        "inputs" => "input_port",
        "outputs" => "output_port",
        name => name,
    };
    setting.value.as_ref().map_or_else(|| name.to_owned(), |value| format!("{name}={value:?}"))
}

/// A JSON list, with the fields of `occurra.Diagnostic` for each.
pub fn diagnostics(all: &[Diagnostic]) -> String {
    let fields = |diagnostic: &Diagnostic| {
        let diagnostic = diagnostic.spelled(keyword);
        let position = diagnostic.position();
        let position = position.as_ref();
        json!({
            "message": diagnostic.message,
            "notes": diagnostic.notes,
            "file": position.map(|it| &*it.file),
            "line": position.and_then(|it| it.line),
            "column": position.and_then(|it| it.column),
            "text": diagnostic.render().trim_end(),
        })
    };
    Value::from_iter(all.iter().map(fields)).to_string()
}

pub fn exception(py: Python<'_>, error: &Error) -> PyErr {
    let class = match error.kind() {
        ErrorKind::Check => "CheckError",
        ErrorKind::TooLarge => "TooLargeError",
        ErrorKind::Stopped(_) => "StoppedError",
        _ => "InputError",
    };
    let arguments =
        (class, diagnostics(error.diagnostics()), error.stopped_by().map(|it| it.name()));
    let made =
        py.import("occurra._errors").and_then(|it| it.call_method1("from_native", arguments));
    made.map_or_else(|failure| failure, PyErr::from_value)
}
