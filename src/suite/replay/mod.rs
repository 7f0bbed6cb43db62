//! Finds the firing sequence that a test means, or says where it parts from the model.
//!
//! Each step of a suite must fit just one enabled binding. A trace of a log may fit in many ways,
//! with silent transitions between its events: the way with the fewest of those is taken.

mod silent;
mod trace;

use std::collections::BTreeMap;
use std::fmt;

use rayon::prelude::*;

use self::silent::SilentSteps;
use super::exchange::{Action, Exchange};
use super::file::{Checks, Step, Suite, Test};
use super::player::{Fired, Player, Sequence};
use super::tracker::{Mismatch, Tracker};
use crate::diagnostic::abridged;
use crate::error::Result;
use crate::limits::{Limits, Pacer};
use crate::net::{Binding, Marking, Net};

/// A suite writes a time as a float, which may differ from the exact time by this fraction of it.
const TIME_TOLERANCE: f64 = 1e-9;
/// A message names at most this many bindings.
const NAMED: usize = 20;

/// A test that the model cannot follow.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Misfit {
    /// The name of the test.
    pub test: String,
    /// The line of the suite on which the test starts.
    pub line: u64,
    /// The step at fault, counted from 1.
    pub step: usize,
    /// What is wrong with it.
    pub message: String,
    /// The marking in which the step was tried.
    pub marking: String,
    /// The bindings that are enabled there.
    pub enabled: Vec<String>,
}

impl Misfit {
    /// What is wrong, the marking, and what is enabled in it.
    pub(crate) fn lines(&self) -> [String; 3] {
        let enabled = match self.enabled.len() {
            0 => "nothing".to_owned(),
            1..=NAMED => self.enabled.join(", "),
            all => format!("{} and {} more", self.enabled[..NAMED].join(", "), all - NAMED),
        };
        let headline = format!("test \"{}\", step {}: {}", self.test, self.step, self.message);
        [abridged(headline), format!("marking: {}", self.marking), format!("enabled: {enabled}")]
    }
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.lines().join("\n  "))
    }
}

/// The tests of a suite that the model can follow, and the others.
#[derive(Default)]
pub(crate) struct Replayed {
    pub sequences: Vec<Sequence>,
    /// The name of each sequence.
    pub names: Vec<String>,
    /// For each test that is written as calls, by its index: those. Its sequence is one run that fits.
    pub calls: BTreeMap<usize, Vec<Exchange>>,
    pub misfits: Vec<Misfit>,
    /// For a log and a net with final markings: the name and line of each trace that reaches none.
    pub unfinished: Option<Vec<(String, u64)>>,
}

impl Replayed {
    /// Replays the tests in parallel, on players like this one.
    pub fn new(suite: &Suite, player: &Player<'_>, limits: &Limits) -> Result<Self> {
        let net = &**player.net();
        let has_end = suite.is_log && !net.final_markings.is_empty();
        let mut replayed = Self { unfinished: has_end.then(Vec::new), ..Self::default() };
        let silent = SilentSteps::of(net).filter(|_| suite.is_log);
        let factory = player.factory();
        let chunk_size = suite.tests.len().div_ceil(4 * rayon::current_num_threads()).max(1);
        let replay_chunk = |tests: &[Test]| {
            let mut tracker = Tracker::new(factory()?, None, limits);
            let replay_test = |test| {
                let fit = replay(suite, test, silent.as_ref(), &mut tracker)?;
                let mut is_finished = true;
                if let Some((sequence, _)) = fit.as_ref().ok().filter(|_| has_end) {
                    tracker.player.reset()?;
                    sequence.iter().try_for_each(|&step| tracker.player.fire(step).map(drop))?;
                    is_finished = is_final(net, &tracker.player.marking());
                }
                Ok((fit, is_finished))
            };
            tests.iter().map(replay_test).collect()
        };
        // Collected whole, so that the error is that of the first test on any number of threads.
        let chunks: Vec<Result<Vec<_>>> =
            suite.tests.par_chunks(chunk_size).map(replay_chunk).collect();
        let chunks = chunks.into_iter().collect::<Result<Vec<_>>>()?;
        for (test, (fit, is_finished)) in suite.tests.iter().zip(chunks.into_iter().flatten()) {
            if let Some(unfinished) = replayed.unfinished.as_mut().filter(|_| !is_finished) {
                unfinished.push((test.name.clone(), test.line));
            }
            match fit {
                Ok((sequence, calls)) => {
                    replayed.calls.extend(calls.map(|calls| (replayed.sequences.len(), calls)));
                    replayed.sequences.push(sequence);
                    replayed.names.push(test.name.clone());
                }
                Err(misfit) => replayed.misfits.push(*misfit),
            }
        }
        Ok(replayed)
    }
}

fn is_final(net: &Net, marking: &Marking) -> bool {
    net.final_markings.iter().any(|end| end.bags == marking.bags)
}

/// What a test means, or why it means nothing.
type Fit<T = Sequence> = Result<T, Box<Misfit>>;

