//! The cut of a local configuration, as its difference from the initial cut.

use super::{ConditionId, Slot};

/// Sorted by slot. `None` is a slot that is marked at first and empty here.
#[derive(Clone, Debug, Default)]
pub(super) struct Cut(Vec<(Slot, Option<ConditionId>)>);

impl Cut {
    pub fn changes(&self) -> &[(Slot, Option<ConditionId>)] {
        &self.0
    }

    pub fn holds(&self, slot: Slot, condition: ConditionId) -> bool {
        let found = self.0.binary_search_by_key(&slot, |change| change.0);
        found.is_ok_and(|at| self.0[at].1 == Some(condition))
    }
}

/// A cut on which events are fired, at a cost that does not depend on the number of slots.
pub(super) struct WorkingCut {
    initial: Vec<Option<ConditionId>>,
    current: Vec<Option<ConditionId>>,
    touched: Vec<Slot>,
}

impl WorkingCut {
    pub fn new(initial: Vec<Option<ConditionId>>) -> Self {
        Self { current: initial.clone(), initial, touched: Vec::new() }
    }

    pub fn initial(&self, slot: Slot) -> Option<ConditionId> {
        self.initial[slot as usize]
    }

    /// Puts a condition in a slot, or empties it. Returns the condition that was there.
    pub fn set(&mut self, slot: Slot, condition: Option<ConditionId>) -> Option<ConditionId> {
        self.touched.push(slot);
        std::mem::replace(&mut self.current[slot as usize], condition)
    }

    /// Returns the cut, and resets this to the initial one.
    pub fn take(&mut self) -> Cut {
        // Mostly one sorted run, which the stable sort is quick on.
        self.touched.sort();
        let changes = self.touched.drain(..).filter_map(|slot| {
            let initial = self.initial[slot as usize];
            let held = std::mem::replace(&mut self.current[slot as usize], initial);
            (held != initial).then_some((slot, held))
        });
        Cut(changes.collect())
    }
}
