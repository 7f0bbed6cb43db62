//! Wide markings as trees of shared parts (Blom et al. 2008; Laarman, van de Pol and Weber 2011).
//!
//! A marking is [cut](super::cuts) into two or four [branches](super::branch), and each value of a
//! branch is stored once. Their ids make a root of one or two words. Equal markings have equal roots,
//! so the set stays exact. A successor looks up only the parts in which it differs from its source.
//!
//! A store starts flat, with each marking as its own root, and becomes a tree once that pays.

use std::ops::Range;
use std::sync::OnceLock;

use super::branch::{Branch, Folded, Query};
use super::runs::RUN_WORDS;
use super::steps::{Arcs, Effects, StepCache, Steps};
use super::tier::{Unknown, id_at, set_id};
use super::vector::{known, with_width};
use super::{Cursor, Full, Growth, Id, MarkingId, Runs, Store, Word, cuts};
use crate::limits::{Limits, Stop};

/// A tree is tried when its roots would save so many bytes. Markings of up to [`NARROW`] words lose
/// speed as trees, so for them memory must be the greater concern.
const WORTH_TRYING: usize = 1 << 19;
const WORTH_TRYING_NARROW: usize = 1 << 27;
const NARROW: usize = 6;

/// A tree's cuts are reviewed from so many markings on, each time that those have grown so many times.
const FIRST_REVIEW: usize = 1 << 22;
const REVIEW_STEP: usize = 8;

/// Cuts are chosen on a sample: one in so many markings, at least so many, and at most so many words.
const SAMPLE_STEP: usize = 64;
const SAMPLE: usize = 1 << 14;
const SAMPLE_WORDS: usize = 1 << 21;

pub(crate) struct TreeStore {
    tree: Tree,
    roots: Store,
    next_review: usize,
    is_thrifty: bool,
}

/// All but the roots. A flat store has no branches.
struct Tree {
    width: usize,
    branches: Vec<Branch>,
    /// Changes whenever the ids of parts do.
    generation: u64,
    effects: OnceLock<Effects>,
}

/// A batch of stored markings, with the ids of all their parts.
#[derive(Default)]
pub(crate) struct Unfolded {
    markings: Vec<Word>,
    roots: Vec<Word>,
    branches: Vec<Folded>,
}

impl Unfolded {
    pub fn markings(&self) -> &[Word] {
        &self.markings
    }

    pub(super) fn folded(&self, branch: usize) -> &Folded {
        &self.branches[branch]
    }
}

/// One worker's scratch space, for one store.
#[derive(Default)]
pub(crate) struct Folding {
    roots: Vec<Word>,
    /// The source of each target, and the targets whose branch is in the query.
    sources: Vec<u32>,
    asked: Vec<usize>,
    query: Query,
    cache: StepCache,
}

/// Markings to be looked up. `ends` says where the successors of each marking of `batch` end.
#[derive(Clone, Copy)]
pub(crate) enum Targets<'a> {
    Unrelated(&'a [Word]),
    Successors {
        batch: &'a Unfolded,
        ends: &'a [u32],
        words: &'a [Word],
    },
    /// Only for a tree, and with the same `steps` until it is repacked.
    Steps {
        batch: &'a Unfolded,
        ends: &'a [u32],
        taken: &'a [u32],
        steps: &'a dyn Steps,
    },
}

/// Why not all targets were stored.
#[derive(Debug)]
pub(crate) enum Unstored {
    /// The store must [grow](TreeStore::grow).
    Full,
    /// One of the [`Targets::Steps`] overflows.
    Overflow,
}

impl From<Full> for Unstored {
    fn from(Full: Full) -> Self {
        Self::Full
    }
}

impl Tree {
    fn new(width: usize, cuts: Vec<Range<usize>>, generation: u64) -> Result<Self, Stop> {
        let branches = cuts.into_iter().map(Branch::new).collect::<Result<_, _>>()?;
        Ok(Self { width, branches, generation, effects: OnceLock::new() })
    }

    fn root_words(&self) -> usize {
        if self.branches.is_empty() { self.width } else { self.branches.len() / 2 }
    }

