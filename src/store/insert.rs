//! Inserting a batch, in three passes that keep many cache misses in flight.
//!
//! The passes are written over a [`SharedStore`], so that loom checks the code that the search
//! runs.

use std::ops::Range;
use std::sync::atomic::Ordering;

use super::protocol::{self, Memory, Shape};
use super::vector::{fastest, known, with_width};
use super::{Id, Store, Word};

/// How many markings ahead a slot is fetched: about the misses that a core can have in flight.
const AHEAD: usize = 32;

/// When a new marking is written, the arena is fetched this many words further on.
const WORDS_AHEAD: usize = 64;

/// The store has no more ids, and must [grow](Store::grow).
#[derive(Debug)]
pub(super) struct Full;

/// What an insert shares with the other workers.
pub(super) trait SharedStore {
    fn hash(marking: &[Word]) -> u64;
    fn shape(&self) -> Shape;
    fn memory(&self) -> impl Memory;
    /// Ids that no other worker has, unless all are taken.
    fn take_block(&self) -> Option<Range<Id>>;
}

/// One worker's ids and scratch space, and the outcome of its last batch.
#[derive(Default)]
pub(crate) struct Cursor {
    /// The ids that this worker has taken and not used yet.
    block: Range<Id>,
    hashes: Vec<u64>,
    /// The slot at which each marking's walk has stopped.
    stops: Vec<usize>,
    /// Positions in the batch: in `vacant` those whose walk stopped at an empty slot, and in
    /// `matched` those where it stopped at equal hash bits. Only the start of each list is in use.
    vacant: Vec<u32>,
    matched: Vec<u32>,
    /// The id of each marking of the batch.
    pub ids: Vec<Id>,
    /// The positions of those that were new, in the order of their ids.
    pub fresh: Vec<u32>,
    /// Slots that another worker took first.
    pub lost_races: u64,
}

impl Store {
    /// Interns each packed marking. After [`Full`], only those in `fresh` have their ids.
    pub fn insert(&self, cursor: &mut Cursor, markings: &[Word]) -> Result<(), Full> {
        with_width!(self.width(), WIDTH => fastest(
            #[inline(always)]
            || cursor.insert::<_, WIDTH>(self, markings, self.width())
        ))
    }

    /// What [`find_all`](Self::find_all) gives for a marking that is not stored.
    pub const ABSENT: Id = Id::MAX;

    /// Replaces `ids` with the id of each marking, while nothing is inserted.
    pub fn find_all(&self, markings: &[Word], ids: &mut Vec<Id>) {
        with_width!(self.width(), WIDTH => fastest(
            #[inline(always)]
            || self.find_as::<WIDTH>(markings, ids)
        ));
    }

    /// The table and then the arena are fetched for a stretch of markings before either is read.
    #[inline(always)]
    fn find_as<const WIDTH: usize>(&self, markings: &[Word], ids: &mut Vec<Id>) {
        const STRETCH: usize = u64::BITS as usize;
        let (width, table, shape) = (known::<WIDTH>(self.width()), self.table(), self.shape);
        ids.resize(markings.len() / width, 0);
        let mut walks = [(0, 0, 0); STRETCH];
        for (markings, ids) in markings.chunks(STRETCH * width).zip(ids.chunks_mut(STRETCH)) {
            for (marking, (hash, slot, _)) in markings.chunks_exact(width).zip(&mut walks) {
                *hash = protocol::hash(marking);
                *slot = shape.home(*hash);
                table.prefetch_slot(*slot);
            }
            for (hash, slot, entry) in &mut walks[..ids.len()] {
                (*slot, *entry) = shape.walk(&table, *slot, *hash);
                table.prefetch_marking(shape.id(*entry), width, 0);
            }
            // A large table has few hash bits, so many walks go on, and their misses overlap too.
            let mut open = u64::MAX >> (STRETCH - ids.len());
            while open != 0 {
                let mut left = std::mem::take(&mut open);
                while left != 0 {
                    let at = left.trailing_zeros() as usize;
                    let (hash, slot, entry) = &mut walks[at];
                    ids[at] = if *entry == 0 { Self::ABSENT } else { shape.id(*entry) };
                    if *entry != 0 && !table.holds(ids[at], &markings[at * width..][..width]) {
                        (*slot, *entry) = shape.walk(&table, shape.next(*slot), *hash);
                        table.prefetch_marking(shape.id(*entry), width, 0);
                        open |= 1 << at;
                    }
                    left &= left - 1;
                }
            }
        }
    }

    /// Enters a run of the arena's markings in a new table.
    #[inline(always)]
    pub(super) fn enter(&self, run: Range<Id>, hashes: &mut Vec<u64>) {
        hashes.clear();
        with_width!(self.width(), WIDTH => {
            let markings = self.arena.run(run.clone()).chunks_exact(known::<WIDTH>(self.width()));
            hashes.extend(markings.map(|marking| {
                protocol::hash_words(marking.iter().map(|word| word.load(Ordering::Relaxed)))
            }));
        }, 1 2);
        let table = self.table();
        let shape = self.shape;
        for (at, id) in run.enumerate() {
            if let Some(&ahead) = hashes.get(at + AHEAD) {
                table.prefetch_slot(shape.home(ahead));
            }
            shape.enter(&table, hashes[at], id);
        }
    }
}

impl Cursor {
    pub(super) fn unused(&self) -> Range<Id> {
        self.block.clone()
    }

