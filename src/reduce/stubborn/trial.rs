//! Tells the nets on which stubborn sets would cost time and leave nothing out.

use std::sync::Arc;

use rand::{RngExt, SeedableRng};

use super::deletion::Deletion;
use crate::engine::{Engine, Stepper};

/// The steps of all walks.
const STEPS: usize = 2048;

/// Whether seeded random walks enable every binding that is not dead, and in no marking on their
/// way does the stubborn set lack an enabled one. They take the steps that they have taken least.
pub(super) fn is_futile(real: &Arc<dyn Engine>, deletion: &mut Deletion, is_dead: &[bool]) -> bool {
    let (initial, mut stepper) = (real.initial(), Stepper::new(Arc::clone(real)));
    let (mut cells, mut chosen, mut is_seen) = (initial.clone(), Vec::new(), is_dead.to_vec());
    let (mut random, mut fired) = (rand_pcg::Pcg64::seed_from_u64(0), vec![0_u32; is_dead.len()]);
    // Every second walk is twice as long, so that both near and far markings are seen.
    let (mut walks, mut left) = (1_usize, 2);
    for _ in 0..STEPS {
        // The search reports a fault.
        let Ok(enabled) = stepper.enabled(&cells) else { return false };
        let enabled = Vec::from_iter(enabled.iter().map(|id| id.0));
        deletion.smallest(&cells, &enabled, &mut chosen);
        if chosen.len() < enabled.len() || deletion.work > super::planner::BUDGET {
            return false;
        }
        enabled.iter().for_each(|&binding| is_seen[binding as usize] = true);
        if enabled.is_empty() || left == 0 {
            cells.clone_from(&initial);
            walks += 1;
            left = 2 << walks.trailing_zeros();
        } else {
            let rank = |&at: &usize| (fired[enabled[at] as usize], random.random::<u32>());
            let position = (0..enabled.len()).min_by_key(rank).unwrap_or(0);
            fired[enabled[position] as usize] += 1;
            stepper.target(position, &mut cells);
            left -= 1;
        }
    }
    !is_seen.contains(&false)
}
