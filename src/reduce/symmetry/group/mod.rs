//! The automorphism group of a labelled graph, as it acts on a few points.
//!
//! Every vertex that a marking can mention is named by a tuple of points. The group is a
//! [`Forest`] of classes that are permuted freely, extended by a group that permutes its trees and
//! is kept as a stabiliser chain. Every generator is checked against the edges of the graph, and
//! the order is worked out from the generators that pass.

mod chain;
mod extender;
mod forest;
mod library;
mod names;
mod partition;
mod structure;
mod trees;

use num_bigint::BigUint;
use smallvec::SmallVec;

pub(super) use chain::{Level, inverse};
pub(super) use extender::Extender;
pub(super) use forest::Forest;
pub(super) use library::{Library, canonaut};
#[cfg(test)]
pub(super) use library::{LibraryGraph, OnGenerator};
pub(super) use names::Names;
pub(super) use partition::{Orbits, Partition};
pub(super) use structure::{Edge, LabelledGraph, Numbering, Role, Structure, Vertex};
use trees::TreeGroup;

use crate::limits::{Limits, Stop};

pub(super) type Point = u32;

/// A hash of two words that is the same in every run, as representatives must be.
#[inline]
pub(super) fn mix(a: u64, b: u64) -> u64 {
    let sum = a.rotate_left(23).wrapping_add(b) ^ 0x243f_6a88_85a3_08d3;
    let product = u128::from(sum) * 0x9e37_79b9_7f4a_7c15;
    (product >> 64) as u64 ^ product as u64
}

/// The order of a group: the product of `factors`, and of `n!` for each `n` in `factorials`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Order {
    pub factors: SmallVec<[u32; 4]>,
    pub factorials: SmallVec<[u32; 12]>,
}

impl Order {
    pub fn value(&self) -> BigUint {
        let factorials = self.factorials.iter().flat_map(|&n| 2..=n);
        product(&Vec::from_iter(factorials.chain(self.factors.iter().copied())))
    }
}

/// Multiplies by halves, since one factor at a time takes seconds for 100,000 factorial.
fn product(factors: &[u32]) -> BigUint {
    if factors.len() <= 64 {
        return factors.iter().product();
    }
    let (low, high) = factors.split_at(factors.len() / 2);
    product(low) * product(high)
}

pub(super) struct Group {
    pub structure: Structure,
    pub names: Names,
    pub forest: Forest,
    /// Acts on the positions in [`Forest::roots`].
    pub chain: Vec<Level>,
    /// For each vertex, the least vertex of its orbit.
    pub leaders: Vec<Vertex>,
    pub order: BigUint,
    /// False if the graph was too large for the library, or the library claims a larger group than
    /// its generators give. Then there may be more symmetries.
    pub is_whole: bool,
}

impl Group {
    pub fn of(
        labelled: LabelledGraph,
        library: Library<'_>,
        limits: &Limits,
    ) -> Result<Self, Stop> {
        let structure = Structure::new(labelled, limits)?;
        let (mut names, sets) = Names::new(&structure, limits)?;
        let mut orbits = Orbits::new(structure.roles.len());
        let extender = Extender::new(&structure, &names);
        let (forest, numbers) = Forest::grow(&structure, &sets, extender, &mut orbits, limits)?;
        names.renumber(structure.roles.len(), &numbers, forest.len());

        let TreeGroup { chain, is_partial } =
            TreeGroup::find(&structure, &names, &forest, &mut orbits, library, limits)?;
        let factorials = forest.classes.iter().map(|class| class.count).collect();
        let order = Order { factorials, ..chain::order(&chain) }.value();
        let leaders = orbits.leaders();
        Ok(Self { structure, names, forest, chain, leaders, order, is_whole: !is_partial })
    }

    pub fn is_trivial(&self) -> bool {
        self.chain.is_empty() && self.forest.classes.is_empty()
    }

    /// The vertex in the cell of `vertex` that has this tuple.
    #[inline]
    pub fn sibling(
        &self,
        vertex: Vertex,
        tuple: impl Iterator<Item = Point> + Clone,
    ) -> Option<Vertex> {
        self.names.find(self.structure.cells.of(vertex), tuple)
    }

    /// Where an element of the group, given by the image of each point, takes an atom or an object.
    #[inline]
    pub fn image(&self, vertex: Vertex, images: &[Point]) -> Vertex {
        let tuple = self.names.tuple(vertex).iter().map(|&point| images[point as usize]);
        self.sibling(vertex, tuple).expect("the group keeps the set of tuples")
    }
}
