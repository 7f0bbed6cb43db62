//! A term as ML text, and the conversions that tools leave implicit.

use std::fmt;

use super::sorts::{SortId, Type};
use super::{Translation, Translator};
use crate::formats::pnml::Fault;
use crate::formats::xml::Element;

/// How tightly an ML text binds, from most to least. It decides where parentheses are needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Form {
    /// `x`, `1` or `(a, b)`.
    Atom,
    /// `f x`.
    Call,
    /// ``2`a`` or ``2`a ++ 1`b``.
    Sum,
    /// Any other infix expression, such as `a < b`.
    Loose,
}

#[derive(Clone, Debug)]
pub(super) struct Term {
    text: String,
    form: Form,
    pub ty: Type,
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Term {
    pub fn new(text: String, form: Form, ty: Type) -> Self {
        Self { text, form, ty }
    }

    pub fn atom(text: impl Into<String>, ty: Type) -> Self {
        Self::new(text.into(), Form::Atom, ty)
    }

    pub fn call(function: &str, arguments: &[Self], ty: Type) -> Self {
        let text = match arguments {
            [single] => format!("{function} {}", single.within(Form::Atom)),
            _ => format!("{function} {}", Self::tuple(arguments, ty)),
        };
        Self::new(text, Form::Call, ty)
    }

    pub fn tuple(parts: &[Self], ty: Type) -> Self {
        Self::atom(format!("({})", Self::joined(parts, ", ", Form::Loose)), ty)
    }

    pub fn infix(operands: &[Self], operator: &str, ty: Type) -> Self {
        match operands {
            [single] => Self { ty, ..single.clone() },
            _ => Self::new(
                Self::joined(operands, &format!(" {operator} "), Form::Call),
                Form::Loose,
                ty,
            ),
        }
    }

    /// The sum of multisets, of which there is at least one.
    pub fn sum(summands: &[Self]) -> Self {
        Self::new(Self::joined(summands, " ++ ", Form::Sum), Form::Sum, summands[0].ty)
    }

    /// `count` times this value or multiset.
    pub fn times(self, count: &str) -> Self {
        let ty = Type::many(self.ty.sort);
        match (self.ty.multiset, count) {
            (true, "1") => self,
            (true, _) => {
                Self::new(format!("{count} ** {}", self.within(Form::Call)), Form::Loose, ty)
            }
            (false, _) => Self::new(format!("{count}`{}", self.within(Form::Atom)), Form::Sum, ty),
        }
    }

    pub fn into_multiset(self) -> Self {
        self.times("1")
    }

    /// The text, in parentheses if it is looser than `form`.
    pub fn within(&self, form: Form) -> String {
        if self.form <= form { self.text.clone() } else { format!("({})", self.text) }
    }

    fn joined(terms: &[Self], separator: &str, form: Form) -> String {
        terms.iter().map(|term| term.within(form)).collect::<Vec<_>>().join(separator)
    }
}

impl Translator<'_> {
    /// Translates a term that must be of a type.
    pub(super) fn term_of(&mut self, element: &Element, ty: Type) -> Translation<Term> {
        let term = self.term(element, Some(ty.sort))?;
        self.convert(term, ty, element)
    }

    /// Checks a term against a type. A value stands for the multiset that holds it once.
    pub(super) fn convert(&self, term: Term, ty: Type, at: &Element) -> Translation<Term> {
        if !self.sorts.agree(term.ty.sort, ty.sort) || (term.ty.multiset && !ty.multiset) {
            let [wanted, found] = [ty, term.ty].map(|ty| {
                let kind = if ty.multiset { "a multiset over" } else { "a value of" };
                format!("{kind} {}", self.sort_name(ty.sort))
            });
            return Err(Fault::at(
                at,
                format!("expected {wanted}, but <{}> is {found}", at.name()),
            ));
        }
        Ok(if ty.multiset { term.into_multiset() } else { term })
    }

    /// Where the sort that a partition divides is expected, its element stands for its members.
    pub(super) fn spread(&self, term: Term, expected: Option<SortId>) -> Term {
        match (self.sorts.partition(term.ty.sort), expected) {
            (Some(partition), Some(expected))
                if !term.ty.multiset && self.sorts.agree(partition.base, expected) =>
            {
                Term::call(&partition.members, &[term], Type::many(partition.base))
            }
            _ => term,
        }
    }

    /// The element of the partition `sort` that holds a value, if `sort` divides the value's sort.
    pub(super) fn element_of(&self, value: Term, sort: SortId) -> Term {
        match self.sorts.partition(sort) {
            Some(partition)
                if !value.ty.multiset && self.sorts.agree(partition.base, value.ty.sort) =>
            {
                Term::call(&partition.element_of, &[value], Type::one(sort))
            }
            _ => value,
        }
    }
}
