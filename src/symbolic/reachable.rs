//! The reachable markings as a diagram, and the figures that need no arcs between them.

use std::sync::Arc;

use num_bigint::BigUint;
use rand_pcg::Pcg64Mcg;

use super::breadth_first::Found;
use super::counting::Counter;
use super::diagram::Diagram;
use super::forest::NodeId;
use super::space::Space;
use super::ways::WayFinder;
use crate::budget::Halt;
use crate::net::{Extremes, Tokens};
use crate::structure::{GuardWeights, PlaceArcs, PtNet, Reduction};

/// Its work comes out of the budget of `space`, which has no end unless a caller lends it one.
pub(crate) struct Reachable<'a> {
    pub(super) real: Arc<PtNet>,
    pub(super) reduction: Arc<Reduction>,
    pub(super) space: Space<'a>,
    pub(super) found: Found,
    /// The work that the race took.
    pub(super) work: u64,
    counter: Option<Counter>,
    pub(super) ways: Option<WayFinder>,
}

impl<'a> Reachable<'a> {
    pub(super) fn new(
        real: Arc<PtNet>,
        reduction: Arc<Reduction>,
        space: Space<'a>,
        found: Found,
        work: u64,
    ) -> Self {
        Self { real, reduction, space, found, work, counter: None, ways: None }
    }

    pub fn net(&self) -> &Arc<PtNet> {
        &self.real
    }

    /// False if a bound on the depth has left markings without their successors.
    pub fn is_whole(&self) -> bool {
        self.found.expanded == Some(self.found.all)
    }

    /// Counts within a set that is not empty.
    pub(super) fn counter_of(&mut self, set: NodeId) -> Result<Counter, Halt> {
        let diagram = Diagram::new(&mut self.space, set)?;
        Counter::new(diagram, &self.reduction.equations, &mut self.space.forest.budget)
    }

    /// Lends the counter of all the markings.
    pub(super) fn counting<T>(
        &mut self,
        job: impl FnOnce(&mut Self, &mut Counter) -> Result<T, Halt>,
    ) -> Result<T, Halt> {
        let mut counter = match self.counter.take() {
            Some(counter) => counter,
            None => self.counter_of(self.found.all)?,
        };
        let outcome = job(self, &mut counter);
        self.counter = Some(counter);
        outcome
    }

    pub fn markings(&mut self) -> Result<BigUint, Halt> {
        self.counting(|_, counter| Ok(counter.markings().clone()))
    }

    /// The arcs of each transition: the markings that enable it, less any at the depth's end.
    pub fn arcs(&mut self) -> Result<Vec<BigUint>, Halt> {
        let transitions = 0..self.real.transitions.len() as u32;
        let count = |this: &mut Self, counter: &mut Counter| {
            transitions.clone().map(|transition| this.enabling(counter, transition)).collect()
        };
        match self.found.expanded {
            _ if self.is_whole() => self.counting(count),
            Some(expanded) => {
                self.counter_of(expanded).and_then(|mut counter| count(self, &mut counter))
            }
            None => Ok(vec![BigUint::ZERO; transitions.len()]),
        }
    }

    /// How many of a counter's markings enable a transition.
    pub(super) fn enabling(
        &mut self,
        counter: &mut Counter,
        transition: u32,
    ) -> Result<BigUint, Halt> {
        if self.reduction.is_dead[transition as usize] {
            return Ok(BigUint::ZERO);
        }
        let guard = self.guard(counter, Some(transition))?;
        let tail = counter.add_tail(&guard);
        counter.count(tail, &mut self.space.forest.budget)
    }

    /// How many markings meet the guards of some arcs.
    pub(super) fn meeting(&mut self, arcs: &[PlaceArcs]) -> Result<BigUint, Halt> {
        self.counting(|this, counter| {
            let budget = &mut this.space.forest.budget;
            let guard = counter.weights.of_guard(&this.reduction.equations, arcs, budget)?;
            let tail = counter.add_tail(&guard);
            counter.count(tail, budget)
        })
    }

    fn guard(
        &mut self,
        counter: &mut Counter,
        transition: Option<u32>,
    ) -> Result<GuardWeights, Halt> {
        let arcs = transition.map_or(&[][..], |each| &self.real.transitions[each as usize]);
        counter.weights.of_guard(&self.reduction.equations, arcs, &mut self.space.forest.budget)
    }

    /// The most that `sign` times the tokens of these places can be.
    fn maximum(&mut self, places: impl Iterator<Item = u32>, sign: i128) -> Result<i128, Halt> {
        let form = self.reduction.equations.maximum(places.map(|place| (place, sign)));
        self.counting(|this, counter| {
            counter.diagram().maximum(&form, &mut this.space.forest.budget)
        })
    }

    /// The most tokens that these places hold together.
    pub fn most_tokens(&mut self, places: impl Iterator<Item = u32>) -> Result<u128, Halt> {
        Ok(self.maximum(places, 1)?.unsigned_abs())
    }

    pub fn extremes(
        &mut self,
        places: impl Iterator<Item = u32> + Clone,
    ) -> Result<Extremes, Halt> {
        let least = self.maximum(places.clone(), -1)?.unsigned_abs();
        Ok(Extremes { least, most: self.most_tokens(places)? })
    }

    /// Draws uniformly from the markings, or from those that enable a transition that can occur.
    pub fn draw(
        &mut self,
        enabling: Option<u32>,
        random: &mut Pcg64Mcg,
    ) -> Result<Vec<Tokens>, Halt> {
        self.choose(enabling, true, random)
    }

    /// A firing sequence that ends with a transition that can occur. It tends to be short.
    pub fn way_through(
        &mut self,
        transition: u32,
        random: &mut Pcg64Mcg,
    ) -> Result<Vec<u32>, Halt> {
        let marking = self.choose(Some(transition), false, random)?;
        let steps = self.way_to(&marking)?;
        self.real.leading_to(&self.real.initial, &steps, transition, &mut self.space.forest.budget)
    }

    fn choose(
        &mut self,
        enabling: Option<u32>,
        is_uniform: bool,
        random: &mut Pcg64Mcg,
    ) -> Result<Vec<Tokens>, Halt> {
        self.counting(|this, counter| {
            let guard = this.guard(counter, enabling)?;
            let (tail, budget) = (counter.add_tail(&guard), &mut this.space.forest.budget);
            let locals = counter.draw(tail, is_uniform.then_some(&mut *random), budget)?;
            let reduced = this.space.levels.marking(&locals);
            counter.weights.draw(&this.reduction.equations, &guard, &reduced, random, budget)
        })
    }

    /// A firing sequence to a reachable marking. It need not be a shortest one.
    pub fn way_to(&mut self, marking: &[Tokens]) -> Result<Vec<u32>, Halt> {
        let Self { real, reduction, space, ways, .. } = self;
        let ways = ways.get_or_insert_with(|| WayFinder::new(&reduction.net, space));
        let steps = ways.way_to(reduction.equations.project(marking), &reduction.net, space)?;
        let steps = reduction.net.without_detours(
            &reduction.net.initial,
            &steps,
            &mut space.forest.budget,
        )?;
        reduction.lift(real, &steps, marking, &mut space.forest.budget)
    }
}
