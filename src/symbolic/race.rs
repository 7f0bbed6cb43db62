//! Races orders against each other by successive halving.
//!
//! No measure of an order tells for sure how long saturation will take, and a good one can be a
//! million times quicker than a bad one. So many orders get a little work. Those that have found
//! the most markings climb to the next *rung*, where they get four times as much, and so on. Each
//! round brings new orders and adds a rung. The top rung has about half of all the work.
//!
//! Work is counted, not timed, and ties go to the earlier order, so the winner is the same on any
//! number of threads.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use num_bigint::BigUint;
use rayon::prelude::*;

use super::Reachable;
use super::breadth_first::{BreadthFirst, Found};
use super::order::{Order, Proposals, ScaledSearch};
use super::saturation::Saturation;
use super::space::Space;
use crate::budget::Halt;
use crate::limits::{Limits, Stop};
use crate::structure::{Keep, PtNet, Reduction};

/// The work that an order has had on the lowest rung, unless the net is large.
const LOWEST_RUNG: u64 = 250_000;
const LOWEST_RUNG_PER_ARC: u64 = 40;

/// How many orders get to the top rung, and keep their diagrams between rounds.
const FINALISTS: usize = 2;

/// How many orders are on each rung, from the top down. New ones start on the last of these.
const FIELD: [usize; 4] = [FINALISTS, 5, 12, 32];

/// A contender looks up this often to see whether another has won.
const SLICE: u64 = 2_000_000;

/// The first round in which orders are tried with fewer tokens.
const FIRST_SCALED_ROUND: usize = 4;

struct Contender<'a> {
    order: Order,
    /// The logarithm of the markings that it had found on each rung.
    scores: Vec<f64>,
    state: Option<(Space<'a>, Method)>,
    /// It ran out of memory, or a place overflowed.
    is_out: bool,
}

/// How a contender finds its markings.
enum Method {
    Saturation(Saturation),
    BreadthFirst(BreadthFirst),
}

pub(crate) struct Race<'a> {
    real: Arc<PtNet>,
    reduction: Arc<Reduction>,
    /// Only the markings within so many steps are sought.
    depth: Option<u64>,
    limits: &'a Limits,
    proposals: Proposals,
    contenders: Vec<Contender<'a>>,
    scaled: Vec<ScaledSearch>,
    round: usize,
}

impl<'a> Race<'a> {
    /// A race for the markings of a net without priorities: all, or those within `depth` steps.
    pub fn new(real: Arc<PtNet>, depth: Option<u64>, limits: &'a Limits) -> Result<Self, Stop> {
        let keep = if depth.is_some() { Keep::Successors } else { Keep::Markings };
        Self::keeping(real, keep, depth, limits)
    }

    pub fn keeping(
        real: Arc<PtNet>,
        keep: Keep,
        depth: Option<u64>,
        limits: &'a Limits,
    ) -> Result<Self, Stop> {
        let reduction = Arc::new(Reduction::new(&real, keep, limits)?);
        let proposals = Proposals::new(&reduction.net);
        let (contenders, scaled) = Default::default();
        Ok(Self { real, reduction, depth, limits, proposals, contenders, scaled, round: 0 })
    }

    /// The work that an order has had on a rung.
    fn work_at(&self, rung: usize) -> u64 {
        let lowest = LOWEST_RUNG.max(LOWEST_RUNG_PER_ARC * self.reduction.net.size());
        lowest.saturating_mul(4_u64.saturating_pow(rung as u32))
    }

    /// About the work of the next round.
    pub fn next_work(&self) -> u64 {
        self.work_at(self.round).saturating_mul(2 * FINALISTS as u64)
    }

    /// The binary logarithm of a number of markings that are known to be reachable.
    pub fn progress(&self) -> f64 {
        let scores = self.contenders.iter().flat_map(|each| &each.scores);
        if self.depth.is_some() { 0.0 } else { scores.copied().fold(0.0, f64::max) }
    }

    /// A number of markings that are known to be reachable, rounded well down.
    pub fn markings_found(&self) -> BigUint {
        let bits = (self.progress() - 1e-6).max(0.0);
        let dropped = (bits - 20.0).max(0.0).floor();
        BigUint::from((bits - dropped).exp2() as u64) << dropped as u64
    }

    pub fn rounds(&self) -> usize {
        self.round
    }

