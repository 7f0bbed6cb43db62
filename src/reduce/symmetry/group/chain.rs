//! A stabiliser chain, by the random Schreier-Sims method for a group of known order.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::Orbits;
use crate::limits::{Limits, Stop};

type Permutation = Vec<u32>;

/// The stabiliser of the bases of the levels before this one.
pub(crate) struct Level {
    pub base: u32,
    /// For each point in the orbit of the base, an element that maps the base to it.
    pub transversal: Vec<Permutation>,
    /// The leader of each point's orbit once the base is fixed too.
    pub orbits_after: Vec<u32>,
    /// Where each point is in the transversal.
    positions: Vec<Option<u32>>,
    generators: Vec<Permutation>,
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

impl Level {
    fn new(base: u32, degree: usize) -> Self {
        let mut positions = vec![None; degree];
        positions[base as usize] = Some(0);
        let transversal = vec![(0..degree as u32).collect()];
        Self { base, transversal, orbits_after: Vec::new(), positions, generators: Vec::new() }
    }

    fn add(&mut self, generator: Permutation, limits: &Limits) -> Result<(), Stop> {
        self.generators.push(generator);
        let (mut next, mut pacer) = (0, limits.pacer());
        while next < self.transversal.len() {
            for generator in &self.generators {
                let point = generator[self.transversal[next][self.base as usize] as usize] as usize;
                if self.positions[point].is_none() {
                    pacer.spend(generator.len() as u64 / 16)?;
                    self.positions[point] = Some(self.transversal.len() as u32);
                    self.transversal.push(compose(generator, &self.transversal[next]));
                }
            }
            next += 1;
        }
        Ok(())
    }
}

/// A chain that lacks an element has an order that is smaller by a factor of at least
/// 1 + 1/degree, which is far more than this.
const LOG10_TOLERANCE: f64 = 1e-7;

/// The chain of the group that `generators` generate, whose order has this logarithm.
pub(super) fn build(
    generators: &[Permutation],
    log10_order: f64,
    limits: &Limits,
) -> Result<Vec<Level>, Stop> {
    let Some(degree) = generators.first().map(Vec::len) else { return Ok(Vec::new()) };
    let mut levels = Vec::new();
    for generator in generators {
        sift(&mut levels, generator.clone(), limits)?;
    }
    // Product replacement gives the random elements.
    let mut pool: Vec<_> = generators.iter().cycle().take(generators.len() + 8).cloned().collect();
    let (mut element, mut rng) = (pool[0].clone(), Pcg64Mcg::seed_from_u64(0));
    let reached = |levels: &[Level]| -> f64 {
        levels.iter().map(|level| (level.transversal.len() as f64).log10()).sum()
    };
    while reached(&levels) < log10_order - LOG10_TOLERANCE {
        limits.check_time()?;
        let changed = rng.random_range(0..pool.len());
        let other = (changed + rng.random_range(1..pool.len())) % pool.len();
        pool[changed] = compose(&pool[changed], &pool[other]);
        element = compose(&element, &pool[changed]);
        sift(&mut levels, element.clone(), limits)?;
    }
    let mut orbits = Orbits::new(degree);
    for level in levels.iter_mut().rev() {
        level.orbits_after = (0..degree as u32).map(|point| orbits.leader(point)).collect();
        level.generators.drain(..).for_each(|generator| orbits.follow(&generator));
    }
    Ok(levels)
}

/// Divides an element by the chain, and adds what remains.
fn sift(levels: &mut Vec<Level>, mut element: Permutation, limits: &Limits) -> Result<(), Stop> {
    let mut depth = 0;
    while let Some(level) = levels.get(depth)
        && let Some(position) = level.positions[element[level.base as usize] as usize]
    {
        if position > 0 {
            element = compose(&inverse(&level.transversal[position as usize]), &element);
        }
        depth += 1;
    }
    let Some(moved) = (0..).zip(&element).position(|(point, &image)| point != image) else {
        return Ok(());
    };
    if depth == levels.len() {
        levels.push(Level::new(moved as u32, element.len()));
    }
    levels[..=depth].iter_mut().try_for_each(|level| level.add(element.clone(), limits))
}
