//! Random formulas, and a checker that follows the textbook definitions.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use rand::RngExt;
use rand_pcg::Pcg64;

use crate::engine::{Cell, Engine, Stepper};
use crate::net::Binding;
use crate::results::Trace;

/// The graph of a P/T net, numbered breadth-first.
pub(super) struct NaiveGraph {
    pub markings: Vec<Vec<Cell>>,
    pub arcs: Vec<Vec<(Binding, usize)>>,
    pub depths: Vec<usize>,
}

#[derive(Clone, Debug)]
pub(super) enum Expression {
    /// `a + b <= k`, `a > b`, `a = k`, and `a * b mod 2 = 0`, which stays ML.
    AtMost(usize, usize, u64),
    Greater(usize, usize),
    Equal(usize, u64),
    Even(usize, usize),
    Enabled(usize),
    Dead,
    True,
    Not(Box<Self>),
    And(Box<[Self; 2]>),
    Or(Box<[Self; 2]>),
    /// Each with its path quantifier: `E`, `A`, or none in LTL.
    Next(&'static str, Box<Self>),
    Until(&'static str, Box<[Self; 2]>),
    Globally(&'static str, Box<Self>),
}

use Expression::*;

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            AtMost(a, b, k) => write!(f, "(p{a} + p{b} <= {k})"),
            Greater(a, b) => write!(f, "(p{a} > p{b})"),
            Equal(a, k) => write!(f, "(p{a} = {k})"),
            Even(a, b) => write!(f, "((p{a} + 1) * p{b} mod 2 = 0)"),
            Enabled(t) => write!(f, "(enabled t{t})"),
            Dead => write!(f, "dead"),
            True => write!(f, "true"),
            Not(it) => write!(f, "(not {it})"),
            And(parts) => write!(f, "({} andalso {})", parts[0], parts[1]),
            Or(parts) => write!(f, "({} orelse {})", parts[0], parts[1]),
            Next(paths, it) => write!(f, "({paths}X {it})"),
            Until(paths, parts) if matches!(parts[0], True) => write!(f, "({paths}F {})", parts[1]),
            Until(paths, parts) => write!(f, "({paths} ({} U {}))", parts[0], parts[1]),
            Globally(paths, it) => write!(f, "({paths}G {it})"),
        }
    }
}

impl Expression {
    /// With no `quantifiers` it is a condition.
    pub fn random(
        engine: &dyn Engine,
        quantifiers: &[&'static str],
        depth: u32,
        random: &mut Pcg64,
    ) -> Self {
        let (places, transitions) = (engine.net().places.len(), engine.net().transitions.len());
        let [a, b] = [(); 2].map(|()| random.random_range(0..places));
        let kind = random.random_range(0..if quantifiers.is_empty() { 4 } else { 10 });
        let paths = quantifiers
            .get(random.random_range(0..2) % quantifiers.len().max(1))
            .copied()
            .unwrap_or("");
        if depth == 0 {
            return match random.random_range(0..20) {
                0..5 => AtMost(a, b, random.random_range(0..2)),
                5..9 => Greater(a, b),
                9..13 => Equal(a, random.random_range(0..3)),
                13..18 => Enabled(random.random_range(0..transitions)),
                18 => Even(a, b),
                _ => Dead,
            };
        }
        let mut part =
            |less: u32| Self::random(engine, quantifiers, depth.saturating_sub(less), random);
        match kind {
            0 => Not(part(1).into()),
            1 | 2 => And([part(1), part(1)].into()),
            3 => Or([part(2), part(1)].into()),
            4 => Next(paths, part(1).into()),
            5 | 6 => Until(paths, [True, part(1)].into()),
            7 => Until(paths, [part(2), part(1)].into()),
            _ => Globally(paths, part(1).into()),
        }
    }

    /// Its temporal operators, the inner ones first.
    fn temporal<'a>(&'a self, found: &mut Vec<&'a Self>) {
        match self {
            Not(it) | Next(_, it) | Globally(_, it) => it.temporal(found),
            And(parts) | Or(parts) | Until(_, parts) => {
                parts.iter().for_each(|it| it.temporal(found))
            }
            _ => {}
        }
        found.extend(matches!(self, Next(..) | Until(..) | Globally(..)).then_some(self));
    }
}

