//! The concurrency relation on conditions, as a sparse bit set for each.
//!
//! The conditions concurrent with an event are those concurrent with its whole preset, which is an
//! intersection of words. A new condition has the highest number, so sets only grow at their end.

use std::ops::Range;
use std::sync::Arc;

use super::ConditionId;

/// The words that are not 0, each with its index, in ascending order.
#[derive(Clone, Debug, Default)]
pub(super) struct ConditionSet(Vec<(u32, u64)>);

impl ConditionSet {
    /// Adds conditions that are above all that it holds.
    fn extend(&mut self, Range { mut start, end }: Range<ConditionId>) {
        while start < end {
            let index = start / 64;
            let bit = start % 64;
            let count = (end - start).min(64 - bit);
            let bits = u64::MAX >> (64 - count) << bit;
            match self.0.last_mut() {
                Some(last) if last.0 == index => last.1 |= bits,
                _ => self.0.push((index, bits)),
            }
            start += count;
        }
    }

    fn contains(&self, condition: ConditionId) -> bool {
        let found = self.0.binary_search_by_key(&(condition / 64), |word| word.0);
        found.is_ok_and(|at| self.0[at].1 >> (condition % 64) & 1 == 1)
    }

    fn remove(&mut self, conditions: &[ConditionId]) {
        for condition in conditions {
            if let Ok(at) = self.0.binary_search_by_key(&(condition / 64), |word| word.0) {
                self.0[at].1 &= !(1 << (condition % 64));
            }
        }
        self.0.retain(|word| word.1 != 0);
    }

    fn intersect(&mut self, other: &Self) {
        let mut rest = &other.0[..];
        self.0.retain_mut(|(index, bits)| {
            if rest.first().is_some_and(|word| word.0 < *index) {
                rest = &rest[rest.partition_point(|word| word.0 < *index)..];
            }
            match rest.split_first() {
                Some((word, later)) if word.0 == *index => (*bits, rest) = (*bits & word.1, later),
                _ => *bits = 0,
            }
            *bits != 0
        });
    }

    pub fn iter(&self) -> impl Iterator<Item = ConditionId> + '_ {
        self.0.iter().flat_map(|&(index, bits)| {
            let rests = std::iter::successors(Some(bits), |&rest| {
                Some(rest & (rest - 1)).filter(|&rest| rest != 0)
            });
            rests.map(move |rest| index * 64 + rest.trailing_zeros())
        })
    }
}

/// For each condition, itself and those that are concurrent with it. The conditions of one event
/// share their set until it grows. Those after cut-offs are left out, since no event takes them.
#[derive(Debug, Default)]
pub(super) struct Concurrency(Vec<Arc<ConditionSet>>);

impl Concurrency {
    pub fn holds(&self, a: ConditionId, b: ConditionId) -> bool {
        a != b && self.0[a as usize].contains(b)
    }

    /// The conditions that are concurrent with all of a preset.
    pub fn beside(&self, preset: &[ConditionId]) -> ConditionSet {
        let mut sets = Vec::from_iter(preset.iter().map(|&condition| &self.0[condition as usize]));
        sets.dedup_by(|a, b| Arc::ptr_eq(a, b));
        let smallest = sets.iter().min_by_key(|set| set.0.len());
        let mut common = smallest.map(|set| ConditionSet::clone(set)).unwrap_or_default();
        sets.iter().for_each(|set| common.intersect(set));
        common.remove(preset);
        common
    }

    /// Adds the newest conditions, which are concurrent with each other and with `beside`.
    pub fn add(&mut self, postset: Range<ConditionId>, beside: &ConditionSet) {
        for other in beside.iter().filter(|_| !postset.is_empty()) {
            Arc::make_mut(&mut self.0[other as usize]).extend(postset.clone());
        }
        self.0.resize(postset.start as usize, Arc::default());
        let mut set = beside.clone();
        set.extend(postset.clone());
        self.0.resize(postset.end as usize, Arc::new(set));
    }
}
