//! A stabiliser chain, by the deterministic Schreier-Sims method.
//!
//! Every Schreier generator is sifted, so the chain is that of the group which the given
//! permutations generate, whatever they are. Its order is worked out here and taken from nobody.

use super::{Orbits, Order};
use crate::limits::{Limits, Pacer, Stop};

/// The image of each point.
pub(super) type Permutation = Vec<u32>;

/// The subgroup that fixes the base points of all earlier levels.
pub(crate) struct Level {
    pub base: u32,
    /// For each point in the orbit of `base`, an element that maps `base` to it.
    pub transversal: Vec<Permutation>,
    /// The least point of each point's orbit, once `base` is fixed too.
    pub orbits_after: Vec<u32>,
    /// For each point, the index in `transversal` of the element that maps `base` to it.
    positions: Vec<Option<u32>>,
    generators: Vec<Generator>,
}

struct Generator {
    permutation: Permutation,
    /// Its products with `transversal[..sifted]` have been sifted.
    sifted: usize,
}

/// First `inner`, then `outer`.
fn compose(outer: &[u32], inner: &[u32]) -> Permutation {
    inner.iter().map(|&point| outer[point as usize]).collect()
}

pub(crate) fn inverse(permutation: &[u32]) -> Permutation {
    let mut inverse = vec![0; permutation.len()];
    (0..).zip(permutation).for_each(|(point, &image)| inverse[image as usize] = point);
    inverse
}

/// Counts one pass over a permutation. The limits are polled for about every megabyte.
fn pace(pacer: &mut Pacer<'_>, permutation: &[u32]) -> Result<(), Stop> {
    pacer.spend(permutation.len() as u64 / 16 + 1)
}

impl Level {
    fn new(base: u32, degree: usize) -> Self {
        let mut positions = vec![None; degree];
        positions[base as usize] = Some(0);
        let transversal = vec![(0..degree as u32).collect()];
        Self { base, transversal, orbits_after: Vec::new(), positions, generators: Vec::new() }
    }

    /// Adds a generator, and extends the orbit of the base. The transversal only grows, so what
    /// has been sifted need not be sifted again.
    fn add(&mut self, permutation: Permutation, pacer: &mut Pacer<'_>) -> Result<(), Stop> {
        pace(pacer, &permutation)?;
        self.generators.push(Generator { permutation, sifted: 0 });
        let mut next = 0;
        while next < self.transversal.len() {
            let point = self.transversal[next][self.base as usize];
            for Generator { permutation, .. } in &self.generators {
                let image = permutation[point as usize] as usize;
                if self.positions[image].is_none() {
                    pace(pacer, permutation)?;
                    self.positions[image] = Some(self.transversal.len() as u32);
                    self.transversal.push(compose(permutation, &self.transversal[next]));
                }
            }
            next += 1;
        }
        Ok(())
    }

    /// The next product of a generator and an element of the transversal that has not been sifted.
    /// The first step of sifting makes it a Schreier generator.
    fn next_product(&mut self) -> Option<Permutation> {
        let generator = self.generators.iter_mut().find(|g| g.sifted < self.transversal.len())?;
        generator.sifted += 1;
        Some(compose(&generator.permutation, &self.transversal[generator.sifted - 1]))
    }
}

/// The chain of the group that `generators` generate.
pub(super) fn build(generators: Vec<Permutation>, limits: &Limits) -> Result<Vec<Level>, Stop> {
    let mut builder = Builder { levels: Vec::new(), pacer: limits.pacer() };
    for generator in generators {
        if let Some((depth, remainder)) = builder.sift(0, generator)? {
            builder.add(0, depth, &remainder)?;
        }
    }
    // By Schreier's lemma a level is complete when those after it are, and all its products sift
    // to the identity. The levels from `complete_from` on are complete.
    let mut complete_from = builder.levels.len();
    while let Some(current) = complete_from.checked_sub(1) {
        let Some(product) = builder.levels[current].next_product() else {
            complete_from = current;
            continue;
        };
        if let Some((depth, remainder)) = builder.sift(current, product)? {
            builder.add(current + 1, depth, &remainder)?;
            complete_from = depth + 1;
        }
    }
    builder.finish()
}

