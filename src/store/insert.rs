//! Inserting a batch, in passes that keep many cache misses in flight.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

use super::protocol::{self, Memory, Probe};
use super::vector::{fastest, known, prefetch, with_width};
use super::{Id, Store, Word};

/// How many markings ahead a slot is fetched: about the misses that a core can have in flight.
const AHEAD: usize = 32;

/// The store has no more ids, and must [grow](Store::grow).
#[derive(Debug)]
pub(crate) struct Full;

/// One worker's ids and scratch space, and the outcome of its last batch.
#[derive(Default)]
pub(crate) struct Cursor {
    block: Range<Id>,
    hashes: Vec<u64>,
    /// The positions in the batch that the first pass left open, each with its slot.
    doubtful: Vec<(u32, usize)>,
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
        let Cursor { block, hashes, doubtful, ids, fresh, lost_races } = cursor;
        let (width, shape) = (known::<WIDTH>(self.width()), self.shape);
        hashes.clear();
        hashes.extend(markings.chunks_exact(width).map(protocol::hash));
        ids.resize(hashes.len(), 0);
        fresh.clear();
        doubtful.clear();
        hashes.iter().take(AHEAD).for_each(|&hash| self.fetch_slot(hash));

        for (at, (marking, &hash)) in markings.chunks_exact(width).zip(hashes.iter()).enumerate() {
            if let Some(&ahead) = hashes.get(at + AHEAD) {
                self.fetch_slot(ahead);
            }
            match shape.probe(self, shape.home(hash), hash) {
                Probe::Candidate(slot, id) => {
                    prefetch(self.arena.marking(id, width), 0);
                    ids[at] = id;
                    doubtful.push((at as u32, slot));
                }
                Probe::Empty(slot) => {
                    let spare = self.spare_id(block)?;
                    ids[at] = if shape.publish(self, slot, hash, spare, marking) {
                        spare
                    } else {
                        *lost_races += 1;
                        self.intern(slot, hash, spare, marking)
                    };
                    if ids[at] == spare {
                        block.start += 1;
                        fresh.push(at as u32);
                    }
                }
            }
        }

        for &(position, slot) in doubtful.iter() {
            let at = position as usize;
            let marking = &markings[at * width..][..width];
            if !self.holds(ids[at], marking) {
                let spare = self.spare_id(block)?;
                ids[at] = self.intern(shape.next(slot), hashes[at], spare, marking);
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
        self.shape.intern(self, slot, hash, spare, marking)
    }

    #[inline(always)]
    fn spare_id(&self, block: &mut Range<Id>) -> Result<Id, Full> {
        if block.start == block.end {
            *block = self.take_block().ok_or(Full)?;
        }
        Ok(block.start)
    }

    #[inline(always)]
    fn fetch_slot(&self, hash: u64) {
        prefetch(self.slots.shared::<AtomicU32>(), self.shape.home(hash));
    }

    /// Enters a run of the arena's markings in a new table.
    pub(super) fn enter(&self, run: Range<Id>, hashes: &mut Vec<u64>) {
        let markings = self.arena.run(run.clone()).chunks_exact(self.width());
        hashes.clear();
        hashes.extend(markings.map(|marking| {
            protocol::hash_words(marking.iter().map(|word| word.load(Ordering::Relaxed)))
        }));
        for (at, id) in run.enumerate() {
            if let Some(&ahead) = hashes.get(at + AHEAD) {
                self.fetch_slot(ahead);
            }
            self.shape.enter(self, hashes[at], id);
        }
    }
}
