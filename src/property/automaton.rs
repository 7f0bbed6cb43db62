//! The automaton that accepts the runs of an LTL formula, built as far as a search asks for it.
//!
//! A state is a set of obligations: literals that the rest of the run must meet. Expanding them,
//! as in Couvreur's tableau (1999), tells what must hold now and what from the next marking on. An
//! edge that puts off the goal of an `until` lacks that operator's *mark*. A run is accepted if it
//! has every mark again and again.

use std::sync::Arc;

use hashbrown::HashMap;

use super::{Literal, Operator, Subformulas};
use crate::limits::cancellation_point;

/// A bit for each `until` of the formula. The other bits are always set.
pub(crate) type Marks = u128;

/// What is known of the conditions in a marking, a bit for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Valuation {
    pub holding: u128,
    pub failing: u128,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    /// What the marking must have, beyond what was known when the edge was asked for.
    pub needs: Valuation,
    pub marks: Marks,
    pub target: u32,
}

/// One way to meet some obligations.
#[derive(Clone, Default)]
struct Term {
    needs: Valuation,
    /// Sorted.
    next: Vec<Literal>,
    postponed: Marks,
}

impl Term {
    /// Whether this way asks for no more than another.
    fn is_within(&self, other: &Self) -> bool {
        self.needs.holding & !other.needs.holding == 0
            && self.needs.failing & !other.needs.failing == 0
            && self.postponed & !other.postponed == 0
            && self.next.iter().all(|literal| other.next.binary_search(literal).is_ok())
    }

    fn and(&self, other: &Self) -> Option<Self> {
        let needs = Valuation {
            holding: self.needs.holding | other.needs.holding,
            failing: self.needs.failing | other.needs.failing,
        };
        let mut next = [&self.next[..], &other.next].concat();
        next.sort_unstable();
        next.dedup();
        let contradicts = next.windows(2).any(|pair| pair[0] == !pair[1]);
        (needs.holding & needs.failing == 0 && !contradicts).then_some(Self {
            needs,
            next,
            postponed: self.postponed | other.postponed,
        })
    }
}

/// The terms that no other makes needless.
fn least(terms: impl IntoIterator<Item = Term>) -> Vec<Term> {
    let mut kept: Vec<Term> = Vec::new();
    for term in terms {
        cancellation_point();
        if !kept.iter().any(|other| other.is_within(&term)) {
            kept.retain(|other| !term.is_within(other));
            kept.push(term);
        }
    }
    kept
}

fn product(left: &[Term], right: &[Term]) -> Vec<Term> {
    least(left.iter().flat_map(|a| right.iter().filter_map(|b| a.and(b))))
}

pub(crate) struct Automaton<'a> {
    pub formula: &'a Subformulas,
    /// The obligations of each state.
    states: Vec<Vec<Literal>>,
    numbers: HashMap<Vec<Literal>, u32>,
    /// For each state, the conditions that it reads in the current marking.
    reads: Vec<u128>,
    edges: HashMap<(u32, Valuation), Arc<[Edge]>>,
    /// The mark of each subformula that is an `until`.
    marks: Vec<Marks>,
}

impl<'a> Automaton<'a> {
    /// The state without obligations, from which every run is accepted.
    pub const FREE: u32 = 0;
    pub const START: u32 = 1;

    /// The automaton of the runs that violate the formula.
    pub fn of_negation(formula: &'a Subformulas) -> Self {
        let mut untils = 0;
        let mark = |operator: &Operator| match operator {
            Operator::Until(..) => {
                untils += 1;
                1 << (untils - 1)
            }
            _ => 0,
        };
        let marks = formula.operators.iter().map(mark).collect();
        let (states, numbers, reads, edges) = Default::default();
        let mut automaton = Self { formula, states, numbers, reads, edges, marks };
        automaton.state(Vec::new());
        automaton.state(vec![!formula.root]);
        automaton
    }

    pub fn state_count(&self) -> usize {
        self.states.len()
    }

    pub fn obligations(&self, state: u32) -> &[Literal] {
        &self.states[state as usize]
    }

    pub fn reads(&self, state: u32) -> u128 {
        self.reads[state as usize]
    }

