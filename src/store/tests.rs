use std::collections::HashMap;

use rand::{RngExt, SeedableRng};

use super::*;

/// Inserts random markings through three cursors, and checks each id against a plain map.
fn filled(width: usize) -> (Store, [Cursor; 3], HashMap<Vec<Word>, Id>) {
    let mut rng = rand_pcg::Pcg64::seed_from_u64(width as u64);
    let mut store = Store::new(width, 3).unwrap();
    let mut cursors = <[Cursor; 3]>::default();
    let mut known = HashMap::new();
    for batch in 0..120 {
        let numbers = (0..300).map(|_| rng.random_range(0..30_000));
        let words: Vec<Word> = numbers.flat_map(|n| (0..width).map(move |w| n >> w)).collect();
        while store.insert(&mut cursors[batch % 3], &words).is_err() {
            store.grow(&store.runs(cursors.iter()), &Limits::default()).unwrap();
        }
        for (marking, &id) in words.chunks(width).zip(&cursors[batch % 3].ids) {
            assert_eq!(*known.entry(marking.to_vec()).or_insert(id), id);
        }
    }
    assert!(known.len() > 1 << 14, "the table must have grown");
    (store, cursors, known)
}

#[test]
fn each_marking_has_one_id_through_growth() {
    for width in [1, 3, 7] {
        let (store, cursors, known) = filled(width);
        let runs = store.runs(cursors.iter());
        let frozen = store.freeze(runs);
        assert_eq!(frozen.runs().map(<[_]>::len).sum::<usize>(), known.len() * width);
        assert!(known.iter().all(|(marking, &id)| frozen.find(marking) == Some(MarkingId(id))));
        assert_eq!(frozen.find(&vec![u64::MAX; width]), None);
    }
}

#[test]
fn repacking_keeps_the_ids() {
    let (mut store, cursors, known) = filled(1);
    let runs = store.runs(cursors.iter());
    let spread = |old: &[Word], new: &mut [Word]| {
        old.iter()
            .zip(new.chunks_mut(2))
            .for_each(|(old, new)| new.copy_from_slice(&[old % 7, old / 7]));
    };
    store.repack(2, &runs, spread, &Limits::default()).unwrap();
    let frozen = store.freeze(runs);
    assert!(
        known
            .iter()
            .all(|(old, &id)| frozen.find(&[old[0] % 7, old[0] / 7]) == Some(MarkingId(id)))
    );
}

#[test]
fn growth_past_the_memory_limit_is_refused() {
    let (mut store, cursors, _) = filled(1);
    let limits = Limits { memory: 1, ..Limits::default() };
    let mut grow = || store.grow(&store.runs(cursors.iter()), &limits);
    assert!((0..200).any(|_| grow() == Err(Stop::Memory)));
}
