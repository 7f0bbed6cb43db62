//! CPN Tools models against their published figures, and nets through `.cpnl` and back.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use serde_json::Value;

use crate::support::{Folder, occurra, result};
use crate::{rows, shared};

/// The files that must be refused, each with a part of the message that shows the file's fault.
const AT_FAULT: &[(&str, &str)] = &[
    // Its generator wrote names such as `lbdSugar:2`, which are not ML.
    ("andy-generated.cpn.gz", "expected a type, but found `2`"),
    // Three arcs use a variable that it never declares.
    ("cpnide-edited.cpn.gz", "unknown name `i`"),
    // The files that it uses are not in the corpus.
    ("logistics.cpn.gz", "no file `logistics-event-handler.sml` beside the model"),
];

fn model(row: &HashMap<String, String>) -> String {
    shared(&format!("cpntools/{}", row["file"]))
}

#[test]
fn published_figures() {
    let rows = rows("cpntools/expected.tsv");
    let published: Vec<_> =
        rows.iter().filter(|row| row["timed"] == "n" && row["nodes"] != "?").collect();
    assert!(published.len() >= 17);
    for row in published {
        let found = result(&["explore", &model(row)]);
        let keys = ["markings", "arcs", "sccs", "dead_markings"];
        for (key, column) in keys.into_iter().zip(["nodes", "arcs", "scc_nodes", "dead_markings"]) {
            assert!(row[column] == "?" || found[key] == row[column], "{key} of {found}");
        }
    }
}

#[test]
fn published_fairness_and_arcs_between_components() {
    // How many transitions are impartial, fair, just and none of these.
    let published = [
        ("grid-g1", [1, 2, 5, 0]),
        ("grid-g2", [0, 2, 20, 0]),
        ("sample-dining-philosophers", [2, 0, 0, 0]),
        ("sample-database-n3", [4, 0, 0, 0]),
        ("sample-resource-allocation-og", [4, 0, 0, 1]),
        ("sample-simple-protocol-og", [2, 0, 0, 3]),
        ("metro-small", [12, 0, 0, 0]),
        ("metro-medium", [0, 0, 0, 38]),
        ("metro-large", [0, 0, 0, 38]),
    ];
    let report = |name| {
        result(&["explore", &shared(&format!("cpntools/{name}.cpn.gz")), "--report", "full"])
    };
    for (name, counts) in published {
        let found = report(name);
        let all = found["fairness"].as_object().unwrap();
        let count = |class: &str| all.values().filter(|found| *found == class).count();
        assert_eq!(["impartial", "fair", "just", "none"].map(count), counts, "{name}");
        let is = |class: &str, word: &str| {
            all.iter().all(|(it, found)| (found == class) == it.contains(word))
        };
        assert!(
            match name {
                "grid-g1" => is("impartial", "choosing") && is("fair", "reading"),
                "grid-g2" => is("fair", "reading"),
                "sample-resource-allocation-og" => is("none", "T1"),
                _ => true,
            },
            "{all:?}"
        );
    }
    let acyclic = report("websocket");
    assert_eq!(acyclic["fairness"], "no infinite occurrence sequences");
    assert_eq!(acyclic["scc_arcs"], acyclic["arcs"]);
}

/// The option that sets one parameter of a scaling row.
fn option(file: &str, parameter: &str) -> String {
    match parameter.split_once('=').unwrap() {
        ("limit", tokens) if file.starts_with("book") => format!("--marking=Limit={tokens}"),
        ("limit", tokens) => format!("--marking=Limit={tokens}`e"),
        ("packets", count) => {
            let packets = (1..=count.parse().unwrap()).map(|n: u32| format!("1`({n},\"p{n}\")"));
            format!("--set=AllPackets={}", packets.collect::<Vec<_>>().join("++"))
        }
        _ => format!("--set={parameter}"),
    }
}

