//! `--engine`, and graphs that are too large to list.

use serde_json::Value;

use crate::support::{Folder, occurra, result};

const DATABASE: &str = "datasets/database.cpnl";

/// `count` lamps that go on and off by themselves, and differ in their number of tokens so that no
/// symmetry helps.
fn lamps(folder: &Folder, count: usize) -> String {
    let lamp = |at| {
        format!(
            "place off{at} = {}; place on{at};
            transition up{at} {{ in off{at}; out on{at}; }} transition down{at} {{ in on{at}; out off{at}; }}",
            at + 1
        )
    };
    folder.write("lamps.cpnl", String::from_iter((0..count).map(lamp)))
}

/// 26!, since lamp `i` has `i + 2` states.
const MARKINGS_OF_25_LAMPS: &str = "403291461126605635584000000";

#[test]
fn a_graph_that_cannot_be_listed_is_counted_without_a_hint() {
    let folder = Folder::new();
    let model = lamps(&folder, 25);
    let report = result(&["explore", &model]);
    assert_eq!(report["engine"], "symbolic");
    assert_eq!(report["complete"], true);
    assert_eq!(report["markings"], MARKINGS_OF_25_LAMPS);
    assert_eq!(report["dead_markings"], "0");
    assert_eq!(report["home_markings"], MARKINGS_OF_25_LAMPS);
    assert_eq!(report["sccs"], Value::Null);
    assert!(report["notes"][0].as_str().unwrap().contains("components"));
    let lines = occurra(["explore", &model, "--mcc"]).exits(0).stdout;
    assert!(lines.contains(&format!("STATES {MARKINGS_OF_25_LAMPS} ")), "{lines}");
    assert!(lines.contains("MAX_TOKEN_PER_MARKING 325 "), "{lines}");
}

#[test]
fn a_small_graph_is_listed_and_diagrams_agree() {
    let listed = result(&["explore", DATABASE, "--set", "n=5"]);
    let symbolic = result(&["explore", DATABASE, "--set", "n=5", "--engine", "Symbolic"]);
    assert_eq!((&listed["engine"], &symbolic["engine"]), (&"explicit".into(), &"symbolic".into()));
    for key in ["markings", "arcs", "bounds", "dead_markings", "home_markings", "live_transitions"]
    {
        assert!(!listed[key].is_null(), "{key}");
        assert_eq!(listed[key], symbolic[key], "{key}");
    }
}

#[test]
fn the_result_is_the_same_on_any_number_of_threads() {
    let run =
        |threads| occurra(["count", DATABASE, "--set", "n=20", "--json", "--threads", threads]);
    let one = run("1").exits(0).stdout;
    assert_eq!(run("5").exits(0).stdout, one);
}

#[test]
fn diagrams_say_why_they_cannot_take_a_net() {
    let folder = Folder::new();
    let cases = [
        ("colset T = unit timed; place p : T = 1`() @ 1; transition t { in p: (); }", "keeps time"),
        ("place p = 1; transition t { in p; priority 1; } transition u { in p; }", "priorities"),
    ];
    for (text, reason) in cases {
        let model = folder.write("net.cpnl", text);
        let refusal = occurra(["explore", &model, "--engine", "symbolic"]).exits(2).stderr;
        assert!(refusal.contains(reason) && refusal.contains("--engine explicit"), "{refusal}");
        assert_eq!(result(&["explore", &model])["engine"], "explicit");
    }
    let conflict = occurra(["explore", DATABASE, "--engine", "symbolic", "--stubborn"]).exits(2);
    assert!(conflict.stderr.contains("cannot be combined with --stubborn"));
    let graph = occurra(["graph", DATABASE, "--engine", "symbolic"]).exits(2);
    assert!(graph.stderr.contains("need a listed graph"));
}

#[test]
fn an_unbounded_net_gets_its_witness_from_every_engine() {
    let folder = Folder::new();
    let model =
        folder.write("net.cpnl", "place p = 1; place q; transition t { in p; out p; out q; }");
    for engine in ["auto", "explicit", "symbolic"] {
        let report = result(&["explore", &model, "--engine", engine]);
        assert_eq!(report["markings"], "infinite", "{engine}");
    }
}

#[test]
fn a_huge_graph_gets_a_suite_that_cover_measures() {
    let folder = Folder::new();
    let (model, suite) = (lamps(&folder, 25), folder.path("suite.jsonl"));
    let generated = result(&["generate", &model, "--criterion", "all-bindings", "-o", &suite]);
    assert_eq!((&generated["engine"], &generated["steps"]), (&"symbolic".into(), &"50".into()));
    let criteria = result(&["cover", &model, &suite])["criteria"].take();
    assert_eq!(criteria["all-transitions"]["percent"], 100.0);
    assert_eq!(criteria["all-markings"]["count"], MARKINGS_OF_25_LAMPS);

    let sample = ["generate", &model, "--criterion", "all-arcs", "--sample", "7", "-o", &suite];
    let generated = result(&sample);
    assert_eq!((&generated["tests"], &generated["sample"]["uniform"]), (&"7".into(), &true.into()));
    assert_eq!(result(&["cover", &model, &suite])["tests"], "7");

    let refusal = occurra(["generate", &model, "--criterion", "all-markings"]).exits(3).stderr;
    assert!(
        refusal.contains("sets 4.03e26 requirements") && refusal.contains("--sample"),
        "{refusal}"
    );
}

#[test]
fn what_a_suite_lacks_of_a_huge_graph_is_listed_with_ways() {
    let folder = Folder::new();
    let model = lamps(&folder, 25);
    let suite = folder.write("suite.jsonl", r#"{"steps": [{"transition": "up0"}]}"#);
    let coverage =
        result(&["cover", &model, &suite, "--criterion", "all-transitions", "--missing"]);
    let missing = coverage["criteria"]["all-transitions"]["missing"].as_array().unwrap();
    assert_eq!(missing.len(), 49);
    let listed = occurra(["requirements", &model, "--criterion", "all-bindings"]).exits(0).stdout;
    assert_eq!(listed.lines().count(), 50);
}

#[test]
fn a_comparison_ends_with_diagrams() {
    let rows = result(&["compare", DATABASE, "--criterion", "all-arcs"])["rows"].take();
    assert_eq!((&rows[4]["engine"], &rows[4]["markings"]), (&"symbolic".into(), &"28".into()));
}
