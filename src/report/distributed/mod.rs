//! The results of `unfold` and `derive`, and derived tests as a chart and as TTCN-3.

mod chart;
mod prefix;
mod ttcn3;

use std::sync::Arc;

use serde_json::{Value, json};

pub use self::prefix::Prefix;
use super::Report;
use super::json::{self, Keys};
use super::words::{self, counted};
use crate::limits::Stop;
use crate::net::Net;
use crate::setting::Spelling;
use crate::unfold::{Action, Derived, Step, Test, Tester};

/// Derived tests. It displays as their listing, step by step.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Derivation {
    /// The limit that left this result incomplete. Without one, no test for a purpose is a proof
    /// that none exists.
    pub stopped_by: Option<Stop>,
    /// At most one for a purpose.
    pub tests: Vec<DerivedTest>,
    /// For a purpose, whether it is proved that no test has fewer events.
    pub smallest: bool,
    /// Without a purpose, the transitions that no test covers.
    pub uncovered: Option<Uncovered>,
    model: Arc<str>,
    /// The `tests` with every step of their testers.
    pub(crate) executable: Vec<Test>,
}

/// Testers that run together.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DerivedTest {
    /// The name of the purpose's file, or of a transition that the test covers.
    pub name: String,
    /// The transitions that a pass shows to have occurred.
    pub covers: Vec<String>,
    /// One for each PCO.
    pub testers: Vec<DerivedTester>,
    /// The number of sends and receives of all testers.
    pub events: usize,
    /// The number of messages between the testers.
    pub coordination_messages: usize,
    /// Whether the analysis met its limit, so that some failures will be inconclusive.
    pub lenient: bool,
}

/// What one tester does.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DerivedTester {
    /// Its name in the purpose, or else that of its PCO.
    pub name: String,
    /// Its point of control and observation.
    pub pco: String,
    /// Its sends and receives on the way to pass, such as `send CONreq`.
    pub actions: Vec<String>,
}

/// The names of the transitions that no derived test covers, by the reason.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Uncovered {
    /// They can never occur.
    pub infeasible: Vec<String>,
    /// They occur, but no pass shows it: no output follows, or another transition gives the same.
    pub unobservable: Vec<String>,
    /// A limit ended the search for them.
    pub not_reached: Vec<String>,
}

fn owned(names: &[Box<str>]) -> Vec<String> {
    names.iter().map(ToString::to_string).collect()
}

impl DerivedTest {
    fn of(test: &Test) -> Self {
        let testers = test.testers.iter().map(|tester| DerivedTester {
            name: tester.name.to_string(),
            pco: tester.pco.to_string(),
            actions: tester.actions().collect(),
        });
        Self {
            name: test.name.clone(),
            covers: owned(&test.covers),
            testers: testers.collect(),
            events: test.events(),
            coordination_messages: test.coordinations(),
            lenient: test.lenient,
        }
    }

    fn keys(&self) -> Keys {
        let testers = || self.testers.iter();
        Keys::default()
            .value("testers", Value::from_iter(testers().map(|it| (&it.name, &it.actions[..]))))
            .value("pcos", Value::from_iter(testers().map(|it| (&it.name, &*it.pco))))
            .figure("events", self.events)
            .figure("coordination_messages", self.coordination_messages)
            .value("covers", &self.covers[..])
            .value("lenient", self.lenient)
    }
}

super::result!(Derivation);

impl Derivation {
    pub(crate) fn of(net: &Net, derived: Derived) -> Self {
        Self {
            stopped_by: derived.stopped,
            tests: derived.tests.iter().map(DerivedTest::of).collect(),
            smallest: derived.gaps.is_none() && !derived.tests.is_empty() && !derived.maybe_larger,
            uncovered: derived.gaps.map(|gaps| Uncovered {
                infeasible: owned(&gaps.infeasible),
                unobservable: owned(&gaps.unobservable),
                not_reached: owned(&gaps.unknown),
            }),
            model: Arc::clone(&net.file),
            executable: derived.tests,
        }
    }

