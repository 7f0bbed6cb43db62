//! How many tokens the places hold, over a set of markings.

use hashbrown::HashMap;
use rayon::prelude::*;

use super::{Cell, Engine, Word};
use crate::limits::{Limits, Stop};
use crate::net::Tokens;

/// The fewest and the most of something. The default has seen nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
        (self.least, self.most) = (self.least.min(other.least), self.most.max(other.most));
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Bounds {
    /// Each place's tokens, of all colours together.
    pub places: Vec<Extremes>,
    /// The most tokens of one colour in one place.
    pub max_tokens_in_place: Tokens,
    pub max_tokens_per_marking: u128,
}

impl Bounds {
    pub fn new(places: usize) -> Self {
        Self { places: vec![Extremes::default(); places], ..Self::default() }
    }

    pub fn merged(mut self, other: Self) -> Self {
        self.places.iter_mut().zip(other.places).for_each(|(mine, theirs)| mine.merge(theirs));
        self.max_tokens_in_place = self.max_tokens_in_place.max(other.max_tokens_in_place);
        self.max_tokens_per_marking = self.max_tokens_per_marking.max(other.max_tokens_per_marking);
        self
    }

    /// The bounds on any engine, by unpacking each marking.
    pub fn by_cells<E: Engine + ?Sized>(
        engine: &E,
        runs: &[&[Word]],
        limits: &Limits,
    ) -> Result<Self, Stop> {
        let places = engine.net().places.len();
        let start =
            || Census { bounds: Self::new(places), totals: vec![0; places], sizes: HashMap::new() };
        let censuses = runs.par_iter().try_fold(start, |mut census, run| {
            let (mut cells, mut pacer) = (Vec::new(), limits.pacer());
            for packed in run.chunks_exact(engine.width()) {
                engine.unpack(packed, &mut cells);
                census.add(engine, &cells);
                pacer.spend(cells.len() as u64 / 8 + 1)?;
            }
            Ok(census)
        });
        let bounds = censuses.map(|census| census.map(|census| census.bounds));
        bounds.try_reduce(|| Self::new(places), |a, b| Ok(a.merged(b)))
    }
}

struct Census {
    bounds: Bounds,
    totals: Vec<u128>,
    /// The size of each multiset met so far, by place and cell.
    sizes: HashMap<(usize, Cell), u128>,
}

impl Census {
    fn add<E: Engine + ?Sized>(&mut self, engine: &E, cells: &[Cell]) {
        let Self { bounds, totals, sizes } = self;
        let in_place = &mut bounds.max_tokens_in_place;
        if let Some(ground) = engine.ground() {
            totals.fill(0);
            for (place, &tokens) in ground.places.iter().zip(cells) {
                totals[place.place.index()] += u128::from(tokens);
                *in_place = tokens.max(*in_place);
            }
        } else {
            let mut marking = None;
            for (place, total) in totals.iter_mut().enumerate() {
                *total = *sizes.entry((place, cells[place])).or_insert_with(|| {
                    let bag = &marking.get_or_insert_with(|| engine.marking(cells)).bags[place];
                    *in_place = bag.iter().map(|(_, tokens)| tokens).fold(*in_place, Tokens::max);
                    bag.size()
                });
            }
        }
        bounds.places.iter_mut().zip(&*totals).for_each(|(place, &total)| place.note(total));
        bounds.max_tokens_per_marking = bounds.max_tokens_per_marking.max(totals.iter().sum());
    }
}
