//! The grammar of expressions and patterns.

use bumpalo::collections::Vec as ArenaVec;

use super::{Mode, Parsed, Parser};
use crate::ml::Token;
use crate::ml::lexer::{read_int, read_real, read_string, read_word};
use crate::ml::syntax::{At, Clause, ExprNode, Fixity, Form, Name};

impl<'a> Parser<'a> {
    pub(super) fn node(&self, first: At, form: Form<'a>) -> ExprNode<'a> {
        ExprNode { form, at: self.since(first) }
    }

    pub(super) fn pattern(&mut self) -> Parsed<ExprNode<'a>> {
        self.in_mode(Mode::Pattern, Self::expression)
    }

    pub(super) fn expression(&mut self) -> Parsed<ExprNode<'a>> {
        self.nested(|parser| {
            let conjunction = |parser: &mut Self| parser.chain("andalso", Form::And, Self::typed);
            let node = parser.chain("orelse", Form::Or, conjunction)?;
            let form = if parser.eat("handle") {
                Form::Handle(parser.arena.alloc(node), parser.rules()?)
            } else if parser.eat("as") {
                Form::As(parser.arena.alloc([node, parser.expression()?]))
            } else {
                return Ok(node);
            };
            Ok(parser.node(node.at, form))
        })
    }

    fn chain(
        &mut self,
        separator: &str,
        form: fn(&'a [ExprNode<'a>]) -> Form<'a>,
        mut operand: impl FnMut(&mut Self) -> Parsed<ExprNode<'a>>,
    ) -> Parsed<ExprNode<'a>> {
        let first = operand(self)?;
        if self.text(0) != separator {
            return Ok(first);
        }
        let operands = self.continued(first, separator, operand)?;
        Ok(self.node(first.at, form(operands)))
    }

    fn typed(&mut self) -> Parsed<ExprNode<'a>> {
        let node = self.infix(0)?;
        self.annotated(node)
    }

    pub(super) fn annotated(&mut self, mut node: ExprNode<'a>) -> Parsed<ExprNode<'a>> {
        while let Some(ty) = self.after(":", Self::ty)? {
            node = self.node(node.at, Form::Typed(self.arena.alloc(node), self.arena.alloc(ty)));
        }
        Ok(node)
    }

    /// Takes the operators of precedence `least` and above.
    fn infix(&mut self, least: u8) -> Parsed<ExprNode<'a>> {
        let mut left = self.application()?;
        loop {
            let tighter = match self.fixity() {
                Fixity::Left(level) if level >= least => level + 1,
                Fixity::Right(level) if level >= least => level,
                _ => return Ok(left),
            };
            let operand = |parser: &mut Self| parser.nested(|parser| parser.infix(tighter));
            let form = if let text @ ("++" | "+++") = self.text(0) {
                Form::Sum(Name { text, at: self.here() }, self.continued(left, text, operand)?)
            } else {
                let operator = self.take().into();
                let pair = self.arena.alloc([left, operand(self)?]);
                Form::Apply(self.arena.alloc([operator, self.node(left.at, Form::Tuple(pair))]))
            };
            left = self.node(left.at, form);
        }
    }

    fn application(&mut self) -> Parsed<ExprNode<'a>> {
        if matches!(self.text(0), "if" | "case" | "fn" | "raise" | "while") {
            return self.open_ended();
        }
        let mut node = self.atom()?;
        while self.sees_atom() {
            let parts = self.arena.alloc([node, self.atom()?]);
            node = self.node(node.at, Form::Apply(parts));
        }
        Ok(node)
    }

    /// The forms that reach as far to the right as they can.
    fn open_ended(&mut self) -> Parsed<ExprNode<'a>> {
        let Name { text: keyword, at } = self.take();
        let arena = self.arena;
        let form = match keyword {
            "if" => Form::If(arena.alloc([
                self.before("then")?,
                self.before("else")?,
                self.expression()?,
            ])),
            "while" => Form::While(arena.alloc([self.before("do")?, self.expression()?])),
            "case" => Form::Case(arena.alloc(self.before("of")?), self.rules()?),
            "fn" => Form::Fn(self.rules()?),
            _ => Form::Raise(arena.alloc(self.expression()?)),
        };
        Ok(self.node(at, form))
    }

    /// An expression and the word that must follow it.
    pub(super) fn before(&mut self, word: &str) -> Parsed<ExprNode<'a>> {
        let node = self.expression()?;
        self.expect(word).map(|()| node)
    }

    fn rules(&mut self) -> Parsed<&'a [Clause<'a>]> {
        self.separated("|", |parser| {
            let patterns = parser.arena.alloc([parser.pattern()?]);
            parser.expect("=>")?;
            Ok(Clause { patterns, body: parser.expression()? })
        })
    }

    pub(super) fn sees_atom(&self) -> bool {
        let Some(next) = self.peek() else { return false };
        match next.token {
            Token::Int | Token::Word | Token::Real | Token::String | Token::Char => true,
            Token::Punctuation => matches!(next.text, "(" | "[" | "{" | "_"),
            Token::Keyword => matches!(next.text, "let" | "op"),
            Token::Name | Token::Symbol => match next.text {
                "#" => true,
                "=" => false,
                "timed" | "declare" if self.mode == Mode::ColourSet => false,
                _ => self.sees_identifier() && self.fixity() == Fixity::Nonfix,
            },
            Token::TypeVariable | Token::Invalid => false,
        }
    }

    pub(super) fn atom(&mut self) -> Parsed<ExprNode<'a>> {
        let first = self.here();
        // A model may use these operators of CPN Tools as names of its own, without `nonfix`.
        if let name @ ("%" | "//" | "<<==" | ">>==" | "+=" | "-=" | "*=" | "::=") = self.text(0)
            && !self.fixities.contains_key(name)
        {
            self.set_fixity(name, Fixity::Nonfix);
        }
        if !self.sees_atom() {
            return match (self.text(0), self.mode) {
                ("-", _) => self.fail(first, "ML writes a negative number with `~`, as in `~1`"),
                (_, Mode::Pattern) => self.expected("a pattern"),
                _ => self.expected("an expression"),
            };
        }
        let form = if self.eat("(") {
            self.parenthesised()?
        } else if self.eat("[") {
            Form::List(self.until("]", Self::expression)?)
        } else if self.text(1) == "[" && self.eat("#") {
            let function = ExprNode { form: Form::Name("Vector.fromList"), at: first };
            Form::Apply(self.arena.alloc([function, self.nested(Self::atom)?]))
        } else if self.eat("{") {
            self.record()?
        } else if self.eat("let") {
            self.with_own_fixities(|parser| parser.in_mode(Mode::Expression, Self::let_in))?
        } else {
            self.leaf()?
        };
        Ok(self.node(first, form))
    }

    fn leaf(&mut self) -> Parsed<Form<'a>> {
        let lexeme = self.lexemes[self.position];
        let mut text = String::new();
        let form = match lexeme.token {
            Token::Int => {
                read_int(lexeme.text).map(Form::Int).ok_or("this integer needs over 64 bits")
            }
            Token::Word => {
                read_word(lexeme.text).map(Form::Word).ok_or("this word needs over 31 bits")
            }
            Token::Real => read_real(lexeme.text).map(Form::Real).ok_or("this real is too large"),
            Token::String => read_string(&lexeme.text[1..], &mut text)
                .map(|_| Form::String(self.arena.alloc_str(&text)))
                .ok_or("this string has an unknown escape sequence"),
            Token::Char => read_string(&lexeme.text[2..], &mut text)
                .and_then(|_| text.parse().ok().map(Form::Char))
                .ok_or("a character literal holds exactly one character"),
            _ if self.eat("_") => return Ok(Form::Wildcard),
            _ if self.eat("#") => return Ok(Form::Selector(self.label()?.text)),
            _ => return Ok(Form::Name(self.identifier()?.text)),
        };
        self.position += 1;
        form.or_else(|message| self.fail(lexeme.at, message))
    }

    fn parenthesised(&mut self) -> Parsed<Form<'a>> {
        if self.eat(")") {
            return Ok(Form::Tuple(&[]));
        }
        let first = self.expression()?;
        let form = match self.text(0) {
            "," => Form::Tuple(self.continued(first, ",", Self::expression)?),
            ";" => Form::Sequence(self.continued(first, ";", Self::expression)?),
            "|" if self.mode == Mode::Pattern => {
                Form::Alternatives(self.continued(first, "|", Self::expression)?)
            }
            _ => first.form,
        };
        self.expect(")").map(|()| form)
    }

    fn record(&mut self) -> Parsed<Form<'a>> {
        let mut flexible = false;
        let fields = self.until("}", |parser| {
            if parser.eat("...") {
                flexible = true;
                return Ok(None);
            }
            let start = parser.position;
            let label = parser.label()?;
            if parser.mode == Mode::Pattern && parser.text(0) != "=" {
                // `{x, y as p}` binds names that are also the labels.
                parser.position = start;
            } else {
                parser.expect("=")?;
            }
            Ok(Some((label, parser.expression()?)))
        })?;
        let fields = ArenaVec::from_iter_in(fields.iter().flatten().copied(), self.arena);
        Ok(Form::Record(fields.into_bump_slice(), flexible))
    }

    fn let_in(&mut self) -> Parsed<Form<'a>> {
        let declarations = self.declarations("in")?;
        let body = self.chain(";", Form::Sequence, Self::expression)?;
        self.expect("end").map(|()| Form::Let(declarations, self.arena.alloc(body)))
    }
}
