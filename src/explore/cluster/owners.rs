//! Which process owns a marking.
//!
//! The owner follows from a hash of a few cells. A step that changes none of them stays within its
//! process, so they are chosen to change seldom, and yet to have enough values to spread the load.

use std::hash::Hash;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use rand::{RngExt, SeedableRng};

use crate::engine::{BindingId, Cell, Engine, Stepper, WeightedSum, Word};
use crate::net::Marking;
use crate::store::hash;

/// The most steps of the random walks that tell how cells change, and the most cells that they read.
const STEPS: usize = 4096;
const CELLS: usize = 1 << 21;

/// A walk starts afresh after so many steps, so that one corner of the graph cannot hold it.
const LONGEST_WALK: usize = 512;

/// With so many equally likely keys for each process, loads differ by about 8%.
const KEYS_PER_PROCESS: f64 = 150.0;

/// The most cells that are chosen, and the work of choosing them.
const MOST_CHOSEN: usize = 96;
const WORK: usize = 1 << 22;

/// The same in every process.
pub(super) struct Owners {
    cells: Vec<usize>,
    processes: usize,
}

/// A hash of a place's tokens that is the same in every process.
fn digest(marking: &Marking, place: usize) -> u64 {
    let of = |tokens: &dyn Fn(&mut ahash::AHasher)| {
        let mut hasher = std::hash::BuildHasher::build_hasher(&ahash::RandomState::with_seeds(
            1,
            2,
            3,
            place as u64,
        ));
        tokens(&mut hasher);
        std::hash::Hasher::finish(&hasher)
    };
    match &marking.timing {
        Some(timing) => of(&|hasher| timing.tokens[place].hash(hasher)),
        None => of(&|hasher| marking.bags[place].hash(hasher)),
    }
}

/// For each cell, a number for its value in each marking of some random walks. Equal values have equal
/// numbers. Also gives whether each marking follows the one before it by a step that a search probes.
fn sample(engine: &Arc<dyn Engine>) -> (Vec<Vec<u16>>, Vec<bool>) {
    let initial = engine.initial();
    let count = if engine.ground().is_some() { initial.len() } else { engine.net().places.len() };
    let (mut stepper, mut cells) = (Stepper::new(Arc::clone(engine)), initial.clone());
    let mut random = rand_pcg::Pcg64::seed_from_u64(0);
    let (mut columns, mut follows) = (vec![Vec::<Cell>::new(); count], Vec::new());
    let mut reached_by = BindingId::NONE;
    for step in 1..=STEPS.min(CELLS / (1 + count)) {
        // A fault ends the walk. The search reports it.
        let enabled =
            stepper.enabled(&cells).ok().filter(|it| !it.is_empty() && step % LONGEST_WALK > 0);
        let mut is_probed = false;
        match enabled
            .map(|all| (random.random_range(0..all.len()), all))
            .map(|(at, all)| (at, all[at]))
        {
            None => (cells, reached_by) = (initial.clone(), BindingId::NONE),
            Some((position, binding)) => {
                stepper.target(position, &mut cells);
                is_probed = engine.ground().is_none() || stepper.probes(reached_by, binding);
                // After a step that is skipped, the search still comes by the one before it.
                reached_by = if is_probed { binding } else { reached_by };
            }
        }
        columns.iter_mut().zip(&cells).for_each(|(column, &cell)| column.push(cell));
        follows.push(is_probed && step > 1);
    }
    (columns.into_iter().map(|column| numbered(column.into_iter())).collect(), follows)
}

/// A number for each value, from 0.
fn numbered<T: Hash + Eq>(values: impl Iterator<Item = T>) -> Vec<u16> {
    let mut numbers = HashMap::new();
    let number = |value| {
        let next = numbers.len() as u16;
        *numbers.entry(value).or_insert(next)
    };
    values.map(number).collect()
}

/// The chance that two markings of the sample are in one of these groups and agree in `column` too.
fn collision(groups: &[&[usize]], column: &[u16]) -> f64 {
    let (mut counts, mut pairs) = (vec![0_u32; column.len()], 0);
    for group in groups {
        for &at in *group {
            let count = &mut counts[usize::from(column[at])];
            (pairs, *count) = (pairs + 2 * *count + 1, *count + 1);
        }
        group.iter().for_each(|&at| counts[usize::from(column[at])] = 0);
    }
    f64::from(pairs) / (column.len() as f64).powi(2)
}

