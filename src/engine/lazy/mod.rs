//! The engine for nets whose bindings cannot be listed: integers, lists, strings, time and chance.
//!
//! Tokens and multisets are hash-consed, and a cell is the id of a place's multiset. Under exact
//! time one more cell is the id of the clock. Each worker remembers what a transition does for the
//! ids of the places that it reads, so expanding a marking is mostly a lookup for each transition,
//! with no lock, no allocation and no ML.
//!
//! Ids depend on the schedule. Multisets and firings are kept in the order of their values, so no
//! result does.

mod bindings;
mod interner;
mod layout;
mod memo;
mod tables;
#[cfg(test)]
mod tests;
mod treap;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crossbeam::queue::SegQueue;
use layout::Layout;
use memo::{Hit, Memo, Waited};
use tables::{EMPTY, Tables};

use super::{
    BindingId, Cell, Clock, Engine, Expander, Fault, Packing, ReducedEngine, Semantics, Successors,
    Word,
};
use crate::error::Result;
use crate::limits::Limits;
use crate::ml::{Bag, Context, Time, Value};
use crate::net::{
    Binding, GroundNet, Marking, Net, PlaceId, Rule, Stamped, TimeMode, later, rules,
};

/// What all the widenings of an engine share.
struct Model {
    tables: Tables,
    rules: Vec<Rule>,
    /// The rules of each priority, the most urgent first.
    groups: Vec<Range<usize>>,
    /// Exact or relative, if the net keeps time.
    time: Option<TimeMode>,
    timed_places: Vec<PlaceId>,
    met_horizon: AtomicBool,
    met_deadlock: AtomicBool,
    initial: Vec<Cell>,
    limits: Limits,
    /// A worker forgets what it knows when that grows past this.
    memo_bytes: usize,
    /// What earlier workers knew.
    memos: SegQueue<Box<Memo>>,
}

impl Model {
    /// A time stamp as markings hold it.
    fn kept(&self, stamp: Time) -> Time {
        if self.time == Some(TimeMode::Relative) { stamp.max(Time::default()) } else { stamp }
    }

    /// The time of the next step, if there is one within the horizon. Else the reason is remembered.
    fn wait_for(&self, next: Option<Time>) -> Option<Time> {
        let reason = match next {
            Some(time) if self.tables.net.is_within_horizon(time) => return next,
            Some(_) => &self.met_horizon,
            None => &self.met_deadlock,
        };
        // Reading first keeps the workers from fighting over the cache line.
        if !reason.load(Ordering::Relaxed) {
            reason.store(true, Ordering::Relaxed);
        }
        None
    }

    fn memo(&self) -> Box<Memo> {
        self.memos.pop().unwrap_or_else(|| Box::new(Memo::new(self)))
    }

    /// [`Memo::settle`], for a caller that has no memo.
    fn wait(&self, cells: &[Cell], hits: &mut Vec<Hit>) -> Result<Waited> {
        let mut cells: Vec<_> = cells.iter().map(|&cell| cell as u32).collect();
        let mut memo = self.memo();
        let waited = memo.settle(self, &mut cells, hits)?;
        self.memos.push(memo);
        Ok(waited)
    }

    /// The cells of each place's tokens, which are in order, and of the clock.
    fn cells(
        &self,
        places: impl Iterator<Item = impl Iterator<Item = Stamped>>,
        clock: Time,
    ) -> Result<Vec<Cell>> {
        let places = self.tables.net.place_ids().zip(places);
        let ids = places.map(|(place, tokens)| self.tables.tokens_id(place, tokens));
        let clock = (self.time == Some(TimeMode::Exact)).then(|| self.tables.clock_id(clock));
        ids.chain(clock).map(|id| id.map(Cell::from)).collect()
    }
}

#[derive(Clone)]
pub(crate) struct Lazy {
    model: Arc<Model>,
    layout: Arc<Layout>,
}

