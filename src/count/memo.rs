//! Memoisation inside a small component, with re-condensation at dominators.
//!
//! A state is an entry and the visits that remain to each node of a strongly connected set. Its
//! row holds the paths from the entry that end at each of those nodes. After the visit to the
//! entry, an arc into a dominator that has one visit left can never be taken. Without such arcs the
//! rest falls into components, and each of these is a smaller state that many others share.

use std::mem::take;

use hashbrown::HashMap;
use smallvec::{SmallVec, smallvec};

use super::automorphisms::{Automorphism, Symmetries};
use super::weight::Weight;
use crate::budget::{Budget, Halt};
use crate::graph::Graph;

/// A set of the nodes of a component.
pub(super) type Set = u64;

/// The nodes of a set, in ascending order.
pub(super) fn members(mut set: Set) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let first = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(first)
    })
}

/// The position of `node` among the members of `set`.
fn rank(set: Set, node: usize) -> usize {
    (set & ((1 << node) - 1)).count_ones() as usize
}

/// The visits that remain to each node, in binary: set `i` has the nodes whose number has bit `i`.
type VisitsLeft = SmallVec<[Set; 2]>;

/// The nodes that have a visit left.
fn support(visits: &[Set]) -> Set {
    visits.iter().fold(0, |all, digit| all | digit)
}

/// The most for `nodes · k`. The recursion is as deep as a path is long, so this bounds the stack.
const MAX_VISITS: u64 = 512;

pub(super) struct Memo<W> {
    component: Component<W>,
    table: Table<W>,
}

/// What does not change while the table fills.
struct Component<W> {
    successors: Vec<Set>,
    predecessors: Vec<Set>,
    symmetries: Option<Symmetries>,
    all_visits: VisitsLeft,
    one: W,
}

struct Table<W> {
    /// Where in `rows` each state's row starts.
    states: HashMap<(u8, VisitsLeft), usize, ahash::RandomState>,
    rows: Vec<W>,
}

impl<W: Weight> Memo<W> {
    pub fn suits(nodes: usize, k: u32) -> bool {
        nodes <= Set::BITS as usize && nodes as u64 * u64::from(k) <= MAX_VISITS
    }

    pub fn new(shape: &Graph, k: u32, one: &W) -> Self {
        let sets = |graph: &Graph| {
            let set = |node| graph.successors(node).iter().map(|&next| 1 << next).sum();
            graph.nodes().map(set).collect()
        };
        let all = Set::MAX >> (Set::BITS as usize - shape.node_count());
        let component = Component {
            successors: sets(shape),
            predecessors: sets(&shape.reversed()),
            symmetries: None,
            all_visits: (0..=k.ilog2()).map(|digit| all * Set::from(k >> digit & 1)).collect(),
            one: one.clone(),
        };
        Self { component, table: Table { states: HashMap::default(), rows: Vec::new() } }
    }

    /// Lets states that an automorphism maps to each other share a row.
    pub fn use_symmetries(&mut self) {
        self.component.symmetries =
            Symmetries::find(&self.component.successors, &self.component.predecessors);
    }

    /// The paths that end at each node. What was finished is kept for a call with a new budget.
    pub fn cross(&mut self, inflow: &[W], budget: &mut Budget<'_>) -> Result<Vec<W>, Halt> {
        let mut ends = vec![W::default(); inflow.len()];
        let visits = &self.component.all_visits;
        for (entry, weight) in inflow.iter().enumerate().filter(|(_, weight)| !weight.is_zero()) {
            self.component.add_row(&mut self.table, entry, visits, weight, &mut ends, budget)?;
        }
        Ok(ends)
    }

