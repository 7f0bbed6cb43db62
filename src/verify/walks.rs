//! Seeded walks from the initial marking, which watch all the goals at once.
//!
//! No one way of choosing steps suits every net, so each walk draws its own, and a goal to aim at.
//! Short and long walks get the same work.

use std::sync::Arc;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::board::{Board, Goal, GoalId, Need, News, Reports};
use super::game::{Changes, Game};
use super::subject::Subject;
use crate::budget::Budget;
use crate::condition::Formula;
use crate::engine::Cell;
use crate::error::Result;
use crate::limits::Limits;
use crate::results::{Finding, Method, Trace};

/// A walk ends when it has come no nearer to its aim for one of these numbers of steps.
const PATIENCE: [usize; 5] = [32, 256, 2048, 16_384, 262_144];

/// No trace is longer, and so no walk.
const MAX_STEPS: usize = 1 << 21;

/// How many enabled steps are compared to choose one.
const SAMPLE: usize = 16;

/// The most work for making one trace shorter.
const SHORTENING: u64 = 30_000_000;

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Uniform,
    /// By an order of the steps that lasts for the walk, so that some starve and tokens pile up.
    Ranked,
    /// The step that was enabled last, which follows one token.
    Newest,
    Oldest,
    /// The same step while it is enabled.
    Repeating,
    /// The step that has occurred least often.
    Rarest,
    /// See [`Game::towards`].
    Guided,
    /// The step that ends nearest to the aim.
    Climbing,
    /// The steps of a solution of the state equation.
    Solution,
}

const STYLES: [Style; 12] = {
    use Style::*;
    [
        Uniform, Ranked, Ranked, Newest, Oldest, Repeating, Rarest, Guided, Guided, Guided,
        Climbing, Climbing,
    ]
};

/// The choices of one walk.
struct Plan {
    style: Style,
    /// The condition at which it aims.
    aim: usize,
    /// Of 256 steps, so many are uniform in any case.
    noise: u32,
    seed: u64,
}

struct Watched {
    id: GoalId,
    need: Need,
    /// Of a quantity, the value at which its condition now holds.
    threshold: Option<i128>,
    is_open: bool,
}

struct Walker<'a> {
    subject: &'a Subject,
    board: &'a Board,
    game: Game<'a>,
    conditions: Vec<Formula>,
    watched: Vec<Watched>,
    initial: Vec<Cell>,
    random: Pcg64Mcg,
    steps: Vec<u32>,
    /// How often each step has occurred in all walks, and may still occur in this one.
    occurred: Vec<u32>,
    allowed: Vec<u64>,
    changes: Changes,
    /// For each goal that this walk has met, after how many steps it last did.
    met: hashbrown::HashMap<usize, usize>,
}

/// Walks for the goals of reachability and the bounds among `goals`.
pub(crate) fn walk(
    subject: &Subject,
    board: &Board,
    goals: &[(GoalId, Need)],
    seed: u64,
    budget: &mut Budget<'_>,
    reports: &mut Reports,
) -> Result<()> {
    let cells = subject.engine.initial();
    let (mut conditions, mut watched) = (Vec::new(), Vec::new());
    for &(id, need) in goals {
        let (condition, threshold) = match (&board[id].goal, &board[id].lower) {
            (Goal::Reach(formula), _) => (Some(formula.clone()), None),
            (Goal::Bound { quantity, is_exact: true }, lower) => {
                let least = match lower {
                    Some((lower, trace)) => lower + i128::from(trace.is_some()),
                    None => quantity.value(&subject.engine, &cells)?,
                };
                (quantity.at_least(least), Some(least))
            }
            _ => continue,
        };
        watched.extend(condition.is_some().then_some(Watched {
            id,
            need,
            threshold,
            is_open: true,
        }));
        conditions.extend(condition);
    }
    if conditions.is_empty() {
        return Ok(());
    }
    let (steps, occurred, allowed, changes, met) = Default::default();
    let (game, random) = (Game::new(subject, &conditions)?, Pcg64Mcg::seed_from_u64(seed));
    let mut walker = Walker {
        subject,
        board,
        game,
        conditions,
        watched,
        initial: cells,
        random,
        steps,
        occurred,
        allowed,
        changes,
        met,
    };
    let mut spent = [0; PATIENCE.len()];
    while let Some(plan) = walker.plan() {
        let scale = (0..spent.len()).min_by_key(|&scale| spent[scale]).unwrap_or(0);
        let before = budget.left();
        let outcome = walker.walk(&plan, PATIENCE[scale], budget);
        spent[scale] += before - budget.left();
        walker.report(budget.limits, reports)?;
        outcome?;
    }
    Ok(())
}

