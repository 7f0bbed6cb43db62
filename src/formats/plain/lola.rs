//! LoLA's format for place/transition nets.

use std::ops::Range;
use std::sync::Arc;

use super::{ArcKind, PlainNet, add};
use crate::diagnostic::{Diagnostic, Source, Span};
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::net::Tokens;

/// What ends a name, besides a blank.
pub(in crate::formats) const SIGNS: [char; 7] = [',', ';', ':', '(', ')', '{', '}'];

pub(in crate::formats) const KEYWORDS: [&str; 9] =
    ["PLACE", "SAFE", "MARKING", "TRANSITION", "CONSUME", "PRODUCE", "STRONG", "WEAK", "FAIR"];

/// The words with which a net with colours starts.
const HIGH_LEVEL: [&str; 3] = ["SORT", "FUNCTION", "CONSTANT"];

pub(super) fn recognises(text: &str) -> bool {
    let first = &text[token(text, 0)];
    (first == "PLACE" || HIGH_LEVEL.contains(&first)) && text.contains("MARKING")
}

/// The first token from `start` on. It is empty at the end of the text.
fn token(text: &str, mut start: usize) -> Range<usize> {
    loop {
        let rest = text[start..].trim_start_matches(|c: char| c.is_whitespace() || c == '\x1a');
        start = text.len() - rest.len();
        let comment = [("/*", "*/"), ("{", "}")].into_iter().find_map(|(open, close)| {
            Some(open.len() + rest.strip_prefix(open)?.find(close)? + close.len())
        });
        match (comment, rest.find(|c: char| c.is_whitespace() || SIGNS.contains(&c))) {
            (Some(length), _) => start += length,
            (None, length) => return start..start + length.map_or(rest.len(), |it| it.max(1)),
        }
    }
}

struct Parser {
    next: Span,
    net: PlainNet,
}

pub(super) fn read(source: &Arc<Source>, limits: &Limits) -> Result<PlainNet> {
    let mut parser = Parser { next: source.span(token(&source.text, 0)), net: PlainNet::default() };
    if !parser.eat("PLACE") {
        let error = Diagnostic::error("LoLA's high-level nets are not supported");
        return Err(error.at(parser.next).note("only its place/transition nets are read").into());
    }
    while !parser.eat("MARKING") {
        parser.places()?;
    }
    for (place, tokens, at) in parser.entries()? {
        add(&mut parser.net.places.list[place].content, tokens, &at)?;
    }
    let mut pacer = limits.pacer();
    while !parser.next.text().is_empty() {
        pacer.tick()?;
        parser.transition()?;
    }
    Ok(parser.net)
}

impl Parser {
    fn bump(&mut self) -> Span {
        let next = self.next.source.span(token(&self.next.source.text, self.next.range.end));
        std::mem::replace(&mut self.next, next)
    }

    fn eat(&mut self, word: &str) -> bool {
        (self.next.text() == word).then(|| self.bump()).is_some()
    }

    fn expected(&self, what: &str) -> Error {
        Diagnostic::error(format!("expected {what}")).at(self.next.clone()).into()
    }

    fn expect(&mut self, word: &str) -> Result<()> {
        if self.eat(word) { Ok(()) } else { Err(self.expected(&format!("`{word}`"))) }
    }

    fn name(&mut self, what: &str) -> Result<Span> {
        let text = self.next.text();
        let is_name = !(text.is_empty() || text.starts_with(SIGNS) || KEYWORDS.contains(&text));
        if is_name { Ok(self.bump()) } else { Err(self.expected(what)) }
    }

    /// `SAFE` only promises a bound, so it changes nothing.
    fn places(&mut self) -> Result<()> {
        if self.eat("SAFE") {
            if self.next.text().parse::<Tokens>().is_ok() {
                self.bump();
            }
            self.expect(":")?;
        }
        while !self.eat(";") {
            let (name, known) = (self.name("a place")?, self.net.places.list.len());
            if self.net.places.number(name.text()) < known {
                return Err(twice(name));
            }
            if self.next.text() != ";" {
                self.expect(",")?;
            }
        }
        Ok(())
    }

    /// Places with numbers of tokens, up to a semicolon.
    fn entries(&mut self) -> Result<Vec<(usize, Tokens, Span)>> {
        let mut entries = Vec::new();
        while !self.eat(";") {
            let name = self.name("a place")?;
            let Some(&place) = self.net.places.numbers.get(name.text()) else {
                let known = self.net.places.list.iter().map(|place| &*place.name);
                let error = Diagnostic::error(format!("there is no place `{}`", name.text()));
                return Err(error.suggest(name.text(), known).at(name).into());
            };
            let mut tokens = 1;
            if self.eat(":") {
                tokens =
                    self.next.text().parse().map_err(|_| self.expected("a number of tokens"))?;
                self.bump();
            }
            entries.push((place, tokens, name));
            if self.next.text() != ";" {
                self.expect(",")?;
            }
        }
        Ok(entries)
    }

    fn transition(&mut self) -> Result<()> {
        self.expect("TRANSITION")?;
        let (name, known) = (self.name("a transition")?, self.net.transitions.list.len());
        let transition = self.net.transitions.number(name.text());
        if transition < known {
            return Err(twice(name));
        }
        if self.eat("WEAK") || self.eat("STRONG") {
            self.expect("FAIR")?;
        }
        for (word, kind) in [("CONSUME", ArcKind::Input), ("PRODUCE", ArcKind::Output)] {
            self.expect(word)?;
            for (place, weight, at) in self.entries()? {
                self.net.add_arc((transition, place), (kind, weight), &at)?;
            }
        }
        Ok(())
    }
}

fn twice(name: Span) -> Error {
    Diagnostic::error(format!("`{}` is declared twice", name.text())).at(name).into()
}
