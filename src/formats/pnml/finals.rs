//! The final markings that process-mining tools add to a net.

use super::labels::text;
use crate::diagnostic::Diagnostic;
use crate::formats::xml::Element;
use crate::ml::{Bag, Kind, Value};
use crate::net::{ByName, Marking, Net, Tokens};

/// ProM and pm4py list `<marking>` elements. Others name the places of one marking directly.
pub(super) fn markings_in(element: Element) -> Vec<Element> {
    match element.child("place") {
        Some(_) => vec![element],
        None => element.children.into_iter().filter(|child| child.name() == "marking").collect(),
    }
}

/// A marking that cannot be read gets a warning, since only `sound` needs it.
pub(super) fn add_final_markings(net: &mut Net, elements: &[Element]) {
    if elements.is_empty() {
        return;
    }
    let places = net.places_by_id();
    let markings: Vec<_> = elements.iter().map(|each| marking(net, &places, each)).collect();
    drop(places);
    for (marking, element) in markings.into_iter().zip(elements) {
        match marking {
            // ProM writes a marking of zeros when the user has chosen none.
            Ok(marking) if marking.bags.iter().all(Bag::is_empty) => {}
            Ok(marking) => net.final_markings.push(marking),
            Err(cause) => {
                let (line, column) = (element.position.line, element.position.column);
                let warning = Diagnostic::warning(format!("a final marking is ignored: {cause}"));
                net.warnings.push(warning.at_line(&net.file, line as usize, Some(column as usize)));
            }
        }
    }
}

fn marking(net: &Net, places: &ByName<'_>, element: &Element) -> Result<Marking, String> {
    let mut bags = vec![Bag::new(); net.places.len()];
    for entry in element.children_named("place") {
        let id = entry.attribute("idref").or_else(|| entry.attribute("id")).unwrap_or_default();
        let tokens: Tokens = match text(entry) {
            "" => 1,
            text => text.parse().map_err(|_| format!("the tokens of `{id}` are no number"))?,
        };
        match places.get(id).map(Vec::as_slice) {
            _ if tokens == 0 => {}
            Some(&[at]) if matches!(net.places[at as usize].colours.kind(), Kind::Unit(_)) => {
                bags[at as usize] = Bag::of(Value::Unit, tokens);
            }
            Some(&[_]) => return Err(format!("it gives no colours for `{id}`")),
            _ => return Err(format!("no place has the id `{id}`")),
        }
    }
    Ok(bags.into())
}
