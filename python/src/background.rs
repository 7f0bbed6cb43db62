//! Runs a call of the library on a thread of its own, with the interpreter's lock released.
//!
//! The caller's thread stays in charge of all that is Python: signals, warnings, progress and the
//! system under test. So Ctrl-C works, and the system sees its fixtures and its debugger.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use occurra::{Cancel, Error, Event, Implementation, Monitor, Options};
use pyo3::prelude::*;
use serde_json::Value;

use crate::errors::{diagnostics, exception};
use crate::keywords::Keywords;

/// How often signals are served and progress is told.
const TICK: Duration = Duration::from_millis(50);
/// How long an exception waits for the cancelled call. One that is blocked, or has much memory to
/// free, then ends by itself.
const WIND_DOWN: Duration = Duration::from_millis(600);

type Answer = Result<Value, String>;

enum Message {
    Warnings(String),
    Request(String, Sender<Answer>),
    Ended,
}

/// Says that the work has ended, even by a panic.
struct Ending(Sender<Message>);

impl Drop for Ending {
    fn drop(&mut self) {
        _ = self.0.send(Message::Ended);
    }
}

/// Hands each request to the system under test in the caller's thread.
pub struct Relay(Sender<Message>);

impl Implementation for Relay {
    fn answer(&mut self, request: &Value) -> Answer {
        let (reply, replies) = mpsc::channel();
        _ = self.0.send(Message::Request(request.to_string(), reply));
        replies.recv().unwrap_or_else(|_| Err("the run was interrupted".to_owned()))
    }
}

/// The receiver has a lock only so that it can be used while the interpreter's is released.
struct Inbox(Mutex<Receiver<Message>>);

impl Inbox {
    fn wait(&self, patience: Duration) -> Result<Message, RecvTimeoutError> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).recv_timeout(patience)
    }

    /// Serves a call until it has ended.
    fn serve(&self, host: &Bound<'_, PyAny>, monitor: &Monitor) -> PyResult<()> {
        let (py, mut told) = (host.py(), Instant::now());
        loop {
            match py.detach(|| self.wait(TICK)) {
                Ok(Message::Ended) | Err(RecvTimeoutError::Disconnected) => return Ok(()),
                Ok(Message::Warnings(all)) => _ = host.call_method1("warn", (all,))?,
                Ok(Message::Request(request, reply)) => {
                    let answer: String = host.call_method1("answer", (request,))?.extract()?;
                    // A text in place of an object says why there is no answer.
                    _ = reply.send(match serde_json::from_str(&answer) {
                        Ok(Value::String(why)) => Err(why),
                        answer => answer.map_err(|why| format!("the answer is no JSON: {why}")),
                    });
                }
                Err(RecvTimeoutError::Timeout) if told.elapsed() >= TICK => {
                    let it = monitor.progress();
                    let counters = (it.markings, it.expanded, it.diagram_nodes, it.peak_bytes);
                    host.call_method1("progress", counters)?;
                    told = Instant::now();
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
            py.check_signals()?;
        }
    }

    fn wind_down(&self) {
        let end = Instant::now() + WIND_DOWN;
        while let Ok(Message::Warnings(_) | Message::Request(..)) =
            self.wait(end.saturating_duration_since(Instant::now()))
        {}
    }
}

/// Does `work`, once every keyword is taken. The keyword `host` is an `occurra._host.Host`.
pub fn call<T: Send + 'static>(
    given: Keywords<'_>,
    options: Options,
    work: impl FnOnce(&Options) -> Result<T, Error> + Send + 'static,
) -> PyResult<T> {
    call_with_system(given, options, |options, _| work(options))
}

/// As [`call`], for work that tests the host's system.
pub fn call_with_system<T: Send + 'static>(
    mut given: Keywords<'_>,
    mut options: Options,
    work: impl FnOnce(&Options, Relay) -> Result<T, Error> + Send + 'static,
) -> PyResult<T> {
    let (py, host) = (given.py, given.require::<Bound<'_, PyAny>>("host")?);
    given.finish()?;
    let (sender, receiver) = mpsc::channel();
    let (inbox, cancel, warnings) = (Inbox(receiver.into()), Cancel::default(), sender.clone());
    let monitor = Monitor::new(move |event| {
        if let Event::Warnings(all) = event {
            _ = warnings.send(Message::Warnings(diagnostics(all)));
        }
        Ok(())
    });
    (options.cancel, options.monitor) = (Some(cancel.clone()), Some(monitor.clone()));
    let worker = thread::Builder::new().name("occurra".into()).spawn(move || {
        let _ending = Ending(sender.clone());
        work(&options, Relay(sender))
    })?;
    if let Err(raised) = inbox.serve(&host, &monitor) {
        cancel.cancel();
        py.detach(|| inbox.wind_down());
        return Err(raised);
    }
    let outcome = worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    outcome.map_err(|error| exception(py, &error))
}
