//! An order of the fields in which those that change together are neighbours.
//!
//! A step then changes few parts of a wide marking, and each part has few values, which is what a
//! store of trees needs. Fields are joined into ever longer chains, first along the transitions that
//! change the fewest of them, since those tell most about what belongs together.

use super::encoding::{Encoding, View};
use crate::net::{GroundNet, Rows};

/// The bits of the shortest chains.
const FIRST_BITS: u64 = 8;

/// Lists of fields, kept as a union-find forest whose roots are the first of each list.
struct Chains {
    parents: Vec<u32>,
    next: Vec<Option<u32>>,
    /// At each root: the last field of its chain, and the bits of all.
    last: Vec<u32>,
    bits: Vec<u64>,
}

impl Chains {
    fn first(&mut self, mut field: u32) -> usize {
        while self.parents[field as usize] != field {
            self.parents[field as usize] = self.parents[self.parents[field as usize] as usize];
            field = self.parents[field as usize];
        }
        field as usize
    }

    fn join(&mut self, a: u32, b: u32, most_bits: u64) {
        let (a, b) = (self.first(a), self.first(b));
        let (a, b) = (a.min(b), a.max(b));
        if a != b && self.bits[a] + self.bits[b] <= most_bits {
            self.next[self.last[a] as usize] = Some(b as u32);
            (self.last[a], self.parents[b]) = (self.last[b], a as u32);
            self.bits[a] += self.bits[b];
        }
    }
}

/// `bits` has a guess of each field's size.
pub(super) fn field_order(net: &GroundNet, encoding: &Encoding, bits: &[u32]) -> Vec<u32> {
    let fields = 0..bits.len() as u32;
    let mut chains = Chains {
        parents: fields.clone().collect(),
        next: vec![None; bits.len()],
        last: fields.clone().collect(),
        bits: bits.iter().map(|&bits| bits.into()).collect(),
    };
    let total: u64 = chains.bits.iter().sum();
    let (mut changed, mut row) = (Rows::default(), Vec::new());
    for transition in 0..net.transition_count() {
        let arcs = net.arcs(transition);
        row.extend(arcs.changes().filter_map(|(place, _)| match encoding.views[place as usize] {
            View::Counter { field } | View::Member { field, .. } => Some(field),
            View::Constant(_) => None,
        }));
        row.sort_unstable();
        row.dedup();
        changed.push(row.drain(..));
    }
    let size_class = |fields: &[u32]| fields.len().next_power_of_two();
    let mut rows: Vec<_> = (0..net.transition_count()).map(|at| changed.row(at)).collect();
    rows.sort_by_key(|fields| size_class(fields));
    for rows in rows.chunk_by(|a, b| size_class(a) == size_class(b)) {
        let doubling = std::iter::successors(Some(FIRST_BITS), |bits| Some(2 * bits));
        for most_bits in doubling.take_while(|&bits| bits <= total) {
            for &[a, b] in rows.iter().flat_map(|fields| fields.array_windows()) {
                chains.join(a, b, most_bits);
            }
        }
    }
    let firsts = fields.filter(|&field| chains.parents[field as usize] == field);
    firsts
        .flat_map(|first| std::iter::successors(Some(first), |&at| chains.next[at as usize]))
        .collect()
}
