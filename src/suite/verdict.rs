//! What running a test comes to.

use std::time::Duration;

use crate::diagnostic::{Diagnostic, abridged};
use crate::limits::Stop;

/// What running one test came to, with the reason unless it passed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// The implementation did all that the test asks.
    Pass,
    /// The implementation did what the model does not allow.
    Fail(String),
    /// The test was not carried through, and nothing wrong was seen.
    Inconclusive(String),
    /// The adapter crashed, timed out or broke the protocol, or the test does not fit the model.
    Error(String),
}

impl Verdict {
    /// The value of `verdict` in results.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Fail(_) => "fail",
            Self::Inconclusive(_) => "inconclusive",
            Self::Error(_) => "error",
        }
    }

    /// The reason, unless it is a pass.
    pub fn message(&self) -> Option<&str> {
        match self {
            Self::Pass => None,
            Self::Fail(text) | Self::Inconclusive(text) | Self::Error(text) => Some(text),
        }
    }

    /// Bounds each line of the reason, which may quote a suite or an adapter.
    pub(crate) fn abridge(&mut self) {
        if let Self::Fail(text) | Self::Inconclusive(text) | Self::Error(text) = self {
            *text = Vec::from_iter(text.split('\n').map(|line| abridged(line.into()))).join("\n");
        }
    }

    /// Whether it turns a CI job red.
    pub fn is_bad(&self) -> bool {
        matches!(self, Self::Fail(_) | Self::Error(_))
    }
}

/// The verdict on one test.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The name of the test.
    pub name: String,
    /// What it came to.
    pub verdict: Verdict,
    /// How long it ran.
    pub duration: Duration,
    /// What explains a fail, unless the test is a derived one.
    pub failure: Option<super::Failure>,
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
