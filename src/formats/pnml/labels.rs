//! What the labels of a place, a transition or an arc say, in the standard's and editors' spellings.
//!
//! A label that is not known to be without effect is refused. Tool-specific data is by the
//! standard's definition without effect.

use super::Fault;
use super::names::Naming;
use crate::formats::xml::Element;
use crate::net::{MAX_TOKENS, NORMAL_PRIORITY, Priority, Tokens};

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
            Err(Fault::at(at, format!("{what} {text} is over the limit of {MAX_TOKENS}")))
        }
        _ => Err(Fault::at(at, format!("{what} must be a whole number, 0 or more, not `{text}`"))),
    }
}

fn flag(text: &str, at: &Element) -> Result<bool, Fault> {
    match &*text.to_ascii_lowercase() {
        "true" | "1" => Ok(true),
        "false" | "0" | "" => Ok(false),
        _ => Err(Fault::at(at, format!("expected `true` or `false`, not `{text}`"))),
    }
}

/// The tokens of an initial marking or an arc.
#[derive(Debug)]
pub(super) enum Amount {
    Plain(Tokens),
    /// PIPE's `Default,1,Red,2`.
    Classes(Box<[(Box<str>, Tokens)]>),
    Term(Box<Element>),
}

impl Amount {
    /// `None` for a blank.
    fn parse(text: &str, what: &str, at: &Element) -> Result<Option<Self>, Fault> {
        if text.trim().is_empty() {
            return Ok(None);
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

/// Refuses a second label of one kind.
fn once<T>(slot: &mut Option<T>, value: Option<T>, label: &Element) -> Result<(), Fault> {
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

fn timing(at: &Element, what: &str) -> Fault {
    Fault::at(at, format!("{what} belongs to a timed-arc net, which is not supported"))
}

fn without_blanks(text: &str) -> String {
    text.split_whitespace().collect()
}

#[derive(Debug)]
pub(super) struct PlaceLabels {
    pub naming: Naming,
    pub sort: Option<Box<Element>>,
    pub marking: Amount,
    pub capacity: Option<Tokens>,
}

pub(super) fn place(mut place: Element) -> Result<PlaceLabels, Fault> {
    let naming = naming(&place)?;
    let (mut sort, mut marking, mut term, mut capacity) = (None, None, None, None);
    for label in &mut place.children {
        match label.name() {
            "initialMarking" | "marking" => {
                let amount = Amount::parse(whole_text(label)?, "the initial marking", label)?;
                once(&mut marking, amount, label)?;
            }
            "hlinitialMarking" => once(&mut term, structure(label)?, label)?,
            "type" => once(&mut sort, structure(label)?, label)?,
            "capacity" if !is_blank(label) => {
                let limit = number(whole_text(label)?, "the capacity", label)?;
                once(&mut capacity, Some(limit), label)?;
            }
            _ => pass_over(label, "place")?,
        }
    }
    for (key, value) in place.attributes() {
        match key {
            "initialMarking" if marking.is_none() => {
                marking = Amount::parse(value, "the initial marking", &place)?;
            }
            "capacity" if capacity.is_none() => {
                capacity = Some(number(value, "the capacity", &place)?);
            }
            "invariant" if without_blanks(value) != "<inf" => {
                return Err(timing(&place, &format!("the age invariant `{value}`")));
            }
            _ => {}
        }
    }
    let marking = term.map(Amount::Term).or(marking).unwrap_or(Amount::Plain(0));
    // Editors write 0 for a place without a capacity.
    Ok(PlaceLabels { naming, sort, marking, capacity: capacity.filter(|&limit| limit > 0) })
}

#[derive(Debug)]
pub(super) struct TransitionLabels {
    pub naming: Naming,
    pub condition: Option<Box<Element>>,
    pub priority: Priority,
    pub silent: bool,
    /// It has the distribution and the priority of ProM's and pm4py's stochastic nets.
    pub stochastic: bool,
}

pub(super) fn transition(mut transition: Element) -> Result<TransitionLabels, Fault> {
    let naming = naming(&transition)?;
    let (mut condition, mut rank) = (None, None);
    let (mut timed, mut silent, mut stochastic) = (false, false, false);
    for label in &mut transition.children {
        match label.name() {
            "condition" => once(&mut condition, structure(label)?, label)?,
            "priority" if !is_blank(label) => {
                once(&mut rank, Some(number(whole_text(label)?, "the priority", label)?), label)?;
            }
            "timed" => timed = flag(whole_text(label)?, label)?,
            "toolspecific" => {
                let invisible = |property: &Element| {
                    property.attribute("key") == Some("invisible") && property.text.trim() == "true"
                };
                stochastic |= label.attribute("tool") == Some("StochasticPetriNet");
                silent |= label.attribute("activity") == Some("$invisible$")
                    || label.children.iter().any(invisible);
            }
            _ => pass_over(label, "transition")?,
        }
    }
    for (key, value) in transition.attributes() {
        match key {
            "priority" if rank.is_none() => {
                rank = Some(number(value, "the priority", &transition)?)
            }
            "invisible" => silent |= flag(value, &transition)?,
            "urgent" if flag(value, &transition)? => {
                return Err(timing(&transition, "an urgent transition"));
            }
            "guard" if !matches!(value.trim(), "" | "true") => {
                let message = format!("the guard `{value}` of a data Petri net is not supported");
                return Err(Fault::at(&transition, message));
            }
            _ => {}
        }
    }
    // In a file the larger number wins, and a timed transition waits for every immediate one.
    let rank = if timed { -1 } else { rank.unwrap_or(0) as Priority };
    Ok(TransitionLabels { naming, condition, priority: NORMAL_PRIORITY - rank, silent, stochastic })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ArcType {
    Normal,
    Inhibitor,
    Reset,
    /// An input and an output with one inscription.
    Read,
}

impl ArcType {
    fn parse(text: &str, at: &Element) -> Result<Self, Fault> {
        match &*text.trim().to_ascii_lowercase() {
            "" | "normal" | "regular" => Ok(Self::Normal),
            "inhibitor" | "tapninhibitor" => Ok(Self::Inhibitor),
            "reset" => Ok(Self::Reset),
            "read" | "test" | "biflow" => Ok(Self::Read),
            "timed" | "transport" => Err(timing(at, &format!("an arc of kind `{text}`"))),
            _ => Err(Fault::at(
                at,
                format!(
                    "unknown kind of arc `{text}`; the kinds are normal, inhibitor, reset, read"
                ),
            )),
        }
    }
}

/// The kind and the inscription of an `<arc>`, or of TAPAAL's `<inputArc>` and its like.
pub(super) fn arc(arc: &mut Element) -> Result<(ArcType, Amount), Fault> {
    let mut kind = if arc.name() == "inhibitorArc" { ArcType::Inhibitor } else { ArcType::Normal };
    let mut set_kind = |text: &str, at: &Element| match ArcType::parse(text, at)? {
        ArcType::Normal => Ok(()),
        new if kind != ArcType::Normal && kind != new => Err(Fault::at(at, "an arc of two kinds")),
        new => {
            kind = new;
            Ok(())
        }
    };
    let (mut weight, mut term) = (None, None);
    for label in &mut arc.children {
        match label.name() {
            "inscription" | "weight" => {
                once(&mut weight, Amount::parse(whole_text(label)?, "the weight", label)?, label)?;
            }
            "hlinscription" => once(&mut term, structure(label)?, label)?,
            "type" | "arctype" => set_kind(whole_text(label)?, label)?,
            "tagged" if !flag(text(label), label)? => {}
            _ => pass_over(label, "arc")?,
        }
    }
    let mut inscribed = None;
    for (key, value) in arc.attributes() {
        match key {
            "type" | "arctype" => set_kind(value, arc)?,
            "weight" if weight.is_none() => weight = Amount::parse(value, "the weight", arc)?,
            "inscription" => inscribed = Some(value),
            _ => {}
        }
    }
    // TAPAAL writes an input's interval of ages where it writes an output's weight.
    match inscribed {
        Some(ages) if without_blanks(ages) == "[0,inf)" => {}
        Some(ages) if ages.trim_start().starts_with(['[', '(']) => {
            return Err(timing(arc, &format!("the interval `{ages}`")));
        }
        Some(value) if weight.is_none() => weight = Amount::parse(value, "the weight", arc)?,
        _ => {}
    }
    let amount = match (kind, term.map(Amount::Term).or(weight)) {
        // Whatever weight PIPE saves with an inhibitor arc, it asks for an empty place.
        (ArcType::Inhibitor, Some(Amount::Classes(_) | Amount::Plain(0))) | (ArcType::Reset, _) => {
            None
        }
        (_, amount) => amount,
    };
    Ok((kind, amount.unwrap_or(Amount::Plain(1))))
}
