//! The words of a marking that one id in the root of a [tree](super::tree) stands for.
//!
//! A few words are one part. More go through [tiers](super::tier) until a few are left.

use std::ops::Range;

use super::tier::{Lookups, Parts, SLOT_BYTES, Sources, Tier, Unknown};
use super::vector::{known, with_width};
use super::{Full, Id, Word};
use crate::limits::{Limits, Stop};

/// The most words that are stored as one part.
const TOP_WORDS: usize = 6;

pub(super) struct Branch {
    pub words: Range<usize>,
    /// From the leaves up.
    tiers: Vec<Tier>,
    tops: Parts,
}

/// What each tier of a branch has made of a batch of markings.
pub(super) type Folded = Vec<Vec<Word>>;

/// Values of a branch that are to get ids, with one worker's scratch space.
#[derive(Default)]
pub(super) struct Query {
    pub vectors: Vec<Word>,
    /// The marking of the batch that each was made from, if any was.
    pub sources: Vec<u32>,
    pub ids: Vec<Id>,
    above: Vec<Word>,
    lookups: Lookups,
}

impl Branch {
    pub fn new(words: Range<usize>) -> Result<Self, Stop> {
        let (mut tiers, mut left) = (Vec::new(), words.len());
        while left > TOP_WORDS {
            let tier = Tier::new(left)?;
            left = tier.words_above();
            tiers.push(tier);
        }
        Ok(Self { words, tiers, tops: Parts::new(left)? })
    }

    /// About what one more value adds to a branch of so many words.
    pub fn bytes_per_value(words: usize) -> usize {
        words.min(TOP_WORDS) * size_of::<Word>() + SLOT_BYTES
    }

    pub fn bytes(&self) -> usize {
        self.tops.bytes() + self.tiers.iter().map(|tier| tier.parts.bytes()).sum::<usize>()
    }

    pub fn grow_if_full(&mut self, limits: &Limits) -> Result<(), Stop> {
        self.tiers.iter_mut().try_for_each(|tier| tier.parts.grow_if_full(limits))?;
        self.tops.grow_if_full(limits)
    }

    /// Writes the values with these ids into markings of `width` words.
    pub fn unfold(
        &self,
        ids: impl Iterator<Item = Id>,
        (markings, width): (&mut [Word], usize),
        folded: &mut Folded,
    ) {
        folded.resize_with(self.tiers.len(), Vec::new);
        for (vectors, tier) in folded.iter_mut().zip(&self.tiers) {
            vectors.resize(markings.len() / width * tier.words_above(), 0);
        }
        let Some(markings) = markings.get_mut(self.words.start..) else { return };
        let (tops, stride) = match folded.last_mut() {
            Some(tops) => (&mut tops[..], self.tops.width()),
            None => (&mut *markings, width),
        };
        with_width!(self.tops.width(), SIZE => {
            let size = known::<SIZE>(self.tops.width());
            for (id, top) in ids.zip(tops.chunks_mut(stride)) {
                self.tops.copy(id, size, &mut top[..size]);
            }
        });
        for (at, tier) in self.tiers.iter().enumerate().rev() {
            let (below, above) = folded.split_at_mut(at);
            match below.last_mut() {
                Some(below) => tier.unfold(&above[0], below, tier.words),
                None => tier.unfold(&above[0], markings, width),
            }
        }
    }

    /// Replaces `vectors` with this branch of some of the `markings`.
    #[inline]
    pub fn gather(
        &self,
        (markings, width): (&[Word], usize),
        numbers: impl ExactSizeIterator<Item = usize>,
        vectors: &mut Vec<Word>,
    ) {
        vectors.resize(numbers.len() * self.words.len(), 0);
        with_width!(self.words.len(), SIZE => {
            let size = known::<SIZE>(self.words.len());
            for (vector, number) in vectors.chunks_exact_mut(size).zip(numbers) {
                vector.copy_from_slice(&markings[number * width + self.words.start..][..size]);
            }
        });
    }

    /// Answers a query. `batch` has the markings of its sources, their width and their tiers.
    pub fn identify(
        &self,
        query: &mut Query,
        batch: Option<(&[Word], usize, &Folded)>,
        unknown: Unknown,
    ) -> Result<(), Full> {
        let Query { vectors, sources: numbers, ids, above, lookups } = query;
        for (at, tier) in self.tiers.iter().enumerate() {
            let sources = batch.map(|(markings, width, folded)| {
                let (vectors, stride) = match at {
                    0 => (markings.get(self.words.start..).unwrap_or_default(), width),
                    _ => (&folded[at - 1][..], tier.words),
                };
                Sources { vectors, stride, above: &folded[at], numbers }
            });
            tier.fold((vectors, sources), unknown, lookups, above)?;
            std::mem::swap(vectors, above);
        }
        self.tops.identify(vectors, unknown, ids)
    }
}
