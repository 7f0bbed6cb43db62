//! The tokens, multisets, times and bindings of a run, each stored once.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::bindings::Bindings;
use super::interner::Interner;
use super::treap::{Root, Treaps};
use crate::engine::BindingId;
use crate::error::Result;
use crate::ml::{Bag, Time, Value};
use crate::net::{Binding, Holdings, MAX_TOKENS, Marking, Net, PlaceId, Stamped, Timing};

/// The id of the empty multiset in every column, and of time 0.
pub(super) const EMPTY: u32 = 0;

/// A multiset of more colours than this is a treap, unless it has stamps, which all change at once.
const MOST_LISTED: usize = 512;

/// The token of the one entry that stands for a treap. Its count is the root.
const TREAP: u32 = u32::MAX;

fn root_of(stored: &[Entry]) -> Root {
    match stored {
        [Entry { token: TREAP, count }] => Some(*count as u32),
        _ => None,
    }
}

/// A token and its count. A multiset is these in the order of the tokens' colours and stamps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Entry {
    pub token: u32,
    pub count: u64,
}

pub(super) struct Tables {
    pub net: Arc<Net>,
    tokens: Interner<(Value, Time)>,
    /// A column for each place, and a last one for what firings add to places.
    multisets: Interner<Box<[Entry]>>,
    treaps: Treaps,
    clocks: Interner<Time>,
    bindings: Bindings,
}

impl Tables {
    pub fn new(net: Arc<Net>) -> Result<Self> {
        let columns = net.places.len() + 1;
        let (tokens, multisets) = (Interner::new(1), Interner::new(columns));
        let (clocks, bindings) = (Interner::new(1), Bindings::new(&net));
        let treaps = Treaps::new();
        let tables = Self { net, tokens, multisets, treaps, clocks, bindings };
        for column in 0..columns {
            tables.multisets.intern::<[Entry]>(column, &[])?;
        }
        tables.clock_id(Time::default())?;
        Ok(tables)
    }

    /// About how many ids a cell has had. The cell after the places is the clock.
    pub fn ids(&self, cell: usize) -> usize {
        if cell < self.net.places.len() { self.multisets.len(cell) } else { self.clocks.len(0) }
    }

    #[inline]
    pub fn token(&self, entry: &Entry) -> &(Value, Time) {
        self.tokens.get(0, entry.token)
    }

    pub fn entry(&self, colour: &Value, stamp: Time, count: u64) -> Result<Entry> {
        let is_equal = |token: &(Value, Time)| token.1 == stamp && token.0 == *colour;
        let token =
            self.tokens.intern_by(0, (colour, stamp), is_equal, || (colour.clone(), stamp))?;
        Ok(Entry { token, count })
    }

    #[inline]
    fn stored(&self, place: PlaceId, id: u32) -> &[Entry] {
        self.multisets.get(place.index(), id)
    }