    /// What [`cross`](Self::cross) would give and the work of that, if all the rows that it needs are known.
    pub fn recall(&self, inflow: &[W]) -> Option<(Vec<W>, u64)> {
        let (mut ends, mut work) = (vec![W::default(); inflow.len()], 0);
        let visits = &self.component.all_visits;
        for (entry, weight) in inflow.iter().enumerate().filter(|(_, weight)| !weight.is_zero()) {
            let (key, map, search) = self.component.canonical(entry, visits);
            let row = Row { start: *self.table.states.get(&key)?, nodes: support(&key.1), map };
            work += search + self.table.cost(row, weight);
            self.table.add(row, visits, weight, &mut ends);
        }
        Some((ends, work))
    }
}

/// Where a state's row is, its nodes, and the automorphism that leads from a state's nodes to those.
#[derive(Clone, Copy)]
struct Row<'a> {
    start: usize,
    nodes: Set,
    map: Option<&'a Automorphism>,
}

impl<W: Weight> Table<W> {
    fn cost(&self, Row { start, nodes, .. }: Row<'_>, weight: &W) -> u64 {
        // A table that has outgrown the cache costs a miss for the key and one for the row.
        let (lookup, length) =
            (if self.states.len() < 1 << 14 { 40 } else { 250 }, nodes.count_ones());
        lookup + u64::from(length) * weight.product_cost(&self.rows[start + length as usize / 2])
    }

    fn add(&self, Row { start, nodes, map }: Row<'_>, visits: &[Set], weight: &W, ends: &mut [W]) {
        for (position, node) in members(support(visits)).enumerate() {
            let position = map.map_or(position, |map| rank(nodes, map.image[node].into()));
            ends[node].add_product(weight, &self.rows[start + position]);
        }
    }
}

impl<W: Weight> Component<W> {
    /// Adds `weight` times the row of a state to `ends`.
    fn add_row(
        &self,
        table: &mut Table<W>,
        entry: usize,
        visits: &VisitsLeft,
        weight: &W,
        ends: &mut [W],
        budget: &mut Budget<'_>,
    ) -> Result<(), Halt> {
        let (key, map, work) = self.canonical(entry, visits);
        let nodes = support(&key.1);
        let start = match table.states.get(&key) {
            Some(&start) => start,
            None => {
                let mut row = self.row(table, key.0.into(), key.1.clone(), budget)?;
                let start = table.rows.len();
                table.rows.extend(members(nodes).map(|node| take(&mut row[node])));
                if table.states.len() == table.states.capacity() && table.states.len() > 1 << 16 {
                    budget.limits.reserve(2 * table.states.allocation_size() as u64)?;
                }
                table.states.insert(key, start);
                start
            }
        };
        let row = Row { start, nodes, map };
        budget.spend(work + table.cost(row, weight))?;
        table.add(row, visits, weight, ends);
        Ok(())
    }

    /// The least image of a state, the automorphism that gives it, and the work of finding it.
    fn canonical(
        &self,
        entry: usize,
        visits: &VisitsLeft,
    ) -> ((u8, VisitsLeft), Option<&Automorphism>, u64) {
        let Some(symmetries) = &self.symmetries else {
            return ((entry as u8, visits.clone()), None, 0);
        };
        let candidates = symmetries.lowering(entry);
        let work = (candidates.len() * (8 + self.successors.len() / 4)) as u64;
        let (mut best, mut map): (VisitsLeft, _) = (smallvec![Set::MAX; visits.len()], None);
        for candidate in candidates {
            let image = visits.iter().map(|&digit| candidate.apply(digit));
            if map.is_none() || image.clone().lt(best.iter().copied()) {
                (best, map) = (image.collect(), Some(candidate));
            }
        }
        ((map.map_or(entry as u8, |map| map.image[entry]), best), map, work)
    }

