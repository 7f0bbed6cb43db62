//! Chooses the arcs of a marking that the reduced graph keeps.

use std::collections::VecDeque;
use std::sync::Arc;

use hashbrown::HashMap;

use super::super::delta::Delta;
use super::deletion::Deletion;
use super::{Proviso, SetRules};
use crate::engine::{BindingId, Cell, Engine, Expander, Fault, Successors, Word};
use crate::net::{ArcKind, Net, Rows};
use crate::structure::DependencyNode;

/// A worker forgets the sizes of multisets when it knows this many.
const SIZES_KEPT: usize = 1 << 18;

/// The places in the order in which tokens flow to them from the initial marking.
pub(super) fn flow_order(net: &Net) -> Vec<usize> {
    let arcs = |kind| {
        let transitions = net.transitions.iter().enumerate();
        transitions.flat_map(move |(at, transition)| {
            let arcs = transition.arcs.iter().filter(move |arc| arc.kind == kind);
            arcs.map(move |arc| (at, arc.place.index()))
        })
    };
    let takers = Rows::grouped(net.places.len(), || arcs(ArcKind::Input).map(|(t, p)| (p, t)));
    let outputs = Rows::grouped(net.transitions.len(), || arcs(ArcKind::Output));
    let places = 0..net.places.len();
    let marked = places.clone().filter(|&place| !net.places[place].initial.is_empty());
    let mut queue = marked.collect::<VecDeque<_>>();
    let mut rest = places;
    let mut seen = vec![false; net.places.len()];
    let mut taken = vec![false; net.transitions.len()];
    let mut order = Vec::new();
    while let Some(place) = queue.pop_front().or_else(|| rest.next()) {
        if !std::mem::replace(&mut seen[place], true) {
            order.push(place);
            let fresh =
                takers.row(place).iter().filter(|&&t| !std::mem::replace(&mut taken[t], true));
            queue.extend(fresh.flat_map(|&transition| outputs.row(transition)));
        }
    }
    order
}

/// Reads markings and bindings as the dependency graph has them. For a net that is not expanded,
/// that is a number of tokens for each place, and a binding's transition.
struct DependencyView {
    real: Arc<dyn Engine>,
    cells: Vec<Cell>,
    sizes: HashMap<(usize, Cell), u64>,
    transitions: HashMap<BindingId, DependencyNode>,
}

impl DependencyView {
    fn tokens(&mut self, packed: &[Word], tokens: &mut Vec<u64>) {
        let Self { real, cells, sizes, .. } = self;
        if real.ground().is_some() {
            return real.unpack(packed, tokens);
        }
        real.unpack(packed, cells);
        if sizes.len() > SIZES_KEPT {
            sizes.clear();
        }
        let mut marking = None;
        let size = |(place, &cell): (usize, &Cell)| {
            *sizes.entry((place, cell)).or_insert_with(|| {
                let size = marking.get_or_insert_with(|| real.marking(cells)).bags[place].size();
                size.try_into().unwrap_or(u64::MAX)
            })
        };
        tokens.clear();
        tokens.extend(cells.iter().enumerate().map(size));
    }

    fn transition(&mut self, id: BindingId) -> DependencyNode {
        *self.transitions.entry(id).or_insert_with(|| self.real.binding(id).transition.0)
    }
}

pub(super) struct StubbornExpander {
    sets: Arc<SetRules>,
    inner: Box<dyn Expander>,
    width: usize,
    view: DependencyView,
    deletion: Deletion,
    /// Every arc of the batch.
    all: Successors,
    tokens: Vec<u64>,
    /// The node of each arc of the current marking, and the same without repeats.
    nodes: Vec<DependencyNode>,
    enabled: Vec<DependencyNode>,
    chosen: Vec<DependencyNode>,
}

impl StubbornExpander {
    pub fn new(real: &Arc<dyn Engine>, sets: &Arc<SetRules>) -> Self {
        let view = DependencyView {
            real: real.clone(),
            cells: Vec::new(),
            sizes: HashMap::new(),
            transitions: HashMap::new(),
        };
        let deletion = sets.deletion.for_another_worker();
        let sets = sets.clone();
        let inner = real.expander();
        let width = real.width();
        Self {
            sets,
            inner,
            width,
            view,
            deletion,
            all: Successors::default(),
            tokens: Vec::new(),
            nodes: Vec::new(),
            enabled: Vec::new(),
            chosen: Vec::new(),
        }
    }

    /// Fills `nodes` and `chosen` for the marking at a position of the batch.
    fn choose(&mut self, position: usize, marking: &[Word]) {
        let Self { sets, width, view, deletion, all, tokens, nodes, enabled, chosen, .. } = self;
        nodes.clear();
        let bindings = all.bindings[all.arcs(position)].iter();
        match view.real.ground() {
            Some(_) => nodes.extend(bindings.map(|id| id.0)),
            None => nodes.extend(bindings.map(|&id| view.transition(id))),
        }
        enabled.clone_from(nodes);
        enabled.dedup();
        if enabled.len() < 2 {
            return chosen.clone_from(enabled);
        }
        view.tokens(marking, tokens);
        deletion.smallest(tokens, enabled, chosen);
        match &sets.proviso {
            _ if chosen.len() == enabled.len() => {}
            Proviso::None => {}
            Proviso::Planned(plan) => {
                if !plan.targets.is_empty() {
                    deletion.towards(tokens, enabled, &plan.targets, chosen);
                }
                if !plan.detours.is_empty() {
                    let detours = plan.detours.get(&Delta::between(&sets.initial, tokens));
                    chosen.extend(detours.into_iter().flatten());
                }
                chosen.sort_unstable();
            }
            Proviso::Descent(order) => {
                let mut after = Vec::new();
                let mut descends = |&(arc, _): &(usize, &DependencyNode)| {
                    view.tokens(all.target(arc, *width), &mut after);
                    order
                        .iter()
                        .map(|&place| after[place])
                        .lt(order.iter().map(|&place| tokens[place]))
                };
                let arcs = || all.arcs(position).zip(&*nodes);
                if !arcs().any(|arc| chosen.binary_search(arc.1).is_ok() && descends(&arc)) {
                    chosen.clear();
                    match arcs().find(descends) {
                        Some((_, &node)) => deletion.towards(tokens, enabled, &[node], chosen),
                        None => chosen.extend(&*enabled),
                    }
                }
            }
        }
    }
}

impl Expander for StubbornExpander {
    fn expand(&mut self, markings: &[Word], out: &mut Successors) -> Result<(), Fault> {
        self.inner.expand(markings, &mut self.all)?;
        out.clear();
        for (position, marking) in markings.chunks_exact(self.width).enumerate() {
            self.choose(position, marking);
            let arcs = self.all.arcs(position);
            if self.chosen == self.enabled {
                out.words.extend(&self.all.words[arcs.start * self.width..arcs.end * self.width]);
                out.bindings.extend(&self.all.bindings[arcs]);
            } else {
                let is_chosen = |(_, node): &(usize, _)| self.chosen.binary_search(*node).is_ok();
                for (arc, _) in arcs.zip(&self.nodes).filter(is_chosen) {
                    out.push(self.all.bindings[arc], self.all.target(arc, self.width));
                }
            }
            out.end_marking();
        }
        Ok(())
    }
}
