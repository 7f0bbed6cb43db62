//! A weighted sum of the tokens on some places, by a table for each chunk that holds any of them.

use super::encoding::{Encoding, View};
use super::layout::Layout;
use crate::engine::WeightedSum;

const CHUNK_BITS: u32 = 10;

/// Places that never change are left out.
pub(super) fn sum(encoding: &Encoding, layout: &Layout, weights: &[(usize, u64)]) -> WeightedSum {
    let (mut tabled, mut wide, width) = (Vec::new(), Vec::new(), layout.width());
    for (slot, fields) in layout.chunks(CHUNK_BITS) {
        let is_here = |&&(place, _): &&(usize, u64)| match encoding.views[place] {
            View::Counter { field } | View::Member { field, .. } => {
                fields.contains(&(field as usize))
            }
            View::Constant(_) => false,
        };
        let here: Vec<_> = weights.iter().filter(is_here).copied().collect();
        let of_value = |value: u64| {
            let terms = here
                .iter()
                .map(|&(place, it)| it.wrapping_mul(layout.tokens_in(value << slot.shift, place)));
            terms.fold(0, u64::wrapping_add)
        };
        if slot.bits > CHUNK_BITS {
            wide.extend(here.iter().map(|&(place, weight)| (slot, encoding.views[place], weight)));
        } else if !here.is_empty() {
            tabled.push((slot, Vec::from_iter((0..=slot.mask()).map(of_value))));
        }
    }
    Box::new(move |markings, sums| {
        for (slot, table) in &tabled {
            for (sum, marking) in sums.iter_mut().zip(markings.chunks_exact(width)) {
                *sum = sum.wrapping_add(table[slot.read(marking) as usize]);
            }
        }
        for &(slot, view, weight) in &wide {
            for (sum, marking) in sums.iter_mut().zip(markings.chunks_exact(width)) {
                let tokens = match view {
                    View::Member { code, .. } => u64::from(slot.read(marking) == u64::from(code)),
                    _ => slot.read(marking),
                };
                *sum = sum.wrapping_add(weight.wrapping_mul(tokens));
            }
        }
    })
}
