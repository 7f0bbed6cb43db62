//! Explores as much of a graph as tests need.
//!
//! Where a part will do, it is found first. The whole graph is still preferred, since it tells
//! what the part leaves out, but only if it is not much larger.

use std::sync::Arc;

use super::Chart;
use crate::count::Criterion;
use crate::error::{ErrorKind, Result};
use crate::explore::{Record, StateSpace, explore, explore_within};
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
        reduced.reductions.check_length(max_length)?;
        let Some(depth) = max_length else {
            let space = explore(Arc::clone(&reduced.engine), Record::Graph, limits)?;
            return Ok(Self { size: space.size(&reduced.reductions), space, depth: None });
        };
        let part = Self::within(reduced, depth, limits)?;
        match part.whole(reduced, limits) {
            // A fault of the model may lie deeper than any test goes.
            Err(error) if !matches!(error.kind(), ErrorKind::Stopped(_)) => Ok(part),
            whole => Ok(whole?.unwrap_or(part)),
        }
    }

    /// As [`Self::new`], but `all-transitions` is finite even where the graph is not. The search
    /// for it goes ever deeper, until each transition has occurred or the markings are too many.
    pub fn for_criterion(
        reduced: &Reduced,
        criterion: Criterion,
        max_length: Option<u64>,
        limits: &Limits,
    ) -> Result<Self> {
        if criterion != Criterion::Transitions || max_length.is_some() {
            return Self::new(reduced, max_length, limits);
        }
        // An engine that chooses representatives by levels cannot go on from half a level.
        let most = if reduced.engine.by_levels() { u64::MAX } else { MOST_MARKINGS };
        let mut found = 0;
        for depth in (0..u64::BITS).map(|power| 1 << power) {
            let mut part = Self::within(reduced, depth, &capped(limits, most))?;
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
        Self::new(reduced, None, limits)
    }

    fn within(reduced: &Reduced, depth: u64, limits: &Limits) -> Result<Self> {
        let space =
            explore_within(Arc::clone(&reduced.engine), Record::Graph, Some(depth), limits)?;
        let is_whole = (space.graph.as_ref()).is_some_and(|graph| {
            (ShortestPaths::new(graph).depth(graph.nodes().end - 1) as u64) < depth
        });
        let size = space.size(&reduced.reductions);
        let depth = (!is_whole).then_some(depth);
        Ok(Self { space, size, depth })
    }

    /// The whole graph, if this is a part of it and it is within the budget.
    fn whole(&self, reduced: &Reduced, limits: &Limits) -> Result<Option<Self>> {
        let markings = self.space.markings;
        let budget = (SPARE_MARKINGS + MARKINGS_PER_MARKING * markings).min(MOST_MARKINGS);
        if self.depth.is_none() || self.space.graph.is_none() || markings > budget {
            return Ok(None);
        }
        // A search with a depth spends nothing on proving the net unbounded.
        let whole = Self::within(reduced, u64::MAX, &capped(limits, budget))?;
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
