//! Derives tests: one for a purpose, or a set that covers the transitions.
//!
//! Parts of the component that share nothing are dealt with one by one.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use hashbrown::HashSet;

use super::component::{Component, Pco};
use super::embed::{self, EmbeddingOutcome, Occurrence};
use super::part::Part;
use super::plan::Plan;
use super::prefix::Budget;
use super::purpose::Purpose;
use super::tester::{Action, Moment, Test, Tester};
use super::{cover, matching, verdicts};
use crate::diagnostic::Source;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::{Limits, Stop};
use crate::setting::Sentence;

/// The tests for a purpose, of which there is at most one, or for all transitions.
#[derive(Clone, Debug, Default)]
pub(crate) struct Derived {
    pub tests: Vec<Test>,
    /// The limit that ended the search. If there is none and no test either, it is proved that the
    /// purpose has no test.
    pub stopped: Option<Stop>,
    /// For a purpose, whether a test with fewer events might exist.
    pub maybe_larger: bool,
    /// Present if there is no purpose.
    pub gaps: Option<Gaps>,
}

/// The transitions that no test covers.
#[derive(Clone, Debug, Default)]
pub(crate) struct Gaps {
    /// They can never occur.
    pub infeasible: Vec<Box<str>>,
    /// They occur, but no pass shows it: no output follows, or another transition gives the same.
    pub unobservable: Vec<Box<str>>,
    /// A limit ended the search for them.
    pub unknown: Vec<Box<str>>,
}

impl Component {
    /// A test is named after the file of its purpose. The budget is for each search.
    pub fn derive(
        &self,
        purpose: Option<&Arc<Source>>,
        budget: Budget,
        limits: &Limits,
    ) -> Result<Derived> {
        self.require_ports()?;
        let mut derived = Derived::default();
        let done = match purpose {
            Some(purpose) => self.derive_for_purpose(purpose, budget, limits, &mut derived),
            None => cover::all(self, budget, limits, &mut derived),
        };
        match done.as_ref().map_err(Error::kind) {
            Err(ErrorKind::Stopped(stop)) => derived.stopped = Some(stop),
            _ => done.map_err(|error| error.or_in(&self.net().file))?,
        }
        Ok(derived)
    }

    fn require_ports(&self) -> Result<()> {
        if !self.pcos.is_empty() {
            return Ok(());
        }
        let error = Error::input("the net has no inputs or outputs").or_in(&self.net().file);
        Err(error.advice(Sentence::new(
            "declare them as in `input A, B at user;`, in the net or with {}",
            ["ports"],
        )))
    }

    fn derive_for_purpose(
        &self,
        source: &Arc<Source>,
        budget: Budget,
        limits: &Limits,
        derived: &mut Derived,
    ) -> Result<()> {
        let purpose = &Purpose::parse(source, self, limits)?;
        let name = &Path::new(&*source.file).file_stem().unwrap_or_default().to_string_lossy();
        let mut links = matching::links(&purpose.actions);
        links.extend(purpose.orders.iter().map(|(earlier, later)| (later.pco(), earlier.pco())));
        let mut embedded = Vec::new();
        let mut stopped = None;
        for mut part in self.parts(&links) {
            match embed::search(self, &mut part, purpose, budget, limits)? {
                EmbeddingOutcome::Found { events, is_smallest } => {
                    derived.maybe_larger |= !is_smallest;
                    let has_quiet = purpose.quiets.iter().any(|quiet| part.pcos.contains(&quiet.0));
                    embedded.extend((has_quiet || !events.is_empty()).then_some((part, events)));
                }
                EmbeddingOutcome::Impossible => return Ok(()),
                // A later part may still prove that there is no test.
                EmbeddingOutcome::Stopped(Stop::MaxEvents) => stopped = Some(Stop::MaxEvents),
                EmbeddingOutcome::Stopped(stop) => return Err(stop.into()),
            }
        }
        stopped.map_or(Ok(()), Err)?;
        let mut assembly = Assembly::new(self, name, &purpose.testers, 0..self.pcos.len());
        for (mut part, events) in embedded {
            assembly.add(&mut part, &events, Some(purpose), limits)?;
        }
        derived.tests.push(assembly.finish());
        Ok(())
    }
}

/// Puts the testers of independent parts together as one test.
pub(super) struct Assembly<'a> {
    component: &'a Component,
    test: Test,
    /// The position of each PCO's tester.
    tester_positions: hashbrown::HashMap<Pco, usize>,
    /// The number of the last coordination message so far.
    signals: usize,
    pub covered: BTreeSet<crate::net::TransitionId>,
}

impl<'a> Assembly<'a> {
    /// The `named` testers come first. Each other PCO gets one with its own name.
    pub fn new(
        component: &'a Component,
        name: &str,
        named: &[(Box<str>, Pco)],
        pcos: impl Iterator<Item = Pco>,
    ) -> Self {
        let mut tester_positions = hashbrown::HashMap::new();
        let mut names = HashSet::new();
        let mut testers = vec![];
        let unnamed = pcos.map(|pco| (component.pcos[pco].clone(), pco));
        for (name, pco) in named.iter().cloned().chain(unnamed) {
            if tester_positions.try_insert(pco, testers.len()).is_ok() {
                let mut name = String::from(name);
                while !names.insert(name.clone()) {
                    name.push('\'');
                }
                let name = name.into();
                let pco = component.pcos[pco].clone();
                testers.push(Tester { name, pco, steps: Vec::new() });
            }
        }
        let test = Test { name: name.to_owned(), testers, ..Test::default() };
        Self { component, test, tester_positions, signals: 0, covered: BTreeSet::new() }
    }

    /// Adds the testers that make `part` perform these events.
    pub fn add(
        &mut self,
        part: &mut Part,
        events: &[Occurrence],
        purpose: Option<&Purpose>,
        limits: &Limits,
    ) -> Result<()> {
        let plan = Plan::new(self.component, part, events, purpose);
        let mut planned = verdicts::complete(self.component, part, plan, limits)?;
        let position_in_test = |tester: usize| self.tester_positions[&part.pcos[tester]];
        let offset = self.signals;
        for (at, mut tester) in planned.testers.into_iter().enumerate() {
            for step in &mut tester.steps {
                if let Action::Signal { number, to: other }
                | Action::Await { number, from: other } = &mut step.action
                {
                    (*number, *other) = (*number + offset, position_in_test(*other));
                    self.signals = self.signals.max(*number);
                }
            }
            self.test.testers[position_in_test(at)].steps = tester.steps;
        }
        for moment in &mut planned.story {
            if let Moment::Step(step) = moment {
                step.tester = position_in_test(step.tester);
            }
        }
        self.test.story.append(&mut planned.story);
        self.test.lenient |= planned.lenient;
        self.covered.extend(planned.covers);
        Ok(())
    }

    pub fn finish(self) -> Test {
        let net = self.component.net();
        Test {
            covers: self.covered.iter().map(|&t| net.transition(t).name.clone()).collect(),
            ..self.test
        }
    }
}
