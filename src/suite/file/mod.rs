//! A suite as the user wrote it, with its names looked up in the model.
//!
//! A file that is no suite is an error. A name or value that the model lacks is not: it fails the
//! one test that reaches it. Steps that read the same are looked up and stored once.

mod calls;
mod csv;
mod dates;
mod jsonl;
mod lifecycles;
mod walker;
mod xes;

use std::borrow::Cow;
use std::sync::Arc;

use hashbrown::HashMap;
use serde_json::Value as Json;

pub(crate) use xes::{BINDING_KEY, DRAW_KEY, EXPECT_KEY, TIME_KEY, TRANSITION_KEY};

use super::names::Names;
use crate::diagnostic::Diagnostic;
use crate::error::Result;
use crate::formats::Input;
use crate::limits::Limits;
use crate::ml::{Bag, Value};
use crate::net::{Binding, Call, Net, PartialBinding, PlaceId, TransitionId};
use crate::setting::Sentence;

/// Where a log has the parts of an event. By default they are found by their usual names.
///
/// ```
/// use occurra::{CoverOptions, Document, Model, Options};
///
/// let model = Model::parse("place A = 1; transition pay { in A; }")?;
/// let mut what = CoverOptions::default();
/// (what.log.case, what.log.activity) = (Some("order".into()), Some("what".into()));
/// let log = Document::text("log", "order;what\n17;pay\n");
/// assert_eq!(model.cover_with(log, &what, &Options::default())?.tests, 1);
/// # Ok::<(), occurra::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LogOptions {
    /// The column of a CSV log that names the case.
    pub case: Option<String>,
    /// The column that names the transition, or the attribute or classifier of an XES log.
    pub activity: Option<String>,
    /// The column by which the events of a case are ordered.
    pub timestamp: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Jsonl,
    Xes,
    Csv,
    Walker,
}

impl Format {
    fn of(input: &Input<'_>) -> Self {
        let head = input.head();
        let has = |keys: &[&str]| keys.iter().any(|key| head.contains(key));
        match head.chars().next() {
            Some('{' | '[')
                if has(&["\"modelName\"", "\"currentElement"]) && !has(&["\"steps\""]) =>
            {
                Self::Walker
            }
            _ if input.is_markup() => Self::Xes,
            // The reader of JSON Lines has the better message for a line that is no header.
            Some('{' | '[') => Self::Jsonl,
            _ if has(&[",", ";", "\t", "|"]) && !has(&["\0", "\"steps\""]) => Self::Csv,
            _ => Self::Jsonl,
        }
    }
}

#[derive(Default)]
pub(crate) struct Suite {
    pub file: Arc<str>,
    /// An event log leaves out silent transitions, and need not say which binding occurred.
    pub is_log: bool,
    pub tests: Vec<Test>,
    /// For a log, how many of its events are no step of any test.
    pub skipped_events: Option<u64>,
    /// Why the suite may test less than its author thinks.
    pub warnings: Vec<Diagnostic>,
    named: Vec<Named>,
    expectations: Vec<Expectation>,
}

pub(crate) struct Test {
    pub name: String,
    /// Where it starts in the file.
    pub line: u64,
    pub steps: Vec<Step>,
}

pub(crate) struct Step {
    /// An index into [`Suite::named`].
    named: u32,
    pub checks: Option<Box<Checks>>,
}

/// What a step says besides its binding.
pub(crate) struct Checks {
    pub time: Option<f64>,
    /// Indices into [`Suite::expectations`].
    expectations: Vec<u32>,
}

/// The tokens that a place must hold after a step, or why they cannot be read.
pub(crate) type Expectation = Result<(PlaceId, Bag), String>;

/// What a step says of its binding.
pub(crate) struct Named {
    /// The step as it was written, for messages: `send {x = 1}`.
    pub text: String,
    /// The transitions that it may mean, or why there are none.
    pub meanings: Result<Vec<Meaning>, String>,
    draws: Option<Vec<String>>,
    /// Present if the step is written as a call.
    pub call: Option<Call>,
}

/// One transition that a step may mean.
pub(crate) struct Meaning {
    transition: TransitionId,
    /// The variables that the step names, by their slot in the transition, with their values.
    values: Vec<(usize, Value)>,
}

impl Named {
    pub fn transitions(&self) -> impl Iterator<Item = TransitionId> {
        self.meanings.iter().flatten().map(|meaning| meaning.transition)
    }

    #[inline]
    pub fn matches(&self, binding: &Binding) -> bool {
        let means = |meaning: &Meaning| {
            meaning.transition == binding.transition
                && meaning.values.iter().all(|(slot, value)| binding.values[*slot] == *value)
        };
        let drawn = |draws: &Vec<String>| {
            draws.iter().map(|text| text.trim()).eq(binding.draws.iter().map(|draw| &*draw.text))
        };
        self.meanings.iter().flatten().any(means) && self.draws.as_ref().is_none_or(drawn)
    }
}

