//! The extended report, from a listed graph of the real net.

use std::collections::BTreeMap;

use hashbrown::HashSet;

use super::StateSpace;
use crate::error::Result;
use crate::graph::{Components, Node};
use crate::limits::Limits;
use crate::ml::{Bag, Value};
use crate::net::Tokens;
use crate::results::ExtendedReport;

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
        let (mut most, mut seen, mut last) = (least.clone(), HashSet::new(), cells.clone());
        for packed in markings {
            pacer.spend(cells.len() as u64)?;
            engine.unpack(&packed, &mut cells);
            let places = engine.net().place_ids();
            // Each new multiset is read as a change to the last one.
            for place in places.filter(|&place| seen.insert((place, cells[place.index()]))) {
                let at = place.index();
                let change = [std::mem::replace(&mut last[at], cells[at]), cells[at]];
                for (colour, [_, count]) in
                    engine.semantics().changes(place, change).unwrap_or_default()
                {
                    least[at].get_mut(&colour).into_iter().for_each(|it| *it = count.min(*it));
                    let most = most[at].entry(colour).or_default();
                    *most = count.max(*most);
                }
            }
        }
        let bag =
            |counts| Bag::sum(Vec::from_iter(counts)).expect("distinct colours add nothing up");
        Ok(least.into_iter().zip(most).map(|(least, most)| [bag(least), bag(most)]).collect())
    }
}
