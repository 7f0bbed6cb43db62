//! What stubborn sets and equivalences keep and save, on the contest's nets and on real models.

use serde_json::Value;

use crate::support::{Folder, occurra, result};
use crate::{rows, shared};

fn small_nets() -> Vec<String> {
    let is_small = |states: &str| states.parse().is_ok_and(|states: u64| states < 10_000);
    let small = rows("mcc/expected.tsv").into_iter().filter(|row| is_small(&row["states"]));
    small.map(|row| shared(&format!("mcc/{}.pnml.gz", row["instance"]))).collect()
}

fn on_small_nets(arguments: &[&str]) -> Vec<Value> {
    let nets = small_nets();
    let all = arguments.iter().copied().chain(["--json"]).chain(nets.iter().map(String::as_str));
    let results = occurra(all).exits(0).stdout;
    assert_eq!(results.lines().count(), nets.len());
    results.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn agree(command: &[&str], base: &[&str], reductions: &[&str], keys: &[&str]) {
    let full = on_small_nets(&[command, base].concat());
    for reduction in reductions {
        for (full, reduced) in
            full.iter().zip(on_small_nets(&[command, base, &[*reduction]].concat()))
        {
            for key in keys {
                assert!(full.pointer(key).is_some(), "{key} of {}", full["model"]);
                assert_eq!(
                    reduced.pointer(key),
                    full.pointer(key),
                    "{} {reduction}",
                    full["model"]
                );
            }
        }
    }
}

#[test]
fn stubborn_sets_keep_the_dead_markings() {
    for base in [&[][..], &["--symmetry"]] {
        agree(&["explore"], base, &["--stubborn", "--stubborn=deadlocks"], &["/dead_markings"]);
    }
}

#[test]
fn stubborn_sets_keep_the_transitions_and_bindings() {
    let count = ["count", "--criterion", "all-transitions,all-bindings"];
    for base in [&[][..], &["--symmetry"]] {
        agree(&count, base, &["--stubborn"], &["/criteria"]);
    }
}

#[test]
fn stubborn_sets_do_not_depend_on_threads() {
    let on = |threads| on_small_nets(&["explore", "--stubborn", "--threads", threads]);
    assert_eq!(on("1"), on("8"));
}

#[test]
fn stubborn_sets_are_as_small_as_lolas() {
    // The markings that LoLA keeps by default, and with its best settings for each net.
    let nets = [
        ("mcc/Kanban-PT-00005.pnml.gz", 281.0, 110.0),
        ("mcc/FMS-PT-00005.pnml.gz", 334.0, 64.0),
        ("mcc/SharedMemory-PT-000010.pnml.gz", 52_735.0, 52_735.0),
        ("mcc/Peterson-PT-3.pnml.gz", 225_492.0, 102_944.0),
        ("mcc/LamportFastMutEx-PT-4.pnml.gz", 1_768_544.0, 204_483.0),
        ("examples/database-12.pnml", 571.0, 277.0),
    ];
    let ratios = nets.map(|(net, default, best)| {
        let found = result(&["explore", "--size-only", "--stubborn=deadlocks", &shared(net)]);
        let markings: f64 = found["markings"].as_str().unwrap().parse().unwrap();
        assert!(markings <= default, "{net}: {markings}");
        markings / best
    });
    assert!(ratios.iter().product::<f64>() <= 1.0, "{ratios:?}");
}

#[test]
fn dropping_the_cycle_counter_makes_timed_resource_allocation_finite() {
    let (net, folder) = (shared("cpntools/sample-timed-resource-allocation.cpn.gz"), Folder::new());
    let explore = ["explore", &net, "--time", "relative", "--max-markings", "5000"];
    occurra(explore).exits(3);
    let classes = folder.write(
        "classes.cpnl",
        "equivalence markings by map (map (fn (process, _) => process)) [A, B, C, D, E];",
    );
    let found = result(&[&explore[..], &["--equivalence", &classes]].concat());
    assert_eq!((&found["complete"], &found["dead_markings"]), (&true.into(), &"0".into()));
}
