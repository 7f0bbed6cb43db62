//! A part and its testers as one closed system.
//!
//! A PCO is a queue: outputs arrive in the order of their events, and those of one event in any
//! order. A tester that hears only its PCO does the same however late it reads, so here it has read
//! everything before the next output comes. Only one that awaits a coordination message, which may
//! overtake outputs, lets them queue up.

use std::collections::{BTreeSet, VecDeque};

use hashbrown::{HashMap, HashSet};

use super::interleaved::{self, Sought};
use super::{AnalysisContext, Mailboxes, Proof, copies, silence};
use crate::error::{Error, Result};
use crate::limits::Stop;
use crate::unfold::component::MessageId;
use crate::unfold::intern::Interner;
use crate::unfold::part::Part;
use crate::unfold::plan::{Plan, PlanNode, PlannedTesters, Precedence};
use crate::unfold::prefix::{self, Ending, EventId, Prefix, Slot, System, Token};
use crate::unfold::tester::{Action, Progress, StepId, Tester};

/// The messages of one move.
#[derive(Clone)]
struct MoveMessages {
    /// `(mailbox, copies)` for each of its inputs.
    takes: Vec<(Slot, u64)>,
    /// The testers that get its outputs, in ascending order.
    fed: Vec<usize>,
}

/// The steps at which a tester can be left waiting for ever.
struct Silences {
    steps: HashSet<StepId>,
    /// False if the search met its budget, so that some of them may be impossible.
    exact: bool,
}

/// Whether the later action of an order might be done while the earlier one is not.
pub(super) fn may_overtake(
    context: AnalysisContext<'_>,
    part: &mut Part,
    plan: &Plan<'_>,
    Precedence { earlier, later }: Precedence,
) -> Result<bool> {
    let planned = plan.testers(context.pcos);
    let (_, ending) = part.until_safe(|part| {
        let mut system = ClosedSystem::new(context, part, plan, &planned, planned.steps[earlier]);
        system.watched = planned.steps[later];
        prefix::build(&mut system, context.budget, context.limits)
    })?;
    finished(&ending).map(|complete| !complete)
}

/// Makes each step tolerate the departures that can happen while it is awaited. `None`, with no
/// step changed, if the unfolding is too large.
pub(super) fn tolerate(
    context: AnalysisContext<'_>,
    part: &mut Part,
    plan: &Plan<'_>,
    planned: &mut PlannedTesters,
) -> Result<Option<Proof>> {
    let (found, _) = part.until_safe(|part| {
        let mut system = ClosedSystem::new(context, part, plan, planned, None);
        if plan.has_quiet() {
            let runs = interleaved::search(&mut system, Sought::Departures)?;
            if runs.as_ref().is_some_and(|runs| !runs.can_pass) {
                let error = Error::input("in the smallest run with the purpose's actions, an output comes during `quiet`");
                return Err(error.note("add the actions that keep the component silent there, and their orders"));
            }
            let proof = Proof { exact: true, contested: vec![true; part.moves.len()] };
            return Ok((runs.map(|runs| (system.unexpected, runs.silences, proof)), Ending::Complete));
        }
        let (prefix, ending) = prefix::build(&mut system, context.budget, context.limits)?;
        if !finished(&ending)? {
            return Ok((None, ending));
        }
        let Silences { steps: silent, exact } = system.silences(&prefix)?;
        let proof = Proof { exact, contested: system.contested(&prefix) };
        Ok((Some((system.unexpected, silent, proof)), ending))
    })?;
    let Some((unexpected, silent, proof)) = found else { return Ok(None) };
    for (id, message) in unexpected {
        planned.testers[id.tester].steps[id.position]
            .tolerates
            .insert(context.component.message(message));
    }
    silent
        .into_iter()
        .for_each(|id| planned.testers[id.tester].steps[id.position].tolerates_silence = true);
    Ok(Some(proof))
}

/// Whether the prefix is complete. A limit of the whole run is an error.
fn finished(ending: &Ending) -> Result<bool> {
    match ending {
        Ending::Stopped(stop) if *stop != Stop::MaxEvents => Err((*stop).into()),
        ending => Ok(*ending == Ending::Complete),
    }
}

/// A tester that has no verdict yet.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct TesterState {
    progress: Progress,
    /// The outputs of each event that are not yet read.
    queue: VecDeque<Vec<MessageId>>,
    /// The step that it does before anything else.
    next: Option<usize>,
    /// It still awaits a coordination message, so outputs may queue up at its PCO.
    may_queue: bool,
}

