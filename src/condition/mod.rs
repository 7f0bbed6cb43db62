//! Conditions on a marking, such as `size Sent = 2 andalso not dead`.
//!
//! A condition is CPN ML in which a place stands for its multiset. [`text`] type-checks it, and
//! [`recognise`] turns it into a [`Formula`]: comparisons of sums of tokens and tests of enabling,
//! joined by and, or and not. What has no such form stays ML, as a leaf. A [`Matcher`] then tests
//! the formula on packed markings of either engine, and reads only the cells that it needs.
//!
//! The formula is only ever a faster way to the answer of [`Condition::holds`], which runs the
//! whole text as ML. The two agree on every marking, and on whether evaluation fails.

mod chunk;
mod compiled;
mod formula;
mod memo;
mod ml_condition;
mod recognise;
mod text;

#[cfg(test)]
mod tests;

use std::sync::Arc;

pub(crate) use compiled::Matcher;
use formula::Formula;
use ml_condition::MlCondition;

use crate::engine::{Cell, Engine, Stepper};
use crate::error::Result;
use crate::ml::{Context, Lexer};
use crate::net::Tokens;

/// A well-typed condition on the markings of one net.
pub(crate) struct Condition {
    formula: Formula,
    /// The same condition, all as ML.
    whole: MlCondition,
    /// While no count of tokens is above this, none of the sums in `formula` overflows in ML.
    max_safe_count: Tokens,
}

impl Condition {
    /// Evaluates the ML in one reachable marking of the real net. An error shows that marking.
    pub fn holds(&self, engine: &Arc<dyn Engine>, cells: &[Cell]) -> Result<bool> {
        let net = engine.net();
        let marking = engine.marking(cells);
        let mut enabled = Vec::new();
        if self.whole.reads_enabling() {
            let mut stepper = Stepper::new(Arc::clone(engine));
            enabled.extend(stepper.enabled(cells)?.iter().map(|&id| engine.binding(id)));
        }
        let tokens = |place: crate::net::PlaceId| marking.bags[place.index()].to_value();
        let holds = self.whole.holds(net, tokens, &enabled, &mut Context::new());
        Ok(holds.map_err(|error| {
            error.note(format!("in the marking {}", net.show_marking(&marking)))
        })?)
    }

    /// Whether it has both `=` and `++`, and so may compare multisets as lists by mistake.
    pub fn may_depend_on_order(&self) -> bool {
        let span = self.whole.span();
        let has = |word| Lexer::new(span).any(|(_, range)| &span.source.text[range] == word);
        has("=") && has("++")
    }
}
