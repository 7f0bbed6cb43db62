//! Counts the sequences of 1 to N steps that start at any node of a graph.
//!
//! With a `max_length`, a sequence counts if a walk of at most so many steps from node 0 has it.

use hashbrown::HashMap;
use num_bigint::BigUint;
use rayon::prelude::*;

use super::PathOptions;
use crate::graph::{Graph, Node, ShortestPaths};
use crate::limits::{Limits, Stop};

/// The walks, in which parallel arcs differ. Each pass gives those that are one arc longer.
pub(crate) fn count_walks(
    graph: &Graph,
    options: &PathOptions,
    limits: &Limits,
) -> Result<BigUint, Stop> {
    let shortest = options.max_length.map(|_| ShortestPaths::new(graph));
    // The nodes from which a walk of this length is within reach are the first ones.
    let starts = |length: u32| match options.max_length.zip(shortest.as_ref()) {
        Some((most, shortest)) => {
            most.checked_sub(length.into()).map_or(0, |it| shortest.nodes_within(it))
        }
        None => graph.node_count(),
    };
    limits.reserve(16 * graph.node_count() as u64)?;
    let rows = || graph.nodes().into_par_iter().map(|node| graph.successors(node));
    let mut small: Vec<u64> = rows().map(|row| row.len() as u64).collect();
    let (mut total, mut large) = (BigUint::ZERO, Vec::<BigUint>::new());
    for length in 1..=options.length {
        limits.check()?;
        if length > 1 && large.is_empty() {
            let sum = |row: &[Node]| {
                row.iter().fold(0_u64, |sum, &it| sum.saturating_add(small[it as usize]))
            };
            let longer: Vec<_> = rows().map(sum).collect();
            match longer.par_iter().any(|&walks| walks == u64::MAX) {
                true => large = small.iter().map(|&walks| walks.into()).collect(),
                false => small = longer,
            }
        }
        if large.is_empty() {
            total +=
                small[..starts(length)].par_iter().map(|&walks| u128::from(walks)).sum::<u128>();
        } else {
            large = rows().map(|row| row.iter().map(|&it| &large[it as usize]).sum()).collect();
            total += large[..starts(length)].iter().sum::<BigUint>();
        }
    }
    Ok(total)
}

/// The nodes at which a word can end, in order. Under a `max_length` each has the fewest steps of a
/// walk that spells the word and ends there, and otherwise 0.
type Ends = Vec<(Node, u32)>;

/// The different words that walks spell. An arc without a `letter` adds none.
///
/// Words with the same ends go on in the same ways, so they are counted together.
pub(crate) fn count_words(
    graph: &Graph,
    letter: &(dyn Fn(usize) -> Option<u32> + Sync),
    options: &PathOptions,
    limits: &Limits,
) -> Result<BigUint, Stop> {
    let shortest = options.max_length.map(|_| ShortestPaths::new(graph));
    let (cost, most) = (u32::from(shortest.is_some()), options.max_length.unwrap_or(1));
    let arcs = |(node, steps): (Node, u32)| {
        let arcs = if u64::from(steps) < most { graph.arcs(node) } else { 0..0 };
        arcs.map(move |arc| (letter(arc), (graph.target(arc), steps + cost)))
    };
    let has_internal = (0..graph.arc_count()).any(|arc| letter(arc).is_none());
    let closed = |mut ends: Ends| {
        let mut fewest = HashMap::new();
        while let Some(end @ (node, steps)) = ends.pop_if(|_| has_internal) {
            if fewest.get(&node).is_none_or(|&known| steps < known) {
                fewest.insert(node, steps);
                ends.extend(arcs(end).filter(|arc| arc.0.is_none()).map(|arc| arc.1));
            }
        }
        ends.extend(fewest);
        ends.sort_unstable();
        ends.dedup_by_key(|end| end.0);
        ends.shrink_to_fit();
        ends
    };
    let depth = |node| shortest.as_ref().map_or(0, |it| it.depth(node) as u32);
    let mut words =
        vec![(Ends::from_iter(graph.nodes().map(|it| (it, depth(it)))), BigUint::from(1_u8))];
    let mut total = BigUint::ZERO;
    for length in 1..=options.length {
        let extend = |(ends, _): &(Ends, BigUint)| {
            let (mut by_letter, mut pacer) = (Vec::<Option<Ends>>::new(), limits.pacer());
            for (letter, end) in ends.iter().flat_map(|&end| arcs(end)) {
                pacer.tick()?;
                let Some(letter) = letter.map(|letter| letter as usize) else { continue };
                by_letter.resize(by_letter.len().max(letter + 1), None);
                by_letter[letter]
                    .get_or_insert_default()
                    .extend((length < options.length).then_some(end));
            }
            limits.check().map(|()| by_letter.into_iter().flatten().map(closed).collect::<Vec<_>>())
        };
        let mut longer = HashMap::<Ends, BigUint>::new();
        for batch in words.chunks(256) {
            let extended = batch.par_iter().map(extend).collect::<Result<Vec<_>, Stop>>()?;
            for (all, (_, count)) in extended.into_iter().zip(batch) {
                total += count * all.len();
                all.into_iter().for_each(|ends| *longer.entry(ends).or_default() += count);
            }
        }
        words = longer.into_iter().collect();
    }
    Ok(total)
}
