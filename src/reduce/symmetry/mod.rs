//! Symmetry reduction: one marking for each orbit of the net's automorphisms.
//!
//! [`group`] finds the automorphisms of a graph that describes what the net does, and [`canon`]
//! finds the representative of an orbit. [`ground`] applies them to token counts, and [`lazy`] to
//! multisets of values. The group fixes the initial marking, and a representative depends on
//! nothing but its orbit.

mod atoms;
mod canon;
mod engine;
mod firing;
mod ground;
mod group;
mod lazy;
mod unreduced;

#[cfg(test)]
mod tests;

use std::sync::Arc;

use num_bigint::BigUint;

pub(crate) use unreduced::UnreducedFigures;

use crate::condition::Formula;
use crate::engine::{BindingId, Cell, Engine, Fault, Word};
use crate::error::Result;
use crate::limits::{Limits, stoppable};
use crate::net::{PlaceId, TransitionId};
use canon::Twins;
use engine::OrbitReduction;
use ground::GroundAction;
use group::{Group, Library, Order, Point};
use lazy::LazyAction;

/// The symmetries of a net. Cheap to clone.
#[derive(Clone)]
pub(crate) struct Symmetry {
    action: Arc<dyn Action>,
    ground: Option<Arc<GroundAction>>,
    limits: Limits,
}

impl Symmetry {
    /// Finds the symmetries of the net that `engine` runs.
    pub fn find(engine: &Arc<dyn Engine>, limits: &Limits) -> Result<Self> {
        stoppable(|| Self::find_with(engine, &group::canonaut, limits))?
    }

    fn find_with(engine: &Arc<dyn Engine>, library: Library<'_>, limits: &Limits) -> Result<Self> {
        let Some(net) = engine.ground() else {
            let action = Arc::new(LazyAction::new(engine.clone(), library, limits)?);
            return Ok(Self { action, ground: None, limits: limits.clone() });
        };
        let ground = Arc::new(GroundAction::new(net.clone(), library, limits)?);
        Ok(Self { action: ground.clone(), ground: Some(ground), limits: limits.clone() })
    }

    /// The engine of the quotient. `inner` may drop arcs, but must keep markings as they are.
    pub fn reduce(&self, inner: Arc<dyn Engine>) -> Arc<dyn Engine> {
        if self.is_trivial() { inner } else { OrbitReduction::around(inner, self.clone()) }
    }

    /// The number of symmetries.
    pub fn order(&self) -> &BigUint {
        self.action.order()
    }

    /// Whether every reachable marking and every binding is alone in its orbit.
    pub fn is_trivial(&self) -> bool {
        self.action.group().is_trivial()
            && self.ground.as_ref().is_none_or(|ground| !ground.has_copies())
    }

    /// False if the search for symmetries was cut short, so that the net may have more.
    pub fn is_whole(&self) -> bool {
        self.action.group().is_whole
    }

    /// Whether a formula is sure to have one value in all the markings of each orbit.
    pub fn keeps(&self, formula: &Formula) -> bool {
        formula.all_leaves(&mut |leaf| match (leaf, &self.ground) {
            _ if self.is_trivial() => true,
            (Formula::NotNegative(sum) | Formula::Zero(sum), Some(ground)) => ground.keeps_sum(sum),
            (Formula::Enabled(pattern), Some(ground)) => ground.keeps_bindings(pattern),
            // Symmetries of a net that is not expanded move only colours.
            (Formula::NotNegative(sum) | Formula::Zero(sum), None) => {
                sum.weights.keys().all(|count| count.colour.is_none())
            }
            (Formula::Enabled(pattern), None) => pattern.values.is_empty(),
            (leaf, _) => *leaf == Formula::Dead,
        })
    }

    /// The least place to which a symmetry can take this one.
    fn place_class(&self, place: PlaceId) -> PlaceId {
        self.ground.as_ref().map_or(place, |ground| ground.place_class(place))
    }

    /// Of the transitions whose orbits occur in every terminal component of the quotient, keeps
    /// those that are live in the real net. `terminals` has a marking of each such component.
    pub fn keep_live(
        &self,
        real: &Arc<dyn Engine>,
        terminals: impl Iterator<Item = Vec<Cell>>,
        live: &mut Vec<TransitionId>,
    ) -> Result<()> {
        match self.ground.as_ref().filter(|ground| !ground.group().is_trivial()) {
            Some(ground) => ground.keep_live(real, terminals, live, &self.limits),
            None => Ok(()),
        }
    }
}

/// A group, and how it acts on the markings and bindings of one kind of engine.
trait Action: Send + Sync {
    fn group(&self) -> &Group;

    /// The order of [`group`](Self::group), times that of the symmetries which it leaves out
    /// because they only exchange identical places or transitions.
    fn order(&self) -> &BigUint;

    fn worker(self: Arc<Self>, real: Arc<dyn Engine>, limits: &Limits) -> Box<dyn Worker>;

    fn binding_class(&self, id: BindingId) -> Result<u32>;

    /// The number of bindings in the orbit of this one.
    fn class_size(&self, id: BindingId) -> Result<BigUint>;

    fn transition_class(&self, transition: TransitionId) -> TransitionId {
        transition
    }
}

/// An enabled binding that is fired for its whole orbit under the marking's [`Twins`].
#[derive(Clone, Copy)]
struct Leader {
    binding: BindingId,
    /// The number of bindings in that orbit.
    copies: u64,
    /// Its position among the inner engine's arcs, or `None` if those were not listed.
    arc: Option<usize>,
}

/// A binding as the symmetries see it. For `send {from = a, to = b}`, the family stands for `send`
/// and the tuple has the points of `a` and `b`. The two together determine what the binding does.
struct BindingName<'a> {
    /// A number that symmetries keep.
    family: u32,
    /// The points, each after those above it in the forest. If it is empty, the name says nothing
    /// of the binding's images.
    tuple: &'a [Point],
}

/// One thread's scratch space, which holds a current marking.
trait Worker: Send {
    /// The cells of the current marking. [`load`](Self::load) must follow a change.
    fn cells(&mut self) -> &mut Vec<Cell>;

    /// Prepares the methods below for the marking in [`cells`](Self::cells).
    fn load(&mut self);

    fn representative(&mut self) -> Result<Vec<Cell>>;

    /// The number of symmetries that fix the current marking.
    fn stabiliser(&mut self) -> Result<Order>;

    fn find_twins(&mut self, twins: &mut Twins);

    /// Whether [`list_leaders`](Self::list_leaders) ever returns true.
    fn may_list_leaders(&self) -> bool {
        false
    }

    /// Lists, in binding order, the enabled bindings that lead their orbits under the twins. Returns
    /// false if it is quicker to pick them from the engine's arcs.
    fn list_leaders(&mut self, _: &Twins, _: &mut Vec<Leader>) -> bool {
        false
    }

    fn name(&mut self, binding: BindingId) -> BindingName<'_>;

    fn class(&mut self, binding: BindingId) -> Result<u32>;

    /// Packs the representative of the marking to which a binding leads. `target` is that marking,
    /// unless [`list_leaders`](Self::list_leaders) gave the binding.
    fn fire(
        &mut self,
        binding: BindingId,
        target: &[Word],
        packed: &mut [Word],
    ) -> Result<(), Fault>;
}
