//! Fires enabled transitions on packed words, by adding a delta.
//!
//! Overflow needs no guard bits. A firing flips the lowest bit of a field just when its change to
//! that field is odd, unless the field below has carried into it. So the lowest bits, and the free
//! bit above the last field, are compared with what they should be, once for the whole batch.

use std::ops::Range;

use hashbrown::HashMap;

use super::encoding::{Encoding, View};
use super::layout::Layout;
use crate::engine::{BindingId, Successors, Word};
use crate::net::{GroundArcs, GroundNet, Rows};
use crate::store::vector::{fastest, known, with_width};

/// Up to this width a delta is stored for every word, and beyond it for the words that change.
const DENSE_WORDS: usize = 8;

/// What a transition does to one word.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Edit {
    word: u32,
    /// Clears the fields of the places that are reset.
    keep: Word,
    delta: Word,
    flips: Word,
}

pub(super) struct Firing {
    /// For each transition, by word.
    edits: Rows<Edit>,
    /// For each transition, the delta of every word and then the flips of every word.
    dense: Option<Vec<Word>>,
    /// For each word, the bit just above each field.
    carries: Vec<Word>,
}

impl Firing {
    pub fn new(net: &GroundNet, encoding: &Encoding, layout: &Layout) -> Self {
        let (width, transitions) = (layout.stored(), net.transition_count());
        let mut carries = vec![0; width];
        layout
            .slots
            .iter()
            .filter(|slot| (slot.word as usize) < width)
            .for_each(|slot| carries[slot.word as usize] |= 1 << (slot.shift + slot.bits));
        let (mut rows, mut row) = (Rows::default(), Vec::new());
        for transition in 0..transitions {
            list_edits(net.arcs(transition), encoding, layout, &mut row);
            rows.push(row.iter().copied().filter(|edit| (edit.word as usize) < width));
        }
        if width > DENSE_WORDS || rows.items().iter().any(|edit| edit.keep != Word::MAX) {
            return Self { edits: rows, dense: None, carries };
        }
        let mut dense = vec![0; transitions * 2 * width];
        for (transition, words) in dense.chunks_exact_mut(2 * width).enumerate() {
            for edit in rows.row(transition) {
                words[edit.word as usize] = edit.delta;
                words[width + edit.word as usize] = edit.flips;
            }
        }
        Self { edits: rows, dense: Some(dense), carries }
    }

    /// Writes the target of each of `out`'s bindings, fired in the marking that `sources` gives.
    /// `used` gets every bit that a target has and its source has not. False if a field overflowed.
    pub fn fire(
        &self,
        markings: &[Word],
        sources: &[u32],
        out: &mut Successors,
        used: &mut Vec<Word>,
    ) -> bool {
        used.resize(self.carries.len(), 0);
        used.fill(0);
        out.make_room(self.carries.len());
        let Successors { words, bindings, .. } = out;
        match &self.dense {
            Some(dense) => with_width!(self.carries.len(), WIDTH => fastest(
                #[inline(always)]
                || self.add::<WIDTH>(dense, markings, sources, bindings, words, used)
            ), 1 2 3 4 5 6 7 8),
            None => self.edit(markings, sources, bindings, words, used),
        }
    }

    #[inline(always)]
    fn add<const WIDTH: usize>(
        &self,
        dense: &[Word],
        markings: &[Word],
        sources: &[u32],
        bindings: &[BindingId],
        targets: &mut [Word],
        used: &mut [Word],
    ) -> bool {
        let width = known::<WIDTH>(self.carries.len());
        let (mut wrong, mut union) = ([0; DENSE_WORDS], [0; DENSE_WORDS]);
        for ((target, &source), binding) in
            targets.chunks_exact_mut(width).zip(sources).zip(bindings)
        {
            let source = &markings[source as usize * width..][..width];
            let (delta, flips) = dense[binding.index() * 2 * width..][..2 * width].split_at(width);
            for word in 0..width {
                target[word] = source[word].wrapping_add(delta[word]);
                wrong[word] |= source[word] ^ target[word] ^ flips[word];
                union[word] |= target[word];
            }
        }
        used.copy_from_slice(&union[..width]);
        wrong.iter().zip(&self.carries).all(|(wrong, carries)| wrong & carries == 0)
    }

