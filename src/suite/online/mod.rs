//! Testing on the fly: each step is chosen after the answer to the one before it.

mod planner;

use std::sync::Arc;
use std::time::{Duration, Instant};

use hashbrown::HashSet;
use serde_json::Value as Json;

use self::planner::{Next, Planner};
use super::conform::{nothing_compared, voided};
use super::driver::{Adapter, Driver, Setback};
use super::failure::json_of;
use super::gauge::Gauge;
use super::names::Names;
use super::shrink::{Failing, shrink};
use super::tracker::Tracker;
use super::{Chart, Covered, Failure, MadeUp, Outcome, Player, Verdict, Verdicts};
use crate::count::{Criterion, PathOptions};
use crate::diagnostic::Diagnostic;
use crate::engine::Engine;
use crate::error::Result;
use crate::limits::Limits;

/// A test is ended after so many steps, unless the options say otherwise, so that it can be shrunk.
const LONGEST_TEST: u64 = 10_000;

pub(crate) struct OnlineOptions<'a> {
    pub adapter: Adapter,
    pub criterion: Criterion,
    pub paths: &'a PathOptions,
    /// How many requirements there are at most, if that is known.
    pub required: Option<u64>,
    pub steps: Option<u64>,
    pub duration: Option<Duration>,
    pub seed: u64,
    /// By the name of a call or of a transition.
    pub weights: &'a [(String, f64)],
    pub fails_fast: bool,
}

/// Why testing on the fly came to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TestEnd {
    /// Every requirement is covered.
    Covered,
    /// What is left lies behind failures, weights of 0 or choices that the implementation never made,
    /// or no answer can show it.
    GaveUp,
    /// The bound on the steps was met.
    Steps,
    /// The bound on the duration was met.
    Duration,
    /// The adapter had an error, or a test failed and only one was to.
    Failure,
    /// A limit or a signal stopped the run.
    Stopped,
}

impl TestEnd {
    /// The value of `ended_by` in results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Covered => "covered",
            Self::GaveUp => "gave-up",
            Self::Steps => "steps",
            Self::Duration => "duration",
            Self::Failure => "failure",
            Self::Stopped => "stopped",
        }
    }
}

pub(crate) struct Tested {
    pub verdicts: Verdicts,
    /// The steps of each test, as a suite has them.
    pub record: Vec<Vec<Json>>,
    pub steps: u64,
    pub covered: Covered,
    pub end: TestEnd,
}

struct Session<'a> {
    options: &'a OnlineOptions<'a>,
    driver: Driver<'a>,
    planner: Planner<'a>,
    started: Instant,
    verdicts: Verdicts,
    record: Vec<Vec<Json>>,
    steps: u64,
    shrunk_causes: HashSet<String>,
}

/// With a `chart`, which is of the whole real graph, requirements have its numbers.
pub(crate) fn test(
    engine: &Arc<dyn Engine>,
    chart: Option<&Chart<'_>>,
    made_up: Option<&MadeUp>,
    options: &OnlineOptions<'_>,
    limits: &Limits,
) -> Result<Tested> {
    let net = engine.net();
    let mut player = chart.map_or_else(|| Player::new(engine), Player::on)?;
    let gauge = Gauge::new(chart, &[options.criterion], options.paths, &mut player)?;
    let (mut tracker, names) = (Tracker::new(player, Some(gauge), limits), Names::new(net));
    tracker.made_up = made_up;
    let mut session = Session {
        options,
        driver: Driver::new(tracker, net, &names, &options.adapter),
        planner: Planner::new(net, options, chart.is_some())?,
        started: Instant::now(),
        verdicts: Verdicts::default(),
        record: Vec::new(),
        steps: 0,
        shrunk_causes: HashSet::new(),
    };
    let end = session.run().or_else(|error| {
        session.verdicts.stopped_by = Some(error.into_stop()?);
        Ok::<_, crate::error::Error>(TestEnd::Stopped)
    })?;
    let Session { driver, mut verdicts, record, steps, .. } = session;
    let has_passes = verdicts.outcomes.iter().any(|outcome| outcome.verdict == Verdict::Pass);
    verdicts
        .warnings
        .extend((has_passes && steps > 0 && !driver.has_compared).then(nothing_compared));
    if steps == 0 && matches!(end, TestEnd::Covered | TestEnd::GaveUp) {
        verdicts
            .warnings
            .push(Diagnostic::warning("no step was taken, so nothing was tested").note(match end {
            TestEnd::Covered => "the model has no requirement of this criterion that takes a step",
            _ => {
                "a call is made only if its weight is above 0 and every marking that fits offers it"
            }
        }));
    }
    Ok(Tested { verdicts, record, steps, covered: driver.tracker.into_covered(), end })
}

