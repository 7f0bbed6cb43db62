//! The ways to find the enabled transitions, and the choice among them.
//!
//! Which is the fastest depends on the markings, and all give the same. So unless tables are
//! plainly cheap, a worker now and then times each way on the batch in hand.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use super::encoding::Encoding;
use super::incremental::Incremental;
use super::layout::Layout;
use super::sliced::{LEAST_MARKINGS, Sliced};
use super::sparse::Sparse;
use super::tables::Tables;
use super::{Lean, Scratch};
use crate::engine::{Successors, Tally, Word};
use crate::net::GroundNet;
use crate::store::vector::fastest;

/// Tables that cost less than the first are kept for good, and below the second they are the first
/// way. See [`Tables::cost`].
const CHEAP: usize = 48;
const LIKELY: usize = 400;

/// The ways are first timed after so many markings, and again each time that those have quadrupled.
const FIRST_TRIAL: usize = 1 << 12;
/// So many arcs count as one more marking.
const ARCS_PER_MARKING: usize = 16;
/// A smaller batch says too little.
const LEAST_TIMED: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Way {
    Tables,
    Sliced,
    Incremental,
    Sparse,
}

/// A worker's present way, and the markings that it has expanded.
#[derive(Default)]
pub(super) struct Choice {
    way: Option<Way>,
    /// Whether slicing takes the place of that way for a batch that is large enough.
    is_sliced: bool,
    expanded: usize,
    next_trial: usize,
    /// About the largest of the latest batches. A trial waits for one like it.
    largest: usize,
}

/// Each way is prepared when it is first used.
pub(super) struct Enabling {
    first: Way,
    is_fixed: bool,
    has_priorities: bool,
    tables: OnceLock<Option<Tables>>,
    sliced: OnceLock<Option<Sliced>>,
    incremental: OnceLock<Incremental>,
    sparse: OnceLock<Sparse>,
}

/// What the ways are made from.
#[derive(Clone, Copy)]
pub(super) struct Packed<'a> {
    pub net: &'a GroundNet,
    pub encoding: &'a Encoding,
    pub layout: &'a Layout,
}

impl Enabling {
    /// With `only`, no other way is used.
    pub fn new(packed: Packed<'_>, only: Option<Way>) -> Self {
        let (tables, sliced, incremental, sparse) = Default::default();
        let (first, has_priorities) =
            (only.unwrap_or(Way::Sparse), packed.net.net.has_priorities());
        let mut enabling = Self {
            first,
            is_fixed: only.is_some(),
            has_priorities,
            tables,
            sliced,
            incremental,
            sparse,
        };
        let cost = Tables::cost(packed.net, packed.layout);
        if only.is_none() && cost <= LIKELY && enabling.tables(packed).is_some() {
            (enabling.first, enabling.is_fixed) = (Way::Tables, cost <= CHEAP);
        }
        enabling
    }

    fn tables(&self, Packed { net, encoding, layout }: Packed<'_>) -> Option<&Tables> {
        self.tables.get_or_init(|| Tables::new(net, encoding, layout)).as_ref()
    }

    fn sliced(&self, Packed { net, encoding, layout }: Packed<'_>) -> Option<&Sliced> {
        self.sliced.get_or_init(|| Sliced::new(net, encoding, layout)).as_ref()
    }

    /// Lists in `out` the bindings to fire in each marking.
    pub fn list(
        &self,
        packed: Packed<'_>,
        markings: &[Word],
        lean: Option<Lean<'_>>,
        scratch: &mut Scratch,
        out: &mut Successors,
    ) {
        let (count, choice) = (markings.len() / packed.layout.width(), &mut scratch.choice);
        // The arcs are still those of the batch before.
        let work = count + out.bindings.len() / ARCS_PER_MARKING;
        choice.expanded += work;
        choice.largest = count.max(choice.largest.saturating_sub(1));
        if !self.is_fixed
            && work >= LEAST_TIMED
            && choice.expanded >= choice.next_trial.max(FIRST_TRIAL)
            && count >= choice.largest
        {
            choice.next_trial = 4 * choice.expanded;
            self.time_ways(packed, markings, lean.as_ref(), scratch, out);
        }
        let Choice { way, is_sliced, .. } = scratch.choice;
        let way = if is_sliced && count >= LEAST_MARKINGS { Some(Way::Sliced) } else { way };
        self.list_by(way.unwrap_or(self.first), packed, markings, lean, scratch, out);
    }

