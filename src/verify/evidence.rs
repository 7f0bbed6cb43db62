//! The path that shows why a CTL formula holds, as far as one path can.

use std::collections::VecDeque;

use hashbrown::HashMap;

use crate::graph::Node;
use crate::limits::cancellation_point;
use crate::property::{Literal, Operator, Paths, Subformulas};

/// A run through a graph.
pub(super) struct Path {
    /// It starts with node 0.
    pub prefix: Vec<Node>,
    /// It goes on from the last node of `prefix`, and ends there. It may be empty.
    pub cycle: Vec<Node>,
}

impl Path {
    /// The same run, with its cycle begun as early as it can be.
    pub fn lasso(mut prefix: Vec<Node>, cycle: Vec<Node>) -> Self {
        let mut cycle = VecDeque::from(cycle);
        while let [.., before, _] = prefix[..]
            && before == cycle[(2 * cycle.len() - 2) % cycle.len()]
        {
            prefix.pop();
            cycle.rotate_right(1);
        }
        Self { prefix, cycle: cycle.into() }
    }
}

/// A graph with what is known of the subformulas in its nodes.
pub(super) trait Labelled {
    /// False also if it is not known.
    fn holds(&self, node: Node, literal: Literal) -> bool;

    /// At least the successors from which the labels of this node were inferred.
    fn successors(&self, node: Node) -> &[Node];

    fn is_dead(&self, node: Node) -> bool;
}

/// Whether there is more to show of a literal than that it holds.
fn needs_path(formula: &Subformulas, literal: Literal) -> bool {
    match formula.operator(literal) {
        Operator::State(_) => false,
        Operator::And(parts) => {
            parts.iter().any(|it| needs_path(formula, it.being(literal.is_positive)))
        }
        Operator::Next(_) => literal.is_positive,
        Operator::Until(paths, ..) => (*paths == Paths::Some) == literal.is_positive,
    }
}

/// A node, with what is still to be shown there.
type Pair = (Node, Literal);

/// A breadth-first search of pairs. Going on to a part of a literal takes no step.
struct Explainer<'a, G> {
    graph: &'a G,
    formula: &'a Subformulas,
    /// The pairs that have been met, each with the position of its parent and whether a step led to it.
    pairs: Vec<(Pair, u32, bool)>,
    /// By literal and node.
    is_met: Vec<Vec<bool>>,
}

/// A shortest path for a literal that holds in node 0, or a lasso if no finite path will do.
pub(super) fn explain(graph: &impl Labelled, formula: &Subformulas, root: Literal) -> Option<Path> {
    needs_path(formula, root).then_some(())?;
    let is_met = vec![Vec::new(); 2 * formula.operators.len()];
    let mut this = Explainer { graph, formula, pairs: Vec::new(), is_met };
    this.meet((0, root), 0, false);
    let mut level = 0..0;
    while level.end < this.pairs.len() {
        level = level.end..level.end;
        while level.end < this.pairs.len() {
            if this.is_shown(level.end) {
                return Some(Path { prefix: this.way_to(level.end), cycle: Vec::new() });
            }
            level.end += 1;
        }
        level.clone().for_each(|at| this.step_from(at));
    }
    this.lasso()
}

impl<G: Labelled> Explainer<'_, G> {
    fn meet(&mut self, pair @ (node, literal): Pair, parent: usize, is_step: bool) {
        let row = &mut self.is_met[2 * literal.index() + usize::from(literal.is_positive)];
        row.resize(row.len().max(node as usize + 1), false);
        if self.graph.holds(node, literal) && !std::mem::replace(&mut row[node as usize], true) {
            self.pairs.push((pair, parent as u32, is_step));
        }
    }

    /// Whether a path can end with a pair. If not, the parts that may be shown in its place are met.
    fn is_shown(&mut self, at: usize) -> bool {
        let (formula, (node, literal)) = (self.formula, self.pairs[at].0);
        let first_of = |all: &[Literal]| all.iter().copied().find(|&it| needs_path(formula, it));
        let part = match *formula.operator(literal) {
            _ if !needs_path(formula, literal) => return true,
            Operator::And(ref all) if literal.is_positive => first_of(all),
            Operator::And(ref all) => {
                all.iter().for_each(|&part| self.meet((node, !part), at, false));
                None
            }
            Operator::Until(_, _, goal) if literal.is_positive => Some(goal),
            Operator::Until(..) if self.graph.is_dead(node) => return true,
            Operator::Until(_, before, goal) if self.graph.holds(node, !before) => {
                first_of(&[!before, !goal]).or(Some(!before))
            }
            _ => None,
        };
        part.into_iter().for_each(|part| self.meet((node, part), at, false));
        false
    }

    fn step_from(&mut self, at: usize) {
        cancellation_point();
        let (graph, (node, literal)) = (self.graph, self.pairs[at].0);
        let later = match *self.formula.operator(literal) {
            Operator::Next(part) => part,
            Operator::Until(_, before, _) if !literal.is_positive || graph.holds(node, before) => {
                literal
            }
            _ => return,
        };
        graph.successors(node).iter().for_each(|&next| self.meet((next, later), at, true));
    }

    fn way_to(&self, mut at: usize) -> Vec<Node> {
        let mut nodes = vec![self.pairs[at].0.0];
        while at > 0 {
            let (_, parent, is_step) = self.pairs[at];
            at = parent as usize;
            nodes.extend(is_step.then_some(self.pairs[at].0.0));
        }
        nodes.reverse();
        nodes
    }

    /// A run on which the goal of an `until` never comes.
    fn lasso(&self) -> Option<Path> {
        let is_endless = |it: Literal| {
            !it.is_positive && matches!(self.formula.operator(it), Operator::Until(..))
        };
        let at = self.pairs.iter().position(|((_, literal), ..)| is_endless(*literal))?;
        let ((start, literal), mut nodes) = (self.pairs[at].0, self.way_to(at));
        let mut positions: HashMap<_, _> = HashMap::from([(start, nodes.len())]);
        loop {
            let all = self.graph.successors(nodes[nodes.len() - 1]).iter().copied();
            let next = all.filter(|&it| self.graph.holds(it, literal));
            // Low numbers lie near the start, and so tend to close the cycle soon.
            let next = next.min_by_key(|it| (!positions.contains_key(it), *it))?;
            nodes.push(next);
            if let Some(position) = positions.insert(next, nodes.len()) {
                let cycle = nodes.split_off(position);
                return Some(Path::lasso(nodes, cycle));
            }
        }
    }
}
