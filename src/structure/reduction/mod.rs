//! Net reductions that keep counts (Berthomieu, Le Botlan and Dal Zilio, 2018).
//!
//! A net is rewritten into a smaller one and a system of [`Equations`]. A marking of the net is
//! reachable exactly when it solves the equations for some reachable marking of the smaller net.
//! There are three kinds of rule:
//!
//! - A transition that can never occur, changes nothing, or does what another does under a
//!   stronger guard adds no marking, and is left out ([`transitions`]).
//! - A place whose tokens are a sum of those of others, and that never alone disables a
//!   transition, is dropped ([`implicit`]).
//! - Places among which tokens move freely are fused into one that holds their sum ([`fusion`]).

mod equations;
mod fusion;
mod implicit;
mod lift;
mod transitions;
mod weights;

pub(crate) use equations::{Equations, LinearForm};
use equations::{Fate, Sum, Variable};
pub(crate) use weights::{GuardWeights, WeightId, Weights};

use super::{PlaceArcs, PtNet};
use crate::limits::{Limits, Stop};

/// Each pass costs the size of the net, and nets seldom need more than ten.
const MAX_PASSES: usize = 100;

/// What a reduction must keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Keep {
    /// The set of markings, so that places may be fused.
    Markings,
    /// Also which marking follows which: each reduced marking stands for one real marking.
    Successors,
}

pub(crate) struct Reduction {
    pub net: PtNet,
    /// For each transition of `net`, the real transition that it was.
    pub origins: Vec<u32>,
    /// For each real transition, whether the structure shows that it can never occur.
    pub is_dead: Vec<bool>,
    pub equations: Equations,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Active,
    /// It adds no marking, but its arcs are counted, so its guard must stay known.
    GuardOnly,
    Dead,
}

/// A net on its way through the rules. Its places are the variables of the equations.
struct Reducer {
    /// Transitions keep their real numbers. A dead one has no arcs.
    net: PtNet,
    roles: Vec<Role>,
    /// Whether each variable has only input and output arcs.
    is_ordinary: Vec<bool>,
    equations: Equations,
    keep: Keep,
    /// What is left for the search for implicit places.
    steps: u64,
}

impl Reduction {
    pub fn new(net: &PtNet, keep: Keep, limits: &Limits) -> Result<Self, Stop> {
        let mut reducer = Reducer {
            net: net.clone(),
            roles: vec![Role::Active; net.transitions.len()],
            is_ordinary: Vec::new(),
            equations: Equations::new(net.places()),
            keep,
            steps: implicit::allowance(net),
        };
        let has_small_numbers = net.has_small_numbers();
        for _ in 0..MAX_PASSES {
            limits.check()?;
            reducer.drop_dead_and_constant();
            reducer.set_aside_redundant();
            if !(has_small_numbers && reducer.apply_one_rule()) {
                break;
            }
        }
        reducer.set_aside_redundant();
        Ok(reducer.finish())
    }

    /// The arcs of a real transition that is not dead, at the places of the reduced net. No places
    /// may be fused, and then the arcs at the others follow from these.
    pub fn restrict(&self, all: &[PlaceArcs]) -> impl Iterator<Item = PlaceArcs> {
        all.iter().filter_map(|arcs| {
            Some(PlaceArcs { place: self.equations.place_of(arcs.place)?, ..*arcs })
        })
    }
}

impl Reducer {
    /// Applies the cheapest rule that does something, wherever it can.
    fn apply_one_rule(&mut self) -> bool {
        self.is_ordinary = vec![true; self.net.places()];
        for arcs in self.net.transitions.iter().flatten() {
            self.is_ordinary[arcs.place as usize] &= arcs.is_ordinary();
        }
        let may_fuse = self.keep == Keep::Markings;
        if (may_fuse && self.fuse(&[])) || self.drop_duplicates() {
            return true;
        }
        let (has_dropped, sums) = self.drop_implicit();
        has_dropped || (may_fuse && !sums.is_empty() && self.fuse(&sums))
    }

    fn is_present(&self, variable: Variable) -> bool {
        self.equations.fates[variable as usize] == Fate::Kept
    }

    fn active(&self) -> impl Iterator<Item = (u32, &[PlaceArcs])> {
        let all = (0..).zip(&self.net.transitions);
        all.filter(|&(t, _)| self.roles[t as usize] == Role::Active).map(|(t, a)| (t, &a[..]))
    }

    /// Moves the arcs of each fused variable to its fusion, and drops those of any other that is gone.
    fn rewrite_arcs(&mut self) {
        let fates = &self.equations.fates;
        for all in &mut self.net.transitions {
            let mut has_moved = false;
            all.retain_mut(|arcs| {
                while let Fate::PartOf(fusion) = fates[arcs.place as usize] {
                    arcs.place = fusion;
                    has_moved = true;
                }
                fates[arcs.place as usize] == Fate::Kept
            });
            if has_moved {
                super::pt_net::join_by_place(all);
            }
        }
    }

    fn finish(mut self) -> Reduction {
        let kept: Vec<_> = (0..self.net.places() as u32).filter(|&v| self.is_present(v)).collect();
        let mut numbers = vec![0; self.net.places()];
        (0..).zip(&kept).for_each(|(place, &variable)| numbers[variable as usize] = place);
        let renumber =
            |arcs: &PlaceArcs| PlaceArcs { place: numbers[arcs.place as usize], ..*arcs };
        let (origins, transitions) =
            self.active().map(|(t, arcs)| (t, arcs.iter().map(renumber).collect())).unzip();
        let initial = kept.iter().map(|&variable| self.net.initial[variable as usize]).collect();
        self.equations.kept = kept;
        Reduction {
            net: PtNet { initial, transitions },
            origins,
            is_dead: self.roles.iter().map(|&role| role == Role::Dead).collect(),
            equations: self.equations,
        }
    }
}