impl NaiveGraph {
    /// Markings beyond `depth` steps get no arcs.
    pub fn new(engine: &Arc<dyn Engine>, depth: usize) -> Self {
        let mut this = Self { markings: vec![engine.initial()], arcs: Vec::new(), depths: vec![0] };
        let (mut stepper, mut numbers) =
            (Stepper::new(Arc::clone(engine)), HashMap::from([(engine.initial(), 0)]));
        while let Some(mut cells) = this.markings.get(this.arcs.len()).cloned() {
            let (mut arcs, next_depth) = (Vec::new(), this.depths[this.arcs.len()] + 1);
            let enabled = if next_depth > depth {
                Vec::new()
            } else {
                stepper.enabled(&cells).unwrap().to_vec()
            };
            for (position, id) in enabled.into_iter().enumerate() {
                stepper.target(position, &mut cells);
                let target = *numbers.entry(cells.clone()).or_insert_with(|| {
                    this.markings.push(cells.clone());
                    this.depths.push(next_depth);
                    this.markings.len() - 1
                });
                arcs.push((engine.binding(id), target));
            }
            this.arcs.push(arcs);
        }
        this
    }

    pub fn nodes(&self) -> std::ops::Range<usize> {
        0..self.markings.len()
    }

    /// The nodes of a trace. It must be a run, and its loop must close.
    pub fn replay(&self, trace: &Trace) -> Vec<usize> {
        let mut nodes = vec![0];
        for step in trace.prefix.iter().chain(&trace.cycle) {
            let arc = self.arcs[nodes[nodes.len() - 1]].iter().find(|arc| arc.0 == *step);
            nodes.push(arc.expect("each step is enabled").1);
        }
        assert_eq!(nodes[trace.prefix.len()], nodes[nodes.len() - 1], "the loop closes");
        nodes
    }

    /// The value in one node. `temporal` gives that of a temporal operator.
    fn value(
        &self,
        formula: &Expression,
        node: usize,
        temporal: &dyn Fn(&Expression) -> bool,
    ) -> bool {
        let (tokens, part) = (&self.markings[node], |it| self.value(it, node, temporal));
        match formula {
            AtMost(a, b, k) => tokens[*a] + tokens[*b] <= *k,
            Greater(a, b) => tokens[*a] > tokens[*b],
            Equal(a, k) => tokens[*a] == *k,
            Even(a, b) => ((tokens[*a] + 1) * tokens[*b]).is_multiple_of(2),
            Enabled(t) => self.arcs[node].iter().any(|arc| arc.0.transition.index() == *t),
            Dead => self.arcs[node].is_empty(),
            True => true,
            Not(it) => !part(it),
            And(parts) => parts.iter().all(part),
            Or(parts) => parts.iter().any(part),
            _ => temporal(formula),
        }
    }

