//! A complete run writes the same bytes at any thread count, and with either set of kernels.

use crate::support::{occurra, program};
use crate::{rows, shared};

fn small_nets() -> Vec<String> {
    let small = rows("mcc/expected.tsv").into_iter().filter(|row| row["tier"] == "small");
    small.map(|row| shared(&format!("mcc/{}.pnml.gz", row["instance"]))).collect()
}

#[test]
fn reports_do_not_depend_on_threads_or_kernels() {
    let nets = small_nets();
    let arguments = || ["explore", "--json"].into_iter().chain(nets.iter().map(String::as_str));
    let on = |threads| occurra(arguments().chain(["--threads", threads])).exits(0).stdout;
    let one = on("1");
    assert_eq!(one.lines().count(), nets.len());
    assert!(on("2") == one && on("16") == one);
    let portable = program().args(arguments()).env("OCCURRA_PORTABLE", "1").output().unwrap();
    assert!(portable.stdout == one.as_bytes());
}

#[test]
fn a_graph_does_not_depend_on_threads() {
    let net = shared("mcc/Philosophers-PT-000010.pnml.gz");
    let on = |threads| occurra(["graph", &net, "--threads", threads]).exits(0).stdout;
    let one = on("1");
    assert!(on("2") == one && on("16") == one);
}
