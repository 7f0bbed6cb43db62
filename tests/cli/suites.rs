//! `requirements`, `cover`, `generate`, `simulate` and `mutate`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Folder, occurra, program, result};

const DATABASE: &str = "datasets/database.cpnl";
const SUITE: &str = "datasets/database-suite.jsonl";
const CLASSES: [&str; 2] = ["--equivalence", "datasets/database-classes.cpnl"];
const FINITE: [&str; 7] = [
    "all-markings",
    "all-transitions",
    "all-bindings",
    "all-arcs",
    "all-loop-free-paths",
    "all-simple-paths",
    "all-paths-k-markings",
];

/// Such as `9/28`, for each finite criterion.
fn shares(cover: &Value) -> [String; 7] {
    FINITE.map(|name| {
        ["covered", "count"].map(|key| cover["criteria"][name][key].as_str().unwrap()).join("/")
    })
}

fn figure(value: &Value) -> u64 {
    value.as_str().unwrap().parse().unwrap()
}

fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Generates a suite, checks that it is adequate, and gives its tests and steps.
#[track_caller]
fn adequate(model: &str, criterion: &str, file: &str, options: &[&str]) -> (u64, u64) {
    let suite = Folder::new();
    let path = suite.path(file);
    let size =
        result(&[&["generate", model, "--criterion", criterion, "-o", &path], options].concat());
    let cover = result(
        &[&["cover", model, &path, "--criterion", criterion, "--fail-under", "100"], options]
            .concat(),
    );
    assert_eq!((&cover["tests"], &cover["steps"]), (&size["tests"], &size["steps"]));
    (figure(&size["tests"]), figure(&size["steps"]))
}

#[test]
fn the_example_suite_covers_what_the_paper_counts() {
    let cover = result(&["cover", DATABASE, SUITE]);
    assert_eq!(shares(&cover), ["9/28", "4/4", "9/18", "9/42", "9/58", "10/76", "10/1102"]);
    assert_eq!(cover["criteria"]["all-markings"]["percent"], 32.14);
    assert_eq!(
        cover["criteria"]["all-paths"],
        json!({"kind": "infinite", "covered": "10", "percent": 0.0})
    );
    occurra(["cover", DATABASE, SUITE, "--criterion", "all-bindings", "--fail-under", "50"])
        .exits(0);
    occurra(["cover", DATABASE, SUITE, "--criterion", "all-bindings", "--fail-under", "51"])
        .exits(1);
    occurra(["cover", DATABASE, SUITE, "--fail-under", "50"]).exits(2);
}

#[test]
fn generated_suites_are_adequate_and_short() {
    let sizes = FINITE.map(|criterion| adequate(DATABASE, criterion, "suite.jsonl", &[]));
    assert_eq!(sizes[..4], [(9, 36), (1, 6), (1, 18), (9, 57)]);
    assert_eq!([sizes[4].0, sizes[6].0], [18, 324]);
    assert_eq!(adequate("datasets/database.pnml", "all-arcs", "suite.XES", &[]), (9, 57));
}

#[test]
fn tests_from_a_quotient_are_real() {
    for criterion in FINITE {
        adequate(DATABASE, criterion, "suite.jsonl", &["--symmetry"]);
        adequate(DATABASE, criterion, "suite.jsonl", &["--stubborn"]);
        adequate(DATABASE, criterion, "suite.jsonl", &CLASSES);
        adequate(
            "datasets/tickets.cpnl",
            criterion,
            "suite.jsonl",
            &["--equivalence", "datasets/tickets-classes.cpnl", "--max-markings", "100"],
        );
    }
    adequate(DATABASE, "all-arcs", "suite.jsonl", &[&CLASSES[..], &["--set", "n=5"]].concat());
}

#[test]
fn the_ways_to_what_is_missing_complete_a_suite() {
    let folder = Folder::new();
    for (criterion, options) in
        FINITE.iter().map(|&each| (each, &[][..])).chain([("all-arcs", &CLASSES[..])])
    {
        let cover = result(
            &[&["cover", DATABASE, SUITE, "--criterion", criterion, "--missing"], options].concat(),
        );
        let share = &cover["criteria"][criterion];
        let missing = share["missing"].as_array().unwrap();
        assert_eq!(missing.len() as u64, figure(&share["count"]) - figure(&share["covered"]));
        let added: String = missing.iter().map(|test| format!("{test}\n")).collect();
        let whole = folder.write("whole.jsonl", std::fs::read_to_string(SUITE).unwrap() + &added);
        result(
            &[
                &["cover", DATABASE, &whole, "--criterion", criterion, "--fail-under", "100"],
                options,
            ]
            .concat(),
        );
    }
}

