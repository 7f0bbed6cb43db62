//! Dynamic programming over the condensation.
//!
//! A path never returns to a component that it has left, so the limit on visits binds only inside
//! each. Components are crossed in topological order: from the paths that enter at each member to
//! the paths that end at each. How to cross one is the caller's choice.

use std::mem::take;

use super::budget::{Budget, Halt};
use super::weight::{Weight, geometric};
use crate::graph::{Components, Graph, Node};
use crate::store::vector::prefetch;

/// The nodes between two stages of fetching ahead, and the most of a component that a cache holds.
const FETCH_STAGE: usize = 6;
const FETCHED_MEMBERS: usize = 1 << 12;

/// The paths from the initial marking, and for k = 1 the ways to close one on it.
#[derive(Clone, Debug, Default)]
pub(super) struct Totals<W> {
    pub paths: W,
    pub laps: W,
}

/// A graph with its components. For k = 1 the arcs into node 0 only close laps, so the components
/// may be those of [`Components::opened`].
pub(super) struct Condensed<'a> {
    pub graph: &'a Graph,
    pub components: Components,
    members: Graph,
    /// Each node's place among the members of its component.
    places: Vec<Node>,
}

/// One component of more than one node. Its members go by their places, in ascending order.
pub(super) struct Part<'a> {
    whole: &'a Condensed<'a>,
    component: Node,
    pub members: &'a [Node],
    pub k: u32,
    /// The arcs between members, if they have been [gathered](Self::gathered).
    inside: Option<Graph>,
}

impl<'a> Condensed<'a> {
    pub fn new(graph: &'a Graph, components: Components) -> Self {
        let (members, mut places) = (components.members(), vec![0; graph.node_count()]);
        for component in members.nodes() {
            let row = members.successors(component).iter().zip(0..);
            row.for_each(|(&node, place)| places[node as usize] = place);
        }
        Self { graph, components, members, places }
    }

    /// The components of more than one node, in topological order.
    pub fn parts(&self, k: u32) -> impl Iterator<Item = Part<'_>> {
        self.members.nodes().map(move |of| self.part(of, k)).filter(|part| part.len() > 1)
    }

    fn part(&self, component: Node, k: u32) -> Part<'_> {
        Part {
            whole: self,
            component,
            members: self.members.successors(component),
            k,
            inside: None,
        }
    }

    /// Asks for what [`flow`](Self::flow) will read of the nodes that follow this component.
    /// Topological order jumps about the graph, and each stage needs what the one before asked for.
    #[inline]
    fn fetch_ahead<W>(&self, component: Node, inflow: &[W]) {
        let ahead = |at: usize, stages: usize| {
            self.members.target((at + stages * FETCH_STAGE).min(self.members.arc_count() - 1))
        };
        for at in self.members.arcs(component).take(FETCHED_MEMBERS) {
            self.graph.fetch_row(ahead(at, 3));
            self.graph.fetch_successors(ahead(at, 2));
            for &node in self.graph.successors(ahead(at, 1)) {
                self.components.fetch(node);
                prefetch(inflow, node as usize);
            }
            prefetch(inflow, ahead(at, 1) as usize);
            prefetch(&self.places, ahead(at, 1) as usize);
        }
    }

    /// Weighs the paths that hold each node at most `k` times.
    ///
    /// `cross` maps the paths that enter a component at each member to those that end at each. It
    /// may move weight between members that have the same [`Part::classes`].
    pub fn flow<W: Weight>(
        &self,
        k: u32,
        one: &W,
        budget: &mut Budget<'_>,
        mut cross: impl FnMut(&Part<'_>, Vec<W>, &mut Budget<'_>) -> Result<Vec<W>, Halt>,
    ) -> Result<Totals<W>, Halt> {
        let mut linear = Budget::unlimited(budget.limits);
        budget.limits.reserve((2 * size_of::<W>() * self.graph.node_count()) as u64)?;
        let stays = geometric(&one.clone().stepped(), k, one, &mut linear)?;
        let mut inflow = vec![W::default(); self.graph.node_count()];
        inflow[0] = one.clone();
        let mut totals = Totals::<W>::default();
        let mut leave = |node: Node, mut here: W, inflow: &mut [W], budget: &mut Budget<'_>| {
            // One number for each node is a linear pass, but one for each length as well is not.
            let additions = 1 + self.graph.arcs(node).len() as u64;
            budget.spend(here.surplus() * additions)?;
            totals.paths.add(&here);
            here.step();
            let component = self.components.of(node);
            let exits = self.members.node_count() > component as usize + 1;
            if k == 1 && self.graph.successors(node).contains(&0) {
                totals.laps.add(&here);
            }
            if exits {
                self.graph.for_each_distinct(node, |next| {
                    if self.components.of(next) > component {
                        inflow[next as usize].add(&here);
                    }
                });
            }
            linear.spend(here.cost() * additions)
        };
        for component in self.members.nodes() {
            self.fetch_ahead(component, &inflow);
            let part = self.part(component, k);
            if let &[node] = part.members {
                let here = take(&mut inflow[node as usize]);
                let loops = k > 1 && self.graph.successors(node).contains(&node);
                leave(node, if loops { here.times(&stays) } else { here }, &mut inflow, budget)?;
                continue;
            }
            let entering = part.members.iter().map(|&node| take(&mut inflow[node as usize]));
            let entering: Vec<W> = entering.collect();
            if !entering.iter().all(W::is_zero) {
                for (&node, here) in part.members.iter().zip(cross(&part, entering, budget)?) {
                    leave(node, here, &mut inflow, budget)?;
                }
            }
        }
        Ok(totals)
    }
}

