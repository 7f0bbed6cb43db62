//! Races listing, diagrams and the quotient by symmetry, for figures of the full graph.
//!
//! The search is the one that starts, and it stops for its rivals each time that the markings have
//! doubled. While the graph may still be small they get a thirtieth of the work, so that a net that
//! is quickly listed loses little. After that they get most of it.
//!
//! Turns fall at fixed numbers of markings, and work is counted and not timed. So the same method
//! answers on any number of threads.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use num_traits::ToPrimitive;

use super::{Listing, Question};
use crate::budget::affordable;
use crate::engine::Engine;
use crate::error::Result;
use crate::explore::Rival;
use crate::limits::{Limits, Stop, stoppable};
use crate::net::{self, GroundNet};
use crate::reduce::{self, Reduced, Reductions};
use crate::results::Ending;
use crate::structure::PtNet;
use crate::symbolic::{Diagrams, Race};

/// The work of the search before the first turn, and what the rivals may do at that turn: a
/// millisecond or two, and ten. Work is in the units of a [`Budget`](crate::budget::Budget).
const FIRST_LISTING: f64 = 1e6;
const FIRST_TURN: f64 = 4e6;

/// A search of less work than this is quick, and its rivals get only this share of it.
const QUICK_LISTING: f64 = 5e8;
const SMALL_SHARE: f64 = 1.0 / 32.0;

/// After that, their next round may be this many times the work of the search so far. The second
/// is for a graph that is known not to fit, where the search goes on only to look for a pump.
const SHARE: f64 = 4.0;
const SHARE_OF_HUGE: f64 = 256.0;

/// The quotient gets this share of a round of the diagrams, from this much work on. Where diagrams
/// have answered but left figures open, it gets the third amount.
const QUOTIENT_SHARE: f64 = 0.25;
const LEAST_QUOTIENT: f64 = 2e8;
const QUOTIENT_FOR_MORE: f64 = 3e9;

/// A graph that takes less work to list is listed without asking the diagrams for more first.
const WORTH_LISTING: f64 = 2e9;

/// The most markings that a search can number.
const MAX_LISTED: f64 = 4.29e9;

/// Other work that gets turns once the graph has proved slow to list. It is told the work so far.
pub(super) type Beside<'a> = &'a (dyn Fn(f64) + Sync);

/// About the work of listing one marking.
pub(super) fn work_per_marking(engine: &dyn Engine) -> f64 {
    match engine.ground() {
        Some(net) => (50 + 12 * engine.width() + net.transition_count().min(8192) / 8) as f64,
        None => (1000 + 50 * engine.width()) as f64,
    }
}

pub(super) fn work_per_orbit(engine: &dyn Engine) -> f64 {
    let places = engine.ground().map_or(0, |net| net.places.len());
    2000.0 + 10.0 * (places as f64 + work_per_marking(engine))
}

/// Whether a search can hold so many markings, with `arcs` if it keeps them.
pub(super) fn fits(engine: &dyn Engine, markings: f64, arcs: Option<f64>, limits: &Limits) -> bool {
    let per_marking = (8 * engine.width() + 5) as f64;
    let bytes = markings * per_marking + arcs.map_or(0.0, |arcs| 12.0 * markings + 4.0 * arcs);
    markings < MAX_LISTED && bytes < limits.memory as f64
}

enum Entrant<T> {
    Waiting,
    Running(T),
    /// It cannot take this net, or has run out of memory.
    Out,
}

struct Rivals<'a, A> {
    diagrams: Entrant<(Arc<GroundNet>, Race<'a>)>,
    quotient: Entrant<Reduced>,
    /// The work of their next round.
    round: f64,
    /// The binary logarithm of a number of markings that the graph is known to have.
    known: f64,
    /// The diagrams, while the search goes on for what they cannot tell.
    counted: Option<Diagrams<'a>>,
    answer: Option<Result<A>>,
}

