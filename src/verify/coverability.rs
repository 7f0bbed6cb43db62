//! Bounds of nets that may be infinite.
//!
//! Where a marking covers one on the way to it, the steps between them can be repeated for ever, and
//! the places that grew are set to *omega* (Karp and Miller, 1969). A depth-first search in a random
//! order finds such places soon. If it runs out of markings, it has the bounds of all the others.

use std::sync::Arc;

use super::board::{Board, Goal, GoalId, Need, News, Reports};
use super::game::Changes;
use super::markings::Markings;
use super::subject::{Expanded, Subject};
use super::walks::rank;
use crate::budget::Budget;
use crate::condition::{Quantity, TokenSum};
use crate::engine::{Engine, Stepper};
use crate::error::Result;
use crate::explore::find_pump;
use crate::graph::Node;
use crate::limits::Limits;
use crate::net::{Binding, Tokens};
use crate::results::{Finding, Method, Trace, Value};
use crate::structure::TokenGame;

/// More tokens than any search can give a place.
const OMEGA: Tokens = 1 << 62;

/// A new marking is compared with so many of those before it.
const WINDOW: usize = 256;

fn sums<'a>(board: &'a Board, goals: &'a [GoalId]) -> impl Iterator<Item = (GoalId, &'a TokenSum)> {
    goals.iter().filter_map(|&id| match &board[id].goal {
        Goal::Bound { quantity: Quantity::Sum(sum), .. } => Some((id, sum)),
        _ => None,
    })
}

/// Whether some goal may be one that only a pump can decide.
pub(crate) fn has_bound(board: &Board, goals: &[(GoalId, Need)]) -> bool {
    goals.iter().any(|goal| matches!(board[goal.0].goal, Goal::Bound { .. }))
}

fn infinite(trace: Option<Trace>) -> News {
    News::Decided(Finding::new(Value::Infinite, Method::Coverability, trace))
}

/// Finds the sums that the nearest pump raises, in a net of any kind.
pub(crate) fn pump(
    engine: &Arc<dyn Engine>,
    board: &Board,
    goals: &[GoalId],
    work: u64,
    limits: &Limits,
    reports: &mut Reports,
) -> Result<()> {
    if sums(board, goals).next().is_none() {
        return Ok(());
    }
    let Some(witness) = find_pump(engine, work / 4, limits)? else { return Ok(()) };
    let (mut stepper, mut cells) = (Stepper::new(Arc::clone(engine)), engine.initial());
    let mut after =
        |steps: &[Binding]| stepper.follow(steps, &mut cells).map(|()| engine.marking(&cells));
    let (before, after) = (after(&witness.prefix)?, after(&witness.pump)?);
    let trace = Trace { prefix: witness.prefix, cycle: witness.pump };
    let raised = sums(board, goals).filter(|(_, sum)| sum.value(&after) > sum.value(&before));
    reports.extend(raised.map(|(id, _)| (id, infinite(Some(trace.clone())))));
    Ok(())
}

struct Frame {
    node: Node,
    /// The step that led here, and what the places that changed held before it.
    step: u32,
    before: Changes,
    cursor: u64,
}

/// A sum with no negative weight, and the most that it has been.
struct Watched {
    id: GoalId,
    value: i128,
    most: i128,
    is_infinite: bool,
}

struct Cover<'a> {
    expanded: &'a Expanded,
    game: TokenGame<'a>,
    /// Whether more tokens on a place never keep a step from doing the same again.
    is_ordinary: Vec<bool>,
    watched: Vec<Watched>,
    by_place: Vec<Vec<(usize, i128)>>,
    stack: Vec<Frame>,
    omegas: usize,
    /// A copy of the marking, which is taken back through the stack.
    earlier: Vec<Tokens>,
}

/// Seeks the bounds of the sums among `goals`.
pub(crate) fn cover(
    subject: &Subject,
    board: &Board,
    goals: &[GoalId],
    seed: u64,
    budget: &mut Budget<'_>,
    reports: &mut Reports,
) -> Result<()> {
    let Some(expanded) = subject.plain() else { return Ok(()) };
    let net = &*expanded.net;
    let (mut watched, mut by_place) = (Vec::new(), vec![Vec::new(); net.places()]);
    for (id, sum) in
        sums(board, goals).filter(|(_, it)| it.weights.values().all(|w| (0..1 << 20).contains(w)))
    {
        let mut value = i128::from(sum.constant);
        for (place, weight) in sum.on_ground(&expanded.ground) {
            by_place[place as usize].push((watched.len(), weight));
            value += weight * i128::from(net.initial[place as usize]);
        }
        watched.push(Watched { id, value, most: value, is_infinite: false });
    }
    let mut is_ordinary = vec![true; net.places()];
    net.transitions
        .iter()
        .flatten()
        .for_each(|it| is_ordinary[it.place as usize] &= it.is_ordinary());
    let stack = vec![Frame { node: 0, step: 0, before: Changes::new(), cursor: 0 }];
    let (game, earlier) = (TokenGame::new(net), net.initial.clone());
    let mut cover =
        Cover { expanded, game, is_ordinary, watched, by_place, stack, omegas: 0, earlier };
    budget.spend(subject.setup_work())?;
    cover.search(seed, budget, reports)
}

