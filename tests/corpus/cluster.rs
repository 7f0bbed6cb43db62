//! Several processes give the figures of one.

use std::ops::RangeInclusive;

use serde_json::Value;

use crate::support::{Run, occurra};
use crate::{rows, shared};

/// What several processes must give wherever one does.
const KEYS: [&str; 15] = [
    "/complete",
    "/markings",
    "/arcs",
    "/dead_markings",
    "/dead_transitions",
    "/max_tokens_in_place",
    "/max_tokens_per_marking",
    "/bounds",
    "/group_order",
    "/unreduced/markings",
    "/unreduced/arcs",
    "/criteria/all-transitions",
    "/criteria/all-bindings",
    "/criteria/all-arcs",
    "/properties",
];

const EXPLORE: &[&str] = &["explore"];
const OTHER_COMMANDS: [&[&str]; 4] = [
    &["explore", "--symmetry"],
    &["explore", "--stubborn"],
    &["count", "--effort=0"],
    &["verify", "--reachable=dead", "--standard=one-safe,quasi-live"],
];

/// The contest's nets and the CPN Tools models that are published to have so many markings.
fn models(markings: RangeInclusive<u64>) -> Vec<String> {
    let fits = |size: &str| size.parse::<u64>().is_ok_and(|size| markings.contains(&size));
    let contest = rows("mcc/expected.tsv").into_iter().filter(|row| fits(&row["states"]));
    let contest = contest.map(|row| format!("mcc/{}.pnml.gz", row["instance"]));
    let drawn = rows("cpntools/expected.tsv").into_iter();
    let drawn = drawn.filter(|row| row["timed"] == "n" && fits(&row["nodes"]));
    let drawn = drawn.map(|row| format!("cpntools/{}", row["file"]));
    let models: Vec<_> = contest.chain(drawn).map(|name| shared(&name)).collect();
    assert!(!models.is_empty());
    models
}

/// Paths may be only bounded, and the way to a dead marking may be another of the same length.
fn figures(run: &Run, paths_are_exact: bool) -> Vec<(&'static str, Value)> {
    let found = run.json();
    let at = |key: &'static str| (key, found.pointer(key).cloned().unwrap_or_default());
    let steps = found["first_dead_markings"][0]["steps"].as_array().map(Vec::len);
    let mut figures = Vec::from(KEYS.map(at));
    figures.extend([("exit code", Value::from(run.code)), ("steps", Value::from(steps))]);
    figures.extend(paths_are_exact.then(|| at("/criteria/all-simple-paths/count")));
    figures
}

fn agree(model: &str, command: &[&str], processes: &[u32]) {
    let run = |option: &str| occurra([command, &[model, "--json", option][..]].concat());
    let alone = run("--engine=explicit");
    let paths_are_exact = alone.json()["criteria"]["all-paths"]["kind"] == "exact";
    for count in processes {
        let together = run(&format!("--processes={count}"));
        assert_eq!(
            figures(&together, paths_are_exact),
            figures(&alone, paths_are_exact),
            "{command:?} of {model} on {count}"
        );
        assert_eq!(together.stderr, alone.stderr, "{command:?} of {model} on {count}");
    }
}

/// Each model gets one number of processes, in turn.
#[test]
fn small_models_give_the_report_of_one_process() {
    for (model, count) in models(0..=2_000).iter().zip([2, 3, 8].into_iter().cycle()) {
        agree(model, EXPLORE, &[count]);
    }
}

#[test]
fn reductions_counts_and_properties_are_those_of_one_process() {
    for (model, count) in models(0..=1_000).iter().step_by(3).zip([2, 3].into_iter().cycle()) {
        OTHER_COMMANDS.iter().for_each(|command| agree(model, command, &[count]));
    }
}

#[test]
#[ignore = "over a thousand runs"]
fn all_small_and_medium_models_on_two_three_and_eight_processes() {
    for model in models(0..=5_000_000) {
        agree(&model, EXPLORE, &[2, 3, 8]);
    }
    for model in models(0..=100_000) {
        OTHER_COMMANDS.iter().for_each(|command| agree(&model, command, &[2, 3, 8]));
    }
}
