//! `unfold`, `derive`, and running what it derives.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Folder, Run, occurra, result};

const RELAY: &str = "datasets/relay.cpnl";
const RETRY: &str = "datasets/relay-retry.cpnl";
const ARBITER: [&str; 2] = ["datasets/arbiter.cpnl", "datasets/arbiter-longest.cpnl"];
const INRES: &str = "datasets/inres-initiator.cpnl";

/// Its purpose needs a coordination message, and its tester at `p` is not a chain.
const AWKWARD: &str = r#"
input @"<script>\"x\"&" at @"p */ \\";  output @"a\nb", @"=é😀", @"a b", a_b at @"p */ \\";
input testcase at q;  output @"]]>" at q;  place Idle = 1;
transition @"</text>" delay 1..2 { in Idle; in @"<script>\"x\"&"; out @"a\nb"; out @"=é😀"; }
transition other { in Idle; in @"<script>\"x\"&"; out @"a b"; out a_b; }
transition t { in testcase; out @"]]>"; }"#;
const AWKWARD_PURPOSE: &str = r#"
tester @"\"; }" at @"p */ \\" { x: receive @"a\nb"; }
tester send at q { y: receive @"]]>"; }
order x < y;"#;

const TIMED: &str = "input Go at p; output Done at p; place Idle = 1;
    transition work delay 2..3 { in Idle; in Go; out Done; }";

#[test]
fn the_three_purposes_of_the_relay() {
    let connect = result(&["derive", RELAY, "datasets/relay-connect.cpnl"]);
    let expected = json!({"A": ["send CONreq", "receive CONconf"], "B": ["receive CR", "send CC"]});
    assert_eq!((&connect["found"], &connect["testers"]), (&json!(true), &expected));
    let expected = json!({
        "A": ["send CONreq", "receive DISind", "send CONreq", "receive CONconf", "send DATreq"],
        "B": ["receive CR", "send DR", "receive CR", "send CC", "receive DT"],
    });
    assert_eq!(result(&["derive", RELAY, RETRY])["testers"], expected);
    let twice = ["derive", RELAY, "datasets/relay-twice.cpnl"];
    assert!(occurra(twice).exits(1).stdout.contains("no test exists"));
    assert_eq!(occurra(twice.iter().chain(&["--json"])).exits(1).json()["found"], false);
}

#[test]
fn a_limit_proves_nothing_and_leaves_the_output_alone() {
    let folder = Folder::new();
    let old = folder.write("test.json", "old");
    let run = occurra(["derive", RELAY, RETRY, "--max-events", "3", "--json", "-o", &old])
        .exits(3)
        .json();
    assert_eq!((&run["complete"], &run["stopped_by"]), (&json!(false), &json!("max-events")));
    assert_eq!(fs::read_to_string(old).unwrap(), "old");
}

#[test]
fn the_tests_found_before_a_limit_are_written() {
    let folder = Folder::new();
    let net = "input Req at u; output Ack at u; place Idle = 1; place Count;
        transition a { in Idle; in Req; out Idle; out Ack; out Count; }
        transition far { in Count: 1000; }";
    let (net, tests) = (folder.write("counter.cpnl", net), folder.path("tests.json"));
    occurra(["derive", &net, "--max-events", "50", "-o", &tests]).exits(3);
    let file: Value = serde_json::from_str(&fs::read_to_string(tests).unwrap()).unwrap();
    assert_eq!((&file["complete"], &file["not_reached"]), (&json!(false), &json!(["far"])));
    assert_eq!(file["executable"][0]["name"], "a");
}

#[test]
fn without_a_purpose_every_transition_is_covered_or_named() {
    for (model, transitions) in [(RELAY, [4, 0]), (INRES, [8, 5])] {
        let derived = result(&["derive", model]);
        let covers = derived["tests"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|test| test["covers"].as_array().unwrap());
        let covered = covers.collect::<std::collections::HashSet<_>>().len();
        assert_eq!([covered, derived["unobservable"].as_array().unwrap().len()], transitions);
    }
}