impl Lazy {
    pub fn new(net: Arc<Net>, limits: &Limits) -> Result<Self> {
        let (mut all, mut groups) = (Vec::new(), Vec::new());
        for group in rules(&net)? {
            groups.push(all.len()..all.len() + group.len());
            all.extend(group);
        }
        let time = net.time_mode().filter(|&mode| mode != TimeMode::Ignore);
        let initial = net.initial_tokens(&mut net.prepare(Context::new()))?;
        let share = limits.memory / 8 / rayon::current_num_threads() as u64;
        let mut model = Model {
            rules: all,
            groups,
            time,
            timed_places: net.place_ids().filter(|&p| net.place(p).colours.is_timed()).collect(),
            met_horizon: AtomicBool::new(false),
            met_deadlock: AtomicBool::new(false),
            initial: Vec::new(),
            limits: limits.clone(),
            memo_bytes: share.min(1 << 28) as usize,
            memos: SegQueue::new(),
            tables: Tables::new(net)?,
        };
        model.initial = model.cells(initial.into_iter().map(Vec::into_iter), Time::default())?;
        Ok(Self::fitting(Arc::new(model)))
    }

    fn fitting(model: Arc<Model>) -> Self {
        let layout = Layout::new((0..model.initial.len()).map(|cell| model.tables.ids(cell)));
        Self { model, layout: Arc::new(layout) }
    }
}

impl Engine for Lazy {
    fn semantics(&self) -> &dyn Semantics {
        self
    }

    fn packing(&self) -> &dyn Packing {
        self
    }

    fn expander(&self) -> Box<dyn Expander> {
        let (engine, memo) = (self.clone(), Some(self.model.memo()));
        let (cells, hits, packed) = (Vec::new(), Vec::new(), vec![0; self.layout.width]);
        Box::new(Worker { engine, memo, cells, hits, packed })
    }

    fn widened(&self) -> Result<Arc<dyn Engine>> {
        Ok(Arc::new(Self::fitting(Arc::clone(&self.model))))
    }

    /// Ids differ from one process to the next.
    fn with_field_widths(&self, _: &[u32]) -> Option<Arc<dyn Engine>> {
        None
    }

    fn as_reduced(&self) -> Option<&ReducedEngine> {
        None
    }
}

impl Semantics for Lazy {
    fn net(&self) -> &Arc<Net> {
        &self.model.tables.net
    }

    fn ground(&self) -> Option<&Arc<GroundNet>> {
        None
    }

    fn initial(&self) -> Vec<Cell> {
        self.model.initial.clone()
    }

    fn marking(&self, cells: &[Cell]) -> Marking {
        let tables = &self.model.tables;
        let clock = cells.get(self.net().places.len()).map_or(EMPTY, |&id| id as u32);
        let clock = self.model.time.map(|_| tables.clock(clock));
        tables.marking(cells.iter().map(|&cell| cell as u32), clock)
    }

    fn bag(&self, place: PlaceId, cell: Cell) -> Option<Bag> {
        Some(self.model.tables.bag(place, cell as u32))
    }

    fn sizes(&self, place: PlaceId, cell: Cell) -> Option<(u128, u64)> {
        Some(self.model.tables.sizes(place, cell as u32))
    }

    fn changes(&self, place: PlaceId, cells: [Cell; 2]) -> Option<Vec<(Value, [u64; 2])>> {
        Some(self.model.tables.changes(place, cells.map(|cell| cell as u32)))
    }

    fn cells(&self, marking: &Marking) -> Option<Vec<Cell>> {
        let cells = match &marking.timing {
            Some(timing) => self
                .model
                .cells(timing.tokens.iter().map(|place| place.iter().cloned()), timing.clock),
            None => {
                let bags = marking.bags.iter().map(|bag| bag.entries().iter().cloned());
                self.model.cells(bags.map(|bag| bag.map(Stamped::from)), Time::default())
            }
        };
        cells.ok()
    }

    fn binding(&self, id: BindingId) -> Binding {
        self.model.tables.binding(id)
    }

    fn binding_id(&self, binding: &Binding) -> Option<BindingId> {
        self.model.tables.binding_id(binding).ok()
    }

