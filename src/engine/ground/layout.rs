//! Where each field lies in the packed words.
//!
//! No field crosses a word, and a word's top bit is left free, so that an overflow always carries
//! into a bit that [`firing`](super::firing) watches. A counter's bound is a guess: it starts with
//! what the words have to spare and widens when it overflows.

use std::collections::{BTreeMap, VecDeque};

use super::encoding::{Encoding, Field, View};
use crate::engine::{Cell, Word};

const WORD_BITS: u32 = Word::BITS - 1;

/// Spare bits go to counters up to this size.
const GENEROUS_BITS: u32 = 16;

/// After this many widenings a net has shown that its bounds are hard to guess, and more and more
/// bits are spent on all counters at once, so that the store is not repacked once per place.
const PATIENCE: u32 = 3;

/// Counters up to this size are taken to be bounded by the tokens that the net starts with.
const SMALL_BITS: u32 = 4;

/// The end of a word is filled from so many of the next fields.
const LOOKAHEAD: usize = 16;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Slot {
    pub word: u32,
    pub shift: u32,
    pub bits: u32,
}

impl Slot {
    #[inline(always)]
    pub fn mask(self) -> u64 {
        (1 << self.bits) - 1
    }

    #[inline(always)]
    pub fn read(self, packed: &[Word]) -> u64 {
        packed[self.word as usize] >> self.shift & self.mask()
    }
}

/// One place, in a form that packs and unpacks without a branch.
#[derive(Clone, Copy, Default)]
struct Reader {
    word: u32,
    shift: u32,
    mask: u64,
    /// The field's value that gives one token, if the place is in a unit. Else no value.
    code: u64,
    /// The field's bits that are tokens.
    counted: u64,
    constant: u64,
    /// What one token adds to the word.
    unit: u64,
    /// The most tokens that fit.
    limit: u64,
}

pub(super) struct Layout {
    width: usize,
    pub slots: Vec<Slot>,
    /// The field of each bit of the packed marking.
    owners: Vec<u32>,
    readers: Vec<Reader>,
}

impl Layout {
    pub fn new(encoding: &Encoding, needs: &[u32], widenings: u32) -> Self {
        let surprises = widenings.saturating_sub(PATIENCE).min(GENEROUS_BITS);
        let widest = needs.iter().copied().max().unwrap_or(1);
        // Small counters tend to end up alike, and large ones to go on growing.
        let guess = |need: u32| match need {
            ..=SMALL_BITS => need.max(widest.min(SMALL_BITS).min(2 + surprises)),
            _ => need + surprises,
        };
        // A counter has `floor` bits at least, and `extra` if it has been seen to count past 1.
        let bits = |(floor, extra): (u32, u32)| -> Vec<u32> {
            let bits = |(field, &need): (&Field, &u32)| match field {
                Field::Counter if need > 1 => (guess(need) + extra).max(floor).min(WORD_BITS),
                Field::Counter => floor,
                Field::Unit { .. } => need,
            };
            encoding.fields.iter().zip(needs).map(bits).collect()
        };
        let (mut floor, mut extra) = (1 + surprises / 4, 0);
        let width = arrange(&bits((floor, extra)), &encoding.order).1;
        let fits = |wider| arrange(&bits(wider), &encoding.order).1 <= width;
        while floor < GENEROUS_BITS && fits((floor + 1, extra)) {
            floor += 1;
        }
        while extra < GENEROUS_BITS && fits((floor, extra + 1)) {
            extra += 1;
        }
        Self::exact(encoding, &bits((floor, extra)))
    }

