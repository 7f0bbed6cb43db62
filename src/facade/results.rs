//! What exploring and counting give a caller.

use crate::count::{Answer, Count, Criterion, Requirements};
use crate::explore::{Ending, Extent, Survey};
use crate::limits::Stop;
use crate::net::TransitionId;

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

fn names(extent: &Extent, transitions: Option<&[TransitionId]>) -> Option<Vec<String>> {
    Some(transitions?.iter().map(|&id| extent.net.transition(id).name.to_string()).collect())
}

impl Exploration {
    pub(super) fn of(Survey { extent, properties, .. }: &Survey) -> Self {
        let figure = |found: u64| match extent.ending {
            Ending::Complete => Count::Exact(found.into()),
            Ending::Unbounded(_) => Count::Infinite,
            Ending::Stopped(_) => Count::AtLeast(found.into()),
        };
        Self {
            stopped_by: extent.stopped_by(),
            markings: figure(extent.markings),
            arcs: figure(extent.arcs),
            sccs: properties.sccs,
            dead_markings: properties.dead_markings,
            home_markings: properties.home_markings,
            dead_transitions: names(extent, properties.dead_transitions.as_deref()),
            live_transitions: names(extent, properties.live_transitions.as_deref()),
        }
    }
}

impl Counts {
    pub(super) fn of(requirements: &Requirements) -> Self {
        let counts =
            |answers: &[Answer]| answers.iter().map(|a| (a.criterion, a.count.clone())).collect();
        Self {
            stopped_by: requirements.extent.stopped_by(),
            criteria: counts(&requirements.answers),
            unreduced: requirements.unreduced.as_deref().map(counts),
            infeasible: names(&requirements.extent, requirements.infeasible.as_deref()),
        }
    }

    /// The count of a criterion, if it was asked for.
    pub fn get(&self, criterion: Criterion) -> Option<&Count> {
        self.criteria.iter().find(|(each, _)| *each == criterion).map(|(_, count)| count)
    }
}
