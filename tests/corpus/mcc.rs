//! The published figures of the Model Checking Contest.

use std::collections::HashMap;

use serde_json::Value;

use crate::support::{occurra, result};
use crate::{rows, shared};

type Row = HashMap<String, String>;

fn tier(name: &str) -> Vec<Row> {
    let rows: Vec<_> =
        rows("mcc/expected.tsv").into_iter().filter(|row| row["tier"] == name).collect();
    assert!(!rows.is_empty());
    rows
}

fn model(row: &Row) -> String {
    shared(&format!("mcc/{}.pnml.gz", row["instance"]))
}

/// A result's figures under the table's headings.
fn figures(result: &Value) -> [(&'static str, Option<String>); 7] {
    let text = |key: &str| result[key].as_str().map(str::to_owned);
    let verdict = |verdict: Option<bool>| verdict.map(|verdict| verdict.to_string());
    [
        ("states", text("markings")),
        ("edges", text("arcs")),
        ("max_tokens_in_place", text("max_tokens_in_place")),
        ("max_tokens_per_marking", text("max_tokens_per_marking")),
        ("deadlock", verdict(text("dead_markings").map(|dead| dead != "0"))),
        ("quasi_live", verdict(result["dead_transitions"].as_array().map(Vec::is_empty))),
        ("live", verdict(result["live"].as_bool())),
    ]
}

/// Compares the first `count` figures of each row, and reports every difference.
fn compare(rows: &[Row], options: &[&str], count: usize) {
    let mut differences = Vec::new();
    for row in rows {
        let found = result(&[&["explore", &model(row)], options].concat());
        for (heading, figure) in figures(&found).into_iter().take(count) {
            let (instance, published) = (&row["instance"], &row[heading]);
            if published != "?" && figure.as_ref() != Some(published) {
                differences.push(format!("{instance}: {heading} is {published}, not {figure:?}"));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn small_nets_give_all_seven_figures() {
    compare(&tier("small"), &[], 7);
}

#[test]
fn medium_nets_give_all_seven_figures() {
    compare(&tier("medium"), &[], 7);
}

/// Diagrams may be far slower than listing, so only the rows that they finish soon are compared.
fn diagrams_agree_with_listing(rows: &[Row], seconds: &str) -> usize {
    let agrees = |row: &&Row| {
        let model = model(row);
        let run = occurra(["explore", &model, "--json", "--engine=symbolic", "--timeout", seconds]);
        let symbolic = run.json();
        if symbolic["complete"] != true {
            return false;
        }
        let listed = result(&["explore", &model, "--engine=explicit"]);
        for (key, figure) in symbolic.as_object().unwrap() {
            let may_differ = ["engine", "notes", "first_dead_markings"].contains(&&**key);
            assert!(may_differ || *figure == listed[key], "{model}: {key}");
        }
        true
    };
    let agreeing = rows.iter().filter(agrees).count();
    println!("{agreeing} of {} rows", rows.len());
    agreeing
}

#[test]
fn diagrams_agree_with_listing_on_small_nets() {
    assert!(diagrams_agree_with_listing(&tier("small"), "5") >= 35);
}

#[test]
#[ignore = "minutes"]
fn diagrams_agree_with_listing_on_medium_nets() {
    assert!(diagrams_agree_with_listing(&tier("medium"), "30") >= 15);
}

#[test]
#[ignore = "many minutes and gigabytes"]
fn large_nets_give_their_sizes() {
    let mut rows = tier("large");
    rows.retain(|row| row["states"] != "?");
    compare(&rows, &["--size-only", "--engine=explicit"], 2);
}

#[test]
fn unbounded_nets_never_get_a_finite_count() {
    for row in tier("unbounded") {
        let run = occurra(["explore", "--json", "--max-markings", "200000", &model(&row)]);
        match run.code {
            Some(0) => assert_eq!(run.json()["markings"], "infinite", "{}", row["instance"]),
            _ => assert_eq!(run.exits(3).json()["complete"], false, "{}", row["instance"]),
        }
    }
}

#[test]
fn every_net_is_read() {
    let models: Vec<_> = rows("mcc/expected.tsv").iter().map(model).collect();
    occurra(["check"].into_iter().chain(models.iter().map(String::as_str))).exits(0);
}
