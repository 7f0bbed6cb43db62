//! Compiled expressions, guards, inscriptions and code segments. All are cheap to clone.
//!
//! Evaluation reads only the slots in a piece's `variables()`, which are in ascending order; the
//! others may hold anything. A failure is a diagnostic at the code that failed.

use std::sync::Arc;

use super::{Bag, ColourSet, Context, Effects, Pattern, Stamp, Time, Type, Value};
use crate::diagnostic::{Diagnostic, Span};

type Evaluated<T> = Result<T, Diagnostic>;

#[derive(Debug)]
struct Facts {
    span: Span,
    variables: Vec<usize>,
    effects: Effects,
}

fn missing<T>() -> Evaluated<T> {
    Err(Diagnostic::error("CPN ML cannot be evaluated"))
}

#[derive(Clone, Debug)]
pub(crate) struct Expr(Arc<Facts>);

impl Expr {
    pub fn span(&self) -> &Span {
        &self.0.span
    }
    pub fn variables(&self) -> &[usize] {
        &self.0.variables
    }
    pub fn effects(&self) -> &Effects {
        &self.0.effects
    }
    pub fn ty(&self) -> &Type {
        &Type
    }
    pub fn eval(&self, _slots: &[Value], _context: &mut Context) -> Evaluated<Value> {
        missing()
    }
    /// Evaluates a condition.
    pub fn holds(&self, _slots: &[Value], _context: &mut Context) -> Evaluated<bool> {
        missing()
    }
    /// Evaluates a delay.
    pub fn eval_time(&self, _slots: &[Value], _context: &mut Context) -> Evaluated<Time> {
        missing()
    }
    /// Evaluates a function and applies it.
    pub fn call(
        &self,
        _argument: Value,
        _slots: &[Value],
        _context: &mut Context,
    ) -> Evaluated<Value> {
        missing()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Guard(Arc<Facts>);

/// An item of a guard's list, or an operand of an `andalso` in one.
#[derive(Clone, Debug)]
pub(crate) struct Conjunct {
    pub condition: Expr,
    /// The readings of `a = b` that can bind variables: none, one or both ways round.
    pub equations: Vec<Equation>,
}

/// `pattern = value`. If the pattern is exact, a match proves the conjunct.
#[derive(Clone, Debug)]
pub(crate) struct Equation {
    pub pattern: Pattern,
    pub value: Expr,
}

impl Guard {
    pub fn span(&self) -> &Span {
        &self.0.span
    }
    pub fn variables(&self) -> &[usize] {
        &self.0.variables
    }
    pub fn effects(&self) -> &Effects {
        &self.0.effects
    }
    /// In the order written. One may raise an exception where an earlier one is false.
    pub fn conjuncts(&self) -> &[Conjunct] {
        &[]
    }
    pub fn holds(&self, _slots: &[Value], _context: &mut Context) -> Evaluated<bool> {
        missing()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Inscription(Arc<Facts>, ColourSet);

/// An operand of an inscription's outermost `++`.
#[derive(Clone, Debug)]
pub(crate) struct Summand(Arc<Facts>);

impl Summand {
    pub fn variables(&self) -> &[usize] {
        &self.0.variables
    }
    /// For ``k`p`` or `p` with a constant `k` of at least 1: `k` and `p`, which may be inexact.
    pub fn pattern(&self) -> Option<(u64, &Pattern)> {
        None
    }
    /// Appends the tokens, unsorted, without their time and unchecked against the colour set.
    pub fn eval_into(
        &self,
        _slots: &[Value],
        _context: &mut Context,
        _tokens: &mut Vec<(Value, u64)>,
    ) -> Evaluated<()> {
        missing()
    }
}

impl Inscription {
    pub fn span(&self) -> &Span {
        &self.0.span
    }
    /// Those of the delays too.
    pub fn variables(&self) -> &[usize] {
        &self.0.variables
    }
    pub fn effects(&self) -> &Effects {
        &self.0.effects
    }
    pub fn colours(&self) -> &ColourSet {
        &self.1
    }
    pub fn summands(&self) -> &[Summand] {
        &[]
    }
    /// Whether it has a delay or a time stamp.
    pub fn is_timed(&self) -> bool {
        false
    }
    /// The tokens that an input arc asks for, without time. They may be outside the colour set.
    pub fn eval(&self, _slots: &[Value], _context: &mut Context) -> Evaluated<Bag> {
        missing()
    }
    /// The tokens that an output arc gives, without time. One outside the colour set is an error.
    pub fn produce(&self, _slots: &[Value], _context: &mut Context) -> Evaluated<Bag> {
        missing()
    }
    /// As [`Self::eval`], with each token's time, in no order.
    pub fn eval_timed(
        &self,
        _slots: &[Value],
        _context: &mut Context,
    ) -> Evaluated<Vec<(Value, Stamp, u64)>> {
        missing()
    }
    /// As [`Self::produce`], with each token's time, in no order.
    pub fn produce_timed(
        &self,
        _slots: &[Value],
        _context: &mut Context,
    ) -> Evaluated<Vec<(Value, Stamp, u64)>> {
        missing()
    }
}

/// A code segment.
#[derive(Clone, Debug)]
pub(crate) struct Action(Arc<Facts>);

impl Action {
    pub fn span(&self) -> &Span {
        &self.0.span
    }
    /// The slots that it reads.
    pub fn variables(&self) -> &[usize] {
        &self.0.variables
    }
    /// The slots that it writes.
    pub fn outputs(&self) -> &[usize] {
        &[]
    }
    pub fn effects(&self) -> &Effects {
        &self.0.effects
    }
    pub fn run(&self, _slots: &mut [Value], _context: &mut Context) -> Evaluated<()> {
        missing()
    }
}
