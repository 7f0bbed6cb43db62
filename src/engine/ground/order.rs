//! An order of the fields in which those that change together are neighbours.
//!
//! A step then changes few parts of a wide marking, and each part has few values, which is what a
//! store of trees needs. Fields are joined into ever longer chains, the most closely tied first.
//! A transition ties the chains that it changes, and the more closely the fewer they are.

use std::cmp::Reverse;

use hashbrown::HashMap;

use super::encoding::Encoding;
use crate::limits::cancellation_point;
use crate::net::{GroundNet, Rows};

/// The bits of the shortest chains.
const FIRST_BITS: u64 = 8;

/// A transition that changes more chains ties each only to the next.
const ALL_PAIRS: usize = 4;

/// A tie is loose for a chain that has one of so many times the weight.
const LOOSE: u64 = 4;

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
        row.extend(arcs.changes().filter_map(|(place, _)| encoding.views[place as usize].field()));
        row.sort_unstable();
        row.dedup();
        changed.push(row.drain(..));
    }
    let mut closest = vec![0; bits.len()];
    let doubling = std::iter::successors(Some(FIRST_BITS), |bits| Some(2 * bits));
    for most_bits in doubling.take_while(|&bits| bits < 4 * total) {
        let mut weights = HashMap::<[u32; 2], u64>::new();
        for fields in (0..changed.len()).map(|at| changed.row(at)) {
            cancellation_point();
            row.clear();
            row.extend(fields.iter().map(|&field| chains.first(field) as u32));
            row.sort_unstable();
            row.dedup();
            let weight = 1 + (1 << 20) / row.len().pow(2).max(1) as u64;
            let reach = if row.len() <= ALL_PAIRS { row.len() } else { 1 };
            for (at, &a) in row.iter().enumerate() {
                row[at + 1..]
                    .iter()
                    .take(reach)
                    .for_each(|&b| *weights.entry([a, b]).or_default() += weight);
            }
        }
        let mut ties = Vec::from_iter(weights);
        // Chains whose close partners are full wait for the next round.
        closest.fill(0);
        for &(pair, weight) in &ties {
            pair.iter().for_each(|&it| closest[it as usize] = weight.max(closest[it as usize]));
        }
        ties.retain(|&(pair, weight)| pair.iter().any(|&it| LOOSE * weight > closest[it as usize]));
        let bits = |pair: [u32; 2]| pair.map(|first| chains.bits[first as usize]);
        ties.sort_by_cached_key(|&(pair, weight)| {
            (Reverse(weight / bits(pair).iter().sum::<u64>()), pair)
        });
        ties.into_iter().for_each(|([a, b], _)| chains.join(a, b, most_bits));
    }
    let firsts = fields.filter(|&field| chains.parents[field as usize] == field);
    firsts
        .flat_map(|first| std::iter::successors(Some(first), |&at| chains.next[at as usize]))
        .collect()
}
