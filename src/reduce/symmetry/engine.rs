//! The engine whose markings are the representatives of orbits.

use std::sync::Arc;

use crossbeam::queue::SegQueue;

use super::firing::Firing;
use super::{Symmetry, Worker};
use crate::engine::{BindingId, Cell, Converter, Engine, Expander, Fault, Word};
use crate::error::Result;
use crate::limits::{Limits, Stop};
use crate::net::{Binding, GroundNet, Marking, Net, TokenBounds, TransitionId};

pub(super) struct OrbitEngine {
    symmetry: Symmetry,
    inner: Arc<dyn Engine>,
    /// Workers that [`Engine::represent`] has finished with.
    idle: SegQueue<Box<dyn Worker>>,
}

impl OrbitEngine {
    pub fn around(inner: Arc<dyn Engine>, symmetry: Symmetry) -> Arc<dyn Engine> {
        Arc::new(Self { symmetry, inner, idle: SegQueue::new() })
    }

    fn real(&self) -> Arc<dyn Engine> {
        self.inner.unreduced().unwrap_or_else(|| self.inner.clone())
    }
}

impl Engine for OrbitEngine {
    fn net(&self) -> &Arc<Net> {
        self.inner.net()
    }

    fn ground(&self) -> Option<&Arc<GroundNet>> {
        self.inner.ground()
    }

    fn width(&self) -> usize {
        self.inner.width()
    }

    fn initial(&self) -> Vec<Cell> {
        self.inner.initial()
    }

    fn expander(&self) -> Box<dyn Expander> {
        Box::new(Firing::new(&self.symmetry, &self.inner))
    }

    fn unpack(&self, packed: &[Word], cells: &mut Vec<Cell>) {
        self.inner.unpack(packed, cells);
    }

    fn pack(&self, cells: &[Cell], packed: &mut [Word]) -> Result<(), Fault> {
        self.inner.pack(cells, packed)
    }

    fn widened(&self) -> Result<Arc<dyn Engine>> {
        Ok(Self::around(self.inner.widened()?, self.symmetry.clone()))
    }

    fn packing(&self) -> Option<Vec<u32>> {
        self.inner.packing()
    }

    fn with_packing(&self, packing: &[u32]) -> Option<Arc<dyn Engine>> {
        Some(Self::around(self.inner.with_packing(packing)?, self.symmetry.clone()))
    }

    fn converter<'a>(&'a self, old: &'a dyn Engine) -> Converter<'a> {
        self.inner.converter(old)
    }

    fn marking(&self, cells: &[Cell]) -> Marking {
        self.inner.marking(cells)
    }

    fn binding(&self, id: BindingId) -> Binding {
        self.inner.binding(id)
    }

    fn bounds(&self, runs: &[&[Word]], limits: &Limits) -> Result<TokenBounds, Stop> {
        let mut bounds = self.real().bounds(runs, limits)?;
        let class = |place| self.symmetry.place_class(place).index();
        for place in self.net().place_ids() {
            let own = bounds.places[place.index()];
            bounds.places[class(place)].merge(own);
        }
        bounds.places = self.net().place_ids().map(|place| bounds.places[class(place)]).collect();
        Ok(bounds)
    }

    fn unreduced(&self) -> Option<Arc<dyn Engine>> {
        Some(self.real())
    }

    fn represent(&self, cells: &mut Vec<Cell>) -> Result<()> {
        let fresh = || self.symmetry.action.clone().worker(self.real(), &self.symmetry.limits);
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

    fn pumping_proves_infinity(&self) -> bool {
        self.inner.pumping_proves_infinity()
    }

    fn by_levels(&self) -> bool {
        self.inner.by_levels()
    }

    fn end_level(&self) -> Result<()> {
        self.inner.end_level()
    }
}