    fn state(&mut self, obligations: Vec<Literal>) -> u32 {
        if let Some(&known) = self.numbers.get(&obligations) {
            return known;
        }
        self.reads.push(obligations.iter().fold(0, |all, &each| all | self.read_by(each)));
        self.states.push(obligations.clone());
        *self.numbers.entry(obligations).or_insert(self.states.len() as u32 - 1)
    }

    fn read_by(&self, literal: Literal) -> u128 {
        match self.formula.operator(literal) {
            Operator::State(condition) => 1 << condition,
            Operator::And(parts) => parts.iter().fold(0, |all, &part| all | self.read_by(part)),
            Operator::Next(_) => 0,
            Operator::Until(_, before, goal) => self.read_by(*before) | self.read_by(*goal),
        }
    }

    /// The edges of a state that fit what is `known`. Those that leave least to do come first.
    pub fn edges(&mut self, state: u32, known: Valuation) -> Arc<[Edge]> {
        if let Some(edges) = self.edges.get(&(state, known)) {
            return Arc::clone(edges);
        }
        let mut terms = self.expand_all(self.obligations(state).iter().copied(), known);
        terms.sort_by_key(|term| (term.postponed.count_ones(), term.next.len()));
        let edge = |Term { needs, mut next, postponed }| {
            // `G f` brings back `f` at each step, so `f` need not be kept beside it.
            let renewed = next.iter().filter_map(|&each| match self.formula.operator(each) {
                Operator::Until(_, _, goal) if !each.is_positive => Some(!*goal),
                _ => None,
            });
            let renewed: Vec<_> = renewed.collect();
            next.retain(|literal| !renewed.contains(literal));
            Edge { needs, marks: !postponed, target: self.state(next) }
        };
        let edges: Arc<[Edge]> = terms.into_iter().map(edge).collect();
        self.edges.insert((state, known), Arc::clone(&edges));
        edges
    }

    fn expand_all(&self, literals: impl Iterator<Item = Literal>, known: Valuation) -> Vec<Term> {
        literals.fold(vec![Term::default()], |all, each| product(&all, &self.expand(each, known)))
    }

    fn expand(&self, literal: Literal, known: Valuation) -> Vec<Term> {
        let later =
            |literal, postponed| [Term { next: vec![literal], postponed, ..Term::default() }];
        match (self.formula.operator(literal), literal.is_positive) {
            (Operator::State(condition), truth) => {
                let bit = 1 << condition;
                let (holding, failing) = if truth { (bit, 0) } else { (0, bit) };
                if holding & known.failing | failing & known.holding != 0 {
                    return Vec::new();
                }
                let needs = Valuation {
                    holding: holding & !known.holding,
                    failing: failing & !known.failing,
                };
                vec![Term { needs, ..Term::default() }]
            }
            (Operator::And(parts), true) => self.expand_all(parts.iter().copied(), known),
            (Operator::And(parts), false) => {
                least(parts.iter().flat_map(|&part| self.expand(!part, known)))
            }
            (Operator::Next(part), truth) => later(part.being(truth), 0).into(),
            (Operator::Until(_, before, goal), true) => {
                let again = later(literal, self.marks[literal.index()]);
                let waiting = product(&self.expand(*before, known), &again);
                least(self.expand(*goal, known).into_iter().chain(waiting))
            }
            (Operator::Until(_, before, goal), false) => {
                let ways = least(self.expand(!*before, known).into_iter().chain(later(literal, 0)));
                product(&self.expand(!*goal, known), &ways)
            }
        }
    }

    /// Whether a state accepts the run that stays for ever in a marking where just these conditions hold.
    pub fn accepts_repetition(&self, state: u32, holding: u128) -> bool {
        self.obligations(state).iter().all(|&literal| self.holds_for_ever(literal, holding))
    }

    fn holds_for_ever(&self, literal: Literal, holding: u128) -> bool {
        literal.is_positive
            == match self.formula.operator(literal) {
                Operator::State(condition) => holding >> condition & 1 == 1,
                Operator::And(parts) => parts.iter().all(|&it| self.holds_for_ever(it, holding)),
                Operator::Next(part) | Operator::Until(_, _, part) => {
                    self.holds_for_ever(*part, holding)
                }
            }
    }
}
