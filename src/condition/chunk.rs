//! Up to 64 packed markings, and what a compiled condition reads of them.
//!
//! A marking of the chunk is a *row*, so that a set of them is one word. Nothing is read before it
//! is asked for, and then once for all rows: a cell as a column, the enabled bindings by expanding.

use std::ops::Range;
use std::sync::Arc;

use super::formula::TokenCount;
use crate::engine::{BindingId, Cell, Engine, Expander, Fault, Stepper, Successors, Word};
use crate::error::{Error, ErrorKind, Result};
use crate::ml::Bag;
use crate::net::{PlaceId, Tokens};

/// A set of rows: bit `i` stands for marking `i` of the chunk.
pub(crate) type RowSet = u64;

pub(crate) const MAX_ROWS: usize = RowSet::BITS as usize;

/// The rows of a set, in order.
pub(crate) fn rows_of(set: RowSet) -> impl Iterator<Item = usize> {
    let without_first = |&set: &RowSet| Some(set & set.wrapping_sub(1));
    let sets = std::iter::successors(Some(set), without_first).take_while(|&set| set != 0);
    sets.map(|set| set.trailing_zeros() as usize)
}

/// The set of the rows whose answer is true.
pub(super) fn row_set(answers: impl DoubleEndedIterator<Item = bool>) -> RowSet {
    answers.rfold(0, |set, answer| set << 1 | RowSet::from(answer))
}

/// The cells that hold a place: one for each of its colours in the ground engine, else just one.
pub(super) fn cells_of(engine: &dyn Engine, place: PlaceId) -> Range<usize> {
    engine.ground().map_or(place.index()..place.index() + 1, |ground| ground.colours_of(place))
}

/// One cell of every row.
#[derive(Default)]
struct Column {
    /// The [`Chunk::number`] that `cells` was read from.
    chunk: u64,
    cells: Vec<Cell>,
}

/// One worker's view of the chunk in hand. Its buffers serve one chunk after another.
pub(super) struct Chunk {
    pub engine: Arc<dyn Engine>,
    markings: Vec<Word>,
    /// Counts the chunks from 1, so that what was read from an earlier one is known to be stale.
    number: u64,
    /// By cell, as far as the last cell that has been read.
    columns: Vec<Column>,
    expander: Option<Box<dyn Expander>>,
    /// The enabled bindings of each row. Their targets are not used.
    arcs: Successors,
    /// The `number` of the chunk that `arcs` belongs to.
    expanded: u64,
    /// The rows that could not be expanded, because the model's own code fails there.
    unexpandable: RowSet,
}

impl Chunk {
    pub fn new(engine: Arc<dyn Engine>) -> Self {
        Self {
            engine,
            markings: Vec::new(),
            number: 0,
            columns: Vec::new(),
            expander: None,
            arcs: Successors::default(),
            expanded: 0,
            unexpandable: 0,
        }
    }

    /// Goes on to the next chunk, of 1 to [`MAX_ROWS`] markings, and returns the set of its rows.
    pub fn load(&mut self, markings: &[Word]) -> RowSet {
        markings.clone_into(&mut self.markings);
        self.number += 1;
        RowSet::MAX >> (MAX_ROWS - markings.len() / self.engine.width())
    }

    /// All the cells of one row.
    pub fn cells(&self, row: usize) -> Vec<Cell> {
        let width = self.engine.width();
        self.engine.unpacked(&self.markings[row * width..][..width])
    }

    /// The value of a cell in each row.
    #[inline]
    pub fn column(&mut self, cell: usize) -> &[Cell] {
        if cell >= self.columns.len() {
            self.columns.resize_with(cell + 1, Column::default);
        }
        let column = &mut self.columns[cell];
        if column.chunk != self.number {
            column.chunk = self.number;
            self.engine.read_cell(&self.markings, cell, &mut column.cells);
        }
        &column.cells
    }

    /// The multiset of a place in one row.
    pub fn bag(&mut self, place: PlaceId, row: usize) -> Bag {
        let cells = cells_of(&*self.engine, place);
        let values: Vec<_> = cells.clone().map(|cell| self.column(cell)[row]).collect();
        let bag = match self.engine.ground() {
            Some(ground) => {
                let marked =
                    ground.places[cells].iter().zip(values).filter(|(_, tokens)| *tokens > 0);
                Bag::sum(marked.map(|(each, tokens)| (each.colour.clone(), tokens)))
            }
            None => self.engine.bag(place, values[0]),
        };
        bag.expect("a cell counts the tokens of one colour, or names a multiset")
    }

    /// A count of tokens in one row, or `Tokens::MAX` if it is larger.
    pub fn count(&mut self, count: &TokenCount, row: usize) -> Tokens {
        let bag = self.bag(count.place, row);
        match &count.colour {
            Some(colour) => bag.count(colour),
            None => bag.size().try_into().unwrap_or(Tokens::MAX),
        }
    }

    /// Finds the enabled bindings of every row, and returns the rows where that fails.
    pub fn expand(&mut self) -> Result<RowSet> {
        if self.expanded != self.number {
            let expander = self.expander.get_or_insert_with(|| self.engine.expander());
            self.unexpandable = match expander.expand(&self.markings, &mut self.arcs) {
                Ok(()) => 0,
                Err(Fault::Model(error)) if is_limit(&error) => return Err(error),
                Err(_) => self.expand_one_by_one()?,
            };
            self.expanded = self.number;
        }
        Ok(self.unexpandable)
    }

    /// Serves where a successor does not fit this engine's packing, or a row is at fault.
    #[cold]
    fn expand_one_by_one(&mut self) -> Result<RowSet> {
        let mut stepper = Stepper::new(Arc::clone(&self.engine));
        let mut cells = Vec::new();
        let mut failed = 0;
        self.arcs.clear();
        for (row, marking) in self.markings.chunks_exact(self.engine.width()).enumerate() {
            self.engine.unpack(marking, &mut cells);
            match stepper.enabled(&cells) {
                Ok(bindings) => self.arcs.bindings.extend(bindings),
                Err(error) if is_limit(&error) => return Err(error),
                Err(_) => failed |= 1 << row,
            }
            self.arcs.end_marking();
        }
        Ok(failed)
    }

    /// The bindings that are enabled in a row. Call [`expand`](Self::expand) first.
    pub fn enabled(&self, row: usize) -> &[BindingId] {
        &self.arcs.bindings[self.arcs.arcs(row)]
    }
}

fn is_limit(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Stopped(_))
}
