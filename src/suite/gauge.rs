//! Tells which requirements each step of a test meets. No list of the requirements is made.
//!
//! Under a reduction, a real step meets what stands for it in the reduced graph, if anything does.

use hashbrown::HashMap;

use super::chart::Chart;
use super::covered::{Covered, ELEMENTS, Goal};
use super::player::{Player, State};
use super::windows::{Window, Windows};
use crate::count::{Criterion, PathOptions};
use crate::engine::{BindingId, Cell};
use crate::error::Result;
use crate::graph::Node;
use crate::net::Call;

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

/// All of a test's past that matters to what its next steps meet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Position {
    pub node: Option<Node>,
    /// For each criterion of [`Covered::words`].
    contexts: [Window; 4],
}

pub(super) struct Gauge<'a> {
    chart: Option<&'a Chart<'a>>,
    uncharted: Uncharted,
    pub covered: Covered,
    /// With a chart: for each criterion of [`Covered::words`], the letter of each class of bindings.
    letters: Vec<Vec<Option<u32>>>,
    /// Without one, calls are numbered as they are met.
    calls: HashMap<Call, u32>,
    call_of: HashMap<BindingId, Option<u32>>,
    /// By the requirement of `all-transitions`, if tags are wanted.
    tags: Vec<Vec<u32>>,
}

impl<'a> Gauge<'a> {
    /// It always tells of markings, transitions, bindings and arcs, and of the others that are `wanted`.
    /// Without a chart, the requirements are those of the real net, numbered as they are first met.
    pub fn new(
        chart: Option<&'a Chart<'a>>,
        wanted: &[Criterion],
        options: &PathOptions,
        player: &mut Player<'_>,
    ) -> Result<Self> {
        let (uncharted, covered, letters, calls, call_of, tags) = Default::default();
        let mut this = Self { chart, uncharted, covered, letters, calls, call_of, tags };
        player.reset()?;
        this.uncharted.node(player, player.state().clone());
        for criterion in Criterion::named(wanted) {
            if criterion == Criterion::Tags {
                let net = player.net();
                this.tags = chart
                    .map_or_else(|| super::chart::tags_by(net, |id| Some(id.index())), Chart::tags);
                continue;
            }
            this.covered.words.push((criterion, Windows::new(criterion.length(options))));
            let chart = chart.filter(|_| criterion != Criterion::ArcSequences);
            this.letters.push(
                chart.map(|it| it.letters_by_binding(criterion)).transpose()?.unwrap_or_default(),
            );
        }
        Ok(this)
    }

    /// Whether [`step`](Self::step) reads its player. If not, the graph alone is followed.
    pub fn needs_player(&self) -> bool {
        !self.chart.is_some_and(Chart::is_real)
    }

    /// The start of a test, which meets the initial marking.
    pub fn start() -> (Position, Goal) {
        (Position { node: Some(0), ..Position::default() }, (Criterion::Markings, 0))
    }

    /// Appends what the binding at `position` meets, where `at` stands for the player's marking. The
    /// flag tells whether it follows an arc of the graph.
    pub fn step(
        &mut self,
        at: Position,
        player: &Player<'_>,
        position: u32,
        met: &mut Vec<Goal>,
    ) -> Result<(Position, bool)> {
        let visit = match (self.chart, at.node.filter(|_| !self.needs_player())) {
            (Some(chart), Some(from)) => chart.visit_arc(from, position),
            (Some(chart), None) => chart.visit(at.node, player, position)?,
            (None, _) => self.uncharted.visit(at.node, player, position),
        };
        met.extend(
            ELEMENTS.into_iter().zip(visit.goals).filter_map(|(it, goal)| Some((it, goal?))),
        );
        let [_, transition, binding, arc] = visit.goals;
        let tags = transition.and_then(|goal| self.tags.get(goal)).into_iter().flatten();
        met.extend(tags.map(|&tag| (Criterion::Tags, tag as usize)));
        let mut next = Position { node: visit.node, ..at };
        for index in 0..self.covered.words.len() {
            let criterion = self.covered.words[index].0;
            // `None` for a step that the graph lacks, and `Some(None)` for an internal one.
            let letter = match (criterion, self.chart) {
                (Criterion::ArcSequences, _) => arc.map(|arc| Some(arc as u32)),
                (_, Some(_)) => binding.filter(|_| visit.follows).map(|it| self.letters[index][it]),
                (Criterion::TransitionSequences, None) => transition.map(|it| Some(it as u32)),
                (_, None) => Some(self.call(player, player.enabled()[position as usize])?),
            };
            let (windows, context) = (&mut self.covered.words[index].1, &mut next.contexts[index]);
            match letter {
                None => *context = 0,
                Some(None) => {}
                Some(Some(letter)) => {
                    let word = windows.after(*context, letter);
                    met.extend(windows.suffixes(word).map(|word| (criterion, word as usize)));
                    *context = windows.context(word);
                }
            }
        }
        Ok((next, visit.follows))
    }

    fn call(&mut self, player: &Player<'_>, id: BindingId) -> Result<Option<u32>> {
        if !self.call_of.contains_key(&id) {
            let (call, fresh) = (player.net().call(player.binding(id))?, self.calls.len() as u32);
            self.call_of.insert(id, call.map(|call| *self.calls.entry(call).or_insert(fresh)));
        }
        Ok(self.call_of[&id])
    }
}
