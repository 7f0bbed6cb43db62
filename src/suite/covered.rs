//! What firing sequences cover, found by following them. No list of the requirements is made.
//!
//! Under a reduction, a real step covers what stands for it in the reduced graph, if anything
//! does, and a path ends where the sequence first leaves that graph.

use hashbrown::HashMap;
use num_bigint::BigUint;
use num_traits::ToPrimitive;

use super::chart::Chart;
use super::player::{Player, Sequence, State};
use super::walks::{PathRule, PathSet};
use crate::count::{Criterion, PathOptions};
use crate::engine::{BindingId, Cell};
use crate::error::Result;
use crate::graph::Node;
use crate::limits::Limits;

#[derive(Default)]
pub(crate) struct Covered {
    /// For each of [`ELEMENTS`], whether each requirement is met. Those past the end are not.
    met: [Vec<bool>; 4],
    pub paths: PathSet,
}

/// The criteria whose requirements single steps meet.
const ELEMENTS: [Criterion; 4] =
    [Criterion::Markings, Criterion::Transitions, Criterion::Bindings, Criterion::Arcs];

/// `100 * part / whole`, rounded down to two decimals so that only `part == whole` gives 100.
/// A `whole` of 0 gives 100 too.
pub(crate) fn percent(part: u64, whole: &BigUint) -> f64 {
    match whole.to_u128() {
        Some(0) => 100.0,
        whole => (u128::from(part) * 10_000 / whole.unwrap_or(u128::MAX)) as f64 / 100.0,
    }
}

/// What a step meets.
pub(super) struct Visit {
    /// The node that stands for the marking after the step, if the graph has one.
    pub node: Option<Node>,
    /// Whether an arc of the graph leads to `node` from the node before.
    follows: bool,
    /// For each of [`ELEMENTS`], the number of the requirement that is met.
    goals: [Option<usize>; 4],
}

impl Visit {
    pub fn goal(&self, criterion: Criterion) -> Option<usize> {
        self.goals[ELEMENTS.iter().position(|&each| each == criterion)?]
    }
}

impl Chart<'_> {
    /// What the arc at `position` among those of a node meets.
    fn visit_arc(&self, from: Node, position: u32) -> Visit {
        let arc = self.graph.arcs(from).start + position as usize;
        let node = self.graph.target(arc);
        let goals = [node as usize, self.transition_goal_of(arc), self.binding_goal_of(arc), arc];
        Visit { node: Some(node), follows: true, goals: goals.map(Some) }
    }

    /// What the binding at `position` meets, where `from` stands for the player's marking.
    pub(super) fn visit(
        &self,
        from: Option<Node>,
        player: &Player<'_>,
        position: u32,
    ) -> Result<Visit> {
        let graph = self.graph;
        let id = player.enabled()[position as usize];
        let transition = self.transition_goal(player.binding(id).transition);
        let node = self.locate(player.cells(player.target(position)))?;
        let binding = self.binding_goal(id)?;
        let arcs = from.map_or(0..0, |from| graph.arcs(from));
        let mut arcs = arcs.filter(|&arc| Some(graph.target(arc)) == node).peekable();
        let follows = arcs.peek().is_some();
        let arc = arcs.find(|&arc| Some(self.binding_goal_of(arc)) == binding);
        Ok(Visit {
            node,
            follows,
            goals: [node.map(|node| node as usize), transition, binding, arc],
        })
    }
}

/// Numbers markings and arcs as they are met, for a real net whose graph is not at hand.
#[derive(Default)]
struct Uncharted {
    /// By the cells that are not 0, since the nets that come here are often wide.
    nodes: HashMap<Box<[(u32, Cell)]>, Node>,
    arcs: HashMap<(Option<Node>, BindingId), usize>,
}

impl Uncharted {
    fn node(&mut self, player: &Player<'_>, state: State) -> Node {
        let fresh = self.nodes.len() as Node;
        let marked = (0..).zip(player.cells(state)).filter(|&(_, cell)| cell != 0);
        *self.nodes.entry(marked.collect()).or_insert(fresh)
    }

    fn visit(&mut self, from: Option<Node>, player: &Player<'_>, position: u32) -> Visit {
        let id = player.enabled()[position as usize];
        let fresh = self.arcs.len();
        let node = self.node(player, player.target(position));
        let arc = *self.arcs.entry((from, id)).or_insert(fresh);
        let goals =
            [node as usize, player.binding(id).transition.index(), id.index(), arc].map(Some);
        Visit { node: Some(node), follows: true, goals }
    }
}

impl Covered {
    /// What the sequences cover. Without a chart, the requirements are those of the real net, and
    /// markings and arcs are numbered as they are first met.
    pub fn by(
        sequences: &[Sequence],
        chart: Option<&Chart<'_>>,
        player: &mut Player<'_>,
        limits: &Limits,
    ) -> Result<Self> {
        let mut covered = Self::default();
        let mut uncharted = Uncharted::default();
        let mut paths = Vec::new();
        let mut pacer = limits.pacer();
        player.reset()?;
        uncharted.node(player, player.state().clone());
        // Each step is an arc of the real net's whole graph, so that graph is followed without
        // firing.
        let is_real = chart.is_some_and(Chart::is_real);
        for sequence in sequences {
            player.reset()?;
            covered.mark([Some(0), None, None, None]);
            let mut path = vec![0];
            let mut node = Some(0);
            let mut on_graph = true;
            for &position in sequence {
                pacer.tick()?;
                let visit = match (chart, node.filter(|_| is_real)) {
                    (Some(chart), Some(from)) => chart.visit_arc(from, position),
                    (Some(chart), None) => chart.visit(node, player, position)?,
                    (None, _) => uncharted.visit(node, player, position),
                };
                if !is_real {
                    player.fire(position)?;
                }
                covered.mark(visit.goals);
                (node, on_graph) = (visit.node, on_graph && visit.follows);
                path.extend(node.filter(|_| on_graph));
            }
            paths.push(path);
        }
        covered.paths = PathSet::new(paths);
        Ok(covered)
    }

    fn mark(&mut self, goals: [Option<usize>; 4]) {
        for (met, goal) in self.met.iter_mut().zip(goals) {
            if let Some(goal) = goal {
                met.resize(met.len().max(goal + 1), false);
                met[goal] = true;
            }
        }
    }

    fn met(&self, criterion: Criterion) -> &[bool] {
        ELEMENTS.iter().position(|&each| each == criterion).map_or(&[], |at| &self.met[at])
    }

    /// Whether it meets a requirement of a criterion that is not about paths.
    pub fn meets(&self, criterion: Criterion, goal: usize) -> bool {
        self.met(criterion).get(goal) == Some(&true)
    }

    /// Sets `wanted[goal]` to false for each requirement that is met.
    pub fn strike(&self, criterion: Criterion, wanted: &mut [bool]) {
        wanted.iter_mut().zip(self.met(criterion)).for_each(|(wanted, met)| *wanted &= !met);
    }

    /// How many requirements it covers.
    pub fn count(&self, criterion: Criterion, options: &PathOptions) -> u64 {
        match criterion.is_about_paths() {
            true => self.paths.count(PathRule::new(criterion, options)),
            false => self.met(criterion).iter().filter(|&&met| met).count() as u64,
        }
    }
}
