//! The direction-aware frontier method: dynamic programming over the arcs of a component.
//!
//! The arcs are decided one by one, and the part of a path that is decided is a set of fragments.
//! Only their ends, and the visits to nodes that still have undecided arcs, bear on the rest. A
//! virtual source with an arc to each entry starts the path.
//!
//! For k > 1 an arc may be taken m times. Its copies are added one by one as if they differed, and
//! the weight is divided by m!. Equal fragments then make a weight a fraction, whose denominator
//! divides (k!)^width, so all weights are scaled by that and every division is exact.

mod beam;
mod layer;
mod order;
mod state;
mod undecided;

pub(super) use beam::Aim;
pub(super) use order::{Order, Planner};

use super::weight::Weight;
use crate::budget::{Budget, Halt};
use crate::graph::Node;
use layer::{Layer, Outbox};
use order::NodePair;
use state::{End, SLOTS, Slot, Step, TIP, item};

/// A key has up to one item for each visit to each of the [`SLOTS`], and its length must fit 16 bits.
pub(super) const MAX_K: u32 = 250;

/// One run of the method, which can be resumed.
pub(super) struct Frontier<W> {
    k: u32,
    order: Order,
    steps: Vec<Step>,
    /// The first member of each class. A path that has ended did so in `classes[key[0] - 1]`.
    classes: Vec<Node>,
    inflow: Vec<W>,
    layer: Layer<W>,
    /// How many arcs have been decided.
    done: usize,
}

impl<W: Weight> Frontier<W> {
    /// `None` if the frontier needs more than [`SLOTS`], or there are over 65,535 classes.
    pub fn new(order: Order, classes: &[Node], inflow: &[W], k: u32, one: &W) -> Option<Self> {
        let mut firsts = classes.to_vec();
        firsts.sort_unstable();
        firsts.dedup();
        let word = |class| u16::try_from(firsts.partition_point(|first| first <= class)).ok();
        let words: Vec<u16> = classes.iter().map(word).chain([Some(0)]).collect::<Option<_>>()?;
        let steps = schedule(&order.arcs, &words)?;
        let scale = factors(k, &order).fold(one.clone(), |scale, factor| scale.scaled(factor));
        let layer = Layer::single(&[0, item(TIP, 0)], scale);
        Some(Self { k, order, steps, classes: firsts, inflow: inflow.to_vec(), layer, done: 0 })
    }

    /// The paths that end in each class, at its first member.
    pub fn run(&mut self, budget: &mut Budget<'_>) -> Result<Vec<W>, Halt> {
        while self.done < self.steps.len() {
            self.advance(budget)?;
        }
        Ok(self.finish(vec![W::default(); self.inflow.len()]))
    }

    /// The order's guess at the number of states, summed over the arcs that are left.
    pub fn cost_ahead(&self) -> f64 {
        self.order.states[self.done..].iter().sum()
    }

    /// A low guess at the work that is left: one pass over the present layer for each later arc at
    /// which the order expects at least as many states as now.
    pub fn least_work_ahead(&self) -> u64 {
        let now = self.order.states[self.done.saturating_sub(1)];
        let wider = self.order.states[self.done..].iter().filter(|&&states| states >= now).count();
        Self::pass_cost(&self.layer).saturating_mul(wider as u64)
    }

    fn pass_cost(layer: &Layer<W>) -> u64 {
        let weight = layer.iter().take(4).map(|(_, weight)| weight.cost()).max().unwrap_or(0);
        600 + layer.len() as u64 * (50 + 3 * weight) + 2 * layer.bytes() as u64
    }

