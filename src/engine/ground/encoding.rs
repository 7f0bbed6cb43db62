//! Which field of a packed marking tells each place's tokens.
//!
//! A place that never changes needs no field, and places that always change alike share one. The
//! places of a [unit](disjoint_units) share a field that names the marked one. Each other place gets
//! a counter. Every field is a linear function of the marking, so firing adds a constant to it.

use super::implied::{Implied, implied_fields};
use super::order::field_order;
use crate::limits::{Limits, Stop};
use crate::net::{GroundArcs, GroundNet, Tokens};
use crate::structure::{Incidence, disjoint_units};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum View {
    Constant(Tokens),
    /// The field is the number of tokens.
    Counter {
        field: u32,
    },
    /// One token if the field has this value, else none.
    Member {
        field: u32,
        code: u32,
    },
}

impl View {
    pub fn field(self) -> Option<u32> {
        match self {
            Self::Counter { field } | Self::Member { field, .. } => Some(field),
            Self::Constant(_) => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Field {
    Counter,
    Unit { codes: u32 },
}

/// A range of values that a field must be in, or out of, for a transition to be enabled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Test {
    pub field: u32,
    pub low: u64,
    /// The test holds when `value - low <= span`, with wrapping, which can also leave one value out.
    pub span: u64,
}

impl Test {
    pub fn holds(self, value: u64) -> bool {
        value.wrapping_sub(self.low) <= self.span
    }
}

pub(super) struct Encoding {
    pub views: Vec<View>,
    /// Whether a place's changes count for its field: one of several twins does.
    pub leads: Vec<bool>,
    /// The units, and then the counters.
    pub fields: Vec<Field>,
    order: std::sync::OnceLock<Vec<u32>>,
    bounded: bool,
    /// The places by their views, when they have been asked for.
    viewers: std::sync::OnceLock<Vec<(View, u32)>>,
    implied: std::sync::OnceLock<Vec<Implied>>,
}

pub(super) fn bits_for(value: u64) -> u32 {
    (u64::BITS - value.leading_zeros()).max(1)
}

impl Encoding {
    pub fn new(net: &GroundNet, limits: &Limits) -> Result<Self, Stop> {
        let incidence = Incidence::new(net);
        limits.check()?;
        let leaders = incidence.first_twins(net);
        let leads: Vec<_> =
            leaders.iter().enumerate().map(|(place, &l)| l == Some(place)).collect();
        let mut views: Vec<_> = net.places.iter().map(|_| None).collect();
        let mut fields = Vec::new();
        for unit in disjoint_units(net, &incidence, &leads, limits)? {
            // Where the unit's token may be on a place outside this field, 0 says so.
            let (field, first) = (fields.len() as u32, u32::from(!unit.whole));
            fields.push(Field::Unit { codes: first + unit.places.len() as u32 });
            for (code, &place) in (first..).zip(&unit.places) {
                views[place as usize] = Some(View::Member { field, code });
            }
        }
        for (place, leader) in leaders.into_iter().enumerate() {
            views[place] = match leader {
                None => Some(View::Constant(net.places[place].initial)),
                Some(leader) => views[leader].or_else(|| {
                    fields.push(Field::Counter);
                    Some(View::Counter { field: fields.len() as u32 - 1 })
                }),
            };
        }
        let views = views.into_iter().flatten().collect();
        let mut encoding = Self {
            views,
            leads,
            fields,
            order: Default::default(),
            bounded: false,
            viewers: Default::default(),
            implied: Default::default(),
        };
        encoding.bounded =
            (0..net.transition_count()).all(|t| encoding.counted_change(net.arcs(t)) <= 0);
        Ok(encoding)
    }

    /// The places with tokens, in order, given the fields that are not 0 with their values, in order.
    pub fn marked(&self, values: &[(usize, u64)]) -> Vec<(usize, Tokens)> {
        let viewers = self.viewers.get_or_init(|| {
            let mut viewers = Vec::from_iter(self.views.iter().copied().zip(0..));
            viewers.retain(|viewer| viewer.0 != View::Constant(0));
            viewers.sort_unstable();
            viewers
        });
        let constants = viewers.iter().map_while(|&(view, place)| match view {
            View::Constant(tokens) => Some((place as usize, tokens)),
            _ => None,
        });
        let mut marked = Vec::from_iter(constants);
        let units = 0..self.fields.partition_point(|field| *field != Field::Counter);
        let at_rest = units.filter(|field| values.binary_search_by_key(field, |it| it.0).is_err());
        for (field, value) in at_rest.map(|field| (field, 0)).chain(values.iter().copied()) {
            let (kind, field) = (self.fields[field], field as u32);
            let (view, tokens) = match kind {
                Field::Counter => (View::Counter { field }, value),
                Field::Unit { .. } => (View::Member { field, code: value as u32 }, 1),
            };
            let found = viewers[viewers.partition_point(|it| it.0 < view)..].iter();
            marked.extend(found.take_while(|it| it.0 == view).map(|it| (it.1 as usize, tokens)));
        }
        marked.sort_unstable();
        marked
    }

    /// The fields, with those that change together as neighbours.
    pub fn order(&self, net: &GroundNet) -> &[u32] {
        self.order.get_or_init(|| field_order(net, self, &self.least_bits(net)))
    }

    pub fn implied(&self, net: &GroundNet) -> &[Implied] {
        self.implied.get_or_init(|| implied_fields(net, self, &self.least_bits(net)))
    }

    /// Whether no transition adds to the sum of the counters, which proves the net bounded.
    pub fn is_bounded(&self) -> bool {
        self.bounded
    }

    fn counted_change(&self, arcs: GroundArcs<'_>) -> i128 {
        let counted = arcs.changes().filter(|&(place, _)| self.counter(place as usize).is_some());
        counted.map(|(_, change)| i128::from(change)).sum()
    }

    pub fn counter(&self, place: usize) -> Option<usize> {
        match self.views[place] {
            View::Counter { field } => Some(field as usize),
            _ => None,
        }
    }

    /// The bits that each field needs for the initial marking, and for any one firing's addition.
    pub fn least_bits(&self, net: &GroundNet) -> Vec<u32> {
        let bits = |field: &Field| match *field {
            Field::Counter => 1,
            Field::Unit { codes } => bits_for(u64::from(codes) - 1),
        };
        let mut bits: Vec<_> = self.fields.iter().map(bits).collect();
        let initial = net.places.iter().map(|place| place.initial).enumerate();
        let outputs = (0..net.transition_count()).flat_map(|t| net.arcs(t).outputs);
        for (place, tokens) in initial.chain(outputs.map(|arc| (arc.place as usize, arc.weight))) {
            if let Some(field) = self.counter(place) {
                bits[field] = bits[field].max(bits_for(tokens));
            }
        }
        bits
    }

    /// Replaces `tests` with what enables a transition. False if nothing can.
    pub fn tests(&self, arcs: GroundArcs<'_>, tests: &mut Vec<Test>) -> bool {
        tests.clear();
        let inputs = arcs.inputs.iter().map(|arc| (arc.place, arc.weight, u64::MAX));
        let inhibitors = arcs.inhibitors.iter().map(|arc| (arc.place, 0, arc.weight - 1));
        for (place, low, high) in inputs.chain(inhibitors) {
            match self.views[place as usize] {
                View::Constant(tokens) if (low..=high).contains(&tokens) => {}
                View::Counter { field } => tests.push(Test { field, low, span: high - low }),
                View::Member { field, code } if low == 1 => {
                    tests.push(Test { field, low: code.into(), span: 0 });
                }
                View::Member { field, code } if high == 0 => {
                    tests.push(Test { field, low: u64::from(code) + 1, span: u64::MAX - 1 });
                }
                View::Member { .. } if low == 0 => {}
                View::Constant(_) | View::Member { .. } => return false,
            }
        }
        tests.sort_unstable();
        tests.dedup();
        true
    }
}
