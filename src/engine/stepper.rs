//! Firing one marking at a time, in cells, for work that is not the search.

use std::sync::Arc;

use super::{BindingId, Cell, Engine, Expander, Fault, Successors, Word};
use crate::error::Result;
use crate::limits::cancellation_point;
use crate::net::Binding;

/// Hides packing from its caller, and widens its own engine when a cell overflows.
pub(crate) struct Stepper {
    engine: Arc<dyn Engine>,
    expander: Box<dyn Expander>,
    packed: Vec<Word>,
    successors: Successors,
}

impl Stepper {
    pub fn new(engine: Arc<dyn Engine>) -> Self {
        let (expander, packed) = (engine.expander(), vec![0; engine.width()]);
        Self { engine, expander, packed, successors: Successors::default() }
    }

    pub fn engine(&self) -> &Arc<dyn Engine> {
        &self.engine
    }

    /// The bindings enabled in a reachable marking, in binding order.
    pub fn enabled(&mut self, cells: &[Cell]) -> Result<&[BindingId]> {
        loop {
            cancellation_point();
            let packed = self.engine.pack(cells, &mut self.packed);
            match packed.and_then(|()| self.expander.expand(&self.packed, &mut self.successors)) {
                Ok(()) => return Ok(&self.successors.bindings),
                Err(Fault::Overflow) => *self = Self::new(self.engine.widened()?),
                Err(Fault::Model(error)) => return Err(error),
            }
        }
    }

    /// As [`enabled`](Self::enabled), given only the cells that are not 0. The engine is a ground one.
    pub fn enabled_in_filled(&mut self, filled: &[(usize, Cell)]) -> Result<&[BindingId]> {
        cancellation_point();
        let changes = Vec::from_iter(filled.iter().map(|&(cell, value)| (cell as u32, 0, value)));
        self.packed.fill(0);
        if self.engine.packing().repack(&changes, &mut self.packed)
            && self.expander.expand(&self.packed, &mut self.successors).is_ok()
        {
            return Ok(&self.successors.bindings);
        }
        self.enabled(&self.all_cells(filled))
    }

    pub fn all_cells(&self, filled: &[(usize, Cell)]) -> Vec<Cell> {
        let mut cells = vec![0; self.engine.ground().map_or(0, |ground| ground.places.len())];
        filled.iter().for_each(|&(cell, value)| cells[cell] = value);
        cells
    }

    /// As [`target`](Self::target), but only the cells that are not 0.
    pub fn filled_target(&self, position: usize) -> Vec<(usize, Cell)> {
        self.engine.packing().filled_cells(self.successors.target(position, self.packed.len()))
    }

    /// Whether a search that has reached the last marking by one binding looks up where another
    /// leads. It does not if it is sure to get there in the other order.
    pub fn probes(&mut self, reached_by: BindingId, next: BindingId) -> bool {
        let (mut probed, mut tally) = (Successors::default(), super::Tally::default());
        let reached =
            self.expander.reach(&self.packed, Some(&[reached_by]), &mut probed, &mut tally);
        reached.is_err() || probed.bindings.contains(&next)
    }

    /// Fires a firing sequence from `cells`.
    pub fn follow(&mut self, steps: &[Binding], cells: &mut Vec<Cell>) -> Result<()> {
        for step in steps {
            let engine = Arc::clone(&self.engine);
            let position =
                self.enabled(cells)?.binary_search_by(|&id| engine.binding(id).cmp(step));
            self.target(position.expect("the steps are a firing sequence"), cells);
        }
        Ok(())
    }

    /// Whether a binding in the last answer of [`enabled`](Self::enabled) leads to these cells.
    pub fn leads_to(&mut self, cells: &[Cell]) -> bool {
        let mut targets = self.successors.words.chunks_exact(self.packed.len());
        self.engine.pack(cells, &mut self.packed).is_ok()
            && targets.any(|target| target == self.packed)
    }

    /// Replaces `cells` with where the binding at this position of the last answer of
    /// [`enabled`](Self::enabled) leads.
    pub fn target(&self, position: usize, cells: &mut Vec<Cell>) {
        cancellation_point();
        self.engine.unpack(self.successors.target(position, self.packed.len()), cells);
    }
}
