//! Wide markings as trees of shared parts (Blom et al. 2008; Laarman, van de Pol and Weber 2011).
//!
//! A marking is cut into parts of a few words, and each part is stored once. The ids of the parts
//! make a shorter vector, which is cut in turn, until a root of one or two words is left. Equal
//! markings have equal roots, so the set stays exact. A successor looks up only the parts in which
//! it differs from its source.
//!
//! A store starts flat, with each marking as its own root, and becomes a tree once that pays.

use std::ops::Range;

use super::runs::RUN_WORDS;
use super::tier::{Folding, Tier};
use super::{Cursor, Full, Growth, Id, MarkingId, Runs, Store, Word};
use crate::limits::{Limits, Stop};

/// A tree is tried when its roots would save so many bytes. Markings of up to [`NARROW`] words lose
/// speed as trees, so for them memory must be the greater concern.
const WORTH_TRYING: usize = 1 << 20;
const WORTH_TRYING_NARROW: usize = 1 << 27;
const NARROW: usize = 6;

/// The words of the latest markings on which a tree is tried.
const TRIAL_WORDS: usize = 1 << 18;

pub(crate) struct TreeStore {
    width: usize,
    /// From the leaves up. A flat store has none.
    tiers: Vec<Tier>,
    roots: Store,
    is_thrifty: bool,
}

/// A batch of stored markings, with the ids of all their parts.
#[derive(Default)]
pub(crate) struct Unfolded {
    /// The markings, then what each tier makes of them.
    vectors: Vec<Vec<Word>>,
}

impl Unfolded {
    pub fn markings(&self) -> &[Word] {
        &self.vectors[0]
    }

    /// Lets `read_roots` append the roots of the new batch, and looks their parts up.
    fn fill(&mut self, tiers: &[Tier], read_roots: impl FnOnce(&mut Vec<Word>)) {
        self.vectors.resize_with(tiers.len() + 1, Vec::new);
        let roots = &mut self.vectors[tiers.len()];
        roots.clear();
        read_roots(roots);
        for (at, tier) in tiers.iter().enumerate().rev() {
            let (below, above) = self.vectors.split_at_mut(at + 1);
            tier.unfold(&above[0], &mut below[at]);
        }
    }
}

/// Markings to be looked up.
#[derive(Clone, Copy)]
pub(crate) struct Targets<'a> {
    pub words: &'a [Word],
    /// The batch that they follow, and for each of its markings where its successors end.
    pub sources: Option<(&'a Unfolded, &'a [u32])>,
}

impl<'a> Targets<'a> {
    pub fn unrelated(words: &'a [Word]) -> Self {
        Self { words, sources: None }
    }

    /// Their roots. `identify` gives the ids of parts of a tier.
    fn roots<E>(
        self,
        tiers: &[Tier],
        folding: &'a mut Folding,
        identify: impl Fn(&Tier, &[Word], &mut Vec<Id>) -> Result<(), E>,
    ) -> Result<&'a [Word], E> {
        for (at, tier) in tiers.iter().enumerate() {
            let sources =
                self.sources.map(|(it, ends)| (&it.vectors[at][..], &it.vectors[at + 1][..], ends));
            tier.fold((at == 0).then_some(self.words), sources, folding, &identify)?;
        }
        Ok(if tiers.is_empty() { self.words } else { folding.vectors() })
    }
}

impl TreeStore {
    /// An empty store for markings of `width` words, with a block of ids for each worker.
    pub fn new(width: usize, workers: usize) -> Result<Self, Stop> {
        Ok(Self { width, tiers: Vec::new(), roots: Store::new(width, workers)?, is_thrifty: false })
    }

    /// Every id that has been handed out is below this.
    pub fn id_bound(&self) -> usize {
        self.roots.id_bound()
    }

    /// Lets a flat store grow in small steps too, where memory counts for more than speed.
    pub fn be_thrifty(&mut self) {
        self.is_thrifty = true;
    }

    pub fn is_flat(&self) -> bool {
        self.tiers.is_empty()
    }

