//! Bounds for a component in which few nodes break every cycle, such as a wide cyclic workflow.
//!
//! Put the nodes in an order. A path comes to a node over an arc backwards at most k times. So if
//! each such return is discounted by some factor, the paths weigh at least their number divided by
//! the k-th power of all the factors. The factors are chosen so that what returns to a node weighs
//! no more than what enters the component, and then one pass weighs all paths at once.

use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_pcg::Pcg64Mcg;

use crate::count::condensed::Scc;
use crate::count::weight::{Interval, Weight, WideFloat};
use crate::limits::{Limits, Stop};

/// Narrows `ends`. True if that lowered the upper bound at the first member.
pub(super) fn by_returns(
    scc: &Scc<'_>,
    inflow: &[Interval],
    ends: &mut [Interval],
    limits: &Limits,
) -> Result<bool, Stop> {
    let Some(DepthFirst { postorder, returns }) = order_from(scc, busiest(scc), limits)? else {
        return Ok(false);
    };
    let mut entering = WideFloat::ZERO;
    inflow.iter().for_each(|each| entering.add(&each.upper));
    // Once a node is passed, its entry in `sums` gathers what returns to it.
    let mut sums = inflow.to_vec();
    let mut found = vec![Interval::default(); scc.len()];
    returns.iter().for_each(|&member| sums[member].upper.add(&entering));
    for &member in postorder.iter().rev() {
        let mut here = std::mem::take(&mut sums[member]);
        let mut looped = false;
        scc.each_inside(member, |next| looped |= next == member);
        here = if looped { here.scaled(scc.k.into()) } else { here };
        scc.each_inside(member, |next| {
            if next != member {
                sums[next].add(&here)
            }
        });
        found[member] = here;
    }
    let factor = |&member: &usize| (sums[member].upper.log10() - entering.log10()).max(0.0);
    let discount =
        WideFloat::from_log10(f64::from(scc.k) * returns.iter().map(factor).sum::<f64>());
    let before = ends[0].upper;
    for (ends, found) in ends.iter_mut().zip(found) {
        ends.meet(Interval { upper: found.upper.times(&discount), ..found });
    }
    Ok(ends[0].upper < before)
}

/// The member that a random walk visits most, which is likely to lie on most cycles.
fn busiest(scc: &Scc<'_>) -> usize {
    let mut random = Pcg64Mcg::seed_from_u64(0);
    let mut visits = vec![0u32; scc.len()];
    let mut member = 0;
    let mut work = 0;
    let mut row = Vec::new();
    while work < (16 * scc.len() as u64).min(1 << 17) {
        row.clear();
        scc.each_inside(member, |next| row.extend((next != member).then_some(next)));
        work += scc.degree(member);
        member = row.choose(&mut random).copied().unwrap_or(0);
        visits[member] += 1;
    }
    (0..scc.len()).max_by_key(|&member| visits[member]).unwrap_or(0)
}

struct DepthFirst {
    postorder: Vec<usize>,
    /// The members that an arc leads back to.
    returns: Vec<usize>,
}

/// `None` if so many members are returned to that the degrees give the better bound.
fn order_from(scc: &Scc<'_>, root: usize, limits: &Limits) -> Result<Option<DepthFirst>, Stop> {
    let most = 4 + 8 * scc.len().isqrt();
    let mut pacer = limits.pacer();
    let mut returns = std::collections::BTreeSet::new();
    let order = scc.postorder(root, |member, target| {
        returns.extend(target.filter(|&target| target != member));
        pacer.tick().map(|()| returns.len() <= most)
    })?;
    Ok(order.map(|postorder| DepthFirst { postorder, returns: returns.into_iter().collect() }))
}
