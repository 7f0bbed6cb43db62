//! Finds an order for a small net with many tokens, by trying orders on it with few tokens.
//!
//! The work of saturation grows as a power of the tokens, and the order decides which power. An
//! order that is quick with a few tokens is therefore likely to be quick with many, and a trial takes
//! a millisecond where the real net takes minutes.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::Order;
use crate::budget::{Budget, Halt, affordable};
use crate::limits::{Limits, Stop};
use crate::net::Tokens;
use crate::structure::PtNet;
use crate::symbolic::saturation::Saturation;
use crate::symbolic::space::Space;

/// With more levels, single moves find too little.
const MAX_LEVELS: usize = 64;

/// The tokens are raised while the work allowed pays for this many trials for each level.
const TRIALS_PER_LEVEL: u64 = 10;

/// The work of setting up a trial, for each place, transition and arc.
const SET_UP: u64 = 150;

pub(in crate::symbolic) struct ScaledSearch {
    /// The real initial marking.
    real: Vec<Tokens>,
    /// The net with its fullest place scaled down to `tokens`, and the others in proportion.
    scaled: PtNet,
    tokens: Tokens,
    pub best: Order,
    /// The work that `best` takes on the scaled net.
    least: u64,
    random: Pcg64Mcg,
}

impl ScaledSearch {
    /// `None` if the net has too few tokens or too many levels.
    pub fn new(net: &PtNet, start: Order, seed: u64) -> Option<Self> {
        let random = Pcg64Mcg::seed_from_u64(seed);
        let mut search = Self {
            real: net.initial.clone(),
            scaled: net.clone(),
            tokens: 0,
            best: start,
            least: u64::MAX,
            random,
        };
        let is_apt = search.most() >= 4 && (3..=MAX_LEVELS).contains(&search.best.groups.len());
        search.scale(1);
        is_apt.then_some(search)
    }

    /// The most tokens on a place that has arcs.
    fn most(&self) -> Tokens {
        let arcs = self.scaled.transitions.iter().flatten();
        arcs.map(|arcs| self.real[arcs.place as usize]).max().unwrap_or(0)
    }

    fn scale(&mut self, tokens: Tokens) {
        let most = self.most().max(1);
        self.tokens = tokens;
        for (scaled, &real) in self.scaled.initial.iter_mut().zip(&self.real) {
            *scaled = (u128::from(real) * u128::from(tokens)).div_ceil(most.into()) as Tokens;
        }
    }

    /// The better search has the lesser merit: it has come to more tokens, or takes less work.
    pub fn merit(&self) -> (std::cmp::Reverse<Tokens>, u64) {
        (std::cmp::Reverse(self.tokens), self.least)
    }

    /// Climbs from the best order so far, for about `work`.
    pub fn improve(&mut self, work: u64, limits: &Limits) -> Result<(), Stop> {
        affordable(self.climb(work, &mut Budget::new(work, limits))).map(drop)
    }

    fn climb(&mut self, work: u64, budget: &mut Budget<'_>) -> Result<(), Halt> {
        let affordable = work / (TRIALS_PER_LEVEL * self.best.groups.len() as u64);
        self.least = self.trial(&self.best, budget.left(), budget)?.ok_or(Halt::Effort)?;
        loop {
            let more = self.tokens + self.tokens.div_ceil(4);
            if 2 * self.least < affordable && more < self.most() {
                self.scale(more);
                self.least = u64::MAX;
                self.least = self.trial(&self.best, budget.left(), budget)?.ok_or(Halt::Effort)?;
                continue;
            }
            let order = self.neighbour();
            if let Some(work) = self.trial(&order, self.least, budget)? {
                self.best = order;
                self.least = work;
            }
        }
    }

    /// The best order with a level or a run of levels moved or turned round.
    fn neighbour(&mut self) -> Order {
        let mut order = self.best.clone();
        let changing = order.changing().len();
        let first = self.random.random_range(0..changing - 1);
        let run = &mut order.groups[first..=self.random.random_range(first + 1..changing)];
        match self.random.random_range(0..16) {
            0 => order.changing().reverse(),
            1..4 => run.reverse(),
            4..7 => run.rotate_left(self.random.random_range(1..run.len())),
            7..12 => run.rotate_left(1),
            _ => run.rotate_right(1),
        }
        order
    }

    /// The work of saturating the scaled net, if it is at most `most`.
    fn trial(
        &self,
        order: &Order,
        most: u64,
        budget: &mut Budget<'_>,
    ) -> Result<Option<u64>, Halt> {
        let mut space = Space::new(&self.scaled, order, budget.limits);
        let mut saturation = Saturation::of_marking(&self.scaled.initial, &mut space)?;
        let result = saturation.resume(most, &mut space)?;
        budget.spend(space.work() + SET_UP * self.scaled.size())?;
        Ok(result.map(|_| space.work()).filter(|&work| work <= most))
    }
}