impl Part<'_> {
    pub fn len(&self) -> usize {
        self.members.len()
    }

    /// The number of arcs that leave a member, wherever they lead.
    pub fn degree(&self, member: usize) -> u64 {
        self.whole.graph.arcs(self.members[member]).len() as u64
    }

    pub fn arc_count(&self) -> u64 {
        (0..self.len()).map(|member| self.degree(member)).sum()
    }

    /// Visits each member that follows `member`. A self-loop is of no use for k = 1.
    #[inline]
    pub fn each_inside(&self, member: usize, mut visit: impl FnMut(usize)) {
        if let Some(inside) = &self.inside {
            return inside.successors(member as Node).iter().for_each(|&next| visit(next as usize));
        }
        let node = self.members[member];
        self.whole.graph.for_each_distinct(node, |next| {
            if self.whole.components.of(next) == self.component && (self.k > 1 || next != node) {
                visit(self.whole.places[next as usize] as usize);
            }
        });
    }

    /// The same component, for many passes: a small one gets its own copy of its arcs.
    pub fn gathered(&self) -> Self {
        Self { inside: (self.len() <= FETCHED_MEMBERS).then(|| self.to_graph(|_| {})), ..*self }
    }

    /// The arcs between members, with each row in the order that `arrange` leaves it in.
    fn to_graph(&self, arrange: impl Fn(&mut [Node])) -> Graph {
        let (mut offsets, mut targets) =
            (Vec::with_capacity(self.len() + 1), Vec::with_capacity(self.arc_count() as usize));
        offsets.push(0);
        for member in 0..self.len() {
            self.each_inside(member, |next| targets.push(next as Node));
            arrange(&mut targets[offsets[member]..]);
            offsets.push(targets.len());
        }
        Graph::new(offsets, targets)
    }

    /// The members in depth-first postorder from `root`. `proceed` hears of each member, and again
    /// with the target of each of its arcs backwards. The result is `None` as soon as it says no.
    pub fn postorder<E>(
        &self,
        root: usize,
        mut proceed: impl FnMut(usize, Option<usize>) -> Result<bool, E>,
    ) -> Result<Option<Vec<usize>>, E> {
        const OPEN: u8 = 1;
        const DONE: u8 = 2;
        let (mut marks, mut stack, mut order) = (vec![0; self.len()], vec![root], Vec::new());
        while let Some(&member) = stack.last() {
            if marks[member] != 0 {
                if std::mem::replace(&mut marks[member], DONE) == OPEN {
                    order.push(member);
                }
                stack.pop();
                continue;
            }
            marks[member] = OPEN;
            let mut going = proceed(member, None);
            self.each_inside(member, |next| match marks[next] {
                OPEN if matches!(going, Ok(true)) => going = proceed(member, Some(next)),
                0 => stack.push(next),
                _ => {}
            });
            if !going? {
                return Ok(None);
            }
        }
        Ok(Some(order))
    }

    /// The component as a graph of its own, with sorted rows and no parallel arcs.
    pub fn shape(&self) -> Graph {
        self.to_graph(<[Node]>::sort_unstable)
    }

    /// For each member, the first one at which a path may end to the same effect: neither has an
    /// arc to another component, and both or neither close a lap.
    pub fn classes(&self) -> Vec<Node> {
        let mut firsts = [None; 2];
        let class = |(&node, place): (&Node, Node)| {
            let row = self.whole.graph.successors(node);
            if row.iter().any(|&next| self.whole.components.of(next) > self.component) {
                return place;
            }
            *firsts[usize::from(self.k == 1 && row.contains(&0))].get_or_insert(place)
        };
        self.members.iter().zip(0..).map(class).collect()
    }
}
