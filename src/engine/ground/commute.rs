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
    /// A priority lets any transition disable any other, so nothing is skipped.
    applies: bool,
    /// For each `t`, and last for no transition, the set of transitions that must be fired.
    kept: Vec<u64>,
    row: usize,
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
        let (applies, transitions) = (!net.net.has_priorities(), net.transition_count());
        let row = set_words(transitions);
        if !applies || transitions > MAX_TABULATED {
            return Self { applies, kept: Vec::new(), row };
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
        Self { applies, kept, row }
    }

    /// A row of [`set_words`] for each transition and a last one for none, if they are tabulated.
    pub fn table(&self) -> Option<&[u64]> {
        (self.kept.len() >= self.row).then_some(&self.kept)
    }

    /// Prepares `dependents` to answer for a marking first found by `t`.
    pub fn after(&self, net: &GroundNet, t: BindingId, dependents: &mut Dependents) {
        let t = Some(t.index()).filter(|_| self.applies && t != BindingId::NONE);
        let t = t.filter(|&t| net.arcs(t).resets.is_empty());
        if t == dependents.after {
            return;
        }
        dependents.bearings.resize(net.places.len(), 0);
        if let Some(old) = std::mem::replace(&mut dependents.after, t) {
            bearings(&net.arcs(old)).for_each(|(place, _)| dependents.bearings[place as usize] = 0);
        }
        if let Some(t) = t {
            bearings(&net.arcs(t))
                .for_each(|(place, bit)| dependents.bearings[place as usize] |= bit);
        }
    }
}

/// Answers for one `t` at a time, in nets too large for a table.
#[derive(Default)]
pub(super) struct Dependents {
    after: Option<usize>,
    bearings: Vec<u8>,
}

impl Dependents {
    pub fn must_fire(&self, net: &GroundNet, u: usize) -> bool {
        self.after.is_none_or(|t| u >= t) || {
            let arcs = net.arcs(u);
            !arcs.resets.is_empty()
                || conflicts(&arcs).any(|(place, bit)| self.bearings[place as usize] & bit != 0)
        }
    }
}
