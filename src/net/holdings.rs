//! A marking as the occurrence rule reads it.

use std::cmp::Ordering;
use std::ops::Range;

use smallvec::SmallVec;

use super::PlaceId;
use super::binder::{Join, Supply, part_at};
use crate::ml::{Time, Value};

/// The tokens of a marking. Each place has entries in order of colour and then of stamp.
pub(crate) trait Holdings {
    fn entries(&self, place: PlaceId) -> usize;

    /// A colour, a stamp and a count above 0.
    fn entry(&self, place: PlaceId, at: usize) -> (&Value, Time, u64);

    /// The entries for whose colour `order` gives `Equal`, found by binary search. It must give `Less`
    /// for the colours before them and `Greater` for those after.
    fn select(&self, place: PlaceId, order: impl Fn(&Value) -> Ordering) -> Range<usize> {
        let mut start = 0;
        let mut end = self.entries(place);
        while start < end {
            let middle = start.midpoint(end);
            match order(self.entry(place, middle).0) {
                Ordering::Less => start = middle + 1,
                _ => end = middle,
            }
        }
        let equal = |&at: &usize| order(self.entry(place, at).0).is_eq();
        start..start + (start..self.entries(place)).take_while(equal).count()
    }

    fn total(&self, place: PlaceId, entries: Range<usize>) -> u128 {
        entries.map(|at| u128::from(self.entry(place, at).2)).sum()
    }
}

impl<H: Holdings> Supply for H {
    const COUNTS: bool = true;

    fn candidates<'a>(&'a self, join: &Join, slots: &[Value]) -> SmallVec<[&'a Value; 8]> {
        let keys = &join.keys[..join.leading];
        let entries = self.select(join.place, |colour| {
            let parts = keys.iter().map(|key| part_at(colour, &key.path));
            parts.cmp(keys.iter().map(|key| key.wanted(slots)))
        });
        let mut colours: SmallVec<_> = entries.map(|at| self.entry(join.place, at).0).collect();
        colours.dedup();
        colours
    }

    fn lacks(&self, place: PlaceId, colour: &Value, count: u64) -> bool {
        self.total(place, self.select(place, |each| each.cmp(colour))) < u128::from(count)
    }
}
