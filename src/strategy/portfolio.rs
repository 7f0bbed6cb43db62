//! Decides properties by all the methods that a net admits.
//!
//! A short search comes first, and settles a small net. Then the methods run in rounds, each with a
//! fixed share of work that doubles every round, and the search comes back with ever more. Work is
//! counted and news is taken in a fixed order, so the answers do not depend on the threads.

use std::sync::Arc;

use hashbrown::HashSet;

use super::rounds::{Diagrams, Methods};
use super::{Strategy, fits, work_per_marking};
use crate::engine::{Engine, ground_engine};
use crate::error::{Error, Result};
use crate::explore::find_pump;
use crate::limits::{Limits, Stop, stoppable};
use crate::property::Claim;
use crate::reduce::{self, Reduced, Reductions};
use crate::results::{Answers, EngineKind, PropertyAnswer};
use crate::verify::{self, Board, Claims, GoalId, Need, Reports, Subject};

/// The work of the first search, and the unit of the first round. A round takes about eight units.
const FIRST_SEARCH: u64 = 200_000_000;
const FIRST_ROUND: u64 = 10_000_000;

/// The search comes back when it would take at most so many units.
const SEARCH_SHARE: u64 = 16;

/// A graph whose size diagrams have told is listed at once, if that takes no more work than this.
const WORTH_LISTING: f64 = 1e10;

/// Once every property has its answer, traces and reasons get the rounds up to this unit, or up to
/// twice the unit that the answers took.
const FOR_EVIDENCE: u64 = 200_000_000;

/// Symmetries are sought from this unit on, or from so many times the work of setting a method up.
const FOR_SYMMETRY: u64 = 600_000_000;
const SETUPS_FOR_SYMMETRY: u64 = 1000;

/// The unit from which a net is expanded, whatever that takes.
const FOR_EXPANDING: u64 = 300_000_000;

/// With no timeout, and no method left that is sure to end, this is the last unit.
const LAST_ROUND: u64 = 3_000_000_000;

/// The methods that may give answers.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Means {
    All,
    Search,
    Diagrams,
    /// All but the search and diagrams, which the caller runs itself.
    Others,
}

pub(super) struct Portfolio<'a> {
    strategy: &'a Strategy,
    means: Means,
    /// The real net, with no reduction.
    real: Reduced,
    claims: Claims,
    board: Board,
    answers: Vec<PropertyAnswer>,
    notes: Vec<String>,
    /// Made when the first search has not sufficed.
    methods: Option<Methods<'a>>,
    /// The unit of the next round, and of the last one in which an answer was missing.
    unit: u64,
    answered_at: u64,
    /// The work of the next search. `None` if the graph cannot be listed.
    next_search: Option<u64>,
    /// What a search that no limit ended was given, and has no more to say of.
    searched: HashSet<(GoalId, Need)>,
    quotient: Option<Result<Reduced>>,
    may_expand: bool,
    stopped_by: Option<Stop>,
    is_over: bool,
}

impl Strategy {
    /// Answers as many of the claims as the limits allow.
    pub fn verify(&self, claims: Vec<Claim>) -> Result<Answers> {
        if self.reductions.equivalence.is_some() {
            let conflict =
                crate::setting::Sentence::new("{} need not keep properties", ["equivalence"]);
            return Err(crate::diagnostic::Diagnostic::error_on(conflict).into());
        }
        let means = match (self.engine, crate::symbolic::obstacle(&self.net)) {
            (EngineKind::Symbolic, Some(reason)) => return Err(self.no_diagrams(reason)),
            (EngineKind::Symbolic, None) => Means::Diagrams,
            (EngineKind::Auto, _) if !self.net.may_lose_steps() => Means::All,
            _ => Means::Search,
        };
        let mut portfolio = Portfolio::new(self, claims, means)?;
        portfolio.run(u64::MAX)?;
        Ok(portfolio.answers())
    }
}

