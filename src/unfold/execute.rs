//! Runs a test against an implementation: a thread for each tester, and an adapter at each PCO.
//!
//! Each test gets new adapters and a new folder in which they can meet. No tester starts before all
//! adapters are ready, and no adapter is closed before all testers have their verdicts.

use std::collections::BTreeMap;
use std::mem::discriminant;
use std::thread;
use std::time::{Duration, Instant};

use crossbeam::channel::{self, Receiver, Sender};
use hashbrown::HashSet;
use serde_json::{Map, Value, json};

use super::component::Component;
use super::file::Ports;
use super::tester::{Action, Departure, Message, Progress, Test, Tester};
use crate::diagnostic::Diagnostic;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::{Limits, Stop};
use crate::net::Direction;
use crate::setting::Sentence;
use crate::suite::{Outcome, Process, Trouble, Verdict};
use crate::threads::spawn_scoped;

/// How often a tester that listens to its adapter looks for a coordination message.
const INBOX_POLL: Duration = Duration::from_millis(2);
/// An adapter has at least this long to get ready.
const START_UP: Duration = Duration::from_secs(60);
/// No timer is longer, which keeps deadlines from overflowing.
const LONGEST: Duration = Duration::from_secs(1 << 32);

/// How tests are run.
pub(crate) struct RunSettings {
    /// The program and its arguments, by PCO.
    pub adapters: BTreeMap<String, Vec<String>>,
    /// How long a tester waits beyond the delays of the model.
    pub patience: Duration,
    /// One unit of the model's time.
    pub time_unit: Duration,
}

impl Component {
    /// An outcome for each test in order. A test that a limit cut off is inconclusive.
    pub fn run(
        &self,
        tests: &[Test],
        settings: &RunSettings,
        limits: &Limits,
    ) -> Result<(Vec<Outcome>, Option<Stop>)> {
        self.check_adapters(tests, settings)?;
        let mut outcomes = Vec::new();
        let mut stopped = None;
        for test in tests {
            let started = Instant::now();
            let verdict =
                self.execute(test, settings, limits).or_else(|error| match error.kind() {
                    ErrorKind::Stopped(stop) => {
                        stopped = Some(stop);
                        Ok(Verdict::Inconclusive(error.to_string()))
                    }
                    _ => Err(error),
                })?;
            outcomes.push(Outcome {
                name: test.name.clone(),
                verdict,
                duration: started.elapsed(),
                failure: None,
            });
        }
        Ok((outcomes, stopped))
    }

    /// Refuses an adapter at no PCO, and a tester that has steps but no adapter.
    fn check_adapters(&self, tests: &[Test], settings: &RunSettings) -> Result<()> {
        let pcos = || self.pcos.iter().map(|pco| &**pco);
        let known: HashSet<_> = pcos().collect();
        if let Some(pco) = settings.adapters.keys().find(|pco| !known.contains(pco.as_str())) {
            let error =
                Diagnostic::error(format!("the component has no PCO `{pco}` for an adapter"));
            return Err(error.suggest(pco, pcos()).into());
        }
        let mut busy = tests.iter().flat_map(|test| &test.testers).filter(|t| !t.steps.is_empty());
        match busy.find(|tester| !settings.adapters.contains_key(&*tester.pco)) {
            Some(Tester { name, pco, .. }) => {
                Err(Error::input(format!("tester {name} has no adapter"))
                    .advice(Sentence::new("give it one with {}", [("adapters", &**pco)])))
            }
            None => Ok(()),
        }
    }

    fn execute(&self, test: &Test, settings: &RunSettings, limits: &Limits) -> Result<Verdict> {
        limits.check_time()?;
        let folder = tempfile::tempdir().map_err(|error| {
            Error::input(format!("cannot make a folder for the adapters: {error}"))
        })?;
        let mut adapters = BTreeMap::new();
        for (pco, command) in &settings.adapters {
            let adapter = Process::spawn(command)?;
            adapter.send(
                &json!({"test": test.name, "pco": pco, "folder": folder.path().to_string_lossy()}),
            );
            adapters.insert(pco.as_str(), adapter);
        }
        let deadline = Instant::now() + settings.patience.clamp(START_UP, LONGEST);
        let mut unready = None;
        for (pco, adapter) in &mut adapters {
            if let Err(text) = get_ready(adapter, deadline, limits)? {
                unready = Some(Verdict::Error(format!("at {pco}, {text}")));
                break;
            }
        }
        let verdict = match unready {
            Some(error) => error,
            None => combine(test, &self.run_testers(test, &mut adapters, settings, limits)?),
        };
        // One adapter may end only when another does, so all are told before any is waited for.
        adapters.values_mut().for_each(Process::hang_up);
        Ok(adapters.into_iter().fold(verdict, |so_far, (pco, it)| it.conclude(pco, so_far, limits)))
    }

