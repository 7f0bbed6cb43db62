//! The compact graph, its strongly connected components and their condensation.

/// A node of a [`Graph`].
pub(crate) type Node = u32;

/// A directed multigraph in compressed rows.
///
/// In an occurrence graph node 0 is the initial marking, every node is reachable from it, nodes
/// are numbered breadth-first, and a node's arcs are in binding order, with parallel arcs and
/// self-loops kept. Arcs carry no labels: firing the marking again gives them in the same order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Graph {
    offsets: Vec<usize>,
    targets: Vec<Node>,
}

impl Graph {
    /// Node `n` leads to `targets[offsets[n]..offsets[n + 1]]`.
    pub fn new(offsets: Vec<usize>, targets: Vec<Node>) -> Self {
        debug_assert_eq!(offsets.last(), Some(&targets.len()));
        Self { offsets, targets }
    }

    pub fn from_rows<R: IntoIterator<Item = Node>>(rows: impl IntoIterator<Item = R>) -> Self {
        let (mut offsets, mut targets) = (vec![0], Vec::new());
        for row in rows {
            targets.extend(row);
            offsets.push(targets.len());
        }
        Self { offsets, targets }
    }

    pub fn node_count(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn arc_count(&self) -> usize {
        self.targets.len()
    }

    pub fn nodes(&self) -> std::ops::Range<Node> {
        0..self.node_count() as Node
    }

    /// The numbers of the arcs that leave `node`, among all arcs.
    #[inline]
    pub fn arcs(&self, node: Node) -> std::ops::Range<usize> {
        self.offsets[node as usize]..self.offsets[node as usize + 1]
    }

    #[inline]
    pub fn target(&self, arc: usize) -> Node {
        self.targets[arc]
    }

    #[inline]
    pub fn successors(&self, node: Node) -> &[Node] {
        &self.targets[self.arcs(node)]
    }
}
