//! The result of `verify`: an answer for each property, with its evidence.

use std::fmt;
use std::sync::Arc;

use num_bigint::BigInt;

use super::json::{self, Keys};
use super::words::{self, counted, printable, some_of};
use super::{Digits, Page, Report, Row, Step, Table};
use crate::limits::Stop;
use crate::net::Net;
use crate::property::{Claim, Property, Standard};
use crate::results::{self, Answers, Method, PropertyAnswer, Reason, Value};
use crate::setting::Spelling;

/// A person is shown so many steps of a trace, in text and on a page. The JSON has all.
const STEPS_IN_TEXT: usize = 60;
const STEPS_ON_A_PAGE: usize = 1000;

/// The answers to some properties of one model.
#[derive(Clone)]
#[non_exhaustive]
pub struct Verification {
    /// The limit that left some answers unknown.
    pub stopped_by: Option<Stop>,
    /// One for each property, in the order in which they were given.
    pub properties: Vec<Verified>,
    /// What was assumed, and why something is unknown.
    pub notes: Vec<String>,
    model: Arc<str>,
    pub(crate) net: Arc<Net>,
    /// Each trace as bindings, with the name of its property.
    pub(crate) traces: Vec<(String, Arc<results::Trace>)>,
    pub(crate) pictures: Page,
}

/// What is known of one property.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verified {
    /// Its name, or its id in a formula file of the contest.
    pub name: String,
    /// The answer.
    pub answer: Answer,
    /// What decided it.
    pub method: Option<Method>,
    /// A witness or a counterexample, where one path is that.
    pub trace: Option<Trace>,
    /// Of a bound that is unknown, the greatest value that was met.
    pub lower: Option<BigInt>,
    /// Of a bound that is unknown, the least that is proved.
    pub upper: Option<BigInt>,
    /// Why a standard property has this answer.
    pub reason: Option<String>,
    /// The places of which the reason speaks.
    pub places: Vec<String>,
    /// The transitions of which the reason speaks.
    pub transitions: Vec<String>,
    standard: Option<Standard>,
}

/// The answer to a property. It displays as in the JSON.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Answer {
    /// It holds.
    True,
    /// It does not hold.
    False,
    /// The bound or the count.
    Number(BigInt),
    /// There is no bound.
    Infinite,
    /// No method decided it within the limits.
    Unknown,
}

/// A run of the real net.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trace {
    /// The steps from the initial marking.
    pub prefix: Vec<Step>,
    /// Steps that can then be repeated for ever. Without any, the prefix alone is the evidence.
    pub cycle: Vec<Step>,
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::True => "true",
            Self::False => "false",
            Self::Number(number) => return number.fmt(f),
            Self::Infinite => "infinite",
            Self::Unknown => "unknown",
        })
    }
}

impl Trace {
    /// Each part that is shown, with its heading.
    fn parts(&self) -> impl Iterator<Item = (&'static str, &[Step])> {
        let cycle = (!self.cycle.is_empty()).then_some(("repeat", &self.cycle[..]));
        [("after", &self.prefix[..])].into_iter().chain(cycle)
    }

    fn keys(&self) -> Keys {
        let cycle = (!self.cycle.is_empty()).then(|| Step::list(&self.cycle));
        Keys::default().value("prefix", Step::list(&self.prefix)).value("loop", cycle)
    }
}

impl Verified {
    fn of(net: &Net, property: &Property, found: &PropertyAnswer) -> Self {
        let finding = found.finding.as_ref();
        let trace = finding.and_then(|found| found.trace.as_ref()).map(|trace| Trace {
            prefix: Step::all_of(net, &trace.prefix),
            cycle: Step::all_of(net, &trace.cycle),
        });
        let mut verified = Self {
            name: property.name.clone(),
            answer: match finding.map(|found| &found.value) {
                Some(Value::Truth(true)) => Answer::True,
                Some(Value::Truth(false)) => Answer::False,
                Some(Value::Number(number)) => Answer::Number(number.clone()),
                Some(Value::Infinite) => Answer::Infinite,
                None => Answer::Unknown,
            },
            method: finding.map(|found| found.method),
            trace,
            lower: found.lower.map(BigInt::from),
            upper: found.upper.map(BigInt::from),
            reason: None,
            places: Vec::new(),
            transitions: Vec::new(),
            standard: if let Claim::Standard(standard) = property.claim {
                Some(standard)
            } else {
                None
            },
        };
        let reasons: Vec<_> = found.reasons.iter().map(|it| verified.explain(net, it)).collect();
        Self { reason: (!reasons.is_empty()).then(|| reasons.join("; ")), ..verified }
    }