    fn bytes(&self) -> usize {
        self.branches.iter().map(Branch::bytes).sum()
    }

    fn grow(&mut self, limits: &Limits) -> Result<(), Stop> {
        self.branches.iter_mut().try_for_each(|branch| branch.grow_if_full(limits))
    }

    /// Lets `read_roots` append the roots of a new batch, and looks their parts up.
    fn unfold(&self, batch: &mut Unfolded, read_roots: impl FnOnce(&mut Vec<Word>)) {
        let Unfolded { markings, roots, branches } = batch;
        if self.branches.is_empty() {
            markings.clear();
            return read_roots(markings);
        }
        roots.clear();
        read_roots(roots);
        let roots = roots.chunks_exact(self.root_words());
        markings.resize(roots.len() * self.width, 0);
        branches.resize_with(self.branches.len(), Vec::new);
        for (number, (branch, folded)) in self.branches.iter().zip(branches).enumerate() {
            let ids = roots.clone().map(|root| id_at(root, number));
            branch.unfold(ids, (markings, self.width), folded);
        }
    }

    fn roots<'a>(
        &self,
        targets: Targets<'a>,
        unknown: Unknown,
        folding: &'a mut Folding,
    ) -> Result<&'a [Word], Unstored> {
        match targets {
            Targets::Unrelated(words) | Targets::Successors { words, .. }
                if self.branches.is_empty() =>
            {
                return Ok(words);
            }
            Targets::Unrelated(words) => self.fold(words, None, unknown, folding)?,
            Targets::Successors { batch, ends, words } => {
                self.inherit(batch, ends, folding);
                self.fold(words, Some(batch), unknown, folding)?;
            }
            Targets::Steps { batch, ends, taken, steps } => {
                self.inherit(batch, ends, folding);
                let Folding { roots, sources, query, cache, .. } = folding;
                let effects = self.effects.get_or_init(|| Effects::of(steps, &self.branches));
                match self.root_words() {
                    1 => cache.list_changes::<1>(effects, taken, roots),
                    _ => cache.list_changes::<2>(effects, taken, roots),
                }
                let arcs = Arcs { batch, width: self.width, sources, taken, steps };
                cache.begin(self.generation);
                for branch in self.branches.iter().enumerate() {
                    cache.take(branch, arcs, unknown, query, roots)?;
                }
                cache.generation = Some(self.generation);
            }
        }
        Ok(&folding.roots)
    }

    /// Gives each successor its source, and the root of that.
    fn inherit(&self, batch: &Unfolded, ends: &[u32], folding: &mut Folding) {
        let Folding { roots, sources, .. } = folding;
        let count = ends.last().map_or(0, |&end| end as usize);
        // A running sum over the ends, since a loop for each source could not be predicted.
        sources.clear();
        sources.resize(count + 1, 0);
        ends.iter().for_each(|&end| sources[end as usize] += 1);
        sources.pop();
        roots.resize(count * self.root_words(), 0);
        with_width!(self.root_words(), WORDS => {
            let (words, mut sum) = (known::<WORDS>(self.root_words()), 0);
            for (root, source) in roots.chunks_exact_mut(words).zip(sources) {
                sum += *source;
                *source = sum;
                root.copy_from_slice(&batch.roots[sum as usize * words..][..words]);
            }
        }, 1 2);
    }

    /// Looks up each branch of these markings, or with a `batch` each that differs from the source's.
    fn fold(
        &self,
        words: &[Word],
        batch: Option<&Unfolded>,
        unknown: Unknown,
        folding: &mut Folding,
    ) -> Result<(), Full> {
        let Folding { roots, sources, asked, query, .. } = folding;
        let (width, count) = (self.width, words.len() / self.width);
        roots.resize(count * self.root_words(), 0);
        for (number, branch) in self.branches.iter().enumerate() {
            asked.clear();
            asked.extend(0..count);
            if let Some(batch) = batch {
                let mut kept = 0;
                for (at, (target, &source)) in words.chunks_exact(width).zip(&*sources).enumerate()
                {
                    let source = &batch.markings[source as usize * width..][branch.words.clone()];
                    let pairs = target[branch.words.clone()].iter().zip(source);
                    asked[kept] = at;
                    kept += usize::from(pairs.fold(0, |differ, (a, b)| differ | (a ^ b)) != 0);
                }
                asked.truncate(kept);
                query.sources.clear();
                query.sources.extend(asked.iter().map(|&at| sources[at]));
            }
            branch.gather((words, width), asked.iter().copied(), &mut query.vectors);
            branch.identify(
                query,
                batch.map(|it| (it.markings(), width, it.folded(number))),
                unknown,
            )?;
            for (&at, &id) in asked.iter().zip(&query.ids) {
                set_id(roots, at * self.branches.len() + number, id);
            }
        }
        Ok(())
    }

    /// The bytes that a sample takes under these cuts, roots included.
    fn trial(
        (sample, width): (&[Word], usize),
        cuts: Vec<Range<usize>>,
        limits: &Limits,
    ) -> Result<usize, Stop> {
        let (mut tree, mut folding) = (Self::new(width, cuts, 0)?, Folding::default());
        while tree.fold(sample, None, Unknown::Interned, &mut folding).is_err() {
            tree.grow(limits)?;
        }
        Ok(tree.bytes() + size_of_val(&folding.roots[..]))
    }
}

