//! The grammar of colour sets.

use super::{Parsed, Parser};
use crate::ml::syntax::{Bounds, ColourSetNode, KindNode, Name};

impl<'a> Parser<'a> {
    /// What follows `colset`.
    pub(super) fn colour_set(&mut self) -> Parsed<ColourSetNode<'a>> {
        let name = self.name()?;
        self.expect("=")?;
        let kind = self.kind()?;
        let timed = self.eat("timed");
        let declared = self.after("declare", |parser| parser.separated(",", Self::name))?;
        let declared = declared.unwrap_or_default();
        Ok(ColourSetNode { name, kind, timed: timed | self.eat("timed"), declared })
    }

    fn kind(&mut self) -> Parsed<KindNode<'a>> {
        if self.eat("with") {
            return self.separated("|", Self::name).map(KindNode::Enum);
        }
        // The text as written, so that a quoted name is never one of these words.
        let word = self.text(0);
        let name = self.name().or_else(|_| self.expected("a colour set"))?;
        Ok(match word {
            "unit" => KindNode::Unit(self.after("with", Self::name)?),
            "bool" => KindNode::Bool(self.after("with", Self::truth_names)?),
            "int" => KindNode::Int(self.after("with", Self::bounds)?),
            "intinf" => KindNode::IntInf(self.after("with", Self::bounds)?),
            "real" => KindNode::Real(self.after("with", Self::bounds)?),
            "time" => KindNode::Time,
            "string" => KindNode::String(
                self.after("with", Self::bounds)?,
                self.after("and", Self::bounds)?,
            ),
            "index" => {
                let constructor = self.name()?;
                self.expect("with")?;
                KindNode::Index(constructor, self.bounds()?)
            }
            "product" => match self.separated("*", Self::name)? {
                [_] => return self.expected("`*`"),
                parts => KindNode::Product(parts),
            },
            "record" => KindNode::Record(self.separated("*", |parser| {
                let label = parser.name()?;
                parser.expect(":")?;
                Ok((label, parser.name()?))
            })?),
            "list" => KindNode::List(self.name()?, self.after("with", Self::bounds)?),
            "union" => {
                KindNode::Union(self.separated("+", |parser| {
                    Ok((parser.name()?, parser.after(":", Self::name)?))
                })?)
            }
            "subset" => {
                let base = self.name()?;
                if self.eat("by") {
                    KindNode::SubsetBy(base, self.expression()?)
                } else if self.eat("with") {
                    KindNode::SubsetWith(base, self.expression()?)
                } else {
                    return self.expected("`by` or `with`");
                }
            }
            _ => KindNode::Alias(name),
        })
    }

    fn truth_names(&mut self) -> Parsed<[Name<'a>; 2]> {
        self.expect("(")?;
        let no = self.name()?;
        self.expect(",")?;
        let yes = self.name()?;
        self.expect(")").map(|()| [no, yes])
    }

    fn bounds(&mut self) -> Parsed<Bounds<'a>> {
        Ok([self.before("..")?, self.expression()?])
    }
}