impl Session<'_> {
    fn run(&mut self) -> Result<TestEnd> {
        let end = loop {
            let (name, started) = (format!("test {}", self.record.len() + 1), Instant::now());
            let ended = self.perform(&name);
            let net = self.driver.net;
            self.record.push(json_of(net, &self.driver.done));
            let mut outcome = Outcome {
                name,
                verdict: Verdict::Pass,
                duration: started.elapsed(),
                failure: None,
            };
            let end = match ended {
                Ok(Ok(end)) => Ok(end),
                Ok(Err(setback)) => self.note(setback, &mut outcome),
                Err(error) => Err(error),
            };
            self.verdicts.outcomes.push(outcome);
            if let Some(end) = end? {
                break end;
            }
        };
        if let Some(line) = self.driver.close()? {
            self.verdicts
                .outcomes
                .iter_mut()
                .for_each(|it| (it.verdict, it.failure) = (voided(&line), None));
        }
        Ok(end)
    }

    /// Gives a test the verdict of its setback, and tells whether that ends the run.
    fn note(&mut self, setback: Setback, outcome: &mut Outcome) -> Result<Option<TestEnd>> {
        let fault = match setback {
            Setback::Fault(fault) => *fault,
            Setback::Error(message) => {
                outcome.verdict = Verdict::Error(message);
                return Ok(Some(TestEnd::Failure));
            }
            Setback::Void(line) => {
                outcome.verdict = voided(&line);
                return Ok(Some(TestEnd::Failure));
            }
        };
        let (net, failing) = (self.driver.net, Failing { passed: self.driver.done.clone(), fault });
        outcome.verdict = Verdict::Fail(failing.fault.message.clone());
        self.record
            .last_mut()
            .into_iter()
            .for_each(|steps| *steps = json_of(net, &failing.as_test()));
        let is_new = self.shrunk_causes.insert(failing.fault.cause.clone());
        let shrunk = is_new.then(|| shrink(&mut self.driver, failing.clone())).transpose()?;
        outcome.failure = Some(Failure::of(net, &failing, shrunk.as_ref()));
        let step = failing.fault.step.filter(|_| !self.options.fails_fast);
        Ok(step.map(|step| self.planner.avoid(step)).is_none().then_some(TestEnd::Failure))
    }

    /// Runs one test, and tells whether the run ends with it.
    fn perform(&mut self, name: &str) -> Result<Result<Option<TestEnd>, Setback>> {
        let OnlineOptions { steps, duration, paths, .. } = self.options;
        if let Some(setback) = self.driver.reset(name)? {
            return Ok(Err(setback));
        }
        self.planner.reset(&self.driver.tracker);
        loop {
            let room = paths.max_length.unwrap_or(LONGEST_TEST) - self.driver.done.len() as u64;
            let action = match self.planner.next(
                &mut self.driver.tracker,
                room,
                self.driver.done.is_empty(),
            )? {
                Next::End(end) => return Ok(Ok(Some(end))),
                _ if *steps == Some(self.steps) => return Ok(Ok(Some(TestEnd::Steps))),
                _ if duration.is_some_and(|it| self.started.elapsed() >= it) => {
                    return Ok(Ok(Some(TestEnd::Duration)));
                }
                Next::Reset => return Ok(Ok(None)),
                Next::Action(action) => action,
            };
            self.steps += 1;
            if let Some(setback) = self.driver.perform(action)? {
                return Ok(Err(setback));
            }
        }
    }
}
