//! Steers towards the nearest requirement that is not covered.
//!
//! A plan is a shortest walk to it. It is dropped as soon as the implementation chooses otherwise.
//! A step that the implementation has often declined in a row is no longer counted on.

use std::collections::VecDeque;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::{OnlineOptions, TestEnd};
use crate::count::Criterion;
use crate::diagnostic::Diagnostic;
use crate::error::Result;
use crate::net::{Net, TransitionId};
use crate::suite::covered::Goal;
use crate::suite::exchange::{Action, Exchange};
use crate::suite::player::State;
use crate::suite::tracker::{Label, Spot, Tracker};

/// A choice that comes one time in three is declined so often in a row once in 400,000 times.
const MAX_DECLINED: u32 = 32;

/// A requirement is given up after so many plans for it. One that was followed to its end, and still
/// left it uncertain, counts as the second.
const MAX_PLANS: u32 = 512;
const IN_VAIN: u32 = 64;

/// Where the graph is not listed, a plan is sought among so many markings. If none is found there,
/// so many steps are random.
const HORIZON: usize = 5000;
const RANDOM_STEPS: u32 = 200;

pub(super) enum Next {
    Action(Arc<Action>),
    Reset,
    End(TestEnd),
}

#[derive(Clone)]
struct Move {
    from: Spot,
    position: u32,
    label: Arc<Label>,
    to: Spot,
}

enum Sought {
    /// With the requirement that it is for.
    Found(VecDeque<Move>, Goal),
    Nothing,
    TooFar,
}

pub(super) struct Planner<'a> {
    net: &'a Net,
    options: &'a OnlineOptions<'a>,
    /// By transition.
    weights: Vec<f64>,
    is_listed: bool,
    random: Pcg64,
    starts: Vec<Spot>,
    plan: VecDeque<Move>,
    aim: Option<Goal>,
    /// The move whose answer has just come.
    made: Option<Move>,
    random_steps: u32,
    declined: HashMap<(Spot, u32), u32>,
    plans: HashMap<Goal, u32>,
    /// The steps that have failed.
    avoided: HashSet<(State, Arc<Action>)>,
}

impl<'a> Planner<'a> {
    pub fn new(net: &'a Net, options: &'a OnlineOptions<'a>, is_listed: bool) -> Result<Self> {
        let mut weights = vec![1.0; net.transitions.len()];
        let names = |id: usize| {
            [&*net.transitions[id].name]
                .into_iter()
                .chain(net.transitions[id].call.as_ref().map(|it| &*it.name))
        };
        for (name, weight) in options.weights {
            let named: Vec<_> =
                (0..weights.len()).filter(|&id| names(id).any(|it| it == name)).collect();
            if named.is_empty() {
                let error =
                    Diagnostic::error(format!("there is no call or transition `{name}` to weigh"));
                return Err(error.suggest(name, (0..weights.len()).flat_map(names)).into());
            } else if !(0.0..=1e9).contains(weight) {
                return Err(Diagnostic::error(format!(
                    "the weight of `{name}` must be from 0 to 1e9"
                ))
                .into());
            }
            named.into_iter().for_each(|id| weights[id] = *weight);
        }
        let (starts, plan, aim, made, random_steps, declined, plans, avoided) = Default::default();
        let random = Pcg64::seed_from_u64(options.seed);
        Ok(Self {
            net,
            options,
            weights,
            is_listed,
            random,
            starts,
            plan,
            aim,
            made,
            random_steps,
            declined,
            plans,
            avoided,
        })
    }

    pub fn reset(&mut self, tracker: &Tracker<'_>) {
        self.starts = tracker.spots().cloned().collect();
        (self.plan, self.aim, self.made) = Default::default();
    }

    /// Keeps away from a step that has failed.
    pub fn avoid(&mut self, step: Exchange) {
        // The marking that the plan had in mind need not be the one that the step notes.
        let states = step.before.into_iter().chain(self.made.take().map(|made| made.from.0));
        self.avoided.extend(states.map(|state| (state, Arc::clone(&step.action))));
    }

