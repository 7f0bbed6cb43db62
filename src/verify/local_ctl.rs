//! CTL by nested depth-first searches, each from the one marking where its value is needed.
//!
//! On a huge graph a nested search may never end. So each gets a part of the work, and may answer
//! that it does not know. What is proved is kept, and the next attempt builds on it.

use hashbrown::{HashMap, HashSet};

use super::evidence::{self, Labelled, Path};
use super::on_the_fly::{LazyGraph, within_work};
use super::product::Kripke;
use crate::error::Result;
use crate::graph::Node;
use crate::property::{Literal, Operator, Paths, Subformulas};

/// A nested search gets one of these parts of what is left to the search around it. The attempts
/// take them in turn, and the longest attempt takes the last.
const NESTED_PARTS: [u64; 4] = [256, 2, 16, 4];

/// `None` where it is not known.
type Truth = Option<bool>;

pub(super) struct LocalChecker<'a> {
    formula: &'a Subformulas,
    /// By subformula and node.
    known: Vec<Vec<Truth>>,
    /// For each subformula, what would help to find the path that decides it.
    wishes: Vec<Vec<(usize, bool)>>,
    /// The arcs of the paths that were found, and the dead markings at their ends.
    arcs: HashMap<Node, Vec<Node>>,
    dead: HashSet<Node>,
    nested_part: u64,
}

/// What a node means for the search of an `until`.
enum Visit {
    /// The path that is sought ends here.
    End,
    Pass,
    /// No such path goes through it.
    Avoid,
    Unknown,
}

impl<'a> LocalChecker<'a> {
    pub fn new(formula: &'a Subformulas) -> Self {
        let wishes = (0..).zip(&formula.operators).map(|(number, operator)| {
            let (is_positive, mut wishes) =
                (!matches!(operator, Operator::Until(Paths::All, ..)), Vec::new());
            formula.wishes(Literal { number, is_positive }, &mut wishes);
            wishes
        });
        let (known, (arcs, dead)) = (vec![Vec::new(); formula.operators.len()], Default::default());
        Self { formula, known, wishes: wishes.collect(), arcs, dead, nested_part: 1 }
    }

    /// The value in the initial marking and a path that shows it, if the work suffices.
    pub fn check(
        &mut self,
        graph: &mut LazyGraph<'_>,
        attempt: usize,
    ) -> Result<Option<(bool, Option<Path>)>> {
        self.nested_part =
            NESTED_PARTS[(attempt + 1 + graph.work as usize % 2) % NESTED_PARTS.len()];
        let root = self.formula.root;
        let truth = self.value(graph, 0, root, 1)?;
        Ok(truth.map(|truth| (truth, evidence::explain(self, self.formula, root.being(truth)))))
    }

    fn recall(&self, node: Node, index: usize) -> Truth {
        self.known[index].get(node as usize).copied().flatten()
    }

    fn learn(&mut self, node: Node, index: usize, truth: bool) {
        let row = &mut self.known[index];
        row.resize(row.len().max(node as usize + 1), None);
        row[node as usize] = Some(truth);
    }

    /// A temporal operator gets one `part` of the work that is left.
    fn value(
        &mut self,
        graph: &mut LazyGraph<'_>,
        node: Node,
        literal: Literal,
        part: u64,
    ) -> Result<Truth> {
        let index = literal.index();
        let mut truth = self.recall(node, index);
        if truth.is_none() {
            truth = match *self.formula.operator(literal) {
                Operator::State(condition) => Some(graph.holds_in(node, condition)?),
                Operator::And(ref parts) => self.all(graph, node, parts, part)?,
                ref temporal => {
                    let most = graph.most_work;
                    graph.most_work = most.min(graph.work + most.saturating_sub(graph.work) / part);
                    let outcome = match *temporal {
                        Operator::Until(paths, before, goal) => {
                            self.until(graph, node, index, paths, [before, goal])
                        }
                        _ => self.next(graph, node, index),
                    };
                    graph.most_work = most;
                    within_work(outcome)?.flatten()
                }
            };
            truth.into_iter().for_each(|truth| self.learn(node, index, truth));
        }
        Ok(truth.map(|truth| truth == literal.is_positive))
    }

    fn all(
        &mut self,
        graph: &mut LazyGraph<'_>,
        node: Node,
        parts: &[Literal],
        part: u64,
    ) -> Result<Truth> {
        let mut truth = Some(true);
        for (done, &each) in parts.iter().enumerate() {
            match self.value(graph, node, each, part.saturating_mul((parts.len() - done) as u64))? {
                Some(false) => return Ok(Some(false)),
                value => truth = truth.and(value),
            }
        }
        Ok(truth)
    }

