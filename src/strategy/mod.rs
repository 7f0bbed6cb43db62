//! The one place where a question about a net goes to a back end.
//!
//! A caller states a [`Question`] and gets one of the [`results`](crate::results). It never learns
//! the types of the back end that answered.

mod auto;
mod checks;
mod portfolio;
mod questions;
mod rounds;
#[cfg(test)]
mod tests;

use std::sync::{Arc, OnceLock};

use self::auto::{Auto, Beside, fits, work_per_marking, work_per_orbit};
pub(crate) use self::questions::CountQuestion;
use crate::diagnostic::Diagnostic;
use crate::error::{Error, ErrorKind, Result};
pub(crate) use crate::explore::ReportQuestion;
use crate::explore::Rival;
use crate::limits::{Limits, Stop, stoppable};
use crate::net::{self, GroundNet, Net};
use crate::reduce::{self, Reduced, Reductions};
use crate::results::{Ending, EngineKind, GraphSize};
use crate::setting::Sentence;
use crate::structure::PtNet;
use crate::symbolic::{self, Diagrams, Race};

/// Under the symbolic engine, the search for a pump lists a marking for so much work of the race.
const WORK_PER_PUMP_MARKING: u64 = 20_000;

/// A net with its engine, reductions and limits, ready for any number of questions.
pub(crate) struct Strategy {
    net: Arc<Net>,
    engine: EngineKind,
    reductions: Reductions,
    limits: Limits,
    /// Built for the first question that needs it, since not every back end does.
    reduced: OnceLock<Result<Reduced>>,
}

/// What a search keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Listing {
    Markings,
    Graph,
}

/// Something that can be asked about a net. It has a method for each back end. The answer may keep
/// the diagrams, which live for `'a`.
pub(crate) trait Question<'a>: Sync {
    type Answer: Send;

    /// Answers by listing the markings of the reduced net. The search gives the `rival` its turns.
    fn by_listing(
        &self,
        reduced: &Reduced,
        rival: Option<&dyn Rival>,
        limits: &Limits,
    ) -> Result<Self::Answer>;

    fn by_diagrams(&self, diagrams: Diagrams<'a>) -> Result<Self::Answer>;

    /// Answers for the full graph by listing its `quotient` by symmetry. `None` if that did not end
    /// within the limits, or cannot answer this question.
    fn by_quotient(&self, _quotient: &Reduced, _limits: &Limits) -> Result<Option<Self::Answer>> {
        Ok(None)
    }

    /// Whether [`by_quotient`](Self::by_quotient) is worth the search for symmetries.
    fn uses_quotient(&self) -> bool {
        false
    }

    /// What is asked for, in the plural, if nothing but listing can give it.
    fn needs_listing(&self) -> Option<&'static str> {
        None
    }

    /// The answer of diagrams that a limit has stopped, when only `size` is known.
    fn by_size(&self, size: GraphSize) -> Result<Self::Answer> {
        Err(size.stopped_by().unwrap_or(Stop::Memory).into())
    }

    /// The head of an answer.
    fn size<'b>(&self, answer: &'b mut Self::Answer) -> &'b mut GraphSize;

    /// Only the markings within so many steps matter.
    fn depth(&self) -> Option<u64> {
        None
    }

    /// What a search must keep to give more than `answer` has. With no answer: to give more than
    /// the numbers of markings and arcs, which diagrams have at once.
    fn listing_adds(&self, answer: Option<&Self::Answer>) -> Option<Listing>;

    /// Whether a complete search has kept all that the answer needs, and so gave more than diagrams would.
    fn is_listed(&self, answer: &Self::Answer) -> bool {
        self.listing_adds(Some(answer)).is_none()
    }

    /// Whether the quotient by symmetry may give more than an answer of diagrams has.
    fn quotient_adds(&self, _answer: &Self::Answer) -> bool {
        false
    }

    /// Adds to an answer of diagrams what the quotient has given beyond it.
    fn add_lifted(&self, _answer: &mut Self::Answer, _lifted: Self::Answer) {}

    /// Adds to an answer what a search had found out before it was ended.
    fn add_partial(&self, _answer: &mut Self::Answer, _partial: Self::Answer) {}
}

/// Fails under the symbolic engine, for `what` only a listed graph can give.
pub(crate) fn refuse_diagrams(engine: EngineKind, what: &str) -> Result<()> {
    if engine != EngineKind::Symbolic {
        return Ok(());
    }
    let advice = Sentence::new("{} lists it", [("engine", "explicit")]);
    Err(needs_listed_graph(what, ErrorKind::Input).advice(advice))
}

pub(crate) fn needs_listed_graph(what: &str, kind: ErrorKind) -> Error {
    Error::new(kind, Diagnostic::error(format!("{what} need a listed graph")))
}

