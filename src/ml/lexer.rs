//! Tokens of CPN ML: those of Standard ML, and quoted names such as `@"any text"`.
//!
//! Unlike in Standard ML, `` ` ``, `~`, `#` and `@` always start a new token, so ``1`~1`` and
//! `x=#a r` mean what they seem to.

use std::borrow::Cow;
use std::fmt::Write;
use std::ops::Range;

use logos::{FilterResult, Logos};

use crate::diagnostic::Span;

/// The class of a token. Its text tells the rest.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[\s\u{feff}]+")]
#[logos(subpattern text = r#""([^"\\]|\\\s+\\|\\\S)*""#)]
#[logos(subpattern part = r"[A-Za-z\u{c0}-\u{d6}\u{d8}-\u{f6}\u{f8}-\u{24f}][A-Za-z0-9_'\u{c0}-\u{d6}\u{d8}-\u{f6}\u{f8}-\u{24f}]*|@(?&text)")]
#[logos(subpattern sign = r"[-!%&$+/:<=>?\\^|*]")]
pub(crate) enum Token {
    /// `x`, `List.map`, `Int.+`, `@"any text"` or `@"a sort".all`: see [`unquote`].
    #[regex(r"(?&part)(\.(?&part))*(\.((?&sign)+|@|~|~>>))?")]
    Name,
    /// A reserved word, such as `val`, `in` or `colset`. `var` is a [`Token::Name`].
    Keyword,
    /// An operator, or one of `:`, `=`, `|`, `=>`, `->` and `#`.
    #[regex(r"(?&sign)+|@+(?&sign)*|``?|~|#+")]
    Symbol,
    /// One of `( ) [ ] { } , ; _ .. ...`.
    #[regex(r"[()\[\]{},;_]|\.\.\.?")]
    Punctuation,
    #[regex(r"~?([0-9]+|0x[0-9a-fA-F]+)")]
    Int,
    #[regex(r"0w([0-9]+|x[0-9a-fA-F]+)")]
    Word,
    #[regex(r"~?[0-9]+(\.[0-9]+([eE]~?[0-9]+)?|[eE]~?[0-9]+)")]
    Real,
    #[regex(r"(?&text)")]
    String,
    #[regex(r"#(?&text)")]
    Char,
    #[regex(r"'[A-Za-z0-9_']+")]
    TypeVariable,
    /// A stray character, or a comment or string that is never closed.
    #[token("(*", comment)]
    Invalid,
}

fn comment(lexer: &mut logos::Lexer<'_, Token>) -> FilterResult<(), ()> {
    let rest = lexer.remainder().as_bytes();
    let mut at = 0;
    let mut depth = 1_usize;
    while depth > 0 && at < rest.len() {
        match &rest[at..] {
            [b'(', b'*', ..] => (at, depth) = (at + 2, depth + 1),
            [b'*', b')', ..] => (at, depth) = (at + 2, depth - 1),
            _ => at += 1,
        }
    }
    lexer.bump(at);
    if depth == 0 { FilterResult::Skip } else { FilterResult::Emit(()) }
}

#[rustfmt::skip]
fn is_keyword(word: &str) -> bool {
    matches!(
        word,
        "abstype" | "and" | "andalso" | "as" | "case" | "colset" | "datatype" | "do" | "else"
            | "end" | "exception" | "fn" | "fun" | "functor" | "globref" | "handle" | "if" | "in"
            | "infix" | "infixr" | "let" | "local" | "nonfix" | "of" | "op" | "open" | "orelse"
            | "raise" | "rec" | "sig" | "signature" | "struct" | "structure" | "then" | "type"
            | "val" | "while" | "with" | "withtype"
    )
}

/// The tokens of a span without its comments, each with its range in the span's whole source.
#[derive(Clone)]
pub(crate) struct Lexer<'a> {
    inner: logos::Lexer<'a, Token>,
    offset: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(span: &'a Span) -> Self {
        Self { offset: span.range.start, ..Self::of_text(span.text()) }
    }

    pub fn of_text(text: &'a str) -> Self {
        Self { inner: Token::lexer(text), offset: 0 }
    }
}

