//! The concurrency relation on conditions, as a sparse bit set for each.
//!
//! The conditions concurrent with an event are those concurrent with its whole preset, which is an
//! intersection of words. A new condition has the highest number, so sets only grow at their end.

use std::ops::Range;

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

/// For each condition, those that are concurrent with it. The conditions after cut-offs are left
/// out, since no event takes them.
#[derive(Debug, Default)]
pub(super) struct Concurrency(Vec<ConditionSet>);

impl Concurrency {
    pub fn holds(&self, a: ConditionId, b: ConditionId) -> bool {
        self.0[a as usize].contains(b)
    }

    /// The conditions that are concurrent with all of a preset.
    pub fn beside(&self, preset: &[ConditionId]) -> ConditionSet {
        let sets = || preset.iter().map(|&condition| &self.0[condition as usize]);
        let mut common = sets().min_by_key(|set| set.0.len()).cloned().unwrap_or_default();
        sets().for_each(|set| common.intersect(set));
        common
    }

    /// Adds the newest conditions, which are concurrent with each other and with `beside`.
    pub fn add(&mut self, postset: Range<ConditionId>, beside: &ConditionSet) {
        beside.iter().for_each(|other| self.0[other as usize].extend(postset.clone()));
        self.0.resize_with(postset.start as usize, ConditionSet::default);
        for condition in postset.clone() {
            let mut set = beside.clone();
            set.extend(postset.start..condition);
            set.extend(condition + 1..postset.end);
            self.0.push(set);
        }
    }
}
