//! A recursive-descent parser. This file has its state and the grammar of types.

mod colour_set;
mod declaration;
mod expression;
mod structure;

use std::borrow::Cow;
use std::sync::Arc;

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use hashbrown::HashMap;

use super::syntax::{At, ExprNode, Fixity, Name, TypeNode};
use super::{Lexer, NESTING, Token, unquote};
use crate::diagnostic::{Diagnostic, Span};

/// Boxed, to keep the frames of the recursion small.
pub(super) type Parsed<T> = Result<T, Box<Diagnostic>>;

/// The fixities that a model has declared.
pub(super) type Fixities = Arc<HashMap<Box<str>, Fixity>>;

#[derive(Clone, Copy)]
pub(super) struct Lexeme<'a> {
    pub token: Token,
    pub text: &'a str,
    pub at: At,
}

/// What is being parsed, which decides the words that end an expression.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Expression,
    /// `=` ends it, and is no operator.
    Pattern,
    /// `timed` and `declare` end it.
    ColourSet,
}

pub(super) struct Parser<'a> {
    arena: &'a Bump,
    span: &'a Span,
    pub lexemes: &'a [Lexeme<'a>],
    pub position: usize,
    pub fixities: Fixities,
    /// The fixity declarations that are in force, in order.
    declared_fixities: Vec<(&'a str, Fixity)>,
    depth: usize,
    mode: Mode,
}

impl<'a> Parser<'a> {
    pub fn new(arena: &'a Bump, span: &'a Span, fixities: Fixities) -> Self {
        let lexemes = Lexer::new(span).map(|(token, range)| {
            let at = At { start: range.start, end: range.end };
            Lexeme { token, text: &span.source.text[range], at }
        });
        let lexemes = ArenaVec::from_iter_in(lexemes, arena).into_bump_slice();
        Self {
            arena,
            span,
            lexemes,
            position: 0,
            fixities,
            declared_fixities: Vec::new(),
            depth: 0,
            mode: Mode::Expression,
        }
    }

