//! A shortest test to a marking where a condition holds.
//!
//! The search ends at the first such marking, so it serves infinite nets. No reduction is used,
//! since none need keep the truth of the condition.

use std::sync::Arc;

use super::chart::real;
use super::player::{Player, Sequence};
use crate::condition::Condition;
use crate::diagnostic::Diagnostic;
use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::explore::{Sought, shortest_way};
use crate::limits::Limits;

/// The first in binding order of the shortest sequences.
pub(crate) fn reach(
    engine: &Arc<dyn Engine>,
    condition: &Condition,
    max_length: Option<u64>,
    limits: &Limits,
) -> Result<Sequence> {
    let engine = real(engine);
    match shortest_way(&engine, condition, max_length, limits)? {
        Sought::Found(way) => {
            // The search also stops where the condition cannot be evaluated.
            condition.holds(&engine, &way.cells)?;
            Player::new(&engine)?.sequence_of(way.steps.iter().map(|&id| engine.binding(id)))
        }
        Sought::Absent { markings, is_whole } => {
            let within =
                max_length.filter(|_| !is_whole).map(|most| format!(" within {most} steps"));
            let message = format!(
                "the condition holds in none of the {markings} markings that are reachable{}",
                within.unwrap_or_default()
            );
            let mut error = Error::new(ErrorKind::Check, Diagnostic::error(message));
            if condition.may_depend_on_order() {
                error =
                    error.note("`=` on multisets depends on their order: compare them with `==`");
            }
            Err(error)
        }
    }
}
