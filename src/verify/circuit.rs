//! Conditions that follow a marking as it changes, at a cost that depends only on the change.
//!
//! Each comparison or test of enabling is an *atom*: a number that is 0 or more just when it holds.

use std::sync::Arc;

use crate::condition::{BindingPattern, Formula, Quantity, TokenSum};
use crate::engine::{Cell, Engine};
use crate::error::Result;
use crate::ml::Value;
use crate::net::{Binding, PlaceId};

/// A formula with its negations pushed to the atoms.
pub(super) enum Gate {
    Atom(usize, bool),
    /// All of the parts if the flag is set, and else one of them.
    Join(bool, Vec<Gate>),
}

pub(super) enum Source {
    /// The weight of each ground place. It is empty where the net is not expanded.
    Sum(Vec<(u32, i128)>),
    /// With its ground transitions, where the net is expanded.
    Enabled(BindingPattern, Vec<u32>),
    AnyEnabled,
    /// Its value is worked out when it is needed, and added to that of the atom.
    Ml(Quantity),
}

pub(super) struct Atom {
    pub source: Source,
    pub value: i128,
    condition: usize,
}

/// What one cell adds to a sum.
#[derive(Clone)]
struct Term {
    atom: usize,
    weight: i128,
    colour: Option<Value>,
    count: i128,
}

pub(super) struct Circuit {
    engine: Arc<dyn Engine>,
    pub gates: Vec<Gate>,
    pub atoms: Vec<Atom>,
    by_cell: Vec<Vec<Term>>,
    /// The atoms that count each step while it is enabled.
    by_step: Vec<Vec<usize>>,
    /// The atoms that count every step.
    of_any_step: Vec<usize>,
    /// The conditions with ML, which any change may touch.
    with_ml: Vec<usize>,
    touched: Vec<usize>,
    is_touched: Vec<bool>,
    pub work: u64,
}

impl Circuit {
    /// It starts at a marking with no tokens, in which nothing is enabled.
    pub fn new(engine: &Arc<dyn Engine>, cells: usize, conditions: &[Formula]) -> Self {
        let (gates, atoms, by_step, of_any_step, with_ml) = Default::default();
        let mut this = Self {
            engine: Arc::clone(engine),
            gates,
            atoms,
            by_cell: vec![Vec::new(); cells],
            by_step,
            of_any_step,
            with_ml,
            touched: (0..conditions.len()).collect(),
            is_touched: vec![true; conditions.len()],
            work: 0,
        };
        for condition in conditions {
            let gate = this.gate(condition, true);
            this.gates.push(gate);
        }
        this.with_ml.dedup();
        this
    }

    fn gate(&mut self, formula: &Formula, truth: bool) -> Gate {
        let atom = self.atoms.len();
        let (source, value) = match formula {
            Formula::Not(formula) => return self.gate(formula, !truth),
            Formula::And(parts) | Formula::Or(parts) => {
                let needs_all = matches!(formula, Formula::And(_)) == truth;
                return Gate::Join(
                    needs_all,
                    parts.iter().map(|it| self.gate(it, truth)).collect(),
                );
            }
            Formula::NotNegative(sum) => return Gate::Atom(self.sum(sum, 1), truth),
            Formula::Zero(sum) => {
                return Gate::Join(
                    truth,
                    [1, -1].map(|sign| Gate::Atom(self.sum(sum, sign), truth)).into(),
                );
            }
            Formula::Enabled(pattern) => {
                let ground = self.engine.ground().into_iter();
                let steps: Vec<_> = ground.flat_map(|ground| pattern.on_ground(ground)).collect();
                steps.iter().for_each(|&step| self.count_step(step, atom));
                (Source::Enabled(pattern.clone(), steps), -1)
            }
            Formula::Dead => {
                self.of_any_step.push(atom);
                (Source::AnyEnabled, -1)
            }
            Formula::Ml(ml) => {
                self.with_ml.push(self.gates.len());
                (Source::Ml(Quantity::Ml(ml.clone())), -i128::from(ml.least))
            }
        };
        self.atoms.push(Atom { source, value, condition: self.gates.len() });
        Gate::Atom(atom, truth != (*formula == Formula::Dead))
    }