    pub fn multiset(&self, place: PlaceId, id: u32) -> Cow<'_, [Entry]> {
        let (stored, mut entries) = (self.stored(place, id), Vec::new());
        self.treaps.list(root_of(stored), &mut entries);
        if entries.is_empty() { stored.into() } else { entries.into() }
    }

    /// The tokens of a multiset, and the most of one colour.
    pub fn sizes(&self, place: PlaceId, id: u32) -> (u128, u64) {
        if let root @ Some(_) = root_of(self.stored(place, id)) {
            let sizes = self.treaps.sizes(root);
            return (sizes.tokens, sizes.most_of_a_colour);
        }
        let bag = self.bag(place, id);
        (bag.size(), bag.iter().map(|(_, count)| count).max().unwrap_or(0))
    }

    /// See [`Semantics::changes`](crate::engine::Semantics::changes).
    pub fn changes(&self, place: PlaceId, ids: [u32; 2]) -> Vec<(Value, [u64; 2])> {
        let sides = match ids.map(|id| root_of(self.stored(place, id))) {
            _ if ids[0] == ids[1] => return Vec::new(),
            roots @ [Some(_), Some(_)] => self.treaps.unshared(roots).map(Cow::Owned),
            _ => ids.map(|id| self.multiset(place, id)),
        };
        let mut counts = BTreeMap::<_, [u64; 2]>::new();
        for (side, entries) in sides.iter().enumerate() {
            entries
                .iter()
                .for_each(|it| counts.entry(&self.token(it).0).or_default()[side] += it.count);
        }
        let differing = counts.into_iter().filter(|(_, [old, new])| old != new);
        differing.map(|(colour, counts)| (colour.clone(), counts)).collect()
    }

    /// The id of a multiset less the counts that are `taken` at its positions, and with what is `given`.
    #[inline]
    pub fn changed(
        &self,
        (place, id): (PlaceId, u32),
        taken: impl Iterator<Item = (usize, u64)>,
        given: &[Entry],
        scratch: &mut Vec<Entry>,
    ) -> Result<u32> {
        let old = self.stored(place, id);
        scratch.clear();
        if let root @ Some(_) = root_of(old) {
            return self.changed_treap(place, root, taken, given, scratch);
        }
        scratch.extend_from_slice(old);
        taken.for_each(|(at, count)| scratch[at].count -= count);
        given.iter().try_for_each(|&entry| self.add(place, scratch, entry))?;
        scratch.retain(|entry| entry.count > 0);
        if scratch == old { Ok(id) } else { self.multiset_id(place, scratch) }
    }

    #[cold]
    fn changed_treap(
        &self,
        place: PlaceId,
        old: Root,
        taken: impl Iterator<Item = (usize, u64)>,
        given: &[Entry],
        scratch: &mut Vec<Entry>,
    ) -> Result<u32> {
        let taken = taken.map(|(at, count)| (*self.treaps.entry(old, at), -i128::from(count)));
        let mut root = old;
        for (entry, change) in taken.chain(given.iter().map(|&it| (it, it.count.into()))) {
            let order = |other: &Entry| self.token(&entry).cmp(self.token(other));
            let count = u64::try_from(i128::from(self.treaps.count(root, &order)) + change).ok();
            let count =
                count.filter(|&it| it <= MAX_TOKENS).ok_or_else(|| self.net.overflow(place))?;
            root = self.treaps.set(root, Entry { count, ..entry }, &order)?;
        }
        if self.treaps.sizes(root).entries > MOST_LISTED {
            return self.treap_id(place, root);
        }
        self.treaps.list(root, scratch);
        self.multiset_id(place, scratch)
    }

    fn treap_id(&self, place: PlaceId, root: Root) -> Result<u32> {
        let entry = root.map(|root| Entry { token: TREAP, count: root.into() });
        Ok(self.multisets.intern(place.index(), entry.as_slice())?)
    }

    pub fn multiset_id(&self, place: PlaceId, entries: &[Entry]) -> Result<u32> {
        if entries.is_empty() {
            return Ok(EMPTY);
        }
        let is_timed = self.net.place(place).colours.is_timed();
        if entries.len() > MOST_LISTED && !is_timed {
            return self.treap_id(place, self.treaps.of(entries)?);
        }
        // The stamps of one colour must add up too.
        if is_timed
            && entries.iter().map(|entry| u128::from(entry.count)).sum::<u128>() > MAX_TOKENS.into()
        {
            return Err(self.net.overflow(place));
        }
        Ok(self.multisets.intern(place.index(), entries)?)
    }

    pub fn addition(&self, id: u32) -> &[Entry] {
        self.multisets.get(self.net.places.len(), id)
    }

    pub fn addition_id(&self, entries: &[Entry]) -> Result<u32> {
        Ok(self.multisets.intern(self.net.places.len(), entries)?)
    }

    pub fn clock(&self, id: u32) -> Time {
        *self.clocks.get(0, id)
    }

    pub fn clock_id(&self, time: Time) -> Result<u32> {
        Ok(self.clocks.intern(0, &time)?)
    }

    pub fn binding(&self, id: BindingId) -> Binding {
        self.bindings.get(id)
    }

    pub fn binding_id(&self, binding: &Binding) -> Result<BindingId> {
        Ok(self.bindings.id(binding)?)
    }

    /// Adds tokens to a multiset of `place`.
    pub fn add(&self, place: PlaceId, entries: &mut Vec<Entry>, more: Entry) -> Result<()> {
        let token = self.token(&more);
        let at = entries.partition_point(|e| e.token != more.token && self.token(e) < token);
        if entries.get(at).is_none_or(|entry| entry.token != more.token) {
            entries.insert(at, Entry { count: 0, ..more });
        }
        let sum = entries[at].count.checked_add(more.count).filter(|&sum| sum <= MAX_TOKENS);
        entries[at].count = sum.ok_or_else(|| self.net.overflow(place))?;
        Ok(())
    }

    /// The id of a place's tokens, which are in order.
    pub fn tokens_id(&self, place: PlaceId, tokens: impl Iterator<Item = Stamped>) -> Result<u32> {
        let entries = tokens.map(|token| self.entry(&token.colour, token.stamp, token.count));
        self.multiset_id(place, &entries.collect::<Result<Vec<_>>>()?)
    }

    pub fn tokens(&self, place: PlaceId, id: u32) -> impl Iterator<Item = Stamped> {
        let entries = self.multiset(place, id);
        (0..entries.len()).map(move |at| {
            let entry = &entries[at];
            let (colour, stamp) = self.token(entry).clone();
            Stamped { colour, stamp, count: entry.count }
        })
    }

    /// A place's colours, without their time stamps.
    pub fn bag(&self, place: PlaceId, id: u32) -> Bag {
        crate::net::colours(self.tokens(place, id))
    }

    /// The marking with these multisets, and with time stamps if there is a clock.
    pub fn marking(&self, ids: impl Iterator<Item = u32>, clock: Option<Time>) -> Marking {
        let tokens = self.net.place_ids().zip(ids).map(|(place, id)| self.tokens(place, id));
        match clock {
            Some(clock) => Timing { clock, tokens: tokens.map(Iterator::collect).collect() }.into(),
            None => tokens.map(crate::net::colours).collect::<Vec<_>>().into(),
        }
    }
}

/// A marking as the occurrence rule sees it.
pub(super) struct View<'a> {
    pub tables: &'a Tables,
    pub cells: &'a [u32],
}

impl View<'_> {
    #[inline]
    fn stored(&self, place: PlaceId) -> &[Entry] {
        self.tables.stored(place, self.cells[place.index()])
    }
}

impl Holdings for View<'_> {
    #[inline]
    fn entries(&self, place: PlaceId) -> usize {
        let stored = self.stored(place);
        root_of(stored).map_or(stored.len(), |root| self.tables.treaps.sizes(Some(root)).entries)
    }

    #[inline]
    fn entry(&self, place: PlaceId, at: usize) -> (&Value, Time, u64) {
        let stored = self.stored(place);
        let entry = match root_of(stored) {
            None => &stored[at],
            root => self.tables.treaps.entry(root, at),
        };
        let (colour, stamp) = self.tables.token(entry);
        (colour, *stamp, entry.count)
    }
}
