//! Decides goals by the parallel search, which ends as soon as none needs more of the graph.
//!
//! The search goes by levels, and notes only the level in which each goal is met. That does not
//! depend on the schedule, and the ways are worked out afterwards.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::board::{Board, Goal, GoalId, Need, News, Reports};
use super::listed;
use crate::cluster::Link;
use crate::condition::{Evaluator, Formula, MAX_ROWS};
use crate::engine::{Engine, Word};
use crate::error::Result;
use crate::explore::{self, Ending, Levels, Observer, Record, Target, Task, Watcher, Way};
use crate::limits::{Limits, Stop};
use crate::property::Subformulas;
use crate::reduce::Reduced;
use crate::results::{Finding, Method, Trace};

/// What has been seen of a condition or a quantity.
#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
struct Sighting {
    /// The greatest value of a quantity. `i128::MAX` where a condition holds, or evaluation fails.
    value: i128,
    /// The first level that has it.
    level: usize,
}

/// Watches the goals that speak of one marking.
struct Lookout<'a> {
    board: &'a Board,
    goals: Vec<(GoalId, Need)>,
    formulas: Vec<Formula>,
    sightings: Mutex<Vec<Option<Sighting>>>,
    level: AtomicUsize,
    /// The goals for which the search must go on.
    open: AtomicUsize,
    cluster: Option<&'a Link>,
}

/// Whether a reduced graph gives a goal the same answer as the full one.
pub(crate) fn is_kept_by(reduced: &Reduced, goal: &Goal) -> bool {
    let preserved = reduced.reductions.preserved();
    let is_symmetric = |it: &Formula| reduced.symmetry.as_ref().is_none_or(|group| group.keeps(it));
    match goal {
        Goal::Reach(Formula::Dead) => true,
        Goal::Reach(formula @ Formula::Enabled(_)) => {
            preserved.occurrences && is_symmetric(formula)
        }
        _ if !preserved.interleavings => false,
        Goal::Reach(formula) => is_symmetric(formula),
        Goal::Bound { quantity, .. } => is_symmetric(&quantity.formula()),
        Goal::Count(_) => reduced.symmetry.is_none(),
        Goal::Ctl(formula) | Goal::Ltl(formula) => {
            Subformulas::of(formula).conditions.iter().all(is_symmetric)
        }
        Goal::Live => true,
    }
}

impl<'a> Lookout<'a> {
    fn new(board: &'a Board, all: &[(GoalId, Need)], cluster: Option<&'a Link>) -> Self {
        let formula = |&(id, need): &(GoalId, Need)| match &board[id].goal {
            Goal::Reach(formula) => Some(((id, need), formula.clone())),
            Goal::Bound { quantity, .. } => Some(((id, need), quantity.formula())),
            _ => None,
        };
        let (goals, formulas): (Vec<_>, _) = all.iter().filter_map(formula).unzip();
        let open = all.iter().filter(|each| each.1 > Need::ShorterTrace).count().into();
        let sightings = Mutex::new(vec![None; goals.len()]);
        Self { board, goals, formulas, sightings, level: 0.into(), open, cluster }
    }

    fn sightings(&self) -> MutexGuard<'_, Vec<Option<Sighting>>> {
        self.sightings.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether nothing that is seen later can matter.
    fn is_enough(&self, at: usize, value: i128) -> bool {
        value >= self.board[self.goals[at].0].upper.map_or(i128::MAX, |(upper, _)| upper)
    }

    /// Lets every process that shares the search know what any has seen.
    fn share(&self) -> Result<()> {
        let Some(link) = self.cluster else { return Ok(()) };
        let own = self.sightings().clone();
        for sightings in link.gather(&own)? {
            sightings
                .into_iter()
                .enumerate()
                .for_each(|(at, it)| it.into_iter().for_each(|it| self.note(at, it)));
        }
        Ok(())
    }

    fn note(&self, at: usize, Sighting { value, level }: Sighting) {
        let known = &mut self.sightings()[at];
        if known.is_none_or(|it| it.value < value && !self.is_enough(at, it.value)) {
            *known = Some(Sighting { value, level });
            if self.is_enough(at, value) && self.goals[at].1 > Need::ShorterTrace {
                self.open.fetch_sub(1, Relaxed);
            }
        }
    }

    /// The condition that holds where a sighting was made.
    fn target(&self, at: usize, value: i128) -> Option<Formula> {
        match &self.board[self.goals[at].0].goal {
            Goal::Bound { quantity, .. } => quantity.at_least(value.min(i64::MAX.into())),
            _ => Some(self.formulas[at].clone()),
        }
    }
}

