//! Enabling by table.
//!
//! The packed words are cut into chunks of about a byte. For each value of a chunk, a table has the
//! set of transitions that this value does not disable. The enabled set is the AND over the chunks.

use super::commute::{MAX_TABULATED, set_words};
use super::encoding::{Encoding, Field, Test};
use super::layout::{Layout, Slot};
use super::{Lean, Scratch};
use crate::engine::{BindingId, Successors, Word};
use crate::net::GroundNet;
use crate::store::vector::{fastest, known, with_width};

const CHUNK_BITS: u32 = 8;

/// Larger tables fall out of the cache, and the other ways win.
const MAX_TABLE_WORDS: usize = 1 << 19;

/// Bindings are listed this many at a time, whether or not there are so many, to spare branches.
const STRIDE: usize = 4;

/// So many markings share the reading of each chunk's position, with their sets in registers.
const GROUP: usize = 4;

struct Chunk {
    word: u32,
    shift: u32,
    mask: u64,
    /// All values from this on have one row, which keeps the table of a wide counter short.
    last: u64,
    /// The number of the row for the value 0.
    base: usize,
}

pub(super) struct Tables {
    width: usize,
    /// Words in a set of transitions.
    row: usize,
    chunks: Vec<Chunk>,
    /// First the transitions that the constant places allow, then the rows of each chunk.
    rows: Vec<u64>,
    /// The transitions of each priority, the most urgent first. Empty if all are equal.
    ranks: Vec<u64>,
}

impl Tables {
    /// About the work for one marking, in lookups of a short row.
    pub fn cost(net: &GroundNet, layout: &Layout) -> usize {
        let row = set_words(net.transition_count());
        layout.chunks(CHUNK_BITS).len() * row.div_ceil(4) + 2 * row
    }

    /// `None` if the tables would be too large.
    pub fn new(net: &GroundNet, encoding: &Encoding, layout: &Layout) -> Option<Self> {
        let transitions = net.transition_count();
        if transitions > MAX_TABULATED {
            return None;
        }
        let row = set_words(transitions);
        let mut rows = vec![0; row];
        let (mut by_field, mut tests) = (vec![Vec::new(); encoding.fields.len()], Vec::new());
        for t in 0..transitions {
            if encoding.tests(net.arcs(t), &mut tests) {
                rows[t / 64] |= 1 << (t % 64);
                tests.iter().for_each(|&test| by_field[test.field as usize].push((t, test)));
            }
        }
        let mut tables =
            Self { width: layout.width(), row, chunks: Vec::new(), rows, ranks: ranks(net, row) };
        for (chunk, fields) in layout.chunks(CHUNK_BITS + u32::from(row == 1)) {
            if fields.iter().any(|&field| !by_field[field].is_empty()) {
                tables.add_chunk(chunk, &fields, &by_field, encoding, layout)?;
            }
        }
        Some(tables)
    }

    fn add_chunk(
        &mut self,
        whole: Slot,
        fields: &[usize],
        by_field: &[Vec<(usize, Test)>],
        encoding: &Encoding,
        layout: &Layout,
    ) -> Option<()> {
        let mask = whole.mask();
        let last = match *fields {
            [field] => last_distinct(encoding.fields[field], &by_field[field]).min(mask),
            _ => mask,
        };
        let words = usize::try_from(last + 1).ok()?.checked_mul(self.row)?;
        let start = self.rows.len();
        if words > MAX_TABLE_WORDS - start {
            return None;
        }
        self.rows.resize(start + words, u64::MAX);
        for &field in fields {
            let slot = layout.slots[field];
            let mut allowed = vec![u64::MAX; (slot.mask().min(last) as usize + 1) * self.row];
            for (value, set) in allowed.chunks_exact_mut(self.row).enumerate() {
                for (t, test) in &by_field[field] {
                    set[t / 64] &= !(u64::from(!test.holds(value as u64)) << (t % 64));
                }
            }
            for (chunk, set) in self.rows[start..].chunks_exact_mut(self.row).enumerate() {
                let value = chunk >> (slot.shift - whole.shift) & slot.mask() as usize;
                set.iter_mut()
                    .zip(&allowed[value * self.row..])
                    .for_each(|(set, allowed)| *set &= allowed);
            }
        }
        self.chunks.push(Chunk {
            word: whole.word,
            shift: whole.shift,
            mask,
            last,
            base: start / self.row,
        });
        Some(())
    }

