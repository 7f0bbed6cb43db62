//! Reads a property in the model's own terms.
//!
//! The text is split at its operators, the weakest first: `implies`, `orelse`, `andalso`, `U`, and
//! then those that stand before their operand. Whatever holds none of ours is a condition, and is
//! left whole to CPN ML.

use std::ops::Range;

use super::{Claim, Paths, Standard, Temporal};
use crate::condition::{ConditionCompiler, Formula};
use crate::diagnostic::{Diagnostic, Span};
use crate::error::{Error, Result};
use crate::ml::{Lexer, Token};
use crate::net::PropertyKind;

/// How deep operators may nest.
pub(super) const MAX_DEPTH: usize = 500;

const OF_CTL: [&str; 8] = ["AG", "AF", "AX", "EG", "EF", "EX", "A", "E"];
const OF_LTL: [&str; 3] = ["G", "F", "X"];

pub(super) fn claim(
    names: &ConditionCompiler<'_>,
    kind: PropertyKind,
    text: &Span,
) -> Result<Claim> {
    let formula = || {
        let parser = Parser::new(names, kind, text);
        parser.formula(0..parser.words.len(), 0)
    };
    Ok(match kind {
        PropertyKind::Invariant => Claim::Ctl(Temporal::globally(Paths::All, formula()?)),
        PropertyKind::Reachable => Claim::Ctl(Temporal::finally(Paths::Some, formula()?)),
        PropertyKind::Bound => Claim::Bound(names.quantity(text)?),
        PropertyKind::Count => Claim::Count(formula()?.necessary(true)),
        PropertyKind::Ctl => Claim::Ctl(formula()?),
        PropertyKind::Ltl => Claim::ltl(formula()?).map_err(|error| error.at(text.clone()))?,
        PropertyKind::Standard => Claim::Standard(standard(text)?),
    })
}

fn standard(text: &Span) -> Result<Standard, Diagnostic> {
    let words = Lexer::new(text).map(|(_, range)| &text.source.text[range]);
    let name = words.collect::<String>().to_lowercase().replace('_', "-");
    let known = Standard::NAMES.iter().find(|(known, _)| *known == name);
    known.map(|&(_, standard)| standard).ok_or_else(|| {
        let names = Standard::NAMES.map(|(name, _)| name).join(", ");
        Diagnostic::error(format!("there is no standard property `{name}`"))
            .at(text.clone())
            .note(format!("they are: {names}"))
    })
}

struct Word<'a> {
    token: Token,
    text: &'a str,
    range: Range<usize>,
    /// The position of its closing bracket if it opens one, and else its own.
    end: usize,
    /// It is one of our operators here, and no name.
    is_operator: bool,
}

struct Parser<'a> {
    names: &'a ConditionCompiler<'a>,
    kind: PropertyKind,
    text: &'a Span,
    words: Vec<Word<'a>>,
}

impl<'a> Parser<'a> {
    fn new(names: &'a ConditionCompiler<'a>, kind: PropertyKind, text: &'a Span) -> Self {
        let word = |(end, (token, range)): (usize, (Token, Range<usize>))| Word {
            token,
            text: &text.source.text[range.clone()],
            range,
            end,
            is_operator: false,
        };
        let words = Lexer::new(text).enumerate().map(word).collect();
        let mut parser = Self { names, kind, text, words };
        let mut open = Vec::new();
        for at in 0..parser.words.len() {
            match parser.words[at].text {
                "(" | "[" | "{" | "let" => open.push(at),
                ")" | "]" | "}" | "end" => {
                    open.pop().into_iter().for_each(|it| parser.words[it].end = at)
                }
                _ => parser.words[at].is_operator = parser.is_operator(at),
            }
        }
        parser
    }

