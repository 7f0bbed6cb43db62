//! Finds units: sets of places that hold at most one token between them in any marking.
//!
//! A unit of n places packs into log n bits, and the control states of a process usually are one.
//! It is a place invariant with weights 0 and 1, grown here from a marked place by backtracking:
//! while some transition changes the set's tokens, add a place that makes up for that. The search
//! has a budget, since a unit that is missed costs only bits.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Incidence;
use super::state_machines::state_machines;
use crate::limits::{Limits, Stop};
use crate::net::{GroundNet, GroundPlace};

/// Steps of search for each entry of the incidence matrix, and for the whole net.
const STEPS_PER_CHANGE: usize = 200;
const MAX_STEPS: usize = 20_000_000;

/// How often the search for one unit may backtrack.
const MAX_RETREATS: usize = 64;

/// How many unbalanced transitions are compared to find the one that the fewest places can balance.
const LOOKAHEAD: usize = 16;

/// Places that hold at most one token between them.
pub(crate) struct Unit {
    pub places: Vec<u32>,
    /// Whether one of these is always marked. If so, the first is the one marked at the start.
    pub whole: bool,
}

/// Units that share no place and hold only places that are `wanted`. A place may be in none.
pub(crate) fn disjoint_units(
    net: &GroundNet,
    incidence: &Incidence,
    wanted: &[bool],
    limits: &Limits,
) -> Result<Vec<Unit>, Stop> {
    let mut search = UnitSearch::new(net, incidence, wanted);
    let is_seed = |&place: &u32| {
        net.places[place as usize].initial == 1
            && wanted[place as usize]
            && !incidence.is_reset(place)
    };
    let mut seeds: Vec<_> = (0..net.places.len() as u32).filter(is_seed).collect();
    // A busy place, such as a lock, tends to be in the largest units.
    seeds.sort_by_key(|&place| Reverse(incidence.of_place(place).len()));
    let mut units = Vec::new();
    for &seed in &seeds {
        limits.check_time()?;
        while let Some(unit) = search.grow(seed) {
            let gain = unit.iter().filter(|&&place| search.uncovered[place as usize]).count();
            unit.iter().for_each(|&place| search.uncovered[place as usize] = false);
            units.push(Unit { places: unit, whole: true });
            if gain < 2 {
                break;
            }
        }
    }
    for &seed in &seeds {
        limits.check_time()?;
        units.push(Unit { places: search.follow(seed), whole: false });
    }
    let others = state_machines(net, incidence, &mut search.uncovered, limits)?;
    units.extend(others.into_iter().map(|places| Unit { places, whole: false }));
    Ok(share_out(units, wanted.to_vec()))
}

/// Gives each free place to one unit, the units with the most free places first.
fn share_out(units: Vec<Unit>, mut free: Vec<bool>) -> Vec<Unit> {
    let mut queue: BinaryHeap<_> =
        units.iter().enumerate().map(|(at, u)| (u.places.len(), Reverse(at))).collect();
    let mut parts = Vec::new();
    while let Some((promised, Reverse(at))) = queue.pop() {
        let places: Vec<_> =
            units[at].places.iter().copied().filter(|&p| free[p as usize]).collect();
        if places.len() == promised && promised > 0 {
            places.iter().for_each(|&place| free[place as usize] = false);
            let whole = units[at].whole && places.len() == units[at].places.len();
            parts.push(Unit { places, whole });
        } else if !places.is_empty() {
            queue.push((places.len(), Reverse(at)));
        }
    }
    parts
}

/// A set of places that is being grown into a unit.
struct UnitSearch<'a> {
    incidence: &'a Incidence,
    /// For each place, whether it may join: it is empty at the start, never reset, and not in the set.
    eligible: Vec<bool>,
    /// For each place, whether it is wanted and in no unit yet.
    uncovered: Vec<bool>,
    /// What each transition adds to the set's tokens.
    balance: Vec<i128>,
    /// The transitions whose balance is not 0, and where each is in this list.
    unbalanced: Vec<u32>,
    position: Vec<u32>,
    /// What is left of the budget.
    steps: usize,
}

impl<'a> UnitSearch<'a> {
    fn new(net: &GroundNet, incidence: &'a Incidence, wanted: &[bool]) -> Self {
        let is_eligible =
            |(at, place): (u32, &GroundPlace)| place.initial == 0 && !incidence.is_reset(at);
        Self {
            incidence,
            eligible: (0..).zip(&net.places).map(is_eligible).collect(),
            uncovered: wanted.to_vec(),
            balance: vec![0; net.transition_count()],
            unbalanced: Vec::new(),
            position: vec![0; net.transition_count()],
            steps: (incidence.entries() * STEPS_PER_CHANGE).min(MAX_STEPS),
        }
    }