    /// The paths from `entry` that end at each node of the component.
    fn row(
        &self,
        table: &mut Table<W>,
        entry: usize,
        mut visits: VisitsLeft,
        budget: &mut Budget<'_>,
    ) -> Result<Vec<W>, Halt> {
        // Takes one visit from `entry`, by subtraction in binary.
        let mut borrow = 1 << entry;
        for digit in &mut visits {
            *digit ^= borrow;
            borrow &= *digit;
        }
        let (parts, usable) = self.condense(entry, &visits, budget)?;
        let mut ends = vec![W::default(); self.successors.len()];
        let mut inflow = ends.clone();
        let first_step = self.one.clone().stepped();
        for next in members(self.successors[entry] & support(&visits)) {
            inflow[next] = first_step.clone();
        }
        for part in parts {
            let first = part.trailing_zeros() as usize;
            if usable[first] & part == 0 {
                ends[first] = take(&mut inflow[first]);
            } else {
                let inside = visits.iter().map(|digit| digit & part).collect();
                for node in members(part).filter(|&node| !inflow[node].is_zero()) {
                    self.add_row(table, node, &inside, &inflow[node], &mut ends, budget)?;
                }
            }
            for node in members(part).filter(|&node| usable[node] & !part != 0) {
                let onward = ends[node].clone().stepped();
                budget.spend(2 * onward.cost())?;
                members(usable[node] & !part).for_each(|next| inflow[next].add(&onward));
            }
        }
        ends[entry].add(&self.one);
        Ok(ends)
    }

    /// The components of what follows a visit to `entry`, in topological order, and each node's
    /// successors over the arcs that can still be taken.
    fn condense(
        &self,
        entry: usize,
        visits: &[Set],
        budget: &mut Budget<'_>,
    ) -> Result<(Vec<Set>, Vec<Set>), Halt> {
        let alive = support(visits);
        let last_visit = visits[0] & !support(&visits[1..]);
        let starts = self.successors[entry] & alive;
        let (order, reached) = postorder(&self.successors, starts, alive);
        let mut dominators = [Set::MAX; Set::BITS as usize];
        let mut changed = true;
        let mut work = 250 + 45 * order.len() as u64;
        while take(&mut changed) {
            for node in order.iter().rev().map(|&node| usize::from(node)) {
                let before =
                    if starts >> node & 1 == 1 { 0 } else { self.predecessors[node] & reached };
                let common = members(before).map(|each| dominators[each]).reduce(|a, b| a & b);
                let found = common.unwrap_or(0) | 1 << node;
                changed |= found != dominators[node];
                dominators[node] = found;
                work += 4 + 2 * u64::from(before.count_ones());
            }
        }
        budget.spend(work)?;
        let mut usable = self.successors.clone();
        let mut sources = [0; Set::BITS as usize];
        members(reached).for_each(|node| sources[node] = self.predecessors[node]);
        for node in members(reached) {
            let useless = usable[node] & dominators[node] & last_visit;
            usable[node] &= reached & !useless;
            members(useless).for_each(|next| sources[next] &= !(1 << node));
        }
        // Kosaraju's second pass. The search above used no arc into a dominator, so its order holds.
        let mut parts = Vec::with_capacity(order.len());
        let mut rest = reached;
        for &root in order.iter().rev() {
            let mut part = 0;
            let mut fresh = rest & 1 << root;
            while fresh != 0 {
                part |= fresh;
                rest &= !fresh;
                fresh = members(fresh).fold(0, |all, node| all | sources[node]) & rest;
            }
            parts.extend((part != 0).then_some(part));
        }
        Ok((parts, usable))
    }
}

/// The nodes of `within` that `starts` reach, in depth-first postorder and as a set.
fn postorder(successors: &[Set], starts: Set, within: Set) -> (SmallVec<[u8; 64]>, Set) {
    let mut order = SmallVec::new();
    let mut stack = SmallVec::<[u8; 64]>::new();
    let mut unseen = within;
    loop {
        let onward = stack.last().map_or(starts, |&top| successors[usize::from(top)]) & unseen;
        if onward != 0 {
            stack.push(onward.trailing_zeros() as u8);
            unseen &= !(1 << onward.trailing_zeros());
        } else if let Some(done) = stack.pop() {
            order.push(done);
        } else {
            return (order, within & !unseen);
        }
    }
}