impl Strategy {
    /// A reduction, a limit on markings, spilling and a cluster speak of a listed graph, so they mean the
    /// explicit engine.
    pub fn new(
        net: Arc<Net>,
        engine: EngineKind,
        reductions: &Reductions,
        limits: &Limits,
    ) -> Result<Self> {
        let listing = [
            (reductions.symmetry, "symmetry"),
            (reductions.equivalence.is_some(), "equivalence"),
            (reductions.stubborn.is_some(), "stubborn"),
            (limits.max_markings.is_some(), "max_markings"),
            (limits.spill.is_some(), "spill"),
            (limits.cluster.is_some(), "cluster"),
        ];
        let engine = match (engine, listing.into_iter().find(|each| each.0)) {
            (EngineKind::Symbolic, Some((_, setting))) => {
                let settings =
                    [crate::setting::Setting::from(("engine", "symbolic")), setting.into()];
                let conflict = Sentence::new("{} cannot be combined with {}", settings);
                return Err(Diagnostic::error_on(conflict)
                    .note("diagrams list no markings")
                    .into());
            }
            (_, Some(_)) => EngineKind::Explicit,
            (engine, None) => engine,
        };
        let (reductions, limits) = (reductions.clone(), limits.clone());
        Ok(Self { net, engine, reductions, limits, reduced: OnceLock::new() })
    }

    /// Chooses the back end for a question, and has it answer on the current thread pool.
    pub fn answer<'a, Q: Question<'a>>(&'a self, question: &Q) -> Result<Q::Answer> {
        self.answer_beside(question, None)
    }

    fn answer_beside<'a, Q: Question<'a>>(
        &'a self,
        question: &Q,
        beside: Option<Beside<'_>>,
    ) -> Result<Q::Answer> {
        if let Some(what) = question.needs_listing() {
            refuse_diagrams(self.engine, what)?;
            return question.by_listing(self.reduced()?, None, &self.limits);
        }
        match (self.engine, symbolic::obstacle(&self.net)) {
            (EngineKind::Symbolic, Some(reason)) => Err(self.no_diagrams(reason)),
            (EngineKind::Symbolic, None) => self.by_diagrams(question),
            (EngineKind::Auto, _) => Auto::answer(question, self.reduced()?, beside, &self.limits),
            _ => question.by_listing(self.reduced()?, None, &self.limits),
        }
    }

    /// The net's engine under its reductions, for listing markings and for firing tests.
    pub fn reduced(&self) -> Result<&Reduced> {
        let build = || {
            let engine = crate::engine::choose(Arc::clone(&self.net), &self.limits)?;
            reduce::stack(engine, &self.reductions, &self.limits)
        };
        self.reduced.get_or_init(build).as_ref().map_err(Clone::clone)
    }

    fn no_diagrams(&self, reason: &str) -> Error {
        let advice = Sentence::new("{} lists its markings", [("engine", "explicit")]);
        Error::input(format!("diagrams cannot take this net: {reason}"))
            .advice(advice)
            .or_in(&self.net.file)
    }

    fn ground(&self) -> Result<Arc<GroundNet>> {
        if let Some(ground) = self.reduced()?.engine.ground() {
            return Ok(Arc::clone(ground));
        }
        net::expand(&self.net, &self.limits).map(Arc::new).map_err(|error| match error.kind() {
            ErrorKind::Stopped(_) => error,
            _ => {
                let refusal = self.no_diagrams("its bindings cannot be listed");
                refusal
                    .diagnostics()
                    .iter()
                    .chain(error.diagnostics())
                    .cloned()
                    .collect::<Vec<_>>()
                    .into()
            }
        })
    }

    /// Diagrams never end on an unbounded net, so a short search for a pump goes along with them.
    fn by_diagrams<'a, Q: Question<'a>>(&'a self, question: &Q) -> Result<Q::Answer> {
        let (ground, limits) = (self.ground()?, &self.limits);
        let mut race = Race::new(Arc::new(PtNet::of(&ground)), question.depth(), limits)?;
        let stop = loop {
            let most = race.next_work() / WORK_PER_PUMP_MARKING;
            let stop = match stoppable(|| crate::budget::affordable(race.run_round())).flatten() {
                Ok(Some(Some(reachable))) => {
                    drop(race);
                    return question.by_diagrams(Diagrams::new(ground, reachable)?);
                }
                Ok(Some(None)) => None,
                Ok(None) => Some(Stop::Memory),
                Err(stop) => break stop,
            };
            if question.depth().is_none() && (most >= 1_000 || stop.is_some()) {
                let capped = Limits { max_markings: Some(most.max(1_000)), ..limits.clone() };
                let mut probe = ReportQuestion::SIZE.by_listing(self.reduced()?, None, &capped)?;
                if matches!(ReportQuestion::SIZE.size(&mut probe).ending, Ending::Unbounded(_)) {
                    return question.by_listing(self.reduced()?, None, &capped);
                }
            }
            if let Some(stop) = stop {
                break stop;
            }
        };
        let size =
            GraphSize::new(Arc::clone(&self.net), EngineKind::Symbolic, Ending::Stopped(stop));
        question.by_size(GraphSize { markings: race.markings_found(), ..size })
    }
}