    fn clock(&self) -> Option<&dyn Clock> {
        self.model.time.map(|_| self as &dyn Clock)
    }

    fn may_be_pumped(&self) -> bool {
        self.model.time.is_none()
    }
}

impl Clock for Lazy {
    fn step_time(&self, cells: &[Cell], reached: Time) -> Result<Option<Time>> {
        let mut hits = Vec::new();
        let time = self.model.wait(cells, &mut hits)?.time;
        let start =
            if self.model.time == Some(TimeMode::Exact) { Time::default() } else { reached };
        Ok(Some(later(start, time)?).filter(|_| !hits.is_empty()))
    }

    fn is_dead_for_ever(&self, cells: &[Cell]) -> Result<bool> {
        Ok(self.model.wait(cells, &mut Vec::new())?.is_dead_for_ever)
    }

    fn has_met_horizon(&self) -> bool {
        self.model.met_horizon.load(Ordering::Relaxed)
    }

    fn has_met_deadlock(&self) -> bool {
        self.model.met_deadlock.load(Ordering::Relaxed)
    }

    fn note_met(&self, (horizon, deadlock): (bool, bool)) {
        self.model.met_horizon.fetch_or(horizon, Ordering::Relaxed);
        self.model.met_deadlock.fetch_or(deadlock, Ordering::Relaxed);
    }
}

impl Packing for Lazy {
    fn width(&self) -> usize {
        self.layout.width
    }

    fn pack(&self, cells: &[Cell], packed: &mut [Word]) -> Result<(), Fault> {
        self.layout.pack(cells.iter().map(|&cell| cell as u32), packed)
    }

    fn unpack(&self, packed: &[Word], cells: &mut Vec<Cell>) {
        cells.clear();
        cells.extend(self.layout.unpack(packed).map(Cell::from));
    }

    fn read_cell(&self, markings: &[Word], cell: usize, out: &mut Vec<Cell>) {
        let field = self.layout.fields[cell];
        out.clear();
        out.extend(
            markings.chunks_exact(self.layout.width).map(|packed| Cell::from(field.get(packed))),
        );
    }
}

struct Worker {
    engine: Lazy,
    /// Handed on when the worker is dropped.
    memo: Option<Box<Memo>>,
    cells: Vec<u32>,
    hits: Vec<Hit>,
    /// The marking being expanded, once time has passed in it.
    packed: Vec<Word>,
}

impl Expander for Worker {
    fn expand(&mut self, markings: &[Word], out: &mut Successors) -> Result<(), Fault> {
        let Self { engine: Lazy { model, layout }, memo, cells, hits, packed } = self;
        let (model, layout) = (&**model, &**layout);
        let memo = memo.get_or_insert_with(|| model.memo());
        out.clear();
        for mut source in markings.chunks_exact(layout.width) {
            cells.clear();
            cells.extend(layout.unpack(source));
            memo.settle(model, cells, hits).map_err(Fault::Model)?;
            if model.time.is_some() {
                layout.pack(cells.iter().copied(), packed)?;
                source = packed;
            }
            for &hit in &*hits {
                let Rule { reads, feeds, .. } = &model.rules[hit.rule];
                for row in memo.rows(hit).step_by(1 + reads.len() + feeds.len()) {
                    let (binding, start) = (BindingId(memo.word(row)), out.words.len());
                    out.push(binding, source);
                    let target = &mut out.words[start..];
                    for (place, at) in reads.iter().map(|place| place.index()).zip(row + 1..) {
                        layout.fields[place].change(target, cells[place], memo.word(at))?;
                    }
                    for (&place, at) in feeds.iter().zip(row + 1 + reads.len()..) {
                        let (old, addition) = (cells[place.index()], memo.word(at));
                        if addition != EMPTY {
                            let new = memo
                                .sum(model, (place, old, addition), binding)
                                .map_err(Fault::Model)?;
                            layout.fields[place.index()].change(target, old, new)?;
                        }
                    }
                }
            }
            out.end_marking();
        }
        Ok(())
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.memo.take().into_iter().for_each(|memo| self.engine.model.memos.push(memo));
    }
}
