//! What CPN Tools' state space report has beyond the standard one.

use crate::ml::Bag;
use crate::net::Marking;

#[derive(Clone, Debug)]
pub(crate) struct ExtendedReport {
    /// The arcs that lead from one strongly connected component to another.
    pub scc_arcs: u64,
    /// For each place, the least and the greatest count of each colour.
    pub multiset_bounds: Vec<[Bag; 2]>,
    /// For each transition. `None` if the graph has no cycle.
    pub fairness: Option<Vec<Fairness>>,
    /// The first ones, each with its breadth-first number.
    pub dead_markings: Vec<(u64, Marking)>,
    pub home_markings: Vec<(u64, Marking)>,
}

/// How often a transition occurs in the infinite firing sequences. Each implies the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fairness {
    /// Infinitely often, in every one.
    Impartial,
    /// Infinitely often, if it is enabled infinitely often.
    Fair,
    /// Infinitely often, if it is always enabled from some point on.
    Just,
    /// It can be enabled for ever and never occur.
    None,
}

impl Fairness {
    /// Its word in results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Impartial => "impartial",
            Self::Fair => "fair",
            Self::Just => "just",
            Self::None => "none",
        }
    }
}
