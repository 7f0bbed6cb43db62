use super::*;
use crate::engine::choose;
use crate::explore::Record;
use crate::explore::tests::Panicking;
use crate::formats::net_from;
use crate::limits::Limits;

/// 4096 markings. Its counters outgrow their first bits, and markings are reached many ways.
fn engine(tokens: u32) -> Arc<dyn Engine> {
    let padding = (0..27).map(|n| format!("place x{n}; transition y{n} {{ in x{n}; }}\n"));
    let counters = (0..3).map(|n| {
        format!("place a{n} = {tokens}; place b{n};
            transition t{n} {{ in a{n}; out b{n}: 3; }} transition u{n} {{ in b{n}: 3; out a{n}; }}\n")
    });
    choose(net_from(&padding.chain(counters).collect::<String>()), &Limits::default()).unwrap()
}

/// A search on disk whose filter soon says nothing, so that most markings have to be settled.
fn on_disk<'a>(folder: &std::path::Path, resume: bool, limits: &'a Limits) -> Driver<'a> {
    let (engine, spill) = (engine(15), Spill { folder: folder.into(), resume });
    let (folder, progress) = Folder::open(&spill, &*engine).unwrap();
    assert_eq!(progress.is_some(), resume);
    let task = Task::new(Record::Size, limits);
    Driver::new(Box::new(DiskSet::new(engine, folder, progress, 256, task).unwrap()), task)
}

#[test]
fn a_resumed_search_on_disk_finds_what_one_in_memory_does() {
    let (folder, limits) = (tempfile::tempdir().unwrap(), Limits::default());
    let early = Limits { max_markings: Some(2000), ..Limits::default() };
    let ending = on_disk(folder.path(), false, &early).explore().unwrap().ending;
    assert_eq!(ending, Ending::Stopped(Stop::MaxMarkings));

    let refusal = |engine: Arc<dyn Engine>, resume| {
        let spill = Spill { folder: folder.path().into(), resume };
        Folder::open(&spill, &*engine).err().unwrap().to_string()
    };
    assert!(refusal(engine(14), true).contains("another model"));
    assert!(refusal(engine(15), false).contains("unfinished"));
    let file = folder.path().join("occurra-checkpoint.json");
    let own = std::fs::read_to_string(&file).unwrap();
    let of_other_build = own.replace(env!("OCCURRA_BUILD"), "other").replace("cursors", "renamed");
    std::fs::write(&file, of_other_build).unwrap();
    assert!(refusal(engine(15), true).contains("+other"));
    std::fs::write(&file, own).unwrap();

    let spilled = on_disk(folder.path(), true, &limits).explore().unwrap();
    let plain = crate::explore::explore(engine(15), Record::Size, &limits).unwrap();
    assert_eq!((spilled.markings, spilled.tally.arcs), (4096, plain.tally.arcs));
    assert_eq!(spilled.bounds(&limits).unwrap(), plain.bounds(&limits).unwrap());
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[test]
fn a_panic_in_a_worker_on_disk_reaches_the_caller() {
    let folder = tempfile::tempdir().unwrap();
    Panicking::reaches_the_caller_of(|engine| {
        let spill = Spill { folder: folder.path().into(), resume: false };
        let (folder, _) = Folder::open(&spill, &*engine).unwrap();
        let limits = Limits::default();
        let task = Task::new(Record::Size, &limits);
        _ = Driver::new(Box::new(DiskSet::new(engine, folder, None, 256, task).unwrap()), task)
            .run();
    });
}

#[test]
fn settling_keeps_each_new_marking_once_when_the_candidates_overflow_their_table() {
    use std::collections::BTreeSet;

    use rand::{RngExt, SeedableRng};

    let (folder, limits) =
        (tempfile::tempdir().unwrap(), Limits { memory: 0, ..Limits::default() });
    let spill = Spill { folder: folder.path().into(), resume: false };
    let (folder, _) = Folder::open(&spill, &*engine(1)).unwrap();
    let files = Files::open(&folder, 0, 2, &[0; PARTS]).unwrap();
    let (mut outbox, mut all) = (Outbox::new(), BTreeSet::new());
    let mut random = rand_pcg::Pcg64::seed_from_u64(1);
    for at in 0..20_000 {
        let marking = [random.random_range(0..100), random.random_range(0..100)];
        let kind = if all.insert(marking) && at % 3 == 0 { Kind::Found } else { Kind::Candidate };
        // All go to one file, and the binding tells which marking it belongs to.
        outbox.push(&files, kind, 0, &marking, BindingId(marking[0] as u32)).unwrap();
    }
    outbox.flush(&files).unwrap();
    files.settle(&limits).unwrap();

    let mut records = Records::default();
    files.read(Kind::Found, 0, 0..files.total(Kind::Found), &mut records).unwrap();
    let mut found = records.words.as_chunks::<2>().0.to_vec();
    assert!(found.iter().zip(&records.reached_by).all(|(marking, by)| marking[0] as u32 == by.0));
    found.sort_unstable();
    assert_eq!((found, files.total(Kind::Candidate)), (Vec::from_iter(all), 0));
}
