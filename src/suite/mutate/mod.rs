//! Mutation analysis: how many small faults in the model a suite would reveal.
//!
//! A mutant stands in for a faulty implementation. Those that no test of the model can kill are
//! set apart, so a score of 100% is always within reach once every mutant is decided.

mod lockstep;
mod operators;
mod study;

use std::sync::Arc;

use rayon::prelude::*;

use super::chart::Chart;
use super::names::Names;
use super::player::{Player, Sequence, Way};
use super::walks::sample_goals;
use crate::engine::{Engine, choose, lazy_engine};
use crate::error::{Error, Result};
use crate::limits::{Limits, Stop, stoppable};
use crate::net::{Net, PlaceId, binding_errors};
use lockstep::{Lockstep, survived};
use operators::{Mutation, mutations};
pub(crate) use study::Study;

pub(crate) struct MutateOptions {
    /// The places that tests observe, by name, or `None` for all.
    pub observed: Option<Vec<String>>,
    /// Of more mutants than this, so many are drawn.
    pub most: u64,
    pub seed: u64,
}

/// What tests of the model can do to a mutant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Nature {
    /// With a shortest test that kills it, if no suite does.
    Killable(Option<Way>),
    /// It enables the same bindings and shows the same tokens, after any test.
    Equivalent,
    /// It passes every test too, but enables more bindings or piles up tokens that no test sees.
    Permissive,
    /// The search for a test that kills it gave up.
    Undecided,
    /// It is no net: its text does not compile, or a variable gets no values.
    Invalid,
}

impl Nature {
    /// Whether it counts in a score.
    pub fn counts(&self) -> bool {
        matches!(self, Self::Killable(_) | Self::Undecided)
    }
}

pub(crate) struct Mutant {
    pub kind: &'static str,
    pub description: String,
    pub nature: Nature,
    /// For each suite, whether it kills the mutant.
    pub killed: Vec<bool>,
}

/// Tries every suite on each mutant, the mutants in parallel. A chart saves firing the model.
/// Gives how many mutants there are, those that were tried, and the limit that left others out.
fn mutate(
    engine: &Arc<dyn Engine>,
    chart: Option<&Chart<'_>>,
    suites: &[&[Sequence]],
    options: &MutateOptions,
    limits: &Limits,
) -> Result<(usize, Vec<Mutant>, Option<Stop>)> {
    let net = engine.net();
    let (observed, all) = (observed(net, options)?, mutations(net));
    let mut drawn = vec![true; all.len()];
    sample_goals(&mut drawn, options.most, options.seed);
    let judge = |mutation: &Mutation| {
        limits.check()?;
        let (mut nature, mut killed) = (Nature::Invalid, vec![false; suites.len()]);
        if let Some(mutant) = player(mutation, net, limits)? {
            let model = chart.map_or_else(|| Player::new(engine), Player::on)?;
            let mut both = Lockstep::new(model, mutant, &observed, limits.pacer());
            killed = suites.iter().map(|suite| both.is_killed_by(suite)).collect::<Result<_>>()?;
            nature = match killed.contains(&true) {
                true => Nature::Killable(None),
                false => both.nature()?,
            };
        }
        Ok(Mutant { kind: mutation.kind(), description: mutation.describe(net), nature, killed })
    };
    let tried = all
        .par_iter()
        .zip(drawn)
        .filter(|(_, drawn)| *drawn)
        .map(|(mutation, _)| stoppable(|| judge(mutation))?);
    let (mutants, stopped) = salvage(tried.collect())?;
    Ok((all.len(), mutants, stopped))
}

/// Keeps the mutants that were judged before a limit was met.
fn salvage(tried: Vec<Result<Mutant>>) -> Result<(Vec<Mutant>, Option<Stop>)> {
    let (mut mutants, mut stopped) = (Vec::new(), None);
    for judged in tried {
        match judged {
            Ok(mutant) => mutants.push(mutant),
            Err(error) => stopped = Some(error.into_stop()?),
        }
    }
    match stopped {
        // With no mutant to count, any score would be a perfect one.
        Some(stop) if !mutants.iter().any(|mutant| mutant.nature.counts()) => Err(stop.into()),
        _ => Ok((mutants, stopped)),
    }
}

fn observed(net: &Net, options: &MutateOptions) -> Result<Vec<PlaceId>> {
    let Some(observed) = &options.observed else { return Ok(net.place_ids().collect()) };
    let names = Names::new(net);
    observed
        .iter()
        .map(|name| names.place(name).map_err(|why| Error::input(why).or_in("--observe")))
        .collect()
}

/// `None` for an invalid mutant. A coloured one is not grounded: few of its markings are visited.
fn player(mutation: &Mutation, net: &Net, limits: &Limits) -> Result<Option<Player<'static>>> {
    let Some(mutant) = mutation.apply(net).filter(|mutant| binding_errors(mutant).is_empty())
    else {
        return Ok(None);
    };
    let build = if mutant.is_plain() { choose } else { lazy_engine };
    survived(build(Arc::new(mutant), limits).and_then(|engine| Player::new(&engine)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_leaves_a_partial_score_but_never_an_empty_one() {
        let stopped = |nature| {
            let mutant = Mutant { kind: "arc", description: String::new(), nature, killed: vec![] };
            let kept = salvage(vec![Err(Stop::Timeout.into()), Ok(mutant)]);
            kept.ok().map(|(mutants, stop)| (mutants.len(), stop))
        };
        assert_eq!(stopped(Nature::Killable(None)), Some((1, Some(Stop::Timeout))));
        assert_eq!(stopped(Nature::Invalid), None);
    }
}
