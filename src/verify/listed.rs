//! Counts, liveness, CTL and LTL on a graph that has been listed.

use std::sync::OnceLock;

use rayon::prelude::*;

use super::board::{Board, Goal, GoalId, News, Reports};
use super::evidence::{self, Labelled, Path};
use super::product::{self, Kripke};
use crate::condition::{Evaluator, Formula, MAX_ROWS, rows_of};
use crate::engine::Word;
use crate::error::Result;
use crate::explore::{ReportQuestion, StateSpace, report_on};
use crate::graph::{Graph, Node, NodeSet};
use crate::limits::{Limits, Pacer, reserve_or_unwind, stoppable};
use crate::property::{Literal, Operator, Paths, Subformulas};
use crate::reduce::Reduced;
use crate::results::{Detail, Finding, Method, Value};

/// How often a fixpoint goes through all the nodes before it needs the graph reversed.
const SWEEPS: usize = 6;

/// A graph, and the nodes in which each condition or subformula of one formula holds.
struct Labels<'a> {
    graph: &'a Graph,
    conditions: Vec<NodeSet>,
    subformulas: Vec<NodeSet>,
    pacer: Pacer<'a>,
}

/// Decides the goals in parallel. Those that need arcs are left open if there are none.
pub(super) fn decide(
    board: &Board,
    goals: &[GoalId],
    space: &StateSpace,
    reduced: &Reduced,
    method: Method,
    limits: &Limits,
    reports: &mut Reports,
) -> Result<()> {
    let reversed = OnceLock::new();
    let decide = |goal: &Goal| {
        let (formula, graph) = match (goal, &space.graph) {
            (Goal::Count(formula), _) => {
                let count = Value::Number(count(formula, space, limits)?.into());
                return Ok(Some(News::Decided(Finding::new(count, method, None))));
            }
            (Goal::Live, Some(_)) => {
                let question = ReportQuestion { detail: Detail::Full, ..ReportQuestion::SIZE };
                let live = report_on(space, reduced, question, limits)?.live_transitions;
                let all = space.engine.net().transition_ids();
                let lost =
                    |live: Vec<_>| all.filter(|it| live.binary_search(it).is_err()).collect();
                return Ok(live.map(|live| News::NotLive(lost(live), method)));
            }
            (Goal::Ctl(formula) | Goal::Ltl(formula), Some(graph)) => {
                (Subformulas::of(formula), graph)
            }
            _ => return Ok(None),
        };
        let conditions = label(&formula.conditions, space, graph, limits)?;
        let mut labels =
            Labels { graph, conditions, subformulas: Vec::new(), pacer: limits.pacer() };
        let (truth, path) = if let Goal::Ctl(_) = goal {
            labels.propagate(&formula, &reversed)?;
            let truth = labels.holds(0, formula.root);
            (truth, evidence::explain(&labels, &formula, formula.root.being(truth)))
        } else {
            let path = product::counterexample(&mut labels, &formula)?;
            (path.is_none(), path)
        };
        let trace = path.map(|Path { prefix, cycle }| space.trace_along(&prefix[1..], &cycle));
        Ok(Some(News::Decided(Finding::truth(truth, method, trace.transpose()?))))
    };
    let attempt = |&id: &GoalId| stoppable(|| decide(&board[id].goal))?;
    let outcomes: Vec<Result<_>> = goals.par_iter().with_max_len(1).map(attempt).collect();
    let mut failure = Ok(());
    for (&id, outcome) in goals.iter().zip(outcomes) {
        failure = failure.and(outcome.map(|news| reports.extend(news.map(|news| (id, news)))));
    }
    failure
}

fn count(formula: &Formula, space: &StateSpace, limits: &Limits) -> Result<u64> {
    let (runs, width) = (space.runs(), space.engine.width());
    let chunks = runs.par_pieces(MAX_ROWS * width);
    let evaluator = || Evaluator::new(std::slice::from_ref(formula), &space.engine);
    let counts = chunks.map_init(evaluator, |evaluator, markings| {
        limits.check_time()?;
        evaluator.load(&markings);
        Ok(u64::from(holding(evaluator, 0, formula, &markings, space)?.count_ones()))
    });
    counts.try_reduce(|| 0, |a, b| Ok(a + b))
}

/// The loaded markings in which a formula holds, or its error in the first where it fails.
fn holding(
    evaluator: &mut Evaluator<'_>,
    index: usize,
    formula: &Formula,
    markings: &[Word],
    space: &StateSpace,
) -> Result<u64> {
    let (truths, width) = (evaluator.truths(index)?, space.engine.width());
    for row in rows_of(truths.fails) {
        formula.holds(
            &space.real_engine(),
            &space.engine.unpacked(&markings[row * width..][..width]),
        )?;
    }
    Ok(truths.holds)
}

