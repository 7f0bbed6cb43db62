//! Keeps every run of the model that fits the answers so far, through internal steps too.
//!
//! Runs that have come to the same marking are one from then on. That one claims only what all of
//! them have met, and a requirement is covered once every run claims it.

use std::sync::Arc;

use hashbrown::HashMap;
use serde_json::Value as Json;

use super::covered::{Covered, Goal};
use super::exchange::{Action, Exchange, is_same};
use super::gauge::{Gauge, Position};
use super::made_up::MadeUp;
use super::player::{Player, Sequence, State, Trail};
use crate::diagnostic::Diagnostic;
use crate::error::{Error, ErrorKind, Result};
use crate::graph::Node;
use crate::limits::Limits;
use crate::ml::{ColourSet, Time};
use crate::net::{Marking, TransitionId};

/// More runs than this are taken for internal steps that never end.
const MAX_RUNS: usize = 100_000;

/// Past so many runs each keeps only a few claims, which can only understate what is covered.
const MANY_RUNS: usize = 2000;
const FEW_CLAIMS: usize = 16;

/// What a tester does and sees of a binding.
pub(super) struct Label {
    /// `None` for an internal step.
    pub action: Option<Arc<Action>>,
    pub result: Option<Json>,
    /// It only tells that this transition is offered: see [`MadeUp`].
    pub offer: Option<TransitionId>,
    made_up: Vec<(ColourSet, Json)>,
}

/// From one run to another, by their indices.
type InternalStep = (usize, usize);

/// Where a run is.
pub(super) type Spot = (State, Position);

#[derive(Clone)]
struct Run {
    spot: Spot,
    /// What it has met that is not covered yet.
    claims: Vec<Goal>,
    /// Its path, and whether that is still all of it.
    path: (usize, bool),
    /// Its entry in the trail.
    entry: usize,
}

/// Why no run fits an answer.
pub(crate) enum Mismatch {
    /// These are the results that some run allows. With none, no run offers the action.
    Result(Vec<Json>),
    /// The result fits, but not the tokens. This is a marking that the model may be in.
    Places(Marking),
}

pub(crate) struct Tracker<'a> {
    pub player: Player<'a>,
    pub(super) gauge: Option<Gauge<'a>>,
    pub made_up: Option<&'a MadeUp>,
    pub limits: &'a Limits,
    pub has_calls: bool,
    /// By binding id.
    labels: Vec<Option<Arc<Label>>>,
    /// No internal step leads out of these.
    runs: Vec<Run>,
    internal: Vec<InternalStep>,
    trail: Trail,
    /// A tree of paths: the parent and the last node of each, and the other way round.
    paths: Vec<(usize, Node)>,
    longer: HashMap<(usize, Node), usize>,
    clock: Time,
}

impl<'a> Tracker<'a> {
    pub(super) fn new(player: Player<'a>, gauge: Option<Gauge<'a>>, limits: &'a Limits) -> Self {
        let (labels, runs, internal, trail, paths, longer, clock) = Default::default();
        let has_calls = player.net().has_calls();
        Self {
            player,
            gauge,
            made_up: None,
            limits,
            has_calls,
            labels,
            runs,
            internal,
            trail,
            paths,
            longer,
            clock,
        }
    }

    pub fn into_covered(self) -> Covered {
        self.gauge.map(|gauge| gauge.covered).unwrap_or_default()
    }

    /// Starts a test.
    pub fn reset(&mut self) -> Result<()> {
        self.player.reset()?;
        (self.trail, self.longer, self.clock) = Default::default();
        self.paths = vec![(0, 0)];
        let (position, goal) = Gauge::start();
        let run = Run {
            spot: (self.player.state().clone(), position),
            claims: vec![goal],
            path: (0, true),
            entry: 0,
        };
        let (runs, internal) = self.closed(vec![run])?;
        self.settle(runs, internal);
        Ok(())
    }

    pub(super) fn spots(&self) -> impl Iterator<Item = &Spot> {
        self.runs.iter().map(|run| &run.spot)
    }

    /// Puts the player in a marking, and gives the label of each binding that is enabled there.
    pub(super) fn enter(&mut self, state: &State) -> Result<Vec<Arc<Label>>> {
        self.go_to(state)?;
        self.labels_at(0..self.player.enabled().len() as u32)
    }

    fn go_to(&mut self, state: &State) -> Result<()> {
        if self.player.state() == state { Ok(()) } else { self.player.jump(state.clone()) }
    }

    /// As [`enter`](Self::enter) with the positions, but it may leave out the labels of other actions.
    /// `None` is the action of an internal step, which only a net with calls has.
    fn enter_for(
        &mut self,
        state: &State,
        action: Option<&Action>,
    ) -> Result<Vec<(u32, Arc<Label>)>> {
        self.go_to(state)?;
        let positions = match action {
            _ if self.has_calls => 0..self.player.enabled().len() as u32,
            Some(Action::Step(step)) => self.player.select(|binding| binding.cmp(step)),
            _ => 0..0,
        };
        Ok(positions.clone().zip(self.labels_at(positions)?).collect())
    }