/// The order of a chain's group: the product of the lengths of its orbits.
pub(super) fn order(chain: &[Level]) -> Order {
    let factors = chain.iter().map(|level| level.transversal.len() as u32).collect();
    Order { factors, ..Order::default() }
}

struct Builder<'a> {
    levels: Vec<Level>,
    pacer: Pacer<'a>,
}

impl Builder<'_> {
    /// Divides `element` by the transversals of the levels from `depth` on. Unless that leaves the
    /// identity, returns the first level that could not divide it, and the remainder.
    fn sift(
        &mut self,
        mut depth: usize,
        mut element: Permutation,
    ) -> Result<Option<(usize, Permutation)>, Stop> {
        pace(&mut self.pacer, &element)?;
        while let Some(level) = self.levels.get(depth)
            && let Some(position) = level.positions[element[level.base as usize] as usize]
        {
            if position > 0 {
                let divisor = &level.transversal[position as usize];
                if *divisor == element {
                    return Ok(None);
                }
                pace(&mut self.pacer, divisor)?;
                element = compose(&inverse(divisor), &element);
            }
            depth += 1;
        }
        Ok(first_moved(&element).map(|_| (depth, element)))
    }

    /// Makes `element` a generator of the levels `first..=last`, of which the last may be new.
    fn add(&mut self, first: usize, last: usize, element: &Permutation) -> Result<(), Stop> {
        if last == self.levels.len() {
            let base = first_moved(element).expect("a remainder is not the identity");
            self.levels.push(Level::new(base, element.len()));
        }
        let mut levels = self.levels[first..=last].iter_mut();
        levels.try_for_each(|level| level.add(element.clone(), &mut self.pacer))
    }

    /// Works out the orbits of each stabiliser, and frees the generators.
    fn finish(mut self) -> Result<Vec<Level>, Stop> {
        let degree = self.levels.first().map_or(0, |level| level.positions.len());
        let mut orbits = Orbits::new(degree);
        for level in self.levels.iter_mut().rev() {
            level.orbits_after = (0..degree as u32).map(|point| orbits.leader(point)).collect();
            for Generator { permutation, .. } in std::mem::take(&mut level.generators) {
                pace(&mut self.pacer, &permutation)?;
                orbits.follow(&permutation);
            }
        }
        Ok(self.levels)
    }
}

fn first_moved(permutation: &[u32]) -> Option<u32> {
    (0..).zip(permutation).find(|&(point, &image)| point != image).map(|(point, _)| point)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use rand::seq::SliceRandom;
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// The number of distinct products of the generators.
    fn listed_order(generators: &[Permutation]) -> usize {
        let mut all: HashSet<_> = generators.iter().cloned().collect();
        let mut pending = generators.to_vec();
        while let Some(element) = pending.pop() {
            let products = generators.iter().map(|generator| compose(generator, &element));
            pending.extend(products.filter(|product| all.insert(product.clone())));
        }
        all.len()
    }

    #[test]
    fn the_order_is_that_of_the_listed_group() {
        let mut random = rand_pcg::Pcg64::seed_from_u64(1);
        let mut orders = HashSet::new();
        for _ in 0..100 {
            let count = random.random_range(1..=3);
            let generators = (0..count).map(|_| {
                // A power of a random permutation, since two of those mostly generate everything.
                let mut base: Permutation = (0..7).collect();
                base.shuffle(&mut random);
                (1..random.random_range(1..=6))
                    .fold(base.clone(), |power, _| compose(&base, &power))
            });
            let generators: Vec<_> = generators.collect();
            let expected = listed_order(&generators);
            let chain = build(generators, &Limits::default()).unwrap();
            assert_eq!(order(&chain).value(), expected.into());
            orders.insert(expected);
        }
        assert!(orders.len() >= 15, "{orders:?}");
    }
}
