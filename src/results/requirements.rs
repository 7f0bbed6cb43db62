//! How many requirements each coverage criterion sets.

use super::{GraphSize, UnseenTransitions};
use crate::count::{Answer, Criterion, PathOptions};
use crate::net::TransitionId;

#[derive(Clone, Debug)]
pub(crate) struct RequirementCounts {
    pub size: GraphSize,
    pub options: PathOptions,
    /// One for each criterion that was wanted, in the order of `Criterion::ALL`.
    pub answers: Vec<Answer>,
    /// The transitions that can never occur, if that is proved.
    pub infeasible: Option<Vec<TransitionId>>,
    /// Present in place of `infeasible`, if the graph lacks some that may still occur.
    pub unseen: Option<UnseenTransitions>,
    /// Whether paths were wanted, but the arcs did not fit in memory.
    pub arcs_dropped: bool,
    /// The answers for the full graph, where symmetry is the only reduction.
    pub unreduced: Option<Vec<Answer>>,
}

impl RequirementCounts {
    pub fn get(&self, criterion: Criterion) -> Option<&Answer> {
        self.answers.iter().find(|answer| answer.criterion == criterion)
    }
}