#[test]
fn a_pass_claims_neither_of_two_ways_to_one_output() {
    let net = "input Go at p; output Done at p; place Idle = 1; place Busy;
        transition left { in Idle; in Go; out Busy; } transition right { in Idle; in Go; out Busy; }
        transition end { in Busy; out Done; }";
    let folder = Folder::new();
    let derived = result(&["derive", &folder.write("net.cpnl", net)]);
    let covers: Vec<_> =
        derived["tests"].as_array().unwrap().iter().map(|it| &it["covers"]).collect();
    assert_eq!(covers, [&json!([]), &json!(["end"])]);
    assert_eq!(derived["unobservable"], json!(["left", "right"]));
}

#[test]
#[cfg(unix)]
fn after_quiet_steps_an_arbiter_that_serves_the_last_comer_fails() {
    let folder = Folder::new();
    let (tests, net) = (folder.path("tests.json"), folder.path("system.cpnl"));
    occurra(["derive", ARBITER[0], ARBITER[1], "-o", &tests, "-o", &net]).exits(0);
    let ends =
        "--invariant=@\"A.fail\" + @\"B.fail\" + @\"A.inconclusive\" + @\"B.inconclusive\" = 0";
    occurra(["verify", &net, ends, "--ctl=AF (@\"B.pass\" = 1)"]).exits(0);
    for (served, verdict) in [("first", "pass"), ("last", "fail")] {
        let adapters = ["clientA", "clientB", "holder"]
            .map(|pco| format!("--adapter={pco}=python3 tests/cli/arbiter.py {served}"));
        let words = ["run", ARBITER[0], &tests, "--json", "--step-timeout=2"].map(String::from);
        assert_eq!(occurra(words.iter().chain(&adapters)).json()["tests"][0]["verdict"], verdict);
    }
    let noisy = folder.write(
        "noisy.cpnl",
        "tester T at user { send CONreq; } tester P at peer { quiet 1; receive CR; }",
    );
    assert!(occurra(["derive", RELAY, &noisy]).exits(2).stderr.contains("during `quiet`"));
}

#[test]
fn inres_with_data_and_composed() {
    let lower = &result(&["derive", INRES, "datasets/inres-alternate.cpnl"])["testers"]["Lower"];
    let sent = ["receive DT (1,green)", "send AK (0)", "receive DT (1,green)", "send AK (1)"];
    assert_eq!(lower.as_array().unwrap()[2..6], sent);
    let both =
        ["derive", INRES, "datasets/inres-deliver.cpnl", "--with", "datasets/inres-responder.cpnl"];
    let both = result(&both);
    let receiver =
        ["receive ICONind", "send ICONresp", "receive IDATind (green)", "receive IDATind (blue)"];
    assert_eq!(
        (&both["testers"]["Receiver"], &both["coordination_messages"]),
        (&json!(receiver), &json!("1"))
    );
}

#[test]
fn a_purpose_reads_the_same_as_editors_save_it() {
    let (folder, text) = (Folder::new(), fs::read_to_string(RETRY).unwrap());
    let windows = format!("\u{feff}\r\n{}", text.replace('\n', "\r\n\r\n"));
    let wide: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [windows.into_bytes(), wide] {
        let purpose = folder.write("relay-retry.cpnl", bytes);
        assert_eq!(result(&["derive", RELAY, &purpose]), result(&["derive", RELAY, RETRY]));
    }
}

#[test]
fn a_closed_net_is_opened_by_a_file_and_by_options() {
    let folder = Folder::new();
    let net = folder.path("relay.pnml");
    occurra(["convert", RELAY, "-o", &net]).exits(0);
    assert!(occurra(["derive", &net, RETRY]).exits(2).stderr.contains("no inputs or outputs"));
    let ports =
        "input CONreq, DATreq at user; output CONconf, DISind at user;\r\ninput CC at peer;";
    let ports = folder.write("ports.cpnl", ports);
    let options = ["--input-port=DR=peer", "--output-port=CR=peer", "--output-port=DT=peer"];
    let opened = result(&[&["derive", &net, RETRY, "--ports", &ports], &options[..]].concat());
    assert_eq!(opened["testers"], result(&["derive", RELAY, RETRY])["testers"]);
    let wrong = occurra(["derive", &net, "--input-port", "CR=peer"]).exits(2);
    assert!(wrong.stderr.contains("request may only take from the input CR"), "{wrong:?}");
}

