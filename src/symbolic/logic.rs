//! Sets of reachable markings, with the operations from which temporal logic is built.

use num_bigint::BigUint;

use super::Reachable;
use super::forest::NodeId;
use super::images::Preimages;
use super::relation::RelationId;
use crate::budget::{Budget, Halt};
use crate::structure::LinearForm;

/// A set of reachable markings. Equal sets are equal values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MarkingSet(NodeId);

impl MarkingSet {
    pub const EMPTY: Self = Self(NodeId::EMPTY);
}

/// Places and transitions are those of the real net. An operation that runs out of work can be
/// asked for again, and then finds most of what it had done in the caches.
pub(crate) struct SetAlgebra<'a> {
    reachable: Reachable<'a>,
    initial: Vec<u32>,
    steps: RelationId,
    /// Some transition is always enabled and changes nothing.
    can_idle: bool,
    one_step: Preimages,
    any_steps: Preimages,
}

impl<'a> SetAlgebra<'a> {
    /// The race must have kept [successors](crate::structure::Keep::Successors).
    pub fn new(mut reachable: Reachable<'a>) -> Self {
        let (steps, can_idle) = reachable.steps_of(0..reachable.real.transitions.len() as u32);
        let initial = reachable.space.levels.locals(&reachable.reduction.net.initial);
        let (one_step, any_steps) = (Preimages::of_one_step(), Preimages::of_any_steps());
        Self { reachable, initial, steps, can_idle, one_step, any_steps }
    }

    /// Sets the work that the operations from now on may take, and gives what was left before.
    pub fn allow(&mut self, work: u64) -> u64 {
        let budget = Budget::new(work, self.reachable.limits());
        self.reachable.space.forest.scratch.clear();
        std::mem::replace(&mut self.reachable.space.forest.budget, budget).left()
    }

    pub fn all(&self) -> MarkingSet {
        MarkingSet(self.reachable.found.all)
    }

    pub fn has_initial(&self, set: MarkingSet) -> bool {
        self.reachable.space.forest.contains(set.0, &self.initial)
    }

    pub fn size(&mut self, set: MarkingSet) -> Result<BigUint, Halt> {
        self.reachable.size_of(set.0)
    }

    pub fn or(&mut self, left: MarkingSet, right: MarkingSet) -> Result<MarkingSet, Halt> {
        self.reachable.space.forest.union(left.0, right.0).map(MarkingSet)
    }

    pub fn without(&mut self, set: MarkingSet, other: MarkingSet) -> Result<MarkingSet, Halt> {
        self.reachable.space.forest.difference(set.0, other.0).map(MarkingSet)
    }

    pub fn not(&mut self, set: MarkingSet) -> Result<MarkingSet, Halt> {
        self.without(self.all(), set)
    }

    pub fn and(&mut self, left: MarkingSet, right: MarkingSet) -> Result<MarkingSet, Halt> {
        if left == self.all() || right == self.all() {
            return Ok(if left == self.all() { right } else { left });
        }
        let outside = self.without(left, right)?;
        self.without(left, outside)
    }

    fn form(&self, terms: impl Iterator<Item = (u32, i128)>) -> LinearForm {
        self.reachable.reduction.equations.maximum(terms)
    }

    /// The markings of a set in which a weighted sum of places is `least` or more.
    pub fn at_least(
        &mut self,
        set: MarkingSet,
        terms: impl Iterator<Item = (u32, i128)>,
        least: i128,
    ) -> Result<MarkingSet, Halt> {
        let mut form = self.form(terms);
        form.constant -= least;
        self.reachable.space.not_negative(set.0, form).map(MarkingSet)
    }

    /// The greatest value of a weighted sum of places.
    pub fn maximum(&mut self, terms: impl Iterator<Item = (u32, i128)>) -> Result<i128, Halt> {
        let form = self.form(terms);
        self.reachable.counting(|this, counter| {
            counter.diagram().maximum(&form, &mut this.space.forest.budget)
        })
    }

    /// The markings of a set in which the tokens of these places pass a test.
    pub fn filter(
        &mut self,
        set: MarkingSet,
        places: &[u32],
        test: &mut dyn FnMut(&[i128]) -> bool,
    ) -> Result<MarkingSet, Halt> {
        let forms: Vec<_> = places.iter().map(|&it| self.form([(it, 1)].into_iter())).collect();
        self.reachable.space.filter(set.0, &forms, test).map(MarkingSet)
    }

    /// The markings of a set that enable none of these transitions.
    pub fn disabling(
        &mut self,
        set: MarkingSet,
        transitions: impl Iterator<Item = u32>,
    ) -> Result<MarkingSet, Halt> {
        let guards = self.reachable.guards(transitions);
        self.reachable.space.disabling(set.0, guards).map(MarkingSet)
    }

    /// The markings of `within` that have a successor in `target`.
    pub fn before(&mut self, within: MarkingSet, target: MarkingSet) -> Result<MarkingSet, Halt> {
        let space = &mut self.reachable.space;
        let moving = space.preimage(within.0, target.0, self.steps, &mut self.one_step)?;
        let idling = if self.can_idle { self.and(within, target)? } else { MarkingSet::EMPTY };
        self.or(MarkingSet(moving), idling)
    }

    /// The markings from which a path leads through `before` into `goal`.
    pub fn until(&mut self, before: MarkingSet, goal: MarkingSet) -> Result<MarkingSet, Halt> {
        let (within, space) = (self.or(before, goal)?, &mut self.reachable.space);
        space.preimage(within.0, goal.0, RelationId::IDENTITY, &mut self.any_steps).map(MarkingSet)
    }

    /// For each set of transitions, whether one of them can always occur again.
    pub fn live(&mut self, classes: &[Vec<u32>]) -> Result<Vec<bool>, Halt> {
        if self.reachable.dead_set()? != NodeId::EMPTY {
            return Ok(vec![false; classes.len()]);
        }
        Ok(self.reachable.liveness(classes)?.is_live)
    }

    /// A firing sequence into a set that is not empty. It need not be a shortest one.
    pub fn way_into(&mut self, set: MarkingSet) -> Result<Vec<u32>, Halt> {
        if self.has_initial(set) {
            return Ok(Vec::new());
        }
        let Reachable { space, reduction, .. } = &self.reachable;
        let reduced = space.levels.marking(&space.forest.first_marking(set.0));
        let marking = reduction.equations.real_marking(&reduced);
        // A search for a way that was broken off cannot go on.
        self.reachable.way_to(&marking).inspect_err(|_| self.reachable.ways = None)
    }
}
