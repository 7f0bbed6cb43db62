//! Transitions that never occur, because the tokens that they need are never there together.
//!
//! The concurrency relation of Kovalyov (1992) holds every pair of tokens that can coexist, and
//! perhaps more. It grows from the initial marking: what coexists with all the inputs of a transition
//! coexists with its outputs. Inhibitors, resets and priorities only forbid, so they are ignored.

use crate::net::{GroundNet, Weighted};

/// The words of bit sets that may be read. More would cost more than the dead transitions do.
const BUDGET: usize = 50_000_000;

/// A row of bits for each place. A place is concurrent with itself if it can hold two tokens.
struct Relation {
    words: usize,
    rows: Vec<u64>,
    marked: Vec<u64>,
    has_grown: bool,
}

fn has(set: &[u64], place: u32) -> bool {
    set[place as usize / 64] >> (place % 64) & 1 == 1
}

impl Relation {
    fn row(&self, place: u32) -> &[u64] {
        &self.rows[place as usize * self.words..][..self.words]
    }

    fn allows(&self, tokens: &[Weighted]) -> bool {
        tokens.iter().all(|one| {
            let coexists = |other: &Weighted| {
                (other.place == one.place && one.weight == 1)
                    || has(self.row(one.place), other.place)
            };
            has(&self.marked, one.place) && tokens.iter().all(coexists)
        })
    }

    /// Notes that these tokens coexist with each other, and with those of the `others`.
    fn add(&mut self, tokens: &[Weighted], others: &[u64]) {
        let mut all = others.to_vec();
        tokens.iter().for_each(|it| all[it.place as usize / 64] |= 1 << (it.place % 64));
        for &Weighted { place, weight } in tokens {
            let (word, bit) = (place as usize / 64, 1 << (place % 64));
            let alone = if weight == 1 && !has(others, place) { bit } else { 0 };
            self.has_grown |= self.marked[word] & bit == 0;
            self.marked[word] |= bit;
            for (at, &wanted) in all.iter().enumerate() {
                let own = &mut self.rows[place as usize * self.words + at];
                let mut new = wanted & !*own & !(if at == word { alone } else { 0 });
                *own |= new;
                self.has_grown |= new != 0;
                while new != 0 {
                    self.rows[(64 * at + new.trailing_zeros() as usize) * self.words + word] |= bit;
                    new &= new - 1;
                }
            }
        }
    }
}

/// For each transition, whether it is sure never to occur. None is said to be, in a net that
/// is too large for the budget: one of some 7,000 places.
pub(crate) fn surely_dead(net: &GroundNet) -> Vec<bool> {
    let (places, transitions) = (net.places.len(), net.transition_count());
    let words = places.div_ceil(64);
    let work = |transition: usize| {
        let arcs = net.arcs(transition);
        arcs.inputs.len().pow(2) + (2 + arcs.inputs.len() + arcs.outputs.len()) * words
    };
    let round: usize = (0..transitions).map(work).sum();
    let Some(budget) = BUDGET.checked_sub(places * places).filter(|&budget| budget > round) else {
        return vec![false; transitions];
    };
    let (rows, marked) = (vec![0; places * words], vec![0; words]);
    let mut relation = Relation { words, rows, marked, has_grown: false };
    let initial = (0..).zip(&net.places).map(|(place, it)| Weighted { place, weight: it.initial });
    relation.add(&Vec::from_iter(initial.filter(|it| it.weight > 0)), &vec![0; words]);
    let (mut is_dead, mut others) = (vec![true; transitions], Vec::new());
    for _ in 0..budget / round.max(1) {
        relation.has_grown = false;
        for (transition, is_dead) in is_dead.iter_mut().enumerate() {
            let arcs = net.arcs(transition);
            *is_dead = *is_dead && !relation.allows(arcs.inputs);
            if !*is_dead {
                others.clone_from(&relation.marked);
                for input in arcs.inputs {
                    others.iter_mut().zip(relation.row(input.place)).for_each(|(a, b)| *a &= b);
                }
                relation.add(arcs.outputs, &others);
            }
        }
        if !relation.has_grown {
            return is_dead;
        }
    }
    vec![false; transitions]
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::engine::ground_engine;
    use crate::explore::{Record, explore_within};
    use crate::formats::net_from;
    use crate::limits::Limits;
    use crate::net::expand;
    use crate::testing::{RandomNets, check_nets};

    #[test]
    fn no_transition_that_occurs_is_called_dead() {
        check_nets(RandomNets::ALL_FEATURES.take(300), 10, |text| {
            let limits = Limits { max_markings: Some(500), ..Limits::default() };
            let net = Arc::new(expand(&net_from(text), &limits).unwrap());
            let (is_dead, engine) = (surely_dead(&net), ground_engine(net, &limits).unwrap());
            let space = explore_within(engine, Record::Size, Some(u64::MAX), &limits).unwrap();
            assert!(space.tally.occurred.iter().all(|id| !is_dead[id.index()]));
            is_dead.contains(&true)
        });
    }

    #[test]
    fn tokens_that_exclude_each_other_enable_nothing() {
        let text = "place a = 1; place b, c; transition go { in a; out b; }
            transition both { in a; in b; out c; } transition twice { in b: 2; } transition after { in c; }";
        let net = expand(&net_from(text), &Limits::default()).unwrap();
        assert_eq!(surely_dead(&net), [false, true, true, true]);
    }
}
