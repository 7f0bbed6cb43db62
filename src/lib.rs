//! A parallel state-space engine for Petri nets.
//!
//! It reads PNML, CPN Tools and `.cpnl` models, builds their occurrence graphs on all cores, and
//! tells a tester what there is to test. Start from a [`Model`].
//!
//! ```
//! use occurra::{Criterion, Model, Options, PathOptions};
//!
//! let model = Model::load("datasets/database.pnml")?;
//! let counts = model.count(Criterion::ALL, &PathOptions::default(), &Options::default())?;
//! assert_eq!(counts.get(Criterion::LoopFreePaths).unwrap().to_string(), "58");
//! # Ok::<(), occurra::Error>(())
//! ```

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

mod reduce;

mod graph;

mod count;

mod results;

mod explore;

mod strategy;

mod suite;

mod unfold;

mod report;

mod cli;

mod facade;

#[cfg(fuzzing)]
pub mod fuzzing;

#[doc(hidden)]
pub use cli::{ProgramAllocator, command_line};
pub use count::{Count, Criterion, PathOptions};
pub use diagnostic::{Diagnostic, Position, Severity};
pub use error::{Error, ErrorKind};
pub use facade::{
    Counts, Coverage, CriterionCoverage, Derivation, DeriveOptions, DerivedTest, DerivedTester,
    Exploration, Generated, LoadOptions, Model, Options,
};
pub use limits::Stop;
pub use net::TimeMode;
pub use reduce::{Reductions, Stubborn};
pub use setting::{Setting, Spelling};
pub use suite::{GenerateOptions, Misfit};