pub(super) struct Auto<'a, 'q, Q: Question<'a>> {
    question: &'q Q,
    reduced: &'a Reduced,
    beside: Option<Beside<'q>>,
    limits: &'a Limits,
    /// The markings after which the next turn falls. `u64::MAX` if there is none.
    turn_at: AtomicU64,
    rivals: Mutex<Rivals<'a, Q::Answer>>,
}

impl<'a, 'q, Q: Question<'a>> Auto<'a, 'q, Q> {
    pub fn answer(
        question: &'q Q,
        reduced: &'a Reduced,
        beside: Option<Beside<'q>>,
        limits: &'a Limits,
    ) -> Result<Q::Answer> {
        let net = reduced.engine.net();
        let may_race = crate::symbolic::obstacle(net).is_none()
            && (reduced.engine.ground().is_some() || net::is_finite(net));
        if !may_race && beside.is_none() {
            return question.by_listing(reduced, None, limits);
        }
        let rivals = Mutex::new(Rivals {
            diagrams: if may_race { Entrant::Waiting } else { Entrant::Out },
            quotient: if may_race && question.uses_quotient() {
                Entrant::Waiting
            } else {
                Entrant::Out
            },
            round: FIRST_TURN,
            known: 0.0,
            counted: None,
            answer: None,
        });
        let auto = Self { question, reduced, beside, limits, turn_at: AtomicU64::new(0), rivals };
        auto.turn_at
            .store((FIRST_LISTING / auto.work_per_marking()).max(100.0) as u64, Ordering::Relaxed);
        let mut listed = question.by_listing(reduced, Some(&auto), limits);
        let rivals = &mut *auto.rivals.lock().unwrap_or_else(PoisonError::into_inner);
        let stop = match &mut listed {
            Ok(answer) => match question.size(answer).ending.clone() {
                Ending::Stopped(stop) => Some(stop),
                Ending::Complete if !question.is_listed(answer) => None,
                Ending::Complete | Ending::Unbounded(_) => return listed,
            },
            Err(error) => Some(error.clone().into_stop()?),
        };
        if stop == Some(Stop::Memory) {
            auto.run_rounds(rivals, f64::INFINITY, false);
        }
        let by_diagrams = rivals.counted.take().map(|diagrams| question.by_diagrams(diagrams));
        let mut answer = match rivals.answer.take().or(by_diagrams) {
            Some(Ok(answer)) => answer,
            Some(Err(error)) if error.clone().into_stop().is_err() => return Err(error),
            _ => {
                // The rivals may have gone on after the search, until another limit.
                if let (Ok(partial), Some(_), Err(last)) = (&mut listed, stop, limits.check_time())
                {
                    question.size(partial).ending = Ending::Stopped(last);
                }
                return listed;
            }
        };
        listed.into_iter().for_each(|partial| question.add_partial(&mut answer, partial));
        Ok(answer)
    }

    fn work_per_marking(&self) -> f64 {
        work_per_marking(&*self.reduced.engine)
    }

    fn fits(&self, markings: f64, arcs: Option<f64>) -> bool {
        fits(&*self.reduced.engine, markings, arcs, self.limits)
    }

    fn give_turn_beside(&self, work: f64) {
        self.beside.filter(|_| work >= QUICK_LISTING / 2.0).inspect(|turn| turn(work));
    }

    /// Runs the rivals' rounds while each takes at most `allowed`, until one of them has the size.
    fn run_rounds(&self, rivals: &mut Rivals<'a, Q::Answer>, allowed: f64, may_list: bool) {
        while rivals.is_racing() && rivals.round <= allowed {
            let outcome = stoppable(|| self.run_round(rivals, may_list))
                .unwrap_or_else(|stop| Err(stop.into()));
            match outcome.map_err(|error| error.into_stop()) {
                Ok(()) => {}
                Err(Err(fault)) => rivals.answer = Some(Err(fault)),
                Err(Ok(Stop::Memory)) if !matches!(rivals.diagrams, Entrant::Out) => {
                    rivals.diagrams = Entrant::Out
                }
                Err(Ok(_)) => (rivals.diagrams, rivals.quotient) = (Entrant::Out, Entrant::Out),
            }
        }
    }

    fn run_round(&self, rivals: &mut Rivals<'a, Q::Answer>, may_list: bool) -> Result<()> {
        let work = rivals.round;
        rivals.round *= 4.0;
        self.give_turn_beside(work);
        if work * QUOTIENT_SHARE >= LEAST_QUOTIENT
            && let Some(answer) = self.by_quotient(rivals, work * QUOTIENT_SHARE)?
        {
            return self.settle(rivals, answer, may_list);
        }
        // Grounding what the lazy engine runs can take seconds.
        let is_due = self.reduced.engine.ground().is_some() || work >= QUICK_LISTING / 2.0;
        if matches!(rivals.diagrams, Entrant::Waiting) && is_due {
            rivals.diagrams = Entrant::Out;
            if let Some(ground) = self.ground()? {
                let race =
                    Race::new(Arc::new(PtNet::of(&ground)), self.question.depth(), self.limits)?;
                rivals.diagrams = Entrant::Running((ground, race));
            }
        }
        while let Entrant::Running((ground, race)) = &mut rivals.diagrams
            && (race.next_work() as f64 <= work || race.rounds() == 0)
        {
            let outcome = affordable(race.run_round())?;
            rivals.known = rivals.known.max(race.progress());
            let ground = Arc::clone(ground);
            if !matches!(outcome, Some(None)) {
                rivals.diagrams = Entrant::Out;
            }
            if let Some(Some(reachable)) = outcome {
                return self.take_diagrams(rivals, Diagrams::new(ground, reachable)?, may_list);
            }
        }
        Ok(())
    }

    /// `None` if the net's bindings cannot be listed.
    fn ground(&self) -> Result<Option<Arc<GroundNet>>> {
        let engine = &self.reduced.engine;
        match engine
            .ground()
            .cloned()
            .map_or_else(|| net::expand(engine.net(), self.limits).map(Arc::new), Ok)
        {
            Ok(ground) => Ok(Some(ground)),
            Err(error) => error.into_stop().map_or(Ok(None), |stop| Err(stop.into())),
        }
    }

    fn take_diagrams(
        &self,
        rivals: &mut Rivals<'a, Q::Answer>,
        diagrams: Diagrams<'a>,
        may_list: bool,
    ) -> Result<()> {
        let size = &diagrams.size;
        let [markings, arcs] =
            [&size.markings, &size.arcs].map(|n| n.to_f64().unwrap_or(f64::INFINITY));
        let listing = self.question.listing_adds(None).filter(|_| may_list);
        let fits = listing
            .is_some_and(|keeps| self.fits(markings, (keeps == Listing::Graph).then_some(arcs)));
        if fits && markings * self.work_per_marking() <= WORTH_LISTING {
            rivals.counted = Some(diagrams);
            return Ok(());
        }
        rivals.known = markings.log2();
        let mut answer = self.question.by_diagrams(diagrams)?;
        // What the quotient might add is not owed, so a limit that it meets leaves the answer whole.
        if !fits
            && self.question.quotient_adds(&answer)
            && let Ok(Ok(Some(lifted))) = stoppable(|| self.by_quotient(rivals, QUOTIENT_FOR_MORE))
        {
            self.question.add_lifted(&mut answer, lifted);
        }
        self.settle(rivals, answer, may_list)
    }

    /// Keeps an answer, and ends the search unless that can still give more.
    fn settle(
        &self,
        rivals: &mut Rivals<'a, Q::Answer>,
        mut answer: Q::Answer,
        may_list: bool,
    ) -> Result<()> {
        let size = self.question.size(&mut answer);
        let [markings, arcs] =
            [&size.markings, &size.arcs].map(|n| n.to_f64().unwrap_or(f64::INFINITY));
        let listing = self.question.listing_adds(Some(&answer)).filter(|_| may_list);
        let fits = listing
            .is_some_and(|keeps| self.fits(markings, (keeps == Listing::Graph).then_some(arcs)));
        self.turn_at.store(if fits { u64::MAX } else { 0 }, Ordering::Relaxed);
        (rivals.diagrams, rivals.quotient) = (Entrant::Out, Entrant::Out);
        rivals.answer = Some(Ok(answer));
        Ok(())
    }

    /// Lists the orbits, if about `work` is enough for that.
    fn by_quotient(
        &self,
        rivals: &mut Rivals<'a, Q::Answer>,
        work: f64,
    ) -> Result<Option<Q::Answer>> {
        let engine = &self.reduced.engine;
        // The search that waits keeps the figures that the progress line shows.
        let limits = Limits { meter: Arc::default(), ..self.limits.clone() };
        if matches!(rivals.quotient, Entrant::Waiting) {
            rivals.quotient = Entrant::Out;
            let symmetry = Reductions { symmetry: true, ..Reductions::default() };
            match reduce::stack(Arc::clone(engine), &symmetry, &limits) {
                Ok(quotient) => rivals.quotient = Entrant::Running(quotient),
                Err(_) => return Ok(self.limits.check_time().map(|()| None)?),
            }
        }
        let Entrant::Running(quotient) = &rivals.quotient else { return Ok(None) };
        let per_orbit = work_per_orbit(&**engine);
        let gain = quotient.symmetry.as_ref().map_or(0.0, |it| it.order().bits() as f64);
        let fewest = (rivals.known - gain).exp2();
        if gain <= 1.0 || !self.fits(fewest, None) {
            rivals.quotient = Entrant::Out;
            return Ok(None);
        } else if fewest > work / per_orbit {
            return Ok(None);
        }
        let capped = Limits { max_markings: Some((work / per_orbit) as u64), ..limits };
        let answer = self.question.by_quotient(quotient, &capped).unwrap_or(None);
        if answer.is_none() && !self.fits(work / per_orbit, None) {
            rivals.quotient = Entrant::Out;
        }
        Ok(answer)
    }
}

