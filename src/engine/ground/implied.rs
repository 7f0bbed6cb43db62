//! The fields that linear invariants imply, and that a stored marking therefore need not hold.
//!
//! A [layout](super::layout) puts those that it drops into words of their own, after the stored
//! ones. Whatever reads a marking [completes](Completion) it first, and firing leaves them out.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::encoding::{Encoding, Field, View, bits_for};
use super::layout::Slot;
use crate::engine::Word;
use crate::net::{GroundNet, Rows};
use crate::structure::{Basis, Incidence};

/// A table for a unit with more codes would cost more than it saves.
const MAX_CODES: u32 = 1 << 10;

/// A field whose value is a constant plus weighted tokens, of places whose fields are never implied.
pub(super) struct Implied {
    pub field: usize,
    /// Enough for every value.
    pub bits: u32,
    /// The fields that must be read for it, in order.
    pub inputs: Vec<u32>,
    constant: i128,
    terms: Vec<(View, i64)>,
}

/// Those that save the most bits for each input come first. `bits` has a guess of each field's size.
pub(super) fn implied_fields(net: &GroundNet, encoding: &Encoding, bits: &[u32]) -> Vec<Implied> {
    let leaders = || {
        let places = (0..).zip(encoding.views.iter().zip(&encoding.leads)).filter(|it| *it.1.1);
        places.filter_map(|(place, (view, _))| match *view {
            View::Counter { field } => Some((field as usize, (place, 1))),
            View::Member { field, code } => Some((field as usize, (place, i64::from(code)))),
            View::Constant(_) => None,
        })
    };
    let (sums, incidence) = (Rows::grouped(bits.len(), leaders), Incidence::new(net));
    // A field is expressed by earlier ones. So the counters that start full, which most often are
    // the complements of others, come last.
    let mut fields: Vec<_> = (0..bits.len()).collect();
    fields.sort_by_key(|&field| match encoding.fields[field] {
        Field::Unit { codes } => (Reverse(codes), 0),
        Field::Counter => (Reverse(0), net.places[sums.row(field)[0].0 as usize].initial),
    });
    let (mut basis, mut implied) = (Basis::new(&incidence), Vec::new());
    for field in fields {
        let terms = basis.express(sums.row(field));
        match terms.and_then(|it| Implied::new(net, encoding, field, sums.row(field), &it)) {
            Some(found) => implied.push(found),
            None => sums.row(field).iter().for_each(|&(place, _)| basis.add(place)),
        }
    }
    implied.sort_by_key(|it| 64 * it.inputs.len() / it.bits.max(bits[it.field]) as usize);
    implied
}

impl Implied {
    /// `None` unless the invariant also bounds the field, since nothing would see it overflow.
    fn new(
        net: &GroundNet,
        encoding: &Encoding,
        field: usize,
        sum: &[(u32, i64)],
        terms: &[(u32, i64)],
    ) -> Option<Self> {
        let initial = |terms: &[(u32, i64)]| {
            let tokens = |place: u32| i128::from(net.places[place as usize].initial);
            terms
                .iter()
                .try_fold(0_i128, |sum, it| sum.checked_add(tokens(it.0) * i128::from(it.1)))
        };
        let constant = initial(sum)?.checked_sub(initial(terms)?)?;
        let terms = Vec::from_iter(terms.iter().map(|it| (encoding.views[it.0 as usize], it.1)));
        let (mut most, mut inputs) = (Some(constant), Vec::new());
        for &(view, weight) in &terms {
            let input = view.field()?;
            most = match encoding.fields[input as usize] {
                Field::Unit { codes: MAX_CODES.. } => return None,
                Field::Unit { .. } => most.and_then(|it| it.checked_add(weight.max(0).into())),
                Field::Counter => most.filter(|_| weight < 0),
            };
            inputs.push(input);
        }
        inputs.sort_unstable();
        inputs.dedup();
        let most = match encoding.fields[field] {
            Field::Unit { codes } => u64::from(codes) - 1,
            Field::Counter => u64::try_from(most?).ok().filter(|&most| most < 1 << 62)?,
        };
        Some(Self { field, bits: bits_for(most), inputs, constant, terms })
    }
}

/// What a stored field adds to a word that is not stored. The sums wrap, and end within the fields.
enum Addend {
    PerToken(Word),
    ByCode(Vec<Word>),
}

/// Appends to stored markings the words that follow from them.
#[derive(Default)]
pub(super) struct Completion {
    stored: usize,
    /// Each further word, when all stored fields are 0.
    constants: Vec<Word>,
    addends: Vec<(Slot, usize, Addend)>,
}

impl Completion {
    pub fn new(dropped: &[&Implied], slots: &[Slot], (stored, width): (usize, usize)) -> Self {
        let (mut constants, mut addends) = (vec![0; width - stored], BTreeMap::new());
        for implied in dropped {
            let Slot { word, shift, .. } = slots[implied.field];
            let add = |sum: &mut Word, value: Word| *sum = sum.wrapping_add(value << shift);
            add(&mut constants[word as usize - stored], implied.constant as Word);
            for &(view, weight) in &implied.terms {
                let Some(field) = view.field() else { continue };
                let addend = addends.entry((field, word)).or_insert_with(|| match view {
                    View::Member { .. } => Addend::ByCode(vec![0; 1 << slots[field as usize].bits]),
                    _ => Addend::PerToken(0),
                });
                match (addend, view) {
                    (Addend::ByCode(table), View::Member { code, .. }) => {
                        add(&mut table[code as usize], weight as Word);
                    }
                    (Addend::PerToken(factor), _) => add(factor, weight as Word),
                    _ => unreachable!("a field is a counter or a unit"),
                }
            }
        }
        let placed = |((field, word), it)| (slots[field as usize], word as usize, it);
        Self { stored, constants, addends: addends.into_iter().map(placed).collect() }
    }

    /// `whole` is scratch space.
    #[inline]
    pub fn complete<'a>(&self, markings: &'a [Word], whole: &'a mut Vec<Word>) -> &'a [Word] {
        if self.constants.is_empty() {
            return markings;
        }
        let (stored, width) = (self.stored, self.stored + self.constants.len());
        whole.resize(markings.len() / stored * width, 0);
        // A column at a time, since these loops are too short to pay for a call of `memcpy`.
        for word in 0..stored {
            let pairs = whole.chunks_exact_mut(width).zip(markings.chunks_exact(stored));
            pairs.for_each(|(to, from)| to[word] = from[word]);
        }
        for (word, &constant) in (stored..).zip(&self.constants) {
            whole.chunks_exact_mut(width).for_each(|marking| marking[word] = constant);
        }
        for &(slot, word, ref addend) in &self.addends {
            let markings = whole.chunks_exact_mut(width);
            match addend {
                Addend::PerToken(factor) => markings.for_each(|it| {
                    it[word] = it[word].wrapping_add(slot.read(it).wrapping_mul(*factor));
                }),
                Addend::ByCode(table) => markings
                    .for_each(|it| it[word] = it[word].wrapping_add(table[slot.read(it) as usize])),
            }
        }
        whole
    }
}
