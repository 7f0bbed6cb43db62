//! `--time` and `--horizon`.

use crate::support::{Folder, occurra, result};

const WORKSHOP: &str = "
    colset JOB = int with 1..3 timed;
    var j : JOB;
    place Waiting : JOB = 1`1 @ 0 +++ 1`2 @ 5;
    place Done : JOB;
    transition work @+ 10 { in Waiting: j; out Done: j @+ discrete (0, 2); }
    transition again { in Done: j; out Waiting: j; }";

#[test]
fn results_name_the_graph() {
    let folder = Folder::new();
    let model = folder.write("workshop.cpnl", WORKSHOP);
    assert_eq!(result(&["explore", &model])["time"], "relative");
    let ignored = result(&["explore", &model, "--time", "ignore"]);
    assert_eq!([&ignored["time"], &ignored["markings"], &ignored["arcs"]], ["ignore", "4", "8"]);
    // Each job is worked on once, with three outcomes.
    let early = result(&["explore", &model, "--horizon", "9"]);
    assert_eq!([&early["time"], &early["horizon"], &early["markings"]], ["exact", "9", "13"]);
    assert!(occurra(["explore", &model]).exits(0).stdout.contains("With --time relative"));
    assert!(result(&["explore", "datasets/database.pnml", "--time", "exact"])["time"].is_null());
}

#[test]
fn a_horizon_needs_exact_time() {
    let folder = Folder::new();
    let model = folder.write("workshop.cpnl", WORKSHOP);
    let run = occurra(["explore", &model, "--time", "relative", "--horizon", "9"]).exits(2);
    assert!(run.stderr.contains("--horizon needs a clock"));
    occurra(["explore", &model, "--horizon", "soon"]).exits(2);
}

#[test]
fn tests_with_times_and_draws_replay_at_any_thread_count() {
    let folder = Folder::new();
    let (model, suite) = (folder.write("workshop.cpnl", WORKSHOP), folder.path("suite.jsonl"));
    let [one, many] = ["1", "8"].map(|threads| {
        let generate = ["generate", &model, "--criterion", "all-arcs", "-o", &suite];
        occurra(generate.iter().chain(&["--threads", threads])).exits(0);
        std::fs::read_to_string(&suite).unwrap()
    });
    assert!(one == many && one.contains("\"draws\"") && one.contains("\"time\""));
    occurra(["cover", &model, &suite, "--criterion", "all-arcs", "--fail-under", "100"]).exits(0);
}
