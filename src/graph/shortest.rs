//! Shortest paths from the initial marking.

use super::{Graph, Node};

/// The breadth-first tree of an occurrence graph, whose nodes are numbered breadth-first.
pub(crate) struct ShortestPaths {
    parents: Vec<Node>,
    /// The first node at each depth, then the number of nodes.
    levels: Vec<Node>,
}

impl ShortestPaths {
    pub fn new(graph: &Graph) -> Self {
        let (mut parents, mut levels) = (vec![0], vec![0, 1]);
        for node in graph.nodes() {
            if levels.last() == Some(&node) {
                levels.push(parents.len() as Node);
            }
            // The numbering makes each new target the next number.
            for &next in graph.successors(node) {
                if next as usize == parents.len() {
                    parents.push(node);
                }
            }
        }
        debug_assert_eq!(parents.len(), graph.node_count(), "not numbered breadth-first");
        Self { parents, levels }
    }

    /// The number of steps on a shortest path to `node`.
    pub fn depth(&self, node: Node) -> usize {
        self.levels.partition_point(|&first| first <= node) - 1
    }

    /// The number of nodes within `steps` steps of node 0. They are the first ones.
    pub fn nodes_within(&self, steps: u64) -> usize {
        self.levels[steps.saturating_add(1).min(self.levels.len() as u64 - 1) as usize] as usize
    }

    /// The node before `node` on its shortest path. Node 0 has none.
    pub fn parent(&self, node: Node) -> Option<Node> {
        (node != 0).then(|| self.parents[node as usize])
    }

    /// The nodes from 0 to `node`, both included: the first shortest path in binding order.
    pub fn path_to(&self, node: Node) -> Vec<Node> {
        let mut path: Vec<_> = std::iter::successors(Some(node), |&at| self.parent(at)).collect();
        path.reverse();
        path
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn depths_and_paths_follow_the_first_arcs() {
        let graph =
            Graph::from_rows([vec![1, 0, 2, 1], vec![3], vec![3, 4], vec![5], vec![], vec![0]]);
        let paths = ShortestPaths::new(&graph);
        assert_eq!(graph.nodes().map(|n| paths.depth(n)).collect::<Vec<_>>(), [0, 1, 1, 2, 2, 3]);
        assert_eq!([0, 1, 2, 3, u64::MAX].map(|steps| paths.nodes_within(steps)), [1, 3, 5, 6, 6]);
        assert_eq!(paths.path_to(5), [0, 1, 3, 5]);
        assert_eq!(paths.path_to(0), [0]);
    }
}
