//! The result of `cover`.

use std::sync::Arc;

use num_bigint::BigUint;
use serde_json::Value;

use super::json::{self, Keys};
use super::words::{self, counted, printable};
use super::{Counts, Digits, Page, Report, Requirement, Row, Table};
use crate::count::{Count, Criterion};
use crate::diagnostic::Diagnostic;
use crate::limits::Stop;
use crate::setting::Spelling;
use crate::suite::{self, Misfit};

/// What a suite covers.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Coverage {
    /// The limit that left this result incomplete.
    pub stopped_by: Option<Stop>,
    /// What there is to cover, and on which graph.
    pub required: Counts,
    /// One for each criterion that was asked for, in the order of [`Criterion::ALL`].
    pub criteria: Vec<CriterionCoverage>,
    /// The number of tests that the model can follow.
    pub tests: u64,
    /// The number of steps in those.
    pub steps: u64,
    /// If the suite is a log, how many of its events are no step of any test.
    pub skipped_events: Option<u64>,
    /// The tests that the model cannot follow. They cover nothing.
    pub misfits: Vec<Misfit>,
    /// For a log and a net with final markings: the traces that fit, but reach none of those.
    pub unfinished: Option<Vec<Unfinished>>,
    /// For a net with silent transitions: what is covered of the others.
    pub visible_transitions: Option<VisibleCoverage>,
    model: Arc<str>,
    suite: Arc<str>,
    pub(crate) pictures: Page,
}

/// A trace that fits the model and stops short of a final marking.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unfinished {
    /// The name of the trace.
    pub test: String,
    /// The line of the log on which it starts.
    pub line: u64,
}

/// What a suite covers of the transitions that are not silent.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct VisibleCoverage {
    /// How many there are, without those that are proved never to occur.
    pub required: u64,
    /// How many of them the suite covers.
    pub covered: u64,
    /// Rounded down to two decimals.
    pub percent: f64,
}

impl VisibleCoverage {
    fn of(found: &suite::Coverage) -> Option<Self> {
        let transitions = &found.requirements.size.net.transitions;
        let mut counts = Vec::from_iter(transitions.iter().map(|transition| !transition.silent));
        counts.contains(&false).then_some(())?;
        found.requirements.infeasible.iter().flatten().for_each(|id| counts[id.index()] = false);
        let counted = counts.iter().zip(&found.transitions).filter(|(counts, _)| **counts);
        let required = counted.clone().count() as u64;
        let covered = counted.filter(|(_, is_met)| **is_met).count() as u64;
        Some(Self { required, covered, percent: suite::percent(covered, &required.into()) })
    }

    fn keys(&self) -> Keys {
        let keys =
            Keys::default().figure("required", self.required).figure("covered", self.covered);
        keys.value("percent", self.percent)
    }
}

/// What a suite covers of one criterion.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CriterionCoverage {
    /// The criterion.
    pub criterion: Criterion,
    /// How many requirements it sets.
    pub required: Count,
    /// How many of them the suite covers.
    pub covered: u64,
    /// Rounded down to two decimals, and of the most that the requirements can be.
    pub percent: f64,
    /// The first that are not covered, if they were asked for and the whole graph was built.
    pub missing: Option<Vec<Requirement>>,
}

impl CriterionCoverage {
    /// Whether `missing` lists all that is not covered.
    pub fn lists_all_missing(&self) -> bool {
        let listed = self.missing.as_ref().map(|list| BigUint::from(self.covered) + list.len());
        listed.is_some() && listed.as_ref() == self.required.exact()
    }

    /// The heading of the list of what is missing, and that list, unless it is empty.
    fn listing(&self) -> Option<(String, &[Requirement])> {
        let missing = self.missing.as_deref().filter(|missing| !missing.is_empty())?;
        let cut = if self.lists_all_missing() { "" } else { ", the first of more" };
        Some((format!("Missing from {}: {}{cut}", self.criterion, missing.len()), missing))
    }

    fn keys(&self) -> Keys {
        let missing = self.missing.as_deref();
        Keys::default()
            .figure("covered", self.covered)
            .value("percent", self.percent)
            .value("missing", missing.map(|missing| json::list(missing, Requirement::keys)))
            .value("missing_complete", missing.map(|_| self.lists_all_missing()))
    }
}

impl Misfit {
    /// This as an error at its line in the file `suite`.
    pub fn diagnostic(&self, suite: &str) -> Diagnostic {
        let [headline, notes @ ..] = self.lines().map(|line| printable(&line).into_owned());
        let error = Diagnostic::error(headline).at_line(suite, self.line as usize, None);
        notes.into_iter().fold(error, Diagnostic::note)
    }

    fn keys(&self) -> Keys {
        Keys::default()
            .value("test", &*self.test)
            .figure("line", self.line)
            .figure("step", self.step)
            .value("message", &*self.message)
            .value("marking", &*self.marking)
            .value("enabled", &self.enabled[..])
    }
}

super::result!(Coverage);
super::equal_by!(Coverage: stopped_by, criteria, misfits);

impl Coverage {
    pub(crate) fn of(found: suite::Coverage, suite: &Arc<str>) -> Self {
        let net = &found.requirements.size.net;
        let criteria = found.criteria().map(|(answer, share)| CriterionCoverage {
            criterion: answer.criterion,
            required: answer.count.clone(),
            covered: share.covered,
            percent: share.percent,
            missing: share.missing.as_ref().map(|missing| {
                missing.iter().map(|each| Requirement::of(net, answer.criterion, each)).collect()
            }),
        });
        Self {
            stopped_by: found.requirements.size.stopped_by(),
            visible_transitions: VisibleCoverage::of(&found),
            required: Counts::of(&found.requirements),
            criteria: criteria.collect(),
            tests: found.tests,
            steps: found.steps,
            skipped_events: found.skipped_events,
            model: Arc::clone(&net.file),
            suite: Arc::clone(suite),
            pictures: Page::default(),
            misfits: found.misfits,
            unfinished: found
                .unfinished
                .map(|all| all.into_iter().map(|(test, line)| Unfinished { test, line }).collect()),
        }
    }

