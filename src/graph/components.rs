//! Strongly connected components, without recursion.
//!
//! Components are numbered in topological order: no arc leads to a lower one.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rayon::prelude::*;

use super::least::least_reached;
use super::{Graph, Node, NodeSet};
use crate::limits::{Limits, Pacer, Stop};
use crate::store::vector::prefetch;

/// The strongly connected components of a graph.
#[derive(Clone, Debug)]
pub(crate) struct Components {
    of: Vec<Node>,
    count: usize,
}

/// So many nodes are tried in parallel for an arc into the giant component, before the search
/// takes those that have none.
const WAVE: usize = if cfg!(test) { 4 } else { 1 << 15 };

/// A graph of so many nodes is tried for many small components.
const MANY_NODES: usize = if cfg!(test) { 6 } else { 1 << 17 };

/// About the nodes whose components one thread finds at a time.
const JOB: usize = if cfg!(test) { 2 } else { 1 << 12 };

const UNSEEN: Node = 0;
/// The visiting number of every node that is known to share a component with the pivot.
const GIANT: Node = 1;
/// Above every visiting number and component, so that arcs to a node so marked have no effect.
const APART: Node = Node::MAX;

impl Components {
    /// The components of a graph in which node 0 reaches every node, as in an occurrence graph.
    /// Component 0 is that of node 0.
    pub fn new(graph: &Graph, limits: &Limits) -> Result<Self, Stop> {
        let mut search = PearceSearch::new(graph, limits)?;
        match pivot(graph, false) {
            Some(pivot) if pivot != 0 && !soon_descends(graph, pivot, 0..1) => {
                search.all(Some(pivot))?
            }
            _ => search.around(0, |_| true)?,
        }
        Ok(search.finish())
    }

    /// The components that remain without the arcs into node 0, which is alone in component 0.
    pub fn opened(graph: &Graph, limits: &Limits) -> Result<Self, Stop> {
        let mut search = PearceSearch::new(graph, limits)?;
        search.low[0] = APART;
        search.all(pivot(graph, true))?;
        search.close(APART);
        Ok(search.finish())
    }

    /// As [`new`](Self::new) or [`opened`](Self::opened), but many small components are found in parallel.
    /// That takes about three times the work, and numbers them so that neighbours seldom share an arc.
    pub fn in_parallel(graph: &Graph, opened: bool, limits: &Limits) -> Result<Self, Stop> {
        match Self::by_classes(graph, opened, limits)? {
            Some(components) => Ok(components),
            None if opened => Self::opened(graph, limits),
            None => Self::new(graph, limits),
        }
    }

