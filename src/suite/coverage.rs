//! What a suite covers of each criterion: the result of `cover`.

use std::ops::ControlFlow;

use num_bigint::BigUint;
use num_traits::{FromPrimitive, ToPrimitive};

use super::{
    Chart, Covered, Listing, Misfit, Player, Replayed, Requirement, Suite, Unlisted, list, percent,
};
use crate::count::{Answer, Count, Criterion, PathOptions};
use crate::error::Result;
use crate::explore::{Ending, StateSpace};
use crate::limits::{Limits, Stop};
use crate::net::{Net, TransitionId};
use crate::reduce::Reduced;
use crate::results::RequirementCounts;
use crate::symbolic::Diagrams;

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
    /// See [`Replayed::unfinished`].
    pub unfinished: Option<Vec<(String, u64)>>,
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

/// What is to be measured.
#[derive(Clone, Copy)]
pub(crate) struct Measure<'a> {
    pub reduced: &'a Reduced,
    pub suite: &'a Suite,
    pub wanted: &'a [Criterion],
    pub options: &'a PathOptions,
    pub missing: Missing,
}

/// Hands the requirements of a criterion that are not covered, up to a limit, to a list. It says
/// whether it could.
type Lister<'a> = dyn FnMut(Criterion, Option<u64>, &mut Take<'_>) -> Result<bool> + 'a;
type Take<'a> = dyn FnMut(Requirement) -> ControlFlow<()> + 'a;

impl Measure<'_> {
    /// Measures on a state space that was explored to the depth `options.max_length`.
    pub fn on_listed(self, space: &StateSpace, limits: &Limits) -> Result<Coverage> {
        let Self { reduced, wanted, options, .. } = self;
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
        let replayed = Replayed::new(self.suite, &player, limits)?;
        let covered = Covered::of(&replayed, chart, (wanted, options), &mut player, limits)?;
        let requirements = RequirementCounts::of(reduced, space, wanted, options, limits)?;
        let coverage = self.of_covered(requirements, &covered, chart, limits)?;
        Ok(Coverage { charted: chart.map(|_| covered), ..coverage.with_tests(replayed) })
    }

    /// The shares of what has been covered. The tests are for the caller to fill in.
    pub fn of_covered(
        self,
        requirements: RequirementCounts,
        covered: &Covered,
        chart: Option<&Chart<'_>>,
        limits: &Limits,
    ) -> Result<Coverage> {
        let listable = chart.filter(|_| requirements.size.stopped_by().is_none());
        let lister = &mut |criterion, limit, take: &mut Take<'_>| {
            let listing = Listing { criterion, options: self.options, covered, ways: true, limit };
            listable.map_or(Ok(false), |chart| list(chart, &listing, limits, take).map(|()| true))
        };
        self.coverage(requirements, covered, chart, lister)
    }

    pub fn on_diagrams(self, diagrams: &mut Diagrams<'_>, limits: &Limits) -> Result<Coverage> {
        let mut player = Player::new(&self.reduced.engine)?;
        let replayed = Replayed::new(self.suite, &player, limits)?;
        let covered =
            Covered::of(&replayed, None, (self.wanted, self.options), &mut player, limits)?;
        let requirements = diagrams.counts(self.wanted, self.options)?;
        let is_wanted = self.missing != Missing::Omit && requirements.size.stopped_by().is_none();
        let unlisted = is_wanted.then(|| Unlisted::new(diagrams, &mut player, &replayed.sequences));
        let mut unlisted = unlisted.transpose()?;
        let lister = &mut |criterion, limit, take: &mut Take<'_>| {
            let unlisted = unlisted.as_mut().filter(|_| Unlisted::lists(criterion));
            unlisted.map_or(Ok(false), |it| it.list(criterion, true, limit, take).map(|()| true))
        };
        Ok(self.coverage(requirements, &covered, None, lister)?.with_tests(replayed))
    }

    fn coverage(
        self,
        mut requirements: RequirementCounts,
        covered: &Covered,
        chart: Option<&Chart<'_>>,
        lister: &mut Lister<'_>,
    ) -> Result<Coverage> {
        let net = std::sync::Arc::clone(&requirements.size.net);
        let share = |answer: &mut Answer| {
            let count = covered.count(answer.criterion, self.options);
            if let Count::AtLeast(least) = &mut answer.count {
                *least = std::mem::take(least).max(count.into());
            }
            let mut missing = None;
            if let Missing::List(limit) = self.missing {
                let left = answer.count.exact().and_then(|all| (all - count).to_u64());
                let limit =
                    limit.or(left.filter(|&left| left <= ALL_MISSING)).or(Some(SOME_MISSING));
                let mut listed = Vec::new();
                let take = &mut |requirement| {
                    listed.push(requirement);
                    ControlFlow::Continue(())
                };
                missing = lister(answer.criterion, limit, take)?.then_some(listed);
            }
            let most = most(answer, &net);
            Ok(Share {
                covered: count,
                percent: most.map_or(0.0, |most| percent(count, &most)),
                missing,
            })
        };
        let shares = requirements.answers.iter_mut().map(share).collect::<Result<_>>()?;
        let is_met = |id| {
            let goal =
                chart.map_or(Some(TransitionId::index(id)), |chart| chart.transition_goal(id));
            goal.is_some_and(|goal| covered.meets(Criterion::Transitions, goal))
        };
        Ok(Coverage {
            requirements,
            tests: 0,
            steps: 0,
            misfits: Vec::new(),
            unfinished: None,
            skipped_events: self.suite.skipped_events,
            shares,
            transitions: net.transition_ids().map(is_met).collect(),
            charted: None,
        })
    }
}

impl Coverage {
    fn with_tests(self, replayed: Replayed) -> Self {
        let steps = |(index, sequence): (usize, &Vec<_>)| {
            replayed.calls.get(&index).map_or(sequence.len(), Vec::len) as u64
        };
        let (tests, steps) = (
            replayed.sequences.len() as u64,
            replayed.sequences.iter().enumerate().map(steps).sum(),
        );
        Self { tests, steps, misfits: replayed.misfits, unfinished: replayed.unfinished, ..self }
    }

    pub fn criteria(&self) -> impl Iterator<Item = (&Answer, &Share)> {
        self.requirements.answers.iter().zip(&self.shares)
    }
}

/// An upper bound on the requirements, where one is known and a float can hold it.
fn most(answer: &Answer, net: &Net) -> Option<BigUint> {
    match &answer.count {
        Count::Exact(count) => Some(count.clone()),
        Count::Bounded { upper_log10, .. } => BigUint::from_f64(10_f64.powf(*upper_log10).ceil()),
        _ if answer.criterion == Criterion::Tags => Some(net.tags().len().into()),
        _ => (answer.criterion == Criterion::Transitions).then(|| net.transitions.len().into()),
    }
}
