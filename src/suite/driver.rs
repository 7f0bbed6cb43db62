//! Takes an implementation through the steps of a test, by way of its adapter, and judges each answer.
//!
//! One adapter is kept from test to test, and another is started after any trouble with it.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value as Json, json};

use super::Trouble;
use super::exchange::{Action, Exchange};
use super::implementation::{Connection, Source};
use super::names::{BadTokens, Names, excerpt};
use super::tracker::{Mismatch, Tracker};
use crate::error::Result;
use crate::net::{Marking, Net};

const FIELDS: [&str; 4] = ["ok", "result", "places", "message"];

/// How adapters are run.
pub(crate) struct Adapter {
    pub source: Source,
    /// How long a process has for each answer.
    pub patience: Duration,
}

/// An answer that no run of the model allows.
#[derive(Clone)]
pub(super) struct Fault {
    /// It starts with the step, and ends with the adapter's standard error.
    pub message: String,
    /// The same for faults that are likely to be one.
    pub cause: String,
    /// The values that the model allows, and the one that came.
    pub expected: Vec<Json>,
    pub actual: Option<Json>,
    /// The step at fault, with the result that came. There is none if the reset was refused.
    pub step: Option<Exchange>,
    /// A result with which the model can follow that step.
    pub foreseen: Option<Json>,
}

/// Why a test cannot go on.
pub(super) enum Setback {
    Fault(Box<Fault>),
    /// The adapter crashed, timed out or broke the protocol.
    Error(String),
    /// The adapter has written this line too many, so its earlier answers mean nothing either.
    Void(String),
}

pub(super) struct Driver<'a> {
    pub tracker: Tracker<'a>,
    pub net: &'a Net,
    names: &'a Names<'a>,
    settings: &'a Adapter,
    adapter: Option<Connection>,
    /// How many adapters have been started.
    pub started: usize,
    /// Whether a result or a place has been compared with the model.
    pub has_compared: bool,
    /// The steps of this test that have passed.
    pub done: Vec<Exchange>,
}

/// The part of a [`Fault`] that follows from the answer.
struct Difference {
    text: String,
    cause: String,
    expected: Vec<Json>,
    actual: Option<Json>,
    foreseen: Option<Json>,
}

/// An error is a breach of the protocol.
type Judgement = Result<Option<Difference>, String>;

impl<'a> Driver<'a> {
    pub fn new(
        tracker: Tracker<'a>,
        net: &'a Net,
        names: &'a Names<'a>,
        settings: &'a Adapter,
    ) -> Self {
        Self {
            tracker,
            net,
            names,
            settings,
            adapter: None,
            started: 0,
            has_compared: false,
            done: Vec::new(),
        }
    }

    /// Ends the adapter, and gives a line that it had written too many.
    pub fn close(&mut self) -> Result<Option<String>> {
        let closed =
            self.adapter.take().map(|it| it.close(self.settings.patience, self.tracker.limits));
        Ok(closed.transpose()?.flatten())
    }

    /// Starts a test. What the adapter wrote to its standard error before that is dropped.
    pub fn reset(&mut self, name: &str) -> Result<Option<Setback>> {
        self.tracker.limits.check_time()?;
        self.tracker.reset()?;
        self.done.clear();
        self.adapter.iter_mut().for_each(|adapter| _ = adapter.with_stderr(String::new(), ""));
        self.exchange(&json!({"action": "reset", "test": name}), None)
    }

    pub fn perform(&mut self, action: Arc<Action>) -> Result<Option<Setback>> {
        let step = self.tracker.exchange(action)?;
        self.exchange(&step.request(self.net), Some(step))
    }

    fn exchange(&mut self, request: &Json, mut step: Option<Exchange>) -> Result<Option<Setback>> {
        let mut adapter = match self.adapter.take() {
            Some(adapter) => match adapter.waiting() {
                Some(line) => return Ok(Some(Setback::Void(line))),
                None => adapter,
            },
            None => {
                self.started += 1;
                Connection::open(&self.settings.source)?
            }
        };
        let patience = self.settings.patience;
        let judged = match adapter.ask(request, patience, self.tracker.limits) {
            Ok(answer) => self.judge(&answer, step.as_mut())?,
            Err(Trouble::Timeout) => Err(format!(
                "the adapter gave no answer within {} s; it must flush its output after each line",
                patience.as_secs_f64()
            )),
            Err(Trouble::Exited(text) | Trouble::Garbage(text)) => Err(text),
            Err(Trouble::Stopped(stop)) => return Err(stop.into()),
        };
        let (net, number) = (self.net, self.done.len() + 1);
        let mut message = |text: &str, step: &Option<Exchange>| {
            let what = step
                .as_ref()
                .map_or("reset".into(), |it| format!("step {number}, {}", it.action.text(net)));
            adapter.with_stderr(format!("{what}: {text}"), "the adapter's")
        };
        let setback = match judged {
            Err(breach) => return Ok(Some(Setback::Error(message(&breach, &step)))),
            Ok(None) => {
                self.done.extend(step);
                None
            }
            Ok(Some(Difference { text, cause, expected, actual, foreseen })) => {
                let cause = format!("{} {cause}", step.as_ref().map_or("reset", |it| it.name(net)));
                let message = message(&text, &step);
                Some(Setback::Fault(
                    Fault { message, cause, expected, actual, step, foreseen }.into(),
                ))
            }
        };
        self.adapter = Some(adapter);
        Ok(setback)
    }