    fn next(&mut self, graph: &mut LazyGraph<'_>, node: Node, index: usize) -> Result<Truth> {
        let Operator::Next(part) = self.formula.operators[index] else { return Ok(None) };
        let (mut truth, mut cursor) = (Some(false), 0);
        while let Some(next) = graph.successor(node, &mut cursor, &self.wishes[index])? {
            match self.value(graph, next, part, self.nested_part)? {
                Some(true) => {
                    self.arcs.entry(node).or_default().push(next);
                    return Ok(Some(true));
                }
                value => truth = truth.and(value),
            }
        }
        Ok(truth)
    }

    /// `E (before U goal)` is shown by a path to the goal. `A (before U goal)` is refuted by a path
    /// without the goal that leaves `before`, dies or closes a cycle.
    fn visit(
        &mut self,
        graph: &mut LazyGraph<'_>,
        node: Node,
        paths: Paths,
        [before, goal]: [Literal; 2],
    ) -> Result<Visit> {
        let part = self.nested_part;
        Ok(match (paths, self.value(graph, node, goal, part)?) {
            (Paths::All, Some(true)) => Visit::Avoid,
            (Paths::All, None) => Visit::Unknown,
            (Paths::All, Some(false)) if graph.is_dead(node)? => {
                self.dead.insert(node);
                Visit::End
            }
            (Paths::All, Some(false)) => match self.value(graph, node, before, part)? {
                Some(false) => Visit::End,
                _ => Visit::Pass,
            },
            (_, Some(true)) => Visit::End,
            (_, goal) => match (self.value(graph, node, before, part)?, goal) {
                (Some(true), _) => Visit::Pass,
                (Some(false), Some(_)) => Visit::Avoid,
                _ => Visit::Unknown,
            },
        })
    }

    fn until(
        &mut self,
        graph: &mut LazyGraph<'_>,
        start: Node,
        index: usize,
        paths: Paths,
        parts: [Literal; 2],
    ) -> Result<Truth> {
        // The value of the formula on a path that is found.
        let shown = paths != Paths::All;
        let (mut stack, mut is_on_stack) = (Vec::<(Node, u64)>::new(), HashMap::new());
        // Whether the lack of a path proves anything.
        let mut is_sure = true;
        let mut next = start;
        loop {
            let visit = match (self.recall(next, index), is_on_stack.get(&next)) {
                (Some(truth), _) if truth == shown => Visit::End,
                (None, Some(true)) if !shown => Visit::End,
                (Some(_), _) | (_, Some(_)) => Visit::Avoid,
                (None, None) => {
                    let visit = self.visit(graph, next, paths, parts)?;
                    is_on_stack.insert(next, matches!(visit, Visit::Pass));
                    visit
                }
            };
            match visit {
                Visit::End => {
                    for node in stack.iter().rev().map(|frame| frame.0) {
                        self.learn(next, index, shown);
                        self.arcs.entry(node).or_default().push(std::mem::replace(&mut next, node));
                    }
                    return Ok(Some(shown));
                }
                Visit::Pass => {
                    is_sure &= parts.iter().all(|part| self.recall(next, part.index()).is_some());
                    stack.push((next, 0));
                }
                Visit::Avoid => {}
                Visit::Unknown => is_sure = false,
            }
            next = loop {
                let Some((node, cursor)) = stack.last_mut() else {
                    is_on_stack
                        .keys()
                        .filter(|_| is_sure)
                        .for_each(|&node| self.learn(node, index, !shown));
                    return Ok(is_sure.then_some(!shown));
                };
                if let Some(next) = graph.successor(*node, cursor, &self.wishes[index])? {
                    break next;
                }
                // With no cycle below it, a node that is finished has its value already.
                if is_sure && !shown {
                    self.learn(*node, index, true);
                }
                is_on_stack.insert(*node, false);
                stack.pop();
            };
        }
    }
}

impl Labelled for LocalChecker<'_> {
    fn holds(&self, node: Node, literal: Literal) -> bool {
        self.recall(node, literal.index()) == Some(literal.is_positive)
    }

    fn successors(&self, node: Node) -> &[Node] {
        self.arcs.get(&node).map_or(&[], Vec::as_slice)
    }

    fn is_dead(&self, node: Node) -> bool {
        self.dead.contains(&node)
    }
}
