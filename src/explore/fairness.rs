//! The fairness of each transition, which the cycles that are left without its arcs tell.
//!
//! A pass over the graph for each would be quadratic in a large net. So the transitions are split
//! into groups, and for each group the arcs of all the others are contracted first.

use std::ops::Range;

use hashbrown::HashMap;
use rayon::prelude::*;

use super::StateSpace;
use crate::error::Result;
use crate::graph::{Components, Graph, Node};
use crate::limits::{Limits, Stop};
use crate::net::Rows;
use crate::results::Fairness;

/// So many transitions each get a pass. More are split into as many groups.
const GROUPS: usize = if cfg!(test) { 2 } else { 16 };

/// From so many arcs on, a node's are sorted to be searched.
const MANY_ARCS: usize = if cfg!(test) { 2 } else { 64 };

/// The label of an arc that stands for a path of other transitions.
const OTHERS: u32 = u32::MAX;

/// A graph with the transition of each arc. It has the same cycles as the whole graph, as far as
/// some transitions are concerned.
#[derive(Clone, Copy)]
struct Labelled<'a> {
    graph: &'a Graph,
    labels: &'a [u32],
    /// Whether a cycle without any of those transitions has been left out.
    has_other_cycle: bool,
}

impl StateSpace {
    pub(super) fn fairness(&self, graph: &Graph, limits: &Limits) -> Result<Vec<Fairness>> {
        let mut transitions = Vec::new();
        for id in self.tally.occurred.iter() {
            transitions.resize(id.index(), 0);
            transitions.push(self.engine.binding(id).transition.0);
        }
        let labels = self.labels(limits)?.into_iter().map(|id| transitions[id.index()]);
        let count = self.engine.net().transitions.len() as u32;
        Ok(of_each(graph, &Vec::from_iter(labels), count, limits)?)
    }
}

fn of_each(
    graph: &Graph,
    labels: &[u32],
    count: u32,
    limits: &Limits,
) -> Result<Vec<Fairness>, Stop> {
    let whole = Labelled { graph, labels, has_other_cycle: false };
    let classes = whole.fairness_of(0..count, limits)?;
    limits.reserve(12 * labels.len() as u64)?;
    let enabling =
        Rows::grouped(count as usize, || whole.arcs().map(|(from, _, it)| (it as usize, from)));
    let sorted = |node: Node| {
        let mut arcs = Vec::from_iter(graph.arcs(node).map(|arc| (graph.target(arc), labels[arc])));
        arcs.sort_unstable();
        (node, arcs)
    };
    let busy = graph.nodes().filter(|&node| graph.arcs(node).len() >= MANY_ARCS);
    let sorted: HashMap<_, _> = busy.map(sorted).collect();
    let refined = |(transition, class): (usize, Fairness)| {
        let is_just =
            || whole.is_just(transition as u32, enabling.row(transition), &sorted, limits);
        Ok(if class == Fairness::None && is_just()? { Fairness::Just } else { class })
    };
    classes.into_par_iter().enumerate().map(refined).collect()
}

impl Labelled<'_> {
    fn arcs(&self) -> impl Iterator<Item = (Node, Node, u32)> + Clone {
        self.graph.pairs().zip(self.labels).map(|((from, to), &label)| (from, to, label))
    }

    /// It gives [`Fairness::None`] for a transition that [`is_just`](Self::is_just) too.
    fn fairness_of(&self, transitions: Range<u32>, limits: &Limits) -> Result<Vec<Fairness>, Stop> {
        limits.check_time()?;
        if transitions.len() <= GROUPS {
            return transitions.into_par_iter().map(|it| self.by_one_pass(it, limits)).collect();
        }
        let size = transitions.len().div_ceil(GROUPS);
        let of_group = |first: u32| {
            let group = first..transitions.end.min(first + size as u32);
            let (graph, labels, has_other_cycle) = self.contracted(&group, limits)?;
            Labelled { graph: &graph, labels: &labels, has_other_cycle }.fairness_of(group, limits)
        };
        let groups = transitions.clone().into_par_iter().step_by(size).map(of_group);
        Ok(groups.collect::<Result<Vec<_>, Stop>>()?.concat())
    }

    fn by_one_pass(&self, transition: u32, limits: &Limits) -> Result<Fairness, Stop> {
        let rest = Cycles::new(
            self.graph.node_count(),
            self.arcs().filter(|it| it.2 != transition),
            limits,
        )?;
        Ok(if self.arcs().any(|(from, _, it)| it == transition && rest.is_on_cycle(from)) {
            Fairness::None
        } else if self.has_other_cycle || rest.is_cyclic.contains(&true) {
            Fairness::Fair
        } else {
            Fairness::Impartial
        })
    }

    /// Each component of the other transitions' arcs becomes a node, with a loop if it has a cycle.
    /// One that no arc of the group touches is left out, unless a path between such nodes forks in it.
    fn contracted(
        &self,
        group: &Range<u32>,
        limits: &Limits,
    ) -> Result<(Graph, Vec<u32>, bool), Stop> {
        let own = || self.arcs().filter(|arc| group.contains(&arc.2));
        let others = self.arcs().filter(|arc| !group.contains(&arc.2));
        let rest = Cycles::new(self.graph.node_count(), others, limits)?;
        let dag = rest.components.condensation(&rest.graph);
        let mut is_touched = vec![false; dag.node_count()];
        own().flat_map(|(from, to, _)| [from, to]).for_each(|it| is_touched[rest.of(it)] = true);
        let mut is_reached = is_touched.clone();
        for (from, to) in dag.pairs() {
            is_reached[to as usize] |= is_reached[from as usize];
        }
        let (mut nodes, mut count) = (vec![None; dag.node_count()], 0);
        let (mut arcs, mut next) = (Vec::new(), Vec::new());
        for component in dag.nodes().rev().filter(|&it| is_reached[it as usize]) {
            let at = component as usize;
            next.clear();
            next.extend(dag.successors(component).iter().filter_map(|&it| nodes[it as usize]));
            next.sort_unstable();
            next.dedup();
            nodes[at] = next.first().copied();
            if is_touched[at] || next.len() > 1 {
                next.extend(rest.is_cyclic[at].then_some(count));
                arcs.extend(next.iter().map(|&to| (count, to, OTHERS)));
                (nodes[at], count) = (Some(count), count + 1);
            }
        }
        let node = |node: Node| nodes[rest.of(node)].expect("a touched component is kept");
        arcs.extend(own().map(|(from, to, label)| (node(from), node(to), label)));
        arcs.sort_unstable();
        arcs.dedup();
        let graph = Graph::from_arcs(count as usize, arcs.iter().map(|arc| (arc.0, arc.1)));
        let has_other_cycle = self.has_other_cycle || rest.is_cyclic.contains(&true);
        Ok((graph, arcs.into_iter().map(|arc| arc.2).collect(), has_other_cycle))
    }

    /// Whether no cycle of other transitions stays among the nodes that enable this one.
    fn is_just(
        &self,
        transition: u32,
        enabling: &[Node],
        sorted: &HashMap<Node, Vec<(Node, u32)>>,
        limits: &Limits,
    ) -> Result<bool, Stop> {
        limits.check_time()?;
        let mut nodes = enabling.to_vec();
        nodes.dedup();
        let (positions, mut arcs) =
            (HashMap::<_, Node>::from_iter(nodes.iter().zip(0..)), Vec::new());
        for (from, node) in (0..).zip(&nodes) {
            match sorted.get(node).filter(|row| row.len() > nodes.len()) {
                Some(row) => arcs.extend((0..).zip(&nodes).filter_map(|(to, &target)| {
                    let later = row[row.partition_point(|arc| arc.0 < target)..].iter();
                    let mut parallel = later.take_while(|arc| arc.0 == target);
                    parallel.any(|arc| arc.1 != transition).then_some((from, to, OTHERS))
                })),
                None => arcs.extend(self.graph.arcs(*node).filter_map(|arc| {
                    let to = *positions.get(&self.graph.target(arc))?;
                    (self.labels[arc] != transition).then_some((from, to, OTHERS))
                })),
            }
        }
        Ok(!Cycles::new(nodes.len(), arcs.into_iter(), limits)?.is_cyclic.contains(&true))
    }
}

