//! The visited set: packed markings hash-consed into an arena, by a lock-free table.
//!
//! A slot holds a marking's id and some bits of its hash, and a match is always confirmed against
//! the arena, so the set is exact. Workers share a store by reference while they insert. It grows
//! and is repacked only through `&mut`, between the rounds of a search, which is why the table
//! needs no migration protocol and the old table can be freed before the new one is filled.
//!
//! The search uses it through a [`TreeStore`], which cuts wide markings into parts that they share.

mod arena;
mod branch;
mod cuts;
mod insert;
mod pages;
mod protocol;
mod runs;
mod steps;
mod tier;
mod tree;
pub(crate) mod vector;

#[cfg(test)]
mod races;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use rayon::prelude::*;

use self::arena::Arena;
pub(crate) use self::insert::Cursor;
use self::insert::{Full, SharedStore};
pub(crate) use self::pages::Pages;
pub(crate) use self::protocol::hash;
use self::protocol::{Memory, Shape};
pub(crate) use self::runs::Runs;
pub(crate) use self::steps::Steps;
pub(crate) use self::tree::{Folding, Targets, TreeStore, Unfolded, Unstored};
use self::vector::{GROUP, GroupScan, fastest, prefetch};
use crate::limits::{Limits, Stop};

pub(crate) type Word = u64;

/// A marking's place in the arena. Ids depend on the schedule, and have gaps.
/// It is a bare number, since the search reckons with ranges of them.
pub(crate) type Id = u32;

/// An [`Id`] once the search has ended. It cannot be mistaken for a node of the graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MarkingId(pub Id);

/// A worker takes this many ids at a time, so that it seldom touches the shared counter.
pub(crate) const BLOCK: u64 = 1024;

/// A slot holds `id + 1` in 32 bits, and ids are handed out in whole blocks.
const MAX_IDS: u64 = (1 << 32) - BLOCK;

/// The share of the slots that may be taken, in sixteenths: as a rule, and when memory is short.
const LOAD: u64 = 11;
const TIGHT_LOAD: u64 = 14;

/// Up to these many slots a table grows eightfold and then fourfold, since filling it again costs
/// more than its size.
const SMALL_TABLE: u64 = 1 << 23;
const MEDIUM_TABLE: u64 = 1 << 25;

/// Up to so many slots, a table that does not grow fast grows fourfold.
const SMALL_TREE: u64 = 1 << 20;

/// The markings in one job of a parallel pass.
const RUN: u32 = 1 << 14;

/// How a table grows.
#[derive(Clone, Copy, PartialEq)]
enum Growth {
    /// The table is the lesser part of the memory, and speed counts.
    Fast,
    /// The table is up to half of the memory, so it grows in smaller steps.
    Thrifty,
    /// The same for the roots of trees, except for one large step while that costs little memory.
    Roots,
}

/// Vectors of one width: markings, or the roots or parts of a [`TreeStore`].
struct Store {
    arena: Arena,
    slots: Pages,
    shape: Shape,
    /// Ids below this may be handed out. It is less than the number of slots, so probing ends.
    capacity: u64,
    next_block: AtomicU64,
    /// False if there is one worker, which then needs no compare-and-swap.
    is_shared: bool,
}

impl Store {
    /// An empty store for markings of `width` words, with a block of ids for each worker.
    pub fn new(width: usize, workers: usize) -> Result<Self, Stop> {
        let slots = (workers as u64 * BLOCK * 2).next_power_of_two().max(1 << 14);
        let mut store = Self {
            arena: Arena::new(width),
            slots: Pages::new(0)?,
            shape: Shape::new(0),
            capacity: 0,
            next_block: AtomicU64::new(0),
            is_shared: workers.max(rayon::current_num_threads()) > 1,
        };
        store.clear_table(slots, LOAD)?;
        Ok(store)
    }

    pub fn width(&self) -> usize {
        self.arena.width()
    }

    /// Every id that has been handed out is below this.
    pub fn id_bound(&self) -> usize {
        self.next_block.load(Ordering::Relaxed) as usize
    }

    /// Appends the markings with these ids, which one worker numbered within one block.
    pub fn read(&self, ids: Range<Id>, words: &mut Vec<Word>) {
        words.extend(self.arena.run(ids).iter().map(|word| word.load(Ordering::Relaxed)));
    }