fn scaling(markings: RangeInclusive<u64>) {
    let mut rows = rows("cpntools/scaling.tsv");
    rows.retain(|row| markings.contains(&row["nodes"].parse().unwrap()));
    assert!(!rows.is_empty());
    for row in rows {
        let options = row["parameters"].split(',').map(|parameter| option(&row["file"], parameter));
        let command = ["explore", "--size-only", "--json", &model(&row)].map(String::from);
        let found = occurra(command.into_iter().chain(options)).exits(0).json();
        assert!(
            found["markings"] == row["nodes"] && found["arcs"] == row["arcs"],
            "{row:?}: {found}"
        );
    }
}

#[test]
fn published_scaling() {
    scaling(0..=400_000);
}

#[test]
#[ignore = "72 million markings"]
fn published_scaling_of_the_largest() {
    scaling(400_001..=100_000_000);
}

#[test]
fn check_accepts_every_file_that_is_not_at_fault() {
    for row in rows("cpntools/expected.tsv") {
        let run = occurra(["check", "--quiet", &model(&row)]);
        match AT_FAULT.iter().find(|(file, _)| *file == row["file"]) {
            Some((_, fault)) => assert!(run.exits(2).stderr.contains(fault), "{}", row["file"]),
            None => drop(run.exits(0)),
        }
    }
}

fn without_model(mut result: Value) -> Value {
    result.as_object_mut().unwrap().remove("model");
    result
}

#[test]
fn the_data_base_counts_like_its_pnml_twin() {
    twins(2..=10);
}

#[test]
#[ignore = "2 million markings"]
fn the_largest_data_bases_count_like_their_pnml_twins() {
    twins(11..=12);
}

fn twins(sizes: RangeInclusive<u64>) {
    let sites =
        |n| (1..=n).map(|i| format!(r#"<feconstant id="d{i}" name="d{i}"/>"#)).collect::<String>();
    let pnml = std::fs::read_to_string(shared("examples/database-3.pnml")).unwrap();
    let folder = Folder::new();
    for n in sizes {
        let twin =
            result(&["count", &folder.write("twin.pnml", pnml.replace(&sites(3), &sites(n)))]);
        let ours =
            result(&["count", &shared("examples/database.cpnl"), "--set", &format!("n={n}")]);
        assert_eq!(ours["markings"], (1 + n * 3_u64.pow(n as u32 - 1)).to_string());
        assert_eq!(without_model(ours), without_model(twin), "n = {n}");
    }
}

/// Converts a model, and returns the new file.
fn converted(folder: &Folder, model: &str) -> String {
    folder.write("converted.cpnl", occurra(["convert", model]).exits(0).stdout)
}

/// The exit code and the whole graph, with every name, marking and binding in order.
fn graph(model: &str) -> (Option<i32>, String) {
    let run = occurra(["graph", model, "--max-markings", "500"]);
    (run.code, if run.code == Some(0) { run.stdout } else { String::new() })
}

/// Many of these nets are infinite or random, so a seeded run is compared as well as the graph.
#[test]
#[ignore = "four runs for each of 59 models"]
fn cpn_files_read_back_from_cpnl() {
    let folder = Folder::new();
    let walk = |model: &str| {
        let run = occurra(["simulate", model, "--steps", "200"]);
        (run.code, run.stdout)
    };
    for row in rows("cpntools/expected.tsv") {
        if AT_FAULT.iter().all(|(file, _)| *file != row["file"]) {
            let (model, copy) = (model(&row), converted(&folder, &model(&row)));
            assert!(graph(&model) == graph(&copy), "the graph of {model}");
            assert!(walk(&model) == walk(&copy), "a run of {model}");
        }
    }
}

#[test]
fn pnml_files_read_back_from_cpnl() {
    let small = rows("mcc/expected.tsv").into_iter().filter(|row| row["tier"] == "small");
    let contest = small.map(|row| shared(&format!("mcc/{}.pnml.gz", row["instance"])));
    let editors = rows("editors/expected.tsv").into_iter();
    let editors = editors.map(|row| shared(&format!("editors/{}", row["file"])));
    let folder = Folder::new();
    for model in contest.chain(editors.filter(|model| occurra(["check", model]).code == Some(0))) {
        let copy = converted(&folder, &model);
        assert!(graph(&model) == graph(&copy), "the graph of {model}");
        let report = |model| without_model(result(&["explore", model]));
        assert_eq!(report(&model), report(&copy), "{model}");
    }
}
