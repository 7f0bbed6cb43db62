//! Valmari's deletion algorithm, which finds a stubborn set whose enabled part is minimal.
//!
//! It starts from all transitions, and deletes enabled ones for as long as what remains is
//! stubborn. A disabled transition stays while any of its excuses does, so no scapegoat is ever
//! chosen badly.

use std::ops::Range;
use std::sync::Arc;

use super::bit_sets::{Minimiser, minimiser};
use super::singleton::SingletonSearch;
use crate::structure::{Dependencies, DependencyNode};

/// A minimal set need not be a smallest one. So up to this many enabled transitions outside the
/// first set are each protected in turn, and the smallest result wins.
const OTHER_SEEDS: usize = 4;

#[derive(Clone, Copy, Default)]
struct NodeState {
    is_deleted: bool,
    is_enabled: bool,
    /// Deleting it makes the attempt fail.
    is_protected: bool,
    /// How many of its excuses hold in this marking and have not been deleted. It is counted only
    /// when the first is deleted, and is 0 until then.
    excuses: u32,
}

/// One worker's scratch space.
pub(super) struct Deletion {
    graph: Arc<Dependencies>,
    singletons: SingletonSearch,
    /// Takes the place of all that follows, if the net is small enough.
    bit_sets: Option<Box<dyn Minimiser>>,
    states: Vec<NodeState>,
    /// For `undo`: the nodes that the last `delete` removed, and those that lost an excuse by it.
    deleted: Vec<DependencyNode>,
    weakened: Vec<DependencyNode>,
    /// How many enabled transitions remain.
    remaining: usize,
    /// Edges followed so far.
    pub work: u64,
}

impl Deletion {
    pub fn new(graph: &Arc<Dependencies>) -> Self {
        Self::with(graph, minimiser(graph))
    }

    pub fn with(graph: &Arc<Dependencies>, bit_sets: Option<Box<dyn Minimiser>>) -> Self {
        let states = vec![NodeState::default(); graph.nodes()];
        let (graph, deleted, weakened) = (graph.clone(), Vec::new(), Vec::new());
        Self {
            graph,
            singletons: SingletonSearch::default(),
            bit_sets,
            states,
            deleted,
            weakened,
            remaining: 0,
            work: 0,
        }
    }

    pub fn for_another_worker(&self) -> Self {
        Self::with(&self.graph, self.bit_sets.as_ref().map(|it| it.for_another_worker()))
    }

    /// Replaces `chosen` with the enabled transitions of a small stubborn set, of which there is
    /// one at least if any is enabled. Of equally good sets, earlier transitions win.
    pub fn smallest(
        &mut self,
        tokens: &[u64],
        enabled: &[DependencyNode],
        chosen: &mut Vec<DependencyNode>,
    ) {
        chosen.clear();
        if enabled.len() < 2 {
            return chosen.extend(enabled);
        }
        chosen.extend(self.singletons.first(&self.graph, tokens, enabled));
        self.work += std::mem::take(&mut self.singletons.work);
        if !chosen.is_empty() {
            return;
        }
        self.bit_sets.iter_mut().for_each(|it| it.load(tokens, enabled));
        self.minimise(tokens, enabled, &[], 1..usize::MAX);
        chosen.extend(self.kept(enabled));
        let mut tries = 0;
        for &seed in enabled {
            if chosen.len() == 1 || chosen.len() == enabled.len() || tries == OTHER_SEEDS {
                break;
            }
            if chosen.binary_search(&seed).is_err() {
                tries += 1;
                if self.minimise(tokens, enabled, &[seed], 1..chosen.len()) {
                    chosen.clear();
                    chosen.extend(self.kept(enabled));
                }
            }
        }
    }