impl<A> Rivals<'_, A> {
    fn is_racing(&self) -> bool {
        let are_out = matches!((&self.diagrams, &self.quotient), (Entrant::Out, Entrant::Out));
        self.answer.is_none() && self.counted.is_none() && !are_out
    }
}

impl<'a, Q: Question<'a>> Rival for Auto<'a, '_, Q> {
    fn turn_at(&self) -> Option<u64> {
        Some(self.turn_at.load(Ordering::Relaxed)).filter(|&markings| markings != u64::MAX)
    }

    fn take_turn(&self) -> ControlFlow<()> {
        let rivals = &mut *self.rivals.lock().unwrap_or_else(PoisonError::into_inner);
        let markings = self.turn_at.load(Ordering::Relaxed);
        let done = markings as f64 * self.work_per_marking();
        self.turn_at.store(markings.saturating_mul(2), Ordering::Relaxed);
        self.give_turn_beside(done);
        loop {
            let known = rivals.known.exp2().max(markings as f64);
            let needed = known * self.work_per_marking();
            let allowed = match self.fits(known, None) {
                // The search is left a part of the memory only, since it will not end.
                false if !self.fits(32.0 * markings as f64, None) => f64::INFINITY,
                false => (SHARE_OF_HUGE * done).max(QUICK_LISTING),
                true if done < QUICK_LISTING => {
                    (SMALL_SHARE * needed).clamp(FIRST_TURN, QUICK_LISTING)
                }
                true => SHARE * done,
            };
            if !rivals.is_racing() || rivals.round > allowed {
                break;
            }
            self.run_rounds(rivals, rivals.round, true);
        }
        if let Entrant::Running((_, race)) = &mut rivals.diagrams
            && self.limits.spare() < self.limits.memory / 3
        {
            race.free_memory();
        }
        match &rivals.answer {
            Some(Ok(_)) if self.turn_at().is_none() => {}
            Some(_) => return ControlFlow::Break(()),
            None if rivals.is_racing() || (self.beside.is_some() && rivals.counted.is_none()) => {}
            None => self.turn_at.store(u64::MAX, Ordering::Relaxed),
        }
        ControlFlow::Continue(())
    }
}
