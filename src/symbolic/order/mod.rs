//! Proposes orders of levels, from the structure of the net.

mod arrange;
mod groups;
mod scaled;
mod sloan;

use hashbrown::HashSet;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use self::arrange::Hypergraph;
use self::groups::{Joining, Sample};
pub(super) use self::scaled::ScaledSearch;
use super::levels::Levels;
use crate::structure::PtNet;

/// The work of grouping, for each place, transition and arc.
const GROUPING: u64 = 100;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Order {
    /// The places of each level, from the bottom up. The top level has those that never change.
    pub groups: Vec<Vec<u32>>,
    /// Whether saturation is to be generalised.
    pub is_general: bool,
}

impl Order {
    /// The levels below the top.
    fn changing(&mut self) -> &mut [Vec<u32>] {
        self.groups.split_last_mut().map_or(&mut [], |(_, changing)| changing)
    }
}

/// How the first row of groups is found.
#[derive(Clone, Copy)]
enum Row {
    Multilevel,
    Sloan,
    /// FORCE, from the order of the file.
    Force,
    /// The order of the file.
    File,
    /// The order in which random runs first took a token from each group.
    Causal,
}

/// One way to make an order. `refines` moves single groups afterwards, which narrows the cuts but
/// can break up a row that follows the flow of tokens.
struct Recipe {
    joining: Joining,
    row: Row,
    refines: bool,
}

/// They are taken in turn, again and again with other seeds. The likeliest to win come first.
const RECIPES: [Recipe; 12] = {
    const fn recipe(joining: Joining, row: Row, refines: bool) -> Recipe {
        Recipe { joining, row, refines }
    }
    [
        recipe(Joining::Likely, Row::Multilevel, true),
        recipe(Joining::Likely, Row::Sloan, false),
        recipe(Joining::Likely, Row::File, true),
        recipe(Joining::None, Row::Sloan, false),
        recipe(Joining::Forced, Row::Multilevel, true),
        recipe(Joining::Likely, Row::Sloan, true),
        recipe(Joining::Likely, Row::Force, true),
        recipe(Joining::None, Row::Multilevel, true),
        recipe(Joining::Likely, Row::File, false),
        recipe(Joining::Forced, Row::Sloan, false),
        recipe(Joining::Likely, Row::Causal, true),
        recipe(Joining::Likely, Row::Multilevel, true),
    ]
};

/// An endless, seeded series of orders.
pub(super) struct Proposals {
    sample: Sample,
    made: u64,
    known: HashSet<Order>,
    /// The work done so far.
    pub work: u64,
}

impl Proposals {
    pub fn new(net: &PtNet) -> Self {
        Self { sample: Sample::new(net), made: 0, known: HashSet::new(), work: 0 }
    }

    /// Takes note of the places that have held several tokens, which belong in no group.
    pub fn learn(&mut self, levels: &Levels) {
        for level in levels.all.iter().filter(|level| level.places.len() > 1) {
            let states = (0..level.state_count() as u32).flat_map(|local| level.state(local));
            states
                .for_each(|&(place, tokens)| self.sample.is_counter[place as usize] |= tokens > 1);
        }
    }

    /// Whether an order has not been seen here before.
    pub fn is_new(&mut self, order: &Order) -> bool {
        self.known.insert(order.clone())
    }

    /// The next order, from each end, less what has been proposed already.
    pub fn next_pair(&mut self, net: &PtNet) -> Vec<Order> {
        let order = self.order(net, self.made);
        self.made += 1;
        let mut reversed = order.clone();
        reversed.changing().reverse();
        [reversed, order].into_iter().filter(|order| self.is_new(order)).collect()
    }

    fn order(&mut self, net: &PtNet, seed: u64) -> Order {
        let Recipe { joining, row, refines } = RECIPES[seed as usize % RECIPES.len()];
        let mut random = Pcg64Mcg::seed_from_u64(seed);
        let is_varied = seed >= RECIPES.len() as u64;
        let mut groups = groups::find(net, &self.sample, joining, is_varied.then_some(&mut random));
        groups.iter_mut().for_each(|group| group.sort_unstable());
        groups.sort_unstable_by_key(|group| group[0]);
        let mut group_of = vec![None; net.places()];
        for (group, places) in (0..).zip(&groups) {
            places.iter().for_each(|&place| group_of[place as usize] = Some(group));
        }
        let edges = net.transitions.iter().map(|all| {
            (all.iter().filter_map(|arcs| group_of[arcs.place as usize]).collect(), 1.0)
        });
        // Many transitions between the same groups carry little more than one does.
        let graph = Hypergraph::new(groups.len(), edges.collect(), f64::sqrt);
        self.work += GROUPING * net.size() + if refines { graph.cost() } else { 0 };
        let mut file: Vec<_> = (0..groups.len() as u32).collect();
        let row = match row {
            Row::Multilevel => graph.multilevel(&mut random),
            Row::Sloan => sloan::order(&graph, is_varied, &mut random),
            Row::Force => graph.force(file),
            Row::File => file,
            Row::Causal => {
                let first_taken = |place: &u32| self.sample.first_taken[*place as usize];
                file.sort_by_cached_key(|&group| {
                    groups[group as usize].iter().map(first_taken).min()
                });
                file
            }
        };
        let row = if refines { graph.refine(row) } else { row };
        let mut order: Vec<_> =
            row.iter().map(|&g| std::mem::take(&mut groups[g as usize])).collect();
        // The places without arcs never change, and share the top level.
        order.push((0..net.places() as u32).filter(|&p| group_of[p as usize].is_none()).collect());
        Order { groups: order, is_general: !is_varied || random.random_bool(0.8) }
    }
}
