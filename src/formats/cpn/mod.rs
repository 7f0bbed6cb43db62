//! The files of CPN Tools and CPN IDE, formats 2 to 6.
//!
//! Only declarations, pages, fusion sets and the instance tree make the net. Graphics, monitors,
//! notes, queries and saved simulations are passed over, and a declaration that fails is an error
//! only if the net uses it.

mod declarations;
mod hierarchy;
mod page;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use super::Overrides;
use super::modular::{self, Naming};
use super::xml::{Element, Xml};
use crate::diagnostic::Severity;
use crate::error::Result;
use crate::limits::Limits;
use crate::ml::distinct;
use crate::net::Net;

#[rustfmt::skip]
const OMITTED: &[&str] = &[
    "posattr", "fillattr", "lineattr", "textattr", "arrowattr", "bendpoint", "snap", "ellipse",
    "box", "token", "marking", "binding", "Aux", "aux", "aux-conn", "group", "ssnode", "ssarc",
    "vguideline", "hguideline", "binders", "monitorblock", "IndexNode",
];

/// Reads the document whose root `xml` has just entered.
pub(super) fn read(
    mut xml: Xml<'_>,
    root: Element,
    overrides: &Overrides,
    limits: &Limits,
) -> Result<Net> {
    let root = xml.tree(root, OMITTED)?;
    xml.finish()?;
    let Some(cpnet) = root.child("cpnet") else {
        return Err(xml.error(root.position, "there is no <cpnet> in this file"));
    };
    let file = Arc::clone(xml.file());
    let mut environment = overrides.environment(&file);
    environment.set_real_time(has_real_time(cpnet));
    let mut unused_faults = Vec::new();
    for text in declarations::all(&file, cpnet) {
        limits.check_time()?;
        unused_faults.extend(environment.declare(&text));
    }
    distinct(&mut unused_faults);
    for fault in &mut unused_faults {
        fault.severity = Severity::Warning;
        fault.notes.push("the net does not use this declaration".to_owned());
    }
    let (mut errors, mut warnings) = (environment.setting_errors(), Vec::new());
    let model = hierarchy::model(&file, cpnet, &mut errors, &mut warnings);
    let net = Net { file, environment, warnings, unused_faults, ..Net::default() };
    modular::flatten(net, &model, Naming::Pages, errors, limits)
}

fn has_real_time(cpnet: &Element) -> bool {
    let options = cpnet.children_named("options").flat_map(|options| &options.children);
    options
        .filter(|option| option.attribute("name") == Some("realtimestamp"))
        .filter_map(|option| option.child("value")?.child("boolean"))
        .any(|flag| flag.text.trim().eq_ignore_ascii_case("true"))
}
