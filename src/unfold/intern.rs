//! Numbers the states that the tokens of a system stand for.

use std::hash::Hash;
use std::rc::Rc;

use hashbrown::HashMap;

/// Numbers count up from 0 in the order of first sight.
pub(super) struct Interner<T> {
    items: Vec<Rc<T>>,
    ids: HashMap<Rc<T>, u64>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { items: Vec::new(), ids: HashMap::new() }
    }
}

impl<T: Hash + Eq> Interner<T> {
    pub fn id(&mut self, item: T) -> u64 {
        *self.ids.entry(Rc::new(item)).or_insert_with_key(|item| {
            self.items.push(Rc::clone(item));
            self.items.len() as u64 - 1
        })
    }

    pub fn get(&self, id: u64) -> &T {
        &self.items[id as usize]
    }

    pub fn count(&self) -> u64 {
        self.items.len() as u64
    }
}
