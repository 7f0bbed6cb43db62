//! The standard report: components, home and dead markings, bounds and liveness.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::{Ending, Extent, Record, StateSpace, Unproved, explore};
use crate::engine::{Bounds, Successors};
use crate::error::{Error, ErrorKind, Result};
use crate::graph::{Components, Graph, Node};
use crate::limits::Limits;
use crate::net::{Binding, Marking, TransitionId};
use crate::reduce::Reduced;

/// The report shows the way to this many dead markings.
const DEAD_ENDS_SHOWN: usize = 3;

/// The terminal markings that are fired again in one job.
const PIECE: usize = 1024;

/// What `explore` finds.
#[derive(Clone, Debug)]
pub(crate) struct Survey {
    pub extent: Extent,
    /// Whether the net can deadlock, if the search tells, though it may not have finished.
    pub deadlock: Option<bool>,
    pub properties: Properties,
}

/// Each is present only if it was asked for and is proved.
#[derive(Clone, Debug, Default)]
pub(crate) struct Properties {
    pub sccs: Option<u64>,
    pub dead_markings: Option<u64>,
    pub home_markings: Option<u64>,
    pub bounds: Option<Bounds>,
    pub dead_transitions: Option<Vec<TransitionId>>,
    /// Stands in for `dead_transitions`.
    pub unproved: Option<Unproved>,
    pub live_transitions: Option<Vec<TransitionId>>,
    pub dead_ends: Vec<DeadEnd>,
    /// Why something is left out.
    pub notes: Vec<String>,
}

/// A dead marking, and a firing sequence of the real net that is a shortest way to it in the graph.
#[derive(Clone, Debug)]
pub(crate) struct DeadEnd {
    pub node: Node,
    pub marking: Marking,
    pub steps: Vec<Binding>,
}

/// How much of the report is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Detail {
    Size,
    /// Also what needs no arcs: bounds, dead markings and dead transitions.
    Markings,
    Full,
}

pub(crate) fn survey(reduced: &Reduced, detail: Detail, limits: &Limits) -> Result<Survey> {
    let record = if detail == Detail::Full { Record::Shape } else { Record::Size };
    let space = explore(reduced.engine.clone(), record, limits)?;
    let (mut extent, mut properties) =
        (Extent::of(&space, &reduced.reductions), Properties::default());
    extent.add_orbits(&space, reduced)?;
    if detail != Detail::Size
        && space.ending == Ending::Complete
        && let Err(error) = properties.fill(&space, reduced, detail, limits)
    {
        let ErrorKind::Stopped(stop) = error.kind() else { return Err(error) };
        extent.stopped_later = Some(stop);
    }
    Ok(Survey { extent, deadlock: space.deadlock(), properties })
}

impl Properties {
    fn fill(
        &mut self,
        space: &StateSpace,
        reduced: &Reduced,
        detail: Detail,
        limits: &Limits,
    ) -> Result<()> {
        let dead = space.tally.dead_markings;
        let occurring = space.occurring_transitions();
        self.dead_markings = Some(dead);
        match space.infeasible(&reduced.reductions, true) {
            Ok(dead) => self.dead_transitions = Some(dead),
            Err(unproved) => self.unproved = Some(unproved),
        }
        let omissions = reduced.reductions.omissions();
        self.notes.extend(omissions.map(String::from));
        let lost = space.lost_to_time();
        self.notes.extend(lost.map(|lost| format!("{lost}, so what is not proved is left out")));
        let bounds = || omissions.is_none().then(|| space.bounds(limits)).transpose();
        self.live_transitions = (dead > 0 && lost.is_none()).then(Vec::new);
        let Some(graph) = &space.graph else {
            if detail == Detail::Full {
                self.notes
                    .push("the arcs did not fit in memory, so what needs them is left out".into());
            }
            self.bounds = bounds()?;
            return Ok(());
        };
        self.dead_ends = dead_ends(space, graph)?;
        if reduced.reductions.stubborn.is_some() {
            return Ok(());
        }
        let (bounds, components) = rayon::join(bounds, || Components::new(graph, limits));
        self.bounds = bounds?;
        let components = components?;
        self.sccs = Some(components.count() as u64);
        if components.count() == 1 {
            self.home_markings = Some(space.markings);
            if lost.is_none() {
                self.live_transitions = Some(really_live(space, reduced, &occurring, &[0])?);
            }
        } else {
            let terminal = components.terminal(graph);
            let is_terminal = |&node: &Node| terminal[components.of(node) as usize];
            let nodes: Vec<_> = graph.nodes().into_par_iter().filter(is_terminal).collect();
            let one_end = terminal.iter().filter(|&&terminal| terminal).count() == 1;
            self.home_markings = Some(if one_end { nodes.len() as u64 } else { 0 });
            if dead == 0 && lost.is_none() {
                let (classes, ends) = live_classes(space, nodes, &components, limits)?;
                self.live_transitions = Some(really_live(space, reduced, &classes, &ends)?);
            }
        }
        if omissions.is_some() {
            (self.sccs, self.home_markings) = (None, None);
        }
        Ok(())
    }
}

