//! Figures of the full graph, from the sizes of the quotient's orbits.
//!
//! An orbit holds the order of the group divided by that of a member's stabiliser.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use num_bigint::BigUint;
use rayon::prelude::*;

use super::Symmetry;
use super::firing::OrbitExpander;
use super::group::Order;
use crate::engine::{BindingSet, Engine, Fault, Word};
use crate::error::{Error, Result};
use crate::store::Runs;

/// How many markings make one task.
const BATCH: usize = 256;

/// The size of the full graph.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct UnreducedFigures {
    pub markings: BigUint,
    pub arcs: BigUint,
    pub dead_markings: BigUint,
    pub max_out_degree: Option<u64>,
    /// The number of real arcs that leave the representatives themselves.
    pub representatives_arcs: u64,
}

impl UnreducedFigures {
    /// Of the orbits of both.
    pub fn merged(self, other: Self) -> Self {
        Self {
            markings: self.markings + other.markings,
            arcs: self.arcs + other.arcs,
            dead_markings: self.dead_markings + other.dead_markings,
            max_out_degree: self.max_out_degree.max(other.max_out_degree),
            representatives_arcs: self.representatives_arcs + other.representatives_arcs,
        }
    }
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
struct WideningExpander<'a> {
    symmetry: &'a Symmetry,
    stored: &'a Arc<dyn Engine>,
    widened: Option<Arc<dyn Engine>>,
    inner: OrbitExpander,
}

impl<'a> WideningExpander<'a> {
    fn new(symmetry: &'a Symmetry, stored: &'a Arc<dyn Engine>) -> Self {
        Self { symmetry, stored, widened: None, inner: OrbitExpander::new(symmetry, stored) }
    }

    /// Runs `measure` on the markings, and again with a wider engine for as long as it overflows.
    fn measure<T>(
        &mut self,
        markings: &[Word],
        measure: impl Fn(&mut OrbitExpander, &[Word]) -> Result<T, Fault>,
    ) -> Result<T> {
        loop {
            let outcome = match &self.widened {
                None => measure(&mut self.inner, markings),
                Some(engine) => {
                    let old = markings.chunks_exact(self.stored.width());
                    let mut packed = vec![0; old.len() * engine.width()];
                    old.zip(packed.chunks_exact_mut(engine.width()))
                        .try_for_each(|(old, new)| engine.pack(&self.stored.unpacked(old), new))
                        .and_then(|()| measure(&mut self.inner, &packed))
                }
            };
            match outcome {
                Ok(answer) => return Ok(answer),
                Err(Fault::Model(error)) => return Err(error),
                Err(Fault::Overflow) => {
                    let wider = self.widened.as_ref().unwrap_or(self.stored).widened()?;
                    self.inner = OrbitExpander::new(self.symmetry, self.widened.insert(wider));
                }
            }
        }
    }
}

impl Symmetry {
    fn orbit_size(&self, stabiliser: &Order) -> BigUint {
        &self.action.group().order / stabiliser.value()
    }

    /// Adds up the full graph. `runs` holds a representative of each orbit, as packed by `real`,
    /// an engine without reductions.
    pub fn unreduced_figures(
        &self,
        real: &Arc<dyn Engine>,
        runs: &Runs<'_>,
    ) -> Result<UnreducedFigures> {
        let width = real.width();
        let batches = runs.par_pieces(BATCH * width);
        let start = || (WideningExpander::new(self, real), HashMap::<Order, Sums>::new());
        let parts = batches.try_fold(start, |(mut expander, mut sums), batch| {
            self.limits.check()?;
            let figures = expander.measure(&batch, OrbitExpander::stabilisers_and_degrees)?;
            for alike in figures.chunk_by(|a, b| a.0 == b.0) {
                let sums = sums.entry(alike[0].0.clone()).or_default();
                for &(_, arcs) in alike {
                    sums.add(Sums {
                        markings: 1,
                        arcs,
                        dead: (arcs == 0).into(),
                        max_out_degree: arcs,
                    });
                }
            }
            Ok::<_, Error>((expander, sums))
        });
        let parts = parts.map(|part| part.map(|(_, sums)| sums));
        let sums = parts.try_reduce(HashMap::new, |mut sums, mut other| {
            if sums.len() < other.len() {
                std::mem::swap(&mut sums, &mut other);
            }
            other.into_iter().for_each(|(order, more)| sums.entry(order).or_default().add(more));
            Ok(sums)
        })?;
        let mut unreduced = UnreducedFigures::default();
        let mut pacer = self.limits.pacer();
        for (stabiliser, sums) in sums {
            pacer.spend(64)?;
            let size = self.orbit_size(&stabiliser);
            unreduced.markings += &size * sums.markings;
            unreduced.arcs += &size * sums.arcs;
            unreduced.dead_markings += size * sums.dead;
            unreduced.max_out_degree = unreduced.max_out_degree.max(Some(sums.max_out_degree));
            unreduced.representatives_arcs += sums.arcs;
        }
        Ok(unreduced)
    }

    /// For the representatives in order, the size of each orbit, and for each of their arcs how
    /// many distinct markings of the target's orbit follow. Parallel arcs after the first get 0.
    pub fn weights(
        &self,
        real: &Arc<dyn Engine>,
        markings: &[Word],
    ) -> Result<(Vec<BigUint>, Vec<u64>)> {
        let weigh = |expander: &mut WideningExpander<'_>, batch: &[Word]| {
            self.limits.check()?;
            let mut sizes = Vec::new();
            let mut weights = Vec::new();
            for marking in batch.chunks_exact(real.width()) {
                let (stabiliser, own) =
                    expander.measure(marking, OrbitExpander::successors_by_arc)?;
                sizes.push(self.orbit_size(&stabiliser));
                weights.extend(own);
            }
            Ok((sizes, weights))
        };
        let parts = markings
            .par_chunks(BATCH * real.width())
            .map_init(|| WideningExpander::new(self, real), weigh);
        let (sizes, weights): (Vec<_>, Vec<_>) =
            parts.collect::<Result<Vec<_>>>()?.into_iter().unzip();
        Ok((sizes.into_iter().flatten().collect(), weights.concat()))
    }

    /// The number of real bindings in the orbits of these.
    pub fn binding_count(&self, bindings: &BindingSet) -> Result<BigUint> {
        let action = &self.action;
        let mut classes = HashSet::new();
        let mut count = BigUint::ZERO;
        for binding in bindings.iter() {
            if classes.insert(action.binding_class(binding)?) {
                count += action.class_size(binding)?;
            }
        }
        Ok(count)
    }
}
