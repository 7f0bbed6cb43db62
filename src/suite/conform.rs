//! Conformance testing: takes an implementation through each test, by way of its adapter.
//!
//! Each job keeps one adapter from test to test, and starts another after any trouble with it.
//!
//! Answers are matched to requests by their order, so one line too many shifts all that follow, and
//! may show only when the adapter ends. It then voids every verdict that rests on that adapter.

use std::ffi::OsString;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Map, Value as Json, json};

use super::file::{Suite, Test};
use super::names::Names;
use super::player::Player;
use super::replay::replay;
use super::step::step_json;
use super::{Outcome, Process, Trouble, Verdict};
use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::{Limits, Stop};
use crate::threads::STACK_BYTES;

pub(crate) struct RunOptions {
    /// The program and its arguments.
    pub adapter: Vec<OsString>,
    pub jobs: usize,
    /// How long the adapter has for each answer.
    pub patience: Duration,
}

/// An outcome for each test in order. A test that a limit cut off is inconclusive.
pub(crate) fn run(
    suite: &Suite,
    engine: &Arc<dyn Engine>,
    options: &RunOptions,
    limits: &Limits,
) -> Result<(Vec<Outcome>, Option<Stop>)> {
    let (next, names) = (AtomicUsize::new(0), Names::new(engine.net()));
    let job = || {
        let mut outcomes = Vec::new();
        let ended = Player::new(engine).and_then(|player| {
            let (names, done) = (&names, &mut outcomes);
            Job { suite, names, options, limits, player, adapter: None, done, served_from: 0 }
                .work(&next)
        });
        if ended.is_err() {
            next.fetch_max(suite.tests.len(), Ordering::Relaxed);
        }
        (outcomes, ended)
    };
    let results = thread::scope(|scope| {
        let start = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, job);
        let jobs: Result<Vec<_>, _> = (0..options.jobs.min(suite.tests.len())).map(start).collect();
        let jobs =
            jobs.map_err(|cause| Error::input(format!("cannot start so many jobs: {cause}")))?;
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
    let (mut outcomes, mut stopped) = (suite.tests.iter().map(not_run).collect::<Vec<_>>(), None);
    for (done, ended) in results {
        done.into_iter().for_each(|(index, outcome)| outcomes[index] = outcome);
        match ended.as_ref().map_err(Error::kind) {
            Err(ErrorKind::Stopped(stop)) => stopped = Some(stop),
            _ => ended?,
        }
    }
    Ok((outcomes, stopped))
}

struct Job<'a> {
    suite: &'a Suite,
    names: &'a Names<'a>,
    options: &'a RunOptions,
    limits: &'a Limits,
    player: Player<'a>,
    adapter: Option<Process>,
    /// Each with the number of its test.
    done: &'a mut Vec<(usize, Outcome)>,
    /// Where in `done` the tests of the latest adapter start.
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

    /// Takes back the verdicts of an adapter that wrote a line too many, and gives the new one.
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
            let (net, binding) = (self.player.net(), self.player.binding(fired.binding));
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

    /// The fault of the implementation, if any. An error is a breach of the protocol.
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
        let (net, marking, mut faults) = (self.player.net(), self.player.marking(), Vec::new());
        for (name, tokens) in places {
            let place = self.names.place(name)?;
            let (expected, observed) =
                (&marking.bags[place.index()], self.names.tokens(place, tokens)?);
            if observed != *expected {
                let [observed, expected] =
                    [&observed, expected].map(|bag| net.show_tokens(place, bag));
                faults.push(format!(
                    "`{name}` holds {observed} in the implementation, but {expected} in the model"
                ));
            }
        }
        Ok((!faults.is_empty()).then(|| faults.join("; ")))
    }
}