    fn run_testers(
        &self,
        test: &Test,
        adapters: &mut BTreeMap<&str, Process>,
        settings: &RunSettings,
        limits: &Limits,
    ) -> Result<Vec<Verdict>> {
        let mut adapters: BTreeMap<_, _> = adapters.iter_mut().map(|(&pco, a)| (pco, a)).collect();
        let (peers, inboxes): (Vec<_>, Vec<_>) =
            test.testers.iter().map(|_| channel::unbounded()).unzip();
        let peers = &peers[..];
        let ports = &Ports::of(self);
        thread::scope(|scope| {
            let mut running = Vec::new();
            for (tester, inbox) in test.testers.iter().zip(inboxes) {
                let adapter = adapters.remove(&*tester.pco);
                let run = move || match adapter {
                    Some(adapter) => {
                        let progress = Progress::start(tester);
                        let done = vec![None; tester.steps.len()];
                        RunningTester {
                            test,
                            tester,
                            ports,
                            settings,
                            limits,
                            adapter,
                            peers,
                            inbox,
                            progress,
                            done,
                        }
                        .run()
                    }
                    None => Ok(Verdict::Pass),
                };
                running.push(spawn_scoped(scope, test.testers.len(), run)?);
            }
            let ended = running.into_iter().map(|thread| thread.join());
            ended
                .map(|ended| Ok(ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?))
                .collect()
        })
    }
}

