//! A parallel state-space engine for Petri nets.

mod diagnostic;
mod error;
mod limits;
mod meter;

mod ml;

mod net;

mod formats;

mod store;

mod engine;

mod reduce;

mod graph;

mod explore;

mod count;

mod suite;

mod unfold;

mod report;

mod cli;

#[doc(hidden)]
pub use cli::command_line;
pub use count::{Count, Criterion, PathOptions};
pub use error::{Error, ErrorKind};
pub use limits::Stop;
pub use net::TimeMode;
pub use reduce::{Reductions, Stubborn};
