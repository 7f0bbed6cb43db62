//! Finds the firing sequence that a test means, or says where it parts from the model.
//!
//! Each step of a suite must fit just one enabled binding. A trace of a log may fit in many ways,
//! with silent transitions between its events: the way with the fewest of those is taken.

use std::collections::VecDeque;
use std::fmt;

use hashbrown::HashSet;
use rayon::prelude::*;

use super::file::{Checks, Step, Suite, Test};
use super::player::{Fired, Player, Sequence, State, Trail};
use crate::diagnostic::abridged;
use crate::error::Result;
use crate::limits::{Limits, Pacer};
use crate::net::{Binding, Marking};

/// The search for one trace gives up after this many markings beyond one for each event.
const MAX_SEARCH: usize = 1_000_000;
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
    pub misfits: Vec<Misfit>,
}

impl Replayed {
    /// Replays the tests in parallel, on players like this one.
    pub fn new(suite: &Suite, player: &Player<'_>, limits: &Limits) -> Result<Self> {
        let mut replayed = Self::default();
        let factory = player.factory();
        let chunk_size = suite.tests.len().div_ceil(4 * rayon::current_num_threads()).max(1);
        let replay_chunk = |tests: &[Test]| {
            let mut player = factory()?;
            let mut pacer = limits.pacer();
            tests.iter().map(|test| replay(suite, test, &mut player, &mut pacer)).collect()
        };
        // Collected whole, so that the error is that of the first test on any number of threads.
        let chunks: Vec<Result<Vec<Fit>>> =
            suite.tests.par_chunks(chunk_size).map(replay_chunk).collect();
        let chunks = chunks.into_iter().collect::<Result<Vec<_>>>()?;
        for (test, fit) in suite.tests.iter().zip(chunks.into_iter().flatten()) {
            match fit {
                Ok(sequence) => {
                    replayed.sequences.push(sequence);
                    replayed.names.push(test.name.clone());
                }
                Err(misfit) => replayed.misfits.push(*misfit),
            }
        }
        Ok(replayed)
    }
}

/// A firing sequence, or why a test is none.
type Fit = Result<Sequence, Box<Misfit>>;

pub(super) fn replay(
    suite: &Suite,
    test: &Test,
    player: &mut Player<'_>,
    pacer: &mut Pacer<'_>,
) -> Result<Fit> {
    let mut replay = Replay { suite, test, player, pacer };
    replay.player.reset()?;
    if !suite.is_log {
        return replay.follow(&[]);
    }
    match replay.search()? {
        Ok(sequence) if test.steps.iter().any(|step| step.checks.is_some()) => {
            replay.player.reset()?;
            replay.follow(&sequence)
        }
        replayed => Ok(replayed),
    }
}

/// The furthest event of a trace that could occur, but not with the tokens that it expects.
struct UnmetExpectation {
    /// Its index in the trace.
    event: usize,
    /// The marking before it.
    state: State,
    why: String,
}

struct Replay<'a, 'p, 'l> {
    suite: &'a Suite,
    test: &'a Test,
    player: &'a mut Player<'p>,
    pacer: &'a mut Pacer<'l>,
}

impl Replay<'_, '_, '_> {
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
                    self.misfit(index, format!("{} {message}", self.suite.call(step).text))
                ));
            }
            sequence.push(position);
        }
        Ok(Ok(sequence))
    }

    fn fits(&self, step: &Step, binding: &Binding) -> bool {
        self.suite.call(step).matches(binding)
    }

    fn only_fit(&self, step: &Step) -> Result<u32, String> {
        let mut fitting = self.player.choices().filter(|(_, binding)| self.fits(step, binding));
        match (fitting.next(), fitting.next()) {
            (Some((position, _)), None) => Ok(position),
            (Some((_, one)), Some((_, other))) => {
                let call = self.suite.call(step);
                let net = self.player.net();
                let (one, other) = (net.show_binding(one), net.show_binding(other));
                Err(format!("{} is ambiguous: it may be {one} or {other}", call.text))
            }
            _ => Err(self.why_not(step)),
        }
    }

    fn why_not(&self, step: &Step) -> String {
        let call = self.suite.call(step);
        call.meanings
            .as_ref()
            .err()
            .cloned()
            .unwrap_or_else(|| format!("{} is not enabled", call.text))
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

    /// Breadth-first in the number of silent steps, over pairs of a marking and the events done.
    fn search(&mut self) -> Result<Fit> {
        let steps = &self.test.steps;
        let mut furthest = (0, self.player.state().clone());
        let mut queue = VecDeque::from([(furthest.clone(), 0)]);
        let mut seen = HashSet::new();
        let mut trail = Trail::default();
        let mut unmet: Option<UnmetExpectation> = None;
        while let Some(((done, state), entry)) = queue.pop_front() {
            let Some(step) = steps.get(done) else { return Ok(Ok(trail.sequence(entry))) };
            if !seen.insert((done, state.clone())) {
                continue;
            }
            if done > furthest.0 {
                furthest = (done, state.clone());
            }
            if seen.len() > MAX_SEARCH + steps.len() {
                break;
            }
            self.pacer.spend(16)?;
            self.player.jump(state)?;
            let mut events = 0;
            for (position, binding) in self.player.choices() {
                if self.fits(step, binding) {
                    let target = self.player.target(position);
                    let after = || self.player.marking_of(target.clone());
                    if let Some(Err(why)) = step.checks.as_ref().map(|it| self.compare(it, after)) {
                        if unmet.as_ref().is_none_or(|unmet| done > unmet.event) {
                            let state = self.player.state().clone();
                            unmet = Some(UnmetExpectation { event: done, state, why });
                        }
                        continue;
                    }
                    queue.push_front(((done + 1, target), trail.push(entry, position)));
                    events += 1;
                } else if self.player.net().transition(binding.transition).silent {
                    queue.push_back((
                        (done, self.player.target(position)),
                        trail.push(entry, position),
                    ));
                }
            }
            // Pushing to the front reversed these. Of equally good ways, the first in binding order
            // wins.
            (0..events / 2).for_each(|at| queue.swap(at, events - 1 - at));
        }
        let (done, state) = furthest;
        let (state, mut message) = match unmet.filter(|unmet| unmet.event == done) {
            Some(UnmetExpectation { state, why, .. }) => {
                (state, format!("{} {why}", self.suite.call(&steps[done]).text))
            }
            None => (state, self.why_not(&steps[done])),
        };
        self.player.jump(state)?;
        if seen.len() > MAX_SEARCH + steps.len() {
            message +=
                &format!(", and the search for another way gave up after {MAX_SEARCH} markings");
        }
        Ok(Err(self.misfit(done, message)))
    }

    fn misfit(&self, index: usize, message: String) -> Box<Misfit> {
        let net = self.player.net();
        Box::new(Misfit {
            test: self.test.name.clone(),
            line: self.test.line,
            step: index + 1,
            message: abridged(message),
            marking: net.show_marking(&self.player.marking()),
            enabled: self.player.choices().map(|(_, binding)| net.show_binding(binding)).collect(),
        })
    }
}
