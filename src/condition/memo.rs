//! An ML leaf that remembers its answer for each content of the places that it reads.

use hashbrown::HashMap;

use super::MlCondition;
use super::chunk::{Chunk, cells_of};
use crate::engine::{Cell, Engine};
use crate::ml::Context;

/// The answers are forgotten when they take about this much memory.
const MAX_BYTES: usize = 8 << 20;

/// What an answer takes besides the cells of its key.
const ENTRY_BYTES: usize = 48;

pub(super) struct MemoisedMl {
    ml: MlCondition,
    /// The cells on which the answer depends. `None` if all do: a search meets no marking twice.
    cells: Option<Vec<usize>>,
    /// A key has `cell, value` for each of `cells` that is not 0, as few of a coloured place are.
    answers: HashMap<Box<[Cell]>, i64>,
    bytes: usize,
    key: Vec<Cell>,
    context: Context,
}

impl MemoisedMl {
    pub fn new(ml: &MlCondition, engine: &dyn Engine) -> Self {
        let net = engine.net();
        let places = ml.places_read(net).filter(|places| places.len() < net.places.len());
        let cells = places
            .map(|places| places.into_iter().flat_map(|place| cells_of(engine, place)).collect());
        Self {
            ml: ml.clone(),
            cells,
            answers: HashMap::new(),
            bytes: 0,
            key: Vec::new(),
            context: Context::new(),
        }
    }

    /// Whether the chunk must be expanded before [`value`](Self::value) is called.
    pub fn reads_enabling(&self) -> bool {
        self.ml.reads_enabling()
    }

    /// `None` if the ML fails in this row.
    pub fn holds(&mut self, chunk: &mut Chunk, row: usize) -> Option<bool> {
        self.value(chunk, row).map(|value| self.ml.accepts(value))
    }

    pub fn value(&mut self, chunk: &mut Chunk, row: usize) -> Option<i64> {
        let Some(cells) = &self.cells else { return self.evaluate(chunk, row) };
        self.key.clear();
        for &cell in cells {
            let value = chunk.column(cell)[row];
            if value != 0 {
                self.key.extend([cell as Cell, value]);
            }
        }
        if let Some(&answer) = self.answers.get(&self.key[..]) {
            return Some(answer);
        }
        let answer = self.evaluate(chunk, row)?;
        if self.bytes > MAX_BYTES {
            self.answers.clear();
            self.bytes = 0;
        }
        self.bytes += ENTRY_BYTES + size_of_val(&self.key[..]);
        self.answers.insert(self.key[..].into(), answer);
        Some(answer)
    }

    fn evaluate(&mut self, chunk: &mut Chunk, row: usize) -> Option<i64> {
        let mut enabled = Vec::new();
        if self.reads_enabling() {
            enabled.extend(chunk.enabled(row).iter().map(|&id| chunk.engine.binding(id)));
        }
        let net = chunk.engine.net().clone();
        let tokens = |place| chunk.bag(place, row).to_value();
        self.ml.value(&net, tokens, &enabled, &mut self.context).ok()
    }
}
