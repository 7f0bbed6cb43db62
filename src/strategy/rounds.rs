//! One round of the portfolio: shares out the work, and runs the methods side by side.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::portfolio::Means;
use crate::budget::{Budget, affordable};
use crate::error::{ErrorKind, Result};
use crate::limits::{Limits, Stop, stoppable};
use crate::results::Method;
use crate::symbolic::Race;
use crate::verify::{
    self, Board, Goal, GoalId, Need, News, Reports, StateEquation, Subject, SymbolicChecker,
};

/// Each method's part of a round, in units.
const WALKS: f64 = 2.0;
const STATE_EQUATION: f64 = 1.5;
const STUBBORN_SETS: f64 = 0.75;
const ON_THE_FLY: f64 = 3.0;
const COVERABILITY: f64 = 0.25;
const RACE: f64 = 4.0;
const FIXPOINTS: f64 = 4.0;

/// The walks are split into so many jobs, whatever the number of threads.
const WALKERS: u64 = 8;

/// A goal that only helps gets this part of the work of another, and never more than the second.
const HELP_PART: u64 = 4;
const MOST_FOR_HELP: u64 = 500_000_000;

pub(super) enum Diagrams<'a> {
    Waiting,
    Racing(Box<Race<'a>>),
    /// With the number of markings.
    Ready(Box<SymbolicChecker<'a>>, f64),
    Out,
}

pub(super) struct Methods<'a> {
    pub subject: Subject,
    means: Means,
    equations: Vec<StateEquation>,
    pub diagrams: Diagrams<'a>,
}

type Job<'a> = Box<dyn FnOnce(&mut Reports) -> Result<()> + Send + 'a>;

impl<'a> Diagrams<'a> {
    /// A number of markings that the graph is known to have, and whether those are all.
    pub fn markings(&self) -> (f64, bool) {
        match self {
            Self::Racing(race) => (race.progress().exp2(), false),
            Self::Ready(_, markings) => (*markings, true),
            Self::Waiting | Self::Out => (0.0, false),
        }
    }

    /// Runs the rounds of the race that take at most `work`. A failure leaves it out.
    fn race(&mut self, subject: &Subject, work: u64, limits: &'a Limits) -> Result<()> {
        let mut race = match std::mem::replace(self, Self::Out) {
            Self::Racing(race) => race,
            Self::Waiting if work >= 20 * subject.setup_work() => {
                let Some(race) = SymbolicChecker::race(subject, limits)? else { return Ok(()) };
                race.into()
            }
            other => {
                *self = other;
                return Ok(());
            }
        };
        while race.next_work() <= work {
            if let Some(mut reachable) = affordable(race.run_round())?.ok_or(Stop::Memory)? {
                let markings = num_traits::ToPrimitive::to_f64(&reachable.markings()?)
                    .unwrap_or(f64::INFINITY);
                *self = SymbolicChecker::new(subject, reachable)
                    .map_or(Self::Out, |it| Self::Ready(it.into(), markings));
                return Ok(());
            }
        }
        if limits.spare() < limits.memory / 3 {
            race.free_memory();
        }
        *self = Self::Racing(race);
        Ok(())
    }

    fn examine(
        &mut self,
        board: &Board,
        goals: &[(GoalId, Need, u64)],
        reports: &mut Reports,
    ) -> Result<()> {
        let Self::Ready(mut checker, markings) = std::mem::replace(self, Self::Out) else {
            return Ok(());
        };
        for &(id, need, work) in goals {
            let mut news = Vec::new();
            let outcome =
                verify::within_work(checker.examine(&board[id].goal, need, work, &mut news));
            reports.extend(news.into_iter().map(|news| (id, news)));
            outcome?;
        }
        *self = Self::Ready(checker, markings);
        Ok(())
    }
}

