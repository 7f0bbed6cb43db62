//! `p as (a, b)` on an input arc, which names a token and its parts at once.
//!
//! It means the same as `(a, b)` on the arc with `p = (a, b)` in the guard. It is rewritten to that,
//! so nothing after the readers knows of it.

use std::ops::Range;

use super::TransitionText;
use crate::diagnostic::{Source, Span};
use crate::ml::Lexer;
use crate::net::ArcKind;

/// An inscription, taken apart at its `as`.
pub(super) struct Layered {
    /// What follows `as`, with any delay.
    pub pattern: Span,
    /// The condition that ties the name to the pattern.
    equation: String,
}

impl Layered {
    pub fn of(inscription: &Span) -> Option<Self> {
        let text = &inscription.source.text;
        // Most inscriptions are not worth reading twice.
        inscription.text().contains("as").then_some(())?;
        let tokens: Vec<Range<usize>> = Lexer::new(inscription).map(|token| token.1).collect();
        let word = |token: &Range<usize>| &text[token.clone()];
        let open = tokens.iter().take_while(|token| word(token) == "(").count();
        let [name, keyword, rest @ ..] = &tokens[open..] else { return None };
        let (pattern, close) = rest.split_at(rest.len().checked_sub(open)?);
        (word(keyword) == "as" && close.iter().all(|token| word(token) == ")")).then_some(())?;
        let start = pattern.first()?.start;
        let colour_end =
            pattern.iter().take_while(|token| !word(token).starts_with("@+")).last()?.end;
        Some(Self {
            pattern: inscription.source.span(start..pattern.last()?.end),
            equation: format!("{} = ({})", word(name), &text[start..colour_end]),
        })
    }
}

/// The guard of a transition, after an equation for each `as` on its input arcs.
pub(super) fn whole_guard(transition: &TransitionText) -> Option<Span> {
    let inputs = transition.arcs.iter().filter(|arc| arc.kinds[0] == ArcKind::Input && !arc.blank);
    let layered: Vec<_> = inputs.filter_map(|arc| Layered::of(&arc.label)).collect();
    let Some(first) = layered.first() else { return transition.guard.clone() };
    let written = transition.guard.as_ref().filter(|guard| Lexer::new(guard).next().is_some());
    let equations = layered.iter().map(|each| &*each.equation);
    let conditions: Vec<_> = equations.chain(written.map(Span::text)).collect();
    let at = written.unwrap_or(&first.pattern);
    let origin = format!("the guard and the `as` patterns of {}", transition.node.name);
    let text = format!("[{}]", conditions.join(", "));
    Some(Source::embedded(at.source.file.clone(), origin, at.position().0, text).all())
}