#[test]
fn a_prefix_and_a_test_system_are_nets_that_can_be_explored() {
    let folder = Folder::new();
    for extension in ["pnml", "cpnl"] {
        let path = folder.path(&format!("net.{extension}"));
        let prefix = result(&["unfold", RELAY, "-o", &path]);
        assert_eq!(["events", "conditions", "cutoffs"].map(|key| &prefix[key]), ["4", "13", "2"]);
        assert_eq!(result(&["explore", &path])["markings"], "5");
        occurra(["derive", RELAY, RETRY, "-o", &path]).exits(0);
        let system = result(&["explore", &path]);
        let dead = system["dead_transitions"]
            .as_array()
            .unwrap()
            .iter()
            .map(|name| name.as_str().unwrap());
        assert!(dead.clone().count() == 10 && system["dead_markings"] == "1");
        assert!(
            dead.into_iter().all(|name| name.contains("unexpected") || name.contains("timeout"))
        );
    }
}

/// The text of an XML file, which must be well formed and hold only elements of SVG that we write.
fn svg_text(path: &str) -> String {
    let (svg, mut text) = (fs::read_to_string(path).unwrap(), String::new());
    let mut reader = quick_xml::Reader::from_str(&svg);
    loop {
        match reader.read_event().unwrap() {
            quick_xml::events::Event::Eof => return text,
            quick_xml::events::Event::Start(start) if start.name().into_inner() == "text" => {
                let raw = reader.read_text(start.name()).unwrap();
                assert!(!raw.contains('<'), "{svg}");
                text += &quick_xml::escape::unescape(&raw).unwrap();
            }
            _ => {}
        }
    }
}