fn get_ready(
    adapter: &mut Process,
    deadline: Instant,
    limits: &Limits,
) -> Result<Result<(), String>, Stop> {
    Ok(match adapter.receive(deadline, limits) {
        Ok(line) if line.get("ready") == Some(&Value::Bool(true)) => Ok(()),
        Ok(line) => {
            Err(format!(r#"the adapter wrote {} instead of {{"ready":true}}"#, Value::from(line)))
        }
        Err(Trouble::Timeout) => Err("the adapter did not get ready in time".to_owned()),
        Err(Trouble::Exited(text) | Trouble::Garbage(text)) => Err(text),
        Err(Trouble::Stopped(stop)) => return Err(stop),
    })
}

/// The worst verdict, in the order of TTCN-3: pass, inconclusive, fail, error.
fn combine(test: &Test, verdicts: &[Verdict]) -> Verdict {
    let all = |kind: fn(String) -> Verdict| {
        let wanted = discriminant(&kind(String::new()));
        let given = test
            .testers
            .iter()
            .zip(verdicts)
            .filter(|(_, verdict)| discriminant(*verdict) == wanted);
        let texts = given.map(|(tester, verdict)| {
            format!("{}: {}", tester.name, verdict.message().unwrap_or(""))
        });
        Some(texts.collect::<Vec<_>>().join("; ")).filter(|text| !text.is_empty()).map(kind)
    };
    [Verdict::Error, Verdict::Fail, Verdict::Inconclusive]
        .into_iter()
        .find_map(all)
        .unwrap_or(Verdict::Pass)
}

/// One tester, on its own thread.
struct RunningTester<'a> {
    test: &'a Test,
    tester: &'a Tester,
    ports: &'a Ports<'a>,
    settings: &'a RunSettings,
    limits: &'a Limits,
    adapter: &'a mut Process,
    /// Where each tester gets its coordination messages.
    peers: &'a [Sender<usize>],
    inbox: Receiver<usize>,
    progress: Progress,
    /// When each send was done.
    done: Vec<Option<Instant>>,
}

impl RunningTester<'_> {
    fn run(mut self) -> Result<Verdict, Stop> {
        let mut signals = HashSet::new();
        loop {
            while let Some(step) = { self.progress.ready(self.tester).next() } {
                self.act(step);
            }
            if self.progress.passed() {
                return Ok(Verdict::Pass);
            }
            if let Some(verdict) = self.wait(&mut signals)? {
                return Ok(verdict);
            }
        }
    }

    fn act(&mut self, step: usize) {
        self.done[step] = Some(Instant::now());
        match &self.tester.steps[step].action {
            Action::Send(message) => self.adapter.send(&json!(message)),
            // A tester that has ended needs no more coordination.
            Action::Signal { number, to } => _ = self.peers[*to].send(*number),
            Action::Receive(_) | Action::Await { .. } | Action::Quiet(_) => {}
        }
        self.progress.finish(step);
    }

    /// A time of the model, on the clock.
    fn duration(&self, time: f64) -> Duration {
        let seconds = time.max(0.0) * self.settings.time_unit.as_secs_f64();
        Duration::try_from_secs_f64(seconds).unwrap_or(LONGEST).min(LONGEST)
    }

    /// Waits for one output or coordination message, and returns a verdict if that ends the tester.
    fn wait(&mut self, signals: &mut HashSet<usize>) -> Result<Option<Verdict>, Stop> {
        let steps = &self.tester.steps;
        let awaited: Vec<_> = self.progress.awaited(self.tester).collect();
        let latest = awaited.iter().map(|&step| steps[step].window.latest).fold(0.0, f64::max);
        let quiet = awaited.iter().find_map(|&step| Some((step, steps[step].quiet_seconds()?)));
        let timer = match quiet {
            Some((_, seconds)) => Duration::from_secs_f64(seconds),
            None => {
                let others = Duration::from_secs_f64(self.test.quiet_seconds());
                self.duration(latest) + others + self.settings.patience.min(LONGEST)
            }
        };
        let deadline = Instant::now() + timer;
        let number = |&step: &usize| match steps[step].action {
            Action::Await { number, .. } => Some((step, number)),
            _ => None,
        };
        let coordinations: Vec<_> = awaited.iter().filter_map(number).collect();
        loop {
            signals.extend(self.inbox.try_iter());
            if let Some(&(step, _)) = coordinations.iter().find(|each| signals.contains(&each.1)) {
                self.progress.finish(step);
                return Ok(None);
            }
            let until = if coordinations.is_empty() {
                deadline
            } else {
                deadline.min(Instant::now() + INBOX_POLL)
            };
            return Ok(match self.adapter.receive(until, self.limits) {
                Ok(line) => self.hear(line),
                Err(Trouble::Timeout) if until < deadline => continue,
                Err(Trouble::Timeout) if quiet.is_some() => {
                    quiet.inspect(|&(step, _)| self.progress.finish(step));
                    None
                }
                Err(Trouble::Timeout) => {
                    let what = format!("nothing came in {} s", timer.as_secs_f64());
                    Some(self.depart(self.progress.on_silence(self.tester), &what))
                }
                Err(Trouble::Exited(text) | Trouble::Garbage(text)) => Some(Verdict::Error(text)),
                Err(Trouble::Stopped(stop)) => return Err(stop),
            });
        }
    }

    /// Takes in a line from the adapter, and returns a verdict if that ends the tester.
    fn hear(&mut self, line: Map<String, Value>) -> Option<Verdict> {
        let Some(name) = line.get("message").and_then(Value::as_str) else {
            let text =
                format!(r#"the adapter wrote {}, which has no "message""#, Value::from(line));
            return Some(Verdict::Error(text));
        };
        let value = line.get("value").filter(|value| !value.is_null());
        let value = value.map(|value| value.as_str().map_or_else(|| value.to_string(), Into::into));
        let heard = Message { name: name.into(), value: value.map(Into::into) };
        let message =
            self.ports.normal(&heard, Direction::Output, &self.tester.pco).unwrap_or(heard);
        let step = match self.progress.expects(self.tester, &message) {
            Ok(step) => step,
            Err(departure) => return Some(self.depart(departure, &format!("{message} came"))),
        };
        let window = self.tester.steps[step].window;
        let sent = window.since.and_then(|send| self.done[send]);
        let earliest = self.duration(window.earliest);
        if sent.is_some_and(|sent| sent.elapsed() < earliest) {
            let text = format!("{message} came sooner than {} s", earliest.as_secs_f64());
            return Some(Verdict::Fail(text));
        }
        self.progress.arrive(step);
        None
    }

    fn depart(&self, departure: Departure, what: &str) -> Verdict {
        let awaited = self.progress.awaited(self.tester).map(|step| {
            format!("step {} ({})", step + 1, self.test.describe(&self.tester.steps[step]))
        });
        let text = format!("{what} at {}", awaited.collect::<Vec<_>>().join(" or "));
        match departure {
            Departure::Inconclusive => Verdict::Inconclusive(text),
            Departure::Fail => Verdict::Fail(text),
        }
    }
}
