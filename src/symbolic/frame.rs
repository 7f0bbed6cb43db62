//! One node on its way to being saturated.
//!
//! A frame starts from the image of a node under a relation, and then fires the transitions whose
//! top level is its own until nothing is added. It hands out the work as [`Task`]s, each of which
//! is an image one level down, so that the caller needs no recursion and can pause between any two.

use std::collections::BinaryHeap;

use super::forest::{EDGE, Edge, NodeId};
use super::relation::{LocalStep, RelationId};
use super::space::Space;
use crate::budget::Halt;

/// The image of `node` under `relation`, saturated.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Image {
    pub node: NodeId,
    pub relation: RelationId,
    /// The tails of transitions that only read the levels above, and that those enable. The image
    /// is closed under these too.
    pub context: RelationId,
}

/// Add an image to the child of `target`.
#[derive(Clone, Copy)]
pub(super) struct Task {
    pub image: Image,
    /// The local state whose child the image is of.
    pub source: u32,
    pub target: u32,
}

impl Task {
    #[inline]
    fn new(node: NodeId, source: u32, step: LocalStep) -> Self {
        let image = Image { node, relation: step.rest, context: RelationId::NONE };
        Self { image, source, target: step.target }
    }
}

#[derive(Clone, Copy, Default)]
struct Slot {
    child: NodeId,
    /// Whether the child has grown since the level's transitions were last fired from it.
    is_due: bool,
}

pub(super) struct Frame {
    level: usize,
    pub image: Image,
    /// What the node must be closed under: the context, and the transitions whose top level this is.
    closure: RelationId,
    tasks: Vec<Task>,
    /// Whether the image is complete, so that the tasks are those of the level's own transitions.
    pub is_saturating: bool,
    slots: Vec<Slot>,
    /// The local states that have a child.
    locals: Vec<u32>,
    /// The due states are served in sweeps, so that a token can pass through many in one sweep.
    /// These are the ones that the current sweep has yet to reach, by their `rank`.
    ahead: BinaryHeap<(u64, u32)>,
    behind: Vec<u32>,
    /// The rank of the state that is being served.
    position: u64,
    /// A level of one place is swept by its tokens, downwards and upwards in turn.
    is_downwards: bool,
    starts_downwards: bool,
}

impl Frame {
    pub fn new(level: usize, space: &Space<'_>) -> Self {
        Self {
            level,
            image: Image {
                node: NodeId::EMPTY,
                relation: RelationId::NONE,
                context: RelationId::NONE,
            },
            closure: RelationId::NONE,
            tasks: Vec::new(),
            is_saturating: false,
            slots: Vec::new(),
            locals: Vec::new(),
            ahead: BinaryHeap::new(),
            behind: Vec::new(),
            position: 0,
            is_downwards: false,
            starts_downwards: space.relations.mostly_takes(level),
        }
    }

    pub fn open(&mut self, image: Image, space: &mut Space<'_>) -> Result<(), Halt> {
        self.locals.drain(..).for_each(|local| self.slots[local as usize] = Slot::default());
        self.tasks.clear();
        self.ahead.clear();
        self.behind.clear();
        self.image = image;
        self.is_saturating = false;
        let Space { forest, relations, levels, .. } = space;
        let Image { node, relation, context } = image;
        self.closure =
            relations.union(context, relations.topmost[self.level], &mut forest.budget)?;
        let count = forest.edges(node).len();
        forest.budget.spend(4 * EDGE * (1 + count as u64))?;
        let passes_over = relations.passes_over(relation, self.level);
        for at in (0..count).rev() {
            let Edge { local: source, child } = forest.edge(node, at);
            if passes_over {
                self.tasks.push(Task::new(
                    child,
                    source,
                    LocalStep { target: source, rest: relation },
                ));
            } else {
                let steps = relations.steps(relation, source, levels, &mut forest.budget)?;
                self.tasks.extend(steps.iter().map(|&step| Task::new(child, source, step)));
            }
        }
        Ok(())
    }

    /// The task that is next, which stays so until it is [done](Self::done). `None` when the node
    /// is saturated.
    #[inline]
    pub fn next(&mut self, space: &mut Space<'_>) -> Result<Option<Task>, Halt> {
        let mut task = loop {
            if let Some(&task) = self.tasks.last() {
                break task;
            }
            if !self.is_saturating && !self.start_saturating(space) {
                return Ok(None);
            }
            let Some(source) = self.next_due(space) else { return Ok(None) };
            let Space { forest, relations, levels, is_general, .. } = space;
            let slot = &mut self.slots[source as usize];
            slot.is_due = false;
            forest.budget.spend(4 * EDGE)?;
            let steps = relations.steps(self.closure, source, levels, &mut forest.budget)?.iter();
            let steps = steps.filter(|step| step.target != source || !*is_general);
            self.tasks.extend(steps.map(|&step| Task::new(slot.child, source, step)));
        };
        if space.is_general {
            task.image.context = self.context_of(task.target, space)?;
            // A child that only moves to a state of the same context is saturated as it is.
            if self.is_saturating
                && task.image.relation == RelationId::IDENTITY
                && task.image.context == self.context_of(task.source, space)?
            {
                task.image.context = RelationId::NONE;
            }
        }
        Ok(Some(task))
    }

