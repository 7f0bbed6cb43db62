//! Tells whether a bounded net can run in a cycle, where that needs no set of markings.

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::{PtNet, TokenGame};
use crate::budget::{Budget, Halt};
use crate::net::Tokens;

/// The transitions that may lie on a cycle, and how often the others can occur.
pub(crate) struct Repetitive {
    pub transitions: Vec<u32>,
    /// A bound on the steps of any run, if there are no such transitions.
    pub longest_run: Option<f64>,
}

impl PtNet {
    /// A cycle leaves each place as it was. So if the transitions that may lie on one only add to
    /// some place, or only take from it, those that do so lie on none. This is repeated.
    ///
    /// `occurs` tells the transitions that can occur, and no place ever holds more than `bound`.
    pub fn repetitive(&self, occurs: &[bool], bound: f64) -> Repetitive {
        let columns = self.columns();
        let mut is_left = occurs.to_vec();
        // How many of the transitions that are left lower each place, and how many raise it.
        let mut movers = vec![[0_u32; 2]; self.places()];
        let sides = |transition: usize| {
            self.transitions[transition].iter().flat_map(|arcs| {
                let moves = [arcs.resets || arcs.change() < 0, arcs.resets || arcs.change() > 0];
                (0..2).filter(move |&side| moves[side]).map(|side| (arcs.place as usize, side))
            })
        };
        for transition in (0..is_left.len()).filter(|&transition| is_left[transition]) {
            sides(transition).for_each(|(place, side)| movers[place][side] += 1);
        }
        let mut due: Vec<_> = (0..self.places()).rev().collect();
        let mut firings = vec![0.0; is_left.len()];
        let mut longest_run = 0.0;
        while let Some(place) = due.pop() {
            let [lowering, raising] = movers[place];
            if (lowering == 0) == (raising == 0) {
                continue;
            }
            // The place has room for so many of their firings, and for more after each firing of a
            // transition that moves it the other way. Those have all been bounded before.
            let mut room = if raising == 0 { self.initial[place] as f64 } else { bound };
            for &entry in columns.row(place) {
                let arcs = self.arcs_at(entry);
                let against = if raising == 0 { arcs.change() } else { -arcs.change() };
                let amount = if arcs.resets { bound } else { against.max(0) as f64 };
                room += if amount > 0.0 { amount * firings[entry.0 as usize] } else { 0.0 };
            }
            longest_run += room;
            for &entry in columns.row(place) {
                let transition = entry.0 as usize;
                if is_left[transition] && self.arcs_at(entry).has_effect() {
                    is_left[transition] = false;
                    firings[transition] = room;
                    for (place, side) in sides(transition) {
                        movers[place][side] -= 1;
                        due.extend((movers[place][side] == 0).then_some(place));
                    }
                }
            }
        }
        let transitions: Vec<_> =
            (0..is_left.len() as u32).filter(|&t| is_left[t as usize]).collect();
        Repetitive { longest_run: transitions.is_empty().then_some(longest_run), transitions }
    }

    /// Looks for a cycle by runs that always fire the first enabled transition of some fixed order.
    /// Those keep to few processes, and so come round soon. It tries for one that avoids the initial
    /// marking, and returns `None` if it finds no cycle at all.
    pub fn find_cycle(&self, budget: &mut Budget<'_>) -> Result<Option<Cycle>, Halt> {
        const RUNS: u64 = 16;
        let (mut game, mut random) = (TokenGame::new(self), Pcg64Mcg::seed_from_u64(0));
        let mut rank: Vec<_> = (0..self.transitions.len() as u32).collect();
        let (work, mut found) = (budget.left() / RUNS / 4, None);
        for _ in 0..RUNS {
            rank.shuffle(&mut random);
            game.go_to(&self.initial);
            let (mut start, mut saved) = (Distance::to(&self.initial), Distance::to(&self.initial));
            let (until, mut steps) = (game.work + work, 0_u64);
            let (wander, mut has_met_start) = (random.random_range(0..64), false);
            while game.work < until {
                game.work += game.enabled().len() as u64;
                let next = if steps < wander {
                    game.enabled().choose(&mut random)
                } else {
                    game.enabled().iter().min_by_key(|&&transition| rank[transition as usize])
                };
                let Some(&transition) = next else { break };
                start.note(self, transition, game.marking());
                saved.note(self, transition, game.marking());
                game.fire(transition);
                steps += 1;
                has_met_start |= start.places == 0;
                if saved.places == 0 && !has_met_start {
                    return Ok(Some(Cycle::AwayFromStart));
                } else if saved.places == 0 {
                    found = Some(Cycle::ThroughStart);
                    break;
                }
                // Brent's method: the marking to come back to is moved on at each power of two.
                if steps.is_power_of_two() {
                    saved = Distance::to(game.marking());
                    has_met_start = false;
                }
            }
            budget.charge(4 * (game.work + work - until))?;
        }
        Ok(found)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cycle {
    ThroughStart,
    AwayFromStart,
}

/// The number of places in which a run's marking differs from a fixed one.
struct Distance {
    marking: Vec<Tokens>,
    places: usize,
}

impl Distance {
    /// For a run that is in this marking now.
    fn to(marking: &[Tokens]) -> Self {
        Self { marking: marking.to_vec(), places: 0 }
    }

    /// Takes in that a transition is about to fire.
    fn note(&mut self, net: &PtNet, transition: u32, before: &[Tokens]) {
        for arcs in &net.transitions[transition as usize] {
            let (fixed, tokens) = (self.marking[arcs.place as usize], before[arcs.place as usize]);
            self.places += usize::from(arcs.after(tokens) != fixed);
            self.places -= usize::from(tokens != fixed);
        }
    }
}
