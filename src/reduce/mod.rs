//! Reductions. Each wraps an engine and is one.

mod delta;
mod equivalence;
mod preserved;
mod stubborn;
mod symmetry;

use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use preserved::Preserved;
pub(crate) use stubborn::obstacle as stubborn_obstacle;
pub(crate) use symmetry::{Symmetry, UnreducedFigures};

use crate::diagnostic::Diagnostic;
use crate::engine::Engine;
use crate::error::Result;
use crate::formats::read_text;
use crate::limits::Limits;
use crate::setting::Sentence;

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
    /// Refuses what cannot be combined soundly.
    fn check(&self) -> Result<()> {
        let (other, reason) = match (&self.equivalence, self.symmetry, self.stubborn) {
            (Some(_), true, _) => (
                "symmetry",
                Sentence::plain(
                    "an orbit may meet several classes; write the symmetry into the key instead",
                ),
            ),
            (Some(_), _, Some(Stubborn::Occurrences)) => (
                "stubborn",
                Sentence::new(
                    "bindings could be lost unnoticed; `{}` does combine with it",
                    [("stubborn", "deadlocks")],
                ),
            ),
            _ => return Ok(()),
        };
        let message = Sentence::new("{} cannot be combined with {}", ["equivalence", other]);
        Err(Diagnostic::error_on(message).advice(reason).into())
    }

    /// Refuses a longest length of tests, if the reduced graph cannot tell what lies within it.
    pub(crate) fn check_length(&self, max_length: Option<u64>) -> Result<()> {
        match max_length {
            Some(_) if !self.preserved().interleavings => Err(stubborn::bounded_length().into()),
            _ => Ok(()),
        }
    }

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
    reductions.check()?;
    let symmetry = reductions.symmetry.then(|| Symmetry::find(&engine, limits)).transpose()?;
    let engine = match reductions.stubborn {
        Some(keeps) => stubborn::reduce(engine, keeps, symmetry.as_ref(), limits)?,
        None => engine,
    };
    let engine = symmetry.iter().fold(engine, |inner, symmetry| symmetry.reduce(inner));
    let engine = match &reductions.equivalence {
        Some(file) => equivalence::reduce(engine, &read_text(file)?, limits)?,
        None => engine,
    };
    Ok(Reduced { engine, reductions: reductions.clone(), symmetry })
}
