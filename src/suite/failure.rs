//! A failure, with what explains it.

use serde_json::{Value as Json, json};

use super::exchange::Exchange;
use super::shrink::Failing;
use crate::net::Net;

/// So many steps before a failure are shown, unless it was shrunk to no more than the second.
const LAST_STEPS: usize = 6;
const SHRUNK_STEPS: usize = 40;

/// An answer that the model does not allow, and the test that led to it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    /// The step's name and what is wrong with its answer. Failures are grouped by it.
    pub cause: String,
    /// The number of the step at fault, counted from 1. It is 0 for the reset.
    pub step: usize,
    /// The results that the model allows there, or an object with the tokens that it expects.
    pub expected: Vec<Json>,
    /// What came instead, unless the step was refused.
    pub actual: Option<Json>,
    /// The last steps, each with the result that came, as a suite has them.
    pub last_steps: Vec<Json>,
    /// The steps of a shortest test that was found to fail too, if it was shrunk.
    pub shrunk: Option<Vec<Json>>,
    /// Those two for a person.
    pub(crate) lines: Vec<String>,
    /// The test that a suite of failures has: it ends with the result that the model expects.
    pub(crate) test: Vec<Json>,
}

/// A line of a suite.
pub(crate) fn suite_line(net: &Net, name: &str, steps: &[Json]) -> String {
    let mut line = json!({"name": name, "steps": steps});
    net.recorded_values().into_iter().for_each(|values| line["set"] = values.into());
    format!("{line}\n")
}

pub(super) fn json_of(net: &Net, steps: &[Exchange]) -> Vec<Json> {
    steps.iter().map(|step| step.keys(net).into()).collect()
}

impl Failing {
    /// Its steps, with a result at the end with which the model can follow them.
    pub(super) fn as_test(&self) -> Vec<Exchange> {
        let last = self
            .fault
            .step
            .clone()
            .map(|step| Exchange { result: self.fault.foreseen.clone(), ..step });
        self.passed.iter().cloned().chain(last).collect()
    }
}

impl Failure {
    pub(super) fn of(net: &Net, failing: &Failing, shrunk: Option<&Failing>) -> Self {
        let steps = failing.steps();
        let last = |steps: &[Exchange], most: usize| steps.len().saturating_sub(most);
        let (heading, shown, most) = match shrunk.map(Failing::steps) {
            Some(steps) => {
                ("a shortest test that was found to fail:".to_owned(), steps, SHRUNK_STEPS)
            }
            None => ("the last steps:".to_owned(), steps.clone(), LAST_STEPS),
        };
        let lines = (1..)
            .zip(&shown)
            .skip(last(&shown, most))
            .map(|(at, it)| format!("{at:4}  {}", it.text(net)));
        let cause = shrunk
            .filter(|it| it.fault.cause != failing.fault.cause)
            .map(|it| format!("there {}", it.fault.cause));
        Self {
            cause: failing.fault.cause.clone(),
            step: steps.len(),
            expected: failing.fault.expected.clone(),
            actual: failing.fault.actual.clone(),
            last_steps: json_of(net, &steps[last(&steps, LAST_STEPS)..]),
            shrunk: shrunk.map(|it| json_of(net, &it.steps())),
            lines: (!shown.is_empty())
                .then_some(heading)
                .into_iter()
                .chain(lines)
                .chain(cause)
                .collect(),
            test: json_of(net, &shrunk.unwrap_or(failing).as_test()),
        }
    }
}
