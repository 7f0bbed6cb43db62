//! Where to cut markings into the branches of a [tree](super::tree).
//!
//! A branch costs as much as it has values, and the markings of a search often differ in only a few
//! of their words. So the cuts are those that leave the fewest values in a sample.

use std::ops::Range;

use super::branch::Branch;
use super::{Word, hash};

/// The most positions at which a cut is considered, the two ends included.
const POSITIONS: usize = 13;

/// Two branches fit a root of one word. They do if there are so many markings for each of their values.
const SHARING: f64 = 4.0;

/// Words that are at rest in the sample may vary later. So a branch is taken to have further values, in
/// proportion to its words: all branches together this many for each marking of the sample.
const TO_COME: f64 = 0.5;

pub(super) struct Cuts {
    /// Two or four ranges of words.
    pub branches: Vec<Range<usize>>,
    /// About what the roots and the parts of all the markings would take.
    pub bytes: usize,
}

/// The sample is drawn evenly from so many `markings`, of three words or more.
pub(super) fn choose(sample: &[Word], width: usize, markings: usize) -> Cuts {
    let positions = positions(sample, width);
    // Each marking's hash up to each position is a sum, so that a difference gives that of a range.
    let mut sums = vec![vec![0_u64; sample.len() / width]];
    for &[from, to] in positions.array_windows() {
        let before = sums[sums.len() - 1].iter().zip(sample.chunks_exact(width));
        let add = |(sum, marking): (&u64, &[Word])| {
            sum.wrapping_add(hash(&[from as Word, hash(&marking[from..to])]))
        };
        sums.push(before.map(add).collect());
    }
    let between = |from: usize, to: usize| {
        let hashes = sums[to].iter().zip(&sums[from]).map(|(to, from)| to.wrapping_sub(*from));
        extrapolated(distinct(hashes), sums[0].len() as f64, markings as f64)
    };
    let ends = |to| Vec::from_iter((0..to).map(|from| between(from, to)));
    let values: Vec<_> = (0..positions.len()).map(ends).collect();
    let cheapest = |branches| {
        let to_come = |from: usize, to: usize| {
            TO_COME * (sums[0].len() * (positions[to] - positions[from])) as f64 / width as f64
        };
        // The power favours equal branches, since one that has many values will gain the most.
        let cost = |from: usize, to: usize| (values[to][from] + to_come(from, to)).powf(1.5);
        cheapest(positions.len(), branches, cost)
    };
    let halves = cheapest(2);
    let of_halves: f64 = halves.array_windows().map(|&[from, to]| values[to][from]).sum();
    let cuts = match positions.len() < 5 || SHARING * of_halves < markings as f64 {
        true => halves,
        false => cheapest(4),
    };
    let words = |&[from, to]: &[usize; 2]| positions[from]..positions[to];
    let bytes =
        |it: &[usize; 2]| values[it[1]][it[0]] as usize * Branch::bytes_per_value(words(it).len());
    Cuts {
        branches: cuts.array_windows().map(words).collect(),
        bytes: cuts.array_windows().map(|it| markings * size_of::<u32>() + bytes(it)).sum(),
    }
}

/// The values of all the markings, if each is as common as any other and a sample shows `seen`.
fn extrapolated(seen: f64, sample: f64, markings: f64) -> f64 {
    let shown = |values: f64| values * (1.0 - (1.0 - sample / markings).powf(markings / values));
    let (mut low, mut high) = (seen.min(markings), markings);
    while high > 1.02 * low + 1.0 {
        let middle = low.midpoint(high);
        *if shown(middle) < seen { &mut low } else { &mut high } = middle;
    }
    low
}

/// In a wide marking they lie closer together where the words have more values.
fn positions(sample: &[Word], width: usize) -> Vec<usize> {
    if width < POSITIONS {
        return (0..=width).collect();
    }
    let weight = |word: usize| {
        1.0 + distinct(sample.chunks_exact(width).map(|it| hash(&it[word..=word]))).sqrt()
    };
    let weights: Vec<_> = (0..width).map(weight).collect();
    let share = weights.iter().sum::<f64>() / (POSITIONS - 1) as f64;
    let (mut positions, mut sum) = (vec![0], 0.0);
    for word in 1..width {
        sum += weights[word - 1];
        let left = POSITIONS - 1 - positions.len();
        if left > 0 && (sum >= share * positions.len() as f64 || width - word <= left) {
            positions.push(word);
        }
    }
    positions.push(width);
    positions
}

/// About how many different hashes there are, by linear counting (Whang et al. 1990).
fn distinct(hashes: impl ExactSizeIterator<Item = u64>) -> f64 {
    let mut is_seen = vec![false; (2 * hashes.len()).next_power_of_two().max(2)];
    let shift = u64::BITS - is_seen.len().ilog2();
    hashes.for_each(|hash| is_seen[(hash >> shift) as usize] = true);
    let (all, unseen) = (is_seen.len() as f64, is_seen.iter().filter(|&&it| !it).count() as f64);
    all * (all / unseen).ln()
}

/// The positions that bound so many branches, given what one costs between each two.
fn cheapest(positions: usize, branches: usize, cost: impl Fn(usize, usize) -> f64) -> Vec<usize> {
    let mut best = vec![(f64::INFINITY, Vec::new()); positions];
    best[0] = (0.0, vec![0]);
    for _ in 0..branches {
        for to in (0..positions).rev() {
            let cost = |from: usize| best[from].0 + cost(from, to);
            best[to] = match (0..to).min_by(|&a, &b| cost(a).total_cmp(&cost(b))) {
                Some(from) => (cost(from), [&best[from].1[..], &[to]].concat()),
                None => (f64::INFINITY, Vec::new()),
            };
        }
    }
    best.swap_remove(positions - 1).1
}

#[cfg(test)]
mod tests {
    use super::*;

    fn branches(sample: &[Word], width: usize) -> Vec<Range<usize>> {
        choose(sample, width, sample.len() / width).branches
    }

    #[test]
    fn a_sample_tells_how_many_values_it_has_missed() {
        let sample = (0..10_000_u32).map(|at| hash(&[hash(&[at.into()]) % 30_000]));
        let values = extrapolated(distinct(sample), 1e4, 1e7);
        assert!((25_000.0..36_000.0).contains(&values), "{values}");
    }

    /// Every combination of 8 values in each of these words.
    fn sample(width: usize, varying: &[usize]) -> Vec<Word> {
        let word = |number: u64, word| {
            varying.iter().position(|&it| it == word).map_or(7, |at| number >> (3 * at) & 7)
        };
        let numbers = 0..1 << (3 * varying.len());
        numbers.flat_map(|number| (0..width).map(move |at| word(number, at))).collect()
    }

    #[test]
    fn the_words_that_vary_are_shared_out() {
        assert_eq!(branches(&sample(9, &[0, 1, 2, 3]), 9), [0..2, 2..9]);
        assert_eq!(branches(&sample(30, &[26, 27, 28, 29]), 30), [0..28, 28..30]);
    }

    #[test]
    fn halves_with_many_values_are_cut_again() {
        let sample: Vec<_> = (0..4000).map(|at| hash(&[at])).collect();
        assert_eq!(branches(&sample, 40).len(), 4);
        assert_eq!(branches(&sample[..3000], 3).len(), 2);
    }
}
