//! The labels of a place.

use super::{
    Amount, black_tokens, is_blank, is_text, naming, number, number_of_class, pass_over, set_once,
    structure, text, timed_arc_fault, whole_text, without_blanks, yasper_flag,
};
use crate::formats::pnml::Fault;
use crate::formats::pnml::dialect::{Dialect, Omission, Reading};
use crate::formats::pnml::names::Naming;
use crate::formats::xml::Element;
use crate::net::Tokens;

const MARKING: &str = "the initial marking";

#[derive(Debug)]
pub(in crate::formats::pnml) struct PlaceLabels {
    pub naming: Naming,
    /// `None` for a place of plain tokens.
    pub sort: Option<Box<Element>>,
    pub marking: Amount,
    pub capacity: Option<Tokens>,
}

/// Whether the place is one of Yasper's data stores, which hold no tokens and enable nothing.
pub(in crate::formats::pnml) fn is_store(place: &Element) -> bool {
    place
        .child("type")
        .is_some_and(|label| label.child("structure").is_none() && text(label) == "store")
}

impl PlaceLabels {
    pub fn read(mut place: Element, reading: &mut Reading) -> Result<Self, Fault> {
        let naming = naming(&place)?;
        let mut sort = None;
        let mut term = None;
        let mut capacity = None;
        for label in &mut place.children {
            match label.name() {
                name if is_marking(name, reading.dialect) => {}
                "hlinitialMarking" => set_once(&mut term, structure(label)?, label)?,
                "type" if names_plain_tokens(label, reading.dialect) => {}
                "type" => set_once(&mut sort, structure(label)?, label)?,
                "capacity" if !is_blank(label) => {
                    set_once(&mut capacity, Some(limit(whole_text(label)?, label)?), label)?;
                }
                "toolspecific" if yasper_flag(label, "tokenCaseSensitive") => {
                    reading.omit(Omission::Cases, label);
                }
                _ => pass_over(label, "place")?,
            }
        }
        let mut marking = marking(&place, reading)?;
        for (key, value) in place.attributes() {
            match key {
                "initialMarking" if marking.is_none() => {
                    marking = Amount::parse(value, MARKING, &place, reading.dialect)?;
                }
                "capacity" if capacity.is_none() => {
                    capacity = Some(number(value, "the capacity", &place)?);
                }
                "invariant" if without_blanks(value) != "<inf" => {
                    return Err(timed_arc_fault(&place, &format!("the age invariant `{value}`")));
                }
                _ => {}
            }
        }
        let marking = term.map(Amount::Term).or(marking).unwrap_or(Amount::Plain(0));
        // Editors write 0 for a place without a capacity.
        Ok(Self { naming, sort, marking, capacity: capacity.filter(|&limit| limit > 0) })
    }
}

/// Renew saves an inscription of several tokens, `[];[]`, as `<create>`.
fn is_marking(label: &str, dialect: Dialect) -> bool {
    matches!(label, "initialMarking" | "marking")
        || (label == "create" && dialect == Dialect::RenewReference)
}

/// What the marking labels of a place say. The Petri Net Kernel and old ProM save the current
/// `<marking>` beside the initial one. Renew's black tokens may have a label each.
fn marking(place: &Element, reading: &mut Reading) -> Result<Option<Amount>, Fault> {
    let (mut initial, mut current) = (None, None);
    let dialect = reading.dialect;
    for label in place.children.iter().filter(|label| is_marking(label.name(), dialect)) {
        let slot = if label.name() == "marking" { &mut current } else { &mut initial };
        let text = whole_text(label)?;
        match (&mut *slot, black_tokens(text)) {
            (Some(Amount::Black(tokens)), Some(more)) => *tokens += more,
            _ => set_once(slot, Amount::parse(text, MARKING, label, dialect)?, label)?,
        }
    }
    if initial.as_ref().zip(current.as_ref()).is_some_and(|(a, b)| a.count() != b.count()) {
        reading.omit(Omission::CurrentMarking, place);
    }
    Ok(initial.or(current))
}

/// Whether a `<type>` without a `<structure>` still says that the tokens are plain: Yasper's
/// `channel`, or the sort dot, which the grammar of pt-hlpng puts directly in the label.
fn names_plain_tokens(label: &Element, dialect: Dialect) -> bool {
    let is_known = |part: &Element| is_text(part) || matches!(part.name(), "dot" | "toolspecific");
    label.children.iter().all(is_known)
        && (dialect == Dialect::PtHlpng
            || label.child("dot").is_some()
            || text(label) == "channel"
            || text(label).eq_ignore_ascii_case("dot"))
}

/// A capacity, where 0 is none. Storm also writes -1 for none.
fn limit(text: &str, label: &Element) -> Result<Tokens, Fault> {
    match text.strip_prefix("Default,").unwrap_or(text) {
        "-1" => Ok(0),
        _ => number_of_class(text, "the capacity", label),
    }
}
