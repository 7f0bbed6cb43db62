//! Markings of one width, by id, in segments that never move.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::pages::{HUGE_PAGE, Pages};
use super::{BLOCK, Id, Word};
use crate::limits::Stop;

const SEGMENT_BYTES: usize = 32 << 20;

/// The first bytes of the arena, which are not on huge pages. A small net needs no more.
const SMALL_START: usize = 256 << 10;

pub(super) struct Arena {
    width: usize,
    /// A segment holds `1 << shift` markings: whole blocks of ids.
    shift: u32,
    segments: Vec<Pages>,
}

impl Arena {
    pub fn new(width: usize) -> Self {
        let markings = (SEGMENT_BYTES / size_of::<Word>() / width).max(BLOCK as usize);
        Self { width, shift: markings.next_power_of_two().ilog2(), segments: Vec::new() }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn segment_markings(&self) -> Id {
        1 << self.shift
    }

    /// Maps segments for the ids below `capacity`.
    pub fn reserve(&mut self, capacity: u64) -> Result<(), Stop> {
        while (self.segments.len() as u64) << self.shift < capacity {
            let small = if self.segments.is_empty() { SMALL_START } else { 0 };
            let bytes = (self.width * size_of::<Word>()) << self.shift;
            self.segments.push(Pages::with_small_start(bytes, small)?);
        }
        Ok(())
    }

    /// Touches the huge page after that of `block`, the first id of a block that was just taken.
    /// The kernel then zeroes the page for one worker while the others go on. Otherwise all would
    /// fault on it together, and each would zero a copy.
    pub fn touch_ahead(&self, block: u64, capacity: u64) {
        let bytes = (self.width * size_of::<Word>()) as u64;
        let ahead = block + (HUGE_PAGE as u64 / bytes).next_multiple_of(BLOCK);
        if block * bytes >= SMALL_START as u64 && ahead < capacity {
            let words = self.run(ahead as Id..(ahead + BLOCK) as Id);
            if let Some(first) = words.get(words.as_ptr().align_offset(HUGE_PAGE)) {
                // A write that changes nothing.
                let _ = first.compare_exchange(0, 0, Relaxed, Relaxed);
            }
        }
    }

    /// Frees the segment that holds `id`.
    pub fn release(&mut self, id: Id) -> Result<(), Stop> {
        self.segments[(id >> self.shift) as usize] = Pages::new(0)?;
        Ok(())
    }

    /// `width` must be [`Self::width`]. It is passed because callers often know it at compile time.
    #[inline(always)]
    pub fn marking(&self, id: Id, width: usize) -> &[AtomicU64] {
        let (segment, offset) = locate(id, self.shift);
        &self.segments[segment].shared()[offset * width..][..width]
    }

    /// The ids must lie in one segment.
    #[inline]
    pub fn run(&self, ids: Range<Id>) -> &[AtomicU64] {
        let (segment, offset) = locate(ids.start, self.shift);
        &self.segments[segment].shared()[offset * self.width..][..ids.len() * self.width]
    }
}

#[inline(always)]
fn locate(id: Id, shift: u32) -> (usize, usize) {
    ((id >> shift) as usize, (id & ((1 << shift) - 1)) as usize)
}
