//! The standard report: components, home and dead markings, token bounds and liveness.

use num_bigint::BigUint;

use super::{ExtendedReport, GraphSize};
use crate::net::{Binding, Marking, TokenBounds, TransitionId};

/// The report shows the way to this many dead markings.
pub(crate) const DEAD_MARKINGS_SHOWN: usize = 3;

/// How much of the report is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Detail {
    /// Only the numbers of markings and arcs.
    Size,
    /// Also the token bounds. Where the markings are listed, this gives as much as `Markings`.
    Bounds,
    /// Also what needs no arcs: token bounds, dead markings and dead transitions.
    Markings,
    /// The whole standard report.
    Full,
}

/// A fault that a net can be checked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Check {
    /// A reachable marking in which nothing is enabled.
    Deadlock,
    /// A transition that can never occur.
    DeadTransition,
}

/// Each figure is present only if it was asked for and is proved.
#[derive(Clone, Debug)]
pub(crate) struct StandardReport {
    pub size: GraphSize,
    pub verdicts: Verdicts,
    /// The strongly connected components, which only a listed graph tells.
    pub sccs: Option<BigUint>,
    pub dead_markings: Option<BigUint>,
    pub home_markings: Option<BigUint>,
    pub bounds: Option<TokenBounds>,
    pub dead_transitions: Option<Vec<TransitionId>>,
    /// Present in place of `dead_transitions`, if the graph lacks some that may still occur.
    pub unseen: Option<UnseenTransitions>,
    pub live_transitions: Option<Vec<TransitionId>>,
    pub first_dead_markings: Vec<DeadMarking>,
    pub extended: Option<ExtendedReport>,
    /// Why something is left out.
    pub notes: Vec<String>,
}

/// The outcome of each [`Check`] that was asked for and decided. One dead marking, or one
/// occurrence of each transition, decides a check, so an incomplete result can have verdicts.
#[derive(Clone, Debug, Default)]
pub(crate) struct Verdicts {
    pub can_deadlock: Option<bool>,
    pub dead_transitions: Option<Vec<TransitionId>>,
}

/// Transitions that a graph lacks, and that may occur all the same.
#[derive(Clone, Debug)]
pub(crate) struct UnseenTransitions {
    pub transitions: Vec<TransitionId>,
    /// Why the graph may lack them, as the end of "They may occur, since …".
    pub reason: &'static str,
}

impl UnseenTransitions {
    /// The reason where only the markings within some depth were explored.
    pub const TOO_FAR: &str = "longer tests are not explored";
}

/// A dead marking of the real net, and a firing sequence that leads to it.
#[derive(Clone, Debug)]
pub(crate) struct DeadMarking {
    /// Its breadth-first number, if the graph was listed.
    pub node: Option<u64>,
    pub marking: Marking,
    pub steps: Vec<Binding>,
}

impl StandardReport {
    /// A report of the size alone, for a back end to fill.
    pub fn new(size: GraphSize) -> Self {
        Self {
            size,
            verdicts: Verdicts::default(),
            sccs: None,
            dead_markings: None,
            home_markings: None,
            bounds: None,
            dead_transitions: None,
            unseen: None,
            live_transitions: None,
            first_dead_markings: Vec::new(),
            extended: None,
            notes: Vec::new(),
        }
    }
}
