//! One step forwards, and any number backwards, from a set of markings.

use hashbrown::HashMap;

use super::cache::{Cache, Entry};
use super::forest::{Edge, LOOKUP, NodeId};
use super::relation::RelationId;
use super::space::Space;
use crate::budget::Halt;
use crate::net::Rows;

/// A set of one level, which is told by its `height`: the levels at and below it.
#[derive(Clone, Copy)]
struct Set {
    node: NodeId,
    height: usize,
}

/// Predecessors by (the set that they must be in, the set that they lead to, the relation).
pub(super) struct Preimages {
    known: HashMap<(NodeId, NodeId, RelationId), NodeId>,
    /// Whether each result is closed under further steps backwards.
    saturates: bool,
}

impl Preimages {
    pub fn of_one_step() -> Self {
        Self { known: HashMap::new(), saturates: false }
    }

    pub fn of_any_steps() -> Self {
        Self { known: HashMap::new(), saturates: true }
    }
}

impl Space<'_> {
    fn whole(&self, node: NodeId) -> Set {
        Set { node, height: self.levels.all.len() }
    }

    /// Where one transition of a relation leads from a set.
    pub fn image(
        &mut self,
        set: NodeId,
        relation: RelationId,
        cache: &mut Cache,
    ) -> Result<NodeId, Halt> {
        self.image_of(self.whole(set), relation, cache)
    }

    fn image_of(
        &mut self,
        set: Set,
        relation: RelationId,
        cache: &mut Cache,
    ) -> Result<NodeId, Halt> {
        match relation {
            RelationId::IDENTITY => return Ok(set.node),
            RelationId::NONE => return Ok(NodeId::EMPTY),
            _ => self.forest.budget.spend(2 * LOOKUP)?,
        }
        if let Some(known) = cache.get(set.node, relation.0) {
            return Ok(known);
        }
        let (height, mut images) = (set.height - 1, Vec::new());
        for Edge { local, child: node } in self.forest.edges(set.node).to_vec() {
            for step in self.steps(relation, height, local)? {
                let child = self.image_of(Set { node, height }, step.rest, cache)?;
                images.push(Edge { local: step.target, child });
            }
        }
        images.sort_by_key(|edge| edge.local);
        let start = self.forest.scratch.len();
        for same in images.chunk_by(|a, b| a.local == b.local) {
            let child =
                same.iter().try_fold(NodeId::EMPTY, |sum, e| self.forest.union(sum, e.child))?;
            self.forest
                .scratch
                .extend((child != NodeId::EMPTY).then_some(Edge { child, ..same[0] }));
        }
        let result = self.forest.finish(start)?;
        cache.insert(Entry { node: set.node, operand: relation.0, result }, &self.forest.budget)?;
        Ok(result)
    }

    /// The markings of a set in which no transition of a relation is enabled.
    pub fn disabling(&mut self, set: NodeId, relation: RelationId) -> Result<NodeId, Halt> {
        self.disabling_of(self.whole(set), relation, &mut Cache::default())
    }

    fn disabling_of(
        &mut self,
        set: Set,
        relation: RelationId,
        cache: &mut Cache,
    ) -> Result<NodeId, Halt> {
        if relation == RelationId::NONE {
            return Ok(set.node);
        } else if relation == RelationId::IDENTITY || set.node == NodeId::EMPTY {
            return Ok(NodeId::EMPTY);
        }
        self.forest.budget.spend(2 * LOOKUP)?;
        if let Some(known) = cache.get(set.node, relation.0) {
            return Ok(known);
        }
        let (height, start) = (set.height - 1, self.forest.scratch.len());
        for Edge { local, mut child } in self.forest.edges(set.node).to_vec() {
            let mut steps = self.steps(relation, height, local)?;
            // The steps that need no work come first, and then the one that most nodes share.
            steps.reverse();
            steps.sort_by_key(|step| step.rest != RelationId::IDENTITY);
            for step in steps {
                child = self.disabling_of(Set { node: child, height }, step.rest, cache)?;
            }
            self.forest.scratch.extend((child != NodeId::EMPTY).then_some(Edge { local, child }));
        }
        let result = self.forest.finish(start)?;
        cache.insert(Entry { node: set.node, operand: relation.0, result }, &self.forest.budget)?;
        Ok(result)
    }

    /// The markings of `within` from which a transition of the relation leads into `target`.
    ///
    /// If the cache is [of any steps](Preimages::of_any_steps), each node is also closed under
    /// steps backwards inside `within` (constrained saturation: Zhao and Ciardo, 2009). With the
    /// identity as the relation, that gives all the markings that can reach `target`.
    pub fn preimage(
        &mut self,
        within: NodeId,
        target: NodeId,
        relation: RelationId,
        cache: &mut Preimages,
    ) -> Result<NodeId, Halt> {
        self.preimage_of(self.whole(within), target, relation, cache)
    }

    fn preimage_of(
        &mut self,
        within: Set,
        target: NodeId,
        relation: RelationId,
        cache: &mut Preimages,
    ) -> Result<NodeId, Halt> {
        if target == NodeId::EMPTY || relation == RelationId::NONE {
            return Ok(NodeId::EMPTY);
        } else if relation == RelationId::IDENTITY && within.node == target {
            return Ok(target);
        }
        self.forest.budget.spend(2 * LOOKUP)?;
        if let Some(&known) = cache.known.get(&(within.node, target, relation)) {
            return Ok(known);
        }
        let (height, allowed) = (within.height - 1, self.forest.edges(within.node).to_vec());
        let mut found = vec![NodeId::EMPTY; allowed.len()];
        for (found, &Edge { local, child: node }) in found.iter_mut().zip(&allowed) {
            for step in self.steps(relation, height, local)? {
                if *found != node {
                    let below = self.forest.child(target, step.target);
                    let more = self.preimage_of(Set { node, height }, below, step.rest, cache)?;
                    *found = self.forest.union(*found, more)?;
                }
            }
        }
        if cache.saturates {
            self.saturate_backwards(height, &allowed, &mut found, cache)?;
        }
        let start = self.forest.scratch.len();
        let edges = allowed.iter().zip(found).map(|(edge, child)| Edge { child, ..*edge });
        self.forest.scratch.extend(edges.filter(|edge| edge.child != NodeId::EMPTY));
        let result = self.forest.finish(start)?;
        cache.known.insert((within.node, target, relation), result);
        Ok(result)
    }

    /// Adds to the children `found` for each `allowed` edge, by the transitions whose top level this is.
    fn saturate_backwards(
        &mut self,
        level: usize,
        allowed: &[Edge],
        found: &mut [NodeId],
        cache: &mut Preimages,
    ) -> Result<(), Halt> {
        let topmost = self.relations.topmost[level];
        let is_full = allowed.iter().zip(&*found).all(|(edge, &found)| edge.child == found);
        if topmost == RelationId::NONE || is_full {
            return Ok(());
        }
        let mut steps = Vec::new();
        for (source, edge) in allowed.iter().enumerate() {
            for step in self.steps(topmost, level, edge.local)? {
                let target = allowed.binary_search_by_key(&step.target, |edge| edge.local);
                steps.extend(target.map(|target| (target, (source, step.rest.0))));
            }
        }
        let into = Rows::grouped(allowed.len(), || steps.iter().copied());
        let mut is_due: Vec<_> = found.iter().map(|&child| child != NodeId::EMPTY).collect();
        let mut sweep: Vec<_> = (0..allowed.len()).collect();
        while is_due.contains(&true) {
            self.forest.budget.spend(2 * allowed.len() as u64)?;
            sweep.reverse();
            for &target in &sweep {
                if !std::mem::take(&mut is_due[target]) {
                    continue;
                }
                for &(source, rest) in into.row(target) {
                    let within = Set { node: allowed[source].child, height: level };
                    if found[source] != within.node {
                        let more =
                            self.preimage_of(within, found[target], RelationId(rest), cache)?;
                        let grown = self.forest.union(found[source], more)?;
                        is_due[source] |= std::mem::replace(&mut found[source], grown) != grown;
                    }
                }
            }
        }
        Ok(())
    }
}
