//! Token bounds from the fields that are not 0, for nets too large for
//! [tables](super::table_bounds). Each marking is taken as a change to the one whose fields are all 0.

use rayon::prelude::*;

use super::encoding::{Encoding, View};
use super::layout::Layout;
use crate::engine::Word;
use crate::limits::{Limits, Stop};
use crate::net::{GroundNet, TokenBounds};
use crate::store::Runs;

struct Scanner<'a> {
    layout: &'a Layout,
    /// For each field, the places with a colour that it tells: by code, or a counter's under `None`.
    places: Vec<Vec<(Option<u64>, usize)>>,
    /// Each place's tokens when every field is 0.
    base: Vec<i128>,
}

pub(super) fn bounds(
    net: &GroundNet,
    encoding: &Encoding,
    layout: &Layout,
    runs: &Runs<'_>,
    limits: &Limits,
) -> Result<TokenBounds, Stop> {
    let count = net.net.places.len();
    let mut scanner =
        Scanner { layout, places: vec![Vec::new(); encoding.fields.len()], base: vec![0; count] };
    let mut most = 0;
    for (at, (ground, view)) in net.places.iter().zip(&encoding.views).enumerate() {
        let (place, tokens) = (ground.place.index(), layout.tokens_in(0, at));
        // A place that is marked under code 0 is marked at the start, so its token is no guess.
        most = most.max(tokens);
        scanner.base[place] += i128::from(tokens);
        match *view {
            View::Constant(_) => {}
            View::Counter { field } => scanner.places[field as usize].push((None, place)),
            View::Member { field, code } => {
                scanner.places[field as usize].push((Some(code.into()), place))
            }
        }
    }
    scanner.places.iter_mut().for_each(|places| places.sort_unstable());
    let start = || TokenBounds { max_tokens_in_place: most, ..TokenBounds::new(count) };
    let each = runs.par_iter().map(|run| limits.check_time().map(|()| scanner.scan(&run)));
    each.try_reduce(start, |a, b| Ok(a.merged(b)))
}

impl Scanner<'_> {
    fn places(&self, field: usize, code: Option<u64>) -> impl Iterator<Item = usize> {
        let places = &self.places[field];
        let from = places.partition_point(|entry| entry.0 < code);
        places[from..].iter().take_while(move |entry| entry.0 == code).map(|entry| entry.1)
    }

    fn scan(&self, run: &[Word]) -> TokenBounds {
        let mut bounds = TokenBounds::new(self.base.len());
        let width = self.layout.width();
        let (mut changes, mut times_changed) =
            (vec![0_i128; self.base.len()], vec![0; self.base.len()]);
        let (base_total, mut touched) = (self.base.iter().sum::<i128>(), Vec::new());
        for packed in run.chunks_exact(width) {
            self.layout.scan(packed, |field, value| {
                let counted = self.places(field, None).map(|place| (place, i128::from(value)));
                let entered = self.places(field, Some(value)).map(|place| (place, 1));
                let left = self.places(field, Some(0)).map(|place| (place, -1));
                for (place, tokens) in counted.chain(entered).chain(left) {
                    bounds.max_tokens_in_place =
                        bounds.max_tokens_in_place.max(tokens.max(0) as u64);
                    changes[place] += tokens;
                    touched.push(place);
                }
            });
            let mut total = base_total;
            for place in touched.drain(..) {
                let change = std::mem::take(&mut changes[place]);
                if change != 0 {
                    bounds.places[place].note((self.base[place] + change) as u128);
                    times_changed[place] += 1;
                    total += change;
                }
            }
            bounds.max_tokens_per_marking = bounds.max_tokens_per_marking.max(total as u128);
        }
        for ((extremes, &base), times) in
            bounds.places.iter_mut().zip(&self.base).zip(times_changed)
        {
            if times < run.len() / width {
                extremes.note(base as u128);
            }
        }
        bounds
    }
}
