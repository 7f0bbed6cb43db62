//! The library beside a textbook explorer, in one run. `scripts/` has the benchmarks of the whole
//! program beside other tools.

use std::collections::HashSet;
use std::hint::black_box;

use criterion::{Criterion as Bench, Throughput};
use occurra::{Criterion, EngineKind, LoadOptions, Model, Options, PathOptions};

/// Each place's tokens, and the places that each transition takes from and gives to.
struct Ring {
    tokens: Vec<u8>,
    transitions: Vec<(Vec<usize>, Vec<usize>)>,
}

impl Ring {
    /// Philosophers who take the left fork and then the right.
    fn philosophers(seats: usize) -> Self {
        let moves = |seat: usize| {
            let [fork, thinks, waits, eats] = [0, 1, 2, 3].map(|place| 4 * seat + place);
            let right = (fork + 4) % (4 * seats);
            [
                (vec![thinks, fork], vec![waits]),
                (vec![waits, right], vec![eats]),
                (vec![eats], vec![thinks, fork, right]),
            ]
        };
        Self {
            tokens: [1, 1, 0, 0].repeat(seats),
            transitions: (0..seats).flat_map(moves).collect(),
        }
    }

    fn model(&self) -> Model {
        let places =
            self.tokens.iter().enumerate().map(|(p, tokens)| format!("place p{p} = {tokens};\n"));
        let transitions = self.transitions.iter().enumerate().map(|(t, (inputs, outputs))| {
            let arcs = inputs
                .iter()
                .map(|p| format!("in p{p};"))
                .chain(outputs.iter().map(|p| format!("out p{p};")));
            format!("transition t{t} {{ {} }}\n", arcs.collect::<String>())
        });
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, places.chain(transitions).collect::<String>()).unwrap();
        Model::load(&file).unwrap()
    }

    /// A byte per place, and a hash set.
    fn textbook_markings(&self) -> usize {
        let (mut seen, mut open) =
            (HashSet::from([self.tokens.clone()]), vec![self.tokens.clone()]);
        while let Some(marking) = open.pop() {
            for (inputs, outputs) in &self.transitions {
                if inputs.iter().all(|&place| marking[place] > 0) {
                    let mut next = marking.clone();
                    inputs.iter().for_each(|&place| next[place] -= 1);
                    outputs.iter().for_each(|&place| next[place] += 1);
                    if seen.insert(next.clone()) {
                        open.push(next);
                    }
                }
            }
        }
        seen.len()
    }
}

fn count(model: &Model, criteria: &[Criterion], options: &Options) -> String {
    let mut listing = options.clone();
    listing.engine = EngineKind::Explicit;
    let counts = model.count(criteria, &PathOptions::default(), &listing).unwrap();
    black_box(counts.criteria[0].1.to_string())
}

fn search(bench: &mut Bench) {
    let ring = Ring::philosophers(14);
    let (model, markings, mut options) =
        (ring.model(), ring.textbook_markings(), Options::default());
    assert_eq!(count(&model, &[Criterion::Markings], &options), markings.to_string());
    let mut group = bench.benchmark_group("philosophers-14");
    group.throughput(Throughput::Elements(markings as u64));
    group.bench_function("textbook", |timer| timer.iter(|| ring.textbook_markings()));
    group.bench_function("size", |timer| {
        timer.iter(|| count(&model, &[Criterion::Markings], &options))
    });
    group.bench_function("report", |timer| timer.iter(|| model.explore(&options).unwrap()));
    options.threads = std::num::NonZeroUsize::new(1);
    group.bench_function("size, one thread", |timer| {
        timer.iter(|| count(&model, &[Criterion::Markings], &options))
    });
}

fn criteria(bench: &mut Bench) {
    let (mut changes, mut options) = (LoadOptions::default(), Options::default());
    changes.values.push(("n".into(), "10".into()));
    let model = Model::load_with("datasets/database.cpnl", &changes).unwrap();
    let mut group = bench.benchmark_group("database-10");
    group.bench_function("size", |timer| {
        timer.iter(|| count(&model, &[Criterion::Markings], &options))
    });
    group.bench_function("all criteria", |timer| {
        timer.iter(|| count(&model, Criterion::ALL, &options))
    });
    options.reductions.symmetry = true;
    group.bench_function("all criteria, by symmetry", |timer| {
        timer.iter(|| count(&model, Criterion::ALL, &options))
    });
}

fn main() {
    let mut bench = Bench::default().sample_size(10).configure_from_args();
    search(&mut bench);
    criteria(&mut bench);
    bench.final_summary();
}
