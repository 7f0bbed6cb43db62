//! The numbers of paths that markings have been handed and have not handed on yet.
//!
//! Numbers have as many 64-bit digits as the largest needs, and are added atomically. They lie in
//! small pages, which exist only while a number in them is not 0.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};

use crossbeam::queue::SegQueue;
use num_bigint::BigUint;
use rayon::prelude::*;

use crate::store::Id;
use crate::store::vector::{known, prefetch, with_width};

/// The markings of a page, and the pages of one [`Wave`].
const PAGE: usize = 64;
const PAGES_PER_WAVE: usize = 32;

/// Tells when a marking has been handed all its paths.
pub(super) enum Readiness {
    /// At once. A bit for each marking that has been taken shows when that was wrong.
    ByLevels(Vec<AtomicU64>),
    /// When none of its predecessors is left.
    ByInDegree(Vec<AtomicU32>),
    /// At once, however often, and the initial marking too.
    Always,
}

impl Readiness {
    pub fn by_levels(id_bound: usize) -> Self {
        Self::ByLevels((0..id_bound.div_ceil(PAGE)).map(|_| AtomicU64::new(0)).collect())
    }
}

/// Some markings that are ready, with the paths to each.
pub(super) struct Wave {
    pub ids: Vec<Id>,
    digits: usize,
    paths: Vec<u64>,
}

impl Wave {
    /// With one path to each.
    pub fn of(ids: Vec<Id>) -> Self {
        Self { paths: vec![1; ids.len()], ids, digits: 1 }
    }

    pub fn paths_from(&self, first: usize) -> impl Iterator<Item = &[u64]> {
        self.paths[first * self.digits..].chunks_exact(self.digits)
    }

    pub fn sum(&self) -> BigUint {
        let column = |at| self.paths_from(0).map(|it: &[u64]| u128::from(it[at])).sum::<u128>();
        number((0..self.digits).map(column))
    }
}

/// The number with these digits, the least first, each of which may carry into the next.
fn number(columns: impl Iterator<Item = u128>) -> BigUint {
    let (mut halves, mut carry) = (Vec::new(), 0);
    for column in columns.chain([0]) {
        carry += column;
        halves.extend([carry as u32, (carry >> 32) as u32]);
        carry >>= 64;
    }
    BigUint::new(halves)
}

#[derive(Default)]
struct Page {
    is_touched: AtomicBool,
    numbers: OnceLock<Box<[AtomicU64]>>,
}

pub(super) struct Inflow {
    digits: usize,
    pages: Vec<Page>,
    /// The pages that have been added to since the last wave was taken.
    touched: SegQueue<usize>,
    readiness: Readiness,
}

fn zeros(count: usize) -> Box<[AtomicU64]> {
    (0..count).map(|_| AtomicU64::new(0)).collect()
}

impl Inflow {
    pub fn new(id_bound: usize, readiness: Readiness) -> Self {
        let pages = (0..id_bound.div_ceil(PAGE)).map(|_| Page::default()).collect();
        Self { digits: 1, pages, touched: SegQueue::new(), readiness }
    }

    /// Lets every number have so many bits.
    pub fn make_room(&mut self, bits: u64) {
        let needed = bits.div_ceil(64) as usize;
        if needed <= self.digits {
            return;
        }
        let old = std::mem::replace(&mut self.digits, needed + needed / 4);
        for numbers in self.pages.iter_mut().filter_map(|page| page.numbers.get_mut()) {
            let narrow = std::mem::replace(numbers, zeros(PAGE * self.digits));
            for (from, to) in narrow.chunks_exact(old).zip(numbers.chunks_exact(self.digits)) {
                from.iter().zip(to).for_each(|(from, to)| to.store(from.load(Relaxed), Relaxed));
            }
        }
    }

    #[inline(always)]
    fn number_of<const DIGITS: usize>(&self, id: Id) -> &[AtomicU64] {
        let digits = known::<DIGITS>(self.digits);
        let page = &self.pages[id as usize / PAGE];
        if !page.is_touched.load(Relaxed) && !page.is_touched.swap(true, Relaxed) {
            self.touched.push(id as usize / PAGE);
        }
        let numbers = page.numbers.get_or_init(|| zeros(PAGE * digits));
        prefetch(numbers, id as usize % PAGE * digits);
        &numbers[id as usize % PAGE * digits..][..digits]
    }

