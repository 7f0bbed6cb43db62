//! The program, on nets that the project holds.

#[path = "../support/mod.rs"]
mod support;

mod adapters;
mod check;
mod count;
mod distributed;
mod explore;
mod files;
mod formats;
mod pictures;
mod readme;
mod reductions;
mod signals;
mod suites;
mod time;
