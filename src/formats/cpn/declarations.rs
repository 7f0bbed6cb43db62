//! Turns the declarations of a file back into CPN ML.
//!
//! CPN Tools saves colour sets and variables as structure, and the text as typed in an optional
//! `<layout>`. It reads the structure, so the layout counts only where the structure is missing.

use std::sync::Arc;

use crate::diagnostic::{Source, Span};
use crate::formats::xml::Element;

/// Each declaration, in the order of the file.
pub(super) fn all(file: &Arc<str>, cpnet: &Element) -> Vec<Span> {
    let mut texts = Vec::new();
    cpnet.children_named("globbox").for_each(|block| collect(file, block, &mut texts));
    texts
}

fn collect(file: &Arc<str>, block: &Element, texts: &mut Vec<Span>) {
    for element in &block.children {
        let text = match element.name() {
            "block" => {
                collect(file, element, texts);
                continue;
            }
            "ml" | "errordecl" => Some(element.text.clone()).filter(|text| !text.trim().is_empty()),
            "color" => colour_set(element),
            "var" => variables(element),
            "globref" => reference(element),
            "use" => part(element, "ml").map(|name| format!("use {name};")),
            _ => continue,
        };
        let layout =
            || element.child("layout").map(|layout| (layout.text_line, layout.text.clone()));
        if let Some((line, text)) = text.map(|text| (element.text_line, text)).or_else(layout) {
            texts.push(
                Source::embedded(Arc::clone(file), "the declarations", line as usize, text).all(),
            );
        }
    }
}

/// The text of each child with a name, unless blank.
fn parts<'a>(element: &'a Element, name: &'a str) -> Vec<&'a str> {
    let texts = element.children_named(name).map(|child| child.text.trim());
    texts.filter(|text| !text.is_empty()).collect()
}

fn part<'a>(element: &'a Element, name: &'a str) -> Option<&'a str> {
    parts(element, name).first().copied()
}

fn joined<S: AsRef<str>>(parts: &[S], separator: &str) -> Option<String> {
    let parts: Vec<&str> = parts.iter().map(AsRef::as_ref).collect();
    (!parts.is_empty()).then(|| parts.join(separator))
}

fn variables(element: &Element) -> Option<String> {
    let names = joined(&parts(element, "id"), ", ")?;
    Some(format!("var {names} : {};", part(element.child("type")?, "id")?))
}

fn reference(element: &Element) -> Option<String> {
    Some(format!("globref {} = {};", part(element, "id")?, part(element, "ml")?))
}

fn colour_set(element: &Element) -> Option<String> {
    let name = part(element, "id")?;
    let mut text = format!("colset {name} = {}", element.children.iter().find_map(definition)?);
    if element.child("timed").is_some() {
        text.push_str(" timed");
    }
    if let Some(names) = element.child("declare").and_then(|list| joined(&parts(list, "id"), ", "))
    {
        text = format!("{text} declare {names}");
    }
    Some(text + ";")
}

/// What follows `=`, if the element says that.
fn definition(kind: &Element) -> Option<String> {
    let word = kind.name();
    let ids = parts(kind, "id");
    let fields = |field: fn(&Element) -> Option<String>, separator| {
        joined(&kind.children.iter().map(field).collect::<Option<Vec<_>>>()?, separator)
    };
    Some(match word {
        "unit" | "bool" | "int" | "intinf" | "real" | "string" | "time" => {
            format!("{word}{}", restriction(kind)?)
        }
        "enum" => format!("with {}", joined(&ids, " | ")?),
        "index" => format!("index {} with {}", ids.first()?, range(kind)?),
        "product" => format!("product {}", joined(&ids, " * ")?),
        "record" => {
            format!("record {}", fields(|field| joined(&parts(field, "id"), " : "), " * ")?)
        }
        "union" => format!("union {}", fields(constructor, " + ")?),
        "list" => format!("list {}{}", ids.first()?, restriction(kind)?),
        "alias" => (*ids.first()?).to_owned(),
        "subset" => {
            let how = kind.children.iter().find(|child| matches!(child.name(), "by" | "with"))?;
            let what = part(how, "ml").or_else(|| part(how, "id"))?;
            format!("subset {} {} {what}", ids.first()?, how.name())
        }
        _ => return None,
    })
}

fn constructor(field: &Element) -> Option<String> {
    let name = part(field, "id")?;
    let argument = field.child("type").and_then(|argument| part(argument, "id"));
    Some(argument.map_or_else(|| name.to_owned(), |argument| format!("{name} : {argument}")))
}

fn range(element: &Element) -> Option<String> {
    let [low, high] = parts(element, "ml")[..] else { return None };
    Some(format!("{low} .. {high}"))
}

/// The `with` clause, which is empty if there is none.
fn restriction(kind: &Element) -> Option<String> {
    let Some(with) = kind.child("with") else { return Some(String::new()) };
    let text = match parts(with, "id")[..] {
        [name] => name.to_owned(),
        [no, yes] => format!("({no}, {yes})"),
        _ => range(with)?,
    };
    Some(match with.child("and") {
        Some(lengths) => format!(" with {text} and {}", range(lengths)?),
        None => format!(" with {text}"),
    })
}
