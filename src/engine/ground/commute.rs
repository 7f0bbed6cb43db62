//! Successors that a search may skip because it is sure to reach them another way.
//!
//! Let the marking `m` have been found first by firing `t` in `p`, and let `u < t` be enabled in
//! `m`. If the net's structure shows that `u` was enabled in `p`, and `t` after it, then `m·u` is
//! `(p·u)·t`, and need not be looked up from `m`. This is the edge-lean search of Bošnački, Elkind,
//! Genest and Peled. It loses no marking in any order of search, by induction down the transitions
//! and then along the order of discovery: `p·u` is found since `p` is older than `m`, and its
//! successor by `t` is found since `t` is above `u`. The skipped arcs are still counted.
//!
//! In a search by levels it delays no marking either: `p·u` is at most in the level of `m`, so by
//! the same induction `(p·u)·t` is at most in the next.
//!
//! A transition that changes nothing leads to `m`, and is skipped too. Where there are too many for a
//! table, only one is fired of those that are left and change the same, since they have one target.

use crate::engine::BindingId;
use crate::net::{GroundArcs, GroundNet};

/// Up to this many transitions the answers are tabulated, in 2 MB at most.
pub(super) const MAX_TABULATED: usize = 4096;

// How `t` bears on a place, each bit with what it forbids `u` to do there.
/// `t` adds tokens, so `u` must not need any.
const RAISES: u8 = 1;
/// `t` puts tokens back, so `u` must not lower them.
const GIVES: u8 = 2;
/// `t` removes tokens, so `u` must not be inhibited by them.
const LOWERS: u8 = 4;
/// `t` is inhibited, so `u` must not raise them.
const FEARS: u8 = 8;

pub(super) struct Commutation {
    /// For each `t`, and last for no transition, the set of transitions that must be fired.
    kept: Vec<u64>,
    row: usize,
    /// In nets too large for that, the [`signature`] of each transition as `t` and as `u`.
    bearings: Vec<u128>,
    /// With a number for what it changes, which is 0 for nothing.
    conflicts: Vec<(u128, u32)>,
}

/// For each effect, the last marking in which one worker kept a transition with it.
#[derive(Default)]
pub(super) struct SeenEffects {
    markings: u64,
    last: Vec<u64>,
}

fn effects(net: &GroundNet) -> Vec<u32> {
    let mut numbers = hashbrown::HashMap::<_, _>::from([(Vec::new(), 0)]);
    let effect = |transition: usize| {
        let (arcs, own) = (net.arcs(transition), transition as u32 + 1);
        match arcs.resets.is_empty() {
            true => *numbers.entry(Vec::from_iter(arcs.changes())).or_insert(own),
            false => own,
        }
    };
    (0..net.transition_count()).map(effect).collect()
}

/// Whether two arcs of a marking can have one target, without a reduction.
pub(crate) fn may_have_parallel_arcs(net: &GroundNet) -> bool {
    let has_resets = (0..net.transition_count()).any(|it| !net.arcs(it).resets.is_empty());
    has_resets || !effects(net).into_iter().eq(1..=net.transition_count() as u32)
}

/// Words in a set of `transitions`: a size that the enabling kernels unroll well.
pub(super) fn set_words(transitions: usize) -> usize {
    match transitions.div_ceil(64) {
        words @ 0..=4 => words.next_power_of_two(),
        words => words.next_multiple_of(4),
    }
}

fn bearings<'a>(t: &'a GroundArcs<'a>) -> impl Iterator<Item = (u32, u8)> + 'a {
    let changes =
        t.changes().map(|(place, change)| (place, if change > 0 { RAISES } else { LOWERS }));
    let gives = t.outputs.iter().map(|arc| (arc.place, GIVES));
    changes.chain(gives).chain(t.inhibitors.iter().map(|arc| (arc.place, FEARS)))
}

/// The bearings that would keep `u` from moving ahead of `t`.
fn conflicts<'a>(u: &'a GroundArcs<'a>) -> impl Iterator<Item = (u32, u8)> + 'a {
    let changes =
        u.changes().map(|(place, change)| (place, if change > 0 { FEARS } else { GIVES }));
    let needs = u.inputs.iter().map(|arc| (arc.place, RAISES));
    needs.chain(changes).chain(u.inhibitors.iter().map(|arc| (arc.place, LOWERS)))
}

