//! The example models against real SQLite and real Redis. They need `python3` and `redis-server`.

use serde_json::Value;

use crate::shared;
use crate::support::{Folder, Run, occurra};

const SQLITE: &[&str] = &["scripts/sqlite_adapter.py"];

fn against(adapter: &[&str], command: &[&str]) -> Run {
    occurra([command, &["--json", "--", "python3", "-B"], adapter].concat())
}

fn arcs_covered(run: Run) -> f64 {
    run.exits(0).json()["criteria"]["all-arcs"]["percent"].as_f64().unwrap()
}

#[test]
fn sqlite_passes_with_every_arc_covered() {
    for n in ["--set=n=2", "--set=n=3"] {
        assert_eq!(
            arcs_covered(against(SQLITE, &["test", &shared("examples/sqlite.cpnl"), n])),
            100.0
        );
    }
}

#[test]
fn sqlite_fails_a_model_whose_blocked_commit_changes_nothing() {
    let (folder, right) =
        (Folder::new(), std::fs::read_to_string(shared("examples/sqlite.cpnl")).unwrap());
    let model = folder
        .write("wrong.cpnl", right.replace("set (conn, Pending, mine (conn, all), all)", "all"));
    let suite = folder.path("suite.jsonl");
    occurra(["generate", &model, "--criterion=all-call-sequences", "--length=3", "-o", &suite])
        .exits(0);
    against(SQLITE, &["run", &model, &suite]).exits(1);
    for seed in 0..20 {
        let found = against(SQLITE, &["test", &model, "--fail-fast", "--seed", &seed.to_string()]);
        let shrunk: &Value = &found.exits(1).json()["failures"][0]["shrunk"];
        assert!(shrunk.as_array().unwrap().len() <= 7, "{seed}: {shrunk}");
    }
}

#[test]
fn redis_passes_and_a_pop_that_leaves_its_member_fails() {
    let (model, adapter) = (shared("examples/redis-set.cpnl"), "scripts/redis_adapter.py");
    for seed in 0..20 {
        assert!(
            arcs_covered(against(&[adapter], &["test", &model, "--seed", &seed.to_string()]))
                >= 99.0
        );
    }
    let found = against(&[adapter, "--faulty"], &["test", &model, "--fail-fast"]).exits(1).json();
    assert_eq!(found["verdict"], "fail");
}
