//! Zeroed memory straight from the system, on huge pages where it is large.

#![allow(unsafe_code)]

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use memmap2::{MmapOptions, MmapRaw};
use rayon::prelude::*;

use crate::limits::Stop;

pub(super) const HUGE_PAGE: usize = 2 << 20;

/// An atomic integer: any bits are a value, and it may be changed through a shared reference.
pub(crate) trait AtomicInteger: Sync {}

impl AtomicInteger for AtomicU32 {}
impl AtomicInteger for AtomicU64 {}

/// A mapping that takes no memory until it is touched. Each is used as one type of integer.
pub(crate) struct Pages {
    map: MmapRaw,
    /// Where the usable bytes start in the mapping: on a page boundary.
    start: usize,
    bytes: usize,
}

impl Pages {
    pub fn new(bytes: usize) -> Result<Self, Stop> {
        Self::with_small_start(bytes, 0)
    }

    /// Room for `slots` entries of 32 bits, with each huge page written to once beforehand. Threads
    /// that faulted on a page together would each zero a copy, and a read before the first write
    /// would cost a second fault.
    pub fn table(slots: u64) -> Result<Self, Stop> {
        let table = Self::new(slots as usize * size_of::<u32>())?;
        let pages = table.shared::<AtomicU32>().par_chunks(HUGE_PAGE / size_of::<u32>());
        pages.for_each(|page| page[0].store(0, Ordering::Relaxed));
        Ok(table)
    }

    /// Keeps the first `small` bytes on ordinary pages, since clearing a huge page takes longer
    /// than the whole search of a small net.
    pub fn with_small_start(bytes: usize, small: usize) -> Result<Self, Stop> {
        let slack = if bytes < HUGE_PAGE { 0 } else { HUGE_PAGE };
        let map = MmapOptions::new().len(bytes + slack).no_reserve_swap().map_anon();
        let map = MmapRaw::from(map.map_err(|_| Stop::Memory)?);
        let mut start = 0;
        if slack > 0 {
            start = (map.as_ptr().addr() + small).wrapping_neg() % HUGE_PAGE;
            advise_huge_pages(&map, start + small..start + bytes);
        }
        Ok(Self { map, start, bytes })
    }

    #[inline(always)]
    pub fn shared<T: AtomicInteger>(&self) -> &[T] {
        // SAFETY: `start..start + bytes` lies in the mapping, which `self` owns, and is aligned
        // to a page. Anonymous memory starts as zeros, and atomics allow shared mutation.
        unsafe {
            let first = self.map.as_mut_ptr().add(self.start);
            std::slice::from_raw_parts(first.cast(), self.bytes / size_of::<T>())
        }
    }

    #[inline(always)]
    pub fn exclusive(&mut self) -> &mut [u64] {
        // SAFETY: the bytes are as in `shared`, and `&mut self` rules out every other view of them.
        unsafe {
            let first = self.map.as_mut_ptr().add(self.start);
            std::slice::from_raw_parts_mut(first.cast(), self.bytes / size_of::<u64>())
        }
    }
}

#[cfg(target_os = "linux")]
fn advise_huge_pages(map: &MmapRaw, range: std::ops::Range<usize>) {
    // A kernel without huge pages refuses, and the search is only slower.
    let _ = map.advise_range(memmap2::Advice::HugePage, range.start, range.len());
}

#[cfg(not(target_os = "linux"))]
fn advise_huge_pages(_: &MmapRaw, _: std::ops::Range<usize>) {}
