//! The [deletion algorithm](super::deletion) on bit sets, for nets of up to about a thousand
//! transitions. It deletes just what the walk along the edges does.

use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashMap;

use crate::store::vector::fastest;
use crate::structure::{Dependencies, DependencyNode, Lack};

/// The steps of [`Deletion`](super::deletion::Deletion) that depend on how sets are held.
pub(super) trait Minimiser: Send + Sync {
    fn for_another_worker(&self) -> Box<dyn Minimiser>;

    fn load(&mut self, tokens: &[u64], enabled: &[DependencyNode]);

    /// Deletes enabled transitions, from the last to the first, but none of `protected`. Returns
    /// whether the number that remain is in `wanted`, and adds what it did to `work`.
    fn minimise(
        &mut self,
        enabled: &[DependencyNode],
        protected: &[DependencyNode],
        wanted: Range<usize>,
        work: &mut u64,
    ) -> bool;

    fn is_deleted(&self, transition: DependencyNode) -> bool;
}

#[derive(Clone, Copy)]
struct Set<const N: usize>([u64; N]);

impl<const N: usize> Set<N> {
    const EMPTY: Self = Self([0; N]);

    #[inline(always)]
    fn with(mut self, item: u32) -> Self {
        self.0[item as usize / 64] |= 1 << (item % 64);
        self
    }

    #[inline(always)]
    fn has(&self, item: u32) -> bool {
        self.0[item as usize / 64] >> (item % 64) & 1 == 1
    }

    #[inline(always)]
    fn zip(self, other: &Self, join: impl Fn(u64, u64) -> u64) -> Self {
        Self(std::array::from_fn(|at| join(self.0[at], other.0[at])))
    }

    #[inline(always)]
    fn meets(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).fold(0, |common, (a, b)| common | a & b) != 0
    }

    #[inline(always)]
    fn count_in(&self, other: &Self) -> usize {
        self.0.iter().zip(&other.0).map(|(a, b)| (a & b).count_ones() as usize).sum()
    }

    #[inline(always)]
    fn each(&self, mut visit: impl FnMut(usize)) {
        for (at, mut bits) in self.0.into_iter().enumerate() {
            while bits != 0 {
                visit(at * 64 + bits.trailing_zeros() as usize);
                bits &= bits - 1;
            }
        }
    }
}

/// The dependency graph without its groups. An *excuse* is a lack together with its group.
struct Sets<const N: usize> {
    /// For each transition: those that need it while they are enabled, the excuses that are lost
    /// with it, and its own excuses.
    needers: Vec<Set<N>>,
    spoils: Vec<Set<N>>,
    excuses: Vec<Set<N>>,
    /// For each excuse: its lack, and the transitions that have it.
    lacks: Vec<Lack>,
    excused: Vec<Set<N>>,
}

#[derive(Clone)]
struct BitSets<const N: usize> {
    sets: Arc<Sets<N>>,
    enabled: Set<N>,
    holding: Set<N>,
    deleted: Set<N>,
}

/// `None` if the net is too large.
pub(super) fn minimiser(graph: &Dependencies) -> Option<Box<dyn Minimiser>> {
    BitSets::<2>::of(graph)
        .or_else(|| BitSets::<4>::of(graph))
        .or_else(|| BitSets::<8>::of(graph))
        .or_else(|| BitSets::<16>::of(graph))
}

impl<const N: usize> BitSets<N> {
    fn of(graph: &Dependencies) -> Option<Box<dyn Minimiser>> {
        let count = Some(graph.transitions()).filter(|&count| count <= 64 * N)?;
        let empty = || vec![Set::EMPTY; count];
        let (needers, spoils, excuses) = (empty(), empty(), empty());
        let mut sets =
            Sets::<N> { needers, spoils, excuses, lacks: Vec::new(), excused: Vec::new() };
        let (mut numbers, mut of_group) = (HashMap::new(), vec![Set::EMPTY; graph.nodes()]);
        for transition in 0..count as DependencyNode {
            for &(lack, group) in graph.excuses(transition) {
                let excuse = *numbers.entry((lack, group)).or_insert_with(|| {
                    sets.lacks.push(lack);
                    sets.excused.push(Set::EMPTY);
                    sets.lacks.len() - 1
                });
                let bit = Some(excuse as u32).filter(|_| excuse < 64 * N)?;
                sets.excused[excuse] = sets.excused[excuse].with(transition);
                sets.excuses[transition as usize] = sets.excuses[transition as usize].with(bit);
                group
                    .into_iter()
                    .for_each(|it| of_group[it as usize] = of_group[it as usize].with(bit));
            }
        }
        let mut last_seen = vec![usize::MAX; graph.nodes()];
        for transition in 0..count {
            let mut pending = vec![transition as DependencyNode];
            while let Some(node) = pending.pop() {
                let spoils = &mut sets.spoils[transition];
                *spoils = spoils.zip(&of_group[node as usize], |a, b| a | b);
                for &needer in graph.needed_by(node) {
                    if !graph.is_group(needer) {
                        sets.needers[transition] = sets.needers[transition].with(needer);
                    } else if std::mem::replace(&mut last_seen[needer as usize], transition)
                        != transition
                    {
                        pending.push(needer);
                    }
                }
            }
        }
        let none = Set::EMPTY;
        Some(Box::new(Self { sets: sets.into(), enabled: none, holding: none, deleted: none }))
    }

