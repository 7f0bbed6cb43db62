//! Token bounds straight from packed markings, a column at a time.
//!
//! For each chunk of the words it is enough to note which values occur, to bound each ground place.
//! Sums over a place's colours, and over the whole marking, add up a table entry per chunk.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::encoding::{Encoding, View};
use super::layout::{Layout, Slot};
use crate::engine::Word;
use crate::limits::{Limits, Stop};
use crate::net::{Extremes, GroundNet, TokenBounds};
use crate::store::Runs;

const CHUNK_BITS: u32 = 10;

/// Tables are made for fields up to this size, and for nets up to this many entries.
const MAX_FIELD_BITS: u32 = 16;
const MAX_ENTRIES: usize = 1 << 22;

/// So many markings stay in the cache while every column is read.
const BLOCK: usize = 512;

struct Column {
    slot: Slot,
    /// The ground places that it tells.
    places: Vec<usize>,
    /// What each value adds to a sum. Sum 0 is the whole marking's.
    addends: Vec<(usize, Vec<u64>)>,
}

struct Seen {
    values: Vec<Vec<bool>>,
    sums: Vec<Extremes>,
}

struct Scanner<'a> {
    net: &'a GroundNet,
    layout: &'a Layout,
    columns: Vec<Column>,
    /// The sum of each place that has several colours.
    sum_of: Vec<Option<usize>>,
    sums: usize,
}

/// `None` if the fields are too wide or too many for tables.
pub(super) fn bounds(
    net: &GroundNet,
    encoding: &Encoding,
    layout: &Layout,
    runs: &Runs<'_>,
    limits: &Limits,
) -> Option<Result<TokenBounds, Stop>> {
    let scanner = Scanner::new(net, encoding, layout)?;
    let seen = runs.par_iter().try_fold(
        || scanner.nothing(),
        |mut seen, run| {
            scanner.scan(&run, &mut seen);
            limits.check_time().map(|()| seen)
        },
    );
    let seen = seen.try_reduce(|| scanner.nothing(), |a, b| Ok(a.merged(b)));
    Some(seen.map(|seen| scanner.bounds(encoding, &seen)))
}

impl<'a> Scanner<'a> {
    fn new(net: &'a GroundNet, encoding: &Encoding, layout: &'a Layout) -> Option<Self> {
        let (mut sum_of, mut sums) = (vec![None; net.net.places.len()], 1);
        for colours in
            net.places.chunk_by(|a, b| a.place == b.place).filter(|colours| colours.len() > 1)
        {
            sum_of[colours[0].place.index()] = Some(sums);
            sums += 1;
        }
        let mut by_field = vec![Vec::new(); encoding.fields.len()];
        for (place, view) in encoding.views.iter().enumerate() {
            if let View::Counter { field } | View::Member { field, .. } = *view {
                by_field[field as usize].push(place);
            }
        }
        let mut scanner = Self { net, layout, columns: Vec::new(), sum_of, sums };
        let mut room = MAX_ENTRIES;
        for (slot, fields) in layout.chunks(CHUNK_BITS) {
            let places: Vec<_> =
                fields.iter().flat_map(|&field| by_field[field].iter().copied()).collect();
            room = room
                .checked_sub((slot.bits <= MAX_FIELD_BITS).then(|| places.len() << slot.bits)?)?;
            let mut addends = BTreeMap::new();
            for &place in &places {
                for sum in [0].into_iter().chain(scanner.sum_of[net.places[place].place.index()]) {
                    let table = addends.entry(sum).or_insert_with(|| vec![0; 1 << slot.bits]);
                    (0..).zip(table).for_each(|(value, sum)| {
                        *sum += layout.tokens_in(value << slot.shift, place)
                    });
                }
            }
            scanner.columns.push(Column { slot, places, addends: addends.into_iter().collect() });
        }
        Some(scanner)
    }

    fn nothing(&self) -> Seen {
        let values = self.columns.iter().map(|column| vec![false; 1 << column.slot.bits]).collect();
        Seen { values, sums: vec![Extremes::default(); self.sums] }
    }

    fn scan(&self, run: &[Word], seen: &mut Seen) {
        let width = self.layout.width();
        let (mut sums, mut values) = (vec![0_u64; self.sums * BLOCK], Vec::new());
        for block in run.chunks(BLOCK * width) {
            sums.fill(0);
            for (column, occurs) in self.columns.iter().zip(&mut seen.values) {
                values.clear();
                values.extend(
                    block.chunks_exact(width).map(|packed| column.slot.read(packed) as u16),
                );
                values.iter().for_each(|&value| occurs[usize::from(value)] = true);
                for (sum, table) in &column.addends {
                    let sums = sums[sum * BLOCK..].iter_mut().zip(&values);
                    sums.for_each(|(sum, &value)| *sum += table[usize::from(value)]);
                }
            }
            for (extremes, sums) in seen.sums.iter_mut().zip(sums.chunks_exact(BLOCK)) {
                let widen = |(least, most): (u64, u64), &sum: &u64| (least.min(sum), most.max(sum));
                let (least, most) = sums[..block.len() / width].iter().fold((u64::MAX, 0), widen);
                extremes.merge(Extremes { least: least.into(), most: most.into() });
            }
        }
    }

    fn bounds(&self, encoding: &Encoding, seen: &Seen) -> TokenBounds {
        let mut bounds = TokenBounds::new(self.sum_of.len());
        for (extremes, sum) in bounds.places.iter_mut().zip(&self.sum_of) {
            *extremes = sum.map_or(Extremes { least: 0, most: 0 }, |sum| seen.sums[sum]);
        }
        bounds.max_tokens_per_marking = seen.sums[0].most;
        for (column, occurs) in self.columns.iter().zip(&seen.values) {
            for &ground in &column.places {
                let (place, mut extremes) =
                    (self.net.places[ground].place.index(), Extremes::default());
                for (value, _) in (0..).zip(occurs).filter(|&(_, &occurs)| occurs) {
                    let tokens = self.layout.tokens_in(value << column.slot.shift, ground);
                    bounds.max_tokens_in_place = bounds.max_tokens_in_place.max(tokens);
                    extremes.note(tokens.into());
                }
                if self.sum_of[place].is_none() {
                    bounds.places[place] = extremes;
                }
            }
        }
        for (ground, view) in self.net.places.iter().zip(&encoding.views) {
            if let View::Constant(tokens) = *view {
                let extremes = &mut bounds.places[ground.place.index()];
                extremes.least += u128::from(tokens);
                extremes.most += u128::from(tokens);
                bounds.max_tokens_per_marking += u128::from(tokens);
                bounds.max_tokens_in_place = bounds.max_tokens_in_place.max(tokens);
            }
        }
        bounds
    }
}

impl Seen {
    fn merged(mut self, other: Self) -> Self {
        let values = self.values.iter_mut().flatten().zip(other.values.iter().flatten());
        values.for_each(|(mine, theirs)| *mine |= theirs);
        self.sums.iter_mut().zip(other.sums).for_each(|(mine, theirs)| mine.merge(theirs));
        self
    }
}
