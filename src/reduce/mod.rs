//! Reductions. Each wraps an engine and is one.

mod symmetry;

use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use symmetry::{Census, Symmetry};

use crate::engine::Engine;
use crate::error::Result;
use crate::limits::Limits;

/// What stubborn sets must keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stubborn {
    /// Every dead marking, and every transition and binding that can occur.
    Occurrences,
    /// Every dead marking.
    Deadlocks,
}

/// The reductions to apply. The default is none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reductions {
    /// One node per orbit of the net's symmetries.
    pub symmetry: bool,
    /// A file of equivalences on markings and bindings.
    pub equivalence: Option<PathBuf>,
    /// Stubborn sets, which drop interleavings.
    pub stubborn: Option<Stubborn>,
}

impl Reductions {
    /// As results list them.
    pub(crate) fn names(&self) -> Vec<&'static str> {
        let stubborn = self.stubborn.map(|keeps| match keeps {
            Stubborn::Occurrences => "stubborn",
            Stubborn::Deadlocks => "stubborn-deadlocks",
        });
        let equivalence = self.equivalence.as_ref().map(|_| "equivalence");
        [self.symmetry.then_some("symmetry"), equivalence, stubborn].into_iter().flatten().collect()
    }
}

/// An engine under its reductions.
#[derive(Clone)]
pub(crate) struct Reduced {
    pub engine: Arc<dyn Engine>,
    pub reductions: Reductions,
    /// The symmetries that were found, if they were asked for.
    pub symmetry: Option<Symmetry>,
}

/// The one place where reductions are stacked.
pub(crate) fn stack(
    engine: Arc<dyn Engine>,
    reductions: &Reductions,
    limits: &Limits,
) -> Result<Reduced> {
    limits.check()?;
    let symmetry = reductions.symmetry.then(|| Symmetry::find(&engine, limits)).transpose()?;
    let engine = symmetry.iter().fold(engine, |inner, symmetry| symmetry.reduce(inner));
    Ok(Reduced { engine, reductions: reductions.clone(), symmetry })
}
