//! A [`Formula`] compiled for one engine and one worker, and its evaluation on packed markings.
//!
//! Each node answers for a whole [`Chunk`] at once, so the tree is walked once per 64 markings and
//! a sum is a loop over columns.

use std::sync::Arc;

use super::Condition;
use super::chunk::{Chunk, MAX_ROWS, RowSet, cells_of, row_set, rows_of};
use super::formula::{BindingPattern, Formula, TokenCount, TokenSum};
use super::memo::MemoisedMl;
use crate::engine::{BindingId, Engine, Word};
use crate::error::Result;
use crate::net::{GroundNet, Tokens, Weighted};

/// `enabled T` reads the cells of up to this many arcs. With more, expanding the chunk is faster.
const MAX_ARCS_READ: usize = 32;

/// Tests one condition on batches of markings that one engine has packed.
pub(crate) struct Matcher {
    root: Test,
    /// Takes over in a chunk whose counts are so large that ML might raise `Overflow`.
    whole: Test,
    evaluation: Evaluation,
}

impl Matcher {
    /// `engine` is that of the real net, since a reduction hides enabled bindings.
    pub fn new(condition: &Condition, engine: &Arc<dyn Engine>) -> Self {
        Self {
            root: Test::new(&condition.formula, &**engine, condition.max_safe_count),
            whole: Test::Ml(Box::new(MemoisedMl::new(&condition.whole, &**engine))),
            evaluation: Evaluation::new(engine),
        }
    }

    /// Appends the positions of the markings where the condition holds or cannot be evaluated.
    /// [`Condition::holds`] tells which. The only error is a limit that is met.
    pub fn find(&mut self, markings: &[Word], positions: &mut Vec<usize>) -> Result<()> {
        let Self { root, whole, evaluation } = self;
        let words = MAX_ROWS * evaluation.chunk.engine.width();
        for (first, markings) in (0..).step_by(MAX_ROWS).zip(markings.chunks(words)) {
            let rows = evaluation.chunk.load(markings);
            evaluation.failed = 0;
            let mut holds = evaluation.select(root, rows)?;
            if std::mem::take(&mut evaluation.may_overflow) {
                evaluation.failed = 0;
                holds = evaluation.select(whole, rows)?;
            }
            positions.extend(rows_of(holds | evaluation.failed).map(|row| first + row));
        }
        Ok(())
    }
}

/// A node of the compiled formula.
pub(super) enum Test {
    Not(Box<Test>),
    And(Vec<Test>),
    Or(Vec<Test>),
    NotNegative(CellSum),
    Zero(CellSum),
    /// A cell of the ground engine is at least the arc's weight.
    HasTokens(Weighted),
    /// The pattern, and by binding id whether it fits, once that has been asked.
    Enabled(BindingPattern, Vec<Option<bool>>),
    Dead,
    Ml(Box<MemoisedMl>),
}

impl Test {
    pub fn new(formula: &Formula, engine: &dyn Engine, max_safe_count: Tokens) -> Self {
        let compile = |formula| Self::new(formula, engine, max_safe_count);
        match formula {
            Formula::Not(formula) => Self::Not(Box::new(compile(formula))),
            Formula::And(parts) => Self::And(parts.iter().map(compile).collect()),
            Formula::Or(parts) => Self::Or(parts.iter().map(compile).collect()),
            Formula::NotNegative(sum) => {
                Self::NotNegative(CellSum::new(sum, engine, max_safe_count))
            }
            Formula::Zero(sum) => Self::Zero(CellSum::new(sum, engine, max_safe_count)),
            Formula::Enabled(pattern) => engine
                .ground()
                .and_then(|ground| Self::enabled_by_arcs(pattern, ground))
                .unwrap_or_else(|| Self::Enabled(pattern.clone(), Vec::new())),
            Formula::Dead => Self::Dead,
            Formula::Ml(ml) => Self::Ml(Box::new(MemoisedMl::new(ml, engine))),
        }
    }

    /// "Some binding has its inputs and no inhibitor", if that is all that enabling takes.
    fn enabled_by_arcs(pattern: &BindingPattern, ground: &GroundNet) -> Option<Self> {
        if ground.net.has_priorities() {
            return None;
        }
        let mut bindings = Vec::new();
        let mut arcs_read = 0;
        for binding in pattern.on_ground(ground) {
            let arcs = ground.arcs(binding as usize);
            arcs_read += arcs.inputs.len() + arcs.inhibitors.len();
            if arcs_read > MAX_ARCS_READ {
                return None;
            }
            let has = |&arc: &Weighted| Self::HasTokens(arc);
            let lacks = arcs.inhibitors.iter().map(|arc| Self::Not(Box::new(has(arc))));
            bindings.push(Self::And(arcs.inputs.iter().map(has).chain(lacks).collect()));
        }
        Some(Self::Or(bindings))
    }
}

/// A [`TokenSum`] in terms of cells.
pub(super) struct CellSum {
    terms: Vec<CellTerm>,
    constant: i64,
}

struct CellTerm {
    cell: usize,
    weight: i64,
    /// With more tokens than this in the cell, the sum is not to be trusted.
    max_safe: Tokens,
    /// Present if the cell is the id of a multiset, and not itself a number of tokens.
    by_id: Option<CountsById>,
}

