//! Puts the answer for each criterion together, whichever back end gave the figures.

use num_bigint::BigUint;

use super::method::{Method, Provenance};
use super::{Answer, Count, Criterion, PathCounts, log10};

/// The markings, transitions, bindings and arcs that were found.
type Found = [BigUint; 4];

pub(crate) fn exact_answers(found: Found, paths: PathCounts, wanted: &[Criterion]) -> Vec<Answer> {
    let sizes =
        Criterion::ALL.iter().zip(found).filter(|(criterion, _)| wanted.contains(criterion));
    sizes
        .map(|(&criterion, count)| Answer::plain(criterion, Count::Exact(count)))
        .chain(paths.counts)
        .collect()
}

/// Each marking that was found is the end of a loop-free path of its own.
pub(crate) fn partial_answers(
    is_unbounded: bool,
    found: Found,
    wanted: &[Criterion],
) -> Vec<Answer> {
    let answer = |(place, &criterion): (usize, &Criterion)| {
        let may_be_finite = matches!(criterion, Criterion::Transitions | Criterion::Bindings);
        let count = match is_unbounded {
            true if !may_be_finite => Count::Infinite,
            _ => Count::AtLeast(found.get(place).unwrap_or(&found[0]).clone()),
        };
        Answer::plain(criterion, count)
    };
    let asked = Criterion::ALL.iter().enumerate().filter(|(_, each)| wanted.contains(each));
    asked.map(answer).collect()
}

impl Answer {
    pub fn plain(criterion: Criterion, count: Count) -> Self {
        Self { criterion, count, method: None, obstacle: None, estimate: None }
    }

    /// Raises the lower bound to the count for the quotient by symmetry: each path of orbits is the
    /// image of a real path that repeats no marking more often.
    pub fn raise_to_orbits(&mut self, quotient: &Count) {
        let least = match quotient {
            Count::Exact(count) => Count::between(log10(count), log10(count)),
            other => other.clone(),
        };
        if let Count::Bounded { lower_log10: least, .. } = least
            && let Count::Bounded { lower_log10, .. } = &mut self.count
            && let Some(Provenance::Bounds { lower, .. }) = &mut self.method
            && least > *lower_log10
        {
            *lower_log10 = least;
            *lower = Method::PathsOfOrbits;
        }
    }
}