    /// See [`Store::runs`].
    pub fn runs<'a>(&self, cursors: impl Iterator<Item = &'a Cursor>) -> Vec<Range<Id>> {
        self.roots.runs(cursors)
    }

    /// Replaces `batch` with markings that one worker numbered within one block.
    #[inline]
    pub fn read(&self, ids: Range<Id>, batch: &mut Unfolded) {
        batch.fill(&self.tiers, |roots| self.roots.read(ids, roots));
    }

    /// Replaces `batch` with any markings.
    pub fn read_each(&self, ids: impl Iterator<Item = Id>, batch: &mut Unfolded) {
        batch.fill(&self.tiers, |roots| ids.for_each(|id| self.roots.read(id..id + 1, roots)));
    }

    /// As [`read`](Self::read), for a caller that wants nothing but the markings.
    pub fn markings(&self, ids: Range<Id>) -> Vec<Word> {
        let mut batch = Unfolded::default();
        self.read(ids, &mut batch);
        batch.vectors.swap_remove(0)
    }

    /// The markings of these [`runs`](Self::runs).
    pub fn all(&self, runs: &[Range<Id>]) -> Runs<'_> {
        let step = RUN_WORDS.div_ceil(self.width);
        let pieces = |run: &Range<Id>| {
            let end = run.end;
            run.clone().step_by(step).map(move |at| at..end.min(at.saturating_add(step as Id)))
        };
        let pieces: Vec<_> = runs.iter().flat_map(pieces).collect();
        Runs::new(pieces.len(), move |at| self.markings(pieces[at].clone()))
    }

    /// Interns each target. After [`Full`], only those in the cursor's `fresh` have their ids.
    #[inline]
    pub fn insert(
        &self,
        cursor: &mut Cursor,
        folding: &mut Folding,
        targets: Targets<'_>,
    ) -> Result<(), Full> {
        cursor.fresh.clear();
        self.roots.insert(cursor, targets.roots(&self.tiers, folding, Tier::intern)?)
    }

    /// As [`Store::find_all`].
    pub fn find_all(&self, folding: &mut Folding, targets: Targets<'_>, ids: &mut Vec<Id>) {
        let Ok(roots) = targets.roots(&self.tiers, folding, Tier::find);
        self.roots.find_all(roots, ids);
    }

    pub fn find(&self, marking: &[Word]) -> Option<MarkingId> {
        let mut ids = Vec::new();
        self.find_all(&mut Folding::default(), Targets::unrelated(marking), &mut ids);
        (ids[0] != Store::ABSENT).then_some(MarkingId(ids[0]))
    }

    fn growth(&self) -> Growth {
        if self.is_flat() && !self.is_thrifty { Growth::Fast } else { Growth::Thrifty }
    }

    /// Whether [`grow`](Self::grow) could take its full step within the memory limit.
    pub fn has_room_to_grow(&self, limits: &Limits) -> bool {
        self.roots.has_room_to_grow(self.growth(), limits)
    }

    /// Makes room in each table that is full. After a failure the markings can still be read.
    pub fn grow(&mut self, runs: &[Range<Id>], limits: &Limits) -> Result<(), Stop> {
        Tier::grow_all(&mut self.tiers, limits)?;
        if self.roots.is_full() { self.roots.grow(runs, self.growth(), limits) } else { Ok(()) }
    }

    /// Whether the store is flat, and would be a third smaller as a tree.
    pub fn would_shrink(&self, runs: &[Range<Id>], limits: &Limits) -> Result<bool, Stop> {
        let worth = if self.width > NARROW { WORTH_TRYING } else { WORTH_TRYING_NARROW };
        if !self.is_flat() || self.id_bound() * self.width.saturating_sub(2) * 8 < worth {
            return Ok(false);
        }
        let mut sample = Vec::new();
        for id in runs.iter().rev().flat_map(Clone::clone).take(TRIAL_WORDS.div_ceil(self.width)) {
            self.roots.read(id..id + 1, &mut sample);
        }
        let (mut tiers, mut folding) = (Tier::all_for(self.width)?, Folding::default());
        while Targets::unrelated(&sample).roots(&tiers, &mut folding, Tier::intern).is_err() {
            Tier::grow_all(&mut tiers, limits)?;
        }
        let bytes = tiers.iter().map(Tier::bytes).sum::<usize>() + size_of_val(folding.vectors());
        Ok(3 * bytes < 2 * size_of_val(&sample[..]))
    }

    /// The bytes that [`repack`](Self::repack) adds for `markings` of a new width, at the least.
    pub fn cost_of_widening(&self, width: usize, markings: u64) -> u64 {
        match self.is_flat() {
            true => markings * 8 * width.saturating_sub(self.width) as u64,
            false => self.tiers.iter().map(|tier| tier.bytes() as u64).sum(),
        }
    }

    /// Rewrites every marking as `width` words, flat or as a tree, and keeps its id. `convert` is
    /// given several at once. After a failure the store holds nothing.
    pub fn repack(
        &mut self,
        (width, as_tree): (usize, bool),
        runs: &[Range<Id>],
        convert: impl Fn(&[Word], &mut [Word]) + Sync,
        limits: &Limits,
    ) -> Result<(), Stop> {
        let old = std::mem::take(&mut self.tiers);
        self.tiers = if as_tree { Tier::all_for(width)? } else { Vec::new() };
        let old_width = std::mem::replace(&mut self.width, width);
        let root_width = self.tiers.last().map_or(width, Tier::words_above);
        let rewrite = |tiers: &Vec<Tier>, from: &[Word], to: &mut [Word]| {
            let (mut batch, mut folding) = (Unfolded::default(), Folding::default());
            batch.fill(&old, |roots| roots.extend_from_slice(from));
            let mut words = vec![0; batch.markings().len() / old_width * width];
            convert(batch.markings(), &mut words);
            let roots = Targets::unrelated(&words).roots(tiers, &mut folding, Tier::intern);
            roots.map(|roots| to.copy_from_slice(roots))
        };
        let make_room = |tiers: &mut Vec<Tier>| Tier::grow_all(tiers, limits);
        let step = (RUN_WORDS / 16).div_ceil(width);
        self.roots.repack((root_width, step), runs, &mut self.tiers, rewrite, make_room, limits)
    }
}
