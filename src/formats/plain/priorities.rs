//! TINA's priorities, which are a partial order, in a net that has only levels.
//!
//! Where the order is one of levels, it stays so. Otherwise each transition is enabled in disjoint
//! cases, in each of which every transition above it lacks a token or is inhibited.

use std::collections::BTreeMap;

use hashbrown::HashSet;

use super::PlainNet;
use crate::diagnostic::Diagnostic;
use crate::error::Result;
use crate::limits::Limits;
use crate::net::Tokens;

/// The most cases of one transition.
const MAX_CASES: usize = 10_000;

/// How many tokens a place may hold.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Range {
    pub least: Tokens,
    pub below: Option<Tokens>,
}

/// A range for some of the places.
type Case = BTreeMap<usize, Range>;

/// When a transition is enabled and not blocked.
pub(super) struct Blocking {
    pub level: Option<usize>,
    pub cases: Vec<Case>,
}

impl Range {
    fn and(self, other: Self) -> Option<Self> {
        let (least, below) =
            (self.least.max(other.least), self.below.into_iter().chain(other.below).min());
        below.is_none_or(|below| least < below).then_some(Self { least, below })
    }
}

pub(super) fn resolve(net: &PlainNet, limits: &Limits) -> Result<Vec<Blocking>> {
    let enabling = |number: usize| -> Option<Case> {
        let ranges = net.transitions.list[number].content.iter().map(|(&place, arcs)| {
            let range = Range { least: arcs.taken.max(arcs.tested), below: arcs.below };
            Some((place, range.and(range)?))
        });
        ranges.collect()
    };
    let above = closure(net, limits)?;
    // In an order of levels, a transition is below all those that have fewer above them.
    let mut sizes: Vec<_> = above.iter().map(Vec::len).collect();
    sizes.sort_unstable();
    let has_levels = sizes.iter().all(|&size| sizes.partition_point(|&it| it < size) == size);
    let blocking = |(number, above): (usize, &Vec<usize>)| {
        let mut cases = Vec::from_iter(enabling(number));
        if has_levels {
            let level = (!net.priorities.is_empty()).then_some(above.len());
            return Ok(Blocking { level, cases });
        }
        for higher in above.iter().filter_map(|&higher| enabling(higher)) {
            limits.check_time()?;
            cases = cases.into_iter().flat_map(|case| without(case, &higher)).collect();
            if cases.len() > MAX_CASES {
                let name = &net.transitions.list[number].name;
                let message = format!("the priorities over `{name}` make over {MAX_CASES} cases");
                return Err(Diagnostic::error(message).at(net.priorities[0].2.clone()).into());
            }
        }
        Ok(Blocking { level: None, cases })
    };
    above.iter().enumerate().map(blocking).collect()
}

/// For each transition, all that have priority over it.
fn closure(net: &PlainNet, limits: &Limits) -> Result<Vec<Vec<usize>>> {
    let mut direct = vec![Vec::new(); net.transitions.list.len()];
    net.priorities.iter().for_each(|(higher, lower, at)| direct[*lower].push((*higher, at)));
    let mut pacer = limits.pacer();
    let above = |number: usize| {
        let (mut seen, mut stack) = (HashSet::new(), vec![number]);
        while let Some(lower) = stack.pop() {
            pacer.spend(direct[lower].len() as u64)?;
            for &(higher, at) in &direct[lower] {
                if higher == number {
                    let name = &net.transitions.list[number].name;
                    let message = format!("the priorities put `{name}` above itself");
                    return Err(Diagnostic::error(message).at(at.clone()).into());
                }
                stack.extend(seen.insert(higher).then_some(higher));
            }
        }
        let mut above = Vec::from_iter(seen);
        above.sort_unstable();
        Ok(above)
    };
    (0..direct.len()).map(above).collect()
}

/// Disjoint cases that together are the markings of `case` outside `other`.
fn without(case: Case, other: &Case) -> Vec<Case> {
    let (mut inside, mut outside) = (case.clone(), Vec::new());
    for (&place, &range) in other {
        let own = inside.get(&place).copied().unwrap_or_default();
        let Some(common) = own.and(range) else { return vec![case] };
        let fewer = Range { least: 0, below: Some(range.least) };
        let more = range.below.map(|least| Range { least, below: None });
        for part in [fewer].into_iter().chain(more).filter_map(|part| own.and(part)) {
            outside.push(inside.clone().into_iter().chain([(place, part)]).collect());
        }
        inside.insert(place, common);
    }
    outside
}
