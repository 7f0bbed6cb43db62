//! The syntax of a transition. A clause may stand before its braces, or end in `;` within them.

use super::parser::{aliases, node};
use super::resolve::{ArcItem, TransitionItem};
use super::{Cursor, Parsed};
use crate::diagnostic::{Diagnostic, Span};
use crate::formats::modular::{CallText, TransitionText};
use crate::ml::Token;
use crate::net::ArcKind;

const CLAUSES: &[&str] =
    &["guard", "priority", "silent", "@+", "@++", "delay", "alias", "var", "code"];

/// These came later than models that may have declared their words, so they end no expression.
const TESTING_CLAUSES: &[&str] = &["call", "covers"];

/// The word for each kind of arc. `read` is an input and an output.
pub(super) const ARCS: &[(&str, &[ArcKind])] = &[
    ("in", &[ArcKind::Input]),
    ("out", &[ArcKind::Output]),
    ("read", &[ArcKind::Input, ArcKind::Output]),
    ("inhibitor", &[ArcKind::Inhibitor]),
    ("empty", &[ArcKind::Empty]),
    ("unready", &[ArcKind::Unready]),
    ("reset", &[ArcKind::Reset]),
    ("drain", &[ArcKind::Drain]),
];

/// Errors within the braces go to `errors`, and parsing goes on after them.
pub(super) fn transition(
    cursor: &mut Cursor<'_>,
    errors: &mut Vec<Diagnostic>,
) -> Parsed<TransitionItem> {
    cursor.bump();
    let text = TransitionText::new(node(cursor.name("the name of the transition")?));
    let mut item = TransitionItem { text, arcs: Vec::new() };
    while !cursor.eat("{") {
        if cursor.peek() == "[" {
            let inside = cursor.bracketed("[", "]")?;
            let guard = inside.source.span(inside.range.start - 1..inside.range.end + 1);
            set_once(&mut item.text.guard, guard, "guard")?;
        } else if is_clause(cursor.peek()) {
            clause(cursor, &mut item.text, true)?;
        } else {
            return Err(cursor.expected("a guard in `[ ]`, or `{`"));
        }
    }
    while !cursor.eat("}") {
        if cursor.at_end() || cursor.starts_item(&["transition", "place", "module", "instance"]) {
            errors.push(cursor.expected("`}`").at(cursor.gap()));
            break;
        }
        if let Err(error) = statement(cursor, &mut item) {
            errors.push(error);
            if !starts_arc(cursor) {
                cursor.recover(&[]);
            }
        }
    }
    Ok(item)
}

fn statement(cursor: &mut Cursor<'_>, item: &mut TransitionItem) -> Parsed<()> {
    let word = cursor.peek();
    if let Some(&(_, kinds)) = ARCS.iter().find(|arc| arc.0 == word) {
        cursor.bump();
        let places = cursor.names("the name of a place")?;
        let labelled = matches!(kinds[0], ArcKind::Input | ArcKind::Output | ArcKind::Inhibitor);
        let label = match (cursor.eat(":"), labelled) {
            (false, _) => None,
            (true, true) => Some(cursor.expression_until(starts_arc)?),
            (true, false) => {
                let error = Diagnostic::error(format!("`{word}` takes no inscription"));
                return Err(error.at(cursor.span()));
            }
        };
        item.arcs.extend(places.into_iter().map(|place| ArcItem {
            place,
            kinds,
            label: label.clone(),
        }));
    } else if is_clause(word) {
        clause(cursor, &mut item.text, false)?;
    } else if word != ";" {
        let words =
            ARCS.iter().map(|arc| arc.0).chain(CLAUSES.iter().chain(TESTING_CLAUSES).copied());
        return Err(cursor.expected("an arc, such as `in` or `out`").suggest(word, words));
    }
    if cursor.peek() == "}" || word == "code" { Ok(()) } else { cursor.expect(";").map(drop) }
}

fn is_clause(word: &str) -> bool {
    CLAUSES.contains(&word) || TESTING_CLAUSES.contains(&word)
}

/// Whether an arc starts here, where a `;` may have been forgotten.
fn starts_arc(cursor: &Cursor<'_>) -> bool {
    let labelled = cursor.kind_at(1) == Some(Token::Name) && cursor.peek_at(2) == ":";
    cursor.peek() == "in" || cursor.peek() == "out" && labelled || cursor.starts_item(&["out"])
}

fn clause(cursor: &mut Cursor<'_>, text: &mut TransitionText, in_head: bool) -> Parsed<()> {
    let ends = |cursor: &Cursor<'_>| {
        // A function of the model may share a clause's word, as in `@+ delay ()`.
        let next = matches!(cursor.peek(), "@+" | "@++")
            || CLAUSES.contains(&cursor.peek()) && cursor.peek_at(1) != "(";
        if in_head { next || cursor.peek() == "{" } else { starts_arc(cursor) }
    };
    let word = cursor.bump();
    match word.text() {
        "guard" => set_once(&mut text.guard, cursor.expression_until(ends)?, "guard")?,
        "priority" => set_once(&mut text.priority, cursor.expression_until(ends)?, "priority")?,
        operator @ ("@+" | "@++") => {
            text.delays_stamps = operator == "@++";
            set_once(&mut text.delay, cursor.expression_until(ends)?, "delay")?;
        }
        "code" => set_once(&mut text.code, cursor.bracketed("{", "}")?, "code segment")?,
        "silent" => text.silent = true,
        "covers" => {
            if cursor.kind_at(0) != Some(Token::String) {
                return Err(cursor.expected("the requirement's text, in quotes"));
            }
            text.tags.push(cursor.bump());
        }
        "call" => {
            let name = node(cursor.name("the name of the call")?);
            let mut arguments = Vec::new();
            if cursor.eat("(") && !cursor.eat(")") {
                arguments.extend(cursor.names("the name of a variable")?.into_iter().map(node));
                cursor.expect(")")?;
            }
            let result =
                cursor.eat("returns").then(|| cursor.expression_until(ends)).transpose()?;
            if text.call.replace(CallText { name, arguments, result }).is_some() {
                return Err(Diagnostic::error("a transition has only one call").at(word));
            }
        }
        "alias" => text.node.aliases.extend(aliases(cursor)?),
        "var" => {
            let names = cursor.names("the name of a variable")?;
            text.variables.extend(names.into_iter().map(node));
        }
        _ => {
            let low = cursor.expression_until(|cursor| cursor.peek() == ".." || ends(cursor))?;
            cursor.expect("..").map_err(|error| {
                error.note("write `delay LO..HI` in an open component, or `@+ D` in a timed net")
            })?;
            if text.window.replace((low, cursor.expression_until(ends)?)).is_some() {
                return Err(Diagnostic::error("a transition has only one `delay`").at(word));
            }
        }
    }
    Ok(())
}

fn set_once(slot: &mut Option<Span>, text: Span, what: &str) -> Parsed<()> {
    if slot.is_some() {
        return Err(Diagnostic::error(format!("a transition has only one {what}")).at(text));
    }
    *slot = Some(text);
    Ok(())
}