    /// Finds many small components in parallel, each within its [class](least_reached). `None` if
    /// the graph is small or seems to have a giant component.
    fn by_classes(graph: &Graph, opened: bool, limits: &Limits) -> Result<Option<Self>, Stop> {
        let nodes = graph.node_count();
        let descends = |node: Node| soon_descends(graph, node, Node::from(opened)..node / 4);
        if nodes < MANY_NODES || [2, 4].iter().any(|part| descends((nodes / part) as Node)) {
            return Ok(None);
        }
        limits.reserve(24 * nodes as u64)?;
        let Some(least) = least_reached(graph, opened, &mut limits.pacer())? else {
            return Ok(None);
        };
        let classes = Graph::from_arcs(nodes, least.iter().copied().zip(0..));
        let (order, mut positions) = (classes.rows(graph.nodes()), vec![0; nodes]);
        order.iter().zip(0..).for_each(|(&node, position)| positions[node as usize] = position);
        let mut starts = Vec::from_iter(
            order.iter().step_by(JOB).map(|&it| classes.arcs(least[it as usize]).start),
        );
        starts.push(nodes);
        starts.dedup();
        if starts.array_windows().any(|[from, to]| to - from > nodes / 2) {
            return Ok(None);
        }
        let within = |bounds: &[usize]| {
            let arcs = order[bounds[0]..bounds[1]].iter().map(|&node| {
                let inside = graph.successors(node).iter().map(|&next| next as usize);
                let (class, least, positions) = (least[node as usize], &least, &positions);
                inside
                    .filter(move |&next| least[next] == class)
                    .map(|next| positions[next] - bounds[0] as Node)
            });
            let graph = Graph::from_rows(arcs);
            let mut search = PearceSearch::new(&graph, limits)?;
            search.all(None).map(|()| search.finish())
        };
        let parts: Vec<_> = starts.par_windows(2).map(within).collect::<Result<_, _>>()?;
        let (mut by_position, mut count) = (Vec::with_capacity(nodes), 0);
        for part in parts {
            by_position.extend(part.of.iter().map(|of| of + count as Node));
            count += part.count;
        }
        positions.par_iter_mut().for_each(|it| *it = by_position[*it as usize]);
        Ok(Some(Self { of: positions, count }))
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// The component that holds `node`.
    #[inline]
    pub fn of(&self, node: Node) -> Node {
        self.of[node as usize]
    }

    /// Asks for what [`of`](Self::of) will read.
    #[inline]
    pub fn fetch(&self, node: Node) {
        prefetch(&self.of, node as usize);
    }

    /// A row for each component, with its nodes in ascending order.
    pub fn members(&self) -> Graph {
        Graph::from_arcs(self.count, self.of.iter().copied().zip(0..))
    }

    /// For each component, whether no arc leaves it.
    pub fn terminal(&self, graph: &Graph) -> Vec<bool> {
        let terminal = Vec::from_iter((0..self.count).map(|_| AtomicBool::new(true)));
        if self.count > 1 {
            let leaves = |&node: &Node| {
                graph.successors(node).iter().any(|&next| self.of(next) != self.of(node))
            };
            let exits = graph.nodes().into_par_iter().filter(leaves);
            exits.for_each(|node| terminal[self.of(node) as usize].store(false, Relaxed));
        }
        terminal.into_iter().map(AtomicBool::into_inner).collect()
    }

    /// The acyclic graph of the components, with parallel arcs merged.
    pub fn condensation(&self, graph: &Graph) -> Graph {
        let arcs = graph.pairs().map(|(source, target)| (self.of(source), self.of(target)));
        Graph::from_arcs(self.count, arcs.filter(|(source, target)| source != target)).merged()
    }
}

/// A node that is likely to lie in the largest component: where a walk from the middle node, always
/// to the lowest successor, closes a cycle or comes to node 0, which it shuns if `opened`.
fn pivot(graph: &Graph, opened: bool) -> Option<Node> {
    let (mut seen, mut node) = (NodeSet::new(graph.node_count()), graph.nodes().end / 2);
    while node != 0 && seen.insert(node) {
        let successors = graph.successors(node).iter().copied();
        node = successors.filter(|&next| next != node && !(opened && next == 0)).min()?;
    }
    (node != 0 || !opened).then_some(node)
}

/// Whether a short search from `node`, lowest nodes first, comes to one of the `goals`. It
/// leaves out the nodes below those.
fn soon_descends(graph: &Graph, node: Node, goals: Range<Node>) -> bool {
    let (mut seen, mut open) =
        (NodeSet::new(graph.node_count()), BinaryHeap::from([Reverse(node)]));
    for _ in 0..graph.node_count() / 256 {
        let Some(Reverse(node)) = open.pop() else { break };
        let successors = graph.successors(node).iter().copied().filter(|&next| next >= goals.start);
        open.extend(successors.filter(|&next| seen.insert(next)).map(Reverse));
        if open.peek().is_some_and(|lowest| goals.contains(&lowest.0)) {
            return true;
        }
    }
    false
}

/// Pearce's form of Tarjan's algorithm, which keeps one number per node: first the lowest visiting
/// number that the node is known to reach, then its component, counted down from the top.
///
/// Most large occurrence graphs have one giant component, in which a depth-first search would miss
/// the cache at every arc. So among the nodes that a pivot reaches, an arc to one marked [`GIANT`]
/// is looked for first: it settles all that is on the stack, whose other arcs are never followed.
struct PearceSearch<'a> {
    graph: &'a Graph,
    low: Vec<Node>,
    component: Node,
    pacer: Pacer<'a>,
}

