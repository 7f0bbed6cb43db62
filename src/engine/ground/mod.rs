//! The engine for nets whose bindings are listed: a cell is a ground place's tokens.
//!
//! [`enabling`] reads the packed words, and [`firing`] adds a delta to them. Nothing is unpacked on
//! the way.

mod arrangement;
mod commute;
mod enabling;
mod encoding;
mod expander;
mod firing;
mod implied;
mod incremental;
mod layout;
mod order;
mod sliced;
mod sparse;
mod sparse_bounds;
mod table_bounds;
mod tables;
mod weighted;

#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use self::commute::Commutation;
pub(crate) use self::commute::may_have_parallel_arcs;
use self::enabling::{Enabling, Packed, Way};
use self::encoding::Encoding;
use self::expander::{GroundExpander, Lean, Scratch};
use self::firing::Firing;
use self::layout::{DROPPED, Layout};
use super::packing::converter_by_cells;
use super::{
    BindingId, Cell, Clock, Converter, Engine, Expander, Fault, Packing, ReducedEngine, Semantics,
    WeightedSum, Word,
};
use crate::diagnostic::Diagnostic;
use crate::error::{Error, Result};
use crate::limits::{Limits, Stop};
use crate::ml::Bag;
use crate::net::{Binding, GroundNet, MAX_TOKENS, Marking, Net, PlaceId, TokenBounds};
use crate::store::vector::{known, with_width};
use crate::store::{Runs, Steps};

/// The engine for an expanded net.
pub(crate) fn ground_engine(net: Arc<GroundNet>, limits: &Limits) -> Result<Arc<dyn Engine>> {
    GroundEngine::start(net, None, limits)
}

/// What does not change when the engine is widened.
struct Structure {
    net: Arc<GroundNet>,
    encoding: Encoding,
    commutation: Commutation,
    /// The one way of enabling, if a test asks for it.
    only: Option<Way>,
    /// The bits that each field is known to need.
    needs: Mutex<Vec<u32>>,
}

struct Compiled {
    structure: Arc<Structure>,
    widenings: u32,
    layout: Layout,
    enabling: Enabling,
    firing: Firing,
    /// The OR of all markings made at this width, which tells the bits that each field has used.
    used: Vec<AtomicU64>,
}

struct GroundEngine(Arc<Compiled>);

impl GroundEngine {
    fn start(net: Arc<GroundNet>, only: Option<Way>, limits: &Limits) -> Result<Arc<dyn Engine>> {
        let encoding = Encoding::new(&net, limits)?;
        let (needs, commutation) = (Mutex::new(encoding.least_bits(&net)), Commutation::new(&net));
        limits.check()?;
        Ok(Self::fitted(Arc::new(Structure { net, encoding, commutation, only, needs }), 0))
    }

    fn fitted(structure: Arc<Structure>, widenings: u32) -> Arc<dyn Engine> {
        let layout =
            Layout::new(&structure.net, &structure.encoding, &mut structure.needs(), widenings);
        Self::compile(structure, layout, widenings)
    }

    fn compile(structure: Arc<Structure>, layout: Layout, widenings: u32) -> Arc<dyn Engine> {
        let Structure { net, encoding, .. } = &*structure;
        let enabling = Enabling::new(Packed { net, encoding, layout: &layout }, structure.only);
        let firing = Firing::new(net, encoding, &layout);
        let used = (0..layout.stored()).map(|_| AtomicU64::new(0)).collect();
        Arc::new(Self(Arc::new(Compiled { structure, widenings, layout, enabling, firing, used })))
    }
}

impl Structure {
    fn needs(&self) -> std::sync::MutexGuard<'_, Vec<u32>> {
        self.needs.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    /// Notes that a place must be able to hold `tokens`.
    fn note(&self, place: usize, tokens: u64) {
        if let Some(field) = self.encoding.counter(place) {
            let need = &mut self.needs()[field];
            *need = (*need).max(encoding::bits_for(tokens));
        }
    }
}

#[inline]
fn note(used: &AtomicU64, bits: Word) {
    // Nearly always nothing is new, and the line stays shared between the cores.
    if bits & !used.load(Ordering::Relaxed) != 0 {
        used.fetch_or(bits, Ordering::Relaxed);
    }
}

impl Steps for Compiled {
    fn alike_on(&self, words: Range<usize>) -> Vec<Option<u32>> {
        self.firing.alike_on(words)
    }

