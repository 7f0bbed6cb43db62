//! The program against the reference corpora in `../shared`, which must be there.
//!
//! `cargo test` leaves this out. Run it with `cargo test --release --test corpus`.

#[path = "../support/measured.rs"]
mod measured;
#[path = "../support/mod.rs"]
mod support;

mod cluster;
mod cpntools;
mod database;
mod editors;
mod faults;
mod huge;
mod imports;
mod limits;
mod mcc;
mod paths;
mod queries;
#[cfg(unix)]
mod real_systems;
mod reductions;
mod sequences;
mod suites;
mod symmetry;
mod threads;
mod time;
mod unfold;

use std::collections::HashMap;

/// The path of a file of the corpora.
fn shared(name: &str) -> String {
    let path = format!("{}/../shared/{name}", env!("CARGO_MANIFEST_DIR"));
    assert!(std::fs::exists(&path).unwrap(), "{path} is missing");
    path
}

/// The rows of a table of the corpora, each by the headings of its columns.
fn rows(name: &str) -> Vec<HashMap<String, String>> {
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(b'\t').comment(Some(b'#')).quoting(false).flexible(true);
    let rows = reader.from_path(shared(name)).unwrap().into_deserialize();
    rows.collect::<Result<_, _>>().unwrap()
}
