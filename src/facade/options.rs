//! What a caller can choose for any call. Start from `default()` and set fields.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::{Cancel, Monitor};
use crate::error::{Error, Result};
use crate::formats::{Document, Overrides};
use crate::limits::{Limits, Spill, resident_bytes};
use crate::ml::Time;
use crate::net::{TimeMode, TimeOptions};
use crate::reduce::Reductions;
use crate::results::EngineKind;

/// Changes to a model as it is read.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoadOptions {
    /// The name of a `val`, and the CPN ML expression that replaces its value.
    pub values: Vec<(String, String)>,
    /// The name of a place, and the CPN ML expression of its initial marking.
    pub markings: Vec<(String, String)>,
    /// A file that gives `call` and `covers` clauses to the transitions.
    pub calls: Option<Document>,
    /// Which graph of a timed net to build.
    pub time: Option<TimeMode>,
    /// No binding occurs after this model time.
    pub horizon: Option<f64>,
    /// Runs a model that writes a log. What it writes is dropped, and no file is created.
    pub discard_writes: bool,
    /// Makes the transitions with such names silent. `*` is any text, and `?` any one character.
    pub silent: Vec<String>,
}

impl LoadOptions {
    pub(super) fn overrides(&self) -> Result<Overrides> {
        let horizon =
            |at| Time::new(at).ok_or_else(|| Error::input("the horizon is no model time"));
        Ok(Overrides {
            values: self.values.clone(),
            markings: self.markings.clone(),
            calls: self.calls.clone(),
            silent: self.silent.clone(),
            time: TimeOptions { mode: self.time, horizon: self.horizon.map(horizon).transpose()? },
            discard_writes: self.discard_writes,
            ..Overrides::default()
        })
    }
}

/// How a call runs. The default is every core, no reduction, and the memory that is available.
///
/// A call that meets a limit gives what it has found, with `stopped_by` set. If it has found
/// nothing yet, it gives an error of the kind [`Stopped`](crate::ErrorKind::Stopped).
///
/// ```
/// use occurra::{Model, Options, Stop};
///
/// let mut options = Options::default();
/// options.max_markings = Some(10);
/// let report = Model::load("datasets/database.cpnl")?.explore(&options)?;
/// assert_eq!(report.stopped_by, Some(Stop::MaxMarkings));
/// # Ok::<(), occurra::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The threads to use. A complete result does not depend on it.
    pub threads: Option<NonZeroUsize>,
    /// How to explore. A reduction, `max_markings`, `spill` and `cluster` mean the explicit engine.
    pub engine: EngineKind,
    /// The reductions to apply.
    pub reductions: Reductions,
    /// Stops when there are more markings than this.
    pub max_markings: Option<u64>,
    /// Stops when the process has this many bytes more resident than when the call began.
    pub memory: Option<u64>,
    /// Counts all that the process has resident against `memory`, for one that does nothing else.
    pub whole_process: bool,
    /// Stops after this long.
    pub timeout: Option<Duration>,
    /// Stops at this moment, so that several calls can share one limit.
    pub deadline: Option<Instant>,
    /// Stops when this is cancelled.
    pub cancel: Option<Cancel>,
    /// Gets the call's progress, warnings and stages.
    pub monitor: Option<Monitor>,
    /// A folder in which `explore` and `count` go on if the markings do not fit in memory.
    pub spill: Option<PathBuf>,
    /// Goes on from the checkpoint in the `spill` folder.
    pub resume: bool,
    /// The processes that share the search of `explore`, `count` and `verify`.
    pub cluster: Option<crate::cluster::Cluster>,
    /// Draws the net and its graph for the result's [`page`](crate::Report::page).
    pub pictures: bool,
}

impl Options {
    /// The limits of a call that begins now.
    pub(super) fn limits(&self) -> Limits {
        let defaults = Limits::default();
        let after_timeout = self.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        Limits {
            max_markings: self.max_markings,
            memory: self.memory.unwrap_or(defaults.memory),
            baseline: if self.whole_process { 0 } else { resident_bytes() },
            deadline: after_timeout.into_iter().chain(self.deadline).min(),
            interrupt: self.cancel.clone().unwrap_or_default().0,
            meter: self.monitor.as_ref().map(Monitor::meter).unwrap_or_default(),
            ..defaults
        }
    }

    pub(super) fn spill(&self) -> Option<Spill> {
        self.spill.clone().map(|folder| Spill { folder, resume: self.resume })
    }
}
