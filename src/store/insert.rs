//! Inserting a batch, in passes that keep many cache misses in flight.

use std::ops::Range;
use std::sync::atomic::Ordering;

use super::protocol::{self, Memory};
use super::vector::{fastest, known, prefetch, with_width};
use super::{Id, Store, Word};

/// How many markings ahead a slot is fetched: about the misses that a core can have in flight.
const AHEAD: usize = 32;

/// The arena is fetched this far ahead of a new marking.
const WORDS_AHEAD: usize = 64;

/// The store has no more ids, and must [grow](Store::grow).
#[derive(Debug)]
pub(crate) struct Full;

/// One worker's ids and scratch space, and the outcome of its last batch.
#[derive(Default)]
pub(crate) struct Cursor {
    block: Range<Id>,
    hashes: Vec<u64>,
    /// The slot at which each marking's walk has stopped.
    stops: Vec<usize>,
    /// Positions in the batch: those whose slot was empty, and those where the hash bits agree.
    /// Only the start of each list is in use.
    vacant: Vec<u32>,
    doubtful: Vec<u32>,
    /// The id of each marking of the batch.
    pub ids: Vec<Id>,
    /// The positions of those that were new, in the order of their ids.
    pub fresh: Vec<u32>,
    /// Slots that another worker took first.
    pub lost_races: u64,
}

impl Cursor {
    pub(super) fn unused(&self) -> Range<Id> {
        self.block.clone()
    }
}

impl Store {
    /// Interns each packed marking. After [`Full`], only those in `fresh` have their ids.
    pub fn insert(&self, cursor: &mut Cursor, markings: &[Word]) -> Result<(), Full> {
        with_width!(self.width(), WIDTH => fastest(
            #[inline(always)]
            || self.insert_as::<WIDTH>(cursor, markings)
        ))
    }

    #[inline(always)]
    fn insert_as<const WIDTH: usize>(
        &self,
        cursor: &mut Cursor,
        markings: &[Word],
    ) -> Result<(), Full> {
        let width = known::<WIDTH>(self.width());
        cursor.hashes.clear();
        cursor.hashes.extend(markings.chunks_exact(width).map(protocol::hash));
        let count = cursor.hashes.len();
        cursor.ids.resize(count, 0);
        cursor.fresh.clear();
        if cursor.stops.len() < count {
            cursor.stops.resize(count, 0);
            cursor.vacant.resize(count, 0);
            cursor.doubtful.resize(count, 0);
        }
        let doubts = self.look_up(cursor);
        let doubts = self.fill_vacancies(cursor, doubts, markings, width)?;
        self.confirm(cursor, doubts, markings, width)
    }

    /// Sorts the batch into the vacant and the doubtful, and counts the doubtful. It writes to no
    /// slot, because an atomic write would wait for the prefetches.
    #[inline(always)]
    fn look_up(&self, cursor: &mut Cursor) -> usize {
        let (table, shape, hashes) = (self.table(), self.shape, &cursor.hashes[..]);
        let (stops, ids) = (&mut cursor.stops[..hashes.len()], &mut cursor.ids[..hashes.len()]);
        let (vacant, doubtful) = (&mut cursor.vacant[..], &mut cursor.doubtful[..]);
        stops.iter_mut().zip(hashes).for_each(|(stop, &hash)| *stop = shape.home(hash));
        stops.iter().take(AHEAD).for_each(|&home| prefetch(table.slots, home));
        let mut doubts = 0;
        for (at, &hash) in hashes.iter().enumerate() {
            if let Some(&ahead) = stops.get(at + AHEAD) {
                prefetch(table.slots, ahead);
            }
            let entry;
            (stops[at], entry) = shape.walk(&table, stops[at], hash);
            ids[at] = shape.id(entry);
            (vacant[at - doubts], doubtful[doubts]) = (at as u32, at as u32);
            doubts += usize::from(entry != 0);
        }
        doubts
    }

    /// Publishes the vacant markings. One whose slot has been taken since becomes doubtful.
    #[inline(always)]
    fn fill_vacancies(
        &self,
        cursor: &mut Cursor,
        mut doubts: usize,
        markings: &[Word],
        width: usize,
    ) -> Result<usize, Full> {
        let Cursor { block, hashes, stops, vacant, doubtful, ids, fresh, lost_races } = cursor;
        let (table, shape) = (self.table(), self.shape);
        for &position in &vacant[..hashes.len() - doubts] {
            let at = position as usize;
            let (marking, hash) = (&markings[at * width..][..width], hashes[at]);
            let (slot, entry) = shape.walk(&table, stops[at], hash);
            if entry != 0 {
                (stops[at], ids[at], doubtful[doubts]) = (slot, shape.id(entry), position);
                doubts += 1;
                continue;
            }
            let spare = self.spare_id(block)?;
            prefetch(self.arena.marking(spare, width), WORDS_AHEAD);
            ids[at] = if shape.publish(&table, slot, hash, spare, marking) {
                spare
            } else {
                *lost_races += 1;
                self.intern(slot, hash, spare, marking)
            };
            if ids[at] == spare {
                block.start += 1;
                fresh.push(position);
            }
        }
        Ok(doubts)
    }

    /// Compares the doubtful markings with the arena.
    #[inline(always)]
    fn confirm(
        &self,
        cursor: &mut Cursor,
        doubts: usize,
        markings: &[Word],
        width: usize,
    ) -> Result<(), Full> {
        let Cursor { block, hashes, stops, doubtful, ids, fresh, .. } = cursor;
        let (table, doubtful, ids) = (self.table(), &doubtful[..doubts], &mut ids[..]);
        let fetch = |id| prefetch(self.arena.marking(id, width), 0);
        doubtful.iter().take(AHEAD).for_each(|&position| fetch(ids[position as usize]));
        for (number, &position) in doubtful.iter().enumerate() {
            if let Some(&ahead) = doubtful.get(number + AHEAD) {
                fetch(ids[ahead as usize]);
            }
            let at = position as usize;
            let marking = &markings[at * width..][..width];
            if !table.holds(ids[at], marking) {
                let spare = self.spare_id(block)?;
                ids[at] = self.intern(self.shape.next(stops[at]), hashes[at], spare, marking);
                if ids[at] == spare {
                    block.start += 1;
                    fresh.push(position);
                }
            }
        }
        Ok(())
    }

    /// Kept out of line, since it is rare and the loops above need their registers.
    #[inline(never)]
    fn intern(&self, slot: usize, hash: u64, spare: Id, marking: &[Word]) -> Id {
        self.shape.intern(&self.table(), slot, hash, spare, marking)
    }

    #[inline(always)]
    fn spare_id(&self, block: &mut Range<Id>) -> Result<Id, Full> {
        if block.start == block.end {
            *block = self.take_block().ok_or(Full)?;
        }
        Ok(block.start)
    }

    /// Enters a run of the arena's markings in a new table.
    pub(super) fn enter(&self, run: Range<Id>, hashes: &mut Vec<u64>) {
        let markings = self.arena.run(run.clone()).chunks_exact(self.width());
        hashes.clear();
        hashes.extend(markings.map(|marking| {
            protocol::hash_words(marking.iter().map(|word| word.load(Ordering::Relaxed)))
        }));
        let (table, shape) = (self.table(), self.shape);
        for (at, id) in run.enumerate() {
            if let Some(&ahead) = hashes.get(at + AHEAD) {
                prefetch(table.slots, shape.home(ahead));
            }
            shape.enter(&table, hashes[at], id);
        }
    }
}