impl TesterState {
    fn is_idle(&self) -> bool {
        self.next.is_none() && self.queue.is_empty()
    }
}

/// The value in a tester's slot once it has its verdict: the id of `None` among the states.
pub(super) const ENDED: u64 = 0;

/// What a tester does. These rules are numbered after the moves.
#[derive(Clone, Copy)]
pub(super) enum TesterRule {
    Step(StepId),
    /// A tester reads an output.
    Read(usize),
}

pub(super) struct ClosedSystem<'a> {
    pub context: AnalysisContext<'a>,
    pub part: &'a Part,
    pub testers: &'a [Tester],
    mailboxes: Mailboxes,
    sends: HashMap<StepId, MessageId>,
    /// By move.
    ports: Vec<MoveMessages>,
    tester_rules: Vec<TesterRule>,
    states: Interner<Option<TesterState>>,
    initial: Vec<Token>,
    /// A step that is never done.
    frozen: Option<StepId>,
    /// A step at whose first event unfolding stops.
    watched: Option<StepId>,
    /// The outputs that have come while a step awaited something else.
    unexpected: BTreeSet<(StepId, MessageId)>,
}

impl<'a> ClosedSystem<'a> {
    pub fn new(
        context: AnalysisContext<'a>,
        part: &'a Part,
        plan: &Plan<'_>,
        planned: &'a PlannedTesters,
        frozen: Option<StepId>,
    ) -> Self {
        let mailboxes = Mailboxes::new(part.slots(), plan);
        let ports = part.moves.iter().map(|step| {
            let fed: BTreeSet<_> = step.outputs.iter().map(|&each| context.tester(each)).collect();
            let takes =
                copies(&step.inputs).map(|(message, count)| (mailboxes.slot(message), count));
            MoveMessages { takes: takes.collect(), fed: Vec::from_iter(fed) }
        });
        let sends = plan.nodes.iter().zip(&planned.steps).filter_map(|(node, step)| match node {
            PlanNode::Send(message) => Some(((*step)?, *message)),
            _ => None,
        });
        let tester_rules = planned.testers.iter().enumerate().flat_map(|(at, tester)| {
            (0..tester.steps.len())
                .map(move |position| TesterRule::Step(StepId { tester: at, position }))
                .chain([TesterRule::Read(at)])
        });
        let mut system = Self {
            context,
            part,
            testers: &planned.testers,
            sends: sends.collect(),
            ports: ports.collect(),
            mailboxes,
            tester_rules: tester_rules.collect(),
            states: Interner::default(),
            initial: part.tokens(),
            frozen,
            watched: None,
            unexpected: BTreeSet::new(),
        };
        system.states.id(None);
        let empty = (part.slots()..system.mailboxes.never()).map(|slot| slot as Slot);
        system.initial.extend(empty.map(|slot| Token { slot, value: 0 }));
        for (at, tester) in planned.testers.iter().enumerate() {
            let token = system.token(at, Progress::start(tester), VecDeque::new());
            system.initial.push(token);
        }
        system
    }

    fn tester_slot(&self, tester: usize) -> Slot {
        (self.mailboxes.never() + 1 + tester) as Slot
    }

    /// Coordination messages are numbered from 1, and have the slots after the testers.
    fn signal_slot(&self, number: usize) -> Slot {
        self.tester_slot(self.testers.len() + number - 1)
    }

    fn token(&mut self, at: usize, progress: Progress, queue: VecDeque<Vec<MessageId>>) -> Token {
        let tester = &self.testers[at];
        let next = progress
            .ready(tester)
            .find(|&position| Some(StepId { tester: at, position }) != self.frozen);
        let mut steps = tester.steps.iter().enumerate();
        let may_queue = steps.any(|(at, step)| {
            matches!(step.action, Action::Await { .. } | Action::Quiet(_)) && !progress.is_done(at)
        });
        let state =
            (!progress.passed()).then_some(TesterState { progress, queue, next, may_queue });
        Token { slot: self.tester_slot(at), value: self.states.id(state) }
    }

    fn ended(&self, tester: usize) -> Token {
        Token { slot: self.tester_slot(tester), value: ENDED }
    }