    /// What to do, in a test that has `room` for so many more steps.
    pub fn next(&mut self, tracker: &mut Tracker<'_>, room: u64, is_fresh: bool) -> Result<Next> {
        if let Some(made) = self.made.take() {
            let is_followed =
                made.label.offer.is_some() || tracker.spots().any(|spot| *spot == made.to);
            self.judge(&made, is_followed, tracker);
        }
        loop {
            while self.plan.pop_front_if(|next| next.label.action.is_none()).is_some() {}
            if let Some(next) = self.plan.pop_front() {
                match next.label.action.clone() {
                    Some(action) if tracker.offers(&action)? => {
                        self.made = Some(next);
                        return Ok(Next::Action(action));
                    }
                    _ => self.judge(&next, false, tracker),
                }
                continue;
            }
            let covered = tracker
                .gauge
                .as_ref()
                .map(|it| it.covered.count(self.options.criterion, self.options.paths));
            if self.options.required.is_some_and(|required| covered >= Some(required)) {
                return Ok(Next::End(TestEnd::Covered));
            } else if self.random_steps > 0 {
                self.random_steps -= 1;
                match self.any_action(tracker)?.filter(|_| room > 0) {
                    Some(action) => return Ok(Next::Action(action)),
                    None if is_fresh => return Ok(Next::End(TestEnd::GaveUp)),
                    None => return Ok(Next::Reset),
                }
            }
            match self.seek(tracker.spots().cloned().collect(), room, tracker)? {
                Sought::Found(plan, aim) => {
                    *self.plans.entry(aim).or_default() += 1;
                    (self.plan, self.aim) = (plan, Some(aim));
                }
                Sought::TooFar => self.random_steps = RANDOM_STEPS,
                Sought::Nothing if is_fresh => return Ok(Next::End(TestEnd::GaveUp)),
                Sought::Nothing => {
                    let room = self.options.paths.max_length.unwrap_or(super::LONGEST_TEST);
                    return Ok(match self.seek(self.starts.clone(), room, tracker)? {
                        Sought::Nothing => Next::End(TestEnd::GaveUp),
                        _ => Next::Reset,
                    });
                }
            }
        }
    }

    /// Notes whether the implementation has gone along with a move.
    fn judge(&mut self, made: &Move, is_followed: bool, tracker: &Tracker<'_>) {
        let key = (made.from.clone(), made.position);
        if !is_followed {
            *self.declined.entry(key).or_default() += 1;
            self.plan.clear();
            return;
        }
        self.declined.remove(&key);
        if let Some(aim) = self.aim.filter(|_| self.plan.is_empty()) {
            match tracker.is_covered(aim) || aim.1 == usize::MAX {
                true => _ = self.plans.remove(&aim),
                false => *self.plans.entry(aim).or_default() += IN_VAIN,
            }
        }
    }

    /// The moves from a spot that are worth making, each with its weight and what it would cover.
    fn moves(
        &mut self,
        from: &Spot,
        tracker: &mut Tracker<'_>,
    ) -> Result<Vec<(Move, f64, Vec<Goal>)>> {
        let mut moves = Vec::new();
        for (position, label) in (0..).zip(tracker.enter(&from.0)?) {
            let transition =
                tracker.player.binding(tracker.player.enabled()[position as usize]).transition;
            let weight = self.weights[label.offer.unwrap_or(transition).index()];
            let is_avoided =
                |action: &Arc<Action>| self.avoided.contains(&(from.0.clone(), Arc::clone(action)));
            let is_declined =
                || self.declined.get(&(from.clone(), position)) >= Some(&MAX_DECLINED);
            if weight == 0.0
                || (!self.avoided.is_empty() && label.action.as_ref().is_some_and(is_avoided))
                || (!self.declined.is_empty() && is_declined())
            {
                continue;
            }
            let mut met = Vec::new();
            let to = match label.offer {
                Some(transition) => {
                    met = self.met_by_offer(transition);
                    from.clone()
                }
                None => tracker.after(from.1, position, &mut met)?.0,
            };
            let is_wanted =
                |goal: &Goal| !tracker.is_covered(*goal) && self.plans.get(goal) < Some(&MAX_PLANS);
            met.retain(|goal| goal.0 == self.options.criterion && is_wanted(goal));
            moves.push((Move { from: from.clone(), position, label, to }, weight, met));
        }
        Ok(moves)
    }

