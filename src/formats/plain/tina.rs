//! TINA's `.net` format, and the words that it shares with `.ndr`.

use std::iter::Peekable;
use std::sync::Arc;

use logos::{Logos, SpannedIter};

use super::{ArcKind, PlainNet, add};
use crate::diagnostic::{Diagnostic, Source, Span};
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::net::{MAX_TOKENS, Tokens};

const DECLARATIONS: [&str; 6] = ["tr", "pl", "pr", "lb", "nt", "net"];

#[derive(Logos, Clone, Copy, PartialEq)]
#[logos(skip(r"\s+|#[^\n]*|\x1a", allow_greedy = true))]
enum Token {
    #[regex(r"[\w']+|\{([^\\}]|\\[^\x00])*\}")]
    Name,
    #[regex(r"[\[\]] *\d+ *, *(\d+|w) *[\[\]]")]
    Interval,
    #[regex(r"->|[:()<>*]|[?!]-?")]
    Sign,
}

/// Whether the first declaration, after that of the net's name, is one of TINA's.
pub(super) fn recognises(text: &str) -> bool {
    let mut is_named = false;
    for line in text.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with('#')) {
        match line.split([' ', '\t', '{']).next().unwrap_or_default() {
            // The line of `.cpnl` that names a net has a semicolon.
            "net" if line.contains(';') && !line.starts_with("net {") => return false,
            "net" => is_named = true,
            word => return DECLARATIONS.contains(&word),
        }
    }
    is_named
}

/// A name without its braces and escapes.
pub(super) fn unbraced(word: &str) -> String {
    let Some(inner) = word.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) else {
        return word.to_owned();
    };
    let mut rest = inner.chars().peekable();
    let next = || match rest.next()? {
        '\\' => rest.next_if(|next| matches!(next, '{' | '}' | '\\')).or(Some('\\')),
        other => Some(other),
    };
    std::iter::from_fn(next).collect()
}

/// A weight or a marking, such as `3` or `6K`.
pub(super) fn count(word: &str, at: &Span) -> Result<Tokens> {
    let digits = word.trim_end_matches(char::is_alphabetic);
    let power =
        ["", "K", "M", "G", "T", "P", "E"].iter().position(|&it| it == &word[digits.len()..]);
    let count = digits.parse::<Tokens>().ok().zip(power);
    let count = count.and_then(|(count, power)| count.checked_mul(1000_u64.pow(power as u32)));
    let error = || Diagnostic::error(format!("`{word}` is no number of tokens")).at(at.clone());
    Ok(count.filter(|&count| count <= MAX_TOKENS).ok_or_else(error)?)
}

/// The kind of arc that a sign before a weight stands for. Only an input has other kinds.
pub(super) fn arc_kind(sign: &str, plain: ArcKind, at: &Span) -> Result<ArcKind> {
    let message = match (sign, plain) {
        ("" | "*", _) => return Ok(plain),
        ("?", ArcKind::Input) => return Ok(ArcKind::Test),
        ("?-", ArcKind::Input) => return Ok(ArcKind::Inhibitor),
        ("!" | "!-", _) => "stopwatch arcs are not supported",
        _ => "only an arc from a place can be a test or an inhibitor arc",
    };
    Err(Diagnostic::error(message).at(at.clone()).into())
}

struct Parser<'a> {
    source: &'a Arc<Source>,
    tokens: Peekable<SpannedIter<'a, Token>>,
    net: PlainNet,
}

pub(super) fn read(source: &Arc<Source>, limits: &Limits) -> Result<PlainNet> {
    let tokens = Token::lexer(&source.text).spanned().peekable();
    let (mut parser, mut pacer) =
        (Parser { source, tokens, net: PlainNet::default() }, limits.pacer());
    while parser.tokens.peek().is_some() {
        pacer.tick()?;
        parser.declaration()?;
    }
    Ok(parser.net)
}

