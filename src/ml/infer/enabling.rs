//! `dead`, `enabled T` and `enabled T {x = e}`, which only a condition on a marking may use.
//!
//! They are no keywords: a local, a place or a declaration of the same name hides them.

use super::Checker;
use crate::ml::names::Meaning;
use crate::ml::syntax::{At, ExprNode, Form, Name};
use crate::ml::term::Term;
use crate::ml::{Enabling, Type, library};

impl<'a> Checker<'a, '_> {
    /// Whether `name` is `word`, in a condition, and the model gives it no other meaning.
    fn is_condition_word(&self, name: &str, word: &str) -> bool {
        name == word
            && self.binding(name).is_none()
            && self.slots.as_ref().is_some_and(|slots| slots.allows_enabling_word(name))
    }

    /// The term for a name that stands alone, if it is `dead` or `enabled`.
    pub(super) fn condition_word(&mut self, name: Name<'a>) -> Option<(Term, Type)> {
        if self.is_condition_word(name.text, "enabled") {
            self.error(name.at, "`enabled` needs a transition's name, as in `not (enabled T)`");
            return Some((Term::UNIT, self.unifier.fresh()));
        }
        self.is_condition_word(name.text, "dead").then_some(())?;
        Some((Term::Slot(self.slots.as_mut()?.enabling(Enabling::Dead)), Type::bool()))
    }

    /// The term for `function argument`, if that is `enabled T` or `enabled T {x = e}`.
    ///
    /// `enabled T {x = a, y = b}` becomes `mem slot [a, b]`: see [`Enabling::Bindings`].
    pub(super) fn enabled(
        &mut self,
        function: &ExprNode<'a>,
        argument: &ExprNode<'a>,
        at: At,
    ) -> Option<Term> {
        let (word, transition, fields) = match (function.form, argument.form) {
            (Form::Apply([word, transition]), Form::Record(fields, false)) => {
                (word, transition, fields)
            }
            _ => (function, argument, &[][..]),
        };
        self.is_condition_word(word.name()?.text, "enabled").then_some(())?;
        let transition = transition.name()?;
        let find = self.slots.as_ref()?.transitions?;
        let found = find(transition.text).unwrap_or_else(|message| {
            self.error(transition.at, message);
            Vec::new()
        });
        let mut values = Vec::new();
        for (label, node) in fields {
            let (value, ty) = self.infer(node);
            for (_, variables) in &found {
                match variables.iter().find(|variable| *variable.name == *label.text) {
                    Some(variable) => self.expect(node.at, variable.colours.ty(), &ty),
                    None => self.error(
                        label.at,
                        format!("`{}` has no variable `{}`", transition.text, label.text),
                    ),
                }
            }
            values.push((*label, value));
        }
        let (variables, values): (_, Vec<_>) = self.sort_fields(values).into_iter().unzip();
        let transitions = found.iter().map(|&(number, _)| number).collect();
        let slot = self.slots.as_mut()?.enabling(Enabling::Bindings { transitions, variables });
        let Meaning::Value(member) = library::binding("mem")?.meaning else { return None };
        let is_enabled = Term::Apply(Box::new([Term::Constant(member), Term::Slot(slot)]), at);
        Some(Term::Apply(Box::new([is_enabled, Term::List(values)]), at))
    }
}
