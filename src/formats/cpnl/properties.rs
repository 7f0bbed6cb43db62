//! What a `.cpnl` file says about a net's behaviour: `property` and `final marking`.
//!
//! Neither word is reserved, so a model may still declare them.

use std::sync::Arc;

use super::parser::ITEMS;
use super::{Cursor, Name, Parsed};
use crate::diagnostic::{Diagnostic, Source, Span};
use crate::error::Result;
use crate::formats::overrides::find_place;
use crate::ml::{Bag, Lexer};
use crate::net::{Marking, Net, PropertyKind, PropertyText};

/// A file of properties, and of declarations that they use.
#[derive(Default)]
pub(crate) struct PropertyFile {
    pub declarations: Vec<Span>,
    pub properties: Vec<PropertyText>,
}

impl PropertyFile {
    /// Finds all the errors of its syntax.
    pub fn parse(source: &Arc<Source>) -> Result<Self> {
        let (mut cursor, mut file, mut errors) = (Cursor::new(source), Self::default(), Vec::new());
        while !cursor.at_end() {
            let parsed = if cursor.eat(";") {
                Ok(())
            } else if cursor.starts_item(ITEMS) && cursor.peek() != "property" {
                let error = Diagnostic::error("this file is a model, not a file of properties");
                return Err(error
                    .at(cursor.span())
                    .note("give one model, and give it first")
                    .into());
            } else if cursor.peek() == "property" {
                property(&mut cursor).map(|property| file.properties.push(property))
            } else {
                cursor.declaration(&["property"]).map(|text| file.declarations.push(text))
            };
            if let Err(error) = parsed {
                errors.push(error);
                cursor.recover(&["property"]);
            }
        }
        if errors.is_empty() { Ok(file) } else { Err(errors.into()) }
    }
}

pub(super) fn mentions(declarations: &[Span], word: &str) -> bool {
    let has = |text: &Span| Lexer::new(text).any(|(_, range)| text.source.text[range] == *word);
    declarations.iter().any(has)
}

/// Whether the word `property` that comes next starts one, and no expression.
pub(super) fn starts_property(cursor: &Cursor<'_>, declarations: &[Span]) -> bool {
    cursor.property_kind().is_some() || !mentions(declarations, "property")
}

/// `property NAME: KIND TEXT;`
pub(super) fn property(cursor: &mut Cursor<'_>) -> Parsed<PropertyText> {
    cursor.bump();
    let name = cursor.name("the name of the property")?.text;
    cursor.expect(":")?;
    let is_next = |kind: &&PropertyKind| kind.name().eq_ignore_ascii_case(cursor.peek());
    let Some(&kind) = PropertyKind::ALL.iter().find(is_next) else {
        let kinds = "`invariant`, `reachable`, `bound`, `count`, `ctl`, `ltl` or `standard`";
        return Err(cursor.expected(kinds));
    };
    cursor.bump();
    let text = cursor.expression_until(|cursor| cursor.starts_item(ITEMS))?;
    if !cursor.at_end() {
        cursor.expect(";")?;
    }
    Ok(PropertyText { name, kind, text })
}

/// The places that a final marking names, each with its tokens.
pub(super) struct FinalMarking(Vec<(Name, Span)>);

/// ``final marking Done = 1, Log = 1`ok;``
pub(super) fn final_marking(cursor: &mut Cursor<'_>) -> Parsed<FinalMarking> {
    cursor.bump();
    cursor.bump();
    let mut places = Vec::new();
    while cursor.peek() != ";" && (places.is_empty() || cursor.eat(",")) {
        let name = cursor.name("the name of a place")?;
        cursor.expect("=")?;
        let ends = |cursor: &Cursor<'_>| cursor.peek() == "," || cursor.starts_item(ITEMS);
        places.push((name, cursor.expression_until(ends)?));
    }
    cursor.expect(";").map(|_| FinalMarking(places))
}

impl FinalMarking {
    pub fn evaluate(&self, net: &Net) -> Result<Marking> {
        let mut bags = vec![Bag::new(); net.places.len()];
        let places = net.places_by_name();
        for (name, tokens) in &self.0 {
            let place = match places.get(&*name.text).map(Vec::as_slice) {
                Some(&[place]) => place as usize,
                _ => find_place(net, &name.text).map_err(|error| error.at(name.span.clone()))?,
            };
            if !bags[place].is_empty() {
                let message = format!("this final marking names `{}` twice", name.text);
                return Err(Diagnostic::error(message).at(name.span.clone()).into());
            }
            bags[place] = net.environment.scope().marking(tokens, &net.places[place].colours)?;
        }
        Ok(bags.into())
    }
}
