//! Conditions on a marking, such as `size Sent = 2 andalso not dead`.
//!
//! A condition is CPN ML in which a place stands for its multiset. [`text`] type-checks it, and
//! [`recognise`] turns it into a [`Formula`]: comparisons of sums of tokens and tests of enabling,
//! joined by and, or and not. What has no such form stays ML, as a leaf. A [`Matcher`] then tests
//! the formula on packed markings of either engine, and reads only the cells that it needs.
//!
//! The formula is only ever a faster way to the answer of [`Condition::holds`], which runs the
//! whole text as ML. The two agree on every marking, and on whether evaluation fails. Properties
//! use formulas alone, by an [`Evaluator`], and their sums never overflow.

mod chunk;
mod compiled;
mod evaluator;
mod exact;
mod formula;
mod memo;
mod ml_condition;
mod recognise;
mod text;
mod view;

#[cfg(test)]
mod tests;

use std::sync::Arc;

pub(crate) use chunk::{MAX_ROWS, rows_of};
pub(crate) use compiled::Matcher;
pub(crate) use evaluator::Evaluator;
use exact::Exact;
pub(crate) use formula::{BindingPattern, Formula, Quantity, TokenCount, TokenSum};
pub(crate) use ml_condition::MlCondition;
pub(crate) use text::ConditionCompiler;
pub(crate) use view::View;

use crate::engine::{Cell, Engine};
use crate::error::Result;
use crate::ml::Lexer;
use crate::net::Tokens;

/// A well-typed condition on the markings of one net.
pub(crate) struct Condition {
    pub formula: Formula,
    /// The same condition, all as ML.
    whole: MlCondition,
    /// While no count of tokens is above this, none of the sums in `formula` overflows in ML.
    max_safe_count: Tokens,
}

impl Condition {
    /// Evaluates the ML in one reachable marking of the real net. An error shows that marking.
    pub fn holds(&self, engine: &Arc<dyn Engine>, cells: &[Cell]) -> Result<bool> {
        let mut exact = Exact::new(engine, cells);
        exact.ml(&self.whole).map(|value| self.whole.accepts(value))
    }

    /// Whether it has both `=` and `++`, and so may compare multisets as lists by mistake.
    pub fn may_depend_on_order(&self) -> bool {
        let span = self.whole.span();
        let has = |word| Lexer::new(span).any(|(_, range)| &span.source.text[range] == word);
        has("=") && has("++")
    }
}
