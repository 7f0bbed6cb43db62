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

/// A shortest path for a literal that holds in node 0, or a lasso if no finite path will do.
pub(super) fn explain(graph: &impl Labelled, formula: &Subformulas, root: Literal) -> Option<Path> {
    needs_path(formula, root).then_some(())?;
    // A node with what is still to be shown there. Going on to a part of that takes no step.
    type Pair = (Node, Literal);
    let mut parents: HashMap<Pair, Option<(Pair, bool)>> = HashMap::new();
    let mut due = VecDeque::from([((0, root), None)]);
    let way_to = |parents: &HashMap<Pair, Option<(Pair, bool)>>, mut pair: Pair| {
        let mut nodes = vec![pair.0];
        while let Some((parent, is_step)) = parents[&pair] {
            nodes.extend(is_step.then_some(parent.0));
            pair = parent;
        }
        nodes.reverse();
        nodes
    };
    let mut endless = None;
    while let Some((pair @ (node, literal), parent)) = due.pop_front() {
        cancellation_point();
        if parents.try_insert(pair, parent).is_err() {
            continue;
        }
        let first_of = |all: &[Literal]| all.iter().copied().find(|&it| needs_path(formula, it));
        // The literals that may be shown here in its place, and the one for a successor.
        let (mut parts, mut later) = (Vec::new(), None);
        let mut is_shown = false;
        match *formula.operator(literal) {
            _ if !needs_path(formula, literal) => is_shown = true,
            Operator::And(ref all) if literal.is_positive => parts.extend(first_of(all)),
            Operator::And(ref all) => parts.extend(all.iter().map(|&part| !part)),
            Operator::Next(part) => later = Some(part),
            Operator::Until(_, before, goal) if literal.is_positive => {
                parts.push(goal);
                later = graph.holds(node, before).then_some(literal);
            }
            Operator::Until(_, before, goal) => {
                is_shown = graph.is_dead(node);
                let both = graph.holds(node, !before).then(|| first_of(&[!before, !goal]));
                parts.extend(both.map(|first| first.unwrap_or(!before)));
                later = Some(literal);
                endless.get_or_insert(pair);
            }
            Operator::State(_) => {}
        }
        if is_shown {
            return Some(Path { prefix: way_to(&parents, pair), cycle: Vec::new() });
        }
        for part in parts.into_iter().rev().filter(|&part| graph.holds(node, part)) {
            due.push_front(((node, part), Some((pair, false))));
        }
        let next =
            later.iter().flat_map(|&it| graph.successors(node).iter().map(move |&to| (to, it)));
        let next = next.filter(|pair| graph.holds(pair.0, pair.1) && !parents.contains_key(pair));
        due.extend(next.map(|next| (next, Some((pair, true)))));
    }
    let (start, literal) = endless?;
    let mut nodes = way_to(&parents, (start, literal));
    let mut positions: HashMap<_, _> = HashMap::from([(start, nodes.len())]);
    loop {
        let all = graph.successors(nodes[nodes.len() - 1]).iter().copied();
        // Low numbers lie near the start, and so tend to close the cycle soon.
        let next = all.filter(|&it| graph.holds(it, literal));
        let next = next.min_by_key(|it| (!positions.contains_key(it), *it))?;
        nodes.push(next);
        if let Some(position) = positions.insert(next, nodes.len()) {
            let cycle = nodes.split_off(position);
            return Some(Path::lasso(nodes, cycle));
        }
    }
}