/// Splits `total` among the goals that a method `takes`. An attempt needs `least`, and more than the
/// one before it, so some goals may have to wait for a later round.
fn shares(
    board: &mut Board,
    wanted: &[(GoalId, Need)],
    method: Method,
    [total, least]: [u64; 2],
    takes: impl Fn(&Goal, Need) -> bool,
) -> Vec<(GoalId, Need, u64)> {
    let is_open = |&(id, need): &(GoalId, Need)| {
        let most = if need == Need::Help { MOST_FOR_HELP } else { u64::MAX };
        need > Need::ShorterTrace && board[id].tried(method) < most && takes(&board[id].goal, need)
    };
    let mut goals: Vec<_> = wanted.iter().copied().filter(is_open).collect();
    goals.sort_by_key(|&(id, need)| (board[id].tried(method), Reverse(need)));
    let weight = |need| if need == Need::Help { 1 } else { HELP_PART };
    let part = total / goals.iter().map(|goal| weight(goal.1)).sum::<u64>().max(1);
    let mut left = total;
    let share = |(id, need)| {
        let work = (part * weight(need)).max(least).max(board[id].tried(method) / 2 * 3);
        left = left.checked_sub(work)?;
        board.note_work(id, method, work);
        Some((id, need, work))
    };
    goals.into_iter().filter_map(share).collect()
}

impl<'a> Methods<'a> {
    pub fn new(subject: Subject, means: Means, is_infinite: bool) -> Self {
        let may_race = matches!(means, Means::All | Means::Diagrams)
            && !is_infinite
            && crate::symbolic::obstacle(subject.engine.net()).is_none();
        let proves = matches!(means, Means::All | Means::Others);
        let equations = if proves { StateEquation::all_of(&subject) } else { Vec::new() };
        Self {
            subject,
            means,
            equations,
            diagrams: if may_race { Diagrams::Waiting } else { Diagrams::Out },
        }
    }

    /// False if no method but the search and diagrams can ever have anything to do.
    pub fn round(
        &mut self,
        board: &mut Board,
        wanted: &[(GoalId, Need)],
        unit: u64,
        limits: &'a Limits,
        reports: &mut Reports,
    ) -> Result<bool> {
        let Self { subject, means, equations, diagrams } = self;
        let (subject, means, setup) = (&*subject, *means, subject.setup_work());
        let units = |share: f64| (share * unit as f64) as u64;
        let answers = matches!(means, Means::All | Means::Others);
        let may_take = |need| answers || (means == Means::Diagrams && need == Need::Trace);
        let is_temporal = |goal: &Goal| matches!(goal, Goal::Ctl(_) | Goal::Ltl(_));
        let is_local = |goal: &Goal| matches!(goal, Goal::Reach(_) | Goal::Bound { .. });
        let mut share = |method, part, least, takes: &dyn Fn(&Goal, Need) -> bool| {
            shares(board, wanted, method, [units(part), least], takes)
        };
        let for_equation =
            share(Method::StateEquation, STATE_EQUATION, 20 * setup, &|goal, need| {
                answers && need != Need::Trace && is_local(goal)
            });
        let for_stubborn = share(Method::StubbornSets, STUBBORN_SETS, 16 * setup, &|goal, need| {
            may_take(need) && subject.is_plain() && matches!(goal, Goal::Reach(_))
        });
        let on_the_fly = share(Method::OnTheFly, ON_THE_FLY, 8 * setup, &|goal, need| {
            may_take(need) && is_temporal(goal)
        });
        let may_race = !matches!(diagrams, Diagrams::Out);
        let is_ready = matches!(diagrams, Diagrams::Ready(..));
        let for_diagrams = share(Method::Diagrams, FIXPOINTS, 0, &|goal, need| {
            is_ready && (need != Need::Trace || is_local(goal))
        });
        let board = &*board;
        let those = |takes: &dyn Fn(&Goal, Need) -> bool| -> Vec<_> {
            let open = wanted.iter().copied().filter(|goal| goal.1 > Need::ShorterTrace);
            open.filter(|&(id, need)| takes(&board[id].goal, need)).collect()
        };
        let walked = &those(&|goal, need| may_take(need) && is_local(goal));
        let bounds = those(&|goal, need| need != Need::Trace && matches!(goal, Goal::Bound { .. }));
        let bounds = &Vec::from_iter(bounds.into_iter().map(|goal| goal.0));
        let has_work = !walked.is_empty()
            || !those(&|goal, need| may_take(need) && is_temporal(goal)).is_empty();

        let budget = move |work| Budget::new(work, limits);
        let seed = move |job: u64| unit.wrapping_mul(0x9e37_79b9).wrapping_add(job);
        let mut jobs: Vec<Job<'_>> = Vec::new();
        if is_ready {
            jobs.push(Box::new(move |reports| diagrams.examine(board, &for_diagrams, reports)));
        } else if may_race {
            jobs.push(Box::new(move |_| diagrams.race(subject, units(RACE), limits)));
        }
        let walkers = (units(WALKS) / (4 * setup)).min(WALKERS) * u64::from(!walked.is_empty());
        for walker in 0..walkers {
            let work = units(WALKS) / walkers;
            jobs.push(Box::new(move |reports| {
                verify::walk(subject, board, walked, seed(walker), &mut budget(work), reports)
            }));
        }
        let equations = &*equations;
        for (id, _, work) in for_equation {
            jobs.push(Box::new(move |reports| {
                examine(equations, board, id, &mut budget(work), reports)
            }));
        }
        for (id, _, work) in on_the_fly {
            jobs.push(Box::new(move |reports| {
                let news = verify::check_on_the_fly(
                    subject,
                    &board[id].goal,
                    seed(id as u64),
                    &mut budget(work),
                )?;
                reports.extend(news.map(|news| (id, news)));
                Ok(())
            }));
        }
        for (id, _, work) in for_stubborn {
            jobs.push(Box::new(move |reports| {
                reports.push((
                    id,
                    verify::search_stubbornly(subject, &board[id].goal, &mut budget(work))?,
                ));
                Ok(())
            }));
        }
        if !bounds.is_empty() && subject.engine.pumping_proves_infinity() {
            let work = units(COVERABILITY);
            jobs.push(Box::new(move |reports| {
                verify::pump(&subject.engine, board, bounds, work, limits, reports)
            }));
            jobs.push(Box::new(move |reports| {
                verify::cover(subject, board, bounds, seed(0), &mut budget(work), reports)
            }));
        }
        run(jobs, limits, reports).map(|()| has_work)
    }
}

