//! The checks of a standard report, by the portfolio where the graph cannot be listed.

use std::sync::{Mutex, PoisonError};

use super::portfolio::{Means, Portfolio};
use super::{ReportQuestion, Strategy};
use crate::engine::Stepper;
use crate::error::Result;
use crate::property::{Claim, Standard};
use crate::results::{Check, DeadMarking, EngineKind, Reason, StandardReport};

/// The unit of the portfolio's round is at most this part of the work that the report has had.
const PART_OF_REPORT: f64 = 1.0 / 8.0;

impl Strategy {
    /// The standard report, with the verdicts of its checks.
    pub fn report(&self, question: &ReportQuestion<'_>) -> Result<StandardReport> {
        let checks = question.checks;
        if checks.is_empty() || self.engine != EngineKind::Auto || self.net.may_lose_steps() {
            return self.answer(question);
        }
        let portfolio = |checks: &[Check]| {
            let claim = |check: &Check| match check {
                Check::Deadlock => Claim::Standard(Standard::DeadlockFree),
                Check::DeadTransition => Claim::Standard(Standard::QuasiLive),
            };
            Portfolio::new(self, checks.iter().map(claim).collect(), Means::Others)
        };
        // It runs beside the report, which may take all the time that there is.
        let beside = Mutex::new(None);
        let turn = |work: f64| {
            let mut beside = beside.lock().unwrap_or_else(PoisonError::into_inner);
            if let Ok(portfolio) = beside.get_or_insert_with(|| portfolio(checks))
                && let Err(fault) = portfolio.run((work * PART_OF_REPORT) as u64)
            {
                *beside = Some(Err(fault));
            }
        };
        let mut report = self.answer_beside(question, Some(&turn))?;
        let is_open = |report: &StandardReport, check: Check| match check {
            Check::Deadlock => report.verdicts.can_deadlock.is_none(),
            Check::DeadTransition => report.verdicts.dead_transitions.is_none(),
        };
        if let Some(portfolio) = beside.into_inner().unwrap_or_else(PoisonError::into_inner) {
            portfolio?.fill(checks, &mut report)?;
        }
        let open: Vec<_> =
            checks.iter().copied().filter(|&check| is_open(&report, check)).collect();
        if !open.is_empty() && self.limits.check_time().is_ok() {
            let mut portfolio = portfolio(&open)?;
            portfolio.run(u64::MAX)?;
            portfolio.fill(&open, &mut report)?;
        }
        Ok(report)
    }
}

impl Portfolio<'_> {
    /// Adds the verdicts that a report lacks. Its claims are those of `checks`.
    fn fill(&self, checks: &[Check], report: &mut StandardReport) -> Result<()> {
        for (check, answer) in checks.iter().zip(self.answers().each) {
            let Some(found) = answer.finding else { continue };
            if *check == Check::DeadTransition {
                let dead = answer.reasons.into_iter().flat_map(|reason| match reason {
                    Reason::DeadTransitions { transitions, .. } => transitions,
                    _ => Vec::new(),
                });
                report.verdicts.dead_transitions.get_or_insert_with(|| dead.collect());
            } else if report.verdicts.can_deadlock.replace(found.is(false)).is_none()
                && let Some(trace) = found.trace
            {
                let engine = self.engine();
                let mut cells = engine.initial();
                Stepper::new(engine.clone()).follow(&trace.prefix, &mut cells)?;
                let (marking, steps) = (engine.marking(&cells), trace.prefix.clone());
                report.first_dead_markings.push(DeadMarking { node: None, marking, steps });
            }
        }
        Ok(())
    }
}
