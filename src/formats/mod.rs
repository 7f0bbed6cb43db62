//! PNML, `.cpn` and `.cpnl` into a [`Net`], and nets back into files.
//!
//! A format is told by its content, never by the file's name.

mod input;
mod xml;

use std::path::Path;

pub(crate) use input::{Input, read_text};
use xml::Xml;

use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::net::Net;

/// What the user changes in a model as it is read.
#[derive(Clone, Debug, Default)]
pub(crate) struct Overrides {
    /// The name of a `val`, and the expression that replaces it.
    pub values: Vec<(String, String)>,
    /// The name of a place, and the expression of its initial marking.
    pub markings: Vec<(String, String)>,
}

/// Reads a model in any format, plain or gzip. The path `-` is standard input.
pub(crate) fn load(path: &Path, overrides: &Overrides, limits: &Limits) -> Result<Net> {
    read(Input::open(path)?, overrides, limits)
}

/// Reads a model in any format.
pub(crate) fn read(input: Input<'_>, _overrides: &Overrides, limits: &Limits) -> Result<Net> {
    if !input.is_markup() {
        let source = input.into_text()?;
        return Err(Error::input("unknown format").or_in(&source.file));
    }
    let mut xml = Xml::new(input, limits);
    let root = xml.root()?;
    let message = format!("<{}> starts neither PNML nor a CPN Tools file", root.name());
    Err(xml.error(root.position, message))
}
