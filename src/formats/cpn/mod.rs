//! The files of CPN Tools and CPN IDE, formats 2 to 6.
//!
//! Only declarations, pages, fusion sets and the instance tree make the net. Graphics, notes,
//! queries and saved simulations are passed over, and monitors with a warning. A declaration that
//! fails is an error only if the net uses it.

mod declarations;
mod hierarchy;
mod page;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use super::Overrides;
use super::modular::{self, Naming};
use super::xml::{Element, Xml};
use crate::diagnostic::{Diagnostic, Severity};
use crate::error::Result;
use crate::limits::Limits;
use crate::ml::distinct;
use crate::net::Net;

#[rustfmt::skip]
const OMITTED: &[&str] = &[
    "posattr", "fillattr", "lineattr", "textattr", "arrowattr", "bendpoint", "snap", "ellipse",
    "box", "token", "marking", "binding", "Aux", "aux", "aux-conn", "group", "ssnode", "ssarc",
    "vguideline", "hguideline", "binders", "declaration", "IndexNode",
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
    let mut errors = environment.setting_errors();
    let mut warnings = Vec::new();
    let model = hierarchy::model(&file, cpnet, &mut errors, &mut warnings);
    warnings.extend(ignored_monitors(cpnet).map(|warning| warning.located(&file)));
    let net = Net { file, environment, warnings, unused_faults, ..Net::default() };
    modular::flatten(net, &model, Naming::Pages, errors, limits)
}

/// Warns of the monitors that are switched on, since their author may count on them.
fn ignored_monitors(cpnet: &Element) -> Option<Diagnostic> {
    let mut blocks: Vec<_> = cpnet.children_named("monitorblock").collect();
    let mut names = Vec::new();
    while let Some(block) = blocks.pop() {
        blocks.extend(block.children_named("monitorblock"));
        let is_on = |monitor: &&Element| monitor.attribute("disabled") != Some("true");
        let monitors = block.children_named("monitor").filter(is_on);
        names.extend(monitors.map(|monitor| monitor.attribute("name").unwrap_or_default()));
    }
    let first = page::one_line(names.first()?);
    let message = match names.len() {
        1 => format!("the monitor `{first:.80}` is ignored"),
        count => format!("{count} monitors are ignored, such as `{first:.80}`"),
    };
    Some(Diagnostic::warning(message).note("no breakpoint stops a run, and no data is collected"))
}

fn has_real_time(cpnet: &Element) -> bool {
    let options = cpnet.children_named("options").flat_map(|options| &options.children);
    options
        .filter(|option| option.attribute("name") == Some("realtimestamp"))
        .filter_map(|option| option.child("value")?.child("boolean"))
        .any(|flag| flag.text.trim().eq_ignore_ascii_case("true"))
}