    /// The deleted transitions and the excuses left, after `first` and all that cannot stay without
    /// it are deleted. `None` if that takes a protected one, or leaves fewer than `fewest` enabled.
    #[inline(always)]
    fn delete(
        &self,
        first: DependencyNode,
        (mut deleted, mut holding): (Set<N>, Set<N>),
        (protected, fewest): (&Set<N>, usize),
        work: &mut u64,
    ) -> Option<(Set<N>, Set<N>)> {
        let (sets, enabled) = (&*self.sets, &self.enabled);
        let most = enabled.count_in(enabled) - fewest;
        let mut fresh = Set::EMPTY.with(first);
        while fresh.meets(&fresh) {
            deleted = deleted.zip(&fresh, |a, b| a | b);
            if fresh.meets(protected) || deleted.count_in(enabled) > most {
                return None;
            }
            let (mut needers, mut spoilt, mut weakened) = (Set::EMPTY, Set::EMPTY, Set::EMPTY);
            fresh.each(|transition| {
                needers = needers.zip(&sets.needers[transition], |a, b| a | b);
                spoilt = spoilt.zip(&sets.spoils[transition], |a, b| a | b);
            });
            spoilt = spoilt.zip(&holding, |a, b| a & b);
            holding = holding.zip(&spoilt, |a, b| a & !b);
            spoilt.each(|excuse| weakened = weakened.zip(&sets.excused[excuse], |a, b| a | b));
            weakened = weakened.zip(&deleted.zip(enabled, |a, b| a | b), |a, b| a & !b);
            *work += 4 * (1 + fresh.count_in(&fresh) + weakened.count_in(&weakened)) as u64;
            fresh = needers.zip(enabled, |a, b| a & b).zip(&deleted, |a, b| a & !b);
            for (at, (fresh, mut bits)) in fresh.0.iter_mut().zip(weakened.0).enumerate() {
                while bits != 0 {
                    let bit = bits.trailing_zeros();
                    *fresh |=
                        u64::from(!sets.excuses[at * 64 + bit as usize].meets(&holding)) << bit;
                    bits &= bits - 1;
                }
            }
        }
        Some((deleted, holding))
    }
}

impl<const N: usize> Minimiser for BitSets<N> {
    fn for_another_worker(&self) -> Box<dyn Minimiser> {
        Box::new(self.clone())
    }

    fn load(&mut self, tokens: &[u64], enabled: &[DependencyNode]) {
        self.enabled = enabled.iter().fold(Set::EMPTY, |set, &it| set.with(it));
        for (word, lacks) in self.holding.0.iter_mut().zip(self.sets.lacks.chunks(64)) {
            *word = lacks.iter().rfold(0, |bits, lack| bits << 1 | u64::from(lack.holds(tokens)));
        }
    }

    fn minimise(
        &mut self,
        enabled: &[DependencyNode],
        protected: &[DependencyNode],
        wanted: Range<usize>,
        work: &mut u64,
    ) -> bool {
        fastest(
            #[inline(always)]
            || {
                let mut protected = protected.iter().fold(Set::EMPTY, |set, &it| set.with(it));
                let (mut state, mut remaining, mut kept) =
                    ((Set::EMPTY, self.holding), enabled.len(), 0);
                for &node in enabled.iter().rev() {
                    if remaining <= wanted.start || kept >= wanted.end {
                        break;
                    } else if state.0.has(node) {
                        continue;
                    }
                    // Most attempts fail because an enabled transition that stays needs this one.
                    let needers = &self.sets.needers[node as usize];
                    if protected.zip(&self.enabled, |a, b| a & b).meets(needers) {
                        (protected, kept) = (protected.with(node), kept + 1);
                        continue;
                    }
                    match self.delete(node, state, (&protected, wanted.start), work) {
                        Some(next) => state = next,
                        None => (protected, kept) = (protected.with(node), kept + 1),
                    }
                    remaining = enabled.len() - state.0.count_in(&self.enabled);
                }
                self.deleted = state.0;
                wanted.contains(&remaining)
            },
        )
    }

    fn is_deleted(&self, transition: DependencyNode) -> bool {
        self.deleted.has(transition)
    }
}