#[test]
fn awkward_names_stay_text() {
    let folder = Folder::new();
    let (net, purpose) =
        (folder.write("net.cpnl", AWKWARD), folder.write("p.cpnl", AWKWARD_PURPOSE));
    let [svg, dot, ttcn] = ["x.svg", "x.dot", "x.ttcn"].map(|name| folder.path(name));
    for command in
        [&["derive", &net, &purpose, "-o", &ttcn][..], &["unfold", &net], &["convert", &net]]
    {
        for path in [&svg, &dot] {
            occurra([command, &["-o", path]].concat()).exits(0);
        }
        assert!(
            ["<script>\"x\"&", "</text>", "=é😀"].iter().all(|name| svg_text(&svg).contains(name))
        );
        for line in fs::read_to_string(&dot).unwrap().lines() {
            let quotes = line.replace("\\\\", "").replace("\\\"", "").matches('"').count();
            assert!(quotes % 2 == 0 && line.ends_with([';', '{', '}']), "{line}");
        }
    }
    let module = fs::read_to_string(ttcn).unwrap();
    assert!(module.is_ascii() && module.contains(r#"{ "a" & char(0, 0, 0, 10) & "b", omit }"#));
}

#[test]
#[ignore = "needs `compiler` from the package eclipse-titan"]
fn titan_accepts_the_modules() {
    let folder = Folder::new();
    let (net, purpose) =
        (folder.write("net.cpnl", AWKWARD), folder.write("p.cpnl", AWKWARD_PURPOSE));
    let (timed, module) = (folder.write("timed.cpnl", TIMED), folder.path("module.ttcn"));
    let composed =
        [INRES, "datasets/inres-deliver.cpnl", "--with", "datasets/inres-responder.cpnl"];
    for arguments in
        [&[RELAY, RETRY][..], &[INRES], &composed, &ARBITER, &[&net, &purpose], &[&net], &[&timed]]
    {
        occurra([&["derive", "-o", &module], arguments].concat()).exits(0);
        let compiled =
            Command::new("compiler").arg(&module).current_dir(folder.path("")).output().unwrap();
        let log = String::from_utf8_lossy(&compiled.stderr);
        assert!(compiled.status.success() && !log.contains("ttcn:"), "{arguments:?}\n{log}");
    }
}

fn run_relay(test: &str, fault: &str, patience: &str) -> Run {
    let [user, peer] = [("user", fault), ("peer", "")]
        .map(|(pco, fault)| format!("{pco}=python3 scripts/relay/pco.py {fault}"));
    occurra([
        "run",
        RELAY,
        test,
        "--adapter",
        &user,
        "--adapter",
        &peer,
        "--step-timeout",
        patience,
        "--json",
    ])
}

#[test]
fn the_relay_passes_and_each_faulty_one_fails() {
    let folder = Folder::new();
    let (retry, all) = (folder.path("retry.json"), folder.path("all.json"));
    occurra(["derive", RELAY, RETRY, "-o", &retry]).exits(0);
    occurra(["derive", RELAY, "-o", &all]).exits(0);
    assert_eq!(run_relay(&retry, "", "30").exits(0).json()["passed"], "1");
    assert_eq!(run_relay(&all, "", "30").exits(0).json()["passed"], "2");
    let source = fs::read_to_string("scripts/relay/relay.py").unwrap();
    let faults =
        source.split_once("FAULTS").unwrap().1.lines().filter_map(|line| line.split('"').nth(1));
    assert!(faults.clone().count() >= 9);
    for fault in faults {
        let run = run_relay(&retry, &format!("--fault {fault}"), "0.5").exits(1);
        assert_eq!(run.json()["failed"], "1", "{fault}: {run:?}");
    }
}

/// Runs the tests of a net with adapters that are shell scripts, and returns the first outcome.
fn outcome(net: &str, purpose: &str, scripts: &[(&str, &str)], options: &[&str]) -> Value {
    let folder = Folder::new();
    let (net, purpose) = (folder.write("net.cpnl", net), folder.write("purpose.cpnl", purpose));
    let test = folder.path("test.json");
    occurra(["derive", &net, &purpose, "-o", &test]).exits(0);
    let adapters = scripts.iter().map(|(pco, script)| {
        let script = format!("read start; echo '{{\"ready\": true}}'; {script}; cat >/dev/null");
        format!("--adapter={pco}=sh {}", folder.write(&format!("{pco}.sh"), script))
    });
    let arguments = ["run", &net, &test, "--json"].into_iter().chain(options.iter().copied());
    occurra(arguments.map(String::from).chain(adapters)).json()["tests"][0].clone()
}

#[test]
fn delays_are_timers() {
    let verdict = |script, unit, patience| {
        let options = ["--time-unit", unit, "--step-timeout", patience];
        outcome(TIMED, "tester P at p { receive Done; }", &[("p", script)], &options)
    };
    let answer = r#"read go; sleep 0.1; echo '{"message": "Done"}'"#;
    assert_eq!(verdict(answer, "0.05", "30")["verdict"], "pass");
    assert_eq!(verdict(answer, "100", "30")["message"], "P: Done came sooner than 200 s");
    let late = verdict("true", "0.125", "0.125");
    assert_eq!(late["message"], "P: nothing came in 0.5 s at step 2 (receive Done)");
    assert_eq!(late["verdict"], "fail");
}

#[test]
fn verdicts_combine_as_in_ttcn3() {
    let net = "colset N = int with 1..3; var n : N; input Ask at p; output Yes : N at p; output No at p;
        input Poke at q; output Ouch at q; place Idle = 1;
        transition yes [n < 3] { in Idle; in Ask; out Yes: n; } transition no { in Idle; in Ask; out No; }
        transition poked { in Poke; out Ouch; }";
    let purpose =
        "tester P at p { a: receive Yes: 1; } tester Q at q { b: send Poke; } order a < b;";
    let says = |line: &str| format!("read line; echo '{line}'");
    let verdict = |p: &str, q: &str, patience| {
        let scripts = [("p", &*says(p)), ("q", &*says(q))];
        outcome(net, purpose, &scripts, &["--step-timeout", patience])["verdict"].clone()
    };
    let (one, ouch) = (r#"{"message": "Yes", "value": 1}"#, r#"{"message": "Ouch"}"#);
    assert_eq!(verdict(one, ouch, "30"), "pass");
    assert_eq!(verdict(r#"{"message": "Yes", "value": " 2 "}"#, ouch, "1"), "inconclusive");
    assert_eq!(verdict(r#"{"message": "Yes", "value": "3"}"#, ouch, "1"), "fail");
    assert_eq!(verdict(one, r#"{"message": "What"}"#, "30"), "fail");
    assert_eq!(verdict(one, "garbage", "30"), "error");
}

#[test]
fn what_no_tester_reads_still_counts() {
    let run = |script| {
        outcome(TIMED, "tester P at p { receive Done; }", &[("p", script)], &["--time-unit", "0"])
    };
    assert_eq!(run(r#"read go; echo '{"message": "Done"}'; echo oops"#)["verdict"], "error");
    let failed = run(r#"read go; echo why >&2; echo '{"message": "What"}'"#);
    assert!(failed["message"].as_str().unwrap().ends_with("standard error ends with:\nwhy"));
}

#[test]
fn the_commands_for_closed_nets_point_the_way() {
    let folder = Folder::new();
    let tests = folder.path("tests.json");
    assert_eq!(occurra(["derive", RELAY, "-o", &tests]).exits(0).stderr, "");
    for command in ["count", "compare", "simulate"] {
        assert!(occurra([command, RELAY]).exits(0).stderr.contains("`occurra derive`"));
    }
    for arguments in [&["cover", RELAY, &tests][..], &["run", RELAY, &tests, "--", "true"]] {
        assert!(occurra(arguments).exits(2).stderr.contains("--adapter PCO="));
    }
}

#[test]
fn run_says_what_is_missing() {
    let folder = Folder::new();
    let test = folder.path("test.json");
    occurra(["derive", RELAY, RETRY, "-o", &test]).exits(0);
    for (model, test, adapter, expected) in [
        (RELAY, &*test, "user=true", "tester B has no adapter"),
        (RELAY, &test, "usr=true", "did you mean `user`?"),
        (RELAY, RETRY, "user=true", "not a derived test"),
        (INRES, &test, "isap=true", "CONreq, which the model lacks"),
    ] {
        let run = occurra(["run", model, test, "--adapter", adapter]).exits(2);
        assert!(run.stderr.contains(expected), "{run:?}");
    }
}

#[test]
fn an_action_is_one_message_with_a_plain_pattern() {
    let folder = Folder::new();
    let model = folder.write(
        "net.cpnl",
        "colset N = int with 1..2; colset R = record a : N * b : N; var n : N; var r : R;
        input Ask : N at u; output Done at u; output Pair : R at u; place P = 1;
        transition t { in P; in Ask: n; out Done: 2; out Pair: {a = n, b = n}; }",
    );
    for (action, complaint) in [
        ("receive Done: 2", "one message"),
        ("receive Done: 0", "one message"),
        ("send Ask: 1`1 ++ 1`2", "one message"),
        ("send Ask: N.all ()", "one message"),
        ("receive Pair: {a = 1, ...}", "cannot hold `...`"),
        ("receive Pair: r as {a = 1, b = _}", "cannot hold `as`"),
    ] {
        let purpose = folder.write("purpose.cpnl", format!("tester T at u {{ {action}; }}"));
        let run = occurra(["derive", &model, &purpose]).exits(2);
        assert!(run.stderr.contains(complaint), "{action}: {}", run.stderr);
    }
}
