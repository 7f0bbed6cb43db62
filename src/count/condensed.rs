//! A graph with its components, as the methods that count paths see them.

use std::ops::Range;

use crate::graph::{Components, Graph, Node};
use crate::store::vector::prefetch;

/// How many nodes apart the phases of [`Condensed::fetch_ahead`] are.
const FETCH_PHASE: usize = 6;
/// About how many members of a component fit the cache.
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
    /// Each node's position among the members of its component.
    positions: Vec<Node>,
}

/// A strongly connected component. Its methods name a member by its position in `members`, which
/// is in ascending order.
pub(super) struct Scc<'a> {
    whole: &'a Condensed<'a>,
    component: Node,
    pub members: &'a [Node],
    pub k: u32,
    /// The arcs between members, if they have been [gathered](Self::gathered).
    inside: Option<Graph>,
}

impl<'a> Condensed<'a> {
    pub fn new(graph: &'a Graph, components: Components) -> Self {
        let members = components.members();
        let mut positions = vec![0; graph.node_count()];
        for component in members.nodes() {
            let row = members.successors(component).iter().zip(0..);
            row.for_each(|(&node, position)| positions[node as usize] = position);
        }
        Self { graph, components, members, positions }
    }

    /// The components of more than one node, in topological order.
    pub fn sccs(&self, k: u32) -> impl Iterator<Item = Scc<'_>> {
        self.members.nodes().map(move |of| self.scc(of, k)).filter(|scc| scc.len() > 1)
    }

    pub fn members_of(&self, components: Range<Node>) -> &[Node] {
        self.members.rows(components)
    }

    pub fn scc(&self, component: Node, k: u32) -> Scc<'_> {
        Scc { whole: self, component, members: self.members.successors(component), k, inside: None }
    }

    /// Prefetches what [`flow`](Self::flow) will read of the nodes that follow this component.
    /// Topological order jumps about the graph, and each phase needs what the one before fetched.
    #[inline]
    pub fn fetch_ahead<W>(&self, component: Node, inflow: &[W]) {
        let ahead = |at: usize, phases: usize| {
            self.members.target((at + phases * FETCH_PHASE).min(self.members.arc_count() - 1))
        };
        for at in self.members.arcs(component).take(FETCHED_MEMBERS) {
            self.graph.fetch_row(ahead(at, 3));
            self.graph.fetch_successors(ahead(at, 2));
            for &node in self.graph.successors(ahead(at, 1)) {
                self.components.fetch(node);
                prefetch(inflow, node as usize);
            }
            prefetch(inflow, ahead(at, 1) as usize);
            prefetch(&self.positions, ahead(at, 1) as usize);
        }
    }
}

impl Scc<'_> {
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

    /// Visits each successor of `member` in this component. For k = 1 a self-loop is left out.
    #[inline]
    pub fn each_inside(&self, member: usize, mut visit: impl FnMut(usize)) {
        if let Some(inside) = &self.inside {
            return inside.successors(member as Node).iter().for_each(|&next| visit(next as usize));
        }
        let node = self.members[member];
        self.whole.graph.for_each_distinct(node, |next| {
            if self.whole.components.of(next) == self.component && (self.k > 1 || next != node) {
                visit(self.whole.positions[next as usize] as usize);
            }
        });
    }

    /// The same component, for many passes: a small one gets its own copy of its arcs.
    pub fn gathered(&self) -> Self {
        Self { inside: (self.len() <= FETCHED_MEMBERS).then(|| self.to_graph(|_| {})), ..*self }
    }

    /// The arcs between members, with each row in the order that `arrange` leaves it in.
    fn to_graph(&self, arrange: impl Fn(&mut [Node])) -> Graph {
        let mut offsets = Vec::with_capacity(self.len() + 1);
        let mut targets = Vec::with_capacity(self.arc_count() as usize);
        offsets.push(0);
        for member in 0..self.len() {
            self.each_inside(member, |next| targets.push(next as Node));
            arrange(&mut targets[offsets[member]..]);
            offsets.push(targets.len());
        }
        Graph::new(offsets, targets)
    }

    /// The members in depth-first postorder from `root`. It calls `proceed(member, None)` on
    /// entering a member, and `proceed(member, Some(target))` for each back arc. The result is
    /// `None` as soon as one of these calls returns false.
    pub fn postorder<E>(
        &self,
        root: usize,
        mut proceed: impl FnMut(usize, Option<usize>) -> Result<bool, E>,
    ) -> Result<Option<Vec<usize>>, E> {
        const OPEN: u8 = 1;
        const DONE: u8 = 2;
        let mut marks = vec![0; self.len()];
        let mut stack = vec![root];
        let mut order = Vec::new();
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

    /// For each member, the first member of its class. Paths that end in one class can be added up,
    /// since they go on alike: no member of it has an arc to another component, and all or none
    /// close a lap. A member with an arc to another component is a class by itself.
    pub fn classes(&self) -> Vec<Node> {
        let mut firsts = [None; 2];
        let class = |(&node, position): (&Node, Node)| {
            let row = self.whole.graph.successors(node);
            if row.iter().any(|&next| self.whole.components.of(next) > self.component) {
                return position;
            }
            *firsts[usize::from(self.k == 1 && row.contains(&0))].get_or_insert(position)
        };
        self.members.iter().zip(0..).map(class).collect()
    }
}
