//! Path counts against the reference tables.

use std::collections::HashMap;

use serde_json::Value;

use crate::support::{occurra, result};
use crate::{rows, shared};

/// The effort at which every figure of the table is exact.
const ENOUGH: &str = "200";

/// Cells that the table leaves open, each found by two methods or two orders of the arcs.
const FILLED: &[(&str, &str, &str)] = &[
    ("cycles2-4.pnml", "2", "7527557640001"),
    ("grid-4.pnml", "3", "2476702111656845"),
    ("tokenring-3.pnml", "2", "219815064092"),
];

/// The columns of the tables, with their criteria and values of k.
const COLUMNS: [(&str, &str, &str); 4] = [
    ("loop_free", "all-loop-free-paths", "1"),
    ("simple", "all-simple-paths", "1"),
    ("k2", "all-paths-k-markings", "2"),
    ("k3", "all-paths-k-markings", "3"),
];

type Row = HashMap<String, String>;

fn count(file: &str, k: &str, options: &[&str]) -> Value {
    result(&[&["count", &shared(&format!("paths/{file}")), "-k", k], options].concat())
}

/// Calls `check` with the answer and the figure of each known cell that `wanted` picks.
fn each_cell(
    options: &[&str],
    wanted: impl Fn(&Row, &str) -> bool,
    check: impl Fn(&Value, &str) -> bool,
) {
    for row in rows("paths/expected.tsv") {
        let mut found = HashMap::new();
        for (column, criterion, k) in COLUMNS {
            if row[column] != "?" && wanted(&row, column) {
                let found = found.entry(k).or_insert_with(|| count(&row["file"], k, options));
                let answer = &found["criteria"][criterion];
                assert!(check(answer, &row[column]), "{} {column}: {answer}", row["file"]);
            }
        }
    }
}

fn is_exact(answer: &Value, figure: &str) -> bool {
    answer["kind"] == "exact" && answer["count"] == figure
}

fn bounds(answer: &Value) -> std::ops::RangeInclusive<f64> {
    answer["lower_log10"].as_f64().unwrap()..=answer["upper_log10"].as_f64().unwrap()
}

fn encloses(answer: &Value, figure: &str) -> bool {
    is_exact(answer, figure)
        || (answer["kind"] == "bounded"
            && bounds(answer).contains(&figure.parse::<f64>().unwrap().log10()))
}

#[test]
fn small_nets_and_the_data_base_are_exact_at_the_default_effort() {
    let small = |row: &Row, column: &str| {
        row["file"].starts_with("database")
            || (row["markings"].parse::<u32>().unwrap() <= 40 && !column.starts_with('k'))
    };
    each_cell(&[], small, is_exact);
}

#[test]
fn bounds_at_no_effort_enclose_every_figure() {
    each_cell(&["--effort", "0"], |_, _| true, encloses);
}

#[test]
#[ignore = "a minute"]
fn bounds_at_the_default_effort_enclose_every_figure() {
    each_cell(&[], |_, _| true, encloses);
    each_cell(&["--bounds-only"], |_, _| true, encloses);
}

#[test]
#[ignore = "some minutes"]
fn every_figure_is_exact_with_enough_effort() {
    each_cell(&["--effort", ENOUGH], |_, _| true, is_exact);
    for (file, k, figure) in FILLED {
        let answer = &count(file, k, &["--effort", ENOUGH])["criteria"]["all-paths-k-markings"];
        assert!(is_exact(answer, figure), "{file}, k = {k}: {answer}");
    }
}

#[test]
fn bounds_alone_beat_the_reference_bounds() {
    let table = [
        ("grid-9.pnml", 13.6, 17.23, 32.4),
        ("philosophers-8.pnml", 10.5, 13.88, 21.4),
        ("rwcount-5.pnml", 10.3, 11.96, 23.4),
    ];
    for (file, lower, exact, upper) in table {
        let found = count(file, "1", &["--bounds-only"]);
        let found = bounds(&found["criteria"]["all-loop-free-paths"]);
        assert!(lower < *found.start() && *found.end() < upper, "{file}: {found:?}");
        assert!(*found.start() < exact + 0.01 && exact < *found.end(), "{file}: {found:?}");
    }
}

#[test]
fn bounds_and_estimates_are_the_same_on_any_number_of_threads() {
    let net = shared("paths/grid-9.pnml");
    let on =
        |threads| occurra(["count", &net, "--estimate", "--json", "--threads", threads]).exits(0);
    assert_eq!(on("1").stdout, on("16").stdout);
}

#[test]
#[ignore = "some minutes"]
fn every_small_and_medium_contest_net_has_finite_counts() {
    for row in
        rows("mcc/expected.tsv").iter().filter(|row| ["small", "medium"].contains(&&*row["tier"]))
    {
        let found = result(&["count", &shared(&format!("mcc/{}.pnml.gz", row["instance"]))]);
        for (_, criterion, _) in COLUMNS {
            let kind = &found["criteria"][criterion]["kind"];
            assert!(kind == "exact" || kind == "bounded", "{}: {criterion}", row["instance"]);
        }
    }
}