#[test]
fn a_step_that_is_not_enabled_fails_only_its_test() {
    let folder = Folder::new();
    let bad = r#"{"name":"early","steps":[{"transition":"SM","binding":{"s":"d(3)"}},{"transition":"RA"}]}"#;
    let suite =
        folder.write("suite.jsonl", format!("{bad}\n{}", std::fs::read_to_string(SUITE).unwrap()));
    let run = occurra(["cover", DATABASE, &suite, "--json"]).exits(1);
    for part in [
        "suite.jsonl:1",
        "test \"early\", step 2: RA is not enabled",
        "Waiting: 1`d(3)",
        "RM {s = d(3), r = d(1)}",
    ] {
        assert!(run.stderr.contains(part), "{part}: {}", run.stderr);
    }
    assert_eq!(shares(&run.json()), shares(&result(&["cover", DATABASE, SUITE])));
}

#[test]
fn a_suite_reads_the_same_however_it_is_saved() {
    let (folder, clean) = (Folder::new(), std::fs::read_to_string(SUITE).unwrap());
    let windows = format!("\u{feff}\r\n{}", clean.replace('\n', "\r\n \r\n"));
    let wide: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [windows.as_bytes(), &wide, clean.replace('\n', "\r").as_bytes()] {
        assert_eq!(shares(&result(&["cover", DATABASE, &folder.write("s", bytes)]))[6], "10/1102");
    }
    for (bytes, message) in [
        (
            &b"\n{\"steps\": [{\"transition\": \"SM\", \"bindings\": {}}]}"[..],
            "s:2:42: unknown field `bindings`",
        ),
        (b"{\"name\": \"caf\xe9\", \"steps\": []}", "s:1: this is not UTF-8 text"),
        (b"<pnml/>", "does not start an XES log"),
    ] {
        let run = occurra(["cover", DATABASE, &folder.write("s", bytes)]).exits(2);
        assert!(run.stderr.contains(message), "{}", run.stderr);
    }
}

#[test]
fn a_suite_too_large_is_refused_and_can_be_sampled() {
    let folder = Folder::new();
    let path = folder.write("suite.jsonl", "kept");
    for criterion in ["all-paths", "all-simple-paths"] {
        let generate =
            ["generate", DATABASE, "--set", "n=7", "--criterion", criterion, "-o", &path];
        let before = std::fs::read(&path).unwrap();
        assert!(
            occurra([&generate[..], &["--max-steps", "100000"]].concat())
                .exits(3)
                .stderr
                .contains("--sample")
        );
        assert_eq!(std::fs::read(&path).unwrap(), before);
        assert_eq!(
            result(&[&generate[..], &["--sample", "30"]].concat())["sample"]["uniform"],
            true
        );
        let tests = lines(&std::fs::read_to_string(&path).unwrap());
        assert_eq!(
            tests
                .iter()
                .map(|test| test["steps"].to_string())
                .collect::<std::collections::HashSet<_>>()
                .len(),
            30
        );
    }
}

#[test]
fn extending_keeps_the_suite_and_adds_what_it_lacks() {
    let (folder, old) = (Folder::new(), std::fs::read_to_string(SUITE).unwrap());
    let path = folder.write("suite.jsonl", &old);
    let extend =
        ["generate", DATABASE, "--criterion", "all-bindings", "--extend", &path, "-o", &path];
    assert_eq!(result(&extend)["steps"], "12");
    assert!(std::fs::read_to_string(&path).unwrap().starts_with(&old));
    assert_eq!(result(&extend)["tests"], "0");
    assert_eq!(shares(&result(&["cover", DATABASE, &path]))[2], "18/18");
}

#[test]
fn a_longest_length_names_what_it_leaves_out() {
    let run =
        occurra(["generate", DATABASE, "--criterion", "all-transitions", "--max-length", "5"])
            .exits(0);
    assert!(run.stderr.contains("Left out") && run.stderr.contains("  RA"), "{}", run.stderr);
    assert!(lines(&run.stdout).iter().all(|test| test["steps"].as_array().unwrap().len() <= 5));
    let folder = Folder::new();
    let unbounded =
        folder.write("net.cpnl", "place P; transition make { out P; } transition use { in P: 2; }");
    occurra(["generate", &unbounded, "--criterion", "all-arcs"]).exits(3);
    assert_eq!(adequate(&unbounded, "all-transitions", "suite.jsonl", &[]), (1, 3));
    for criterion in ["all-arcs", "all-markings", "all-paths"] {
        adequate(DATABASE, criterion, "suite.jsonl", &["--max-length", "7"]);
        adequate(&unbounded, criterion, "suite.jsonl", &["--max-length", "4"]);
    }
}

