//! The requirements of each criterion, counted on a listed graph.

use std::collections::BTreeSet;

use num_bigint::BigUint;

use super::laps::may_have_only_laps;
use super::orbits::{add_symmetry_figures, unreduced_size};
use super::{Record, Rival, StateSpace, Task};
use crate::count::{
    Answer, Criterion, PathFacts, PathOptions, Quotient, Size, WalkCounts, bound_paths,
    count_paths, exact_answers, has_few_feedback_nodes, lift_paths, partial_answers,
    paths_without_graph,
};
use crate::error::Result;
use crate::graph::ShortestPaths;
use crate::limits::{Limits, Stop, stoppable};
use crate::net::TransitionId;
use crate::reduce::{Reduced, Reductions, Symmetry, UnreducedFigures};
use crate::results::{Ending, RequirementCounts};
use crate::store::{Runs, Unfolded};

/// At effort 1, no more real arcs than this are fired for the sake of tighter bounds.
const LIFTED_ARCS: u64 = 5_000_000;

/// Explores as much as the criteria need, and counts.
pub(crate) fn count_requirements(
    reduced: &Reduced,
    wanted: &[Criterion],
    options: &PathOptions,
    rival: Option<&dyn Rival>,
    limits: &Limits,
) -> Result<RequirementCounts> {
    reduced.reductions.check_length(options.max_length)?;
    let needs_arcs = options.max_length.is_some() || wanted.iter().any(|c| c.is_about_paths());
    let has_sequences = wanted.iter().any(|it| it.length(options) > 1);
    // Several processes keep no arcs in any case.
    let is_shared = limits.cluster.is_some();
    let is_plain =
        reduced.reductions == Reductions::default() && (is_shared || limits.spill.is_none());
    let tries_laps =
        needs_arcs && is_plain && (is_shared || !has_sequences) && options.max_length.is_none();
    let has_cycle = tries_laps && !may_have_only_laps(&reduced.engine);
    if tries_laps && !has_cycle {
        let mut space =
            Task { rival, ..Task::new(Record::Size, limits) }.run(reduced.engine.clone())?;
        let count = || space.count_laps(limits);
        let laps = match space.ending {
            Ending::Complete => stoppable(count).unwrap_or_else(|stop| Err(stop.into())),
            _ => return count_on(&space, reduced, wanted, options, limits),
        };
        space.has_cycle = matches!(laps, Ok(None));
        match laps {
            Ok(None) if !is_shared => {}
            Ok(laps) => {
                return RequirementCounts::with_laps(
                    reduced, &space, laps, wanted, options, limits,
                );
            }
            Err(error) => {
                let stop = error.into_stop()?;
                let mut counts = count_on(&space, reduced, wanted, options, limits)?;
                // Without the memory for them, paths are bounded as when the arcs do not fit.
                counts.size.stopped_later = Some(stop).filter(|&stop| stop != Stop::Memory);
                counts.arcs_dropped = stop == Stop::Memory;
                return Ok(counts);
            }
        }
    }
    let record = match has_sequences {
        _ if needs_arcs => Record::Graph,
        true => Record::Shape,
        false => Record::Size,
    };
    let task = Task { depth: options.max_length, rival, ..Task::new(record, limits) };
    let mut space = task.run(reduced.engine.clone())?.unless_disk_failed()?;
    space.has_cycle = has_cycle;
    count_on(&space, reduced, wanted, options, limits)
}

/// Counts on a state space that was explored to the depth `options.max_length`, and under symmetry
/// for the full graph too.
pub(crate) fn count_on(
    space: &StateSpace,
    reduced: &Reduced,
    wanted: &[Criterion],
    options: &PathOptions,
    limits: &Limits,
) -> Result<RequirementCounts> {
    let mut requirements = RequirementCounts::of(reduced, space, wanted, options, limits)?;
    let sums = add_symmetry_figures(&mut requirements.size, space, reduced)?;
    if let Some(symmetry) = &reduced.symmetry {
        let lifted = requirements.lift(symmetry, sums, space, wanted, limits);
        requirements.size.unless_stopped(lifted)?;
    }
    Ok(requirements)
}

impl RequirementCounts {
    /// Counts on a state space that was explored to the depth `options.max_length`.
    pub fn of(
        reduced: &Reduced,
        space: &StateSpace,
        wanted: &[Criterion],
        options: &PathOptions,
        limits: &Limits,
    ) -> Result<Self> {
        Self::with_laps(reduced, space, None, wanted, options, limits)
    }

