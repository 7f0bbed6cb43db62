//! What a suite covers of each criterion: the result of `cover`.

use std::ops::ControlFlow;
use std::sync::Arc;

use num_bigint::BigUint;
use num_traits::{FromPrimitive, ToPrimitive};

use super::{Chart, Covered, Listing, Misfit, Player, Replayed, Requirement, Suite, list, percent};
use crate::count::{Answer, Count, Criterion, PathOptions};
use crate::error::Result;
use crate::explore::{Ending, Record, StateSpace, explore_within};
use crate::limits::{Limits, Stop};
use crate::net::TransitionId;
use crate::reduce::Reduced;
use crate::results::RequirementCounts;

/// Without a limit from the user, all missing requirements are listed if they are at most this
/// many.
const ALL_MISSING: u64 = 10_000;
/// If they are more than [`ALL_MISSING`], only this many are listed.
const SOME_MISSING: u64 = 20;

/// Whether to list what is not covered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Missing {
    Omit,
    /// With a limit for each criterion, if one is given.
    List(Option<u64>),
}

pub(crate) struct Coverage {
    pub requirements: RequirementCounts,
    /// The tests that fit the model, and their steps.
    pub tests: u64,
    pub steps: u64,
    pub misfits: Vec<Misfit>,
    /// If the suite is a log, how many of its events were skipped.
    pub skipped_events: Option<u64>,
    /// One for each answer of `requirements`.
    pub shares: Vec<Share>,
    /// Whether the tests meet each transition of the net.
    pub transitions: Vec<bool>,
    /// What they meet, by the numbers of the graph's nodes and arcs, if there is a graph.
    pub charted: Option<Covered>,
}

/// What is covered of one criterion.
pub(crate) struct Share {
    pub covered: u64,
    /// Rounded down. Where the number of requirements has only bounds, it is of the upper one.
    pub percent: f64,
    /// The first that are not covered, if they were asked for and there is a graph.
    pub missing: Option<Vec<Requirement>>,
}

impl Coverage {
    pub fn new(
        reduced: &Reduced,
        suite: &Suite,
        wanted: &[Criterion],
        options: &PathOptions,
        missing: Missing,
        limits: &Limits,
    ) -> Result<Self> {
        reduced.reductions.check_length(options.max_length)?;
        let space =
            explore_within(Arc::clone(&reduced.engine), Record::Graph, options.max_length, limits)?;
        Self::on(&space, reduced, suite, wanted, options, missing, limits)
    }

    /// Measures on a state space that was explored to the depth `options.max_length`.
    pub fn on(
        space: &StateSpace,
        reduced: &Reduced,
        suite: &Suite,
        wanted: &[Criterion],
        options: &PathOptions,
        missing: Missing,
        limits: &Limits,
    ) -> Result<Self> {
        // Only a graph tells what a real step covers under a reduction or within a length.
        let needs_chart = space.graph.is_some()
            || reduced.engine.unreduced().is_some()
            || options.max_length.is_some();
        let chart = needs_chart
            .then(|| Chart::new(space, options.max_length.is_none(), limits))
            .transpose()?;
        let chart = chart.as_ref();
        // A search that ran out of time or memory leaves the suite to be replayed within the job's
        // margin.
        let relaxed =
            matches!(space.ending, Ending::Stopped(Stop::Timeout | Stop::Memory)).then(|| Limits {
                deadline: None,
                memory: limits.memory.saturating_add(limits.memory / 8),
                ..limits.clone()
            });
        let limits = relaxed.as_ref().unwrap_or(limits);

        let mut player = chart.map_or_else(|| Player::new(&space.engine), Player::on)?;
        let Replayed { sequences, misfits, .. } = Replayed::new(suite, &player, limits)?;
        let covered = Covered::by(&sequences, chart, &mut player, limits)?;
        let mut requirements = RequirementCounts::of(reduced, space, wanted, options, limits)?;
        let transitions = space.engine.net().transitions.len();
        let stopped = requirements.size.stopped_by();
        let share = |answer: &mut Answer| {
            let criterion = answer.criterion;
            let count = covered.count(answer.criterion, options);
            if let Count::AtLeast(least) = &mut answer.count {
                *least = std::mem::take(least).max(count.into());
            }
            let listed = match (missing, chart.filter(|_| stopped.is_none())) {
                (Missing::List(limit), Some(chart)) => {
                    let few = answer
                        .count
                        .exact()
                        .and_then(|all| (all - count).to_u64())
                        .filter(|&left| left <= ALL_MISSING);
                    let limit = limit.or(few).or(Some(SOME_MISSING));
                    Some(collect(
                        chart,
                        &Listing { criterion, options, covered: &covered, ways: true, limit },
                        limits,
                    )?)
                }
                _ => None,
            };
            let percent = most(answer, transitions).map_or(0.0, |most| percent(count, &most));
            Ok(Share { covered: count, percent, missing: listed })
        };
        let shares = requirements.answers.iter_mut().map(share).collect::<Result<_>>()?;
        let is_met = |id| {
            let goal =
                chart.map_or(Some(TransitionId::index(id)), |chart| chart.transition_goal(id));
            goal.is_some_and(|goal| covered.meets(Criterion::Transitions, goal))
        };
        let transitions = space.engine.net().transition_ids().map(is_met).collect();
        let charted = chart.map(|_| covered);
        let steps = sequences.iter().map(|sequence| sequence.len() as u64).sum();
        Ok(Self {
            requirements,
            tests: sequences.len() as u64,
            steps,
            misfits,
            skipped_events: suite.skipped_events,
            shares,
            transitions,
            charted,
        })
    }

    pub fn criteria(&self) -> impl Iterator<Item = (&Answer, &Share)> {
        self.requirements.answers.iter().zip(&self.shares)
    }
}

/// An upper bound on the requirements, where one is known and a float can hold it.
fn most(answer: &Answer, transitions: usize) -> Option<BigUint> {
    match &answer.count {
        Count::Exact(count) => Some(count.clone()),
        Count::Bounded { upper_log10, .. } => BigUint::from_f64(10_f64.powf(*upper_log10).ceil()),
        _ => (answer.criterion == Criterion::Transitions).then(|| transitions.into()),
    }
}

fn collect(chart: &Chart<'_>, listing: &Listing<'_>, limits: &Limits) -> Result<Vec<Requirement>> {
    let mut listed = Vec::new();
    list(chart, listing, limits, |requirement| {
        listed.push(requirement);
        ControlFlow::Continue(())
    })?;
    Ok(listed)
}