/// A firing sequence, and the calls if the test is written as such.
fn replay(
    suite: &Suite,
    test: &Test,
    silent: Option<&SilentSteps>,
    tracker: &mut Tracker<'_>,
) -> Result<Fit<(Sequence, Option<Vec<Exchange>>)>> {
    if test.steps.iter().any(|step| suite.named(step).call.is_some()) {
        return Ok(
            follow_calls(suite, test, tracker)?.map(|calls| (tracker.sequence(), Some(calls)))
        );
    }
    let mut replay = Replay::new(suite, test, tracker);
    replay.player.reset()?;
    let fit = match if suite.is_log { replay.search(silent)? } else { replay.follow(&[])? } {
        Ok(sequence) if suite.is_log && test.steps.iter().any(|step| step.checks.is_some()) => {
            replay.player.reset()?;
            replay.follow(&sequence)?.map(|_| sequence)
        }
        fit => fit,
    };
    Ok(fit.map(|sequence| (sequence, None)))
}

/// What a tester does in a test, and the results that it foresees.
pub(super) fn exchanges(
    suite: &Suite,
    test: &Test,
    tracker: &mut Tracker<'_>,
) -> Result<Fit<Vec<Exchange>>> {
    let way = match replay(suite, test, None, tracker)? {
        Err(misfit) => return Ok(Err(misfit)),
        Ok((_, Some(calls))) => return Ok(Ok(calls)),
        Ok((sequence, None)) => tracker.player.way(&sequence)?,
    };
    let (net, has_calls) = (tracker.player.net(), tracker.has_calls);
    let exchange = |(binding, _)| match has_calls {
        true => net.call(&binding).map(|call| call.map(Exchange::of_call)).transpose(),
        false => Some(Ok(Exchange::new(Action::Step(binding).into(), None))),
    };
    way.into_iter().filter_map(exchange).collect::<Result<_>>().map(Ok)
}

/// Internal steps that stand among the calls are passed over, since no tester takes them.
fn follow_calls(
    suite: &Suite,
    test: &Test,
    tracker: &mut Tracker<'_>,
) -> Result<Fit<Vec<Exchange>>> {
    let net = tracker.player.net().clone();
    let (mut written, mut indexes, mut unreadable) = (Vec::new(), Vec::new(), None);
    for (index, step) in test.steps.iter().enumerate() {
        let named = suite.named(step);
        let places = step.checks.iter().flat_map(|checks| suite.expectations(checks)).cloned();
        let is_internal = named
            .meanings
            .iter()
            .flatten()
            .all(|it| net.transition(it.partial(&net).transition).call.is_none());
        let why = match (&named.call, &named.meanings, places.collect::<Result<_, _>>()) {
            (_, Err(why), _) => why.clone(),
            (_, _, Err(why)) => format!("{} has a bad `expect`: {why}", named.text),
            (None, ..) if is_internal => continue,
            (None, ..) => {
                format!("{} must be written as a call, as other steps of this test are", named.text)
            }
            (Some(call), _, Ok(places)) => {
                written.push(Exchange { places, ..Exchange::of_call(call.clone()) });
                indexes.push(index);
                continue;
            }
        };
        unreadable = Some((index, why));
        break;
    }
    let followed = tracker.follow(&written)?;
    let replay = Replay::new(suite, test, tracker);
    let (index, message) = match (followed, unreadable) {
        (Ok(taken), None) => return Ok(Ok(taken)),
        (Ok(_), Some(unreadable)) => unreadable,
        (Err((at, mismatch)), _) => {
            let (step, text) = (&test.steps[indexes[at]], written[at].text(&net));
            (
                indexes[at],
                match mismatch {
                    Mismatch::Result(allowed) if allowed.is_empty() => replay.why_not(step),
                    Mismatch::Result(allowed) => {
                        let allowed: Vec<_> = allowed.iter().map(ToString::to_string).collect();
                        format!(
                            "the test has {text}, but the model returns {}",
                            allowed.join(" or ")
                        )
                    }
                    Mismatch::Places(marking) => {
                        let why = step
                            .checks
                            .as_ref()
                            .and_then(|it| replay.compare(it, || marking.clone()).err());
                        format!("{text} {}", why.unwrap_or_default())
                    }
                },
            )
        }
    };
    Ok(Err(replay.misfit(index, message)))
}

struct Replay<'a, 'p> {
    suite: &'a Suite,
    test: &'a Test,
    player: &'a mut Player<'p>,
    limits: &'a Limits,
    pacer: Pacer<'a>,
}

impl<'a, 'p> Replay<'a, 'p> {
    fn new(suite: &'a Suite, test: &'a Test, tracker: &'a mut Tracker<'p>) -> Self {
        Self {
            suite,
            test,
            player: &mut tracker.player,
            limits: tracker.limits,
            pacer: tracker.limits.pacer(),
        }
    }

