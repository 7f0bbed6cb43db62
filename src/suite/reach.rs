//! A shortest test to a marking where a condition holds.
//!
//! The search is breadth-first on the real net and ends at the first such marking, so it serves
//! infinite nets. No reduction is used, since none need keep the truth of the condition.

use std::sync::Arc;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::chart::real;
use super::player::{Sequence, Trail};
use crate::condition::{Condition, Matcher};
use crate::diagnostic::Diagnostic;
use crate::engine::{Engine, Fault, Successors, Word};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::{Limits, Stop};

/// How many markings are tested and expanded at once.
const BATCH: usize = 1024;

/// The first in binding order of the shortest sequences.
pub(crate) fn reach(
    engine: &Arc<dyn Engine>,
    condition: &Condition,
    max_length: Option<u64>,
    limits: &Limits,
) -> Result<Sequence> {
    let mut engine = real(engine);
    loop {
        match search(&engine, condition, max_length, limits) {
            Ok(sequence) => return Ok(sequence),
            // Widths double, so starting again is rare.
            Err(Fault::Overflow) => engine = engine.widened()?,
            Err(Fault::Model(error)) => return Err(error),
        }
    }
}

fn failed(error: impl Into<Error>) -> Fault {
    Fault::Model(error.into())
}

fn search(
    engine: &Arc<dyn Engine>,
    condition: &Condition,
    max_length: Option<u64>,
    limits: &Limits,
) -> Result<Sequence, Fault> {
    let (width, hasher) = (engine.width(), ahash::RandomState::new());
    let mut words: Vec<Word> = vec![0; width];
    engine.pack(&engine.initial(), &mut words)?;
    let (mut seen, mut trail) = (HashTable::new(), Trail::default());
    seen.insert_unique(hasher.hash_one(&words[..]), 0, |_| 0);
    let (mut expander, mut successors) = (engine.expander(), Successors::default());
    let (mut next, mut level_end, mut depth) = (0, 1, 0);
    let mut matcher = Matcher::new(condition, engine);
    while next < level_end {
        limits.reserve(16 * seen.len() as u64).map_err(failed)?;
        let batch = next..level_end.min(next + BATCH);
        let markings = &words[batch.start * width..batch.end * width];
        let mut matches = Vec::new();
        matcher.find(markings, &mut matches).map_err(failed)?;
        if let Some(&found) = matches.first() {
            let mut cells = Vec::new();
            engine.unpack(&markings[found * width..][..width], &mut cells);
            condition.holds(engine, &cells).map_err(failed)?;
            return Ok(trail.sequence(batch.start + found));
        }
        if limits.max_markings.is_some_and(|most| batch.end as u64 > most) {
            return Err(failed(Stop::MaxMarkings));
        }
        if max_length.is_none_or(|most| depth < most) {
            expander.expand(markings, &mut successors)?;
            for (index, source) in batch.clone().enumerate() {
                for (position, arc) in (0..).zip(successors.arcs(index)) {
                    let (target, at) = (successors.target(arc, width), |&entry: &usize| {
                        &words[entry * width..][..width]
                    });
                    let slot = seen.entry(
                        hasher.hash_one(target),
                        |entry| at(entry) == target,
                        |entry| hasher.hash_one(at(entry)),
                    );
                    if let Entry::Vacant(slot) = slot {
                        slot.insert(trail.push(source, position));
                        words.extend_from_slice(target);
                    }
                }
            }
        }
        next = batch.end;
        if next == level_end {
            (level_end, depth) = (seen.len(), depth + 1);
        }
    }
    let within =
        max_length.filter(|&most| depth > most).map(|most| format!(" within {most} steps"));
    let message = format!(
        "the condition holds in none of the {next} markings that are reachable{}",
        within.unwrap_or_default()
    );
    let mut error = Error::new(ErrorKind::Check, Diagnostic::error(message));
    if condition.may_depend_on_order() {
        error = error.note("`=` on multisets depends on their order: compare them with `==`");
    }
    Err(failed(error))
}