    /// Adds the paths of each source to its row of `targets`. `ends` says where the rows end.
    pub fn add<'a>(&self, sources: impl Iterator<Item = &'a [u64]>, ends: &[u32], targets: &[Id]) {
        with_width!(self.digits, DIGITS => self.add_as::<DIGITS>(sources, ends, targets), 1 2);
        if let Readiness::ByInDegree(degrees) = &self.readiness {
            targets.iter().for_each(|&id| _ = degrees[id as usize].fetch_sub(1, Relaxed));
        }
    }

    #[inline(always)]
    fn add_as<'a, const DIGITS: usize>(
        &self,
        sources: impl Iterator<Item = &'a [u64]>,
        ends: &[u32],
        targets: &[Id],
    ) {
        // All are fetched first, since an atomic addition waits for its memory.
        let numbers: Vec<_> = targets.iter().map(|&id| self.number_of::<DIGITS>(id)).collect();
        let mut rest = &numbers[..];
        let mut start = 0;
        for (paths, &end) in sources.zip(ends) {
            let count = (end - std::mem::replace(&mut start, end)) as usize;
            let used = paths.iter().rposition(|&digit| digit != 0).map_or(0, |last| last + 1);
            for number in rest.split_off(..count).unwrap_or_default() {
                let (mut carry, mut place) = (false, 0);
                while place < used || carry {
                    let term;
                    (term, carry) = paths.get(place).unwrap_or(&0).overflowing_add(carry.into());
                    carry |= number[place].fetch_add(term, Relaxed).checked_add(term).is_none();
                    place += 1;
                }
            }
        }
    }

    /// Adds a number to each target.
    pub fn add_each<'a>(&self, numbers: impl Iterator<Item = &'a [u64]>, targets: &[Id]) {
        self.add(numbers, &Vec::from_iter(1..=targets.len() as u32), targets);
    }

    /// Takes the markings that have become ready. The initial one only collects laps. `None` if one of them
    /// has been taken before.
    pub fn take_ready(&mut self) -> Option<Vec<Wave>> {
        let mut touched: Vec<_> = std::iter::from_fn(|| self.touched.pop()).collect();
        touched.sort_unstable();
        let take = |page: usize| (page, std::mem::take(&mut self.pages[page]));
        let mut pages: Vec<_> = touched.into_iter().map(take).collect();
        let waves: Option<Vec<_>> = match pages.len() {
            ..=PAGES_PER_WAVE => self.wave_of(&mut pages).map(|wave| vec![wave]),
            _ => pages.par_chunks_mut(PAGES_PER_WAVE).map(|pages| self.wave_of(pages)).collect(),
        };
        pages.into_iter().for_each(|(at, page)| self.pages[at].numbers = page.numbers);
        waves.map(|waves| waves.into_iter().filter(|wave| !wave.ids.is_empty()).collect())
    }

    /// Frees each page that it empties.
    fn wave_of(&self, pages: &mut [(usize, Page)]) -> Option<Wave> {
        let mut wave = Wave { ids: Vec::new(), digits: self.digits, paths: Vec::new() };
        for (at, page) in pages {
            let (mut is_needed, mut taken) = (false, 0);
            let numbers = page.numbers.get_mut()?.chunks_exact_mut(self.digits);
            for (id, number) in (*at * PAGE..).zip(numbers) {
                if number.iter_mut().all(|digit| *digit.get_mut() == 0) {
                    continue;
                }
                let waits = matches!(&self.readiness, Readiness::ByInDegree(it) if it[id].load(Relaxed) > 0);
                if waits || id == 0 && !matches!(self.readiness, Readiness::Always) {
                    is_needed = true;
                } else {
                    taken |= 1 << (id % PAGE);
                    wave.ids.push(id as Id);
                    wave.paths.extend(number.iter_mut().map(|it| std::mem::take(it.get_mut())));
                }
            }
            if matches!(&self.readiness, Readiness::ByLevels(it) if it[*at].fetch_or(taken, Relaxed) & taken != 0)
            {
                return None;
            }
            if !is_needed {
                page.numbers.take();
            }
        }
        Some(wave)
    }

    /// What the initial marking has been handed.
    pub fn laps(&self) -> BigUint {
        number(self.number_of::<0>(0).iter().map(|digit| digit.load(Relaxed).into()))
    }
}
