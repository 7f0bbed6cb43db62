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

pub use count::{Count, Criterion, PathOptions};
pub use error::{Error, ErrorKind};
pub use limits::Stop;
pub use net::TimeMode;
pub use reduce::{Reductions, Stubborn};
