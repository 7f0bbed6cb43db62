//! The questions of `explore` and `count`, and how each back end answers them.

use super::{Listing, Question};
use crate::count::{Answer, Count, Criterion, PathOptions, partial_answers};
use crate::error::Result;
use crate::explore::{self, ReportQuestion, Rival};
use crate::limits::Limits;
use crate::reduce::{Reduced, Reductions};
use crate::results::{Check, Detail, GraphSize, RequirementCounts, StandardReport};
use crate::symbolic::Diagrams;

/// Turns the size of a quotient by symmetry into that of the full graph, and gives its dead markings.
fn unreduce(size: &mut GraphSize) -> Option<num_bigint::BigUint> {
    let full = size.symmetry.take()?.unreduced?;
    size.reductions = Reductions::default();
    size.markings = full.markings;
    size.arcs = full.arcs;
    Some(full.dead_markings)
}

impl Question<'_> for ReportQuestion<'_> {
    type Answer = StandardReport;

    fn by_listing(
        &self,
        reduced: &Reduced,
        rival: Option<&dyn Rival>,
        limits: &Limits,
    ) -> Result<StandardReport> {
        explore::standard_report(reduced, *self, rival, limits)
    }

    fn by_diagrams(&self, mut diagrams: Diagrams<'_>) -> Result<StandardReport> {
        diagrams.report(self.detail, self.checks)
    }

    fn by_quotient(&self, quotient: &Reduced, limits: &Limits) -> Result<Option<StandardReport>> {
        let mut report = self.by_listing(quotient, None, limits)?;
        let Some(dead) = unreduce(&mut report.size) else { return Ok(None) };
        let one = 1_u8.into();
        // A sole dead marking is a home marking just when its orbit is one. Of several, none is.
        report.home_markings =
            report.home_markings.filter(|orbits| dead >= one || orbits.bits() == 0);
        report.home_markings =
            report.home_markings.map(|orbits| if dead > one { 0_u8.into() } else { orbits });
        report.dead_markings = report.dead_markings.map(|_| dead);
        report.first_dead_markings.iter_mut().for_each(|dead| dead.node = None);
        if report.sccs.take().is_some() {
            let home = if report.home_markings.is_none() { " and home markings" } else { "" };
            report
                .notes
                .push(format!("the graph was not listed, so its components{home} are left out"));
        }
        Ok(Some(report))
    }

    fn uses_quotient(&self) -> bool {
        true
    }

    fn needs_listing(&self) -> Option<&'static str> {
        self.extended.map(|_| "fairness and the lists of markings")
    }

    fn by_size(&self, size: GraphSize) -> Result<StandardReport> {
        Ok(StandardReport::new(size))
    }

    fn size<'a>(&self, answer: &'a mut StandardReport) -> &'a mut GraphSize {
        &mut answer.size
    }

    fn listing_adds(&self, report: Option<&StandardReport>) -> Option<Listing> {
        let lacks = |has: fn(&StandardReport) -> bool| !report.is_some_and(has);
        let checks_deadlock = self.checks.contains(&Check::Deadlock);
        match self.detail {
            Detail::Full if lacks(|it| it.sccs.is_some()) => Some(Listing::Graph),
            Detail::Markings if lacks(|it| it.dead_markings.is_some()) => Some(Listing::Markings),
            _ if checks_deadlock && lacks(|it| it.verdicts.can_deadlock.is_some()) => {
                Some(Listing::Markings)
            }
            _ => None,
        }
    }

    fn add_partial(&self, report: &mut StandardReport, partial: StandardReport) {
        if partial.verdicts.can_deadlock == Some(true) && report.first_dead_markings.is_empty() {
            report.verdicts.can_deadlock = Some(true);
            report.first_dead_markings = partial.first_dead_markings;
        }
    }
}

/// The number of requirements of each of the `criteria`.
pub(crate) struct CountQuestion<'a> {
    pub criteria: &'a [Criterion],
    pub options: &'a PathOptions,
}

impl Question<'_> for CountQuestion<'_> {
    type Answer = RequirementCounts;

    fn by_listing(
        &self,
        reduced: &Reduced,
        rival: Option<&dyn Rival>,
        limits: &Limits,
    ) -> Result<RequirementCounts> {
        explore::count_requirements(reduced, self.criteria, self.options, rival, limits)
    }

    fn by_diagrams(&self, mut diagrams: Diagrams<'_>) -> Result<RequirementCounts> {
        diagrams.counts(self.criteria, self.options)
    }

    fn by_quotient(
        &self,
        quotient: &Reduced,
        limits: &Limits,
    ) -> Result<Option<RequirementCounts>> {
        let mut counts = self.by_listing(quotient, None, limits)?;
        let full = unreduce(&mut counts.size).and(counts.unreduced.take());
        Ok(full.map(|answers| RequirementCounts { answers, ..counts }))
    }

    fn uses_quotient(&self) -> bool {
        Criterion::named(self.criteria).next().is_none()
    }

    fn needs_listing(&self) -> Option<&'static str> {
        let is_named = Criterion::named(self.criteria).next().is_some();
        self.options
            .max_length
            .filter(|_| is_named)
            .map(|_| "sequences, calls and tags within a length")
    }

    fn by_size(&self, size: GraphSize) -> Result<RequirementCounts> {
        let found = [size.markings.clone(), 0_u8.into(), 0_u8.into(), 0_u8.into()];
        let named = Criterion::named(self.criteria)
            .map(|it| Answer::plain(it, Count::AtLeast(0_u8.into())));
        Ok(RequirementCounts {
            size,
            options: self.options.clone(),
            answers: partial_answers(false, found, self.criteria)
                .into_iter()
                .chain(named)
                .collect(),
            infeasible: None,
            unseen: None,
            arcs_dropped: false,
            is_shared: false,
            unreduced: None,
        })
    }

    fn size<'a>(&self, answer: &'a mut RequirementCounts) -> &'a mut GraphSize {
        &mut answer.size
    }

    fn depth(&self) -> Option<u64> {
        self.options.max_length
    }

    fn listing_adds(&self, counts: Option<&RequirementCounts>) -> Option<Listing> {
        let is_open = |criterion: &Criterion| {
            let count =
                counts.and_then(|counts| counts.get(*criterion)).map(|answer| &answer.count);
            let needs_arcs = criterion.is_about_paths() || criterion.length(self.options) > 1;
            needs_arcs && !matches!(count, Some(Count::Exact(_) | Count::Infinite))
        };
        self.criteria.iter().any(is_open).then_some(Listing::Graph)
    }

    fn is_listed(&self, counts: &RequirementCounts) -> bool {
        !counts.arcs_dropped
    }

    fn quotient_adds(&self, counts: &RequirementCounts) -> bool {
        self.listing_adds(Some(counts)).is_some()
    }

    fn add_lifted(&self, counts: &mut RequirementCounts, lifted: RequirementCounts) {
        let spread = |count: &Count| match count {
            Count::Exact(_) | Count::Infinite => -1.0,
            Count::Bounded { lower_log10, upper_log10 } => upper_log10 - lower_log10,
            Count::AtLeast(_) => f64::INFINITY,
        };
        for (answer, lifted) in counts.answers.iter_mut().zip(lifted.answers) {
            if spread(&lifted.count) < spread(&answer.count) {
                *answer = lifted;
            }
        }
        counts.size.stopped_later = counts.size.stopped_later.or(lifted.size.stopped_later);
    }
}