    fn take(&self, words: Range<usize>, steps: &[u32], vectors: &mut [Word]) -> bool {
        let mut used = smallvec::SmallVec::<[Word; 32]>::from_elem(0, words.len());
        let fits = self.firing.fire_within(words.clone(), steps, vectors, &mut used);
        if fits {
            self.used[words].iter().zip(used).for_each(|(used, bits)| note(used, bits));
        }
        fits
    }
}

impl Compiled {
    fn note_used(&self, markings: &[Word]) {
        with_width!(self.used.len(), WIDTH => {
            let mut union = [0; WIDTH];
            for marking in markings.chunks_exact(known::<WIDTH>(self.used.len())) {
                if union.is_empty() {
                    self.used.iter().zip(marking).for_each(|(used, &bits)| note(used, bits));
                }
                union.iter_mut().zip(marking).for_each(|(union, bits)| *union |= bits);
            }
            self.used.iter().zip(union).for_each(|(used, bits)| note(used, bits));
        }, 1 2 3 4 5 6 7 8);
    }

    /// Fires the batch again on plain numbers, to find the places that overflowed.
    #[cold]
    fn overflow(&self, markings: &[Word], sources: &[u32], bindings: &[BindingId]) -> Fault {
        let (net, width) = (&self.structure.net, self.layout.width());
        for (&source, binding) in sources.iter().zip(bindings) {
            let packed = &markings[source as usize * width..][..width];
            let arcs = net.arcs(binding.index());
            for (place, change) in arcs.changes().filter(|&(_, change)| change > 0) {
                if arcs.resets.binary_search(&place).is_ok() {
                    continue;
                }
                let tokens = self.layout.tokens(packed, place as usize) + change as u64;
                if tokens > MAX_TOKENS {
                    let error = too_many_tokens(net, place as usize, binding.index());
                    return Fault::Model(error);
                }
                self.structure.note(place as usize, tokens);
            }
        }
        Fault::Overflow
    }
}

fn too_many_tokens(ground: &GroundNet, place: usize, transition: usize) -> Error {
    let net = &ground.net;
    let place = &net.place(ground.places[place].place).name;
    let binding = net.show_binding(&ground.binding(transition));
    let message =
        format!("token overflow: {binding} would put over {MAX_TOKENS} tokens on {place}");
    Diagnostic::error(message).located(&net.file).into()
}

impl Engine for GroundEngine {
    fn semantics(&self) -> &dyn Semantics {
        self
    }

    fn packing(&self) -> &dyn Packing {
        self
    }

    fn expander(&self) -> Box<dyn Expander> {
        Box::new(GroundExpander::new(Arc::clone(&self.0)))
    }

    fn widened(&self) -> Result<Arc<dyn Engine>> {
        let used: Vec<_> = self.0.used.iter().map(|word| word.load(Ordering::Relaxed)).collect();
        for (need, slot) in self.0.structure.needs().iter_mut().zip(&self.0.layout.slots) {
            if (slot.word as usize) < used.len() {
                *need = (*need).max(encoding::bits_for(slot.read(&used)));
            }
        }
        Ok(Self::fitted(Arc::clone(&self.0.structure), self.0.widenings + 1))
    }

    fn with_field_widths(&self, bits: &[u32]) -> Option<Arc<dyn Engine>> {
        let structure = &self.0.structure;
        let least = structure.encoding.least_bits(&structure.net);
        let is_implied =
            |field| structure.encoding.implied(&structure.net).iter().any(|it| it.field == field);
        let fits = |(field, (least, bits)): (usize, (&u32, &u32))| {
            (*least..DROPPED).contains(bits) || *bits == DROPPED && is_implied(field)
        };
        (least.len() == bits.len() && least.iter().zip(bits).enumerate().all(fits)).then(|| {
            // Nothing tells which of their bits the stored markings use.
            structure.needs().copy_from_slice(bits);
            Self::compile(
                Arc::clone(structure),
                Layout::exact(&structure.net, &structure.encoding, bits),
                self.0.widenings,
            )
        })
    }

    fn steps(&self) -> Option<&dyn Steps> {
        Some(&*self.0)
    }

    fn as_reduced(&self) -> Option<&ReducedEngine> {
        None
    }
}

impl Semantics for GroundEngine {
    fn net(&self) -> &Arc<Net> {
        &self.0.structure.net.net
    }