impl Commutation {
    pub fn new(net: &GroundNet) -> Self {
        let transitions = net.transition_count();
        let row = set_words(transitions);
        let none = Self { kept: Vec::new(), row, bearings: Vec::new(), conflicts: Vec::new() };
        // A priority lets any transition disable any other, so nothing is skipped.
        if net.net.has_priorities() {
            return none;
        }
        if transitions > MAX_TABULATED {
            let signatures = |t| {
                let arcs = net.arcs(t);
                // Each kind has a bit of its own, by which it meets a transition that resets.
                (
                    signature(&arcs, bearings(&arcs)) | 1 << 127,
                    signature(&arcs, conflicts(&arcs)) | 1 << 126,
                )
            };
            let (bearings, conflicts): (_, Vec<_>) = (0..transitions).map(signatures).unzip();
            let conflicts = conflicts.into_iter().zip(effects(net)).collect();
            return Self { bearings, conflicts, ..none };
        }
        // For each place and bearing, the transitions before `t` that conflict with it.
        let mut users: hashbrown::HashMap<(u32, u8), Vec<u64>> = hashbrown::HashMap::new();
        let mut always = vec![u64::MAX; row];
        let mut kept = vec![u64::MAX; (transitions + 1) * row];
        for (t, kept) in kept.chunks_exact_mut(row).take(transitions).enumerate() {
            let (arcs, word, bit) = (net.arcs(t), t / 64, 1 << (t % 64));
            if !arcs.resets.is_empty() {
                continue;
            }
            kept.copy_from_slice(&always);
            for users in bearings(&arcs).filter_map(|key| users.get(&key)) {
                kept.iter_mut().zip(users).for_each(|(kept, users)| *kept |= users);
            }
            always[word] &= !bit;
            conflicts(&arcs)
                .for_each(|key| users.entry(key).or_insert_with(|| vec![0; row])[word] |= bit);
        }
        let is_loop =
            |arcs: GroundArcs<'_>| arcs.resets.is_empty() && arcs.changes().next().is_none();
        for u in (0..transitions).filter(|&u| is_loop(net.arcs(u))) {
            kept.chunks_exact_mut(row).for_each(|kept| kept[u / 64] &= !(1 << (u % 64)));
        }
        Self { kept, ..none }
    }

    /// A row of [`set_words`] for each transition and a last one for none, if they are tabulated.
    pub fn table(&self) -> Option<&[u64]> {
        (self.kept.len() >= self.row).then_some(&self.kept)
    }

    /// As [`thin`](Self::thin), for transitions of any markings. `sources` has the position of each
    /// one's marking in `reached_by`. Returns how many are kept at the start of both lists.
    #[inline(always)]
    pub fn thin_each(
        &self,
        reached_by: &[BindingId],
        enabled: &mut [u32],
        sources: &mut [u32],
    ) -> usize {
        let Some(table) = self.table() else { return enabled.len() };
        let (none, mut kept) = (table.len() / self.row - 1, 0);
        for at in 0..enabled.len() {
            let (u, source) = (enabled[at], sources[at]);
            let t = reached_by[source as usize].index().min(none);
            (enabled[kept], sources[kept]) = (u, source);
            kept += (table[t * self.row + u as usize / 64] >> (u % 64) & 1) as usize;
        }
        kept
    }

    /// Takes out of `enabled` what need not be fired in a marking first found by `t`.
    #[inline(always)]
    pub fn thin(&self, t: BindingId, enabled: &mut Vec<BindingId>, seen: &mut SeenEffects) {
        #[inline(always)]
        fn keep(enabled: &mut Vec<BindingId>, mut must_fire: impl FnMut(usize) -> bool) {
            let mut kept = 0;
            for at in 0..enabled.len() {
                enabled[kept] = enabled[at];
                kept += usize::from(must_fire(enabled[at].index()));
            }
            enabled.truncate(kept);
        }
        if !self.bearings.is_empty() {
            // With no `t`, each is above it.
            let (t, bearings) = self.bearings.get(t.index()).map_or((0, 0), |&it| (t.index(), it));
            seen.last.resize(self.bearings.len() + 1, 0);
            seen.markings += 1;
            let (last, now) = (&mut seen.last[..], seen.markings);
            last[0] = now;
            keep(enabled, |u| {
                let (conflicts, effect) = self.conflicts[u];
                let must_fire = (u >= t) | (conflicts & bearings != 0);
                let last = &mut last[effect as usize];
                let is_first = *last != now;
                *last = (*last).max(now * u64::from(must_fire));
                must_fire & is_first
            });
        } else if let Some(table) = self.table().filter(|_| t != BindingId::NONE) {
            let kept = &table[t.index() * self.row..];
            keep(enabled, |u| kept[u / 64] >> (u % 64) & 1 == 1);
        }
    }
}

/// A bit for each place and bearing. Several share one, which only keeps more successors.
fn signature(arcs: &GroundArcs<'_>, keys: impl Iterator<Item = (u32, u8)>) -> u128 {
    let bit = |(place, bearing): (u32, u8)| 1 << ((place * 2 + bearing.ilog2() * 61) % 126);
    if arcs.resets.is_empty() { keys.map(bit).fold(0, |all, bit| all | bit) } else { u128::MAX }
}