    /// A word such as `A` or `F` is an operator wherever it can be read as one. In `size A > 0` and
    /// in `F = empty` it cannot, so there it is a name.
    fn is_operator(&self, at: usize) -> bool {
        let is_temporal = matches!(self.kind, PropertyKind::Ctl | PropertyKind::Ltl);
        let (word, next) = (self.words[at].text, self.words.get(at + 1));
        let has_operand = next.is_some_and(|next| match next.token {
            Token::Keyword => matches!(next.text, "let" | "if" | "case"),
            Token::Symbol | Token::Punctuation => matches!(next.text, "(" | "[" | "~" | "#"),
            _ => !matches!(next.text, "implies" | "div" | "mod"),
        });
        let before = at.checked_sub(1).map(|before| &self.words[before]);
        let starts_operand = before.is_none_or(|before| {
            before.is_operator || matches!(before.text, "(" | "[" | "andalso" | "orelse" | "not")
        });
        let is_prefix = OF_CTL.contains(&word) || OF_LTL.contains(&word);
        match word {
            _ if before.is_some_and(|before| matches!(before.text, "enabled" | "#")) => false,
            "implies" => is_temporal || !self.names.knows(word),
            _ if !is_temporal => false,
            "U" => !starts_operand && has_operand || !self.names.knows(word),
            _ => is_prefix && starts_operand && (has_operand || !self.names.knows(word)),
        }
    }

    fn span(&self, range: Range<usize>) -> Span {
        self.text
            .source
            .span(self.words[range.start].range.start..self.words[range.end - 1].range.end)
    }

    fn error(&self, at: usize, message: String) -> Error {
        let error = Diagnostic::error(message).at(self.span(at..at + 1));
        let word = self.words[at].text;
        match self.words[at].is_operator && self.names.knows(word) {
            true => error.note(format!("write the model's own `{word}` as `@\"{word}\"`")).into(),
            false => error.into(),
        }
    }

    /// The positions of a word in a range, outside all brackets.
    fn find(&self, range: Range<usize>, word: &str) -> Vec<usize> {
        let next = |&at: &usize| self.words.get(at).map(|word| word.end + 1);
        let outer = std::iter::successors(Some(range.start), next).take_while(|&at| at < range.end);
        let is_ours = |word: &Word<'_>| word.is_operator || word.token == Token::Keyword;
        // These reach as far to the right as they can.
        let outer = outer.take_while(|&at| !matches!(self.words[at].text, "if" | "case" | "fn"));
        outer.filter(|&at| self.words[at].text == word && is_ours(&self.words[at])).collect()
    }

    /// The formula in a range that the operator at `operator` needs.
    fn operand(&self, operator: usize, range: Range<usize>, depth: usize) -> Result<Temporal> {
        if range.is_empty() {
            let side = if range.start > operator { "after" } else { "before" };
            let word = self.words[operator].text;
            return Err(self.error(operator, format!("`{word}` needs a formula {side} it")));
        }
        self.formula(range, depth + 1)
    }

