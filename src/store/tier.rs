//! One tier of a [tree](super::tree): it cuts vectors into parts, and makes vectors of their ids.

use std::convert::Infallible;
use std::sync::atomic::Ordering::Relaxed;

use super::vector::{fastest, known, with_width};
use super::{Cursor, Full, Growth, Id, Store, Word};
use crate::limits::{Limits, Stop};
use crate::threads::PerThread;

/// Larger parts are shared less often, and smaller ones take more lookups.
const PART_WORDS: usize = 4;

/// Up to this width a root holds two ids, and beyond it four.
const NARROW: usize = 2 * PART_WORDS;

/// What a part costs in the table, on average.
const SLOT_BYTES: usize = 8;

pub(super) struct Tier {
    /// The words of the vectors that are cut. The last part is filled up with zeros.
    words: usize,
    /// The parts of all positions.
    parts: Store,
    cursors: PerThread<Cursor>,
}

/// One worker's scratch space.
#[derive(Default)]
pub(crate) struct Folding {
    /// What the last tier made, and room for what the next makes.
    vectors: Vec<Word>,
    above: Vec<Word>,
    /// The parts to look up, the half-word of `above` that each one's id belongs in, and the ids.
    parts: Vec<Word>,
    positions: Vec<usize>,
    ids: Vec<Id>,
}

impl Folding {
    pub(super) fn vectors(&self) -> &[Word] {
        &self.vectors
    }

    #[inline(always)]
    fn ask(&mut self, part: &[Word], size: usize, position: usize) {
        self.parts.extend_from_slice(part);
        self.parts.extend(std::iter::repeat_n(0, size - part.len()));
        self.positions.push(position);
    }
}

/// The vectors of a batch, what the tier made of them, and where the successors of each end.
type Sources<'a> = (&'a [Word], &'a [Word], &'a [u32]);

impl Tier {
    /// The tiers for markings of this width, from the leaves up.
    pub fn all_for(width: usize) -> Result<Vec<Self>, Stop> {
        let in_root = if width <= NARROW { 2 } else { 4 };
        let (mut tiers, mut words) = (Vec::new(), width);
        while 2 * words > in_root {
            let size = words.div_ceil(in_root).min(PART_WORDS);
            let cursors = PerThread::default();
            let tier = Self { words, parts: Store::new(size, cursors.len())?, cursors };
            words = tier.words_above();
            tiers.push(tier);
        }
        Ok(tiers)
    }

    /// The words of a vector of ids.
    pub fn words_above(&self) -> usize {
        self.words.div_ceil(self.parts.width()).div_ceil(2)
    }

    pub fn bytes(&self) -> usize {
        self.parts.id_bound() * (self.parts.width() * size_of::<Word>() + SLOT_BYTES)
    }

    pub fn intern(&self, parts: &[Word], ids: &mut Vec<Id>) -> Result<(), Full> {
        let mut cursor = self.cursors.own();
        self.parts.insert(&mut cursor, parts)?;
        std::mem::swap(ids, &mut cursor.ids);
        Ok(())
    }

    /// A part that is absent gets an id that no stored vector holds.
    pub fn find(&self, parts: &[Word], ids: &mut Vec<Id>) -> Result<(), Infallible> {
        self.parts.find_all(parts, ids);
        Ok(())
    }

    pub fn grow_all(tiers: &mut [Self], limits: &Limits) -> Result<(), Stop> {
        for Self { parts, cursors, .. } in tiers.iter_mut().filter(|tier| tier.parts.is_full()) {
            let runs = parts.runs(cursors.iter_mut().map(|cursor| &*cursor));
            parts.grow(&runs, Growth::Thrifty, limits)?;
        }
        Ok(())
    }