    /// The ids in use, as short ranges that each lie in one segment of the arena. `cursors` are
    /// those of all workers: what is left of their blocks is not in use.
    pub fn runs<'a>(&self, cursors: impl Iterator<Item = &'a Cursor>) -> Vec<Range<Id>> {
        let bound = self.id_bound() as Id;
        let mut gaps: Vec<_> = cursors.map(Cursor::unused).filter(|gap| !gap.is_empty()).collect();
        gaps.sort_by_key(|gap| gap.start);
        gaps.push(bound..bound);
        let step = RUN.min(self.arena.segment_markings());
        let mut runs = Vec::new();
        let mut from = 0;
        for gap in gaps {
            while from < gap.start {
                let to = (from - from % step).saturating_add(step).min(gap.start);
                runs.push(from..to);
                from = to;
            }
            from = gap.end;
        }
        runs
    }

    /// Makes room for more markings, as far as the memory limit allows.
    ///
    /// After a failure the markings can still be read, but not looked up.
    fn grow(&mut self, runs: &[Range<Id>], growth: Growth, limits: &Limits) -> Result<(), Stop> {
        let (slots, load) = self.next_size(growth, limits).ok_or(Stop::Memory)?;
        self.clear_table(slots, load)?;
        self.fill_table(runs, limits)
    }

    /// Whether [`grow`](Self::grow) could take its full step within the memory limit.
    fn has_room_to_grow(&self, growth: Growth, limits: &Limits) -> bool {
        self.next_size(growth, limits).is_some_and(|(_, load)| load == LOAD)
    }

    /// Whether every block of ids has been handed out.
    fn is_full(&self) -> bool {
        self.id_bound() as u64 >= self.capacity
    }

    /// The slots of the next table and its load, in sixteenths. `None` if memory allows no growth.
    fn next_size(&self, growth: Growth, limits: &Limits) -> Option<(u64, u64)> {
        let slots = self.shape.slots() as u64;
        let spare = limits.spare().saturating_add(slots * 4);
        let marking_bytes = self.width() as u64 * 8;
        // The markings that would use up the memory, together with a tight table for them.
        let affordable = (spare.saturating_add(self.capacity * marking_bytes) as f64
            / (marking_bytes as f64 + 4.0 * 16.0 / TIGHT_LOAD as f64))
            as u64;
        let tight = affordable.min(MAX_IDS) * 16 / TIGHT_LOAD;
        let wanted = match slots {
            ..SMALL_TREE if growth != Growth::Fast => (slots * 4).min(SMALL_TREE),
            SMALL_TREE if growth == Growth::Roots && 6 * slots <= tight => 6 * slots,
            ..MEDIUM_TABLE if growth != Growth::Fast => slots + slots * 3 / 4,
            _ if growth != Growth::Fast => slots + slots / 2,
            ..SMALL_TABLE => (slots * 8).min(SMALL_TABLE),
            SMALL_TABLE if MEDIUM_TABLE <= tight => MEDIUM_TABLE,
            _ => slots * 2,
        };
        if self.capacity == MAX_IDS {
            None
        } else if wanted <= tight {
            Some((wanted, LOAD))
        } else {
            (affordable > self.capacity + self.capacity / 16 + BLOCK).then_some((tight, TIGHT_LOAD))
        }
    }

    /// Rewrites every marking as `width` words, keeping its id. `convert` is given `step` at once.
    /// If it finds `parts` full, `make_room` is called and it is given them again.
    ///
    /// After a failure the store holds nothing.
    fn repack<P: Sync>(
        &mut self,
        (width, step): (usize, usize),
        runs: &[Range<Id>],
        parts: &mut P,
        convert: impl Fn(&P, &[Word], &mut [Word]) -> Result<(), Full> + Sync,
        make_room: impl Fn(&mut P) -> Result<(), Stop>,
        limits: &Limits,
    ) -> Result<(), Stop> {
        let slots = self.shape.slots() as u64;
        let mut old = std::mem::replace(&mut self.arena, Arena::new(width));
        self.arena.reserve(self.capacity)?;
        self.slots = Pages::new(0)?;
        // A segment at a time, so that the two arenas are never both whole.
        let segment = old.segment_markings();
        for runs in runs.chunk_by(|a, b| a.start / segment == b.start / segment) {
            let mut left = runs.to_vec();
            while !left.is_empty() {
                left.par_iter_mut().try_for_each(|run| {
                    limits.check()?;
                    let (mut from, mut to) = (Vec::new(), Vec::new());
                    while run.start < run.end {
                        limits.check_time()?;
                        let ids = run.start..run.end.min(run.start.saturating_add(step as Id));
                        from.clear();
                        from.extend(
                            old.run(ids.clone()).iter().map(|it| it.load(Ordering::Relaxed)),
                        );
                        to.resize(ids.len() * width, 0);
                        let Ok(()) = convert(parts, &from, &mut to) else { break };
                        run.start = ids.end;
                        ids.zip(to.chunks_exact(width))
                            .for_each(|(id, marking)| self.table().write(id, marking));
                    }
                    Ok::<_, Stop>(())
                })?;
                left.retain(|run| !run.is_empty());
                make_room(parts)?;
            }
            old.release(runs[0].start)?;
        }
        self.slots = Pages::table(slots)?;
        self.fill_table(&self.split(runs), limits)
    }

    /// Cuts runs of another arena where this one's segments end.
    fn split(&self, runs: &[Range<Id>]) -> Vec<Range<Id>> {
        let step = self.arena.segment_markings();
        let parts = |run: &Range<Id>| {
            let Range { start, end } = *run;
            (start / step..end.div_ceil(step))
                .map(move |at| (at * step).max(start)..(at * step).saturating_add(step).min(end))
        };
        runs.iter().flat_map(parts).collect()
    }

    fn clear_table(&mut self, slots: u64, load: u64) -> Result<(), Stop> {
        self.slots = Pages::new(0)?;
        self.slots = Pages::table(slots)?;
        self.shape = Shape::new(slots as usize);
        self.capacity = (slots * load / 16 / BLOCK * BLOCK).min(MAX_IDS);
        self.arena.reserve(self.capacity)
    }

    fn fill_table(&self, runs: &[Range<Id>], limits: &Limits) -> Result<(), Stop> {
        runs.par_iter().try_for_each_init(Vec::new, |hashes, run| {
            limits.check_time()?;
            fastest(
                #[inline(always)]
                || self.enter(run.clone(), hashes),
            );
            Ok(())
        })
    }

    #[inline(always)]
    fn table(&self) -> Table<'_> {
        Table {
            slots: self.slots.shared(),
            arena: &self.arena,
            is_shared: self.is_shared,
            scan: GroupScan::new(),
        }
    }
}

