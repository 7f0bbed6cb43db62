//! Derives tests: one for a purpose, or a set that covers the transitions.
//!
//! Parts of the component that share nothing are dealt with one by one.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use hashbrown::HashSet;

use super::component::{Component, Pco};
use super::embed::{self, Occurrence, Search};
use super::part::Part;
use super::plan::Plan;
use super::prefix::Budget;
use super::purpose::Purpose;
use super::tester::{Action, Moment, Test, Tester};
use super::{cover, matching, verdicts};
use crate::diagnostic::Source;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::{Limits, Stop};

/// The tests for a purpose, of which there is at most one, or for all transitions.
#[derive(Clone, Debug, Default)]
pub(crate) struct Derived {
    pub tests: Vec<Test>,
    /// What left the result open. Without it, having no test for a purpose is a proof.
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
    /// They occur, but with no message before or after.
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
            Some(purpose) => self.meet(purpose, budget, limits, &mut derived),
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
        Err(error.note("declare them as in `input A, B at user;`, in the net or with --ports"))
    }

    fn meet(
        &self,
        source: &Arc<Source>,
        budget: Budget,
        limits: &Limits,
        derived: &mut Derived,
    ) -> Result<()> {
        let purpose = &Purpose::parse(source, self, limits)?;
        let name = &Path::new(&*source.file).file_stem().unwrap_or_default().to_string_lossy();
        let mut links = matching::links(&purpose.wishes);
        for (pco, wishes) in purpose.wishes.iter().enumerate() {
            links.extend(wishes.iter().flat_map(|wish| &wish.after).map(|other| (pco, other.0)));
        }
        let (mut embedded, mut stopped) = (Vec::new(), None);
        for (pcos, mut part) in self.parts(&links) {
            match embed::search(self, (&pcos, &mut part), purpose, budget, limits)? {
                Search::Found(events, smallest) => {
                    derived.maybe_larger |= !smallest;
                    embedded.extend((!events.is_empty()).then_some((pcos, part, events)));
                }
                Search::Impossible => return Ok(()),
                // A later part may still prove that there is no test.
                Search::Stopped(Stop::MaxEvents) => stopped = Some(Stop::MaxEvents),
                Search::Stopped(stop) => return Err(stop.into()),
            }
        }
        stopped.map_or(Ok(()), Err)?;
        let mut assembly = Assembly::new(self, name, &purpose.testers, 0..self.pcos.len());
        for (pcos, mut part, events) in embedded {
            assembly.add((&pcos, &mut part), &events, Some(purpose), limits)?;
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
    seats: hashbrown::HashMap<Pco, usize>,
    signals: usize,
    covered: BTreeSet<crate::net::TransitionId>,
}

impl<'a> Assembly<'a> {
    /// The `named` testers come first. Each other PCO gets one with its own name.
    pub fn new(
        component: &'a Component,
        name: &str,
        named: &[(Box<str>, Pco)],
        pcos: impl Iterator<Item = Pco>,
    ) -> Self {
        let (mut seats, mut names, mut testers) =
            (hashbrown::HashMap::new(), HashSet::new(), vec![]);
        let unnamed = pcos.map(|pco| (component.pcos[pco].clone(), pco));
        for (name, pco) in named.iter().cloned().chain(unnamed) {
            if seats.try_insert(pco, testers.len()).is_ok() {
                let mut name = String::from(name);
                while !names.insert(name.clone()) {
                    name.push('\'');
                }
                let (name, pco) = (name.into(), component.pcos[pco].clone());
                testers.push(Tester { name, pco, steps: Vec::new() });
            }
        }
        let test = Test { name: name.to_owned(), testers, ..Test::default() };
        Self { component, test, seats, signals: 0, covered: BTreeSet::new() }
    }

    pub fn add(
        &mut self,
        (pcos, part): (&[Pco], &mut Part),
        events: &[Occurrence],
        purpose: Option<&Purpose>,
        limits: &Limits,
    ) -> Result<()> {
        let plan = Plan::new(self.component, part, events, purpose);
        let (mut team, lenient) = verdicts::complete(self.component, (pcos, part), plan, limits)?;
        let (seat, offset) = (|tester: usize| self.seats[&pcos[tester]], self.signals);
        for (at, mut tester) in team.testers.into_iter().enumerate() {
            for step in &mut tester.steps {
                if let Action::Signal { number, to: other }
                | Action::Await { number, from: other } = &mut step.action
                {
                    (*number, *other) = (*number + offset, seat(*other));
                    self.signals = self.signals.max(*number);
                }
            }
            self.test.testers[seat(at)].steps = tester.steps;
        }
        for moment in &mut team.story {
            if let Moment::Step(step) = moment {
                step.0 = seat(step.0);
            }
        }
        self.test.story.append(&mut team.story);
        self.test.lenient |= lenient;
        let moves = events.iter().map(|event| &part.moves[event.rule]);
        self.covered.extend(moves.map(|step| self.component.ground.origin(step.transition)));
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