    /// Lists in `out` the bindings to fire in each marking.
    pub fn list(
        &self,
        markings: &[Word],
        lean: Option<Lean<'_>>,
        scratch: &mut Scratch,
        out: &mut Successors,
    ) {
        with_width!(self.row, ROW => fastest(
            #[inline(always)]
            || self.list_as::<ROW>(markings, lean, scratch, out)
        ), 1 2 4 8);
    }

    #[inline(always)]
    fn list_as<const ROW: usize>(
        &self,
        markings: &[Word],
        lean: Option<Lean<'_>>,
        scratch: &mut Scratch,
        out: &mut Successors,
    ) {
        let row = known::<ROW>(self.row);
        let Scratch { sources, sets, occupied, .. } = scratch;
        // One more set, for the union of the others.
        sets.resize((markings.len() / self.width + 1) * row, 0);
        let (union, sets) = sets.split_at_mut(row);
        let grouped = if ROW == 0 { 0 } else { sets.len() / row / GROUP * GROUP };
        let (markings, rest) = markings.split_at(grouped * self.width);
        for (markings, sets) in
            markings.chunks_exact(GROUP * self.width).zip(sets.chunks_exact_mut(GROUP * row))
        {
            self.enable_group::<ROW>(markings, sets);
        }
        for (marking, set) in
            rest.chunks_exact(self.width).zip(sets[grouped * row..].chunks_exact_mut(row))
        {
            self.enable::<ROW>(marking, set);
        }
        if !self.ranks.is_empty() {
            sets.chunks_exact_mut(row).for_each(|set| self.keep_most_urgent(set));
        }
        if let Some(lean) = lean {
            thin::<ROW>(sets, union, lean);
        }
        list_bits(sets, row, occupied, (sources, &mut out.bindings, &mut out.ends), BindingId);
    }

    #[inline(always)]
    fn enable_group<const ROW: usize>(&self, markings: &[Word], sets: &mut [u64]) {
        let markings: [_; GROUP] =
            std::array::from_fn(|at| &markings[at * self.width..][..self.width]);
        let (rows, _) = self.rows.as_chunks::<ROW>();
        let mut sums = [rows[0]; GROUP];
        for chunk in &self.chunks {
            let (rows, last) = (&rows[chunk.base..], chunk.last as usize);
            assert!(last < rows.len());
            for (sum, marking) in sums.iter_mut().zip(markings) {
                let value = (marking[chunk.word as usize] >> chunk.shift & chunk.mask) as usize;
                sum.iter_mut().zip(&rows[value.min(last)]).for_each(|(sum, row)| *sum &= row);
            }
        }
        sets.copy_from_slice(sums.as_flattened());
    }

    #[inline(always)]
    fn enable<const ROW: usize>(&self, marking: &[Word], set: &mut [u64]) {
        let row = known::<ROW>(self.row);
        let rows = self.chunks.iter().map(
            #[inline(always)]
            |chunk| {
                let value =
                    (marking[chunk.word as usize] >> chunk.shift & chunk.mask).min(chunk.last);
                &self.rows[(chunk.base + value as usize) * row..][..row]
            },
        );
        // A set of known size stays in registers.
        let mut registers = [0; ROW];
        let sum = if ROW == 0 { &mut *set } else { &mut registers };
        sum.copy_from_slice(&self.rows[..row]);
        for allowed in rows {
            sum.iter_mut().zip(allowed).for_each(|(sum, allowed)| *sum &= allowed);
        }
        set[..ROW].copy_from_slice(&registers);
    }

