//! The result of `test`.

use std::sync::Arc;

use serde_json::Value;

use super::json::Keys;
use super::words;
use super::{Coverage, CriterionCoverage, Page, Report, RunReport};
use crate::limits::Stop;
use crate::net::Net;
use crate::setting::Spelling;
use crate::suite::{TestEnd, Verdict, suite_line};

/// What testing on the fly came to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TestReport {
    /// The limit that cut the run short.
    pub stopped_by: Option<Stop>,
    /// Why it ended.
    pub ended_by: TestEnd,
    /// The steps of all tests, without those that were taken to shrink a failure.
    pub steps: u64,
    /// What is sure to be covered. If requirements were given up, `missing` has the first of them.
    pub coverage: CriterionCoverage,
    /// Each test that ran from one reset to the next, with its verdict.
    pub run: RunReport,
    measured: Coverage,
    /// Each test as a line of a suite.
    record: String,
    model: Arc<str>,
}

super::result!(TestReport);

impl TestReport {
    pub(crate) fn of(
        net: &Net,
        run: RunReport,
        measured: Coverage,
        record: &[Vec<Value>],
        ended_by: TestEnd,
    ) -> Self {
        let lines =
            run.tests.iter().zip(record).map(|(test, steps)| suite_line(net, &test.name, steps));
        Self {
            stopped_by: run.stopped_by,
            ended_by,
            steps: measured.steps,
            coverage: measured.criteria[0].clone(),
            record: lines.collect(),
            model: Arc::clone(&net.file),
            run,
            measured,
        }
    }

    /// `fail` if a test failed, else `error` if the adapter had one, and else `pass`.
    pub fn verdict(&self) -> &'static str {
        let bad = self.run.tests.iter().map(|test| &test.verdict).filter(|it| it.is_bad());
        bad.min_by_key(|it| !matches!(it, Verdict::Fail(_))).map_or("pass", Verdict::name)
    }

    /// What ran, as a suite in JSON Lines. A step that failed has the result that the model expects.
    pub fn record(&self) -> &str {
        &self.record
    }

    fn summary(&self) -> String {
        let why = match self.ended_by {
            TestEnd::Covered => "every requirement is covered",
            TestEnd::GaveUp => "the rest could not be reached, or no answer shows it",
            TestEnd::Steps => "the bound on steps was met",
            TestEnd::Duration => "the duration is over",
            TestEnd::Failure => "it ended at a failure",
            TestEnd::Stopped => "it was stopped",
        };
        let size = words::suite_size(self.measured.tests, self.steps);
        format!("{}: {} after {size}; {why}", self.model, self.verdict())
    }

    fn keys(&self) -> Keys {
        let bad = self.run.tests.iter().filter(|test| test.verdict.is_bad());
        Keys::head(self.stopped_by)
            .value("verdict", self.verdict())
            .value("ended_by", self.ended_by.name())
            .figure("tests", self.measured.tests)
            .figure("steps", self.steps)
            .value("criteria", self.measured.criteria_keys())
            .value("failures", Value::from_iter(bad.map(super::verdicts::outcome_keys)))
    }
}

impl Report for TestReport {
    fn text(&self, _: Spelling) -> String {
        let mut text = words::lines(
            self.run.troubles().chain([self.summary()]).chain(words::incomplete(self.stopped_by)),
        );
        text += &format!("\n{}", self.measured.table());
        if let Some(missing) = self.coverage.missing.as_ref().filter(|missing| !missing.is_empty())
        {
            let more = if self.coverage.lists_all_missing() { "" } else { ", the first of more" };
            text += &format!("\nGiven up{more}:\n");
            text.extend(missing.iter().map(|each| format!("  {each}\n")));
        }
        text
    }

    fn page(&self) -> Page {
        let mut page = Page::titled(&format!("Testing against {}", self.model));
        page.text(&self.summary());
        page.bars(&self.measured.table(), &[self.coverage.percent / 100.0]);
        self.run.add_troubles(&mut page);
        if let Some(missing) = self.coverage.missing.as_ref().filter(|missing| !missing.is_empty())
        {
            page.heading("Given up");
            page.list(missing.iter().map(|each| (each.to_string(), each.way_line())));
        }
        page
    }
}
