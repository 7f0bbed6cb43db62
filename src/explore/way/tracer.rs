//! Works out ways from the levels of a search that has ended, by firing the levels again.

use std::hash::BuildHasher;
use std::sync::{Mutex, PoisonError};

use crossbeam::queue::SegQueue;
use hashbrown::HashTable;

use super::Target;
use crate::engine::{Cell, Engine, Expander, Successors, Word};
use crate::error::Result;
use crate::explore::Way;
use crate::explore::space::expand_stored;
use crate::explore::trace::{real_way, way_through};
use crate::explore::visited::VisitedSet;
use crate::limits::Limits;

/// Which of a level's markings that lead to a match are kept.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::explore) enum Keep {
    All,
    /// Only the least, which takes next to no memory.
    Least,
}

pub(in crate::explore) struct Tracer<'a> {
    pub visited: &'a dyn VisitedSet,
    pub keep: Keep,
    pub limits: &'a Limits,
}

/// Gets a run of packed markings. For each target, it appends the positions of those that it picks.
type Picker<'a> = dyn Fn(&[Word], &mut [Vec<usize>]) -> Result<()> + Sync + 'a;

impl Tracer<'_> {
    /// For each target and level, the way to a match in that level, if it holds one. A level is
    /// fired once for all the targets.
    pub fn ways(&self, targets: &[(&dyn Target, usize)]) -> Result<Vec<Option<Way>>> {
        let engine = self.visited.engine();
        let width = engine.width();
        // For each target and each level from its own down, the markings that lead to a match.
        let mut leading: Vec<Vec<Vec<Word>>> = vec![Vec::new(); targets.len()];
        // In a shared search, the cells of the least: a marking of another process may not pack here.
        let is_shared = self.keep == Keep::Least && self.limits.cluster.is_some();
        let mut chains: Vec<Vec<Vec<Cell>>> = vec![Vec::new(); targets.len()];
        let matchers: Vec<_> = targets.iter().map(|_| SegQueue::new()).collect();
        let refirers = SegQueue::new();
        for level in (0..targets.iter().map(|each| each.1 + 1).max().unwrap_or(0)).rev() {
            let last = leading.iter().map(|levels| levels.last().map_or(&[][..], |it| it));
            let next = PackedSets::new(last, width, self.limits)?;
            let starting: Vec<_> =
                (0..targets.len()).filter(|&it| targets[it].1 == level).collect();
            if leading.iter().all(Vec::is_empty) && starting.is_empty() {
                continue;
            }
            let selected = self.select(level, targets.len(), &|markings, positions| {
                for &target in &starting {
                    let new = || targets[target].0.matcher(engine);
                    let mut matcher = matchers[target].pop().unwrap_or_else(new);
                    matcher(markings, &mut positions[target])?;
                    matchers[target].push(matcher);
                }
                if next.markings.is_empty() {
                    return Ok(());
                }
                let mut refirer = refirers.pop().unwrap_or_else(|| Refirer::new(&**engine));
                let arcs = refirer.fire(markings)?;
                for at in 0..markings.len() / width {
                    for target in arcs.arcs(at).flat_map(|arc| next.with(arcs.target(arc, width))) {
                        if positions[target].last() != Some(&at) {
                            positions[target].push(at);
                        }
                    }
                }
                refirers.push(refirer);
                Ok(())
            })?;
            drop(next);
            if is_shared {
                let own = selected.iter().map(|it| (!it.is_empty()).then(|| engine.unpacked(it)));
                for (target, cells) in
                    self.visited.least_of_all(own.collect())?.into_iter().enumerate()
                {
                    let Some(cells) = cells else { continue };
                    let mut packed = vec![0; width];
                    leading[target] =
                        vec![engine.pack(&cells, &mut packed).map_or(Vec::new(), |()| packed)];
                    chains[target].push(cells);
                }
                continue;
            }
            let grown = leading.iter_mut().zip(selected).filter(|(_, found)| !found.is_empty());
            grown.for_each(|(levels, found)| levels.push(found));
        }
        let along = |chain: Vec<_>| {
            (!chain.is_empty()).then(|| real_way(engine, chain.into_iter().rev().skip(1), |_| None))
        };
        match is_shared {
            false => leading.into_iter().map(|levels| self.first_way(levels)).collect(),
            true => chains.into_iter().map(|chain| along(chain).transpose()).collect(),
        }
    }

    /// Goes from the initial marking through the levels, each time by the first arc that fits.
    fn first_way(&self, mut leading: Vec<Vec<Word>>) -> Result<Option<Way>> {
        let engine = self.visited.engine();
        let width = engine.width();
        let Some(mut path) = leading.pop() else { return Ok(None) };
        let mut refirer = Refirer::new(&**engine);
        while let Some(next) = leading.pop() {
            let next = PackedSets::new([&next[..]].into_iter(), width, self.limits)?;
            let mut targets = refirer.fire(&path[path.len() - width..])?.words.chunks_exact(width);
            let first = targets.find(|target| next.with(target).next().is_some());
            path.extend_from_slice(first.expect("a marking was kept because it leads on"));
        }
        way_through(engine, path.chunks_exact(width).map(<[_]>::to_vec), |_| None).map(Some)
    }

    /// For each target, the packed markings of a level that `pick` picks, as far as they are kept.
    fn select(&self, level: usize, targets: usize, pick: &Picker<'_>) -> Result<Vec<Vec<Word>>> {
        let (engine, keep) = (&**self.visited.engine(), self.keep);
        let width = engine.width();
        let selected = Mutex::new(vec![Vec::new(); targets]);
        self.visited.scan_level(level, &|markings| {
            let mut positions = vec![Vec::new(); targets];
            pick(markings, &mut positions)?;
            for (target, positions) in positions.iter().enumerate().filter(|it| !it.1.is_empty()) {
                let picked = positions.iter().flat_map(|at| &markings[at * width..][..width]);
                let picked = keep.of(picked.copied().collect(), engine);
                let mut selected = selected.lock().unwrap_or_else(PoisonError::into_inner);
                selected[target].extend(picked);
                selected[target] = keep.of(std::mem::take(&mut selected[target]), engine);
            }
            Ok(())
        })?;
        Ok(selected.into_inner().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Keep {
    fn of(self, markings: Vec<Word>, engine: &dyn Engine) -> Vec<Word> {
        let all = markings.chunks_exact(engine.width());
        // Packed words depend on the schedule, and so do cells that name multisets.
        let least = match (self, engine.ground()) {
            (Self::All, _) => return markings,
            _ if all.len() < 2 => return markings,
            (Self::Least, Some(_)) => all.min_by_key(|packed| engine.unpacked(packed)),
            (Self::Least, None) => all.min_by_key(|it| engine.marking(&engine.unpacked(it))),
        };
        least.unwrap_or_default().to_vec()
    }
}

/// Gives all the arcs of markings whose successors are in the visited set.
struct Refirer {
    expander: Box<dyn Expander>,
    successors: Successors,
}

impl Refirer {
    fn new(engine: &dyn Engine) -> Self {
        Self { expander: engine.expander(), successors: Successors::default() }
    }

    fn fire(&mut self, markings: &[Word]) -> Result<&Successors> {
        expand_stored(&mut *self.expander, markings, &mut self.successors)
            .map(|()| &self.successors)
    }
}

/// An index on some runs of packed markings.
struct PackedSets<'a> {
    /// Each marking with the number of its run.
    markings: HashTable<(&'a [Word], usize)>,
    hasher: ahash::RandomState,
}

impl<'a> PackedSets<'a> {
    /// Up to this many markings need no check of memory, so a way is found even at the limit.
    const FEW: usize = 1024;

    fn new(
        runs: impl Iterator<Item = &'a [Word]> + Clone,
        width: usize,
        limits: &Limits,
    ) -> Result<Self> {
        let count = runs.clone().map(|words| words.len() / width).sum::<usize>();
        if count > Self::FEW {
            limits.reserve((2 * count * size_of::<(&[Word], usize)>()) as u64)?;
        }
        let hasher = ahash::RandomState::new();
        let hash = |entry: &(&[Word], usize)| BuildHasher::hash_one(&hasher, entry.0);
        let mut markings = HashTable::with_capacity(count);
        for (run, words) in runs.enumerate() {
            for marking in words.chunks_exact(width) {
                markings.insert_unique(hash(&(marking, run)), (marking, run), hash);
            }
        }
        Ok(Self { markings, hasher })
    }

    /// The runs that hold a marking.
    fn with(&self, marking: &[Word]) -> impl Iterator<Item = usize> {
        let alike = self.markings.iter_hash(BuildHasher::hash_one(&self.hasher, marking));
        alike.filter(move |entry| entry.0 == marking).map(|entry| entry.1)
    }
}
