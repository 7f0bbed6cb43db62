//! Decides goals on the diagram of the reachable markings, by fixpoints of sets.

use std::sync::Arc;

use hashbrown::HashMap;

use super::board::{Goal, Need, News};
use super::subject::Subject;
use crate::budget::{Halt, affordable};
use crate::condition::{Formula, MlCondition, Quantity, TokenSum};
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::net::{GroundNet, Tokens};
use crate::property::{Automaton, Marks, Paths, Subformulas, Temporal, Valuation};
use crate::results::{Finding, Method, Trace, Value};
use crate::structure::{Keep, PtNet};
use crate::symbolic::{MarkingSet, Race, Reachable, SetAlgebra};

pub(crate) struct SymbolicChecker<'a> {
    sets: SetAlgebra<'a>,
    engine: Arc<dyn Engine>,
    ground: Arc<GroundNet>,
    /// What has been worked out, so that an attempt with more work goes on from there.
    known: HashMap<Temporal, MarkingSet>,
}

/// An edge of an automaton, with the markings in which it can be taken.
struct SymbolicEdge {
    source: usize,
    guard: MarkingSet,
    marks: Marks,
    target: usize,
}

impl<'a> SymbolicChecker<'a> {
    /// The race for the markings. `None` if the net is not expanded.
    pub fn race(subject: &Subject, limits: &'a Limits) -> Result<Option<Race<'a>>> {
        let race = |net: Arc<PtNet>| Race::keeping(net, Keep::Successors, None, limits);
        let net = |ground: &Arc<GroundNet>| {
            subject.plain().map_or_else(|| PtNet::of(ground).into(), |it| it.net.clone())
        };
        Ok(subject.engine.ground().map(net).map(race).transpose()?)
    }

    /// `reachable` has won the [`race`](Self::race).
    pub fn new(subject: &Subject, reachable: Reachable<'a>) -> Option<Self> {
        let (engine, ground) = (subject.engine.clone(), subject.engine.ground()?.clone());
        Some(Self { sets: SetAlgebra::new(reachable), engine, ground, known: HashMap::new() })
    }

    /// Adds what so much work tells of a goal.
    pub fn examine(
        &mut self,
        goal: &Goal,
        need: Need,
        work: u64,
        news: &mut Vec<News>,
    ) -> Result<()> {
        let decided = |value, trace| News::Decided(Finding::new(value, Method::Diagrams, trace));
        self.sets.allow(work);
        match goal {
            Goal::Reach(formula) => {
                let set = self.condition(formula, self.sets.all())?;
                let is_met = set != MarkingSet::EMPTY;
                let trace = if is_met && need.shows_trace() { self.trace(set)? } else { None };
                news.push(decided(Value::Truth(is_met), trace));
            }
            Goal::Count(formula) => {
                let set = self.condition(formula, self.sets.all())?;
                news.push(decided(Value::Number(self.sets.size(set)?.into()), None));
            }
            Goal::Bound { quantity, is_exact } => {
                let most = self.maximum(quantity)?;
                news.extend([
                    News::AtMost(most, Method::Diagrams),
                    News::AtLeast(most, Method::Diagrams, None),
                ]);
                if let Some(formula) = quantity.at_least(most).filter(|_| *is_exact) {
                    let set = self.condition(&formula, self.sets.all())?;
                    news.push(News::AtLeast(
                        most,
                        Method::Diagrams,
                        self.trace(set)?.map(Arc::new),
                    ));
                }
            }
            Goal::Ctl(formula) => {
                let set = self.ctl(formula)?;
                news.push(decided(Value::Truth(self.sets.has_initial(set)), None));
            }
            Goal::Ltl(formula) => {
                news.push(decided(Value::Truth(self.ltl(&Subformulas::of(formula))?), None))
            }
            Goal::Live => {
                let all = self.ground.net.transition_ids();
                let class = |id| self.ground.bindings_of(id).map(|it| it as u32).collect();
                let is_live = self.sets.live(&all.map(class).collect::<Vec<_>>())?;
                let lost = self.ground.net.transition_ids().filter(|id| !is_live[id.index()]);
                news.push(News::NotLive(lost.collect(), Method::Diagrams));
            }
        }
        Ok(())
    }

    /// `None` if the work does not suffice.
    fn trace(&mut self, set: MarkingSet) -> Result<Option<Trace>> {
        let steps = affordable(self.sets.way_into(set))?;
        Ok(steps.map(|steps| {
            Trace::of(steps.iter().map(|&it| self.ground.binding(it as usize)).collect())
        }))
    }

    fn maximum(&mut self, quantity: &Quantity) -> Result<i128> {
        match quantity {
            Quantity::Sum(sum) => Ok(self.sets.maximum(sum.on_ground(&self.ground).into_iter())?
                + i128::from(sum.constant)),
            Quantity::Ml(ml) => {
                let mut most = i128::MIN;
                self.filter(ml, self.sets.all(), |value| {
                    most = most.max(value);
                    true
                })?;
                Ok(most)
            }
        }
    }

    /// Runs ML once for each marking of the places that it reads.
    fn filter(
        &mut self,
        ml: &MlCondition,
        set: MarkingSet,
        mut test: impl FnMut(i128) -> bool,
    ) -> Result<MarkingSet> {
        let (net, quantity) = (&self.ground.net, Quantity::Ml(ml.clone()));
        // What is enabled can be asked only of whole markings.
        let read = ml
            .places_read(net)
            .filter(|_| !ml.reads_enabling())
            .unwrap_or_else(|| net.place_ids().collect());
        let places: Vec<_> = read
            .into_iter()
            .flat_map(|it| self.ground.colours_of(it))
            .map(|it| it as u32)
            .collect();
        let (mut cells, mut failure) = (vec![0; self.ground.places.len()], None::<Error>);
        let kept = self.sets.filter(set, &places, &mut |tokens| {
            places
                .iter()
                .zip(tokens)
                .for_each(|(&place, &held)| cells[place as usize] = held as Tokens);
            quantity
                .value(&self.engine, &cells)
                .map(&mut test)
                .map_err(|it| _ = failure.get_or_insert(it))
                == Ok(true)
        });
        failure.map_or(Ok(kept?), Err)
    }

    fn at_least(
        &mut self,
        set: MarkingSet,
        sum: &TokenSum,
        least: i128,
    ) -> Result<MarkingSet, Halt> {
        self.sets.at_least(
            set,
            sum.on_ground(&self.ground).into_iter(),
            least - i128::from(sum.constant),
        )
    }

    /// The markings of a set in which a formula holds. ML sees only those that reach it.
    fn condition(&mut self, formula: &Formula, set: MarkingSet) -> Result<MarkingSet> {
        if set == MarkingSet::EMPTY {
            return Ok(set);
        }
        let failing = match formula {
            Formula::And(parts) => {
                return parts.iter().try_fold(set, |set, part| self.condition(part, set));
            }
            Formula::NotNegative(sum) => return Ok(self.at_least(set, sum, 0)?),
            Formula::Dead => {
                return Ok(self.sets.disabling(set, 0..self.ground.transition_count() as u32)?);
            }
            Formula::Ml(ml) => return self.filter(ml, set, |value| value >= ml.least.into()),
            Formula::Not(formula) => self.condition(formula, set)?,
            Formula::Or(parts) => parts.iter().try_fold(set, |rest, part| {
                let holding = self.condition(part, rest)?;
                Ok::<_, Error>(self.sets.without(rest, holding)?)
            })?,
            Formula::Zero(sum) => {
                let (from_zero, above) = (self.at_least(set, sum, 0)?, self.at_least(set, sum, 1)?);
                return Ok(self.sets.without(from_zero, above)?);
            }
            Formula::Enabled(pattern) => {
                self.sets.disabling(set, pattern.on_ground(&self.ground))?
            }
        };
        Ok(self.sets.without(set, failing)?)
    }

    fn ctl(&mut self, formula: &Temporal) -> Result<MarkingSet> {
        if let Some(&set) = self.known.get(formula) {
            return Ok(set);
        }
        let all = self.sets.all();
        let set = match formula {
            Temporal::State(formula) => self.condition(formula, all)?,
            Temporal::Not(formula) => {
                let set = self.ctl(formula)?;
                self.sets.not(set)?
            }
            Temporal::And(parts) | Temporal::Or(parts) => {
                let is_and = matches!(formula, Temporal::And(_));
                let (mut set, end) =
                    if is_and { (all, MarkingSet::EMPTY) } else { (MarkingSet::EMPTY, all) };
                for part in parts {
                    if set != end {
                        let part = self.ctl(part)?;
                        set = if is_and {
                            self.sets.and(set, part)?
                        } else {
                            self.sets.or(set, part)?
                        };
                    }
                }
                set
            }
            Temporal::Next(_, formula) => {
                let set = self.ctl(formula)?;
                self.sets.before(all, set)?
            }
            Temporal::Until(paths, parts) => {
                let (goal, before) = (self.ctl(&parts[1])?, self.ctl(&parts[0])?);
                match paths {
                    _ if goal == all || goal == MarkingSet::EMPTY => goal,
                    Paths::All => self.until_on_all_paths(before, goal)?,
                    _ => self.sets.until(before, goal)?,
                }
            }
        };
        self.known.insert(formula.clone(), set);
        Ok(set)
    }

    fn dead(&mut self) -> Result<MarkingSet> {
        self.ctl(&Temporal::State(Formula::Dead))
    }

    /// It fails where a path without the goal leaves `before`, dies or goes on for ever.
    fn until_on_all_paths(&mut self, before: MarkingSet, goal: MarkingSet) -> Result<MarkingSet> {
        let (dead, sets) = (self.dead()?, &mut self.sets);
        let (lacking, going_on) = (sets.not(goal)?, sets.without(before, dead)?);
        let ends = sets.without(lacking, going_on)?;
        let ending = sets.until(lacking, ends)?;
        let mut endless = sets.without(lacking, ending)?;
        while endless != MarkingSet::EMPTY {
            let fewer = sets.before(endless, endless)?;
            if std::mem::replace(&mut endless, fewer) == fewer {
                break;
            }
        }
        let failing = sets.or(ending, endless)?;
        Ok(sets.not(failing)?)
    }

    fn edges(&mut self, formula: &Subformulas) -> Result<Vec<SymbolicEdge>> {
        let (mut automaton, mut edges, mut source) =
            (Automaton::of_negation(formula), Vec::new(), 0);
        while source < automaton.state_count() {
            for edge in automaton.edges(source as u32, Valuation::default()).iter() {
                let needs = formula.conditions.iter().enumerate().flat_map(|(at, condition)| {
                    let holds = (edge.needs.holding >> at & 1 == 1).then(|| condition.clone());
                    holds.into_iter().chain(
                        (edge.needs.failing >> at & 1 == 1).then(|| condition.clone().negated()),
                    )
                });
                let mut guard = self.sets.all();
                for need in needs {
                    let set = self.ctl(&Temporal::State(need))?;
                    guard = self.sets.and(guard, set)?;
                }
                if guard != MarkingSet::EMPTY {
                    edges.push(SymbolicEdge {
                        source,
                        guard,
                        marks: edge.marks,
                        target: edge.target as usize,
                    });
                }
            }
            source += 1;
        }
        Ok(edges)
    }

    /// Emerson and Lei's fixpoint. For each state of the automaton, it narrows down the markings from
    /// which a run can get every mark again and again.
    fn ltl(&mut self, formula: &Subformulas) -> Result<bool> {
        let (edges, dead) = (self.edges(formula)?, self.dead()?);
        let sets = &mut self.sets;
        let states = edges.iter().map(|it| it.source.max(it.target) + 1).fold(2, usize::max);
        let postponed = edges.iter().fold(0, |all, edge| all | !edge.marks).max(1);
        let marks: Vec<Marks> =
            (0..Marks::BITS).map(|bit| 1 << bit).filter(|it| it & postponed != 0).collect();
        // The markings of `within` from which an edge leads into `target`. A dead one leads to itself.
        let mut step = |sets: &mut SetAlgebra<'_>, edge: &SymbolicEdge, within, target| {
            let from = sets.and(edge.guard, within)?;
            if from == MarkingSet::EMPTY || target == MarkingSet::EMPTY {
                return Ok(MarkingSet::EMPTY);
            }
            let (moving, ended) = (sets.before(from, target)?, sets.and(from, dead)?);
            let staying = sets.and(ended, target)?;
            sets.or(moving, staying)
        };
        let mut fair = vec![sets.all(); states];
        loop {
            let before = fair.clone();
            for &mark in &marks {
                fair = leading_to_mark(sets, &edges, &fair, mark, &mut step)?;
                if !sets.has_initial(fair[Automaton::START as usize]) {
                    return Ok(true);
                }
            }
            if fair == before {
                return Ok(false);
            }
        }
    }
}