    /// The result with its testers in full, which
    /// [`OpenComponent::run`](crate::OpenComponent::run) runs.
    ///
    /// ```
    /// use occurra::{DeriveOptions, Model, Options};
    ///
    /// let model = Model::load("datasets/relay.cpnl")?;
    /// let derived = model.derive(&DeriveOptions::default(), &Options::default())?;
    /// let json: serde_json::Value = serde_json::from_str(&derived.to_json())?;
    /// assert_eq!(json["executable"][0]["name"], derived.tests[0].name);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn to_json(&self) -> String {
        let keys = self.keys().with_model(&self.model).value("executable", json!(self.executable));
        format!("{}\n", Value::from(keys))
    }

    /// A TTCN-3 module, whose name is made from `name`.
    ///
    /// ```
    /// use occurra::{DeriveOptions, Model, Options};
    ///
    /// let model = Model::load("datasets/relay.cpnl")?;
    /// let derived = model.derive(&DeriveOptions::default(), &Options::default())?;
    /// let module = derived.to_ttcn3("relay");
    /// assert!(module.contains("module Tests_relay {"));
    /// assert_eq!(module.matches("testcase ").count(), derived.tests.len());
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn to_ttcn3(&self, name: &str) -> String {
        ttcn3::ttcn3(name, &self.executable)
    }

    /// A message sequence chart of each test, as SVG.
    pub fn to_svg(&self) -> String {
        chart::chart(&self.executable)
    }

    fn keys(&self) -> Keys {
        let keys = Keys::head(self.stopped_by).value("found", !self.tests.is_empty());
        match (&self.uncovered, self.tests.first()) {
            (None, None) => keys.value("testers", Keys::default()),
            (None, Some(test)) => keys.and(test.keys()).value("smallest", self.smallest),
            (Some(uncovered), _) => {
                let tests = json::list(&self.tests, |test| {
                    Keys::default().value("name", &*test.name).value("found", true).and(test.keys())
                });
                keys.value("tests", tests)
                    .value("infeasible", &uncovered.infeasible[..])
                    .value("unobservable", &uncovered.unobservable[..])
                    .value("not_reached", &uncovered.not_reached[..])
            }
        }
    }
}

impl Report for Derivation {
    fn text(&self, _: Spelling) -> String {
        let model = &self.model;
        let has_purpose = self.uncovered.is_none();
        let mut text = vec![match (has_purpose, self.tests.len(), self.stopped_by) {
            (true, 0, None) => format!("{model}: no test exists for this purpose"),
            (true, 0, Some(_)) => format!("{model}: no test was found, but one may exist"),
            (_, tests, _) => format!("{model}: {}", counted(tests, "test")),
        }];
        if has_purpose && !self.smallest && !self.tests.is_empty() {
            text.push("A test with fewer events is not ruled out.".to_owned());
        }
        for (what, names) in self.uncovered.iter().flat_map(|uncovered| {
            [
                ("Can never occur", &uncovered.infeasible),
                ("Occur, but no pass shows it", &uncovered.unobservable),
                ("Not reached", &uncovered.not_reached),
            ]
        }) {
            text.extend((!names.is_empty()).then(|| format!("{what}: {}", names.join(", "))));
        }
        for test in &self.executable {
            let events = counted(test.events(), "event");
            let signals = counted(test.coordinations(), "coordination message");
            text.extend([String::new(), format!("test {}: {events}, {signals}", test.name)]);
            text.extend(
                (!test.covers.is_empty()).then(|| format!("covers {}", test.covers.join(", "))),
            );
            if test.lenient {
                text.push(
                    "The analysis met its limit, so some failures will be inconclusive.".into(),
                );
            }
            for tester in &test.testers {
                text.extend([String::new(), format!("  tester {} at {}", tester.name, tester.pco)]);
                steps(test, tester, &mut text);
            }
        }
        if !self.tests.is_empty() {
            text.push(String::new());
            text.extend(has_purpose.then(|| "* marks the actions of the purpose.".to_owned()));
            text.push("Any output or silence that is not listed is a failure.".to_owned());
        }
        words::lines(text.into_iter().chain(words::incomplete(self.stopped_by)))
    }
}

fn steps(test: &Test, tester: &Tester, text: &mut Vec<String>) {
    let actions: Vec<_> = tester.steps.iter().map(|step| test.describe(step)).collect();
    let width = actions.iter().map(|action| action.chars().count()).max().unwrap_or(0).min(40);
    for (at, (step, action)) in tester.steps.iter().zip(actions).enumerate() {
        let mark = if step.purpose { '*' } else { ' ' };
        let notes = notes(at, step).join("; ");
        text.push(format!("  {:>4} {mark} {action:width$}  {notes}", at + 1).trim_end().to_owned());
    }
    text.push(format!("{:9}pass", ""));
}

/// What there is to say of a step besides its action.
fn notes(at: usize, step: &Step) -> Vec<String> {
    let mut notes = Vec::new();
    if step.after.as_slice() != at.checked_sub(1).as_slice() {
        let after: Vec<_> = step.after.iter().map(|cause| (cause + 1).to_string()).collect();
        notes.push(if after.is_empty() {
            "from the start".into()
        } else {
            format!("after {}", after.join(", "))
        });
    }
    let window = step.window;
    notes.extend(
        window.since.map(|send| format!("at least {} after step {}", window.earliest, send + 1)),
    );
    notes.extend((window.latest > 0.0).then(|| format!("within {}", window.latest)));
    let silence = step.tolerates_silence && matches!(step.action, Action::Receive(_));
    let tolerated = step.tolerates.iter().map(ToString::to_string);
    let tolerated: Vec<_> = tolerated.chain(silence.then(|| "silence".to_owned())).collect();
    notes.extend(
        (!tolerated.is_empty()).then(|| format!("inconclusive on {}", tolerated.join(", "))),
    );
    notes
}
