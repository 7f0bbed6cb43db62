//! `verify`, and the checks and the full report of `explore`.

use serde_json::{Value, json};

use crate::support::{Folder, occurra, result};

const DATABASE: &str = "datasets/database.cpnl";

const WORKFLOW: &str = "place start = 1; place a, b, done; final marking done = 1;
transition split { in start; out a, b; } transition join { in a, b; out done; }";

/// `make` fills `heap` for ever, and `spill` moves it on. `pair` never has two tokens.
const ENDLESS: &str = "place idle = 1; place busy, heap, spilt, pair;
transition make { in idle; out busy, heap; } transition rest { in busy; out idle; }
transition spill { in heap: 2; out spilt; } transition never { in idle, busy; out pair: 2; }";

fn properties(arguments: &[&str], code: i32) -> Vec<Value> {
    let found = occurra([&["verify", "--json"], arguments].concat()).exits(code).json();
    found["properties"].as_array().unwrap().clone()
}

fn answers(arguments: &[&str], code: i32) -> String {
    let all = properties(arguments, code);
    all.iter().map(|it| it["answer"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn every_engine_and_reduction_gives_the_same_answers_and_traces_that_replay() {
    let folder = Folder::new();
    let suite = folder.path("traces.jsonl");
    for option in
        ["--engine=auto", "--engine=explicit", "--engine=symbolic", "--symmetry", "--stubborn"]
    {
        let arguments = [DATABASE, "datasets/database-properties.cpnl", option, "-o", &suite];
        assert_eq!(answers(&arguments, 1), "true true false 2 true true true false", "{option}");
        assert_eq!(result(&["cover", DATABASE, &suite, "--criterion", "all-arcs"])["tests"], "3");
    }
}

#[test]
fn properties_keep_the_order_of_the_command_line() {
    let arguments =
        [DATABASE, "--count", "size Waiting = 0", "--standard", "Live", "--count", "true"];
    let names = properties(&arguments, 0).into_iter().map(|it| it["name"].clone());
    assert!(names.eq(["count size Waiting = 0", "Live", "count true"]));
    assert_eq!(answers(&arguments, 0), "1 true 28");
    let lines =
        occurra(["verify", DATABASE, "--standard", "deadlock-free", "--mcc"]).exits(0).stdout;
    assert!(lines.starts_with("FORMULA ReachabilityDeadlock FALSE TECHNIQUES "), "{lines}");
}

#[test]
fn what_is_not_decided_is_unknown() {
    let arguments =
        ["verify", DATABASE, "--bound", "size Acknowledged", "--max-markings", "5", "--json"];
    let found = occurra(arguments).exits(3).json();
    assert_eq!((&found["complete"], &found["stopped_by"]), (&json!(false), &json!("max-markings")));
    assert_eq!(
        found["properties"][0],
        json!({"name": "bound size Acknowledged", "answer": "unknown", "lower": "0"})
    );
    assert_eq!(
        answers(&[DATABASE, "--max-markings=5", "--invariant=size Sent = 0", "--count=true"], 1),
        "false unknown"
    );
}

#[test]
fn an_infinite_net_is_verified() {
    let folder = Folder::new();
    let net = folder.write("endless.cpnl", ENDLESS);
    let asked =
        ["--standard=bounded,deadlock-free,quasi-live", "--bound=heap", "--bound=idle + busy"];
    let more = ["--reachable=spilt > 200", "--ltl=G (heap > 0 implies X (heap > 0))"];
    let arguments = [&[&*net][..], &asked, &more].concat();
    assert_eq!(answers(&arguments, 1), "false true false infinite 1 true false");
    let found = properties(&[&net, asked[0]], 1);
    assert_eq!(
        (&found[0]["places"], &found[2]["transitions"]),
        (&json!(["heap", "spilt"]), &json!(["never"]))
    );
    assert_eq!(found[0]["trace"]["loop"].as_array().unwrap().len(), 2);
    occurra(["explore", &net, "--fail-on", "deadlock"]).exits(0);
    assert!(
        occurra(["explore", &net, "--fail-on", "dead-transition"])
            .exits(1)
            .stderr
            .contains("never")
    );
}

#[test]
fn soundness_names_the_condition_that_fails() {
    let folder = Folder::new();
    let sound = |more: &str, code| {
        let net = folder.write("flow.cpnl", format!("{WORKFLOW} {more}"));
        properties(&[&net, "--standard", "sound"], code)[0]["reason"]
            .as_str()
            .unwrap_or("")
            .to_owned()
    };
    assert_eq!(sound("", 0), "");
    assert!(sound("transition lose { in a; }", 1).starts_with("no option to complete"));
    let hasty = "transition hasty { in a; out done; } transition tidy { in b; read done; }";
    assert!(sound(hasty, 1).starts_with("no proper completion"));
    assert_eq!(sound("transition idle { in start, a; }", 1), "dead transitions: idle");
}

#[test]
fn a_final_marking_is_a_deadlock_with_a_hint() {
    let folder = Folder::new();
    let net = folder.write("flow.cpnl", WORKFLOW);
    let run = occurra(["explore", &net, "--fail-on", "deadlock", "--json"]).exits(1);
    assert_eq!(run.json()["first_dead_markings"][0]["final"], true);
    assert!(run.stderr.contains("--standard sound"), "{}", run.stderr);
    for format in ["again.cpnl", "again.pnml"] {
        occurra(["convert", &net, "-o", &folder.path(format)]).exits(0);
        let again = result(&["verify", &folder.path(format), "--standard", "sound"]);
        assert_eq!(
            (&again["properties"][0]["answer"], &again["notes"]),
            (&json!("true"), &Value::Null)
        );
    }
}

#[test]
fn a_model_s_names_win_outside_temporal_formulas() {
    let folder = Folder::new();
    let text = "val implies = 1; val property = 2; place G = 1; place dead;
        transition t { in G; out dead; }
        property a: reachable dead = implies andalso G < property;
        property b: ltl F G (@\"G\" = 0);";
    assert_eq!(answers(&[&folder.write("names.cpnl", text)], 0), "true true");
}

#[test]
fn errors_in_properties_have_their_positions() {
    let folder = Folder::new();
    let file = folder.write(
        "bad.cpnl",
        "property a: invariant size Sent;\r\n\r\nproperty b: ctl AG (Lost = empty);",
    );
    let run = occurra(["verify", DATABASE, &file, "--ltl", "G (size Sent > 0"]).exits(2);
    for place in ["bad.cpnl:1:23", "bad.cpnl:3:21", "--ltl"] {
        assert!(run.stderr.contains(place), "{}", run.stderr);
    }
    assert!(occurra(["verify", DATABASE]).exits(2).stderr.contains("no property"));
    let fails = occurra(["verify", DATABASE, "--invariant", "1 div size Inactive >= 0"]).exits(2);
    assert!(fails.stderr.contains("in the marking"), "{}", fails.stderr);
    let deep = format!("{}dead{}", "AX (".repeat(5000), ")".repeat(5000));
    occurra(["verify", DATABASE, "--ctl", &deep]).exits(2);
}

#[test]
fn a_horizon_leaves_only_what_a_trace_proves() {
    let folder = Folder::new();
    let text = "colset T = unit timed; place clock : T = (); place ticks;
        transition tick { in clock: (); out clock: () @+ 1; out ticks; }";
    let net = folder.write("clock.cpnl", text);
    let asked = ["--reachable=ticks = 3", "--invariant=ticks < 100", "--standard=deadlock-free"];
    assert_eq!(answers(&[&[&*net, "--horizon=5"][..], &asked].concat(), 3), "true unknown unknown");
}

#[test]
fn a_page_holds_names_as_text() {
    let folder = Folder::new();
    let text =
        "place p = 1; transition @\"<script>\" { in p; } property @\"<b>\": invariant p = 1;";
    let page = folder.path("page.html");
    occurra(["verify", &folder.write("net.cpnl", text), "--html", &page]).exits(1);
    let html = std::fs::read_to_string(page).unwrap();
    assert!(html.contains("<h2>&lt;b&gt;: false") && html.contains("<td>&lt;script&gt;"), "{html}");
}

#[test]
fn the_full_report_has_bounds_fairness_and_lists() {
    let found = result(&["explore", DATABASE, "--report", "full", "--limit", "2"]);
    assert_eq!(
        found["multiset_bounds"]["Waiting"],
        json!({"lower": "empty", "upper": "1`d(1) ++ 1`d(2) ++ 1`d(3)"})
    );
    assert_eq!((&found["fairness"]["SM"], &found["scc_arcs"]), (&json!("impartial"), &json!("0")));
    assert_eq!(found["home_marking_list"].as_array().unwrap().len(), 2);
    occurra(["explore", DATABASE, "--report", "full", "--symmetry"]).exits(2);
}

#[test]
fn a_check_that_passes_says_so_although_a_limit_came_later() {
    let folder = Folder::new();
    let net = folder.write("long.cpnl", "place p = 10000; transition t { in p; }");
    let arguments = ["explore", &net, "--fail-on=dead-transition", "--max-markings=50"];
    assert!(occurra(arguments).exits(0).stdout.contains("Every transition can occur."));
    assert_eq!(result(&arguments)["faults"], json!({"dead-transition": false}));
}

#[test]
fn the_manual_s_examples_print_what_it_shows() {
    let folder = Folder::new();
    let blocks = include_str!("../../docs/verification.md").split("```");
    let examples =
        blocks.filter_map(|block| block.strip_prefix("console\n$ occurra ")?.split_once('\n'));
    let shown: Vec<_> = examples.filter(|(_, shown)| !shown.is_empty()).collect();
    assert_eq!(shown.len(), 2);
    for (command, shown) in shown {
        let words = shlex::split(command).unwrap().into_iter();
        let words =
            words.map(|word| if word.ends_with(".jsonl") { folder.path(&word) } else { word });
        assert_eq!(occurra(words).stdout, shown);
    }
}
