//! The standard report, from a listed graph.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::deadlock::show_deadlock;
use super::orbits::add_symmetry_figures;
use super::{Record, Rival, StateSpace, Task};
use crate::engine::Successors;
use crate::error::{Error, Result};
use crate::graph::{Components, Graph, Node};
use crate::limits::{Limits, stoppable};
use crate::net::TransitionId;
use crate::reduce::Reduced;
use crate::results::{Check, DEAD_MARKINGS_SHOWN, DeadMarking, Detail, Ending, StandardReport};

/// How many markings of terminal components one parallel job fires again.
const MARKINGS_PER_JOB: usize = 1024;

/// From so many threads on, finding components in parallel makes up for its greater work.
const MANY_THREADS: usize = 8;

/// The size of the graph, as much of the standard report as `detail` says, and verdicts.
#[derive(Clone, Copy)]
pub(crate) struct ReportQuestion<'a> {
    pub detail: Detail,
    pub checks: &'a [Check],
    /// Asks for the extended report, with at most so many markings in each of its lists.
    pub extended: Option<usize>,
}

impl ReportQuestion<'_> {
    pub const SIZE: Self = Self { detail: Detail::Size, checks: &[], extended: None };
}

/// Explores as much as the question needs, and decides its checks as far as that tells.
pub(crate) fn standard_report(
    reduced: &Reduced,
    question: ReportQuestion<'_>,
    rival: Option<&dyn Rival>,
    limits: &Limits,
) -> Result<StandardReport> {
    let record = match question.detail {
        _ if question.extended.is_some() => Record::Graph,
        Detail::Full => Record::Shape,
        _ => Record::Size,
    };
    let task = Task { checks: question.checks, rival, ..Task::new(record, limits) };
    let mut space = task.run(reduced.engine.clone())?;
    let mut report = report_on(&space, reduced, question, limits)?;
    if let Some(error) = space.disk_failure.take()
        && report.verdicts.can_deadlock.is_none()
        && report.verdicts.dead_transitions.is_none()
    {
        return Err(error);
    }
    let lacks_ways = space.courier.is_some() && question.detail == Detail::Full;
    let has_dead = report.dead_markings.as_ref().is_some_and(|dead| dead.bits() > 0);
    if report.verdicts.can_deadlock == Some(true) || lacks_ways && has_dead {
        show_deadlock(&mut report, space, limits)?;
    }
    Ok(report)
}

/// The report on a state space that has been explored.
pub(crate) fn report_on(
    space: &StateSpace,
    reduced: &Reduced,
    ReportQuestion { detail, checks, extended }: ReportQuestion<'_>,
    limits: &Limits,
) -> Result<StandardReport> {
    let mut report = StandardReport::new(space.size(&reduced.reductions));
    report.verdicts = space.verdicts(checks, &reduced.reductions);
    add_symmetry_figures(&mut report.size, space, reduced)?;
    if detail != Detail::Size && space.ending == Ending::Complete {
        let filled = stoppable(|| fill(&mut report, space, reduced, detail, limits));
        report.size.unless_stopped(filled.unwrap_or_else(|stop| Err(stop.into())))?;
    }
    if let Some(most) = extended.filter(|_| space.graph.is_some()) {
        let found = stoppable(|| space.extended_report(most, limits));
        report.extended =
            report.size.unless_stopped(found.unwrap_or_else(|stop| Err(stop.into())))?;
    }
    Ok(report)
}

/// Adds the figures of a complete search, the cheap ones first, so that a limit leaves those.
fn fill(
    report: &mut StandardReport,
    space: &StateSpace,
    reduced: &Reduced,
    detail: Detail,
    limits: &Limits,
) -> Result<()> {
    let preserved = report.size.preserved();
    let dead = space.tally.dead_markings;
    report.dead_markings = Some(dead.into());
    match space.infeasible(&reduced.reductions, true) {
        Ok(dead) => report.dead_transitions = Some(dead),
        Err(unseen) => report.unseen = Some(unseen),
    }
    report.notes.extend(preserved.omissions.map(String::from));
    let lost = super::lost_to_time(&*space.engine);
    report.notes.extend(lost.map(|lost| format!("{lost}, so what is not proved is left out")));
    let bounds = || preserved.token_bounds.then(|| space.bounds(limits)).transpose();
    report.live_transitions = (dead > 0 && lost.is_none()).then(Vec::new);
    let Some(graph) = space.graph.as_ref().filter(|_| detail == Detail::Full) else {
        if detail == Detail::Full {
            let note = match space.courier {
                Some(_) => {
                    "several processes keep no arcs, so components, home markings and live transitions are left out"
                }
                None => "the arcs did not fit in memory, so what needs them is left out",
            };
            report.notes.push(note.into());
        }
        report.bounds = bounds()?;
        return Ok(());
    };
    report.first_dead_markings = first_dead_markings(space, graph)?;
    if !preserved.interleavings {
        return Ok(());
    }
    // Nothing below depends on how the components are numbered, so the threads may decide.
    let components = || match rayon::current_num_threads() {
        ..MANY_THREADS => Components::new(graph, limits),
        _ => Components::in_parallel(graph, false, limits),
    };
    let (bounds, components) = rayon::join(bounds, components);
    report.bounds = bounds?;
    let components = components?;
    let mut note_components = |home_markings: u64| {
        if preserved.components {
            report.sccs = Some(components.count().into());
            report.home_markings = Some(home_markings.into());
        }
    };
    if components.count() == 1 {
        note_components(space.markings);
        if lost.is_none() {
            let occurring = space.occurring_transitions();
            report.live_transitions = Some(really_live(space, reduced, &occurring, &[0])?);
        }
    } else {
        let terminal = components.terminal(graph);
        let is_terminal = |&node: &Node| terminal[components.of(node) as usize];
        let nodes: Vec<_> = graph.nodes().into_par_iter().filter(is_terminal).collect();
        let one_end = terminal.iter().filter(|&&terminal| terminal).count() == 1;
        note_components(if one_end { nodes.len() as u64 } else { 0 });
        if dead == 0 && lost.is_none() {
            let (classes, ends) = live_classes(space, nodes, &components, limits)?;
            report.live_transitions = Some(really_live(space, reduced, &classes, &ends)?);
        }
    }
    Ok(())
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
    let jobs = nodes.par_chunks(MARKINGS_PER_JOB).map_init(
        scratch,
        |(expander, successors, last), nodes| {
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
        },
    );
    let mut pairs = jobs.collect::<Result<Vec<_>>>()?.concat();
    pairs.par_sort_unstable();
    pairs.dedup();
    nodes.dedup_by_key(|&mut node| components.of(node));
    let everywhere = pairs.chunk_by(|a, b| a.0 == b.0).filter(|pairs| pairs.len() == nodes.len());
    Ok((everywhere.map(|pairs| pairs[0].0).collect(), nodes))
}

fn first_dead_markings(space: &StateSpace, graph: &Graph) -> Result<Vec<DeadMarking>> {
    let shown = DEAD_MARKINGS_SHOWN.min(space.tally.dead_markings as usize);
    let dead: Vec<_> =
        graph.nodes().filter(|&node| graph.arcs(node).is_empty()).take(shown).collect();
    if dead.is_empty() {
        return Ok(Vec::new());
    }
    let shortest = crate::graph::ShortestPaths::new(graph);
    let with_way = |node| {
        let way = space.way_along(&shortest.path_to(node))?;
        Ok(way.to_dead_marking(&*space.engine, Some(node)))
    };
    dead.into_iter().map(with_way).collect()
}