    fn edit(
        &self,
        markings: &[Word],
        sources: &[u32],
        bindings: &[BindingId],
        targets: &mut [Word],
        used: &mut [Word],
    ) -> bool {
        let (width, mut wrong) = (self.carries.len(), 0);
        for ((target, &source), binding) in
            targets.chunks_exact_mut(width).zip(sources).zip(bindings)
        {
            target.copy_from_slice(&markings[source as usize * width..][..width]);
            wrong |= self.apply(self.edits.row(binding.index()), 0, target, used);
        }
        wrong == 0
    }

    /// Edits the words from `first` on. Gives bits if a field overflows.
    #[inline(always)]
    fn apply(&self, edits: &[Edit], first: usize, words: &mut [Word], used: &mut [Word]) -> Word {
        let mut wrong = 0;
        for edit in edits {
            let at = (edit.word as usize).wrapping_sub(first);
            let Some(word) = words.get_mut(at) else { continue };
            let kept = *word & edit.keep;
            *word = kept.wrapping_add(edit.delta);
            wrong |= (kept ^ *word ^ edit.flips) & self.carries[edit.word as usize];
            used[at] |= *word;
        }
        wrong
    }

    /// See [`Steps::alike_on`](crate::store::Steps::alike_on).
    pub fn alike_on(&self, words: Range<usize>) -> Vec<Option<u32>> {
        let mut firsts = HashMap::new();
        let first = |transition: usize| {
            let edits = self.edits.row(transition);
            let from = |word: usize| edits.partition_point(|edit| (edit.word as usize) < word);
            let edits = &edits[from(words.start)..from(words.end)];
            (!edits.is_empty()).then(|| *firsts.entry(edits).or_insert(transition as u32))
        };
        (0..self.edits.len()).map(first).collect()
    }

    /// As [`fire`](Self::fire), in place, in vectors that hold just these words of a marking.
    pub fn fire_within(
        &self,
        words: Range<usize>,
        transitions: &[u32],
        vectors: &mut [Word],
        used: &mut [Word],
    ) -> bool {
        let fire = |(vector, &transition): (&mut [Word], &u32)| {
            self.apply(self.edits.row(transition as usize), words.start, vector, used)
        };
        vectors.chunks_exact_mut(words.len()).zip(transitions).map(fire).fold(0, |a, b| a | b) == 0
    }
}

/// Replaces `edits` with one for each word that a transition changes.
fn list_edits(arcs: GroundArcs<'_>, encoding: &Encoding, layout: &Layout, edits: &mut Vec<Edit>) {
    let is_reset = |place: u32| arcs.resets.binary_search(&place).is_ok();
    let changes =
        arcs.changes().filter(|&(place, _)| !is_reset(place)).map(|(p, by)| (p, by, false));
    let refills = arcs.outputs.iter().filter(|arc| is_reset(arc.place));
    let refills = refills.map(|arc| (arc.place, arc.weight as i64, false));
    let resets = arcs.resets.iter().map(|&place| (place, 0, true));
    edits.clear();
    for (place, change, clear) in changes.chain(refills).chain(resets) {
        let (field, weight) = match encoding.views[place as usize] {
            View::Counter { field } if encoding.leads[place as usize] => (field, 1),
            View::Member { field, code } if encoding.leads[place as usize] => (field, code),
            _ => continue,
        };
        let (slot, change) =
            (layout.slots[field as usize], change.wrapping_mul(weight.into()) as Word);
        let keep = if clear { !(slot.mask() << slot.shift) } else { Word::MAX };
        edits.push(Edit {
            word: slot.word,
            keep,
            delta: change << slot.shift,
            flips: (change & 1) << slot.shift,
        });
    }
    edits.sort_unstable_by_key(|edit| edit.word);
    edits.dedup_by(|next, edit| {
        if next.word == edit.word {
            edit.keep &= next.keep;
            edit.delta = edit.delta.wrapping_add(next.delta);
            edit.flips ^= next.flips;
        }
        next.word == edit.word
    });
}