impl Parser<'_> {
    fn take(&mut self, token: Token, accepts: impl Fn(&str) -> bool) -> Option<Span> {
        let text = &self.source.text;
        let next = self.tokens.next_if(|it| it.0 == Ok(token) && accepts(&text[it.1.clone()]));
        next.map(|(_, range)| self.source.span(range))
    }

    fn sign(&mut self, signs: &[&str]) -> Option<Span> {
        self.take(Token::Sign, |text| signs.contains(&text))
    }

    fn word(&mut self) -> Option<Span> {
        self.take(Token::Name, |text| !DECLARATIONS.contains(&text))
    }

    fn expected(&mut self, what: &str) -> Error {
        let end = self.source.text.trim_end().len();
        let range = self.tokens.peek().map_or(end..end, |(_, range)| range.clone());
        Diagnostic::error(format!("expected {what}")).at(self.source.span(range)).into()
    }

    fn name(&mut self, what: &str) -> Result<String> {
        self.word().map(|word| unbraced(word.text())).ok_or_else(|| self.expected(what))
    }

    fn count(&mut self) -> Result<(Tokens, Span)> {
        let word = self.word().ok_or_else(|| self.expected("a number of tokens"))?;
        Ok((count(word.text(), &word)?, word))
    }

    fn label(&mut self) -> Result<Option<String>> {
        self.sign(&[":"]).map(|_| self.name("a label")).transpose()
    }

    fn declaration(&mut self) -> Result<()> {
        let word = self.take(Token::Name, |text| DECLARATIONS.contains(&text));
        let word = word.ok_or_else(|| self.expected("`tr`, `pl`, `pr`, `lb`, `nt` or `net`"))?;
        match word.text() {
            "net" => self.net.name = self.name("the name of the net")?,
            "tr" => self.transition()?,
            "pl" => self.place()?,
            "pr" => self.priorities(&word)?,
            "lb" => {
                let (node, label) = (self.name("a node")?, Some(self.name("a label")?));
                let PlainNet { places, transitions, .. } = &mut self.net;
                match (transitions.numbers.get(&node), places.numbers.get(&node)) {
                    (Some(&number), _) => transitions.list[number].label = label,
                    (None, Some(&number)) => places.list[number].label = label,
                    (None, None) => {}
                }
            }
            _ => (0..3).try_for_each(|_| self.name("the rest of the note").map(drop))?,
        }
        Ok(())
    }

    fn transition(&mut self) -> Result<()> {
        let name = self.name("the name of a transition")?;
        let transition = self.net.transitions.number(&name);
        if let Some(label) = self.label()? {
            self.net.transitions.list[transition].label = Some(label);
        }
        let interval = self.take(Token::Interval, |_| true);
        let interval = interval.filter(|it| it.text().replace(' ', "") != "[0,w[");
        self.net.interval = self.net.interval.take().or(interval);
        self.arcs([ArcKind::Input, ArcKind::Output], |net, name| {
            (transition, net.places.number(name))
        })
    }

    fn place(&mut self) -> Result<()> {
        let name = self.name("the name of a place")?;
        let place = self.net.places.number(&name);
        if let Some(label) = self.label()? {
            self.net.places.list[place].label = Some(label);
        }
        if self.sign(&["("]).is_some() {
            let (tokens, at) = self.count()?;
            add(&mut self.net.places.list[place].content, tokens, &at)?;
            self.sign(&[")"]).ok_or_else(|| self.expected("`)`"))?;
        }
        self.arcs([ArcKind::Output, ArcKind::Input], |net, name| {
            (net.transitions.number(name), place)
        })
    }

    /// Reads the two sides of an arrow, if there is one. `ends` gives the transition and the place.
    fn arcs(
        &mut self,
        [left, right]: [ArcKind; 2],
        ends: impl Fn(&mut PlainNet, &str) -> (usize, usize),
    ) -> Result<()> {
        let side = |parser: &mut Self, plain| {
            let mut is_empty = true;
            while let Some(word) = parser.word() {
                let arc = match parser.sign(&["*", "?", "?-", "!", "!-"]) {
                    Some(sign) => (arc_kind(sign.text(), plain, &sign)?, parser.count()?.0),
                    None => (plain, 1),
                };
                let ends = ends(&mut parser.net, &unbraced(word.text()));
                parser.net.add_arc(ends, arc, &word)?;
                is_empty = false;
            }
            Ok::<_, Error>(is_empty)
        };
        let is_empty = side(self, left)?;
        match self.sign(&["->"]) {
            Some(_) => side(self, right).map(drop),
            None if is_empty => Ok(()),
            None => Err(self.expected("`->`")),
        }
    }

    fn priorities(&mut self, at: &Span) -> Result<()> {
        let side = |parser: &mut Self| -> Vec<usize> {
            let names = Vec::from_iter(std::iter::from_fn(|| parser.word()));
            names.iter().map(|it| parser.net.transitions.number(&unbraced(it.text()))).collect()
        };
        let left = side(self);
        let sign = self.sign(&["<", ">"]).ok_or_else(|| self.expected("`<` or `>`"))?;
        let right = side(self);
        let (higher, lower) = if sign.text() == ">" { (left, right) } else { (right, left) };
        for higher in higher {
            self.net.priorities.extend(lower.iter().map(|&lower| (higher, lower, at.clone())));
        }
        Ok(())
    }
}
