//! The grammar of declarations and code segments, and recovery from an error in a declaration.

use bumpalo::collections::Vec as ArenaVec;

use super::{Lexeme, Mode, Parsed, Parser};
use crate::ml::Token;
use crate::ml::syntax::{
    Clause, Declaration, ExprNode, Fixity, Form, Item, Name, Segment, TypeDefinition, Variant,
};

#[rustfmt::skip]
fn opens_declaration(word: &str) -> bool {
    matches!(
        word,
        "val" | "fun" | "type" | "datatype" | "exception" | "local" | "structure" | "open" | "infix"
            | "infixr" | "nonfix" | "signature" | "functor" | "abstype"
    )
}

impl Lexeme<'_> {
    /// How it changes the number of blocks that wait for their `end`.
    pub fn blocks(&self) -> isize {
        match self.text {
            "let" | "local" | "struct" | "sig" | "abstype" => 1,
            "end" => -1,
            _ => 0,
        }
    }

    /// How it changes the number of open blocks and brackets.
    pub fn nesting(&self) -> isize {
        match self.text {
            "(" | "[" | "{" => 1,
            ")" | "]" | "}" => -1,
            _ => self.blocks(),
        }
    }
}

impl<'a> Parser<'a> {
    pub fn item(&mut self) -> Parsed<Item<'a>> {
        let first = self.here();
        let arena = self.arena;
        let val =
            |pattern, value| Item::Declaration(Declaration::Val(arena.alloc([[pattern, value]])));
        if self.eat("colset") || self.sees_contextual_keyword() && self.eat("color") {
            Ok(Item::ColourSet(arena.alloc(self.in_mode(Mode::ColourSet, Self::colour_set)?)))
        } else if self.eat("var") {
            let names = self.separated(",", Self::name)?;
            self.expect(":")?;
            Ok(Item::Var(names, self.name()?))
        } else if self.eat("globref") {
            let name = self.pattern()?;
            self.expect("=")?;
            let parts = [ExprNode { form: Form::Name("ref"), at: first }, self.expression()?];
            Ok(val(name, self.node(first, Form::Apply(arena.alloc(parts)))))
        } else if self.eat("use") {
            self.expression().map(Item::Use)
        } else if opens_declaration(self.text(0)) {
            self.declaration().map(Item::Declaration)
        } else if self.sees_atom() || self.sees(Token::Keyword) {
            Ok(val(ExprNode { form: Form::Wildcard, at: first }, self.expression()?))
        } else {
            self.expected("a declaration")
        }
    }

    /// Moves on to the next item, after an error in the one that began at lexeme `start`.
    pub fn recover(&mut self, start: usize) {
        self.position = self.position.clamp(start + 1, self.lexemes.len());
        let mut open: isize = self.lexemes[start..self.position].iter().map(Lexeme::blocks).sum();
        while let Some(next) = self.peek() {
            let top = matches!(next.text, "colset" | "globref") || self.sees_contextual_keyword();
            if top || open <= 0 && opens_declaration(next.text) {
                break;
            }
            open += next.blocks();
            self.position += 1;
        }
    }

    /// Any number of declarations, and then `close`.
    pub(super) fn declarations(&mut self, close: &str) -> Parsed<&'a [Declaration<'a>]> {
        let mut declarations = ArenaVec::new_in(self.arena);
        loop {
            if opens_declaration(self.text(0)) {
                declarations.push(self.nested(Self::declaration)?);
            } else if !self.eat(";") {
                return self.expect(close).map(|()| declarations.into_bump_slice());
            }
        }
    }

    fn declaration(&mut self) -> Parsed<Declaration<'a>> {
        let keyword = self.take();
        Ok(match keyword.text {
            "val" | "fun" => {
                self.type_parameters()?;
                if keyword.text == "fun" {
                    Declaration::Fun(self.separated("and", Self::function)?)
                } else if self.eat("rec") {
                    Declaration::Fun(self.separated("and", Self::recursive_value)?)
                } else {
                    Declaration::Val(self.separated("and", Self::value)?)
                }
            }
            "type" => Declaration::Type(self.type_definitions(Self::ty)?),
            "datatype" => self.datatypes()?,
            "abstype" => {
                let datatypes = self.arena.alloc(self.datatypes()?);
                self.expect("with")?;
                Declaration::Abstype(datatypes, self.declarations("end")?)
            }
            "exception" if self.text(1) == "=" => {
                let new = self.name()?;
                self.expect("=")?;
                Declaration::ExceptionAlias([new, self.name()?])
            }
            "exception" => Declaration::Exception(self.separated("and", Self::variant)?),
            "local" => self.local()?,
            "structure" => self.structure()?,
            "signature" => {
                let name = self.name()?;
                self.expect("=")?;
                Declaration::Signature(name, self.signature()?)
            }
            "open" => {
                let mut names = ArenaVec::from_iter_in([self.name()?], self.arena);
                while self.sees(Token::Name) && !self.sees_contextual_keyword() {
                    names.push(self.take());
                }
                Declaration::Open(names.into_bump_slice())
            }
            "infix" | "infixr" | "nonfix" => self.declare_fixity(keyword.text)?,
            other => return self.fail(keyword.at, format!("`{other}` is not supported")),
        })
    }

    fn value(&mut self) -> Parsed<[ExprNode<'a>; 2]> {
        let pattern = self.pattern()?;
        self.expect("=")?;
        Ok([pattern, self.expression()?])
    }

    fn recursive_value(&mut self) -> Parsed<(ExprNode<'a>, &'a [Clause<'a>])> {
        let [name, value] = self.value()?;
        match value.untyped().form {
            Form::Fn(clauses) if name.name().is_some() => Ok((name, clauses)),
            _ => self.fail(name.at.to(value.at), "`val rec` takes a name and a `fn`"),
        }
    }

    fn function(&mut self) -> Parsed<(ExprNode<'a>, &'a [Clause<'a>])> {
        let (name, first) = self.clause()?;
        let clauses = self.continued(first, "|", |parser| match parser.clause()? {
            (other, _) if other.text != name.text => {
                parser.fail(other.at, format!("expected a clause of `{}`", name.text))
            }
            (other, clause) if clause.patterns.len() != first.patterns.len() => parser
                .fail(other.at, "the clauses of a function take different numbers of arguments"),
            (_, clause) => Ok(clause),
        })?;
        Ok((name.into(), clauses))
    }

    fn clause(&mut self) -> Parsed<(Name<'a>, Clause<'a>)> {
        let (name, patterns) = self.in_mode(Mode::Pattern, Self::clause_head)?;
        let result = self.after(":", Self::ty)?;
        self.expect("=")?;
        let mut body = self.expression()?;
        if let Some(result) = result {
            body.form = Form::Typed(self.arena.alloc(body), self.arena.alloc(result));
        }
        Ok((name, Clause { patterns, body }))
    }

    /// `f p q`, `p f q` or `(p f q) r`.
    fn clause_head(&mut self) -> Parsed<(Name<'a>, &'a [ExprNode<'a>])> {
        let first = self.atom()?;
        let mut patterns = ArenaVec::new_in(self.arena);
        let name = if self.fixity() != Fixity::Nonfix {
            let name = self.take();
            let pair = self.arena.alloc([first, self.atom()?]);
            patterns.push(self.node(first.at, Form::Tuple(pair)));
            Some(name)
        } else if let Form::Apply([operator, pair]) = first.form {
            patterns.push(*pair);
            operator.name()
        } else {
            first.name()
        };
        let Some(name) = name else { return self.fail(first.at, "expected a function's name") };
        while patterns.is_empty() || self.sees_atom() {
            patterns.push(self.atom()?);
        }
        Ok((name, patterns.into_bump_slice()))
    }

    pub(super) fn type_parameters(&mut self) -> Parsed<&'a [Name<'a>]> {
        let parameter = |parser: &mut Self| match parser.sees(Token::TypeVariable) {
            true => Ok(parser.take()),
            false => parser.expected("a type variable"),
        };
        if self.sees(Token::TypeVariable) {
            Ok(self.arena.alloc([self.take()]))
        } else if self.text(1).starts_with('\'') && self.eat("(") {
            self.until(")", parameter)
        } else {
            Ok(&[])
        }
    }

    fn type_definitions<Body>(
        &mut self,
        body: impl Fn(&mut Self) -> Parsed<Body>,
    ) -> Parsed<&'a [TypeDefinition<'a, Body>]> {
        self.separated("and", |parser| {
            let parameters = parser.type_parameters()?;
            let name = parser.name()?;
            parser.expect("=")?;
            Ok(TypeDefinition { parameters, name, body: body(parser)? })
        })
    }

    fn variant(&mut self) -> Parsed<Variant<'a>> {
        Ok((self.identifier()?, self.after("of", Self::ty)?))
    }

    fn datatypes(&mut self) -> Parsed<Declaration<'a>> {
        let datatypes = self.type_definitions(|parser| parser.separated("|", Self::variant))?;
        let abbreviations = self.after("withtype", |parser| parser.type_definitions(Self::ty))?;
        Ok(Declaration::Datatype(datatypes, abbreviations.unwrap_or_default()))
    }

    /// What follows `local`. Only the fixities declared after its `in` outlive it.
    fn local(&mut self) -> Parsed<Declaration<'a>> {
        let (declaration, shown_fixities) = self.with_own_fixities(|parser| {
            let hidden = parser.declarations("in")?;
            let count = parser.declared_fixities.len();
            let shown = parser.declarations("end")?;
            Ok((Declaration::Local(hidden, shown), parser.declared_fixities.split_off(count)))
        })?;
        shown_fixities.into_iter().for_each(|(name, fixity)| self.set_fixity(name, fixity));
        Ok(declaration)
    }

    fn declare_fixity(&mut self, keyword: &str) -> Parsed<Declaration<'a>> {
        let level = self.text(0).parse().ok().filter(|level| *level < 10);
        self.position += usize::from(level.is_some());
        let fixity = match keyword {
            "infix" => Fixity::Left(level.unwrap_or(0)),
            "infixr" => Fixity::Right(level.unwrap_or(0)),
            _ => Fixity::Nonfix,
        };
        loop {
            let name = self.identifier()?;
            self.set_fixity(name.text, fixity);
            if !self.sees_identifier() || self.sees_contextual_keyword() {
                return Ok(Declaration::Nothing);
            }
        }
    }

    pub fn segment(&mut self) -> Parsed<Segment<'a>> {
        let variables = |parser: &mut Self| {
            let names = match parser.eat("(") {
                true => parser.until(")", Self::name)?,
                false => parser.separated(",", Self::name)?,
            };
            while parser.eat(";") {}
            Ok(names)
        };
        let inputs = self.after("input", variables)?.unwrap_or_default();
        let outputs = self.after("output", variables)?.unwrap_or_default();
        let mut action = None;
        if self.eat("action") && !self.part(&self.lexemes[self.position..]).is_blank() {
            action = Some(self.expression()?);
        } else if !matches!(self.text(0), "" | ";") {
            return self.expected("`input`, `output` or `action`");
        }
        self.finish().map(|()| Segment { inputs, outputs, action })
    }
}