    /// A reason in words. The places and transitions that it names are noted.
    fn explain(&mut self, net: &Net, reason: &Reason) -> String {
        let (label, places, transitions, is_whole) = match reason {
            Reason::CannotComplete => {
                return "no option to complete: a marking is reachable from which no final one is"
                    .into();
            }
            Reason::ImproperCompletion => {
                return "no proper completion: a final marking is reached with tokens left over"
                    .into();
            }
            Reason::Stable(place) => {
                ("its number of tokens never changes", &[*place][..], &[][..], true)
            }
            Reason::Unbounded { places, is_whole } => {
                ("unbounded places", &places[..], &[][..], *is_whole)
            }
            Reason::NotLive(transitions) => {
                ("transitions that are not live", &[][..], &transitions[..], true)
            }
            Reason::DeadTransitions { transitions, is_whole } => {
                ("dead transitions", &[][..], &transitions[..], *is_whole)
            }
        };
        self.places.extend(places.iter().map(|&place| net.place(place).name.to_string()));
        self.transitions.extend(words::names(net, transitions));
        let names = some_of(if places.is_empty() { &self.transitions } else { &self.places });
        format!("{label}: {names}{}", if is_whole { "" } else { ", and perhaps others" })
    }

    /// The answer, with what is known of a bound that is open.
    fn answer_text(&self) -> String {
        match (&self.lower, &self.upper) {
            (Some(lower), Some(upper)) => format!("{}, from {lower} to {upper}", self.answer),
            (Some(lower), None) => format!("{}, at least {lower}", self.answer),
            (None, Some(upper)) => format!("{}, at most {upper}", self.answer),
            (None, None) => self.answer.to_string(),
        }
    }

    fn contest_line(&self) -> String {
        let name = self.name.replace(|c: char| c.is_whitespace() || c.is_control(), "_");
        let name = match self.standard {
            Some(Standard::DeadlockFree) => "ReachabilityDeadlock",
            Some(Standard::OneSafe) => "OneSafe",
            Some(Standard::StableMarking) => "StableMarking",
            Some(Standard::QuasiLive) => "QuasiLiveness",
            Some(Standard::Live) => "Liveness",
            _ => &name,
        };
        // The contest asks whether there is a deadlock.
        let is_opposite = self.standard == Some(Standard::DeadlockFree);
        let answer = match &self.answer {
            Answer::Unknown => return format!("FORMULA {name} CANNOT_COMPUTE\n"),
            Answer::Number(number) => number.to_string(),
            Answer::Infinite => "+inf".into(),
            truth => if (*truth == Answer::True) != is_opposite { "TRUE" } else { "FALSE" }.into(),
        };
        let technique = match self.method {
            Some(Method::Simplification) => "INITIAL_STATE",
            Some(Method::Symmetry) => "EXPLICIT SYMMETRIES",
            Some(Method::Walk) => "RANDOM_WALK",
            Some(Method::StateEquation) => "TOPOLOGICAL",
            Some(Method::StubbornSets) => "EXPLICIT STUBBORN_SETS STRUCTURAL_REDUCTION",
            Some(Method::Diagrams) => "DECISION_DIAGRAMS",
            _ => "EXPLICIT",
        };
        format!("FORMULA {name} {answer} TECHNIQUES {technique} PARALLEL_PROCESSING\n")
    }

    fn keys(&self) -> Keys {
        fn names(names: &[String]) -> Option<&[String]> {
            (!names.is_empty()).then_some(names)
        }
        Keys::default()
            .value("name", &*self.name)
            .figure("answer", &self.answer)
            .value("method", self.method.map(Method::name))
            .some_figure("lower", self.lower.as_ref())
            .some_figure("upper", self.upper.as_ref())
            .value("reason", self.reason.as_deref())
            .value("places", names(&self.places))
            .value("transitions", names(&self.transitions))
            .value("trace", self.trace.as_ref().map(Trace::keys))
    }
}

super::result!(Verification);

impl fmt::Debug for Verification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Verification")
            .field("stopped_by", &self.stopped_by)
            .field("properties", &self.properties)
            .field("notes", &self.notes)
            .finish_non_exhaustive()
    }
}

impl Verification {
    pub(crate) fn of(net: &Arc<Net>, properties: &[Property], answers: Answers) -> Self {
        let each = || properties.iter().zip(&answers.each);
        let traces = each().filter_map(|(it, found)| {
            Some((it.name.clone(), found.finding.as_ref()?.trace.clone()?))
        });
        Self {
            stopped_by: answers.stopped_by,
            properties: each()
                .map(|(property, found)| Verified::of(net, property, found))
                .collect(),
            traces: traces.collect(),
            notes: answers.notes,
            model: Arc::clone(&net.file),
            net: Arc::clone(net),
            pictures: Page::default(),
        }
    }

