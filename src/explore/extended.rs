//! The extended report, from a listed graph of the real net.

use std::collections::BTreeMap;

use hashbrown::HashSet;
use rayon::prelude::*;

use super::StateSpace;
use crate::error::Result;
use crate::graph::{Components, Graph, Node, NodeSet};
use crate::limits::{Limits, Stop};
use crate::ml::{Bag, Value};
use crate::net::{Tokens, TransitionId};
use crate::results::{ExtendedReport, Fairness};

impl StateSpace {
    /// Its lists have at most `most` markings each.
    pub(super) fn extended_report(&self, most: usize, limits: &Limits) -> Result<ExtendedReport> {
        let graph = self.require_graph()?;
        let components = Components::new(graph, limits)?;
        let terminal = components.terminal(graph);
        let has_one_end = terminal.iter().filter(|&&terminal| terminal).count() == 1;
        let is_home = |node| has_one_end && terminal[components.of(node) as usize];
        let list = |is_listed: &dyn Fn(Node) -> bool| {
            let nodes = graph.nodes().filter(|&node| is_listed(node)).take(most);
            nodes.map(|node| (node.into(), self.engine.marking(&self.cells(node)))).collect()
        };
        let leaves = |&(from, to): &(Node, Node)| components.of(from) != components.of(to);
        let scc_arcs = graph.pairs().filter(leaves).count();
        let is_cyclic = scc_arcs < graph.arc_count();
        Ok(ExtendedReport {
            scc_arcs: scc_arcs as u64,
            multiset_bounds: self.multiset_bounds(limits)?,
            fairness: is_cyclic.then(|| self.fairness(graph, limits)).transpose()?,
            dead_markings: list(&|node| graph.arcs(node).is_empty()),
            home_markings: list(&is_home),
        })
    }

    fn multiset_bounds(&self, limits: &Limits) -> Result<Vec<[Bag; 2]>> {
        let engine = &self.engine;
        let (runs, mut pacer) = (self.runs(), limits.pacer());
        let each =
            |run: Vec<_>| Vec::from_iter(run.chunks_exact(engine.width()).map(<[_]>::to_vec));
        let markings = runs.iter().flat_map(each);
        let mut cells = engine.initial();
        if engine.ground().is_some() {
            let (mut least, mut most) = (cells.clone(), cells.clone());
            // A place that is not marked in all markings has the least value 0.
            let (mut marked_in, mut all) = (vec![0_u64; cells.len()], 0);
            for packed in markings {
                let filled = engine.packing().filled_cells(&packed);
                pacer.spend((packed.len() + filled.len()) as u64)?;
                for (place, cell) in filled {
                    (least[place], most[place]) = (cell.min(least[place]), cell.max(most[place]));
                    marked_in[place] += 1;
                }
                all += 1;
            }
            least
                .iter_mut()
                .zip(marked_in)
                .for_each(|(least, marked)| *least *= u64::from(marked == all));
            let bounds = engine.marking(&least).bags.into_iter().zip(engine.marking(&most).bags);
            return Ok(bounds.map(|(least, most)| [least, most]).collect());
        }
        let counts = |bag: &Bag| bag.entries().iter().cloned().collect::<BTreeMap<Value, Tokens>>();
        let mut least: Vec<_> = engine.marking(&cells).bags.iter().map(counts).collect();
        let (mut most, mut seen) = (least.clone(), HashSet::new());
        for packed in markings {
            pacer.spend(cells.len() as u64)?;
            engine.unpack(&packed, &mut cells);
            let mut marking = None;
            for place in (0..least.len()).filter(|&place| seen.insert((place, cells[place]))) {
                let bag = &marking.get_or_insert_with(|| engine.marking(&cells)).bags[place];
                least[place].retain(|colour, count| {
                    *count = bag.count(colour).min(*count);
                    *count > 0
                });
                for (colour, count) in bag.iter() {
                    let most = most[place].entry(colour.clone()).or_default();
                    *most = count.max(*most);
                }
            }
        }
        let bag =
            |counts| Bag::sum(Vec::from_iter(counts)).expect("distinct colours add nothing up");
        Ok(least.into_iter().zip(most).map(|(least, most)| [bag(least), bag(most)]).collect())
    }

    /// Each class is told by the cycles that are left without the transition's arcs.
    fn fairness(&self, graph: &Graph, limits: &Limits) -> Result<Vec<Fairness>> {
        let mut transitions = Vec::new();
        for id in self.tally.occurred.iter() {
            transitions.resize(id.index(), TransitionId::default());
            transitions.push(self.engine.binding(id).transition);
        }
        let labels = self.labels(limits)?;
        let fairness_of = |transition: u32| {
            let is_own = |arc: usize| transitions[labels[arc].index()].0 == transition;
            let mut enabling = NodeSet::new(graph.node_count());
            graph
                .nodes()
                .filter(|&node| graph.arcs(node).any(is_own))
                .for_each(|it| enabling.add(it));
            let cyclic = on_cycles(graph, &|_, arc| !is_own(arc), limits)?;
            let stays = |from, arc| !is_own(arc) && enabling.contains(from);
            Ok(if cyclic.is_empty() {
                Fairness::Impartial
            } else if !cyclic.iter().any(|&node| enabling.contains(node)) {
                Fairness::Fair
            } else if on_cycles(graph, &stays, limits)?.is_empty() {
                Fairness::Just
            } else {
                Fairness::None
            })
        };
        (0..self.engine.net().transitions.len() as u32).into_par_iter().map(fairness_of).collect()
    }
}

/// The nodes that lie on a cycle of the arcs that are kept. `is_kept` gets an arc's source too.
fn on_cycles(
    graph: &Graph,
    is_kept: &dyn Fn(Node, usize) -> bool,
    limits: &Limits,
) -> Result<Vec<Node>, Stop> {
    limits.reserve((4 * graph.arc_count() + 24 * graph.node_count()) as u64)?;
    // Components are sought from a node that reaches all, so one is put in front.
    let (mut offsets, mut targets) = (vec![0], Vec::from_iter(graph.nodes().map(|it| it + 1)));
    for node in graph.nodes() {
        offsets.push(targets.len());
        let kept = graph.arcs(node).filter(|&arc| is_kept(node, arc));
        targets.extend(kept.map(|arc| graph.target(arc) + 1));
    }
    offsets.push(targets.len());
    let rest = Graph::new(offsets, targets);
    let components = Components::new(&rest, limits)?;
    let returns =
        |node| rest.successors(node).iter().any(|&to| components.of(to) == components.of(node));
    Ok(graph.nodes().filter(|&node| returns(node + 1)).collect())
}
