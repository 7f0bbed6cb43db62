//! Calls and tags in models, suites and pictures, and the criteria of sequences.

use serde_json::{Value, json};

use crate::support::{Folder, occurra, result};

const SQLITE: &str = "datasets/sqlite.cpnl";
const REDIS: &str = "datasets/redis-set.cpnl";
const DATABASE: &str = "datasets/database.cpnl";
const NAMED: [&str; 5] = [
    "all-arc-sequences",
    "all-transition-sequences",
    "all-calls",
    "all-call-sequences",
    "all-tags",
];

fn counts(arguments: &[&str]) -> String {
    let found = result(&[&["count"], arguments, &["--criterion", &NAMED.join(",")]].concat());
    NAMED.map(|name| found["criteria"][name]["count"].as_str().unwrap_or("?").to_owned()).join(" ")
}

#[test]
fn the_criteria_are_counted_when_they_are_named() {
    assert_eq!(counts(&[SQLITE]), "11060 114 32 684 1");
    assert_eq!(counts(&[REDIS, "--length=3"]), "23442 491 22 5704 0");
    assert_eq!(counts(&[DATABASE, "--length=3"]), "201 21 0 0 0");
    assert!(counts(&[DATABASE, "--length=3", "--engine=symbolic"]).starts_with("201 "));
    assert!(result(&["count", DATABASE])["criteria"]["all-calls"].is_null());
}

#[test]
fn generated_suites_cover_what_is_listed() {
    let folder = Folder::new();
    let suite = folder.path("suite.jsonl");
    for (model, criterion) in
        [REDIS, DATABASE].into_iter().flat_map(|it| NAMED.map(|name| (it, name)))
    {
        occurra(["generate", model, "--criterion", criterion, "-o", &suite]).exits(0);
        let found = result(&["cover", model, &suite, "--criterion", criterion, "--fail-under=100"]);
        let listed = occurra(["requirements", model, "--criterion", criterion, "--limit=20000"])
            .exits(0)
            .stdout;
        assert_eq!(
            found["criteria"][criterion]["count"],
            listed.lines().count().to_string(),
            "{criterion}"
        );
    }
}

