//! Gives equal items one small number, on many threads at once.

use std::borrow::Borrow;
use std::hash::Hash;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, PoisonError};

use ahash::RandomState;
use crossbeam::utils::CachePadded;
use hashbrown::HashTable;

use crate::limits::{Stop, cancellation_point};

const SHARDS: usize = 128;
const RECENT: usize = 1 << 12;

#[derive(Clone, Copy)]
struct Slot {
    /// Kept so that growing reads no item.
    hash: u32,
    column: u32,
    id: u32,
}

impl Slot {
    fn spread(hash: u32) -> u64 {
        u64::from(hash) << 32 | u64::from(hash)
    }
}

/// Items in columns, each numbered densely from 0. Reading an item takes no lock.
pub(super) struct Interner<T> {
    columns: Box<[boxcar::Vec<T>]>,
    shards: Box<[CachePadded<Mutex<HashTable<Slot>>>]>,
    /// A guess of the id by hash, which spares the lock for the items that every worker uses.
    recent: Box<[AtomicU32]>,
    hasher: RandomState,
}

impl<T> Interner<T> {
    pub fn new(columns: usize) -> Self {
        Self {
            columns: (0..columns).map(|_| boxcar::Vec::new()).collect(),
            shards: (0..SHARDS).map(|_| CachePadded::default()).collect(),
            recent: (0..RECENT).map(|_| AtomicU32::new(0)).collect(),
            hasher: RandomState::new(),
        }
    }

    #[inline]
    pub fn get(&self, column: usize, id: u32) -> &T {
        &self.columns[column][id as usize]
    }

    /// The number of items in a column. While others add to it, an id may be a little larger.
    pub fn len(&self, column: usize) -> usize {
        self.columns[column].count()
    }

    pub fn intern<Key>(&self, column: usize, key: &Key) -> Result<u32, Stop>
    where
        Key: Hash + Eq + ToOwned + ?Sized,
        T: Borrow<Key> + From<Key::Owned>,
    {
        self.intern_by(column, key, |item| item.borrow() == key, || key.to_owned().into())
    }

    /// For a caller that would have to build the key. Equal items must have equal `hashed` parts.
    #[inline]
    pub fn intern_by(
        &self,
        column: usize,
        hashed: impl Hash,
        is_equal: impl Fn(&T) -> bool,
        make: impl FnOnce() -> T,
    ) -> Result<u32, Stop> {
        let (items, full_hash) = (&self.columns[column], self.hasher.hash_one((column, hashed)));
        let is_key = |id: u32| items.get(id as usize).is_some_and(&is_equal);
        let recent = &self.recent[(full_hash >> 32) as usize % RECENT];
        let guess = recent.load(Ordering::Relaxed);
        if is_key(guess) {
            return Ok(guess);
        }
        cancellation_point();
        let shard = &self.shards[(full_hash >> 48) as usize % SHARDS];
        let mut shard = shard.lock().unwrap_or_else(PoisonError::into_inner);
        let (hash, column) = (full_hash as u32, column as u32);
        let same = |slot: &Slot| slot.hash == hash && slot.column == column && is_key(slot.id);
        if let Some(slot) = shard.find(Slot::spread(hash), same) {
            recent.store(slot.id, Ordering::Relaxed);
            return Ok(slot.id);
        }
        let id = u32::try_from(items.push(make())).ok();
        let id = id.filter(|&id| id < u32::MAX).ok_or(Stop::Memory)?;
        let slot = Slot { hash, column, id };
        recent.store(id, Ordering::Relaxed);
        shard.insert_unique(Slot::spread(hash), slot, |slot| Slot::spread(slot.hash));
        Ok(id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn racing_threads_agree_on_dense_ids() {
        let interner = Interner::<u64>::new(2);
        let all = || (0..20_000).map(|n| interner.intern(n as usize % 2, &(n / 2)).unwrap());
        let [a, b, c] = std::thread::scope(|scope| {
            [(); 3].map(|()| scope.spawn(|| all().collect::<Vec<_>>())).map(|t| t.join().unwrap())
        });
        assert!(a == b && b == c);
        assert_eq!((interner.len(0), interner.len(1)), (10_000, 10_000));
        assert!(a.iter().enumerate().all(|(n, &id)| *interner.get(n % 2, id) == n as u64 / 2));
    }
}
