//! The limits on memory and time in every phase, and those that the system sets.
#![cfg(target_os = "linux")]

use std::process::Command;

use serde_json::Value;

use crate::measured::measured;
use crate::support::{Folder, Run, occurra};

const SMALL: &str = "place a = 2; transition t { in a; }";

/// Its initial marking takes gigabytes.
const BIG_MARKING: &str = "colset A = index a with 1..1000; colset P = product A * A;
    place p, q, r, s, t, u, v, w, x, y : P = P.all (); transition clear { reset p; }";

/// The successors of its initial marking take gigabytes.
const WIDE: &str = "colset I = int; var x, y : I;
    place A : I = List.tabulate (20000, fn i => i); place B : I;
    transition t { in A: x; out B: x; } transition u { in B: x; in B: y; out A: x; out A: y; }";

/// Each evaluation of `slow` is within the fuel, and together they take many minutes.
const SLOW: &str = "fun slow 0 = 0 | slow n = slow (n - 1); colset I = int;";

/// Runs the program with `--memory 60M`, and checks that it stops near that. The monitor shares its
/// core with other tests here, so the exact margin is left to the corpus checks.
#[track_caller]
fn out_of_memory(arguments: &[&str]) -> Run {
    let arguments = [arguments, &["--memory", "60M", "--threads", "2"]].concat();
    let outcome = measured(env!("CARGO_MANIFEST_DIR"), &arguments);
    assert!(outcome.peak_mib <= 100.0, "{} MiB after {} s", outcome.peak_mib, outcome.seconds);
    outcome.run.exits(3)
}

/// Runs the program after `ulimit OPTIONS`.
fn under_ulimit(options: &str, arguments: &[&str]) -> Run {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("ulimit {options} && exec \"$@\""), "sh"]);
    shell.arg(env!("CARGO_BIN_EXE_occurra")).args(arguments);
    Run::from(shell.current_dir(env!("CARGO_MANIFEST_DIR")).output().unwrap())
}

fn json_lines(run: &Run) -> Vec<Value> {
    run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn memory_is_limited_while_an_initial_marking_is_evaluated() {
    let folder = Folder::new();
    let run = out_of_memory(&["check", &folder.write("big", BIG_MARKING), "--json"]);
    assert_eq!(run.json()["stopped_by"], "memory");
}

#[test]
fn time_is_limited_while_declarations_are_evaluated() {
    let folder = Folder::new();
    let model = folder.write("slow", format!("{SLOW}{}", "val _ = slow 5000000;".repeat(5000)));
    let run = occurra(["check", &model, "--json", "--timeout", "0.2"]).exits(3);
    assert_eq!(run.json()["stopped_by"], "timeout");
}

#[test]
fn memory_is_limited_among_the_successors_of_one_marking_and_is_free_for_the_next_model() {
    let folder = Folder::new();
    let (wide, small) = (folder.write("wide", WIDE), folder.write("small", SMALL));
    let results = json_lines(&out_of_memory(&["explore", &wide, &small, "--json"]));
    assert_eq!(
        (&results[0]["stopped_by"], &results[0]["markings"]),
        (&"memory".into(), &"1".into())
    );
    assert_eq!((&results[1]["complete"], &results[1]["markings"]), (&true.into(), &"3".into()));
}

#[test]
fn memory_is_limited_in_a_mutant() {
    let folder = Folder::new();
    // Only a mutant of the guard lets `t` occur.
    let model = format!(
        "{} transition v {{ in C; }} place C = 1;",
        WIDE.replace("t {", "t { guard x < 0;")
    );
    let suite = folder.write("suite", r#"{"steps":[{"transition":"v"}]}"#);
    let run = out_of_memory(&["mutate", &folder.write("model", model), &suite, "--json"]);
    assert_eq!(run.json()["stopped_by"], "memory");
}

#[test]
fn memory_is_limited_among_misfits() {
    let folder = Folder::new();
    // Each misfit holds the text of the marking.
    let model = format!(
        "colset S = string; place p : S = \"{}\"; place q; transition t {{ in q; }}",
        "x".repeat(100_000)
    );
    let suite = folder.write("suite", "{\"steps\":[{\"transition\":\"t\"}]}\n".repeat(3000));
    let run = out_of_memory(&["cover", &folder.write("model", model), &suite, "--json"]);
    assert_eq!(run.json()["stopped_by"], "memory");
}

#[test]
fn every_model_has_its_row_when_the_system_refuses_memory() {
    let folder = Folder::new();
    let (big, small) = (folder.write("big", BIG_MARKING), folder.write("small", SMALL));
    let page = folder.path("page.html");
    for command in ["check", "count", "compare"] {
        // With so high a limit of our own, only the allocator can tell.
        let mut arguments = vec![command, &small, &big, &small, "--csv", "--memory", "64G"];
        arguments.extend((command != "check").then_some(["--html", &page]).into_iter().flatten());
        let run = under_ulimit("-v 200000", &arguments).exits(3);
        let (stopped, done): (Vec<_>, Vec<_>) =
            run.stdout.lines().skip(1).partition(|row| row.contains("incomplete: memory"));
        assert!(stopped.len() == 1 && stopped[0].starts_with(&big), "{run:?}");
        assert_eq!(done.len(), if command == "compare" { 10 } else { 2 }, "{run:?}");
        assert!(run.stderr.contains("ulimit -v"), "{run:?}");
        if command != "check" {
            let page = std::fs::read_to_string(&page).unwrap();
            assert_eq!(page.matches(&format!("{small}</h1>")).count(), 2);
        }
    }
}

#[test]
fn the_default_memory_limit_fits_the_address_space() {
    let folder = Folder::new();
    let run =
        under_ulimit("-v 200000", &["explore", &folder.write("wide", WIDE), "--json"]).exits(3);
    assert_eq!(run.json()["stopped_by"], "memory");
    assert!(run.stderr.contains("ulimit -v"), "{run:?}");
}

#[test]
fn many_threads_start_in_a_small_address_space_and_recursion_is_still_caught() {
    let folder = Folder::new();
    let explore = |model| {
        let model = folder.write("model", model);
        under_ulimit("-v 4000000", &["explore", &model, "--threads", "64", "--json"])
    };
    assert_eq!(explore(SMALL).exits(0).json()["markings"], "3");
    let endless = explore("fun deep n = 1 + deep (n + 1); val x = deep 0;").exits(2);
    assert!(endless.stderr.contains("goes too deep"), "{endless:?}");
}

#[test]
fn a_limit_on_file_size_is_named_and_leaves_the_old_file_alone() {
    let folder = Folder::new();
    let graph = folder.write("graph.dot", "old");
    let run = under_ulimit("-f 1", &["graph", "datasets/database.cpnl", "-o", &graph]).exits(3);
    assert!(run.stderr.contains("ulimit -f"), "{run:?}");
    assert_eq!(std::fs::read_to_string(graph).unwrap(), "old");
    assert_eq!(std::fs::read_dir(folder.path(".")).unwrap().count(), 1);
}

#[test]
fn messages_quote_only_a_part_of_a_long_input() {
    let (folder, long) = (Folder::new(), "x".repeat(100_000));
    let models = [
        format!("transition t {{ in {long}; }}"),
        format!("val a = {long};"),
        format!("exception E of string; val a : int = raise E \"{long}\";"),
        format!("<{long}/>"),
    ];
    for model in models {
        let run = occurra(["check", &folder.write("model", model), "--json"]).exits(2);
        assert!(
            run.stderr.contains("xxx") && run.stderr.len() + run.stdout.len() < 5000,
            "{run:?}"
        );
    }
}
