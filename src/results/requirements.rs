//! How many requirements each coverage criterion sets.

use std::sync::Arc;

use super::{Ending, EngineKind, GraphSize, UnseenTransitions};
use crate::count::{Answer, Count, Criterion, PathOptions};
use crate::limits::Stop;
use crate::net::{Net, TransitionId};

#[derive(Clone, Debug)]
pub(crate) struct RequirementCounts {
    pub size: GraphSize,
    pub options: PathOptions,
    /// One for each criterion that was wanted, in the order of `Criterion::KNOWN`.
    pub answers: Vec<Answer>,
    /// The transitions that can never occur, if that is proved.
    pub infeasible: Option<Vec<TransitionId>>,
    /// Present in place of `infeasible`, if the graph lacks some that may still occur.
    pub unseen: Option<UnseenTransitions>,
    /// Whether paths were wanted, but the arcs did not fit in memory.
    pub arcs_dropped: bool,
    /// Several processes shared the search, and those keep no arcs.
    pub is_shared: bool,
    /// The answers for the full graph, where symmetry is the only reduction.
    pub unreduced: Option<Vec<Answer>>,
}

impl RequirementCounts {
    /// For a graph of which nothing is known.
    pub fn unknown(net: &Arc<Net>, criterion: Criterion, options: &PathOptions) -> Self {
        let has_none = (criterion.is_about_calls() && !net.has_calls())
            || (criterion == Criterion::Tags && net.tags().is_empty());
        let count = if has_none { Count::Exact } else { Count::AtLeast };
        Self {
            size: GraphSize::new(
                Arc::clone(net),
                EngineKind::Explicit,
                Ending::Stopped(Stop::MaxMarkings),
            ),
            options: options.clone(),
            answers: vec![Answer::plain(criterion, count(0_u8.into()))],
            infeasible: None,
            unseen: None,
            arcs_dropped: false,
            is_shared: false,
            unreduced: None,
        }
    }

    pub fn get(&self, criterion: Criterion) -> Option<&Answer> {
        self.answers.iter().find(|answer| answer.criterion == criterion)
    }
}
