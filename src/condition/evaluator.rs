//! Tests many formulas on the same packed markings, which are read only once for all of them.

use std::sync::Arc;

use super::chunk::{RowSet, rows_of};
use super::compiled::{Evaluation, Test};
use super::{Formula, Quantity};
use crate::engine::{Engine, Word};
use crate::error::{ErrorKind, Result};
use crate::net::{MAX_TOKENS, Tokens};

pub(crate) struct Evaluator<'a> {
    formulas: &'a [Formula],
    /// Each formula is compiled when it is first asked about.
    tests: Vec<Option<Test>>,
    evaluation: Evaluation,
    rows: RowSet,
}

/// What a formula says of the markings that are loaded. No marking is in both sets.
#[derive(Clone, Copy)]
pub(crate) struct Truths {
    pub holds: RowSet,
    /// [`Formula::holds`] gives the error.
    pub fails: RowSet,
}

/// While no count is above this, no sum of a formula needs more than 64 bits.
fn max_safe_count(formula: &Formula) -> Tokens {
    let mut most = MAX_TOKENS;
    formula.all_leaves(&mut |leaf| {
        if let Formula::NotNegative(sum) | Formula::Zero(sum) = leaf {
            let weights = sum.weights.values().map(|weight| weight.unsigned_abs());
            let room = MAX_TOKENS.saturating_sub(sum.constant.unsigned_abs());
            most = most.min(room / weights.fold(1, u64::saturating_add));
        }
        true
    });
    most
}

impl<'a> Evaluator<'a> {
    /// The markings are packed as by `engine`, which may be reduced.
    pub fn new(formulas: &'a [Formula], engine: &Arc<dyn Engine>) -> Self {
        let real = engine.unreduced().unwrap_or_else(|| Arc::clone(engine));
        let tests = formulas.iter().map(|_| None).collect();
        Self { formulas, tests, evaluation: Evaluation::new(&real), rows: 0 }
    }

    /// Goes on to the next 1 to [`MAX_ROWS`](super::MAX_ROWS) markings.
    pub fn load(&mut self, markings: &[Word]) {
        self.rows = self.evaluation.chunk.load(markings);
    }

    fn prepare(&mut self, index: usize) -> (&mut Test, &mut Evaluation) {
        let Self { formulas, tests, evaluation, .. } = self;
        (evaluation.failed, evaluation.may_overflow) = (0, false);
        let formula = &formulas[index];
        let compile = || Test::new(formula, &*evaluation.chunk.engine, max_safe_count(formula));
        (tests[index].get_or_insert_with(compile), evaluation)
    }

    /// The only error is a limit that is met.
    pub fn truths(&mut self, index: usize) -> Result<Truths> {
        let rows = self.rows;
        let (test, evaluation) = self.prepare(index);
        let holds = evaluation.select(test, rows)?;
        let doubtful = if evaluation.may_overflow { rows } else { evaluation.failed };
        let mut truths = Truths { holds: holds & !doubtful, fails: 0 };
        let chunk = &self.evaluation.chunk;
        for row in rows_of(doubtful) {
            match self.formulas[index].holds(&chunk.engine, &chunk.cells(row)) {
                Ok(holds) => truths.holds |= RowSet::from(holds) << row,
                Err(error) if matches!(error.kind(), ErrorKind::Stopped(_)) => return Err(error),
                Err(_) => truths.fails |= 1 << row,
            }
        }
        Ok(truths)
    }

    /// The greatest value of a quantity, whose [formula](Quantity::formula) has this index. `None`
    /// if it cannot be evaluated in some marking.
    pub fn maximum(&mut self, index: usize, quantity: &Quantity) -> Result<Option<i128>> {
        let rows = self.rows;
        let (test, evaluation) = self.prepare(index);
        let quick = match test {
            Test::NotNegative(sum) => {
                let sums = evaluation.sums(sum);
                let most = sums[..rows.count_ones() as usize].iter().copied().max();
                most.filter(|_| !evaluation.may_overflow)
            }
            Test::Ml(ml) if !ml.reads_enabling() || evaluation.expand(rows)? == rows => {
                let mut values = rows_of(rows).map(|row| ml.value(&mut evaluation.chunk, row));
                values.try_fold(i64::MIN, |most, value| Some(most.max(value?)))
            }
            _ => None,
        };
        if let Some(most) = quick {
            return Ok(Some(most.into()));
        }
        let chunk = &self.evaluation.chunk;
        let mut values = rows_of(rows).map(|row| quantity.value(&chunk.engine, &chunk.cells(row)));
        match values.try_fold(i128::MIN, |most, value| value.map(|value| most.max(value))) {
            Err(error) if !matches!(error.kind(), ErrorKind::Stopped(_)) => Ok(None),
            most => most.map(Some),
        }
    }
}
