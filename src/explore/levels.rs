//! A search by levels that has ended, and that can still be asked about its markings.

use std::sync::Arc;

use super::driver::Driver;
use super::visited::{RunVisitor, VisitedSet};
use super::way::{Keep, Tracer};
use super::{Ending, StateSpace, Target, Task, Way};
use crate::engine::Engine;
use crate::error::Result;
use crate::limits::Limits;

pub(crate) struct Levels<'a> {
    visited: Box<dyn VisitedSet + 'a>,
    /// `Ok(None)` if the observer ended the search, and an error at a fault of the model.
    pub ending: Result<Option<Ending>>,
}

impl<'a> Levels<'a> {
    pub fn search(engine: &Arc<dyn Engine>, task: Task<'a>) -> Result<Self> {
        let task = Task { keeps_levels: true, ..task };
        let mut driver = Driver::new(task.visited_set(Arc::clone(engine))?, task);
        let ending = driver.run();
        Ok(Self { visited: driver.visited, ending })
    }

    /// The engine whose packing the markings have.
    pub fn engine(&self) -> &Arc<dyn Engine> {
        self.visited.engine()
    }

    /// How many levels are whole. The last may not have been expanded, or watched.
    pub fn count(&self) -> usize {
        self.visited.levels()
    }

    pub fn scan(&self, level: usize, visit: &RunVisitor<'_>) -> Result<()> {
        self.visited.scan_level(level, visit)
    }

    /// For each target and level, a way to a match in that level, the same at any number of threads.
    pub fn ways(
        &self,
        targets: &[(&dyn Target, usize)],
        limits: &Limits,
    ) -> Result<Vec<Option<Way>>> {
        Tracer { visited: &*self.visited, keep: Keep::Least, limits }.ways(targets)
    }

    /// What a complete search has found.
    pub fn finish(self) -> Result<StateSpace> {
        self.visited.finish(Ending::Complete)
    }
}