    /// Gives each field just so many bits.
    pub fn exact(encoding: &Encoding, bits: &[u32]) -> Self {
        let (slots, width) = arrange(bits, &encoding.order);
        let reader = |(&view, &leads): (&View, &bool)| Reader::new(view, leads, &slots);
        let readers = encoding.views.iter().zip(&encoding.leads).map(reader).collect();
        let mut owners = vec![0; width * 64];
        for (field, slot) in (0..).zip(&slots) {
            owners[(slot.word * 64 + slot.shift) as usize..][..slot.bits as usize].fill(field);
        }
        Self { width, slots, owners, readers }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// Calls `visit` with each field that is not 0, and its value.
    #[inline]
    pub fn scan(&self, packed: &[Word], mut visit: impl FnMut(usize, u64)) {
        for (owners, &word) in self.owners.chunks_exact(64).zip(packed) {
            let mut bits = word;
            while bits != 0 {
                let field = owners[bits.trailing_zeros() as usize] as usize;
                let slot = self.slots[field];
                let value = bits >> slot.shift & slot.mask();
                bits ^= value << slot.shift;
                visit(field, value);
            }
        }
    }

    /// Calls `visit` with each field in which two markings differ, and its old and new value.
    #[inline(always)]
    pub fn compare(&self, old: &[Word], new: &[Word], mut visit: impl FnMut(usize, u64, u64)) {
        for (block, (old, new)) in old.chunks(64).zip(new.chunks(64)).enumerate() {
            let pairs = old.iter().zip(new).enumerate();
            let mut words = pairs.fold(0, |words, (at, (a, b))| words | u64::from(a != b) << at);
            while words != 0 {
                let at = words.trailing_zeros() as usize;
                let (owners, mut bits) =
                    (&self.owners[(block * 64 + at) * 64..], old[at] ^ new[at]);
                while bits != 0 {
                    let field = owners[bits.trailing_zeros() as usize] as usize;
                    let (shift, mask) = (self.slots[field].shift, self.slots[field].mask());
                    bits &= !(mask << shift);
                    visit(field, old[at] >> shift & mask, new[at] >> shift & mask);
                }
                words &= words - 1;
            }
        }
    }

    /// Returns what repacks markings of an `old` layout of the same fields, whose values must fit.
    pub fn converter(&self, old: &Self) -> impl Fn(&[Word], &mut [Word]) + use<> {
        // Neighbours mostly move together, and then share one mask.
        let mut masks = BTreeMap::<_, Word>::new();
        for (from, to) in old.slots.iter().zip(&self.slots) {
            let turn = to.shift.wrapping_sub(from.shift) % Word::BITS;
            *masks.entry((to.word, from.word, turn)).or_default() |= from.mask() << from.shift;
        }
        let (moves, old_width, width) = (Vec::from_iter(masks), old.width, self.width);
        move |from, to| {
            to.fill(0);
            for &((target, source, turn), mask) in &moves {
                for (from, to) in from.chunks_exact(old_width).zip(to.chunks_exact_mut(width)) {
                    to[target as usize] |= (from[source as usize] & mask).rotate_left(turn);
                }
            }
        }
    }

    pub fn tokens(&self, packed: &[Word], place: usize) -> Cell {
        self.readers[place].read(packed)
    }

    /// Replaces `out` with a place's tokens in each marking of a run.
    pub fn read_place(&self, markings: &[Word], place: usize, out: &mut Vec<Cell>) {
        let reader = self.readers[place];
        out.clear();
        out.extend(markings.chunks_exact(self.width).map(|packed| reader.read(packed)));
    }

    /// A place's tokens, given only the word that holds its field.
    pub fn tokens_in(&self, word: Word, place: usize) -> Cell {
        Reader { word: 0, ..self.readers[place] }.read(&[word])
    }

    pub fn unpack(&self, packed: &[Word], cells: &mut Vec<Cell>) {
        cells.clear();
        cells.extend(self.readers.iter().map(|reader| reader.read(packed)));
    }

    /// False if a counter does not fit.
    pub fn pack(&self, cells: &[Cell], packed: &mut [Word]) -> bool {
        packed.fill(0);
        let mut fits = true;
        for (reader, &tokens) in self.readers.iter().zip(cells) {
            fits &= tokens <= reader.limit;
            packed[reader.word as usize] |= tokens.wrapping_mul(reader.unit);
        }
        fits
    }

    /// Packing is a sum over the places, so a change adds to it. False if a counter does not fit.
    pub fn repack(&self, changes: &[(u32, Cell, Cell)], packed: &mut [Word]) -> bool {
        changes.iter().all(|&(place, old, new)| {
            let reader = &self.readers[place as usize];
            let word = &mut packed[reader.word as usize];
            *word = word.wrapping_add(new.wrapping_sub(old).wrapping_mul(reader.unit));
            new <= reader.limit
        })
    }

    /// Cuts the words into chunks of whole fields: of at most `bits`, or of one wider field.
    pub fn chunks(&self, bits: u32) -> Vec<(Slot, Vec<usize>)> {
        let mut fields: Vec<_> = (0..self.slots.len()).collect();
        fields.sort_by_key(|&field| (self.slots[field].word, self.slots[field].shift));
        let mut chunks: Vec<(Slot, Vec<usize>)> = Vec::new();
        for field in fields {
            let slot = self.slots[field];
            match chunks.last_mut() {
                Some((chunk, fields))
                    if chunk.word == slot.word && chunk.bits + slot.bits <= bits =>
                {
                    chunk.bits += slot.bits;
                    fields.push(field);
                }
                _ => chunks.push((slot, vec![field])),
            }
        }
        chunks
    }
}

impl Reader {
    fn new(view: View, leads: bool, slots: &[Slot]) -> Self {
        let blank = Self { code: u64::MAX, limit: u64::MAX, ..Self::default() };
        let at = |field: u32, weight: u32| {
            let slot = slots[field as usize];
            let unit = u64::from(if leads { weight } else { 0 }) << slot.shift;
            Self { word: slot.word, shift: slot.shift, mask: slot.mask(), unit, ..blank }
        };
        match view {
            View::Constant(constant) => Self { constant, ..blank },
            View::Member { field, code } => Self { code: code.into(), ..at(field, code) },
            View::Counter { field } => {
                let reader = at(field, 1);
                Self { counted: reader.mask, limit: reader.mask, ..reader }
            }
        }
    }

    #[inline(always)]
    fn read(&self, packed: &[Word]) -> Cell {
        let value = packed[self.word as usize] >> self.shift & self.mask;
        (value & self.counted) + u64::from(value == self.code) + self.constant
    }
}

/// Returns the slots and the words used. A wide marking keeps its fields in `order`, so that it
/// falls into parts that markings share.
fn arrange(bits: &[u32], order: &[u32]) -> (Vec<Slot>, usize) {
    if bits.iter().map(|&bits| u64::from(bits)).sum::<u64>() <= u64::from(3 * WORD_BITS) {
        return arrange_tightly(bits);
    }
    let mut waiting: VecDeque<_> = order.iter().map(|&field| field as usize).collect();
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
    bits.iter().enumerate().rev().for_each(|(field, &bits)| waiting[bits as usize].push(field));
    // Bit n is set while a field of n bits waits.
    let mut sizes = bits.iter().fold(0_u64, |sizes, &bits| sizes | 1 << bits);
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
