//! Compiles the pieces of one transition.

use std::sync::Arc;

use super::{Action, Bag, ColourSet, Compiled, Environment, Expr, Guard, Inscription, Type};
use crate::diagnostic::{Diagnostic, Span};

/// What a slot holds.
#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub name: Arc<str>,
    pub colours: ColourSet,
    /// Set if the slot is a place's multiset over `colours` ([`Bag::to_value`]), and not a `var`:
    /// the number that [`Scope::with_places`] gave for the name.
    pub place: Option<usize>,
}

/// Gives the number and the colour set of the place with a name.
pub(crate) type Places<'a> = &'a dyn Fn(&str) -> Option<(usize, ColourSet)>;

/// Gives each `var` a slot when a piece first uses it. Cheap to make.
pub(crate) struct Scope<'a> {
    environment: &'a Environment,
    variables: Vec<Variable>,
}

fn missing<T>(text: &Span) -> Compiled<T> {
    Err(vec![Diagnostic::error("CPN ML cannot be compiled").at(text.clone())])
}

impl<'a> Scope<'a> {
    pub fn new(environment: &'a Environment) -> Self {
        Self { environment, variables: Vec::new() }
    }
    /// Lets the names of places stand for their multisets, ahead of declared names.
    pub fn with_places(self, _places: Places<'a>) -> Self {
        self
    }
    /// The slots so far.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }
    /// The slot of a declared `var`, made if need be. Use it to fix the order of slots.
    pub fn slot(&mut self, _name: &str) -> Option<usize> {
        None
    }
    /// An arc inscription or an initial marking: one token, else a multiset, else either with
    /// time. On a unit colour set a blank is one token and an integer is that many.
    pub fn inscription(&mut self, text: &Span, _colours: &ColourSet) -> Compiled<Inscription> {
        missing(text)
    }
    /// Compiles and evaluates an untimed initial marking, where a blank is no tokens.
    pub fn marking(&mut self, text: &Span, _colours: &ColourSet) -> Compiled<Bag> {
        missing(text)
    }
    /// `[a, b]`, a bare condition, a list-valued expression or a blank.
    pub fn guard(&mut self, text: &Span) -> Compiled<Guard> {
        missing(text)
    }
    /// An expression of the expected type, or of any.
    pub fn expr(&mut self, text: &Span, _expected: Option<&Type>) -> Compiled<Expr> {
        missing(text)
    }
    /// An integer or a real, with or without a leading `@+`: see [`Expr::eval_time`].
    pub fn delay(&mut self, text: &Span) -> Compiled<Expr> {
        missing(text)
    }
    /// A whole code segment, `input (x); output (y); action e`. `None` if it has no action.
    pub fn action(&mut self, text: &Span) -> Compiled<Option<Action>> {
        missing(text)
    }
}
