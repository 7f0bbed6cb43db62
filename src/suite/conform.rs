//! Conformance testing: takes an implementation through each test, by way of its adapter.
//!
//! Each job keeps one adapter from test to test, and starts another after any trouble with it.
//!
//! Answers are matched to requests by their order, so one line too many shifts all that follow, and
//! may show only when the adapter ends. It then voids every verdict that rests on that adapter.

use std::ffi::OsString;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Map, Value as Json, json};

use super::file::{Suite, Test};
use super::names::{BadTokens, Names, excerpt};
use super::player::Player;
use super::replay::replay;
use super::step::step_json;
use super::{Outcome, Process, Trouble, Verdict, Verdicts};
use crate::diagnostic::Diagnostic;
use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::Limits;
use crate::threads::spawn_scoped;

pub(crate) struct RunOptions {
    /// The program and its arguments.
    pub adapter: Vec<OsString>,
    pub jobs: usize,
    /// How long the adapter has for each answer.
    pub patience: Duration,
}

/// Runs every test. An empty suite is an error, since a job that tests nothing must not be green.
pub(crate) fn run(
    suite: &Suite,
    engine: &Arc<dyn Engine>,
    options: &RunOptions,
    limits: &Limits,
) -> Result<Verdicts> {
    if suite.tests.is_empty() {
        return Err(Error::input("the suite holds no tests").or_in(&suite.file));
    }
    let next = AtomicUsize::new(0);
    let names = Names::new(engine.net());
    let compared = AtomicBool::new(false);
    let job = || {
        let mut outcomes = Vec::new();
        let ended = Player::new(engine).and_then(|player| {
            let job = Job {
                suite,
                names: &names,
                options,
                limits,
                compared: &compared,
                player,
                adapter: None,
                done: &mut outcomes,
                served_from: 0,
            };
            job.work(&next)
        });
        if ended.is_err() {
            next.fetch_max(suite.tests.len(), Ordering::Relaxed);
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
        verdict: Verdict::Inconclusive("the run was stopped before this test ended".to_owned()),
        duration: Duration::ZERO,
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
    let warnings = Vec::from_iter((has_passes && !compared.into_inner()).then(nothing_compared));
    Ok(Verdicts { outcomes, stopped_by, skipped_events: suite.skipped_events, warnings })
}

fn nothing_compared() -> Diagnostic {
    Diagnostic::warning("nothing was compared with the model: no answer named a place")
        .note("a pass says only that the adapter answered `ok` to each step")
        .note(r#"let it add the tokens that it can observe: {"ok": true, "places": {"P": 1}}"#)
}

struct Job<'a> {
    suite: &'a Suite,
    names: &'a Names<'a>,
    options: &'a RunOptions,
    limits: &'a Limits,
    /// Set once any job has compared a place with the model.
    compared: &'a AtomicBool,
    player: Player<'a>,
    adapter: Option<Process>,
    /// The outcomes so far, each with the index of its test in the suite.
    done: &'a mut Vec<(usize, Outcome)>,
    /// `done[served_from..]` are the tests that the latest adapter has served.
    served_from: usize,
}

impl Job<'_> {
    fn work(mut self, next: &AtomicUsize) -> Result<()> {
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(test) = self.suite.tests.get(index) else { break };
            let start = Instant::now();
            let verdict = self.test(test)?;
            self.done.push((
                index,
                Outcome { name: test.name.clone(), verdict, duration: start.elapsed() },
            ));
        }
        if let Some(adapter) = self.adapter.take()
            && let Some(line) = adapter.close(self.options.patience, self.limits)?
        {
            self.void(&line);
        }
        Ok(())
    }

    /// Turns every verdict of an adapter that wrote a line too many into an error, and returns it.
    fn void(&mut self, line: &str) -> Verdict {
        let error = Verdict::Error(format!(
            "the adapter wrote more lines than it got requests, so its answers cannot be matched to the steps\nleft over: {line}"
        ));
        for (_, Outcome { verdict, .. }) in &mut self.done[self.served_from..] {
            if !matches!(verdict, Verdict::Error(_)) {
                *verdict = error.clone();
            }
        }
        error
    }

    fn test(&mut self, test: &Test) -> Result<Verdict> {
        self.limits.check_time()?;
        let sequence = match replay(self.suite, test, &mut self.player, &mut self.limits.pacer())? {
            Ok(sequence) => sequence,
            Err(misfit) => return Ok(Verdict::Error(format!("the model cannot follow {misfit}"))),
        };
        self.player.reset()?;
        let mut verdict = self.exchange(&json!({"action": "reset", "test": test.name}), "reset")?;
        for (number, position) in (1..).zip(sequence) {
            if verdict != Verdict::Pass {
                break;
            }
            let fired = self.player.fire(position)?;
            let net = self.player.net();
            let binding = self.player.binding(fired.binding);
            let mut request = Map::from_iter([("action".to_owned(), json!("step"))]);
            request.extend(step_json(net, binding, fired.time));
            request.extend(
                net.transition(binding.transition)
                    .silent
                    .then(|| ("silent".to_owned(), json!(true))),
            );
            verdict = self.exchange(
                &request.into(),
                &format!("step {number}, {}", net.show_binding(binding)),
            )?;
        }
        Ok(verdict)
    }

    /// Sends a request, and judges the answer by the player's marking.
    fn exchange(&mut self, request: &Json, what: &str) -> Result<Verdict> {
        let mut adapter = match self.adapter.take() {
            Some(adapter) => match adapter.waiting() {
                Some(line) => return Ok(self.void(&line)),
                None => adapter,
            },
            None => {
                self.served_from = self.done.len();
                Process::spawn(&self.options.adapter)?
            }
        };
        adapter.send(request);
        let patience = self.options.patience;
        let judged = match adapter.receive(Instant::now() + patience, self.limits) {
            Ok(answer) => self.judge(&answer),
            Err(Trouble::Timeout) => Err(format!(
                "the adapter gave no answer within {} s; it must flush its output after each line",
                patience.as_secs_f64()
            )),
            Err(Trouble::Exited(text) | Trouble::Garbage(text)) => Err(text),
            Err(Trouble::Stopped(stop)) => return Err(stop.into()),
        };
        let mut message = |text| adapter.with_stderr(format!("{what}: {text}"), "the adapter's");
        let verdict = match judged {
            Ok(None) => Verdict::Pass,
            Ok(Some(fault)) => Verdict::Fail(message(fault)),
            Err(breach) => return Ok(Verdict::Error(message(breach))),
        };
        self.adapter = Some(adapter);
        Ok(verdict)
    }

    /// `Ok(None)` if the answer agrees with the model, `Ok(Some(fault))` if the implementation is
    /// at fault, and an error if the answer breaks the protocol.
    fn judge(&self, answer: &Map<String, Json>) -> Result<Option<String>, String> {
        if let Some(key) =
            answer.keys().find(|key| !["ok", "places", "message"].contains(&key.as_str()))
        {
            return Err(format!(
                "the adapter's answer has the unknown field `{key}`; the fields are ok, places and message"
            ));
        }
        let ok = answer.get("ok").and_then(Json::as_bool);
        if !ok.ok_or("the adapter's answer lacks \"ok\": true or false")? {
            let message = answer
                .get("message")
                .map(|text| text.as_str().map_or_else(|| text.to_string(), str::to_owned));
            return Ok(Some(format!(
                "the implementation refused{}",
                message.map(|text| format!(": {text}")).unwrap_or_default()
            )));
        }
        let places = match answer.get("places") {
            None | Some(Json::Null) => return Ok(None),
            Some(places) => {
                places.as_object().ok_or("the adapter's \"places\" is not an object")?
            }
        };
        let net = self.player.net();
        let marking = self.player.marking();
        let mut faults = Vec::new();
        for (name, tokens) in places {
            let place = self.names.place(name)?;
            self.compared.store(true, Ordering::Relaxed);
            let expected = &marking.bags[place.index()];
            let (observed, remark) = match &self.names.tokens(place, tokens) {
                Ok(observed) if observed == expected => continue,
                Ok(observed) => (net.show_tokens(place, observed), String::new()),
                Err(BadTokens::OutsideColourSet(why)) => (excerpt(tokens), format!(" ({why})")),
                Err(malformed) => return Err(malformed.describe(name, tokens)),
            };
            faults.push(format!(
                "`{name}` holds {observed} in the implementation, but {} in the model{remark}",
                net.show_tokens(place, expected)
            ));
        }
        Ok((!faults.is_empty()).then(|| faults.join("; ")))
    }
}
