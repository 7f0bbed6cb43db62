//! Short paths on a graph of any size: dynamic programming by length.
//!
//! A state is a marking, with the visits so far to those markings that the remaining steps could
//! still visit too often. The others are forgotten, so that paths merge, and where cycles are long
//! against the length there is a single state for each marking.

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::condensed::Totals;
use super::weight::{Natural, Weight};
use crate::budget::{Budget, Halt};
use crate::graph::{Graph, Node, ShortestPaths};

/// `(marking, visits so far)`, sorted by marking.
type VisitList = SmallVec<[(Node, u32); 4]>;

/// How soon a path can come back to one marking.
struct Returns {
    /// The distance to it from each marking that is near enough to matter.
    from: HashMap<Node, u64>,
    shortest_cycle: u64,
}

/// One run of the method, which can be resumed.
pub(super) struct Horizon<'a> {
    graph: &'a Graph,
    reversed: Option<Graph>,
    depths: &'a ShortestPaths,
    returns: HashMap<Node, Returns>,
    k: u32,
    max_length: u64,
    /// The longest paths so far, by their last marking and the visits that still matter.
    layer: HashMap<(Node, VisitList), Natural>,
    /// The length of the paths in `layer`.
    pub length: u64,
    /// The paths and laps of at most that length.
    pub totals: Totals<Natural>,
}

impl<'a> Horizon<'a> {
    pub fn new(graph: &'a Graph, depths: &'a ShortestPaths, k: u32, max_length: u64) -> Self {
        let layer = HashMap::from([((0, VisitList::from_slice(&[(0, 1)])), Natural::ONE)]);
        let totals = Totals { paths: Natural::ONE, laps: Natural::default() };
        let returns = HashMap::new();
        Self { graph, reversed: None, depths, returns, k, max_length, layer, length: 0, totals }
    }

    /// The longest paths so far, by the marking at which they end.
    pub fn ends(&self) -> Vec<(Node, Natural)> {
        let mut ends = std::collections::BTreeMap::<Node, Natural>::new();
        self.layer.iter().for_each(|((node, _), paths)| ends.entry(*node).or_default().add(paths));
        ends.into_iter().collect()
    }

    pub fn run(&mut self, budget: &mut Budget<'_>) -> Result<(), Halt> {
        while self.length < self.max_length && !self.layer.is_empty() {
            self.advance(budget)?;
        }
        Ok(())
    }

    /// Makes the paths one step longer. On an error it changes nothing. The work is paid in advance
    /// and in the order of the markings, so that it does not depend on the order of a hash table.
    fn advance(&mut self, budget: &mut Budget<'_>) -> Result<(), Halt> {
        let graph = self.graph;
        let work = |((node, visits), paths): (&(Node, VisitList), &Natural)| {
            graph.arcs(*node).len() as u64 * (120 + 20 * visits.len() as u64 + paths.cost())
        };
        budget.spend(self.layer.iter().map(work).sum())?;
        let left = self.max_length - self.length - 1;
        let mut pacer = budget.limits.pacer();
        let mut needed: Vec<Node> = self.layer.keys().map(|(node, _)| *node).collect();
        needed.sort_unstable();
        needed.dedup();
        needed.into_iter().try_for_each(|node| self.find_returns(node, budget))?;
        let mut layer = HashMap::<_, Natural>::new();
        let mut totals = self.totals.clone();
        for ((node, visits), paths) in &self.layer {
            pacer.spend(graph.arcs(*node).len() as u64)?;
            graph.for_each_distinct(*node, |next| {
                if next == 0 {
                    totals.laps.add(paths);
                }
                let position = visits.partition_point(|visit| visit.0 < next);
                let before =
                    visits.get(position).filter(|visit| visit.0 == next).map_or(0, |v| v.1);
                if before == self.k {
                    return;
                }
                totals.paths.add(paths);
                let matters = |&&(other, count): &&(Node, u32)| {
                    let returns = &self.returns[&other];
                    let laps = returns.shortest_cycle.saturating_mul((self.k - count).into());
                    other != next
                        && laps < left
                        && returns.from.get(&next).is_some_and(|back| back + laps <= left)
                };
                let mut kept: VisitList = visits.iter().filter(matters).copied().collect();
                kept.insert(kept.partition_point(|visit| visit.0 < next), (next, before + 1));
                layer.entry((next, kept)).or_default().add(paths);
            });
        }
        (self.layer, self.totals, self.length) = (layer, totals, self.length + 1);
        Ok(())
    }

    /// Finds the [`Returns`] of `node` by a search backwards from it. A marking is left out if a
    /// path cannot both reach it and come back from it within the length.
    fn find_returns(&mut self, node: Node, budget: &mut Budget<'_>) -> Result<(), Halt> {
        if self.returns.contains_key(&node) {
            return Ok(());
        }
        if self.reversed.is_none() {
            budget.spend(10 * self.graph.arc_count() as u64)?;
        }
        let reversed = self.reversed.get_or_insert_with(|| self.graph.reversed());
        let mut returns = Returns { from: HashMap::new(), shortest_cycle: u64::MAX };
        let mut level = vec![node];
        for back in 1..=self.max_length - self.length {
            let early = self.depths.nodes_within(self.max_length - back);
            for each in std::mem::take(&mut level) {
                budget.spend(40 + 20 * reversed.arcs(each).len() as u64)?;
                let sources = reversed.successors(each).iter().filter(|&&at| (at as usize) < early);
                level.extend(sources.filter(|&&at| returns.from.try_insert(at, back).is_ok()));
            }
            if level.is_empty() {
                break;
            }
        }
        returns.shortest_cycle = returns.from.get(&node).copied().unwrap_or(u64::MAX);
        self.returns.insert(node, returns);
        Ok(())
    }
}