    fn keep_most_urgent(&self, set: &mut [u64]) {
        let meets = |rank: &&[u64]| rank.iter().zip(&*set).any(|(rank, set)| rank & set != 0);
        if let Some(rank) = self.ranks.chunks_exact(self.row).find(meets) {
            set.iter_mut().zip(rank).for_each(|(set, rank)| *set &= rank);
        }
    }
}

/// The value of a field from which on no test changes its answer.
fn last_distinct(field: Field, tests: &[(usize, Test)]) -> u64 {
    let edge =
        |(_, test): &(usize, Test)| test.low.max(test.low.wrapping_add(test.span).wrapping_add(1));
    match field {
        Field::Counter => tests.iter().map(edge).max().unwrap_or(0),
        Field::Unit { codes } => u64::from(codes) - 1,
    }
}

fn ranks(net: &GroundNet, row: usize) -> Vec<u64> {
    let mut ranks = std::collections::BTreeMap::new();
    for t in 0..net.transition_count() {
        ranks.entry(net.priority(t)).or_insert_with(|| vec![0; row])[t / 64] |= 1 << (t % 64);
    }
    if ranks.len() < 2 { Vec::new() } else { ranks.into_values().flatten().collect() }
}

/// Tallies the enabled sets, and then takes out what need not be fired.
#[inline(always)]
fn thin<const ROW: usize>(sets: &mut [u64], union: &mut [u64], lean: Lean<'_>) {
    let (row, Lean { reached_by, commutation, tally }) = (known::<ROW>(union.len()), lean);
    union.fill(0);
    let (mut arcs, mut dead) = (0, 0);
    for set in sets.chunks_exact(row) {
        let enabled: u32 = set.iter().map(|word| word.count_ones()).sum();
        arcs += u64::from(enabled);
        dead += u64::from(enabled == 0);
        union[..row].iter_mut().zip(set).for_each(|(union, set)| *union |= set);
    }
    tally.arcs += arcs;
    tally.dead_markings += dead;
    tally.occurred.add_words(union);
    if let Some((table, reached_by)) = commutation.table().zip(reached_by) {
        let none = table.len() / row - 1;
        for (set, t) in sets.chunks_exact_mut(row).zip(reached_by) {
            let kept = &table[t.index().min(none) * row..][..row];
            set.iter_mut().zip(kept).for_each(|(set, kept)| *set &= kept);
        }
    }
}

/// Replaces the three lists: the set and the number of each bit, and where the bits of each set end.
#[inline(always)]
pub(super) fn list_bits<T: Copy>(
    sets: &[u64],
    row: usize,
    occupied: &mut Vec<u32>,
    (sources, numbers, ends): (&mut Vec<u32>, &mut Vec<T>, &mut Vec<u32>),
    number: impl Fn(u32) -> T,
) {
    // First the words that are not empty, since a branch on each could not be predicted.
    occupied.resize(sets.len(), 0);
    ends.resize(sets.len() / row, 0);
    let (occupied, mut words, mut total) = (&mut occupied[..], 0, 0);
    for (source, (set, end)) in sets.chunks_exact(row).zip(ends).enumerate() {
        for (at, &word) in (source * row..).zip(set) {
            occupied[words] = at as u32;
            words += usize::from(word != 0);
            total += word.count_ones() as usize;
        }
        *end = total as u32;
    }
    sources.resize(total + STRIDE, 0);
    numbers.resize(total + STRIDE, number(0));
    let (listed, from, mut next) = (&mut numbers[..], &mut sources[..], 0);
    for &word in &occupied[..words] {
        let (source, first) = (word / row as u32, word % row as u32 * 64);
        let (mut bits, mut at) = (sets[word as usize], next);
        next += bits.count_ones() as usize;
        while bits != 0 {
            from[at..at + STRIDE].fill(source);
            for listed in &mut listed[at..at + STRIDE] {
                *listed = number(first + bits.trailing_zeros());
                bits &= bits.wrapping_sub(1);
            }
            at += STRIDE;
        }
    }
    sources.truncate(total);
    numbers.truncate(total);
}