/// The live transitions of the real net, given the classes that occur in every terminal component
/// and a node of each of those.
fn really_live(
    space: &StateSpace,
    reduced: &Reduced,
    classes: &BTreeSet<TransitionId>,
    ends: &[Node],
) -> Result<Vec<TransitionId>> {
    let in_class = |&each: &TransitionId| classes.contains(&space.engine.transition_class(each));
    let mut live = space.engine.net().transition_ids().filter(in_class).collect();
    if let Some(symmetry) = &reduced.symmetry {
        let ends = ends.iter().map(|&node| space.cells(node));
        symmetry.keep_live(&space.real_engine(), ends, &mut live)?;
    }
    Ok(live)
}

/// The classes of transitions that occur in every terminal component, given the markings of those,
/// and a node of each component.
fn live_classes(
    space: &StateSpace,
    mut nodes: Vec<Node>,
    components: &Components,
    limits: &Limits,
) -> Result<(BTreeSet<TransitionId>, Vec<Node>)> {
    let engine = &space.engine;
    let mut classes = Vec::new();
    for id in space.tally.occurred.iter() {
        classes.resize(id.index(), TransitionId::default());
        classes.push(engine.transition_class(engine.binding(id).transition));
    }
    nodes.par_sort_by_key(|&node| components.of(node));
    let scratch =
        || (engine.expander(), Successors::default(), vec![None; engine.net().transitions.len()]);
    let pieces =
        nodes.par_chunks(PIECE).map_init(scratch, |(expander, successors, last), nodes| {
            limits.check_time()?;
            space.fire_again(nodes.iter().copied(), &mut **expander, successors)?;
            let mut pairs = Vec::new();
            for (at, &node) in nodes.iter().enumerate() {
                let component = components.of(node);
                for binding in &successors.bindings[successors.arcs(at)] {
                    let class = classes[binding.index()];
                    if last[class.index()].replace(component) != Some(component) {
                        pairs.push((class, component));
                    }
                }
            }
            Ok::<_, Error>(pairs)
        });
    let mut pairs = pieces.collect::<Result<Vec<_>>>()?.concat();
    pairs.par_sort_unstable();
    pairs.dedup();
    nodes.dedup_by_key(|&mut node| components.of(node));
    let everywhere = pairs.chunk_by(|a, b| a.0 == b.0).filter(|pairs| pairs.len() == nodes.len());
    Ok((everywhere.map(|pairs| pairs[0].0).collect(), nodes))
}

fn dead_ends(space: &StateSpace, graph: &Graph) -> Result<Vec<DeadEnd>> {
    let shown = DEAD_ENDS_SHOWN.min(space.tally.dead_markings as usize);
    let dead: Vec<_> =
        graph.nodes().filter(|&node| graph.arcs(node).is_empty()).take(shown).collect();
    if dead.is_empty() {
        return Ok(Vec::new());
    }
    let shortest = crate::graph::ShortestPaths::new(graph);
    let dead_end = |node| {
        let (steps, cells) = space.firing_sequence(&shortest.path_to(node))?;
        Ok(DeadEnd { node, marking: space.engine.marking(&cells), steps })
    };
    dead.into_iter().map(dead_end).collect()
}

impl StateSpace {
    /// The class of each transition that has occurred.
    pub fn occurring_transitions(&self) -> BTreeSet<TransitionId> {
        let class = |id| self.engine.transition_class(self.engine.binding(id).transition);
        self.tally.occurred.iter().map(class).collect()
    }
}
