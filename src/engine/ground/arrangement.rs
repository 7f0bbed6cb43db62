//! Which fields are stored, and in which words, once their sizes are known.

use std::collections::VecDeque;

use super::encoding::Encoding;
use super::layout::{DROPPED, Slot, WORD_BITS};
use crate::engine::Word;
use crate::net::GroundNet;

/// Each word that is saved may cost so many fields to be read, to complete a marking.
const READS_PER_WORD: usize = 8;

/// In a wider marking, a tree makes the implied fields cheap.
const MOST_WORDS_TO_DROP: usize = 16;

/// The end of a word is filled from so many of the next fields.
const LOOKAHEAD: usize = 16;

/// The fewest fields that save the most words, if that is a quarter of them at least.
pub(super) fn worth_dropping(
    net: &GroundNet,
    encoding: &Encoding,
    mut bits: Vec<u32>,
) -> Vec<usize> {
    let width = arrange(net, encoding, &bits).1;
    if !(2..=MOST_WORDS_TO_DROP).contains(&width) {
        return Vec::new();
    }
    let (mut fields, mut reads, mut best) = (Vec::new(), 0, (0, 0));
    for implied in encoding.implied(net) {
        if std::mem::replace(&mut bits[implied.field], DROPPED) == DROPPED {
            continue;
        }
        fields.push(implied.field);
        reads += implied.inputs.len().max(1);
        if reads > READS_PER_WORD * (width - 1) {
            break;
        }
        let saved = width.saturating_sub(arrange(net, encoding, &bits).1);
        if saved > best.0 && 4 * saved >= width && reads <= READS_PER_WORD * saved {
            best = (saved, fields.len());
        }
    }
    fields.truncate(best.1);
    fields
}

/// Returns the slots of the stored fields, and the words used. A wide marking keeps its fields in [order](Encoding::order), so that it
/// falls into parts that markings share.
pub(super) fn arrange(net: &GroundNet, encoding: &Encoding, bits: &[u32]) -> (Vec<Slot>, usize) {
    if bits.iter().filter(|&&bits| bits != DROPPED).map(|&bits| u64::from(bits)).sum::<u64>()
        <= u64::from(3 * WORD_BITS)
    {
        return arrange_tightly(bits);
    }
    let mut waiting: VecDeque<_> =
        encoding.order(net).iter().map(|&field| field as usize).collect();
    waiting.retain(|&field| bits[field] != DROPPED);
    let mut slots = vec![Slot::default(); bits.len()];
    let (mut word, mut shift) = (0, 0);
    while !waiting.is_empty() {
        let fits = waiting.iter().take(LOOKAHEAD).position(|&it| shift + bits[it] <= WORD_BITS);
        match fits.and_then(|at| waiting.remove(at)) {
            Some(field) => {
                slots[field] = Slot { word, shift, bits: bits[field] };
                shift += bits[field];
            }
            None => (word, shift) = (word + 1, 0),
        }
    }
    (slots, word as usize + 1)
}

/// Fills each word with the widest fields that still fit.
fn arrange_tightly(bits: &[u32]) -> (Vec<Slot>, usize) {
    let mut waiting = vec![Vec::new(); Word::BITS as usize];
    let stored = bits.iter().enumerate().filter(|field| *field.1 != DROPPED);
    stored.clone().rev().for_each(|(field, &bits)| waiting[bits as usize].push(field));
    // Bit n is set while a field of n bits waits.
    let mut sizes = stored.fold(0_u64, |sizes, (_, &bits)| sizes | 1 << bits);
    let mut slots = vec![Slot::default(); bits.len()];
    let (mut word, mut shift) = (0, 0);
    while sizes != 0 {
        let Some(bits) = (sizes & u64::MAX >> shift).checked_ilog2() else {
            (word, shift) = (word + 1, 0);
            continue;
        };
        if let Some(field) = waiting[bits as usize].pop() {
            slots[field] = Slot { word, shift, bits };
            shift += bits;
        }
        if waiting[bits as usize].is_empty() {
            sizes &= !(1 << bits);
        }
    }
    (slots, word as usize + 1)
}
