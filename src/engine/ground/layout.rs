//! Where each field lies in the packed words.
//!
//! No field crosses a word, and a word's top bit is left free, so that an overflow always carries
//! into a bit that [`firing`](super::firing) watches. A counter's bound is a guess: it starts with
//! what the words have to spare and widens when it overflows.

use std::collections::BTreeMap;

use super::arrangement::{arrange, worth_dropping};
use super::encoding::{Encoding, Field, View};
use super::implied::Completion;
use crate::engine::{Cell, Word};
use crate::net::GroundNet;

pub(super) const WORD_BITS: u32 = Word::BITS - 1;

/// In place of its bits, for an [implied](super::implied) field that is not stored. No field has so
/// many, so whatever takes the greater of two sizes keeps it dropped.
pub(super) const DROPPED: u32 = Word::BITS;

/// Spare bits go to counters up to this size.
const GENEROUS_BITS: u32 = 16;

/// After this many widenings a net has shown that its bounds are hard to guess, and more and more
/// bits are spent on all counters at once, so that the store is not repacked once per place.
const PATIENCE: u32 = 3;

/// Counters up to this size are taken to be bounded by the tokens that the net starts with.
const SMALL_BITS: u32 = 4;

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
    /// The first words, which are all that the engine shows of a marking.
    stored: usize,
    completion: Completion,
    pub slots: Vec<Slot>,
    /// The field of each bit of the packed marking.
    owners: Vec<u32>,
    readers: Vec<Reader>,
}

impl Layout {
    /// Notes in `needs` the fields that it drops.
    pub fn new(net: &GroundNet, encoding: &Encoding, needs: &mut [u32], widenings: u32) -> Self {
        let surprises = widenings.saturating_sub(PATIENCE).min(GENEROUS_BITS);
        let widest = needs.iter().copied().filter(|&need| need != DROPPED).max().unwrap_or(1);
        // Small counters tend to end up alike, and large ones to go on growing.
        let guess = |need: u32| match need {
            ..=SMALL_BITS => need.max(widest.min(SMALL_BITS).min(2 + surprises)),
            _ => need + surprises,
        };
        // A counter has `floor` bits at least, and `extra` if it has been seen to count past 1.
        let bits = |needs: &[u32], (floor, extra): (u32, u32)| -> Vec<u32> {
            let bits = |(field, &need): (&Field, &u32)| match field {
                _ if need == DROPPED => need,
                Field::Counter if need > 1 => (guess(need) + extra).max(floor).min(WORD_BITS),
                Field::Counter => floor,
                Field::Unit { .. } => need,
            };
            encoding.fields.iter().zip(needs).map(bits).collect()
        };
        let (mut floor, mut extra) = (1 + surprises / 4, 0);
        for field in worth_dropping(net, encoding, bits(needs, (floor, extra))) {
            needs[field] = DROPPED;
        }
        let width = arrange(net, encoding, &bits(needs, (floor, extra))).1;
        let fits = |wider| arrange(net, encoding, &bits(needs, wider)).1 <= width;
        while floor < GENEROUS_BITS && fits((floor + 1, extra)) {
            floor += 1;
        }
        while extra < GENEROUS_BITS && fits((floor, extra + 1)) {
            extra += 1;
        }
        Self::exact(net, encoding, &bits(needs, (floor, extra)))
    }

    /// Gives each field just so many bits.
    pub fn exact(net: &GroundNet, encoding: &Encoding, bits: &[u32]) -> Self {
        let (mut slots, stored) = arrange(net, encoding, bits);
        let implied = if bits.contains(&DROPPED) { encoding.implied(net) } else { &[] };
        let dropped = Vec::from_iter(implied.iter().filter(|it| bits[it.field] == DROPPED));
        let (mut width, mut shift) = (stored, WORD_BITS);
        for implied in &dropped {
            if shift + implied.bits > WORD_BITS {
                (width, shift) = (width + 1, 0);
            }
            slots[implied.field] = Slot { word: width as u32 - 1, shift, bits: implied.bits };
            shift += implied.bits;
        }
        let completion = Completion::new(&dropped, &slots, (stored, width));
        let reader = |(&view, &leads): (&View, &bool)| Reader::new(view, leads, &slots);
        let readers = encoding.views.iter().zip(&encoding.leads).map(reader).collect();
        let mut owners = vec![0; width * 64];
        for (field, slot) in (0..).zip(&slots) {
            owners[(slot.word * 64 + slot.shift) as usize..][..slot.bits as usize].fill(field);
        }
        Self { width, stored, completion, slots, owners, readers }
    }

