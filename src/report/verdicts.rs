//! The result of `run`: for a person, as JSON, and as the JUnit XML that CI servers show.

use std::fmt::Write;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::Report;
use super::json::{self, Keys};
use super::words::{self, counted};
use crate::diagnostic::abridged;
use crate::formats::xml::Escaped;
use crate::limits::Stop;
use crate::net::Net;
use crate::setting::Spelling;
use crate::suite::{Outcome, Verdict, Verdicts};

/// The verdicts of tests that were run against an implementation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RunReport {
    /// The limit that cut the run short. The tests that it cut off are inconclusive.
    pub stopped_by: Option<Stop>,
    /// One for each test, in order.
    pub tests: Vec<Outcome>,
    /// If the suite is a log, how many of its events are no step of any test.
    pub skipped_events: Option<u64>,
    model: Arc<str>,
    suite: Arc<str>,
}

/// How many tests have each verdict.
#[derive(Default)]
struct Totals {
    passed: usize,
    failed: usize,
    errors: usize,
    inconclusive: usize,
}

super::result!(RunReport);

impl RunReport {
    pub(crate) fn of(net: &Net, suite: &Arc<str>, mut verdicts: Verdicts) -> Self {
        verdicts.outcomes.iter_mut().for_each(|outcome| outcome.verdict.abridge());
        Self {
            stopped_by: verdicts.stopped_by,
            tests: verdicts.outcomes,
            skipped_events: verdicts.skipped_events,
            model: Arc::clone(&net.file),
            suite: Arc::clone(suite),
        }
    }

    /// Whether some test failed or ended in an error.
    pub fn has_failures(&self) -> bool {
        self.tests.iter().any(|test| test.verdict.is_bad())
    }

    /// The verdicts as JUnit XML. An inconclusive test is a skipped one.
    pub fn junit(&self) -> String {
        let Totals { failed, errors, inconclusive, .. } = self.totals();
        let suite = Escaped(&self.suite);
        let time: std::time::Duration = self.tests.iter().map(|test| test.duration).sum();
        let totals = format!(
            r#"name="{suite}" tests="{}" failures="{failed}" errors="{errors}" time="{:.3}""#,
            self.tests.len(),
            time.as_secs_f64()
        );
        let mut xml =
            format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {totals}>\n");
        _ = writeln!(xml, r#"  <testsuite {totals} skipped="{inconclusive}">"#);
        for (test, name) in self.tests.iter().zip(case_names(&self.tests)) {
            let time = test.duration.as_secs_f64();
            _ = write!(xml, r#"    <testcase name="{name}" classname="{suite}" time="{time:.3}""#);
            let (element, message) = match &test.verdict {
                Verdict::Pass => {
                    xml += "/>\n";
                    continue;
                }
                Verdict::Fail(message) => ("failure", message),
                Verdict::Error(message) => ("error", message),
                Verdict::Inconclusive(message) => ("skipped", message),
            };
            let headline = Escaped(message.lines().next().unwrap_or_default());
            let message = Escaped(message);
            _ = writeln!(
                xml,
                ">\n      <{element} message=\"{headline}\">{message}</{element}>\n    </testcase>"
            );
        }
        xml + "  </testsuite>\n</testsuites>\n"
    }

    fn totals(&self) -> Totals {
        let mut totals = Totals::default();
        for test in &self.tests {
            *match test.verdict {
                Verdict::Pass => &mut totals.passed,
                Verdict::Fail(_) => &mut totals.failed,
                Verdict::Error(_) => &mut totals.errors,
                Verdict::Inconclusive(_) => &mut totals.inconclusive,
            } += 1;
        }
        totals
    }

    fn keys(&self) -> Keys {
        let totals = self.totals();
        let tests = json::list(&self.tests, |test| {
            Keys::default()
                .value("name", &*test.name)
                .value("verdict", test.verdict.name())
                .value("message", test.verdict.message())
        });
        Keys::head(self.stopped_by)
            .figure("passed", totals.passed)
            .figure("failed", totals.failed)
            .figure("errors", totals.errors)
            .figure("inconclusive", totals.inconclusive)
            .value("tests", tests)
            .some_figure("skipped_events", self.skipped_events)
    }
}

impl Report for RunReport {
    /// Each test that did not pass, and then the totals.
    fn text(&self, _: Spelling) -> String {
        let mut lines = Vec::new();
        for Outcome { name, verdict, .. } in &self.tests {
            let is_shown = verdict.is_bad() || self.stopped_by.is_none();
            if let Some(message) = verdict.message().filter(|_| is_shown) {
                lines.push(abridged(format!("{} {name}", verdict.name().to_uppercase())));
                lines.extend(message.lines().map(|line| format!("  {line}")));
            }
        }
        let Totals { passed, failed, errors, inconclusive } = self.totals();
        let tests = counted(self.tests.len(), "test");
        let mut totals = format!("{tests}: {passed} passed, {failed} failed");
        totals.extend((errors > 0).then(|| format!(", {}", counted(errors, "error"))));
        totals.extend((inconclusive > 0).then(|| format!(", {inconclusive} inconclusive")));
        words::lines(lines.into_iter().chain([totals]).chain(words::incomplete(self.stopped_by)))
    }
}

/// The escaped name of each test case. CI servers merge cases of one name, so a second `a` becomes
/// `a (2)`, or takes the next number if some test has that name too.
fn case_names(outcomes: &[Outcome]) -> Vec<String> {
    let names: Vec<_> = outcomes.iter().map(|outcome| Escaped(&outcome.name).to_string()).collect();
    let taken: HashSet<&str> = names.iter().map(String::as_str).collect();
    let mut last_numbers = HashMap::<&str, u64>::new();
    let distinct = names.iter().map(|name| {
        let number = last_numbers.entry(name).or_default();
        loop {
            *number += 1;
            match format!("{name} ({number})") {
                _ if *number == 1 => return name.clone(),
                numbered if !taken.contains(numbered.as_str()) => return numbered,
                _ => {}
            }
        }
    });
    distinct.collect()
}
