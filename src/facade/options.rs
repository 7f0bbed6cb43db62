//! What a caller can choose. Start from `default()` and set fields.

use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use crate::error::{Error, Result};
use crate::formats::Overrides;
use crate::limits::Limits;
use crate::ml::Time;
use crate::net::{TimeMode, TimeOptions};
use crate::reduce::Reductions;

/// Changes to a model as it is read.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoadOptions {
    /// The name of a `val`, and the CPN ML expression that replaces its value.
    pub values: Vec<(String, String)>,
    /// The name of a place, and the CPN ML expression of its initial marking.
    pub markings: Vec<(String, String)>,
    /// Which graph of a timed net to build.
    pub time: Option<TimeMode>,
    /// No binding occurs after this model time.
    pub horizon: Option<f64>,
    /// Runs a model that writes a log. What it writes is dropped, and no file is created.
    pub discard_writes: bool,
}

impl LoadOptions {
    pub(super) fn overrides(&self) -> Result<Overrides> {
        let horizon =
            |at| Time::new(at).ok_or_else(|| Error::input("the horizon is no model time"));
        let time = TimeOptions { mode: self.time, horizon: self.horizon.map(horizon).transpose()? };
        let (values, markings) = (self.values.clone(), self.markings.clone());
        let discard_writes = self.discard_writes;
        Ok(Overrides { values, markings, time, discard_writes, ..Overrides::default() })
    }
}

/// How a job runs. The default is every core, no reduction, and the memory that is available.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The threads to use. A complete result does not depend on it.
    pub threads: Option<NonZeroUsize>,
    /// The reductions to apply.
    pub reductions: Reductions,
    /// Stops when there are more markings than this.
    pub max_markings: Option<u64>,
    /// Stops when the whole process has this many bytes resident.
    pub memory: Option<u64>,
    /// Stops after this long.
    pub timeout: Option<Duration>,
}

impl Options {
    pub(super) fn limits(&self) -> Limits {
        let defaults = Limits::default();
        Limits {
            max_markings: self.max_markings,
            memory: self.memory.unwrap_or(defaults.memory),
            deadline: self.timeout.and_then(|timeout| Instant::now().checked_add(timeout)),
            ..defaults
        }
    }
}
