//! Enabling for many markings at once, by bit slicing (Biham 1997).
//!
//! The markings are transposed, so that a *plane* holds one bit of each of 256. The tests of all
//! transitions are a circuit of AND gates on planes, and each gate is one vector instruction or two.

use hashbrown::HashMap;

use super::commute::MAX_TABULATED;
use super::encoding::{Encoding, Test};
use super::layout::{Layout, Slot};
use super::tables::list_bits;
use super::{Lean, Scratch};
use crate::engine::{BindingId, Successors, Word};
use crate::net::GroundNet;
use crate::store::vector::fastest;

const PLANE_WORDS: usize = 4;
const LANES: usize = 64 * PLANE_WORDS;

/// Fewer markings are not worth a pass through the circuit.
pub(super) const LEAST_MARKINGS: usize = 48;

/// The planes of a larger circuit fall out of the cache, and the other ways win.
const MAX_PLANES: usize = 1 << 14;

type Plane = [u64; PLANE_WORDS];

/// The number of a plane: first the two constants, then the bits of the marking, then the gates.
type Wire = u32;
const FALSE: Wire = 0;
const TRUE: Wire = 1;
const INPUTS: usize = 2;

/// The AND of three wires and of the negation of a fourth.
type Gate = [Wire; 4];

pub(super) struct Sliced {
    width: usize,
    gates: Vec<Gate>,
    /// Where each transition is enabled.
    outputs: Vec<Wire>,
}

/// One worker's scratch space.
#[derive(Default)]
pub(super) struct Planes {
    planes: Vec<Plane>,
    /// The transitions that are enabled in some lane, and their planes.
    active: Vec<BindingId>,
    enabled: Vec<Plane>,
    occupied: Vec<u32>,
    /// For each arc, its position in `active` and its lane.
    rows: Vec<u32>,
    lanes: Vec<u32>,
    ends: Vec<u32>,
}

/// A circuit that is being built, in which equal gates are one.
struct Circuit {
    first: usize,
    gates: Vec<Gate>,
    wires: HashMap<Gate, Wire>,
}

impl Circuit {
    fn gate(&mut self, mut all: [Wire; 3], without: Wire) -> Wire {
        all.sort_unstable();
        match (all, without) {
            ([FALSE, ..], _) | (_, TRUE) => FALSE,
            ([TRUE, TRUE, only], FALSE) => only,
            ([a, b, c], _) => *self.wires.entry([a, b, c, without]).or_insert_with_key(|&gate| {
                self.gates.push(gate);
                (self.first + self.gates.len() - 1) as Wire
            }),
        }
    }

    fn and_not(&mut self, wire: Wire, without: Wire) -> Wire {
        self.gate([TRUE, TRUE, wire], without)
    }

    fn bit(slot: Slot, at: u32) -> Wire {
        INPUTS as Wire + 64 * slot.word + slot.shift + at
    }

    /// From the highest bit down, so that the codes of a unit share most of their gates.
    fn equal(&mut self, slot: Slot, value: u64) -> Wire {
        let start = if value > slot.mask() { FALSE } else { TRUE };
        (0..slot.bits).rfold(start, |so_far, at| match value >> at & 1 {
            0 => self.and_not(so_far, Self::bit(slot, at)),
            _ => self.gate([TRUE, so_far, Self::bit(slot, at)], FALSE),
        })
    }

    fn below(&mut self, slot: Slot, bound: u64) -> Wire {
        if bound > slot.mask() {
            return TRUE;
        }
        (0..slot.bits).fold(FALSE, |is_below, at| match bound >> at & 1 {
            0 => self.and_not(is_below, Self::bit(slot, at)),
            _ => {
                let is_not_below = self.and_not(Self::bit(slot, at), is_below);
                self.and_not(TRUE, is_not_below)
            }
        })
    }

