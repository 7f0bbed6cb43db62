//! The symmetries of a small component, by which the memo shares its states.
//!
//! Any set of automorphisms is sound, so the search stops where its work runs out.

use super::memo::{Set, members};

/// More would cost more per state than they save.
const MOST: usize = 4096;
const SEARCH_STEPS: u64 = 400_000;

/// An automorphism of a graph of at most 64 nodes.
pub(super) struct Automorphism {
    pub image: Vec<u8>,
    /// The image of each value of each four bits of a set.
    nibbles: Vec<[Set; 16]>,
}

impl Automorphism {
    fn new(image: Vec<u8>) -> Self {
        let table = |nodes: &[u8]| {
            std::array::from_fn(|bits| {
                members(bits as Set).filter_map(|bit| nodes.get(bit)).map(|&to| 1 << to).sum()
            })
        };
        Self { nibbles: image.chunks(4).map(table).collect(), image }
    }

    #[inline]
    pub fn apply(&self, mut set: Set) -> Set {
        self.nibbles.iter().fold(0, |image, table| {
            let nibble = set & 15;
            set >>= 4;
            image | table[nibble as usize]
        })
    }
}

pub(super) struct Symmetries {
    all: Vec<Automorphism>,
    /// For each node, the automorphisms that take it lowest.
    lowering: Vec<Vec<usize>>,
}

impl Symmetries {
    /// The work that the search may take.
    pub const COST: u64 = 20 * SEARCH_STEPS;

    /// The symmetries of a strongly connected graph, if it has any but the identity.
    pub fn find(successors: &[Set], predecessors: &[Set]) -> Option<Self> {
        // Each node comes after a predecessor, whose image leaves it few candidates.
        let (mut order, mut seen, mut done) = (vec![0], 1, 0);
        while let Some(&node) = order.get(done) {
            order.extend(members(successors[node] & !seen));
            seen |= successors[node];
            done += 1;
        }
        let image = vec![0; order.len()];
        let mut search = AutomorphismSearch {
            successors,
            predecessors,
            order,
            image,
            found: Vec::new(),
            steps: 0,
        };
        search.extend(0, 0, 0);
        let all = search.found;
        let lowering = |node: usize| {
            let lowest = all.iter().map(|each| each.image[node]).min();
            (0..all.len()).filter(|&each| Some(all[each].image[node]) == lowest).collect()
        };
        let lowering = (0..successors.len()).map(lowering).collect();
        (all.len() > 1).then_some(Self { all, lowering })
    }

    pub fn lowering(&self, node: usize) -> impl ExactSizeIterator<Item = &Automorphism> {
        self.lowering[node].iter().map(|&each| &self.all[each])
    }
}

struct AutomorphismSearch<'a> {
    successors: &'a [Set],
    predecessors: &'a [Set],
    order: Vec<usize>,
    image: Vec<u8>,
    found: Vec<Automorphism>,
    steps: u64,
}

impl AutomorphismSearch<'_> {
    /// Extends a map from the first `depth` nodes, `mapped`, onto `taken`.
    fn extend(&mut self, depth: usize, mapped: Set, taken: Set) {
        let Some(&node) = self.order.get(depth) else {
            return self.found.push(Automorphism::new(self.image.clone()));
        };
        let (successors, predecessors) = (self.successors, self.predecessors);
        let onto = |set: Set| members(set & mapped).map(|n| 1 << self.image[n]).sum::<Set>();
        let wanted = (onto(successors[node]), onto(predecessors[node]));
        let degrees = |n: usize| {
            (successors[n].count_ones(), predecessors[n].count_ones(), successors[n] >> n & 1)
        };
        let near = members(wanted.1).next().map_or(Set::MAX, |before| successors[before]);
        for candidate in members(near & !taken).take_while(|&n| n < successors.len()) {
            self.steps += 1;
            if self.steps > SEARCH_STEPS || self.found.len() == MOST {
                return;
            }
            let arcs = (successors[candidate] & taken, predecessors[candidate] & taken);
            if arcs == wanted && degrees(candidate) == degrees(node) {
                self.image[node] = candidate as u8;
                self.extend(depth + 1, mapped | 1 << node, taken | 1 << candidate);
            }
        }
    }
}
