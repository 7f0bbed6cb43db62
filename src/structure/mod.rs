//! Facts that follow from a net's arcs alone, without visiting a marking.
//!
//! They hold in every reachable marking, so any engine or reduction may rely on them. Places and
//! transitions are those of a [`GroundNet`](crate::net::GroundNet), by their numbers.

mod agglomeration;
mod concurrency;
mod cycles;
mod dependencies;
mod incidence;
mod invariants;
mod pt_net;
mod reduction;
mod sequences;
mod skeleton;
mod state_machines;
mod token_game;
mod traps;
mod units;

pub(crate) use agglomeration::Agglomerated;
pub(crate) use concurrency::surely_dead;
pub(crate) use cycles::Cycle;
pub(crate) use dependencies::{Dependencies, DependencyNode, Lack};
pub(crate) use incidence::Incidence;
pub(crate) use invariants::Basis;
pub(crate) use pt_net::{PlaceArcs, PtNet, one_after_other};
pub(crate) use reduction::{
    Equations, GuardWeights, Keep, LinearForm, Reduction, WeightId, Weights,
};
pub(crate) use skeleton::Skeleton;
pub(crate) use token_game::TokenGame;
pub(crate) use traps::Traps;
pub(crate) use units::disjoint_units;