/// Where the depth-first search heads, to meet the giant component soon.
#[derive(Clone, Copy, PartialEq)]
enum Aim {
    Nothing,
    /// Down, since the pivot is a low node.
    Pivot,
    /// Up, to the nodes that are done.
    Settled,
}

struct Call {
    node: Node,
    number: Node,
    arc: usize,
}

impl<'a> PearceSearch<'a> {
    fn new(graph: &'a Graph, limits: &'a Limits) -> Result<Self, Stop> {
        limits.reserve(4 * graph.node_count() as u64)?;
        let low = vec![UNSEEN; graph.node_count()];
        Ok(Self { graph, low, component: APART - 1, pacer: limits.pacer() })
    }

    fn finish(mut self) -> Components {
        self.low.iter_mut().for_each(|component| *component -= self.component + 1);
        Components { of: self.low, count: (APART - 1 - self.component) as usize }
    }

    /// Makes a component of the nodes with this mark.
    fn close(&mut self, mark: Node) {
        self.low.iter_mut().filter(|low| **low == mark).for_each(|low| *low = self.component);
        self.component -= 1;
    }

    fn all(&mut self, pivot: Option<Node>) -> Result<(), Stop> {
        if let Some(pivot) = pivot {
            let reached = self.reached_from(pivot)?;
            self.around(pivot, |node| reached.contains(node))?;
        }
        self.tarjan(self.graph.nodes(), Aim::Nothing, |_| true).map(drop)
    }

    /// One sweep upwards, which reads most arcs in order. Only what lies behind it must wait in a list.
    fn reached_from(&mut self, pivot: Node) -> Result<NodeSet, Stop> {
        let (mut reached, mut behind) = (NodeSet::new(self.low.len()), VecDeque::new());
        reached.insert(pivot);
        for sweep in pivot..self.graph.nodes().end {
            behind.extend(reached.contains(sweep).then_some(sweep));
            while let Some(node) = behind.pop_front() {
                self.pacer.tick()?;
                if node == 0 && self.low[0] == APART {
                    continue;
                }
                for &next in self.graph.successors(node) {
                    if next > sweep {
                        reached.add(next);
                    } else if reached.insert(next) {
                        behind.push_back(next);
                    }
                }
            }
        }
        Ok(reached)
    }

    /// Finds the components of the nodes that `pivot` reaches.
    fn around(&mut self, pivot: Node, reached: impl Fn(Node) -> bool + Sync) -> Result<(), Stop> {
        self.low[pivot as usize] = GIANT;
        let (graph, mut aim, mut settled) = (self.graph, Aim::Pivot, Vec::new());
        // From the last node down, because most arcs of a breadth-first numbering lead upwards.
        for first in graph.nodes().step_by(WAVE).rev() {
            let (wave, low) =
                (first..first.saturating_add(WAVE as Node).min(graph.nodes().end), &self.low);
            let settle = |node| match low[node as usize] {
                UNSEEN if reached(node) && leads_to_giant(graph, low, node) => GIANT,
                mark => mark,
            };
            wave.clone()
                .into_par_iter()
                .with_min_len(WAVE / 64)
                .map(settle)
                .collect_into_vec(&mut settled);
            self.low[first as usize..][..wave.len()].copy_from_slice(&settled);
            self.pacer.spend(wave.len() as u64)?;
            aim = self.tarjan(wave, aim, &reached)?;
        }
        self.close(GIANT);
        Ok(())
    }

