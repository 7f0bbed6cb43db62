//! Markings on their way to other processes.
//!
//! Packed words of the ground engine mean the same everywhere. The lazy engine's ids do not, so its
//! markings travel as the sender's cells, and the first marking to use a cell is enclosed in full.

use std::sync::Arc;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::owners::{Owners, Router};
use crate::cluster::{Parcel, decode, encode};
use crate::engine::{BindingId, Cell, Engine, Fault, Successors, Word};
use crate::error::{Error, Result};
use crate::limits::Stop;
use crate::net::PortableMarking;
use crate::store::hash;

/// The words of the markings that a thread remembers having sent.
const RECENT_WORDS: usize = 1 << 15;

/// What goes with the words of a parcel.
#[derive(Default, Serialize, Deserialize)]
struct Enclosure {
    /// Markings in full, each with its position in the parcel.
    markings: Vec<(usize, PortableMarking)>,
    /// A number of paths for each marking, all with equally many digits.
    paths: Vec<u64>,
}

#[derive(Default)]
struct Draft {
    parcel: Parcel,
    enclosure: Enclosure,
    /// For each cell, the values that the receiver has been told the meaning of.
    explained: Vec<Vec<bool>>,
}

/// One thread's parcels, for one packing.
pub(in crate::explore) struct Outbox {
    engine: Arc<dyn Engine>,
    router: Router,
    rank: usize,
    drafts: Vec<Draft>,
    is_taken: Vec<bool>,
    recent_words: Vec<Word>,
    owners: Vec<usize>,
    cells: Vec<Cell>,
    /// What the drafts hold.
    pub words: usize,
    pub markings: u64,
}

impl Outbox {
    pub(super) fn new(
        engine: &Arc<dyn Engine>,
        owners: &Owners,
        (rank, size): (usize, usize),
    ) -> Self {
        let slots = (RECENT_WORDS / engine.width()).next_power_of_two();
        Self {
            engine: Arc::clone(engine),
            router: owners.router(engine),
            rank,
            drafts: (0..size).map(|_| Draft::default()).collect(),
            is_taken: vec![false; slots],
            recent_words: vec![0; slots * engine.width()],
            owners: Vec::new(),
            cells: Vec::new(),
            words: 0,
            markings: 0,
        }
    }

    pub(super) fn owners(&mut self, markings: &[Word]) -> Vec<usize> {
        self.router.owners(markings).collect()
    }

    /// Takes out the successors that other processes own, and sends those that it has not sent lately.
    pub fn keep_own(&mut self, successors: &mut Successors) {
        let (width, Successors { words, bindings, ends }) = (self.engine.width(), successors);
        self.owners.clear();
        self.owners.extend(self.router.owners(words));
        let (mut arc, mut kept) = (0, 0);
        for end in ends {
            while arc < *end as usize {
                let target = arc * width..(arc + 1) * width;
                if self.owners[arc] == self.rank {
                    target.zip(kept * width..).for_each(|(from, to)| words[to] = words[from]);
                    bindings[kept] = bindings[arc];
                    kept += 1;
                } else if self.is_news(&words[target.clone()]) {
                    self.post(self.owners[arc], &words[target], bindings[arc], &[]);
                }
                arc += 1;
            }
            *end = kept as u32;
        }
        words.truncate(kept * width);
        bindings.truncate(kept);
    }

    #[inline]
    fn is_news(&mut self, marking: &[Word]) -> bool {
        let slot = (hash(marking) >> 32) as usize & (self.is_taken.len() - 1);
        let recent = self.recent_words[slot * marking.len()..].iter_mut().zip(marking);
        let differs =
            recent.fold(0, |bits, (old, &new)| bits | (std::mem::replace(old, new) ^ new));
        !std::mem::replace(&mut self.is_taken[slot], true) | (differs != 0)
    }

