//! Enabling in nets where very many transitions test the same places.
//!
//! Each transition watches one of its tests that fails while the field is 0. A marking is scanned
//! for the fields that are not 0, and only their watchers are tried. The watchers of a field share
//! their tests in a trie, so the cost follows the enabled transitions and not the size of the net.

use std::cmp::Reverse;
use std::ops::Range;

use super::encoding::{Encoding, Field, Test};
use super::layout::{Layout, Slot};
use crate::engine::{BindingId, Word};
use crate::net::{GroundNet, Rows};

/// From so many tests for single codes of a unit, a node looks the code up.
const LOOKUP_FROM: usize = 3;

/// So many transitions of a node are copied at once. The list of all has as many to spare.
const COPIED: usize = 4;

/// A node without edges or transitions.
const NOTHING: u32 = 0;

/// A [`Test`] with its field found, and the node that it leads to.
#[derive(Clone, Copy)]
struct Edge {
    word: u32,
    child: u32,
    /// Shifted as the field is, like `low` and `span`.
    mask: u64,
    low: u64,
    span: u64,
}

/// Leads to the node that `children` has for the code of a unit.
struct Lookup {
    slot: Slot,
    children: Range<u32>,
}

#[derive(Clone, Default)]
struct Node {
    /// The transitions that have no further test.
    enabled: Range<u32>,
    edges: Range<u32>,
    lookups: Range<u32>,
}

/// A field, as the scan meets it.
#[derive(Clone, Copy)]
struct Watched {
    /// Its first list of watchers. A unit has a list for each code, and a counter has one.
    list: u32,
    last_code: u32,
}

#[derive(Default)]
pub(super) struct Sparse {
    fields: Vec<Watched>,
    /// The trie of each list. List 0 has the transitions that watch nothing and are always tried.
    roots: Vec<u32>,
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    lookups: Vec<Lookup>,
    children: Vec<u32>,
    transitions: Vec<BindingId>,
}

/// A transition, and its tests in the order in which the trie makes them.
type Member<'a> = (&'a [Test], u32);

fn part<'a, T>(items: &'a [T], range: &Range<u32>) -> &'a [T] {
    &items[range.start as usize..range.end as usize]
}

impl Sparse {
    pub fn new(net: &GroundNet, encoding: &Encoding, layout: &Layout) -> Self {
        let (mut lists, mut fields) = (1, Vec::new());
        for field in &encoding.fields {
            let last_code = if let Field::Unit { codes } = field { codes - 1 } else { 0 };
            fields.push(Watched { list: lists, last_code });
            lists += last_code + 1;
        }
        let list_of = |test: &Test| {
            let field = fields[test.field as usize];
            let one_list = field.last_code == 0 || test.span == 0;
            (one_list && !test.holds(0))
                .then(|| (field.list + test.low.min(field.last_code.into()) as u32) as usize)
        };

        // A test that many transitions share, or that holds at the start, is likely to hold often.
        let (mut tests, mut popularity) = (Vec::new(), vec![0_usize; lists as usize]);
        let mut testers = vec![0_usize; fields.len()];
        for transition in 0..net.transition_count() {
            encoding.tests(net.arcs(transition), &mut tests);
            tests.iter().filter_map(list_of).for_each(|list| popularity[list] += 1);
            tests.iter().for_each(|test| testers[test.field as usize] += 1);
        }
        let mut initial = vec![0; layout.width()];
        layout.pack(&net.initial(), &mut initial);
        let (mut rows, mut watchers) = (Rows::default(), Vec::new());
        for transition in 0..net.transition_count() {
            if encoding.tests(net.arcs(transition), &mut tests) {
                let rarity = |test: &Test| {
                    let holds = test.holds(layout.slots[test.field as usize].read(&initial));
                    list_of(test).map(|list| (holds, popularity[list], list, *test))
                };
                let watched = tests.iter().filter_map(rarity).min();
                watchers.push((watched.map_or(0, |(_, _, list, _)| list), transition));
                // The scan makes the watched test, unless that asks for more than one token.
                let is_made =
                    |test: &Test| test.span == 0 || test.low.wrapping_add(test.span) == u64::MAX;
                let made = watched.map(|it| it.3).filter(|test| {
                    is_made(test) && (fields[test.field as usize].last_code > 0 || test.low == 1)
                });
                tests.retain(|&test| Some(test) != made);
                tests.sort_by_key(|test| Reverse(testers[test.field as usize]));
            }
            rows.push(tests.iter().copied());
        }
        watchers.sort_unstable_by_key(|&(list, transition)| (list, rows.row(transition)));
        let members: Vec<_> = watchers.iter().map(|&(_, at)| (rows.row(at), at as u32)).collect();
        let (roots, nodes) = (vec![NOTHING; lists as usize], vec![Node::default()]);
        let mut sparse = Self { fields, roots, nodes, ..Self::default() };
        let mut rest = &members[..];
        for list in watchers.chunk_by(|a, b| a.0 == b.0) {
            let members = rest.split_off(..list.len()).unwrap_or_default();
            sparse.roots[list[0].0] = sparse.add_trie(members, layout);
        }
        sparse.transitions.extend([BindingId::NONE; COPIED]);
        sparse
    }

