//! `explore` and `graph`, and how runs end.

use serde_json::json;

use crate::support::{Folder, occurra, result};

/// `left` ends in a deadlock, and `right` in a loop. `never` cannot occur.
const FORK: &str = "place start = 1; place stuck, a, b, spare;
transition left { in start; out stuck: 2; }
transition right { in start; out a; }
transition there { in a; out b; }
transition back { in b; out a; }
transition never { in spare; }";

const PUMP: &str = "place off = 1; place on, heap;
transition start { in off; out on; }
transition work { in on; out on; out heap; }";

fn toggles(count: usize) -> String {
    let toggle = |n| {
        format!("place off{n} = 1; place on{n};
            transition up{n} {{ in off{n}; out on{n}; }} transition down{n} {{ in on{n}; out off{n}; }}\n")
    };
    (0..count).map(toggle).collect()
}

#[test]
fn the_standard_report() {
    let folder = Folder::new();
    let report = result(&["explore", &folder.write("fork.cpnl", FORK)]);
    let keys =
        ["markings", "arcs", "sccs", "dead_markings", "home_markings", "max_tokens_in_place"];
    assert_eq!(keys.map(|key| report[key].as_str().unwrap()), ["4", "4", "3", "1", "0", "2"]);
    assert_eq!(report["dead_transitions"], json!(["never"]));
    assert_eq!((&report["live_transitions"], &report["live"]), (&json!([]), &json!(false)));
    assert_eq!(report["bounds"]["stuck"], json!({"min": "0", "max": "2"}));
    assert_eq!(report["first_dead_markings"][0]["steps"][0]["transition"], "left");
}

#[test]
fn live_transitions_occur_in_every_terminal_component() {
    let folder = Folder::new();
    let model = folder.write("loop.cpnl", FORK.replace("in start; out stuck: 2;", "in spare;"));
    let report = result(&["explore", &model]);
    assert_eq!(
        (&report["live_transitions"], &report["home_markings"]),
        (&json!(["there", "back"]), &json!("2"))
    );
}

#[test]
fn size_only_gives_only_the_size_and_still_checks() {
    let folder = Folder::new();
    let model = folder.write("fork.cpnl", FORK);
    let expected = json!({"format": 1, "model": model, "complete": true, "engine": "explicit", "reductions": [], "markings": "4", "arcs": "4"});
    for flaw in ["deadlock", "dead-transition"] {
        let run = occurra(["explore", &model, "--size-only", "--json", "--fail-on", flaw]);
        let mut report = run.exits(1).json();
        let trace = report.as_object_mut().unwrap().shift_remove("first_dead_markings");
        assert_eq!((&report, trace.is_some()), (&expected, flaw == "deadlock"));
        occurra(["explore", &folder.write("fine.cpnl", toggles(2)), "--fail-on", flaw]).exits(0);
    }
}

#[test]
fn an_unbounded_net_is_complete_with_a_witness() {
    let folder = Folder::new();
    let report = result(&["explore", &folder.write("pump.cpnl", PUMP)]);
    assert_eq!((&report["complete"], &report["markings"]), (&json!(true), &json!("infinite")));
    assert_eq!(report["witness"]["prefix"][0]["transition"], "start");
    assert_eq!(report["witness"]["pump"][0]["transition"], "work");
}

#[test]
fn each_limit_ends_with_a_marked_result() {
    let folder = Folder::new();
    let model = folder.write("toggles.cpnl", toggles(30));
    for (option, value) in [("max-markings", "5000"), ("memory", "32M"), ("timeout", "0.2")] {
        let limit = format!("--{option}={value}");
        let report =
            occurra(["explore", &model, "--json", "--engine=explicit", &limit]).exits(3).json();
        assert_eq!((&report["complete"], &report["stopped_by"]), (&json!(false), &json!(option)));
        assert!(report.get("dead_transitions").is_none());
    }
}

#[test]
fn a_batch_goes_on_after_a_bad_file() {
    let folder = Folder::new();
    let (bad, good) = (folder.write("bad.pnml", "<pnml><net"), folder.write("=good.cpnl", FORK));
    let run = occurra(["explore", &bad, &good, "--json"]).exits(2);
    let lines: Vec<serde_json::Value> =
        run.stdout.lines().map(|line| line.parse().unwrap()).collect();
    assert!(lines[0]["error"].as_str().unwrap().contains("bad.pnml:1"));
    assert_eq!(lines[1]["markings"], "4");
    let csv = occurra(["explore", &bad, &good, "--size-only", "--csv"]).exits(2).stdout;
    assert_eq!(csv, format!("model,status,markings,arcs\n{bad},error,,\n{good},complete,4,4\n"));
}

#[test]
fn the_contest_lines() {
    let folder = Folder::new();
    let lines = occurra(["explore", &folder.write("fork.cpnl", FORK), "--mcc"]).exits(0).stdout;
    let figures: Vec<_> = lines.lines().map(|line| line.split(' ').nth(2).unwrap()).collect();
    assert_eq!(figures, ["4", "4", "2", "2"]);
    assert!(lines.starts_with("STATE_SPACE STATES 4 TECHNIQUES "));
}

#[test]
fn a_graph_is_numbered_breadth_first() {
    let folder = Folder::new();
    let (model, aut) = (folder.write("fork.cpnl", FORK), folder.path("fork.AUT"));
    occurra(["graph", &model, "-o", &aut]).exits(0);
    let expected =
        "des (0, 4, 4)\n(0, \"left\", 1)\n(0, \"right\", 2)\n(2, \"there\", 3)\n(3, \"back\", 2)\n";
    assert_eq!(std::fs::read_to_string(aut).unwrap(), expected);
    let graph = result(&["graph", &model]);
    assert_eq!(graph["nodes"][1]["marking"], json!({"stuck": "2"}));
    assert_eq!(
        (&graph["edges"][3]["from"], &graph["edges"][3]["transition"]),
        (&json!("3"), &json!("back"))
    );
}

#[test]
fn a_failed_run_leaves_its_output_file_alone() {
    let folder = Folder::new();
    let output = folder.write("graph.dot", "precious");
    let run = occurra(["graph", &folder.write("pump.cpnl", PUMP), "-o", &output]).exits(3);
    assert!(run.stderr.contains("unbounded"));
    assert_eq!(std::fs::read_to_string(output).unwrap(), "precious");
}

#[test]
fn resuming_from_nothing_warns_and_starts_afresh() {
    let folder = Folder::new();
    let spill = ["explore", "datasets/database.cpnl", "--json", "--spill", &folder.path("spill")];
    let run = occurra(spill.iter().chain(&["--resume"])).exits(0);
    assert!(run.stderr.contains("--resume finds nothing to resume"), "{}", run.stderr);
    assert_eq!(run.json()["markings"], "28");
    assert_eq!(occurra(spill).exits(0).stderr, "");
}

/// The multiset passes the size from which it shares its structure, in both directions.
#[test]
fn a_large_multiset_is_the_same_by_whatever_way_it_is_reached() {
    let net = "var i : INT; place Next : INT = 0; place Seen : INT;
        transition up [i < 600] { in Next: i; out Next: i + 1; out Seen: 2`(i * 37 mod 601); }
        transition down [i > 0] { in Next: i; out Next: i - 1; in Seen: 2`((i - 1) * 37 mod 601); }
        transition lean [i = 600] { read Next: i; read Seen: 2`37; }
        transition never { read Next: i; read Seen: 3`37; }
        colset S = list INT; var s : S; place Lazy : S = []; transition grow [s = []] { in Lazy: s; out Lazy: [1]; }";
    let found = result(&["explore", &Folder::new().write("net", net), "--engine=explicit"]);
    assert_eq!([&found["markings"], &found["arcs"]], ["1202", "3003"]);
    assert_eq!([&found["max_tokens_in_place"], &found["max_tokens_per_marking"]], ["2", "1202"]);
}