    fn ground(&self) -> Option<&Arc<GroundNet>> {
        Some(&self.0.structure.net)
    }

    fn initial(&self) -> Vec<Cell> {
        self.0.structure.net.initial()
    }

    fn marking(&self, cells: &[Cell]) -> Marking {
        self.0.structure.net.marking(cells)
    }

    fn bag(&self, _: PlaceId, _: Cell) -> Option<Bag> {
        None
    }

    fn sizes(&self, _: PlaceId, _: Cell) -> Option<(u128, u64)> {
        None
    }

    fn cells(&self, marking: &Marking) -> Option<Vec<Cell>> {
        let ground = &self.0.structure.net;
        let mut cells = vec![0; ground.places.len()];
        for (place, bag) in ground.net.place_ids().zip(&marking.bags) {
            for (colour, count) in bag.iter() {
                cells[ground.find_place(place, colour)?] = count;
            }
        }
        Some(cells)
    }

    fn binding(&self, id: BindingId) -> Binding {
        self.0.structure.net.binding(id.index())
    }

    fn binding_id(&self, binding: &Binding) -> Option<BindingId> {
        let transition = self.0.structure.net.find_binding(binding.transition, &binding.values)?;
        Some(BindingId(transition as u32))
    }

    fn clock(&self) -> Option<&dyn Clock> {
        None
    }

    fn may_be_pumped(&self) -> bool {
        !self.0.structure.encoding.is_bounded()
    }
}

impl Packing for GroundEngine {
    fn width(&self) -> usize {
        self.0.layout.stored()
    }

    fn pack(&self, cells: &[Cell], packed: &mut [Word]) -> Result<(), Fault> {
        if self.0.layout.pack(cells, packed) {
            self.0.note_used(packed);
            return Ok(());
        }
        cells.iter().enumerate().for_each(|(place, &tokens)| self.0.structure.note(place, tokens));
        Err(Fault::Overflow)
    }

    fn unpack(&self, packed: &[Word], cells: &mut Vec<Cell>) {
        self.0.layout.unpack(self.0.layout.complete(packed, &mut Vec::new()), cells);
    }

    fn filled_cells(&self, packed: &[Word]) -> Vec<(usize, Cell)> {
        let (layout, mut values) = (&self.0.layout, Vec::new());
        layout.scan(layout.complete(packed, &mut Vec::new()), |field, it| values.push((field, it)));
        values.sort_unstable();
        self.0.structure.encoding.marked(&values)
    }

    fn read_cell(&self, markings: &[Word], cell: usize, out: &mut Vec<Cell>) {
        self.0.layout.read_place(markings, cell, out);
    }

    fn repack(&self, changes: &[(u32, Cell, Cell)], packed: &mut [Word]) -> bool {
        let fits = self.0.layout.repack(changes, packed);
        if fits {
            self.0.note_used(packed);
        }
        fits
    }

    fn field_widths(&self) -> Option<Vec<u32>> {
        Some(self.0.layout.bits())
    }

    fn weighted_sum(&self, weights: &[(usize, u64)]) -> Option<WeightedSum> {
        let compiled = Arc::clone(&self.0);
        let add = weighted::sum(&compiled.structure.encoding, &compiled.layout, weights);
        Some(Box::new(move |markings, sums| {
            add(compiled.layout.complete(markings, &mut Vec::new()), sums);
        }))
    }

    fn converter<'a>(&'a self, old: &'a dyn Packing) -> Converter<'a> {
        let Some(bits) = old.field_widths() else { return converter_by_cells(old, self) };
        let Structure { net, encoding, .. } = &*self.0.structure;
        let convert = self.0.layout.converter(&Layout::exact(net, encoding, &bits));
        Box::new(move |from, to| {
            convert(from, to);
            self.0.note_used(to);
        })
    }

    fn packed_bounds(&self, runs: &Runs<'_>, limits: &Limits) -> Option<Result<TokenBounds, Stop>> {
        let Structure { net, encoding, only, .. } = &*self.0.structure;
        let layout = &self.0.layout;
        let runs = &runs.map(|run| match layout.stored() == layout.width() {
            true => run,
            false => layout.complete(&run, &mut Vec::new()).to_vec(),
        });
        let by_tables =
            only.is_none().then(|| table_bounds::bounds(net, encoding, layout, runs, limits));
        by_tables
            .flatten()
            .or_else(|| Some(sparse_bounds::bounds(net, encoding, layout, runs, limits)))
    }
}
