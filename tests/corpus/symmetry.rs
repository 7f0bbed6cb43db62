//! Symmetry: the numbers of orbits, and the full graph's figures that come from them.

use std::ops::Range;

use serde_json::Value;

use crate::support::result;
use crate::{rows, shared};

const SIZES: [&str; 4] = ["all-markings", "all-transitions", "all-bindings", "all-arcs"];
const PATHS: [&str; 4] =
    ["all-loop-free-paths", "all-simple-paths", "all-paths-k-markings", "all-paths"];

fn contest(name: &str) -> String {
    shared(&format!("mcc/{name}.pnml.gz"))
}

fn orbits(model: &str) -> Value {
    result(&["explore", model, "--symmetry", "--size-only"])
}

fn counts<const N: usize>(result: &Value, criteria: [&str; N]) -> [String; N] {
    criteria.map(|name| result["criteria"][name]["count"].as_str().unwrap_or("none").to_owned())
}

/// Checks the published size of the full graph, and returns the number of orbits.
fn lifts_to_the_published_size(name: &str) -> u64 {
    let row = rows("mcc/expected.tsv").into_iter().find(|row| row["instance"] == name).unwrap();
    let found = orbits(&contest(name));
    assert_eq!(found["unreduced"]["markings"], *row["states"], "{name}");
    assert_eq!(found["unreduced"]["arcs"], *row["edges"], "{name}");
    found["markings"].as_str().unwrap().parse().unwrap()
}

#[test]
fn the_data_base_of_three_sites_has_the_papers_classes() {
    for model in ["examples/database.cpnl", "examples/database-3.pnml"] {
        let found = result(&["count", &shared(model), "--symmetry"]);
        assert_eq!(found["group_order"], "6");
        assert_eq!(counts(&found, SIZES), ["7", "4", "4", "8"]);
        assert_eq!(counts(&found, PATHS), ["9", "11", "27", "none"]);
    }
}

#[test]
fn every_data_base_lifts_to_its_row() {
    let model = shared("examples/database.cpnl");
    for row in rows("paths/database.tsv") {
        let sites = format!("n={}", row["n"]);
        let count = |k| result(&["count", &model, "--symmetry", "--set", &sites, "-k", k]);
        let (found, columns) =
            (count("2"), |names: &[&str]| Vec::from_iter(names.iter().map(|&n| row[n].clone())));
        let [markings, _, bindings, arcs] = counts(&found["unreduced"], SIZES);
        assert_eq!(vec![markings, bindings, arcs], columns(&["markings", "bindings", "arcs"]));
        assert_eq!(
            counts(&found["unreduced"], PATHS)[..3],
            columns(&["loop_free", "simple", "k2"])
        );
        if row["n"] != "100" {
            assert_eq!(counts(&count("3")["unreduced"], PATHS)[2], row["k3"]);
        }
        assert_eq!(found["markings"], *row["q_classes"]);
        assert_eq!(counts(&found, PATHS)[..3], columns(&["q_loop_free", "q_simple", "q_k2"]));
    }
}

#[test]
fn shared_memory_has_the_same_orbits_with_and_without_colours() {
    for kind in ["COL", "PT"] {
        for (size, expected) in [(10, 201), (20, 801), (100, 20001)] {
            let name = format!("SharedMemory-{kind}-{size:06}");
            assert_eq!(lifts_to_the_published_size(&name), expected, "{name}");
        }
    }
}

#[test]
fn a_referendum_of_a_hundred_lifts() {
    assert_eq!(lifts_to_the_published_size("Referendum-COL-0100"), 5152);
    // Without colours, each voter's yes and no can change places too.
    assert_eq!(lifts_to_the_published_size("Referendum-PT-0100"), 102);
}

#[test]
#[ignore = "takes minutes"]
fn millions_of_orbits_lift() {
    for name in ["DatabaseWithMutex-COL-04", "DrinkVendingMachine-COL-10"] {
        assert!(lifts_to_the_published_size(name) > 1_000_000);
    }
}

/// Compares all that symmetry claims of the real net with a plain search.
fn agrees_with_a_plain_search(markings: Range<u64>) {
    let is_wanted = |size: &str| size.parse().is_ok_and(|size| markings.contains(&size));
    for row in rows("mcc/expected.tsv").into_iter().filter(|row| is_wanted(&row["states"])) {
        let (name, model) = (&row["instance"], contest(&row["instance"]));
        let both = |arguments: &[&str]| {
            [&[][..], &["--symmetry"]].map(|extra| result(&[arguments, &[&model], extra].concat()))
        };
        let [plain, reduced] = both(&["explore"]);
        let kept = ["dead_transitions", "live_transitions", "bounds"];
        for key in kept.into_iter().chain(["max_tokens_in_place", "max_tokens_per_marking"]) {
            assert_eq!(plain[key], reduced[key], "{name}: {key}");
        }
        assert_eq!(plain["dead_markings"], reduced["unreduced"]["dead_markings"], "{name}");

        let [plain, reduced] = both(&["count", "--effort", "0"]);
        let lifted = &reduced["unreduced"];
        assert_eq!(counts(&plain, SIZES), counts(lifted, SIZES), "{name}");
        for criterion in PATHS {
            let [(low, high), (least, most)] =
                [&plain, lifted].map(|each| range(&each["criteria"][criterion]));
            assert!(low <= most + 1e-6 && least <= high + 1e-6, "{name}: {criterion}");
            let [plain, lifted] = [&plain, lifted].map(|each| &each["criteria"][criterion]);
            if plain["kind"] == "exact" && lifted["kind"] == "exact" {
                assert_eq!(plain["count"], lifted["count"], "{name}: {criterion}");
            }
        }
    }
}

/// The logarithms between which a count lies.
fn range(answer: &Value) -> (f64, f64) {
    let log = || {
        let digits = answer["count"].as_str().unwrap();
        format!("0.{digits}").parse::<f64>().unwrap().log10() + digits.len() as f64
    };
    match answer["kind"].as_str().unwrap() {
        "exact" => (log(), log()),
        "at-least" => (log(), f64::INFINITY),
        "infinite" => (f64::INFINITY, f64::INFINITY),
        _ => ["lower_log10", "upper_log10"].map(|key| answer[key].as_f64().unwrap()).into(),
    }
}

#[test]
fn small_contest_nets_agree_with_a_plain_search() {
    agrees_with_a_plain_search(0..20_000);
}

#[test]
#[ignore = "takes minutes"]
fn larger_contest_nets_agree_with_a_plain_search() {
    agrees_with_a_plain_search(20_000..5_000_000);
}
