//! Testing an implementation on the fly.

use std::ffi::OsStr;
use std::sync::Arc;
use std::time::Duration;

use num_traits::ToPrimitive;

use super::job::{Job, checked};
use super::run::{STEP_TIMEOUT, adapter_of, in_process};
use super::{Model, Options};
use crate::count::{Count, Criterion, PathOptions};
use crate::diagnostic::Diagnostic;
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::reduce::{Reduced, Reductions};
use crate::report::{Coverage, RunReport, TestReport};
use crate::results::RequirementCounts;
use crate::setting::Sentence;
use crate::suite::{
    self, Adapter, Explored, Implementation, MadeUp, Measure, Missing, OnlineOptions, Suite,
    TestEnd,
};

/// A graph with more markings is not listed for a test, unless `max_markings` allows it.
const MOST_MARKINGS: u64 = 500_000;

/// The steps of a run that has no other bound, on a graph that is not listed.
const STEPS_WITHOUT_GRAPH: u64 = 10_000;

/// So many of the requirements that were given up are named.
const NAMED: u64 = 50;

/// How [`Model::test`] chooses its steps, and when it ends.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TestOptions {
    /// What is to be covered: any criterion but those of paths. The default is `all-arcs`.
    pub criterion: Criterion,
    /// Gives the length of sequences, and the most steps that one test may have.
    pub paths: PathOptions,
    /// The most steps of the whole run. With no bound, a graph that is not listed gets 10,000.
    pub steps: Option<u64>,
    /// No step is begun after this long.
    pub duration: Option<Duration>,
    /// The same seed gives the same steps, as long as the answers are the same.
    pub seed: u64,
    /// How likely a call or a transition is to be chosen, by its name. The default is 1, and one with
    /// 0 is never chosen.
    pub weights: Vec<(String, f64)>,
    /// Ends at the first failure.
    pub fail_fast: bool,
    /// How long the adapter has for each answer. The default is 10 seconds.
    pub step_timeout: Duration,
}

impl Default for TestOptions {
    fn default() -> Self {
        Self {
            criterion: Criterion::Arcs,
            paths: PathOptions::default(),
            steps: None,
            duration: None,
            seed: 0,
            weights: Vec::new(),
            fail_fast: false,
            step_timeout: STEP_TIMEOUT,
        }
    }
}

impl Model {
    /// Tests an implementation through its adapter, and chooses each step after the last answer. It
    /// fails only on an answer that no run of the model allows, and then shrinks the test.
    ///
    /// ```no_run
    /// use occurra::{Model, Options, TestOptions};
    ///
    /// let (model, adapter) = (Model::load("datasets/sqlite.cpnl")?, ["python3", "scripts/sqlite_adapter.py"]);
    /// let report = model.test(&adapter, &TestOptions::default(), &Options::default())?;
    /// assert_eq!((report.verdict(), report.coverage.percent), ("pass", 100.0));
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn test(
        &self,
        adapter: &[impl AsRef<OsStr>],
        how: &TestOptions,
        options: &Options,
    ) -> Result<TestReport> {
        self.test_through(adapter_of(adapter, how.step_timeout)?, how, options)
    }

    /// As [`test`](Self::test), with an implementation in this process. `step_timeout` does not apply.
    ///
    /// ```
    /// use occurra::{Implementation, Model, Options, TestOptions};
    /// use serde_json::{Value, json};
    ///
    /// struct Switch(bool);
    ///
    /// impl Implementation for Switch {
    ///     fn answer(&mut self, request: &Value) -> Result<Value, String> {
    ///         self.0 = request["action"] == "call" && !self.0;
    ///         Ok(json!({"ok": true, "result": self.0}))
    ///     }
    /// }
    ///
    /// let model = Model::parse(
    ///     "colset B = bool; var b : B; place On : B = false;
    ///      transition flip { call flip () returns not b; in On: b; out On: not b; }",
    /// )?;
    /// let report = model.test_in_process(Switch(false), &TestOptions::default(), &Options::default())?;
    /// assert_eq!((report.verdict(), report.steps), ("pass", 2));
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn test_in_process(
        &self,
        implementation: impl Implementation + 'static,
        how: &TestOptions,
        options: &Options,
    ) -> Result<TestReport> {
        self.test_through(in_process(implementation), how, options)
    }