fn label(
    conditions: &[Formula],
    space: &StateSpace,
    graph: &Graph,
    limits: &Limits,
) -> Result<Vec<NodeSet>> {
    let scratch = || (Evaluator::new(conditions, &space.engine), Default::default());
    let firsts = graph.nodes().into_par_iter().step_by(MAX_ROWS);
    let words = firsts.map_init(scratch, |(evaluator, batch), first| {
        limits.check_time()?;
        let markings = space.read((first..graph.nodes().end).take(MAX_ROWS), batch);
        evaluator.load(markings);
        let each = conditions.iter().enumerate();
        each.map(|(index, it)| holding(evaluator, index, it, markings, space)).collect()
    });
    // Collected whole, so that the error is that of the first node.
    let words: Vec<Result<Vec<u64>>> = words.collect();
    let words = words.into_iter().collect::<Result<Vec<_>>>()?;
    Ok((0..conditions.len()).map(|at| words.iter().map(|row| row[at]).collect()).collect())
}

impl Labels<'_> {
    fn nodes_where(&self, holds: impl Fn(Node) -> bool) -> NodeSet {
        let mut set = NodeSet::new(self.graph.node_count());
        self.graph.nodes().filter(|&node| holds(node)).for_each(|node| set.add(node));
        set
    }

    /// Labels the nodes with each subformula of CTL, the parts first.
    fn propagate(&mut self, formula: &Subformulas, reversed: &OnceLock<Graph>) -> Result<()> {
        for operator in &formula.operators {
            self.pacer.spend(self.graph.node_count() as u64)?;
            let set = match *operator {
                Operator::State(condition) => self.conditions[condition].clone(),
                Operator::And(ref parts) => {
                    self.nodes_where(|node| parts.iter().all(|&part| self.holds(node, part)))
                }
                Operator::Next(part) => self.nodes_where(|node| {
                    self.graph.successors(node).iter().any(|&next| self.holds(next, part))
                }),
                Operator::Until(paths, before, goal) => {
                    self.until(paths, [before, goal], reversed)?
                }
            };
            self.subformulas.push(set);
        }
        Ok(())
    }

    /// A node joins once one of its successors has, or all of them. Sweeps from the last node to the
    /// first read the graph in order, and find most. The rest are found backwards from the latest.
    fn until(
        &mut self,
        paths: Paths,
        [before, goal]: [Literal; 2],
        reversed: &OnceLock<Graph>,
    ) -> Result<NodeSet> {
        let graph = self.graph;
        let mut set = self.nodes_where(|node| self.holds(node, goal));
        let may_join =
            self.nodes_where(|node| self.holds(node, before) && !graph.arcs(node).is_empty());
        // How many of each node's first successors are known to have joined.
        let mut passed = vec![0_u32; if paths == Paths::All { graph.node_count() } else { 0 }];
        let mut joins = |set: &mut NodeSet, node: Node, has_one: bool| {
            let successors = graph.successors(node);
            let is_ready = match passed.get_mut(node as usize) {
                _ if set.contains(node) || !may_join.contains(node) => false,
                None => has_one || successors.iter().any(|&next| set.contains(next)),
                Some(passed) => {
                    let rest = successors[*passed as usize..].iter();
                    *passed += rest.take_while(|&&next| set.contains(next)).count() as u32;
                    *passed as usize == successors.len()
                }
            };
            is_ready && set.insert(node)
        };
        let mut latest = Vec::new();
        for _ in 0..SWEEPS {
            self.pacer.spend(graph.node_count() as u64)?;
            latest = graph.nodes().rev().filter(|&node| joins(&mut set, node, false)).collect();
            if latest.is_empty() {
                break;
            }
        }
        while let Some(node) = latest.pop() {
            self.pacer.tick()?;
            let reverse = || {
                reserve_or_unwind(4 * graph.arc_count() + 8 * graph.node_count());
                graph.reversed()
            };
            let sources = reversed.get_or_init(reverse).successors(node).iter().copied();
            latest.extend(sources.filter(|&source| joins(&mut set, source, true)));
        }
        Ok(set)
    }
}

impl Labelled for Labels<'_> {
    fn holds(&self, node: Node, literal: Literal) -> bool {
        self.subformulas[literal.index()].contains(node) == literal.is_positive
    }

    fn successors(&self, node: Node) -> &[Node] {
        self.graph.successors(node)
    }

    fn is_dead(&self, node: Node) -> bool {
        self.graph.arcs(node).is_empty()
    }
}

impl Kripke for Labels<'_> {
    const IS_LISTED: bool = true;

    fn holds_in(&mut self, node: Node, condition: usize) -> Result<bool> {
        Ok(self.conditions[condition].contains(node))
    }

    fn is_dead(&mut self, node: Node) -> Result<bool> {
        self.pacer.tick()?;
        Ok(self.graph.arcs(node).is_empty())
    }

    fn successor(
        &mut self,
        node: Node,
        cursor: &mut u64,
        _: &[(usize, bool)],
    ) -> Result<Option<Node>> {
        *cursor += 1;
        Ok(self.graph.successors(node).get(*cursor as usize - 1).copied())
    }
}
