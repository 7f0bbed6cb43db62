//! The answers to questions about a net, the same whichever back end gave them.
//!
//! They hold the net, its markings and bindings, and counts of any size. They hold nothing of an
//! engine, a store or a graph. What only a listed graph can tell, such as the number of a node, is
//! optional.

mod extended;
mod properties;
mod requirements;
mod size;
mod standard;

pub(crate) use self::extended::ExtendedReport;
pub use self::extended::Fairness;
pub use self::properties::Method;
pub(crate) use self::properties::{Answers, Finding, PropertyAnswer, Reason, Trace, Value};
pub(crate) use self::requirements::RequirementCounts;
pub use self::size::EngineKind;
pub(crate) use self::size::{Ending, GraphSize, SymmetryFigures, UnreducedSize, Witness};
pub use self::standard::{Check, Detail};
pub(crate) use self::standard::{
    DEAD_MARKINGS_SHOWN, DeadMarking, StandardReport, UnseenTransitions, Verdicts,
};
