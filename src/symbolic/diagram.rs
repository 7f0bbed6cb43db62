//! One finished set of markings, copied out of the forest with its nodes numbered level by level.

use std::ops::Range;

use hashbrown::HashMap;

use super::forest::{LOOKUP, NodeId};
use super::levels::{Levels, tokens_in};
use super::space::Space;
use crate::budget::{Budget, Halt};
use crate::net::Rows;
use crate::structure::LinearForm;

#[derive(Clone, Copy)]
pub(super) struct DiagramEdge {
    pub local: u32,
    pub child: u32,
}

pub(super) struct Diagram {
    pub levels: Levels,
    edges: Rows<DiagramEdge>,
    /// The nodes of each level.
    ranges: Vec<Range<u32>>,
}

impl Diagram {
    pub const TERMINAL: u32 = 0;
    pub const ROOT: u32 = 1;

    /// The diagram of a set that is not empty.
    pub fn new(space: &mut Space<'_>, root: NodeId) -> Result<Self, Halt> {
        let mut edges = Rows::default();
        edges.push([]);
        let mut ranges = Vec::new();
        let (mut nodes, mut first) = (vec![root], Self::ROOT);
        for _ in 0..=space.levels.top() {
            let end = first + nodes.len() as u32;
            let mut numbers: HashMap<_, _> = HashMap::from([(NodeId::TERMINAL, Self::TERMINAL)]);
            for node in std::mem::take(&mut nodes) {
                let work = LOOKUP * space.forest.edges(node).len() as u64;
                space.forest.budget.spend(work)?;
                edges.push(space.forest.edges(node).iter().map(|edge| {
                    let child = *numbers.entry(edge.child).or_insert_with(|| {
                        nodes.push(edge.child);
                        end + nodes.len() as u32 - 1
                    });
                    DiagramEdge { local: edge.local, child }
                }));
            }
            ranges.push(first..end);
            first = end;
        }
        ranges.reverse();
        Ok(Self { levels: space.levels.clone(), edges, ranges })
    }

    /// How many nodes there are, the terminal included.
    pub fn len(&self) -> usize {
        self.ranges[0].end as usize
    }

    pub fn nodes(&self, level: usize) -> Range<u32> {
        self.ranges[level].clone()
    }

    pub fn edges(&self, node: u32) -> &[DiagramEdge] {
        self.edges.row(node as usize)
    }

    /// The greatest value of a linear form. Only the levels that it spans are passed over, since
    /// every node lies on some path.
    pub fn maximum(&self, form: &LinearForm, budget: &mut Budget<'_>) -> Result<i128, Halt> {
        let level_of = |term: &(u32, i128)| self.levels.level_of[term.0 as usize] as usize;
        let mut terms = form.slopes.clone();
        terms.sort_unstable_by_key(level_of);
        let (Some(first), Some(last)) = (terms.first(), terms.last()) else {
            return Ok(form.constant);
        };
        let (mut best, mut first_child) = (Vec::new(), 0);
        for level in level_of(first)..=level_of(last) {
            let here = &terms[terms.partition_point(|term| level_of(term) < level)..];
            let here = &here[..here.partition_point(|term| level_of(term) == level)];
            let states = &self.levels.all[level];
            budget.spend(5 * (states.state_count() * (1 + here.len())) as u64)?;
            let value = |local| {
                let term = |&(place, slope): &(u32, i128)| {
                    slope * i128::from(tokens_in(states.state(local), place))
                };
                here.iter().map(term).sum::<i128>()
            };
            let values: Vec<_> = (0..states.state_count() as u32).map(value).collect();
            let of_node = |node| {
                budget.spend(3 * self.edges(node).len() as u64)?;
                let through = |edge: &DiagramEdge| {
                    let below = best.get(edge.child.wrapping_sub(first_child) as usize);
                    values[edge.local as usize] + below.unwrap_or(&0)
                };
                Ok(self.edges(node).iter().map(through).max().unwrap_or(0))
            };
            best = self.nodes(level).map(of_node).collect::<Result<_, Halt>>()?;
            first_child = self.nodes(level).start;
        }
        Ok(form.constant + best.into_iter().max().unwrap_or(0))
    }
}
