//! A sampled lower bound.
//!
//! Both estimators are unbiased, but nearly all their runs fall short, so no upper bound follows.
//! By Markov's inequality an estimate exceeds the count by a factor c with probability at most 1/c.
//! A run that the budget cuts short only leaves out terms, which keeps that true.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::Estimate;
use super::steps::Steps;
use super::weight::{Weight, WideFloat};
use crate::budget::{Budget, Halt, affordable};
use crate::graph::Node;
use crate::limits::Stop;

const CONFIDENCE: f64 = 0.95;
/// The size of the first sample, which only measures the work that a path takes.
const PILOT_PATHS: u64 = 4;
/// The bytes that all paths under way may take for their visits.
const MEMORY: u64 = 256 << 20;
/// Looking ahead searches the graph at each step, which pays only up to this many arcs.
const LOOK_AHEAD_ARCS: usize = 4096;

/// A path under way, which stands for `weight` paths.
#[derive(Clone)]
struct Particle {
    node: Node,
    visits: Vec<u8>,
    weight: WideFloat,
}

/// A successor that a particle may step to.
struct Choice {
    node: Node,
    /// How many steps of the full graph it stands for.
    ways: u64,
    /// It is drawn in proportion to this.
    odds: f64,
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
    k: u32,
    length: u64,
    seed: u64,
    budget: &mut Budget<'_>,
) -> Result<Estimate, Stop> {
    let estimators = if steps.graph.arc_count() <= LOOK_AHEAD_ARCS { 2 } else { 1 };
    let k = k.min(u8::MAX.into()) as u8;
    let random = Pcg64Mcg::seed_from_u64(seed);
    let mut sampler = Sampler { steps, k, length, look_ahead: false, random };
    let share = budget.left() / estimators;
    let mut best = WideFloat::ONE;
    for estimator in 0..estimators {
        sampler.look_ahead = estimator == 1;
        // The size of the sample must not depend on what it finds, so a pilot decides it.
        let mut budget = budget.split(share);
        let mut total = WideFloat::ZERO;
        affordable(budget.lend(share / 4, |budget| sampler.run(PILOT_PATHS, &mut total, budget)))?;
        let paths = budget.left() / (3 * (share - budget.left()) / PILOT_PATHS + 1);
        let paths = paths.min(MEMORY / (steps.graph.node_count() as u64 + 256)).max(1);
        total = WideFloat::ZERO;
        affordable(sampler.run(paths, &mut total, &mut budget))?;
        total.divide(paths);
        best = best.max(total);
    }
    let lower = best.log10() + ((1.0 - CONFIDENCE) / estimators as f64).log10();
    Ok(Estimate { lower_log10: (lower.max(0.0) * 1e3).floor() / 1e3, confidence: CONFIDENCE })
}

impl Sampler<'_> {
    /// Adds to `total` the estimates of `count` paths that grow side by side.
    fn run(
        &mut self,
        count: u64,
        total: &mut WideFloat,
        budget: &mut Budget<'_>,
    ) -> Result<(), Halt> {
        let mut first = Particle {
            node: 0,
            visits: vec![0; self.steps.graph.node_count()],
            weight: WideFloat::ONE,
        };
        first.visits[0] = 1;
        budget.limits.reserve(count * first.visits.len() as u64)?;
        let mut particles = vec![first; count as usize];
        let mut options = Vec::new();
        total.add_scaled(&WideFloat::ONE, count);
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
        options: &mut Vec<Choice>,
        budget: &mut Budget<'_>,
    ) -> Result<(), Halt> {
        let graph = self.steps.graph;
        let per_arc = if self.look_ahead { 20 + 4 * graph.arc_count() as u64 } else { 10 };
        budget.spend(100 + per_arc * graph.arcs(particle.node).len() as u64)?;
        options.clear();
        self.steps.each(particle.node, |next, ways| {
            if particle.visits[next as usize] < self.k {
                options.push(Choice { node: next, ways, odds: ways as f64 });
            }
        });
        if self.look_ahead && options.len() > 1 {
            options
                .iter_mut()
                .for_each(|option| option.odds = self.visits_left(option.node, &particle.visits));
            let most = options.iter().map(|option| option.odds).fold(0.0, f64::max);
            options
                .iter_mut()
                .for_each(|option| option.odds = ((option.odds - most) / 2.0).exp().max(0.01));
        }
        let sum: f64 = options.iter().map(|option| option.odds).sum();
        let mut draw = sum * self.random.random::<f64>();
        let drawn = options.iter().find(|option| {
            draw -= option.odds;
            draw < 0.0
        });
        particle.weight = drawn.map_or(WideFloat::ZERO, |&Choice { node: next, ways, odds }| {
            particle.node = next;
            particle.visits[next as usize] += 1;
            particle.weight.times(&WideFloat::of(ways as f64 * sum / odds))
        });
        Ok(())
    }

    /// The visits that remain to the nodes that can still be reached after a step to `start`.
    fn visits_left(&self, start: Node, visits: &[u8]) -> f64 {
        let mut seen = vec![false; visits.len()];
        let mut stack = vec![start];
        let mut sum = 0;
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
        let mut mean = WideFloat::ZERO;
        particles.iter().for_each(|particle| mean.add(&particle.weight));
        mean.divide(particles.len() as u64);
        let mut due = self.random.random::<f64>();
        let mut spare = Vec::new();
        let mut wanted = Vec::new();
        for (position, particle) in particles.iter_mut().enumerate() {
            due += particle.weight.over(mean);
            let copies = due as usize;
            due -= copies as f64;
            particle.weight = if copies == 0 { WideFloat::ZERO } else { mean };
            spare.extend((copies == 0).then_some(position));
            wanted.extend((1..copies).map(|_| position));
        }
        for (from, to) in wanted.into_iter().zip(spare) {
            budget.spend(50 + particles[from].visits.len() as u64 / 8)?;
            particles[to] = particles[from].clone();
        }
        Ok(())
    }
}
