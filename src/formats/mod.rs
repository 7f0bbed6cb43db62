//! The formats of nets into a [`Net`], and nets back into files.
//!
//! A format is told by its content, never by the file's name.

mod cpn;
pub(crate) mod cpnl;
mod document;
mod flat;
mod foreign;
mod input;
mod modular;
mod overrides;
mod plain;
mod pnml;
mod walker;
pub(crate) mod xml;

pub use document::Document;
pub(crate) use flat::{Pnml, Promela, TextNet, Tool};
pub(crate) use input::{Input, read_text};
pub(crate) use walker::BOUND;
pub(crate) use xml::Escaped;
use xml::Xml;

use crate::diagnostic::{Diagnostic, Source};
use crate::error::{ErrorKind, Result};
use crate::limits::Limits;
use crate::net::{Net, Place, TimeMode};

/// What the user changes in a model as it is read.
#[derive(Clone, Debug, Default)]
pub(crate) struct Overrides {
    /// The name of a `val`, and the expression that replaces it.
    pub values: Vec<(String, String)>,
    /// The name of a place, and the expression of its initial marking.
    pub markings: Vec<(String, String)>,
    /// A file of `call` and `covers` clauses.
    pub calls: Option<Document>,
    /// Patterns for the names of the transitions that are to be silent.
    pub silent: Vec<String>,
    pub time: crate::net::TimeOptions,
    /// Model code may write to files and to the console, and what it writes is dropped.
    pub discard_writes: bool,
    /// Gathers the files that `use` reads, for the model or for what is compiled against it later.
    pub used_files: std::sync::Arc<boxcar::Vec<std::path::PathBuf>>,
}

/// Reads a model in any format.
pub(crate) fn read(input: Input<'_>, overrides: &Overrides, limits: &Limits) -> Result<Net> {
    let mut net = read_unmarked(input, overrides, limits)?;
    if let Some(calls) = &overrides.calls {
        cpnl::add_calls(&mut net, &calls.open()?.into_text()?)?;
    }
    net.values.clone_from(&overrides.values);
    overrides.mark(&mut net)?;
    overrides.silence(&mut net)?;
    net.set_time(overrides.time)?;
    net.warnings.extend(emptiness(&net));
    Ok(net)
}

/// Reads a model with `overrides.values` applied, and `overrides.markings` not yet.
fn read_unmarked(input: Input<'_>, overrides: &Overrides, limits: &Limits) -> Result<Net> {
    if !input.is_markup() {
        return read_source(&input.into_text()?, overrides, limits);
    }
    let mut xml = Xml::new(input, limits);
    let root = xml.root()?;
    match root.name() {
        "pnml" => {
            let environment = overrides.environment(xml.file());
            let ignores_time = overrides.time.mode == Some(TimeMode::Ignore);
            pnml::read(xml, &root, environment, ignores_time, limits)
        }
        "workspaceElements" => cpn::read(xml, root, overrides, limits),
        "graphml" => walker::read_graphml(xml, root, overrides, limits),
        other => {
            let message =
                format!("<{other}> starts neither PNML nor a CPN Tools file, nor GraphML");
            Err(xml.error(root.position, message))
        }
    }
}

/// Reads a model that is no XML.
fn read_source(
    source: &std::sync::Arc<Source>,
    overrides: &Overrides,
    limits: &Limits,
) -> Result<Net> {
    if let Some(net) = plain::read(source, overrides, limits) {
        return net;
    }
    if walker::is_json(&source.text) {
        return walker::read_json(source, overrides, limits);
    }
    cpnl::parse(source, overrides, limits).map_err(|error| match error.kind() {
        ErrorKind::Input => foreign::refusal(source).map_or(error, Into::into),
        _ => error,
    })
}

/// Warns of a net that was most likely saved unfinished.
fn emptiness(net: &Net) -> Option<Diagnostic> {
    // An open component gets its tokens from outside.
    let idle = |place: &Place| {
        place.initial.is_empty() && place.initial_term.is_none() && place.port.is_none()
    };
    let message = match (net.places.is_empty(), net.transitions.is_empty()) {
        (true, true) => "the net is empty: it has no places and no transitions",
        (true, false) => "the net has no places",
        (false, _) if net.places.iter().all(idle) => "the initial marking is empty",
        (false, true) => "the net has no transitions",
        (false, false) => return None,
    };
    Some(Diagnostic::warning(message).located(&net.file))
}

/// The net in a text of any format, called `test.cpnl`.
#[cfg(test)]
pub(crate) fn try_net_from(text: &str, overrides: &Overrides) -> Result<Net> {
    read(Input::new("test.cpnl", text.as_bytes())?, overrides, &Limits::default())
}

#[cfg(test)]
pub(crate) fn net_from(text: &str) -> std::sync::Arc<Net> {
    try_net_from(text, &Overrides::default()).unwrap_or_else(|error| panic!("{error}")).into()
}

/// The messages for a text that must be refused.
#[cfg(test)]
pub(crate) fn errors_of(text: &str) -> String {
    try_net_from(text, &Overrides::default()).expect_err("the net is accepted").to_string()
}
