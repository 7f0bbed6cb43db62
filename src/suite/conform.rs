//! Conformance testing: takes an implementation through each test of a suite.
//!
//! Answers are matched to requests by their order, so one line too many shifts all that follow, and
//! may show only when the adapter ends. It then voids every verdict that rests on that adapter.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use hashbrown::HashSet;

use super::driver::{Adapter, Driver, Setback};
use super::exchange::{Exchange, Renaming};
use super::file::{Suite, Test};
use super::names::{Names, excerpt};
use super::player::Player;
use super::replay::exchanges;
use super::shrink::{Failing, shrink};
use super::tracker::Tracker;
use super::{Failure, MadeUp, Outcome, Verdict, Verdicts};
use crate::diagnostic::Diagnostic;
use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::Limits;
use crate::threads::spawn_scoped;

pub(crate) struct RunOptions {
    pub adapter: Adapter,
    pub jobs: usize,
    /// Shrinks the first failure of each cause.
    pub shrinks: bool,
    /// Starts no test after one has failed or ended in an error.
    pub fails_fast: bool,
}

/// What the jobs of a run share.
struct Shared<'a> {
    suite: &'a Suite,
    options: &'a RunOptions,
    next: AtomicUsize,
    has_compared: AtomicBool,
    shrunk_causes: Mutex<HashSet<String>>,
}

/// Runs every test. An empty suite is an error, since a job that tests nothing must not be green.
pub(crate) fn run(
    suite: &Suite,
    engine: &Arc<dyn Engine>,
    made_up: Option<&MadeUp>,
    options: &RunOptions,
    limits: &Limits,
) -> Result<Verdicts> {
    if suite.tests.is_empty() {
        return Err(Error::input("the suite holds no tests").or_in(&suite.file));
    }
    let (next, has_compared, shrunk_causes) = Default::default();
    let shared = Shared { suite, options, next, has_compared, shrunk_causes };
    let names = Names::new(engine.net());
    let job = || {
        let mut outcomes = Vec::new();
        let ended = Player::new(engine).and_then(|player| {
            let mut tracker = Tracker::new(player, None, limits);
            tracker.made_up = made_up;
            let driver = Driver::new(tracker, engine.net(), &names, &options.adapter);
            Job { shared: &shared, driver, done: &mut outcomes, served_from: (0, 0) }.work()
        });
        if ended.is_err() {
            shared.next.fetch_max(suite.tests.len(), Ordering::Relaxed);
        }
        (outcomes, ended)
    };
    let results = thread::scope(|scope| {
        let count = options.jobs.min(suite.tests.len());
        let jobs = (0..count).map(|_| spawn_scoped(scope, count, job));
        let jobs = jobs.collect::<Result<Vec<_>>>()?;
        let join = |job: thread::ScopedJoinHandle<'_, _>| {
            job.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        Ok::<Vec<_>, Error>(jobs.into_iter().map(join).collect())
    })?;
    let not_run = |test: &Test| Outcome {
        name: test.name.clone(),
        verdict: Verdict::Inconclusive(NOT_RUN.to_owned()),
        duration: Duration::ZERO,
        failure: None,
    };
    let mut outcomes: Vec<_> = suite.tests.iter().map(not_run).collect();
    let mut stopped_by = None;
    for (done, ended) in results {
        done.into_iter().for_each(|(index, outcome)| outcomes[index] = outcome);
        match ended.as_ref().map_err(Error::kind) {
            Err(ErrorKind::Stopped(stop)) => stopped_by = Some(stop),
            _ => ended?,
        }
    }
    let has_passes = outcomes.iter().any(|outcome| outcome.verdict == Verdict::Pass);
    let warnings =
        Vec::from_iter((has_passes && !shared.has_compared.into_inner()).then(nothing_compared));
    Ok(Verdicts { outcomes, stopped_by, skipped_events: suite.skipped_events, warnings })
}

const NOT_RUN: &str = "the run was stopped before this test ended";

