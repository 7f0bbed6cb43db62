//! Draws distinct markings or arcs uniformly, each with a test that meets it.

use std::sync::Arc;

use hashbrown::HashSet;
use num_bigint::{BigRng010, BigUint};
use num_traits::ToPrimitive;
use rand_pcg::Pcg64Mcg;

use super::Steps;
use crate::budget::Halt;
use crate::count::Criterion;
use crate::net::Tokens;
use crate::symbolic::Diagrams;

/// A marking, as its places that have tokens, and for an arc the transition that leaves it.
#[derive(PartialEq, Eq, Hash)]
struct Element {
    marked: Vec<(u32, Tokens)>,
    transition: Option<u32>,
}

impl Element {
    fn new(marking: &[Tokens], transition: Option<u32>) -> Self {
        let marked = (0..).zip(marking.iter().copied()).filter(|&(_, tokens)| tokens > 0);
        Self { marked: marked.collect(), transition }
    }
}

/// A test for each of `size` markings or arcs that no `existing` test meets, or for all of those.
/// It ends early once the tests have more than `max_steps` steps.
pub(super) fn sample(
    diagrams: &mut Diagrams<'_>,
    criterion: Criterion,
    size: u64,
    existing: &[Steps],
    max_steps: u64,
    random: &mut Pcg64Mcg,
) -> Result<Vec<Steps>, Halt> {
    let is_arcs = criterion == Criterion::Arcs;
    let net = Arc::clone(diagrams.reachable.net());
    let mut met = HashSet::new();
    for test in existing {
        let mut marking = net.initial.clone();
        for &step in test {
            met.insert(Element::new(&marking, is_arcs.then_some(step)));
            net.fire(step, &mut marking);
        }
        met.extend((!is_arcs).then(|| Element::new(&marking, None)));
    }
    let all = if is_arcs { &diagrams.size.arcs } else { &diagrams.size.markings };
    let size = (all - met.len()).to_u64().map_or(size, |left| left.min(size));
    // The arcs of transition `t` have the ranks from `ends[t - 1]` up to `ends[t]`.
    let sum = |total: &mut BigUint, arcs| {
        *total += arcs;
        Some(total.clone())
    };
    let ends: Vec<_> = diagrams.arcs.iter().scan(BigUint::ZERO, sum).collect();
    let mut tests = Vec::new();
    let mut steps = 0;
    while (tests.len() as u64) < size && steps <= max_steps {
        let rank = is_arcs.then(|| random.random_biguint_below(all));
        let transition = rank.map(|rank| ends.partition_point(|end| *end <= rank) as u32);
        let marking = diagrams.reachable.draw(transition, random)?;
        if met.insert(Element::new(&marking, transition)) {
            let mut test = diagrams.reachable.way_to(&marking)?;
            test.extend(transition);
            steps += test.len() as u64;
            tests.push(test);
        }
    }
    Ok(tests)
}
