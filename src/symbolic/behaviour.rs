//! The figures that depend on which marking follows which.
//!
//! A fusion of places forgets that, so a net with one is saturated a second time without. That and
//! the passes backwards can be far harder than counting was. They get a budget, and what it does not
//! pay for is left out.

use std::sync::Arc;

use num_bigint::BigUint;

use super::forest::NodeId;
use super::images::Preimages;
use super::walks::Walks;
use super::{Race, Reachable};
use crate::budget::{Budget, Halt, affordable};
use crate::count::{PathFacts, WalkCounts};
use crate::limits::{Limits, Stop};
use crate::net::Tokens;
use crate::structure::{Cycle, Keep};

/// Each further figure may take this much work, and this many times what the markings took.
const LEAST_WORK: u64 = 1_000_000_000;
const TIMES_THE_RACE: u64 = 2;

/// The work of looking for a cycle by runs, for each place, transition and arc, and in all.
const RUNS_PER_ARC: u64 = 200;
const LEAST_RUNS: u64 = 2_000_000;

pub(crate) struct DeadMarkings {
    pub count: BigUint,
    /// Some of them, each with a firing sequence that leads to it.
    pub first: Vec<(Vec<Tokens>, Vec<u32>)>,
}

/// Each is `None` where the budget did not suffice.
#[derive(Default)]
pub(crate) struct Behaviour {
    pub dead: Option<DeadMarkings>,
    pub home_markings: Option<BigUint>,
    /// For each set of transitions that was asked about, whether one of them can always occur again.
    pub is_live: Option<Vec<bool>>,
}

impl<'a> Reachable<'a> {
    fn allowance(&self) -> u64 {
        LEAST_WORK.max(self.work.saturating_mul(TIMES_THE_RACE))
    }