    /// Returns the aim for the next starts.
    fn tarjan(
        &mut self,
        starts: Range<Node>,
        mut aim: Aim,
        is_start: impl Fn(Node) -> bool,
    ) -> Result<Aim, Stop> {
        let Self { graph, low, component, pacer } = self;
        let (mut calls, mut stack, mut number) =
            (Vec::<Call>::new(), Vec::<Node>::new(), GIANT + 1);
        for start in starts.rev() {
            if low[start as usize] != UNSEEN || !is_start(start) {
                continue;
            }
            let mut call = Call { node: start, number, arc: graph.arcs(start).start };
            low[start as usize] = number;
            number += 1;
            let mut just_entered = true;
            loop {
                let (node, end) = (call.node as usize, graph.arcs(call.node).end);
                let mut nearest = None;
                if std::mem::take(&mut just_entered) {
                    if aim != Aim::Nothing && leads_to_giant(graph, low, call.node) {
                        let callers = calls.drain(..).map(|caller| caller.node);
                        callers
                            .chain(stack.drain(..))
                            .for_each(|member| low[member as usize] = GIANT);
                        (low[node], number, aim) = (GIANT, GIANT + 1, Aim::Settled);
                        pacer.tick()?;
                        break;
                    }
                    let successors = graph.successors(call.node).iter().copied();
                    successors.clone().for_each(|next| graph.fetch_row(next));
                    let unseen = successors.filter(|&next| low[next as usize] == UNSEEN);
                    nearest = match aim {
                        Aim::Nothing => None,
                        Aim::Pivot => unseen.min(),
                        Aim::Settled => unseen.max(),
                    };
                }
                while call.arc < end && low[graph.target(call.arc) as usize] != UNSEEN {
                    low[node] = low[node].min(low[graph.target(call.arc) as usize]);
                    call.arc += 1;
                }
                if call.arc < end {
                    let next = nearest.unwrap_or(graph.target(call.arc));
                    just_entered = true;
                    calls.push(call);
                    call = Call { node: next, number, arc: graph.arcs(next).start };
                    low[next as usize] = number;
                    number += 1;
                    continue;
                }
                pacer.tick()?;
                if low[node] == call.number {
                    while let Some(member) = stack.pop_if(|top| low[*top as usize] >= call.number) {
                        low[member as usize] = *component;
                    }
                    low[node] = *component;
                    *component -= 1;
                    number = call.number;
                } else {
                    stack.push(call.node);
                }
                let Some(caller) = calls.pop() else { break };
                call = caller;
            }
        }
        Ok(aim)
    }
}

#[inline]
fn leads_to_giant(graph: &Graph, low: &[Node], node: Node) -> bool {
    graph.successors(node).iter().any(|&next| low[next as usize] == GIANT)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::graph::testing::{cases, occurrence_graphs};

    fn reaches(graph: &Graph, from: Node, to: Node) -> bool {
        let mut seen = vec![from];
        for _ in graph.nodes() {
            seen.extend(seen.clone().iter().flat_map(|&node| graph.successors(node)));
            seen.sort_unstable();
            seen.dedup();
        }
        seen.contains(&to)
    }

    fn check(graph: &Graph, components: &Components) {
        let (terminal, dag) = (components.terminal(graph), components.condensation(graph));
        for a in graph.nodes() {
            let of = components.of(a);
            let reached: Vec<_> = graph.nodes().filter(|&b| reaches(graph, a, b)).collect();
            let mutual: Vec<_> =
                reached.iter().copied().filter(|&b| reaches(graph, b, a)).collect();
            assert_eq!(components.members().successors(of), mutual);
            assert_eq!(terminal[of as usize], reached == mutual);
            assert_eq!(terminal[of as usize], dag.successors(of).is_empty());
        }
        assert!(dag.pairs().all(|(source, target)| source < target));
        assert!(dag.nodes().all(|of| !components.members().successors(of).is_empty()));
    }

    proptest! {
        #![proptest_config(cases(200))]

        #[test]
        fn components_are_the_classes_of_mutual_reachability(graph in occurrence_graphs(10, 3)) {
            let limits = Limits::default();
            check(&graph, &Components::new(&graph, &limits).unwrap());
            let opened = Graph::from_arcs(graph.node_count(), graph.pairs().filter(|arc| arc.1 != 0));
            check(&opened, &Components::opened(&graph, &limits).unwrap());
            check(&graph, &Components::in_parallel(&graph, false, &limits).unwrap());
            check(&opened, &Components::in_parallel(&graph, true, &limits).unwrap());
        }
    }

    #[test]
    fn a_long_cycle_needs_no_stack() {
        let n = 200_000;
        let next = |node: Node| if node < n / 2 { n - 1 - node } else { (n - node) % (n / 2) };
        let graph = Graph::from_rows((0..n).map(|node| [next(node)]));
        assert_eq!(Components::new(&graph, &Limits::default()).unwrap().count(), 1);
    }
}
