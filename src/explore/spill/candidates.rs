//! The candidates of one file, each once, while the found ones are struck from them.
//!
//! The table is far larger than the caches, so a marking lies in its slot: one prefetch serves a
//! whole probe. A slot is a head word and the marking. The head is zero in an empty slot, and else
//! holds the binding, some bits of the hash and two flags.

use crate::engine::{BindingId, Word};
use crate::limits::Stop;
use crate::store::vector::prefetch;
use crate::store::{Pages, hash};

const TAKEN: Word = 1 << 63;
const STRUCK: Word = 1 << 62;
const TAG: Word = 0xff_ffff << 32;

const AHEAD: usize = 16;
const FEWEST_SLOTS: usize = 2048;

/// Most markings that are looked for are absent, which a sparse table tells at the first slot.
const SLOTS_PER_RECORD: u64 = 8;

pub(super) struct CandidateTable {
    pages: Pages,
    width: usize,
    most_slots: usize,
    slots: usize,
    taken: usize,
    struck: usize,
    hashes: Vec<u64>,
}

impl CandidateTable {
    pub fn new(width: usize, bytes: u64) -> Result<Self, Stop> {
        let slot_bytes = (width + 1) * size_of::<Word>();
        let most_slots = (bytes as usize / slot_bytes).max(FEWEST_SLOTS);
        let pages = Pages::new(most_slots * slot_bytes)?;
        Ok(Self { pages, width, most_slots, slots: 0, taken: 0, struck: 0, hashes: Vec::new() })
    }

    /// Empties the table, and sizes it for these many records if it can.
    pub fn clear(&mut self, records: u64) {
        let wanted = records.saturating_mul(SLOTS_PER_RECORD).min(self.most_slots as u64);
        self.pages.exclusive()[..self.slots * (self.width + 1)].fill(0);
        (self.slots, self.taken, self.struck) = (FEWEST_SLOTS.max(wanted as usize), 0, 0);
    }

    /// How many more markings may be added.
    pub fn room(&self) -> usize {
        self.slots / 2 - self.taken
    }

    pub fn all_struck(&self) -> bool {
        self.struck == self.taken
    }

    /// Call it with no more markings than there is [`room`](Self::room) for.
    pub fn add(&mut self, markings: &[Word], reached_by: &[BindingId]) {
        let mut added = 0;
        self.probe(markings, |at, marking, head, slot| {
            if slot[0] == 0 {
                slot[0] = head | Word::from(reached_by[at].0);
                slot[1..].iter_mut().zip(marking).for_each(|(to, &word)| *to = word);
                added += 1;
            }
        });
        self.taken += added;
    }

    pub fn strike(&mut self, markings: &[Word]) {
        let mut struck = 0;
        self.probe(markings, |_, _, _, slot| {
            if slot[0] & (TAKEN | STRUCK) == TAKEN {
                slot[0] |= STRUCK;
                struck += 1;
            }
        });
        self.struck += struck;
    }

    /// The markings that were added and not struck.
    pub fn left(&mut self) -> impl Iterator<Item = (&[Word], BindingId)> {
        let slots = self.pages.exclusive().chunks_exact(self.width + 1).take(self.slots);
        let left = slots.take_while(|_| self.struck < self.taken);
        left.filter(|slot| slot[0] & (TAKEN | STRUCK) == TAKEN)
            .map(|slot| (&slot[1..], BindingId(slot[0] as u32)))
    }

    /// Visits each marking with its index, its head, and the slot that holds it or would.
    #[inline(always)]
    fn probe(
        &mut self,
        markings: &[Word],
        mut visit: impl FnMut(usize, &[Word], Word, &mut [Word]),
    ) {
        let (stride, slots) = (self.width + 1, self.slots);
        let table = &mut self.pages.exclusive()[..slots * stride];
        let home = |hash: u64| ((u128::from(hash) * slots as u128) >> 64) as usize * stride;
        let markings = markings.chunks_exact(self.width);
        self.hashes.clear();
        self.hashes.extend(markings.clone().map(hash));
        for (at, (marking, &hash)) in markings.zip(&self.hashes).enumerate() {
            if let Some(&later) = self.hashes.get(at + AHEAD) {
                prefetch(table, home(later));
                prefetch(table, home(later) + stride + 1);
            }
            let (head, mut first) = (TAKEN | (hash << 32) & TAG, home(hash));
            loop {
                let slot = &mut table[first..first + stride];
                let is_it = slot[0] & (TAKEN | TAG) == head
                    && slot[1..].iter().zip(marking).all(|(a, b)| a == b);
                if is_it || slot[0] == 0 {
                    visit(at, marking, head, slot);
                    break;
                }
                first = if first + stride == table.len() { 0 } else { first + stride };
            }
        }
    }
}