pub(super) fn nothing_compared() -> Diagnostic {
    Diagnostic::warning("nothing was compared with the model: no answer named a place")
        .note("a pass says only that the adapter answered `ok` to each step")
        .note(r#"let it add the tokens that it can observe: {"ok": true, "places": {"P": 1}}"#)
}

/// The verdict on every test of an adapter that wrote a line too many.
pub(super) fn voided(line: &str) -> Verdict {
    Verdict::Error(format!(
        "the adapter wrote more lines than it got requests, so its answers cannot be matched to the steps\nleft over: {line}"
    ))
}

struct Job<'a> {
    shared: &'a Shared<'a>,
    driver: Driver<'a>,
    /// The outcomes so far, each with the index of its test in the suite.
    done: &'a mut Vec<(usize, Outcome)>,
    /// The number of the latest adapter, and where the tests that it has served start in `done`.
    served_from: (usize, usize),
}

impl Job<'_> {
    fn work(mut self) -> Result<()> {
        let Shared { suite, options, next, has_compared, .. } = self.shared;
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(test) = suite.tests.get(index) else { break };
            let start = Instant::now();
            let (verdict, failure) = self.test(test)?;
            has_compared.fetch_or(self.driver.has_compared, Ordering::Relaxed);
            if options.fails_fast && verdict.is_bad() {
                next.fetch_max(suite.tests.len(), Ordering::Relaxed);
            }
            self.done.push((
                index,
                Outcome { name: test.name.clone(), verdict, duration: start.elapsed(), failure },
            ));
        }
        if let Some(line) = self.driver.close()? {
            self.void(&line);
        }
        Ok(())
    }

    /// Turns every verdict of an adapter that wrote a line too many into an error, and returns it.
    fn void(&mut self, line: &str) -> Verdict {
        for (_, Outcome { verdict, failure, .. }) in &mut self.done[self.served_from.1..] {
            if !matches!(verdict, Verdict::Error(_)) {
                (*verdict, *failure) = (voided(line), None);
            }
        }
        voided(line)
    }

    fn test(&mut self, test: &Test) -> Result<(Verdict, Option<Failure>)> {
        let steps = match exchanges(self.shared.suite, test, &mut self.driver.tracker)? {
            Ok(steps) => steps,
            Err(misfit) => {
                return Ok((Verdict::Error(format!("the model cannot follow {misfit}")), None));
            }
        };
        let ended = self.perform(&test.name, &steps)?;
        if self.served_from.0 != self.driver.started {
            self.served_from = (self.driver.started, self.done.len());
        }
        Ok(match ended {
            Ok(verdict) => (verdict, None),
            Err(Setback::Error(message)) => (Verdict::Error(message), None),
            Err(Setback::Void(line)) => (self.void(&line), None),
            Err(Setback::Fault(fault)) => {
                let failing = Failing { passed: self.driver.done.clone(), fault: *fault };
                let causes =
                    || self.shared.shrunk_causes.lock().unwrap_or_else(PoisonError::into_inner);
                let shrinks =
                    self.shared.options.shrinks && causes().insert(failing.fault.cause.clone());
                let shrunk =
                    shrinks.then(|| shrink(&mut self.driver, failing.clone())).transpose()?;
                let failure = Failure::of(self.driver.net, &failing, shrunk.as_ref());
                (Verdict::Fail(failing.fault.message), Some(failure))
            }
        })
    }

    fn perform(&mut self, name: &str, steps: &[Exchange]) -> Result<Result<Verdict, Setback>> {
        let (driver, mut renaming) = (&mut self.driver, Renaming::default());
        if let Some(setback) = driver.reset(name)? {
            return Ok(Err(setback));
        }
        for (number, written) in (1..).zip(steps) {
            let (net, action) = (driver.net, renaming.action(driver.net, &written.action));
            let open = |why: &str| {
                Ok(Ok(Verdict::Inconclusive(format!("step {number}, {}: {why}", action.text(net)))))
            };
            let is_offered = driver.tracker.offers(&action)?;
            match driver.perform(Arc::clone(&action))? {
                Some(Setback::Fault(_)) if !is_offered => {
                    return open(
                        "the implementation may have gone a way on which the model does not offer this",
                    );
                }
                Some(setback) => return Ok(Err(setback)),
                None => {}
            }
            let taken = &driver.done[number - 1];
            renaming.learn(written, taken);
            if let (Some(foreseen), Some(result)) = (&written.result, &taken.result)
                && !renaming.foresees(foreseen, result)
            {
                let (result, foreseen) = (excerpt(result), excerpt(foreseen));
                return open(&format!(
                    "it returns {result}, which the model allows, but the test goes on from {foreseen}"
                ));
            }
        }
        Ok(Ok(Verdict::Pass))
    }
}
