//! TINA's `.ndr` format: a line for each node and edge of a drawing.

use std::sync::Arc;

use logos::Logos;

use super::tina::{arc_kind, count, unbraced};
use super::{ArcKind, PlainNet, add};
use crate::diagnostic::{Diagnostic, Source, Span};
use crate::error::Result;
use crate::limits::Limits;

#[derive(Logos, Clone, Copy, PartialEq)]
#[logos(skip(r"[^\S\n]+|#[^\n]*|\x1a", allow_greedy = true))]
enum Token {
    #[regex(r"[^\s{#\x1a][^\s{]*|\{([^\\}]|\\[^\x00])*\}")]
    Field,
    #[token("\n")]
    LineEnd,
}

/// Whether the first line is a node with its coordinates.
pub(super) fn recognises(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim);
    let first =
        lines.find(|line| !line.is_empty() && !line.starts_with('#') && !line.starts_with("h "));
    match first.unwrap_or_default().split_whitespace().take(4).collect::<Vec<_>>()[..] {
        ["p" | "t" | "n" | "a", x, y, _] => x.parse::<f64>().is_ok() && y.parse::<f64>().is_ok(),
        _ => false,
    }
}

pub(super) fn read(source: &Arc<Source>, limits: &Limits) -> Result<PlainNet> {
    let (mut lines, mut pacer) = (vec![Vec::new()], limits.pacer());
    for (token, range) in Token::lexer(&source.text).spanned() {
        pacer.tick()?;
        let at = source.span(range);
        match token {
            Ok(Token::Field) => lines.last_mut().expect("there is a line").push(at),
            Ok(Token::LineEnd) => lines.push(Vec::new()),
            Err(()) => return Err(Diagnostic::error("this `{` is never closed").at(at).into()),
        }
    }
    lines.retain(|line| !line.is_empty());
    // An edge may stand before its nodes.
    lines.sort_by_key(|line| line[0].text() == "e");
    let mut net = PlainNet::default();
    lines.iter().try_for_each(|line| read_line(&mut net, line))?;
    Ok(net)
}

/// Coordinates and anchors, such as `n` for north, only place things in the drawing.
fn read_line(net: &mut PlainNet, line: &[Span]) -> Result<()> {
    let text = |field: &Span| unbraced(field.text());
    let mut transition = |name: &Span, earliest: &Span, latest: &Span, label: Option<&Span>| {
        let number = net.transitions.number(&text(name));
        net.transitions.list[number].label = label.map(text);
        if (earliest.text(), latest.text()) != ("0", "w") {
            net.interval
                .get_or_insert(earliest.source.span(earliest.range.start..latest.range.end));
        }
    };
    match (line[0].text(), &line[1..]) {
        ("t", [_, _, name, earliest, latest, _]) => transition(name, earliest, latest, None),
        ("t", [_, _, name, _, earliest, latest, _, label, _]) => {
            transition(name, earliest, latest, Some(label));
        }
        ("p", [_, _, name, tokens, _, rest @ ..]) if matches!(rest.len(), 0 | 2) => {
            let number = net.places.number(&text(name));
            net.places.list[number].label = rest.first().map(text);
            add(&mut net.places.list[number].content, count(tokens.text(), tokens)?, tokens)?;
        }
        ("e", [from, to, weight, _] | [from, _, _, to, _, _, weight, _]) => {
            edge(net, from, to, weight)?;
        }
        ("h", [name, ..]) => net.name = text(name),
        ("n" | "a" | "h", _) => {}
        ("p" | "t" | "e", fields) => {
            let message = format!("no such line of a .ndr file has {} fields", fields.len() + 1);
            return Err(Diagnostic::error(message).at(line[0].clone()).into());
        }
        _ => Err(Diagnostic::error("expected `p`, `t`, `e`, `n` or `h`").at(line[0].clone()))?,
    }
    Ok(())
}

fn edge(net: &mut PlainNet, from: &Span, to: &Span, weight: &Span) -> Result<()> {
    let node = |field: &Span| {
        let name = unbraced(field.text());
        match (net.places.numbers.get(&name), net.transitions.numbers.get(&name)) {
            (None, None) => {
                Err(Diagnostic::error(format!("there is no node `{name}`")).at(field.clone()))
            }
            (place, transition) => Ok((place.copied(), transition.copied())),
        }
    };
    let (ends, plain) = match (node(from)?, node(to)?) {
        ((Some(place), _), (_, Some(transition))) => ((transition, place), ArcKind::Input),
        ((_, Some(transition)), (Some(place), _)) => ((transition, place), ArcKind::Output),
        ((_, Some(higher)), (_, Some(lower))) => {
            net.priorities.push((higher, lower, from.clone()));
            return Ok(());
        }
        _ => return Err(Diagnostic::error("this edge joins two places").at(from.clone()).into()),
    };
    let digits = weight.text().trim_start_matches(['?', '!', '-']);
    let kind = arc_kind(&weight.text()[..weight.text().len() - digits.len()], plain, weight)?;
    net.add_arc(ends, (kind, count(digits, weight)?), weight)
}
