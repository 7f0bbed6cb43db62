//! Figures of the full graph, from the sizes of the quotient's orbits.
//!
//! An orbit holds the order of the group divided by that of a member's stabiliser.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use num_bigint::BigUint;
use rayon::prelude::*;

use super::Symmetry;
use super::firing::Firing;
use super::group::Order;
use crate::engine::{BindingSet, Engine, Fault, Word};
use crate::error::{Error, Result};

/// How many markings make one task.
const BATCH: usize = 256;

/// The size of the full graph.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Census {
    pub markings: BigUint,
    pub arcs: BigUint,
    pub dead_markings: BigUint,
    pub max_out_degree: Option<u64>,
    /// The real arcs that leave the representatives.
    pub representatives_arcs: u64,
}

/// What the representatives with one order of stabiliser add up to.
#[derive(Clone, Copy, Default)]
struct Sums {
    markings: u64,
    arcs: u64,
    dead: u64,
    max_out_degree: u64,
}

impl Sums {
    fn add(&mut self, other: Self) {
        self.markings += other.markings;
        self.arcs += other.arcs;
        self.dead += other.dead;
        self.max_out_degree = self.max_out_degree.max(other.max_out_degree);
    }
}

/// Fires markings that were packed by one engine, with a wider one where that overflows.
struct Prober<'a> {
    symmetry: &'a Symmetry,
    stored: &'a Arc<dyn Engine>,
    widened: Option<Arc<dyn Engine>>,
    firing: Firing,
}

impl<'a> Prober<'a> {
    fn new(symmetry: &'a Symmetry, stored: &'a Arc<dyn Engine>) -> Self {
        Self { symmetry, stored, widened: None, firing: Firing::new(symmetry, stored) }
    }

    fn probe<T>(
        &mut self,
        marking: &[Word],
        probe: impl Fn(&mut Firing, &[Word]) -> Result<T, Fault>,
    ) -> Result<T> {
        loop {
            let outcome = match &self.widened {
                None => probe(&mut self.firing, marking),
                Some(engine) => {
                    let (mut cells, mut packed) = (Vec::new(), vec![0; engine.width()]);
                    self.stored.unpack(marking, &mut cells);
                    engine.pack(&cells, &mut packed).and_then(|()| probe(&mut self.firing, &packed))
                }
            };
            match outcome {
                Ok(answer) => return Ok(answer),
                Err(Fault::Model(error)) => return Err(error),
                Err(Fault::Overflow) => {
                    let wider = self.widened.as_ref().unwrap_or(self.stored).widened()?;
                    self.firing = Firing::new(self.symmetry, self.widened.insert(wider));
                }
            }
        }
    }
}

impl Symmetry {
    fn orbit_size(&self, stabiliser: &Order) -> BigUint {
        &self.action.group().order / stabiliser.value()
    }

    /// `runs` holds a representative of each orbit, as packed by `real`, an engine without
    /// reductions.
    pub fn census(&self, real: &Arc<dyn Engine>, runs: &[&[Word]]) -> Result<Census> {
        let width = real.width();
        let batches = runs.par_iter().flat_map(|run| run.par_chunks(BATCH * width));
        let start = || (Prober::new(self, real), HashMap::<Order, Sums>::new());
        let parts = batches.try_fold(start, |(mut prober, mut sums), batch| {
            self.limits.check()?;
            for marking in batch.chunks_exact(width) {
                let (stabiliser, arcs) = prober.probe(marking, Firing::weigh)?;
                let own =
                    Sums { markings: 1, arcs, dead: (arcs == 0).into(), max_out_degree: arcs };
                sums.entry(stabiliser).or_default().add(own);
            }
            Ok::<_, Error>((prober, sums))
        });
        let parts = parts.map(|part| part.map(|(_, sums)| sums));
        let sums = parts.try_reduce(HashMap::new, |mut sums, mut other| {
            if sums.len() < other.len() {
                std::mem::swap(&mut sums, &mut other);
            }
            other.into_iter().for_each(|(order, more)| sums.entry(order).or_default().add(more));
            Ok(sums)
        })?;
        let (mut census, mut pacer) = (Census::default(), self.limits.pacer());
        for (stabiliser, sums) in sums {
            pacer.spend(64)?;
            let size = self.orbit_size(&stabiliser);
            census.markings += &size * sums.markings;
            census.arcs += &size * sums.arcs;
            census.dead_markings += size * sums.dead;
            census.max_out_degree = census.max_out_degree.max(Some(sums.max_out_degree));
            census.representatives_arcs += sums.arcs;
        }
        Ok(census)
    }

    /// For the representatives in order, the size of each orbit, and for each of their arcs how
    /// many distinct markings of the target's orbit follow. Parallel arcs after the first get 0.
    pub fn weights(
        &self,
        real: &Arc<dyn Engine>,
        markings: &[&[Word]],
    ) -> Result<(Vec<BigUint>, Vec<u64>)> {
        let weigh = |prober: &mut Prober<'_>, batch: &[&[Word]]| {
            self.limits.check()?;
            let (mut sizes, mut weights) = (Vec::new(), Vec::new());
            for marking in batch {
                let (stabiliser, own) = prober.probe(marking, Firing::successors_by_arc)?;
                sizes.push(self.orbit_size(&stabiliser));
                weights.extend(own);
            }
            Ok((sizes, weights))
        };
        let parts = markings.par_chunks(BATCH).map_init(|| Prober::new(self, real), weigh);
        let (sizes, weights): (Vec<_>, Vec<_>) =
            parts.collect::<Result<Vec<_>>>()?.into_iter().unzip();
        Ok((sizes.into_iter().flatten().collect(), weights.concat()))
    }

    /// The number of real bindings in the orbits of these.
    pub fn binding_count(&self, bindings: &BindingSet) -> Result<BigUint> {
        let (action, mut classes, mut count) = (&self.action, HashSet::new(), BigUint::ZERO);
        for binding in bindings.iter() {
            if classes.insert(action.binding_class(binding)?) {
                count += action.class_size(binding)?;
            }
        }
        Ok(count)
    }
}
