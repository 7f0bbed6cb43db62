//! One tier of a [branch](super::branch): it cuts vectors into parts, and makes vectors of their ids.

use std::sync::atomic::Ordering::Relaxed;

use super::vector::fastest;
use super::{Cursor, Full, Growth, Id, Store, Word};
use crate::limits::{Limits, Stop};
use crate::threads::PerThread;

/// Larger parts are shared less often, and smaller ones take more lookups.
const PART_WORDS: usize = 4;

/// What a part costs in the table, on average.
pub(super) const SLOT_BYTES: usize = 8;

/// What becomes of a part that is not stored.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unknown {
    Interned,
    /// It gets [`Store::ABSENT`], which no stored vector holds.
    Absent,
}

/// Vectors of one width, each stored once.
pub(super) struct Parts {
    store: Store,
    cursors: PerThread<Cursor>,
}

impl Parts {
    pub fn new(width: usize) -> Result<Self, Stop> {
        let cursors = PerThread::default();
        Ok(Self { store: Store::new(width, cursors.len())?, cursors })
    }

    pub fn width(&self) -> usize {
        self.store.width()
    }

    pub fn bytes(&self) -> usize {
        self.store.id_bound() * (self.width() * size_of::<Word>() + SLOT_BYTES)
    }

    /// Replaces `ids` with the id of each part.
    pub fn identify(
        &self,
        parts: &[Word],
        unknown: Unknown,
        ids: &mut Vec<Id>,
    ) -> Result<(), Full> {
        match unknown {
            Unknown::Absent => self.store.find_all(parts, ids),
            Unknown::Interned => {
                let mut cursor = self.cursors.own();
                self.store.insert(&mut cursor, parts)?;
                std::mem::swap(ids, &mut cursor.ids);
            }
        }
        Ok(())
    }

    /// Copies as much of a part as `into` holds. `width` is [`Self::width`].
    #[inline(always)]
    pub fn copy(&self, id: Id, width: usize, into: &mut [Word]) {
        let stored = self.store.arena.marking(id, width);
        into.iter_mut().zip(stored).for_each(|(to, word)| *to = word.load(Relaxed));
    }

    pub fn grow_if_full(&mut self, limits: &Limits) -> Result<(), Stop> {
        if !self.store.is_full() {
            return Ok(());
        }
        let runs = self.store.runs(self.cursors.iter_mut().map(|cursor| &*cursor));
        self.store.grow(&runs, Growth::Thrifty, limits)
    }
}

/// One of the ids that lie two to a word.
#[inline(always)]
pub(super) fn id_at(words: &[Word], position: usize) -> Id {
    (words[position / 2] >> (position % 2 * 32)) as Id
}

#[inline(always)]
pub(super) fn set_id(words: &mut [Word], position: usize, id: Id) {
    let (word, shift) = (&mut words[position / 2], position % 2 * 32);
    *word = *word & !(Word::from(Id::MAX) << shift) | Word::from(id) << shift;
}

pub(super) struct Tier {
    /// The words of the vectors that are cut. The last part is filled up with zeros.
    pub words: usize,
    /// The parts of all positions.
    pub parts: Parts,
}

/// The parts to look up, the position that each one's id belongs in, and the ids.
#[derive(Default)]
pub(super) struct Lookups {
    parts: Vec<Word>,
    positions: Vec<usize>,
    ids: Vec<Id>,
}

impl Lookups {
    #[inline(always)]
    fn ask(&mut self, part: &[Word], position: usize) {
        self.parts.extend_from_slice(part);
        self.parts.extend(std::iter::repeat_n(0, PART_WORDS - part.len()));
        self.positions.push(position);
    }
}

/// The vectors that others were made from.
#[derive(Clone, Copy)]
pub(super) struct Sources<'a> {
    /// They start `stride` words apart.
    pub vectors: &'a [Word],
    pub stride: usize,
    /// What the tier has made of them.
    pub above: &'a [Word],
    /// The source of each of the others.
    pub numbers: &'a [u32],
}

