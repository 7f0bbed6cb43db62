//! The reduction whose markings are the representatives of orbits.

use std::sync::Arc;

use crossbeam::queue::SegQueue;

use super::firing::OrbitExpander;
use super::{Symmetry, Worker};
use crate::engine::{
    BindingId, Cell, Engine, Equivalence, Expander, Packing, ReducedEngine, Reduction,
};
use crate::error::Result;
use crate::net::{TokenBounds, TransitionId};

pub(super) struct OrbitReduction {
    symmetry: Symmetry,
    /// Only its cells are used, so it need not follow the widenings.
    real: Arc<dyn Engine>,
    /// Workers that [`Equivalence::represent`] has finished with.
    idle: SegQueue<Box<dyn Worker>>,
}

impl OrbitReduction {
    pub fn around(inner: Arc<dyn Engine>, symmetry: Symmetry) -> Arc<dyn Engine> {
        let real = inner.unreduced().unwrap_or_else(|| inner.clone());
        ReducedEngine::around(inner, Arc::new(Self { symmetry, real, idle: SegQueue::new() }))
    }
}

impl Reduction for OrbitReduction {
    fn expander(self: Arc<Self>, inner: &Arc<dyn Engine>) -> Box<dyn Expander> {
        Box::new(OrbitExpander::new(&self.symmetry, inner))
    }

    fn equivalence(&self) -> Option<&dyn Equivalence> {
        Some(self)
    }
}

impl Equivalence for OrbitReduction {
    fn represent(&self, cells: &mut Vec<Cell>) -> Result<()> {
        let Symmetry { action, limits, .. } = &self.symmetry;
        let fresh = || action.clone().worker(self.real.clone(), limits);
        let mut worker = self.idle.pop().unwrap_or_else(fresh);
        worker.cells().clone_from(cells);
        worker.load();
        *cells = worker.representative()?;
        self.idle.push(worker);
        Ok(())
    }

    fn binding_class(&self, id: BindingId) -> Result<u32> {
        self.symmetry.action.binding_class(id)
    }

    fn transition_class(&self, transition: TransitionId) -> TransitionId {
        self.symmetry.action.transition_class(transition)
    }

    /// A place can hold whatever some place of its orbit holds in a representative.
    fn extend_bounds(&self, bounds: &mut TokenBounds) {
        let net = self.real.net();
        let class = |place| self.symmetry.place_class(place).index();
        for place in net.place_ids() {
            let own = bounds.places[place.index()];
            bounds.places[class(place)].merge(own);
        }
        bounds.places = net.place_ids().map(|place| bounds.places[class(place)]).collect();
    }

    fn has_finite_classes(&self) -> bool {
        true
    }

    fn packing(&self) -> Option<&dyn Packing> {
        None
    }

    fn needs_levels(&self) -> bool {
        false
    }

    fn end_level(&self) -> Result<()> {
        Ok(())
    }
}
