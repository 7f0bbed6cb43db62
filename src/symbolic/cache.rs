//! The results of operations on diagrams, by their two operands.
//!
//! Nothing is overwritten: an operation that had to be done again would ask for its own operands'
//! results again, and so on down, which can take exponential time.

use hashbrown::HashTable;

use super::forest::NodeId;
use crate::budget::{Budget, Halt};
use crate::limits::Stop;

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub node: NodeId,
    /// Another node, or a relation.
    pub operand: u32,
    pub result: NodeId,
}

impl Entry {
    fn hash(&self) -> u64 {
        mix(self.node.0, self.operand)
    }
}

#[derive(Default)]
pub(super) struct Cache(HashTable<Entry>);

impl Cache {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn get(&self, node: NodeId, operand: u32) -> Option<NodeId> {
        let found = self.0.find(mix(node.0, operand), |e| e.node == node && e.operand == operand);
        found.map(|entry| entry.result)
    }

    /// Adds a result that is not there yet.
    #[inline]
    pub fn insert(&mut self, entry: Entry, budget: &Budget<'_>) -> Result<(), Halt> {
        make_room(&mut self.0, Entry::hash, budget)?;
        self.0.insert_unique(entry.hash(), entry, Entry::hash);
        Ok(())
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        self.0.iter().copied()
    }

    pub fn of(entries: Vec<Entry>) -> Self {
        let mut table = HashTable::with_capacity(entries.len());
        for entry in entries {
            table.insert_unique(entry.hash(), entry, Entry::hash);
        }
        Self(table)
    }
}

/// Doubles a table that is full, if the memory limit allows.
#[inline]
pub(super) fn make_room<T>(
    table: &mut HashTable<T>,
    hash: impl Fn(&T) -> u64,
    budget: &Budget<'_>,
) -> Result<(), Halt> {
    if table.len() == table.capacity() {
        if table.len() > 1 << 14 {
            budget.limits.reserve(2 * table.allocation_size() as u64)?;
        }
        table.try_reserve(1, hash).map_err(|_| Stop::Memory)?;
    }
    Ok(())
}

/// Hashes two numbers by one multiplication, whose halves are folded together.
#[inline]
pub(super) fn mix(first: u32, second: u32) -> u64 {
    let both = (u64::from(first) << 32 | u64::from(second)) ^ 0x243f_6a88_85a3_08d3;
    let product = u128::from(both) * 0x9e37_79b9_7f4a_7c15;
    (product >> 64) as u64 ^ product as u64
}