    pub fn tester_rule(&self, rule: usize) -> Option<TesterRule> {
        rule.checked_sub(self.part.moves.len()).map(|tester_rule| self.tester_rules[tester_rule])
    }

    /// Each tester that has no verdict yet, with its state.
    fn running(&self, tokens: &[Token]) -> impl Iterator<Item = (usize, &TesterState)> {
        tokens.iter().filter_map(|token| {
            let at = token.slot.checked_sub(self.tester_slot(0))? as usize;
            self.testers.get(at)?;
            Some((at, self.states.get(token.value).as_ref()?))
        })
    }

    pub fn have_all_ended(&self, tokens: &[Token]) -> bool {
        self.running(tokens).next().is_none()
    }

    /// The steps that idle testers await.
    pub fn waiting_steps(&self, tokens: &[Token]) -> Vec<StepId> {
        let idle = self.running(tokens).filter(|(_, state)| state.is_idle());
        let steps = idle.flat_map(|(tester, state)| {
            state
                .progress
                .awaited(&self.testers[tester])
                .map(move |position| StepId { tester, position })
        });
        steps.collect()
    }

    /// Fires a move: it takes its inputs from the mailboxes and queues its outputs at the testers.
    fn deliver(&mut self, rule: usize, values: &[u64]) -> Result<Vec<Token>> {
        let mut gives = self.part.gives(rule, values)?;
        let MoveMessages { takes, fed } = self.ports[rule].clone();
        let values = &values[self.part.arity(rule)..];
        let left = takes.iter().zip(values);
        gives.extend(left.map(|(&(slot, count), held)| Token { slot, value: held - count }));
        for (&at, &state) in fed.iter().zip(&values[takes.len()..]) {
            let Some(TesterState { progress, mut queue, .. }) = self.states.get(state).clone()
            else {
                gives.push(self.ended(at));
                continue;
            };
            // Each output read does a step or ends the tester, so a longer queue is never read.
            if queue.len() <= self.testers[at].steps.len() {
                let outputs = self.part.moves[rule].outputs.iter().copied();
                queue.push_back(outputs.filter(|&each| self.context.tester(each) == at).collect());
            }
            gives.push(self.token(at, progress, queue));
        }
        Ok(gives)
    }

    /// Lets a tester read an output of the oldest event in its queue: an outcome for each.
    fn read(&mut self, at: usize, state: &TesterState) -> Vec<Vec<Token>> {
        let tester = &self.testers[at];
        let first = &state.queue[0];
        let outcomes = copies(first).map(|(message, _)| {
            let TesterState { mut progress, mut queue, .. } = state.clone();
            let Ok(step) = progress.expects(tester, &self.context.component.message(message))
            else {
                self.unexpected.extend(
                    progress
                        .awaited(tester)
                        .map(|position| (StepId { tester: at, position }, message)),
                );
                return vec![self.ended(at)];
            };
            progress.arrive(step);
            queue[0].remove(first.partition_point(|&other| other < message));
            queue.pop_front_if(|outputs| outputs.is_empty());
            vec![self.token(at, progress, queue)]
        });
        outcomes.collect()
    }

    fn silences(&self, prefix: &Prefix) -> Result<Silences> {
        let mut occur = vec![false; self.part.moves.len() + self.tester_rules.len()];
        prefix.events.iter().for_each(|event| occur[event.rule] = true);
        let endless = self.part.endless(|rule| occur[rule]);
        let ends = |rule: usize| !endless.get(rule).is_some_and(|endless| *endless);
        let mut search = silence::SilenceSearch::new(prefix, ends, self.context.limits);
        let mut silent = HashSet::new();
        let mut exact = true;
        for (id, condition) in (0..).zip(&prefix.conditions) {
            let steps = self.waiting_steps(&[condition.token]);
            if condition.producer.is_none_or(|event| !prefix.event(event).cutoff)
                && !steps.iter().all(|step| silent.contains(step))
            {
                let stays = search.may_stay(id)?;
                exact &= stays.is_some();
                silent.extend(steps.into_iter().filter(|_| stays != Some(false)));
            }
        }
        Ok(Silences { steps: silent, exact })
    }

