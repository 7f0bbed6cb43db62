//! `generate --reach`.

use crate::support::{Folder, occurra};

const DATABASE: &str = "datasets/database.cpnl";

/// The test that `--reach` writes, as the names of its transitions.
fn reach(model: &str, condition: &str) -> Vec<String> {
    let test = occurra(["generate", model, "--reach", condition]).exits(0).json();
    let steps = test["steps"].as_array().unwrap().iter();
    steps.map(|step| step["transition"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn enabling_can_be_reached() {
    assert_eq!(reach(DATABASE, "enabled RA"), ["SM", "RM", "RM", "SA", "SA"]);
    assert_eq!(reach(DATABASE, "enabled SA {s = d(2), r = d(3)}"), ["SM", "RM"]);
    assert_eq!(reach(DATABASE, "not (enabled SM)"), ["SM"]);
    let never = occurra(["generate", DATABASE, "--reach", "dead"]).exits(1).stderr;
    assert!(never.contains("none of the 28 markings that are reachable\n"), "{never}");
    let near = occurra(["generate", DATABASE, "--reach", "enabled RA", "--max-length", "1"]);
    assert!(near.exits(1).stderr.contains("none of the 4 markings that are reachable within 1"));
}

#[test]
fn a_reduction_hides_no_enabled_binding() {
    let condition = "enabled RM {r = d(1)} andalso enabled RM {r = d(2)}";
    let plain = occurra(["generate", DATABASE, "--reach", condition]).exits(0).stdout;
    for reduction in ["--symmetry", "--stubborn"] {
        let reduced = occurra(["generate", DATABASE, "--reach", condition, reduction]);
        assert_eq!(reduced.exits(0).stdout, plain);
    }
}

#[test]
fn time_decides_what_is_enabled() {
    let folder = Folder::new();
    let model = folder.write(
        "net.cpnl",
        "colset T = unit timed; place Early : T = 1`() @ 1; place Late : T = 1`() @ 5;
        transition late { in Late: (); } transition early { in Early: (); }",
    );
    assert_eq!(reach(&model, "enabled late"), ["early"]);
    assert_eq!(reach(&model, "dead"), ["early", "late"]);
}

#[test]
fn a_target_near_the_start_of_a_huge_graph_needs_few_markings() {
    // The graph has 2e15 markings.
    let huge = ["generate", DATABASE, "--set", "n=30", "--max-markings", "100000"];
    let run = occurra([&huge[..], &["--reach", "size Performing = 2"]].concat()).exits(0);
    assert_eq!(run.json()["steps"].as_array().unwrap().len(), 3);
}

#[test]
fn the_test_and_the_failure_are_the_same_on_any_number_of_threads() {
    let run = |condition, threads| {
        occurra(["generate", DATABASE, "--set", "n=8", "--reach", condition, "--threads", threads])
    };
    let (deep, failing) = ("size Acknowledged = 5", "1 div (4 - size Acknowledged) > 1");
    let test = run(deep, "1").exits(0);
    assert_eq!(test.json()["steps"].as_array().unwrap().len(), 11);
    let failure = run(failing, "1").exits(2).stderr;
    assert!(failure.contains("Div") && failure.contains("in the marking"), "{failure}");
    for threads in ["2", "7"] {
        assert_eq!(run(deep, threads).exits(0).stdout, test.stdout);
        assert_eq!(run(failing, threads).exits(2).stderr, failure);
    }
}
