//! Seeks a run that violates an LTL formula, in the product of a graph and an automaton.
//!
//! The search is Couvreur's (1999): depth-first, merging strongly connected components as cycles
//! close, until one has every mark. It also ends where the automaton has nothing left to ask.

use std::collections::VecDeque;
use std::sync::Arc;

use hashbrown::HashMap;

use super::evidence::Path;
use crate::error::Result;
use crate::graph::Node;
use crate::limits::reserve_or_unwind;
use crate::property::{Automaton, Edge, Marks, Subformulas, Valuation};

/// A graph whose nodes can be asked about conditions. Node 0 is the initial marking.
pub(super) trait Kripke {
    /// Whether all successors are at hand, so that shortest paths are cheap.
    const IS_LISTED: bool;

    fn holds_in(&mut self, node: Node, condition: usize) -> Result<bool>;

    fn is_dead(&mut self, node: Node) -> Result<bool>;

    /// The next successor after `cursor`, which starts at 0. One that brings conditions nearer to
    /// the values that are `wished` may come first.
    fn successor(
        &mut self,
        node: Node,
        cursor: &mut u64,
        wished: &[(usize, bool)],
    ) -> Result<Option<Node>>;
}

/// A node and a state of the automaton, numbered in the order in which they are met.
type Pair = u32;

struct Frame {
    pair: Pair,
    /// The edges of the automaton, and how far the search has come with them.
    edges: Arc<[Edge]>,
    edge: usize,
    cursor: u64,
}

/// A component that may still grow.
struct Root {
    first: Pair,
    inside: Marks,
    /// The marks of the arc by which it was entered.
    entering: Marks,
}

struct Product<'a, K> {
    kripke: &'a mut K,
    automaton: Automaton<'a>,
    /// By state and node. 0 stands for none, so it holds each number plus 1.
    numbers: Vec<Vec<Pair>>,
    pairs: Vec<(Node, u32)>,
    wishes: Vec<Vec<(usize, bool)>>,
    /// Where the graph is not listed: the arcs that entered a pair, or added to a component.
    arcs: HashMap<Pair, Vec<(Pair, Marks)>>,
}

enum Violation {
    /// Every run that starts with the way to this pair violates the formula.
    Finite(Pair),
    /// Its members, in order.
    Component(Vec<Pair>),
}

/// `None` if the formula holds of every run.
pub(super) fn counterexample<K: Kripke>(
    kripke: &mut K,
    formula: &Subformulas,
) -> Result<Option<Path>> {
    let automaton = Automaton::of_negation(formula);
    let (numbers, pairs, wishes, arcs) = Default::default();
    let mut product = Product { kripke, automaton, numbers, pairs, wishes, arcs };
    product.search()?.map(|violation| product.path(violation)).transpose()
}

