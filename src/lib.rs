//! A parallel state-space engine for Petri nets.

mod diagnostic;
mod error;
mod limits;

mod ml;

mod graph;

mod count;

pub use count::{Count, Criterion, PathOptions};
pub use error::{Error, ErrorKind};
pub use limits::Stop;