    fn labels_at(&mut self, positions: std::ops::Range<u32>) -> Result<Vec<Arc<Label>>> {
        let (player, net) = (&self.player, self.player.net());
        let label = |&id: &crate::engine::BindingId| {
            self.labels.resize(self.labels.len().max(id.index() + 1), None);
            if let Some(known) = &self.labels[id.index()] {
                return Ok(Arc::clone(known));
            }
            let (binding, made_up) = (player.binding(id), self.made_up);
            let (action, result) = match net.call(binding)?.map(Exchange::of_call) {
                Some(Exchange { action, result, .. }) => (Some(action), result),
                None => ((!self.has_calls).then(|| Action::Step(binding.clone()).into()), None),
            };
            let variables = &net.transition(binding.transition).variables;
            let slots = made_up
                .and_then(|it| it.slots.get(binding.transition.index()))
                .into_iter()
                .flatten();
            let value = |&slot: &usize| {
                (
                    variables[slot].colours.clone(),
                    variables[slot].colours.json(&binding.values[slot]),
                )
            };
            let offer = made_up.and_then(|it| it.offered_by(binding.transition));
            let label = Label { action, result, offer, made_up: slots.map(value).collect() };
            Ok(Arc::clone(self.labels[id.index()].insert(label.into())))
        };
        player.enabled()[positions.start as usize..positions.end as usize]
            .iter()
            .map(label)
            .collect()
    }

    /// Where the binding at `position` leads from the player's marking. Appends what it meets.
    pub(super) fn after(
        &mut self,
        at: Position,
        position: u32,
        met: &mut Vec<Goal>,
    ) -> Result<(Spot, bool)> {
        let stepped = self.gauge.as_mut().map(|gauge| gauge.step(at, &self.player, position, met));
        let (at, follows) = stepped.transpose()?.unwrap_or((at, false));
        Ok(((self.player.target(position), at), follows))
    }

    pub(super) fn is_covered(&self, (criterion, goal): Goal) -> bool {
        self.gauge.as_ref().is_none_or(|gauge| gauge.covered.meets(criterion, goal))
    }

    fn advance(&mut self, run: &Run, position: u32) -> Result<Run> {
        let mut claims = run.claims.clone();
        let (spot, follows) = self.after(run.spot.1, position, &mut claims)?;
        claims.retain(|&goal| !self.is_covered(goal));
        claims.sort_unstable();
        claims.dedup();
        let path = match spot.1.node.filter(|_| follows && run.path.1) {
            None => (run.path.0, false),
            Some(node) => {
                let new = || {
                    self.paths.push((run.path.0, node));
                    self.paths.len() - 1
                };
                (*self.longer.entry((run.path.0, node)).or_insert_with(new), true)
            }
        };
        Ok(Run { spot, claims, path, entry: self.trail.push(run.entry, position) })
    }

    /// The longest path with which both begin. A path comes after its beginnings in the tree.
    fn shared_path(&self, mut first: usize, mut second: usize) -> usize {
        while first != second {
            (first, second) = (first.min(second), self.paths[first.max(second)].0);
        }
        first
    }

    /// The runs, each once, with all that internal steps lead to, and those steps.
    fn closed(&mut self, runs: Vec<Run>) -> Result<(Vec<Run>, Vec<InternalStep>)> {
        let (mut closed, mut internal, mut numbers) =
            (Vec::<Run>::new(), Vec::new(), HashMap::new());
        let mut due: std::collections::VecDeque<_> =
            runs.into_iter().map(|run| (None, run)).collect();
        let mut pacer = self.limits.pacer();
        while let Some((source, run)) = due.pop_front() {
            pacer.spend(16)?;
            let at = *numbers.entry(run.spot.clone()).or_insert(closed.len());
            internal.extend(source.map(|source| (source, at)));
            if let Some(known) = closed.get_mut(at) {
                let before = (known.claims.len(), known.path);
                known.claims.retain(|goal| run.claims.binary_search(goal).is_ok());
                known.path = (
                    self.shared_path(known.path.0, run.path.0),
                    known.path == run.path && run.path.1,
                );
                if before == (known.claims.len(), known.path) {
                    continue;
                }
            } else if at == MAX_RUNS {
                let message = format!("more than {MAX_RUNS} markings fit the answers");
                let error = Diagnostic::error(message).note("internal steps may go on for ever");
                return Err(Error::new(ErrorKind::TooLarge, error));
            } else {
                closed.push(run);
            }
            for (position, label) in self.enter_for(&closed[at].spot.0, None)? {
                if label.action.is_none() {
                    let mut next = self.advance(&closed[at], position)?;
                    if closed.len() > MANY_RUNS {
                        next.claims.truncate(FEW_CLAIMS);
                    }
                    due.push_back((Some(at), next));
                }
            }
        }
        Ok((closed, internal))
    }

