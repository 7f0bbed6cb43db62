//! A look into a well-typed expression, for code that can evaluate some of its parts without ML.
//!
//! Names are resolved by then, so a model's own `size` is never taken for the library's.

use bumpalo::Bump;

use super::infer::Checker;
use super::scope::parsed;
use super::term::Term;
use super::{Compiled, Expr, Scope, SlotMeaning, Type, Value};
use crate::diagnostic::Span;

/// A part of an expression that is under no `fn`, `let` or `case`, and so means the same alone.
#[derive(Clone, Copy)]
pub(crate) struct Subterm<'a> {
    term: &'a Term,
    checker: &'a dyn Checked,
}

/// What a subterm needs of the [`Checker`] that made it, whose two lifetimes are hidden this way.
trait Checked {
    fn meaning(&self, slot: usize) -> SlotMeaning;
    fn constant(&self, term: &Term) -> Option<Value>;
    fn compile(&self, term: &Term, ty: Type) -> Expr;
}

impl Checked for Checker<'_, '_> {
    fn meaning(&self, slot: usize) -> SlotMeaning {
        self.slots.as_ref().expect("a checker that gave a slot has slots").meaning(slot)
    }

    fn constant(&self, term: &Term) -> Option<Value> {
        self.fold(term)
    }

    fn compile(&self, term: &Term, ty: Type) -> Expr {
        self.expr(term, &self.span, ty)
    }
}

/// The outermost construct of a [`Subterm`].
pub(crate) enum Construct<'a> {
    Slot(SlotMeaning),
    /// `a andalso b andalso …`
    And(Vec<Subterm<'a>>),
    /// `a orelse b orelse …`
    Or(Vec<Subterm<'a>>),
    /// `a ++ b ++ …`
    MultisetSum(Vec<Subterm<'a>>),
    /// A built-in function, by the first of its names, with its one argument: `size P`.
    Unary(&'static str, Subterm<'a>),
    /// A built-in function with a written pair or two curried arguments: `a + b`, `mem l x`.
    Binary(&'static str, Subterm<'a>, Subterm<'a>),
    Other,
}

/// The first of the names of a function that is written in Rust.
fn built_in(term: &Term) -> Option<&'static str> {
    let Term::Constant(Value::Opaque(function)) = term else { return None };
    function.primitive()?.0.split(' ').next()
}

impl<'a> Subterm<'a> {
    pub fn construct(self) -> Construct<'a> {
        self.known_construct().unwrap_or(Construct::Other)
    }

    fn known_construct(self) -> Option<Construct<'a>> {
        let part = |term| Self { term, ..self };
        let parts = |terms: &'a [Term]| terms.iter().map(part).collect();
        Some(match self.term {
            Term::Slot(slot) => Construct::Slot(self.slot_meaning(*slot)),
            Term::And(terms) => Construct::And(parts(terms)),
            Term::Or(terms) => Construct::Or(parts(terms)),
            Term::Sum(terms) => Construct::MultisetSum(parts(terms)),
            Term::Apply(call, _) => match &**call {
                [Term::Apply(inner, _), second] => {
                    Construct::Binary(built_in(&inner[0])?, part(&inner[1]), part(second))
                }
                [function, Term::Tuple(pair)] if pair.len() == 2 => {
                    Construct::Binary(built_in(function)?, part(&pair[0]), part(&pair[1]))
                }
                [function, argument] => Construct::Unary(built_in(function)?, part(argument)),
            },
            _ => return None,
        })
    }

    /// Its value, if it reads no slot and is evaluated quickly and without failing.
    pub fn constant(self) -> Option<Value> {
        self.checker.constant(self.term)
    }

    /// Compiles a subterm of this type on its own, over the slots of the whole expression.
    pub fn compile(self, ty: Type) -> Expr {
        self.checker.compile(self.term, ty)
    }

    /// What a slot of the whole expression stands for.
    pub fn slot_meaning(self, slot: usize) -> SlotMeaning {
        self.checker.meaning(slot)
    }
}

impl Scope<'_> {
    /// Checks that `text` is of the type `ty`, and lets `read` look into it.
    pub fn inspect<T>(
        &mut self,
        text: &Span,
        ty: &Type,
        read: impl FnOnce(Subterm<'_>) -> T,
    ) -> Compiled<T> {
        let arena = Bump::new();
        let node = parsed(self.parser(&arena, text).whole_expression())?;
        let mut checker = self.checker(&arena, text);
        let term = checker.check(&node, ty);
        checker.finish()?;
        Ok(read(Subterm { term: &term, checker: &checker }))
    }
}
