//! Mutation analysis: how many small faults in the model a suite would reveal.
//!
//! A mutant stands in for a faulty implementation. Those that no test of the model can kill are
//! set apart, so a score of 100% is always within reach once every mutant is decided.

mod by_calls;
mod lockstep;
mod operators;
mod study;

use std::sync::Arc;

use rayon::prelude::*;

use super::chart::Chart;
use super::names::Names;
use super::player::{Player, Sequence, Way};
use super::walks::sample_goals;
use crate::diagnostic::{Diagnostic, Source};
use crate::engine::{Engine, choose, lazy_engine};
use crate::error::Result;
use crate::limits::{Limits, Stop, stoppable};
use crate::net::{Net, PlaceId, binding_errors};
use by_calls::{ByCalls, events};
use lockstep::{Lockstep, survived};
use operators::{Mutation, mutations};
pub(crate) use study::Study;

pub(crate) struct MutateOptions {
    /// The places that tests observe, by name, or `None` for all.
    pub observed: Option<Vec<String>>,
    /// If the net has more mutants than this, this many are drawn at random.
    pub most: u64,
    pub seed: u64,
}

/// What tests of the model can do to a mutant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Killability {
    /// Some test kills it. If no suite does, this is a shortest such test.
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

impl Killability {
    /// Whether it counts in a score.
    pub fn counts(&self) -> bool {
        matches!(self, Self::Killable(_) | Self::Undecided)
    }
}

pub(crate) struct Mutant {
    pub kind: &'static str,
    pub description: String,
    pub killability: Killability,
    /// For each suite, whether it kills the mutant.
    pub killed: Vec<bool>,
}

/// The mutants on which the suites were tried.
struct Trials {
    mutants: Vec<Mutant>,
    /// How many mutants there are, tried or not.
    possible: usize,
    /// The limit that left some of the drawn mutants untried.
    stopped_by: Option<Stop>,
}

/// Tries every suite on each mutant, the mutants in parallel. With a chart, the model's steps are
/// looked up and not fired.
fn mutate(
    engine: &Arc<dyn Engine>,
    chart: Option<&Chart<'_>>,
    suites: &[&[Sequence]],
    options: &MutateOptions,
    limits: &Limits,
) -> Result<Trials> {
    let net = engine.net();
    let observed = observed(net, options)?;
    let all = mutations(net);
    let mut drawn = vec![true; all.len()];
    sample_goals(&mut drawn, options.most, options.seed);
    let model = || chart.map_or_else(|| Player::new(engine), Player::on);
    let seen = suites
        .iter()
        .filter(|_| net.has_calls())
        .map(|suite| events(suite, &mut model()?, &observed));
    let seen = seen.collect::<Result<Vec<_>>>()?;
    let judge = |mutation: &Mutation| {
        limits.check()?;
        let mut killability = Killability::Invalid;
        let mut killed = vec![false; suites.len()];
        match player(mutation, net, limits)? {
            None => {}
            Some(mutant) if net.has_calls() => {
                let mut both = ByCalls::new(model()?, mutant, &observed, limits.pacer());
                killed =
                    seen.iter().map(|suite| both.is_killed_by(suite)).collect::<Result<_>>()?;
                killability = if killed.contains(&true) {
                    Killability::Killable(None)
                } else {
                    both.killability()?
                };
            }
            Some(mutant) => {
                let mut both = Lockstep::new(model()?, mutant, &observed, limits.pacer());
                killed =
                    suites.iter().map(|suite| both.is_killed_by(suite)).collect::<Result<_>>()?;
                killability = if killed.contains(&true) {
                    Killability::Killable(None)
                } else {
                    both.killability()?
                };
            }
        }
        Ok(Mutant {
            kind: mutation.kind(),
            description: mutation.describe(net),
            killability,
            killed,
        })
    };
    let tried = all
        .par_iter()
        .zip(drawn)
        .filter(|(_, drawn)| *drawn)
        .map(|(mutation, _)| stoppable(|| judge(mutation))?);
    let (mutants, stopped_by) = salvage(tried.collect())?;
    Ok(Trials { mutants, possible: all.len(), stopped_by })
}

/// Keeps the mutants that were judged before a limit was met.
fn salvage(tried: Vec<Result<Mutant>>) -> Result<(Vec<Mutant>, Option<Stop>)> {
    let mut mutants = Vec::new();
    let mut stopped = None;
    for judged in tried {
        match judged {
            Ok(mutant) => mutants.push(mutant),
            Err(error) => stopped = Some(error.into_stop()?),
        }
    }
    match stopped {
        // With no mutant to count, any score would be a perfect one.
        Some(stop) if !mutants.iter().any(|mutant| mutant.killability.counts()) => Err(stop.into()),
        _ => Ok((mutants, stopped)),
    }
}

fn observed(net: &Net, options: &MutateOptions) -> Result<Vec<PlaceId>> {
    let Some(observed) = &options.observed else { return Ok(net.place_ids().collect()) };
    let names = Names::new(net);
    let find = |name: &String| {
        let given = || Source::of_setting("observed".into(), name.as_str()).all();
        names.place(name).map_err(|why| Diagnostic::error(why).at(given()).into())
    };
    observed.iter().map(find).collect()
}

/// A player of the mutant, or `None` if it is invalid. A coloured mutant runs on the lazy engine,
/// since too few of its markings are visited for grounding to pay.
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
        let stopped = |killability| {
            let mutant =
                Mutant { kind: "arc", description: String::new(), killability, killed: vec![] };
            let kept = salvage(vec![Err(Stop::Timeout.into()), Ok(mutant)]);
            kept.ok().map(|(mutants, stop)| (mutants.len(), stop))
        };
        assert_eq!(stopped(Killability::Killable(None)), Some((1, Some(Stop::Timeout))));
        assert_eq!(stopped(Killability::Invalid), None);
    }
}
