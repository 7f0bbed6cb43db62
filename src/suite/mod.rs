//! Tests: replay, coverage, generation, mutation and running.
//!
//! A test is a firing sequence of the real net from the initial marking, whatever reduction its
//! requirements come from. It covers what it visits, and each path that is a prefix of its own.

mod basis;
mod chart;
mod conform;
mod coverage;
mod covered;
mod driver;
mod exchange;
mod explored;
mod failure;
mod file;
mod gauge;
mod generate;
mod implementation;
mod made_up;
mod mutate;
mod names;
mod online;
mod output;
mod player;
mod process;
mod reach;
mod realise;
mod replay;
mod requirements;
mod sequences;
mod shrink;
mod stderr;
mod step;
#[cfg(test)]
mod tests;
mod tracker;
mod unlisted;
mod until;
mod verdict;
mod walks;
mod windows;

pub(crate) use crate::condition::Condition;
pub(crate) use basis::{Basis, BasisQuestion};
pub(crate) use chart::Chart;
pub(crate) use conform::{RunOptions, run};
pub(crate) use coverage::{Coverage, Measure, Missing};
pub(crate) use covered::{Covered, percent};
pub(crate) use driver::Adapter;
pub(crate) use explored::Explored;
pub use failure::Failure;
pub(crate) use failure::suite_line;
pub use file::LogOptions;
pub(crate) use file::{BINDING_KEY, DRAW_KEY, EXPECT_KEY, Suite, TIME_KEY, TRANSITION_KEY};
pub use generate::GenerateOptions;
pub(crate) use generate::{Plan, Summary};
pub use implementation::Implementation;
pub(crate) use implementation::Source;
pub(crate) use made_up::MadeUp;
pub(crate) use mutate::{Killability, MutateOptions, Study};
pub use online::TestEnd;
pub(crate) use online::{OnlineOptions, test};
pub use output::{Oracles, SuiteFormat, SuiteOutput};
pub(crate) use player::{Player, Sequence};
pub(crate) use process::{Process, Trouble};
pub(crate) use reach::reach;
pub use replay::Misfit;
pub(crate) use replay::Replayed;
pub(crate) use requirements::{Listing, Requirement, list};
pub(crate) use step::{step_json, time_json};
pub(crate) use unlisted::Unlisted;
pub(crate) use verdict::Verdicts;
pub use verdict::{Outcome, Verdict};
