//! Finds values for a transition's variables by joins, and never by their full product.
//!
//! A [`Plan`] matches the patterns of the input arcs against tokens, solves the guard's equations,
//! tests its other conjuncts, and lets what is left range over its colour set. Every assignment
//! that it finds satisfies the guard, and every enabled binding is among them. Whether the places
//! hold all that an assignment needs is for the caller to check.

mod plan;

use smallvec::SmallVec;

pub(crate) use plan::{Atom, Guards, Join, Plan, part_at};
use plan::{Move, Planner, Sources, Step};

use super::{Drawn, Net, PlaceId, TransitionId};
use crate::diagnostic::Diagnostic;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::{Limits, Pacer};
use crate::ml::{Context, Draws, Value};

/// The most outcomes that the draws of one evaluation may have.
const MAX_OUTCOMES: u64 = 1 << 20;

/// After so many outcomes, the draws of the latest are taken as a measure of how many there are.
const FIRST_OUTCOMES: usize = 1 << 10;

const FUEL_PER_STEP: u64 = 64;

/// An error for each transition with a variable that cannot be given its values.
pub(crate) fn binding_errors(net: &Net) -> Vec<Diagnostic> {
    let coloured = net.transition_ids().filter(|&id| !net.transition(id).variables.is_empty());
    // A variable that is made up is no fault, although no graph can have it.
    let coloured = coloured.filter(|&id| net.transition(id).made_up().is_empty());
    coloured.filter_map(|id| Binder::new(net, id).plan(net, 0, Guards::Late).err()).collect()
}

/// The tokens that patterns are matched against.
pub(crate) trait Supply {
    /// The colours of the join's place, each once. It may leave out those that miss a key.
    fn candidates<'a>(&'a self, join: &Join, slots: &[Value]) -> SmallVec<[&'a Value; 8]>;

    /// Whether [`lacks`](Self::lacks) can ever hold.
    const COUNTS: bool;

    fn lacks(&self, place: PlaceId, colour: &Value, count: u64) -> bool;
}

/// Counts work against an allowance, and polls the limits.
pub(crate) struct Meter<'a> {
    pacer: Pacer<'a>,
    left: u64,
}

impl<'a> Meter<'a> {
    pub fn new(limits: &'a Limits, allowance: u64) -> Self {
        Self { pacer: limits.pacer(), left: allowance }
    }

    /// Fails with [`ErrorKind::TooLarge`] once the allowance is spent.
    #[inline]
    pub fn spend(&mut self, work: u64) -> Result<()> {
        let spent = || Error::new(ErrorKind::TooLarge, Diagnostic::error("there are too many"));
        self.left = self.left.checked_sub(work).ok_or_else(spent)?;
        Ok(self.pacer.spend(work)?)
    }

    /// Counts the ML that a context has evaluated since it was last charged for.
    #[inline]
    pub fn charge(&mut self, context: &mut Context) -> Result<()> {
        self.spend(1 + std::mem::take(&mut context.spent) / FUEL_PER_STEP)
    }
}

/// Values for a transition's variables, and the draws that were made to find them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Assignment {
    pub values: SmallVec<[Value; 4]>,
    pub draws: Vec<Drawn>,
}

#[derive(Debug)]
pub(crate) struct Binder {
    transition: TransitionId,
    sources: Sources,
}

impl Binder {
    pub fn new(net: &Net, transition: TransitionId) -> Self {
        Self { transition, sources: Sources::of(net, net.transition(transition)) }
    }

    pub fn atoms(&self) -> &[Atom] {
        &self.sources.atoms
    }

    /// A plan whose join starts at the atom `first`. A guard with effects is always tested late.
    pub fn plan(&self, net: &Net, first: usize, guards: Guards) -> Result<Plan, Diagnostic> {
        let transition = net.transition(self.transition);
        let pure = transition.guard.as_ref().is_none_or(|guard| guard.effects().is_pure());
        Planner::new(net, transition, &self.sources)
            .plan(first, if pure { guards } else { Guards::Late })
    }

    /// What a plan finds, in no order. An inexact pattern may give an assignment twice.
    pub fn find(
        &self,
        net: &Net,
        plan: &Plan,
        supply: &impl Supply,
        context: &mut Context,
        meter: &mut Meter<'_>,
    ) -> Result<Vec<Assignment>> {
        let slots = net.transition(self.transition).variables.len();
        let (values, bound) =
            (SmallVec::from_elem(Value::Unit, slots), SmallVec::from_elem(false, slots));
        let (at, found) = (Assignment { values, draws: Vec::new() }, Vec::new());
        let mut search = PlanRun { binder: self, net, supply, context, meter, at, bound, found };
        search.run(&plan.steps)?;
        Ok(search.found)
    }
}

struct PlanRun<'a, 'l, S> {
    binder: &'a Binder,
    net: &'a Net,
    supply: &'a S,
    context: &'a mut Context,
    meter: &'a mut Meter<'l>,
    at: Assignment,
    bound: SmallVec<[bool; 16]>,
    found: Vec<Assignment>,
}