    /// A call whose result is made up may well be new, which the largest number stands for.
    fn met_by_offer(&self, transition: TransitionId) -> Vec<Goal> {
        let (criterion, tags) = (self.options.criterion, &self.net.transition(transition).tags);
        match criterion {
            Criterion::Transitions => vec![(criterion, transition.index())],
            Criterion::Tags => {
                let all = self.net.tags().into_iter().enumerate();
                all.filter(|(_, tag)| tags.contains(tag))
                    .map(|(number, _)| (criterion, number))
                    .collect()
            }
            _ => vec![(criterion, usize::MAX)],
        }
    }

    /// Breadth-first, over spots and the requirement that an internal step has met on the way. A plan
    /// ends with a call, since only an answer can show that the step was taken.
    fn seek(&mut self, starts: Vec<Spot>, room: u64, tracker: &mut Tracker<'_>) -> Result<Sought> {
        let mut seen: HashSet<_> = starts.iter().map(|spot| (spot.clone(), None)).collect();
        // A spot, what has been met, the calls so far, and the entry and the move before it.
        let mut entries: Vec<_> =
            starts.into_iter().map(|spot| (spot, None, 0, None::<(usize, Move)>)).collect();
        let (mut pacer, mut done, mut has_offers) = (tracker.limits.pacer(), 0, false);
        while let Some((spot, met, calls)) = entries.get(done).map(|it| (it.0.clone(), it.1, it.2))
        {
            pacer.spend(64)?;
            let mut moves = if calls < room { self.moves(&spot, tracker)? } else { Vec::new() };
            // Steps that cover more at once are likelier to be drawn.
            let ends = moves
                .iter()
                .filter(|it| it.0.label.action.is_some() && (met.is_some() || !it.2.is_empty()));
            let chance = |it: &&(Move, f64, Vec<Goal>)| it.1 * 8_f64.powi(it.2.len().min(8) as i32);
            if let Ok(&(last, _, goals)) =
                ends.collect::<Vec<_>>().choose_weighted(&mut self.random, chance)
            {
                let mut plan = VecDeque::from([last.clone()]);
                while let Some((parent, before)) = entries[done].3.take() {
                    plan.push_front(before);
                    done = parent;
                }
                return Ok(Sought::Found(plan, met.unwrap_or_else(|| goals[0])));
            }
            let first = self.random.random_range(0..moves.len().max(1));
            moves.rotate_left(first);
            for (next, _, goals) in moves {
                has_offers |= next.label.offer.is_some();
                let (met, calls) = (
                    met.or(goals.first().copied()),
                    calls + u64::from(next.label.action.is_some()),
                );
                if seen.insert((next.to.clone(), met)) {
                    entries.push((next.to.clone(), met, calls, Some((done, next))));
                }
            }
            done += 1;
            if !self.is_listed && entries.len() > HORIZON {
                return Ok(Sought::TooFar);
            }
        }
        // What lies behind a result that is made up cannot be seen from here.
        Ok(if has_offers { Sought::TooFar } else { Sought::Nothing })
    }

    /// An action that every run offers, drawn by the weights.
    fn any_action(&mut self, tracker: &mut Tracker<'_>) -> Result<Option<Arc<Action>>> {
        let mut offered = Vec::new();
        for spot in Vec::from_iter(tracker.spots().cloned()) {
            let moves = self.moves(&spot, tracker)?.into_iter();
            offered.extend(
                moves.filter_map(|(next, weight, _)| Some((next.label.action.clone()?, weight))),
            );
        }
        while let Ok((action, _)) = offered.choose_weighted(&mut self.random, |it| it.1).cloned() {
            if tracker.offers(&action)? {
                return Ok(Some(action));
            }
            offered.retain(|it| it.0 != action);
        }
        Ok(None)
    }
}
