//! Markings kept by where their cells differ from the initial ones, which few do in a large net.

use crate::engine::Cell;

/// The cells of a marking that differ from the initial marking, each as its index and its value.
/// Unlike packed words, it stays valid when an engine is widened.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Delta(Box<[(u32, Cell)]>);

impl Delta {
    pub fn between(initial: &[Cell], cells: &[Cell]) -> Self {
        let changed = (0..).zip(cells).zip(initial).filter(|((_, now), first)| now != first);
        Self(changed.map(|((at, &now), _)| (at, now)).collect())
    }

    /// Replaces the contents of `cells`.
    pub fn restore(&self, initial: &[Cell], cells: &mut Vec<Cell>) {
        initial.clone_into(cells);
        self.0.iter().for_each(|&(at, cell)| cells[at as usize] = cell);
    }
}
