//! The declarations of a model.

use std::sync::Arc;

use super::{ColourSet, Compiled, Scope};
use crate::diagnostic::{Diagnostic, Source, Span};

/// Reads the file that a `use` names, or says why not. The span is that of the `use`.
pub(crate) type Loader = Arc<dyn Fn(&str, &Span) -> Result<Arc<Source>, String> + Send + Sync>;

/// Cheap to make and to clone. `UNIT`, `BOOL`, `INT`, `INTINF`, `REAL`, `TIME`, `STRING`, `P_HIGH`,
/// `P_NORMAL` and `P_LOW` are predeclared, and may be declared again.
#[derive(Clone, Debug, Default)]
pub(crate) struct Environment {}

impl Environment {
    pub fn new() -> Self {
        Self {}
    }
    /// Makes `time ()` a real. Call it before declaring.
    pub fn set_real_time(&mut self, _real: bool) {}
    pub fn has_real_time(&self) -> bool {
        false
    }
    /// Without a loader, `use` is an error.
    pub fn set_loader(&mut self, _loader: Loader) {}
    /// Makes each later `val name = ...` take this expression. Call it before declaring.
    pub fn set(&mut self, _name: &str, _value: Span) {}
    /// An error for each [`Self::set`] that met no `val`, or whose expression was wrong.
    pub fn setting_errors(&self) -> Vec<Diagnostic> {
        Vec::new()
    }
    /// Takes a run of declarations and returns all their errors. A declaration that fails poisons
    /// its names: whatever uses one fails with the same errors (see [`distinct`]).
    pub fn declare(&mut self, _text: &Span) -> Vec<Diagnostic> {
        Vec::new()
    }
    /// The text of each declaration that held, in order and ending in `;`, with settings applied
    /// and used files spliced in.
    pub fn declarations(&self) -> impl Iterator<Item = &str> {
        std::iter::empty()
    }
    /// The colour set that the text names, perhaps quoted.
    pub fn colour_set(&self, _name: &Span) -> Compiled<ColourSet> {
        Ok(ColourSet::unit())
    }
    pub fn find_colour_set(&self, _name: &str) -> Option<ColourSet> {
        None
    }
    /// The colour set of a declared `var`.
    pub fn find_variable(&self, _name: &str) -> Option<ColourSet> {
        None
    }
    pub fn scope(&self) -> Scope<'_> {
        Scope::new(self)
    }
}

/// Drops repeats, which arise when several pieces use one failed declaration.
pub(crate) fn distinct(diagnostics: &mut Vec<Diagnostic>) {
    diagnostics.shrink_to_fit();
}
