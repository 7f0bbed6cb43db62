//! A set of states with a weight each, and the parallel pass from one such set to the next.
//!
//! States are split into shards by their hash, so that each shard is merged by one thread in a
//! table that fits the cache. The number of shards follows from the number of states alone, which
//! keeps even the rounding of approximate weights the same on any number of threads.

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rayon::prelude::*;

use crate::count::weight::Weight;

const STATES_PER_SHARD: usize = 4096;
const MAX_SHARDS: usize = 128;

/// Keys stored end to end: a length, then that many words, and so on.
#[derive(Default)]
struct Keys(Vec<u16>);

impl Keys {
    #[inline]
    fn push(&mut self, key: &[u16]) {
        self.0.push(key.len() as u16);
        self.0.extend_from_slice(key);
    }

    #[inline]
    fn at(&self, offset: usize) -> &[u16] {
        &self.0[offset + 1..][..self.0[offset].into()]
    }

    fn iter(&self) -> impl Iterator<Item = &[u16]> {
        let mut offset = 0;
        std::iter::from_fn(move || {
            let key = (offset < self.0.len()).then(|| self.at(offset))?;
            offset += key.len() + 1;
            Some(key)
        })
    }
}

#[derive(Default)]
struct Shard<W> {
    keys: Keys,
    weights: Vec<W>,
}

/// A state of weight zero counts as absent.
pub(super) struct Layer<W> {
    shards: Vec<Shard<W>>,
}

/// The state at position `source` of its shard leads, in so many `ways`, to a key with this `hash`.
struct Move {
    hash: u32,
    source: u32,
    ways: u32,
}

/// Collects the moves from one shard, by the shard that they lead to.
pub(super) struct Outbox {
    boxes: Vec<(Keys, Vec<Move>)>,
    source: u32,
}

impl Outbox {
    /// Sends the weight of the current state to `key`. `ways` is handed to the pass's `add`.
    #[inline]
    pub fn send(&mut self, key: &[u16], ways: u32) {
        // A fixed function, because the order of states must not depend on the machine.
        let mix = |hash: u64, word: u64| (hash.rotate_left(26) ^ word).wrapping_mul(MIX);
        let (quads, rest) = key.as_chunks::<4>();
        let pack = |items: &[u16]| items.iter().fold(0, |word, &item| word << 16 | u64::from(item));
        let hash = quads.iter().map(|quad| pack(quad)).fold(key.len() as u64, mix);
        let hash = mix(mix(hash, pack(rest)), 0);
        let shard = (hash >> 56) as usize & (self.boxes.len() - 1);
        let (keys, moves) = &mut self.boxes[shard];
        keys.push(key);
        moves.push(Move { hash: (hash >> 24) as u32, source: self.source, ways });
    }
}

const MIX: u64 = 0x9e37_79b9_7f4a_7c15;

impl<W: Weight> Layer<W> {
    pub fn single(key: &[u16], weight: W) -> Self {
        let mut shard = Shard { keys: Keys::default(), weights: vec![weight] };
        shard.keys.push(key);
        Self { shards: vec![shard] }
    }

    pub fn len(&self) -> usize {
        self.shards.iter().map(|shard| shard.weights.len()).sum()
    }

    /// The bytes of the keys, and of the weights without what they point to.
    pub fn bytes(&self) -> usize {
        let keys: usize = self.shards.iter().map(|shard| 2 * shard.keys.0.len()).sum();
        keys + self.len() * size_of::<W>()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&[u16], &W)> {
        let states = self.shards.iter().flat_map(|shard| shard.keys.iter().zip(&shard.weights));
        states.filter(|(_, weight)| !weight.is_zero())
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&[u16], &mut W)> {
        let shards = self.shards.iter_mut();
        let states = shards.flat_map(|shard| shard.keys.iter().zip(&mut shard.weights));
        states.filter(|(_, weight)| !weight.is_zero())
    }

    /// The next layer. `expand(key, scratch, outbox)` sends each state of `layers` to its
    /// successors, and `add(sum, weight, ways)` adds what arrives at each.
    pub fn pass<S: Default>(
        layers: &[&Self],
        expand: impl Fn(&[u16], &mut S, &mut Outbox) + Sync,
        add: impl Fn(&mut W, &W, u32) + Sync,
    ) -> Self {
        let states: usize = layers.iter().map(|layer| layer.len()).sum();
        let count = (states / STATES_PER_SHARD).next_power_of_two().min(MAX_SHARDS);
        let sources: Vec<_> = layers.iter().flat_map(|layer| &layer.shards).collect();
        let scatter = |shard: &&Shard<W>| {
            let room = |size: usize| 2 * size / count + 8;
            let empty = |_| {
                let keys = Keys(Vec::with_capacity(room(shard.keys.0.len())));
                (keys, Vec::with_capacity(room(shard.weights.len())))
            };
            let mut outbox = Outbox { boxes: (0..count).map(empty).collect(), source: 0 };
            let mut scratch = S::default();
            for (key, weight) in shard.keys.iter().zip(&shard.weights) {
                if !weight.is_zero() {
                    expand(key, &mut scratch, &mut outbox);
                }
                outbox.source += 1;
            }
            outbox
        };
        // Waking a thread costs more than a small layer does.
        let outboxes: Vec<_> = match count {
            1 => sources.iter().map(scatter).collect(),
            _ => sources.par_iter().map(scatter).collect(),
        };
        let gather = |target: usize| {
            let expected = outboxes.iter().map(|outbox| outbox.boxes[target].1.len()).sum();
            let mut table = HashTable::<(u32, u32)>::with_capacity(expected);
            let mut shard = Shard::<W>::default();
            for (outbox, source) in outboxes.iter().zip(&sources) {
                let (keys, moves) = &outbox.boxes[target];
                for (key, step) in keys.iter().zip(moves) {
                    let same = |&(offset, _): &(u32, u32)| shard.keys.at(offset as usize) == key;
                    let hash = u64::from(step.hash).wrapping_mul(MIX);
                    let position = match table.entry(hash, same, |_| unreachable!("room was made"))
                    {
                        Entry::Occupied(found) => found.get().1 as usize,
                        Entry::Vacant(vacant) => {
                            vacant.insert((shard.keys.0.len() as u32, shard.weights.len() as u32));
                            shard.keys.push(key);
                            shard.weights.push(W::default());
                            shard.weights.len() - 1
                        }
                    };
                    add(
                        &mut shard.weights[position],
                        &source.weights[step.source as usize],
                        step.ways,
                    );
                }
            }
            shard
        };
        let shards = match count {
            1 => vec![gather(0)],
            _ => (0..count).into_par_iter().map(gather).collect(),
        };
        Self { shards }
    }
}
