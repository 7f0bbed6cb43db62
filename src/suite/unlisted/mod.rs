//! Tests for a graph that is not listed, from its diagrams.
//!
//! Diagrams tell which bindings can occur, and give a way to any marking. That serves every
//! criterion but those about paths. The tests are adequate, but need not be the shortest.

mod sample;
#[cfg(test)]
mod tests;
mod tour;

use std::ops::ControlFlow;

use num_bigint::BigUint;
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

use super::generate::{Plan, Sampling, too_large};
use super::player::{Player, Sequence};
use super::walks::sample_goals;
use super::{GenerateOptions, Requirement};
use crate::count::{Count, Criterion};
use crate::error::{Error, ErrorKind, Result};
use crate::strategy::needs_listed_graph;
use crate::symbolic::Diagrams;

/// A firing sequence from the initial marking, as numbers of ground transitions.
type Steps = Vec<u32>;

/// Makes tests from diagrams, beside some tests that exist.
pub(crate) struct Unlisted<'a, 'd, 'p> {
    diagrams: &'a mut Diagrams<'d>,
    player: &'a mut Player<'p>,
    existing: Vec<Steps>,
}

/// The requirements of `all-transitions` or `all-bindings`, numbered as the net numbers them.
struct Labels {
    /// The requirement that each ground transition meets.
    of_binding: Vec<u32>,
    /// For each requirement, a ground transition that can occur and meets it, if one is wanted.
    wanted: Vec<Option<u32>>,
}

impl<'a, 'd, 'p> Unlisted<'a, 'd, 'p> {
    pub fn new(
        diagrams: &'a mut Diagrams<'d>,
        player: &'a mut Player<'p>,
        existing: &[Sequence],
    ) -> Result<Self> {
        let steps = |sequence: &Sequence| {
            let way = player.way(sequence)?.into_iter();
            let found =
                way.map(|(step, _)| diagrams.ground.find_binding(step.transition, &step.values));
            Ok(found.map(|step| step.expect("a binding that occurs is ground") as u32).collect())
        };
        let existing = existing.iter().map(steps).collect::<Result<_>>()?;
        Ok(Self { diagrams, player, existing })
    }

    /// Whether the requirements of a criterion can be named one by one, and all be covered.
    pub fn lists(criterion: Criterion) -> bool {
        matches!(criterion, Criterion::Transitions | Criterion::Bindings)
    }

    /// Whether [`plan`](Self::plan) can give a suite.
    pub fn serves(criterion: Criterion, options: &GenerateOptions) -> bool {
        Self::lists(criterion) || (options.sample.is_some() && criterion <= Criterion::Arcs)
    }