    /// Adds the trie of transitions that are sorted by their tests, and returns its root.
    fn add_trie(&mut self, members: &[Member<'_>], layout: &Layout) -> u32 {
        let root = self.nodes.len();
        let mut pending = std::collections::VecDeque::from([(members, 0)]);
        while let Some((members, depth)) = pending.pop_front() {
            let (ended, longer) =
                members.split_at(members.partition_point(|it| it.0.len() == depth));
            let starts = [self.transitions.len(), self.edges.len(), self.lookups.len()];
            self.transitions.extend(ended.iter().map(|member| BindingId(member.1)));
            let test = |member: &Member<'_>| member.0[depth];
            for on_field in longer.chunk_by(|a, b| test(a).field == test(b).field) {
                let field = test(&on_field[0]).field as usize;
                let (slot, codes) =
                    (layout.slots[field], self.fields[field].last_code as usize + 1);
                let branches = || on_field.chunk_by(|a, b| test(a) == test(b));
                let exact = branches().filter(|branch| test(&branch[0]).span == 0).count();
                // A table with few entries for many codes would waste memory.
                let looks_up = codes > 1 && exact >= LOOKUP_FROM.max(codes / 32);
                let first = self.children.len();
                if looks_up {
                    self.children.resize(first + codes, NOTHING);
                    let children = first as u32..self.children.len() as u32;
                    self.lookups.push(Lookup { slot, children });
                }
                for branch in branches() {
                    let Test { low, span, .. } = test(&branch[0]);
                    // Nodes are numbered in the order in which they leave the queue.
                    let child = (self.nodes.len() + 1 + pending.len()) as u32;
                    if looks_up && span == 0 {
                        self.children[first + low as usize] = child;
                    } else if let Some(edge) = Edge::new(slot, low, span, child) {
                        self.edges.push(edge);
                    } else {
                        continue;
                    }
                    pending.push_back((branch, depth + 1));
                }
            }
            self.nodes.push(Node {
                enabled: starts[0] as u32..self.transitions.len() as u32,
                edges: starts[1] as u32..self.edges.len() as u32,
                lookups: starts[2] as u32..self.lookups.len() as u32,
            });
        }
        root as u32
    }

    /// Replaces `enabled`, in no order. `queue` is scratch space.
    #[inline(always)]
    pub fn enable(
        &self,
        layout: &Layout,
        marking: &[Word],
        queue: &mut Vec<u32>,
        enabled: &mut Vec<BindingId>,
    ) {
        enabled.clear();
        // A node enters at most once. An entry is written first and kept only if its test holds,
        // which spares a branch.
        queue.resize(self.nodes.len() + 1, NOTHING);
        let (queue, mut end) = (&mut queue[..], 0);
        let mut enter = |queue: &mut [u32], node: u32, holds: bool| {
            queue[end] = node;
            end += usize::from(holds);
            end
        };
        let mut last = enter(queue, self.roots[0], true);
        layout.scan(
            marking,
            #[inline(always)]
            |field, value| {
                let Watched { list, last_code } = self.fields[field];
                let root = self.roots[(list + value.min(last_code.into()) as u32) as usize];
                last = enter(queue, root, root != NOTHING);
            },
        );
        let mut next = 0;
        while next < last {
            let node = &self.nodes[queue[next] as usize];
            next += 1;
            // A fixed number is copied and only some are kept, which spares a loop.
            let (first, count) = (node.enabled.start as usize, node.enabled.len());
            let length = enabled.len() + count;
            enabled.extend_from_slice(&self.transitions[first..first + COPIED]);
            if count > COPIED {
                enabled.extend_from_slice(&self.transitions[first + COPIED..first + count]);
            }
            enabled.truncate(length);
            for edge in part(&self.edges, &node.edges) {
                let value = marking[edge.word as usize] & edge.mask;
                last = enter(queue, edge.child, value.wrapping_sub(edge.low) <= edge.span);
            }
            for Lookup { slot, children } in part(&self.lookups, &node.lookups) {
                let child = part(&self.children, children)[slot.read(marking) as usize];
                last = enter(queue, child, child != NOTHING);
            }
        }
    }
}

impl Edge {
    /// `None` if no value of the field passes the test.
    fn new(slot: Slot, low: u64, span: u64, child: u32) -> Option<Self> {
        let (low, span) = match low.checked_add(span) {
            Some(high) => {
                (low << slot.shift, high.min(slot.mask()).checked_sub(low)? << slot.shift)
            }
            // The test leaves out the one value below `low`.
            None => (((low - 1) << slot.shift) + 1, u64::MAX - 1),
        };
        Some(Self { word: slot.word, child, mask: slot.mask() << slot.shift, low, span })
    }
}