    /// Replaces `vectors` with those whose ids are `above`.
    pub fn unfold(&self, above: &[Word], vectors: &mut Vec<Word>) {
        let above = above.chunks_exact(self.words_above());
        vectors.resize(above.len() * self.words, 0);
        with_width!(self.parts.width(), SIZE => {
            let size = known::<SIZE>(self.parts.width());
            for (ids, vector) in above.zip(vectors.chunks_exact_mut(self.words)) {
                let copy = |at: usize, part: &mut [Word]| {
                    let stored = self.parts.arena.marking((ids[at / 2] >> (at % 2 * 32)) as Id, size);
                    part.iter_mut().zip(stored).for_each(|(to, word)| *to = word.load(Relaxed));
                };
                let (whole, rest) = vector.split_at_mut(self.words / size * size);
                whole.chunks_exact_mut(size).enumerate().for_each(|(at, part)| copy(at, part));
                if !rest.is_empty() {
                    copy(self.words / size, rest);
                }
            }
        });
    }

    /// Folds `vectors`, or else what the tier below has left in `folding`.
    pub fn fold<E>(
        &self,
        vectors: Option<&[Word]>,
        sources: Option<Sources<'_>>,
        folding: &mut Folding,
        identify: impl Fn(&Self, &[Word], &mut Vec<Id>) -> Result<(), E>,
    ) -> Result<(), E> {
        let below = std::mem::take(&mut folding.vectors);
        let vectors = vectors.unwrap_or(&below);
        folding.parts.clear();
        folding.positions.clear();
        folding.above.resize(vectors.len() / self.words * self.words_above(), 0);
        match sources {
            Some(sources) => with_width!(self.parts.width(), SIZE => fastest(
                #[inline(always)]
                || self.ask_for_changes::<SIZE>(vectors, sources, folding)
            )),
            None => self.ask_for_all(vectors, folding),
        }
        let Folding { above, parts, positions, ids, .. } = folding;
        identify(self, parts, ids)?;
        for (&position, &id) in positions.iter().zip(&*ids) {
            let (word, shift) = (&mut above[position / 2], position % 2 * 32);
            *word = *word & !(Word::from(Id::MAX) << shift) | Word::from(id) << shift;
        }
        folding.vectors = std::mem::replace(above, below);
        Ok(())
    }

    fn ask_for_all(&self, vectors: &[Word], folding: &mut Folding) {
        let (size, halves) = (self.parts.width(), 2 * self.words_above());
        folding.above.fill(0);
        for (number, vector) in vectors.chunks_exact(self.words).enumerate() {
            for (at, part) in vector.chunks(size).enumerate() {
                folding.ask(part, size, number * halves + at);
            }
        }
    }

    /// Gives each vector the ids of its source, and asks for the parts that differ from that.
    #[inline(always)]
    fn ask_for_changes<const SIZE: usize>(
        &self,
        vectors: &[Word],
        (sources, their_ids, ends): Sources<'_>,
        folding: &mut Folding,
    ) {
        let (size, words, above) =
            (known::<SIZE>(self.parts.width()), self.words, self.words_above());
        let whole = words / size * size;
        let differ = |a: &[Word], b: &[Word]| a.iter().zip(b).fold(0, |x, (a, b)| x | (a ^ b)) != 0;
        let sources = sources.chunks_exact(words).zip(their_ids.chunks_exact(above)).zip(ends);
        let mut number = 0;
        for ((source, ids), &end) in sources {
            while number < end as usize {
                let (vector, first) = (&vectors[number * words..][..words], 2 * number * above);
                folding.above[number * above..][..above].copy_from_slice(ids);
                let blocks = vector[..whole].chunks(64 * size).zip(source.chunks(64 * size));
                for (block, (new, old)) in blocks.enumerate() {
                    // A bit for each part, since a branch on each could not be predicted.
                    let parts = new.chunks_exact(size).zip(old.chunks_exact(size)).enumerate();
                    let mut changed =
                        parts.fold(0, |bits, (at, (a, b))| bits | u64::from(differ(a, b)) << at);
                    while changed != 0 {
                        let at = changed.trailing_zeros() as usize;
                        folding.ask(&new[at * size..][..size], size, first + 64 * block + at);
                        changed &= changed - 1;
                    }
                }
                if differ(&vector[whole..], &source[whole..]) {
                    folding.ask(&vector[whole..], size, first + whole / size);
                }
                number += 1;
            }
        }
    }
}
