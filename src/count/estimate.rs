//! A sampled lower bound.
//!
//! Both estimators are unbiased, but nearly all their runs fall short, so no upper bound follows.
//! By Markov's inequality an estimate exceeds the count by a factor c with probability at most 1/c.
//! A run that the budget cuts short only leaves out terms, which keeps that true.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::Estimate;
use super::budget::{Budget, Halt, affordable};
use super::steps::Steps;
use super::weight::{Weight, Wide};
use crate::graph::Node;
use crate::limits::Stop;

const CONFIDENCE: f64 = 0.95;
const PILOT_PATHS: u64 = 4;
/// The bytes that all paths under way may take for their visits.
const MEMORY: u64 = 256 << 20;
/// A search of the graph at each step is of use only up to this many arcs.
const LOOK_AHEAD_ARCS: usize = 4096;

/// A path under way, which stands for `weight` paths.
#[derive(Clone)]
struct Particle {
    node: Node,
    visits: Vec<u8>,
    weight: Wide,
}

struct Sampler<'a> {
    steps: Steps<'a>,
    k: u8,
    length: u64,
    /// Leans towards the successors that leave most to visit, in place of resampling.
    look_ahead: bool,
    random: Pcg64Mcg,
}

/// A lower bound on the paths of at most `length` steps that hold each node at most `k` times.
pub(super) fn estimate(
    steps: Steps<'_>,
    (k, length): (u32, u64),
    seed: u64,
    budget: &mut Budget<'_>,
) -> Result<Estimate, Stop> {
    let estimators = if steps.graph.arc_count() <= LOOK_AHEAD_ARCS { 2 } else { 1 };
    let (k, random) = (k.min(u8::MAX.into()) as u8, Pcg64Mcg::seed_from_u64(seed));
    let mut sampler = Sampler { steps, k, length, look_ahead: false, random };
    let (share, mut best) = (budget.left() / estimators, Wide::ONE);
    for estimator in 0..estimators {
        sampler.look_ahead = estimator == 1;
        // The size of the sample must not depend on what it finds, so a pilot decides it.
        let (mut budget, mut total) = (budget.split(share), Wide::ZERO);
        affordable(budget.lend(share / 4, |budget| sampler.run(PILOT_PATHS, &mut total, budget)))?;
        let paths = budget.left() / (3 * (share - budget.left()) / PILOT_PATHS + 1);
        let paths = paths.min(MEMORY / (steps.graph.node_count() as u64 + 256)).max(1);
        total = Wide::ZERO;
        affordable(sampler.run(paths, &mut total, &mut budget))?;
        total.divide(paths);
        best = best.max(total);
    }
    let lower = best.log10() + ((1.0 - CONFIDENCE) / estimators as f64).log10();
    Ok(Estimate { lower_log10: (lower.max(0.0) * 1e3).floor() / 1e3, confidence: CONFIDENCE })
}

impl Sampler<'_> {
    /// Adds to `total` the estimates of `count` paths that grow side by side.
    fn run(&mut self, count: u64, total: &mut Wide, budget: &mut Budget<'_>) -> Result<(), Halt> {
        let mut first =
            Particle { node: 0, visits: vec![0; self.steps.graph.node_count()], weight: Wide::ONE };
        first.visits[0] = 1;
        budget.limits.reserve(count * first.visits.len() as u64)?;
        let (mut particles, mut options) = (vec![first; count as usize], Vec::new());
        total.add_scaled(&Wide::ONE, count);
        for _ in 0..self.length {
            for particle in &mut particles {
                self.advance(particle, &mut options, budget)?;
                total.add(&particle.weight);
            }
            if particles.iter().all(|particle| particle.weight.is_zero()) {
                break;
            } else if self.look_ahead {
                particles.retain(|particle| !particle.weight.is_zero());
            } else {
                self.resample(&mut particles, budget)?;
            }
        }
        Ok(())
    }

    fn advance(
        &mut self,
        particle: &mut Particle,
        options: &mut Vec<(Node, u64, f64)>,
        budget: &mut Budget<'_>,
    ) -> Result<(), Halt> {
        let graph = self.steps.graph;
        let per_arc = if self.look_ahead { 20 + 4 * graph.arc_count() as u64 } else { 10 };
        budget.spend(100 + per_arc * graph.arcs(particle.node).len() as u64)?;
        options.clear();
        self.steps.each(particle.node, |next, ways| {
            if particle.visits[next as usize] < self.k {
                options.push((next, ways, ways as f64));
            }
        });
        if self.look_ahead && options.len() > 1 {
            options.iter_mut().for_each(|option| option.2 = self.reach(option.0, &particle.visits));
            let most = options.iter().map(|option| option.2).fold(0.0, f64::max);
            options
                .iter_mut()
                .for_each(|option| option.2 = ((option.2 - most) / 2.0).exp().max(0.01));
        }
        let sum: f64 = options.iter().map(|option| option.2).sum();
        let mut draw = sum * self.random.random::<f64>();
        let drawn = options.iter().find(|option| {
            draw -= option.2;
            draw < 0.0
        });
        particle.weight = drawn.map_or(Wide::ZERO, |&(next, ways, odds)| {
            particle.node = next;
            particle.visits[next as usize] += 1;
            particle.weight.times(&Wide::of(ways as f64 * sum / odds))
        });
        Ok(())
    }

    /// The visits that remain to the nodes that can still be reached after a step to `start`.
    fn reach(&self, start: Node, visits: &[u8]) -> f64 {
        let (mut seen, mut stack, mut sum) = (vec![false; visits.len()], vec![start], 0);
        seen[start as usize] = true;
        while let Some(node) = stack.pop() {
            sum += u32::from(self.k - visits[node as usize]);
            for &next in self.steps.graph.successors(node) {
                if visits[next as usize] < self.k
                    && !std::mem::replace(&mut seen[next as usize], true)
                {
                    stack.push(next);
                }
            }
        }
        sum.into()
    }

    /// Systematic resampling: each particle has, on average, copies in proportion to its weight.
    fn resample(
        &mut self,
        particles: &mut [Particle],
        budget: &mut Budget<'_>,
    ) -> Result<(), Halt> {
        let mut mean = Wide::ZERO;
        particles.iter().for_each(|particle| mean.add(&particle.weight));
        mean.divide(particles.len() as u64);
        let (mut due, mut spare, mut wanted) =
            (self.random.random::<f64>(), Vec::new(), Vec::new());
        for (place, particle) in particles.iter_mut().enumerate() {
            due += particle.weight.over(mean);
            let copies = due as usize;
            due -= copies as f64;
            particle.weight = if copies == 0 { Wide::ZERO } else { mean };
            spare.extend((copies == 0).then_some(place));
            wanted.extend((1..copies).map(|_| place));
        }
        for (from, to) in wanted.into_iter().zip(spare) {
            budget.spend(50 + particles[from].visits.len() as u64 / 8)?;
            particles[to] = particles[from].clone();
        }
        Ok(())
    }
}