    fn test_through(
        &self,
        adapter: Adapter,
        how: &TestOptions,
        options: &Options,
    ) -> Result<TestReport> {
        checked(&how.paths)?;
        if how.criterion.is_about_paths() {
            let error = Error::input(format!("{} cannot be covered on the fly", how.criterion));
            return Err(
                error.note("generate a suite for it and run that, or take all-arc-sequences")
            );
        } else if options.reductions != Reductions::default() {
            let conflict =
                Sentence::plain("testing on the fly follows the real net, and takes no reduction");
            return Err(Diagnostic::error_on(conflict).into());
        }
        options.run(|job| self.test_in(job, adapter, how))
    }

    fn test_in(&self, job: &Job<'_>, adapter: Adapter, how: &TestOptions) -> Result<TestReport> {
        let (limits, wanted) = (job.limits, &[how.criterion]);
        let made_up = MadeUp::of(&self.net, limits)?;
        let reduced = match &made_up {
            Some(it) => Reduced {
                engine: Arc::clone(&it.engine),
                reductions: Reductions::default(),
                symmetry: None,
            },
            None => job.reduced(self, None)?,
        };
        // Sequences that a test of any length can cover are the requirements, whatever bounds one test.
        let paths = &PathOptions { max_length: None, ..how.paths.clone() };
        let capped =
            Limits { max_markings: limits.max_markings.or(Some(MOST_MARKINGS)), ..limits.clone() };
        let explored = made_up
            .is_none()
            .then(|| Explored::exactly(&reduced, None, None, &capped))
            .transpose()?;
        let explored = explored.filter(|it| it.space.graph.is_some());
        let chart = explored.as_ref().map(|it| it.chart(limits)).transpose()?;
        let requirements = match &explored {
            Some(explored) => {
                RequirementCounts::of(&reduced, &explored.space, wanted, paths, limits)?
            }
            None => RequirementCounts::unknown(&self.net, how.criterion, paths),
        };
        let required = match (&requirements.answers[0].count, how.criterion) {
            (Count::Exact(count), _) => count.to_u64(),
            (_, Criterion::Transitions) => Some(self.net.transitions.len() as u64),
            (_, Criterion::Tags) => Some(self.net.tags().len() as u64),
            _ => None,
        };
        let is_unbounded = chart.is_none() && how.duration.is_none();
        let online = OnlineOptions {
            adapter,
            criterion: how.criterion,
            paths: &how.paths,
            required,
            steps: how.steps.or(is_unbounded.then_some(STEPS_WITHOUT_GRAPH)),
            duration: how.duration,
            seed: how.seed,
            weights: &how.weights,
            fails_fast: how.fail_fast,
        };
        let tested =
            suite::test(&reduced.engine, chart.as_ref(), made_up.as_ref(), &online, limits)?;
        job.options.warn(&tested.verdicts.warnings)?;
        let missing =
            if tested.end == TestEnd::GaveUp { Missing::List(Some(NAMED)) } else { Missing::Omit };
        let measure = Measure {
            reduced: &reduced,
            suite: &Suite::default(),
            wanted,
            options: paths,
            missing,
        };
        let mut measured =
            measure.of_covered(requirements, &tested.covered, chart.as_ref(), limits)?;
        (measured.tests, measured.steps) = (tested.record.len() as u64, tested.steps);
        let run = RunReport::of(&self.net, &self.net.file, tested.verdicts);
        Ok(TestReport::of(
            &self.net,
            run,
            Coverage::of(measured, &self.net.file),
            &tested.record,
            tested.end,
        ))
    }
}
