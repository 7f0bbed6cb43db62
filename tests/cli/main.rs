//! The program, on nets that the project holds.

#[cfg(target_os = "linux")]
#[path = "../support/measured.rs"]
mod measured;
#[path = "../support/mod.rs"]
mod support;

mod adapters;
mod calls;
mod check;
#[cfg(target_os = "linux")]
mod cluster;
mod conditions;
mod count;
mod cpn_ml;
mod distributed;
mod engines;
mod explore;
mod exports;
mod files;
mod formats;
mod imports;
mod limits;
mod logs;
mod mined_logs;
mod online;
mod pictures;
mod readme;
mod reductions;
mod signals;
mod stored;
mod suites;
mod time;
mod verify;
