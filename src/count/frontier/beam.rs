//! The frontier method with a limit on its states, for bounds.
//!
//! The states that are kept count real paths, which gives a lower bound. Each state that is dropped
//! adds to the upper bound its weight times a bound on the ways to finish it.

use super::Frontier;
use super::state::{PASSED, parts};
use super::undecided::UndecidedArcs;
use crate::budget::{Budget, Halt};
use crate::count::weight::{Interval, Weight, WideFloat};

/// Each fragment lowers the `log10` of a guess by this, since fragments may fail to join up.
const FRAGMENT_PENALTY: f64 = 0.4;

/// The bound for which states are chosen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::count) enum Aim {
    /// Keeps the states that are guessed to lead to most paths, and gives no upper bound.
    Lower,
    /// Keeps the states that would add most to the upper bound, and gives both bounds.
    Upper,
}

impl Frontier<Interval> {
    /// Bounds on the paths that end in each class, within `budget`.
    pub fn run_beam(
        mut self,
        classes: &[u32],
        aim: Aim,
        budget: &mut Budget<'_>,
    ) -> Result<Vec<Interval>, Halt> {
        let mut undecided = UndecidedArcs::new(&self.order.arcs, &self.inflow, self.k);
        // What was dropped, by the first word of its state.
        let mut dropped = vec![WideFloat::ZERO; self.classes.len() + 1];
        while self.done < self.steps.len() {
            // A run that stopped short would bound nothing, so states are dropped to fit the budget.
            let mut meter = Budget::unlimited(budget.limits);
            let states = self.layer.iter().count();
            self.advance(&mut meter)?;
            let work = u64::MAX - meter.left();
            budget.charge(work)?;
            undecided.remove(self.order.arcs[self.done - 1], &self.steps[self.done - 1]);
            let ranking = self.layer.bytes() as u64 * if aim == Aim::Lower { 1 } else { 5 };
            let per_state = (work + ranking) / states.max(1) as u64;
            let ahead = (self.steps.len() - self.done + 2) as u64;
            let keep = (budget.left() / ahead / per_state) as usize;
            if self.layer.len() > keep + keep / 4 && self.done < self.steps.len() {
                budget.charge(ranking + 20_000)?;
                self.prune(keep, aim, &mut undecided, &mut dropped);
            }
        }
        let mut ends = vec![Interval::default(); self.inflow.len()];
        for &class in classes {
            ends[class as usize].upper.add_scaled(&dropped[0], self.k.into());
        }
        for (&class, dropped) in self.classes.iter().zip(&dropped[1..]) {
            ends[class as usize].upper.add(dropped);
        }
        Ok(self.finish(ends))
    }

    /// Drops all but the best `keep` states.
    fn prune(
        &mut self,
        keep: usize,
        aim: Aim,
        undecided: &mut UndecidedArcs,
        dropped: &mut [WideFloat],
    ) {
        let guesses = undecided.guesses();
        let guess = |&item: &u16| match parts(item) {
            (slot, PASSED) => guesses[usize::from(slot)].passed,
            (first, last) => {
                guesses[usize::from(first)].start + guesses[usize::from(last)].end
                    - FRAGMENT_PENALTY
            }
        };
        // A state without an end has its last visit still to choose.
        let choices = (self.inflow.len() as f64 * f64::from(self.k)).log10();
        let unended = |key: &[u16]| if key[0] == 0 { choices } else { 0.0 };
        let rank = |(key, weight): (&[u16], &Interval)| match aim {
            Aim::Lower => weight.lower.log10() + key[1..].iter().map(guess).sum::<f64>(),
            Aim::Upper => weight.upper.log10() + undecided.ways_to_finish(key) + unended(key),
        };
        let ranks: Vec<(f64, u32)> = self.layer.iter().map(rank).zip(0..).collect();
        if ranks.len() <= keep {
            return;
        }
        let order = |a: &(f64, u32), b: &(f64, u32)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
        let best_dropped = *ranks.clone().select_nth_unstable_by(keep, order).1;
        for ((key, weight), rank) in self.layer.iter_mut().zip(ranks) {
            if order(&rank, &best_dropped).is_ge() {
                if aim == Aim::Upper {
                    dropped[usize::from(key[0])].add(&WideFloat::from_log10(rank.0 - unended(key)));
                }
                *weight = Interval::default();
            }
        }
    }
}