    /// Drops every diagram. The orders that climb again then start afresh.
    pub fn free_memory(&mut self) {
        self.contenders.iter_mut().for_each(|contender| contender.state = None);
    }

    /// Runs one more round. The error is `Halt::Effort` once no order can go on.
    pub fn run_round(&mut self) -> Result<Option<Reachable<'a>>, Halt> {
        let round = self.round;
        self.round += 1;
        let lowest = (round + 1).saturating_sub(FIELD.len());
        let allowance = self.work_at(round) / 2;
        let mut waiting = self.best_at(lowest + 1).len();
        while self.contenders.is_empty()
            || (waiting < FIELD[round - lowest] && self.proposals.work < allowance)
        {
            self.limits.check()?;
            let orders = self.proposals.next_pair(&self.reduction.net);
            waiting += orders.len();
            orders.into_iter().for_each(|order| _ = self.enter(order));
        }
        let seeded = self.search_scaled(round)?;
        for rung in lowest..=round {
            let mut chosen = self.best_at(rung);
            chosen.truncate(FIELD[round - rung]);
            if rung == lowest {
                let is_new = |&index: &usize| self.contenders[index].scores.is_empty();
                chosen = (0..self.contenders.len())
                    .filter(is_new)
                    .filter(|&index| !self.contenders[index].is_out)
                    .collect();
            }
            if rung == round {
                // The markings found early say little of such an order, so it needs no score.
                chosen.retain(|index| !seeded.contains(index));
                chosen.truncate(FINALISTS - seeded.len().min(FINALISTS - 1));
                chosen.splice(0..0, seeded.iter().copied());
            }
            if let Some(winner) = self.climb(&chosen, rung)? {
                return Ok(Some(winner));
            }
        }
        if self.best_at(round + 1).is_empty() { Err(Halt::Effort) } else { Ok(None) }
    }

    fn enter(&mut self, order: Order) -> usize {
        self.contenders.push(Contender { order, scores: Vec::new(), state: None, is_out: false });
        self.contenders.len() - 1
    }

    /// Improves orders on the net with fewer tokens, and gives the contender with the best.
    fn search_scaled(&mut self, round: usize) -> Result<Vec<usize>, Stop> {
        if round < FIRST_SCALED_ROUND || self.depth.is_some() {
            return Ok(Vec::new());
        }
        if self.scaled.is_empty() {
            let leaders = self.best_at(round).into_iter().take(FINALISTS).zip(0..);
            let search = |(index, seed): (usize, u64)| {
                ScaledSearch::new(&self.reduction.net, self.contenders[index].order.clone(), seed)
            };
            self.scaled = leaders.filter_map(search).collect();
        }
        let work = self.work_at(round) / 2;
        self.scaled.par_iter_mut().try_for_each(|search| search.improve(work, self.limits))?;
        let Some(best) = self.scaled.iter().min_by_key(|search| search.merit()) else {
            return Ok(Vec::new());
        };
        let order = best.best.clone();
        self.proposals.is_new(&order);
        let known = self.contenders.iter().position(|each| each.order == order);
        let index = known.unwrap_or_else(|| self.enter(order));
        Ok(if self.contenders[index].is_out { Vec::new() } else { vec![index] })
    }

    /// The contenders that may climb to a rung, the best on the rung below first.
    fn best_at(&self, rung: usize) -> Vec<usize> {
        let is_eligible = |&index: &usize| {
            !self.contenders[index].is_out && self.contenders[index].scores.len() >= rung
        };
        let mut eligible: Vec<_> = (0..self.contenders.len()).filter(is_eligible).collect();
        if let Some(below) = rung.checked_sub(1) {
            let score = |index: usize| self.contenders[index].scores[below];
            eligible.sort_by(|&a, &b| score(b).total_cmp(&score(a)));
        }
        eligible
    }

    /// Brings the chosen contenders to a rung, on all cores. Only the finalists keep their diagrams.
    fn climb(&mut self, chosen: &[usize], rung: usize) -> Result<Option<Reachable<'a>>, Stop> {
        let rungs: Vec<_> = (0..=rung).map(|rung| self.work_at(rung)).collect();
        let Self { depth, limits, .. } = *self;
        let net = &self.reduction.net;
        let is_final = rung + 1 == self.round;
        let mut runners = Vec::new();
        for (index, contender) in self.contenders.iter_mut().enumerate() {
            match chosen.iter().position(|&each| each == index) {
                Some(rank) if contender.scores.len() <= rung => runners.push((rank, contender)),
                None if is_final => contender.state = None,
                _ => {}
            }
        }
        runners.sort_unstable_by_key(|runner| runner.0);
        // The slices that the winner took, and then its rank: the least so far.
        let first_home = AtomicUsize::new(usize::MAX);
        let run = |(rank, contender): &mut (usize, &mut Contender<'a>)| {
            let finish = |slices: u64| (slices as usize) << 16 | *rank;
            let is_beaten = |slices| first_home.load(Ordering::Relaxed) < finish(slices);
            let mut run = || {
                if contender.state.is_none() {
                    contender.state = Some(contender.start(net, depth, limits)?);
                }
                contender.run(&rungs, is_beaten)
            };
            match run() {
                Ok(Some((reachable, slices))) => {
                    first_home.fetch_min(finish(slices), Ordering::Relaxed);
                    return Ok(Some((finish(slices), reachable)));
                }
                Ok(None) => {}
                Err(Halt::Effort | Halt::Limit(Stop::Memory)) => {
                    (contender.is_out, contender.state) = (true, None);
                }
                Err(Halt::Limit(stop)) => return Err(stop),
            }
            Ok(None)
        };
        let outcomes =
            runners.par_iter_mut().with_max_len(1).map(run).collect::<Result<Vec<_>, _>>()?;
        let finishers = outcomes.into_iter().zip(&mut runners).filter_map(|(o, r)| Some((o?, r)));
        if let Some(((_, reachable), (_, contender))) = finishers.min_by_key(|each| each.0.0)
            && let Some((space, _)) = contender.state.take()
        {
            let (real, reduction) = (Arc::clone(&self.real), Arc::clone(&self.reduction));
            return Ok(Some(Reachable::new(real, reduction, space, reachable, rungs[rung])));
        }
        for (space, _) in runners.iter().filter_map(|(_, contender)| contender.state.as_ref()) {
            self.proposals.learn(&space.levels);
        }
        limits.meter.diagram_digits.raise((self.progress() * std::f64::consts::LOG10_2) as u64);
        let kept = self.best_at(rung + 1);
        for &index in kept.iter().skip(2 * FINALISTS) {
            self.contenders[index].state = None;
        }
        Ok(None)
    }
}

