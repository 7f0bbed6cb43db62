//! Token bounds over packed markings, for an engine that has no faster way.

use hashbrown::HashMap;
use rayon::prelude::*;

use super::{Cell, Engine};
use crate::limits::{Limits, Stop};
use crate::net::{PlaceId, TokenBounds};
use crate::store::Runs;

/// The bounds on any engine, by unpacking each marking.
pub(crate) fn bounds_by_cells(
    engine: &dyn Engine,
    runs: &Runs<'_>,
    limits: &Limits,
) -> Result<TokenBounds, Stop> {
    let places = engine.net().places.len();
    let start = || TokenCounter {
        bounds: TokenBounds::new(places),
        totals: vec![0; places],
        sizes: HashMap::new(),
    };
    let counters = runs.par_iter().try_fold(start, |mut counter, run| {
        let (mut cells, mut pacer) = (Vec::new(), limits.pacer());
        for packed in run.chunks_exact(engine.width()) {
            engine.unpack(packed, &mut cells);
            counter.add(engine, &cells);
            pacer.spend(cells.len() as u64 / 8 + 1)?;
        }
        Ok(counter)
    });
    let bounds = counters.map(|counter| counter.map(|counter| counter.bounds));
    bounds.try_reduce(|| TokenBounds::new(places), |a, b| Ok(a.merged(b)))
}

struct TokenCounter {
    bounds: TokenBounds,
    totals: Vec<u128>,
    /// The size of each multiset met so far, by place and cell.
    sizes: HashMap<(usize, Cell), u128>,
}

impl TokenCounter {
    fn add(&mut self, engine: &dyn Engine, cells: &[Cell]) {
        let Self { bounds, totals, sizes } = self;
        let in_place = &mut bounds.max_tokens_in_place;
        if let Some(ground) = engine.ground() {
            totals.fill(0);
            for (place, &tokens) in ground.places.iter().zip(cells) {
                totals[place.place.index()] += u128::from(tokens);
                *in_place = tokens.max(*in_place);
            }
        } else {
            for (place, total) in totals.iter_mut().enumerate() {
                *total = *sizes.entry((place, cells[place])).or_insert_with(|| {
                    let sizes = engine.semantics().sizes(PlaceId(place as u32), cells[place]);
                    let (tokens, most) = sizes.expect("a cell of the lazy engine names a multiset");
                    *in_place = most.max(*in_place);
                    tokens
                });
            }
        }
        bounds.places.iter_mut().zip(&*totals).for_each(|(place, &total)| place.note(total));
        bounds.max_tokens_per_marking = bounds.max_tokens_per_marking.max(totals.iter().sum());
    }
}
