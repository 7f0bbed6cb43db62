//! Tests that fire each wanted transition or binding.
//!
//! Most are met by walking: from where the test stands, random steps are tried until one that is
//! wanted is enabled, and only the steps that it needs are kept. When a walk finds nothing, the next
//! test starts with a way from the diagrams, so every requirement is met in the end.

use std::sync::Arc;

use rand::seq::IndexedRandom;
use rand_pcg::Pcg64Mcg;

use super::{Labels, Steps};
use crate::budget::{Budget, Halt};
use crate::structure::{PtNet, TokenGame};
use crate::symbolic::Reachable;

/// A test ends after so many walks in a row, of so many steps each, have found nothing.
const WALKS: usize = 3;
const WALK_LENGTH: usize = 1000;

pub(super) fn tour(
    reachable: &mut Reachable<'_>,
    labels: Labels,
    random: &mut Pcg64Mcg,
) -> Result<Vec<Steps>, Halt> {
    let net = Arc::clone(reachable.net());
    let budget = Budget::unlimited(reachable.limits());
    let left = labels.wanted.iter().flatten().count();
    let mut walker = Walker { net: &net, game: TokenGame::new(&net), labels, left, random, budget };
    let mut tests = vec![walker.test(&[])?];
    for requirement in 0..walker.labels.wanted.len() {
        if let Some(binding) = walker.labels.wanted[requirement] {
            let way = reachable.way_through(binding, walker.random)?;
            tests.push(walker.test(&way)?);
        }
    }
    tests.retain(|test| !test.is_empty());
    Ok(tests)
}

struct Walker<'a, 'l> {
    net: &'a PtNet,
    game: TokenGame<'a>,
    labels: Labels,
    /// How many requirements are still wanted.
    left: usize,
    random: &'a mut Pcg64Mcg,
    budget: Budget<'l>,
}

impl Walker<'_, '_> {
    /// A test that starts with `way`, and goes on while walks find something.
    fn test(&mut self, way: &[u32]) -> Result<Steps, Halt> {
        self.game.go_to(&self.net.initial);
        let mut test = Steps::new();
        let mut next = way.to_vec();
        let mut failures = 0;
        while failures < WALKS {
            for step in next {
                self.game.fire(step);
                let met = self.labels.wanted[self.labels.of_binding[step as usize] as usize].take();
                self.left -= usize::from(met.is_some());
                test.push(step);
            }
            if self.left == 0 {
                break;
            }
            next = self.walk()?;
            failures = if next.is_empty() { failures + 1 } else { 0 };
        }
        Ok(test)
    }

    fn wanted_step(&self) -> Option<u32> {
        let is_wanted = |&step: &u32| {
            self.labels.wanted[self.labels.of_binding[step as usize] as usize].is_some()
        };
        self.game.enabled().iter().copied().filter(is_wanted).min()
    }

    /// Steps from the game's marking that end with a wanted one, or none. The game stays as it was.
    fn walk(&mut self) -> Result<Steps, Halt> {
        self.budget.spend(10 * self.game.enabled().len() as u64)?;
        if let Some(step) = self.wanted_step() {
            return Ok(vec![step]);
        }
        let start = self.game.marking().to_vec();
        let mut steps = Steps::new();
        let mut last = None;
        while last.is_none()
            && steps.len() < WALK_LENGTH
            && let Some(&step) = self.game.enabled().choose(self.random)
        {
            self.budget.spend(100 + 10 * self.game.enabled().len() as u64)?;
            self.game.fire(step);
            steps.push(step);
            last = self.wanted_step();
        }
        self.game.go_to(&start);
        last.map_or(Ok(Steps::new()), |last| {
            self.net.leading_to(&start, &steps, last, &mut self.budget)
        })
    }
}