    /// Lets the tracker take the step, if the answer fits. With no step it is the answer to a reset.
    fn judge(
        &mut self,
        answer: &Map<String, Json>,
        step: Option<&mut Exchange>,
    ) -> Result<Judgement> {
        let has_calls = self.tracker.has_calls;
        let is_known = |key: &str| FIELDS.contains(&key) && (has_calls || key != "result");
        if let Some(key) = answer.keys().find(|key| !is_known(key)) {
            let fields =
                if has_calls { "ok, result, places and message" } else { "ok, places and message" };
            return Ok(Err(format!(
                "the adapter's answer has the unknown field `{key}`; the fields are {fields}"
            )));
        }
        let Some(ok) = answer.get("ok").and_then(Json::as_bool) else {
            return Ok(Err("the adapter's answer lacks \"ok\": true or false".into()));
        };
        if !ok {
            let message = answer
                .get("message")
                .map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned));
            let text = format!(
                "the implementation refused{}",
                message.map(|it| format!(": {it}")).unwrap_or_default()
            );
            let cause = "is refused".to_owned();
            return Ok(Ok(Some(Difference {
                text,
                cause,
                expected: Vec::new(),
                actual: None,
                foreseen: None,
            })));
        }
        let observed = match answer.get("places") {
            None | Some(Json::Null) => Ok(Vec::new()),
            Some(Json::Object(places)) => {
                places.iter().map(|(name, it)| Observed::read(self.names, name, it)).collect()
            }
            Some(_) => Err("the adapter's \"places\" is not an object".to_owned()),
        };
        let observed: Vec<Observed<'_>> = match observed {
            Ok(observed) => observed,
            Err(breach) => return Ok(Err(breach)),
        };
        self.has_compared |= !observed.is_empty() || (has_calls && step.is_some());
        let agrees = |marking: &Marking| observed.iter().all(|it| it.agrees(marking));
        let Some(step) = step else {
            let mut markings =
                self.tracker.spots().map(|spot| self.tracker.player.marking_of(spot.0.clone()));
            let first =
                markings.next().filter(|first| !agrees(first) && !markings.any(|it| agrees(&it)));
            return Ok(Ok(first.map(|marking| self.of_places(&observed, &marking, None))));
        };
        step.result = has_calls.then(|| answer.get("result").cloned().unwrap_or_default());
        Ok(Ok(self.tracker.take(step, (!observed.is_empty()).then_some(&agrees))?.map(
            |mismatch| match mismatch {
                Mismatch::Places(marking) => {
                    self.of_places(&observed, &marking, step.result.clone())
                }
                Mismatch::Result(expected) => {
                    let came = excerpt(step.result.as_ref().unwrap_or(&Json::Null));
                    let cause = match &expected.iter().map(excerpt).collect::<Vec<_>>()[..] {
                        [] => format!("returns {came}, which the model does not allow there"),
                        allowed => format!(
                            "returns {came}, but the model expects {}",
                            allowed.join(" or ")
                        ),
                    };
                    let (actual, foreseen) = (step.result.clone(), expected.first().cloned());
                    Difference { text: format!("it {cause}"), cause, expected, actual, foreseen }
                }
            },
        )))
    }

    fn of_places(
        &self,
        observed: &[Observed<'_>],
        marking: &Marking,
        foreseen: Option<Json>,
    ) -> Difference {
        let (mut texts, mut expected, mut actual) = (Vec::new(), Map::new(), Map::new());
        for Observed { name, place, tokens, written } in
            observed.iter().filter(|it| !it.agrees(marking))
        {
            let held = self.net.show_tokens(*place, &marking.bags[place.index()]);
            let (seen, remark) = match tokens {
                Ok(tokens) => (self.net.show_tokens(*place, tokens), String::new()),
                Err(why) => (excerpt(written), format!(" ({why})")),
            };
            texts.push(format!(
                "`{name}` holds {seen} in the implementation, but {held} in the model{remark}"
            ));
            expected.insert(name.to_string(), held.into());
            actual.insert(name.to_string(), seen.into());
        }
        let cause = format!(
            "leaves other tokens on {}",
            Vec::from_iter(expected.keys().cloned()).join(", ")
        );
        Difference {
            text: texts.join("; "),
            cause,
            expected: vec![expected.into()],
            actual: Some(actual.into()),
            foreseen,
        }
    }
}

/// The tokens that an answer gives for one place.
struct Observed<'a> {
    name: &'a str,
    place: crate::net::PlaceId,
    /// Or why the place could never hold them.
    tokens: Result<crate::ml::Bag, String>,
    written: &'a Json,
}

impl<'a> Observed<'a> {
    /// An error is a breach of the protocol.
    fn read(names: &Names<'_>, name: &'a str, written: &'a Json) -> Result<Self, String> {
        let place = names.place(name)?;
        let tokens = match names.tokens(place, written) {
            Ok(tokens) => Ok(tokens),
            Err(BadTokens::OutsideColourSet(why)) => Err(why),
            Err(malformed) => return Err(malformed.describe(name, written)),
        };
        Ok(Self { name, place, tokens, written })
    }

    fn agrees(&self, marking: &Marking) -> bool {
        self.tokens.as_ref() == Ok(&marking.bags[self.place.index()])
    }
}
