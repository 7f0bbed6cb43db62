//! `test`, on real SQLite and on implementations that follow random models.
#![cfg(unix)]

use std::fmt::Write;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use serde_json::{Value, json};

use crate::support::{Folder, Run, occurra, result};

const SQLITE: &str = "datasets/sqlite.cpnl";

fn python(command: &[&str], script: &[&str]) -> Run {
    occurra([command, &["--json", "--", "python3", "-B"], script].concat())
}

fn on_sqlite(command: &[&str]) -> Run {
    python(command, &["scripts/sqlite_adapter.py"])
}

fn covered(found: &Value) -> f64 {
    let criterion = found["criteria"].as_object().unwrap().values().next().unwrap();
    let number = |key: &str| criterion[key].as_str().unwrap().parse::<f64>().unwrap();
    number("covered") / number("count")
}

/// An adapter that keeps `state`, and answers a call with the Python expression `result`.
fn adapter(folder: &Folder, result: &str) -> String {
    let text = format!(
        "import json, sys, uuid
for line in sys.stdin:
    r = json.loads(line)
    if r['action'] == 'reset': state = []; result = None
    else: name, args = r['name'], r['args']; result = {result}
    print(json.dumps({{'ok': True, 'result': result}}), flush=True)"
    );
    folder.write("adapter.py", text)
}

#[test]
fn real_sqlite_passes_with_every_arc_covered() {
    let folder = Folder::new();
    let record = folder.path("ran.jsonl");
    for n in ["n=2", "n=1"] {
        let found = on_sqlite(&["test", SQLITE, "--set", n, "--record", &record]).exits(0).json();
        assert_eq!((&found["verdict"], covered(&found)), (&json!("pass"), 1.0));
        assert_eq!(
            covered(&result(&["cover", SQLITE, &record, "--set", n, "--criterion", "all-arcs"])),
            1.0
        );
    }
    let stale = occurra(["cover", SQLITE, &record]);
    assert!(stale.stderr.contains("n=1"));
}

#[test]
fn a_wrong_model_of_a_blocked_commit_fails_and_is_shrunk() {
    let folder = Folder::new();
    let right = include_str!("../../datasets/sqlite.cpnl");
    let model = folder
        .write("wrong.cpnl", right.replace("set (conn, Pending, mine (conn, all), all)", "all"));
    let failures = folder.path("failures.jsonl");
    for seed in 0..3 {
        let words =
            ["test", &model, "--seed", &seed.to_string(), "--fail-fast", "--failures", &failures];
        let found = on_sqlite(&words).exits(1).json();
        let failure = &found["failures"][0];
        assert!(failure["shrunk"].as_array().unwrap().len() <= 7, "{seed}: {failure}");
        assert_eq!(
            (&failure["actual"], failure["expected"]["Row"].is_number()),
            (&json!("Busy"), true)
        );
    }
    let again = on_sqlite(&["run", &model, &failures, "--shrink"]).exits(1).json();
    assert!(again["tests"][0]["shrunk"].is_array(), "{again}");
}

#[test]
fn after_a_failure_the_rest_is_covered() {
    let found =
        python(&["test", SQLITE], &["scripts/sqlite_faults.py", "hides-busy"]).exits(1).json();
    let failures = found["failures"].as_array().unwrap();
    assert!(failures.len() > 1 && failures.iter().all(|it| it["cause"] == failures[0]["cause"]));
    assert_eq!(found["ended_by"], "gave-up");
    assert!((0.7..1.0).contains(&covered(&found)));
}

/// Two state machines. A third of the transitions are internal, and several share each call.
fn random_model(seed: u64) -> String {
    let random = &mut Pcg64::seed_from_u64(seed);
    let mut text = "colset BIT = int with 0..1; var x, y : BIT; place bit : BIT = 0;
        place a0, b0 = 1; place a1, a2, a3, b1, b2, b3;"
        .to_owned();
    for number in 0..14 {
        let (machine, from) = (["a", "b"][number % 2], number / 2 % 4);
        let to = if number < 8 { (from + 1) % 4 } else { random.random_range(0..4) };
        let (name, result) =
            (random.random_range(0..2), ["0", "1", "y"][random.random_range(0..3)]);
        let clauses = match random.random_range(0..3) {
            0 if number > 0 => String::new(),
            1 => format!("call f{name} () returns {result}; read bit: y;"),
            _ => format!("call g{name} (x) returns {result}; in bit: y; out bit: x;"),
        };
        _ = writeln!(
            text,
            "transition t{number} {{ {clauses} in {machine}{from}; out {machine}{to}; }}"
        );
    }
    text
}