    #[cold]
    fn time_ways(
        &self,
        packed: Packed<'_>,
        markings: &[Word],
        lean: Option<&Lean<'_>>,
        scratch: &mut Scratch,
        out: &mut Successors,
    ) {
        let is_large = markings.len() >= LEAST_MARKINGS * packed.layout.width();
        let is_possible = |&way: &Way| match way {
            Way::Tables => self.first == Way::Tables,
            Way::Sliced => is_large && self.sliced(packed).is_some(),
            _ => true,
        };
        // The first run prepares the way and fills the caches.
        let timed = |way: Way| -> (Option<Duration>, Way) {
            let run = |_| {
                let (started, tally) = (Instant::now(), &mut Tally::default());
                let lean = lean.map(|lean| Lean { tally, ..*lean });
                self.list_by(way, packed, markings, lean, scratch, out);
                started.elapsed()
            };
            ((0..3).map(run).min(), way)
        };
        let ways = [Way::Tables, Way::Sliced, Way::Incremental, Way::Sparse].into_iter();
        let mut ways: Vec<_> = ways.filter(is_possible).map(timed).collect();
        ways.sort_by_key(|&(time, _)| time);
        if is_large {
            scratch.choice.is_sliced = ways[0].1 == Way::Sliced;
        }
        scratch.choice.way = ways.into_iter().map(|it| it.1).find(|&way| way != Way::Sliced);
    }

    fn list_by(
        &self,
        way: Way,
        packed: Packed<'_>,
        markings: &[Word],
        mut lean: Option<Lean<'_>>,
        scratch: &mut Scratch,
        out: &mut Successors,
    ) {
        let Packed { net, encoding, layout } = packed;
        let lister = match (way, self.tables.get()) {
            (Way::Tables, Some(Some(tables))) => return tables.list(markings, lean, scratch, out),
            (Way::Sliced, _) if let Some(sliced) = self.sliced(packed) => {
                return sliced.list(markings, lean, scratch, out);
            }
            (Way::Incremental, _) => {
                Ok(self.incremental.get_or_init(|| Incremental::new(net, encoding, layout)))
            }
            _ => Err(self.sparse.get_or_init(|| Sparse::new(net, encoding, layout))),
        };
        let Scratch { sources, enabled, failures, queue, seen, .. } = scratch;
        sources.clear();
        out.bindings.clear();
        out.ends.clear();
        fastest(
            #[inline(always)]
            || {
                for (source, marking) in markings.chunks_exact(layout.width()).enumerate() {
                    match lister {
                        Ok(incremental) => incremental.enable(layout, marking, failures, enabled),
                        Err(sparse) => sparse.enable(layout, marking, queue, enabled),
                    }
                    if self.has_priorities {
                        let urgent = enabled.iter().map(|it| net.priority(it.index())).min();
                        enabled.retain(|it| Some(net.priority(it.index())) == urgent);
                    }
                    if let Some(Lean { tally, .. }) = &mut lean {
                        tally.add_marking(enabled);
                    }
                    match lean {
                        Some(Lean { reached_by: Some(reached_by), commutation, .. }) => {
                            commutation.thin(reached_by[source], enabled, seen);
                        }
                        _ => enabled.sort_unstable(),
                    }
                    for &binding in &*enabled {
                        out.bindings.push(binding);
                        sources.push(source as u32);
                    }
                    out.end_marking();
                }
            },
        );
    }
}