/// Mixes the bits of a number, for an order of steps that differs with the seed.
pub(super) fn rank(seed: u64, step: u32) -> u32 {
    let mixed = (seed ^ u64::from(step)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 32) as u32
}

impl Walker<'_> {
    /// `None` if no goal is open.
    fn plan(&mut self) -> Option<Plan> {
        let random = &mut self.random;
        let (count, first) = (self.watched.len(), random.random_range(0..self.watched.len()));
        let open = (first..count).chain(0..first).filter(|&at| self.watched[at].is_open);
        let is_picky = random.random_ratio(3, 4);
        let aim =
            open.take(SAMPLE).min_by_key(|&at| is_picky && self.watched[at].need == Need::Help)?;
        let solution = &self.board[self.watched[aim].id].solution;
        let style = match *STYLES.choose(random)? {
            _ if !solution.is_empty() && random.random_ratio(1, 4) => Style::Solution,
            Style::Guided | Style::Climbing if !self.game.is_quick() => Style::Ranked,
            style => style,
        };
        if style == Style::Solution {
            self.allowed.clear();
            self.allowed.resize(solution.last().map_or(0, |last| last.0 as usize + 1), 0);
            solution.iter().for_each(|&(step, count)| self.allowed[step as usize] = count);
        }
        let noise = if style == Style::Solution { 0 } else { *[0, 2, 16, 96].choose(random)? };
        Some(Plan { style, aim, noise, seed: random.random() })
    }

    fn walk(&mut self, plan: &Plan, patience: usize, budget: &mut Budget<'_>) -> Result<()> {
        self.game.changes_to(&self.initial, &mut self.changes);
        self.game.apply(&self.changes)?;
        self.steps.clear();
        let is_aimed = matches!(plan.style, Style::Guided | Style::Climbing | Style::Solution);
        let (mut touched, mut nearest, mut end) = (Vec::new(), u64::MAX, patience);
        loop {
            self.game.circuit.take_touched(&mut touched);
            for &condition in &touched {
                if self.watched[condition].is_open && self.game.holds(condition)? {
                    self.note(condition)?;
                    if condition == plan.aim {
                        end = self.steps.len() + patience;
                    }
                }
            }
            budget.spend(40 + self.game.take_work())?;
            if is_aimed && self.steps.len().is_multiple_of(8) {
                let distance = self.game.distance(plan.aim, true);
                if distance < nearest {
                    (nearest, end) = (distance, self.steps.len() + patience);
                }
            }
            let is_over = self.steps.len() >= end.min(MAX_STEPS) || !self.watched[plan.aim].is_open;
            if is_over || self.game.enabled().is_empty() {
                return Ok(());
            }
            let step = self.choose(plan, &mut end, budget)?;
            self.game.changes(step, &mut self.changes);
            self.game.apply(&self.changes)?;
            self.steps.push(step);
        }
    }

    fn note(&mut self, condition: usize) -> Result<()> {
        self.met.insert(condition, self.steps.len());
        let watched = &mut self.watched[condition];
        if let Some(threshold) = &mut watched.threshold {
            *threshold += self.game.raise_threshold(condition)?;
        }
        let upper = self.board[watched.id].upper;
        watched.is_open = watched.threshold.is_some_and(|next| upper.is_none_or(|it| next <= it.0));
        Ok(())
    }

    /// Some step is enabled. A step of a solution puts off the `end` of the walk.
    fn choose(&mut self, plan: &Plan, end: &mut usize, budget: &mut Budget<'_>) -> Result<u32> {
        let Self { game, random, occurred, allowed, .. } = self;
        let first = random.random_range(0..game.enabled().len());
        let uniform = game.enabled()[first];
        if random.random_ratio(plan.noise, 256) {
            return Ok(uniform);
        }
        let (early, late) = game.enabled().split_at(first);
        let mut all = late.iter().chain(early).copied();
        let chosen = match plan.style {
            Style::Uniform => None,
            Style::Ranked => {
                budget.charge(2 * game.enabled().len().min(16 * SAMPLE) as u64)?;
                all.take(16 * SAMPLE).max_by_key(|&step| rank(plan.seed, step))
            }
            Style::Newest => game.enabled().last().copied(),
            Style::Oldest => game.enabled().first().copied(),
            Style::Repeating => self.steps.last().copied().filter(|&step| game.is_enabled(step)),
            Style::Rarest => {
                let count = |step: &u32| occurred.get(*step as usize).copied().unwrap_or(0);
                let step = all.take(SAMPLE).min_by_key(count).unwrap_or(uniform);
                occurred.resize(occurred.len().max(step as usize + 1), 0);
                occurred[step as usize] = occurred[step as usize].saturating_add(1);
                Some(step)
            }
            Style::Solution => {
                budget.charge(game.enabled().len() as u64)?;
                let step =
                    all.find(|&step| allowed.get(step as usize).is_some_and(|&left| left > 0));
                step.inspect(|&step| {
                    (allowed[step as usize], *end) = (allowed[step as usize] - 1, *end + 1)
                })
                .or_else(|| game.towards(plan.aim, true, plan.seed as usize, random))
            }
            Style::Guided => {
                (0..3).find_map(|_| game.towards(plan.aim, true, plan.seed as usize, random))
            }
            Style::Climbing => {
                let mut sample: Vec<_> = all.take(2 + plan.seed as usize % SAMPLE).collect();
                sample.splice(0..0, game.towards(plan.aim, true, plan.seed as usize, random));
                self.climb(plan.aim, &sample)?
            }
        };
        Ok(chosen.unwrap_or(uniform))
    }

    /// The first of some steps that ends nearest to a condition.
    fn climb(&mut self, aim: usize, steps: &[u32]) -> Result<Option<u32>> {
        let (mut best, mut back) = (None, Changes::new());
        for &step in steps {
            self.game.changes(step, &mut self.changes);
            back.clear();
            back.extend(self.changes.iter().map(|&(at, _)| (at, self.game.cells()[at as usize])));
            self.game.apply(&self.changes)?;
            let distance = self.game.distance(aim, true);
            self.game.apply(&back)?;
            best = best.filter(|&(least, _)| least <= distance).or(Some((distance, step)));
        }
        Ok(best.map(|(_, step)| step))
    }

    /// Reports what the last walk has met.
    fn report(&mut self, limits: &Limits, reports: &mut Reports) -> Result<()> {
        let mut met: Vec<_> = self.met.drain().collect();
        met.sort_unstable();
        for (condition, length) in met {
            let Watched { id, need, threshold, is_open } = self.watched[condition];
            let steps = &self.steps[..length];
            let bindings =
                |steps: &[u32]| Trace::of(steps.iter().map(|&it| self.game.binding(it)).collect());
            let reached = match &self.board[id].goal {
                Goal::Bound { quantity, .. } => {
                    threshold.and_then(|next| quantity.at_least(next - 1))
                }
                _ => Some(self.conditions[condition].clone()),
            };
            let trace = match reached {
                _ if !need.shows_trace() => None,
                Some(reached) if !is_open && self.game.is_quick() => {
                    Some(bindings(&shortened(self.subject, reached, steps.to_vec(), limits)?))
                }
                _ => Some(bindings(steps)),
            };
            // A better value makes the trace of the one before it needless.
            reports.retain(|(other, _)| threshold.is_none() || *other != id);
            reports.push((
                id,
                match threshold {
                    Some(next) => News::AtLeast(next - 1, Method::Walk, trace.map(Arc::new)),
                    None => News::Decided(Finding::truth(true, Method::Walk, trace)),
                },
            ));
        }
        Ok(())
    }
}

