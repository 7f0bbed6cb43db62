//! The syntax tree of a condition, in terms of the net and of no engine.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::MlCondition;
use crate::ml::Value;
use crate::net::{Binding, Net, PlaceId, TransitionId};

/// `And` and `Or` go from left to right and stop early, as in ML: an `Ml` leaf may fail, and that
/// counts only where it is reached. `And` of nothing is true, and `Or` of nothing is false.
#[derive(Clone, Debug)]
pub(crate) enum Formula {
    Not(Box<Formula>),
    And(Vec<Formula>),
    Or(Vec<Formula>),
    /// The sum is at least 0. Every inequality takes this form: `a < b` is `not (a - b >= 0)`.
    NotNegative(TokenSum),
    /// The sum is 0.
    Zero(TokenSum),
    /// Some binding that fits is enabled, with priorities and time taken into account.
    Enabled(BindingPattern),
    /// No binding is enabled.
    Dead,
    Ml(MlCondition),
}

impl Formula {
    pub fn constant(truth: bool) -> Self {
        if truth { Self::And(Vec::new()) } else { Self::Or(Vec::new()) }
    }

    pub fn negated(self) -> Self {
        match self {
            Self::Not(formula) => *formula,
            formula => Self::Not(Box::new(formula)),
        }
    }
}

/// The number of a place's tokens: of one colour, or of all.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TokenCount {
    pub place: PlaceId,
    pub colour: Option<Value>,
}

/// `constant + Σ weight · count`. A count that cancels, as in `A - A`, stays with the weight 0: ML
/// still computes it, and may overflow there.
#[derive(Clone, Debug, Default)]
pub(crate) struct TokenSum {
    pub weights: BTreeMap<TokenCount, i64>,
    pub constant: i64,
}

impl TokenSum {
    /// `self + factor · other`, or `None` if a weight or the constant overflows.
    pub fn plus(mut self, factor: i64, other: &Self) -> Option<Self> {
        for (count, weight) in &other.weights {
            let own = self.weights.entry(count.clone()).or_default();
            *own = own.checked_add(weight.checked_mul(factor)?)?;
        }
        self.constant = self.constant.checked_add(other.constant.checked_mul(factor)?)?;
        Some(self)
    }
}

/// The bindings of some transitions that give some variables certain values.
#[derive(Clone, Debug)]
pub(crate) struct BindingPattern {
    /// Several, where a name is a label that they share. Each has all the variables.
    pub transitions: Vec<TransitionId>,
    pub values: Vec<(Arc<str>, Value)>,
}

impl BindingPattern {
    pub fn fits(&self, net: &Net, binding: &Binding) -> bool {
        self.transitions.contains(&binding.transition)
            && self.values.iter().all(|(name, value)| value_of(net, binding, name) == Some(value))
    }
}

/// The value that a binding gives the variable with this name.
pub(super) fn value_of<'a>(net: &Net, binding: &'a Binding, name: &str) -> Option<&'a Value> {
    let variables = &net.transition(binding.transition).variables;
    binding.values.get(variables.iter().position(|variable| *variable.name == *name)?)
}