impl SharedStore for Store {
    #[inline(always)]
    fn hash(marking: &[Word]) -> u64 {
        hash(marking)
    }

    #[inline(always)]
    fn shape(&self) -> Shape {
        self.shape
    }

    #[inline(always)]
    fn memory(&self) -> impl Memory {
        self.table()
    }

    fn take_block(&self) -> Option<Range<Id>> {
        let take = |next| (next < self.capacity).then_some(next + BLOCK);
        let first =
            self.next_block.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take).ok()?;
        self.arena.touch_ahead(first, self.capacity);
        Some(first as Id..(first + BLOCK) as Id)
    }
}

/// The slots and the arena. Held in a local, its addresses stay in registers across atomic reads.
struct Table<'a> {
    slots: &'a [AtomicU32],
    arena: &'a Arena,
    scan: GroupScan,
    is_shared: bool,
}

impl Memory for Table<'_> {
    #[inline(always)]
    fn load(&self, slot: usize, order: Ordering) -> u32 {
        self.slots[slot].load(order)
    }

    #[inline(always)]
    fn claim(&self, slot: usize, entry: u32, success: Ordering, failure: Ordering) -> bool {
        if !self.is_shared {
            self.slots[slot].store(entry, success);
            return true;
        }
        self.slots[slot].compare_exchange(0, entry, success, failure).is_ok()
    }

    #[inline(always)]
    fn write(&self, id: Id, marking: &[Word]) {
        let words = self.arena.marking(id, marking.len());
        words.iter().zip(marking).for_each(|(word, &value)| word.store(value, Ordering::Relaxed));
    }

    #[inline(always)]
    fn holds(&self, id: Id, marking: &[Word]) -> bool {
        let words = self.arena.marking(id, marking.len()).iter().zip(marking);
        words.fold(0, |differ, (word, value)| differ | (word.load(Ordering::Relaxed) ^ value)) == 0
    }

    #[inline(always)]
    fn skip(&self, slot: usize, bits: u32, mask: u32) -> usize {
        let Some(group) = self.slots.as_chunks().0.get(slot / GROUP) else { return slot };
        let stops = self.scan.empty_or_matching(group, bits, mask) | 1 << GROUP;
        slot + (stops >> (slot % GROUP)).trailing_zeros() as usize
    }

    #[inline(always)]
    fn prefetch_slot(&self, slot: usize) {
        prefetch(self.slots, slot);
    }

    #[inline(always)]
    fn prefetch_marking(&self, id: Id, width: usize, offset: usize) {
        prefetch(self.arena.marking(id, width), offset);
    }
}