/// Ground transitions that lead to a condition, as `steps` do. Ever shorter stretches are left out,
/// along with the later steps that they enabled, wherever the condition is still met.
pub(super) fn shortened(
    subject: &Subject,
    condition: Formula,
    mut steps: Vec<u32>,
    limits: &Limits,
) -> Result<Vec<u32>> {
    let Some(expanded) = subject.plain().filter(|_| subject.setup_work() < SHORTENING) else {
        return Ok(steps);
    };
    let mut budget = Budget::new(SHORTENING, limits);
    steps =
        expanded.net.without_detours(&expanded.net.initial, &steps, &mut budget).unwrap_or(steps);
    let (mut game, mut changes) = (Game::new(subject, &[condition])?, Changes::new());
    let mut replay = |early: &[u32], late: &[u32]| {
        let mut tried = early.iter().chain(late);
        game.changes_to(&expanded.net.initial, &mut changes);
        game.apply(&changes)?;
        let mut kept = Vec::new();
        while !game.holds(0)? {
            let Some(&step) = tried.find(|&&step| game.is_enabled(step)) else { return Ok(None) };
            game.changes(step, &mut changes);
            game.apply(&changes)?;
            budget.spend(20 + game.take_work())?;
            kept.push(step);
        }
        Ok::<_, crate::error::Error>(Some(kept))
    };
    let mut stretch = steps.len() / 2;
    while stretch > 0 {
        let mut start = 0;
        while start + stretch <= steps.len() {
            match replay(&steps[..start], &steps[start + stretch..]) {
                Ok(Some(shorter)) => steps = shorter,
                Ok(None) => start += stretch,
                // The steps so far are a trace, whatever has stopped the replay.
                Err(_) => return Ok(steps),
            }
        }
        stretch /= 2;
    }
    Ok(steps)
}
