//! Successors of a marking, behind one small interface.
//!
//! An [`Engine`] joins one part for each job: [`Semantics`] says what its numbers stand for,
//! [`Packing`] how they are stored, and an [`Expander`] fires. A [`Reduction`] replaces the expander,
//! and may bring an [`Equivalence`].
//!
//! A marking has three forms. A [`Marking`] is a multiset per place, for people and for ML.
//! *Cells* are a fixed number of integers: the tokens of each ground place, or the id of each
//! place's multiset. They stay valid for the whole run. *Packed* words are cells squeezed for the
//! store; they belong to one engine value, and change when it is [widened](Engine::widened).
//!
//! Ids handed out during a run may depend on the schedule, so nothing that is printed may depend
//! on the order of cells, words or binding ids.

mod bounds;
mod ground;
mod interpreter;
mod lazy;
mod packing;
mod reduction;
mod semantics;
mod stepper;
mod successors;

use std::sync::Arc;

pub(crate) use bounds::bounds_by_cells;
pub(crate) use ground::{ground_engine, may_have_parallel_arcs};
pub(crate) use interpreter::Interpreter;
pub(crate) use packing::{Converter, Packing, WeightedSum};
pub(crate) use reduction::{Equivalence, ReducedEngine, Reduction};
pub(crate) use semantics::{Clock, Semantics};
pub(crate) use stepper::Stepper;
pub(crate) use successors::{BindingSet, Successors, Tally};

use crate::error::{Error, Result};
use crate::limits::{Limits, Stop};
use crate::ml::{Bag, Time};
use crate::net::{Binding, GroundNet, Marking, Net, PlaceId, TokenBounds, TransitionId};
pub(crate) use crate::store::Word;
use crate::store::{Runs, Steps};

pub(crate) type Cell = u64;

/// Names a binding for the whole run. Ids are nearly dense; in the ground engine they are the numbers of
/// the ground transitions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct BindingId(pub u32);

impl BindingId {
    /// Stands where a marking was reached by no binding, or by one that was not kept.
    pub const NONE: Self = Self(u32::MAX);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Why a batch could not be expanded. Whatever was written to the output must be ignored.
#[derive(Debug)]
pub(crate) enum Fault {
    /// A cell outgrew its bits. The engine has noted which: go on with [`Engine::widened`].
    Overflow,
    /// The model is at fault, or a limit was met.
    Model(Error),
}

/// Chooses the engine for a net: the ground one if its bindings can be listed with little work.
pub(crate) fn choose(net: Arc<Net>, limits: &Limits) -> Result<Arc<dyn Engine>> {
    match crate::net::expand_if_cheap(&net, limits)? {
        Some(ground) => ground_engine(Arc::new(ground), limits),
        None => lazy_engine(net, limits),
    }
}

pub(crate) fn lazy_engine(net: Arc<Net>, limits: &Limits) -> Result<Arc<dyn Engine>> {
    Ok(Arc::new(lazy::Lazy::new(net, limits)?))
}

/// A net's behaviour at one packing, with or without reductions.
pub(crate) trait Engine: Send + Sync {
    fn semantics(&self) -> &dyn Semantics;

    fn packing(&self) -> &dyn Packing;

    /// A new expander, for one thread.
    fn expander(&self) -> Box<dyn Expander>;

    /// This engine with room for every overflow that it has noted.
    fn widened(&self) -> Result<Arc<dyn Engine>>;

    /// This engine with the [`Packing::field_widths`] that it had in another process. `None` if it
    /// cannot have had them.
    fn with_field_widths(&self, bits: &[u32]) -> Option<Arc<dyn Engine>>;

    /// The bindings as changes to packed words, if the arcs are just those changes.
    fn steps(&self) -> Option<&dyn Steps> {
        None
    }

    /// `None` for the engine of the real net. Only [`ReducedEngine`] wraps another engine.
    fn as_reduced(&self) -> Option<&ReducedEngine>;
}

/// Short forms of the calls to [`Semantics`] and [`Packing`] that are made everywhere.
impl dyn Engine + '_ {
    pub fn net(&self) -> &Arc<Net> {
        self.semantics().net()
    }

    pub fn ground(&self) -> Option<&Arc<GroundNet>> {
        self.semantics().ground()
    }

    pub fn initial(&self) -> Vec<Cell> {
        self.semantics().initial()
    }

    pub fn marking(&self, cells: &[Cell]) -> Marking {
        self.semantics().marking(cells)
    }

    /// The places with tokens in a packed marking. It need not look at the others.
    pub fn marked_bags(&self, packed: &[Word]) -> Vec<(PlaceId, Bag)> {
        match self.ground() {
            Some(ground) => ground.marked_bags(&self.packing().filled_cells(packed)),
            None => self.marking(&self.unpacked(packed)).into_marked_bags(),
        }
    }

    pub fn bag(&self, place: PlaceId, cell: Cell) -> Option<Bag> {
        self.semantics().bag(place, cell)
    }

