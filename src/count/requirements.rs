//! The requirements of a net under each criterion: the result of `count`.

use std::collections::BTreeSet;

use num_bigint::BigUint;

use super::{
    Answer, Count, Criterion, PathCounts, PathOptions, Quotient, Size, bound_paths, count_paths,
    lift_paths,
};
use crate::error::{ErrorKind, Result};
use crate::explore::{Ending, Extent, Record, StateSpace, explore_within};
use crate::graph::ShortestPaths;
use crate::limits::Limits;
use crate::net::TransitionId;
use crate::reduce::{Reduced, Stubborn, Symmetry};

#[derive(Clone, Debug)]
pub(crate) struct Requirements {
    pub extent: Extent,
    pub options: PathOptions,
    /// One for each criterion that was wanted, in the order of [`Criterion::ALL`].
    pub answers: Vec<Answer>,
    /// The transitions that can never occur, if that is proved.
    pub infeasible: Option<Vec<TransitionId>>,
    /// Whether paths were wanted, but the arcs did not fit in memory.
    pub arcs_dropped: bool,
    pub unreduced: Option<Unreduced>,
}

/// The figures of the full graph, where symmetry is the only reduction.
#[derive(Clone, Debug)]
pub(crate) struct Unreduced {
    pub markings: BigUint,
    pub arcs: BigUint,
    pub answers: Vec<Answer>,
}

/// Explores as much as the criteria need, and counts.
pub(crate) fn count(
    reduced: &Reduced,
    wanted: &[Criterion],
    options: &PathOptions,
    limits: &Limits,
) -> Result<Requirements> {
    let needs_arcs = options.max_length.is_some() || wanted.iter().any(|c| c.is_about_paths());
    let record = if needs_arcs { Record::Graph } else { Record::Size };
    let space = explore_within(reduced.engine.clone(), record, options.max_length, limits)?;
    let mut requirements = Requirements::of(reduced, &space, wanted, options, limits)?;
    let alone = reduced.reductions.names().len() == 1;
    if let Some(symmetry) = reduced.symmetry.as_ref().filter(|_| alone)
        && space.ending == Ending::Complete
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
                    let deadlock_free = space.tally.dead_markings == 0;
                    let size = Size { markings, arcs, max_out_degree: None, deadlock_free };
                    bound_paths(&size, wanted, options)
                }
            };
            extent.stopped_later = paths.stopped;
            exact_answers(found, paths, wanted)
        } else {
            partial_answers(&space.ending, found, wanted)
        };
        let never = |id: &TransitionId| !transitions.contains(&engine.transition_class(*id));
        let unseen: Vec<_> = engine.net().transition_ids().filter(never).collect();
        let proved = unseen.is_empty()
            || (reduced.reductions.stubborn != Some(Stubborn::Deadlocks)
                && expanded(space, options) == Some(space.markings as usize));
        Ok(Self {
            extent,
            options: options.clone(),
            answers,
            infeasible: (complete && proved).then_some(unseen),
            arcs_dropped: complete && space.graph.is_none() && wanted.iter().any(|c| c.is_about_paths()),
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
        let (engine, options) = (&space.engine, &self.options);
        let Some(real) = engine.unreduced() else {
            let (markings, arcs) = (space.markings.into(), space.tally.arcs.into());
            self.unreduced = Some(Unreduced { markings, arcs, answers: self.answers.clone() });
            return Ok(());
        };
        let Some(expanded) = expanded(space, options) else { return Ok(()) };
        let nodes = space.graph.iter().flat_map(|graph| graph.nodes());
        let markings: Vec<_> = nodes.map(|node| space.packed(node)).collect();
        let mut census = symmetry.census(&real, &space.runs())?;
        if expanded < markings.len() {
            census.arcs = symmetry.census(&real, &markings[..expanded])?.arcs;
        }
        let paths = match &space.graph {
            Some(graph) => {
                let (orbit_sizes, weights) = symmetry.weights(&real, &markings)?;
                let quotient = Quotient { graph, weights: &weights, orbit_sizes: &orbit_sizes };
                lift_paths(&quotient, wanted, options, limits)
            }
            None => {
                let size = Size {
                    markings: census.markings.clone(),
                    arcs: census.arcs.clone(),
                    max_out_degree: Some(census.max_out_degree),
                    deadlock_free: census.dead_markings == BigUint::ZERO,
                };
                bound_paths(&size, wanted, options)
            }
        };
        self.extent.stopped_later = self.extent.stopped_later.or(paths.stopped);
        let (classes, net) = (space.occurring_transitions(), engine.net());
        let occurs = |id: &TransitionId| classes.contains(&engine.transition_class(*id));
        let found = [
            census.markings.clone(),
            net.transition_ids().filter(occurs).count().into(),
            symmetry.binding_count(&space.tally.occurred)?,
            census.arcs.clone(),
        ];
        let answers = exact_answers(found, paths, wanted);
        self.unreduced = Some(Unreduced { markings: census.markings, arcs: census.arcs, answers });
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

/// The markings, transitions, bindings and arcs that a search found.
type Found = [BigUint; 4];

fn plain(criterion: Criterion, count: Count) -> Answer {
    Answer { criterion, count, method: String::new(), obstacle: None, estimate: None }
}

fn exact_answers(found: Found, paths: PathCounts, wanted: &[Criterion]) -> Vec<Answer> {
    let sizes = Criterion::ALL.iter().zip(found).filter(|(criterion, _)| wanted.contains(criterion));
    sizes.map(|(&criterion, count)| plain(criterion, Count::Exact(count))).chain(paths.counts).collect()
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
