//! Union and difference of the sets of one level.

use std::cmp::Ordering;

use super::cache::{Cache, Entry};
use super::forest::{EDGE, Edge, Forest, LOOKUP, NodeId};
use crate::budget::Halt;

impl Forest<'_> {
    #[inline]
    pub fn union(&mut self, left: NodeId, right: NodeId) -> Result<NodeId, Halt> {
        let (left, right) = (left.min(right), left.max(right));
        if left == right || left == NodeId::EMPTY {
            return Ok(right);
        }
        self.budget.spend(LOOKUP)?;
        match self.unions.get(left, right.0) {
            Some(known) => Ok(known),
            None => self.merge(left, right),
        }
    }

    fn merge(&mut self, left: NodeId, right: NodeId) -> Result<NodeId, Halt> {
        let (left_count, right_count) = (self.edges(left).len(), self.edges(right).len());
        self.budget.spend(LOOKUP + EDGE * (left_count + right_count) as u64)?;
        let start = self.scratch.len();
        let (mut at_left, mut at_right) = (0, 0);
        while at_left < left_count && at_right < right_count {
            let (a, b) = (self.edge(left, at_left), self.edge(right, at_right));
            at_left += usize::from(a.local <= b.local);
            at_right += usize::from(b.local <= a.local);
            let edge = match a.local.cmp(&b.local) {
                Ordering::Less => a,
                Ordering::Greater => b,
                Ordering::Equal => Edge { local: a.local, child: self.union(a.child, b.child)? },
            };
            self.scratch.push(edge);
        }
        for (node, rest) in [(left, at_left..left_count), (right, at_right..right_count)] {
            rest.for_each(|at| self.scratch.push(self.edge(node, at)));
        }
        // Most unions add nothing to one side, which is told without a look at the table.
        let same = [right, left].into_iter().find(|&n| self.edges(n) == &self.scratch[start..]);
        let result = match same {
            Some(node) => node,
            None => self.finish(start)?,
        };
        self.scratch.truncate(start);
        if self.is_saturated(left) && self.is_saturated(right) {
            self.mark_saturated(result);
        }
        self.unions.insert(Entry { node: left, operand: right.0, result }, &self.budget)?;
        Ok(result)
    }

    /// The markings of `set` that `other` lacks.
    pub fn difference(&mut self, set: NodeId, other: NodeId) -> Result<NodeId, Halt> {
        self.subtract(set, other, &mut Cache::default())
    }

    fn subtract(&mut self, set: NodeId, other: NodeId, cache: &mut Cache) -> Result<NodeId, Halt> {
        if set == other || set == NodeId::EMPTY || other == NodeId::EMPTY {
            return Ok(if set == other { NodeId::EMPTY } else { set });
        }
        self.budget.spend(LOOKUP)?;
        if let Some(known) = cache.get(set, other.0) {
            return Ok(known);
        }
        let start = self.scratch.len();
        for at in 0..self.edges(set).len() {
            let Edge { local, child } = self.edge(set, at);
            self.budget.spend(3 * EDGE)?;
            let child = self.subtract(child, self.child(other, local), cache)?;
            self.scratch.extend((child != NodeId::EMPTY).then_some(Edge { local, child }));
        }
        let result = self.finish(start)?;
        cache.insert(Entry { node: set, operand: other.0, result }, &self.budget)?;
        Ok(result)
    }
}
