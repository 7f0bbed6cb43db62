//! A part and its testers as one closed system.
//!
//! A PCO is a queue: outputs arrive in the order of their events, and those of one event in any
//! order. A tester that hears only its PCO does the same however late it reads, so here it has read
//! everything before the next output comes. Only one that awaits a coordination message, which may
//! overtake outputs, lets them queue up.

use std::collections::{BTreeSet, VecDeque};

use hashbrown::{HashMap, HashSet};

use super::{Mailboxes, Proof, Setting, copies, silence};
use crate::error::Result;
use crate::limits::Stop;
use crate::unfold::component::MessageId;
use crate::unfold::intern::Interner;
use crate::unfold::part::Part;
use crate::unfold::plan::{Node, Plan, Team};
use crate::unfold::prefix::{self, Ending, EventId, Prefix, Slot, System, Token};
use crate::unfold::tester::{Action, Progress, StepId, Tester};

/// A mailbox, and how many of its messages are meant.
type Copies = (Slot, u64);

/// Whether the later action of an order might be done while the earlier one is not.
pub(super) fn may_overtake(
    setting: Setting<'_>,
    part: &mut Part,
    plan: &Plan<'_>,
    (earlier, later): (usize, usize),
) -> Result<bool> {
    let team = plan.team(setting.pcos);
    let (_, ending) = part.settle(|part| {
        let mut system = Closed::new(setting, part, plan, &team, team.steps[earlier]);
        system.watched = team.steps[later];
        prefix::build(&mut system, setting.budget, setting.limits)
    })?;
    finished(&ending).map(|complete| !complete)
}

/// Makes each step tolerate the departures that can happen while it is awaited. `None`, with no
/// step changed, if the unfolding is too large.
pub(super) fn tolerate(
    setting: Setting<'_>,
    part: &mut Part,
    plan: &Plan<'_>,
    team: &mut Team,
) -> Result<Option<Proof>> {
    let (found, _) = part.settle(|part| {
        let mut system = Closed::new(setting, part, plan, team, None);
        let (prefix, ending) = prefix::build(&mut system, setting.budget, setting.limits)?;
        if !finished(&ending)? {
            return Ok((None, ending));
        }
        let (silent, exact) = system.silences(&prefix)?;
        let proof = Proof { exact, contested: system.contested(&prefix) };
        Ok((Some((system.surprises, silent, proof)), ending))
    })?;
    let Some((surprises, silent, proof)) = found else { return Ok(None) };
    for ((tester, step), message) in surprises {
        team.testers[tester].steps[step].tolerates.insert(setting.component.message(message));
    }
    silent.into_iter().for_each(|(at, step)| team.testers[at].steps[step].tolerates_silence = true);
    Ok(Some(proof))
}

