//! What the labels of a place, a transition or an arc say, in the standard's and editors'
//! spellings.
//!
//! A label that is not known to be without effect is refused. Tool-specific data is by the
//! standard's definition without effect.

mod arc;
mod place;
mod transition;

pub(super) use arc::{ArcLabels, ArcType};
pub(super) use place::{PlaceLabels, is_store};
pub(super) use transition::{LogEvent, TransitionLabels, is_xor};

use super::Fault;
use super::dialect::Dialect;
use super::names::Naming;
use crate::formats::xml::Element;
use crate::net::{MAX_TOKENS, Tokens};

/// Layout, which is not even read into memory.
pub(super) const LAYOUT: &[&str] = &["graphics", "arcpath"];

/// Whether an element of this name, wherever it is, leaves the occurrence graph as it is.
#[rustfmt::skip]
pub(super) fn is_inert(name: &str) -> bool {
    matches!(
        name,
        // Layout and remarks.
        "name" | "graphics" | "toolspecific" | "toolSpecific" | "label" | "labels" | "description"
            | "documentation" | "comment" | "comments" | "note" | "annotation" | "orientation"
            | "rotation" | "position" | "dimension" | "color" | "spline"
            // Rates and choices, which weigh the behaviours and exclude none.
            | "rate" | "infiniteServer" | "probability" | "definition" | "rateparameter" | "player"
            // Questions about the net.
            | "finalmarkings" | "finalMarking" | "stategroup" | "query" | "queries" | "k-bound"
            | "feature"
            // The colours in which PIPE draws its token classes.
            | "token" | "tokenclass"
    )
}

/// Refuses an element unless it is inert or says nothing.
pub(super) fn pass_over(element: &Element, owner: &str) -> Result<(), Fault> {
    if is_inert(element.name()) || is_blank(element) {
        return Ok(());
    }
    let name = element.name();
    Err(Fault::at(
        element,
        format!("<{name}> in <{owner}> is not supported, and may change behaviour"),
    ))
}

fn is_blank(element: &Element) -> bool {
    element.attributes().next().is_none()
        && element.text.trim().is_empty()
        && element.children.iter().all(|child| is_text(child) && is_blank(child))
}

fn is_text(element: &Element) -> bool {
    matches!(element.name(), "text" | "value")
}

/// The text of a label, which editors put in `<text>`, `<value>`, `value=` or the label itself.
pub(super) fn text(label: &Element) -> &str {
    let inner = label.children.iter().find(|child| is_text(child)).map(|child| &*child.text);
    inner.or_else(|| label.attribute("value")).unwrap_or(&label.text).trim()
}

/// The text of a label that has an effect, and so must hold nothing else.
fn whole_text(label: &Element) -> Result<&str, Fault> {
    // Oryx writes both a `<value>` and a `<text>`. The value of a weight is always 1.
    if let [value, real] = &label.children[..]
        && (value.name(), real.name()) == ("value", "text")
        && value.children.is_empty()
        && real.children.is_empty()
        && (value.text.trim() == real.text.trim() || value.text.trim() == "1")
    {
        return Ok(real.text.trim());
    }
    let mut parts = label.children.iter().filter(|child| child.name() != "toolspecific");
    let text_part = parts.next();
    let misfit = text_part.filter(|part| !is_text(part) || !part.children.is_empty());
    match misfit.or_else(|| parts.next()) {
        Some(part) => Err(Fault::at(part, format!("<{}> must hold one plain text", label.name()))),
        None => Ok(text(label)),
    }
}

pub(super) fn required<'a>(element: &'a Element, attribute: &str) -> Result<&'a str, Fault> {
    let missing = || format!("<{}> has no `{attribute}` attribute", element.name());
    element.attribute(attribute).ok_or_else(|| Fault::at(element, missing()))
}

fn number(text: &str, what: &str, at: &Element) -> Result<Tokens, Fault> {
    let text = text.trim();
    let digits = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    match text.parse() {
        Ok(number) if number <= MAX_TOKENS => Ok(number),
        _ if digits => {
            Err(Fault::at(at, format!("{what} {text:.200} is over the limit of {MAX_TOKENS}")))
        }
        _ => Err(Fault::at(
            at,
            format!("{what} must be a whole number, 0 or more, not `{text:.200}`"),
        )),
    }
}

/// A number that may carry PIPE's class of plain tokens, as Storm's `Default,2` does.
fn number_of_class(text: &str, what: &str, at: &Element) -> Result<Tokens, Fault> {
    number(text.strip_prefix("Default,").unwrap_or(text), what, at)
}

