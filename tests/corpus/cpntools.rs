//! CPN Tools models against their published figures, and nets through `.cpnl` and back.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use serde_json::Value;

use crate::support::{Folder, occurra, result};
use crate::{rows, shared};

/// The files that must be refused, each with a part of the message that shows the file's fault.
const AT_FAULT: &[(&str, &str)] = &[];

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
    let sites =
        |n| (1..=n).map(|i| format!(r#"<feconstant id="d{i}" name="d{i}"/>"#)).collect::<String>();
    let pnml = std::fs::read_to_string(shared("examples/database-3.pnml")).unwrap();
    let folder = Folder::new();
    for n in 2..=12 {
        let twin =
            result(&["count", &folder.write("twin.pnml", pnml.replace(&sites(3), &sites(n)))]);
        let ours =
            result(&["count", &shared("examples/database.cpnl"), "--set", &format!("n={n}")]);
        assert_eq!(ours["markings"], (1 + n * 3_u64.pow(n as u32 - 1)).to_string());
        assert_eq!(without_model(ours), without_model(twin), "n = {n}");
    }
}
