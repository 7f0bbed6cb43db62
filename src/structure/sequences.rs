//! Shortens firing sequences.

use hashbrown::HashMap;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::PtNet;
use crate::budget::{Budget, Halt};
use crate::net::Tokens;

impl PtNet {
    /// The marking after a sequence from `start`, if each step is enabled in its turn.
    pub fn replay(&self, start: &[Tokens], steps: &[u32]) -> Option<Vec<Tokens>> {
        let mut marking = start.to_vec();
        for &step in steps {
            self.is_enabled(step, &marking).then(|| self.fire(step, &mut marking))?;
        }
        Some(marking)
    }

    /// Of `steps` from `start`, after which `last` is enabled, those that `last` needs; then `last`.
    pub fn leading_to(
        &self,
        start: &[Tokens],
        steps: &[u32],
        last: u32,
        budget: &mut Budget<'_>,
    ) -> Result<Vec<u32>, Halt> {
        let mut steps = self.without_detours(start, steps, budget)?;
        // Dropping steps makes markings repeat, and dropping detours makes more steps needless.
        loop {
            let needed = self.causes(start, &steps, last);
            let end = self.replay(start, &needed);
            if needed.len() == steps.len() || !end.is_some_and(|end| self.is_enabled(last, &end)) {
                steps.push(last);
                return Ok(steps);
            }
            steps = self.without_detours(start, &needed, budget)?;
        }
    }

    /// Goes backwards, and keeps a step only if the steps that are kept after it would lack a token
    /// without it. That ignores inhibitors and resets, so the caller replays the result.
    fn causes(&self, start: &[Tokens], steps: &[u32], last: u32) -> Vec<u32> {
        let mut marking = start.to_vec();
        let mut before = Vec::new();
        for &step in steps {
            before.extend(
                self.transitions[step as usize].iter().map(|arcs| marking[arcs.place as usize]),
            );
            self.fire(step, &mut marking);
        }
        let mut needs = vec![0; self.places()];
        // The places whose need `start` does not meet. With none, all earlier steps can go.
        let mut lacking = 0;
        let mut kept = Vec::new();
        for (at, &step) in [steps, &[last]].concat().iter().enumerate().rev() {
            let all = &self.transitions[step as usize];
            if at < steps.len() {
                let before = before.split_off(before.len() - all.len());
                let is_cause =
                    all.iter().zip(before).any(|(arcs, had)| needs[arcs.place as usize] > had);
                if !is_cause {
                    continue;
                }
                kept.push(step);
            }
            for arcs in all {
                let (need, has): (&mut Tokens, _) =
                    (&mut needs[arcs.place as usize], start[arcs.place as usize]);
                lacking -= usize::from(*need > has);
                *need = need.saturating_sub(arcs.gives).saturating_add(arcs.takes);
                lacking += usize::from(*need > has);
            }
            if lacking == 0 {
                break;
            }
        }
        kept.reverse();
        kept
    }

    /// A sequence from `start` with the same end, less the stretches that come back to a marking.
    /// Those are found by hashes, so the result is checked.
    pub fn without_detours(
        &self,
        start: &[Tokens],
        steps: &[u32],
        budget: &mut Budget<'_>,
    ) -> Result<Vec<u32>, Halt> {
        budget.spend(10 * self.places() as u64 + 100 * steps.len() as u64)?;
        let mut random = Pcg64Mcg::seed_from_u64(0);
        let keys: Vec<u64> = (0..self.places()).map(|_| random.random()).collect();
        let (mut marking, mut hashes) = (start.to_vec(), vec![0_u64]);
        for &step in steps {
            let mut hash = hashes[hashes.len() - 1];
            for arcs in &self.transitions[step as usize] {
                let tokens = marking[arcs.place as usize];
                let change = arcs.after(tokens).wrapping_sub(tokens);
                hash = hash.wrapping_add(change.wrapping_mul(keys[arcs.place as usize]));
            }
            self.fire(step, &mut marking);
            hashes.push(hash);
        }
        let last_visit: HashMap<_, _> = hashes.iter().copied().zip(0..).collect();
        let (mut at, mut shorter): (usize, _) = (last_visit[&0], Vec::new());
        while let Some(&step) = steps.get(at) {
            shorter.push(step);
            at = last_visit[&hashes[at + 1]];
        }
        let is_right = self.replay(start, &shorter) == Some(marking);
        Ok(if is_right { shorter } else { steps.to_vec() })
    }
}
