//! Tests: replay, coverage, generation, mutation and running.

mod process;
mod verdict;

pub(crate) use process::{Process, Trouble};
pub(crate) use verdict::{Outcome, Verdict};
