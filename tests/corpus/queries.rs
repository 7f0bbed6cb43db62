//! `verify` on the formulas of the Model Checking Contest. The ignored checks are timed, and print a
//! line for each file: `cargo test --release --test corpus queries -- --ignored --nocapture
//! --test-threads 1`. `NETS=Peterson,Kanban` keeps the nets whose name has one of these words.

use std::collections::BTreeMap;
use std::time::Instant;

use serde_json::Value;

use crate::support::{Folder, occurra};
use crate::{rows, shared};

/// The contest's global properties, with our names for them.
const GLOBAL: [(&str, &str); 5] = [
    ("ReachabilityDeadlock", "deadlock-free"),
    ("OneSafe", "one-safe"),
    ("StableMarking", "stable-marking"),
    ("QuasiLiveness", "quasi-live"),
    ("Liveness", "live"),
];

/// The published answers by id.
type Expected = BTreeMap<String, String>;

/// For each net of a tier, the answers of each examination. The global properties count as one.
fn tier(name: &str) -> BTreeMap<String, BTreeMap<String, Expected>> {
    let filter = std::env::var("NETS").unwrap_or_default();
    let mut nets = BTreeMap::<_, BTreeMap<_, Expected>>::new();
    for row in rows("queries/expected.tsv").into_iter().filter(|row| row["tier"] == name) {
        let (examination, id, answer) =
            match (GLOBAL.iter().find(|it| it.0 == row["id"]), &*row["answer"]) {
                (Some((_, "deadlock-free")), "true") => ("Global", "deadlock-free", "false"),
                (Some((_, "deadlock-free")), "false") => ("Global", "deadlock-free", "true"),
                (Some((_, name)), answer) => ("Global", *name, answer),
                (None, answer) => (
                    &*row["examination"],
                    &*row["id"],
                    if answer == "inf" { "infinite" } else { answer },
                ),
            };
        let of_net = nets.entry(row["instance"].clone()).or_default();
        of_net.entry(examination.to_owned()).or_default().insert(id.to_owned(), answer.to_owned());
    }
    nets.retain(|net, _| filter.split(',').any(|word| net.contains(word)));
    nets
}

fn model(net: &str) -> String {
    shared(&format!("queries/{net}/model.pnml.gz"))
}

/// The properties of some examinations that one run decides. Each must have its published answer.
fn decided<'a>(
    net: &str,
    all: impl IntoIterator<Item = (&'a String, &'a Expected)>,
    options: &[&str],
) -> Vec<Value> {
    let (mut words, mut expected) =
        (vec!["verify".to_owned(), model(net), "--json".to_owned()], Expected::new());
    for (examination, answers) in all {
        match &**examination {
            "Global" => words.extend(answers.keys().map(|name| format!("--standard={name}"))),
            _ => words.push(shared(&format!("queries/{net}/{examination}.xml.gz"))),
        }
        expected.extend(answers.clone());
    }
    let found = occurra(words.iter().map(String::as_str).chain(options.iter().copied())).json();
    assert!(found["error"].is_null(), "{found}");
    let mut properties = found["properties"].as_array().cloned().unwrap_or_default();
    properties.retain(|property| property["answer"] != "unknown");
    for property in &properties {
        let published = &expected[property["name"].as_str().unwrap()];
        assert!(
            published == "?" || property["answer"] == **published,
            "{net}: {} by {}",
            property["name"],
            property["method"]
        );
    }
    properties
}

#[test]
fn the_example_has_the_answers_in_its_comments() {
    let files = ["database.cpnl", "database-properties.cpnl"]
        .map(|name| shared(&format!("examples/{name}")));
    let found = occurra(["verify", &files[0], &files[1], "--json"]).exits(1).json();
    let answers =
        found["properties"].as_array().unwrap().iter().map(|it| it["answer"].as_str().unwrap());
    assert!(answers.eq(["true", "true", "false", "2", "true", "true", "true", "false"]), "{found}");
}

#[test]
fn a_huge_net_gets_the_same_bytes_on_any_threads() {
    let run = |threads| {
        let arguments =
            ["verify", "datasets/database.cpnl", "datasets/database-properties.cpnl", "--set=n=20"];
        occurra([&arguments[..], &["--json", "--threads", threads]].concat()).exits(1).stdout
    };
    let printed = run("1");
    assert!(!printed.contains("unknown") && printed.contains("state-equation"), "{printed}");
    assert_eq!(printed, run("3"));
}

#[test]
fn an_unbounded_workflow_net_is_not_sound() {
    let text = "place start = 1; place a, b, done; final marking done = 1;
        transition split { in start; out a, b; } transition join { in a, b; out done; }
        transition more { read a; out b; }";
    let folder = Folder::new();
    let found = occurra(["verify", &folder.write("flow.cpnl", text), "--standard=sound", "--json"]);
    assert!(found.exits(1).json()["properties"][0]["reason"].is_string());
}

#[test]
fn the_listed_tier_has_its_answers_and_its_traces_replay() {
    let folder = Folder::new();
    let suite = folder.path("traces.jsonl");
    for (net, all) in tier("listed") {
        assert_eq!(decided(&net, &all, &["-o", &suite]).len(), 117, "{net}");
        let replay = ["cover", &model(&net), &suite, "--criterion", "all-transitions", "--json"];
        assert_ne!(occurra(replay).exits(0).json()["tests"], "0");
    }
}

#[test]
#[ignore = "timed: five minutes"]
fn each_engine_alone_has_the_answers_of_the_listed_tier() {
    for (net, all) in tier("listed") {
        assert_eq!(decided(&net, &all, &["--engine", "explicit"]).len(), 117, "{net}");
        println!(
            "{:3} by diagrams {net}",
            decided(&net, &all, &["--engine", "symbolic", "--timeout", "10"]).len()
        );
    }
}

/// Runs each file whose name starts with `kind`, and asserts the percent of formulas decided.
fn decides_of_huge_tier(kind: &str, percent: usize) {
    let (mut found, mut asked) = (0, 0);
    for (net, all) in tier("huge") {
        for file in all.iter().filter(|(name, _)| name.starts_with(kind)) {
            let started = Instant::now();
            let decided = decided(&net, [file], &["--timeout", "10", "--memory", "4G"]);
            let mut methods = BTreeMap::<_, usize>::new();
            decided
                .iter()
                .for_each(|it| *methods.entry(it["method"].as_str().unwrap()).or_default() += 1);
            println!(
                "{:5.1} s {:2} {net} {} {methods:?}",
                started.elapsed().as_secs_f64(),
                decided.len(),
                file.0
            );
            (found, asked) = (found + decided.len(), asked + file.1.len());
        }
    }
    println!("{found} of {asked}");
    assert!(100 * found >= percent * asked);
}

#[test]
#[ignore = "timed: ten minutes"]
fn huge_reachability() {
    decides_of_huge_tier("Reachability", 88);
}

#[test]
#[ignore = "timed: five minutes"]
fn huge_bounds() {
    decides_of_huge_tier("UpperBounds", 80);
}

#[test]
#[ignore = "timed: ten minutes"]
fn huge_ltl() {
    decides_of_huge_tier("LTL", 78);
}

#[test]
#[ignore = "timed: ten minutes"]
fn huge_ctl() {
    decides_of_huge_tier("CTL", 50);
}

#[test]
#[ignore = "timed: five minutes"]
fn huge_global_properties() {
    decides_of_huge_tier("Global", 50);
}
