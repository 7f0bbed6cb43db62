//! The library's calls: one for each command, and those that read, build and step a model.
//!
//! A call takes typed options, does its work in a [`job::Job`], and gives one of the results of
//! [`report`](crate::report). What is public is promised for good.

mod adapter;
mod cluster;
mod compare;
mod component;
mod convert;
mod counters;
mod cover;
mod game;
mod generate;
mod graph;
mod job;
mod model;
mod monitor;
mod mutate;
mod nodes;
mod options;
mod questions;
mod run;
mod simulate;
mod test;
mod verify;

pub use self::component::{DeriveOptions, Interface, OpenComponent, UnfoldOptions};
pub use self::convert::NetFormat;
pub use self::cover::{CoverOptions, ListOptions};
pub use self::game::TokenGame;
pub use self::generate::ReachOptions;
pub use self::graph::{GraphArc, GraphFormat, OccurrenceGraph};
pub use self::model::Model;
pub use self::monitor::{Cancel, Event, Monitor, Progress};
pub use self::mutate::MutateOptions;
pub use self::nodes::{NetArc, Place, Port, Transition};
pub use self::options::{LoadOptions, Options};
pub use self::questions::ExploreOptions;
pub use self::run::RunOptions;
pub use self::simulate::SimulateOptions;
pub use self::test::TestOptions;
pub use self::verify::Properties;
pub use compare::CompareOptions;
