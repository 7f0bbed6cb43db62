//! The shortest walks that take every wanted arc: the directed postman problem with free resets.
//!
//! A reset is an arc from any node to node 0. A min-cost flow adds arcs and resets until every
//! node is left as often as it is entered, and an Euler circuit, cut at the resets, gives the
//! walks. With every arc wanted they have the fewest steps, and then are the fewest. With only
//! some, a balanced part that node 0 does not reach gets a walk of its own, which may not be best.

use super::flow::Network;
use super::{Walk, along};
use crate::graph::{Graph, Node, ShortestPaths};
use crate::limits::{Limits, Stop};

/// Two flows differ by simple cycles. Each passes node 0 at most once, and so changes the number of
/// resets by at most 1. Any `STEP_COST > RESET_COST` thus minimises the steps first, then the
/// resets.
const STEP_COST: u8 = 2;
const RESET_COST: u8 = 1;

/// How often each arc is taken, and how many walks end at each node.
pub(crate) struct Postman<'a> {
    graph: &'a Graph,
    uses: Vec<u32>,
    resets: Vec<u32>,
}

impl<'a> Postman<'a> {
    pub fn new(graph: &'a Graph, wanted: &[bool], limits: &Limits) -> Result<Self, Stop> {
        let mut surplus = vec![0; graph.node_count()];
        for ((source, target), _) in graph.pairs().zip(wanted).filter(|(_, wanted)| **wanted) {
            surplus[source as usize] -= 1;
            surplus[target as usize] += 1;
        }
        let steps = graph.pairs().map(|(source, target)| (source, target, STEP_COST));
        let resets = graph.nodes().map(|node| (node, 0, RESET_COST));
        let mut uses = Network::new(surplus, steps.chain(resets), limits)?.solve(limits)?;
        let resets = uses.split_off(graph.arc_count());
        uses.iter_mut().zip(wanted).for_each(|(uses, &wanted)| *uses += u32::from(wanted));
        Ok(Self { graph, uses, resets })
    }

    /// The steps of all the walks, without those that lead to a part which the main circuit misses.
    pub fn steps(&self) -> u64 {
        self.uses.iter().copied().map(u64::from).sum()
    }

    pub fn walks(mut self, shortest: &ShortestPaths, limits: &Limits) -> Result<Vec<Walk>, Stop> {
        limits.reserve(24 * self.steps())?;
        let graph = self.graph;
        let mut cursors: Vec<usize> = graph.nodes().map(|node| graph.arcs(node).start).collect();
        let mut circuit = self.circuit(0, &mut cursors, limits)?;
        // The circuit is closed, so what follows its last reset leads on into its first walk.
        let after_last_reset = circuit.iter().rposition(|&arc| arc == RESET).map_or(0, |at| at + 1);
        circuit.rotate_left(after_last_reset);
        let between_resets = circuit.split(|&arc| arc == RESET).filter(|walk| !walk.is_empty());
        let mut walks: Vec<Walk> = between_resets.map(<[usize]>::to_vec).collect();
        for node in graph.nodes() {
            if graph.arcs(node).any(|arc| self.uses[arc] > 0) {
                let mut walk = along(graph, &shortest.path_to(node));
                walk.extend(self.circuit(node, &mut cursors, limits)?);
                walks.push(walk);
            }
        }
        Ok(walks)
    }

    /// Hierholzer's algorithm: uses up every arc and reset that is connected to `start`.
    fn circuit(
        &mut self,
        start: Node,
        cursors: &mut [usize],
        limits: &Limits,
    ) -> Result<Walk, Stop> {
        let graph = self.graph;
        let mut pacer = limits.pacer();
        let (mut open, mut circuit) = (Vec::new(), Vec::new());
        loop {
            pacer.tick()?;
            let node =
                open.last().map_or(start, |&arc| if arc == RESET { 0 } else { graph.target(arc) });
            let cursor = &mut cursors[node as usize];
            let end = graph.arcs(node).end;
            while *cursor < end && self.uses[*cursor] == 0 {
                *cursor += 1;
            }
            if *cursor < end {
                self.uses[*cursor] -= 1;
                open.push(*cursor);
            } else if self.resets[node as usize] > 0 {
                self.resets[node as usize] -= 1;
                open.push(RESET);
            } else if let Some(arc) = open.pop() {
                circuit.push(arc);
            } else {
                circuit.reverse();
                return Ok(circuit);
            }
        }
    }
}

/// Stands for a reset among the arcs of a circuit.
const RESET: usize = usize::MAX;