/// The components of some arcs, and which of them have a cycle. They are sought from a node that reaches all, so one is put in front.
struct Cycles {
    graph: Graph,
    components: Components,
    is_cyclic: Vec<bool>,
}

impl Cycles {
    fn new(
        nodes: usize,
        arcs: impl Iterator<Item = (Node, Node, u32)> + Clone,
        limits: &Limits,
    ) -> Result<Self, Stop> {
        limits.reserve(32 * nodes as u64 + 8 * arcs.clone().count() as u64)?;
        let arcs = arcs.map(|(from, to, _)| (from + 1, to + 1));
        let graph = Graph::from_arcs(nodes + 1, (1..=nodes as Node).map(|it| (0, it)).chain(arcs));
        let components = Components::new(&graph, limits)?;
        let mut is_cyclic = vec![false; components.count()];
        for (from, to) in graph.pairs().map(|(from, to)| (components.of(from), components.of(to))) {
            is_cyclic[from as usize] |= from == to;
        }
        Ok(Self { graph, components, is_cyclic })
    }

    fn of(&self, node: Node) -> usize {
        self.components.of(node + 1) as usize
    }

    fn is_on_cycle(&self, node: Node) -> bool {
        self.is_cyclic[self.of(node)]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::graph::testing::{cases, occurrence_graphs};

    /// By the definitions, with a transitive closure for each question.
    fn naive(arcs: &[(Node, Node, u32)], transition: u32) -> Fairness {
        let enables = |node: Node| arcs.iter().any(|arc| (arc.0, arc.2) == (node, transition));
        let on_cycles = |may_leave: &dyn Fn(Node) -> bool| {
            let kept = arcs.iter().filter(|arc| arc.2 != transition && may_leave(arc.0));
            let mut reached = [0_u32; 32];
            for &(from, to, _) in (0..32).flat_map(|_| kept.clone()) {
                reached[from as usize] |= 1 << to | reached[to as usize];
            }
            Vec::from_iter((0..32).filter(|&node| reached[node as usize] >> node & 1 == 1))
        };
        match on_cycles(&|_| true) {
            cyclic if cyclic.is_empty() => Fairness::Impartial,
            cyclic if !cyclic.iter().any(|&node| enables(node)) => Fairness::Fair,
            _ if on_cycles(&enables).is_empty() => Fairness::Just,
            _ => Fairness::None,
        }
    }

    proptest! {
        #![proptest_config(cases(300))]

        #[test]
        fn contraction_keeps_each_class(
            graph in prop_oneof![occurrence_graphs(12, 1), occurrence_graphs(10, 3)],
            labels in prop::collection::vec(0..9_u32, 100),
        ) {
            let labels = &labels[..graph.arc_count()];
            let arcs = Vec::from_iter(Labelled { graph: &graph, labels, has_other_cycle: false }.arcs());
            let expected = Vec::from_iter((0..9).map(|transition| naive(&arcs, transition)));
            prop_assert_eq!(of_each(&graph, labels, 9, &Limits::default()).unwrap(), expected);
        }
    }
}