    /// Decides the next arc. On an error it changes nothing, so the run can be resumed.
    fn advance(&mut self, budget: &mut Budget<'_>) -> Result<(), Halt> {
        let step = &self.steps[self.done];
        let k = self.k;
        let (tail, head) = self.order.arcs[self.done];
        let entering = (tail as usize == self.inflow.len()).then(|| &self.inflow[head as usize]);
        let mut pay = |layer: &Layer<W>, passes: u64| {
            budget.spend(passes * Self::pass_cost(layer))?;
            if layer.len() > 1 << 14 {
                budget.limits.reserve(4 * layer.bytes() as u64)?;
            }
            Ok::<_, Halt>(())
        };
        // `ways == 0` skips the arc. An arc from the source brings the inflow in, and is no step.
        let add = |sum: &mut W, weight: &W, ways: u32| match (ways, entering) {
            (0, _) => sum.add(weight),
            (_, Some(entering)) => sum.add_product(&weight.scaled(ways.into()), entering),
            (_, None) => sum.add_scaled(&weight.clone().stepped(), ways.into()),
        };
        let skip = |key: &[u16], next: &mut Vec<u16>, outbox: &mut Outbox| {
            key.clone_into(next);
            if step.settle(next) {
                outbox.send(next, 0);
            }
        };
        pay(&self.layer, if k == 1 { 1 } else { 2 })?;
        self.layer = if k == 1 {
            let either = |key: &[u16], next: &mut Vec<u16>, outbox: &mut Outbox| {
                skip(key, next, outbox);
                step.take(key, k, next, |next, ways| {
                    if step.settle(next) {
                        outbox.send(next, ways);
                    }
                });
            };
            Layer::pass(&[&self.layer], either, add)
        } else {
            let take = |key: &[u16], next: &mut Vec<u16>, outbox: &mut Outbox| {
                step.take(key, k, next, |next, ways| outbox.send(next, ways));
            };
            let mut copies = Vec::<Layer<W>>::new();
            for copy in 1..=k {
                let mut layer = Layer::pass(&[copies.last().unwrap_or(&self.layer)], take, add);
                if layer.len() == 0 {
                    break;
                }
                if copy > 1 {
                    layer.iter_mut().for_each(|(_, weight)| weight.divide(copy.into()));
                }
                pay(&layer, if copy == k { 1 } else { 2 })?;
                copies.push(layer);
            }
            Layer::pass(&copies.iter().chain([&self.layer]).collect::<Vec<_>>(), skip, add)
        };
        self.done += 1;
        Ok(())
    }

    /// Adds the finished paths to `ends`, and takes the scale off.
    fn finish(&self, mut ends: Vec<W>) -> Vec<W> {
        for (key, weight) in self.layer.iter() {
            ends[self.classes[usize::from(key[0]) - 1] as usize].add(weight);
        }
        for &class in &self.classes {
            factors(self.k, &self.order).for_each(|factor| ends[class as usize].divide(factor));
        }
        ends
    }
}

/// The factors of `(k!)^(width + 2)`, by which all weights are scaled. The 2 is for the nodes of
/// the arc that is being decided.
fn factors(k: u32, order: &Order) -> impl Iterator<Item = u64> + use<> {
    (0..order.width + 2).flat_map(move |_| 2..=u64::from(k))
}

/// Gives each node a slot from its first arc to its last. The source is the last node, in slot 0.
fn schedule(arcs: &[NodePair], classes: &[u16]) -> Option<Vec<Step>> {
    let (mut arcs_in, mut arcs_out) = (vec![0u32; classes.len()], vec![0u32; classes.len()]);
    for &(tail, head) in arcs {
        arcs_out[tail as usize] += 1;
        arcs_in[head as usize] += 1;
    }
    let mut slots = vec![None; classes.len()];
    slots[classes.len() - 1] = Some(0);
    let mut free: Vec<Slot> = (1..SLOTS as Slot).rev().collect();
    let mut sealed = [0u64; 4];
    let mut steps = Vec::with_capacity(arcs.len());
    for &(tail, head) in arcs {
        arcs_out[tail as usize] -= 1;
        arcs_in[head as usize] -= 1;
        let mut end = |node: usize| {
            let slot = slots[node].or_else(|| free.pop())?;
            slots[node] = Some(slot);
            let (arcs_in, arcs_out) = (arcs_in[node] > 0, arcs_out[node] > 0);
            let word = &mut sealed[usize::from(slot / 64)];
            *word = *word & !(1 << (slot % 64)) | u64::from(!arcs_out) << (slot % 64);
            Some(End { slot, arcs_in, arcs_out, class: classes[node] })
        };
        let step = Step { tail: end(tail as usize)?, head: end(head as usize)?, sealed };
        let ends = if tail == head { &[step.tail][..] } else { &[step.tail, step.head] };
        free.extend(ends.iter().filter(|end| !end.arcs_in && !end.arcs_out).map(|end| end.slot));
        steps.push(step);
    }
    Some(steps)
}