    pub fn limits(&self) -> &'a Limits {
        self.space.forest.budget.limits
    }

    /// Runs `job` on a diagram of the same markings in which no places are fused, if one is found
    /// within `work`. That diagram then takes the place of this one.
    fn unfused<T>(
        &mut self,
        work: u64,
        job: impl FnOnce(&mut Self) -> Result<T, Stop>,
    ) -> Result<Option<T>, Stop> {
        if !self.reduction.equations.is_one_to_one() {
            let mut race =
                Race::keeping(Arc::clone(&self.real), Keep::Successors, None, self.limits())?;
            *self = loop {
                if race.next_work() > work {
                    return Ok(None);
                }
                match affordable(race.run_round())? {
                    Some(Some(reachable)) => break reachable,
                    Some(None) => {}
                    None => return Ok(None),
                }
            };
        }
        job(self).map(Some)
    }

    /// `None` if the work or the memory does not suffice.
    fn attempt<T>(
        &mut self,
        work: u64,
        job: impl FnOnce(&mut Self) -> Result<T, Halt>,
    ) -> Result<Option<T>, Stop> {
        let lent = Budget::new(work, self.limits());
        let own = std::mem::replace(&mut self.space.forest.budget, lent);
        let outcome = job(self);
        self.space.forest.budget = own;
        affordable(outcome)
    }

    /// Fills in the dead markings with ways to `shown` of them. Given `classes` of transitions, it
    /// goes on to the home markings and to which classes are live.
    pub fn find_behaviour(
        &mut self,
        shown: usize,
        classes: Option<&[Vec<u32>]>,
        behaviour: &mut Behaviour,
    ) -> Result<(), Stop> {
        let work = self.allowance();
        let find = |this: &mut Self| {
            let work = work.max(this.allowance());
            let Some(dead) = this.attempt(work, Self::dead_set)? else { return Ok(()) };
            let count = this.attempt(u64::MAX, |this| this.size_of(dead))?.unwrap_or_default();
            let is_single = count == BigUint::from(1_u8);
            let first = &mut behaviour.dead.insert(DeadMarkings { count, first: Vec::new() }).first;
            this.attempt(work, |this| this.list_with_ways(dead, shown, first))?;
            let Some(classes) = classes else { return Ok(()) };
            if dead == NodeId::EMPTY {
                if let Some(liveness) = this.attempt(work, |this| this.liveness(classes))? {
                    behaviour.is_live = Some(liveness.is_live);
                    behaviour.home_markings =
                        this.attempt(u64::MAX, |this| this.size_of(liveness.home))?;
                }
                return Ok(());
            }
            behaviour.is_live = Some(vec![false; classes.len()]);
            behaviour.home_markings = this.attempt(work, |this| {
                let cache = &mut Preimages::of_any_steps();
                let is_home = is_single && this.cut_off_from(dead, cache)? == NodeId::EMPTY;
                Ok(u8::from(is_home).into())
            })?;
            Ok(())
        };
        self.unfused(work, find).map(drop)
    }

    pub(super) fn size_of(&mut self, set: NodeId) -> Result<BigUint, Halt> {
        if set == NodeId::EMPTY {
            return Ok(BigUint::ZERO);
        }
        Ok(self.counter_of(set)?.markings().clone())
    }

    fn list_with_ways(
        &mut self,
        mut set: NodeId,
        most: usize,
        listed: &mut Vec<(Vec<Tokens>, Vec<u32>)>,
    ) -> Result<(), Halt> {
        while set != NodeId::EMPTY && listed.len() < most {
            let locals = self.space.forest.first_marking(set);
            let marking =
                self.reduction.equations.real_marking(&self.space.levels.marking(&locals));
            let way = self.way_to(&marking)?;
            listed.push((marking, way));
            let first = self.space.forest.singleton(&locals)?;
            set = self.space.forest.difference(set, first)?;
        }
        Ok(())
    }

    /// Fills in whether there is a cycle, and tries to count the paths of at most `length` steps, or
    /// else the loop-free ones, within `work`. `occurs` tells the transitions that can occur.
    pub fn find_paths(
        &mut self,
        occurs: &[bool],
        length: Option<u64>,
        work: u64,
        paths: &mut PathFacts,
    ) -> Result<(), Stop> {
        let mut cycle = None;
        let places = 0..self.real.places() as u32;
        let bound = self.attempt(u64::MAX, |this| this.most_tokens(places))?;
        let repetitive = self.real.repetitive(occurs, bound.map_or(f64::INFINITY, |n| n as f64));
        paths.longest = repetitive.longest_run;
        paths.has_cycle = paths.longest.map(|_| false);
        if paths.has_cycle.is_none() && length.is_none() {
            let runs = LEAST_RUNS.max(RUNS_PER_ARC * self.real.size());
            cycle =
                affordable(self.real.find_cycle(&mut Budget::new(runs, self.limits())))?.flatten();
            let allowance = self.allowance();
            let prove = |this: &mut Self| {
                this.attempt(allowance, |this| {
                    Ok(this.dead_set()? == NodeId::EMPTY
                        || this.has_cycle_of(&repetitive.transitions)?)
                })
            };
            paths.has_cycle = if cycle.is_some() {
                Some(true)
            } else {
                self.unfused(allowance, prove)?.flatten()
            };
        }
        if work > 0 && (length.is_some() || cycle != Some(Cycle::AwayFromStart)) {
            paths.counts = self.unfused(work, |this| this.walk(occurs, length, work))?.flatten();
        }
        Ok(())
    }

    fn walk(
        &mut self,
        occurs: &[bool],
        length: Option<u64>,
        work: u64,
    ) -> Result<Option<WalkCounts>, Stop> {
        let occurring = self.real.transitions.iter().zip(occurs).filter(|(_, occurs)| **occurs);
        let transitions: Vec<_> =
            occurring.map(|(all, _)| self.reduction.restrict(all).collect()).collect();
        let (mut budget, space) = (Budget::new(work, self.limits()), &mut self.space);
        let start = space.levels.locals(&self.reduction.net.initial);
        let walks = Walks::new(&transitions, &mut space.levels, &mut space.relations, &mut budget);
        walks.map_or(Ok(None), |walks| affordable(walks.count(&start, length)))
    }
}
