//! The levels of a diagram: which places each has, and the local states that they have been in.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

use crate::net::{Rows, Tokens};
use crate::structure::PlaceArcs;

/// The marked places of one level with their tokens, sorted by place.
pub(super) type LocalState = [(u32, Tokens)];

pub(super) fn tokens_in(state: &LocalState, place: u32) -> Tokens {
    state.binary_search_by_key(&place, |marked| marked.0).map_or(0, |at| state[at].1)
}

#[derive(Clone)]
pub(super) struct Level {
    /// Sorted.
    pub places: Vec<u32>,
    /// Numbered as they appear.
    states: Rows<(u32, Tokens)>,
    numbers: HashTable<u32>,
}

impl Level {
    pub fn state(&self, local: u32) -> &LocalState {
        self.states.row(local as usize)
    }

    pub fn state_count(&self) -> usize {
        self.numbers.len()
    }
}

#[derive(Clone)]
pub(super) struct Levels {
    pub all: Vec<Level>,
    /// The level of each place.
    pub level_of: Vec<u32>,
    hasher: DefaultHashBuilder,
    scratch: Vec<(u32, Tokens)>,
}

impl Levels {
    pub fn new(order: &[Vec<u32>]) -> Self {
        let mut level_of = vec![0; order.iter().map(Vec::len).sum()];
        let level = |(level, group): (u32, &Vec<u32>)| {
            let mut places = group.clone();
            places.sort_unstable();
            places.iter().for_each(|&place| level_of[place as usize] = level);
            Level { places, states: Rows::default(), numbers: HashTable::new() }
        };
        let all = (0..).zip(order).map(level).collect();
        Self { all, level_of, hasher: DefaultHashBuilder::default(), scratch: Vec::new() }
    }

    pub fn top(&self) -> usize {
        self.all.len() - 1
    }

    /// The local states of a marking, from level 0 up.
    pub fn locals(&mut self, marking: &[Tokens]) -> Vec<u32> {
        let levels = 0..self.all.len();
        let local = |level: usize| {
            let all = self.all[level].places.iter().map(|&p| (p, marking[p as usize]));
            self.scratch.clear();
            self.scratch.extend(all.filter(|marked| marked.1 > 0));
            self.number(level)
        };
        levels.map(local).collect()
    }

    pub fn marking(&self, locals: &[u32]) -> Vec<Tokens> {
        let mut marking = vec![0; self.level_of.len()];
        for (level, &local) in self.all.iter().zip(locals) {
            level.state(local).iter().for_each(|&(place, tokens)| marking[place as usize] = tokens);
        }
        marking
    }

    /// The local state after a transition with these arcs at this level, if they allow it.
    pub fn successor(&mut self, level: usize, local: u32, all: &[PlaceArcs]) -> Option<u32> {
        let state = self.all[level].state(local);
        if !all.iter().all(|arcs| arcs.allows(tokens_in(state, arcs.place))) {
            return None;
        }
        let is_untouched = |place| all.binary_search_by_key(&place, |arcs| arcs.place).is_err();
        let after = all.iter().map(|arcs| (arcs.place, arcs.after(tokens_in(state, arcs.place))));
        self.scratch.clear();
        self.scratch.extend(state.iter().filter(|marked| is_untouched(marked.0)));
        self.scratch.extend(after.filter(|marked| marked.1 > 0));
        self.scratch.sort_unstable();
        Some(self.number(level))
    }

    /// The number of the local state in `scratch`.
    fn number(&mut self, level: usize) -> u32 {
        let Level { states, numbers, .. } = &mut self.all[level];
        let hash = self.hasher.hash_one(&self.scratch[..]);
        if let Some(&known) = numbers.find(hash, |&n| states.row(n as usize) == self.scratch) {
            return known;
        }
        let number = numbers.len() as u32;
        states.push(self.scratch.iter().copied());
        numbers.insert_unique(hash, number, |&n| self.hasher.hash_one(states.row(n as usize)));
        number
    }
}