    /// The words of a complete marking, which all methods that read one need.
    pub fn width(&self) -> usize {
        self.width
    }

    pub fn stored(&self) -> usize {
        self.stored
    }

    /// See [`Completion::complete`].
    #[inline]
    pub fn complete<'a>(&self, markings: &'a [Word], whole: &'a mut Vec<Word>) -> &'a [Word] {
        self.completion.complete(markings, whole)
    }

    /// What [`exact`](Self::exact) makes this layout from.
    pub fn bits(&self) -> Vec<u32> {
        let bits = |it: &Slot| if (it.word as usize) < self.stored { it.bits } else { DROPPED };
        self.slots.iter().map(bits).collect()
    }

    /// Calls `visit` with each field that is not 0, and its value.
    #[inline(always)]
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
    /// All that it drops must be dropped here too.
    pub fn converter(&self, old: &Self) -> impl Fn(&[Word], &mut [Word]) + use<> {
        // Neighbours mostly move together, and then share one mask.
        let mut masks = BTreeMap::<_, Word>::new();
        for (from, to) in
            old.slots.iter().zip(&self.slots).filter(|it| (it.1.word as usize) < self.stored)
        {
            let turn = to.shift.wrapping_sub(from.shift) % Word::BITS;
            *masks.entry((to.word, from.word, turn)).or_default() |= from.mask() << from.shift;
        }
        let (moves, old_width, width) = (Vec::from_iter(masks), old.stored, self.stored);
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

    /// Replaces `out` with a place's tokens in each stored marking of a run.
    pub fn read_place(&self, markings: &[Word], place: usize, out: &mut Vec<Cell>) {
        let (reader, mut whole) = (self.readers[place], Vec::new());
        let markings = match (reader.word as usize) < self.stored {
            true => markings.chunks_exact(self.stored),
            false => self.complete(markings, &mut whole).chunks_exact(self.width),
        };
        out.clear();
        out.extend(markings.map(|packed| reader.read(packed)));
    }

    /// A place's tokens, given only the word that holds its field.
    pub fn tokens_in(&self, word: Word, place: usize) -> Cell {
        Reader { word: 0, ..self.readers[place] }.read(&[word])
    }

    pub fn unpack(&self, packed: &[Word], cells: &mut Vec<Cell>) {
        cells.clear();
        cells.extend(self.readers.iter().map(|reader| reader.read(packed)));
    }

    /// Writes a stored marking or a complete one. False if a counter does not fit.
    pub fn pack(&self, cells: &[Cell], packed: &mut [Word]) -> bool {
        packed.fill(0);
        let mut fits = true;
        for (reader, &tokens) in self.readers.iter().zip(cells) {
            fits &= tokens <= reader.limit;
            if let Some(word) = packed.get_mut(reader.word as usize) {
                *word |= tokens.wrapping_mul(reader.unit);
            }
        }
        fits
    }

    /// Packing is a sum over the places, so a change adds to it. False if a counter does not fit.
    pub fn repack(&self, changes: &[(u32, Cell, Cell)], packed: &mut [Word]) -> bool {
        changes.iter().all(|&(place, old, new)| {
            let reader = &self.readers[place as usize];
            if let Some(word) = packed.get_mut(reader.word as usize) {
                *word = word.wrapping_add(new.wrapping_sub(old).wrapping_mul(reader.unit));
            }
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