#[test]
fn a_suite_of_calls_survives_new_inner_names_and_conversion() {
    let folder = Folder::new();
    let (suite, again) = (folder.path("suite.jsonl"), folder.path("again.cpnl"));
    occurra(["generate", SQLITE, "--criterion=all-arcs", "-o", &suite]).exits(0);
    let text = std::fs::read_to_string(&suite).unwrap();
    assert!(
        text.contains(r#"{"call":"select","args":{"conn":2},"result":{"Row":0}}"#)
            && !text.contains("stored")
    );
    let renamed = include_str!("../../datasets/sqlite.cpnl")
        .replace("stored", "kept")
        .replace("commitBusy", "blockedCommit");
    occurra(["convert", &folder.write("renamed.cpnl", renamed), "-o", &again]).exits(0);
    occurra(["cover", &again, &suite, "--criterion=all-arcs,all-tags", "--fail-under=100"])
        .exits(0);
}

#[test]
fn a_file_gives_calls_to_a_model_of_any_format() {
    let folder = Folder::new();
    let net = folder.write(
        "net.cpnl",
        "place p = 1; place q; transition go { in p; out q; } transition back { in q; out p; }",
    );
    let pnml = folder.path("net.pnml");
    occurra(["convert", &net, "-o", &pnml]).exits(0);
    let calls =
        folder.write("calls.cpnl", "transition go { call go () returns 1; covers \"R1\"; }\r\n");
    assert_eq!(counts(&[&pnml, "--calls", &calls]), "4 4 1 2 1");
    let wrong = folder.write("wrong.cpnl", "\ntransition og { call go (); }");
    assert!(
        occurra(["count", &pnml, "--calls", &wrong]).exits(2).stderr.contains("wrong.cpnl:2:12")
    );
}

#[test]
fn the_new_words_stay_free_as_names() {
    let folder = Folder::new();
    let text = "val call = 1; val returns = 2; val covers = 1; place p = returns; transition t { in p: call; out p: covers }";
    assert_eq!(result(&["explore", &folder.write("names.cpnl", text)])["arcs"], "1");
}

#[test]
fn a_step_that_is_not_enabled_says_what_it_lacks() {
    let folder = Folder::new();
    let said = |model, step: Value| {
        let run = occurra([
            "cover",
            model,
            &folder.write("suite.jsonl", json!({"steps": [step]}).to_string()),
        ]);
        assert_ne!(run.code, Some(0));
        run.stdout + &run.stderr
    };
    let guard = said(SQLITE, json!({"call": "rollback", "args": {"conn": 1}}));
    assert!(guard.contains("lock (conn, all) <> Auto"), "{guard}");
    let token = said(DATABASE, json!({"transition": "RA", "binding": {"s": "d(1)"}}));
    assert!(token.contains("Waiting") || token.contains("Acknowledged"), "{token}");
}

#[test]
fn tests_end_where_a_condition_holds_and_stale_ones_are_dropped() {
    let folder = Folder::new();
    let (suite, more) = (folder.path("suite.jsonl"), folder.path("more.jsonl"));
    occurra([
        "generate",
        DATABASE,
        "--criterion=all-markings",
        "--until",
        "size Waiting = 0",
        "-o",
        &suite,
    ])
    .exits(0);
    for line in std::fs::read_to_string(&suite).unwrap().lines() {
        let test: Value = serde_json::from_str(line).unwrap();
        assert_eq!(test["steps"].as_array().unwrap().last().unwrap()["transition"], "RA");
    }
    let extend = [
        "generate",
        DATABASE,
        "--set=n=2",
        "--criterion=all-arcs",
        "--extend",
        &suite,
        "-o",
        &more,
    ];
    assert_ne!(occurra(extend).code, Some(0));
    occurra([&extend[..], &["--drop-stale"]].concat()).exits(0);
    occurra(["cover", DATABASE, &more, "--set=n=2", "--criterion=all-arcs", "--fail-under=100"])
        .exits(0);
}

#[test]
fn only_what_a_tester_sees_kills_a_mutant() {
    let folder = Folder::new();
    let killed = |call: &str| {
        let text = format!(
            "colset N = int with 0..3; var n : N; place count : N = 0;
             transition tick {{ {call} in count: n; out count: (n + 1) mod 4; }}"
        );
        let found =
            result(&["mutate", &folder.write("net.cpnl", text), "--blind", "--criterion=all-arcs"]);
        (
            found["suites"][0]["killed"].as_str().unwrap().parse::<u32>().unwrap(),
            found["notes"].to_string(),
        )
    };
    let (hidden, shown, bound) =
        (killed("call tick () returns true;"), killed("call tick () returns n;"), killed(""));
    assert!(hidden.0 < shown.0 && hidden.0 < bound.0, "{hidden:?} {shown:?} {bound:?}");
    assert!(bound.1.contains("binding"));
}

#[test]
fn pictures_show_calls_and_stay_narrow() {
    let folder = Folder::new();
    let drawn = |arguments: &[&str]| {
        occurra([arguments, &["-o", &folder.path("picture.svg")]].concat()).exits(0);
        let svg = std::fs::read_to_string(folder.path("picture.svg")).unwrap();
        let width = svg.split("width=\"").nth(1).unwrap().split('"').next().unwrap();
        (width.parse::<f64>().unwrap(), svg)
    };
    let (width, svg) = drawn(&["graph", SQLITE]);
    assert!(width < 4000.0 && svg.contains("select(1)"), "{width}");
    let (width, svg) = drawn(&["graph", SQLITE, "--view", "lock (c(1), ms_to_col Conns)"]);
    assert!(width < 2500.0 && svg.contains(">Pending<"), "{width}");
    assert!(drawn(&["convert", SQLITE]).1.contains("commit(conn) → Busy"));
    let net =
        folder.write("net.cpnl", "place p = 2; place q; transition t { silent; in p; out q; }");
    let dot = occurra(["graph", &net, "--view", "(p, q > 0)"]).exits(0).stdout;
    assert!(dot.contains("(1,true)") && dot.contains("τ t"), "{dot}");
    assert!(occurra(["graph", &net, "--view", "fn x => x"]).exits(2).stderr.contains("--view"));
}