struct CountsById {
    count: TokenCount,
    /// By id, the count in that multiset, once that has been asked.
    known: Vec<Option<Tokens>>,
}

impl CellSum {
    fn new(sum: &TokenSum, engine: &dyn Engine, max_safe_count: Tokens) -> Self {
        let mut terms = Vec::new();
        for (count, &weight) in &sum.weights {
            let cells = match engine.ground() {
                Some(ground) => count.ground_places(ground),
                None => cells_of(engine, count.place),
            };
            let max_safe = max_safe_count / cells.len().max(1) as Tokens;
            terms.extend(cells.map(|cell| {
                let by_id = CountsById { count: count.clone(), known: Vec::new() };
                let by_id = engine.ground().is_none().then_some(by_id);
                CellTerm { cell, weight, max_safe, by_id }
            }));
        }
        Self { terms, constant: sum.constant }
    }
}

/// The state of the evaluation of one chunk.
pub(super) struct Evaluation {
    pub chunk: Chunk,
    /// The rows where evaluation has failed. Whatever else is said of them means nothing.
    pub failed: RowSet,
    /// Some count was too large for the answers of this chunk to be trusted.
    pub may_overflow: bool,
}

impl Evaluation {
    pub fn new(engine: &Arc<dyn Engine>) -> Self {
        Self { chunk: Chunk::new(Arc::clone(engine)), failed: 0, may_overflow: false }
    }

    /// Those of `rows` in which `test` holds. No ML is run in any other row.
    pub fn select(&mut self, test: &mut Test, rows: RowSet) -> Result<RowSet> {
        let rows = rows & !self.failed;
        if rows == 0 {
            return Ok(0);
        }
        let holds = match test {
            Test::Not(test) => !self.select(test, rows)?,
            Test::And(parts) => {
                parts.iter_mut().try_fold(rows, |rows, part| self.select(part, rows))?
            }
            Test::Or(parts) => parts.iter_mut().try_fold(0, |holds, part| {
                self.select(part, rows & !holds).map(|more| holds | more)
            })?,
            Test::NotNegative(sum) => row_set(self.sums(sum).iter().map(|&sum| sum >= 0)),
            Test::Zero(sum) => row_set(self.sums(sum).iter().map(|&sum| sum == 0)),
            Test::HasTokens(arc) => {
                let column = self.chunk.column(arc.place as usize);
                row_set(column.iter().map(|&tokens| tokens >= arc.weight))
            }
            Test::Enabled(pattern, known) => {
                let rows = self.expand(rows)?;
                let chunk = &self.chunk;
                let mut fits = |&id: &BindingId| {
                    let fits = || pattern.fits(chunk.engine.net(), &chunk.engine.binding(id));
                    *entry(known, id.index()).get_or_insert_with(fits)
                };
                filter_rows(rows, |row| chunk.enabled(row).iter().any(&mut fits))
            }
            Test::Dead => filter_rows(self.expand(rows)?, |row| self.chunk.enabled(row).is_empty()),
            Test::Ml(ml) => {
                let rows = if ml.reads_enabling() { self.expand(rows)? } else { rows };
                filter_rows(rows, |row| {
                    let answer = ml.holds(&mut self.chunk, row);
                    self.failed |= RowSet::from(answer.is_none()) << row;
                    answer == Some(true)
                })
            }
        };
        Ok(holds & rows)
    }

    /// Expands the chunk, and returns those of `rows` whose enabled bindings are known.
    pub fn expand(&mut self, rows: RowSet) -> Result<RowSet> {
        self.failed |= self.chunk.expand()? & rows;
        Ok(rows & !self.failed)
    }

    /// The value of a sum in each row. It wraps only where `may_overflow` gets set.
    pub fn sums(&mut self, sum: &mut CellSum) -> [i64; MAX_ROWS] {
        let mut sums = [sum.constant; MAX_ROWS];
        let mut looked_up = [0; MAX_ROWS];
        for term in &mut sum.terms {
            let counts = match &mut term.by_id {
                None => self.chunk.column(term.cell),
                Some(CountsById { count, known }) => {
                    let ids = self.chunk.column(term.cell);
                    let counts = &mut looked_up[..ids.len()];
                    counts.copy_from_slice(ids);
                    for (row, id) in counts.iter_mut().enumerate() {
                        let known = entry(known, *id as usize);
                        *id = *known.get_or_insert_with(|| self.chunk.count(count, row));
                    }
                    counts
                }
            };
            // The OR of the counts is at least their maximum, and quicker to find.
            self.may_overflow |= counts.iter().fold(0, |all, count| all | count) > term.max_safe;
            for (sum, &count) in sums.iter_mut().zip(counts) {
                *sum = sum.wrapping_add(term.weight.wrapping_mul(count as i64));
            }
        }
        sums
    }
}

fn filter_rows(rows: RowSet, mut keep: impl FnMut(usize) -> bool) -> RowSet {
    rows_of(rows).filter(|&row| keep(row)).fold(0, |set, row| set | 1 << row)
}

/// The entry of a table that grows as it is used.
fn entry<T: Clone>(table: &mut Vec<Option<T>>, index: usize) -> &mut Option<T> {
    if index >= table.len() {
        table.resize(index + 1, None);
    }
    &mut table[index]
}
