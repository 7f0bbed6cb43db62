//! How large a graph is and how the work on it ended: the head of every result.

use std::sync::Arc;

use num_bigint::BigUint;

use crate::count::Count;
use crate::error::Result;
use crate::limits::Stop;
use crate::net::{Binding, Net};
use crate::reduce::{Preserved, Reductions};

#[derive(Clone, Debug)]
pub(crate) struct GraphSize {
    pub net: Arc<Net>,
    /// The engine that answered, which is never `Auto`.
    pub engine: EngineKind,
    pub reductions: Reductions,
    pub ending: Ending,
    /// Exact if `ending` is complete. Otherwise this and `arcs` are what had been found by then.
    pub markings: BigUint,
    pub arcs: BigUint,
    /// A limit that was met after `markings` and `arcs` were known, which leaves them exact.
    pub stopped_later: Option<Stop>,
    /// Present under symmetry, in the standard report and in counts.
    pub symmetry: Option<SymmetryFigures>,
}

/// The means by which a graph is explored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum EngineKind {
    /// Whatever exact means ends first: listing, diagrams or symmetry.
    #[default]
    Auto,
    /// Lists the markings one by one.
    Explicit,
    /// Holds the markings in decision diagrams, for graphs that are too large to list.
    Symbolic,
}

impl EngineKind {
    /// The value of `engine` in results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Explicit => "explicit",
            Self::Symbolic => "symbolic",
        }
    }
}

/// How the search for the reachable markings ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Complete,
    Unbounded(Witness),
    Stopped(Stop),
}

/// Proves a net unbounded: after `prefix`, `pump` can be repeated for ever and adds tokens each time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Witness {
    pub prefix: Vec<Binding>,
    pub pump: Vec<Binding>,
}

/// What symmetry reduction says of the group and of the full graph.
#[derive(Clone, Debug)]
pub(crate) struct SymmetryFigures {
    pub group_order: BigUint,
    /// False if the net may have more symmetries than were found.
    pub is_whole_group: bool,
    /// Present if symmetry is the only reduction and the search is complete.
    pub unreduced: Option<UnreducedSize>,
}

/// The size of the full graph, worked out from a quotient of it.
#[derive(Clone, Debug)]
pub(crate) struct UnreducedSize {
    pub markings: BigUint,
    pub arcs: BigUint,
    pub dead_markings: BigUint,
}

impl GraphSize {
    /// The size of a full graph of which nothing has been counted yet.
    pub fn new(net: Arc<Net>, engine: EngineKind, ending: Ending) -> Self {
        let (reductions, markings, arcs) = Default::default();
        Self {
            net,
            engine,
            reductions,
            ending,
            markings,
            arcs,
            stopped_later: None,
            symmetry: None,
        }
    }

    /// The limit that makes the result incomplete.
    pub fn stopped_by(&self) -> Option<Stop> {
        match self.ending {
            Ending::Stopped(stop) => Some(stop),
            _ => self.stopped_later,
        }
    }

    /// The outcome of work that follows the search. If a limit has ended that work, the limit is
    /// noted in `stopped_later` and the result goes on without it.
    pub fn unless_stopped<T>(&mut self, outcome: Result<T>) -> Result<Option<T>> {
        outcome.map(Some).or_else(|error| {
            self.stopped_later = Some(error.into_stop()?);
            Ok(None)
        })
    }

    /// What this graph tells of the real net.
    pub fn preserved(&self) -> Preserved {
        self.reductions.preserved()
    }

    /// `markings` or `arcs`, as a count that says whether it is exact, infinite or a lower bound.
    pub fn count(&self, found: &BigUint) -> Count {
        match self.ending {
            Ending::Complete => Count::Exact(found.clone()),
            Ending::Unbounded(_) => Count::Infinite,
            Ending::Stopped(_) => Count::AtLeast(found.clone()),
        }
    }
}