    pub fn cells(&self, marking: &Marking) -> Option<Vec<Cell>> {
        self.semantics().cells(marking)
    }

    pub fn binding(&self, id: BindingId) -> Binding {
        self.semantics().binding(id)
    }

    pub fn binding_id(&self, binding: &Binding) -> Option<BindingId> {
        self.semantics().binding_id(binding)
    }

    pub fn width(&self) -> usize {
        self.packing().width()
    }

    pub fn pack(&self, cells: &[Cell], packed: &mut [Word]) -> Result<(), Fault> {
        self.packing().pack(cells, packed)
    }

    pub fn unpack(&self, packed: &[Word], cells: &mut Vec<Cell>) {
        self.packing().unpack(packed, cells);
    }

    /// The cells of one packed marking.
    pub fn unpacked(&self, packed: &[Word]) -> Vec<Cell> {
        let mut cells = Vec::new();
        self.unpack(packed, &mut cells);
        cells
    }

    pub fn repack(&self, changes: &[(u32, Cell, Cell)], packed: &mut [Word]) -> bool {
        self.packing().repack(changes, packed)
    }

    pub fn read_cell(&self, markings: &[Word], cell: usize, out: &mut Vec<Cell>) {
        self.packing().read_cell(markings, cell, out);
    }
}

/// Answers that depend on a part which may be absent. Without an [`Equivalence`] each marking,
/// binding and transition is a class of its own, and without a [`Clock`] no time passes.
impl dyn Engine + '_ {
    /// The engine of the real net, if this is a reduction of it.
    pub fn unreduced(&self) -> Option<Arc<dyn Engine>> {
        self.as_reduced().map(ReducedEngine::real)
    }

    pub fn equivalence(&self) -> Option<&dyn Equivalence> {
        self.as_reduced()?.equivalence()
    }

    /// Replaces a real marking by the one that stands for it in this engine's graph.
    pub fn represent(&self, cells: &mut Vec<Cell>) -> Result<()> {
        self.equivalence().map_or(Ok(()), |equivalence| equivalence.represent(cells))
    }

    pub fn binding_class(&self, id: BindingId) -> Result<u32> {
        self.equivalence().map_or(Ok(id.0), |equivalence| equivalence.binding_class(id))
    }

    pub fn transition_class(&self, id: TransitionId) -> TransitionId {
        self.equivalence().map_or(id, |equivalence| equivalence.transition_class(id))
    }

    /// See [`Equivalence::needs_levels`].
    pub fn by_levels(&self) -> bool {
        self.equivalence().is_some_and(Equivalence::needs_levels)
    }

    /// Whether the real net may have a pump, and one would prove this engine's graph infinite.
    pub fn pumping_proves_infinity(&self) -> bool {
        self.semantics().may_be_pumped()
            && self.equivalence().is_none_or(Equivalence::has_finite_classes)
    }

    /// See [`Clock::step_time`].
    pub fn step_time(&self, cells: &[Cell], reached: Time) -> Result<Option<Time>> {
        self.semantics().clock().map_or(Ok(None), |clock| clock.step_time(cells, reached))
    }

    /// The token bounds over runs of packed markings and all that they stand for. There must be at
    /// least one marking.
    pub fn bounds(&self, runs: &Runs<'_>, limits: &Limits) -> Result<TokenBounds, Stop> {
        let packed = self.packing().packed_bounds(runs, limits);
        let mut bounds = packed.unwrap_or_else(|| bounds_by_cells(self, runs, limits))?;
        if let Some(equivalence) = self.equivalence() {
            equivalence.extend_bounds(&mut bounds);
        }
        Ok(bounds)
    }
}

/// One worker's means of firing. It holds what it needs of its engine.
pub(crate) trait Expander: Send {
    /// Replaces `out` with the arcs of each packed marking in `markings`.
    ///
    /// A marking's arcs depend on that marking alone, and come in binding order: by transition,
    /// then by the values of its variables. Each names a real binding that is enabled in it.
    fn expand(&mut self, markings: &[Word], out: &mut Successors) -> Result<(), Fault>;

    /// Like [`expand`](Self::expand), and adds the arcs to `tally`.
    ///
    /// A search that keeps no arcs gives the binding by which each marking was first found. Then
    /// `out` may be in any order, and lack successors that the search is sure to reach another way.
    fn reach(
        &mut self,
        markings: &[Word],
        _reached_by: Option<&[BindingId]>,
        out: &mut Successors,
        tally: &mut Tally,
    ) -> Result<(), Fault> {
        self.expand(markings, out)?;
        tally.add(out);
        Ok(())
    }

    /// Like [`reach`](Self::reach), but an engine with [`steps`](Engine::steps) need not write the targets.
    fn reach_by_steps(
        &mut self,
        markings: &[Word],
        reached_by: Option<&[BindingId]>,
        out: &mut Successors,
        tally: &mut Tally,
    ) -> Result<(), Fault> {
        self.reach(markings, reached_by, out, tally)
    }
}