impl Observer for Lookout<'_> {
    fn watcher(&self, engine: &Arc<dyn Engine>) -> Watcher<'_> {
        let mut evaluator = Evaluator::new(&self.formulas, engine);
        let words = MAX_ROWS * engine.width();
        // Each goal that is still watched, with the greatest value that is known.
        let best = |(at, it): (usize, &Option<Sighting>)| (at, it.map_or(i128::MIN, |it| it.value));
        let mut open: Vec<_> = self.sightings().iter().enumerate().map(best).collect();
        Box::new(move |markings: &[Word]| {
            for markings in markings.chunks(words) {
                open.retain(|&(at, best)| !self.is_enough(at, best));
                if open.is_empty() {
                    break;
                }
                evaluator.load(markings);
                for (at, best) in &mut open {
                    let value = match &self.board[self.goals[*at].0].goal {
                        Goal::Bound { quantity, .. } => {
                            evaluator.maximum(*at, quantity)?.unwrap_or(i128::MAX)
                        }
                        _ => match evaluator.truths(*at)? {
                            truths if truths.holds | truths.fails == 0 => continue,
                            _ => i128::MAX,
                        },
                    };
                    if value > *best {
                        *best = value;
                        self.note(*at, Sighting { value, level: self.level.load(Relaxed) });
                    }
                }
            }
            let is_done = self.open.load(Relaxed) == 0;
            Ok(if is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })
    }

    fn start_level(&self, _: u64) -> ControlFlow<()> {
        let is_enough =
            self.share().is_err() || self.cluster.is_some() && self.open.load(Relaxed) == 0;
        self.level.fetch_add(1, Relaxed);
        if is_enough { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

/// Searches for the goals, which `reduced` must keep. Gives the limit that ended the search, if one
/// did, and adds a note if the treatment of time leaves goals open.
pub(crate) fn search(
    board: &Board,
    goals: &[(GoalId, Need)],
    reduced: &Reduced,
    limits: &Limits,
    reports: &mut Reports,
    notes: &mut Vec<String>,
) -> Result<Option<Stop>> {
    let method = match &reduced.reductions {
        reductions if reductions.stubborn.is_some() => Method::StubbornSets,
        reductions if reductions.symmetry => Method::Symmetry,
        _ => Method::Search,
    };
    let needs_arcs = goals.iter().any(|&(id, need)| {
        need > Need::ShorterTrace
            && matches!(board[id].goal, Goal::Ctl(_) | Goal::Ltl(_) | Goal::Live)
    });
    let is_local =
        |goal: &(GoalId, Need)| matches!(board[goal.0].goal, Goal::Reach(_) | Goal::Bound { .. });
    if limits.cluster.is_some() && !goals.iter().all(is_local) {
        notes.push("several processes check only invariants, reachability and bounds".into());
        let local: Vec<_> = goals.iter().copied().filter(is_local).collect();
        return if local.is_empty() {
            Ok(None)
        } else {
            search(board, &local, reduced, limits, reports, notes)
        };
    }
    let lookout = Lookout::new(board, goals, limits.cluster.as_deref());
    let record = if needs_arcs { Record::Graph } else { Record::Size };
    // What has been met is traced even at a limit, within the margin of the job.
    let relaxed = Limits { deadline: None, ..limits.clone() };
    let task = Task { observer: Some(&lookout), ..Task::new(record, limits) };
    let levels = Levels::search(&reduced.engine, task)?;
    let is_complete = matches!(levels.ending, Ok(Some(Ending::Complete)));
    let has_time = limits.check_time().is_ok();
    let all_have_time = limits.cluster.as_ref().map(|link| link.gather(&has_time)).transpose()?;
    let has_time = all_have_time.map_or(has_time, |all| !all.contains(&false));
    if !is_complete && has_time {
        // The threads may have seen any part of the last level, so all of it counts.
        let (watchers, engine) = (crossbeam::queue::SegQueue::new(), levels.engine());
        lookout.level.store(levels.count() - 1, Relaxed);
        levels.scan(levels.count() - 1, &|markings| {
            let mut watch = watchers.pop().unwrap_or_else(|| lookout.watcher(engine));
            watch(markings).map(|_| watchers.push(watch))
        })?;
    }
    lookout.share()?;
    if let Some((link, clock)) = limits.cluster.as_ref().zip(levels.engine().semantics().clock()) {
        clock.note_met((link.gather(&clock.has_met_horizon())?.contains(&true), false));
    }
    let cut = explore::lost_to_time(&**levels.engine());
    let sightings = lookout.sightings().clone();
    let seen = sightings.iter().enumerate().filter_map(|(at, it)| Some((at, (*it)?)));
    let seen: Vec<_> = seen.map(|(at, it)| (at, it, lookout.target(at, it.value))).collect();
    let ways = ways_to(&levels, &seen, &lookout, (cut.is_some(), has_time), &relaxed);
    let real = reduced.engine.unreduced().unwrap_or_else(|| Arc::clone(&reduced.engine));
    for ((at, sighting, target), way) in seen.iter().zip(ways?) {
        let id = lookout.goals[*at].0;
        if let (Some(target), Some(way)) = (target, &way) {
            // The search also stops where evaluation fails.
            target.holds(&real, &way.cells)?;
            if cut.is_some() && reads_enabling(target) && is_at_horizon(&real, way)? {
                continue;
            }
        }
        let steps = |way: Way| Trace::of(way.steps.iter().map(|&id| real.binding(id)).collect());
        let trace = way.map(steps);
        reports.push((
            id,
            match board[id].goal {
                Goal::Bound { .. } => News::AtLeast(sighting.value, method, trace.map(Arc::new)),
                _ => News::Decided(Finding::truth(true, method, trace)),
            },
        ));
    }
    match levels.ending.clone() {
        // A fault in the level that ends the search might not have been met on another schedule.
        _ if lookout.open.load(Relaxed) == 0 && !is_complete => return Ok(None),
        Ok(Some(Ending::Stopped(stop))) => return Ok(Some(stop)),
        Ok(_) => {}
        Err(error) => return Err(error),
    }
    if let Some(cut) = cut {
        notes.push(format!("{cut}, so what is not proved is unknown"));
        return Ok(None);
    }
    for (&(id, _), sighting) in lookout.goals.iter().zip(sightings) {
        match (&board[id].goal, sighting) {
            (Goal::Bound { .. }, Some(it)) => reports.push((id, News::AtMost(it.value, method))),
            (_, None) => reports.push((id, News::Decided(Finding::truth(false, method, None)))),
            _ => {}
        }
    }
    let others = goals
        .iter()
        .filter(|(id, _)| !matches!(board[*id].goal, Goal::Reach(_) | Goal::Bound { .. }));
    let others: Vec<_> = others.map(|each| each.0).collect();
    if others.is_empty() {
        return Ok(None);
    }
    let space = levels.finish()?;
    listed::decide(board, &others, &space, reduced, method, limits, reports)?;
    let lacks_graph = needs_arcs && space.graph.is_none();
    Ok(match space.ending {
        Ending::Stopped(stop) => Some(stop),
        _ => lacks_graph.then_some(Stop::Memory),
    })
}

/// The way to each sighting whose trace may be shown, or in which evaluation may have failed.
fn ways_to(
    levels: &Levels<'_>,
    seen: &[(usize, Sighting, Option<Formula>)],
    lookout: &Lookout<'_>,
    (traces_all, has_time): (bool, bool),
    limits: &Limits,
) -> Result<Vec<Option<Way>>> {
    let is_traced = |at: usize| {
        let (id, need) = lookout.goals[at];
        match lookout.board[id].goal {
            _ if traces_all => true,
            // A value that is still rising lies in the last level, and tracing it would use up the margin.
            Goal::Bound { is_exact, .. } => need.shows_trace() && is_exact && has_time,
            _ => need.shows_trace(),
        }
    };
    let target = |(at, it, target): &'_ (usize, Sighting, Option<Formula>)| {
        (is_traced(*at) && target.is_some()).then_some(it.level)
    };
    let targets = seen.iter().filter_map(|it| Some((it.2.as_ref()? as &dyn Target, target(it)?)));
    let mut ways = levels.ways(&targets.collect::<Vec<_>>(), limits)?.into_iter();
    Ok(seen.iter().map(|it| target(it).and_then(|_| ways.next().flatten())).collect())
}

fn reads_enabling(formula: &Formula) -> bool {
    !formula.all_leaves(&mut |leaf| match leaf {
        Formula::Ml(ml) => !ml.reads_enabling(),
        leaf => !matches!(leaf, Formula::Dead | Formula::Enabled(_)),
    })
}

/// Whether nothing is enabled at the end of a way only because no more time may pass.
fn is_at_horizon(engine: &Arc<dyn Engine>, way: &Way) -> Result<bool> {
    Ok(Formula::Dead.holds(engine, &way.cells)? && !explore::is_deadlock(&**engine, &way.cells)?)
}
