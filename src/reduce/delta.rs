//! Markings kept by where their cells differ from the initial ones, which few do in a large net.

use crate::engine::Cell;

/// The cells of a marking that differ from the initial marking, each as its index and its value.
/// Unlike packed words, it stays valid when an engine is widened.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Delta(Box<[(u32, Cell)]>);

impl Delta {
    pub fn between(initial: &[Cell], cells: &[Cell]) -> Self {
        const BLOCK: usize = 64;
        let mut changed = smallvec::SmallVec::<[_; 64]>::new();
        for (block, (now, first)) in cells.chunks(BLOCK).zip(initial.chunks(BLOCK)).enumerate() {
            // A bit for each cell, since a branch on each could not be predicted.
            let mut bits =
                now.iter().zip(first).rfold(0, |bits, (a, b)| bits << 1 | u64::from(a != b));
            while bits != 0 {
                let at = bits.trailing_zeros() as usize;
                changed.push(((block * BLOCK + at) as u32, now[at]));
                bits &= bits - 1;
            }
        }
        Self(changed[..].into())
    }

    /// Replaces the contents of `cells`.
    pub fn restore(&self, initial: &[Cell], cells: &mut Vec<Cell>) {
        initial.clone_into(cells);
        self.0.iter().for_each(|&(at, cell)| cells[at as usize] = cell);
    }
}
