//! What running a test comes to.

use std::time::Duration;

use crate::diagnostic::Diagnostic;
use crate::limits::Stop;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Pass,
    /// The implementation did what the model does not allow.
    Fail(String),
    /// The test was not carried through, and nothing wrong was seen.
    Inconclusive(String),
    /// The adapter crashed, timed out or broke the protocol, or the test does not fit the model.
    Error(String),
}

impl Verdict {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Fail(_) => "fail",
            Self::Inconclusive(_) => "inconclusive",
            Self::Error(_) => "error",
        }
    }

    pub fn message(&self) -> Option<&str> {
        match self {
            Self::Pass => None,
            Self::Fail(text) | Self::Inconclusive(text) | Self::Error(text) => Some(text),
        }
    }

    /// Whether it turns a CI job red.
    pub fn is_bad(&self) -> bool {
        matches!(self, Self::Fail(_) | Self::Error(_))
    }
}

/// The verdict on one test.
#[derive(Clone, Debug)]
pub(crate) struct Outcome {
    pub name: String,
    pub verdict: Verdict,
    pub duration: Duration,
}

/// What a run of a whole suite comes to.
#[derive(Debug, Default)]
pub(crate) struct Verdicts {
    /// One for each test, in order. A test that a limit cut off is inconclusive.
    pub outcomes: Vec<Outcome>,
    pub stopped_by: Option<Stop>,
    /// If the suite is a log, how many of its events were skipped.
    pub skipped_events: Option<u64>,
    /// Why the passes may mean less than they seem to.
    pub warnings: Vec<Diagnostic>,
}
