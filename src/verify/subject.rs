//! The net under verification, in the forms that the methods read.

use std::sync::Arc;

use crate::engine::Engine;
use crate::net::{Binding, GroundNet, Rows};
use crate::structure::{PlaceArcs, PtNet};

pub(crate) struct Subject {
    /// The engine of the real net.
    pub engine: Arc<dyn Engine>,
    /// Present if the net is expanded, and its numbers cannot overflow.
    pub(super) expanded: Option<Expanded>,
}

pub(super) struct Expanded {
    pub ground: Arc<GroundNet>,
    pub net: Arc<PtNet>,
    pub changers: Changers,
}

/// For each place, the transitions that can raise it and those that can lower it.
pub(super) struct Changers([Rows<u32>; 2]);

impl Changers {
    pub fn new(net: &PtNet) -> Self {
        Self(
            [PlaceArcs::can_lower, PlaceArcs::can_raise].map(|test| net.transitions_by_place(test)),
        )
    }

    pub fn of(&self, place: u32, raises: bool) -> &[u32] {
        self.0[usize::from(raises)].row(place as usize)
    }
}

impl Expanded {
    pub fn bindings(&self, steps: impl IntoIterator<Item = u32>) -> Vec<Binding> {
        steps.into_iter().map(|step| self.ground.binding(step as usize)).collect()
    }
}

impl Subject {
    pub fn new(engine: Arc<dyn Engine>) -> Self {
        let expanded = engine.ground().and_then(|ground| {
            let net = Some(Arc::new(PtNet::of(ground))).filter(|net| net.has_small_numbers())?;
            Some(Expanded { ground: Arc::clone(ground), changers: Changers::new(&net), net })
        });
        Self { engine, expanded }
    }

    /// The expanded net, if its arcs alone say what is enabled.
    pub(super) fn plain(&self) -> Option<&Expanded> {
        self.expanded.as_ref().filter(|_| !self.engine.net().has_priorities())
    }

    pub fn is_plain(&self) -> bool {
        self.plain().is_some()
    }

    /// About the work of one pass over the net, with which every attempt of a method starts.
    pub fn setup_work(&self) -> u64 {
        let net = self.engine.net();
        let lazy = || 100 * (net.places.len() + net.transitions.len()) as u64;
        10_000 + 25 * self.expanded.as_ref().map_or_else(lazy, |it| it.net.size())
    }
}
