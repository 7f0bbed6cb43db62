//! A Bloom filter that keeps each marking's bits in one word.
//!
//! So adding is one atomic step, and of two threads that add the same marking at most one is told
//! that it is new.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use crate::limits::Stop;
use crate::store::vector::prefetch;

const AHEAD: usize = 24;
const BITS_PER_MARKING: u32 = 4;

pub(super) struct Filter {
    words: Vec<AtomicU64>,
}

impl Filter {
    pub fn new(bytes: u64) -> Result<Self, Stop> {
        let (mut words, length) = (Vec::new(), (bytes / 8).max(1) as usize);
        words.try_reserve_exact(length).map_err(|_| Stop::Memory)?;
        words.par_extend((0..length).into_par_iter().map(|_| AtomicU64::new(0)));
        Ok(Self { words })
    }

    pub fn clear(&mut self) {
        self.words.par_iter_mut().for_each(|word| *word.get_mut() = 0);
    }

    #[inline]
    fn word(&self, hash: u64) -> usize {
        ((u128::from(hash) * self.words.len() as u128) >> 64) as usize
    }

    #[inline]
    pub fn fetch_ahead(&self, hashes: &[u64], at: usize) {
        if let Some(&hash) = hashes.get(at + AHEAD) {
            prefetch(&self.words, self.word(hash));
        }
    }

    /// True if the marking is sure to be new.
    #[inline]
    pub fn add(&self, hash: u64) -> bool {
        let bits = (0..BITS_PER_MARKING).fold(0, |bits, bit| bits | 1 << (hash >> (6 * bit) & 63));
        let word = &self.words[self.word(hash)];
        word.load(Relaxed) & bits != bits && word.fetch_or(bits, Relaxed) & bits != bits
    }
}