    /// The share of the suite's tests that the model cannot follow, in percent.
    pub fn misfit_percent(&self) -> f64 {
        let misfits = self.misfits.len() as f64;
        100.0 * misfits / (misfits + self.tests as f64).max(1.0)
    }

    /// What is said of the visible transitions and of the unfinished traces.
    fn log_lines(&self) -> Vec<String> {
        let visible =
            self.visible_transitions.map(|VisibleCoverage { required, covered, percent }| {
                format!("Visible transitions: {covered} of {required} covered, {percent:.2}%")
            });
        let unfinished = self.unfinished.as_ref().filter(|all| !all.is_empty()).map(|all| {
            let names = Vec::from_iter(all.iter().map(|each| each.test.clone()));
            format!(
                "Short of a final marking: {}: {}",
                counted(all.len(), "trace"),
                words::some_of(&names)
            )
        });
        visible.into_iter().chain(unfinished).collect()
    }

    pub(super) fn table(&self) -> Table {
        let mut table = Table::new(["criterion", "required", "covered", "percent"]);
        for (count, share) in self.required.details.iter().zip(&self.criteria) {
            let is_least = matches!(share.required, Count::Bounded { .. } | Count::AtLeast(_));
            let percent =
                format!("{}{:.2}%", if is_least { "at least " } else { "" }, share.percent);
            table.row([
                count.label(),
                share.required.to_string(),
                share.covered.to_string(),
                percent,
            ]);
        }
        table
    }

    /// The value of the key `criteria`.
    pub(super) fn criteria_keys(&self) -> Value {
        let all = self.required.details.iter().zip(&self.criteria);
        all.map(|(count, share)| (count.criterion.name(), count.keys().and(share.keys()))).collect()
    }

    fn keys(&self) -> Keys {
        Keys::head(self.stopped_by)
            .and(self.required.graph.keys())
            .value("suite", &*self.suite)
            .figure("tests", self.tests)
            .figure("steps", self.steps)
            .some_figure("skipped_events", self.skipped_events)
            .some_figure("max_length", self.required.paths.max_length)
            .value("criteria", self.criteria_keys())
            .value("misfits", json::list(&self.misfits, Misfit::keys))
            .value(
                "visible_transitions",
                self.visible_transitions.as_ref().map(VisibleCoverage::keys),
            )
            .value(
                "unfinished",
                self.unfinished.as_ref().map(|all| {
                    json::list(all, |each| {
                        Keys::default().value("test", &*each.test).figure("line", each.line)
                    })
                }),
            )
    }
}

impl Report for Coverage {
    fn text(&self, spelling: Spelling) -> String {
        let mut size = format!("{}: {}", self.suite, words::suite_size(self.tests, self.steps));
        if !self.misfits.is_empty() {
            let tests = counted(self.misfits.len(), "test");
            size += &format!(", not counting {tests} that the model cannot follow");
        }
        if let Some(events @ 1..) = self.skipped_events {
            size += &format!("; {} skipped", counted(events, "event"));
        }
        let mut text = self.required.head(spelling);
        text += &words::lines([size].into_iter().chain(self.required.length_line()));
        text += &format!("\n{}", self.table());
        text.extend(self.log_lines().iter().map(|line| format!("\n{}\n", printable(line))));
        text.extend(self.required.uncounted_line().map(|line| format!("\n{}\n", printable(&line))));
        for share in &self.criteria {
            let Some((heading, missing)) = share.listing() else { continue };
            text += &match share.lists_all_missing() {
                true => format!("\n{heading}\n"),
                false => format!("\n{heading} (see {})\n", spelling(&"limit".into())),
            };
            for each in missing {
                text += &format!("  {each}\n");
                text.extend(each.way_line().map(|way| format!("    {way}\n")));
            }
        }
        text
    }

    fn rows(&self, digits: Digits) -> Vec<Row> {
        let mut row = self.required.graph.row(&self.model, self.stopped_by, digits);
        let cell = |share: &CriterionCoverage| {
            (share.criterion.name().into(), format!("{:.2}%", share.percent))
        };
        row.extend(self.criteria.iter().map(cell));
        vec![row]
    }

    fn page(&self) -> Page {
        let mut page = Page::titled(&format!("What {} covers of {}", self.suite, self.model));
        page.text(&self.required.head(ToString::to_string));
        page.text(&words::suite_size(self.tests, self.steps));
        let shares: Vec<_> = self.criteria.iter().map(|share| share.percent / 100.0).collect();
        page.bars(&self.table(), &shares);
        self.log_lines().iter().for_each(|line| page.text(line));
        if !self.misfits.is_empty() {
            page.heading("Tests that the model cannot follow");
            page.list(self.misfits.iter().map(|misfit| {
                (format!("{}, step {}: {}", misfit.test, misfit.step, misfit.message), None)
            }));
        }
        page.append(&self.pictures);
        for (heading, missing) in self.criteria.iter().filter_map(CriterionCoverage::listing) {
            page.heading(&heading);
            page.list(missing.iter().map(|each| (each.to_string(), each.way_line())));
        }
        page
    }
}
