//! How cells are squeezed into words for the store.

use super::{Cell, Fault, Word};
use crate::limits::{Limits, Stop};
use crate::net::TokenBounds;
use crate::store::Runs;

/// Rewrites a run of markings from an old packing (the first slice) to a wider one (the second).
pub(crate) type Converter<'a> = Box<dyn Fn(&[Word], &mut [Word]) + Sync + 'a>;

/// Adds a weighted sum of the cells of each marking in a run to its number, with wrapping.
pub(crate) type WeightedSum = Box<dyn Fn(&[Word], &mut [u64]) + Send>;

/// Three methods are required. The others are short cuts, and leaving one out only costs time.
pub(crate) trait Packing: Send + Sync {
    /// Words per packed marking: at least 1.
    fn width(&self) -> usize;

    /// Packs the cells of a reachable marking into [`width`](Self::width) words.
    fn pack(&self, cells: &[Cell], packed: &mut [Word]) -> Result<(), Fault>;

    /// Replaces the contents of `cells`.
    fn unpack(&self, packed: &[Word], cells: &mut Vec<Cell>);

    /// Each cell that is not 0 with its value, in order.
    fn filled_cells(&self, packed: &[Word]) -> Vec<(usize, Cell)> {
        let mut cells = Vec::new();
        self.unpack(packed, &mut cells);
        cells.into_iter().enumerate().filter(|&(_, cell)| cell != 0).collect()
    }

    /// Replaces `out` with the value that one cell has in each marking of a run.
    fn read_cell(&self, markings: &[Word], cell: usize, out: &mut Vec<Cell>) {
        let mut cells = Vec::new();
        out.clear();
        for packed in markings.chunks_exact(self.width()) {
            self.unpack(packed, &mut cells);
            out.push(cells[cell]);
        }
    }

    /// Applies each `(cell, old value, new value)` to a packed marking, in less time than packing
    /// takes. False if this packing cannot or a value does not fit: then `packed` is garbage.
    fn repack(&self, _changes: &[(u32, Cell, Cell)], _packed: &mut [Word]) -> bool {
        false
    }

    /// The bits of each field, if packed words and binding ids mean the same in another process.
    fn field_widths(&self) -> Option<Vec<u32>> {
        None
    }

    /// For cells that are numbers of tokens. The sum is the same at every width.
    fn weighted_sum(&self, _weights: &[(usize, u64)]) -> Option<WeightedSum> {
        None
    }

    /// Converts markings of the packing that this one was widened from.
    fn converter<'a>(&'a self, old: &'a dyn Packing) -> Converter<'a> {
        converter_by_cells(old, self)
    }

    /// The token bounds over runs of packed markings, if they can be had without unpacking.
    fn packed_bounds(&self, _: &Runs<'_>, _: &Limits) -> Option<Result<TokenBounds, Stop>> {
        None
    }
}

pub(super) fn converter_by_cells<'a, P: Packing + ?Sized>(
    old: &'a dyn Packing,
    new: &'a P,
) -> Converter<'a> {
    Box::new(move |from, to| {
        let mut cells = Vec::new();
        for (from, to) in from.chunks_exact(old.width()).zip(to.chunks_exact_mut(new.width())) {
            old.unpack(from, &mut cells);
            new.pack(&cells, to).expect("a widened engine packs every stored marking");
        }
    })
}