    /// Fires and checks each step. For a log, `found` is the firing sequence that [`Self::search`]
    /// found, with its silent steps. For a suite it is empty, and each step must fit one binding.
    fn follow(&mut self, found: &[u32]) -> Result<Fit> {
        let mut sequence = Sequence::with_capacity(self.test.steps.len());
        for (index, step) in self.test.steps.iter().enumerate() {
            self.pacer.tick()?;
            while let Some(&position) = found.get(sequence.len())
                && !self.fits(step, self.player.binding(self.player.enabled()[position as usize]))
            {
                self.player.fire(position)?;
                sequence.push(position);
            }
            let position =
                match found.get(sequence.len()).copied().map_or_else(|| self.only_fit(step), Ok) {
                    Ok(position) => position,
                    Err(message) => return Ok(Err(self.misfit(index, message))),
                };
            let checks = step.checks.as_ref().map(|checks| (checks, self.player.state().clone()));
            let fired = self.player.fire(position)?;
            if let Some((checks, before)) = checks
                && let Err(message) = self.check(checks, fired)
            {
                self.player.jump(before)?;
                return Ok(Err(
                    self.misfit(index, format!("{} {message}", self.suite.named(step).text))
                ));
            }
            sequence.push(position);
        }
        Ok(Ok(sequence))
    }

    fn fits(&self, step: &Step, binding: &Binding) -> bool {
        self.suite.named(step).matches(binding)
    }

    fn only_fit(&self, step: &Step) -> Result<u32, String> {
        let (player, meanings) = (&*self.player, self.suite.named(step).meanings.iter().flatten());
        let ranges = meanings.flat_map(|meaning| player.select(|it| meaning.order_of(it)));
        let mut positions: smallvec::SmallVec<[_; 8]> = ranges.collect();
        positions.sort_unstable();
        positions.dedup();
        let choices =
            positions.into_iter().map(|at| (at, player.binding(player.enabled()[at as usize])));
        let mut fitting = choices.filter(|(_, binding)| self.fits(step, binding));
        match (fitting.next(), fitting.next()) {
            (Some((position, _)), None) => Ok(position),
            (Some((_, one)), Some((_, other))) => {
                let call = self.suite.named(step);
                let net = self.player.net();
                let (one, other) = (net.show_binding(one), net.show_binding(other));
                Err(format!("{} is ambiguous: it may be {one} or {other}", call.text))
            }
            _ => Err(self.why_not(step)),
        }
    }

    fn why_not(&self, step: &Step) -> String {
        let (named, net, marking) =
            (self.suite.named(step), self.player.net(), self.player.marking());
        let enabled: Vec<_> = self.player.choices().map(|(_, binding)| binding.clone()).collect();
        let mut reasons = Vec::new();
        for meaning in named.meanings.iter().flatten().take(NAMED) {
            let found = net.why_disabled(&meaning.partial(net), &marking, &enabled, self.limits);
            reasons.extend(found.iter().flatten().map(ToString::to_string).take(1));
        }
        reasons.dedup();
        let colon = if reasons.is_empty() { "" } else { ": " };
        let unknown = named.meanings.as_ref().err().cloned();
        unknown.unwrap_or_else(|| {
            format!("{} is not enabled{colon}{}", named.text, reasons.join("; "))
        })
    }

    /// Checks the time and the tokens after a step. The error is the rest of a sentence that starts
    /// with the step, such as `occurs at time 3, not at 2`.
    fn check(&self, checks: &Checks, fired: Fired) -> Result<(), String> {
        if let (Some(written), Some(time)) = (checks.time, fired.time)
            && (written - time.get()).abs()
                > TIME_TOLERANCE * if written.fract() == 0.0 { 1.0 } else { written.abs() }
        {
            return Err(format!("occurs at time {time}, not at {written}"));
        }
        self.compare(checks, || self.player.marking())
    }

    /// Checks the tokens that a step expects against the marking after it.
    fn compare(&self, checks: &Checks, after: impl Fn() -> Marking) -> Result<(), String> {
        let net = self.player.net();
        let mut marking = None;
        for expectation in self.suite.expectations(checks) {
            let (place, expected) =
                expectation.as_ref().map_err(|why| format!("has a bad `expect`: {why}"))?;
            let held = &marking.get_or_insert_with(&after).bags[place.index()];
            if held != expected {
                let [held, expected] = [held, expected].map(|bag| net.show_tokens(*place, bag));
                return Err(format!(
                    "leaves {held} on `{}`, but the test expects {expected}",
                    net.place(*place).name
                ));
            }
        }
        Ok(())
    }

    fn misfit(&self, index: usize, message: String) -> Box<Misfit> {
        let net = self.player.net();
        Box::new(Misfit {
            test: self.test.name.clone(),
            line: self.test.line,
            step: index + 1,
            message: abridged(message),
            marking: net.show_marking(&self.player.marking()),
            enabled: self.player.choices().map(|(_, binding)| net.show_step(binding)).collect(),
        })
    }
}
