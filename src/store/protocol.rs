//! The lock-free protocol of the table, written over any memory so that loom can check it.
//!
//! Linear probing with no deletion. A slot changes once, from 0 to an entry. A worker first writes
//! the marking under an id of its own and then publishes the id with a release; whoever acquires
//! the entry therefore sees the marking. The loser of a race keeps its id for the next marking.

use std::sync::atomic::Ordering::{self, Acquire, Relaxed, Release};

use super::{Id, Word};

/// The slots and the arena.
pub(super) trait Memory {
    fn load(&self, slot: usize, order: Ordering) -> u32;
    /// Sets a slot that has just been read as empty, and says whether it still was.
    fn claim(&self, slot: usize, entry: u32, success: Ordering, failure: Ordering) -> bool;
    fn write(&self, id: Id, marking: &[Word]);
    /// Whether the arena has `marking` under `id`.
    fn holds(&self, id: Id, marking: &[Word]) -> bool;
    /// A later slot, or one past the last, if all before it were seen to be taken by entries that differ
    /// from `bits` under `mask`. Those never change, so this is only a short cut.
    fn skip(&self, slot: usize, _bits: u32, _mask: u32) -> usize {
        slot
    }
    fn prefetch_slot(&self, slot: usize);
    /// Prefetches the word that comes `offset` after the start of the marking with this id.
    fn prefetch_marking(&self, id: Id, width: usize, offset: usize);
}

#[inline(always)]
pub(super) fn hash_words(words: impl Iterator<Item = Word>) -> u64 {
    let mixed = words.fold(0x243f_6a88_85a3_08d3, |state: u64, word| {
        let product = u128::from(state ^ word) * 0x9e37_79b9_7f4a_7c15;
        product as u64 ^ (product >> 64) as u64
    });
    mixed.wrapping_mul(0xd6e8_feb8_6659_fd93)
}

#[inline(always)]
pub(crate) fn hash(marking: &[Word]) -> u64 {
    hash_words(marking.iter().copied())
}

/// How hashes and ids map to a table's slots and entries.
///
/// An entry has `id + 1` in as many low bits as the table's size needs, and hash bits in the rest.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    slots: usize,
    id_mask: u32,
}

impl Shape {
    pub fn new(slots: usize) -> Self {
        let id_mask = u32::try_from((slots as u64).next_power_of_two() - 1).unwrap_or(u32::MAX);
        Self { slots, id_mask }
    }

    pub fn slots(self) -> usize {
        self.slots
    }

    /// The slot at which the walk for this hash starts.
    #[inline(always)]
    pub fn home(self, hash: u64) -> usize {
        ((u128::from(hash) * self.slots as u128) >> 64) as usize
    }

    #[inline(always)]
    pub fn next(self, slot: usize) -> usize {
        if slot + 1 == self.slots { 0 } else { slot + 1 }
    }

    #[inline(always)]
    fn entry(self, id: Id, hash: u64) -> u32 {
        hash as u32 & !self.id_mask | (id + 1)
    }

    /// The first slot from `slot` on that is empty or has these hash bits, and its entry.
    #[inline(always)]
    pub fn walk(self, memory: &impl Memory, slot: usize, hash: u64) -> (usize, u32) {
        self.resume(memory, self.skip(memory, slot, hash as u32, !self.id_mask), hash)
    }

    /// The same, where `slot` is likely to be the answer.
    #[inline(always)]
    pub fn resume(self, memory: &impl Memory, mut slot: usize, hash: u64) -> (usize, u32) {
        loop {
            let entry = memory.load(slot, Acquire);
            // One test for both, since which of them holds cannot be predicted.
            if u64::from((entry ^ hash as u32) & !self.id_mask) * u64::from(entry) == 0 {
                return (slot, entry);
            }
            slot = self.skip(memory, self.next(slot), hash as u32, !self.id_mask);
        }
    }

    #[inline(always)]
    fn skip(self, memory: &impl Memory, slot: usize, bits: u32, mask: u32) -> usize {
        Some(memory.skip(slot, bits, mask)).filter(|&slot| slot < self.slots).unwrap_or(0)
    }

    /// The id in an entry, or 0 if it is empty.
    #[inline(always)]
    pub fn id(self, entry: u32) -> Id {
        (entry & self.id_mask).saturating_sub(1)
    }

    /// Writes a marking under an id that the caller owns, and enters it in a slot that was empty.
    /// False if another worker has taken the slot first.
    #[inline(always)]
    pub fn publish(
        self,
        memory: &impl Memory,
        slot: usize,
        hash: u64,
        id: Id,
        marking: &[Word],
    ) -> bool {
        memory.write(id, marking);
        memory.claim(slot, self.entry(id, hash), Release, Relaxed)
    }

    /// The id of a marking, which is `spare` if it is new. No slot from the marking's home up to
    /// `slot` may hold it.
    #[inline(always)]
    pub fn intern(
        self,
        memory: &impl Memory,
        mut slot: usize,
        hash: u64,
        spare: Id,
        marking: &[Word],
    ) -> Id {
        loop {
            slot = match self.walk(memory, slot, hash) {
                (slot, 0) if self.publish(memory, slot, hash, spare, marking) => return spare,
                (slot, 0) => slot,
                (_, entry) if memory.holds(self.id(entry), marking) => return self.id(entry),
                (slot, _) => self.next(slot),
            };
        }
    }

    /// Enters a marking that is in the arena and not in the table, while nobody looks anything up.
    #[inline(always)]
    pub fn enter(self, memory: &impl Memory, hash: u64, id: Id) {
        let mut slot = self.skip(memory, self.home(hash), 0, u32::MAX);
        let entry = self.entry(id, hash);
        while memory.load(slot, Relaxed) != 0 || !memory.claim(slot, entry, Relaxed, Relaxed) {
            slot = self.skip(memory, self.next(slot), 0, u32::MAX);
        }
    }
}