/// How many tokens Renew's `[]` or `[];[]` means.
fn black_tokens(text: &str) -> Option<Tokens> {
    let tokens = text.starts_with('[').then(|| text.trim_end_matches(';').split(';'))?;
    tokens.map(|token| (without_blanks(token) == "[]").then_some(1)).sum()
}

/// Whether Yasper's `<toolspecific>` data has this switch turned on.
fn yasper_flag(data: &Element, name: &str) -> bool {
    data.attribute("tool") == Some("Yasper")
        && data.child(name).is_some_and(|it| text(it) == "true")
}

fn flag(text: &str, at: &Element) -> Result<bool, Fault> {
    match &*text.to_ascii_lowercase() {
        "true" | "1" => Ok(true),
        "false" | "0" | "" => Ok(false),
        _ => Err(Fault::at(at, format!("expected `true` or `false`, not `{text:.200}`"))),
    }
}

/// The tokens of an initial marking or an arc.
#[derive(Debug)]
pub(super) enum Amount {
    Plain(Tokens),
    /// So many of Renew's `[]`. Unlike numbers, several labels of these add up.
    Black(Tokens),
    /// PIPE's `Default,1,Red,2`.
    Classes(Box<[(Box<str>, Tokens)]>),
    Term(Box<Element>),
}

impl Amount {
    /// The number of tokens, of whatever classes. A term has none until it is evaluated.
    pub fn count(&self) -> Option<Tokens> {
        match self {
            Self::Plain(count) | Self::Black(count) => Some(*count),
            Self::Classes(counts) => {
                Some(counts.iter().map(|(_, count)| *count).fold(0, Tokens::saturating_add))
            }
            Self::Term(_) => None,
        }
    }

    /// `None` for a blank.
    fn parse(
        text: &str,
        what: &str,
        at: &Element,
        dialect: Dialect,
    ) -> Result<Option<Self>, Fault> {
        if text.trim().is_empty() {
            return Ok(None);
        }
        if let Some(count) = black_tokens(text) {
            return Ok(Some(Self::Black(count)));
        }
        if dialect == Dialect::RenewReference {
            let message = format!(
                "`{text:.200}` is a Java value of a reference net, and only the token `[]` is supported"
            );
            return Err(Fault::at(at, message));
        }
        // Digits before a comma are a number with separators, and no class.
        let class = text.split_once(',').filter(|(class, _)| class.trim().parse::<i64>().is_err());
        let parts: Vec<_> = if class.is_some() { text.split(',').collect() } else { Vec::new() };
        if parts.is_empty() || parts.len() % 2 == 1 {
            return Ok(Some(Self::Plain(number(text, what, at)?)));
        }
        let pair = |pair: &[&str]| Ok((pair[0].trim().into(), number(pair[1], what, at)?));
        Ok(Some(Self::Classes(parts.chunks(2).map(pair).collect::<Result<_, _>>()?)))
    }
}

/// Takes the sort, term or declarations out of a high-level label. `None` if the label is blank.
pub(super) fn structure(label: &mut Element) -> Result<Option<Box<Element>>, Fault> {
    if let Some(structure) = label.children.iter_mut().find(|child| child.name() == "structure") {
        match &structure.children[..] {
            [] => {}
            [_] => return Ok(structure.children.pop().map(Box::new)),
            [_, second, ..] => return Err(Fault::at(second, "<structure> must hold one element")),
        }
    }
    let standard =
        |part: &Element| is_text(part) || matches!(part.name(), "structure" | "toolspecific");
    if text(label).is_empty() && label.children.iter().all(standard) {
        return Ok(None);
    }
    let name = label.name();
    Err(Fault::at(label, format!("<{name}> has no <structure>, and nothing else has a meaning")))
}

/// Fills `slot` with the value of a label, and refuses a second label that has one too.
fn set_once<T>(slot: &mut Option<T>, value: Option<T>, label: &Element) -> Result<(), Fault> {
    if slot.is_some() && value.is_some() {
        return Err(Fault::at(label, format!("a second <{}>", label.name())));
    }
    *slot = slot.take().or(value);
    Ok(())
}

fn naming(node: &Element) -> Result<Naming, Fault> {
    let label = node.child("name").map(text).or_else(|| node.attribute("name").map(str::trim));
    Ok(Naming { id: required(node, "id")?.into(), label: label.unwrap_or_default().into() })
}

fn timed_arc_fault(at: &Element, what: &str) -> Fault {
    Fault::at(at, format!("{what} belongs to a timed-arc net, which is not supported"))
}

fn without_blanks(text: &str) -> String {
    text.split_whitespace().collect()
}
