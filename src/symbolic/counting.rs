//! Counts the real markings in a diagram, in all and where each transition is enabled.
//!
//! A path of the diagram is a marking of the reduced net, and stands for the product of its places'
//! [weights](Weights). A guard changes the weights at the levels that it touches. So the markings
//! that meet it are the sum, over the nodes of its top level, of the ways to come to the node times
//! the ways to go on under the guard. Guards with equal tails share that work.

use std::sync::Arc;

use hashbrown::HashMap;
use num_bigint::{BigRng010, BigUint};
use num_traits::{One, Zero};
use rand_pcg::Pcg64Mcg;

use super::diagram::Diagram;
use super::forest::LOOKUP;
use super::levels::tokens_in;
use super::relation::Numbering;
use crate::budget::{Budget, Halt};
use crate::structure::{Equations, GuardWeights, WeightId, Weights};

/// The counts under guards are forgotten between two guards when they are more than this.
const MAX_REMEMBERED: usize = 1 << 21;

/// The weights that a guard gives to some places of one level.
#[derive(Clone, PartialEq, Eq, Hash)]
struct LocalGuard {
    level: usize,
    places: Vec<(u32, WeightId)>,
}

/// A local guard, and the tail of those below it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct GuardTail {
    guard: u32,
    rest: Option<u32>,
}

pub(super) struct Counter {
    /// Shared, so that its edges can be read while counts are stored.
    diagram: Arc<Diagram>,
    pub weights: Weights,
    /// The weight of each place under no guard.
    unguarded: Vec<WeightId>,
    /// For each level, its places that stand for several markings even when they are empty.
    weighty: Vec<Vec<u32>>,
    guards: Numbering<LocalGuard>,
    tails: Numbering<GuardTail>,
    /// The weight of each local state under each local guard, once it is known. The first guards
    /// are the empty ones of each level.
    local_weights: Vec<Vec<Option<BigUint>>>,
    /// For each node, the markings of the levels above that lead to it, and those below it.
    above: Vec<BigUint>,
    below: Vec<BigUint>,
    /// The markings below a node that meet a tail.
    remembered: HashMap<(u32, u32), BigUint>,
    totals: HashMap<u32, BigUint>,
}

fn add_product(sum: &mut BigUint, left: &BigUint, right: &BigUint) {
    match (left.is_one(), right.is_one()) {
        (true, _) => *sum += right,
        (_, true) => *sum += left,
        _ => *sum += left * right,
    }
}

impl Counter {
    pub fn new(
        diagram: Diagram,
        equations: &Equations,
        budget: &mut Budget<'_>,
    ) -> Result<Self, Halt> {
        let diagram = Arc::new(diagram);
        let mut weights = Weights::new(equations);
        let unguarded = weights.of_places(equations);
        let mut weighty = vec![Vec::new(); diagram.levels.all.len()];
        for (place, &weight) in (0..).zip(&unguarded) {
            if !weights.at(weight, 0, budget)?.is_one() {
                weighty[diagram.levels.level_of[place as usize] as usize].push(place);
            }
        }
        let (guards, tails, local_weights, remembered, totals) = Default::default();
        let (above, below) =
            (vec![BigUint::ZERO; diagram.len()], vec![BigUint::ZERO; diagram.len()]);
        let mut counter = Self {
            diagram: Arc::clone(&diagram),
            weights,
            unguarded,
            weighty,
            guards,
            tails,
            local_weights,
            above,
            below,
            remembered,
            totals,
        };
        counter.below[Diagram::TERMINAL as usize] = BigUint::one();
        for level in 0..=diagram.levels.top() {
            let guard = counter.add_guard(LocalGuard { level, places: Vec::new() });
            for node in diagram.nodes(level) {
                let mut sum = BigUint::ZERO;
                for edge in diagram.edges(node) {
                    counter.weigh(guard, edge.local, budget)?;
                    add_product(
                        &mut sum,
                        counter.weight(guard, edge.local),
                        &counter.below[edge.child as usize],
                    );
                }
                counter.below[node as usize] = sum;
            }
        }
        counter.above[Diagram::ROOT as usize] = BigUint::one();
        for level in (1..=diagram.levels.top()).rev() {
            for node in diagram.nodes(level) {
                let ways = counter.above[node as usize].clone();
                budget.spend((LOOKUP + ways.bits() / 32) * diagram.edges(node).len() as u64)?;
                for edge in diagram.edges(node) {
                    let weight = counter.local_weights[level][edge.local as usize].as_ref();
                    add_product(
                        &mut counter.above[edge.child as usize],
                        &ways,
                        weight.unwrap_or(&BigUint::ZERO),
                    );
                }
            }
        }
        Ok(counter)
    }

    pub fn diagram(&self) -> &Diagram {
        &self.diagram
    }

    pub fn markings(&self) -> &BigUint {
        &self.below[Diagram::ROOT as usize]
    }

    fn add_guard(&mut self, guard: LocalGuard) -> u32 {
        let number = self.guards.number(guard);
        self.local_weights.resize(self.guards.values.len(), Vec::new());
        number
    }

    /// A guard as a tail. `None` if it tests nothing.
    pub fn add_tail(&mut self, guard: &GuardWeights) -> Option<u32> {
        let diagram = Arc::clone(&self.diagram);
        let level_of = &diagram.levels.level_of;
        let level = |each: &(u32, WeightId)| level_of[each.0 as usize] as usize;
        let mut places = guard.places.clone();
        places.sort_unstable_by_key(|each| (level(each), each.0));
        places.chunk_by(|a, b| level(a) == level(b)).fold(None, |rest, places| {
            let guard =
                self.add_guard(LocalGuard { level: level(&places[0]), places: places.to_vec() });
            Some(self.tails.number(GuardTail { guard, rest }))
        })
    }

