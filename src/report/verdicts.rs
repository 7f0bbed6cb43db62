//! The result of `run`: for a person, as JSON, and as the JUnit XML that CI servers show.

use std::fmt::Write;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::json::{self, Keys};
use super::words::{self, counted};
use super::{Page, Report, Table};
use crate::diagnostic::abridged;
use crate::formats::xml::Escaped;
use crate::limits::Stop;
use crate::net::Net;
use crate::setting::Spelling;
use crate::suite::{Outcome, Verdict, Verdicts, suite_line};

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
    /// The tests that failed, as a suite.
    failures: String,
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
        let failed =
            verdicts.outcomes.iter().filter_map(|test| Some((&test.name, test.failure.as_ref()?)));
        // A failure that was shrunk stands for the others of its cause.
        let shrunk: HashSet<_> =
            failed.clone().filter(|it| it.1.shrunk.is_some()).map(|it| &it.1.cause).collect();
        let kept = failed
            .filter(|(_, failure)| failure.shrunk.is_some() || !shrunk.contains(&failure.cause));
        let failures = kept.map(|(name, failure)| suite_line(net, name, &failure.test)).collect();
        drop(shrunk);
        Self {
            failures,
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

    /// Whether some test was inconclusive.
    pub fn has_inconclusive(&self) -> bool {
        self.totals().inconclusive > 0
    }

    /// The tests that failed, as a suite in JSON Lines. Each ends at its failure, with the result that
    /// the model expects there. One that was shrunk stands for all with its cause.
    pub fn failures(&self) -> &str {
        &self.failures
    }

    /// The tests that did not pass, with those of one cause together. A shrunk one comes first, or else
    /// the one that failed soonest.
    fn groups(&self) -> Vec<Vec<&Outcome>> {
        let (mut groups, mut numbers) = (Vec::<Vec<_>>::new(), HashMap::new());
        // The tests that a limit or a failure kept from running need no word each.
        let is_shown = |it: &&Outcome| {
            it.verdict.is_bad() || (self.stopped_by.is_none() && !it.duration.is_zero())
        };
        for test in self.tests.iter().filter(|test| test.verdict != Verdict::Pass).filter(is_shown)
        {
            let fresh = groups.len();
            let number = test
                .failure
                .as_ref()
                .map_or(fresh, |it| *numbers.entry(&it.cause).or_insert(fresh));
            groups.resize(groups.len().max(number + 1), Vec::new());
            groups[number].push(test);
        }
        groups.iter_mut().for_each(|group| {
            let rank =
                |at: &usize| group[*at].failure.as_ref().map(|it| (it.shrunk.is_none(), it.step));
            let clearest = (0..group.len()).min_by_key(rank).unwrap_or(0);
            group[..=clearest].rotate_right(1);
        });
        groups
    }

    /// The lines on the tests that did not pass.
    pub(super) fn troubles(&self) -> impl Iterator<Item = String> {
        self.groups().into_iter().flat_map(|group| {
            let (heading, lines) = describe(&group);
            [heading].into_iter().chain(lines.into_iter().map(|line| format!("  {line}")))
        })
    }

    pub(super) fn add_troubles(&self, page: &mut Page) {
        for (heading, lines) in self.groups().iter().map(|group| describe(group)) {
            page.heading(&heading);
            page.preformatted(&lines.join("\n"));
        }
    }

    fn totals_line(&self) -> String {
        let Totals { passed, failed, errors, inconclusive } = self.totals();
        let mut totals =
            format!("{}: {passed} passed, {failed} failed", counted(self.tests.len(), "test"));
        totals.extend((errors > 0).then(|| format!(", {}", counted(errors, "error"))));
        totals.extend((inconclusive > 0).then(|| format!(", {inconclusive} inconclusive")));
        totals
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
            let steps = test.failure.iter().flat_map(|failure| &failure.lines);
            let message = steps.fold(message.clone(), |all, line| all + "\n" + line);
            let message = Escaped(&message);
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
        Keys::head(self.stopped_by)
            .figure("passed", totals.passed)
            .figure("failed", totals.failed)
            .figure("errors", totals.errors)
            .figure("inconclusive", totals.inconclusive)
            .value("tests", json::list(&self.tests, outcome_keys))
            .some_figure("skipped_events", self.skipped_events)
    }
}

pub(super) fn outcome_keys(test: &Outcome) -> Keys {
    let explained = test.failure.as_ref().map(|failure| {
        let keys = Keys::default()
            .figure("step", failure.step)
            .value("cause", abridged(failure.cause.clone()));
        // A result may be `null`, which is a value here.
        let values = [("expected", failure.expected.first()), ("actual", failure.actual.as_ref())];
        let values =
            values.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?.clone())));
        keys.and(Keys(values.collect()))
            .value("allowed", (failure.expected.len() > 1).then_some(&failure.expected[..]))
            .value("last_steps", &failure.last_steps[..])
            .value("shrunk", failure.shrunk.as_deref())
    });
    Keys::default()
        .value("name", &*test.name)
        .value("verdict", test.verdict.name())
        .value("message", test.verdict.message())
        .and(explained)
}

/// The heading of some tests with one cause, and the lines under it.
fn describe(group: &[&Outcome]) -> (String, Vec<String>) {
    let Outcome { name, verdict, failure, .. } = group[0];
    let message = verdict.message().unwrap_or_default().lines().map(str::to_owned);
    let others: Vec<_> = group[1..].iter().map(|test| test.name.clone()).collect();
    let others =
        (!others.is_empty()).then(|| format!("the same cause fails {}", words::some_of(&others)));
    let lines =
        message.chain(failure.iter().flat_map(|failure| failure.lines.clone())).chain(others);
    (abridged(format!("{} {name}", verdict.name().to_uppercase())), lines.map(abridged).collect())
}

impl Report for RunReport {
    /// The tests that did not pass, and then the totals.
    fn text(&self, _: Spelling) -> String {
        words::lines(
            self.troubles().chain([self.totals_line()]).chain(words::incomplete(self.stopped_by)),
        )
    }

    fn page(&self) -> Page {
        let mut page = Page::titled(&format!("{} against {}", self.suite, self.model));
        [self.totals_line()]
            .iter()
            .chain(&words::incomplete(self.stopped_by))
            .for_each(|it| page.text(it));
        self.add_troubles(&mut page);
        let mut table = Table::new(["test", "verdict"]);
        self.tests.iter().for_each(|test| table.row([&test.name, test.verdict.name()]));
        page.heading("All tests");
        page.table(&table);
        page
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
