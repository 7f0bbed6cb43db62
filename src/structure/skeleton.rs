//! A coloured net with its colours erased, which needs no list of its bindings.

use super::pt_net::join_by_place;
use super::{PlaceArcs, PtNet};
use crate::net::{ArcKind, Label, Net, Transition};

/// Each firing sequence of the net is one of the skeleton, but not the other way round.
pub(crate) struct Skeleton {
    /// It has the net's places and transitions, and counts tokens of all colours together. An arc
    /// that takes a varying number counts as a reset: the place may hold less than the arcs say.
    pub net: PtNet,
    /// The places that may hold more than the arcs say.
    pub may_gain: Vec<bool>,
}

impl Skeleton {
    /// `None` if its numbers are too large.
    pub fn of(net: &Net) -> Option<Self> {
        let mut may_gain: Vec<_> = net.places.iter().map(|it| it.initial_term.is_some()).collect();
        let arcs_of = |transition: &Transition| {
            let mut all = Vec::new();
            for arc in &transition.arcs {
                let none = PlaceArcs::none(arc.place.0);
                let size = match &arc.label {
                    Label::Weight(weight) => Some(*weight),
                    Label::Term(inscription) => inscription.constant_size(),
                };
                match (arc.kind, size.filter(|&size| size <= u32::MAX.into())) {
                    (ArcKind::Input, Some(takes)) => all.push(PlaceArcs { takes, ..none }),
                    (ArcKind::Output, Some(gives)) => all.push(PlaceArcs { gives, ..none }),
                    (ArcKind::Output, None) => may_gain[arc.place.index()] = true,
                    (ArcKind::Input | ArcKind::Reset | ArcKind::Drain, _) => {
                        all.push(PlaceArcs { resets: true, ..none });
                    }
                    (ArcKind::Inhibitor | ArcKind::Empty | ArcKind::Unready, _) => {}
                }
            }
            join_by_place(&mut all);
            all
        };
        let transitions = net.transitions.iter().map(arcs_of).collect();
        let initial = net.places.iter().map(|place| place.initial.size().try_into().ok());
        let net = PtNet { initial: initial.collect::<Option<_>>()?, transitions };
        net.has_small_numbers().then_some(Self { net, may_gain })
    }
}