fn finished(ending: &Ending) -> Result<bool> {
    match ending {
        Ending::Stopped(stop) if *stop != Stop::MaxEvents => Err((*stop).into()),
        ending => Ok(*ending == Ending::Complete),
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Running {
    progress: Progress,
    /// The outputs of each event that are not yet read.
    queue: VecDeque<Vec<MessageId>>,
    /// The step that it does before anything else.
    next: Option<usize>,
    /// Whether it has yet to await a coordination message.
    lags: bool,
}

impl Running {
    fn is_idle(&self) -> bool {
        self.next.is_none() && self.queue.is_empty()
    }
}

/// The value of a tester that has its verdict.
const ENDED: u64 = 0;

/// A rule that is no move.
#[derive(Clone, Copy)]
enum Act {
    Step(StepId),
    /// A tester reads an output.
    Read(usize),
}

struct Closed<'a> {
    setting: Setting<'a>,
    part: &'a Part,
    testers: &'a [Tester],
    mailboxes: Mailboxes,
    sends: HashMap<StepId, MessageId>,
    /// For each move, its mailboxes with the copies that it takes, and the testers that it feeds.
    ports: Vec<(Vec<Copies>, Vec<usize>)>,
    acts: Vec<Act>,
    states: Interner<Option<Running>>,
    initial: Vec<Token>,
    /// A step that is never done, and one at which unfolding stops.
    frozen: Option<StepId>,
    watched: Option<StepId>,
    surprises: BTreeSet<(StepId, MessageId)>,
}

impl<'a> Closed<'a> {
    fn new(
        setting: Setting<'a>,
        part: &'a Part,
        plan: &Plan<'_>,
        team: &'a Team,
        frozen: Option<StepId>,
    ) -> Self {
        let mailboxes = Mailboxes::new(part.slots(), plan);
        let ports = part.moves.iter().map(|step| {
            let fed: BTreeSet<_> = step.outputs.iter().map(|&each| setting.tester(each)).collect();
            let takes =
                copies(&step.inputs).map(|(message, count)| (mailboxes.slot(message), count));
            (takes.collect(), Vec::from_iter(fed))
        });
        let sends = plan.nodes.iter().zip(&team.steps).filter_map(|(node, step)| match node {
            Node::Send(message) => Some(((*step)?, *message)),
            _ => None,
        });
        let acts = team.testers.iter().enumerate().flat_map(|(at, tester)| {
            (0..tester.steps.len()).map(move |step| Act::Step((at, step))).chain([Act::Read(at)])
        });
        let mut system = Self {
            setting,
            part,
            testers: &team.testers,
            sends: sends.collect(),
            ports: ports.collect(),
            mailboxes,
            acts: acts.collect(),
            states: Interner::default(),
            initial: part.tokens(),
            frozen,
            watched: None,
            surprises: BTreeSet::new(),
        };
        system.states.id(None);
        let empty = (part.slots()..system.mailboxes.never()).map(|slot| slot as Slot);
        system.initial.extend(empty.map(|slot| Token { slot, value: 0 }));
        for (at, tester) in team.testers.iter().enumerate() {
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
        let next = progress.ready(tester).find(|&step| Some((at, step)) != self.frozen);
        let mut steps = tester.steps.iter().enumerate();
        let lags = steps
            .any(|(at, step)| matches!(step.action, Action::Await { .. }) && !progress.is_done(at));
        let state = (!progress.passed()).then_some(Running { progress, queue, next, lags });
        Token { slot: self.tester_slot(at), value: self.states.id(state) }
    }

    fn ended(&self, tester: usize) -> Token {
        Token { slot: self.tester_slot(tester), value: ENDED }
    }

    fn act(&self, rule: usize) -> Option<Act> {
        rule.checked_sub(self.part.moves.len()).map(|act| self.acts[act])
    }

    fn deliver(&mut self, rule: usize, values: &[u64]) -> Result<Vec<Token>> {
        let mut gives = self.part.gives(rule, values)?;
        let ((takes, fed), values) = (self.ports[rule].clone(), &values[self.part.arity(rule)..]);
        let left = takes.iter().zip(values);
        gives.extend(left.map(|(&(slot, count), held)| Token { slot, value: held - count }));
        for (&at, &state) in fed.iter().zip(&values[takes.len()..]) {
            let Some(Running { progress, mut queue, .. }) = self.states.get(state).clone() else {
                gives.push(self.ended(at));
                continue;
            };
            // It has its verdict before it gets to the outputs of any further event.
            if queue.len() <= self.testers[at].steps.len() {
                let outputs = self.part.moves[rule].outputs.iter().copied();
                queue.push_back(outputs.filter(|&each| self.setting.tester(each) == at).collect());
            }
            gives.push(self.token(at, progress, queue));
        }
        Ok(gives)
    }

    fn read(&mut self, at: usize, state: &Running) -> Vec<Vec<Token>> {
        let (tester, first) = (&self.testers[at], &state.queue[0]);
        let outcomes = copies(first).map(|(message, _)| {
            let Running { mut progress, mut queue, .. } = state.clone();
            let Ok(step) = progress.expects(tester, &self.setting.component.message(message))
            else {
                self.surprises.extend(progress.awaited(tester).map(|step| ((at, step), message)));
                return vec![self.ended(at)];
            };
            progress.arrive(step);
            queue[0].remove(first.partition_point(|&other| other < message));
            queue.pop_front_if(|outputs| outputs.is_empty());
            vec![self.token(at, progress, queue)]
        });
        outcomes.collect()
    }

    /// The steps at which a tester can be left waiting for ever, and whether that is exact.
    fn silences(&self, prefix: &Prefix) -> Result<(HashSet<StepId>, bool)> {
        let mut occur = vec![false; self.part.moves.len() + self.acts.len()];
        prefix.events.iter().for_each(|event| occur[event.rule] = true);
        let endless = self.part.endless(|rule| occur[rule]);
        let ends = |rule: usize| !endless.get(rule).is_some_and(|endless| *endless);
        let mut search = silence::Search::new(prefix, ends, self.setting.limits);
        let (mut silent, mut exact) = (HashSet::new(), true);
        for (id, condition) in (0..).zip(&prefix.conditions) {
            let at = condition.token.slot.checked_sub(self.tester_slot(0)).map(|at| at as usize);
            if let Some(at) = at.filter(|&at| at < self.testers.len())
                && condition.producer.is_none_or(|event| !prefix.event(event).cutoff)
                && let Some(state) = self.states.get(condition.token.value)
                && state.is_idle()
            {
                let steps: Vec<_> =
                    state.progress.awaited(&self.testers[at]).map(|s| (at, s)).collect();
                if !steps.iter().all(|step| silent.contains(step)) {
                    let stays = search.may_stay(id)?;
                    exact &= stays.is_some();
                    silent.extend(steps.into_iter().filter(|_| stays != Some(false)));
                }
            }
        }
        Ok((silent, exact))
    }

    fn contested(&self, prefix: &Prefix) -> Vec<bool> {
        let (consumers, moves) = (prefix.consumers(), &self.part.moves);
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

impl System for Closed<'_> {
    fn slots(&self) -> usize {
        // Each coordination message is two of the acts.
        self.tester_slot(self.testers.len()) as usize + self.acts.len() / 2
    }

    fn initial(&self) -> Vec<Token> {
        self.initial.clone()
    }

    fn presets(&self) -> Vec<Vec<Slot>> {
        let mut presets = self.part.presets();
        for (preset, (takes, fed)) in presets.iter_mut().zip(&self.ports) {
            preset.extend(takes.iter().map(|each| each.0));
            preset.extend(fed.iter().map(|&tester| self.tester_slot(tester)));
        }
        presets.extend(self.acts.iter().map(|&act| match act {
            Act::Read(at) => vec![self.tester_slot(at)],
            Act::Step(id @ (at, step)) => {
                let other = match self.testers[at].steps[step].action {
                    Action::Send(_) => Some(self.mailboxes.slot(self.sends[&id])),
                    Action::Await { number, .. } => Some(self.signal_slot(number)),
                    Action::Receive(_) | Action::Signal { .. } => None,
                };
                std::iter::once(self.tester_slot(at)).chain(other).collect()
            }
        }));
        presets
    }

    fn admits(&self, rule: usize, position: usize, value: u64) -> bool {
        let state = || self.states.get(value).as_ref();
        match self.act(rule) {
            Some(_) if position > 0 => true,
            Some(Act::Read(_)) => state().is_some_and(|s| s.next.is_none() && !s.queue.is_empty()),
            Some(Act::Step((at, step))) => state().is_some_and(|state| match state.next {
                Some(next) => next == step,
                None => {
                    matches!(self.testers[at].steps[step].action, Action::Await { .. })
                        && state.progress.awaited(&self.testers[at]).any(|each| each == step)
                }
            }),
            None => match position.checked_sub(self.part.arity(rule)) {
                None => self.part.admits(rule, position, value),
                Some(at) => match self.ports[rule].0.get(at) {
                    Some(&(_, count)) => value >= count,
                    None => state().is_none_or(|s| s.next.is_none() && (s.lags || s.is_idle())),
                },
            },
        }
    }

    fn fire(&mut self, rule: usize, values: &[u64]) -> Result<Vec<Vec<Token>>> {
        let Some(act) = self.act(rule) else { return Ok(vec![self.deliver(rule, values)?]) };
        let Some(mut state) = self.states.get(values[0]).clone() else { return Ok(Vec::new()) };
        let id @ (at, step) = match act {
            Act::Read(at) => return Ok(self.read(at, &state)),
            Act::Step(id) => id,
        };
        let other = match self.testers[at].steps[step].action {
            Action::Send(_) => {
                Some(Token { slot: self.mailboxes.slot(self.sends[&id]), value: values[1] + 1 })
            }
            Action::Signal { number, .. } => {
                Some(Token { slot: self.signal_slot(number), value: 0 })
            }
            Action::Receive(_) | Action::Await { .. } => None,
        };
        state.progress.finish(step);
        Ok(vec![
            std::iter::once(self.token(at, state.progress, state.queue)).chain(other).collect(),
        ])
    }

    fn stops_at(&mut self, prefix: &Prefix, event: EventId) -> bool {
        matches!(self.act(prefix.event(event).rule), Some(Act::Step(id)) if Some(id) == self.watched)
    }
}
