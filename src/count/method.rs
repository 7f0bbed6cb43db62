//! The methods that count or bound paths, and their names in results.

/// Where an exact count or a bound comes from. `docs/internals.md` says why each is right.
///
/// A count that took several of the first four lists them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Method {
    Condensation,
    FeedbackVertex,
    Memoisation,
    Frontier,
    Lifting,
    Horizon,
    Walks,
    MatrixPower,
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

/// The `method` text of an exact count, such as `memoisation and frontier`.
pub(super) fn joined_names(methods: &[Method]) -> String {
    methods.iter().map(|method| method.name()).collect::<Vec<_>>().join(" and ")
}
