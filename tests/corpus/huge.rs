//! Nets that cannot be listed. The ignored checks are timed, and print a line for each net:
//! `cargo test --release --test corpus huge -- --ignored --nocapture --test-threads 1`.

use std::collections::HashMap;
use std::time::Instant;

use serde_json::Value;

use crate::support::{Folder, occurra, result};
use crate::{rows, shared};

type Row = HashMap<String, String>;

fn model(row: &Row) -> String {
    shared(&format!("huge/{}.pnml.gz", row["instance"]))
}

/// Whether a run gives the size of the graph within its limits. If it does, that must be right.
fn gives_size(arguments: &[&str], markings: &str, arcs: &str) -> bool {
    let started = Instant::now();
    let found = occurra(arguments.iter().chain(&["--json"])).json();
    let ending = found["stopped_by"].as_str().unwrap_or("complete");
    println!("{:6.2} s {ending:8} {}", started.elapsed().as_secs_f64(), arguments[1]);
    let is_complete = found["complete"] == true;
    assert!(!is_complete || (found["markings"] == markings && found["arcs"] == arcs), "{found}");
    is_complete
}

fn counted(rows: &[Row], limits: &[&str]) -> usize {
    let is_counted = |row: &&Row| {
        let model = model(row);
        gives_size(
            &[&["explore", &model, "--size-only"], limits].concat(),
            &row["markings"],
            &row["arcs"],
        )
    };
    rows.iter().filter(is_counted).count()
}

/// Whether `generate` gives a suite that `cover` puts at 100% of the transitions.
fn is_covered(row: &Row, seconds: &str) -> bool {
    let folder = Folder::new();
    let (model, suite) = (model(row), folder.path("suite.jsonl"));
    let options =
        ["--criterion", "all-transitions", "--json", "--memory", "4G", "--timeout", seconds];
    let started = Instant::now();
    let generated = occurra(["generate", &model, "-o", &suite].iter().chain(&options));
    let coverage = (generated.code == Some(0))
        .then(|| occurra(["cover", &model, &suite].iter().chain(&options)));
    let coverage = coverage.filter(|run| run.code == Some(0)).map_or(Value::Null, |run| run.json());
    println!(
        "{:6.2} s {:>10} steps {model}",
        started.elapsed().as_secs_f64(),
        coverage["steps"].as_str().unwrap_or("-")
    );
    let percent = &coverage["criteria"]["all-transitions"]["percent"];
    assert!(percent.is_null() || *percent == 100.0, "{coverage}");
    !percent.is_null()
}

/// The rows that the corpus's own trial solved within a twentieth of a second.
fn quick_rows() -> Vec<Row> {
    let mut rows = rows("huge/expected.tsv");
    rows.retain(|row| row["trial_seconds"].parse().is_ok_and(|seconds: f64| seconds < 0.05));
    assert!(rows.len() >= 30);
    rows
}

#[test]
fn quick_nets_have_their_published_sizes() {
    let rows = quick_rows();
    assert_eq!(counted(&rows, &["--memory", "4G"]), rows.len());
}

#[test]
fn quick_nets_get_adequate_suites() {
    assert!(quick_rows().iter().step_by(3).all(|row| is_covered(row, "300")));
}

#[test]
fn paths_are_exact_where_the_quotient_is_small() {
    let referendum = shared("mcc/Referendum-PT-0100.pnml.gz");
    for model in [&[&*referendum][..], &["datasets/database.cpnl", "--set", "n=100"]] {
        let counts = result(&[&["count"], model].concat());
        assert_eq!(counts["reductions"], Value::Array(Vec::new()));
        for (criterion, count) in counts["criteria"].as_object().unwrap() {
            assert!(
                count["kind"] == "exact" || count["kind"] == "infinite",
                "{criterion} of {model:?}"
            );
        }
    }
}

#[test]
#[ignore = "timed: five minutes"]
fn three_in_four_are_counted_in_ten_seconds() {
    assert!(counted(&rows("huge/expected.tsv"), &["--timeout", "10", "--memory", "4G"]) >= 75);
}

#[test]
#[ignore = "timed: twenty minutes"]
fn more_are_counted_in_a_minute() {
    assert!(counted(&rows("huge/expected.tsv"), &["--timeout", "60", "--memory", "16G"]) >= 88);
}

#[test]
#[ignore = "timed: ten minutes"]
fn nine_in_ten_large_contest_nets_are_counted_in_a_minute() {
    let mut rows = rows("mcc/expected.tsv");
    rows.retain(|row| {
        ["large", "huge"].contains(&&*row["tier"]) && row["states"] != "?" && row["edges"] != "?"
    });
    let is_counted = |row: &&Row| {
        let model = shared(&format!("mcc/{}.pnml.gz", row["instance"]));
        gives_size(
            &["count", &model, "--criterion", "all-arcs", "--timeout", "60"],
            &row["states"],
            &row["edges"],
        )
    };
    assert!(10 * rows.iter().filter(is_counted).count() >= 9 * rows.len());
}

#[test]
#[ignore = "timed: ten minutes"]
fn most_get_a_suite_for_all_transitions() {
    assert!(rows("huge/expected.tsv").iter().filter(|row| is_covered(row, "10")).count() >= 60);
}