    /// What goes on below a local state while it stays as it is.
    #[inline]
    fn context_of(&self, local: u32, space: &mut Space<'_>) -> Result<RelationId, Halt> {
        let Space { forest, relations, levels, .. } = space;
        if relations.passes_over(self.closure, self.level) {
            return Ok(self.closure);
        }
        relations.unchanged(self.closure, local, levels, &mut forest.budget)
    }

    /// Makes every local state due, unless the image is known to be saturated as it is.
    fn start_saturating(&mut self, space: &mut Space<'_>) -> bool {
        if self.locals.is_empty() || space.relations.passes_over(self.closure, self.level) {
            return false;
        }
        if self.image.context == RelationId::NONE {
            let start = self.push_edges(space);
            let known = space.forest.find(start);
            space.forest.scratch.truncate(start);
            if known.is_some_and(|node| space.forest.is_saturated(node)) {
                return false;
            }
        }
        self.is_saturating = true;
        self.is_downwards = !self.starts_downwards;
        self.locals.iter().for_each(|&local| self.slots[local as usize].is_due = true);
        self.behind.extend(&self.locals);
        true
    }

    fn next_due(&mut self, space: &Space<'_>) -> Option<u32> {
        if self.ahead.is_empty() {
            self.is_downwards = !self.is_downwards;
            while let Some(local) = self.behind.pop() {
                self.ahead.push((self.rank(local, space), local));
            }
        }
        let (rank, local) = self.ahead.pop()?;
        self.position = rank;
        Some(local)
    }

    /// Higher ranks are served first. The states of a group go in the order in which they appeared.
    #[inline]
    fn rank(&self, local: u32, space: &Space<'_>) -> u64 {
        let level = &space.levels.all[self.level];
        if level.places.len() != 1 {
            return !u64::from(local);
        }
        let tokens = level.state(local).first().map_or(0, |marked| marked.1);
        if self.is_downwards { tokens } else { !tokens }
    }

    /// Takes in the result of the next task, and gives its target's child if that has grown.
    #[inline]
    pub fn done(&mut self, image: NodeId, space: &mut Space<'_>) -> Result<Option<NodeId>, Halt> {
        let Some(Task { target, .. }) = self.tasks.pop() else { return Ok(None) };
        if image == NodeId::EMPTY {
            return Ok(None);
        }
        if self.slots.len() <= target as usize {
            self.slots.resize(target as usize + 1, Slot::default());
        }
        let Slot { child: before, is_due } = self.slots[target as usize];
        let child = space.forest.union(before, image)?;
        if child == before {
            return Ok(None);
        }
        if before == NodeId::EMPTY {
            self.locals.push(target);
        }
        self.slots[target as usize] = Slot { child, is_due: self.is_saturating };
        if self.is_saturating && !is_due {
            match self.rank(target, space) {
                rank if rank <= self.position => self.ahead.push((rank, target)),
                _ => self.behind.push(target),
            }
        }
        Ok(Some(child))
    }

    /// The saturated node, once there is no [next](Self::next) task.
    pub fn finish(&mut self, space: &mut Space<'_>) -> Result<NodeId, Halt> {
        let start = self.push_edges(space);
        let node = space.forest.finish(start)?;
        space.forest.mark_saturated(node);
        Ok(node)
    }

    fn push_edges(&mut self, space: &mut Space<'_>) -> usize {
        self.locals.sort_unstable();
        let start = space.forest.scratch.len();
        space.forest.scratch.extend(self.edges());
        start
    }

    /// The edges so far.
    pub fn edges(&self) -> impl Iterator<Item = Edge> {
        self.locals.iter().map(|&local| Edge { local, child: self.slots[local as usize].child })
    }

    /// Replaces each node that the frame holds, for the garbage collector.
    pub fn update_nodes(&mut self, mut update: impl FnMut(NodeId) -> NodeId) {
        self.image.node = update(self.image.node);
        self.tasks.iter_mut().for_each(|task| task.image.node = update(task.image.node));
        for &local in &self.locals {
            let child = &mut self.slots[local as usize].child;
            *child = update(*child);
        }
    }
}
