//! Answers properties from the board, and asks there for what they still lack.

use std::sync::Arc;

use super::board::{Board, Goal, Need, News, has_path};
use super::standards::Standards;
use crate::condition::{Formula, Quantity};
use crate::engine::Engine;
use crate::error::Result;
use crate::property::{Claim, Temporal};
use crate::results::{Finding, Method, PropertyAnswer, Trace};

pub(crate) struct Claims {
    engine: Arc<dyn Engine>,
    /// Each claim, with its formula as far as that has been simplified.
    each: Vec<(Claim, Option<Temporal>)>,
    standards: Standards,
}

/// Puts questions to the board.
pub(super) struct Asker<'a> {
    pub board: &'a mut Board,
    engine: &'a Arc<dyn Engine>,
}

impl Claims {
    /// `engine` is that of the real net.
    pub fn new(claims: Vec<Claim>, engine: &Arc<dyn Engine>) -> Result<Self> {
        let standards = Standards::new(engine, &claims)?;
        let each = claims.into_iter().map(|claim| (claim, None)).collect();
        Ok(Self { engine: Arc::clone(engine), each, standards })
    }

    pub fn notes(&self) -> Vec<String> {
        self.standards.notes.clone()
    }

    /// The answers as far as they are known. The board then wants just what is missing.
    pub fn answers(&mut self, board: &mut Board) -> Result<Vec<PropertyAnswer>> {
        board.forget(0);
        let mut asker = Asker { board, engine: &self.engine };
        let answer = |(claim, simpler): &mut (Claim, Option<Temporal>)| {
            Ok(match &*claim {
                Claim::Ctl(formula) => asker.temporal(formula, simpler, false)?.into(),
                Claim::Ltl(formula) => asker.temporal(formula, simpler, true)?.into(),
                Claim::Bound(quantity) => asker.bound(quantity),
                Claim::Count(formula) => {
                    asker.board.ask(Goal::Count(formula.clone()), Need::Answer).into()
                }
                Claim::Standard(standard) => self.standards.answer(*standard, &mut asker)?,
            })
        };
        self.each.iter_mut().map(answer).collect()
    }
}

