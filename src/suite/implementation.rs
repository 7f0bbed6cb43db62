//! What a test talks to: an adapter's process, or an implementation in this process.

use std::ffi::OsString;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde_json::{Map, Value as Json};

use super::{Process, Trouble};
use crate::error::Result;
use crate::limits::Limits;

/// A system under test in this process. It gets the requests of an adapter, and gives its answers.
///
/// It is called on a thread of the library, for one request at a time. No timeout can end that, so
/// it may stop in a debugger. [`Model::test_in_process`](crate::Model::test_in_process) has an example.
pub trait Implementation: Send {
    /// The answer to a request, such as `{"ok": true, "result": 3}`. An error says why there is
    /// none, and gives the test the verdict [`Error`](super::Verdict::Error).
    fn answer(&mut self, request: &Json) -> Result<Json, String>;
}

/// Where the answers come from.
pub(crate) enum Source {
    /// A program and its arguments.
    Command(Vec<OsString>),
    InProcess(Arc<Mutex<dyn Implementation>>),
}

/// A [`Source`] that has been started.
pub(super) enum Connection {
    Process(Process),
    InProcess(Arc<Mutex<dyn Implementation>>),
}

impl Connection {
    pub fn open(source: &Source) -> Result<Self> {
        Ok(match source {
            Source::Command(words) => Self::Process(Process::spawn(words)?),
            Source::InProcess(implementation) => Self::InProcess(Arc::clone(implementation)),
        })
    }

    pub fn ask(
        &mut self,
        request: &Json,
        patience: Duration,
        limits: &Limits,
    ) -> Result<Map<String, Json>, Trouble> {
        match self {
            Self::Process(process) => {
                process.send(request);
                process.receive(Instant::now() + patience, limits)
            }
            Self::InProcess(shared) => {
                limits.check_time().map_err(Trouble::Stopped)?;
                let answer = shared.lock().unwrap_or_else(PoisonError::into_inner).answer(request);
                match answer.map_err(Trouble::Exited)? {
                    Json::Object(answer) => Ok(answer),
                    _ => Err(Trouble::Garbage("the answer is no JSON object".to_owned())),
                }
            }
        }
    }

    /// The start of a line that answers no request.
    pub fn waiting(&self) -> Option<String> {
        match self {
            Self::Process(process) => process.waiting(),
            Self::InProcess(_) => None,
        }
    }

    /// As [`Process::with_stderr`].
    pub fn with_stderr(&mut self, message: String, whose: &str) -> String {
        match self {
            Self::Process(process) => process.with_stderr(message, whose),
            Self::InProcess(_) => message,
        }
    }

    /// As [`Process::close`].
    pub fn close(self, patience: Duration, limits: &Limits) -> Result<Option<String>> {
        match self {
            Self::Process(process) => Ok(process.close(patience, limits)?),
            Self::InProcess(_) => Ok(None),
        }
    }
}
