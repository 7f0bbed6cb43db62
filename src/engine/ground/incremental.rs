//! Enabling from the marking before.
//!
//! Markings that follow each other in a batch differ in a step or two. So each transition keeps the
//! number of its tests that fail, and only the tests of the fields that differ are made again.

use super::encoding::{Encoding, Field, Test};
use super::layout::Layout;
use crate::engine::{BindingId, Word};
use crate::net::{GroundNet, Rows};

/// The number of a field's first list in `by_code`, and how many it has. A counter has none.
#[derive(Clone, Copy)]
struct Codes {
    first: u32,
    count: u32,
}

pub(super) struct Incremental {
    codes: Vec<Codes>,
    /// The transitions that need a unit to have one code.
    by_code: Rows<u32>,
    /// The other tests of each field, with their transitions.
    by_field: Rows<(u32, Test)>,
    /// In the marking whose fields are all 0.
    start: Failures,
}

/// What one worker knows of the last marking that it saw.
#[derive(Clone)]
pub(super) struct Failures {
    marking: Vec<Word>,
    /// Twice the failing tests of each transition, plus 1 while it is in `listed`.
    counts: Vec<u32>,
    /// Holds every transition that has no failing test.
    listed: Vec<BindingId>,
}

impl Failures {
    #[inline(always)]
    fn add(&mut self, transition: u32, more: i32) {
        let count = &mut self.counts[transition as usize];
        *count = count.wrapping_add_signed(2 * more);
        if *count == 0 {
            *count = 1;
            self.listed.push(BindingId(transition));
        }
    }
}

impl Incremental {
    pub fn new(net: &GroundNet, encoding: &Encoding, layout: &Layout) -> Self {
        let (mut codes, mut lists) = (Vec::new(), 0);
        for field in &encoding.fields {
            let count = if let Field::Unit { codes } = *field { codes } else { 0 };
            codes.push(Codes { first: lists, count });
            lists += count;
        }
        let marking = vec![0; layout.width()];
        let mut start =
            Failures { marking, counts: vec![0; net.transition_count()], listed: Vec::new() };
        let (mut tests, mut exact, mut others) = (Vec::new(), Vec::new(), Vec::new());
        for transition in 0..net.transition_count() as u32 {
            if !encoding.tests(net.arcs(transition as usize), &mut tests) {
                continue;
            }
            start.add(transition, tests.iter().filter(|test| !test.holds(0)).count() as i32);
            for &test in &tests {
                match codes[test.field as usize] {
                    Codes { first, count: 1.. } if test.span == 0 => {
                        exact.push((first as usize + test.low as usize, transition));
                    }
                    _ => others.push((test.field as usize, (transition, test))),
                }
            }
        }
        Self {
            by_code: Rows::grouped(lists as usize, || exact.iter().copied()),
            by_field: Rows::grouped(codes.len(), || others.iter().copied()),
            codes,
            start,
        }
    }

    /// Replaces `enabled`, in no order.
    #[inline(always)]
    pub fn enable(
        &self,
        layout: &Layout,
        marking: &[Word],
        known: &mut Option<Failures>,
        enabled: &mut Vec<BindingId>,
    ) {
        let known = known.get_or_insert_with(|| self.start.clone());
        let mut before = std::mem::take(&mut known.marking);
        layout.compare(
            &before,
            marking,
            #[inline(always)]
            |field, old, new| {
                if let Codes { first, count: 1.. } = self.codes[field] {
                    let list = |code: u64| self.by_code.row(first as usize + code as usize);
                    list(old).iter().for_each(|&transition| known.add(transition, 1));
                    list(new).iter().for_each(|&transition| known.add(transition, -1));
                }
                for &(transition, test) in self.by_field.row(field) {
                    known.add(transition, i32::from(test.holds(old)) - i32::from(test.holds(new)));
                }
            },
        );
        match (&mut before[..], marking) {
            // One word is not worth a call of `memcpy`.
            ([to], [from]) => *to = *from,
            (to, from) => to.copy_from_slice(from),
        }
        known.marking = before;
        let mut kept = 0;
        enabled.resize(known.listed.len(), BindingId::NONE);
        for at in 0..known.listed.len() {
            let binding = known.listed[at];
            let count = &mut known.counts[binding.index()];
            let stays = *count == 1;
            *count -= u32::from(!stays);
            (known.listed[kept], enabled[kept]) = (binding, binding);
            kept += usize::from(stays);
        }
        known.listed.truncate(kept);
        enabled.truncate(kept);
    }
}