impl Meaning {
    /// Where a binding lies beside those that may be meant, by its transition and first values.
    pub fn order_of(&self, binding: &Binding) -> std::cmp::Ordering {
        let named = |slot| self.values.iter().find(|it| it.0 == slot).map(|it| &it.1);
        let values = (0..).map_while(named).zip(&binding.values).map(|(named, own)| own.cmp(named));
        let mut orders = std::iter::once(binding.transition.cmp(&self.transition)).chain(values);
        orders.find(|order| order.is_ne()).unwrap_or(std::cmp::Ordering::Equal)
    }

    pub fn partial(&self, net: &Net) -> PartialBinding {
        let mut values = vec![None; net.transition(self.transition).variables.len()];
        self.values.iter().for_each(|(slot, value)| values[*slot] = Some(value.clone()));
        PartialBinding { transition: self.transition, values }
    }
}

impl Suite {
    /// Keeps only the tests with these names or, where no test has a name, those that contain it.
    pub fn keep_only(&mut self, names: &[String]) -> Result<()> {
        let mut is_kept = vec![names.is_empty(); self.tests.len()];
        for name in names {
            let is_exact = self.tests.iter().any(|test| test.name == *name);
            let matches =
                |test: &Test| if is_exact { test.name == *name } else { test.name.contains(name) };
            if !self.tests.iter().any(matches) {
                let error = Diagnostic::error(format!("the suite has no test `{name}`"))
                    .located(&self.file);
                return Err(error.suggest(name, self.tests.iter().map(|test| &*test.name)).into());
            }
            is_kept
                .iter_mut()
                .zip(&self.tests)
                .for_each(|(is_kept, test)| *is_kept |= matches(test));
        }
        let mut is_kept = is_kept.into_iter();
        self.tests.retain(|_| is_kept.next() == Some(true));
        Ok(())
    }

    pub fn is_json_lines(input: &Input<'_>) -> bool {
        Format::of(input) == Format::Jsonl
    }

    /// Reads JSON Lines, a log or a walker's path, told apart by their content.
    pub fn read(input: Input<'_>, log: &LogOptions, net: &Net, limits: &Limits) -> Result<Self> {
        let format = Format::of(&input);
        let is_log = format != Format::Jsonl;
        let suite = Self { file: Arc::clone(&input.file), is_log, ..Self::default() };
        let mut builder = Builder {
            net,
            names: Names::new(net),
            suite,
            known: HashMap::new(),
            key: String::new(),
        };
        match format {
            Format::Jsonl => jsonl::read(input, &mut builder, limits)?,
            Format::Xes => xes::read(input, log, &mut builder, limits)?,
            Format::Csv => csv::read(&*input.into_text()?, log, &mut builder, limits)?,
            Format::Walker => walker::read(&*input.into_text()?, &mut builder, limits)?,
        }
        let mut suite = builder.suite;
        suite.warnings.extend(suite.emptiness());
        if format != Format::Csv && (log.case.is_some() || log.timestamp.is_some()) {
            let message = Sentence::new("{} and {} apply only to CSV", ["case", "timestamp"]);
            suite.warnings.push(Diagnostic::warning_on(message).located(&suite.file));
        }
        Ok(suite)
    }

    /// Warns of a suite without a step, which is nearly always a mistake.
    fn emptiness(&self) -> Option<Diagnostic> {
        let message = match &self.tests[..] {
            [] => "the suite is empty: it holds no tests",
            tests if tests.iter().all(|test| test.steps.is_empty()) => {
                "the suite is empty: none of its tests has a step"
            }
            _ => return None,
        };
        Some(Diagnostic::warning(message).located(&self.file))
    }

    pub fn named(&self, step: &Step) -> &Named {
        &self.named[step.named as usize]
    }

    pub fn expectations(&self, checks: &Checks) -> impl Iterator<Item = &Expectation> {
        checks.expectations.iter().map(|&number| &self.expectations[number as usize])
    }
}

/// A step as text.
#[derive(Default)]
struct Written<'a> {
    transition: Cow<'a, str>,
    /// It takes the place of the transition and its binding.
    call: Option<Call>,
    binding: Vec<(Cow<'a, str>, Cow<'a, str>)>,
    draws: Option<Vec<String>>,
    time: Option<f64>,
    expect: Option<serde_json::Map<String, Json>>,
}

struct Builder<'a> {
    net: &'a Net,
    names: Names<'a>,
    suite: Suite,
    /// The index of each step and each expectation so far, by its text. The keys of steps start
    /// with `step`, and those of expectations with `place`.
    known: HashMap<String, u32>,
    /// A buffer for the key that is being looked up.
    key: String,
}