    fn test(&mut self, slot: Slot, Test { low, span, .. }: Test) -> Wire {
        let (within, outside) = match low.checked_add(span) {
            _ if span == 0 => (self.equal(slot, low), FALSE),
            Some(high) => (self.below(slot, high.saturating_add(1)), self.below(slot, low)),
            // The test leaves out the one value below `low`.
            None => (TRUE, self.equal(slot, low - 1)),
        };
        self.and_not(within, outside)
    }
}

impl Sliced {
    /// `None` if the circuit would be too large, or priorities would have to be applied.
    pub fn new(net: &GroundNet, encoding: &Encoding, layout: &Layout) -> Option<Self> {
        let first = INPUTS + 64 * layout.width();
        if net.net.has_priorities() || net.transition_count() > MAX_TABULATED {
            return None;
        }
        let mut circuit = Circuit { first, gates: Vec::new(), wires: HashMap::new() };
        let (mut tests, mut known, mut outputs) = (Vec::new(), HashMap::new(), Vec::new());
        for transition in 0..net.transition_count() {
            let is_possible = encoding.tests(net.arcs(transition), &mut tests);
            let mut output = if is_possible { TRUE } else { FALSE };
            let wire = |&test: &Test| {
                let slot = layout.slots[test.field as usize];
                *known.entry(test).or_insert_with(|| circuit.test(slot, test))
            };
            for pair in Vec::from_iter(tests.iter().map(wire)).chunks(2) {
                output = circuit.gate([output, pair[0], *pair.get(1).unwrap_or(&TRUE)], FALSE);
            }
            outputs.push(output);
            if first + circuit.gates.len() > MAX_PLANES {
                return None;
            }
        }
        Some(Self { width: layout.width(), gates: circuit.gates, outputs })
    }

    /// Lists in `out` the bindings to fire in each marking.
    pub fn list(
        &self,
        markings: &[Word],
        mut lean: Option<Lean<'_>>,
        scratch: &mut Scratch,
        out: &mut Successors,
    ) {
        let Scratch { sources, planes, .. } = scratch;
        sources.clear();
        out.bindings.clear();
        out.ends.clear();
        fastest(
            #[inline(always)]
            || {
                for group in markings.chunks(LANES * self.width) {
                    let count = group.len() / self.width;
                    self.evaluate(group, &mut planes.planes);
                    self.select(planes);
                    planes.list(count, out.ends.len(), lean.as_mut());
                    planes.sort_by_marking(count, sources, out);
                }
            },
        );
    }

    /// [`TRUE`] holds only in the lanes that have a marking.
    #[inline(always)]
    fn evaluate(&self, markings: &[Word], planes: &mut Vec<Plane>) {
        let first = INPUTS + 64 * self.width;
        // With a power of two, a mask takes the place of the checks of bounds.
        let mask = (first + self.gates.len()).next_power_of_two() - 1;
        planes.resize(mask + 1, Plane::default());
        let (planes, count) = (&mut planes[..=mask], markings.len() / self.width);
        planes[TRUE as usize] = std::array::from_fn(|word| {
            !u64::MAX.unbounded_shl(count.saturating_sub(64 * word) as u32)
        });
        for (word, block) in planes[INPUTS..first].as_chunks_mut().0.iter_mut().enumerate() {
            let block: &mut [Plane; 64] = block;
            for (column, markings) in markings.chunks(64 * self.width).enumerate().take(PLANE_WORDS)
            {
                let rows = block.iter_mut().zip(markings.chunks_exact(self.width));
                rows.for_each(|(row, marking)| row[column] = marking[word]);
            }
            transpose(block);
        }
        for (at, &[a, b, c, d]) in (first..).zip(&self.gates) {
            let wire = |wire: Wire| &planes[wire as usize & mask];
            let (mut plane, b, c, d) = (*wire(a), wire(b), wire(c), wire(d));
            for word in 0..PLANE_WORDS {
                plane[word] &= b[word] & c[word] & !d[word];
            }
            planes[at & mask] = plane;
        }
    }