    fn formula(&self, range: Range<usize>, depth: usize) -> Result<Temporal> {
        let Some(first_operator) = range.clone().find(|&at| self.words[at].is_operator) else {
            let text = if range.is_empty() { self.text.clone() } else { self.span(range) };
            return Ok(Temporal::State(folded(self.names.condition(&text)?.formula)));
        };
        let Range { start, end } = range;
        if depth > MAX_DEPTH {
            return Err(self.error(start, format!("operators nest more than {MAX_DEPTH} deep")));
        }
        if let Some(&at) = self.find(start..end, "implies").first() {
            let premise = self.operand(at, start..at, depth)?.negated();
            return Ok(Temporal::any(vec![premise, self.operand(at, at + 1..end, depth)?]));
        }
        for (word, join) in [("orelse", Temporal::any as fn(_) -> _), ("andalso", Temporal::all)] {
            let cuts = self.find(start..end, word);
            let Some(&first) = cuts.first() else { continue };
            let ends = cuts.iter().skip(1).copied().chain([end]);
            let later =
                cuts.iter().zip(ends).map(|(&at, end)| self.operand(at, at + 1..end, depth));
            let parts = [self.operand(first, start..first, depth)].into_iter().chain(later);
            return parts.collect::<Result<_>>().map(join);
        }
        if let Some(&at) = self.find(start..end, "U").first() {
            if self.kind == PropertyKind::Ctl {
                return Err(self.error(at, "in CTL, write `A (p U q)` or `E (p U q)`".into()));
            }
            return self.until(Paths::This, start..end, at, depth);
        }
        match self.words[start].text {
            "not" => Ok(self.operand(start, start + 1..end, depth)?.negated()),
            _ if first_operator == start => self.prefixed(start..end, depth),
            _ if self.is_bracketed(start..end) => self.formula(start + 1..end - 1, depth + 1),
            word @ ("(" | "[") if self.words[start].end == start => {
                Err(self.error(start, format!("this `{word}` is never closed")))
            }
            "(" | "[" if self.words[start].end > first_operator => {
                let after = self.words[start].end + 1;
                let message = format!("expected an operator, found `{}`", self.words[after].text);
                Err(self.error(after, message))
            }
            _ => {
                let word = self.words[first_operator].text;
                let message = format!("`{word}` cannot stand inside an expression of CPN ML");
                Err(self.error(first_operator, message))
            }
        }
    }

    fn is_bracketed(&self, range: Range<usize>) -> bool {
        range.len() > 1
            && self.words[range.start].end + 1 == range.end
            && matches!(
                (self.words[range.start].text, self.words[range.end - 1].text),
                ("(", ")") | ("[", "]")
            )
    }

    fn until(
        &self,
        paths: Paths,
        range: Range<usize>,
        at: usize,
        depth: usize,
    ) -> Result<Temporal> {
        let before = self.operand(at, range.start..at, depth)?;
        Ok(Temporal::until(paths, before, self.operand(at, at + 1..range.end, depth)?))
    }

    /// A formula that starts with a temporal operator.
    fn prefixed(&self, Range { start, end }: Range<usize>, depth: usize) -> Result<Temporal> {
        let word = self.words[start].text;
        let (paths, letter) = match (word.split_at(1), self.kind) {
            (("A", letter), PropertyKind::Ctl) => (Paths::All, letter),
            (("E", letter), PropertyKind::Ctl) => (Paths::Some, letter),
            (_, PropertyKind::Ctl) => {
                return Err(self.error(start, format!("in CTL, write `A{word}` or `E{word}`")));
            }
            _ if OF_LTL.contains(&word) => (Paths::This, word),
            _ => {
                let message = format!("`{word}` belongs to CTL; LTL has `G`, `F`, `X` and `U`");
                return Err(self.error(start, message));
            }
        };
        let rest = start + 1..end;
        let (letter, at) = match self.words[rest.clone()].first() {
            _ if !letter.is_empty() => (letter, start),
            Some(next) if OF_LTL.contains(&next.text) => (next.text, start + 1),
            _ => {
                let inner = start + 2..end - 1;
                let cuts = self.is_bracketed(rest).then(|| self.find(inner.clone(), "U"));
                return match cuts.as_deref() {
                    Some(&[at]) => self.until(paths, inner, at, depth),
                    _ => Err(self.error(start, format!("expected `{word} (p U q)`"))),
                };
            }
        };
        let operand = self.operand(at, at + 1..end, depth)?;
        Ok(match letter {
            "G" => Temporal::globally(paths, operand),
            "F" => Temporal::finally(paths, operand),
            _ => Temporal::next(paths, operand),
        })
    }
}

/// The formula with its constant parts worked out.
fn folded(formula: Formula) -> Formula {
    match formula {
        Formula::Not(inner) => folded(*inner).negated(),
        Formula::And(parts) => Formula::all(parts.into_iter().map(folded)),
        Formula::Or(parts) => Formula::any(parts.into_iter().map(folded)),
        Formula::NotNegative(sum) => Formula::not_negative(sum),
        leaf => leaf,
    }
}