impl Cover<'_> {
    /// Changes some places, and gives what they held before.
    fn apply(&mut self, changes: &[(u32, Tokens)]) -> Changes {
        let set = |&(place, tokens): &(u32, Tokens)| {
            let before = self.game.marking()[place as usize];
            self.game.set(place, tokens, |_, _| ());
            self.earlier[place as usize] = tokens;
            self.omegas = self.omegas + usize::from(tokens == OMEGA) - usize::from(before == OMEGA);
            for &(at, weight) in &self.by_place[place as usize] {
                self.watched[at].value += weight * (i128::from(tokens) - i128::from(before));
            }
            (place, before)
        };
        changes.iter().map(set).collect()
    }

    /// The nearest depth whose marking the current one strictly covers, and the places that grew.
    fn covered(&mut self, budget: &mut Budget<'_>) -> Result<Option<(usize, Vec<u32>)>> {
        let Self { game, earlier, is_ordinary, stack, .. } = self;
        let marking = game.marking();
        // Whether a place forbids the repetition, and whether it has grown.
        let compare = |place: usize, before: Tokens| match marking[place] {
            now if now == before || now == OMEGA => [0, 0],
            now if now > before && is_ordinary[place] => [0, 1],
            _ => [1, 0],
        };
        let (mut counts, mut visited, mut found) = ([0_i64; 2], Vec::new(), None);
        for (depth, frame) in stack.iter().enumerate().skip(1).rev().take(WINDOW) {
            for &(place, before) in &frame.before {
                let old = compare(
                    place as usize,
                    std::mem::replace(&mut earlier[place as usize], before),
                );
                let new = compare(place as usize, before);
                counts = [0, 1].map(|at| counts[at] + new[at] - old[at]);
                visited.push(place);
            }
            if counts[0] == 0 && counts[1] > 0 {
                let grown = visited
                    .iter()
                    .filter(|&&it| compare(it as usize, earlier[it as usize])[1] == 1);
                found = Some((depth - 1, grown.copied().collect()));
                break;
            }
        }
        visited.iter().for_each(|&place| earlier[place as usize] = marking[place as usize]);
        budget.spend(8 * visited.len() as u64)?;
        Ok(found)
    }

    /// Sets the places that have grown to omega, and reports the sums that have them.
    fn accelerate(&mut self, depth: usize, mut grown: Vec<u32>, reports: &mut Reports) {
        grown.sort_unstable();
        grown.dedup();
        for &(at, _) in grown.iter().flat_map(|&place| &self.by_place[place as usize]) {
            if !std::mem::replace(&mut self.watched[at].is_infinite, true) {
                let steps =
                    |frames: &[Frame]| self.expanded.bindings(frames.iter().map(|it| it.step));
                let (prefix, cycle) = self.stack[1..].split_at(depth);
                // After an omega the steps need earlier pumps, so they are no firing sequence.
                let trace = (self.omegas == 0)
                    .then(|| Trace { prefix: steps(prefix), cycle: steps(cycle) });
                reports.push((self.watched[at].id, infinite(trace)));
            }
        }
        let before =
            self.apply(&grown.into_iter().map(|place| (place, OMEGA)).collect::<Changes>());
        if let Some(frame) = self.stack.last_mut() {
            frame.before.extend(before);
            frame.before.sort_by_key(|it| it.0);
            frame.before.dedup_by_key(|it| it.0);
        }
    }

    fn search(&mut self, seed: u64, budget: &mut Budget<'_>, reports: &mut Reports) -> Result<()> {
        let net = &*self.expanded.net;
        let mut markings = Markings::new(&net.initial, budget.limits);
        while let Some(frame) = self.stack.last_mut() {
            let work = [&mut markings.work, &mut self.game.work].map(std::mem::take);
            budget.spend(
                200 + work.iter().sum::<u64>()
                    + (2 * self.game.enabled().len() + self.watched.len()) as u64,
            )?;
            if self.watched.iter().all(|it| it.is_infinite) {
                return Ok(());
            }
            let key = |&step: &u32| {
                u64::from(rank(seed ^ u64::from(frame.node) << 32, step) | 1) << 32
                    | u64::from(step)
            };
            let (source, mut is_new) = (frame.node, false);
            if let Some(key) =
                self.game.enabled().iter().map(key).filter(|&key| key > frame.cursor).min()
            {
                frame.cursor = key;
                let held = |place: u32| self.game.marking()[place as usize];
                let all = net.transitions[key as u32 as usize].iter();
                let changing = all.filter(|arcs| arcs.has_effect() && held(arcs.place) != OMEGA);
                let changes: Changes =
                    changing.map(|it| (it.place, it.after(held(it.place)))).collect();
                let before = self.apply(&changes);
                self.stack.push(Frame { node: 0, step: key as u32, before, cursor: 0 });
                if let Some((depth, grown)) = self.covered(budget)? {
                    self.accelerate(depth, grown, reports);
                }
                let (known, top) = (markings.count(), self.stack.len() - 1);
                let changes = self.stack[top]
                    .before
                    .iter()
                    .map(|it| (it.0, self.game.marking()[it.0 as usize]));
                self.stack[top].node = markings.changed(source, &changes.collect::<Changes>())?;
                is_new = markings.count() > known;
                self.watched.iter_mut().for_each(|it| it.most = it.most.max(it.value));
            }
            if let Some(left) = self.stack.pop_if(|_| !is_new) {
                self.apply(&left.before);
            }
        }
        for Watched { id, most, .. } in self.watched.iter().filter(|it| !it.is_infinite) {
            reports.push((*id, News::AtLeast(*most, Method::Coverability, None)));
            reports.push((*id, News::AtMost(*most, Method::Coverability)));
        }
        Ok(())
    }
}