    /// `WIDTH` is `width`, or 0 if that is not known at compile time.
    #[inline(always)]
    pub(super) fn insert<S: SharedStore, const WIDTH: usize>(
        &mut self,
        store: &S,
        markings: &[Word],
        width: usize,
    ) -> Result<(), Full> {
        let width = known::<WIDTH>(width);
        self.hashes.clear();
        self.hashes.extend(markings.chunks_exact(width).map(S::hash));
        let count = self.hashes.len();
        self.ids.resize(count, 0);
        self.fresh.clear();
        if self.stops.len() < count {
            self.stops.resize(count, 0);
            self.vacant.resize(count, 0);
            self.matched.resize(count, 0);
        }
        let mut matches = self.look_up(store);
        let mut vacancies = count - matches;
        while vacancies + matches > 0 {
            matches = self.fill_vacancies(store, (vacancies, matches), markings, width)?;
            (vacancies, matches) = self.confirm(store, matches, markings, width);
        }
        Ok(())
    }

    /// The first pass: sorts the batch into `vacant` and `matched`, and returns the length of
    /// `matched`. It writes to no slot, because an atomic write would wait for the prefetches.
    #[inline(always)]
    fn look_up(&mut self, store: &impl SharedStore) -> usize {
        let table = store.memory();
        let shape = store.shape();
        let hashes = &self.hashes[..];
        let stops = &mut self.stops[..hashes.len()];
        let ids = &mut self.ids[..hashes.len()];
        let vacant = &mut self.vacant[..];
        let matched = &mut self.matched[..];
        stops.iter_mut().zip(hashes).for_each(|(stop, &hash)| *stop = shape.home(hash));
        stops.iter().take(AHEAD).for_each(|&home| table.prefetch_slot(home));
        let mut matches = 0;
        for (at, &hash) in hashes.iter().enumerate() {
            if let Some(&ahead) = stops.get(at + AHEAD) {
                table.prefetch_slot(ahead);
            }
            let entry;
            (stops[at], entry) = shape.walk(&table, stops[at], hash);
            ids[at] = shape.id(entry);
            // Both lists are written and only one grows, which spares an unpredictable branch.
            (vacant[at - matches], matched[matches]) = (at as u32, at as u32);
            matches += usize::from(entry != 0);
        }
        matches
    }

    /// The second pass: publishes the markings in `vacant`. If equal hash bits have been entered
    /// since the first pass, the marking joins `matched` instead. Returns the new length of that.
    #[inline(always)]
    fn fill_vacancies(
        &mut self,
        store: &impl SharedStore,
        (vacancies, mut matches): (usize, usize),
        markings: &[Word],
        width: usize,
    ) -> Result<usize, Full> {
        let Self { block, hashes, stops, vacant, matched, ids, fresh, lost_races } = self;
        let table = store.memory();
        let shape = store.shape();
        for &position in &vacant[..vacancies] {
            let at = position as usize;
            let marking = &markings[at * width..][..width];
            let hash = hashes[at];
            let (slot, entry) = shape.resume(&table, stops[at], hash);
            if entry != 0 {
                (stops[at], ids[at], matched[matches]) = (slot, shape.id(entry), position);
                matches += 1;
                continue;
            }
            let spare = spare_id(store, block)?;
            if spare % 4 == 0 || width > 2 {
                table.prefetch_marking(spare, width, WORDS_AHEAD);
            }
            ids[at] = if shape.publish(&table, slot, hash, spare, marking) {
                spare
            } else {
                *lost_races += 1;
                intern(store, slot, hash, spare, marking)
            };
            if ids[at] == spare {
                block.start += 1;
                fresh.push(position);
            }
        }
        Ok(matches)
    }

    /// The third pass: compares the markings in `matched` with the arena. Where only the hash bits
    /// were equal, as is common in a large table, the walk goes on and the marking joins one of the
    /// two lists again. Returns their new lengths.
    #[inline(always)]
    fn confirm(
        &mut self,
        store: &impl SharedStore,
        matches: usize,
        markings: &[Word],
        width: usize,
    ) -> (usize, usize) {
        let Self { hashes, stops, vacant, matched, ids, .. } = self;
        let (table, shape) = (store.memory(), store.shape());
        let (matched, ids) = (&mut matched[..matches], &mut ids[..]);
        let fetch = |id| table.prefetch_marking(id, width, 0);
        matched.iter().take(AHEAD).for_each(|&position| fetch(ids[position as usize]));
        let (mut vacancies, mut again) = (0, 0);
        for number in 0..matches {
            if let Some(&ahead) = matched.get(number + AHEAD) {
                fetch(ids[ahead as usize]);
            }
            let position = matched[number];
            let at = position as usize;
            if !table.holds(ids[at], &markings[at * width..][..width]) {
                let entry;
                (stops[at], entry) = shape.walk(&table, shape.next(stops[at]), hashes[at]);
                ids[at] = shape.id(entry);
                (vacant[vacancies], matched[again]) = (position, position);
                vacancies += usize::from(entry == 0);
                again += usize::from(entry != 0);
            }
        }
        (vacancies, again)
    }
}

/// Kept out of line, since it is rare and the loops above need their registers.
#[inline(never)]
fn intern(store: &impl SharedStore, slot: usize, hash: u64, spare: Id, marking: &[Word]) -> Id {
    store.shape().intern(&store.memory(), slot, hash, spare, marking)
}

/// The id that the worker's next new marking gets.
#[inline(always)]
fn spare_id(store: &impl SharedStore, block: &mut Range<Id>) -> Result<Id, Full> {
    if block.start == block.end {
        *block = store.take_block().ok_or(Full)?;
    }
    Ok(block.start)
}
