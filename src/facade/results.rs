//! What exploring and counting give a caller.

use num_bigint::BigUint;

use crate::count::{Answer, Count, Criterion};
use crate::limits::Stop;
use crate::net::TransitionId;
use crate::results::{GraphSize, RequirementCounts, StandardReport};

/// The size of an occurrence graph and its standard report. What is not proved is `None`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Exploration {
    /// The limit that left this result incomplete.
    pub stopped_by: Option<Stop>,
    /// The reachable markings, or their classes under a reduction.
    pub markings: Count,
    /// One for each marking and binding that is enabled in it.
    pub arcs: Count,
    /// The strongly connected components.
    pub sccs: Option<u64>,
    /// The markings in which nothing is enabled.
    pub dead_markings: Option<u64>,
    /// The markings that can be reached from every marking.
    pub home_markings: Option<u64>,
    /// The names of the transitions that can never occur.
    pub dead_transitions: Option<Vec<String>>,
    /// The names of the transitions that can always occur again.
    pub live_transitions: Option<Vec<String>>,
}

/// The number of requirements of each criterion that was asked for.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Counts {
    /// The limit that left this result incomplete.
    pub stopped_by: Option<Stop>,
    /// The counts of the graph that was built, in the order of [`Criterion::ALL`].
    pub criteria: Vec<(Criterion, Count)>,
    /// The counts of the full graph, where symmetry is the only reduction.
    pub unreduced: Option<Vec<(Criterion, Count)>>,
    /// The names of the transitions that can never occur, if that is proved.
    pub infeasible: Option<Vec<String>>,
}

fn names(size: &GraphSize, transitions: Option<&[TransitionId]>) -> Option<Vec<String>> {
    Some(transitions?.iter().map(|&id| size.net.transition(id).name.to_string()).collect())
}

impl Exploration {
    pub(super) fn of(report: &StandardReport) -> Self {
        let size = &report.size;
        let small = |count: &Option<BigUint>| count.as_ref()?.try_into().ok();
        Self {
            stopped_by: size.stopped_by(),
            markings: size.count(&size.markings),
            arcs: size.count(&size.arcs),
            sccs: small(&report.sccs),
            dead_markings: small(&report.dead_markings),
            home_markings: small(&report.home_markings),
            dead_transitions: names(size, report.dead_transitions.as_deref()),
            live_transitions: names(size, report.live_transitions.as_deref()),
        }
    }
}

impl Counts {
    pub(super) fn of(requirements: &RequirementCounts) -> Self {
        let counts =
            |answers: &[Answer]| answers.iter().map(|a| (a.criterion, a.count.clone())).collect();
        Self {
            stopped_by: requirements.size.stopped_by(),
            criteria: counts(&requirements.answers),
            unreduced: requirements.unreduced.as_deref().map(counts),
            infeasible: names(&requirements.size, requirements.infeasible.as_deref()),
        }
    }

    /// The count of a criterion, if it was asked for.
    pub fn get(&self, criterion: Criterion) -> Option<&Count> {
        self.criteria.iter().find(|(each, _)| *each == criterion).map(|(_, count)| count)
    }
}
