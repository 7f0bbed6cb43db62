//! Where each cell lies in a packed marking.

use std::cmp::Reverse;

use crate::engine::{Fault, Word};

/// The most bits of a cell, since ids are `u32`.
const WIDEST: u32 = u32::BITS;

/// The bits of one cell, all in one word.
#[derive(Clone, Copy, Debug)]
pub(super) struct Field {
    word: u32,
    shift: u32,
    mask: u32,
}

impl Field {
    #[inline]
    pub fn get(self, words: &[Word]) -> u32 {
        (words[self.word as usize] >> self.shift) as u32 & self.mask
    }

    /// Replaces `old` by `new`.
    #[inline]
    pub fn change(self, words: &mut [Word], old: u32, new: u32) -> Result<(), Fault> {
        words[self.word as usize] ^= Word::from(old ^ new) << self.shift;
        if new > self.mask { Err(Fault::Overflow) } else { Ok(()) }
    }
}

#[derive(Debug)]
pub(super) struct Layout {
    pub fields: Box<[Field]>,
    pub width: usize,
}

impl Layout {
    /// A layout for cells that have had so many ids. Widening repacks every marking, so a cell
    /// gets room to grow, and the bits that are left in a word go to its cells.
    pub fn new(ids: impl Iterator<Item = usize>) -> Self {
        let needed = |ids: usize| usize::BITS - ids.leading_zeros() + u32::from(ids > 3);
        let mut bits: Vec<_> = ids.map(|ids| needed(ids).clamp(2, WIDEST)).collect();
        let mut cells: Vec<_> = (0..bits.len()).collect();
        cells.sort_by_key(|&cell| Reverse(bits[cell]));
        let total: usize = bits.iter().map(|&bits| bits as usize).sum();
        let (mut words, mut width) = (None, total.div_ceil(Word::BITS as usize).max(1));
        while words.is_none() {
            words = deal(&cells, &bits, width);
            width += 1 + width / 16;
        }
        let words = words.unwrap_or_default();
        let mut fields = vec![Field { word: 0, shift: 0, mask: 0 }; bits.len()];
        for (word, (mut used, cells)) in (0..).zip(words.iter().map(|(used, cells)| (*used, cells)))
        {
            // Those that have grown so far are the likeliest to go on.
            let growing = cells.iter().filter(|&&cell| bits[cell] > 3).count();
            let turns = cells[..growing].iter().chain(&cells[..growing]).chain(cells).cycle();
            for &cell in turns.take(Word::BITS as usize) {
                let more = u32::from(used < Word::BITS && bits[cell] < WIDEST);
                (bits[cell], used) = (bits[cell] + more, used + more);
            }
            let mut shift = 0;
            for &cell in cells {
                fields[cell] = Field { word, shift, mask: u32::MAX >> (WIDEST - bits[cell]) };
                shift += bits[cell];
            }
        }
        Self { fields: fields.into(), width: words.len() }
    }

    pub fn pack(&self, cells: impl Iterator<Item = u32>, words: &mut [Word]) -> Result<(), Fault> {
        words.fill(0);
        self.fields.iter().zip(cells).try_for_each(|(field, cell)| field.change(words, 0, cell))
    }

    #[inline]
    pub fn unpack(&self, words: &[Word]) -> impl Iterator<Item = u32> {
        self.fields.iter().map(|field| field.get(words))
    }
}

/// Gives each cell in turn to the emptiest word. Returns the bits and the cells of each word, or
/// `None` if they do not fit.
fn deal(cells: &[usize], bits: &[u32], width: usize) -> Option<Vec<(u32, Vec<usize>)>> {
    let mut words = vec![(0, Vec::new()); width];
    let mut emptiest: std::collections::BinaryHeap<_> =
        (0..width).map(|w| Reverse((0, w))).collect();
    for &cell in cells {
        let Reverse((used, word)) = &mut *emptiest.peek_mut()?;
        *used = Some(*used + bits[cell]).filter(|&used| used <= Word::BITS)?;
        words[*word].0 = *used;
        words[*word].1.push(cell);
    }
    Some(words)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn every_id_so_far_is_read_back(sizes in prop::collection::vec((0..32_u32, any::<u32>()), 0..90)) {
            let cells: Vec<_> = sizes.iter().map(|&(shift, id)| id >> shift).collect();
            let layout = Layout::new(cells.iter().map(|&id| id as usize + 1));
            let mut words = vec![0; layout.width];
            prop_assert!(layout.pack(cells.iter().copied(), &mut words).is_ok());
            prop_assert_eq!(layout.unpack(&words).collect::<Vec<_>>(), cells);
        }
    }
}
