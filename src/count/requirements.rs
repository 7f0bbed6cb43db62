//! The requirements of a net under each criterion: the result of `count`.

use std::collections::BTreeSet;

use num_bigint::BigUint;

use super::{
    Answer, Count, Criterion, PathCounts, PathOptions, Quotient, Size, bound_paths, count_paths,
    feedback, lift_paths, log10,
};
use crate::error::{ErrorKind, Result};
use crate::explore::{Ending, Extent, Record, StateSpace, Unproved, explore_within};
use crate::graph::ShortestPaths;
use crate::limits::Limits;
use crate::net::TransitionId;
use crate::reduce::{Reduced, Symmetry};

/// At effort 1, no more real arcs than this are fired for the sake of tighter bounds.
const LIFTED_ARCS: u64 = 5_000_000;

#[derive(Clone, Debug)]
pub(crate) struct Requirements {
    pub extent: Extent,
    pub options: PathOptions,
    /// One for each criterion that was wanted, in the order of [`Criterion::ALL`].
    pub answers: Vec<Answer>,
    /// The transitions that can never occur, if that is proved.
    pub infeasible: Option<Vec<TransitionId>>,
    /// Stands in for `infeasible`.
    pub unproved: Option<Unproved>,
    /// Whether paths were wanted, but the arcs did not fit in memory.
    pub arcs_dropped: bool,
    /// The answers for the full graph, where symmetry is the only reduction.
    pub unreduced: Option<Vec<Answer>>,
}

/// Explores as much as the criteria need, and counts.
pub(crate) fn count(
    reduced: &Reduced,
    wanted: &[Criterion],
    options: &PathOptions,
    limits: &Limits,
) -> Result<Requirements> {
    reduced.reductions.check_length(options.max_length)?;
    let needs_arcs = options.max_length.is_some() || wanted.iter().any(|c| c.is_about_paths());
    let record = if needs_arcs { Record::Graph } else { Record::Size };
    let space = explore_within(reduced.engine.clone(), record, options.max_length, limits)?;
    let mut requirements = Requirements::of(reduced, &space, wanted, options, limits)?;
    requirements.extent.add_orbits(&space, reduced)?;
    if let Some(symmetry) = &reduced.symmetry
        && let Err(error) = requirements.lift(symmetry, &space, wanted, limits)
    {
        let ErrorKind::Stopped(stop) = error.kind() else { return Err(error) };
        requirements.extent.stopped_later = Some(stop);
    }
    Ok(requirements)
}

impl Requirements {
    /// Counts on a state space that was explored to the depth `options.max_length`.
    pub fn of(
        reduced: &Reduced,
        space: &StateSpace,
        wanted: &[Criterion],
        options: &PathOptions,
        limits: &Limits,
    ) -> Result<Self> {
        let (engine, mut extent) = (&space.engine, Extent::of(space, &reduced.reductions));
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
        let answers = if complete {
            let paths = match &space.graph {
                Some(graph) => count_paths(graph, wanted, options, limits),
                None => {
                    let (markings, arcs) = (space.markings.into(), space.tally.arcs.into());
                    let cyclic = space.tally.dead_markings == 0;
                    let size = Size { markings, arcs, max_out_degree: None, cyclic };
                    bound_paths(&size, wanted, options)
                }
            };
            extent.stopped_later = paths.stopped;
            exact_answers(found, paths, wanted)
        } else {
            partial_answers(&space.ending, found, wanted)
        };
        let is_whole = || expanded(space, options) == Some(space.markings as usize);
        let absent = complete.then(|| space.infeasible(&reduced.reductions, is_whole()));
        Ok(Self {
            extent,
            options: options.clone(),
            answers,
            infeasible: absent.clone().and_then(Result::ok),
            unproved: absent.and_then(Result::err),
            arcs_dropped: complete
                && space.graph.is_none()
                && wanted.iter().any(|c| c.is_about_paths()),
            unreduced: None,
        })
    }

    pub fn get(&self, criterion: Criterion) -> Option<&Answer> {
        self.answers.iter().find(|answer| answer.criterion == criterion)
    }

