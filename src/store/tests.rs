use std::collections::HashMap;

use rand::{RngExt, SeedableRng};

use super::*;

/// A store that is filled through three cursors, and a plain map to check each id against.
struct Filled {
    store: TreeStore,
    cursors: [Cursor; 3],
    known: HashMap<Vec<Word>, Id>,
}

impl Filled {
    /// Each marking differs from a stored one in a word or two, as a successor does.
    fn new(width: usize, as_tree: bool) -> Self {
        let (mut rng, limits) = (rand_pcg::Pcg64::seed_from_u64(width as u64), Limits::default());
        let store = TreeStore::new(width, 3).unwrap();
        let mut filled = Self { store, cursors: Default::default(), known: HashMap::new() };
        let (mut folding, mut sources) = (Folding::default(), Unfolded::default());
        let mut ids = Vec::new();
        for batch in 0..100 {
            if batch == 2 && as_tree {
                let copy = |from: &[Word], to: &mut [Word]| to.copy_from_slice(from);
                filled.store.repack((width, true), &filled.runs(), copy, &limits).unwrap();
            }
            filled.store.read_each(ids.iter().copied().take(100), &mut sources);
            let mut words = vec![0; if batch == 0 { width } else { 0 }];
            for source in sources.markings().chunks(width).flat_map(|it| [it; 3]) {
                let start = words.len();
                words.extend_from_slice(source);
                for _ in 0..rng.random_range(0..6_u32).min(2) {
                    words[start + rng.random_range(0..width)] = rng.random_range(0..30_000);
                }
            }
            let ends: Vec<_> =
                (1..=sources.markings().len() / width).map(|it| 3 * it as u32).collect();
            let targets = match batch {
                0 => Targets::Unrelated(&words),
                _ => Targets::Successors { batch: &sources, ends: &ends, words: &words },
            };
            while filled
                .store
                .insert(&mut filled.cursors[batch % 3], &mut folding, targets)
                .is_err()
            {
                filled.store.grow(&filled.runs(), &limits).unwrap();
            }
            ids.clone_from(&filled.cursors[batch % 3].ids);
            for (marking, &id) in words.chunks(width).zip(&ids) {
                assert_eq!(*filled.known.entry(marking.to_vec()).or_insert(id), id);
            }
        }
        assert!(filled.known.len() > 12_000, "the table must have grown");
        filled
    }

    fn runs(&self) -> Vec<Range<Id>> {
        self.store.runs(self.cursors.iter())
    }

    fn holds_just(&self, known: &HashMap<Vec<Word>, Id>, width: usize) {
        let words: usize = self.store.all(&self.runs()).iter().map(|run| run.len()).sum();
        assert_eq!(words, known.len() * width);
        for (marking, &id) in known {
            assert_eq!(self.store.find(marking), Some(MarkingId(id)));
            assert_eq!(&self.store.markings(id..id + 1), marking);
        }
        assert_eq!(self.store.find(&vec![u64::MAX; width]), None);
    }
}

#[test]
fn each_marking_has_one_id_through_growth() {
    for (width, as_tree) in [
        (1, false),
        (7, false),
        (3, true),
        (7, true),
        (9, true),
        (41, true),
        (133, true),
        (260, true),
    ] {
        let filled = Filled::new(width, as_tree);
        assert_eq!(filled.store.is_flat(), !as_tree);
        filled.holds_just(&filled.known, width);
    }
}

#[test]
fn repacking_keeps_the_ids() {
    for (width, as_tree) in [(1, false), (5, true)] {
        let mut filled = Filled::new(width, as_tree);
        let spread = |old: &[Word]| Vec::from_iter(old.iter().flat_map(|it| [it % 7, it / 7]));
        let convert = |old: &[Word], new: &mut [Word]| new.copy_from_slice(&spread(old));
        filled
            .store
            .repack((2 * width, as_tree), &filled.runs(), convert, &Limits::default())
            .unwrap();
        let known = filled.known.iter().map(|(old, &id)| (spread(old), id)).collect();
        filled.holds_just(&known, 2 * width);
    }
}

#[test]
fn a_tree_is_chosen_only_where_markings_share_parts() {
    for (is_random, pays) in [(false, true), (true, false)] {
        let mut rng = rand_pcg::Pcg64::seed_from_u64(0);
        let word = |at: u64| if is_random { rng.random() } else { (at / 32) >> (at % 32 / 2) & 1 };
        let words: Vec<Word> = (0..32 * 10_000).map(word).collect();
        let (mut store, mut cursor) = (TreeStore::new(32, 1).unwrap(), Cursor::default());
        store.insert(&mut cursor, &mut Folding::default(), Targets::Unrelated(&words)).unwrap();
        let runs = store.runs([&cursor].into_iter());
        assert_eq!(store.would_shrink(&runs, &Limits::default()), Ok(pays));
    }
}

#[test]
fn growth_past_the_memory_limit_is_refused() {
    let (mut store, limits) =
        (Store::new(1, 1).unwrap(), Limits { memory: 1, ..Limits::default() });
    assert!((0..200).any(|_| store.grow(&[], Growth::Fast, &limits) == Err(Stop::Memory)));
}
