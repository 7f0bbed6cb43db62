//! `.cpnl`, the text format for nets: CPN ML declarations, places, transitions and modules.

mod calls;
mod cursor;
mod parser;
mod properties;
mod resolve;
#[cfg(test)]
mod tests;
mod transition;
mod writer;

use std::sync::Arc;

pub(super) use calls::add_calls;
pub(crate) use cursor::{Cursor, Name, Parsed};
pub(crate) use properties::PropertyFile;
pub(crate) use writer::{arc_word, delay_text, initial_text, inscription, ml, write};

use super::Overrides;
use super::modular::{self, Naming};
use crate::diagnostic::{Source, Span};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::Limits;
use crate::net::Net;

/// Reads a net, or finds all its errors. Files that it uses lie beside `source.file`.
pub(crate) fn parse(source: &Arc<Source>, overrides: &Overrides, limits: &Limits) -> Result<Net> {
    let file = parser::parse(source, limits)?;
    let mut environment = overrides.environment(&source.file);
    environment.set_real_time(file.real_time);
    let mut errors = file.errors;
    for declaration in &file.declarations {
        limits.check_time()?;
        errors.extend(environment.declare(declaration));
    }
    errors.extend(environment.setting_errors());
    let net = Net {
        file: Arc::clone(&source.file),
        name: file.name,
        environment,
        warnings: file.warnings,
        ranges_freely: true,
        properties: file.properties,
        ..Net::default()
    };
    let mut net =
        modular::flatten(net, &file.model, Naming::Paths, errors, limits).map_err(in_file_order)?;
    let finals = file.final_markings.iter().map(|each| each.evaluate(&net));
    net.final_markings = finals.collect::<Result<_>>()?;
    Ok(net)
}

/// Reads the text to which a file in another format has been translated.
pub(super) fn parse_translation(
    file: &Arc<str>,
    text: String,
    overrides: &Overrides,
    limits: &Limits,
) -> Result<Net> {
    let source = Source::whole(format!("{file} (as .cpnl)"), text);
    Ok(Net { file: Arc::clone(file), ..parse(&source, overrides, limits)? })
}

/// A name in the form that no keyword has.
pub(super) fn quoted(name: &str) -> String {
    format!("@{}", string_literal(name))
}

pub(super) fn string_literal(text: &str) -> String {
    crate::ml::quote(text).strip_prefix('@').map_or_else(|| format!("\"{text}\""), str::to_owned)
}

/// Syntax, names and types are checked in passes, but a reader goes down the file.
fn in_file_order(error: Error) -> Error {
    if error.kind() != ErrorKind::Input {
        return error;
    }
    let mut diagnostics = error.diagnostics().to_vec();
    let position = |span: &Span| (Arc::clone(&span.source.file), span.range.start);
    diagnostics.sort_by_key(|each| (each.span().is_none(), each.span().map(position)));
    diagnostics.into()
}
