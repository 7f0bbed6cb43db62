//! Distributed tests for an open component.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Model, Options};
use crate::error::Result;
use crate::formats::read_text;
use crate::limits::Stop;
use crate::report::distributed;
use crate::threads::on_threads;
use crate::unfold::{Budget, Component, Derived};

/// What to derive tests for. The default is to cover every transition.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DeriveOptions {
    /// The file of a test purpose.
    pub purpose: Option<PathBuf>,
    /// Gives up a search when its unfolding has more events than this. The default is 100,000, or
    /// fewer where they take much work.
    pub max_events: Option<usize>,
}

/// Derived tests.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Derivation {
    /// The limit that left this result incomplete. Without one, no test for a purpose is a proof
    /// that none exists.
    pub stopped_by: Option<Stop>,
    /// At most one for a purpose.
    pub tests: Vec<DerivedTest>,
    model: Arc<str>,
    derived: Derived,
}

/// Testers that run together.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DerivedTest {
    /// The name of the purpose's file, or of a transition that the test covers.
    pub name: String,
    /// The transitions that occur on the way to pass.
    pub covers: Vec<String>,
    /// One for each PCO.
    pub testers: Vec<DerivedTester>,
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

impl Derivation {
    /// The JSON that `occurra run --adapter` runs.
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
        distributed::executable(&self.model, &self.derived)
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
        distributed::ttcn3(name, &self.derived.tests)
    }
}

impl Model {
    /// Derives concurrent testers for a net with inputs and outputs. Reductions do not apply.
    ///
    /// ```
    /// use occurra::{DeriveOptions, Model, Options};
    ///
    /// let mut wanted = DeriveOptions::default();
    /// wanted.purpose = Some("datasets/relay-connect.cpnl".into());
    /// let derived = Model::load("datasets/relay.cpnl")?.derive(&wanted, &Options::default())?;
    /// assert_eq!(derived.tests[0].testers[1].actions, ["receive CR", "send CC"]);
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn derive(&self, wanted: &DeriveOptions, options: &Options) -> Result<Derivation> {
        let (limits, budget) = (options.limits(), Budget::of(wanted.max_events));
        let purpose = wanted.purpose.as_deref().map(read_text).transpose()?;
        let derived = on_threads(options.threads, || {
            Component::new(Arc::clone(&self.net), &limits)?.derive(
                purpose.as_ref(),
                budget,
                &limits,
            )
        })??;
        let tests = derived.tests.iter().map(|test| {
            let testers = test.testers.iter().map(|tester| DerivedTester {
                name: tester.name.to_string(),
                pco: tester.pco.to_string(),
                actions: tester.actions().collect(),
            });
            let covers = test.covers.iter().map(ToString::to_string).collect();
            DerivedTest { name: test.name.clone(), covers, testers: testers.collect() }
        });
        let (tests, model) = (tests.collect(), Arc::clone(&self.net.file));
        Ok(Derivation { stopped_by: derived.stopped, tests, model, derived })
    }
}