    /// Makes these the runs, and marks what all of them claim as covered.
    fn settle(&mut self, mut runs: Vec<Run>, internal: Vec<InternalStep>) {
        let mut certain = runs[0].claims.clone();
        certain.retain(|goal| runs.iter().all(|run| run.claims.binary_search(goal).is_ok()));
        runs.iter_mut()
            .for_each(|run| run.claims.retain(|goal| certain.binary_search(goal).is_err()));
        if let Some(gauge) = &mut self.gauge {
            certain.into_iter().for_each(|goal| gauge.covered.mark(goal));
        }
        (self.runs, self.internal) = (runs, internal);
    }

    /// Whether every run offers an action, at once or after internal steps.
    pub fn offers(&mut self, action: &Action) -> Result<bool> {
        let mut offers = Vec::new();
        for at in 0..self.runs.len() {
            let labels = self.enter_for(&self.runs[at].spot.0.clone(), Some(action))?;
            offers.push(labels.iter().any(|(_, label)| label.action.as_deref() == Some(action)));
        }
        // Most steps lead to later runs, so going backwards few passes are needed.
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for &(source, target) in self.internal.iter().rev() {
                has_grown |= offers[target] && !std::mem::replace(&mut offers[source], true);
            }
        }
        Ok(!offers.contains(&false))
    }

    /// The step that an action would be now.
    pub fn exchange(&mut self, action: Arc<Action>) -> Result<Exchange> {
        let state = self.runs[0].spot.0.clone();
        let time =
            if self.has_calls { None } else { self.player.time_after(&state, self.clock)? };
        Ok(Exchange { time, before: Some(state), ..Exchange::new(action, None) })
    }

    /// Goes on by a step, if some run fits its result and `agrees` with the marking after it. The
    /// values that were made up are noted in the step.
    pub fn take(
        &mut self,
        step: &mut Exchange,
        agrees: Option<&dyn Fn(&Marking) -> bool>,
    ) -> Result<Option<Mismatch>> {
        let (mut next, mut allowed) = (Vec::new(), Vec::new());
        for run in self.runs.clone() {
            let mut state = run.spot.0.clone();
            if let Some((made_up, result)) = self.made_up.zip(step.result.as_ref()) {
                let mut marking = self.player.marking_of(state.clone());
                made_up.supply(&mut marking, result);
                state = made_up.engine.cells(&marking).map_or(state, State::Cells);
            }
            for (position, label) in self.enter_for(&state, Some(&step.action))? {
                match (&label.result, &step.result) {
                    _ if label.offer.is_some() || label.action.as_ref() != Some(&step.action) => {}
                    (Some(result), Some(given)) if !is_same(result, given) => {
                        allowed.extend((!allowed.contains(result)).then(|| result.clone()));
                    }
                    _ => {
                        step.made_up.clone_from(&label.made_up);
                        next.push(self.advance(&run, position)?);
                    }
                }
            }
        }
        if next.is_empty() {
            return Ok(Some(Mismatch::Result(allowed)));
        }
        let (mut runs, mut internal) = self.closed(next)?;
        if let Some(agrees) = agrees {
            let first = runs[0].spot.0.clone();
            runs.retain(|run| agrees(&self.player.marking_of(run.spot.0.clone())));
            if runs.is_empty() {
                return Ok(Some(Mismatch::Places(self.player.marking_of(first))));
            }
            (runs, internal) = self.closed(runs)?;
        }
        self.clock = step.time.unwrap_or(self.clock);
        self.settle(runs, internal);
        Ok(None)
    }

    /// Takes the steps of a written test from the start, and gives them as they were taken. At a step
    /// that does not fit it gives that step's index, with the player in a marking before it.
    pub fn follow(
        &mut self,
        written: &[Exchange],
    ) -> Result<Result<Vec<Exchange>, (usize, Mismatch)>> {
        self.reset()?;
        let mut taken = written.to_vec();
        for (index, (step, Exchange { places, .. })) in taken.iter_mut().zip(written).enumerate() {
            let agrees = |marking: &Marking| {
                places.iter().all(|(place, bag)| marking.bags[place.index()] == *bag)
            };
            if let Some(mismatch) = self.take(step, (!places.is_empty()).then_some(&agrees))? {
                self.go_to(&self.runs[0].spot.0.clone())?;
                return Ok(Err((index, mismatch)));
            }
        }
        self.go_to(&self.runs[0].spot.0.clone()).map(|()| Ok(taken))
    }

    /// One firing sequence that fits.
    pub fn sequence(&self) -> Sequence {
        self.trail.sequence(self.runs[0].entry)
    }

    /// The path with which every run that fits begins.
    pub fn path(&self) -> Vec<Node> {
        let shared = self.runs.iter().map(|run| run.path.0).reduce(|a, b| self.shared_path(a, b));
        let entries = std::iter::successors(shared, |&at| (at > 0).then(|| self.paths[at].0));
        let mut nodes: Vec<_> = entries.map(|at| self.paths[at].1).collect();
        nodes.reverse();
        nodes
    }
}
