//! The ways to find the enabled transitions, and the choice among them.
//!
//! Which is the fastest depends on the markings, and all give the same. So unless tables are
//! plainly cheap, a worker now and then times each way on the batch in hand.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use super::encoding::Encoding;
use super::incremental::Incremental;
use super::layout::Layout;
use super::sparse::Sparse;
use super::tables::Tables;
use super::{Lean, Scratch};
use crate::engine::{Successors, Word};
use crate::net::GroundNet;
use crate::store::vector::fastest;

/// Tables that cost less than the first are kept for good, and below the second they are the first
/// way. See [`Tables::cost`].
const CHEAP: usize = 48;
const LIKELY: usize = 400;

/// The ways are first timed after so many markings, and again each time that those have quadrupled.
const FIRST_TRIAL: usize = 1 << 12;
/// A smaller batch says too little.
const LEAST_TIMED: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Way {
    Tables,
    Incremental,
    Sparse,
}

/// A worker's present way, and the markings that it has expanded.
#[derive(Default)]
pub(super) struct Choice {
    way: Option<Way>,
    expanded: usize,
    next_trial: usize,
}

/// Each way is prepared when it is first used.
pub(super) struct Enabling {
    first: Way,
    is_fixed: bool,
    has_priorities: bool,
    tables: OnceLock<Option<Tables>>,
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
        let (tables, incremental, sparse) = Default::default();
        let (first, has_priorities) =
            (only.unwrap_or(Way::Sparse), packed.net.net.has_priorities());
        let mut enabling =
            Self { first, is_fixed: only.is_some(), has_priorities, tables, incremental, sparse };
        let cost = Tables::cost(packed.net, packed.layout);
        if only.is_none() && cost <= LIKELY && enabling.tables(packed).is_some() {
            (enabling.first, enabling.is_fixed) = (Way::Tables, cost <= CHEAP);
        }
        enabling
    }

    fn tables(&self, Packed { net, encoding, layout }: Packed<'_>) -> Option<&Tables> {
        self.tables.get_or_init(|| Tables::new(net, encoding, layout)).as_ref()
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
        choice.expanded += count;
        if !self.is_fixed
            && count >= LEAST_TIMED
            && choice.expanded >= choice.next_trial.max(FIRST_TRIAL)
        {
            choice.next_trial = 4 * choice.expanded;
            scratch.choice.way = self.fastest_way(packed, markings, scratch, out);
        }
        self.list_by(
            scratch.choice.way.unwrap_or(self.first),
            packed,
            markings,
            lean,
            scratch,
            out,
        );
    }

    #[cold]
    fn fastest_way(
        &self,
        packed: Packed<'_>,
        markings: &[Word],
        scratch: &mut Scratch,
        out: &mut Successors,
    ) -> Option<Way> {
        let is_possible = |&way: &Way| way != Way::Tables || self.first == Way::Tables;
        // The first run prepares the way and fills the caches.
        let time = |&way: &Way| -> Option<Duration> {
            let run = |_| {
                let started = Instant::now();
                self.list_by(way, packed, markings, None, scratch, out);
                started.elapsed()
            };
            (0..2).map(run).min()
        };
        [Way::Tables, Way::Incremental, Way::Sparse]
            .into_iter()
            .filter(is_possible)
            .min_by_key(time)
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
            (Way::Incremental, _) => {
                Ok(self.incremental.get_or_init(|| Incremental::new(net, encoding, layout)))
            }
            _ => Err(self.sparse.get_or_init(|| Sparse::new(net, encoding, layout))),
        };
        let Scratch { sources, enabled, failures, queue, .. } = scratch;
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
                            commutation.thin(reached_by[source], enabled);
                        }
                        _ => enabled.sort_unstable(),
                    }
                    out.bindings.extend_from_slice(enabled);
                    sources.resize(out.bindings.len(), source as u32);
                    out.end_marking();
                }
            },
        );
    }
}
