//! Steps that are taken on the root of a [tree](super::tree), without the marking.
//!
//! What a step does to a branch depends on that branch alone, and a branch has far fewer values than
//! there are markings. So each worker remembers the id to which a step has led from an id, as a
//! decision diagram caches its operations. Most successors then cost a lookup for each branch that changes.

use std::ops::Range;

use super::branch::{Branch, Query};
use super::tier::{Unknown, id_at, set_id};
use super::tree::{Unfolded, Unstored};
use super::{Id, Store, Word};

/// A cache of 2^this entries fits the second level of a processor's.
const CACHE_BITS: u32 = 15;

const MOST_BRANCHES: usize = 4;

/// Marks a value that is no id yet, but a position in the query under way.
const ASKED: u64 = 1 << 32;

/// Numbered changes to packed markings, each of which does to a word what that word alone decides.
pub(crate) trait Steps: Sync {
    /// For each step, the first that does the same to these words. `None` if it leaves them alone.
    fn alike_on(&self, words: Range<usize>) -> Vec<Option<u32>>;

    /// Takes a step in each of `vectors`, which hold just these words. False if one overflows.
    fn take(&self, words: Range<usize>, steps: &[u32], vectors: &mut [Word]) -> bool;
}

/// What each step does to each branch, as a number that no other branch has. 0 is for nothing.
pub(super) struct Effects(Vec<[u32; MOST_BRANCHES]>);

impl Effects {
    pub fn of(steps: &dyn Steps, branches: &[Branch]) -> Self {
        let mut effects = Vec::new();
        for (number, branch) in branches.iter().enumerate() {
            let alike = steps.alike_on(branch.words.clone());
            effects.resize(alike.len(), [0; MOST_BRANCHES]);
            for (effects, step) in effects.iter_mut().zip(alike) {
                effects[number] =
                    step.map_or(0, |it| MOST_BRANCHES as u32 * (it + 1) + number as u32);
            }
        }
        Self(effects)
    }
}

/// The key is an effect above an id.
#[derive(Clone, Copy, Default)]
struct Entry {
    key: u64,
    value: u64,
}

#[inline(always)]
fn home(key: u64) -> usize {
    (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - CACHE_BITS)) as usize
}

/// One worker's cache and scratch space.
#[derive(Default)]
pub(super) struct StepCache {
    entries: Vec<Entry>,
    /// The generation of the tree that the entries belong to. It is `None` while some wait
    /// for their ids, so that they are dropped if the query fails.
    pub generation: Option<u64>,
    /// For each branch, the arcs that change it, and how many they are. Each has its key and then its value.
    changes: [Vec<(u32, u64)>; MOST_BRANCHES],
    counts: [usize; MOST_BRANCHES],
    /// The keys that were not known, and their steps.
    missed: Vec<u64>,
    steps: Vec<u32>,
}

/// A batch of markings, and the steps to take from them.
#[derive(Clone, Copy)]
pub(super) struct Arcs<'a> {
    pub batch: &'a Unfolded,
    pub width: usize,
    /// The marking and the step of each arc.
    pub sources: &'a [u32],
    pub taken: &'a [u32],
    pub steps: &'a dyn Steps,
}

impl StepCache {
    /// Forgets what was learnt of another generation.
    pub fn begin(&mut self, generation: u64) {
        if self.generation.take() != Some(generation) {
            self.entries.clear();
            self.entries.resize(1 << CACHE_BITS, Entry::default());
        }
    }

    /// Takes each arc's step in one branch, after [`list_changes`](Self::list_changes). `roots` are those of the arcs, and start as their sources'.
    pub fn take(
        &mut self,
        (number, branch): (usize, &Branch),
        arcs: Arcs<'_>,
        unknown: Unknown,
        query: &mut Query,
        roots: &mut [Word],
    ) -> Result<(), Unstored> {
        let Some(words) = roots.len().checked_div(arcs.taken.len()) else { return Ok(()) };
        let Self { entries, changes, counts, missed, steps, .. } = self;
        let (entries, changes) =
            (&mut entries[..1 << CACHE_BITS], &mut changes[number][..counts[number]]);
        missed.clear();
        steps.clear();
        query.sources.clear();
        for (arc, key) in &mut *changes {
            let entry = &mut entries[home(*key)];
            if entry.key != *key {
                *entry = Entry { key: *key, value: ASKED | missed.len() as u64 };
                missed.push(*key);
                steps.push(arcs.taken[*arc as usize]);
                query.sources.push(arcs.sources[*arc as usize]);
            }
            *key = entry.value;
        }
        let markings = arcs.batch.markings();
        let sources = query.sources.iter().map(|&source| source as usize);
        branch.gather((markings, arcs.width), sources, &mut query.vectors);
        if !arcs.steps.take(branch.words.clone(), steps, &mut query.vectors) {
            return Err(Unstored::Overflow);
        }
        branch.identify(query, Some((markings, arcs.width, arcs.batch.folded(number))), unknown)?;
        for (&key, &id) in missed.iter().zip(&query.ids) {
            let entry = &mut entries[home(key)];
            if entry.key == key {
                *entry = Entry { key: if id == Store::ABSENT { 0 } else { key }, value: id.into() };
            }
        }
        // One more, so that a value which is an id can read it too, and no branch is needed.
        query.ids.push(0);
        let (answers, last) = (&query.ids[..], query.ids.len() - 1);
        for &(arc, value) in &*changes {
            let answer = answers[(value as Id as usize).min(last)];
            let id = std::hint::select_unpredictable(value < ASKED, value as Id, answer);
            set_id(roots, 2 * words * arc as usize + number, id);
        }
        Ok(())
    }

    /// Sorts the arcs by the branches that they change. `roots` are those of their sources.
    pub fn list_changes<const WORDS: usize>(
        &mut self,
        effects: &Effects,
        taken: &[u32],
        roots: &[Word],
    ) {
        // With a power of two, a mask takes the place of the checks of bounds.
        let mask = taken.len().next_power_of_two() - 1;
        let lists = self.changes.each_mut().map(|changes| {
            changes.resize(changes.len().max(mask + 1), (0, 0));
            &mut changes[..=mask]
        });
        let mut counts = [0; MOST_BRANCHES];
        for (arc, (&step, root)) in (0..).zip(taken.iter().zip(roots.as_chunks::<WORDS>().0)) {
            let effects = effects.0[step as usize];
            for number in 0..2 * WORDS {
                let key = u64::from(effects[number]) << 32 | u64::from(id_at(root, number));
                lists[number][counts[number] & mask] = (arc, key);
                counts[number] += usize::from(effects[number] != 0);
            }
        }
        self.counts = counts;
    }
}