    fn sum(&mut self, sum: &TokenSum, sign: i128) -> usize {
        let atom = self.atoms.len();
        let mut term = |cell: usize, weight, colour| {
            self.by_cell[cell].push(Term { atom, weight, colour, count: 0 });
        };
        let mut terms = Vec::new();
        if let Some(ground) = self.engine.ground() {
            terms.extend(sum.on_ground(ground).into_iter().map(|(at, weight)| (at, sign * weight)));
            terms.iter().for_each(|&(place, weight)| term(place as usize, weight, None));
        } else {
            for (count, &weight) in &sum.weights {
                term(count.place.index(), sign * i128::from(weight), count.colour.clone());
            }
        }
        self.work += 50 * terms.len() as u64;
        let value = sign * i128::from(sum.constant);
        self.atoms.push(Atom { source: Source::Sum(terms), value, condition: self.gates.len() });
        atom
    }

    fn count_step(&mut self, step: u32, atom: usize) {
        if self.by_step.len() <= step as usize {
            self.by_step.resize(step as usize + 1, Vec::new());
        }
        self.by_step[step as usize].push(atom);
        self.work += 30;
    }

    /// Tells what a step stands for, in a net that is not expanded.
    pub fn name_step(&mut self, step: u32, binding: &Binding) {
        self.work += 5 * self.atoms.len() as u64;
        for atom in 0..self.atoms.len() {
            if matches!(&self.atoms[atom].source, Source::Enabled(it, _) if it.fits(self.engine.net(), binding))
            {
                self.count_step(step, atom);
            }
        }
    }

    #[inline]
    pub fn add(&mut self, atom: usize, change: i128) {
        let Atom { value, condition, .. } = &mut self.atoms[atom];
        let before = std::mem::replace(value, value.saturating_add(change));
        self.work += 3;
        if (before < 0) != (*value < 0)
            && !std::mem::replace(&mut self.is_touched[*condition], true)
        {
            self.touched.push(*condition);
        }
    }

    pub fn set_cell(&mut self, at: u32, cell: Cell) {
        for index in 0..self.by_cell[at as usize].len() {
            let term = &mut self.by_cell[at as usize][index];
            let count = match (self.engine.bag(PlaceId(at), cell), &term.colour) {
                (None, _) => cell.into(),
                (Some(bag), Some(colour)) => bag.count(colour).into(),
                (Some(bag), None) => bag.size() as i128,
            };
            let change =
                (count - std::mem::replace(&mut term.count, count)).saturating_mul(term.weight);
            let atom = term.atom;
            self.add(atom, change);
        }
    }

    #[inline]
    pub fn set_enabled(&mut self, step: u32, is_enabled: bool) {
        let change = if is_enabled { 1 } else { -1 };
        for index in 0..self.by_step.get(step as usize).map_or(0, Vec::len) {
            self.add(self.by_step[step as usize][index], change);
        }
        (0..self.of_any_step.len()).for_each(|index| self.add(self.of_any_step[index], change));
    }

    /// Replaces `out` with the conditions whose value may have changed since the last call.
    pub fn take_touched(&mut self, out: &mut Vec<usize>) {
        out.clear();
        std::mem::swap(out, &mut self.touched);
        out.extend(self.with_ml.iter().filter(|&&condition| !self.is_touched[condition]));
        out.iter().for_each(|&condition| self.is_touched[condition] = false);
    }

    /// The number of an atom in the current marking, which has these cells.
    pub fn value(&self, atom: usize, cells: &[Cell], work: &mut u64) -> Result<i128> {
        let Atom { source, value, .. } = &self.atoms[atom];
        *work += 3;
        let Source::Ml(quantity) = source else { return Ok(*value) };
        *work += 1000 + 60 * cells.len() as u64;
        Ok(quantity.value(&self.engine, cells)? + value)
    }

    pub fn holds(&self, gate: &Gate, cells: &[Cell], work: &mut u64) -> Result<bool> {
        match gate {
            Gate::Atom(atom, truth) => Ok((self.value(*atom, cells, work)? >= 0) == *truth),
            Gate::Join(needs_all, parts) => {
                for part in parts {
                    if self.holds(part, cells, work)? != *needs_all {
                        return Ok(!needs_all);
                    }
                }
                Ok(*needs_all)
            }
        }
    }

    /// About how many tokens must move for a gate to get the value `truth`. ML counts as met.
    pub fn distance(&self, gate: &Gate, truth: bool, work: &mut u64) -> u64 {
        *work += 4;
        match gate {
            Gate::Atom(atom, positive) => match &self.atoms[*atom] {
                Atom { source: Source::Ml(_), .. } => 0,
                Atom { value, .. } => {
                    let lack = if *positive == truth { -value } else { value + 1 };
                    lack.clamp(0, u32::MAX.into()) as u64
                }
            },
            Gate::Join(needs_all, parts) => {
                let each = parts.iter().map(|part| self.distance(part, truth, work));
                if *needs_all == truth { each.sum() } else { each.min().unwrap_or(u32::MAX.into()) }
            }
        }
    }
}