impl<K: Kripke> Product<'_, K> {
    fn pair(&mut self, node: Node, state: u32) -> Pair {
        self.numbers.resize(self.automaton.state_count(), Vec::new());
        let row = &mut self.numbers[state as usize];
        if row.len() <= node as usize {
            reserve_or_unwind((node as usize - row.len()) * size_of::<Pair>());
            row.resize(node as usize + 1, 0);
        }
        if row[node as usize] == 0 {
            self.pairs.push((node, state));
            row[node as usize] = self.pairs.len() as Pair;
        }
        row[node as usize] - 1
    }

    /// Which of the `asked` conditions hold.
    fn holding(&mut self, node: Node, mut asked: u128) -> Result<u128> {
        let mut holding = 0;
        while asked != 0 {
            let condition = asked.trailing_zeros();
            holding |= u128::from(self.kripke.holds_in(node, condition as usize)?) << condition;
            asked &= asked - 1;
        }
        Ok(holding)
    }

    /// The edges that can be taken from a pair. `None` if the violation is complete there.
    fn edges(&mut self, pair: Pair) -> Result<Option<Arc<[Edge]>>> {
        let (node, state) = self.pairs[pair as usize];
        if self.kripke.is_dead(node)? {
            let conditions = 0..self.automaton.formula.conditions.len();
            let holding = self.holding(node, conditions.fold(0, |all, each| all | 1 << each))?;
            return Ok((!self.automaton.accepts_repetition(state, holding)).then(Arc::default));
        }
        let read = self.automaton.reads(state);
        let holding = self.holding(node, read)?;
        let edges = self.automaton.edges(state, Valuation { holding, failing: read & !holding });
        Ok(Some(edges).filter(|edges| edges.iter().all(|edge| edge.target != Automaton::FREE)))
    }

    fn next_arc(&mut self, frame: &mut Frame) -> Result<Option<(Pair, Marks)>> {
        while self.wishes.len() < self.automaton.state_count() {
            let (automaton, mut wishes) = (&self.automaton, Vec::new());
            let obligations = automaton.obligations(self.wishes.len() as u32).iter();
            obligations.for_each(|&literal| automaton.formula.wishes(literal, &mut wishes));
            self.wishes.push(wishes);
        }
        let node = self.pairs[frame.pair as usize].0;
        while let Some(edge) = frame.edges.get(frame.edge) {
            match self.kripke.successor(
                node,
                &mut frame.cursor,
                &self.wishes[edge.target as usize],
            )? {
                Some(next) => return Ok(Some((self.pair(next, edge.target), edge.marks))),
                None => (frame.edge, frame.cursor) = (frame.edge + 1, 0),
            }
        }
        Ok(None)
    }

    fn log(&mut self, source: Pair, arc: (Pair, Marks)) {
        if !K::IS_LISTED {
            self.arcs.entry(source).or_default().push(arc);
        }
    }

    fn search(&mut self) -> Result<Option<Violation>> {
        let (mut stack, mut roots) = (Vec::<Frame>::new(), Vec::<Root>::new());
        // The pairs of the components in `roots`, and for each pair whether its component is finished.
        let (mut active, mut is_done) = (Vec::new(), Vec::new());
        let mut entered = Some((self.pair(0, Automaton::START), 0));
        loop {
            if let Some((pair, entering)) = entered.take() {
                let Some(edges) = self.edges(pair)? else {
                    return Ok(Some(Violation::Finite(pair)));
                };
                stack.push(Frame { pair, edges, edge: 0, cursor: 0 });
                roots.push(Root { first: pair, inside: 0, entering });
                active.push(pair);
                is_done.push(false);
            }
            let Some(frame) = stack.last_mut() else { return Ok(None) };
            let source = frame.pair;
            let Some((target, mut marks)) = self.next_arc(frame)? else {
                stack.pop();
                if roots.pop_if(|root| root.first == source).is_some() {
                    while let Some(pair) = active.pop_if(|pair| *pair >= source) {
                        is_done[pair as usize] = true;
                    }
                }
                continue;
            };
            match is_done.get(target as usize) {
                Some(true) => {}
                None => {
                    self.log(source, (target, marks));
                    entered = Some((target, marks));
                }
                Some(false) => {
                    let (arc, count) = ((target, marks), roots.len());
                    while let Some(root) = roots.pop_if(|root| root.first > target) {
                        marks |= root.inside | root.entering;
                    }
                    let has_merged = roots.len() < count;
                    let root = roots.last_mut().expect("an active pair has a root");
                    if has_merged || marks & !root.inside != 0 {
                        self.log(source, arc);
                    }
                    root.inside |= marks;
                    if root.inside == Marks::MAX {
                        let members = active.into_iter().filter(|&pair| pair >= root.first);
                        return Ok(Some(Violation::Component(members.collect())));
                    }
                }
            }
        }
    }

    fn arcs_from(&mut self, pair: Pair) -> Result<Vec<(Pair, Marks)>> {
        if !K::IS_LISTED {
            return Ok(self.arcs.get(&pair).cloned().unwrap_or_default());
        }
        let edges = self.edges(pair)?.unwrap_or_default();
        let mut frame = Frame { pair, edges, edge: 0, cursor: 0 };
        std::iter::from_fn(|| self.next_arc(&mut frame).transpose()).collect()
    }

    /// A shortest way of one arc or more, `within` some pairs, to an arc that `is_last` accepts, and
    /// the marks of that arc. `is_last` is also told whether the arc's target is new.
    fn way(
        &mut self,
        start: Pair,
        within: Option<&[Pair]>,
        mut is_last: impl FnMut(&mut Self, (Pair, Marks), bool) -> Result<bool>,
    ) -> Result<(Vec<Pair>, Marks)> {
        let mut parents: Vec<Option<Pair>> = Vec::new();
        let mut due = VecDeque::from([start]);
        while let Some(source) = due.pop_front() {
            let arcs = self.arcs_from(source)?;
            parents.resize(self.pairs.len(), None);
            for (target, marks) in arcs {
                let is_new = target != start && parents[target as usize].is_none();
                if within.is_some_and(|pairs| pairs.binary_search(&target).is_err()) {
                    continue;
                } else if is_last(self, (target, marks), is_new)? {
                    let earlier = std::iter::successors(Some(source), |&it| parents[it as usize]);
                    let mut way: Vec<_> = [target].into_iter().chain(earlier).collect();
                    way.pop();
                    way.reverse();
                    return Ok((way, marks));
                } else if is_new {
                    parents[target as usize] = Some(source);
                    due.push_back(target);
                }
            }
        }
        unreachable!("the search has found such a way")
    }

    fn path(&mut self, violation: Violation) -> Result<Path> {
        let is_end = |this: &mut Self, (pair, _): (Pair, Marks), is_new: bool| {
            Ok(is_new
                && match &violation {
                    Violation::Finite(_) if K::IS_LISTED => this.edges(pair)?.is_none(),
                    Violation::Finite(end) => pair == *end,
                    Violation::Component(members) => members.binary_search(&pair).is_ok(),
                })
        };
        let mut prefix = vec![0];
        if !is_end(self, (0, 0), true)? {
            prefix.extend(self.way(0, None, is_end)?.0);
        }
        let nodes = |this: &Self, pairs: &[Pair]| {
            pairs.iter().map(|&it| this.pairs[it as usize].0).collect()
        };
        let Violation::Component(members) = &violation else {
            return Ok(Path { prefix: nodes(self, &prefix), cycle: Vec::new() });
        };
        let entry = prefix[prefix.len() - 1];
        let (mut cycle, mut missing) = (Vec::new(), Marks::MAX);
        while missing != 0 || cycle.last() != Some(&entry) {
            let helps = |(to, marks): (Pair, Marks)| {
                if missing == 0 { to == entry } else { marks & missing != 0 }
            };
            let start = cycle.last().copied().unwrap_or(entry);
            let (way, marks) = self.way(start, Some(members), |_, arc, _| Ok(helps(arc)))?;
            cycle.extend(way);
            missing &= !marks;
        }
        Ok(Path::lasso(nodes(self, &prefix), nodes(self, &cycle)))
    }
}
