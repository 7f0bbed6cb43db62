//! `run`, with the example's adapter and with adapters that misbehave, and the tutorial.
#![cfg(unix)]

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::support::{Folder, Run, occurra};

const RUN: [&str; 4] = ["run", "datasets/database.cpnl", "datasets/database-suite.jsonl", "--json"];

fn run_script(options: &[&str], script: &str) -> Run {
    occurra([&RUN[..], options, &["--", "sh", "-c", script]].concat())
}

fn messages(run: &Run) -> Vec<String> {
    let message = |test: &Value| {
        format!("{} {}", test["verdict"].as_str().unwrap(), test["message"].as_str().unwrap_or(""))
    };
    run.json()["tests"].as_array().unwrap().iter().map(message).collect()
}

#[test]
fn the_generated_suite_catches_the_fault_that_the_handwritten_one_misses() {
    let folder = Folder::new();
    let (suite, junit) = (folder.path("suite.jsonl"), folder.path("report.xml"));
    occurra(["generate", RUN[1], "--criterion", "all-arcs", "-o", &suite]).exits(0);
    let adapter = ["--", "python3", "-B", "scripts/database/adapter.py"];
    let run = |suite, variant: &[&str]| {
        occurra(
            [&["run", RUN[1], suite, "-j", "3", "--junit", &junit], &adapter[..], variant].concat(),
        )
    };
    assert_eq!(run(&suite, &[]).exits(0).stdout, "9 tests: 9 passed, 0 failed\n");
    run(RUN[2], &["--faulty"]).exits(0);
    assert!(run(&suite, &["--faulty"]).exits(1).stdout.contains("`Acknowledged` holds"));
    assert!(std::fs::read_to_string(&junit).unwrap().contains("<failure message=\"step "));
}

#[test]
fn trouble_with_the_adapter_is_a_verdict_on_each_test() {
    for (script, message) in [
        (
            "echo boom >&2; exit 3",
            "error reset: the adapter ended (exit status: 3)\nits standard error ends with:\nboom",
        ),
        ("yes", "error reset: the adapter wrote a line that is no JSON object: \"y\""),
        (
            "while read l; do echo '{}'; done",
            "error reset: the adapter's answer lacks \"ok\": true or false",
        ),
        (
            r#"while read l; do echo '{"ok":false,"message":"no"}'; done"#,
            "fail reset: the implementation refused: no",
        ),
        (
            r#"while read l; do echo why >&2; echo '{"ok":false}'; done"#,
            "fail reset: the implementation refused\nthe adapter's standard error ends with:\nwhy",
        ),
        (
            r#"while read l; do echo '{"ok":true,"places":{"Active":["e"]}}'; done"#,
            "fail reset: `Active` holds 1`e in the implementation, but empty in the model",
        ),
    ] {
        assert_eq!(messages(&run_script(&[], script).exits(1)), [message; 2]);
    }
    occurra([&RUN[..], &["--", "./no-such-adapter"]].concat()).exits(2);
}

