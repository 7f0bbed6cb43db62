//! Reads derived tests back from their JSON, and checks that they can be run on a component.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use serde::Deserialize;

use super::component::Component;
use super::purpose::MAX_QUIET;
use super::tester::{Action, Message, Step, Test};
use crate::diagnostic::{Diagnostic, Source};
use crate::error::{Error, Result};
use crate::net::{Direction, Place};
use crate::setting::Sentence;

#[derive(Deserialize)]
struct File {
    executable: Option<Vec<Test>>,
}

/// The ports by name.
pub(super) struct Ports<'a>(HashMap<&'a str, &'a Place>);

impl<'a> Ports<'a> {
    pub fn of(component: &'a Component) -> Self {
        let ports = component.net().places.iter().filter(|place| place.port.is_some());
        Self(ports.map(|place| (&*place.name, place)).collect())
    }

    /// The message with its value spelled as the model prints it: `(1, green)` becomes `(1,green)`.
    /// `None` unless it is a message of the component with this direction and PCO.
    pub fn normal(&self, message: &Message, direction: Direction, pco: &str) -> Option<Message> {
        let place = self.0.get(&*message.name)?;
        place.port.as_ref().filter(|port| port.direction == direction && *port.pco == *pco)?;
        let value = match &message.value {
            Some(text) => place.colours.parse(text).ok()?,
            None => crate::ml::Value::Unit,
        };
        let normal = || Message::at(place, &value);
        (message.value.is_some() || Message::is_bare(place)).then(normal)
    }
}

impl Component {
    pub fn read_tests(&self, source: &Arc<Source>) -> Result<Vec<Test>> {
        let hint =
            Sentence::new("{} runs the JSON file that `occurra derive` writes", ["adapters"]);
        let file: File = serde_json::from_str(&source.text).map_err(|error| {
            Diagnostic::error(format!("not a derived test: {error}"))
                .located(&source.file)
                .advice(hint.clone())
        })?;
        let none =
            || Error::input("the file holds no test to run").advice(hint).or_in(&source.file);
        let tests = file.executable.filter(|tests| !tests.is_empty()).ok_or_else(none)?;
        self.check_tests(&tests, &source.file).map(|()| tests)
    }

    /// Refuses tests, from `file`, that are not for this component.
    pub fn check_tests(&self, tests: &[Test], file: &str) -> Result<()> {
        let ports = Ports::of(self);
        for test in tests {
            check(test, &ports).map_err(|fault| {
                Error::input(format!("in test {}, {fault}", test.name)).or_in(file)
            })?;
        }
        Ok(())
    }
}

fn check(test: &Test, ports: &Ports<'_>) -> Result<(), String> {
    let mut pcos = HashSet::new();
    for tester in &test.testers {
        if !pcos.insert(&tester.pco) {
            return Err(format!("two testers are at {}", tester.pco));
        }
        for (at, step) in tester.steps.iter().enumerate() {
            let Step { action, after, arrives_after, window, .. } = step;
            let fault = |text: &str| Err(format!("step {} of {} {text}", at + 1, tester.name));
            if after.iter().chain(arrives_after).chain(&window.since).any(|&cause| cause >= at) {
                return fault("depends on a step that is not before it");
            }
            let (message, direction) = match action {
                Action::Send(message) => (message, Direction::Input),
                Action::Receive(message) => (message, Direction::Output),
                Action::Signal { to: other, .. } | Action::Await { from: other, .. } => {
                    if *other >= test.testers.len() {
                        return fault("names a tester that is not there");
                    }
                    continue;
                }
                Action::Quiet(0.0..=MAX_QUIET) => continue,
                Action::Quiet(_) => return fault("has a time that is out of range"),
            };
            if ports.normal(message, direction, &tester.pco).as_ref() != Some(message) {
                return fault(&format!("has {message}, which the model lacks at {}", tester.pco));
            }
        }
    }
    Ok(())
}