    /// Adds to `chosen` the enabled transitions of a stubborn set that holds all of `targets`. Each
    /// shortest way to a target's occurrence can be reordered to start with one of them.
    pub fn towards(
        &mut self,
        tokens: &[u64],
        enabled: &[DependencyNode],
        targets: &[DependencyNode],
        chosen: &mut Vec<DependencyNode>,
    ) {
        // A transition that only a priority disables stays so while an enabled one is in the set.
        let fewest = usize::from(self.graph.has_priorities);
        self.bit_sets.iter_mut().for_each(|it| it.load(tokens, enabled));
        self.minimise(tokens, enabled, targets, fewest..usize::MAX);
        chosen.extend(self.kept(enabled));
    }

    fn kept(&self, enabled: &[DependencyNode]) -> impl Iterator<Item = DependencyNode> {
        enabled.iter().copied().filter(|&node| match &self.bit_sets {
            Some(bit_sets) => !bit_sets.is_deleted(node),
            None => !self.states[node as usize].is_deleted,
        })
    }

    /// Deletes enabled transitions, from the last to the first, but none of `protected`. Returns
    /// whether the number that remain is in `wanted`.
    fn minimise(
        &mut self,
        tokens: &[u64],
        enabled: &[DependencyNode],
        protected: &[DependencyNode],
        wanted: Range<usize>,
    ) -> bool {
        if let Some(bit_sets) = &mut self.bit_sets {
            return bit_sets.minimise(enabled, protected, wanted, &mut self.work);
        }
        self.states.fill(NodeState::default());
        self.work += self.states.len() as u64 / 8;
        enabled.iter().for_each(|&node| self.states[node as usize].is_enabled = true);
        protected.iter().for_each(|&node| self.states[node as usize].is_protected = true);
        self.remaining = enabled.len();
        let mut kept = 0;
        for &node in enabled.iter().rev() {
            let NodeState { is_deleted, is_protected, .. } = self.states[node as usize];
            if self.remaining <= wanted.start || kept >= wanted.end {
                break;
            }
            if is_protected {
                kept += 1;
            } else if !is_deleted && !self.delete(node, tokens, wanted.start) {
                self.undo();
                self.states[node as usize].is_protected = true;
                kept += 1;
            }
        }
        wanted.contains(&self.remaining)
    }

    /// Deletes a node and all that cannot stay without it. False if that takes a protected node, or
    /// leaves fewer than `fewest` enabled transitions.
    fn delete(&mut self, first: DependencyNode, tokens: &[u64], fewest: usize) -> bool {
        let Self { graph, states, deleted, weakened, remaining, work, .. } = self;
        deleted.clear();
        weakened.clear();
        let mut remove =
            |node: DependencyNode, state: &mut NodeState, deleted: &mut Vec<DependencyNode>| {
                state.is_deleted = true;
                deleted.push(node);
                *remaining -= usize::from(state.is_enabled);
                !state.is_protected && *remaining >= fewest
            };
        remove(first, &mut states[first as usize], deleted);
        let mut next = 0;
        while let Some(&node) = deleted.get(next) {
            next += 1;
            let needers = graph.needed_by(node);
            let excused = graph.excused_by(node);
            *work += (1 + needers.len() + excused.len()) as u64;
            for &needer in needers {
                let state = &mut states[needer as usize];
                let needs = state.is_enabled || graph.is_group(needer);
                if needs && !state.is_deleted && !remove(needer, state, deleted) {
                    return false;
                }
            }
            for &(transition, lack) in excused {
                let state = &mut states[transition as usize];
                if state.is_deleted || state.is_enabled || !lack.holds(tokens) {
                    continue;
                }
                if state.excuses == 0 {
                    let lacks = graph.excuses(transition).iter();
                    state.excuses = lacks.filter(|(lack, _)| lack.holds(tokens)).count() as u32;
                }
                state.excuses -= 1;
                weakened.push(transition);
                if state.excuses == 0 && !remove(transition, state, deleted) {
                    return false;
                }
            }
        }
        true
    }

    fn undo(&mut self) {
        self.weakened.iter().for_each(|&node| self.states[node as usize].excuses += 1);
        for &node in &self.deleted {
            let state = &mut self.states[node as usize];
            state.is_deleted = false;
            self.remaining += usize::from(state.is_enabled);
        }
    }
}
