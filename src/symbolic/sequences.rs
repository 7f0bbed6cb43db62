//! The criteria of sequences, calls and tags, counted on diagrams.
//!
//! Several transitions in a row act like one, whose guard the diagram can count the markings of.

use std::collections::BTreeSet;

use hashbrown::{HashMap, HashSet};
use num_bigint::BigUint;
use num_traits::Zero;

use super::Diagrams;
use crate::count::{Count, Criterion, PathOptions};
use crate::error::Result;
use crate::limits::stoppable;
use crate::structure::{PlaceArcs, one_after_other};

/// The sequences that end after some steps: by their word and the arcs that they have together.
type Sequences = HashMap<(Vec<u32>, Vec<PlaceArcs>), BigUint>;

impl Diagrams<'_> {
    /// The requirements of a criterion that is [counted only by name](Criterion::is_by_name). A limit
    /// that is met is noted in the size.
    pub(super) fn count_by_name(
        &mut self,
        criterion: Criterion,
        options: &PathOptions,
    ) -> Result<Count> {
        let ground = self.ground.clone();
        let occurring = (0..self.arcs.len()).filter(|&step| !self.arcs[step].is_zero());
        if criterion == Criterion::Tags {
            let tags = occurring.flat_map(|step| &ground.net.transition(ground.origin(step)).tags);
            return Ok(Count::Exact(tags.collect::<BTreeSet<_>>().len().into()));
        }
        let (mut steps, mut calls, mut has_internal) = (Vec::new(), HashMap::new(), false);
        for step in occurring {
            let fresh = calls.len() as u32;
            match criterion {
                Criterion::ArcSequences => steps.push((step, None)),
                Criterion::TransitionSequences => steps.push((step, Some(ground.origin(step).0))),
                _ => match ground.net.call(&ground.binding(step))? {
                    Some(call) => steps.push((step, Some(*calls.entry(call).or_insert(fresh)))),
                    None => has_internal = true,
                },
            }
        }
        let (length, mut total) = (criterion.length(options), BigUint::ZERO);
        let outcome = stoppable(|| self.add_sequences(&steps, length, &mut total))
            .unwrap_or_else(|stop| Err(stop.into()));
        // Any number of internal steps may lie between two calls, which no one guard can say.
        let is_whole = self.size.unless_stopped(outcome)?.is_some()
            && !(has_internal && length > 1 && !steps.is_empty());
        Ok(if is_whole { Count::Exact(total) } else { Count::AtLeast(total) })
    }

    /// Adds the different words of the sequences of `steps`, or their walks if steps have no letters.
    fn add_sequences(
        &mut self,
        steps: &[(usize, Option<u32>)],
        length: u32,
        total: &mut BigUint,
    ) -> Result<()> {
        let (net, mut pacer) = (self.reachable.net().clone(), self.reachable.limits().pacer());
        let mut enabling = HashMap::<Vec<PlaceArcs>, BigUint>::new();
        let mut sequences = Sequences::from_iter([(Default::default(), 1_u8.into())]);
        for left in (0..length).rev() {
            let (mut longer, mut words, mut walks) =
                (Sequences::new(), HashSet::new(), BigUint::ZERO);
            for (((word, arcs), count), &(step, letter)) in
                sequences.iter().flat_map(|it| steps.iter().map(move |step| (it, step)))
            {
                pacer.spend(64)?;
                let word = [&word[..], letter.as_slice()].concat();
                let is_known = left == 0 && words.contains(&word);
                let Some(arcs) =
                    (!is_known).then(|| one_after_other(arcs, &net.transitions[step])).flatten()
                else {
                    continue;
                };
                let guards = arcs.iter().filter(|it| it.has_guard());
                let guard: Vec<_> =
                    guards.map(|it| PlaceArcs { gives: it.takes, resets: false, ..*it }).collect();
                if !enabling.contains_key(&guard) {
                    enabling.insert(guard.clone(), self.reachable.meeting(&guard)?);
                }
                if enabling[&guard].is_zero() {
                    continue;
                }
                match letter {
                    Some(_) => _ = words.insert(word.clone()),
                    None => walks += count * &enabling[&guard],
                }
                if left > 0 {
                    *longer.entry((word, arcs)).or_default() += count;
                }
            }
            *total += walks + words.len();
            sequences = longer;
        }
        Ok(())
    }
}
