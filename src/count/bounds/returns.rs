//! Bounds for a component in which few nodes break every cycle, such as a wide cyclic workflow.
//!
//! Put the nodes in an order. A path comes to a node over an arc backwards at most k times. So if
//! each such return is discounted by some factor, the paths weigh at least their number divided by
//! the k-th power of all the factors. The factors are chosen so that what returns to a node weighs
//! no more than what enters the component, and then one pass weighs all paths at once.

use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_pcg::Pcg64Mcg;

use crate::count::condensed::Part;
use crate::count::weight::{Interval, Weight, Wide};
use crate::limits::{Limits, Stop};

/// Narrows `ends`. True if that lowered the upper bound at the first member.
pub(super) fn by_returns(
    part: &Part<'_>,
    inflow: &[Interval],
    ends: &mut [Interval],
    limits: &Limits,
) -> Result<bool, Stop> {
    let Some((order, returns)) = order_from(part, busiest(part), limits)? else { return Ok(false) };
    let mut entering = Wide::ZERO;
    inflow.iter().for_each(|each| entering.add(&each.upper));
    // Once a node is passed, its place in `sums` gathers what returns to it.
    let (mut sums, mut found) = (inflow.to_vec(), vec![Interval::default(); part.len()]);
    returns.iter().for_each(|&member| sums[member].upper.add(&entering));
    for &member in order.iter().rev() {
        let (mut here, mut looped) = (std::mem::take(&mut sums[member]), false);
        part.each_inside(member, |next| looped |= next == member);
        here = if looped { here.scaled(part.k.into()) } else { here };
        part.each_inside(member, |next| {
            if next != member {
                sums[next].add(&here)
            }
        });
        found[member] = here;
    }
    let factor = |&member: &usize| (sums[member].upper.log10() - entering.log10()).max(0.0);
    let discount = Wide::from_log10(f64::from(part.k) * returns.iter().map(factor).sum::<f64>());
    let before = ends[0].upper;
    for (ends, found) in ends.iter_mut().zip(found) {
        ends.meet(Interval { upper: found.upper.times(&discount), ..found });
    }
    Ok(ends[0].upper < before)
}

/// The member that a random walk visits most, which is likely to lie on most cycles.
fn busiest(part: &Part<'_>) -> usize {
    let (mut random, mut visits) = (Pcg64Mcg::seed_from_u64(0), vec![0u32; part.len()]);
    let (mut member, mut work, mut row) = (0, 0, Vec::new());
    while work < (16 * part.len() as u64).min(1 << 17) {
        row.clear();
        part.each_inside(member, |next| row.extend((next != member).then_some(next)));
        work += part.degree(member);
        member = row.choose(&mut random).copied().unwrap_or(0);
        visits[member] += 1;
    }
    (0..part.len()).max_by_key(|&member| visits[member]).unwrap_or(0)
}

/// The members in depth-first postorder, and those that an arc leads back to.
type Postorder = (Vec<usize>, Vec<usize>);

/// `None` if so many members are returned to that the degrees give the better bound.
fn order_from(part: &Part<'_>, root: usize, limits: &Limits) -> Result<Option<Postorder>, Stop> {
    let (most, mut pacer) = (4 + 8 * part.len().isqrt(), limits.pacer());
    let mut returns = std::collections::BTreeSet::new();
    let order = part.postorder(root, |member, target| {
        returns.extend(target.filter(|&target| target != member));
        pacer.tick().map(|()| returns.len() <= most)
    })?;
    Ok(order.map(|order| (order, returns.into_iter().collect())))
}