    /// A suite for what the existing tests lack.
    pub fn plan(
        &mut self,
        criterion: Criterion,
        options: &GenerateOptions,
    ) -> Result<Plan<'static>> {
        let random = &mut Pcg64Mcg::seed_from_u64(options.seed);
        let (tests, drawn) = match options.sample {
            _ if Self::lists(criterion) => {
                let mut labels = self.labels(criterion);
                let drawn = options.sample.map(|size| labels.keep_sample(size, options.seed));
                (tour::tour(&mut self.diagrams.reachable, labels, random)?, drawn)
            }
            Some(size) if criterion <= Criterion::Arcs => {
                let tests = sample::sample(
                    self.diagrams,
                    criterion,
                    size,
                    &self.existing,
                    options.max_steps,
                    random,
                )?;
                let drawn = tests.len() as u64;
                (tests, Some(drawn))
            }
            _ => return Err(self.refusal(criterion, options)),
        };
        if tests.iter().map(|test| test.len() as u64).sum::<u64>() > options.max_steps {
            return Err(too_large(criterion, options.max_steps, None));
        }
        let mut plan =
            Plan::of(tests.iter().map(|test| self.sequence(test)).collect::<Result<_>>()?);
        plan.summary.sampling =
            drawn.map(|drawn| Sampling { drawn, uniform: true, max_length: None });
        Ok(plan)
    }

    /// Hands each requirement that the existing tests lack to `take`, until that breaks.
    pub fn list(
        &mut self,
        criterion: Criterion,
        has_ways: bool,
        limit: Option<u64>,
        take: &mut dyn FnMut(Requirement) -> ControlFlow<()>,
    ) -> Result<()> {
        if !Self::lists(criterion) {
            return Err(self.too_many(criterion));
        }
        let random = &mut Pcg64Mcg::seed_from_u64(0);
        let wanted = self.labels(criterion).wanted.into_iter().flatten();
        for binding in wanted.take(limit.map_or(usize::MAX, |limit| limit as usize)) {
            let mut steps = Steps::new();
            if has_ways {
                steps = self.diagrams.reachable.way_through(binding, random)?;
            }
            let sequence = self.sequence(&steps)?;
            let ground = &self.diagrams.ground;
            let text = match criterion {
                Criterion::Transitions => {
                    ground.net.transition(ground.origin(binding as usize)).name.to_string()
                }
                _ => ground.net.show_binding(&ground.binding(binding as usize)),
            };
            if take(Requirement { text, path: Vec::new(), way: self.player.way(&sequence)? })
                .is_break()
            {
                break;
            }
        }
        Ok(())
    }

    /// Those that can occur and that no existing test meets.
    fn labels(&self, criterion: Criterion) -> Labels {
        let Diagrams { ground, arcs, .. } = &*self.diagrams;
        let requirement = |binding: usize| match criterion {
            Criterion::Transitions => ground.origin(binding).0,
            _ => binding as u32,
        };
        let of_binding: Vec<_> = (0..arcs.len()).map(requirement).collect();
        let mut wanted = vec![None; of_binding.last().map_or(0, |&last| last as usize + 1)];
        for binding in (0..arcs.len()).rev().filter(|&binding| arcs[binding] != BigUint::ZERO) {
            wanted[of_binding[binding] as usize] = Some(binding as u32);
        }
        for &step in self.existing.iter().flatten() {
            wanted[of_binding[step as usize] as usize] = None;
        }
        Labels { of_binding, wanted }
    }

    fn sequence(&mut self, steps: &[u32]) -> Result<Sequence> {
        self.diagrams.reachable.limits().check()?;
        self.player
            .sequence_of(steps.iter().map(|&step| self.diagrams.ground.binding(step as usize)))
    }

    /// The requirements of a criterion that is about markings, arcs or paths. Each marking ends a
    /// path of its own.
    fn count(&self, criterion: Criterion) -> Count {
        let size = &self.diagrams.size;
        match criterion {
            Criterion::Markings => Count::Exact(size.markings.clone()),
            Criterion::Arcs => Count::Exact(size.arcs.clone()),
            _ => Count::AtLeast(size.markings.clone()),
        }
    }

    fn too_many(&self, criterion: Criterion) -> Error {
        let refusal =
            needs_listed_graph(&format!("the requirements of {criterion}"), ErrorKind::TooLarge);
        refusal.note(format!("this graph has {} markings", self.count(Criterion::Markings)))
    }

    fn refusal(&self, criterion: Criterion, options: &GenerateOptions) -> Error {
        // A step meets one new marking at most.
        if options.sample.is_none()
            && self.diagrams.size.markings > BigUint::from(options.max_steps) + 1_u8
        {
            return too_large(criterion, options.max_steps, Some(self.count(criterion)));
        }
        self.too_many(criterion)
    }
}

impl Labels {
    /// Leaves `size` of the requirements wanted, drawn uniformly, and says how many are left.
    fn keep_sample(&mut self, size: u64, seed: u64) -> u64 {
        let mut is_kept: Vec<_> = self.wanted.iter().map(Option::is_some).collect();
        sample_goals(&mut is_kept, size, seed);
        self.wanted
            .iter_mut()
            .zip(&is_kept)
            .for_each(|(wanted, &is_kept)| *wanted = wanted.filter(|_| is_kept));
        is_kept.iter().filter(|&&is_kept| is_kept).count() as u64
    }
}
