//! What expanding a batch of markings yields.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{BindingId, Word};
use crate::limits::{cancellation_point, reserve_or_unwind};
use crate::store::{Steps, Targets, Unfolded};

/// The arcs of a batch, marking after marking, as plain words.
#[derive(Debug, Default)]
pub(crate) struct Successors {
    /// The packed target of each arc, end to end.
    pub words: Vec<Word>,
    pub bindings: Vec<BindingId>,
    /// For each marking, the number of arcs up to and including its own.
    pub ends: Vec<u32>,
}

impl Successors {
    pub fn clear(&mut self) {
        self.words.clear();
        self.bindings.clear();
        self.ends.clear();
    }

    #[inline]
    pub fn push(&mut self, binding: BindingId, target: &[Word]) {
        cancellation_point();
        self.bindings.push(binding);
        match *target {
            // Most are this short, and not worth a call of `memcpy`.
            [word] => self.words.push(word),
            _ => self.words.extend_from_slice(target),
        }
    }

    /// Makes room for a target of `width` words for each of the bindings.
    #[inline]
    pub fn make_room(&mut self, width: usize) {
        let length = self.bindings.len() * width;
        // The targets may all be new, and so be copied into the store.
        let growth = length.saturating_sub(self.words.capacity());
        reserve_or_unwind((growth + length) * size_of::<Word>());
        self.words.resize(length, 0);
    }

    /// The targets of the arcs of `batch`, for a store. With `steps` it makes them itself, and needs
    /// the list `taken`.
    pub fn targets<'a>(
        &'a self,
        batch: &'a Unfolded,
        steps: Option<&'a dyn Steps>,
        taken: &'a mut Vec<u32>,
    ) -> Targets<'a> {
        let Self { words, bindings, ends } = self;
        let Some(steps) = steps else { return Targets::Successors { batch, ends, words } };
        taken.clear();
        taken.extend(bindings.iter().map(|binding| binding.0));
        Targets::Steps { batch, ends, taken, steps }
    }

    /// Closes the arcs of the current marking.
    #[inline]
    pub fn end_marking(&mut self) {
        self.ends.push(self.bindings.len() as u32);
    }

    /// The arcs of the marking at this position of the batch.
    #[inline]
    pub fn arcs(&self, marking: usize) -> Range<usize> {
        let start = marking.checked_sub(1).map_or(0, |before| self.ends[before]);
        start as usize..self.ends[marking] as usize
    }

    #[inline]
    pub fn target(&self, arc: usize, width: usize) -> &[Word] {
        &self.words[arc * width..][..width]
    }
}

/// A set of bindings, a bit each.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct BindingSet {
    words: Vec<u64>,
}

impl BindingSet {
    #[inline]
    pub fn insert(&mut self, binding: BindingId) {
        let word = binding.index() / 64;
        if word >= self.words.len() {
            self.words.resize(word + 1, 0);
        }
        self.words[word] |= 1 << (binding.0 % 64);
    }

    pub fn contains(&self, binding: BindingId) -> bool {
        self.words.get(binding.index() / 64).is_some_and(|word| word >> (binding.0 % 64) & 1 == 1)
    }

    pub fn iter(&self) -> impl Iterator<Item = BindingId> + '_ {
        (0..self.words.len() as u32 * 64).map(BindingId).filter(|&id| self.contains(id))
    }

    /// Adds the bindings whose bits are set in `words`.
    pub fn add_words(&mut self, words: &[u64]) {
        if words.len() > self.words.len() {
            self.words.resize(words.len(), 0);
        }
        self.words.iter_mut().zip(words).for_each(|(mine, theirs)| *mine |= theirs);
    }
}

/// What the expanded markings add up to.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub arcs: u64,
    pub dead_markings: u64,
    /// The bindings on those arcs.
    pub occurred: BindingSet,
}

impl Tally {
    pub fn add(&mut self, batch: &Successors) {
        (0..batch.ends.len()).for_each(|at| self.add_marking(&batch.bindings[batch.arcs(at)]));
    }

    /// Adds one marking, in which these bindings are enabled.
    #[inline]
    pub fn add_marking(&mut self, enabled: &[BindingId]) {
        self.arcs += enabled.len() as u64;
        self.dead_markings += u64::from(enabled.is_empty());
        self.add_occurrences(enabled);
    }

    #[inline]
    pub fn add_occurrences(&mut self, enabled: &[BindingId]) {
        // Nearly always all are known, and reading is faster than writing.
        if !enabled.iter().fold(true, |all, &binding| all & self.occurred.contains(binding)) {
            enabled.iter().for_each(|&binding| self.occurred.insert(binding));
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.arcs += other.arcs;
        self.dead_markings += other.dead_markings;
        self.occurred.add_words(&other.occurred.words);
    }
}
