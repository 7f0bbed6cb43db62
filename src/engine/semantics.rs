//! What cells and binding ids stand for. No reduction and no widening changes that.

use std::sync::Arc;

use super::{BindingId, Cell};
use crate::error::Result;
use crate::ml::{Bag, Time, Value};
use crate::net::{Binding, GroundNet, Marking, Net, PlaceId};

/// Translates between an engine's numbers and the net's markings and bindings.
pub(crate) trait Semantics: Send + Sync {
    fn net(&self) -> &Arc<Net>;

    /// The expanded net, if cell `i` is the number of tokens on its place `i`. Otherwise cell `i`
    /// names the multiset on place `i` of [`net`](Self::net).
    fn ground(&self) -> Option<&Arc<GroundNet>>;

    /// The cells of the real initial marking.
    fn initial(&self) -> Vec<Cell>;

    fn marking(&self, cells: &[Cell]) -> Marking;

    /// The multiset that a place's cell names. `None` where cells are numbers of tokens.
    fn bag(&self, place: PlaceId, cell: Cell) -> Option<Bag>;

    /// The tokens of that multiset, and the most of one colour, in less time than listing it takes.
    fn sizes(&self, place: PlaceId, cell: Cell) -> Option<(u128, u64)>;

    /// The colours whose counts differ between two multisets of a place, in order, each with its old
    /// and new count. Large ones that are nearly the same take little time.
    fn changes(&self, _: PlaceId, _: [Cell; 2]) -> Option<Vec<(Value, [u64; 2])>> {
        None
    }

    /// The inverse of [`marking`](Self::marking), for a marking that need not have been reached.
    /// `None` if it holds a token that no reachable marking can.
    fn cells(&self, marking: &Marking) -> Option<Vec<Cell>>;

    fn binding(&self, id: BindingId) -> Binding;

    /// The inverse of [`binding`](Self::binding). `None` if the binding is known never to occur.
    fn binding_id(&self, binding: &Binding) -> Option<BindingId>;

    /// `None` if markings keep no time.
    fn clock(&self) -> Option<&dyn Clock>;

    /// Whether it is worth looking for steps that add tokens and can be repeated for ever. False
    /// if the net's structure bounds every place, or if time could keep such steps from repeating.
    fn may_be_pumped(&self) -> bool;
}

/// Model time, in an engine whose markings keep it.
pub(crate) trait Clock {
    /// The model time at which any binding enabled in a marking occurs, if the marking was
    /// reached at `reached`. `None` if the marking is dead.
    fn step_time(&self, cells: &[Cell], reached: Time) -> Result<Option<Time>>;

    /// Whether nothing can occur in a marking, before the horizon or after it.
    fn is_dead_for_ever(&self, cells: &[Cell]) -> Result<bool>;

    /// Whether the horizon has kept time from passing in some marking that was expanded.
    fn has_met_horizon(&self) -> bool;

    /// Whether some marking that was expanded is dead however much time passes.
    fn has_met_deadlock(&self) -> bool;

    /// Notes which of these two another process has met.
    fn note_met(&self, horizon_and_deadlock: (bool, bool));
}
