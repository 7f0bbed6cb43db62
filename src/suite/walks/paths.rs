//! The requirements of the path criteria: which paths they are, one at a time, and which of them
//! a suite holds. Every prefix of a requirement is one, so they form a tree.

use crate::count::{Criterion, PathOptions};
use crate::graph::{Graph, Node};

/// Which paths a criterion requires.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PathRule {
    /// How many times a path may visit one node.
    pub repeats: u64,
    /// A path may also end with one more visit to node 0.
    pub closes: bool,
    pub max_length: u64,
}

impl PathRule {
    pub fn new(criterion: Criterion, options: &PathOptions) -> Self {
        let repeats = match criterion {
            Criterion::Paths => u64::MAX,
            Criterion::KMarkingPaths => options.k.into(),
            _ => 1,
        };
        let max_length = options.max_length.unwrap_or(u64::MAX);
        Self { repeats, closes: criterion == Criterion::SimplePaths, max_length }
    }

    /// Whether a cycle makes the requirements infinitely many.
    pub fn is_unlimited(self) -> bool {
        self.repeats == u64::MAX && self.max_length == u64::MAX
    }
}

/// A path that is a requirement, to which nodes are pushed and from which they are popped.
pub(super) struct Prefix {
    pub rule: PathRule,
    pub path: Vec<Node>,
    /// How many times the path holds each node.
    pub visits: Vec<u64>,
}

impl Prefix {
    /// The path of node 0 alone, in a graph of this many nodes.
    pub fn new(rule: PathRule, nodes: usize) -> Self {
        let mut prefix = Self { rule, path: Vec::new(), visits: vec![0; nodes] };
        prefix.push(0);
        prefix
    }

    pub fn last(&self) -> Node {
        self.path[self.path.len() - 1]
    }

    /// Whether it is still a requirement with `next` added.
    #[inline]
    pub fn admits(&self, next: Node) -> bool {
        self.path.len() as u64 <= self.rule.max_length && self.may_visit(next)
    }

    #[inline]
    fn may_visit(&self, next: Node) -> bool {
        let PathRule { repeats, closes, .. } = self.rule;
        self.visits[0] <= repeats && (self.visits[next as usize] < repeats || closes && next == 0)
    }

    #[inline]
    pub fn push(&mut self, next: Node) {
        self.visits[next as usize] += 1;
        self.path.push(next);
    }

    #[inline]
    pub fn pop(&mut self) {
        if let Some(last) = self.path.pop() {
            self.visits[last as usize] -= 1;
        }
    }

    pub fn restart(&mut self) {
        while self.path.len() > 1 {
            self.pop();
        }
    }
}

/// Lists requirements depth-first, in memory for one path.
pub(crate) struct Paths<'a> {
    graph: &'a Graph,
    prefix: Prefix,
    /// For each node of the path, its next arc to try.
    cursors: Vec<usize>,
    started: bool,
}

impl<'a> Paths<'a> {
    /// The graph has no parallel arcs.
    pub fn new(graph: &'a Graph, rule: PathRule) -> Self {
        let prefix = Prefix::new(rule, graph.node_count());
        Self { graph, prefix, cursors: vec![0], started: false }
    }

    /// Moves to the next requirement, and is false after the last.
    pub fn advance(&mut self) -> bool {
        if !std::mem::replace(&mut self.started, true) {
            return true;
        }
        while let Some(cursor) = self.cursors.last_mut() {
            let mut arcs = *cursor..self.graph.arcs(self.prefix.last()).end;
            if let Some(arc) = arcs.find(|&arc| self.prefix.admits(self.graph.target(arc))) {
                *cursor = arc + 1;
                let next = self.graph.target(arc);
                self.prefix.push(next);
                self.cursors.push(self.graph.arcs(next).start);
                return true;
            }
            self.cursors.pop();
            self.prefix.pop();
        }
        false
    }

    pub fn path(&self) -> &[Node] {
        &self.prefix.path
    }

    /// Whether no other requirement starts with this one.
    pub fn is_maximal(&self) -> bool {
        !self.graph.successors(self.prefix.last()).iter().any(|&next| self.prefix.admits(next))
    }

    /// Whether a maximal path would go on but for the limit on its length.
    pub fn is_cut_short(&self) -> bool {
        self.graph.successors(self.prefix.last()).iter().any(|&next| self.prefix.may_visit(next))
    }
}

/// The paths of a suite's tests, and so all their prefixes.
#[derive(Default)]
pub(crate) struct PathSet {
    sorted: Vec<Vec<Node>>,
}

impl PathSet {
    /// Each path starts at node 0.
    pub fn new(mut paths: Vec<Vec<Node>>) -> Self {
        paths.sort_unstable();
        Self { sorted: paths }
    }

    pub fn contains(&self, prefix: &[Node]) -> bool {
        let first = self.sorted.partition_point(|path| &path[..] < prefix);
        self.sorted.get(first).is_some_and(|path| path.starts_with(prefix))
    }

    /// How many distinct prefixes of the paths are requirements. The paths are sorted, so the
    /// prefixes of one that were counted already are just those that it shares with the one before.
    pub fn count(&self, rule: PathRule) -> u64 {
        let nodes = self.sorted.iter().flatten().max().map_or(1, |&last| last as usize + 1);
        let mut prefix = Prefix::new(rule, nodes);
        let mut before = &[][..];
        let mut count = 0;
        for path in &self.sorted {
            prefix.restart();
            while let Some(&next) = path.get(prefix.path.len()).filter(|&&next| prefix.admits(next))
            {
                prefix.push(next);
            }
            let shared = path.iter().zip(before).take_while(|(a, b)| a == b).count();
            count += prefix.path.len().saturating_sub(shared) as u64;
            before = path;
        }
        count
    }
}
