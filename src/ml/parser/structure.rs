//! The grammar of structures and signatures. Of a signature only the names count, since it serves
//! to hide the others.

use bumpalo::collections::Vec as ArenaVec;

use super::{Parsed, Parser};
use crate::ml::Token;
use crate::ml::syntax::{Declaration, Specification};

impl<'a> Parser<'a> {
    /// What follows `structure`.
    pub(super) fn structure(&mut self) -> Parsed<Declaration<'a>> {
        let name = self.name()?;
        let before = self.ascription()?;
        self.expect("=")?;
        let body = if self.eat("struct") {
            self.with_own_fixities(|parser| parser.declarations("end"))?
        } else {
            self.arena.alloc([Declaration::Include(self.name()?)])
        };
        Ok(Declaration::Structure { name, signature: before.or(self.ascription()?), body })
    }

    fn ascription(&mut self) -> Parsed<Option<&'a [Specification<'a>]>> {
        (self.eat(":") || self.eat(":>")).then(|| self.signature()).transpose()
    }

    pub(super) fn signature(&mut self) -> Parsed<&'a [Specification<'a>]> {
        let specifications = match self.eat("sig") {
            true => self.nested(Self::specifications)?,
            false => self.arena.alloc([Specification::Include(self.name()?)]),
        };
        while self.eat("where") || self.text(1) == "type" && self.eat("and") {
            self.expect("type")?;
            self.type_parameters()?;
            self.name()?;
            self.expect("=")?;
            self.ty()?;
        }
        Ok(specifications)
    }

    /// Picks the names out of what stands between `sig` and `end`, and passes over their types.
    fn specifications(&mut self) -> Parsed<&'a [Specification<'a>]> {
        let mut found = ArenaVec::new_in(self.arena);
        let mut keyword = "";
        while !self.eat("end") {
            if self.peek().is_none() {
                return self.expected("`end`");
            }
            let word = self.take().text;
            match word {
                "val" | "exception" | "type" | "eqtype" | "datatype" | "structure" | "include" => {
                    keyword = word;
                }
                "sharing" => (keyword, _) = ("", self.eat("type")),
                "=" | "|" if keyword == "datatype" && self.text(0) != "datatype" => {
                    found.push(Specification::Value(self.identifier()?));
                    continue;
                }
                "and" => {}
                _ => continue,
            }
            match keyword {
                "val" | "exception" => found.push(Specification::Value(self.identifier()?)),
                "type" | "eqtype" | "datatype" => {
                    self.type_parameters()?;
                    found.push(Specification::Type(self.name()?));
                }
                "structure" => {
                    let name = self.name()?;
                    self.expect(":")?;
                    found.push(Specification::Structure(name, self.signature()?));
                }
                "include" => {
                    found.extend_from_slice(self.signature()?);
                    while self.sees(Token::Name)
                        && !matches!(self.text(0), "include" | "eqtype" | "sharing")
                    {
                        found.push(Specification::Include(self.take()));
                    }
                }
                _ => {}
            }
        }
        Ok(found.into_bump_slice())
    }
}
