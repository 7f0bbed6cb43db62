use std::collections::HashSet;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::{Model, Options};

const PLACES: usize = 4;
const TRANSITIONS: usize = 6;

/// It moves a token, if a place holds at least, or fewer than, so many.
struct Move {
    from: usize,
    to: usize,
    test: (usize, bool, u8),
}

/// The markings and arcs by the definition: no enabled transition is above the one that occurs.
fn naive(moves: &[Move], above: &[[bool; TRANSITIONS]]) -> (usize, usize) {
    let (mut seen, mut stack, mut arcs) = (HashSet::from([[2_u8; PLACES]]), vec![[2; PLACES]], 0);
    while let Some(marking) = stack.pop() {
        let enabled =
            |it: &Move| marking[it.from] > 0 && (marking[it.test.0] >= it.test.2) == it.test.1;
        for (number, step) in moves.iter().enumerate().filter(|(_, step)| enabled(step)) {
            if !(0..TRANSITIONS).any(|other| above[other][number] && enabled(&moves[other])) {
                let mut next = marking;
                next[step.from] -= 1;
                next[step.to] += 1;
                arcs += 1;
                stack.extend(seen.insert(next).then_some(next));
            }
        }
    }
    (seen.len(), arcs)
}

#[test]
fn a_partial_order_of_priorities_gives_the_graph_of_its_definition() {
    let mut real_graphs = 0;
    for seed in 0..60 {
        let mut random = Pcg64::seed_from_u64(seed);
        let mut text: String = (0..PLACES).map(|place| format!("pl p{place} (2)\n")).collect();
        let (mut moves, mut above) = (Vec::new(), [[false; TRANSITIONS]; TRANSITIONS]);
        for number in 0..TRANSITIONS {
            let (from, to) = (number % PLACES, random.random_range(0..PLACES));
            let is_least = random.random_bool(0.3);
            let weight = random.random_range(1..3) + if is_least { 0 } else { 2 };
            let test = (random.random_range(0..PLACES), is_least, weight);
            let sign = if is_least { "?" } else { "?-" };
            text += &format!("tr t{number} p{from} p{}{sign}{weight} -> p{to}\n", test.0);
            moves.push(Move { from, to, test });
            for higher in (0..number).filter(|_| random.random_bool(0.2)) {
                text += &format!("pr t{higher} > t{number}\n");
                above[higher][number] = true;
                above.iter_mut().for_each(|row| row[number] |= row[higher]);
            }
        }
        let found = Model::parse(&text).unwrap().explore(&Options::default()).unwrap();
        let (markings, arcs) = naive(&moves, &above);
        assert_eq!(
            format!("{} {}", found.markings, found.arcs),
            format!("{markings} {arcs}"),
            "{text}"
        );
        real_graphs += usize::from(markings > 10);
    }
    assert!(real_graphs >= 30, "{real_graphs}");
}