impl Tier {
    pub fn new(words: usize) -> Result<Self, Stop> {
        Ok(Self { words, parts: Parts::new(PART_WORDS)? })
    }

    /// The words of a vector of ids.
    pub fn words_above(&self) -> usize {
        self.words.div_ceil(2 * PART_WORDS)
    }

    /// Writes the vectors whose ids are `above`, `stride` words apart.
    pub fn unfold(&self, above: &[Word], vectors: &mut [Word], stride: usize) {
        for (ids, vector) in above.chunks_exact(self.words_above()).zip(vectors.chunks_mut(stride))
        {
            let (whole, rest) = vector[..self.words].as_chunks_mut::<PART_WORDS>();
            for (at, part) in whole.iter_mut().enumerate() {
                self.parts.copy(id_at(ids, at), PART_WORDS, part);
            }
            if !rest.is_empty() {
                self.parts.copy(id_at(ids, whole.len()), PART_WORDS, rest);
            }
        }
    }

    /// Replaces `above` with the ids of the parts of `vectors`.
    pub fn fold(
        &self,
        (vectors, sources): (&[Word], Option<Sources<'_>>),
        unknown: Unknown,
        lookups: &mut Lookups,
        above: &mut Vec<Word>,
    ) -> Result<(), Full> {
        lookups.parts.clear();
        lookups.positions.clear();
        above.clear();
        above.resize(vectors.len() / self.words * self.words_above(), 0);
        match sources {
            Some(sources) => fastest(
                #[inline(always)]
                || self.ask_for_changes(vectors, sources, lookups, above),
            ),
            None => self.ask_for_all(vectors, lookups),
        }
        let Lookups { parts, positions, ids } = lookups;
        self.parts.identify(parts, unknown, ids)?;
        positions.iter().zip(&*ids).for_each(|(&position, &id)| set_id(above, position, id));
        Ok(())
    }

    fn ask_for_all(&self, vectors: &[Word], lookups: &mut Lookups) {
        for (number, vector) in vectors.chunks_exact(self.words).enumerate() {
            for (at, part) in vector.chunks(PART_WORDS).enumerate() {
                lookups.ask(part, 2 * number * self.words_above() + at);
            }
        }
    }

    /// Gives each vector the ids of its source, and asks for the parts that differ from that.
    #[inline(always)]
    fn ask_for_changes(
        &self,
        vectors: &[Word],
        sources: Sources<'_>,
        lookups: &mut Lookups,
        above: &mut [Word],
    ) {
        let (words, ids) = (self.words, self.words_above());
        let differ = |a: &[Word], b: &[Word]| a.iter().zip(b).fold(0, |x, (a, b)| x | (a ^ b)) != 0;
        for (number, (vector, &from)) in
            vectors.chunks_exact(words).zip(sources.numbers).enumerate()
        {
            let (from, first) = (from as usize, 2 * number * ids);
            above[number * ids..][..ids].copy_from_slice(&sources.above[from * ids..][..ids]);
            let (new, rest) = vector.as_chunks::<PART_WORDS>();
            let (old, old_rest) =
                sources.vectors[from * sources.stride..][..words].as_chunks::<PART_WORDS>();
            for (block, (new, old)) in new.chunks(64).zip(old.chunks(64)).enumerate() {
                // A bit for each part, since a branch on each could not be predicted.
                let parts = new.iter().zip(old).enumerate();
                let mut changed =
                    parts.fold(0, |bits, (at, (a, b))| bits | u64::from(differ(a, b)) << at);
                while changed != 0 {
                    let at = changed.trailing_zeros() as usize;
                    lookups.ask(&new[at], first + 64 * block + at);
                    changed &= changed - 1;
                }
            }
            if differ(rest, old_rest) {
                lookups.ask(rest, first + new.len());
            }
        }
    }
}
