//! The one place where a question about a net goes to a back end.
//!
//! A caller states a [`Question`] and gets one of the [`results`](crate::results). It never learns
//! the types of the back end that answered.

use std::sync::{Arc, OnceLock};

use crate::count::{Criterion, PathOptions};
use crate::error::Result;
use crate::explore::{self};
use crate::limits::Limits;
use crate::net::Net;
use crate::reduce::{self, Reduced, Reductions};
use crate::results::{Check, Detail, RequirementCounts, StandardReport};

/// A net with its reductions and limits, ready for any number of questions.
pub(crate) struct Strategy {
    net: Arc<Net>,
    reductions: Reductions,
    limits: Limits,
    /// Built for the first question that needs it, since not every back end does.
    reduced: OnceLock<Result<Reduced>>,
}

/// Something that can be asked about a net. It has a method for each back end.
pub(crate) trait Question {
    type Answer;

    /// Answers by listing the markings of the reduced net.
    fn by_listing(&self, reduced: &Reduced, limits: &Limits) -> Result<Self::Answer>;
}

impl Strategy {
    pub fn new(net: Arc<Net>, reductions: &Reductions, limits: &Limits) -> Self {
        Self {
            net,
            reductions: reductions.clone(),
            limits: limits.clone(),
            reduced: OnceLock::new(),
        }
    }

    /// Chooses the back end for a question, and has it answer on the current thread pool.
    pub fn answer<Q: Question>(&self, question: &Q) -> Result<Q::Answer> {
        question.by_listing(self.reduced()?, &self.limits)
    }

    /// The net's engine under its reductions, for listing markings and for firing tests.
    pub fn reduced(&self) -> Result<&Reduced> {
        let build = || {
            let engine = crate::engine::choose(Arc::clone(&self.net), &self.limits)?;
            reduce::stack(engine, &self.reductions, &self.limits)
        };
        self.reduced.get_or_init(build).as_ref().map_err(Clone::clone)
    }
}

/// The size of the graph, as much of the standard report as `detail` says, and verdicts.
pub(crate) struct ReportQuestion<'a> {
    pub detail: Detail,
    pub checks: &'a [Check],
}

impl Question for ReportQuestion<'_> {
    type Answer = StandardReport;

    fn by_listing(&self, reduced: &Reduced, limits: &Limits) -> Result<StandardReport> {
        explore::standard_report(reduced, self.detail, self.checks, limits)
    }
}

/// The number of requirements of each of the `criteria`.
pub(crate) struct CountQuestion<'a> {
    pub criteria: &'a [Criterion],
    pub options: &'a PathOptions,
}

impl Question for CountQuestion<'_> {
    type Answer = RequirementCounts;

    fn by_listing(&self, reduced: &Reduced, limits: &Limits) -> Result<RequirementCounts> {
        explore::count_requirements(reduced, self.criteria, self.options, limits)
    }
}
