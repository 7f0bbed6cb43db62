//! A Bloom filter that keeps each marking's bits in one word.
//!
//! So adding is one atomic step, and of two threads that add the same marking at most one is told
//! that it is new.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use crate::limits::Stop;
use crate::store::Pages;
use crate::store::vector::prefetch;

const AHEAD: usize = 24;
const CLEARED_WORDS: usize = 1 << 18;
const BITS_PER_MARKING: u32 = 4;

pub(super) struct Filter {
    pages: Pages,
}

impl Filter {
    pub fn new(bytes: u64) -> Result<Self, Stop> {
        let mut filter = Self { pages: Pages::new((bytes as usize).max(size_of::<u64>()))? };
        // Touched now, so that what else is sized by the free memory allows for it.
        filter.clear();
        Ok(filter)
    }

    pub fn clear(&mut self) {
        self.pages.exclusive().par_chunks_mut(CLEARED_WORDS).for_each(|words| words.fill(0));
    }

    #[inline]
    fn words(&self) -> &[AtomicU64] {
        self.pages.shared()
    }

    #[inline]
    fn word(&self, hash: u64) -> usize {
        ((u128::from(hash) * self.words().len() as u128) >> 64) as usize
    }

    #[inline]
    pub fn fetch_ahead(&self, hashes: &[u64], at: usize) {
        if let Some(&hash) = hashes.get(at + AHEAD) {
            prefetch(self.words(), self.word(hash));
        }
    }

    /// True if the marking is sure to be new.
    #[inline]
    pub fn add(&self, hash: u64) -> bool {
        let bits = (0..BITS_PER_MARKING).fold(0, |bits, bit| bits | 1 << (hash >> (6 * bit) & 63));
        let word = &self.words()[self.word(hash)];
        word.load(Relaxed) & bits != bits && word.fetch_or(bits, Relaxed) & bits != bits
    }
}
