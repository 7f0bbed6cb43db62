//! A temporal formula as a list, in which each different part stands once and has a number.

use hashbrown::HashMap;

use super::{Paths, Temporal};
use crate::condition::Formula;

/// A subformula by its number, or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Literal {
    pub number: u32,
    pub is_positive: bool,
}

impl std::ops::Not for Literal {
    type Output = Self;

    fn not(self) -> Self {
        Self { is_positive: !self.is_positive, ..self }
    }
}

impl Literal {
    pub fn index(self) -> usize {
        self.number as usize
    }

    /// This literal if `truth`, and else its negation.
    pub fn being(self, truth: bool) -> Self {
        if truth { self } else { !self }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operator {
    /// The condition with this index.
    State(usize),
    /// With no parts it is true. A disjunction is the negation of one of these.
    And(Vec<Literal>),
    Next(Literal),
    Until(Paths, Literal, Literal),
}

pub(crate) struct Subformulas {
    /// Each comes after its parts.
    pub operators: Vec<Operator>,
    pub conditions: Vec<Formula>,
    pub root: Literal,
}

#[derive(Default)]
struct Builder<'a> {
    operators: Vec<Operator>,
    numbers: HashMap<Operator, u32>,
    conditions: Vec<Formula>,
    indexes: HashMap<&'a Formula, usize>,
}

impl<'a> Builder<'a> {
    fn add(&mut self, operator: Operator) -> Literal {
        let number = *self.numbers.entry(operator).or_insert_with_key(|operator| {
            self.operators.push(operator.clone());
            self.operators.len() as u32 - 1
        });
        Literal { number, is_positive: true }
    }

    fn state(&mut self, formula: &'a Formula) -> Literal {
        if let Formula::Not(inner) = formula {
            return !self.state(inner);
        } else if let Some(truth) = formula.truth() {
            return self.add(Operator::And(Vec::new())).being(truth);
        }
        let index = *self.indexes.entry(formula).or_insert_with(|| {
            self.conditions.push(formula.clone());
            self.conditions.len() - 1
        });
        self.add(Operator::State(index))
    }

    fn literal(&mut self, formula: &'a Temporal) -> Literal {
        let operator = match formula {
            Temporal::State(formula) => return self.state(formula),
            Temporal::Not(formula) => return !self.literal(formula),
            Temporal::And(parts) => {
                Operator::And(parts.iter().map(|it| self.literal(it)).collect())
            }
            Temporal::Or(parts) => {
                let negations = parts.iter().map(|part| !self.literal(part)).collect();
                return !self.add(Operator::And(negations));
            }
            Temporal::Next(_, formula) => Operator::Next(self.literal(formula)),
            Temporal::Until(paths, parts) => {
                Operator::Until(*paths, self.literal(&parts[0]), self.literal(&parts[1]))
            }
        };
        self.add(operator)
    }
}

impl Subformulas {
    pub fn of(formula: &Temporal) -> Self {
        let mut builder = Builder::default();
        let root = builder.literal(formula);
        Self { operators: builder.operators, conditions: builder.conditions, root }
    }

    pub fn operator(&self, literal: Literal) -> &Operator {
        &self.operators[literal.index()]
    }

    /// Appends the conditions that would help to make a literal hold, each with the value that it
    /// should have.
    pub fn wishes(&self, literal: Literal, wishes: &mut Vec<(usize, bool)>) {
        let mut add = |part: Literal| self.wishes(part.being(literal.is_positive), wishes);
        match self.operator(literal) {
            Operator::State(condition) => wishes.push((*condition, literal.is_positive)),
            Operator::And(parts) => parts.iter().copied().for_each(add),
            Operator::Next(part) => add(*part),
            Operator::Until(_, _, goal) if literal.is_positive => add(*goal),
            Operator::Until(_, before, goal) => [*goal, *before].into_iter().for_each(add),
        }
    }
}