    /// The value of a CTL formula in each node.
    pub fn ctl(&self, formula: &Expression) -> Vec<bool> {
        let step = |paths: &str, set: &[bool], node: usize| {
            let mut next = self.arcs[node].iter().map(|arc| set[arc.1]);
            if paths == "E" { next.any(|it| it) } else { next.all(|it| it) }
        };
        let fixpoint = |start: bool, rule: &dyn Fn(&[bool], usize) -> bool| {
            let mut set = vec![start; self.markings.len()];
            loop {
                let next: Vec<_> = self.nodes().map(|node| rule(&set, node)).collect();
                if std::mem::replace(&mut set, next) == set {
                    return set;
                }
            }
        };
        let is_dead = |node: usize| self.arcs[node].is_empty();
        match formula {
            Not(it) => self.ctl(it).into_iter().map(|it| !it).collect(),
            And(parts) | Or(parts) => {
                let pairs = self.ctl(&parts[0]).into_iter().zip(self.ctl(&parts[1]));
                pairs
                    .map(|(a, b)| if matches!(formula, And(_)) { a && b } else { a || b })
                    .collect()
            }
            Next(paths, it) => {
                let set = self.ctl(it);
                self.nodes().map(|node| step(paths, &set, node)).collect()
            }
            Until(paths, parts) => {
                let (before, goal) = (self.ctl(&parts[0]), self.ctl(&parts[1]));
                fixpoint(false, &|set, it| {
                    goal[it] || (before[it] && !is_dead(it) && step(paths, set, it))
                })
            }
            Globally(paths, it) => {
                let holds = self.ctl(it);
                fixpoint(true, &|set, it| holds[it] && (is_dead(it) || step(paths, set, it)))
            }
            atom => self.nodes().map(|node| self.value(atom, node, &|_| unreachable!())).collect(),
        }
    }

    /// Whether some run that starts with the nodes of `start` gives an LTL formula the value `truth`.
    /// With `back`, the last of them is the one at that position, and the run goes round for ever.
    ///
    /// This is the tableau of Lichtenstein and Pnueli, in which a state guesses each temporal operator.
    pub fn has_run(
        &self,
        formula: &Expression,
        truth: bool,
        start: &[usize],
        back: Option<usize>,
    ) -> bool {
        let mut operators = Vec::new();
        formula.temporal(&mut operators);
        let (guesses, length) = (1 << operators.len(), start.len() - 1);
        // The positions of `start` but its last, and then the nodes of the graph.
        let node = |at: usize| if at < length { start[at] } else { at - length };
        let end = back.unwrap_or(length + start[length]);
        let next = |at: usize| match at.checked_sub(length).map(|node| &self.arcs[node]) {
            None => vec![if at + 1 == length { end } else { at + 1 }],
            Some(arcs) if arcs.is_empty() => vec![at],
            Some(arcs) => arcs.iter().map(|arc| length + arc.1).collect(),
        };
        let value = |formula: &Expression, state: usize| {
            let guess = |it: &Expression| {
                state >> operators.iter().position(|&o| std::ptr::eq(o, it)).unwrap() & 1 == 1
            };
            self.value(formula, node(state / guesses), &guess)
        };
        let fits = |from: usize, to: usize| {
            operators.iter().all(|&operator| {
                value(operator, from)
                    == match operator {
                        Next(_, it) => value(it, to),
                        Until(_, parts) => {
                            value(&parts[1], from)
                                || (value(&parts[0], from) && value(operator, to))
                        }
                        Globally(_, it) => value(it, from) && value(operator, to),
                        _ => unreachable!(),
                    }
            })
        };
        let states = 0..(length + self.markings.len()) * guesses;
        let mut sources = vec![Vec::new(); states.len()];
        for from in states.clone() {
            let targets =
                next(from / guesses).into_iter().flat_map(|at| at * guesses..(at + 1) * guesses);
            targets.filter(|&to| fits(from, to)).for_each(|to| sources[to].push(from));
        }
        let mut is_fair = vec![true; states.len()];
        loop {
            let before = is_fair.clone();
            for operator in operators.iter().copied().chain([&True]) {
                let is_kept = |&state: &usize| match operator {
                    Until(_, parts) => !value(operator, state) || value(&parts[1], state),
                    Globally(_, it) => value(operator, state) || !value(it, state),
                    _ => true,
                };
                let mut due: Vec<_> =
                    states.clone().filter(|&it| is_fair[it]).filter(is_kept).collect();
                let mut leads_there = vec![false; states.len()];
                while let Some(state) = due.pop() {
                    due.extend(sources[state].iter().filter(|&&it| {
                        is_fair[it] && !std::mem::replace(&mut leads_there[it], true)
                    }));
                }
                is_fair = leads_there;
            }
            if is_fair == before {
                return (0..guesses).any(|state| is_fair[state] && value(formula, state) == truth);
            }
        }
    }
}