    #[inline]
    pub(super) fn post(&mut self, to: usize, marking: &[Word], binding: BindingId, paths: &[u64]) {
        let Draft { parcel, enclosure, explained } = &mut self.drafts[to];
        enclosure.paths.extend_from_slice(paths);
        self.markings += 1;
        if self.engine.ground().is_some() {
            marking.iter().for_each(|&word| parcel.words.push(word));
            parcel.bindings.push(binding.0);
            self.words += marking.len() + paths.len();
            return;
        }
        self.engine.unpack(marking, &mut self.cells);
        explained.resize(self.cells.len(), Vec::new());
        let is_new = explained.iter_mut().zip(&self.cells).fold(false, |is_new, (known, &cell)| {
            known.resize(known.len().max(cell as usize + 1), false);
            is_new | !std::mem::replace(&mut known[cell as usize], true)
        });
        if is_new {
            enclosure
                .markings
                .push((parcel.bindings.len(), (&self.engine.marking(&self.cells)).into()));
        }
        parcel.words.extend(
            self.cells.chunks(2).map(|pair| pair[0] | pair.get(1).map_or(0, |it| it << 32)),
        );
        parcel.bindings.push(BindingId::NONE.0);
        self.words += self.cells.len() * if is_new { 16 } else { 1 } + paths.len();
    }

    pub(super) fn take(&mut self) -> Vec<Parcel> {
        self.words = 0;
        let drafts =
            self.drafts.iter_mut().enumerate().filter(|(_, it)| !it.parcel.bindings.is_empty());
        let seal = |(to, draft): (usize, &mut Draft)| {
            let enclosure = encode(&std::mem::take(&mut draft.enclosure));
            Parcel { to, enclosure, ..std::mem::take(&mut draft.parcel) }
        };
        drafts.map(seal).collect()
    }
}

/// A parcel in this process's terms.
pub(super) struct Opened {
    /// Packed words, or for the lazy engine cells.
    markings: Vec<u64>,
    bindings: Vec<BindingId>,
    pub paths: Vec<u64>,
}

/// This process's cell for each sender, position and cell of the sender's.
#[derive(Default)]
pub(super) struct Dictionary(HashMap<(usize, usize, Cell), Cell>);

impl Dictionary {
    pub fn open(&mut self, parcel: Parcel, engine: &dyn Engine) -> Result<Opened> {
        let Enclosure { markings: enclosed, paths } = decode(&parcel.enclosure)?;
        let bindings = parcel.bindings.into_iter().map(BindingId).collect();
        if engine.ground().is_some() {
            return Ok(Opened { markings: parcel.words, bindings, paths });
        }
        let (count, mut enclosed) = (engine.initial().len(), enclosed.into_iter().peekable());
        let mut markings = Vec::new();
        for (at, words) in parcel.words.chunks_exact(count.div_ceil(2).max(1)).enumerate() {
            let keys = (0..count)
                .map(|cell| (parcel.from, cell, words[cell / 2] >> (cell % 2 * 32) & 0xffff_ffff));
            if let Some((_, marking)) = enclosed.next_if(|it| it.0 == at) {
                self.0.extend(keys.clone().zip(engine.cells(&marking.into()).ok_or(Stop::Memory)?));
            }
            for key in keys {
                markings
                    .push(*self.0.get(&key).ok_or_else(|| Error::input("a parcel is damaged"))?);
            }
        }
        Ok(Opened { markings, bindings, paths })
    }
}

impl Opened {
    /// Its markings, as the successors of no marking.
    pub fn packed(&self, engine: &dyn Engine) -> Result<Successors, Fault> {
        let mut words = vec![0; self.bindings.len() * engine.width()];
        if engine.ground().is_some() {
            words.copy_from_slice(&self.markings);
        } else {
            let cells = self.markings.chunks_exact(self.markings.len() / self.bindings.len());
            cells
                .zip(words.chunks_exact_mut(engine.width()))
                .try_for_each(|(cells, to)| engine.pack(cells, to))?;
        }
        Ok(Successors { words, bindings: self.bindings.clone(), ends: Vec::new() })
    }
}