impl TreeStore {
    /// An empty store for markings of `width` words, with a block of ids for each worker.
    pub fn new(width: usize, workers: usize) -> Result<Self, Stop> {
        let (tree, roots) = (Tree::new(width, Vec::new(), 0)?, Store::new(width, workers)?);
        Ok(Self { tree, roots, next_review: FIRST_REVIEW, is_thrifty: false })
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
        self.tree.branches.is_empty()
    }

    /// See [`Store::runs`].
    pub fn runs<'a>(&self, cursors: impl Iterator<Item = &'a Cursor>) -> Vec<Range<Id>> {
        self.roots.runs(cursors)
    }

    /// Replaces `batch` with markings that one worker numbered within one block.
    #[inline]
    pub fn read(&self, ids: Range<Id>, batch: &mut Unfolded) {
        self.tree.unfold(batch, |roots| self.roots.read(ids, roots));
    }

    /// Replaces `batch` with any markings.
    pub fn read_each(&self, ids: impl Iterator<Item = Id>, batch: &mut Unfolded) {
        self.tree.unfold(batch, |roots| ids.for_each(|id| self.roots.read(id..id + 1, roots)));
    }

    /// As [`read`](Self::read), for a caller that wants nothing but the markings.
    pub fn markings(&self, ids: Range<Id>) -> Vec<Word> {
        let mut batch = Unfolded::default();
        self.read(ids, &mut batch);
        batch.markings
    }

    /// The markings of these [`runs`](Self::runs).
    pub fn all(&self, runs: &[Range<Id>]) -> Runs<'_> {
        let step = RUN_WORDS.div_ceil(self.tree.width);
        let pieces = |run: &Range<Id>| {
            let end = run.end;
            run.clone().step_by(step).map(move |at| at..end.min(at.saturating_add(step as Id)))
        };
        let pieces: Vec<_> = runs.iter().flat_map(pieces).collect();
        Runs::new(pieces.len(), move |at| self.markings(pieces[at].clone()))
    }

    /// Interns each target. After a failure, only those in the cursor's `fresh` have their ids.
    #[inline]
    pub fn insert(
        &self,
        cursor: &mut Cursor,
        folding: &mut Folding,
        targets: Targets<'_>,
    ) -> Result<(), Unstored> {
        cursor.fresh.clear();
        Ok(self.roots.insert(cursor, self.tree.roots(targets, Unknown::Interned, folding)?)?)
    }

    /// As [`Store::find_all`]. No step may overflow.
    pub fn find_all(&self, folding: &mut Folding, targets: Targets<'_>, ids: &mut Vec<Id>) {
        let roots = self.tree.roots(targets, Unknown::Absent, folding);
        self.roots.find_all(roots.expect("the search has taken these steps"), ids);
    }

    pub fn find(&self, marking: &[Word]) -> Option<MarkingId> {
        let mut ids = Vec::new();
        self.find_all(&mut Folding::default(), Targets::Unrelated(marking), &mut ids);
        (ids[0] != Store::ABSENT).then_some(MarkingId(ids[0]))
    }

    fn growth(&self) -> Growth {
        match self.is_flat() {
            _ if self.is_thrifty => Growth::Thrifty,
            true => Growth::Fast,
            false => Growth::Roots,
        }
    }

    /// Whether [`grow`](Self::grow) could take its full step within the memory limit.
    pub fn has_room_to_grow(&self, limits: &Limits) -> bool {
        self.roots.has_room_to_grow(self.growth(), limits)
    }

    /// Makes room in each table that is full. After a failure the markings can still be read.
    pub fn grow(&mut self, runs: &[Range<Id>], limits: &Limits) -> Result<(), Stop> {
        self.tree.grow(limits)?;
        if self.roots.is_full() { self.roots.grow(runs, self.growth(), limits) } else { Ok(()) }
    }

    /// Markings that are spread evenly over the runs.
    fn sample(&self, runs: &[Range<Id>]) -> Vec<Word> {
        let wanted =
            SAMPLE.max(self.id_bound() / SAMPLE_STEP).min(SAMPLE_WORDS.div_ceil(self.tree.width));
        let (mut batch, step) = (Unfolded::default(), self.id_bound().div_ceil(wanted).max(1));
        self.read_each(runs.iter().flat_map(|run| run.clone().step_by(step)), &mut batch);
        batch.markings
    }

    /// Whether the store would be a third smaller if it were [repacked](Self::repack) as a tree now.
    pub fn would_shrink(&mut self, runs: &[Range<Id>], limits: &Limits) -> Result<bool, Stop> {
        let (width, markings) = (self.tree.width, self.id_bound());
        let worth = if width > NARROW { WORTH_TRYING } else { WORTH_TRYING_NARROW };
        if self.is_flat() && markings * width.saturating_sub(2) * 8 < worth {
            return Ok(false);
        }
        if !self.is_flat() {
            if markings < self.next_review {
                return Ok(false);
            }
            self.next_review = REVIEW_STEP * markings;
        }
        let sample = self.sample(runs);
        let cuts = cuts::choose(&sample, width, markings);
        Ok(match self.is_flat() {
            true => {
                3 * Tree::trial((&sample, width), cuts.branches, limits)?
                    < 2 * size_of_val(&sample[..])
            }
            false => {
                3 * cuts.bytes < 2 * (markings * self.tree.root_words() * 8 + self.tree.bytes())
            }
        })
    }

    /// The bytes that [`repack`](Self::repack) adds for `markings` of a new width, at the least.
    pub fn cost_of_widening(&self, width: usize, markings: u64) -> u64 {
        match self.is_flat() {
            true => markings * 8 * width.saturating_sub(self.tree.width) as u64,
            false => self.tree.bytes() as u64,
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
        let old_width = self.tree.width;
        let converted = |from: &[Word]| {
            let mut words = vec![0; from.len() / old_width * width];
            convert(from, &mut words);
            words
        };
        let cuts = match as_tree && width > 2 {
            true => cuts::choose(&converted(&self.sample(runs)), width, self.id_bound()).branches,
            false => Vec::new(),
        };
        let new = Tree::new(width, cuts, self.tree.generation + 1)?;
        let old = std::mem::replace(&mut self.tree, new);
        let rewrite = |tree: &Tree, from: &[Word], to: &mut [Word]| {
            let (mut batch, mut folding) = (Unfolded::default(), Folding::default());
            old.unfold(&mut batch, |roots| roots.extend_from_slice(from));
            let words = converted(batch.markings());
            let roots = tree.roots(Targets::Unrelated(&words), Unknown::Interned, &mut folding);
            roots.map(|roots| to.copy_from_slice(roots)).map_err(|_| Full)
        };
        let sizes = (self.tree.root_words(), (RUN_WORDS / 16).div_ceil(width));
        self.roots.repack(sizes, runs, &mut self.tree, rewrite, |tree| tree.grow(limits), limits)
    }
}
