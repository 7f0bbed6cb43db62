//! What an occurrence takes from the places, and what it gives them.

use smallvec::SmallVec;

use super::{ArcKind, Binding, Holdings, Net, NetArc, PlaceId, Stamped, Transition};
use crate::ml::Time;

/// So many tokens of one entry of a place.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Taken {
    pub place: PlaceId,
    pub entry: usize,
    pub count: u64,
}

pub(super) type Taking = SmallVec<[Taken; 4]>;

/// An occurrence, as changes to the marking.
#[derive(Debug)]
pub(crate) struct Firing {
    pub binding: Binding,
    pub taken: Taking,
    pub given: Vec<(PlaceId, Stamped)>,
}

impl Firing {
    /// Applies the reset arcs, which remove the tokens that are ready.
    pub(super) fn reset(&mut self, transition: &Transition, holdings: &impl Holdings, now: Time) {
        for &NetArc { place, kind, .. } in &transition.arcs {
            if !matches!(kind, ArcKind::Reset | ArcKind::Drain) {
                continue;
            }
            let ready = |entry| holdings.entry(place, entry).1 <= now;
            self.taken.retain(|taken| taken.place != place || !ready(taken.entry));
            let all = |entry| Taken { place, entry, count: holdings.entry(place, entry).2 };
            self.taken.extend((0..holdings.entries(place)).filter(|&entry| ready(entry)).map(all));
            if kind == ArcKind::Drain {
                self.given.retain(|(to, token)| *to != place || token.stamp > now);
            }
        }
    }

    pub(super) fn fits(&self, net: &Net, place: PlaceId, holdings: &impl Holdings) -> bool {
        let Some(capacity) = net.place(place).capacity else { return true };
        let given: u128 = self.given_to(place).map(|token| u128::from(token.count)).sum();
        let taken: u128 = self.taken_from(place).map(|taken| u128::from(taken.count)).sum();
        let held = holdings.total(place, 0..holdings.entries(place));
        given == 0 || held - taken + given <= u128::from(capacity)
    }

    /// Whether it plainly leaves a place as it is: it gives back the one entry that it takes from.
    pub fn puts_back(&self, place: PlaceId, holdings: &impl Holdings) -> bool {
        let (mut given, mut taken) = (self.given_to(place), self.taken_from(place));
        let (Some(given), None, Some(taken), None) =
            (given.next(), given.next(), taken.next(), taken.next())
        else {
            return false;
        };
        let (colour, stamp, _) = holdings.entry(place, taken.entry);
        (stamp, taken.count) == (given.stamp, given.count) && *colour == given.colour
    }

    pub fn given_to(&self, place: PlaceId) -> impl Iterator<Item = &Stamped> {
        self.given.iter().filter(move |given| given.0 == place).map(|given| &given.1)
    }

    pub fn taken_from(&self, place: PlaceId) -> impl Iterator<Item = &Taken> {
        self.taken.iter().filter(move |taken| taken.place == place)
    }
}