    /// `laps` take the place of the arcs.
    fn with_laps(
        reduced: &Reduced,
        space: &StateSpace,
        laps: Option<WalkCounts>,
        wanted: &[Criterion],
        options: &PathOptions,
        limits: &Limits,
    ) -> Result<Self> {
        let engine = &space.engine;
        let mut size = space.size(&reduced.reductions);
        let transitions = space.occurring_transitions();
        let bindings = space.tally.occurred.iter().map(|id| engine.binding_class(id));
        let bindings = bindings.collect::<Result<BTreeSet<_>>>()?.len();
        let found = [
            space.markings.into(),
            transitions.len().into(),
            bindings.into(),
            space.tally.arcs.into(),
        ];
        let complete = space.ending == Ending::Complete;
        let lacks_arcs = space.graph.is_none() && laps.is_none();
        let mut answers = if complete {
            let paths = match &space.graph {
                Some(graph) => count_paths(graph, wanted, options, limits),
                None => {
                    let (markings, arcs) = (space.markings.into(), space.tally.arcs.into());
                    let cyclic = space.tally.dead_markings == 0 || space.has_cycle;
                    let size = Size { markings, arcs, max_out_degree: None, cyclic };
                    let facts = PathFacts { counts: laps, ..PathFacts::default() };
                    paths_without_graph(&size, facts, wanted, options, limits)
                }
            };
            size.stopped_later = paths.stopped;
            exact_answers(found, paths, wanted)
        } else {
            partial_answers(matches!(space.ending, Ending::Unbounded(_)), found, wanted)
        };
        for criterion in Criterion::named(wanted) {
            answers.push(Answer::plain(
                criterion,
                space.count_by_name(criterion, options, &mut size, limits)?,
            ));
        }
        let is_counted = |it: &Criterion| space.courier.is_some() && *it == Criterion::ArcSequences;
        let is_whole = || expanded(space, options) == Some(space.markings as usize);
        let absent = complete.then(|| space.infeasible(&reduced.reductions, is_whole()));
        Ok(Self {
            size,
            options: options.clone(),
            answers,
            infeasible: absent.clone().and_then(Result::ok),
            unseen: absent.and_then(Result::err),
            arcs_dropped: complete
                && lacks_arcs
                && wanted
                    .iter()
                    .any(|it| it.is_about_paths() || it.length(options) > 1 && !is_counted(it)),
            is_shared: space.courier.is_some(),
            unreduced: None,
        })
    }

    /// Works out the figures of the full graph from the sizes of the orbits.
    fn lift(
        &mut self,
        symmetry: &Symmetry,
        sums: Option<UnreducedFigures>,
        space: &StateSpace,
        wanted: &[Criterion],
        limits: &Limits,
    ) -> Result<()> {
        let engine = &space.engine;
        let options = &self.options;
        let real = space.real_engine();
        let Some(figures) = &mut self.size.symmetry else { return Ok(()) };
        // Under a longest length, the arcs of the farthest markings must be taken out first.
        figures.unreduced = None;
        let (Some(mut sums), Some(expanded)) = (sums, expanded(space, options)) else {
            let unbounded = matches!(space.ending, Ending::Unbounded(_));
            let alone = self.size.preserved().full_size;
            self.unreduced = (unbounded && alone).then(|| self.answers.clone());
            return Ok(());
        };
        let nodes = space.graph.iter().flat_map(|graph| graph.nodes());
        let mut batch = Unfolded::default();
        let markings = space.read(nodes, &mut batch);
        if expanded * engine.width() < markings.len() {
            let nearer = Runs::of(&markings[..expanded * engine.width()], engine.width());
            sums.arcs = symmetry.unreduced_figures(&real, &nearer)?.arcs;
        }
        figures.unreduced = Some(unreduced_size(&sums));
        if symmetry.is_trivial() {
            self.unreduced = Some(self.answers.clone());
            return Ok(());
        }
        let cheap = sums.representatives_arcs <= LIFTED_ARCS.saturating_mul(options.effort.max(1));
        let mut paths =
            match space.graph.as_ref().filter(|_| wanted.iter().any(|c| c.is_about_paths())) {
                Some(graph)
                    if cheap
                        || options.max_length.is_some()
                        || has_few_feedback_nodes(graph, limits)? =>
                {
                    let (orbit_sizes, weights) = symmetry.weights(&real, markings)?;
                    let quotient = Quotient { graph, weights: &weights, orbit_sizes: &orbit_sizes };
                    lift_paths(&quotient, wanted, options, limits)
                }
                graph => {
                    let size = Size {
                        markings: sums.markings.clone(),
                        arcs: sums.arcs.clone(),
                        max_out_degree: sums.max_out_degree,
                        cyclic: graph.is_some() || sums.dead_markings == BigUint::ZERO,
                    };
                    bound_paths(&size, wanted, options)
                }
            };
        for answer in &mut paths.counts {
            if let Some(reduced) = self.answers.iter().find(|it| it.criterion == answer.criterion) {
                answer.raise_to_orbits(&reduced.count);
            }
        }
        self.size.stopped_later = self.size.stopped_later.or(paths.stopped);
        let classes = space.occurring_transitions();
        let occurs = |id: &TransitionId| classes.contains(&engine.transition_class(*id));
        let found = [
            sums.markings.clone(),
            engine.net().transition_ids().filter(occurs).count().into(),
            symmetry.binding_count(&space.tally.occurred)?,
            sums.arcs.clone(),
        ];
        self.unreduced = Some(exact_answers(found, paths, wanted));
        Ok(())
    }
}

/// How many markings of a complete search had their arcs followed, if that is known.
fn expanded(space: &StateSpace, options: &PathOptions) -> Option<usize> {
    match options.max_length {
        None => Some(space.markings as usize),
        Some(0) => Some(0),
        Some(length) => Some(ShortestPaths::new(space.graph.as_ref()?).nodes_within(length - 1)),
    }
}