impl<S: Supply> PlanRun<'_, '_, S> {
    fn run(&mut self, steps: &[Step]) -> Result<()> {
        let Some((step, rest)) = steps.split_first() else {
            self.found.push(self.at.clone());
            return self.meter.spend(1 + self.at.values.len() as u64);
        };
        let (net, supply, binder) = (self.net, self.supply, self.binder);
        match &step.what {
            Move::Join(join) => {
                let pattern = &binder.atoms()[join.atom].pattern;
                let candidates = supply.candidates(join, &self.at.values);
                self.meter.spend(1 + candidates.len() as u64)?;
                for colour in candidates {
                    if pattern.matches(colour, &mut self.at.values, &self.bound) {
                        self.descend(step, rest, Vec::new())?;
                    }
                }
            }
            Move::Test(condition) if condition.effects().is_pure() => {
                let holds = condition.holds(&self.at.values, self.context);
                let holds = holds.map_err(|error| self.blame(error, self.context))?;
                self.meter.charge(self.context)?;
                if holds {
                    self.run(rest)?;
                }
            }
            Move::Test(condition) => {
                for (holds, draws) in self.evaluate(|slots, ml| condition.holds(slots, ml))? {
                    if holds {
                        self.descend(step, rest, draws)?;
                    }
                }
            }
            Move::Solve(equation) => {
                for (value, draws) in self.evaluate(|slots, ml| equation.value.eval(slots, ml))? {
                    if equation.pattern.matches(&value, &mut self.at.values, &self.bound) {
                        self.descend(step, rest, draws)?;
                    }
                }
            }
            Move::Range(slot) => {
                for value in net.transition(binder.transition).variables[*slot].colours.values() {
                    self.meter.spend(1)?;
                    self.at.values[*slot] = value;
                    self.descend(step, rest, Vec::new())?;
                }
            }
            Move::Need(place, part) => {
                // A failure is left for whoever evaluates the whole arc, after the guard.
                let mut tokens = Vec::new();
                let known =
                    S::COUNTS && part.eval_into(&self.at.values, self.context, &mut tokens).is_ok();
                if !(known && tokens.iter().any(|(colour, n)| supply.lacks(*place, colour, *n))) {
                    self.run(rest)?;
                }
            }
        }
        Ok(())
    }

    fn descend(&mut self, step: &Step, rest: &[Step], draws: Vec<Drawn>) -> Result<()> {
        let before = self.at.draws.len();
        if !draws.is_empty() {
            self.at.draws.extend(draws);
        }
        step.binds.iter().for_each(|&slot| self.bound[slot] = true);
        self.run(rest)?;
        step.binds.iter().for_each(|&slot| self.bound[slot] = false);
        self.at.draws.truncate(before);
        Ok(())
    }

    fn blame(&self, error: Diagnostic, context: &Context) -> Error {
        let (transition, values) = (self.binder.transition, &self.at.values);
        self.net.failure(error, context, transition, values, |slot| self.bound[slot])
    }

    fn evaluate<T>(
        &mut self,
        piece: impl Fn(&[Value], &mut Context) -> Result<T, Diagnostic>,
    ) -> Result<Outcomes<T>> {
        let values = &self.at.values;
        let blame = |error, context: &Context| {
            self.net
                .failure(error, context, self.binder.transition, values, |slot| self.bound[slot])
        };
        outcomes(self.context, self.meter, |context| piece(values, context), blame)
    }
}

/// Results, each with the draws that gave it.
pub(crate) type Outcomes<T> = SmallVec<[(T, Vec<Drawn>); 1]>;

/// Evaluates once for each outcome of the draws if the context scripts them, and else once.
pub(crate) fn outcomes<T>(
    context: &mut Context,
    meter: &mut Meter<'_>,
    mut evaluate: impl FnMut(&mut Context) -> Result<T, Diagnostic>,
    blame: impl Fn(Diagnostic, &Context) -> Error,
) -> Result<Outcomes<T>> {
    let scripted = matches!(context.draws, Draws::Scripted(_));
    if scripted {
        context.first_outcome();
    }
    context.drawn.clear();
    context.refusal = None;
    let mut results = Outcomes::new();
    loop {
        let result = evaluate(context).map_err(|error| blame(error, context))?;
        meter.charge(context)?;
        if context.drawn.is_empty() && results.is_empty() {
            return Ok(Outcomes::from_buf([(result, Vec::new())]));
        }
        let shown = context
            .drawn
            .iter()
            .map(|draw| Drawn { choice: draw.choice, text: draw.colours.show(&draw.value).into() });
        results.push((result, shown.collect()));
        if !scripted || context.drawn.is_empty() {
            return Ok(results);
        }
        let mut draws = context.drawn.iter().map(|draw| draw.outcomes);
        let all = draws.try_fold(1, u64::checked_mul).filter(|&all| all <= MAX_OUTCOMES);
        if all.is_none() && results.len() >= FIRST_OUTCOMES {
            let error = Diagnostic::error("the random draws have too many outcomes to list");
            let note = format!("the limit is {MAX_OUTCOMES}; `simulate` can run such a model");
            return Err(blame(error.note(note), context));
        }
        if !context.next_outcome() {
            return Ok(results);
        }
    }
}

impl Net {
    /// Adds to the failure of a transition's code the values of the variables that were `bound`.
    pub(super) fn failure(
        &self,
        error: Diagnostic,
        context: &Context,
        transition: TransitionId,
        values: &[Value],
        bound: impl Fn(usize) -> bool,
    ) -> Error {
        let transition = self.transition(transition);
        let known =
            transition.variables.iter().zip(values).enumerate().filter(|each| bound(each.0));
        let known: Vec<_> = known
            .map(|(_, (each, value))| format!("{} = {}", each.name, each.colours.excerpt(value)))
            .collect();
        let with =
            if known.is_empty() { String::new() } else { format!(" {{{}}}", known.join(", ")) };
        let advice = self.advice(transition, context);
        let error =
            error.or_in(&self.file).note(format!("in transition {}{with}", transition.name));
        advice.into_iter().fold(error, Diagnostic::advice).into()
    }
}
