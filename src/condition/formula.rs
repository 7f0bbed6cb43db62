//! The syntax tree of a condition, in terms of the net and of no engine.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::MlCondition;
use crate::ml::Value;
use crate::net::{Binding, GroundNet, Marking, Net, PlaceId, TransitionId};

/// `And` and `Or` go from left to right and stop early, as in ML: an `Ml` leaf may fail, and that
/// counts only where it is reached. `And` of nothing is true, and `Or` of nothing is false.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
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
            formula => {
                formula.truth().map_or(Self::Not(Box::new(formula)), |it| Self::constant(!it))
            }
        }
    }

    /// Its value, if it is a constant.
    pub fn truth(&self) -> Option<bool> {
        match self {
            Self::And(parts) if parts.is_empty() => Some(true),
            Self::Or(parts) if parts.is_empty() => Some(false),
            _ => None,
        }
    }

    /// The conjunction, without the parts that are constant.
    pub fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::joined(parts, true)
    }

    /// The disjunction, without the parts that are constant.
    pub fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::joined(parts, false)
    }

    fn joined(parts: impl IntoIterator<Item = Self>, is_and: bool) -> Self {
        let mut kept = Vec::new();
        for part in parts {
            match (part, is_and) {
                (Self::And(inner), true) | (Self::Or(inner), false) => kept.extend(inner),
                (part, _) if part.truth().is_some() => return part,
                (part, _) => kept.push(part),
            }
        }
        kept.dedup();
        let denied = kept.iter().filter_map(|part| match part {
            Self::Not(inner) => Some(&**inner),
            _ => None,
        });
        let denied: hashbrown::HashSet<_> = denied.collect();
        if kept.iter().any(|part| denied.contains(part)) {
            return Self::constant(!is_and);
        }
        drop(denied);
        match <[Self; 1]>::try_from(kept) {
            Ok([only]) => only,
            Err(kept) if is_and => Self::And(kept),
            Err(kept) => Self::Or(kept),
        }
    }

    /// `sum >= 0`, which is a constant if the signs of its terms tell.
    pub fn not_negative(mut sum: TokenSum) -> Self {
        sum.weights.retain(|_, weight| *weight != 0);
        let holds_when_empty = sum.constant >= 0;
        match sum.weights.values().all(|&weight| (weight > 0) == holds_when_empty) {
            true => Self::constant(holds_when_empty),
            false => Self::NotNegative(sum),
        }
    }

    /// Some binding of one of these transitions is enabled.
    pub fn enabled(transitions: Vec<TransitionId>) -> Self {
        Self::Enabled(BindingPattern { transitions, values: Vec::new() })
    }

    /// Whether `test` holds of all its comparisons, tests of enabling and pieces of ML.
    pub fn all_leaves(&self, test: &mut dyn FnMut(&Self) -> bool) -> bool {
        match self {
            Self::Not(formula) => formula.all_leaves(test),
            Self::And(parts) | Self::Or(parts) => parts.iter().all(|part| part.all_leaves(test)),
            leaf => test(leaf),
        }
    }
}

/// A number that each marking has.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Quantity {
    Sum(TokenSum),
    Ml(MlCondition),
}

impl Quantity {
    /// The condition that it is `least` or more. `None` if that takes more than 64 bits to say.
    pub fn at_least(&self, least: i128) -> Option<Formula> {
        Some(match self {
            Self::Sum(sum) => {
                let constant = (i128::from(sum.constant) - least).try_into().ok()?;
                Formula::NotNegative(TokenSum { constant, ..sum.clone() })
            }
            Self::Ml(ml) => Formula::Ml(ml.at_least(least.try_into().ok()?)),
        })
    }

    /// A formula from which an [`Evaluator`](super::Evaluator) reads this number.
    pub fn formula(&self) -> Formula {
        match self {
            Self::Sum(sum) => Formula::NotNegative(sum.clone()),
            Self::Ml(ml) => Formula::Ml(ml.clone()),
        }
    }
}

/// The number of a place's tokens: of one colour, or of all.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct TokenCount {
    pub place: PlaceId,
    pub colour: Option<Value>,
}

impl TokenCount {
    pub fn ground_places(&self, ground: &GroundNet) -> std::ops::Range<usize> {
        match &self.colour {
            Some(colour) => ground.find_place(self.place, colour).map_or(0..0, |at| at..at + 1),
            None => ground.colours_of(self.place),
        }
    }
}

/// `constant + Σ weight · count`. A count that cancels, as in `A - A`, stays with the weight 0: ML
/// still computes it, and may overflow there.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct TokenSum {
    pub weights: BTreeMap<TokenCount, i64>,
    pub constant: i64,
}

impl TokenSum {
    /// The tokens of these places, of all colours together, plus a constant.
    pub fn of_places(places: impl IntoIterator<Item = PlaceId>, constant: i64) -> Self {
        let mut weights = BTreeMap::new();
        for place in places {
            *weights.entry(TokenCount { place, colour: None }).or_default() += 1;
        }
        Self { weights, constant }
    }

    pub fn value(&self, marking: &Marking) -> i128 {
        let term = |(count, &weight): (&TokenCount, &i64)| {
            let bag = &marking.bags[count.place.index()];
            let tokens =
                count.colour.as_ref().map_or_else(|| bag.size(), |it| bag.count(it).into());
            (tokens as i128).saturating_mul(weight.into())
        };
        self.weights.iter().map(term).fold(self.constant.into(), i128::saturating_add)
    }

    /// The weight of each ground place that has one, by place.
    pub fn on_ground(&self, ground: &GroundNet) -> Vec<(u32, i128)> {
        let mut weights = BTreeMap::new();
        for (count, &weight) in &self.weights {
            for place in count.ground_places(ground) {
                *weights.entry(place as u32).or_default() += i128::from(weight);
            }
        }
        weights.into_iter().filter(|&(_, weight)| weight != 0).collect()
    }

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
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct BindingPattern {
    /// Several, where a name is a label that they share. Each has all the variables.
    pub transitions: Vec<TransitionId>,
    pub values: Vec<(Arc<str>, Value)>,
}

impl BindingPattern {
    /// The ground transitions that fit.
    pub fn on_ground<'a>(&'a self, ground: &'a GroundNet) -> impl Iterator<Item = u32> + 'a {
        let all = self.transitions.iter().flat_map(|&each| ground.bindings_of(each));
        all.filter(|&at| self.values.is_empty() || self.fits(&ground.net, &ground.binding(at)))
            .map(|at| at as u32)
    }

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
