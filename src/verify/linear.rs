//! Conditions as inequalities on the places of a P/T net, with no negation.

use crate::condition::{Formula, TokenSum};
use crate::net::{GroundNet, Tokens};
use crate::structure::{PlaceArcs, PtNet};

/// `Σ weight · place >= least`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Inequality {
    pub terms: Vec<(u32, i128)>,
    pub least: i128,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Linear {
    Atom(Inequality),
    /// With no parts it is true.
    All(Vec<Linear>),
    Any(Vec<Linear>),
}

/// Turns formulas into conditions that hold wherever they do, and perhaps elsewhere too.
pub(super) struct Translator<'a> {
    pub net: &'a PtNet,
    /// `None` if `net` is the skeleton.
    pub ground: Option<&'a GroundNet>,
    /// Whether every translation so far holds just where its formula does.
    pub is_exact: bool,
}

impl Inequality {
    pub fn negated(&self) -> Self {
        Self {
            terms: self.terms.iter().map(|&(place, weight)| (place, -weight)).collect(),
            least: 1 - self.least,
        }
    }

    /// By how much a marking falls short of it.
    pub fn lack(&self, marking: &[Tokens]) -> i128 {
        let terms = self
            .terms
            .iter()
            .map(|&(at, weight)| weight.saturating_mul(marking[at as usize].into()));
        terms.fold(self.least, i128::saturating_sub).max(0)
    }
}

impl Linear {
    fn constant(truth: bool) -> Self {
        Self::joined(truth, [])
    }

    fn joined(needs_all: bool, parts: impl IntoIterator<Item = Self>) -> Self {
        let mut kept = Vec::new();
        for part in parts {
            match (part, needs_all) {
                (Self::All(inner), true) | (Self::Any(inner), false) => kept.extend(inner),
                (Self::All(inner) | Self::Any(inner), _) if inner.is_empty() => {
                    return Self::constant(!needs_all);
                }
                (part, _) => kept.push(part),
            }
        }
        kept.dedup();
        match <[Self; 1]>::try_from(kept) {
            Ok([only]) => only,
            Err(kept) if needs_all => Self::All(kept),
            Err(kept) => Self::Any(kept),
        }
    }

    /// The inequality if `truth`, and else its negation.
    fn atom(inequality: Inequality, truth: bool) -> Self {
        let atom = if truth { inequality } else { inequality.negated() };
        let holds_when_empty = atom.least <= 0;
        match atom.terms.iter().all(|&(_, weight)| (weight > 0) == holds_when_empty) {
            true => Self::constant(holds_when_empty),
            false => Self::Atom(atom),
        }
    }

    /// About how many tokens must move for it to hold. It is 0 just where it holds.
    pub fn distance(&self, marking: &[Tokens]) -> u64 {
        match self {
            Self::Atom(atom) => atom.lack(marking).min(u32::MAX.into()) as u64,
            Self::All(parts) => parts.iter().map(|part| part.distance(marking)).sum(),
            Self::Any(parts) => {
                parts.iter().map(|it| it.distance(marking)).min().unwrap_or(u32::MAX.into())
            }
        }
    }

    pub fn for_each_atom<'a>(&'a self, visit: &mut impl FnMut(&'a Inequality)) {
        match self {
            Self::Atom(atom) => visit(atom),
            Self::All(parts) | Self::Any(parts) => {
                parts.iter().for_each(|it| it.for_each_atom(visit))
            }
        }
    }

    /// Its terms and atoms together: a measure of the work of evaluating it.
    pub fn size(&self) -> u64 {
        let mut size = 1;
        self.for_each_atom(&mut |atom| size += 1 + atom.terms.len() as u64);
        size
    }
}

impl Translator<'_> {
    fn unknown(&mut self) -> Linear {
        self.is_exact = false;
        Linear::constant(true)
    }

    /// `sum >= 0`, unless it tells colours apart that the net has not.
    pub fn inequality(&self, sum: &TokenSum) -> Option<Inequality> {
        let terms = match self.ground {
            Some(ground) => sum.on_ground(ground),
            None => {
                let terms = sum.weights.iter().filter(|(_, weight)| **weight != 0);
                let terms = terms.map(|(it, &weight)| {
                    it.colour.is_none().then_some((it.place.0, weight.into()))
                });
                terms.collect::<Option<_>>()?
            }
        };
        Some(Inequality { terms, least: -i128::from(sum.constant) })
    }

    /// The condition that `formula` has the value `truth`.
    pub fn translate(&mut self, formula: &Formula, truth: bool) -> Linear {
        let has_priorities = self.ground.is_some_and(|ground| ground.net.has_priorities());
        match formula {
            Formula::Not(formula) => self.translate(formula, !truth),
            Formula::And(parts) | Formula::Or(parts) => {
                let parts: Vec<_> = parts.iter().map(|part| self.translate(part, truth)).collect();
                Linear::joined(matches!(formula, Formula::And(_)) == truth, parts)
            }
            Formula::NotNegative(sum) | Formula::Zero(sum) => match self.inequality(sum) {
                None => self.unknown(),
                Some(atom) if matches!(formula, Formula::NotNegative(_)) => {
                    Linear::atom(atom, truth)
                }
                Some(atom) => {
                    let above = Inequality { least: atom.least + 1, ..atom.clone() };
                    Linear::joined(truth, [Linear::atom(atom, truth), Linear::atom(above, !truth)])
                }
            },
            // The arcs may allow a transition that colours or priorities keep from being enabled.
            Formula::Enabled(_) if !truth && (has_priorities || self.ground.is_none()) => {
                self.unknown()
            }
            Formula::Enabled(pattern) => {
                self.is_exact &= !has_priorities && self.ground.is_some();
                match self.ground {
                    Some(ground) => self.enabling(pattern.on_ground(ground), truth),
                    None => self.enabling(pattern.transitions.iter().map(|id| id.0), truth),
                }
            }
            Formula::Dead if self.ground.is_some() => {
                self.enabling(0..self.net.transitions.len() as u32, !truth)
            }
            Formula::Dead | Formula::Ml(_) => self.unknown(),
        }
    }

    /// The condition that the arcs allow one of these transitions if `truth`, and else none.
    fn enabling(&self, transitions: impl Iterator<Item = u32>, truth: bool) -> Linear {
        let mut guards: Vec<Vec<_>> = transitions
            .map(|transition| {
                let all =
                    self.net.transitions[transition as usize].iter().filter(|it| it.has_guard());
                all.map(|&PlaceArcs { place, takes, below, .. }| (place, takes, below)).collect()
            })
            .collect();
        guards.sort_unstable();
        guards.dedup();
        let has = |place, least: Tokens, truth| {
            Linear::atom(Inequality { terms: vec![(place, 1)], least: least.into() }, truth)
        };
        let allows = |guard: Vec<(u32, Tokens, Tokens)>| {
            let atoms = guard.into_iter().flat_map(|(place, takes, below)| {
                [has(place, takes, truth)]
                    .into_iter()
                    .chain((below < Tokens::MAX).then(|| has(place, below, !truth)))
            });
            Linear::joined(truth, atoms)
        };
        Linear::joined(!truth, guards.into_iter().map(allows))
    }
}
