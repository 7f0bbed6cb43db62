//! Formulas of CTL and LTL, which are simplified as they are built.

use crate::condition::Formula;

/// The paths of which a temporal operator speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Paths {
    /// CTL's `E`. Paths are maximal, so one may end in a dead marking.
    Some,
    /// CTL's `A`.
    All,
    /// The one run that an LTL formula is about. A dead marking repeats for ever in it.
    This,
}

/// Build it with the functions below. They join all that has no temporal operator into one `State`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Temporal {
    State(Formula),
    Not(Box<Temporal>),
    And(Vec<Temporal>),
    Or(Vec<Temporal>),
    /// Never of `Paths::All`, since `AX f` is `not (EX (not f))`.
    Next(Paths, Box<Temporal>),
    /// The first holds until the second does, which must come.
    Until(Paths, Box<[Temporal; 2]>),
}

impl Temporal {
    pub fn constant(truth: bool) -> Self {
        Self::State(Formula::constant(truth))
    }

    /// Its value, if it is a constant.
    pub fn truth(&self) -> Option<bool> {
        match self {
            Self::State(formula) => formula.truth(),
            _ => None,
        }
    }

    pub fn negated(self) -> Self {
        match self {
            Self::State(formula) => Self::State(formula.negated()),
            Self::Not(formula) => *formula,
            Self::And(parts) => Self::any(parts.into_iter().map(Self::negated).collect()),
            Self::Or(parts) => Self::all(parts.into_iter().map(Self::negated).collect()),
            Self::Next(Paths::This, formula) => Self::next(Paths::This, formula.negated()),
            formula => Self::Not(Box::new(formula)),
        }
    }

    pub fn all(parts: Vec<Self>) -> Self {
        Self::joined(parts, true)
    }

    pub fn any(parts: Vec<Self>) -> Self {
        Self::joined(parts, false)
    }

    fn joined(parts: Vec<Self>, is_and: bool) -> Self {
        let (mut states, mut others) = (Vec::new(), Vec::new());
        let flat = parts.into_iter().flat_map(|part| match (part, is_and) {
            (Self::And(inner), true) | (Self::Or(inner), false) => inner,
            (part, _) => vec![part],
        });
        for part in flat {
            match part {
                Self::State(formula) => states.push(formula),
                other => others.push(other),
            }
        }
        let state = if is_and { Formula::all(states) } else { Formula::any(states) };
        match state.truth() {
            Some(truth) if truth != is_and || others.is_empty() => return Self::State(state),
            Some(_) => {}
            None => others.insert(0, Self::State(state)),
        }
        others.dedup();
        match <[Self; 1]>::try_from(others) {
            Ok([only]) => only,
            Err(parts) if is_and => Self::And(parts),
            Err(parts) => Self::Or(parts),
        }
    }

    pub fn next(paths: Paths, formula: Self) -> Self {
        match (paths, formula.truth()) {
            (Paths::All, _) => Self::next(Paths::Some, formula.negated()).negated(),
            (Paths::Some, Some(true)) => Self::State(Formula::Dead.negated()),
            (_, Some(_)) => formula,
            (_, None) => Self::Next(paths, Box::new(formula)),
        }
    }

    pub fn until(paths: Paths, before: Self, goal: Self) -> Self {
        // Waiting adds nothing to a goal such as `EF f`, which holds wherever it may come to hold.
        let is_eventual = matches!(&goal, Self::Until(inner, parts)
            if parts[0].truth() == Some(true) && (*inner == paths || *inner == Paths::Some));
        if goal.truth().is_some() || before.truth() == Some(false) || before == goal || is_eventual
        {
            return goal;
        }
        if before.truth() == Some(true) {
            match goal {
                Self::Until(inner, parts) if inner == paths || paths == Paths::Some => {
                    let [_, goal] = *parts;
                    return Self::finally(paths, goal);
                }
                Self::Or(parts) if paths == Paths::Some => {
                    return Self::any(
                        parts.into_iter().map(|it| Self::finally(paths, it)).collect(),
                    );
                }
                _ => {}
            }
        } else if matches!((&before, &goal), (Self::State(a), Self::State(b)) if a.clone().negated() == *b)
        {
            return Self::finally(paths, goal);
        }
        Self::Until(paths, Box::new([before, goal]))
    }

    pub fn finally(paths: Paths, formula: Self) -> Self {
        Self::until(paths, Self::constant(true), formula)
    }

    pub fn globally(paths: Paths, formula: Self) -> Self {
        let dual = match paths {
            Paths::Some => Paths::All,
            Paths::All => Paths::Some,
            Paths::This => Paths::This,
        };
        Self::finally(dual, formula.negated()).negated()
    }

    /// The condition `c`, if this is `EF c` or `F c`.
    pub fn sought(&self) -> Option<&Formula> {
        match self {
            Self::Until(Paths::Some | Paths::This, parts) => match &**parts {
                [before, Self::State(goal)] if before.truth() == Some(true) => Some(goal),
                _ => None,
            },
            _ => None,
        }
    }

    /// LTL formulas that all hold of every run just when this one does.
    pub fn conjuncts(&self) -> Vec<Self> {
        match self {
            Self::And(parts) => parts.iter().flat_map(Self::conjuncts).collect(),
            Self::Not(formula) => match &**formula {
                Self::Until(paths, parts) if parts[0].truth() == Some(true) => {
                    let always = parts[1].clone().negated().conjuncts().into_iter();
                    always.map(|part| Self::globally(*paths, part)).collect()
                }
                _ => vec![self.clone()],
            },
            _ => vec![self.clone()],
        }
    }

    /// A condition that holds in each marking where this formula can have the value `truth`.
    pub fn necessary(&self, truth: bool) -> Formula {
        match self {
            Self::State(formula) if truth => formula.clone(),
            Self::State(formula) => formula.clone().negated(),
            Self::Not(formula) => formula.necessary(!truth),
            Self::And(parts) | Self::Or(parts) => {
                let parts = parts.iter().map(|part| part.necessary(truth));
                let needs_all = matches!(self, Self::And(_)) == truth;
                if needs_all { Formula::all(parts) } else { Formula::any(parts) }
            }
            Self::Next(..) => Formula::constant(true),
            Self::Until(_, parts) if truth => {
                Formula::any(parts.iter().map(|it| it.necessary(true)))
            }
            Self::Until(_, parts) => parts[1].necessary(false),
        }
    }

    /// This formula with a constant for each part that can have only one value, given the conditions
    /// that hold in no reachable marking.
    pub fn simplified(&self, is_unreachable: &mut dyn FnMut(Formula) -> bool) -> Self {
        let mut simpler = |part: &Self| part.simplified(is_unreachable);
        let formula = match self {
            Self::State(_) => self.clone(),
            Self::Not(formula) => return simpler(formula).negated(),
            Self::And(parts) => Self::all(parts.iter().map(simpler).collect()),
            Self::Or(parts) => Self::any(parts.iter().map(simpler).collect()),
            Self::Next(paths, formula) => Self::next(*paths, simpler(formula)),
            Self::Until(paths, parts) => {
                Self::until(*paths, simpler(&parts[0]), simpler(&parts[1]))
            }
        };
        for truth in [true, false] {
            let needed = formula.necessary(truth);
            if needed.truth().map_or_else(|| is_unreachable(needed.clone()), |holds| !holds) {
                return Self::constant(!truth);
            }
        }
        formula
    }
}
