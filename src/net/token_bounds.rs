//! How many tokens the places hold, over a set of markings.

use serde::{Deserialize, Serialize};

use super::Tokens;

/// The smallest and the largest of the numbers noted. The default has noted none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Extremes {
    pub least: u128,
    pub most: u128,
}

impl Default for Extremes {
    fn default() -> Self {
        Self { least: u128::MAX, most: 0 }
    }
}

impl Extremes {
    pub fn note(&mut self, value: u128) {
        self.merge(Self { least: value, most: value });
    }

    pub fn merge(&mut self, other: Self) {
        self.least = self.least.min(other.least);
        self.most = self.most.max(other.most);
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TokenBounds {
    /// Each place's tokens, of all colours together.
    pub places: Vec<Extremes>,
    /// The most tokens of one colour in one place.
    pub max_tokens_in_place: Tokens,
    pub max_tokens_per_marking: u128,
}

impl TokenBounds {
    /// The bounds over no marking, for a net with this many places.
    pub fn new(places: usize) -> Self {
        Self { places: vec![Extremes::default(); places], ..Self::default() }
    }

    /// The bounds over the markings of both.
    pub fn merged(mut self, other: Self) -> Self {
        self.places.iter_mut().zip(other.places).for_each(|(mine, theirs)| mine.merge(theirs));
        self.max_tokens_in_place = self.max_tokens_in_place.max(other.max_tokens_in_place);
        self.max_tokens_per_marking = self.max_tokens_per_marking.max(other.max_tokens_per_marking);
        self
    }
}