impl<'a> Contender<'a> {
    fn start(
        &self,
        net: &PtNet,
        depth: Option<u64>,
        limits: &'a Limits,
    ) -> Result<(Space<'a>, Method), Halt> {
        let mut space = Space::new(net, &self.order, limits);
        let method = match depth {
            Some(depth) => {
                Method::BreadthFirst(BreadthFirst::new(&net.initial, depth, &mut space)?)
            }
            None => Method::Saturation(
                Saturation::of_marking(&net.initial, &mut space)?.collecting(&space),
            ),
        };
        Ok((space, method))
    }

    /// Works up to the last of the `rungs`. Gives the markings and the slices that they took, if it
    /// got that far.
    fn run(
        &mut self,
        rungs: &[u64],
        is_beaten: impl Fn(u64) -> bool,
    ) -> Result<Option<(Found, u64)>, Halt> {
        let Some((space, method)) = &mut self.state else { return Ok(None) };
        let mut slices = 0;
        for &work in &rungs[self.scores.len()..] {
            while space.work() < work {
                if is_beaten(slices) {
                    return Ok(None);
                }
                let slice = SLICE.max(work / 256).min(work - space.work());
                let found = match method {
                    Method::BreadthFirst(search) => search.resume(slice, space)?,
                    Method::Saturation(saturation) => saturation
                        .resume(slice, space)?
                        .map(|all| Found { all, expanded: Some(all) }),
                };
                if let Some(found) = found {
                    return Ok(Some((found, slices)));
                }
                slices += 1;
                space
                    .forest
                    .budget
                    .limits
                    .meter
                    .diagram_nodes
                    .set(space.forest.node_count() as u64);
            }
            self.scores.push(match method {
                Method::BreadthFirst(search) => search.progress(),
                Method::Saturation(saturation) => saturation.progress(space),
            });
        }
        Ok(None)
    }
}
