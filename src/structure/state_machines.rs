//! Finds the units that [`units`](super::units) misses in nets of communicating processes, where
//! tokens are forked, joined and lost.
//!
//! A transition that only moves one token keeps it within a process, so such moves glue places into
//! pieces. A piece is then grown backwards: while some transition adds to the set's tokens, a piece
//! from which it takes a token joins. If that ends with at most one token at the start, it is a unit.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::Incidence;
use crate::limits::{Limits, Stop};
use crate::net::{GroundNet, Rows};

/// Steps of search for each entry of the incidence matrix, and for the whole net.
const STEPS_PER_CHANGE: usize = 100;
const MAX_STEPS: usize = 4_000_000;

/// How often the search for one unit may backtrack.
const MAX_RETREATS: usize = 32;

/// Smaller pieces would save too few bits.
const LEAST_PIECE: usize = 4;

struct PieceSearch<'a> {
    net: &'a GroundNet,
    incidence: &'a Incidence,
    /// A piece is named by its least place.
    piece_of: Vec<u32>,
    members: Rows<u32>,
    is_in_set: Vec<bool>,
    /// The set's tokens at the start. A place that is reset counts as too many.
    tokens: i128,
    /// What each transition adds to the set's tokens, and those for which that is positive.
    balance: Vec<i128>,
    gaining: BTreeSet<u32>,
    steps: usize,
}

/// Sets of places with at most one token between them, each around a piece of `uncovered` places.
pub(super) fn state_machines(
    net: &GroundNet,
    incidence: &Incidence,
    uncovered: &mut [bool],
    limits: &Limits,
) -> Result<Vec<Vec<u32>>, Stop> {
    let piece_of = pieces(net, incidence);
    let places = piece_of.len();
    let mut search = PieceSearch {
        net,
        incidence,
        members: Rows::grouped(places, || piece_of.iter().map(|&it| it as usize).zip(0..)),
        piece_of,
        is_in_set: vec![false; places],
        tokens: 0,
        balance: vec![0; net.transition_count()],
        gaining: BTreeSet::new(),
        steps: (incidence.entries() * STEPS_PER_CHANGE).min(MAX_STEPS),
    };
    let mut seeds: Vec<_> = (0..places).collect();
    seeds.sort_by_key(|&piece| Reverse(search.members.row(piece).len()));
    let mut units = Vec::new();
    for seed in seeds {
        let gain = search.members.row(seed).iter().filter(|&&it| uncovered[it as usize]).count();
        if gain >= LEAST_PIECE && search.steps > 0 {
            limits.check_time()?;
            let unit = search.grow(seed as u32);
            unit.iter().flatten().for_each(|&place| uncovered[place as usize] = false);
            units.extend(unit);
        }
    }
    Ok(units)
}

fn pieces(net: &GroundNet, incidence: &Incidence) -> Vec<u32> {
    let mut parents: Vec<_> = (0..net.places.len() as u32).collect();
    let least = |parents: &mut [u32], mut place: u32| {
        while parents[place as usize] != place {
            parents[place as usize] = parents[parents[place as usize] as usize];
            place = parents[place as usize];
        }
        place
    };
    for transition in 0..net.transition_count() as u32 {
        if let &[(a, 1), (b, -1)] | &[(a, -1), (b, 1)] = incidence.of_transition(transition) {
            let (a, b) = (least(&mut parents, a), least(&mut parents, b));
            parents[a.max(b) as usize] = a.min(b);
        }
    }
    (0..parents.len() as u32).map(|place| least(&mut parents, place)).collect()
}

impl PieceSearch<'_> {
    fn grow(&mut self, seed: u32) -> Option<Vec<u32>> {
        // Each piece added, with the other candidates that are still to be tried in its stead.
        let (mut path, mut retreats) = (vec![(seed, Vec::new())], 0);
        self.count(seed, 1);
        let is_unit = |search: &Self| search.tokens <= 1 && search.gaining.is_empty();
        while !is_unit(self) && self.steps > 0 && retreats < MAX_RETREATS {
            let mut candidates = if self.tokens > 1 { Vec::new() } else { self.candidates() };
            retreats += usize::from(candidates.is_empty());
            while candidates.is_empty()
                && let Some((piece, others)) = path.pop()
            {
                self.count(piece, -1);
                candidates = others;
            }
            let piece = candidates.pop()?;
            self.count(piece, 1);
            path.push((piece, candidates));
        }
        let places = path.iter().flat_map(|(piece, _)| self.members.row(*piece as usize));
        let unit = is_unit(self).then(|| places.copied().collect());
        path.iter().for_each(|&(piece, _)| self.count(piece, -1));
        unit
    }

    /// The pieces that can make up for the gaining transition that has the fewest, the best last.
    fn candidates(&mut self) -> Vec<u32> {
        let changes = |transition: u32| self.incidence.of_transition(transition).iter();
        let is_in_set = |place: u32| self.is_in_set[self.piece_of[place as usize] as usize];
        let inputs = |transition| changes(transition).filter(|it| it.1 < 0 && !is_in_set(it.0));
        let gaining = self.gaining.iter().copied().take(MAX_RETREATS);
        let Some(chosen) = gaining.clone().min_by_key(|&it| inputs(it).count()) else {
            return Vec::new();
        };
        let work: usize = gaining.map(|it| changes(it).len()).sum();
        let fed = changes(chosen).find(|it| it.1 > 0 && is_in_set(it.0)).map_or(0, |it| it.0);
        let mut places: Vec<_> = inputs(chosen).map(|it| it.0).collect();
        // The places of one process tend to be written together.
        places.sort_by_key(|place| Reverse(place.abs_diff(fed)));
        self.steps = self.steps.saturating_sub(work);
        places.into_iter().map(|place| self.piece_of[place as usize]).collect()
    }

    /// Adds a piece to the set if `sign` is 1, and takes it out if it is -1.
    fn count(&mut self, piece: u32, sign: i128) {
        self.is_in_set[piece as usize] = sign > 0;
        for &place in self.members.row(piece as usize) {
            let initial = self.net.places[place as usize].initial;
            self.tokens +=
                sign * i128::from(if self.incidence.is_reset(place) { 2 } else { initial });
            self.steps = self.steps.saturating_sub(1 + self.incidence.of_place(place).len());
            for &(transition, change) in self.incidence.of_place(place) {
                let balance = &mut self.balance[transition as usize];
                *balance += sign * i128::from(change);
                match *balance > 0 {
                    true => self.gaining.insert(transition),
                    false => self.gaining.remove(&transition),
                };
            }
        }
    }
}
