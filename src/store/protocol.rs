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
    /// Sets an empty slot, and says whether it was empty.
    fn claim(&self, slot: usize, entry: u32, success: Ordering, failure: Ordering) -> bool;
    fn write(&self, id: Id, marking: &[Word]);
    fn holds(&self, id: Id, marking: &[Word]) -> bool;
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

    /// The id in a taken slot, if its marking may have this hash.
    #[inline(always)]
    pub fn candidate(self, entry: u32, hash: u64) -> Option<Id> {
        ((entry ^ hash as u32) & !self.id_mask == 0).then(|| (entry & self.id_mask) - 1)
    }

    /// The first slot from `slot` on that is empty or has these hash bits, and its entry.
    #[inline(always)]
    pub fn walk(self, memory: &impl Memory, mut slot: usize, hash: u64) -> (usize, u32) {
        loop {
            let entry = memory.load(slot, Acquire);
            // One test for both, since which of them holds cannot be predicted.
            if u64::from((entry ^ hash as u32) & !self.id_mask) * u64::from(entry) == 0 {
                return (slot, entry);
            }
            slot = self.next(slot);
        }
    }

    /// The id in an entry, or 0 if it is empty.
    #[inline(always)]
    pub fn id(self, entry: u32) -> Id {
        (entry & self.id_mask).saturating_sub(1)
    }

    /// Offers a marking to a slot that was empty, under an id that the caller owns.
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
        let (mut slot, entry) = (self.home(hash), self.entry(id, hash));
        while memory.load(slot, Relaxed) != 0 || !memory.claim(slot, entry, Relaxed, Relaxed) {
            slot = self.next(slot);
        }
    }
}

#[cfg(test)]
mod tests {
    use loom::sync::Arc;
    use loom::sync::atomic::{AtomicU32, AtomicU64};
    use loom::thread;

    use super::*;

    struct Model {
        shape: Shape,
        slots: Vec<AtomicU32>,
        arena: Arc<Vec<AtomicU64>>,
    }

    impl Memory for Model {
        fn load(&self, slot: usize, order: Ordering) -> u32 {
            self.slots[slot].load(order)
        }

        fn claim(&self, slot: usize, entry: u32, success: Ordering, failure: Ordering) -> bool {
            self.slots[slot].compare_exchange(0, entry, success, failure).is_ok()
        }

        fn write(&self, id: Id, marking: &[Word]) {
            self.arena[id as usize].store(marking[0], Relaxed);
        }

        fn holds(&self, id: Id, marking: &[Word]) -> bool {
            self.arena[id as usize].load(Relaxed) == marking[0]
        }
    }

    /// Every marking collides, in its hash bits and at the last slot, so that probing wraps.
    const HASH: u64 = u64::MAX;

    impl Model {
        fn new(slots: usize, arena: Arc<Vec<AtomicU64>>) -> Arc<Self> {
            let shape = Shape::new(slots);
            Arc::new(Self { shape, slots: (0..slots).map(|_| AtomicU32::new(0)).collect(), arena })
        }

        fn empty() -> Arc<Self> {
            Self::new(8, Arc::new((0..7).map(|_| AtomicU64::new(0)).collect()))
        }

        /// Interns each marking, with ids from `spare` on.
        fn insert(&self, mut spare: Id, markings: &[Word]) -> Vec<Id> {
            let intern = |&marking: &Word| {
                let id = self.shape.intern(self, self.shape.home(HASH), HASH, spare, &[marking]);
                spare += Id::from(id == spare);
                id
            };
            markings.iter().map(intern).collect()
        }
    }

    fn race<T: 'static>(
        model: &Arc<Model>,
        theirs: fn(&Model) -> T,
        mine: fn(&Model) -> T,
    ) -> (T, T) {
        let shared = Arc::clone(model);
        let other = thread::spawn(move || theirs(&shared));
        let mine = mine(model);
        (other.join().unwrap(), mine)
    }

    #[test]
    fn racing_inserts_agree_on_each_id() {
        loom::model(|| {
            let model = Model::empty();
            let (a, b) = race(&model, |m| m.insert(0, &[10, 20]), |m| m.insert(2, &[20, 10]));
            assert_eq!((a[0], a[1]), (b[1], b[0]));
            assert_ne!(a[0], a[1]);
            assert_eq!(model.slots.iter().filter(|slot| slot.load(Relaxed) != 0).count(), 2);
        });
    }

    #[test]
    fn a_table_grown_by_two_threads_keeps_every_id() {
        loom::model(|| {
            let small = Model::empty();
            assert_eq!(small.insert(0, &[10, 20]), [0, 1]);
            let large = Model::new(16, Arc::clone(&small.arena));
            race(&large, |m| m.shape.enter(m, HASH, 0), |m| m.shape.enter(m, HASH, 1));
            let (a, b) = race(&large, |m| m.insert(2, &[30, 10]), |m| m.insert(4, &[30, 20]));
            assert_eq!((a[0], a[1], b[1]), (b[0], 0, 1));
        });
    }
}