impl Asker<'_> {
    pub fn reach(&mut self, condition: Formula, need: Need) -> Option<Finding> {
        self.board.ask(Goal::Reach(condition), need)
    }

    /// Joins `count` parts, of which one with the value `deciding` gives the whole that value. The
    /// number is the position of that part.
    pub fn join(
        &mut self,
        count: usize,
        deciding: bool,
        mut part: impl FnMut(&mut Self, usize) -> Result<Option<Finding>>,
    ) -> Result<Option<(Finding, Option<usize>)>> {
        let mark = self.board.mark();
        let parts = (0..count).map(|at| part(self, at)).collect::<Result<Vec<_>>>()?;
        let found = parts.iter().enumerate().filter_map(|(at, it)| Some((at, it.as_ref()?)));
        let steps = |it: &Finding| it.trace.as_ref().map_or(usize::MAX, |it| it.length());
        let best = found.clone().filter(|(_, it)| it.is(deciding)).min_by_key(|(_, it)| steps(it));
        if let Some((at, _)) = best {
            self.board.forget(mark);
            return Ok(part(self, at)?.map(|found| (found, Some(at))));
        } else if parts.iter().any(Option::is_none) {
            return Ok(None);
        }
        self.board.forget(mark);
        let worked: Vec<_> = found.filter(|(_, it)| it.method != Method::Simplification).collect();
        Ok(Some(match worked[..] {
            [] => (Finding::truth(!deciding, Method::Simplification, None), None),
            [(at, _)] => return Ok(part(self, at)?.map(|found| (found, None))),
            [.., (_, last)] => (Finding::truth(!deciding, last.method, None), None),
        }))
    }

    fn initially(&self, condition: &Formula) -> Result<bool> {
        condition.truth().map_or_else(|| condition.holds(self.engine, &self.engine.initial()), Ok)
    }

    pub fn ctl(&mut self, formula: &Temporal, need: Need) -> Result<Option<Finding>> {
        Ok(match (formula, formula.sought()) {
            (_, Some(condition)) => self.reach(condition.clone(), need),
            (Temporal::State(condition), _) => {
                Some(Finding::truth(self.initially(condition)?, Method::Simplification, None))
            }
            (Temporal::Not(formula), _) => self.ctl(formula, need)?.map(Finding::negated),
            (Temporal::And(parts) | Temporal::Or(parts), _) => {
                let deciding = matches!(formula, Temporal::Or(_));
                let part = |this: &mut Self, at: usize| this.ctl(&parts[at], need);
                self.join(parts.len(), deciding, part)?.map(|(found, _)| found)
            }
            _ => self.board.ask(Goal::Ctl(formula.clone()), need),
        })
    }

    fn ltl(&mut self, formula: &Temporal, need: Need) -> Result<Option<Finding>> {
        let parts = formula.conjuncts();
        let part = |this: &mut Self, at: usize| {
            Ok(match (&parts[at], parts[at].clone().negated().sought()) {
                (_, Some(fault)) => this.reach(fault.clone(), need).map(Finding::negated),
                (Temporal::State(condition), _) => {
                    let holds = this.initially(condition)?;
                    let trace = (!holds).then(Trace::default);
                    Some(Finding::truth(holds, Method::Simplification, trace))
                }
                (part, _) => this.board.ask(Goal::Ltl(part.clone()), need),
            })
        };
        Ok(self.join(parts.len(), false, part)?.map(|(found, _)| found))
    }

    fn temporal(
        &mut self,
        formula: &Temporal,
        simpler: &mut Option<Temporal>,
        is_linear: bool,
    ) -> Result<Option<Finding>> {
        let ask = if is_linear { Self::ltl } else { Self::ctl };
        let simpler = simpler.get_or_insert_with(|| formula.clone());
        let mark = self.board.mark();
        if ask(self, simpler, Need::Answer)?.is_none() && self.board.seeks_help {
            self.board.forget(mark);
            *simpler = simpler.simplified(&mut |condition| self.is_unreachable(condition));
            if ask(self, simpler, Need::Answer)?.is_none() {
                return Ok(None);
            }
        }
        self.board.forget(mark);
        let Some(mut found) = ask(self, simpler, Need::Answer)? else { return Ok(None) };
        // What was simplified away may be just what a trace would show.
        let truth = found.is(true);
        let has_path = if is_linear { !truth } else { has_path(formula, truth) };
        let shows_nothing = found.trace.as_ref().is_none_or(|trace| trace.length() == 0);
        if simpler != formula && has_path && shows_nothing {
            found.trace = ask(self, formula, Need::Trace)?.and_then(|found| found.trace);
        }
        Ok(Some(found))
    }

    /// ML may fail in markings where the formula does not read it, so it is not tried alone.
    fn is_unreachable(&mut self, condition: Formula) -> bool {
        condition.all_leaves(&mut |leaf| !matches!(leaf, Formula::Ml(_)))
            && self.reach(condition, Need::Help).is_some_and(|found| found.is(false))
    }

    /// Besides the bound itself, it asks whether the best value so far can be passed and whether the
    /// upper bound is met, since more methods can tell that.
    fn bound(&mut self, quantity: &Quantity) -> PropertyAnswer {
        let goal = Goal::Bound { quantity: quantity.clone(), is_exact: true };
        let (id, mark) = (self.board.enter(goal.clone()), self.board.mark());
        loop {
            self.board.forget(mark);
            if let Some(found) = self.board.ask(goal.clone(), Need::Answer) {
                return Some(found).into();
            }
            let lower = self.board[id].lower.as_ref().map(|(lower, _)| *lower);
            let upper = self.board[id].upper.map(|(upper, _)| upper);
            let probes = [lower.map(|lower| lower + 1), upper].into_iter().flatten();
            let mut probes = probes.take(if self.board.seeks_help { 2 } else { 0 });
            let news = probes.find_map(|value| {
                let found = self.reach(quantity.at_least(value)?, Need::Answer)?;
                Some(match found.is(true) {
                    true => News::AtLeast(value, found.method, found.trace),
                    false => News::AtMost(value - 1, found.method),
                })
            });
            match news {
                Some(news) => self.board.record(id, news),
                None => return PropertyAnswer { lower, upper, ..PropertyAnswer::default() },
            }
        }
    }
}