#[test]
fn an_infinite_net_is_explored_no_further_than_its_suite_needs() {
    let folder = Folder::new();
    let generate = ["generate", "datasets/tickets.cpnl", "-o", &folder.path("suite.jsonl")];
    let size = |options: &[&str]| {
        let size = result(&[&generate, options].concat());
        ["steps", "markings", "explored_depth"].map(|key| figure(&size[key]))
    };
    assert_eq!(size(&["--criterion", "all-transitions"]), [2, 3, 2]);
    assert_eq!(size(&["--criterion", "all-arcs", "--max-length", "3"]), [3, 4, 3]);
}

#[test]
fn a_log_has_shared_labels_and_oracles_that_are_checked() {
    let folder = Folder::new();
    let net = "place P = 1; place Q, R;
        transition cash { alias pay; in P; out Q; } transition card { alias pay; in P; out R; }";
    let (net, log) = (folder.write("net.cpnl", net), folder.path("log.xes"));
    let export = |options: &[&str]| {
        result(&[&["generate", &net, "--criterion", "all-arcs", "-o", &log], options].concat());
        std::fs::read_to_string(&log).unwrap()
    };
    let cover = |text: &str| {
        let log = folder.write("edited.xes", text);
        occurra(["cover", &net, &log, "--criterion", "all-arcs", "--fail-under", "100"])
    };
    let plain = export(&[]);
    assert_eq!(plain.matches(r#"key="concept:name" value="pay""#).count(), 2);
    cover(&plain).exits(0);
    // The tokens alone tell the two apart.
    let oracles = export(&["--oracles"]);
    cover(&oracles.replace("model.transition", "other")).exits(0);
    let stale = cover(&oracles.replace(r#"expect.Q" value="1""#, r#"expect.Q" value="2""#));
    assert!(stale.exits(1).stderr.contains("leaves 1 on `Q`, but the test expects 2"));
}

#[test]
fn reach_gives_a_shortest_test_even_in_an_infinite_net() {
    let steps = |model: &str, condition| {
        lines(&occurra(["generate", model, "--reach", condition]).exits(0).stdout)[0]["steps"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(steps(DATABASE, "size Acknowledged = 2"), 5);
    assert_eq!(steps("datasets/tickets.cpnl", "ms_to_col Next = 4 andalso Free = 1"), 8);
    occurra(["generate", DATABASE, "--reach", "size Waiting = 2"]).exits(1);
    occurra(["generate", DATABASE, "--reach", "size Nowhere = 2"]).exits(2);
}

#[test]
fn oracles_go_stale_with_the_model() {
    let folder = Folder::new();
    let net = |weight| {
        folder.write(
            "net.cpnl",
            format!("place P = 1; place Q, R; transition t {{ in P; out Q: {weight}; }}"),
        )
    };
    let generate = |oracles| {
        occurra(["generate", &net(1), "--criterion", "all-arcs", oracles]).exits(0).stdout
    };
    assert_eq!(
        lines(&generate("--oracles=changes"))[0]["steps"][0]["expect"],
        json!({"P": "0", "Q": "1"})
    );
    let suite = folder.write("suite.jsonl", generate("--oracles"));
    occurra(["cover", &net(1), &suite]).exits(0);
    assert!(
        occurra(["cover", &net(2), &suite])
            .exits(1)
            .stderr
            .contains("leaves 2 on `Q`, but the test expects 1")
    );
}

#[test]
fn exports_keep_names_as_text() {
    let folder = Folder::new();
    let transitions = r#"<transition id="a"><name><text>&lt;a&gt; "b" &amp;</text></name></transition><transition id="a-b"/><transition id="a_b"/><transition id="größe²日本"/>"#;
    let net = folder.write("2 nets.pnml", format!("<pnml><net id='n'>{transitions}</net></pnml>"));
    assert_eq!(adequate(&net, "all-arcs", "log.xes", &[]), (1, 4));
    let export = |format| {
        occurra(["generate", &net, "--criterion", "all-arcs", "--format", format]).exits(0)
    };
    let names = [
        "reset",
        "v_marking",
        "e__a___b___",
        "v_marking",
        "e_a_b",
        "v_marking",
        "e_a_b_3",
        "v_marking",
        "e_größe_日本",
        "v_marking",
    ];
    let (graphwalker, altwalker) =
        (lines(&export("graphwalker").stdout), export("altwalker").json());
    assert!(graphwalker.iter().map(|step| &step["currentElementName"]).eq(&names.map(Value::from)));
    assert!(
        altwalker.as_array().unwrap().iter().map(|step| &step["name"]).eq(&names.map(Value::from))
    );
    assert_eq!(altwalker[0]["modelName"], "Model2_nets");
}

#[test]
fn requirements_stream_and_end_quietly_on_a_closed_pipe() {
    let list =
        |criterion| occurra(["requirements", DATABASE, "--criterion", criterion]).exits(0).stdout;
    assert_eq!(
        FINITE.map(|criterion| list(criterion).lines().count()),
        [28, 4, 18, 42, 58, 76, 1102]
    );
    assert_eq!(list("all-simple-paths").lines().nth(1), Some("m0 [SM {s = d(1)}> m1"));
    let mut endless = program();
    endless
        .args(["requirements", DATABASE, "--criterion", "all-paths"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = endless.spawn().unwrap();
    assert_eq!(BufReader::new(child.stdout.take().unwrap()).lines().take(500).count(), 500);
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn simulation_is_seeded_and_serves_infinite_nets() {
    let simulate = |model, seed| {
        occurra(["simulate", model, "--seed", seed, "--tests", "3", "--steps", "40"])
            .exits(0)
            .stdout
    };
    assert_eq!(simulate(DATABASE, "1"), simulate(DATABASE, "1"));
    assert_ne!(
        lines(&simulate(DATABASE, "1"))[0]["steps"],
        lines(&simulate(DATABASE, "2"))[0]["steps"]
    );
    let folder = Folder::new();
    let suite = folder.write("suite.jsonl", simulate("datasets/tickets.cpnl", "1"));
    let cover =
        occurra(["cover", "datasets/tickets.cpnl", &suite, "--max-markings", "100", "--json"])
            .exits(3)
            .json();
    assert_eq!(cover["criteria"]["all-markings"]["covered"], "41");
    assert_eq!(cover["criteria"]["all-transitions"]["percent"], 100.0);
}

#[test]
fn steps_carry_their_time_and_their_draws() {
    let folder = Folder::new();
    let net = "colset T = unit timed; place P : T = (); transition tick @+ discrete (2, 3) { in P; out P; }";
    let net = folder.write("net.cpnl", net);
    adequate(&net, "all-arcs", "suite.jsonl", &[]);
    adequate(&net, "all-arcs", "suite.xes", &[]);
    let random = occurra(["simulate", &net, "--steps", "20"]).exits(0).stdout;
    result(&["cover", &net, &folder.write("random.jsonl", random)]);
    let late = r#"{"steps": [{"transition": "tick", "draws": [3], "time": 0}, {"transition": "tick", "draws": [2], "time": 2}]}"#;
    let run = occurra(["cover", &net, &folder.write("late.jsonl", late)]).exits(1);
    assert!(
        run.stderr.contains("step 2: tick {draws 2} occurs at time 3, not at 2"),
        "{}",
        run.stderr
    );
}

#[test]
fn mutants_are_killed_or_set_apart() {
    let folder = Folder::new();
    let net = "colset N = int with 0..3; var n : N; place P : N = 0;
        transition up [n < 2, n >= 0] { in P: n; out P: n + 1; }";
    let (net, suite) = (
        folder.write("net.cpnl", net),
        folder.write("s.jsonl", r#"{"steps": [{"transition": "up"}]}"#),
    );
    let study = result(&["mutate", &net, &suite]);
    let mutant = |change: &str| {
        let found = study["mutants"]
            .as_array()
            .unwrap()
            .iter()
            .find(|mutant| mutant["change"].as_str().unwrap().ends_with(change));
        found.unwrap_or_else(|| panic!("no {change}: {study}"))
    };
    assert_eq!(mutant("n + 2")["killed"], true);
    assert_eq!(mutant("n < 2, n >= ~1]")["nature"], "equivalent");
    assert_eq!(mutant("n <= 2, n >= 0]")["nature"], "permissive");
    assert_eq!(mutant("n < 1, n >= 0]")["killing_test"].as_array().unwrap().len(), 2);
    occurra(["mutate", &net, &suite, "--fail-under", "100"]).exits(1);
}

#[test]
fn mutation_compares_the_criteria_with_and_without_a_reduction() {
    let study = result(&[
        "mutate",
        DATABASE,
        "--symmetry",
        "--blind",
        "--criterion",
        "all-transitions,all-arcs,all-paths",
    ]);
    let suites = study["suites"].as_array().unwrap();
    let steps: Vec<_> = suites.iter().map(|suite| suite["steps"].as_str()).collect();
    assert_eq!(steps, [Some("6"), Some("57"), None, Some("6"), Some("10"), None]);
    assert!(figure(&suites[0]["killed"]) < figure(&suites[1]["killed"]));
}

#[test]
fn no_output_replaces_a_model_or_a_log() {
    let folder = Folder::new();
    let (model, log) =
        (folder.write("net.cpnl", "place a = 1; transition t { in a; }"), folder.path("log.xes"));
    let generate = ["generate", &model, "--criterion", "all-arcs", "-o"];
    occurra(generate.iter().chain(&[&*log])).exits(0);
    assert!(
        occurra(generate.iter().chain(&[&*log, "--extend", &log]))
            .exits(2)
            .stderr
            .contains("in place")
    );
    assert!(occurra(generate.iter().chain(&[&*model])).exits(2).stderr.contains("overwritten"));
    assert!(occurra(["count", "--html", &model, &model]).exits(2).stderr.contains("overwritten"));
}

#[test]
fn a_script_learns_why_there_is_no_result() {
    let (folder, model) = (Folder::new(), "datasets/database.cpnl");
    let stopped = occurra(["mutate", model, "--max-markings", "5", "--json"]).exits(3).json();
    assert_eq!(stopped["stopped_by"], "max-markings");
    let nowhere = folder.path("missing/suite.jsonl");
    let failed = occurra(["generate", model, "--criterion", "all-arcs", "--json", "-o", &nowhere]);
    assert!(failed.exits(2).json()["error"].as_str().unwrap().contains("cannot write"));
    let cover = ["cover", model, "datasets/database-suite.jsonl", "--criterion", "all-arcs"];
    let unknown = occurra(cover.iter().chain(&["--fail-under", "10", "--max-markings", "5"]));
    assert!(!unknown.exits(3).stderr.contains("under"));
}

#[test]
fn added_tests_have_new_names() {
    let folder = Folder::new();
    let old = folder.write("old.jsonl", r#"{"name": "all-arcs 2", "steps": []}"#);
    let run = occurra(["generate", DATABASE, "--criterion", "all-arcs", "--extend", &old]).exits(0);
    let name = |line| serde_json::from_str::<Value>(line).unwrap()["name"].clone();
    let names: Vec<_> = run.stdout.lines().take(3).map(name).collect();
    assert_eq!(names, ["all-arcs 2", "all-arcs 3", "all-arcs 4"]);
}

#[test]
fn an_array_of_tests_is_told_to_be_lines() {
    let folder = Folder::new();
    let suite = folder.write("suite.json", r#"[{"name": "a", "steps": []}]"#);
    let run = occurra(["cover", DATABASE, &suite]).exits(2);
    assert!(run.stderr.contains("one whole test on each line"), "{}", run.stderr);
}

#[test]
fn a_condition_mixes_counts_and_multisets() {
    let folder = Folder::new();
    let model = folder.write(
        "net.cpnl",
        "colset C = with r | g; var c : C; place A = 3; place B; place K : C; place size;
        transition t { in A; out B; out K: c; }",
    );
    let reach = |condition| occurra(["generate", &model, "--reach", condition]);
    for condition in [
        "B = 2",
        "B == 2`() andalso A = 1",
        "K == 1`g ++ 1`r andalso size = 0",
        "B = 2 andalso length (A) = 1 andalso cf ((), A) = 1 andalso size = empty",
        "A + A = B andalso B == A ++ A andalso B > 1",
    ] {
        assert_eq!(reach(condition).exits(0).json()["steps"].as_array().unwrap().len(), 2);
    }
    let typo = reach("B = 2 andalso AA = 1").exits(2).stderr;
    assert!(typo.contains("`AA`") && !typo.contains("unit list"), "{typo}");
    assert!(reach("K = 1`g ++ 1`r").exits(1).stderr.contains("compare them with `==`"));
}