/// Tries each state equation in turn. A later one gets what the earlier have left, and half at least.
fn examine(
    equations: &[StateEquation],
    board: &Board,
    id: GoalId,
    budget: &mut Budget<'_>,
    reports: &mut Reports,
) -> Result<()> {
    let mut is_exhausted = true;
    for (done, equation) in equations.iter().enumerate() {
        let work = budget.left() / (equations.len() - done) as u64;
        let news =
            affordable(budget.lend(work, |budget| equation.examine(&board[id].goal, budget)))?;
        is_exhausted &= news.is_some();
        let is_decided = matches!(news, Some(Some(News::Decided(_))));
        reports.extend(news.flatten().map(|news| (id, news)));
        if is_decided {
            break;
        }
    }
    reports.extend(is_exhausted.then_some((id, News::Beyond(Method::StateEquation))));
    Ok(())
}

/// Runs jobs on all threads, in their order. A fault of the model counts for more than a limit.
fn run(jobs: Vec<Job<'_>>, limits: &Limits, reports: &mut Reports) -> Result<()> {
    let work = |(number, job): (usize, Job<'_>)| {
        let mut own = Reports::new();
        let outcome =
            limits.check_time().and_then(|()| stoppable(|| verify::within_work(job(&mut own))));
        (number, own, outcome.unwrap_or_else(|stop| Err(stop.into())))
    };
    let mut done: Vec<_> = jobs.into_iter().enumerate().par_bridge().map(work).collect();
    done.sort_by_key(|job| job.0);
    let mut errors = Vec::new();
    for (_, own, outcome) in done {
        reports.extend(own);
        errors.extend(outcome.err());
    }
    errors
        .into_iter()
        .min_by_key(|error| matches!(error.kind(), ErrorKind::Stopped(_)))
        .map_or(Ok(()), Err)
}
