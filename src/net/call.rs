//! What a tester does and sees when a transition occurs.
//!
//! In a net with calls, a transition without one is *internal*. A variable that only a result gives
//! a value is *made up* by the implementation, as an id is.

use std::fmt;
use std::sync::Arc;

use serde_json::{Map, Value as Json};

use super::{ArcKind, Binding, Label, Net, Transition};
use crate::error::Result;
use crate::ml::{ColourSet, Context, Expr};

/// The clause `call NAME (VARIABLES) returns EXPR`.
#[derive(Clone, Debug)]
pub(crate) struct CallClause {
    pub name: String,
    /// The slots of the variables.
    pub arguments: Vec<usize>,
    /// With a colour set that has all its values. Without it, any result is accepted.
    pub result: Option<(Expr, ColourSet)>,
    /// The slots whose values can be read off a result, since it is a pattern in them.
    pub shown: Vec<usize>,
}

/// A call with its arguments and result, as an adapter sees them. It displays as
/// `update(conn=1, value=0) -> "Ok"`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Call {
    /// Its name.
    pub name: String,
    /// The value of each argument, by its name.
    pub args: Map<String, Json>,
    /// `None` where any result will do.
    pub result: Option<Json>,
}

impl Call {
    /// Its keys in a suite.
    pub(crate) fn keys(&self) -> Map<String, Json> {
        let keys = [("call", self.name.as_str().into()), ("args", self.args.clone().into())];
        let result = self.result.clone().map(|result| ("result", result));
        keys.into_iter().chain(result).map(|(key, value)| (key.to_owned(), value)).collect()
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let args: Vec<_> =
            self.args.iter().map(|(name, value)| format!("{name}={value}")).collect();
        write!(f, "{}({})", self.name, args.join(", "))?;
        self.result.iter().try_for_each(|result| write!(f, " -> {result}"))
    }
}

impl Transition {
    /// The slots of the variables that are made up, and have too many values to try each.
    pub fn made_up(&self) -> Vec<usize> {
        let Some(CallClause { arguments, shown, .. }) = self.call.as_deref() else {
            return Vec::new();
        };
        let is_taken = |slot: &usize| {
            let mut inputs = self.arcs.iter().filter(|arc| arc.kind == ArcKind::Input);
            inputs.any(|arc| matches!(&arc.label, Label::Term(it) if it.variables().contains(slot)))
        };
        let is_solved = |slot: &usize| {
            let conjuncts = self.guard.iter().flat_map(|guard| guard.conjuncts());
            conjuncts.flat_map(|it| &it.equations).any(|it| it.pattern.variables().contains(slot))
        };
        let is_free =
            |slot: &usize| !(arguments.contains(slot) || is_taken(slot) || is_solved(slot));
        let slots = shown.iter().copied().filter(is_free);
        slots.filter(|&slot| self.binds(slot) && !self.variables[slot].colours.is_small()).collect()
    }
}

impl Net {
    pub fn has_calls(&self) -> bool {
        self.transitions.iter().any(|transition| transition.call.is_some())
    }

    /// The values that a suite of calls records, since its arguments depend on them.
    pub fn recorded_values(&self) -> Option<Map<String, Json>> {
        let values = self.values.iter().map(|(name, text)| (name.clone(), text.trim().into()));
        (!self.values.is_empty() && self.has_calls()).then(|| values.collect())
    }

    /// Each tag once, in the order of the file.
    pub fn tags(&self) -> Vec<Arc<str>> {
        let mut seen = hashbrown::HashSet::new();
        let all = self.transitions.iter().flat_map(|transition| &transition.tags);
        all.filter(|tag| seen.insert(*tag)).cloned().collect()
    }

    /// The call of a binding, if its transition has one. It fails if its result does.
    pub fn call(&self, binding: &Binding) -> Result<Option<Call>> {
        let transition = self.transition(binding.transition);
        let Some(clause) = &transition.call else { return Ok(None) };
        let argument = |&slot: &usize| {
            let variable = &transition.variables[slot];
            (variable.name.to_string(), variable.colours.json(&binding.values[slot]))
        };
        let result = clause.result.as_ref().map(|(expr, colours)| {
            expr.eval(&binding.values, &mut Context::new()).map(|value| colours.json(&value))
        });
        let result = result.transpose().map_err(|error| self.blame(error.into(), binding))?;
        Ok(Some(Call {
            name: clause.name.clone(),
            args: clause.arguments.iter().map(argument).collect(),
            result,
        }))
    }

    /// A step for a person: its call if it has one, and else its binding.
    pub fn show_step(&self, binding: &Binding) -> String {
        self.call(binding)
            .ok()
            .flatten()
            .map_or_else(|| self.show_binding(binding), |it| it.to_string())
    }
}