impl Owners {
    /// Adds cell after cell, each time the one that tells most for the steps that it newly sends away.
    pub fn choose(engine: &Arc<dyn Engine>, processes: usize) -> Self {
        let (columns, follows) = sample(engine);
        let changes = |column: &[u16], at: usize| follows[at] && column[at] != column[at - 1];
        let mut seen = HashSet::new();
        let mut candidates: Vec<_> =
            (0..columns.len()).filter(|&it| seen.insert(&columns[it])).collect();
        let steps = |column: &Vec<u16>| {
            Vec::from_iter((0..follows.len()).filter(|&at| changes(column, at)))
        };
        let steps: Vec<_> = columns.iter().map(steps).collect();
        // A short sample cannot show more keys than this.
        let wanted =
            (KEYS_PER_PROCESS * processes as f64).recip() + 8.0 / follows.len().max(1) as f64;
        let (mut cells, mut keys, mut chance) = (Vec::new(), vec![0; follows.len()], 1.0);
        let (mut work, probes) = (0, follows.iter().filter(|&&it| it).count().max(1) as f64);
        while chance > wanted && cells.len() < MOST_CHOSEN && !candidates.is_empty() {
            let mut order = Vec::from_iter(0..follows.len());
            order.sort_by_key(|&at| keys[at]);
            let groups: Vec<_> = order.chunk_by(|&a, &b| keys[a] == keys[b]).collect();
            let worth = |&cell: &usize| {
                let sent = steps[cell].iter().filter(|&&at| !changes(&keys, at));
                let gain = (chance / collision(&groups, &columns[cell])).ln();
                (gain / (sent.count() as f64 / probes + 0.01), cell)
            };
            let mut ranked: Vec<_> = candidates.iter().map(worth).filter(|it| it.0 > 0.0).collect();
            ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
            work += candidates.len() * follows.len();
            // When the work is used up, only the best few are still compared.
            let kept =
                if work > WORK { MOST_CHOSEN.saturating_sub(cells.len()) } else { ranked.len() };
            candidates =
                ranked[ranked.len().saturating_sub(kept)..].iter().map(|it| it.1).collect();
            let Some(best) = candidates.pop() else { break };
            chance = collision(&groups, &columns[best]);
            keys = numbered(keys.iter().zip(&columns[best]));
            cells.push(best);
        }
        // Walks that have seen little do not show where the graph is wide.
        if chance > 8.0 * wanted && columns.len() <= MOST_CHOSEN {
            cells = (0..columns.len()).collect();
        }
        Self { cells, processes }
    }

    /// A router for one thread, for markings as `engine` packs them.
    pub fn router(&self, engine: &Arc<dyn Engine>) -> Router {
        let weights: Vec<_> = self.cells.iter().map(|&cell| (cell, hash(&[cell as u64]))).collect();
        Router {
            sum: engine.packing().weighted_sum(&weights),
            digests: self.cells.iter().map(|&cell| (cell, Vec::new())).collect(),
            engine: Arc::clone(engine),
            processes: self.processes as u128,
            column: Vec::new(),
            keys: Vec::new(),
        }
    }
}

pub(super) struct Router {
    engine: Arc<dyn Engine>,
    processes: u128,
    /// Where cells are numbers of tokens, the key is a weighted sum of them.
    sum: Option<WeightedSum>,
    /// Elsewhere it is a sum of digests. These are kept for each chosen cell, by multiset.
    digests: Vec<(usize, Vec<Option<u64>>)>,
    column: Vec<Cell>,
    keys: Vec<u64>,
}

impl Router {
    /// The rank of the owner of each marking.
    pub fn owners(&mut self, markings: &[Word]) -> impl Iterator<Item = usize> {
        let Self { engine, sum, digests, column, keys, processes } = self;
        keys.clear();
        keys.resize(markings.len() / engine.width(), 0);
        match sum {
            Some(sum) => sum(markings, keys),
            None => {
                for (place, digests) in digests {
                    engine.read_cell(markings, *place, column);
                    let markings = markings.chunks_exact(engine.width());
                    for ((key, &cell), packed) in keys.iter_mut().zip(&*column).zip(markings) {
                        digests.resize(digests.len().max(cell as usize + 1), None);
                        let fresh = || digest(&engine.marking(&engine.unpacked(packed)), *place);
                        *key = key.wrapping_add(*digests[cell as usize].get_or_insert_with(fresh));
                    }
                }
            }
        }
        // The store's hash must not follow from the owner, or each would use a part of its table.
        keys.iter().map(|&key| ((u128::from(hash(&[key, 1])) * *processes) >> 64) as usize)
    }
}
