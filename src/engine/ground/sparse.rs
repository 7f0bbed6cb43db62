//! Enabling in nets too large for tables.
//!
//! Each transition watches one of its tests that fails while the field is 0. A marking is scanned
//! for the fields that are not 0, and only their watchers are tried, so the cost follows the tokens
//! that have moved and not the size of the net.

use super::encoding::{Encoding, Field, Test};
use super::layout::Layout;
use super::{Lean, Scratch};
use crate::engine::{BindingId, Successors, Word};
use crate::net::{GroundNet, Rows};

/// A [`Test`] with its field found.
#[derive(Clone, Copy)]
struct Check {
    word: u32,
    shift: u32,
    mask: u64,
    low: u64,
    span: u64,
}

/// A field, as the scan meets it.
#[derive(Clone, Copy)]
struct Watched {
    /// Its first list of watchers. A unit has a list for each code, and a counter has one.
    list: u32,
    last_code: u32,
}

pub(super) struct Sparse {
    fields: Vec<Watched>,
    /// List 0 has the transitions that watch nothing and are always tried.
    watchers: Rows<u32>,
    checks: Rows<Check>,
    has_priorities: bool,
}

impl Sparse {
    pub fn new(net: &GroundNet, encoding: &Encoding, layout: &Layout) -> Self {
        let (mut lists, mut fields) = (1, Vec::new());
        for field in &encoding.fields {
            let last_code = if let Field::Unit { codes } = field { codes - 1 } else { 0 };
            fields.push(Watched { list: lists, last_code });
            lists += last_code + 1;
        }
        let list_of = |test: &Test| {
            let field = fields[test.field as usize];
            let one_list = field.last_code == 0 || test.span == 0;
            (one_list && !test.holds(0))
                .then(|| field.list + test.low.min(field.last_code.into()) as u32)
        };

        // A test that many transitions share, or that holds at the start, is likely to hold often.
        let (mut tests, mut popularity) = (Vec::new(), vec![0_usize; lists as usize]);
        for transition in 0..net.transition_count() {
            encoding.tests(net.arcs(transition), &mut tests);
            tests.iter().filter_map(list_of).for_each(|list| popularity[list as usize] += 1);
        }
        let mut initial = vec![0; layout.width()];
        layout.pack(&net.initial(), &mut initial);
        let (mut checks, mut watched) = (Rows::default(), Vec::new());
        for transition in 0..net.transition_count() {
            let possible = encoding.tests(net.arcs(transition), &mut tests);
            tests.sort_by_key(|test| {
                let list = list_of(test);
                let holds = test.holds(layout.slots[test.field as usize].read(&initial));
                (list.is_none(), holds, list.map(|list| popularity[list as usize]))
            });
            if possible {
                watched.push((
                    tests.first().and_then(list_of).unwrap_or(0) as usize,
                    transition as u32,
                ));
            }
            // The watched test has nearly been made by the time the others are, so it goes last.
            let watched = tests.len().min(1);
            tests.rotate_left(watched);
            checks.push(tests.iter().map(|&Test { field, low, span }| {
                let slot = layout.slots[field as usize];
                Check { word: slot.word, shift: slot.shift, mask: slot.mask(), low, span }
            }));
        }
        let watchers = Rows::grouped(lists as usize, || watched.iter().copied());
        let has_priorities = net.net.has_priorities();
        Self { fields, watchers, checks, has_priorities }
    }

    /// Lists in `out` the bindings to fire in each marking.
    pub fn list(
        &self,
        net: &GroundNet,
        layout: &Layout,
        markings: &[Word],
        mut lean: Option<Lean<'_>>,
        scratch: &mut Scratch,
        out: &mut Successors,
    ) {
        let Scratch { sources, dependents, enabled, .. } = scratch;
        sources.clear();
        out.bindings.clear();
        out.ends.clear();
        for (source, marking) in markings.chunks_exact(layout.width()).enumerate() {
            self.enable(net, layout, marking, enabled);
            if let Some(Lean { tally, .. }) = &mut lean {
                tally.arcs += enabled.len() as u64;
                tally.dead_markings += u64::from(enabled.is_empty());
                enabled.iter().for_each(|&binding| tally.occurred.insert(binding));
            }
            if let Some(Lean { reached_by: Some(reached_by), commutation, .. }) = lean {
                commutation.after(net, reached_by[source], dependents);
                enabled.retain(|binding| dependents.must_fire(net, binding.index()));
            } else {
                enabled.sort_unstable();
            }
            out.bindings.extend_from_slice(enabled);
            sources.resize(out.bindings.len(), source as u32);
            out.end_marking();
        }
    }

    /// Replaces `enabled`, in no order.
    fn enable(
        &self,
        net: &GroundNet,
        layout: &Layout,
        marking: &[Word],
        enabled: &mut Vec<BindingId>,
    ) {
        enabled.clear();
        let mut try_list = |list: u32| {
            let holds = |c: &Check| {
                (marking[c.word as usize] >> c.shift & c.mask).wrapping_sub(c.low) <= c.span
            };
            let watchers = self.watchers.row(list as usize).iter();
            enabled.extend(
                watchers
                    .filter(|&&t| self.checks.row(t as usize).iter().all(holds))
                    .map(|&t| BindingId(t)),
            );
        };
        try_list(0);
        layout.scan(marking, |field, value| {
            let field = self.fields[field];
            try_list(field.list + value.min(field.last_code.into()) as u32);
        });
        if self.has_priorities {
            let urgent = enabled.iter().map(|binding| net.priority(binding.index())).min();
            enabled.retain(|binding| Some(net.priority(binding.index())) == urgent);
        }
    }
}
