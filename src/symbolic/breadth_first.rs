//! The markings within a number of steps, which saturation cannot tell.

use super::cache::Cache;
use super::forest::NodeId;
use super::relation::RelationId;
use super::space::Space;
use crate::budget::Halt;
use crate::net::Tokens;

/// The markings that have been found.
#[derive(Clone, Copy)]
pub(super) struct Found {
    pub all: NodeId,
    /// Those whose successors are all among them. `None` if no step is allowed.
    pub expanded: Option<NodeId>,
}

pub(super) struct BreadthFirst {
    found: Found,
    steps: u64,
    depth: u64,
    any_transition: RelationId,
    images: Cache,
}

impl BreadthFirst {
    pub fn new(marking: &[Tokens], depth: u64, space: &mut Space<'_>) -> Result<Self, Halt> {
        let found = Found { all: space.singleton(marking)?, expanded: None };
        let any_transition = space.relations.any_transition();
        Ok(Self { found, steps: 0, depth, any_transition, images: Cache::default() })
    }

    /// Goes on for about `work`. A step that is broken off is taken up again from the cache.
    pub fn resume(&mut self, work: u64, space: &mut Space<'_>) -> Result<Option<Found>, Halt> {
        let outcome = space.with_work(work, |space| {
            while self.steps < self.depth && self.found.expanded != Some(self.found.all) {
                let next = space.image(self.found.all, self.any_transition, &mut self.images)?;
                let all = space.forest.union(self.found.all, next)?;
                self.found = Found { all, expanded: Some(self.found.all) };
                self.steps += 1;
            }
            Ok(self.found)
        });
        Ok(outcome?)
    }

    pub fn progress(&self) -> f64 {
        self.steps as f64
    }
}
