//! The methods that count or bound paths, and their names in results.

use std::fmt;

/// Where an exact count or a bound comes from. `docs/internals.md` says why each is right.
///
/// A count that took several of the first four lists them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Method {
    Condensation,
    FeedbackVertex,
    Memoisation,
    Frontier,
    Lifting,
    Horizon,
    Walks,
    MatrixPower,
    SymbolicWalks,
    Cycle,
    // The rest give only bounds, except that subsumption passes exact counts on too.
    AcyclicSubgraph,
    SlidingWindow,
    RepeatedLaps,
    FewReturns,
    FrontierBeam,
    Permanent,
    Subsumption,
    GraphSize,
    LongestPath,
    PathsOfOrbits,
}

impl Method {
    pub fn name(self) -> &'static str {
        match self {
            Self::Condensation => "condensation",
            Self::FeedbackVertex => "feedback vertex",
            Self::Memoisation => "memoisation",
            Self::Frontier => "frontier",
            Self::Lifting => "lifting",
            Self::Horizon => "horizon",
            Self::Walks => "walks",
            Self::MatrixPower => "matrix power",
            Self::SymbolicWalks => "symbolic walks",
            Self::LongestPath => "longest path",
            Self::PathsOfOrbits => "paths of orbits",
            Self::Cycle => "cycle",
            Self::AcyclicSubgraph => "acyclic subgraph",
            Self::SlidingWindow => "sliding window",
            Self::RepeatedLaps => "repeated laps",
            Self::FewReturns => "few returns",
            Self::FrontierBeam => "frontier beam",
            Self::Permanent => "permanent",
            Self::Subsumption => "subsumption",
            Self::GraphSize => "size of the graph",
        }
    }
}

/// Where an answer about paths comes from. It displays as the `method` of results.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Provenance {
    /// Such as `memoisation and frontier`.
    Count(Vec<Method>),
    /// Such as `sliding window below, permanent above`.
    Bounds { lower: Method, upper: Method },
}

impl fmt::Display for Provenance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count(methods) => f.write_str(
                &Vec::from_iter(methods.iter().map(|method| method.name())).join(" and "),
            ),
            Self::Bounds { lower, upper } if lower == upper => f.write_str(lower.name()),
            Self::Bounds { lower, upper } => {
                write!(f, "{} below, {} above", lower.name(), upper.name())
            }
        }
    }
}