    /// Works out the weight of a local state under a local guard.
    #[inline]
    fn weigh(&mut self, guard: u32, local: u32, budget: &mut Budget<'_>) -> Result<(), Halt> {
        budget.spend(10)?;
        if let Some(Some(_)) = self.local_weights[guard as usize].get(local as usize) {
            return Ok(());
        }
        let LocalGuard { level, places: guarded } = &self.guards[guard];
        let state = self.diagram.levels.all[*level].state(local);
        let is_guarded = |place| guarded.binary_search_by_key(&place, |each| each.0).is_ok();
        let empty = self.weighty[*level].iter().copied().filter(|&p| tokens_in(state, p) == 0);
        let others = state.iter().map(|marked| marked.0).chain(empty).filter(|&p| !is_guarded(p));
        let mut product = BigUint::one();
        for (place, weight) in
            guarded.iter().copied().chain(others.map(|p| (p, self.unguarded[p as usize])))
        {
            product *= self.weights.at(weight, tokens_in(state, place), budget)?;
            if product.is_zero() {
                break;
            }
        }
        let known = &mut self.local_weights[guard as usize];
        known.resize(known.len().max(local as usize + 1), None);
        known[local as usize] = Some(product);
        Ok(())
    }

    /// What [`weigh`](Self::weigh) has worked out.
    fn weight(&self, guard: u32, local: u32) -> &BigUint {
        self.local_weights[guard as usize][local as usize].as_ref().expect("it has been weighed")
    }

    /// The local guard at a level, and the tail below it.
    fn split(&self, tail: Option<u32>, level: usize) -> (u32, Option<u32>) {
        match tail.map(|tail| self.tails[tail]) {
            Some(GuardTail { guard, rest }) if self.guards[guard].level == level => (guard, rest),
            _ => (level as u32, tail),
        }
    }

    /// How many markings meet a tail.
    pub fn count(&mut self, tail: Option<u32>, budget: &mut Budget<'_>) -> Result<BigUint, Halt> {
        let Some(tail) = tail else { return Ok(self.markings().clone()) };
        if let Some(known) = self.totals.get(&tail) {
            return Ok(known.clone());
        }
        if self.remembered.len() > MAX_REMEMBERED {
            self.remembered.clear();
        }
        let level = self.guards[self.tails[tail].guard].level;
        let mut total = BigUint::ZERO;
        for node in self.diagram.nodes(level) {
            let below = self.count_below(level, node, tail, budget)?;
            add_product(&mut total, &self.above[node as usize], &below);
        }
        self.totals.insert(tail, total.clone());
        Ok(total)
    }

    fn count_below(
        &mut self,
        level: usize,
        node: u32,
        tail: u32,
        budget: &mut Budget<'_>,
    ) -> Result<BigUint, Halt> {
        let (guard, rest) = self.split(Some(tail), level);
        let mut sum = BigUint::ZERO;
        for edge in Arc::clone(&self.diagram).edges(node) {
            self.weigh(guard, edge.local, budget)?;
            if !self.weight(guard, edge.local).is_zero() {
                self.remember(level, edge.child, rest, budget)?;
                add_product(
                    &mut sum,
                    self.weight(guard, edge.local),
                    self.recall(edge.child, rest),
                );
                budget.spend(2 * LOOKUP + sum.bits() / 32)?;
            }
        }
        Ok(sum)
    }

    /// Counts the markings that meet a tail below a child of a node of this level.
    fn remember(
        &mut self,
        level: usize,
        child: u32,
        tail: Option<u32>,
        budget: &mut Budget<'_>,
    ) -> Result<(), Halt> {
        if let Some(tail) = tail
            && !self.remembered.contains_key(&(child, tail))
        {
            let count = self.count_below(level - 1, child, tail, budget)?;
            self.remembered.insert((child, tail), count);
        }
        Ok(())
    }

    fn recall(&self, node: u32, tail: Option<u32>) -> &BigUint {
        tail.map_or(&self.below[node as usize], |tail| &self.remembered[&(node, tail)])
    }

    /// The local states of a reduced marking, each as likely as the real markings that it stands
    /// for and that meet a tail. There must be one. Without `random`, it is the first such marking.
    pub fn draw(
        &mut self,
        mut tail: Option<u32>,
        mut random: Option<&mut Pcg64Mcg>,
        budget: &mut Budget<'_>,
    ) -> Result<Vec<u32>, Halt> {
        let (mut node, mut locals) = (Diagram::ROOT, Vec::new());
        for level in (0..=self.diagram.levels.top()).rev() {
            self.remember(level + 1, node, tail, budget)?;
            let ways = self.recall(node, tail);
            let mut rank = random.as_mut().map_or(BigUint::ZERO, |r| r.random_biguint_below(ways));
            let (guard, rest) = self.split(tail, level);
            for edge in Arc::clone(&self.diagram).edges(node) {
                self.weigh(guard, edge.local, budget)?;
                if self.weight(guard, edge.local).is_zero() {
                    continue;
                }
                self.remember(level, edge.child, rest, budget)?;
                let ways = self.weight(guard, edge.local) * self.recall(edge.child, rest);
                if rank < ways {
                    locals.push(edge.local);
                    node = edge.child;
                    break;
                }
                rank -= ways;
            }
            tail = rest;
        }
        locals.reverse();
        Ok(locals)
    }
}
