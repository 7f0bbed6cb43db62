//! `occurra count`.

use serde_json::{Value, json};

use crate::support::{Folder, occurra, result};

const DATABASE: &str = "datasets/database.pnml";

/// A token goes to and fro on each axis, which makes a grid of 7 by 7 markings.
const GRID: &str = "place L = 6; place R; place D = 6; place U;
    transition right { in L; out R } transition left { in R; out L }
    transition up { in D; out U } transition down { in U; out D }";

/// The count of each criterion, or its kind where it has none.
fn counts(criteria: &Value) -> Vec<&str> {
    let answers = criteria.as_object().unwrap().values();
    answers.map(|answer| answer.get("count").unwrap_or(&answer["kind"]).as_str().unwrap()).collect()
}

fn on_net(text: &str, options: &[&str]) -> Value {
    let folder = Folder::new();
    result(&[&["count", &folder.write("net.cpnl", text)], options].concat())
}

#[test]
fn the_data_base_gives_the_published_table() {
    let table = ["28", "4", "18", "42", "58", "76", "1102", "infinite"];
    let found = result(&["count", DATABASE]);
    assert_eq!(counts(&found["criteria"]), table);
    assert_eq!(found["criteria"]["all-transitions"]["infeasible"], json!([]));
    assert_eq!(found["criteria"]["all-paths-k-markings"]["k"], 2);
    assert_eq!(found["criteria"]["all-paths"], json!({"kind": "infinite"}));
    let reduced = result(&["count", DATABASE, "--symmetry"]);
    assert_eq!(counts(&reduced["criteria"]), ["7", "4", "4", "8", "9", "11", "27", "infinite"]);
    assert_eq!(counts(&reduced["unreduced"]["criteria"]), table);
}

#[test]
fn a_huge_count_has_an_exponent_in_the_table_and_every_digit_in_json() {
    let arguments = ["count", DATABASE, "--criterion", "all-paths-k-markings", "-k", "20"];
    let digits = (58 * (0..20).map(|laps| 18u128.pow(laps)).sum::<u128>()).to_string();
    assert_eq!(counts(&result(&arguments)["criteria"]), [digits]);
    assert!(occurra(arguments).exits(0).stdout.contains("(k = 20)       4.35e25"));
}

#[test]
fn a_length_bounds_every_criterion() {
    let found = result(&["count", DATABASE, "--max-length", "1"]);
    assert_eq!(counts(&found["criteria"]), ["4", "1", "3", "3", "4", "4", "4", "4"]);
    assert!(found["criteria"]["all-transitions"].get("infeasible").is_none());
    let found = result(&["count", DATABASE, "--max-length", "0"]);
    assert_eq!(counts(&found["criteria"]), ["1", "0", "0", "0", "1", "1", "1", "1"]);
    for length in ["0", "3", "5", "6", "14"] {
        let full = result(&["count", DATABASE, "--max-length", length]);
        let reduced = result(&["count", DATABASE, "--max-length", length, "--symmetry"]);
        assert_eq!(counts(&reduced["unreduced"]["criteria"]), counts(&full["criteria"]));
    }
}

#[test]
fn an_unbounded_net_is_infinite_unless_the_length_is_bounded() {
    let net = "place P; transition grow { out P }";
    let found = on_net(net, &[]);
    assert_eq!(found["criteria"]["all-loop-free-paths"]["kind"], "infinite");
    assert_eq!(found["criteria"]["all-bindings"]["kind"], "at-least");
    let found = on_net(net, &["--max-length", "9"]);
    assert_eq!(counts(&found["criteria"]), ["10", "1", "1", "9", "10", "10", "10", "10"]);
}

#[test]
fn an_infeasible_transition_is_named_apart() {
    let found = on_net("place P = 1; place Q; transition a { in P } transition b { in Q }", &[]);
    let expected = json!({"kind": "exact", "count": "1", "infeasible": ["b"]});
    assert_eq!(found["criteria"]["all-transitions"], expected);
}

#[test]
fn a_stopped_run_gives_lower_bounds() {
    let found = occurra(["count", DATABASE, "--max-markings", "10", "--json"]).exits(3).json();
    assert!(found["criteria"].as_object().unwrap().values().all(|each| each["kind"] == "at-least"));
    assert!(found["criteria"]["all-transitions"].get("infeasible").is_none());
}

#[test]
fn a_bound_says_what_was_in_the_way() {
    let answer = &on_net(GRID, &["--effort", "0"])["criteria"]["all-loop-free-paths"];
    let (lower, upper) = (answer["lower_log10"].as_f64(), answer["upper_log10"].as_f64());
    assert!((lower.unwrap()..upper.unwrap()).contains(&19_012_099_005f64.log10()));
    let expected =
        json!({"scc_markings": "48", "first_marking": "1", "more_effort_may_help": true});
    assert_eq!(answer["obstacle"], expected);
}

#[test]
fn bad_options_are_refused() {
    assert!(
        occurra(["count", DATABASE, "--criterion", "all"]).exits(2).stderr.contains("all-arcs")
    );
    occurra(["count", DATABASE, "-k", "0"]).exits(2);
}

#[test]
fn a_length_keeps_to_the_effort_on_a_deep_acyclic_graph() {
    let net = "place A = 12000; transition one { in A; } transition two { in A: 2; }";
    let paths = |options: &[&str]| {
        let options = [&["--criterion", "all-loop-free-paths", "--effort", "0"], options].concat();
        on_net(net, &options)["criteria"]["all-loop-free-paths"].clone()
    };
    let all = paths(&[])["count"].clone();
    assert_eq!(paths(&["--max-length", "12000"])["count"], all);
    // Only one path is longer, so the count has as many digits.
    let (most, digits) = (paths(&["--max-length", "11999"]), all.as_str().unwrap().len() as f64);
    assert!(most["lower_log10"].as_f64().unwrap() < digits, "{most}");
    assert_eq!(most["upper_log10"].as_f64().unwrap().ceil(), digits, "{most}");
}

#[test]
fn a_length_that_cannot_bind_loosens_no_bound() {
    let lower = |options: &[&str]| {
        let options = [&["--effort", "0"], options].concat();
        let found = on_net(GRID, &options)["criteria"]["all-loop-free-paths"].clone();
        found["lower_log10"].as_f64().unwrap_or_else(|| panic!("{found}"))
    };
    assert!(lower(&["--max-length", "49"]) >= lower(&[]));
}

#[test]
fn more_effort_is_not_advised_where_no_method_takes_k() {
    let net = "place A = 1; place B; place C; transition s { in A; out B; }
        transition t { in B; out C; } transition u { in C; out B; }
        transition v { read B; } transition w { read C; }";
    let run = |k| {
        let folder = Folder::new();
        occurra(["count", &folder.write("net.cpnl", net), "-k", k]).exits(0).stdout
    };
    assert!(run("300").contains("unlikely"), "{}", run("300"));
}
