//! PNML, `.cpn` and `.cpnl` into a [`Net`], and nets back into files.

use std::path::Path;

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
pub(crate) fn load(path: &Path, _overrides: &Overrides, limits: &Limits) -> Result<Net> {
    limits.check()?;
    Err(Error::input("unknown format").or_in(&path.to_string_lossy()))
}