#[test]
fn an_implementation_that_follows_a_random_model_never_fails() {
    let (folder, mut steps, mut caught, mut inconclusive) = (Folder::new(), 0, 0, 0);
    let (graph, suite) = (folder.path("graph.json"), folder.path("suite.jsonl"));
    let follower = ["tests/cli/follower.py", &graph, "faulty"];
    for seed in 0..20 {
        let model = folder.write("random.cpnl", random_model(seed));
        occurra(["graph", &model, "-o", &graph]).exits(0);
        let criterion =
            ["all-arcs", "all-call-sequences", "all-transition-sequences"][seed as usize % 3];
        let words = ["test", &model, "--steps=300", "--fail-fast", "--criterion", criterion];
        steps += python(&words, &follower[..2]).exits(0).json()["steps"]
            .as_str()
            .unwrap()
            .parse::<u32>()
            .unwrap();
        caught += u32::from(python(&words, &follower).json()["verdict"] == "fail");
        occurra(["generate", &model, "--criterion=all-calls", "-o", &suite]).exits(0);
        inconclusive += u32::from(
            python(&["run", &model, &suite], &follower[..2]).exits(0).json()["inconclusive"] != "0",
        );
    }
    assert!(steps > 2000 && caught > 14 && inconclusive > 5, "{steps} {caught} {inconclusive}");
}

#[test]
fn a_choice_that_is_never_made_is_given_up_and_named() {
    let folder = Folder::new();
    let text = "place p = 1; transition heads { call toss () returns true; read p; }
        transition tails { call toss () returns false; read p; }";
    let (model, script) = (folder.write("coin.cpnl", text), adapter(&folder, "True"));
    let words = ["test", &model, "--criterion=all-transitions"];
    let found = python(&words, &[&script]).exits(0).json();
    assert_eq!((&found["ended_by"], covered(&found)), (&json!("gave-up"), 0.5));
    assert!(
        found["criteria"]["all-transitions"]["missing"].to_string().contains("tails"),
        "{found}"
    );
    python(&[&words[..], &["--fail-under=100"]].concat(), &[&script]).exits(1);

    let suite = folder
        .write("suite.jsonl", r#"{"steps": [{"call": "toss", "args": {}, "result": false}]}"#);
    assert_eq!(python(&["run", &model, &suite], &[&script]).exits(0).json()["inconclusive"], "1");
    python(&["run", &model, &suite, "--fail-on=inconclusive"], &[&script]).exits(1);
}

#[test]
fn ids_that_the_implementation_makes_up_come_from_its_answers() {
    let folder = Folder::new();
    let text = "colset ID = string; var id : ID; place live : ID;
        transition create { call create () returns id; out live: id; }
        transition delete { call delete (id) returns true; in live: id; }";
    let model = folder.write("ids.cpnl", text);
    let store = |deleted: &str| {
        let create = "(state.append(str(uuid.uuid4())) or state[-1]) if name == 'create'";
        adapter(&folder, &format!("{create} else {deleted}"))
    };
    let record = folder.path("ran.jsonl");
    let words = ["test", &model, "--steps=200", "--fail-fast", "--record", &record];
    assert_eq!(python(&words, &[&store("args['id'] in state")]).exits(0).json()["steps"], "200");
    assert_eq!(
        python(&["run", &model, &record], &[&store("args['id'] in state")]).exits(0).json()["passed"],
        "1"
    );
    let found = python(&words, &[&store("args['id'] == state[-1]")]).exits(1).json();
    assert_eq!(found["failures"][0]["shrunk"].as_array().unwrap().len(), 3, "{found}");
    assert!(occurra(["explore", &model]).exits(2).stderr.contains("variable id of"));
}

#[test]
fn an_infinite_net_is_tested_by_its_weights() {
    let folder = Folder::new();
    let text = "colset N = int; var n : N; place count : N = 0;
        transition up { call up () returns n + 1; in count: n; out count: n + 1; }
        transition crash { call crash (); read count: n; }";
    let model = folder.write("counter.cpnl", text);
    let script = adapter(&folder, "state.append(0) or len(state) if name == 'up' else 1 / 0");
    let words = ["test", &model, "--steps=50", "--max-markings=1000", "--weight=crash=0"];
    assert_eq!(python(&words, &[&script]).exits(0).json()["ended_by"], "steps");
    assert_eq!(python(&words[..4], &[&script]).exits(1).json()["verdict"], "error");
}

#[test]
fn a_value_that_cannot_be_read_off_the_result_is_refused() {
    let text = "var i : INT; place P = 1; transition make { call make () returns 2 * i; read P; }";
    let folder = Folder::new();
    let error = occurra(["check", &folder.write("twice.cpnl", text)]).exits(2).stderr;
    assert!(error.contains("variable i of transition make cannot be bound"), "{error}");
}

#[test]
fn internal_steps_that_never_end_are_named() {
    let text = "place P = 1; place Q; transition tick { read P; out Q; }
        transition get { call get () returns 0; read P; }";
    let folder = Folder::new();
    let found = python(&["test", &folder.write("tick.cpnl", text)], &[&adapter(&folder, "0")]);
    assert!(found.stderr.contains("internal steps may go on for ever"), "{}", found.stderr);
}
