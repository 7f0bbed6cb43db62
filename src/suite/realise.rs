//! Turns walks of a graph into firing sequences of the real net.
//!
//! On a quotient, each step takes a real binding of the arc's class that leads into the class of
//! the arc's target. A user's equivalence may offer that class of bindings only in some markings of
//! a class. Then any binding with the right target serves, and a search through real markings
//! makes up for the requirements that were missed.

use std::collections::VecDeque;

use hashbrown::HashSet;

use super::chart::Chart;
use super::covered::Covered;
use super::player::{Player, Sequence, Trail};
use super::walks::{Walk, along};
use crate::count::Criterion;
use crate::diagnostic::Diagnostic;
use crate::error::{Error, ErrorKind, Result};
use crate::graph::Node;
use crate::limits::Limits;

pub(super) struct Realiser<'a> {
    chart: &'a Chart<'a>,
    player: Player<'a>,
    limits: &'a Limits,
    /// Whether a step had to take a binding outside its arc's class, and so missed that arc.
    strayed: bool,
}

impl<'a> Realiser<'a> {
    pub fn new(chart: &'a Chart<'a>, limits: &'a Limits) -> Result<Self> {
        Ok(Self { chart, player: Player::on(chart)?, limits, strayed: false })
    }

    /// A sequence that passes through these nodes.
    pub fn path(&mut self, path: &[Node]) -> Result<Sequence> {
        self.walk(&along(self.chart.graph, path))
    }

    /// Sequences that meet the `wanted` requirements of a criterion, as the walks do.
    pub fn walks(
        &mut self,
        walks: Vec<Walk>,
        criterion: Criterion,
        wanted: impl Iterator<Item = usize>,
    ) -> Result<Vec<Sequence>> {
        self.strayed = false;
        let mut sequences: Vec<_> =
            walks.into_iter().map(|walk| self.walk(&walk)).collect::<Result<_>>()?;
        if self.strayed {
            let covered = Covered::by(&sequences, Some(self.chart), &mut self.player, self.limits)?;
            let missed = wanted.filter(|&goal| !covered.meets(criterion, goal)).collect();
            sequences.extend(self.reach_missed(criterion, missed)?);
        }
        Ok(sequences)
    }

    fn walk(&mut self, walk: &[usize]) -> Result<Sequence> {
        self.limits.check_time()?;
        let graph = self.chart.graph;
        let mut node = 0;
        let mut pacer = self.limits.pacer();
        self.player.reset()?;
        let step = |&arc: &usize| {
            pacer.tick()?;
            let source = std::mem::replace(&mut node, graph.target(arc));
            match self.chart.is_reduced() {
                true => self.step(source, arc),
                false => Ok((arc - graph.arcs(source).start) as u32),
            }
        };
        walk.iter().map(step).collect()
    }

    fn step(&mut self, source: Node, arc: usize) -> Result<u32> {
        let chart = self.chart;
        let target = self.chart.graph.target(arc);
        for same_class in [true, false] {
            for (position, &id) in (0..).zip(self.player.enabled()) {
                if (chart.binding_goal(id)? == Some(chart.binding_goal_of(arc))) == same_class
                    && chart.locate(self.player.cells(self.player.target(position)))?
                        == Some(target)
                {
                    self.strayed |= !same_class;
                    self.player.fire(position)?;
                    return Ok(position);
                }
            }
        }
        let [real, source, target] =
            [self.player.marking(), chart.marking(source), chart.marking(target)]
                .map(|marking| chart.net().show_marking(&marking));
        Err(inconsistent()
            .note(format!("this marking: {source}"))
            .note(format!("leads to the class of: {target}"))
            .note(format!("but this equivalent one does not: {real}")))
    }

    /// A shortest sequence to each missed requirement. Only steps that go one level deeper in the
    /// quotient are taken. A marking that represents its class is tried before the others, because
    /// the arcs of the quotient were found from it.
    fn reach_missed(
        &mut self,
        criterion: Criterion,
        mut missed: HashSet<usize>,
    ) -> Result<Vec<Sequence>> {
        let chart = self.chart;
        let mut pacer = self.limits.pacer();
        self.player.reset()?;
        let mut queue = VecDeque::from([(self.player.state().clone(), 0, 0)]);
        let mut seen = HashSet::new();
        let mut trail = Trail::default();
        let mut found = Vec::new();
        while !missed.is_empty() {
            let (state, node, entry) = queue.pop_front().ok_or_else(|| {
                inconsistent().note(
                    "no firing sequence of the net meets some requirement of the reduced graph",
                )
            })?;
            self.player.jump(state)?;
            for position in 0..self.player.enabled().len() as u32 {
                pacer.spend(16)?;
                let visit = chart.visit(Some(node), &self.player, position)?;
                if visit.goal(criterion).is_some_and(|goal| missed.remove(&goal)) {
                    found.push([trail.sequence(entry), vec![position]].concat());
                }
                let deeper =
                    |&next: &Node| chart.shortest.depth(next) == chart.shortest.depth(node) + 1;
                let target = self.player.target(position);
                if let Some(next) = visit.node.filter(deeper)
                    && seen.insert(target.clone())
                {
                    let stands_for_itself =
                        self.player.cells(target.clone()) == chart.space.cells(next);
                    let item = (target, next, trail.push(entry, position));
                    if stands_for_itself { queue.push_front(item) } else { queue.push_back(item) }
                }
            }
        }
        Ok(found)
    }
}

fn inconsistent() -> Error {
    Error::new(
        ErrorKind::Check,
        Diagnostic::error("the equivalence is not consistent with the net"),
    )
}