    /// Works out the figures of the full graph from the sizes of the orbits.
    fn lift(
        &mut self,
        symmetry: &Symmetry,
        space: &StateSpace,
        wanted: &[Criterion],
        limits: &Limits,
    ) -> Result<()> {
        let (engine, options, real) = (&space.engine, &self.options, space.real_engine());
        let Some(orbits) = &mut self.extent.orbits else { return Ok(()) };
        let (Some(mut census), Some(expanded)) =
            (orbits.unreduced.take(), expanded(space, options))
        else {
            let unbounded = matches!(space.ending, Ending::Unbounded(_));
            let alone = self.extent.reductions.is_symmetry_alone();
            self.unreduced = (unbounded && alone).then(|| self.answers.clone());
            return Ok(());
        };
        let nodes = space.graph.iter().flat_map(|graph| graph.nodes());
        let markings: Vec<_> = nodes.map(|node| space.packed(node)).collect();
        if expanded < markings.len() {
            census.arcs = symmetry.census(&real, &markings[..expanded])?.arcs;
        }
        let census = orbits.unreduced.insert(census);
        if symmetry.is_trivial() {
            self.unreduced = Some(self.answers.clone());
            return Ok(());
        }
        let cheap =
            census.representatives_arcs <= LIFTED_ARCS.saturating_mul(options.effort.max(1));
        let mut paths =
            match space.graph.as_ref().filter(|_| wanted.iter().any(|c| c.is_about_paths())) {
                Some(graph)
                    if cheap
                        || options.max_length.is_some()
                        || feedback::applies(graph, limits)? =>
                {
                    let (orbit_sizes, weights) = symmetry.weights(&real, &markings)?;
                    let quotient = Quotient { graph, weights: &weights, orbit_sizes: &orbit_sizes };
                    lift_paths(&quotient, wanted, options, limits)
                }
                graph => {
                    let size = Size {
                        markings: census.markings.clone(),
                        arcs: census.arcs.clone(),
                        max_out_degree: census.max_out_degree,
                        cyclic: graph.is_some() || census.dead_markings == BigUint::ZERO,
                    };
                    bound_paths(&size, wanted, options)
                }
            };
        for answer in &mut paths.counts {
            let reduced = self.answers.iter().find(|each| each.criterion == answer.criterion);
            reduced.into_iter().for_each(|reduced| raise(answer, &reduced.count));
        }
        self.extent.stopped_later = self.extent.stopped_later.or(paths.stopped);
        let classes = space.occurring_transitions();
        let occurs = |id: &TransitionId| classes.contains(&engine.transition_class(*id));
        let found = [
            census.markings.clone(),
            engine.net().transition_ids().filter(occurs).count().into(),
            symmetry.binding_count(&space.tally.occurred)?,
            census.arcs.clone(),
        ];
        self.unreduced = Some(exact_answers(found, paths, wanted));
        Ok(())
    }
}

/// Each path of orbits is the image of a real path that repeats no marking more often.
fn raise(full: &mut Answer, quotient: &Count) {
    let least = match quotient {
        Count::Exact(count) => Count::between(log10(count), log10(count)),
        other => other.clone(),
    };
    if let Count::Bounded { lower_log10: least, .. } = least
        && let Count::Bounded { lower_log10, .. } = &mut full.count
        && least > *lower_log10
    {
        *lower_log10 = least;
        let above = full.method.rsplit(", ").next().unwrap_or_default().trim_end_matches(" above");
        full.method = format!("paths of orbits below, {above} above");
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

/// The markings, transitions, bindings and arcs that a search found.
type Found = [BigUint; 4];

fn plain(criterion: Criterion, count: Count) -> Answer {
    Answer { criterion, count, method: String::new(), obstacle: None, estimate: None }
}

fn exact_answers(found: Found, paths: PathCounts, wanted: &[Criterion]) -> Vec<Answer> {
    let sizes =
        Criterion::ALL.iter().zip(found).filter(|(criterion, _)| wanted.contains(criterion));
    sizes
        .map(|(&criterion, count)| plain(criterion, Count::Exact(count)))
        .chain(paths.counts)
        .collect()
}

/// Each marking that was found is the end of a loop-free path of its own.
fn partial_answers(ending: &Ending, found: Found, wanted: &[Criterion]) -> Vec<Answer> {
    let answer = |(place, &criterion): (usize, &Criterion)| {
        let may_be_finite = matches!(criterion, Criterion::Transitions | Criterion::Bindings);
        let count = match ending {
            Ending::Unbounded(_) if !may_be_finite => Count::Infinite,
            _ => Count::AtLeast(found.get(place).unwrap_or(&found[0]).clone()),
        };
        plain(criterion, count)
    };
    let asked = Criterion::ALL.iter().enumerate().filter(|(_, each)| wanted.contains(each));
    asked.map(answer).collect()
}