impl Iterator for Lexer<'_> {
    type Item = (Token, Range<usize>);

    fn next(&mut self) -> Option<Self::Item> {
        let token = match self.inner.next()?.unwrap_or(Token::Invalid) {
            Token::Name if is_keyword(self.inner.slice()) => Token::Keyword,
            token => token,
        };
        let range = self.inner.span();
        Some((token, self.offset + range.start..self.offset + range.end))
    }
}

/// `name` as ML text: itself if it is a plain identifier, else `@"name"`.
pub(crate) fn quote(name: &str) -> Cow<'_, str> {
    let plain = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_' || c == b'\'')
        && !is_keyword(name)
        && !matches!(name, "div" | "mod" | "o" | "before" | "var");
    if plain {
        return Cow::Borrowed(name);
    }
    let mut text = String::from("@");
    write_string(&mut text, name);
    Cow::Owned(text)
}

/// The name that the text of a [`Token::Name`] stands for.
pub(crate) fn unquote(text: &str) -> Cow<'_, str> {
    if !text.contains("@\"") {
        return Cow::Borrowed(text);
    }
    let mut name = String::new();
    let mut rest = text;
    while let Some((before, quoted)) = rest.split_once("@\"") {
        name.push_str(before);
        match read_string(quoted, &mut name) {
            Some(after) => rest = after,
            None => return Cow::Borrowed(text),
        }
    }
    Cow::Owned(name + rest)
}

/// Writes a string literal.
pub(super) fn write_string(out: &mut String, text: &str) {
    out.push('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\n' => out.push_str("\\n"),
            '\t' => out.push_str("\\t"),
            _ if c.is_control() => _ = write!(out, "\\{:03}", u32::from(c)),
            _ => out.push(c),
        }
    }
    out.push('"');
}

/// Decodes a literal from just after its opening quote, and returns what follows its closing one.
pub(super) fn read_string<'a>(text: &'a str, out: &mut String) -> Option<&'a str> {
    let mut chars = text.chars();
    let code = |chars: &mut std::str::Chars<'_>, first: u32, digits: usize, radix: u32| {
        let digit = |code: u32, _| Some(code * radix + chars.next()?.to_digit(radix)?);
        char::from_u32((0..digits).try_fold(first, digit)?)
    };
    loop {
        let c = match chars.next()? {
            '"' => return Some(chars.as_str()),
            '\r' if chars.as_str().starts_with('\n') => continue,
            '\\' => match chars.next()? {
                'a' => '\x07',
                'b' => '\x08',
                't' => '\t',
                'n' => '\n',
                'v' => '\x0b',
                'f' => '\x0c',
                'r' => '\r',
                c @ ('"' | '\\') => c,
                '^' => {
                    char::from_u32(u32::from(chars.next()?).checked_sub(64).filter(|c| *c < 32)?)?
                }
                'u' => code(&mut chars, 0, 4, 16)?,
                c if c.is_whitespace() => {
                    chars = chars.as_str().trim_start().strip_prefix('\\')?.chars();
                    continue;
                }
                c => code(&mut chars, c.to_digit(10)?, 2, 10)?,
            },
            c => c,
        };
        out.push(c);
    }
}

/// The value of a [`Token::Int`], if it fits.
pub(super) fn read_int(text: &str) -> Option<i64> {
    let (sign, digits) = text.strip_prefix('~').map_or((1, text), |digits| (-1, digits));
    let (radix, digits) = digits.strip_prefix("0x").map_or((10, digits), |digits| (16, digits));
    i64::try_from(sign * i128::from(u64::from_str_radix(digits, radix).ok()?)).ok()
}

/// The value of a [`Token::Word`], if it fits.
pub(super) fn read_word(text: &str) -> Option<i64> {
    read_int(&text.replacen("0w", "0", 1)).filter(|bits| bits >> super::library::WORD_BITS == 0)
}

/// The value of a [`Token::Real`], if it is finite.
pub(super) fn read_real(text: &str) -> Option<f64> {
    text.replace('~', "-").parse().ok().filter(|real: &f64| real.is_finite())
}
