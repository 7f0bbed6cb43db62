//! What running a test comes to.

use std::time::Duration;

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