impl Builder<'_> {
    fn add_test(&mut self, name: Option<String>, line: u64, steps: Vec<Step>) {
        let name = name.unwrap_or_else(|| format!("test {}", self.suite.tests.len() + 1));
        self.suite.tests.push(Test { name, line, steps });
    }

    fn step(&mut self, written: &Written<'_>) -> Step {
        let call = written.call.as_ref().map(|call| Json::from(call.keys()).to_string());
        let values = written.binding.iter().flat_map(|(name, value)| [&**name, &**value]);
        let draws = written
            .draws
            .iter()
            .flat_map(|draws| std::iter::once("").chain(draws.iter().map(|text| &**text)));
        let named = self.number(
            ["step", call.as_deref().unwrap_or(""), &written.transition]
                .into_iter()
                .chain(values)
                .chain(draws),
            |builder| {
                let named = written
                    .call
                    .as_ref()
                    .map_or_else(|| builder.named(written), |it| builder.named_by_call(it));
                builder.suite.named.push(named);
                builder.suite.named.len()
            },
        );
        let checks = (written.time.is_some() || written.expect.is_some()).then(|| {
            let expectations = written
                .expect
                .iter()
                .flatten()
                .map(|(place, tokens)| self.expectation(place, tokens));
            Box::new(Checks { time: written.time, expectations: expectations.collect() })
        });
        Step { named, checks }
    }

    /// A step that may be any of these transitions.
    fn step_among(&mut self, text: &str, transitions: &[TransitionId]) -> Step {
        let named =
            self.number(["step", text, &format!("{transitions:?}")].into_iter(), |builder| {
                let meaning = |&transition| Meaning { transition, values: Vec::new() };
                let meanings = match transitions {
                    [] => Err(format!("no edge of the model leads on with `{text}`")),
                    _ => Ok(transitions.iter().map(meaning).collect()),
                };
                builder.suite.named.push(Named {
                    text: text.to_owned(),
                    meanings,
                    draws: None,
                    call: None,
                });
                builder.suite.named.len()
            });
        Step { named, checks: None }
    }

    /// The index of the step or the expectation whose text has these `parts`. If it is new, `add`
    /// appends it to its list and returns the new length of that list.
    fn number<'p>(
        &mut self,
        parts: impl Iterator<Item = &'p str>,
        add: impl FnOnce(&mut Self) -> usize,
    ) -> u32 {
        self.key.clear();
        parts.for_each(|part| self.key.extend([part, "\0"]));
        self.known.get(&self.key).copied().unwrap_or_else(|| {
            let number = add(self) as u32 - 1;
            self.known.insert(self.key.clone(), number);
            number
        })
    }

    fn expectation(&mut self, place: &str, tokens: &Json) -> u32 {
        self.number(
            ["place", place, &tokens.to_string()].into_iter(),
            |Self { names, suite, .. }| {
                let read = |id| match names.tokens(id, tokens) {
                    Ok(bag) => Ok((id, bag)),
                    Err(bad) => Err(bad.describe(place, tokens)),
                };
                suite.expectations.push(names.place(place).and_then(read));
                suite.expectations.len()
            },
        )
    }

    fn named(&self, written: &Written<'_>) -> Named {
        let values = written.binding.iter().map(|(name, value)| format!("{name} = {value}"));
        let draws = written.draws.iter().flatten().map(|text| format!("draws {text}"));
        let text = match values.chain(draws).collect::<Vec<_>>().join(", ") {
            values if values.is_empty() => written.transition.to_string(),
            values => format!("{} {{{values}}}", written.transition),
        };
        let meanings = self.names.transitions(&written.transition).and_then(|transitions| {
            let meanings: Vec<_> =
                transitions.into_iter().map(|each| self.meaning(each, written)).collect();
            match meanings.iter().any(Result::is_ok) {
                true => Ok(meanings.into_iter().flatten().collect()),
                false => meanings.into_iter().collect(),
            }
        });
        Named { text, meanings, draws: written.draws.clone(), call: None }
    }

    fn meaning(&self, id: TransitionId, written: &Written<'_>) -> Result<Meaning, String> {
        let transition = self.net.transition(id);
        let value = |(name, text): &(Cow<'_, str>, Cow<'_, str>)| {
            let slot = transition.variables.iter().position(|variable| *variable.name == **name);
            let slot =
                slot.ok_or_else(|| format!("`{}` has no variable `{name}`", transition.name))?;
            let value = transition.variables[slot].colours.parse(text);
            Ok((slot, value.map_err(|why| format!("`{text}` is no value of `{name}`: {why}"))?))
        };
        Ok(Meaning {
            transition: id,
            values: written.binding.iter().map(value).collect::<Result<_, String>>()?,
        })
    }
}