    /// See [`Proof::contested`].
    fn contested(&self, prefix: &Prefix) -> Vec<bool> {
        let consumers = prefix.consumers();
        let moves = &self.part.moves;
        let mut contested = vec![false; moves.len()];
        for (id, condition) in prefix.conditions.iter().enumerate() {
            let rules = consumers.row(id).iter().map(|&event| prefix.event(event).rule);
            let rules: BTreeSet<_> = rules.filter(|&rule| rule < moves.len()).collect();
            let mut seen = HashSet::new();
            let rivals = match condition.token.slot < self.tester_slot(0) {
                true => rules.len() > 1,
                false => rules
                    .iter()
                    .flat_map(|&rule| copies(&moves[rule].outputs))
                    .any(|(output, _)| !seen.insert(output)),
            };
            rules.into_iter().for_each(|rule| contested[rule] |= rivals);
        }
        contested
    }
}

impl System for ClosedSystem<'_> {
    fn slots(&self) -> usize {
        // Enough for the coordination messages, each of which has a rule to signal and one to await.
        self.tester_slot(self.testers.len()) as usize + self.tester_rules.len() / 2
    }

    fn initial(&self) -> Vec<Token> {
        self.initial.clone()
    }

    fn presets(&self) -> Vec<Vec<Slot>> {
        let mut presets = self.part.presets();
        for (preset, MoveMessages { takes, fed }) in presets.iter_mut().zip(&self.ports) {
            preset.extend(takes.iter().map(|each| each.0));
            preset.extend(fed.iter().map(|&tester| self.tester_slot(tester)));
        }
        presets.extend(self.tester_rules.iter().map(|&tester_rule| match tester_rule {
            TesterRule::Read(at) => vec![self.tester_slot(at)],
            TesterRule::Step(id @ StepId { tester: at, position: step }) => {
                let other = match self.testers[at].steps[step].action {
                    Action::Send(_) => Some(self.mailboxes.slot(self.sends[&id])),
                    Action::Await { number, .. } => Some(self.signal_slot(number)),
                    Action::Receive(_) | Action::Signal { .. } | Action::Quiet(_) => None,
                };
                std::iter::once(self.tester_slot(at)).chain(other).collect()
            }
        }));
        presets
    }

    fn admits(&self, rule: usize, position: usize, value: u64) -> bool {
        let state = || self.states.get(value).as_ref();
        match self.tester_rule(rule) {
            Some(_) if position > 0 => true,
            Some(TesterRule::Read(_)) => {
                state().is_some_and(|s| s.next.is_none() && !s.queue.is_empty())
            }
            Some(TesterRule::Step(StepId { tester: at, position: step })) => {
                state().is_some_and(|state| match state.next {
                    Some(next) => next == step,
                    None => {
                        matches!(
                            self.testers[at].steps[step].action,
                            Action::Await { .. } | Action::Quiet(_)
                        ) && state.progress.awaited(&self.testers[at]).any(|each| each == step)
                    }
                })
            }
            None => match position.checked_sub(self.part.arity(rule)) {
                None => self.part.admits(rule, position, value),
                Some(at) => match self.ports[rule].takes.get(at) {
                    Some(&(_, count)) => value >= count,
                    None => {
                        state().is_none_or(|s| s.next.is_none() && (s.may_queue || s.is_idle()))
                    }
                },
            },
        }
    }

    fn fire(&mut self, rule: usize, values: &[u64]) -> Result<Vec<Vec<Token>>> {
        let Some(tester_rule) = self.tester_rule(rule) else {
            return Ok(vec![self.deliver(rule, values)?]);
        };
        let Some(mut state) = self.states.get(values[0]).clone() else { return Ok(Vec::new()) };
        let id @ StepId { tester: at, position: step } = match tester_rule {
            TesterRule::Read(at) => return Ok(self.read(at, &state)),
            TesterRule::Step(id) => id,
        };
        let other = match self.testers[at].steps[step].action {
            Action::Send(_) => {
                Some(Token { slot: self.mailboxes.slot(self.sends[&id]), value: values[1] + 1 })
            }
            Action::Signal { number, .. } => {
                Some(Token { slot: self.signal_slot(number), value: 0 })
            }
            Action::Receive(_) | Action::Await { .. } | Action::Quiet(_) => None,
        };
        state.progress.finish(step);
        Ok(vec![
            std::iter::once(self.token(at, state.progress, state.queue)).chain(other).collect(),
        ])
    }

    fn stops_at(&mut self, prefix: &Prefix, event: EventId) -> bool {
        matches!(self.tester_rule(prefix.event(event).rule), Some(TesterRule::Step(id)) if Some(id) == self.watched)
    }
}
