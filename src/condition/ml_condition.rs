//! A condition, a part of one or a number, that is evaluated by running its ML.

use super::formula::value_of;
use crate::diagnostic::{Diagnostic, Span};
use crate::ml::{Context, Enabling, Expr, SlotMeaning, Subterm, Type, Value};
use crate::net::{ArcKind, Binding, Net, PlaceId};
use std::hash::{Hash, Hasher};

#[derive(Clone, Debug)]
pub(crate) struct MlCondition {
    /// Of the type `int`, or of `bool`, which counts as 0 or 1. That of a view has any type.
    expr: Expr,
    /// The condition is that the value is this or more.
    pub least: i64,
    /// The slots that hold a place's multiset.
    place_slots: Vec<(usize, PlaceId)>,
    /// The slots that tell what is enabled.
    enabling_slots: Vec<(usize, Enabling)>,
}

impl MlCondition {
    /// Fails if the term uses a `var`.
    pub fn new(term: Subterm<'_>, ty: Type) -> Result<Self, Diagnostic> {
        let expr = term.compile(ty);
        let mut place_slots = Vec::new();
        let mut enabling_slots = Vec::new();
        for &slot in expr.variables() {
            match term.slot_meaning(slot) {
                SlotMeaning::Place(place) => place_slots.push((slot, PlaceId(place as u32))),
                SlotMeaning::Enabling(enabling) => enabling_slots.push((slot, enabling)),
                SlotMeaning::Variable(name) => {
                    let message =
                        format!("`{name}` is a variable, which has no value in a marking");
                    return Err(Diagnostic::error(message).at(expr.span().clone()));
                }
            }
        }
        Ok(Self { expr, least: 1, place_slots, enabling_slots })
    }

    pub(super) fn at_least(&self, least: i64) -> Self {
        Self { least, ..self.clone() }
    }

    /// Whether the condition holds where the expression has this [`value`](Self::value).
    pub fn accepts(&self, value: i64) -> bool {
        value >= self.least
    }

    /// The text of the whole condition.
    pub fn span(&self) -> &Span {
        self.expr.span()
    }

    /// Whether it uses `dead` or `enabled`.
    pub fn reads_enabling(&self) -> bool {
        !self.enabling_slots.is_empty()
    }

    /// The places on which its truth depends, in order: two markings that agree on them give the
    /// same answer. `None` if it may depend on the whole marking, the clock included.
    pub fn places_read(&self, net: &Net) -> Option<Vec<PlaceId>> {
        let mut places: Vec<_> = self.place_slots.iter().map(|&(_, place)| place).collect();
        for (_, enabling) in &self.enabling_slots {
            let Enabling::Bindings { transitions, .. } = enabling else { return None };
            // Any transition may disable this one, by being more urgent or ready sooner.
            if net.has_priorities() || net.keeps_time() {
                return None;
            }
            let arcs = transitions.iter().flat_map(|&number| &net.transitions[number].arcs);
            let can_disable = arcs.filter(|arc| {
                arc.kind != ArcKind::Output || net.place(arc.place).capacity.is_some()
            });
            places.extend(can_disable.map(|arc| arc.place));
        }
        places.sort_unstable();
        places.dedup();
        Some(places)
    }

    /// Evaluates it in the marking where `tokens` gives each place's multiset. `enabled` has all the
    /// bindings that are enabled there, and is needed only if it [reads them](Self::reads_enabling).
    pub fn value(
        &self,
        net: &Net,
        tokens: impl FnMut(PlaceId) -> Value,
        enabled: &[Binding],
        context: &mut Context,
    ) -> Result<i64, Diagnostic> {
        self.evaluate(net, tokens, enabled, context).map(as_number)
    }

    pub(super) fn evaluate(
        &self,
        net: &Net,
        mut tokens: impl FnMut(PlaceId) -> Value,
        enabled: &[Binding],
        context: &mut Context,
    ) -> Result<Value, Diagnostic> {
        let mut slots = vec![Value::Unit; self.expr.variables().last().map_or(0, |last| last + 1)];
        for &(slot, place) in &self.place_slots {
            slots[slot] = tokens(place);
        }
        for (slot, enabling) in &self.enabling_slots {
            slots[*slot] = enabling_value(net, enabling, enabled);
        }
        self.expr.eval(&slots, context)
    }
}

pub(super) fn as_number(value: Value) -> i64 {
    match value {
        Value::Int(number) => number,
        truth => (truth == Value::Bool(true)).into(),
    }
}

/// Two are equal only if one is a copy of the other.
impl PartialEq for MlCondition {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.span(), other.span()) && self.least == other.least
    }
}

impl Eq for MlCondition {}

impl Hash for MlCondition {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.span(), state);
    }
}

fn enabling_value(net: &Net, enabling: &Enabling, enabled: &[Binding]) -> Value {
    let Enabling::Bindings { transitions, variables } = enabling else {
        return Value::Bool(enabled.is_empty());
    };
    let item = |binding| {
        Value::list(variables.iter().filter_map(|name| value_of(net, binding, name).cloned()))
    };
    let own = enabled.iter().filter(|binding| transitions.contains(&binding.transition.index()));
    Value::list(own.map(item))
}