    #[inline(always)]
    fn select(&self, Planes { planes, active, enabled, .. }: &mut Planes) {
        active.resize(self.outputs.len(), BindingId::NONE);
        enabled.resize(self.outputs.len().max(enabled.len()), Plane::default());
        let (all, mut count) = (planes[TRUE as usize], 0);
        for (transition, &wire) in (0..).zip(&self.outputs) {
            let plane: Plane = std::array::from_fn(|word| planes[wire as usize][word] & all[word]);
            (active[count], enabled[count]) = (BindingId(transition), plane);
            count += usize::from(plane.iter().fold(0, |any, word| any | word) != 0);
        }
        active.truncate(count);
    }
}

/// Transposes four matrices of 64 by 64 bits, by exchanging ever smaller blocks.
#[inline(always)]
fn transpose(rows: &mut [Plane; 64]) {
    #[inline(always)]
    fn exchange<const STEP: usize>(rows: &mut [Plane; 64]) {
        let low_halves = u64::MAX / ((1 << STEP) + 1);
        for block in rows.chunks_exact_mut(2 * STEP) {
            let (upper, lower) = block.split_at_mut(STEP);
            for (a, b) in upper.as_flattened_mut().iter_mut().zip(lower.as_flattened_mut()) {
                let differing = (*a >> STEP ^ *b) & low_halves;
                (*a, *b) = (*a ^ differing << STEP, *b ^ differing);
            }
        }
    }
    exchange::<32>(rows);
    exchange::<16>(rows);
    exchange::<8>(rows);
    exchange::<4>(rows);
    exchange::<2>(rows);
    exchange::<1>(rows);
}

impl Planes {
    /// Lists the arcs of `count` markings, which start at `first` in the batch, by transition.
    #[inline(always)]
    fn list(&mut self, count: usize, first: usize, lean: Option<&mut Lean<'_>>) {
        let Self { active, enabled, occupied, rows, lanes, ends, .. } = self;
        let enabled = &enabled[..active.len()];
        list_bits(enabled.as_flattened(), PLANE_WORDS, occupied, (rows, lanes, ends), |lane| lane);
        rows.iter_mut().for_each(|row| *row = active[*row as usize].0);
        let Some(Lean { reached_by, commutation, tally }) = lean else { return };
        let union = |all: Plane, it: &Plane| std::array::from_fn(|word| all[word] | it[word]);
        let live = enabled.iter().fold(Plane::default(), union).map(u64::count_ones);
        tally.arcs += rows.len() as u64;
        tally.dead_markings += count as u64 - u64::from(live.iter().sum::<u32>());
        tally.add_occurrences(active);
        if let Some(reached_by) = reached_by {
            let kept = commutation.thin_each(&reached_by[first..], rows, lanes);
            rows.truncate(kept);
            lanes.truncate(kept);
        }
    }

    /// A counting sort, which leaves each marking's arcs in binding order.
    #[inline(always)]
    fn sort_by_marking(&self, count: usize, sources: &mut Vec<u32>, out: &mut Successors) {
        let (mut next, first) = ([0_u32; LANES], out.ends.len() as u32);
        self.lanes.iter().for_each(|&lane| next[lane as usize % LANES] += 1);
        let mut total = out.bindings.len() as u32;
        out.ends.extend(next[..count].iter_mut().map(|next| {
            total += std::mem::replace(next, total);
            total
        }));
        sources.resize(total as usize, 0);
        out.bindings.resize(total as usize, BindingId::NONE);
        let (sources, bindings) = (&mut sources[..], &mut out.bindings[..]);
        for (&transition, &lane) in self.rows.iter().zip(&self.lanes) {
            let at = &mut next[lane as usize % LANES];
            (sources[*at as usize], bindings[*at as usize]) = (first + lane, BindingId(transition));
            *at += 1;
        }
    }
}