impl<'a> Portfolio<'a> {
    pub fn new(strategy: &'a Strategy, claims: Vec<Claim>, means: Means) -> Result<Self> {
        let engine = &strategy.reduced()?.engine;
        let mut engine = engine.unreduced().unwrap_or_else(|| Arc::clone(engine));
        if means == Means::Diagrams && engine.ground().is_none() {
            engine = ground_engine(strategy.ground()?, &strategy.limits)?;
        }
        let (mut claims, mut board) = (Claims::new(claims, &engine)?, Board::default());
        Ok(Self {
            answers: claims.answers(&mut board)?,
            notes: claims.notes(),
            may_expand: engine.ground().is_none() && crate::net::is_finite(engine.net()),
            real: Reduced { engine, reductions: Reductions::default(), symmetry: None },
            next_search: matches!(means, Means::All | Means::Search).then_some(FIRST_SEARCH),
            strategy,
            means,
            claims,
            board,
            methods: None,
            unit: FIRST_ROUND,
            answered_at: 0,
            searched: HashSet::new(),
            quotient: None,
            stopped_by: None,
            is_over: false,
        })
    }

    fn limits(&self) -> &'a Limits {
        &self.strategy.limits
    }

    pub fn engine(&self) -> &Arc<dyn Engine> {
        &self.real.engine
    }

    pub fn answers(&self) -> Answers {
        let is_whole = self.answers.iter().all(|answer| answer.finding.is_some());
        let stopped_by = self.stopped_by.filter(|_| !is_whole);
        Answers { each: self.answers.clone(), stopped_by, notes: self.notes.clone() }
    }

    /// Works until nothing is missing, a limit is met, or the unit of a round passes `most`.
    pub fn run(&mut self, most: u64) -> Result<()> {
        while !self.is_over && self.unit <= most {
            let mut wanted = self.board.wanted();
            wanted.retain(|goal| !self.searched.contains(goal));
            match wanted.iter().map(|goal| goal.1).max() {
                Some(Need::Verdict | Need::Answer) => self.answered_at = self.unit,
                Some(Need::Help | Need::Trace)
                    if self.unit <= FOR_EVIDENCE.max(2 * self.answered_at) => {}
                _ => break,
            }
            let mut reports = Reports::new();
            let outcome = stoppable(|| self.step(&wanted, &mut reports))
                .unwrap_or_else(|stop| Err(stop.into()));
            reports.into_iter().for_each(|(id, news)| self.board.record(id, news));
            self.answers = self.claims.answers(&mut self.board)?;
            if let Err(error) = outcome.and_then(|()| Ok(self.limits().check_time()?)) {
                let stop = error.into_stop()?;
                self.is_over |= stop != Stop::Memory || self.means == Means::Search;
                self.stopped_by = Some(stop);
            }
        }
        Ok(())
    }

    /// Runs a search or a round, whichever is due. Each is used up before it starts, so that one
    /// which a limit ends is not run again.
    fn step(&mut self, wanted: &[(GoalId, Need)], reports: &mut Reports) -> Result<()> {
        let is_due = |&work: &u64| work == FIRST_SEARCH || work / SEARCH_SHARE <= self.unit;
        if let Some(work) = self.next_search.filter(is_due) {
            self.next_search = None;
            return self.search(wanted, work, reports);
        }
        let (unit, limits) = (self.unit, self.limits());
        self.unit *= 2;
        let Some(methods) = &mut self.methods else {
            self.is_over = true;
            self.prepare(self.real.engine.clone())?;
            (self.unit, self.is_over) = (unit, false);
            return Ok(());
        };
        let has_worked = methods.round(&mut self.board, wanted, unit, limits, reports)?;
        let (markings, is_exact) = methods.diagrams.markings();
        let for_symmetry = FOR_SYMMETRY.min(SETUPS_FOR_SYMMETRY * methods.subject.setup_work());
        let work = markings * work_per_marking(&*self.real.engine);
        if !fits(&*self.real.engine, markings, None, limits) {
            self.next_search = None;
        } else if is_exact && work <= WORTH_LISTING {
            self.next_search = self.next_search.map(|next| next.max(2 * work as u64));
            self.unit = self.unit.max(self.next_search.unwrap_or(0) / SEARCH_SHARE);
        }
        let may_end = self.next_search.is_some() || !matches!(methods.diagrams, Diagrams::Out);
        let has_patience = unit < LAST_ROUND || (limits.deadline.is_some() && unit < u64::MAX >> 8);
        self.is_over |= !(may_end || has_patience && has_worked) || unit >= u64::MAX >> 8;
        if unit >= FOR_EXPANDING
            && std::mem::take(&mut self.may_expand)
            && self.means != Means::Search
        {
            self.expand()?;
        }
        if unit >= for_symmetry && self.means == Means::All {
            self.search_quotient(wanted, markings, unit, reports)?;
        }
        Ok(())
    }

    fn prepare(&mut self, engine: Arc<dyn Engine>) -> Result<()> {
        let is_infinite = find_pump(&engine, FIRST_ROUND, self.limits())?.is_some();
        if is_infinite && self.means != Means::Search {
            self.next_search = self.next_search.filter(|_| engine.ground().is_none());
        }
        self.board.seeks_help = matches!(self.means, Means::All | Means::Others);
        self.methods = Some(Methods::new(Subject::new(engine), self.means, is_infinite));
        Ok(())
    }

    /// Expands a net for which that was not cheap, since most methods need its arcs.
    fn expand(&mut self) -> Result<()> {
        match crate::net::expand(self.real.engine.net(), self.limits()) {
            Ok(ground) => {
                self.board.forget_work();
                self.prepare(ground_engine(Arc::new(ground), self.limits())?)
            }
            Err(error) => error.into_stop().map_or(Ok(()), |stop| Err(stop.into())),
        }
    }

    fn search(
        &mut self,
        wanted: &[(GoalId, Need)],
        work: u64,
        reports: &mut Reports,
    ) -> Result<()> {
        let asked = self.strategy.reduced()?;
        // Once the rounds have had a look for pumps, a search that works alone may take all it needs.
        let lacks_answer = wanted.iter().any(|goal| goal.1 >= Need::Verdict);
        let is_alone = self.means == Means::Search
            && lacks_answer
            && (work > FIRST_SEARCH || !verify::has_bound(&self.board, wanted));
        let cap = (!is_alone)
            .then(|| (work as f64 / work_per_marking(&*self.real.engine)).max(100.0) as u64);
        let users = self.limits().max_markings;
        let limits =
            Limits { max_markings: cap.into_iter().chain(users).min(), ..self.limits().clone() };
        let (kept, others): (Vec<(GoalId, Need)>, Vec<_>) =
            wanted.iter().partition(|goal| verify::is_kept_by(asked, &self.board[goal.0].goal));
        let mut stop = None;
        for (goals, reduced) in [(kept, asked), (others, &self.real)] {
            if goals.iter().any(|goal| goal.1 > Need::ShorterTrace) {
                let ending = verify::search(
                    &self.board,
                    &goals,
                    reduced,
                    &limits,
                    reports,
                    &mut self.notes,
                )?;
                self.searched.extend(goals.into_iter().filter(|_| ending.is_none()));
                stop = stop.or(ending);
            }
        }
        self.notes.dedup();
        self.next_search = match stop {
            None => Some(work),
            Some(Stop::MaxMarkings) if limits.max_markings != users => Some(work.saturating_mul(4)),
            // The rounds still get their look for pumps.
            Some(stop @ (Stop::MaxMarkings | Stop::Memory)) => {
                self.stopped_by = Some(stop);
                None
            }
            Some(stop) => return Err(stop.into()),
        };
        Ok(())
    }

    /// Lists the orbits for the goals that are symmetric, if the work may be enough for that.
    fn search_quotient(
        &mut self,
        wanted: &[(GoalId, Need)],
        markings: f64,
        work: u64,
        reports: &mut Reports,
    ) -> Result<()> {
        let (engine, limits) = (&self.real.engine, self.limits());
        if self.quotient.is_none() {
            self.quotient = Some(Err(Error::from(Stop::Memory)));
            let symmetry = Reductions { symmetry: true, ..Reductions::default() };
            self.quotient = Some(reduce::stack(Arc::clone(engine), &symmetry, limits));
        }
        let Some(Ok(quotient)) = &self.quotient else { return Ok(()) };
        let orbits = work as f64 / super::work_per_orbit(&**engine);
        let gain = quotient.symmetry.as_ref().map_or(0.0, |it| it.order().bits() as f64);
        let is_kept =
            |goal: &(GoalId, Need)| verify::is_kept_by(quotient, &self.board[goal.0].goal);
        let goals: Vec<_> = wanted.iter().copied().filter(is_kept).collect();
        if gain > 1.0
            && markings / gain.exp2() <= orbits
            && goals.iter().any(|goal| goal.1 > Need::Help)
        {
            let limits = Limits { max_markings: Some(orbits as u64), ..limits.clone() };
            verify::search(&self.board, &goals, quotient, &limits, reports, &mut self.notes)?;
        }
        Ok(())
    }
}