/// The part of `within` from which a path inside it comes to an edge that has a mark.
fn leading_to_mark<'a>(
    sets: &mut SetAlgebra<'a>,
    edges: &[SymbolicEdge],
    within: &[MarkingSet],
    mark: Marks,
    step: &mut impl FnMut(
        &mut SetAlgebra<'a>,
        &SymbolicEdge,
        MarkingSet,
        MarkingSet,
    ) -> Result<MarkingSet, Halt>,
) -> Result<Vec<MarkingSet>, Halt> {
    let (mut found, mut waiting) =
        (vec![MarkingSet::EMPTY; within.len()], vec![MarkingSet::EMPTY; within.len()]);
    for edge in edges {
        if edge.marks & mark != 0 {
            let more = step(sets, edge, within[edge.source], within[edge.target])?;
            found[edge.source] = sets.or(found[edge.source], more)?;
        }
        if edge.source == edge.target {
            let staying = sets.and(edge.guard, within[edge.source])?;
            waiting[edge.source] = sets.or(waiting[edge.source], staying)?;
        }
    }
    let mut due: std::collections::BTreeSet<_> = (0..within.len()).collect();
    while let Some(state) = due.pop_last() {
        // Saturation takes all the steps in one state at once.
        if found[state] != MarkingSet::EMPTY && found[state] != within[state] {
            found[state] = sets.until(waiting[state], found[state])?;
        }
        for edge in edges.iter().filter(|edge| edge.target == state && edge.source != state) {
            let more = step(sets, edge, within[edge.source], found[state])?;
            let grown = sets.or(found[edge.source], more)?;
            due.extend(
                (std::mem::replace(&mut found[edge.source], grown) != grown).then_some(edge.source),
            );
        }
    }
    Ok(found)
}