    /// The first property with this name.
    pub fn get(&self, name: &str) -> Option<&Verified> {
        self.properties.iter().find(|property| property.name == name)
    }

    /// Whether some property has this answer.
    pub fn has(&self, answer: &Answer) -> bool {
        self.properties.iter().any(|property| property.answer == *answer)
    }

    /// The `FORMULA` lines of the Model Checking Contest, with its names for the standard properties.
    pub fn contest_lines(&self) -> String {
        self.properties.iter().map(Verified::contest_line).collect()
    }

    fn head(&self) -> String {
        let count = |answer| self.properties.iter().filter(|it| it.answer == answer).count();
        let tally =
            [Answer::True, Answer::False, Answer::Unknown].map(|it| (count(it.clone()), it));
        let tally =
            tally.iter().filter(|it| it.0 > 0).map(|(count, answer)| format!(", {count} {answer}"));
        let all = match self.properties.len() {
            1 => "1 property".to_owned(),
            all => format!("{all} properties"),
        };
        all + &tally.collect::<String>()
    }

    fn table(&self) -> Table {
        let mut table = Table::new(["property", "answer", "method"]);
        for it in &self.properties {
            table.row([&*it.name, &it.answer_text(), it.method.map_or("", Method::name)]);
        }
        table
    }

    fn with_evidence(&self) -> impl Iterator<Item = &Verified> {
        self.properties.iter().filter(|it| it.trace.is_some() || it.reason.is_some())
    }

    fn keys(&self) -> Keys {
        Keys::head(self.stopped_by)
            .value("complete", !self.has(&Answer::Unknown))
            .value("properties", json::list(&self.properties, Verified::keys))
            .value("notes", (!self.notes.is_empty()).then_some(&self.notes[..]))
    }
}

/// What is said of the steps after the first `shown`.
fn rest(steps: &[Step], shown: usize) -> Option<String> {
    let more = steps.len().checked_sub(shown).filter(|&more| more > 0)?;
    Some(format!("and {} more, which the JSON lists", counted(more, "step")))
}

impl Report for Verification {
    fn text(&self, _: Spelling) -> String {
        let head = [format!("{}: {}", self.model, self.head())];
        let mut text = words::lines(head.into_iter().chain(words::incomplete(self.stopped_by)));
        text += &format!("\n{}", self.table());
        for it in self.with_evidence() {
            let steps = it.trace.iter().flat_map(Trace::parts).map(|(heading, steps)| {
                let rest = rest(steps, STEPS_IN_TEXT).map(|rest| format!(", {rest}"));
                let shown = Step::line(&steps[..steps.len().min(STEPS_IN_TEXT)]);
                format!("  {heading}: {shown}{}", rest.unwrap_or_default())
            });
            text += &format!("\n{}: {}\n", printable(&it.name), it.answer);
            text +=
                &words::lines(it.reason.iter().map(|reason| format!("  {reason}")).chain(steps));
        }
        self.notes.iter().fold(text, |text, note| format!("{text}\nNote: {}.\n", printable(note)))
    }

    fn rows(&self, _: Digits) -> Vec<Row> {
        let row = |it: &Verified| {
            let mut row = super::first_cells(&self.model, words::status(self.stopped_by));
            let method = it.method.map_or("", Method::name).to_owned();
            let cells =
                [("property", it.name.clone()), ("answer", it.answer_text()), ("method", method)];
            row.extend(cells.map(|(heading, cell)| (heading.to_owned(), cell)));
            row
        };
        self.properties.iter().map(row).collect()
    }

    fn page(&self) -> Page {
        let mut page = Page::titled(&self.model);
        page.text(&self.head());
        words::incomplete(self.stopped_by).iter().for_each(|line| page.text(line));
        page.table(&self.table());
        self.notes.iter().for_each(|note| page.text(&format!("Note: {note}.")));
        for it in self.with_evidence() {
            page.heading(&format!("{}: {}", it.name, it.answer));
            it.reason.iter().for_each(|reason| page.text(reason));
            for (heading, steps) in it.trace.iter().flat_map(Trace::parts) {
                let mut table = Table::new([heading, ""]);
                (1..)
                    .zip(steps)
                    .take(STEPS_ON_A_PAGE)
                    .for_each(|(at, step)| table.row([at.to_string(), step.to_string()]));
                if steps.is_empty() {
                    page.text("In the initial marking.")
                } else {
                    page.table(&table)
                }
                rest(steps, STEPS_ON_A_PAGE).iter().for_each(|rest| page.text(rest));
            }
        }
        page.append(&self.pictures);
        page
    }
}
