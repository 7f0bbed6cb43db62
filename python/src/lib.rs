//! `occurra._native`: the library's public API, for the package in `python/occurra`.
//!
//! Here keywords become options, and calls run in the background. The package has the signatures,
//! the documentation and the Python forms of results.

#![allow(clippy::field_reassign_with_default, reason = "the library's options have no literal")]

mod background;
mod errors;
mod game;
mod graph;
mod keywords;
mod model;
mod nodes;
mod options;
mod outcome;
mod questions;
mod suites;

use std::ffi::OsString;
use std::io::Write;

use pyo3::prelude::*;

// It serves only this module's blocks, and makes a search as fast as in the program.
#[global_allocator]
static ALLOCATOR: occurra::ProgramAllocator = occurra::ProgramAllocator;

/// Runs the `occurra` program, and gives its exit code.
#[pyfunction]
fn command_line(py: Python<'_>, words: Vec<OsString>) -> u8 {
    py.detach(|| {
        let code = occurra::command_line_with(words);
        // Python does not know of Rust's buffer.
        _ = std::io::stdout().flush();
        code
    })
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(command_line, module)?)?;
    module.add_class::<game::Game>()?;
    module.add_class::<graph::Graph>()?;
    module.add_class::<model::Model>()?;
    module.add_class::<outcome::Outcome>()
}
