//! Builds place/transition nets.

use hashbrown::HashSet;

use crate::ml::{Bag, ColourSet, Value};
use crate::net::{ArcKind, Label, Net, NetArc, Place, PlaceId, Tokens, Transition};

/// A net in the making. A node whose name is taken gets primes: `A`, `A'`, `A''`.
pub(super) struct PlainNet {
    net: Net,
    names: HashSet<String>,
}

pub(super) fn arc(kind: ArcKind, place: PlaceId, weight: Tokens) -> NetArc {
    NetArc { place, kind, label: Label::Weight(weight) }
}

impl PlainNet {
    pub fn new(origin: &Net, name: &str) -> Self {
        let net = Net { file: origin.file.clone(), name: name.to_owned(), ..Net::default() };
        Self { net, names: HashSet::new() }
    }

    fn fresh(&mut self, name: &str) -> String {
        let mut name = name.to_owned();
        while !self.names.insert(name.clone()) {
            name.push('\'');
        }
        name
    }

    pub fn places(&self) -> usize {
        self.net.places.len()
    }

    pub fn name(&self, place: PlaceId) -> &str {
        &self.net.place(place).name
    }

    pub fn place(&mut self, name: &str, tokens: Tokens) -> PlaceId {
        let place = Place::new(self.fresh(name), ColourSet::unit(), Bag::of(Value::Unit, tokens));
        self.net.places.push(place);
        PlaceId(self.places() as u32 - 1)
    }

    pub fn transition(
        &mut self,
        name: &str,
        takes: &[PlaceId],
        gives: &[PlaceId],
    ) -> &mut Transition {
        let mut transition = Transition::new(self.fresh(name));
        transition.arcs.extend(takes.iter().map(|&place| arc(ArcKind::Input, place, 1)));
        transition.arcs.extend(gives.iter().map(|&place| arc(ArcKind::Output, place, 1)));
        self.net.transitions.push_mut(transition)
    }

    pub fn finish(self) -> Net {
        self.net
    }
}
