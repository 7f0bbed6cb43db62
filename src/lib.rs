//! A parallel state-space engine for Petri nets.
//!
//! It reads PNML, CPN Tools, `.cpnl` and other models, builds their occurrence graphs on all cores, and
//! tells a tester what there is to test. Start from a [`Model`]: each command of the program is a
//! method of it, takes [`Options`], and gives a [`Report`]. A [`TokenGame`] fires a model by hand, and
//! an [`OccurrenceGraph`] can be walked. Without the default feature `cli` there is only the library.
//!
//! ```
//! use occurra::{Criterion, Model, Options, PathOptions};
//!
//! let model = Model::load("datasets/database.pnml")?;
//! let counts = model.count(Criterion::ALL, &PathOptions::default(), &Options::default())?;
//! assert_eq!(counts.get(Criterion::LoopFreePaths).unwrap().to_string(), "58");
//! # Ok::<(), occurra::Error>(())
//! ```

mod budget;
mod cluster;
mod diagnostic;
mod error;
mod limits;
mod meter;
mod setting;
mod threads;

#[cfg(test)]
mod testing;

mod ml;

mod net;

mod formats;

mod structure;

mod store;

mod engine;

mod condition;

mod property;

mod reduce;

mod graph;

mod count;

mod results;

mod explore;

mod symbolic;

mod verify;

mod strategy;

mod suite;

mod unfold;

mod report;

mod facade;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod program;

#[cfg(feature = "cli")]
mod cli;

// The command line names the library as any other program does.
#[cfg(feature = "cli")]
extern crate self as occurra;

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
mod manual {}

#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod fuzzing;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::{ProgramAllocator, command_line, command_line_with};
pub use cluster::Cluster;
pub use count::{Count, Criterion, Estimate, Obstacle, PathOptions};
pub use diagnostic::{Diagnostic, Position, Severity};
pub use error::{Error, ErrorKind};
pub use facade::{
    Cancel, CompareOptions, CoverOptions, DeriveOptions, Event, ExploreOptions, GraphArc,
    GraphFormat, Interface, ListOptions, LoadOptions, Model, Monitor, MutateOptions, NetArc,
    NetFormat, OccurrenceGraph, OpenComponent, Options, Place, Port, Progress, Properties,
    ReachOptions, RunOptions, SimulateOptions, TestOptions, TokenGame, Transition, UnfoldOptions,
};
pub use formats::Document;
pub use limits::Stop;
pub use net::{ArcKind, Call, Disabled, PropertyKind, TimeMode};
/// The type of a bound, which may be negative.
pub use num_bigint::BigInt;
/// The type of every count, which has any size.
pub use num_bigint::BigUint;
pub use reduce::{Reductions, Stubborn};
pub use report::{
    AdapterKind, Answer, Checked, Comparison, Counts, Coverage, CriterionCount, CriterionCoverage,
    Derivation, DerivedTest, DerivedTester, Digits, Exploration, ExtendedReport, FullGraph,
    Generated, GraphSummary, GraphView, LeftOut, Marking, ModelTime, MultisetBounds, MutantClass,
    MutantOutcome, MutationScores, Operation, Page, PlaceBounds, Prefix, Pump, Reached,
    ReachedMarking, Report, Requirement, Row, RunReport, Sample, Simulation, Step, SuiteScore,
    Table, TestReport, Tokens, Trace, Trial, TrialOutcome, Uncovered, Unfinished, Unseen,
    Verification, Verified, VisibleCoverage,
};
pub use results::{Check, Detail, EngineKind, Fairness, Method};
pub use setting::{Setting, Spelling};
pub use suite::{
    Failure, GenerateOptions, Implementation, LogOptions, Misfit, Oracles, Outcome, SuiteFormat,
    SuiteOutput, TestEnd, Verdict,
};