/// Runs an adapter that gives these `places` in every answer.
fn observing(places: &str) -> Run {
    run_script(&[], &format!(r#"while read l; do echo '{{"ok":true,"places":{places}}}'; done"#))
}

#[test]
fn a_value_outside_its_colour_set_fails_and_shows_what_was_expected() {
    for tokens in [r#"["d(9)"]"#, r#"[7]"#, r#""1`d(9)""#] {
        for message in messages(&observing(&format!(r#"{{"Inactive":{tokens}}}"#)).exits(1)) {
            assert!(
                message.starts_with(&format!("fail reset: `Inactive` holds {tokens}")),
                "{message}"
            );
            assert!(message.contains("but 1`d(1) ++ 1`d(2) ++ 1`d(3) in the model"), "{message}");
        }
    }
    for places in [r#"{"Inactive":{}}"#, r#"{"Inactive":[[]]}"#, r#"{"Nowhere":[]}"#] {
        assert!(messages(&observing(places).exits(1))[0].starts_with("error reset"), "{places}");
    }
}

#[test]
fn a_run_that_compares_no_place_gets_a_warning() {
    assert!(observing("{}").exits(0).stderr.contains("nothing was compared"));
    let adapter = ["--", "python3", "-B", "scripts/database/adapter.py"];
    assert_eq!(occurra([&RUN[..], &adapter].concat()).exits(0).stderr, "");
}

#[test]
fn a_line_too_many_voids_every_verdict_of_its_adapter() {
    for script in [
        r#"while read l; do echo '{"ok":true}'; echo '{"ok":true}'; done"#,
        // One answer behind, and never with a line waiting.
        r#"while read l; do echo '{"ok":true}'; done; echo '{"ok":false}'"#,
    ] {
        for jobs in ["1", "2"] {
            let messages = messages(&run_script(&["-j", jobs], script).exits(1));
            let is_void = |text: &String| text.starts_with("error the adapter wrote more lines");
            assert!(messages.iter().all(is_void), "{messages:?}");
        }
    }
}

#[test]
fn verdicts_outlive_a_report_that_cannot_be_saved() {
    let folder = Folder::new();
    let (gone, junit) = (folder.path("gone"), folder.path("gone/report.xml"));
    std::fs::create_dir(&gone).unwrap();
    let script = format!(r#"rmdir '{gone}'; while read l; do echo '{{"ok":true}}'; done"#);
    assert_eq!(run_script(&["--junit", &junit], &script).exits(2).json()["passed"], "2");
}

#[test]
fn a_silent_adapter_is_ended_with_all_that_it_started() {
    let folder = Folder::new();
    let pids = folder.write("pids", "");
    let run = run_script(
        &["--step-timeout", "0.5", "-j", "2"],
        &format!("sleep 600 & echo $! $$ >> '{pids}'; wait"),
    )
    .exits(1);
    assert!(messages(&run).iter().all(|message| message.contains("no answer within 0.5 s")));
    for pid in std::fs::read_to_string(&pids).unwrap().split_whitespace() {
        // A process that has ended stays a zombie until something adopts and reaps it.
        let lives = || {
            std::fs::read_to_string(format!("/proc/{pid}/stat"))
                .is_ok_and(|stat| !stat.contains(") Z "))
        };
        let pause = |_: &u32| std::thread::sleep(std::time::Duration::from_millis(10));
        assert!((0..3000).inspect(pause).any(|_| !lives()), "{pid} is left behind");
    }
    let stopped =
        run_script(&["--timeout", "2", "--step-timeout", "600"], "sleep 600").exits(3).json();
    assert_eq!(stopped["stopped_by"], "timeout");
}

#[test]
fn the_adapter_gets_time_and_draws_and_junit_gets_names_as_text() {
    let folder = Folder::new();
    let net = "colset T = unit timed; place P : T = (); transition tick @+ discrete (2, 3) { in P; out P; }";
    let test = r#"{"name": "<b> \"&\n\u0001", "steps": [{"transition": "tick", "draws": [3]}, {"transition": "tick", "draws": [2]}]}"#;
    let (log, junit) = (folder.path("log"), folder.path("report.xml"));
    let script =
        format!(r#"while read -r l; do printf '%s\n' "$l" >> '{log}'; echo '{{"ok":true}}'; done"#);
    occurra([
        "run",
        &folder.write("n.cpnl", net),
        &folder.write("s", test),
        "--junit",
        &junit,
        "--",
        "sh",
        "-c",
        &script,
    ])
    .exits(0);
    let last = r#"{"action":"step","transition":"tick","binding":{},"draws":["2"],"time":3}"#;
    assert_eq!(std::fs::read_to_string(&log).unwrap().lines().last(), Some(last));
    assert!(
        std::fs::read_to_string(&junit)
            .unwrap()
            .contains("<testcase name=\"&lt;b&gt; &quot;&amp;&#10;\u{fffd}\"")
    );
}

/// Runs each `$` line of the `console` blocks. Each line shown after it must be in its output.
#[test]
fn the_tutorial_works_as_written() {
    let (folder, root) = (Folder::new(), Path::new(env!("CARGO_MANIFEST_DIR")));
    for name in ["datasets", "scripts"] {
        std::os::unix::fs::symlink(root.join(name), folder.path(name)).unwrap();
    }
    let programs = Path::new(env!("CARGO_BIN_EXE_occurra")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let page = std::fs::read_to_string(root.join("docs/tutorial.md")).unwrap();
    let blocks = page.split("```console").skip(1).map(|block| block.split_once("```").unwrap().0);
    let examples: Vec<_> = blocks.flat_map(|block| block.split("\n$ ").skip(1)).collect();
    assert!(examples.len() >= 8);
    for example in examples {
        let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("exec 2>&1; {command}")]).current_dir(folder.path(""));
        let output = shell.env("PATH", &path).env("PYTHONDONTWRITEBYTECODE", "1").output().unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        assert!(output.status.success(), "{command}\n{printed}");
        let mut lines = printed.lines();
        for line in shown.lines().filter(|&line| line != "...") {
            assert!(lines.any(|printed| printed == line), "{command}\nlacks: {line}\n{printed}");
        }
    }
}

#[test]
fn a_verdict_quotes_only_a_part_of_a_long_word() {
    let long = "x".repeat(50_000);
    let refusal = format!(r#"while read line; do echo '{{"ok":false,"message":"{long}"}}'; done"#);
    assert!(run_script(&[], &refusal).exits(1).stdout.len() < 5000);
    let folder = Folder::new();
    let suite = folder.write("suite.jsonl", format!(r#"{{"steps":[{{"transition":"{long}"}}]}}"#));
    assert!(occurra(["cover", RUN[1], &suite, "--json"]).exits(1).stdout.len() < 5000);
}
