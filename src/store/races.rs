//! Batches that race for the same slots, on every schedule and memory order that loom can make.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::atomic::Ordering::{self, Relaxed};

use loom::sync::Arc;
use loom::sync::atomic::{AtomicU32, AtomicU64};
use loom::thread;

use super::insert::SharedStore;
use super::protocol::{Memory, Shape};
use super::{Cursor, Id, Word};

/// A store of one-word markings in loom's atomics. Each block has two ids.
struct Model {
    shape: Shape,
    slots: Vec<AtomicU32>,
    arena: Vec<AtomicU64>,
    next_block: AtomicU32,
}

impl Memory for &Model {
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

    fn prefetch_slot(&self, _: usize) {}

    fn prefetch_marking(&self, _: Id, _: usize, _: usize) {}
}

impl SharedStore for Model {
    /// Every walk starts at the last slot, so that it wraps. Markings with the same tens, such as
    /// 10 and 11, have the same hash bits too.
    fn hash(marking: &[Word]) -> u64 {
        u64::MAX << 32 | (marking[0] / 10) << 8
    }

    fn shape(&self) -> Shape {
        self.shape
    }

    fn memory(&self) -> impl Memory {
        self
    }

    fn take_block(&self) -> Option<Range<Id>> {
        let first = self.next_block.fetch_add(2, Relaxed);
        (first < self.arena.len() as Id).then_some(first..first + 2)
    }
}

/// A marking that an insert has given an id.
struct Inserted {
    marking: Word,
    id: Id,
    is_fresh: bool,
}

impl Model {
    fn with_ids(ids: usize) -> Arc<Self> {
        Arc::new(Self {
            shape: Shape::new(16),
            slots: (0..16).map(|_| AtomicU32::new(0)).collect(),
            arena: (0..ids).map(|_| AtomicU64::new(0)).collect(),
            next_block: AtomicU32::new(0),
        })
    }

    fn insert(&self, batch: &[Word]) -> Vec<Inserted> {
        let mut cursor = Cursor::default();
        let is_whole = cursor.insert::<_, 1>(self, batch, 1).is_ok();
        let each = (0..).zip(batch.iter().zip(&cursor.ids)).map(|(position, (&marking, &id))| {
            Inserted { marking, id, is_fresh: cursor.fresh.contains(&position) }
        });
        each.filter(|inserted| is_whole || inserted.is_fresh).collect()
    }

    /// Each marking must have one id, which holds it, one slot, and one insert that found it new.
    fn check(&self, inserted: &[Inserted]) {
        let ids: BTreeMap<_, _> = inserted.iter().map(|each| (each.marking, each.id)).collect();
        for each in inserted {
            assert!(ids[&each.marking] == each.id && self.holds(each.id, &[each.marking]));
        }
        let fresh: Vec<_> = inserted.iter().filter(|each| each.is_fresh).collect();
        let distinct: BTreeSet<_> = fresh.iter().map(|each| each.marking).collect();
        let taken = self.slots.iter().filter(|slot| slot.load(Relaxed) != 0).count();
        assert_eq!([fresh.len(), distinct.len(), taken], [ids.len(); 3]);
    }
}

/// Runs `work` on two threads, as worker 0 and worker 1.
fn race<T: 'static>(
    model: &Arc<Model>,
    work: impl Fn(&Model, usize) -> T + Copy + 'static,
) -> [T; 2] {
    let shared = Arc::clone(model);
    let other = thread::spawn(move || work(&shared, 1));
    [work(model, 0), other.join().unwrap()]
}

/// Races two batches in a store that has `ids` ids, and holds the markings `old`.
fn race_batches(ids: usize, old: &'static [Word], batches: [&'static [Word]; 2]) {
    loom::model(move || {
        let model = Model::with_ids(ids);
        let mut inserted = model.insert(old);
        inserted
            .extend(race(&model, move |m, worker| m.insert(batches[worker])).into_iter().flatten());
        model.check(&inserted);
    });
}

#[test]
fn batches_of_the_same_new_markings_agree_on_each_id() {
    race_batches(8, &[], [&[10, 20], &[20, 10]]);
}

#[test]
fn markings_with_equal_hash_bits_get_different_ids() {
    race_batches(8, &[], [&[10, 11], &[11, 10]]);
    race_batches(8, &[10], [&[11, 10], &[12, 11]]);
}

#[test]
fn a_marking_that_is_twice_in_a_batch_is_new_once() {
    race_batches(8, &[], [&[10, 10], &[10]]);
}

#[test]
fn a_full_store_has_entered_just_the_fresh_markings() {
    race_batches(2, &[], [&[10, 20, 30], &[20]]);
}

#[test]
fn a_table_filled_by_two_threads_keeps_every_id() {
    const OLD: [Word; 2] = [10, 11];
    loom::model(|| {
        let model = Model::with_ids(8);
        let mut inserted = model.insert(&OLD);
        model.slots.iter().for_each(|slot| slot.store(0, Relaxed));
        race(&model, |m, worker| m.shape.enter(&m, Model::hash(&OLD[worker..]), worker as Id));
        inserted
            .extend(race(&model, |m, worker| m.insert(&[20, OLD[worker]])).into_iter().flatten());
        model.check(&inserted);
    });
}
