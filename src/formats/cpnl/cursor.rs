//! Cuts text into words, names, declarations and expressions.
//!
//! The parsers of nets, equivalences and purposes share it. It only finds where a piece of CPN ML
//! ends, by counting brackets, and leaves the piece itself to [`crate::ml`].

use std::ops::Range;
use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Source, Span};
use crate::ml::{Lexer, Token, unquote};
use crate::net::PropertyKind;

pub(crate) type Parsed<T> = Result<T, Diagnostic>;

/// A name without its quotes.
#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub text: String,
    pub span: Span,
}

pub(crate) struct Cursor<'a> {
    source: &'a Arc<Source>,
    tokens: Vec<(Token, Range<usize>)>,
    at: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(source: &'a Arc<Source>) -> Self {
        Self { source, tokens: Lexer::of_text(&source.text).collect(), at: 0 }
    }

    pub fn at_end(&self) -> bool {
        self.at == self.tokens.len()
    }

    /// The text of the next token, which is empty at the end.
    pub fn peek(&self) -> &'a str {
        self.peek_at(0)
    }

    pub fn peek_at(&self, ahead: usize) -> &'a str {
        self.tokens.get(self.at + ahead).map_or("", |(_, range)| &self.source.text[range.clone()])
    }

    pub fn kind_at(&self, ahead: usize) -> Option<Token> {
        self.tokens.get(self.at + ahead).map(|(kind, _)| *kind)
    }

    /// The next token, or the end of the last one.
    pub fn span(&self) -> Span {
        match self.tokens.get(self.at) {
            Some((_, range)) => self.source.span(range.clone()),
            None => self.gap(),
        }
    }

    /// The empty span just after the token last taken.
    pub fn gap(&self) -> Span {
        let end = self.tokens[..self.at].last().map_or(0, |(_, range)| range.end);
        self.source.span(end..end)
    }

    /// Takes one token.
    pub fn bump(&mut self) -> Span {
        let span = self.span();
        self.at = (self.at + 1).min(self.tokens.len());
        span
    }

    /// Takes the next token if it is `text`.
    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.peek() == text;
        self.at += usize::from(found);
        found
    }

    pub fn expect(&mut self, text: &str) -> Parsed<Span> {
        if self.peek() == text {
            return Ok(self.bump());
        }
        let error = self.expected(&format!("`{text}`"));
        Err(if text == ";" && self.starts_line() { error.at(self.gap()) } else { error })
    }

    /// The error for a next token that is not `what`.
    pub fn expected(&self, what: &str) -> Diagnostic {
        let found = match (self.kind_at(0), self.peek()) {
            (None, _) => "the end of the file".to_owned(),
            (Some(Token::Invalid), text) if text.starts_with("(*") => {
                "a comment that is never closed".to_owned()
            }
            (Some(Token::Invalid), text) if text.contains('"') => {
                "a string that is never closed".to_owned()
            }
            (Some(Token::String), _) => "a string".to_owned(),
            (_, text) => format!("`{}`", text[..text.floor_char_boundary(40)].replace('\n', " ")),
        };
        Diagnostic::error(format!("expected {what}, found {found}")).at(self.span())
    }

    /// A plain or quoted name. A reserved word of ML will do, since nets have nodes like `open`.
    pub fn name(&mut self, what: &str) -> Parsed<Name> {
        if !matches!(self.kind_at(0), Some(Token::Name | Token::Keyword)) {
            return Err(self.expected(what));
        }
        Ok(Name { text: unquote(self.peek()).into_owned(), span: self.bump() })
    }

    /// One name or more, with commas between.
    pub fn names(&mut self, what: &str) -> Parsed<Vec<Name>> {
        let mut names = vec![self.name(what)?];
        while self.eat(",") {
            names.push(self.name(what)?);
        }
        Ok(names)
    }

    /// An expression, which ends before a `;`, a closing bracket or one of `stops`.
    pub fn expression(&mut self, stops: &[&str]) -> Parsed<Span> {
        self.expression_until(|cursor| stops.contains(&cursor.peek()))
    }

    /// An expression, which ends before a `;`, a closing bracket or where `stop` holds.
    pub fn expression_until(&mut self, stop: impl Fn(&Self) -> bool) -> Parsed<Span> {
        let start = self.at;
        self.balanced(|cursor| cursor.peek() == ";" || stop(cursor))?;
        if self.at == start { Err(self.expected("an expression")) } else { Ok(self.since(start)) }
    }

    /// What stands between the brackets that come next, without them.
    pub fn bracketed(&mut self, open: &str, close: &str) -> Parsed<Span> {
        let from = self.expect(open)?.range.end;
        self.balanced(|_| false)?;
        Ok(self.source.span(from..self.expect(close)?.range.start))
    }

    /// Declarations of CPN ML up to a `;`, which is included, or up to a line that starts with one
    /// of the file's own `words` and a name. Takes at least one token.
    pub fn declaration(&mut self, words: &[&str]) -> Parsed<Span> {
        let start = self.at;
        let ends =
            |cursor: &Self| cursor.peek() == ";" || cursor.at > start && cursor.starts_item(words);
        // The parser of CPN ML explains a missing bracket, and knows which names it spoils.
        if self.balanced(ends).is_err() {
            self.recover(words);
        } else if !self.eat(";") && self.at == start {
            let error = self.expected("a declaration");
            self.bump();
            return Err(error);
        }
        Ok(self.since(start))
    }

    /// After an error, skips past the next `;` or `{ ... }`. Stops before a `}` that closes an
    /// outer block, and before a line that starts with one of `words` and a name.
    pub fn recover(&mut self, words: &[&str]) {
        let mut depth = 0_usize;
        while !self.at_end() {
            match self.peek() {
                "}" if depth == 0 => return,
                _ if depth == 0 && self.starts_item(words) => return,
                "{" => depth += 1,
                "}" => depth -= 1,
                _ => {}
            }
            let last = depth == 0 && matches!(self.peek(), ";" | "}");
            self.at += 1;
            if last {
                self.eat(";");
                return;
            }
        }
    }

    /// Whether a line starts here with one of `words` and a name.
    pub fn starts_item(&self, words: &[&str]) -> bool {
        let is_item = words.contains(&self.peek()) && self.kind_at(1) == Some(Token::Name);
        (is_item || self.property_kind().is_some()) && self.starts_line()
    }

    /// The kind, if `property NAME: KIND` and more come next.
    pub fn property_kind(&self) -> Option<PropertyKind> {
        let is_head = (self.peek(), self.peek_at(2)) == ("property", ":") && self.peek_at(4) != ";";
        PropertyKind::ALL.iter().copied().find(|kind| is_head && kind.name() == self.peek_at(3))
    }

    fn starts_line(&self) -> bool {
        self.source.text[self.gap().range.end..self.span().range.start].contains(['\n', '\r'])
    }

    /// The text from the token at `start` to the one last taken.
    fn since(&self, start: usize) -> Span {
        self.source.span(self.tokens[start].1.start..self.gap().range.end)
    }

    /// Moves on to an unmatched closing bracket, or to where `stop` holds outside all brackets.
    fn balanced(&mut self, stop: impl Fn(&Self) -> bool) -> Parsed<()> {
        let mut open: Vec<(usize, &str)> = Vec::new();
        loop {
            let text = self.peek();
            if self.kind_at(0) == Some(Token::Invalid) && text.starts_with("(*") {
                let error = Diagnostic::error("this comment is never closed");
                return Err(error.at(self.bump()));
            }
            if open.is_empty() && stop(self) {
                return Ok(());
            }
            match (text, open.last()) {
                ("(", _) => open.push((self.at, ")")),
                ("[", _) => open.push((self.at, "]")),
                ("{", _) => open.push((self.at, "}")),
                ("let" | "local" | "struct" | "sig" | "abstype", _) => open.push((self.at, "end")),
                (")" | "]" | "}" | "", None) => return Ok(()),
                (_, Some(&(_, closer))) if text == closer => _ = open.pop(),
                (")" | "]" | "}" | "", Some(&(opener, closer))) => {
                    return Err(self.unclosed(opener, closer));
                }
                (_, Some(&(opener, closer))) if self.starts_node() => {
                    return Err(self.unclosed(opener, closer));
                }
                _ => {}
            }
            self.at += 1;
        }
    }

    /// Whether a place or a transition plainly starts here, so that an open bracket is a mistake.
    fn starts_node(&self) -> bool {
        self.starts_item(&["place", "transition"]) && self.since(self.at - 1).text() == ";"
    }

    fn unclosed(&self, opener: usize, closer: &str) -> Diagnostic {
        let span = self.source.span(self.tokens[opener].1.clone());
        Diagnostic::error(format!("this `{}` has no `{closer}`", span.text())).at(span)
    }
}