    /// A unit that starts with `seed`, preferring places that are in no unit yet.
    fn grow(&mut self, seed: u32) -> Option<Vec<u32>> {
        if self.steps == 0 {
            return None;
        }
        // Each place added, with the other candidates that are still to be tried in its stead.
        let mut path: Vec<(u32, Vec<u32>)> = Vec::new();
        let mut retreats = 0;
        self.count(seed, 1);
        while !self.unbalanced.is_empty() && self.steps > 0 && retreats < MAX_RETREATS {
            let mut candidates = self.balancing_places();
            retreats += usize::from(candidates.is_empty());
            while candidates.is_empty()
                && let Some((place, others)) = path.pop()
            {
                self.leave(place);
                candidates = others;
            }
            let Some(place) = candidates.pop() else { break };
            self.eligible[place as usize] = false;
            self.count(place, 1);
            path.push((place, candidates));
        }
        let added = path.iter().map(|&(place, _)| place);
        let unit =
            self.unbalanced.is_empty().then(|| [seed].into_iter().chain(added.clone()).collect());
        added.for_each(|place| self.leave(place));
        self.count(seed, -1);
        unit
    }

    /// A set that may lose the token of `seed` and never gains another, over uncovered places.
    /// Empty if `seed` can be marked again.
    fn follow(&mut self, seed: u32) -> Vec<u32> {
        let incidence = self.incidence;
        let mut set = Vec::new();
        let mut next = 0;
        if self.gains_nothing(seed) {
            self.count(seed, 1);
            set.push(seed);
        }
        while let Some(&member) = set.get(next) {
            next += 1;
            let consumers = incidence.of_place(member).iter().filter(|entry| entry.1 < 0);
            for &(place, _) in consumers.flat_map(|entry| incidence.of_transition(entry.0)) {
                if self.steps == 0 {
                    break;
                }
                self.steps -= 1;
                if self.eligible[place as usize]
                    && self.uncovered[place as usize]
                    && self.gains_nothing(place)
                {
                    self.uncovered[place as usize] = false;
                    self.count(place, 1);
                    set.push(place);
                }
            }
        }
        set.iter().for_each(|&place| self.count(place, -1));
        set
    }

    /// Whether no transition would add to the set's tokens, with this place in it.
    fn gains_nothing(&mut self, place: u32) -> bool {
        let changes = self.incidence.of_place(place);
        self.steps = self.steps.saturating_sub(changes.len());
        changes.iter().all(|&(t, change)| self.balance[t as usize] + i128::from(change) <= 0)
    }

    fn leave(&mut self, place: u32) {
        self.eligible[place as usize] = true;
        self.count(place, -1);
    }

    /// Adds a place's changes to the balances if `sign` is 1, and takes them away if it is -1.
    fn count(&mut self, place: u32, sign: i128) {
        let changes = self.incidence.of_place(place);
        self.steps = self.steps.saturating_sub(changes.len());
        for &(transition, change) in changes {
            let balance = &mut self.balance[transition as usize];
            if *balance == 0 {
                self.position[transition as usize] = self.unbalanced.len() as u32;
                self.unbalanced.push(transition);
            }
            *balance += sign * i128::from(change);
            if *balance == 0 {
                let at = self.position[transition as usize];
                self.unbalanced.swap_remove(at as usize);
                if let Some(&moved) = self.unbalanced.get(at as usize) {
                    self.position[moved as usize] = at;
                }
            }
        }
    }

    /// Picks the unbalanced transition that the fewest places can bring nearer to balance, and
    /// returns those places, the most promising last.
    fn balancing_places(&mut self) -> Vec<u32> {
        let candidates = |transition: u32| {
            let wanted = -self.balance[transition as usize].signum() as i64;
            let changes = self.incidence.of_transition(transition).iter();
            let eligible = &self.eligible;
            changes
                .filter(move |&&(p, change)| change.signum() == wanted && eligible[p as usize])
                .map(|c| c.0)
        };
        let mut fewest = usize::MAX;
        let mut chosen = 0;
        let mut work = 0;
        for &transition in self.unbalanced.iter().rev().take(LOOKAHEAD) {
            work += self.incidence.of_transition(transition).len();
            let count = candidates(transition).count();
            if count < fewest {
                (fewest, chosen) = (count, transition);
            }
            if fewest <= 1 {
                break;
            }
        }
        let mut places: Vec<_> = candidates(chosen).collect();
        places.sort_by_cached_key(|&place| {
            let changes = self.incidence.of_place(place);
            work += changes.len();
            // Two places that a transition both empties cannot share one token.
            let clashes = changes
                .iter()
                .any(|&(t, change)| self.balance[t as usize].signum() == change.signum().into());
            (!clashes, self.uncovered[place as usize], Reverse(changes.len()), Reverse(place))
        });
        self.steps = self.steps.saturating_sub(work);
        places
    }
}
