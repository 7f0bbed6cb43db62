//! Branching processes, test purposes and distributed testers, after Heymer and Grabowski.
//!
//! A [`Component`] is split into [`part`]s, and each is unfolded into a [`prefix`]. A [`purpose`] is
//! [`embed`]ded in it, the embedding becomes a [`plan`] of actions, and the [`verdicts`] complete
//! the [`Tester`]s. Every search is an unfolding: none lists interleavings.

mod component;
mod cover;
mod derive;
mod embed;
mod execute;
mod file;
mod intern;
mod matching;
mod order;
mod part;
mod plain;
mod plan;
mod ports;
mod prefix;
mod process;
mod purpose;
mod system;
mod tester;
#[cfg(test)]
mod tests;
mod verdicts;

pub(crate) use component::Component;
pub(crate) use derive::Derived;
pub(crate) use execute::RunSettings;
pub(crate) use ports::Opening;
pub(crate) use prefix::Budget;
pub(crate) use process::Unfolding;
#[cfg(feature = "fuzzing")]
pub(crate) use purpose::Purpose;
pub(crate) use tester::{Action, Message, Moment, Step, Test, Tester};
