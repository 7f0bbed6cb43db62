//! Successors of a marking, behind one small interface.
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
mod stepper;
mod successors;

use std::sync::Arc;

pub(crate) use bounds::bounds_by_cells;
pub(crate) use ground::ground_engine;
pub(crate) use interpreter::Interpreter;
pub(crate) use stepper::Stepper;
pub(crate) use successors::{BindingSet, Successors, Tally};

use crate::error::{Error, Result};
use crate::limits::{Limits, Stop};
use crate::ml::Time;
use crate::net::{Binding, GroundNet, Marking, Net, TokenBounds, TransitionId};
pub(crate) use crate::store::Word;

pub(crate) type Cell = u64;

/// Names a binding for the whole run. Ids are dense; in the ground engine they are the numbers of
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

/// Why a batch could not be expanded. What was written for it is void.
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

/// Rewrites a run of packed markings for a wider engine.
pub(crate) type Converter<'a> = Box<dyn Fn(&[Word], &mut [Word]) + Sync + 'a>;

fn converter_by_cells<'a, E: Engine + ?Sized>(old: &'a dyn Engine, new: &'a E) -> Converter<'a> {
    Box::new(move |from, to| {
        let mut cells = Vec::new();
        for (from, to) in from.chunks_exact(old.width()).zip(to.chunks_exact_mut(new.width())) {
            old.unpack(from, &mut cells);
            new.pack(&cells, to).expect("a widened engine packs every stored marking");
        }
    })
}

/// A net's behaviour. A reduction wraps an engine and is one, with the same cells and binding ids.
pub(crate) trait Engine: Send + Sync {
    fn net(&self) -> &Arc<Net>;

    /// The expanded net, if cells are its token counts.
    fn ground(&self) -> Option<&Arc<GroundNet>>;

    /// Words per packed marking: at least 1.
    fn width(&self) -> usize;

    /// The cells of the real initial marking.
    fn initial(&self) -> Vec<Cell>;

    /// Scratch space for one worker.
    fn expander(&self) -> Box<dyn Expander>;

    /// Replaces the contents of `cells`.
    fn unpack(&self, packed: &[Word], cells: &mut Vec<Cell>);

    /// Packs the cells of a reachable marking into [`width`](Self::width) words.
    fn pack(&self, cells: &[Cell], packed: &mut [Word]) -> Result<(), Fault>;

    /// Changes some cells of a packed marking, each from an old value to a new one, in less time
    /// than packing takes. False if this engine cannot or a value does not fit: then `packed` is void.
    fn repack(&self, _changes: &[(u32, Cell, Cell)], _packed: &mut [Word]) -> bool {
        false
    }

    /// This engine with room for every overflow that it has noted.
    fn widened(&self) -> Result<Arc<dyn Engine>>;

    /// How markings are packed, if packed words and binding ids mean the same in another process.
    fn packing(&self) -> Option<Vec<u32>> {
        None
    }

    /// This engine with a [`packing`](Self::packing) that it had in another process.
    fn with_packing(&self, _packing: &[u32]) -> Option<Arc<dyn Engine>> {
        None
    }

    /// Converts the markings of the engine that this one was widened from.
    fn converter<'a>(&'a self, old: &'a dyn Engine) -> Converter<'a> {
        converter_by_cells(old, self)
    }

    fn marking(&self, cells: &[Cell]) -> Marking;

    fn binding(&self, id: BindingId) -> Binding;

    /// The inverse of [`marking`](Self::marking), for a marking that need not have been reached.
    /// `None` if it holds a token that no reachable marking can.
    fn cells(&self, marking: &Marking) -> Option<Vec<Cell>> {
        let Some(ground) = self.ground() else { return self.unreduced()?.cells(marking) };
        let mut cells = vec![0; ground.places.len()];
        for (place, bag) in self.net().place_ids().zip(&marking.bags) {
            for (colour, count) in bag.iter() {
                cells[ground.find_place(place, colour)?] = count;
            }
        }
        Some(cells)
    }

    /// The inverse of [`binding`](Self::binding). `None` if the binding is known never to occur.
    fn binding_id(&self, binding: &Binding) -> Option<BindingId> {
        let Some(ground) = self.ground() else { return self.unreduced()?.binding_id(binding) };
        let transition = ground.find_binding(binding.transition, &binding.values)?;
        Some(BindingId(transition as u32))
    }

    /// The model time at which any binding enabled in a marking occurs, if the marking was
    /// reached at `reached`. `None` if the net keeps no time, or the marking is dead.
    fn step_time(&self, cells: &[Cell], reached: Time) -> Result<Option<Time>> {
        self.unreduced().map_or(Ok(None), |engine| engine.step_time(cells, reached))
    }

    /// Of an engine that has met the horizon: whether some marking was dead at any later time too.
    fn has_met_deadlock(&self) -> bool {
        self.unreduced().is_some_and(|engine| engine.has_met_deadlock())
    }

    /// Whether the horizon has kept time from passing in some marking that was expanded.
    fn has_met_horizon(&self) -> bool {
        self.unreduced().is_some_and(|engine| engine.has_met_horizon())
    }

    /// The token bounds over runs of packed markings, of which there is at least one.
    fn bounds(&self, runs: &[&[Word]], limits: &Limits) -> Result<TokenBounds, Stop> {
        bounds_by_cells(self, runs, limits)
    }

    /// The engine of the real net, if this is a reduction of it.
    fn unreduced(&self) -> Option<Arc<dyn Engine>> {
        None
    }

    /// Replaces a real marking by the one that stands for it in this engine's graph.
    fn represent(&self, _cells: &mut Vec<Cell>) -> Result<()> {
        Ok(())
    }

    /// A number that is the same for two bindings just when they are one requirement.
    fn binding_class(&self, id: BindingId) -> Result<u32> {
        Ok(id.0)
    }

    /// The least transition that is the same requirement as this one.
    fn transition_class(&self, transition: TransitionId) -> TransitionId {
        transition
    }

    /// Whether a firing sequence of the real net that can be pumped proves this graph infinite.
    fn pumping_proves_infinity(&self) -> bool {
        true
    }

    /// Whether the search must finish each breadth-first level, and call
    /// [`end_level`](Self::end_level), before it starts the next.
    fn by_levels(&self) -> bool {
        false
    }

    fn end_level(&self) -> Result<()> {
        Ok(())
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
}
