//! The diagrams of one net under one order.

use smallvec::{SmallVec, smallvec};

use super::cache::Cache;
use super::forest::{EDGE, Forest, NodeId};
use super::frame::Image;
use super::levels::Levels;
use super::order::Order;
use super::relation::{LocalStep, Numbering, RelationId, Relations};
use crate::budget::{Budget, Halt, affordable};
use crate::limits::{Limits, Stop};
use crate::net::Tokens;
use crate::structure::PtNet;

pub(super) struct Space<'a> {
    pub forest: Forest<'a>,
    pub levels: Levels,
    pub relations: Relations,
    /// The saturated image of a node under a relation.
    pub saturated_images: Cache,
    /// Numbers each relation that has met a context, for the key of that cache.
    in_context: Numbering<(RelationId, RelationId)>,
    /// Whether saturation is generalised.
    pub is_general: bool,
}

impl<'a> Space<'a> {
    pub fn new(net: &PtNet, order: &Order, limits: &'a Limits) -> Self {
        let levels = Levels::new(&order.groups);
        let relations = Relations::new(net, &levels);
        let forest = Forest::new(Budget::unlimited(limits));
        Self {
            forest,
            levels,
            relations,
            saturated_images: Cache::default(),
            in_context: Numbering::default(),
            is_general: order.is_general,
        }
    }

    /// The work done here, as long as the budget is unlimited.
    pub fn work(&self) -> u64 {
        u64::MAX - self.forest.budget.left()
    }

    /// What stands beside the node in the key of `saturated_images`.
    #[inline]
    pub fn operand(&mut self, image: Image) -> u32 {
        if image.context == RelationId::NONE {
            return image.relation.0;
        }
        1 << 31 | self.in_context.number((image.relation, image.context))
    }

    /// Whether an image is its own node, with nothing to fire.
    #[inline]
    pub fn is_idle(&self, image: Image) -> bool {
        image.relation == RelationId::IDENTITY
            && image.context == RelationId::NONE
            && self.forest.is_saturated(image.node)
    }

    #[inline]
    pub fn known(&mut self, image: Image) -> Option<NodeId> {
        if self.is_idle(image) {
            return Some(image.node);
        }
        let operand = self.operand(image);
        self.saturated_images.get(image.node, operand)
    }

    /// What a relation does to a local state, at its own level or at one above.
    pub fn steps(
        &mut self,
        relation: RelationId,
        level: usize,
        local: u32,
    ) -> Result<SmallVec<[LocalStep; 4]>, Halt> {
        self.forest.budget.spend(4 * EDGE)?;
        if self.relations.passes_over(relation, level) {
            return Ok(smallvec![LocalStep { target: local, rest: relation }]);
        }
        Ok(self.relations.steps(relation, local, &mut self.levels, &mut self.forest.budget)?.into())
    }

    /// Runs `job` with a budget of `work`. `None` if that is not enough, and then all of it is spent.
    pub fn with_work<T>(
        &mut self,
        work: u64,
        job: impl FnOnce(&mut Self) -> Result<T, Halt>,
    ) -> Result<Option<T>, Stop> {
        let lent = self.forest.budget.split(work);
        let own = std::mem::replace(&mut self.forest.budget, lent);
        let outcome = affordable(job(self));
        let rest = std::mem::replace(&mut self.forest.budget, own);
        match outcome {
            Ok(Some(_)) => self.forest.budget.merge(rest),
            _ => self.forest.scratch.clear(),
        }
        outcome
    }

    /// The set of one marking.
    pub fn singleton(&mut self, marking: &[Tokens]) -> Result<NodeId, Halt> {
        let locals = self.levels.locals(marking);
        self.forest.singleton(&locals)
    }
}
