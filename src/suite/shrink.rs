//! Makes a failing test shorter, by trying shorter ones on the implementation.
//!
//! A candidate takes a shorter way through the model between two markings of the test, or leaves out
//! steps. Steps that the model then no longer offers are skipped, so every candidate is a test.

use std::collections::VecDeque;
use std::sync::Arc;

use hashbrown::HashSet;
use serde_json::Value as Json;

use super::driver::{Driver, Fault, Setback};
use super::exchange::{Action, Exchange, Renaming};
use super::player::State;
use crate::error::Result;

/// The most steps that all the candidates of one failure may take, a reset counting as ten.
const MAX_STEPS: usize = 100_000;

/// In a test of up to so many steps, every two of them are tried together.
const FEW_STEPS: usize = 24;

/// A way through the model is sought among so many markings.
const MAX_MARKINGS: usize = 2000;

/// A test that fails: the steps that pass, and the fault after them.
#[derive(Clone)]
pub(super) struct Failing {
    pub passed: Vec<Exchange>,
    pub fault: Fault,
}

impl Failing {
    pub fn steps(&self) -> Vec<Exchange> {
        self.passed.iter().chain(&self.fault.step).cloned().collect()
    }
}

struct Shrinker<'a, 'd> {
    driver: &'a mut Driver<'d>,
    best: Failing,
    /// The steps of `best`.
    steps: Vec<Exchange>,
    tried: HashSet<Vec<(Arc<Action>, Vec<Json>)>>,
    left: usize,
}

/// The shortest test that was found to fail at a step of the same name. A limit ends the search for it.
pub(super) fn shrink(driver: &mut Driver<'_>, failing: Failing) -> Result<Failing> {
    // What is tried here is not what the run has covered.
    let gauge = driver.tracker.gauge.take();
    let mut shrinker = Shrinker {
        steps: failing.steps(),
        best: failing,
        driver,
        tried: HashSet::new(),
        left: MAX_STEPS,
    };
    let outcome = shrinker.run();
    shrinker.driver.tracker.gauge = gauge;
    outcome.or_else(|error| error.into_stop().map(drop)).map(|()| shrinker.best)
}

impl Shrinker<'_, '_> {
    fn run(&mut self) -> Result<()> {
        while self.steps.len() > 1 && self.left > 0 {
            if !(self.shorten_start()? | self.drop_stretches()? || self.try_pairs()?) {
                break;
            }
        }
        Ok(())
    }

    /// Keeps ever more of the last steps, after a shortest way to them.
    fn shorten_start(&mut self) -> Result<bool> {
        let length = self.steps.len();
        for kept in (1..length).filter(|kept| *kept <= 8 || kept.is_power_of_two()) {
            if self.try_way(0, length - kept)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn drop_stretches(&mut self) -> Result<bool> {
        let (length, mut stretch) = (self.steps.len(), self.steps.len() / 2);
        while stretch > 0 {
            let mut start = 0;
            while start + stretch < self.steps.len() {
                if !self.attempt([&self.steps[..start], &self.steps[start + stretch..]].concat())? {
                    start += stretch;
                }
            }
            stretch /= 2;
        }
        Ok(self.steps.len() < length)
    }

    fn try_pairs(&mut self) -> Result<bool> {
        let length = if self.steps.len() <= FEW_STEPS { self.steps.len() } else { 0 };
        for (first, second) in
            (0..length).flat_map(|first| (first + 1..length).map(move |it| (first, it)))
        {
            let steps = &self.steps;
            let without =
                [&steps[..first], &steps[first + 1..second], &steps[second + 1..]].concat();
            if self.try_way(first, second)? || (second + 1 < length && self.attempt(without)?) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Replaces the steps from `first` up to `end` by fewer that lead to the same marking.
    fn try_way(&mut self, first: usize, end: usize) -> Result<bool> {
        let (Some(from), Some(to)) =
            (self.steps[first].before.clone(), self.steps[end].before.clone())
        else {
            return Ok(false);
        };
        match self.way(from, &to, end - first)? {
            Some(way) => self.attempt([&self.steps[..first], &way, &self.steps[end..]].concat()),
            None => Ok(false),
        }
    }

    /// A way of fewer than `length` steps.
    fn way(&mut self, from: State, to: &State, length: usize) -> Result<Option<Vec<Exchange>>> {
        let tracker = &mut self.driver.tracker;
        let mut seen: HashSet<_> = HashSet::from([from.clone()]);
        let mut queue = VecDeque::from([(from, Vec::new())]);
        while let Some((state, way)) = queue.pop_front().filter(|it| it.1.len() < length) {
            if state == *to {
                return Ok(Some(
                    way.into_iter().map(|action| Exchange::new(action, None)).collect(),
                ));
            }
            for (position, label) in
                (0..).zip(tracker.enter(&state)?).filter(|it| it.1.offer.is_none())
            {
                let target = tracker.player.target(position);
                if seen.len() < MAX_MARKINGS && seen.insert(target.clone()) {
                    queue.push_back((target, way.iter().chain(&label.action).cloned().collect()));
                }
            }
        }
        Ok(None)
    }

    /// Runs a candidate, and keeps it if it fails as the test does.
    fn attempt(&mut self, candidate: Vec<Exchange>) -> Result<bool> {
        let key =
            |it: &Exchange| (it.action.clone(), it.made_up.iter().map(|it| it.1.clone()).collect());
        if self.left == 0 || !self.tried.insert(candidate.iter().map(key).collect()) {
            return Ok(false);
        }
        let (driver, mut renaming) = (&mut *self.driver, Renaming::default());
        let mut setback = driver.reset("shrinking")?;
        for written in &candidate {
            let action = renaming.action(driver.net, &written.action);
            if setback.is_none() && driver.tracker.offers(&action)? {
                setback = driver.perform(action)?;
                driver
                    .done
                    .last()
                    .filter(|_| setback.is_none())
                    .inspect(|taken| renaming.learn(written, taken));
            }
        }
        self.left = self.left.saturating_sub(10 + driver.done.len());
        let name = |fault: &Fault| fault.step.as_ref().map(|step| step.name(driver.net).to_owned());
        match setback {
            Some(Setback::Fault(fault)) if name(&fault) == name(&self.best.fault) => {
                self.best = Failing { passed: driver.done.clone(), fault: *fault };
                self.steps = self.best.steps();
                return Ok(true);
            }
            // Each of these may cost a timeout.
            Some(Setback::Error(_) | Setback::Void(_)) => self.left /= 16,
            _ => {}
        }
        Ok(false)
    }
}
