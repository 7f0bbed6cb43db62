//! The frontier method with a limit on its states, for bounds.
//!
//! The states that are kept count real paths, which gives a lower bound. Each state that is dropped
//! adds to the upper bound its weight times a bound on the ways to finish it, by Bregman's theorem
//! on the arcs that are left. The states for which that product is least are the ones dropped.

use super::Frontier;
use super::state::{PASSED, SLOTS, TIP, parts};
use crate::count::bounds::Rows;
use crate::count::budget::{Budget, Halt};
use crate::count::weight::{Interval, Weight, Wide};

/// The arcs that are left at a node.
#[derive(Clone, Copy, Default)]
struct Left {
    arcs_in: u64,
    arcs_out: u64,
    looped: bool,
}

impl Left {
    /// The logarithm of the node's factor, given the fragments that end at it and all its visits.
    fn factor(self, k: u32, ends: u32, visits: u32) -> f64 {
        let free = if self.arcs_in > 0 { k - visits } else { 0 };
        Rows { k, degree: self.arcs_out, looped: self.looped }.partial(ends, free)
    }
}

impl Frontier<Interval> {
    /// Bounds on the paths that end in each class, within `budget`.
    pub fn run_beam(
        mut self,
        classes: &[u32],
        budget: &mut Budget<'_>,
    ) -> Result<Vec<Interval>, Halt> {
        let (k, source) = (self.k, self.inflow.len());
        let mut left = vec![Left::default(); source + 1];
        for &(tail, head) in &self.order.arcs {
            left[tail as usize].arcs_out += 1;
            left[head as usize].arcs_in += 1;
            left[head as usize].looped |= tail == head;
        }
        let entering: Interval = self.inflow.iter().fold(Interval::default(), |mut sum, each| {
            sum.add_scaled(each, k.into());
            sum
        });
        let mut untouched: f64 = left[..source].iter().map(|node| node.factor(k, 0, 0)).sum();
        let mut nodes = [source; SLOTS];
        // What was dropped, by the first word of its state.
        let mut dropped = vec![Wide::ZERO; self.classes.len() + 1];
        while self.done < self.steps.len() {
            let (before, states) = (budget.left(), self.layer.iter().count());
            self.advance(budget)?;
            let (step, (tail, head)) = (&self.steps[self.done - 1], self.order.arcs[self.done - 1]);
            let (tail, head) = (tail as usize, head as usize);
            (nodes[usize::from(step.tail.slot)], nodes[usize::from(step.head.slot)]) = (tail, head);
            for (node, out) in [(tail, 1), (head, 0)] {
                untouched -= left[node].factor(k, 0, 0);
                left[node].arcs_out -= out;
                left[node].arcs_in -= 1 - out;
                untouched += left[node].factor(k, 0, 0);
            }
            let ranking = 100 * self.layer.len() as u64;
            let per_state = (before - budget.left() + ranking) / states.max(1) as u64;
            let ahead = (self.steps.len() - self.done + 2) as u64;
            let keep = (budget.left() / ahead / per_state) as usize;
            if self.layer.len() <= keep || self.done == self.steps.len() {
                continue;
            }
            budget.spend(ranking)?;
            let gain = |slot: usize, ends: u32, visits: u32| match nodes[slot] {
                node if node == source => entering.upper.log10(),
                node => left[node].factor(k, ends, visits) - left[node].factor(k, 0, 0),
            };
            let promises = self.promises(gain);
            let unended = (source as f64 * f64::from(k)).log10();
            let rank = |key: &[u16], promise: f64| promise + if key[0] == 0 { unended } else { 0.0 };
            let ranks = self.layer.iter().zip(&promises).map(|((key, _), &each)| rank(key, each));
            let mut ranks: Vec<f64> = ranks.collect();
            if ranks.len() <= keep {
                continue;
            }
            let least = *ranks.select_nth_unstable_by(keep, |a, b| b.total_cmp(a)).1;
            for ((key, weight), promise) in self.layer.iter_mut().zip(promises) {
                if rank(key, promise) <= least {
                    dropped[usize::from(key[0])].add(&Wide::from_log10(promise + untouched));
                    *weight = Interval::default();
                }
            }
        }
        let mut ends = vec![Interval::default(); source];
        classes.iter().for_each(|&class| ends[class as usize].upper.add_scaled(&dropped[0], k.into()));
        for (&class, dropped) in self.classes.iter().zip(&dropped[1..]) {
            ends[class as usize].upper.add(dropped);
        }
        Ok(self.finish(ends))
    }

    /// For each state, the logarithm of its weight plus the `gain` of each slot that it visits.
    fn promises(&self, gain: impl Fn(usize, u32, u32) -> f64) -> Vec<f64> {
        let side = self.k as usize + 1;
        let mut gains = vec![None; SLOTS * side * side];
        let mut counts = [(0, 0); SLOTS];
        let promise = |(key, weight): (&[u16], &Interval)| {
            let slots = || {
                let ends = key[1..].iter().map(|&item| parts(item));
                let ends = ends.flat_map(|(first, last)| [(first, 0), (last, 1)]);
                ends.filter(|&(slot, _)| slot != TIP && slot != PASSED)
            };
            for (slot, end) in slots() {
                let (ends, visits) = &mut counts[usize::from(slot)];
                (*ends, *visits) = (*ends + end, *visits + 1);
            }
            let mut promise = weight.upper.log10();
            for slot in slots().map(|(slot, _)| usize::from(slot)) {
                if let (ends, visits @ 1..) = std::mem::take(&mut counts[slot]) {
                    let known = &mut gains[(slot * side + ends as usize) * side + visits as usize];
                    promise += *known.get_or_insert_with(|| gain(slot, ends, visits));
                }
            }
            promise
        };
        self.layer.iter().map(promise).collect()
    }
}