    /// A parser of some of the same lexemes.
    pub fn part(&self, lexemes: &'a [Lexeme<'a>]) -> Self {
        Self {
            lexemes,
            position: 0,
            fixities: self.fixities.clone(),
            declared_fixities: Vec::new(),
            ..*self
        }
    }

    /// Whether there is nothing but comments and semicolons.
    pub fn is_blank(&self) -> bool {
        self.lexemes.iter().all(|lexeme| lexeme.text == ";")
    }

    /// All the rest as one expression, which semicolons may follow.
    pub fn whole_expression(&mut self) -> Parsed<ExprNode<'a>> {
        let node = self.expression()?;
        self.finish().map(|()| node)
    }

    /// All the rest as the conditions of a guard, whose brackets CPN Tools does not demand.
    pub fn conditions(&mut self) -> Parsed<&'a [ExprNode<'a>]> {
        let conditions = self.separated(",", Self::expression)?;
        self.finish().map(|()| conditions)
    }

    /// Rewrites each interval of delays, `@[a, b]` or `@+ [a, b]`, to `@+ discrete (a, b)`.
    pub fn expand_intervals(&mut self) {
        let opens = |pair: &[Lexeme<'_>]| matches!((pair[0].text, pair[1].text), ("@" | "@+", "["));
        if !self.lexemes.windows(2).any(opens) {
            return;
        }
        let mut lexemes = ArenaVec::<Lexeme<'a>>::new_in(self.arena);
        // For each open `[`, whether it began an interval.
        let mut brackets = Vec::new();
        for mut lexeme in self.lexemes.iter().copied() {
            match (lexemes.last_mut(), lexeme.text) {
                (Some(operator), "[") if opens(&[*operator, lexeme]) => {
                    operator.text = "@+";
                    // The long name holds even where the model has a `discrete` of its own.
                    let text = "ProbLibBasics.discrete";
                    lexemes.push(Lexeme { token: Token::Name, text, ..lexeme });
                    brackets.push(true);
                    lexeme.text = "(";
                }
                (_, "[") => brackets.push(false),
                (_, "]") if brackets.pop() == Some(true) => lexeme.text = ")",
                _ => {}
            }
            lexemes.push(lexeme);
        }
        self.lexemes = lexemes.into_bump_slice();
    }

    /// Skips the `@+` or `@++` before a transition's delay, and expands an interval. A `.cpnl` file
    /// gives the delay without its `@+`.
    pub fn start_delay(&mut self) {
        if let [first @ Lexeme { text: "[", .. }, ..] = self.lexemes {
            let operator = Lexeme { token: Token::Symbol, text: "@+", at: first.at };
            self.lexemes = self.arena.alloc_slice_copy(&[&[operator], self.lexemes].concat());
        }
        self.expand_intervals();
        let _ = self.eat("@+") || self.eat("@++");
    }

    fn finish(&mut self) -> Parsed<()> {
        while self.eat(";") {}
        if self.peek().is_some() { self.expected("the end of the expression") } else { Ok(()) }
    }

    pub fn peek(&self) -> Option<Lexeme<'a>> {
        self.lexemes.get(self.position).copied()
    }

    /// The text of the lexeme `ahead` of the next, which is empty past the end.
    fn text(&self, ahead: usize) -> &'a str {
        self.lexemes.get(self.position + ahead).map_or("", |lexeme| lexeme.text)
    }

    fn sees(&self, token: Token) -> bool {
        self.peek().is_some_and(|lexeme| lexeme.token == token)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.text(0) == text;
        self.position += usize::from(found);
        found
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    fn here(&self) -> At {
        let end = self.lexemes.last().map_or(self.span.range.start, |last| last.at.end);
        self.peek().map_or(At { start: end, end }, |lexeme| lexeme.at)
    }

    /// From `first` to the last lexeme taken.
    fn since(&self, first: At) -> At {
        first.to(self.lexemes[self.position - 1].at)
    }

    fn fail<T>(&self, at: At, message: impl Into<String>) -> Parsed<T> {
        Err(Box::new(Diagnostic::error(message).at(self.span.source.span(at.range()))))
    }

    fn expected<T>(&self, what: &str) -> Parsed<T> {
        let message = match self.peek() {
            None => format!("expected {what}, but the text ends"),
            Some(Lexeme { token: Token::Invalid, text, .. }) => match text.as_bytes() {
                [b'(', ..] => "this comment is never closed".into(),
                [b'"', ..] | [b'#' | b'@', b'"', ..] => "this string is never closed".into(),
                _ => format!(
                    "the character {:?} means nothing here",
                    text.chars().next().unwrap_or(' ')
                ),
            },
            Some(Lexeme { text, .. }) => format!("expected {what}, but found `{text:.40}`"),
        };
        self.fail(self.here(), message)
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= NESTING {
            return self.fail(self.here(), super::too_deep());
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn in_mode<T>(&mut self, mode: Mode, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let outer = std::mem::replace(&mut self.mode, mode);
        let parsed = parse(self);
        self.mode = outer;
        parsed
    }

    /// Parses a block, after which the fixities that it declares no longer hold.
    fn with_own_fixities<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let outer = self.fixities.clone();
        let count = self.declared_fixities.len();
        let parsed = parse(self);
        self.fixities = outer;
        self.declared_fixities.truncate(count);
        parsed
    }

    fn set_fixity(&mut self, name: &'a str, fixity: Fixity) {
        Arc::make_mut(&mut self.fixities).insert(name.into(), fixity);
        self.declared_fixities.push((name, fixity));
    }

    /// One or more.
    fn separated<T>(
        &mut self,
        separator: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<&'a [T]> {
        let first = item(self)?;
        self.continued(first, separator, item)
    }

    fn continued<T>(
        &mut self,
        first: T,
        separator: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<&'a [T]> {
        let mut items = ArenaVec::from_iter_in([first], self.arena);
        while self.eat(separator) {
            items.push(item(self)?);
        }
        Ok(items.into_bump_slice())
    }

    /// Any number, separated by commas, and then `close`.
    fn until<T>(
        &mut self,
        close: &str,
        item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<&'a [T]> {
        let items = if self.text(0) == close { &[] } else { self.separated(",", item)? };
        self.expect(close).map(|()| items)
    }

    /// Parses what follows `word`, if that comes next.
    fn after<T>(
        &mut self,
        word: &str,
        parse: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<Option<T>> {
        self.eat(word).then(|| parse(self)).transpose()
    }

    /// Takes the next lexeme as a name.
    fn take(&mut self) -> Name<'a> {
        let text = self.text(0);
        let at = self.here();
        self.position += 1;
        match unquote(text) {
            Cow::Borrowed(text) => Name { text, at },
            Cow::Owned(text) => Name { text: self.arena.alloc_str(&text), at },
        }
    }

    fn name(&mut self) -> Parsed<Name<'a>> {
        if self.sees(Token::Name) { Ok(self.take()) } else { self.expected("a name") }
    }

    fn sees_identifier(&self) -> bool {
        self.sees(Token::Name)
            || self.sees(Token::Symbol)
                && !matches!(self.text(0), ":" | ":>" | "|" | "=>" | "->" | "#")
    }

    /// A name or an operator, after an optional `op`.
    fn identifier(&mut self) -> Parsed<Name<'a>> {
        self.eat("op");
        if self.sees_identifier() { Ok(self.take()) } else { self.expected("a name") }
    }

    fn label(&mut self) -> Parsed<Name<'a>> {
        if self.sees(Token::Int) { Ok(self.take()) } else { self.name() }
    }

    fn fixity(&self) -> Fixity {
        let text = self.text(0);
        if !self.sees_identifier() || text == "=" && self.mode == Mode::Pattern {
            return Fixity::Nonfix;
        }
        self.fixities.get(text).copied().unwrap_or(match text {
            "@" => Fixity::Left(9),
            "`" | "``" => Fixity::Left(8),
            "*" | "/" | "div" | "mod" | "**" | "%" | "//" | "@+" | "@++" => Fixity::Left(7),
            "+" | "-" | "^" | "++" | "--" | "+++" | "---" => Fixity::Left(6),
            "::" | "^^" => Fixity::Right(5),
            "=" | "<>" | "<" | "<=" | ">" | ">=" => Fixity::Left(4),
            ":=" | "o" | "==" | "!=" | "<><>" | "<<" | "<<=" | ">>" | ">>=" => Fixity::Left(3),
            "<<==" | ">>==" => Fixity::Left(3),
            "before" | "+=" | "-=" | "*=" | "::=" => Fixity::Left(0),
            _ => Fixity::Nonfix,
        })
    }

    /// Whether `var x :` or `color X =` comes next. Elsewhere these words are plain names.
    pub fn sees_contextual_keyword(&self) -> bool {
        let named = self.lexemes.get(self.position + 1).is_some_and(|l| l.token == Token::Name);
        named && matches!((self.text(0), self.text(2)), ("var", ":" | ",") | ("color", "="))
    }

    pub fn ty(&mut self) -> Parsed<TypeNode<'a>> {
        self.nested(|parser| {
            let from = match parser.separated("*", Self::applied_type)? {
                [only] => *only,
                parts => TypeNode::Tuple(parts),
            };
            let to = parser.after("->", Self::ty)?;
            Ok(to.map_or(from, |to| TypeNode::Function(parser.arena.alloc([from, to]))))
        })
    }

    fn applied_type(&mut self) -> Parsed<TypeNode<'a>> {
        let mut arguments: &[TypeNode<'_>] = if self.eat("(") {
            self.until(")", Self::ty)?
        } else if self.eat("{") {
            let fields = self.until("}", |parser| {
                let label = parser.label()?;
                parser.expect(":")?;
                Ok((label, parser.ty()?))
            })?;
            self.arena.alloc([TypeNode::Record(fields)])
        } else if self.sees(Token::TypeVariable) {
            self.arena.alloc([TypeNode::Variable(self.take())])
        } else {
            &[]
        };
        while self.sees(Token::Name)
            && !self.sees_contextual_keyword()
            && (self.text(0), self.text(1)) != ("where", "type")
        {
            arguments = self.arena.alloc([TypeNode::Named(self.take(), arguments)]);
        }
        if let [only] = arguments { Ok(*only) } else { self.expected("a type") }
    }
}
