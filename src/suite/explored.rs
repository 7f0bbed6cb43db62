//! Explores as much of a graph as tests need.
//!
//! Where a part will do, it is found first. The whole graph is still preferred, since it tells
//! what the part leaves out, but only if it is not much larger.

use std::sync::Arc;

use super::Chart;
use crate::count::Criterion;
use crate::error::{ErrorKind, Result};
use crate::explore::{Record, Rival, StateSpace, Task};
use crate::graph::ShortestPaths;
use crate::limits::{Limits, Stop};
use crate::reduce::Reduced;
use crate::results::GraphSize;
use crate::setting::Sentence;

/// The most markings of a search whose result may be thrown away.
const MOST_MARKINGS: u64 = 1_000_000;
/// The whole graph replaces a part of `n` markings if it has at most
/// `SPARE_MARKINGS + MARKINGS_PER_MARKING * n`.
const SPARE_MARKINGS: u64 = 10_000;
const MARKINGS_PER_MARKING: u64 = 10;

pub(crate) struct Explored {
    pub space: StateSpace,
    pub size: GraphSize,
    /// How many steps deep the search went, unless it was for the whole graph.
    pub depth: Option<u64>,
}

fn capped(limits: &Limits, most: u64) -> Limits {
    let max_markings = Some(limits.max_markings.unwrap_or(u64::MAX).min(most));
    Limits { max_markings, ..limits.clone() }
}

impl Explored {
    /// What tests of `max_length` steps can reach, and perhaps more.
    pub fn new(reduced: &Reduced, max_length: Option<u64>, limits: &Limits) -> Result<Self> {
        let Some(depth) = max_length else { return Self::exactly(reduced, None, None, limits) };
        reduced.reductions.check_length(max_length)?;
        let part = Self::within(reduced, depth, None, limits)?;
        match part.whole(reduced, limits) {
            // A fault of the model may lie deeper than any test goes.
            Err(error) if !matches!(error.kind(), ErrorKind::Stopped(_)) => Ok(part),
            whole => Ok(whole?.unwrap_or(part)),
        }
    }

    /// What lies within `depth` steps, or else the whole graph.
    pub fn exactly(
        reduced: &Reduced,
        depth: Option<u64>,
        rival: Option<&dyn Rival>,
        limits: &Limits,
    ) -> Result<Self> {
        let task = Task { depth, rival, ..Task::new(Record::Graph, limits) };
        let space = task.run(Arc::clone(&reduced.engine))?.unless_disk_failed()?;
        Ok(Self { size: space.size(&reduced.reductions), space, depth })
    }

    /// As [`Self::new`], but `all-transitions` is finite even where the graph is not. The search
    /// for it goes ever deeper, until each transition has occurred or the markings are too many.
    pub fn for_criterion(
        reduced: &Reduced,
        criterion: Criterion,
        max_length: Option<u64>,
        rival: Option<&dyn Rival>,
        limits: &Limits,
    ) -> Result<Self> {
        if max_length.is_some() {
            return Self::new(reduced, max_length, limits);
        } else if criterion != Criterion::Transitions {
            return Self::exactly(reduced, None, rival, limits);
        }
        // An engine that chooses representatives by levels cannot go on from half a level.
        let most = if reduced.engine.by_levels() { u64::MAX } else { MOST_MARKINGS };
        let mut found = 0;
        for depth in (0..u64::BITS).map(|power| 1 << power) {
            let mut part = Self::within(reduced, depth, rival, &capped(limits, most))?;
            found = found.max(part.space.markings);
            if part.space.graph.is_none() {
                if limits.check_time().is_err() {
                    part.space.markings = found;
                    return Ok(part);
                }
                break;
            }
            if part.depth.is_none() || part.has_every_transition() {
                return Ok(part.whole(reduced, limits)?.unwrap_or(part));
            }
        }
        Self::exactly(reduced, None, rival, limits)
    }

    /// As [`Self::exactly`], but it notices if that is the whole graph.
    fn within(
        reduced: &Reduced,
        depth: u64,
        rival: Option<&dyn Rival>,
        limits: &Limits,
    ) -> Result<Self> {
        let part = Self::exactly(reduced, Some(depth), rival, limits)?;
        let is_whole = (part.space.graph.as_ref()).is_some_and(|graph| {
            (ShortestPaths::new(graph).depth(graph.nodes().end - 1) as u64) < depth
        });
        Ok(Self { depth: part.depth.filter(|_| !is_whole), ..part })
    }

    /// The whole graph, if this is a part of it and it is within the budget.
    fn whole(&self, reduced: &Reduced, limits: &Limits) -> Result<Option<Self>> {
        let markings = self.space.markings;
        let budget = (SPARE_MARKINGS + MARKINGS_PER_MARKING * markings).min(MOST_MARKINGS);
        if self.depth.is_none() || self.space.graph.is_none() || markings > budget {
            return Ok(None);
        }
        // A search with a depth spends nothing on proving the net unbounded.
        let whole = Self::within(reduced, u64::MAX, None, &capped(limits, budget))?;
        // The result must not depend on when the time ran out.
        limits.check_time()?;
        Ok(whole.depth.is_none().then_some(whole))
    }

    fn has_every_transition(&self) -> bool {
        let engine = &self.space.engine;
        let occurring = self.space.occurring_transitions();
        engine.net().transition_ids().all(|id| occurring.contains(&engine.transition_class(id)))
    }

    pub fn chart(&self, limits: &Limits) -> Result<Chart<'_>> {
        Chart::new(&self.space, self.depth.is_none(), limits).map_err(|error| match error.kind() {
            ErrorKind::TooLarge | ErrorKind::Stopped(Stop::Memory | Stop::MaxMarkings) => error
                .advice(Sentence::new(
                    "{} explores only so many steps deep, and `simulate` needs no graph",
                    ["max_length"],
                )),
            _ => error,
        })
    }
}
